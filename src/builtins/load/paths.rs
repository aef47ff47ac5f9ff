//! File names as `require` treats them.

use super::{Loader, load_path};
use crate::builtins::prelude::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn as_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path_string(heap: &Heap, path: &Path) -> Str {
    heap.string(as_bytes(path), Encoding::UTF_8)
}

pub fn path_argument(vm: &mut Vm, value: Value) -> Result<Str> {
    let converted = if value.is::<Str>() { None } else { vm.try_call(value, sym!("to_path"), &[])? };
    let path = vm.convert::<Str>(converted.unwrap_or(value))?;
    if path.bytes(vm).contains(&0) {
        return Err(Error::argument("path name contains null byte"));
    }
    Ok(path)
}

/// Whether it says where it is, and so is not looked for in `$LOAD_PATH`.
pub fn is_explicit(path: &Path) -> bool {
    ["/", "./", "../", "~"].iter().any(|start| as_bytes(path).starts_with(start.as_bytes()))
}

pub fn is_loadable(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_dir())
}

/// From the root, without `.` or `..`. Links stay as they are.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let mut result = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir()? };
    for component in path.components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            Component::CurDir => {}
            _ => result.push(component),
        }
    }
    Ok(result)
}

/// As `File.expand_path`.
pub fn expand(vm: &mut Vm, path: &Path) -> Result<PathBuf> {
    if !as_bytes(path).starts_with(b"~") {
        return absolute(path);
    }
    let expanded = vm.call(vm.core_class(sym!("File")), sym!("expand_path"), &[path_string(vm, path).value()])?;
    Ok(as_path(vm.convert::<Str>(expanded)?.bytes(vm)).into())
}

/// The real paths of the entries of `$LOAD_PATH`.
pub fn search_folders(vm: &mut Vm) -> Result<Vec<PathBuf>> {
    let (loader, mut folders) = (vm.state::<Loader>(), Vec::new());
    for entry in load_path(vm).iter() {
        let entry = as_path(path_argument(vm, entry)?.bytes(vm)).to_owned();
        let folder = expand(vm, &entry)?;
        let mut real_folders = loader.real_folders.borrow_mut();
        if !real_folders.contains_key(&folder)
            && let Ok(real) = folder.canonicalize()
        {
            real_folders.insert(folder.clone(), real);
        }
        folders.push(real_folders.get(&folder).cloned().unwrap_or(folder));
    }
    Ok(folders)
}
