//! Directory streams, and Dir's system calls.

use super::path::{Path, home_directory, working_directory};
use super::system::{Context, Int, checked, external_string};
use crate::builtins::prelude::*;
use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::NonNull;

#[derive(Default)]
struct Directory(Cell<Option<NonNull<libc::DIR>>>);

impl Managed for Directory {
    const NAME: &'static str = "Dir";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

// SAFETY (every system call below): a stream is open while a Directory holds it, and paths are C strings.

impl Directory {
    fn stream(&self) -> Result<*mut libc::DIR> {
        self.0.get().map(NonNull::as_ptr).ok_or_else(|| Error::io("closed directory"))
    }

    fn hold(&self, stream: *mut libc::DIR) -> std::io::Result<()> {
        let stream = NonNull::new(stream).ok_or_else(std::io::Error::last_os_error)?;
        drop(Self(Cell::new(self.0.replace(Some(stream)))));
        Ok(())
    }

    fn close(&self) -> std::io::Result<i32> {
        self.0.take().map_or(Ok(0), |stream| checked(unsafe { libc::closedir(stream.as_ptr()) }))
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        drop(self.close());
    }
}

type Dir = Gc<Directory>;

#[allocator(Dir)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Directory::default()).value())
}

#[primitive]
fn dir_open(heap: &Heap, this: Dir, path: Path) -> Result<()> {
    this.hold(unsafe { libc::opendir(path.c(heap).as_ptr()) }).context(|| path.at(heap, "dir_initialize"))
}

#[method(Dir, "for_fd", singleton)]
fn for_fd(heap: &Heap, class: Class, Int(fd): Int) -> Result<Dir> {
    let dir = Gc::new(heap, class, Directory::default());
    dir.hold(unsafe { libc::fdopendir(fd) }).context(|| "fdopendir".into()).map(|()| dir)
}

#[method(Dir, "close")]
fn close(this: Dir) -> Result<()> {
    this.close().map(drop).context(|| "closedir".into())
}

/// The next name, in the given encoding or the default one.
#[primitive]
fn dir_read(heap: &Heap, this: Dir, encoding: Option<Encoding>) -> Result<Option<Str>> {
    let name = unsafe { libc::readdir(this.stream()?).as_ref().map(|entry| CStr::from_ptr(entry.d_name.as_ptr())) };
    let name = name.map(CStr::to_bytes);
    Ok(name.map(|name| encoding.map_or_else(|| external_string(heap, name), |encoding| heap.string(name, encoding))))
}

#[method(Dir, "fileno")]
fn fileno(this: Dir) -> Result<i32> {
    Ok(unsafe { libc::dirfd(this.stream()?) })
}

#[method(Dir, "tell" | "pos")]
fn tell(this: Dir) -> Result<i64> {
    Ok(unsafe { libc::telldir(this.stream()?) })
}

#[method(Dir, "seek")]
fn seek(this: Dir, position: i64) -> Result<Dir> {
    unsafe { libc::seekdir(this.stream()?, position) };
    Ok(this)
}

#[method(Dir, "rewind")]
fn rewind(this: Dir) -> Result<Dir> {
    unsafe { libc::rewinddir(this.stream()?) };
    Ok(this)
}

#[method(Dir, "pwd" | "getwd", singleton)]
fn pwd(heap: &Heap, _: Value) -> Result<Str> {
    Ok(external_string(heap, &working_directory()?))
}

#[method(Dir, "home", singleton)]
fn home(heap: &Heap, _: Value, Opt(user): Opt<Option<Str>>) -> Result<Str> {
    Ok(external_string(heap, &home_directory(user.flatten().map_or(&[], |user| user.bytes(heap)))?))
}

#[method(Dir, "mkdir", singleton)]
fn mkdir(heap: &Heap, _: Value, path: Path, Opt(mode): Opt<Int>) -> Result<i32> {
    let mode = mode.map_or(0o777, |Int(mode)| mode as u32);
    checked(unsafe { libc::mkdir(path.c(heap).as_ptr(), mode) }).context(|| path.at(heap, "dir_s_mkdir"))
}

#[method(Dir, "rmdir" | "delete" | "unlink", singleton)]
fn rmdir(heap: &Heap, _: Value, path: Path) -> Result<i32> {
    checked(unsafe { libc::rmdir(path.c(heap).as_ptr()) }).context(|| path.at(heap, "dir_s_rmdir"))
}

#[method(Dir, "chroot", singleton)]
fn chroot(heap: &Heap, _: Value, path: Path) -> Result<i32> {
    checked(unsafe { libc::chroot(path.c(heap).as_ptr()) }).context(|| path.at(heap, "dir_s_chroot"))
}

/// Takes a path or a descriptor.
#[primitive]
fn dir_change(vm: &mut Vm, target: Value) -> Result<i32> {
    if let Some(fd) = target.as_fixnum() {
        return checked(unsafe { libc::fchdir(fd as i32) }).context(|| "fchdir".into());
    }
    let path: Path = vm.convert(target)?;
    checked(unsafe { libc::chdir(path.c(vm).as_ptr()) }).context(|| path.at(vm, "chdir_path"))
}
