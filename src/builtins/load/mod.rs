//! `require`, `load` and `autoload`.

mod autoload;
mod features;
mod gems;
mod installed;
mod paths;
mod version;

pub use paths::expand;
pub use version::{COPYRIGHT, description};

use crate::builtins::module::adopt_method;
use crate::builtins::prelude::*;
use crate::iseq::IseqKind;
use crate::vm::{Cref, DefaultVisibility};
use features::{Extension, Feature};
use foldhash::HashMap;
use paths::{is_explicit, is_loadable, path_argument, path_string};
use std::cell::{Cell, OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Duration;

crate::core_source!("loading.rb");
crate::core_library!("rutile/fallback/benchmark", "benchmark.rb");
crate::core_library!("rutile/fallback/pp", "pp.rb");
crate::core_library!("rutile/pp_update", "pp_update.rb");
crate::core_library!("forwardable/impl", "forwardable.rb");
crate::core_library!("rbconfig", "rbconfig.rb");
crate::core_library!("rbconfig/sizeof", "sizeof.rb");

#[derive(Default)]
struct Loader {
    load_path: OnceCell<Array>,
    features: OnceCell<Array>,
    /// The files being required, each with the thread that is doing it.
    in_progress: RefCell<Vec<(PathBuf, Value)>>,
    /// The real paths of the folders that have been in `$LOAD_PATH`.
    real_folders: RefCell<HashMap<PathBuf, PathBuf>>,
    /// For each real path that has been required, the name that `$LOADED_FEATURES` got.
    real_files: RefCell<HashMap<PathBuf, PathBuf>>,
    /// Hears of each file before it runs. Coverage is the only one.
    observer: Cell<Option<Class>>,
    installation: OnceCell<Option<installed::Installation>>,
}

impl Trace for Loader {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.load_path.get().copied(), self.features.get().copied()));
        tracer.visit(&self.observer.get());
        self.in_progress.borrow().iter().for_each(|(_, thread)| tracer.visit(thread));
    }
}

/// `$LOAD_PATH`
pub fn load_path(heap: &Heap) -> Array {
    *heap.state::<Loader>().load_path.get_or_init(|| heap.array(&[]))
}

/// `$LOADED_FEATURES`
fn loaded_features(heap: &Heap) -> Array {
    const PART_OF_CORE: [&str; 8] = [
        "enumerator.so",
        "thread.rb",
        "fiber.so",
        "rational.so",
        "complex.so",
        "pathname.so",
        "ruby2_keywords.rb",
        "set.rb",
    ];
    *heap
        .state::<Loader>()
        .features
        .get_or_init(|| heap.array_from(PART_OF_CORE.map(|name| heap.ascii(name).frozen(heap))))
}

#[initializer(Kernel)]
fn declare_globals(vm: &mut Vm, kernel: Class) -> Result<()> {
    vm.define_special_global(sym!("$:"), |vm| Ok(load_path(vm).value()), None);
    vm.define_special_global(sym!("$\""), |vm| Ok(loaded_features(vm).value()), None);
    vm.alias_global(sym!("$LOAD_PATH"), sym!("$:"));
    vm.alias_global(sym!("$-I"), sym!("$:"));
    vm.alias_global(sym!("$LOADED_FEATURES"), sym!("$\""));
    let singleton = vm.singleton_class(load_path(vm).value())?;
    adopt_method(vm, kernel, sym!("__resolve_feature_path"), singleton, sym!("resolve_feature_path"));
    Ok(())
}

fn load_error(heap: &Heap, name: Str, explanation: &str) -> Error {
    let message = format!("cannot load such file -- {}{explanation}", name.text(heap));
    Error::new(sym!("LoadError"), message).with(sym!("path"), name)
}

#[primitive(leaf)]
fn observe_loading(heap: &Heap, observer: Option<Class>) {
    heap.state::<Loader>().observer.set(observer);
}

fn read_source(vm: &mut Vm, path: &Path) -> Result<Vec<u8>> {
    let source = std::fs::read(path).map_err(|_| load_error(vm, path_string(vm, path), ""))?;
    if let Some(observer) = vm.state::<Loader>().observer.get() {
        vm.call(observer, sym!("__loading"), &[path_string(vm, path).value()])?;
    }
    Ok(source)
}

fn current_thread(vm: &Vm) -> Value {
    vm.scheduler.thread().value()
}

/// What a name given to `require` means.
enum Resolution {
    Loaded,
    File(PathBuf),
    NativeExtension(PathBuf),
    Missing,
}

fn resolve(vm: &mut Vm, feature: &Feature) -> Result<Resolution> {
    let folders = paths::search_folders(vm)?;
    let loaded = feature.loaded_as(vm, &folders);
    if loaded == Some(Extension::Ruby) {
        return Ok(Resolution::Loaded);
    }
    if let Some(path) = feature.find(Extension::Ruby, &folders) {
        return Ok(if features::has_file(vm, &path) { Resolution::Loaded } else { Resolution::File(path) });
    }
    if loaded.is_some() {
        return Ok(Resolution::Loaded);
    }
    Ok(feature.find(Extension::Native, &folders).map_or(Resolution::Missing, Resolution::NativeExtension))
}

/// Also looks in the installed standard library and gems, and adds what it needs of them to `$LOAD_PATH`.
fn resolve_anywhere(vm: &mut Vm, feature: &Feature) -> Result<Resolution> {
    loop {
        let resolution = resolve(vm, feature)?;
        if !matches!(resolution, Resolution::Missing) || feature.is_explicit() || !installed::widen_search(vm, feature)
        {
            return Ok(resolution);
        }
    }
}

#[method(Kernel, "require", module_function)]
fn require_method(vm: &mut Vm, _: Value, name: Value) -> Result<bool> {
    let name = path_argument(vm, name)?;
    require(vm, name)
}

pub fn require(vm: &mut Vm, name: Str) -> Result<bool> {
    let feature = Feature::new(vm, name)?;
    if let Some(library) = feature.core_library().filter(|_| !features::has_file(vm, paths::as_path(name.bytes(vm)))) {
        return require_core_library(vm, library);
    }
    match resolve_anywhere(vm, &feature)? {
        Resolution::Loaded => Ok(false),
        Resolution::File(path) if let Some(reason) = installed::refusal(&feature, Some(&path)) => {
            Err(load_error(vm, name, reason))
        }
        Resolution::Missing if let Some(reason) = installed::refusal(&feature, None) => {
            Err(load_error(vm, name, reason))
        }
        Resolution::File(path) => {
            let is_new = require_file(vm, &path)?;
            if is_new && feature.fallback_library() == Some("rutile/fallback/pp") {
                require_core_library(vm, "rutile/pp_update")?;
            }
            Ok(is_new)
        }
        Resolution::NativeExtension(path) => Err(installed::native_extension_error(vm, &path)),
        Resolution::Missing if let Some(library) = feature.fallback_library() => require_core_library(vm, library),
        Resolution::Missing => Err(load_error(vm, name, installed::explain_absence(vm, &feature))),
    }
}

fn require_core_library(vm: &mut Vm, library: &str) -> Result<bool> {
    let path = PathBuf::from(format!("{library}.rb"));
    // Installed code may require a part of the library that is being loaded, which is no mistake.
    if loading_thread(vm, &path) == Some(current_thread(vm)) {
        return Ok(false);
    }
    run_once(vm, &path, |vm| vm.load_core_library(library).map(drop))
}

fn require_file(vm: &mut Vm, path: &Path) -> Result<bool> {
    let (loader, real) = (vm.state::<Loader>(), path.canonicalize()?);
    if loader.real_files.borrow().get(&real).is_some_and(|known| features::has_file(vm, known)) {
        return Ok(false);
    }
    let was_run = run_once(vm, path, |vm| {
        let source = read_source(vm, path)?;
        installed::accommodate(vm, path, |vm| vm.run_file(&source, paths::as_bytes(path), IseqKind::Top).map(drop))
    })?;
    if was_run {
        loader.real_files.borrow_mut().insert(real, path.into());
    }
    Ok(was_run)
}

fn loading_thread(heap: &Heap, path: &Path) -> Option<Value> {
    heap.state::<Loader>().in_progress.borrow().iter().find(|(known, _)| known == path).map(|&(_, thread)| thread)
}

/// Runs a feature unless it has been run, after any other thread that is at it has finished.
fn run_once(vm: &mut Vm, path: &Path, run: impl FnOnce(&mut Vm) -> Result<()>) -> Result<bool> {
    let (loader, thread) = (vm.state::<Loader>(), current_thread(vm));
    while let Some(owner) = loading_thread(vm, path) {
        if owner == thread {
            vm.warn_verbose(format!("loading in progress, circular require considered harmful - {}", path.display()))?;
            return Ok(false);
        }
        if !vm.is_another_thread(owner) {
            break;
        }
        vm.sleep(Some(Duration::from_millis(2)))?;
    }
    if features::has_file(vm, path) {
        return Ok(false);
    }
    loader.in_progress.borrow_mut().push((path.into(), thread));
    let result = run(vm);
    loader.in_progress.borrow_mut().retain(|(known, _)| known != path);
    result?;
    let features = loaded_features(vm);
    if features.value().is_frozen() {
        return Err(Error::runtime("$LOADED_FEATURES is frozen; cannot append feature"));
    }
    features.push(vm, path_string(vm, path).frozen(vm));
    Ok(true)
}

/// The folder of the calling file. For `eval` it is that of the name which it was given, if any.
fn caller_folder(vm: &mut Vm) -> Option<PathBuf> {
    let script = vm.caller_code()?.script;
    let name = script.real_path.get().unwrap_or(script.path).bytes(vm);
    let file = (!name.starts_with(b"(eval at ")).then(|| paths::as_path(name))?;
    let folder = file.parent().unwrap_or(file);
    Some(if folder.as_os_str().is_empty() { ".".into() } else { folder.into() })
}

#[method(Kernel, "__dir__", module_function)]
fn current_folder(vm: &mut Vm, _: Value) -> Option<Str> {
    caller_folder(vm).map(|folder| path_string(vm, &folder))
}

#[method(Kernel, "require_relative", module_function)]
fn require_relative(vm: &mut Vm, _: Value, name: Value) -> Result<bool> {
    let name = path_argument(vm, name)?;
    let folder = caller_folder(vm).ok_or_else(|| Error::new(sym!("LoadError"), "cannot infer basepath"))?;
    let path = paths::absolute(&folder.join(paths::as_path(name.bytes(vm))))?;
    require(vm, path_string(vm, &path))
}

#[method(Kernel, "load", module_function)]
fn load(vm: &mut Vm, _: Value, name: Value, Opt(wrap): Opt<Value>) -> Result<bool> {
    let name = path_argument(vm, name)?;
    let given = paths::as_path(name.bytes(vm)).to_owned();
    let found = if is_explicit(&given) {
        Some(paths::expand(vm, &given)?).filter(|path| is_loadable(path))
    } else {
        paths::search_folders(vm)?.into_iter().map(|folder| folder.join(&given)).find(|path| is_loadable(path))
    };
    let path = match found {
        Some(_) if given.starts_with(".") || given.starts_with("..") => given,
        Some(path) => paths::absolute(&path)?,
        None if is_loadable(&given) => given,
        None => return Err(load_error(vm, name, "")),
    };
    let source = read_source(vm, &path)?;
    match wrap.filter(|wrap| wrap.is_truthy()) {
        None => vm.run_file(&source, paths::as_bytes(&path), IseqKind::Top)?,
        Some(wrap) => {
            let module = wrap.cast::<Class>().filter(|wrap| wrap.is_module()).unwrap_or_else(|| vm.new_module());
            let this = super::kernel::clone_object(vm, vm.main_object, None)?;
            vm.include_module(vm.singleton_class(this)?, module)?;
            vm.set_ivar(this, sym!("wrapper"), module);
            let (script, _) = vm.compile(&source, &vm.compile_options(IseqKind::Top, paths::as_bytes(&path)))?;
            vm.note_real_path(script);
            let scope = Cref::nested(vm, module, Cref::top(vm));
            scope.visibility.set(DefaultVisibility::Private);
            vm.run_script(script, this, scope)?
        }
    };
    Ok(true)
}

#[method(Kernel, "__resolve_feature_path")]
fn resolve_feature_path(vm: &mut Vm, _: Value, name: Value) -> Result<Option<Array>> {
    let name = path_argument(vm, name)?;
    let feature = Feature::new(vm, name)?;
    resolve_anywhere(vm, &feature)?;
    let folders = paths::search_folders(vm)?;
    let found =
        [(Extension::Ruby, sym!("rb")), (Extension::Native, sym!("so"))].into_iter().find_map(|(extension, kind)| {
            Some(vm.array(&[kind.value(), path_string(vm, &feature.find(extension, &folders)?).value()]))
        });
    Ok(found)
}
