//! The pure-Ruby standard library and gems of a Ruby that is installed on this machine.
//!
//! Nothing here runs until a `require` finds nothing in `$LOAD_PATH`, and that Ruby is never started.

use super::features::{Extension, Feature};
use super::gems::{self, Gem, version_numbers};
use super::paths::{as_bytes, path_string};
use super::{Loader, load_path};
use crate::builtins::prelude::*;
use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

const OLDEST_VERSION: [u64; 2] = [3, 1];

pub struct Installation {
    /// Such as `/usr/lib/ruby/3.1.0`.
    library: PathBuf,
    is_in_load_path: Cell<bool>,
    gems: OnceCell<Vec<Gem>>,
}

pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_library(folder: &Path) -> bool {
    folder.join("optparse.rb").is_file()
}

/// The newest standard library under an installation prefix.
fn library_under(prefix: &Path) -> Option<PathBuf> {
    let folders = ["lib/ruby", "lib64/ruby"].into_iter().flat_map(|parent| entries(&prefix.join(parent)));
    let versioned = folders.filter_map(|folder| Some((version_numbers(folder.file_name()?.to_str()?), folder)));
    let newest = versioned.filter(|(version, folder)| version[..] >= OLDEST_VERSION[..] && is_library(folder)).max();
    newest.map(|(_, folder)| folder).or_else(|| Some(prefix.join("share/ruby")).filter(|folder| is_library(folder)))
}

fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.canonicalize().ok()?.parent()?.parent()?.into())
}

/// The absolute folders in a variable such as `PATH`. Relative ones would let the current folder supply code.
fn folders_in(variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os(variable).unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}

fn find_library() -> Option<PathBuf> {
    match std::env::var_os("RUTILE_STDLIB").filter(|setting| !setting.is_empty()) {
        Some(setting) if setting == "none" => None,
        Some(setting) => {
            let folder = Path::new(&setting).canonicalize().ok()?;
            if is_library(&folder) { Some(folder) } else { library_under(&folder) }
        }
        None => {
            // Only a binary that has been installed has a prefix: the parent of any other folder may be anybody's.
            let own =
                std::env::current_exe().ok().filter(|own| own.parent().is_some_and(|folder| folder.ends_with("bin")));
            let programs = own.into_iter().chain(folders_in("PATH").into_iter().map(|folder| folder.join("ruby")));
            let prefixes = programs.filter_map(|program| prefix_of(&program));
            prefixes.chain(["/usr/local", "/usr"].map(PathBuf::from)).find_map(|prefix| library_under(&prefix))
        }
    }
}

fn with_installation<R>(heap: &Heap, action: impl FnOnce(&Installation) -> R) -> Option<R> {
    let new = |library| Installation { library, is_in_load_path: Cell::new(false), gems: OnceCell::new() };
    heap.state::<Loader>().installation.get_or_init(|| find_library().map(new)).as_ref().map(action)
}

pub fn exists(heap: &Heap) -> bool {
    with_installation(heap, |_| ()).is_some()
}

impl Installation {
    fn parent(&self) -> &Path {
        self.library.parent().unwrap_or(&self.library)
    }

    fn version(&self) -> &Path {
        Path::new(self.library.file_name().unwrap_or_default())
    }

    /// Where its C extensions and its own `rbconfig.rb` are.
    fn native_folder(&self) -> Option<PathBuf> {
        let architecture = std::env::consts::ARCH;
        let debian =
            self.parent().with_file_name(format!("{architecture}-linux-gnu")).join("ruby").join(self.version());
        let names = ["linux", "linux-gnu", "linux-musl"].map(|system| format!("{architecture}-{system}"));
        let candidates = names.iter().map(|name| self.library.join(name));
        candidates.chain([debian]).find(|folder| folder.join("rbconfig.rb").is_file())
    }

    fn library_folders(&self) -> Vec<PathBuf> {
        let (parent, version) = (self.parent(), self.version());
        let (site, vendor) = (parent.join("site_ruby"), parent.join("vendor_ruby"));
        // RubyGems puts gems just before the first of these, so it has to be there even if it does not exist.
        let mut folders = vec![site.join(version)];
        folders.extend(
            [site, vendor.join(version), vendor, self.library.clone()].into_iter().filter(|folder| folder.is_dir()),
        );
        folders.extend(self.native_folder());
        folders
    }

    /// The folders that hold `gems` and `specifications`.
    fn gem_homes(&self) -> Vec<PathBuf> {
        let (mut homes, version) = ([folders_in("GEM_HOME"), folders_in("GEM_PATH")].concat(), self.version());
        for home in folders_in("HOME") {
            homes.extend([".gem/ruby", ".local/share/gem/ruby"].map(|folder| home.join(folder).join(version)));
        }
        homes.extend([self.parent().join("gems").join(version), self.parent().join("gems")]);
        if self.library.starts_with("/usr/lib/ruby") {
            let packaged = Path::new("/usr/share/rubygems-integration");
            homes.extend([Path::new("/var/lib/gems").join(version), packaged.join(version), packaged.join("all")]);
        }
        homes
    }

    fn gems(&self) -> &[Gem] {
        self.gems.get_or_init(|| {
            let specifications = self.gem_homes().into_iter().flat_map(|home| entries(&home.join("specifications")));
            gems::read_all(specifications)
        })
    }
}

/// Answers whether any of them was new.
fn add_to_load_path(heap: &Heap, folders: &[PathBuf]) -> bool {
    let search = load_path(heap);
    let former_length = search.len();
    for folder in folders {
        if !search.iter().filter_map(Value::cast::<Str>).any(|known| known.bytes(heap) == as_bytes(folder)) {
            search.push(heap, path_string(heap, folder).frozen(heap));
        }
    }
    search.len() > former_length
}

/// Adds the standard library to `$LOAD_PATH`, once. Answers whether that changed it.
#[primitive(leaf)]
fn add_standard_library(heap: &Heap) -> bool {
    let add = |installation: &Installation| {
        !installation.is_in_load_path.replace(true) && add_to_load_path(heap, &installation.library_folders())
    };
    with_installation(heap, add) == Some(true)
}

/// Adds to `$LOAD_PATH` the standard library or, after that, a gem that has the feature. Answers whether it did.
pub fn widen_search(heap: &Heap, feature: &Feature) -> bool {
    let has_feature =
        |gem: &Gem| [Extension::Ruby, Extension::Native].iter().any(|&kind| feature.find(kind, &gem.folders).is_some());
    let add_gem = |installation: &Installation| {
        gems::activate(installation.gems(), has_feature).is_some_and(|gem| add_to_load_path(heap, &gem.folders))
    };
    // Once RubyGems has loaded, it chooses among the gems, and Bundler may have ruled some out.
    add_standard_library(heap) || !has_rubygems(heap) && with_installation(heap, add_gem) == Some(true)
}

/// Runs a file. Ruby 3.1's `delegate.rb` undefines `=~` in a copy of Kernel, so Kernel has that method meanwhile.
pub fn accommodate(vm: &mut Vm, path: &Path, run: impl FnOnce(&mut Vm) -> Result<()>) -> Result<()> {
    let kernel = vm.core_class(sym!("Kernel"));
    if !path.ends_with("3.1.0/delegate.rb") || kernel.own_method(sym!("=~")).is_some() {
        return run(vm);
    }
    crate::builtins::module::adopt_method(vm, vm.class(ClassId::NIL), sym!("=~"), kernel, sym!("=~"));
    let result = run(vm);
    vm.remove_method(kernel, sym!("=~"));
    result
}

fn has_rubygems(heap: &Heap) -> bool {
    let gem = heap.object_class().own_constant(sym!("Gem")).and_then(|constant| constant.get()?.cast::<Class>());
    gem.is_some_and(|gem| gem.own_constant(sym!("Specification")).is_some())
}

/// What a LoadError adds to the name of a feature that was not found.
pub fn explain_absence(heap: &Heap, feature: &Feature) -> &'static str {
    if feature.is_explicit() || exists(heap) {
        return "";
    }
    " (no standard library was found: install Ruby 3.1 or newer, or set RUTILE_STDLIB to its library)"
}

/// Why a library that comes with CRuby is refused, although its Ruby half may be installed.
/// A file of that name anywhere else is the program's own.
pub fn refusal(feature: &Feature, found: Option<&Path>) -> Option<&'static str> {
    let reason = match feature.stem() {
        b"openssl" => Some(" (Rutile does not include OpenSSL)"),
        b"mkmf" => Some(" (it builds C extensions, and C extensions are not supported)"),
        b"prism" => Some(" (its Ruby interface is a C extension, and C extensions are not supported)"),
        _ => None,
    };
    reason.filter(|_| found.and_then(Path::parent).is_none_or(is_library))
}

pub fn native_extension_error(heap: &Heap, path: &Path) -> Error {
    let gem = with_installation(heap, |installation| {
        let owner = installation.gems().iter().find(|gem| gem.folders.iter().any(|folder| path.starts_with(folder)));
        owner.map(|gem| format!(" of the gem {}", gem.name))
    });
    let (file, gem) = (path.display(), gem.flatten().unwrap_or_default());
    Error::new(sym!("LoadError"), format!("{file} is a C extension{gem}, and C extensions are not supported"))
}

#[primitive(leaf)]
fn installed_library(heap: &Heap) -> Option<Str> {
    with_installation(heap, |installation| path_string(heap, &installation.library))
}

#[primitive(leaf)]
fn installed_native_folder(heap: &Heap) -> Option<Str> {
    Some(path_string(heap, &with_installation(heap, Installation::native_folder)??))
}

#[primitive(allocates)]
fn own_executable(heap: &Heap) -> Result<Str> {
    Ok(path_string(heap, &std::env::current_exe()?))
}
