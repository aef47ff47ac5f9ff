//! The name given to `require`: which files it may mean, and whether `$LOADED_FEATURES` has one of them.

use super::paths::{self, as_bytes, as_path};
use super::{Loader, loaded_features};
use crate::builtins::prelude::*;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extension {
    Ruby,
    Native,
    /// An entry of `$LOADED_FEATURES` may have none.
    Absent,
}

impl Extension {
    fn suffix(self) -> &'static [u8] {
        match self {
            Self::Ruby => b".rb",
            Self::Native => b".so",
            Self::Absent => b"",
        }
    }

    fn split(name: &[u8]) -> (&[u8], Self) {
        let strip = |extension: Self| Some((name.strip_suffix(extension.suffix())?, extension));
        strip(Self::Ruby).or_else(|| strip(Self::Native)).unwrap_or((name, Self::Absent))
    }
}

pub struct Feature {
    /// As it was given, without its extension.
    stem: Vec<u8>,
    extension: Extension,
    /// The stem from the root, if the name says where the file is.
    place: Option<PathBuf>,
}

impl Feature {
    pub fn new(vm: &mut Vm, name: Str) -> Result<Self> {
        let (stem, extension) = Extension::split(name.bytes(vm));
        let stem = stem.to_vec();
        let place = paths::is_explicit(as_path(&stem)).then(|| paths::expand(vm, as_path(&stem))).transpose()?;
        Ok(Self { stem, extension, place })
    }

    pub fn is_explicit(&self) -> bool {
        self.place.is_some()
    }

    pub fn stem(&self) -> &[u8] {
        &self.stem
    }

    /// The library inside the binary that it names.
    pub fn core_library(&self) -> Option<&str> {
        // A library named with an extension, as `psych.so` is, stands only for the native part of an installed one.
        crate::vm::CORE_SOURCES.iter().filter_map(|source| source.library).find(|library| {
            let (stem, extension) = Extension::split(library.as_bytes());
            stem == self.stem && (extension == Extension::Absent || extension == self.extension)
        })
    }

    /// The library inside the binary that stands in for it where it is not installed.
    pub fn fallback_library(&self) -> Option<&'static str> {
        let mut libraries = crate::vm::CORE_SOURCES.iter().filter_map(|source| source.library);
        libraries
            .find(|library| library.strip_prefix("rutile/fallback/").is_some_and(|name| name.as_bytes() == self.stem))
    }

    fn allows(&self, extension: Extension) -> bool {
        self.extension == Extension::Absent || self.extension == extension
    }

    /// Whether `path` is this feature, as it was given or in one of the folders.
    fn matches(&self, path: &[u8], folders: &[PathBuf]) -> Option<Extension> {
        let (stem, extension) = Extension::split(path);
        let is_in_folder = || {
            let folder = stem.strip_suffix(&*self.stem).and_then(|rest| rest.strip_suffix(b"/"));
            folder.is_some_and(|folder| folders.iter().any(|known| as_bytes(known) == folder))
        };
        let is_same =
            stem == self.stem || self.place.as_ref().map_or_else(is_in_folder, |place| as_bytes(place) == stem);
        (is_same && self.allows(extension)).then_some(extension)
    }

    /// The best form in which `$LOADED_FEATURES` has it.
    pub fn loaded_as(&self, heap: &Heap, folders: &[PathBuf]) -> Option<Extension> {
        loaded_features(heap).iter().filter_map(|entry| self.matches(entry.cast::<Str>()?.bytes(heap), folders)).min()
    }

    /// The thread that is requiring it.
    pub fn loading_thread(&self, heap: &Heap, folders: &[PathBuf]) -> Option<Value> {
        let loader = heap.state::<Loader>();
        let in_progress = loader.in_progress.borrow();
        in_progress.iter().find(|(path, _)| self.matches(as_bytes(path), folders).is_some()).map(|&(_, thread)| thread)
    }

    pub fn find(&self, extension: Extension, folders: &[PathBuf]) -> Option<PathBuf> {
        let name = [self.place.as_deref().map_or(&*self.stem, as_bytes), extension.suffix()].concat();
        let name = as_path(&name);
        match self.place {
            _ if !self.allows(extension) => None,
            Some(_) => paths::is_loadable(name).then(|| name.into()),
            None => {
                let candidates = folders.iter().filter_map(|folder| paths::absolute(&folder.join(name)).ok());
                candidates.into_iter().find(|path| paths::is_loadable(path))
            }
        }
    }
}

pub fn has_file(heap: &Heap, path: &Path) -> bool {
    loaded_features(heap)
        .iter()
        .any(|entry| entry.cast::<Str>().is_some_and(|entry| entry.bytes(heap) == as_bytes(path)))
}
