//! File::Stat, and the questions about a file that File and FileTest answer from one.

use super::path::Path;
use super::stream::Io;
use super::system::Context;
use crate::builtins::prelude::*;
use std::cell::RefCell;
use std::fs::{File, Metadata};
use std::os::fd::FromRawFd;
use std::os::unix::fs::MetadataExt;

pub struct Stat(RefCell<Option<Metadata>>);

impl Managed for Stat {
    const NAME: &'static str = "File::Stat";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

impl FromValue for Metadata {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        vm.convert::<Gc<Stat>>(value)?.0.borrow().clone().ok_or_else(|| Error::type_error("uninitialized File::Stat"))
    }
}

impl IntoValue for Metadata {
    fn into_value(self, heap: &Heap) -> Result<Value> {
        Ok(Gc::new(heap, heap.core_class(sym!("File::Stat")), Stat(RefCell::new(Some(self)))).value())
    }
}

#[allocator(File::Stat)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Stat(RefCell::default())).value())
}

#[method(File::Stat, "initialize", private)]
fn initialize(heap: &Heap, this: Gc<Stat>, path: Path) -> Result<()> {
    this.0.replace(Some(file_stat(heap, Value::NIL, path)?));
    Ok(())
}

#[method(File::Stat, "initialize_copy", private)]
fn initialize_copy(this: Gc<Stat>, other: Metadata) -> Gc<Stat> {
    this.0.replace(Some(other));
    this
}

#[method(File, "stat", singleton)]
fn file_stat(heap: &Heap, _: Value, path: Path) -> Result<Metadata> {
    path.os(heap).metadata().context(|| path.at(heap, "rb_file_s_stat"))
}

#[method(File, "lstat", singleton)]
fn file_lstat(heap: &Heap, _: Value, path: Path) -> Result<Metadata> {
    path.os(heap).symlink_metadata().context(|| path.at(heap, "rb_file_s_lstat"))
}

#[method(IO, "stat")]
fn io_stat(vm: &mut Vm, this: Io) -> Result<Metadata> {
    this.flush(vm)?;
    // SAFETY: the descriptor is open, and the File is never dropped.
    Ok(std::mem::ManuallyDrop::new(unsafe { File::from_raw_fd(this.fd()?) }).metadata()?)
}

/// What the system knows of an IO or a path, and how an error would name it.
struct Subject(std::io::Result<Metadata>, Value);

impl FromValue for Subject {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if !value.is::<Str>()
            && let Some(io) = vm.try_convert::<Io>(value, sym!("to_io"), "IO")?
        {
            return Ok(Self(Ok(io_stat(vm, io)?), value));
        }
        let path: Path = vm.convert(value)?;
        Ok(Self(path.os(vm).metadata(), path.0.value()))
    }
}

#[primitive]
fn stat_of(heap: &Heap, Subject(status, path): Subject, function: Symbol) -> Result<Metadata> {
    status.context(|| path.cast().map(|path| Path(path).at(heap, &heap.symbols.text(function))).unwrap_or_default())
}

macro_rules! fields {
    ($($name:ident $label:literal = |$status:ident| $value:expr;)*) => {$(
        #[method(File::Stat, $label)]
        fn $name($status: Metadata) -> u64 {
            $value.into()
        }
    )*};
}

fields! {
    device "dev" = |status| status.dev();
    device_major "dev_major" = |status| libc::major(status.dev());
    device_minor "dev_minor" = |status| libc::minor(status.dev());
    special_device "rdev" = |status| status.rdev();
    special_device_major "rdev_major" = |status| libc::major(status.rdev());
    special_device_minor "rdev_minor" = |status| libc::minor(status.rdev());
    inode "ino" = |status| status.ino();
    mode "mode" = |status| status.mode();
    links "nlink" = |status| status.nlink();
    owner "uid" = |status| status.uid();
    group "gid" = |status| status.gid();
    size "size" = |status| status.size();
    block_size "blksize" = |status| status.blksize();
    blocks "blocks" = |status| status.blocks();
}

fn time(vm: &mut Vm, seconds: i64, nanoseconds: i64) -> Result<Value> {
    let arguments = [vm.int(seconds), vm.int(nanoseconds), sym!("nsec").value()];
    vm.call(vm.core_class(sym!("Time")), sym!("at"), &arguments)
}

#[method(File::Stat, "atime")]
fn accessed(vm: &mut Vm, this: Metadata) -> Result<Value> {
    time(vm, this.atime(), this.atime_nsec())
}

#[method(File::Stat, "mtime")]
fn modified(vm: &mut Vm, this: Metadata) -> Result<Value> {
    time(vm, this.mtime(), this.mtime_nsec())
}

#[method(File::Stat, "ctime")]
fn changed(vm: &mut Vm, this: Metadata) -> Result<Value> {
    time(vm, this.ctime(), this.ctime_nsec())
}

#[method(File::Stat, "birthtime")]
fn born(vm: &mut Vm, this: Metadata) -> Result<Value> {
    let age = this.created().ok().and_then(|created| created.duration_since(std::time::UNIX_EPOCH).ok());
    let age = age.ok_or_else(|| Error::not_implemented("birthtime is unimplemented on this filesystem"))?;
    time(vm, age.as_secs() as i64, age.subsec_nanos().into())
}

#[method(File::Stat, "ftype")]
fn type_name(heap: &Heap, this: Metadata) -> Str {
    heap.ascii(match kind(&this) {
        libc::S_IFREG => "file",
        libc::S_IFDIR => "directory",
        libc::S_IFCHR => "characterSpecial",
        libc::S_IFBLK => "blockSpecial",
        libc::S_IFIFO => "fifo",
        libc::S_IFLNK => "link",
        libc::S_IFSOCK => "socket",
        _ => "unknown",
    })
}

fn kind(status: &Metadata) -> u32 {
    status.mode() & libc::S_IFMT
}

mod c {
    unsafe extern "C" {
        pub safe fn getuid() -> u32;
        pub safe fn geteuid() -> u32;
        pub safe fn group_member(group: u32) -> i32;
        pub safe fn getegid() -> u32;
    }
}

fn is_our_group(status: &Metadata) -> bool {
    status.gid() == c::getegid() || c::group_member(status.gid()) != 0
}

macro_rules! questions {
    ($($name:ident $($label:literal)|+ -> $answer:ty = |$status:ident| $body:expr;)*) => {$(
        mod $name {
            use super::*;

            #[method(File::Stat, $($label)|+)]
            fn of_status($status: Metadata) -> $answer {
                $body
            }

            #[method(File, $($label)|+, singleton)]
            #[method(FileTest, $($label)|+, module_function)]
            fn of_file(_: Value, Subject(status, _): Subject) -> $answer {
                status.map(of_status).unwrap_or_default()
            }
        }
    )*};
}

questions! {
    is_file "file?" -> bool = |status| status.is_file();
    is_directory "directory?" -> bool = |status| status.is_dir();
    is_pipe "pipe?" -> bool = |status| kind(&status) == libc::S_IFIFO;
    is_socket "socket?" -> bool = |status| kind(&status) == libc::S_IFSOCK;
    is_block_device "blockdev?" -> bool = |status| kind(&status) == libc::S_IFBLK;
    is_character_device "chardev?" -> bool = |status| kind(&status) == libc::S_IFCHR;
    is_setuid "setuid?" -> bool = |status| status.mode() & libc::S_ISUID != 0;
    is_setgid "setgid?" -> bool = |status| status.mode() & libc::S_ISGID != 0;
    is_sticky "sticky?" -> bool = |status| status.mode() & libc::S_ISVTX != 0;
    is_owned "owned?" -> bool = |status| status.uid() == c::geteuid();
    is_group_owned "grpowned?" -> bool = |status| is_our_group(&status);
    nonzero_size "size?" -> Option<u64> = |status| Some(status.size()).filter(|&size| size > 0);
    world_readable "world_readable?" -> Option<u32> = |status| Some(status.mode() & 0o777).filter(|mode| mode & 4 != 0);
    world_writable "world_writable?" -> Option<u32> = |status| Some(status.mode() & 0o777).filter(|mode| mode & 2 != 0);
}

fn permits(status: &Metadata, access: i32, user: u32) -> bool {
    let shift = if status.uid() == user { 6 } else { 3 * u32::from(is_our_group(status)) };
    if user == 0 {
        access != libc::X_OK || status.mode() & 0o111 != 0
    } else {
        status.mode() >> shift & access as u32 != 0
    }
}

macro_rules! permissions {
    ($($name:ident $label:literal = $access:ident, $user:ident, $flags:expr;)*) => {$(
        mod $name {
            use super::*;

            #[method(File::Stat, $label)]
            fn of_status(status: Metadata) -> bool {
                permits(&status, libc::$access, c::$user())
            }

            #[method(File, $label, singleton)]
            #[method(FileTest, $label, module_function)]
            fn of_file(heap: &Heap, _: Value, path: Path) -> bool {
                // SAFETY: the path is a C string.
                unsafe { libc::faccessat(libc::AT_FDCWD, path.c(heap).as_ptr(), libc::$access, $flags) == 0 }
            }
        }
    )*};
}

permissions! {
    is_readable "readable?" = R_OK, geteuid, libc::AT_EACCESS;
    is_writable "writable?" = W_OK, geteuid, libc::AT_EACCESS;
    is_executable "executable?" = X_OK, geteuid, libc::AT_EACCESS;
    is_really_readable "readable_real?" = R_OK, getuid, 0;
    is_really_writable "writable_real?" = W_OK, getuid, 0;
    is_really_executable "executable_real?" = X_OK, getuid, 0;
}

#[method(File::Stat, "symlink?")]
fn status_is_symlink(this: Metadata) -> bool {
    this.is_symlink()
}

#[method(File, "symlink?", singleton)]
#[method(FileTest, "symlink?", module_function)]
fn is_symlink(heap: &Heap, _: Value, path: Path) -> bool {
    path.os(heap).is_symlink()
}

#[method(File, "exist?", singleton)]
#[method(FileTest, "exist?", module_function)]
fn exists(_: Value, Subject(status, _): Subject) -> bool {
    status.is_ok()
}

#[method(File::Stat, "zero?")]
fn is_zero(this: Metadata) -> bool {
    this.size() == 0
}

#[method(File, "zero?" | "empty?", singleton)]
#[method(FileTest, "zero?" | "empty?", module_function)]
fn is_empty(_: Value, Subject(status, _): Subject) -> bool {
    status.is_ok_and(is_zero)
}

#[method(File, "size", singleton)]
#[method(FileTest, "size", module_function)]
fn file_size(heap: &Heap, _: Value, subject: Subject) -> Result<u64> {
    stat_of(heap, subject, sym!("rb_file_s_size")).map(size)
}

#[method(File, "identical?", singleton)]
#[method(FileTest, "identical?", module_function)]
fn are_identical(_: Value, Subject(a, _): Subject, Subject(b, _): Subject) -> bool {
    a.is_ok_and(|a| b.is_ok_and(|b| (a.dev(), a.ino()) == (b.dev(), b.ino())))
}
