//! File's constants, and its methods that change the file system.

use super::path::Path;
use super::stream::Io;
use super::system::{Context, Int, checked, define_integers, external_string};
use crate::builtins::prelude::*;
use std::ffi::c_char;
use std::os::unix::ffi::OsStrExt;

#[initializer(File::Constants)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    macro_rules! named {
        ($($name:ident = $value:expr),*) => { [$((sym!(stringify!($name)), $value)),*] };
    }
    use libc::*;
    let flags = named! {
        RDONLY = O_RDONLY, WRONLY = O_WRONLY, RDWR = O_RDWR, APPEND = O_APPEND, CREAT = O_CREAT, EXCL = O_EXCL,
        NONBLOCK = O_NONBLOCK, TRUNC = O_TRUNC, NOCTTY = O_NOCTTY, BINARY = 0, SHARE_DELETE = 0, SYNC = O_SYNC,
        DSYNC = O_DSYNC, RSYNC = O_RSYNC, NOFOLLOW = O_NOFOLLOW, DIRECT = O_DIRECT, TMPFILE = O_TMPFILE,
        NOATIME = O_NOATIME, LOCK_SH = LOCK_SH, LOCK_EX = LOCK_EX, LOCK_UN = LOCK_UN, LOCK_NB = LOCK_NB,
        FNM_NOESCAPE = 1, FNM_PATHNAME = 2, FNM_DOTMATCH = 4, FNM_CASEFOLD = 8, FNM_EXTGLOB = 16, FNM_SYSCASE = 0,
        FNM_SHORTNAME = 0
    };
    define_integers(vm, module, &flags);
    vm.define_constant(module, sym!("NULL"), vm.ascii("/dev/null").frozen(vm));
    let (file, slash) = (vm.core_class(sym!("File")), vm.ascii("/").frozen(vm));
    vm.define_constant(file, sym!("SEPARATOR"), slash);
    vm.define_constant(file, sym!("Separator"), slash);
    vm.define_constant(file, sym!("ALT_SEPARATOR"), Value::NIL);
    vm.define_constant(file, sym!("PATH_SEPARATOR"), vm.ascii(":").frozen(vm));
    Ok(())
}

/// Makes a system call for each path, and answers how many there were.
fn for_each_path(vm: &mut Vm, paths: &[Value], call: impl Fn(*const c_char) -> i32) -> Result<usize> {
    for &path in paths {
        let path: Path = vm.convert(path)?;
        checked(call(path.c(vm).as_ptr())).context(|| path.at(vm, "apply2files"))?;
    }
    Ok(paths.len())
}

// SAFETY (every system call below): its pointers are C strings or local values, and it takes any numbers.

#[method(File, "delete" | "unlink", singleton)]
fn delete(vm: &mut Vm, _: Value, Rest(paths): Rest) -> Result<usize> {
    for_each_path(vm, paths, |path| unsafe { libc::unlink(path) })
}

#[method(File, "chmod", singleton)]
fn chmod(vm: &mut Vm, _: Value, Int(mode): Int, Rest(paths): Rest) -> Result<usize> {
    for_each_path(vm, paths, |path| unsafe { libc::chmod(path, mode as u32) })
}

#[method(File, "lchmod", singleton)]
fn lchmod(vm: &mut Vm, _: Value, Int(mode): Int, Rest(paths): Rest) -> Result<usize> {
    for_each_path(vm, paths, |path| unsafe {
        libc::fchmodat(libc::AT_FDCWD, path, mode as u32, libc::AT_SYMLINK_NOFOLLOW)
    })
}

/// Nil leaves an id as it is.
fn id(given: Option<i64>) -> u32 {
    given.unwrap_or(-1) as u32
}

#[method(File, "chown", singleton)]
fn chown(vm: &mut Vm, _: Value, owner: Option<i64>, group: Option<i64>, Rest(paths): Rest) -> Result<usize> {
    for_each_path(vm, paths, |path| unsafe { libc::chown(path, id(owner), id(group)) })
}

#[method(File, "lchown", singleton)]
fn lchown(vm: &mut Vm, _: Value, owner: Option<i64>, group: Option<i64>, Rest(paths): Rest) -> Result<usize> {
    for_each_path(vm, paths, |path| unsafe { libc::lchown(path, id(owner), id(group)) })
}

/// A Time, a number of seconds, or nil for now.
struct Moment(libc::timespec);

impl FromValue for Moment {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if value.is_nil() {
            return Ok(Self(libc::timespec { tv_sec: 0, tv_nsec: libc::UTIME_NOW }));
        }
        let time = vm.call(vm.core_class(sym!("Time")), sym!("at"), &[value])?;
        let (seconds, nanoseconds) = (vm.call(time, sym!("to_i"), &[])?, vm.call(time, sym!("nsec"), &[])?);
        Ok(Self(libc::timespec { tv_sec: vm.convert(seconds)?, tv_nsec: vm.convert(nanoseconds)? }))
    }
}

fn set_times(vm: &mut Vm, times: [libc::timespec; 2], paths: &[Value], flags: i32) -> Result<usize> {
    for_each_path(vm, paths, |path| unsafe { libc::utimensat(libc::AT_FDCWD, path, times.as_ptr(), flags) })
}

#[method(File, "utime", singleton)]
fn utime(vm: &mut Vm, _: Value, accessed: Moment, modified: Moment, Rest(paths): Rest) -> Result<usize> {
    set_times(vm, [accessed.0, modified.0], paths, 0)
}

#[method(File, "lutime", singleton)]
fn lutime(vm: &mut Vm, _: Value, accessed: Moment, modified: Moment, Rest(paths): Rest) -> Result<usize> {
    set_times(vm, [accessed.0, modified.0], paths, libc::AT_SYMLINK_NOFOLLOW)
}

macro_rules! two_paths {
    ($($name:ident $label:literal,)*) => {$(
        #[method(File, $label, singleton)]
        fn $name(heap: &Heap, _: Value, from: Path, to: Path) -> Result<i32> {
            checked(unsafe { libc::$name(from.c(heap).as_ptr(), to.c(heap).as_ptr()) })
                .context(|| format!("@ rb_file_s_{} - ({}, {})", $label, from.0.text(heap), to.0.text(heap)))
        }
    )*};
}

two_paths! { link "link", symlink "symlink", rename "rename", }

#[method(File, "readlink", singleton)]
fn readlink(heap: &Heap, _: Value, path: Path) -> Result<Str> {
    let target = path.os(heap).read_link().context(|| path.at(heap, "rb_readlink"))?;
    Ok(external_string(heap, target.as_os_str().as_bytes()))
}

#[method(File, "mkfifo", singleton)]
fn mkfifo(heap: &Heap, _: Value, path: Path, Opt(mode): Opt<Int>) -> Result<i32> {
    let mode = mode.map_or(0o666, |Int(mode)| mode as u32);
    checked(unsafe { libc::mkfifo(path.c(heap).as_ptr(), mode) }).context(|| path.at(heap, "rb_file_s_mkfifo"))
}

#[method(File, "truncate", singleton)]
fn truncate(heap: &Heap, _: Value, path: Path, length: i64) -> Result<i32> {
    checked(unsafe { libc::truncate(path.c(heap).as_ptr(), length) }).context(|| path.at(heap, "rb_file_s_truncate"))
}

#[method(File, "umask", singleton)]
fn umask(_: Value, Opt(mask): Opt<Int>) -> u32 {
    let previous = unsafe { libc::umask(0o077) };
    unsafe { libc::umask(mask.map_or(previous, |Int(mask)| mask as u32)) };
    previous
}

#[method(File, "truncate")]
fn truncate_open(vm: &mut Vm, this: Io, length: i64) -> Result<i32> {
    this.begin_writing()?;
    this.flush(vm)?;
    this.checked(vm, "rb_file_truncate", |fd| unsafe { libc::ftruncate(fd, length) })
}

#[method(File, "chmod")]
fn chmod_open(heap: &Heap, this: Io, Int(mode): Int) -> Result<i32> {
    this.checked(heap, "rb_file_chmod", |fd| unsafe { libc::fchmod(fd, mode as u32) })
}

#[method(File, "chown")]
fn chown_open(heap: &Heap, this: Io, owner: Option<i64>, group: Option<i64>) -> Result<i32> {
    this.checked(heap, "rb_file_chown", |fd| unsafe { libc::fchown(fd, id(owner), id(group)) })
}

/// No descriptor says when a lock is free, so a waiting thread asks again and again.
#[method(File, "flock")]
fn flock(vm: &mut Vm, this: Io, Int(operation): Int) -> Result<Value> {
    this.flush(vm)?;
    loop {
        let attempt = if vm.is_single_threaded() { operation } else { operation | libc::LOCK_NB };
        match checked(unsafe { libc::flock(this.fd()?, attempt) }).map_err(|error| error.raw_os_error()) {
            Ok(_) => return Ok(Value::fixnum(0)),
            Err(Some(libc::EAGAIN)) if operation & libc::LOCK_NB != 0 => return Ok(Value::FALSE),
            Err(Some(libc::EAGAIN)) => vm.sleep(Some(std::time::Duration::from_millis(5)))?,
            Err(Some(libc::EINTR)) => vm.poll()?,
            Err(errno) => return Err(this.failure(vm, errno.unwrap_or(0), "rb_file_flock")),
        }
    }
}
