//! The ids, groups, priority and limits of a process.

use crate::builtins::io::system::{Context, Int, c_string, checked, define_integers, libc_constants};
use crate::builtins::prelude::*;

#[initializer(Process)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    let constants = libc_constants!(
        WNOHANG WUNTRACED PRIO_PROCESS PRIO_PGRP PRIO_USER RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE
        RLIMIT_MEMLOCK RLIMIT_MSGQUEUE RLIMIT_NICE RLIMIT_NOFILE RLIMIT_NPROC RLIMIT_RSS RLIMIT_RTPRIO RLIMIT_RTTIME
        RLIMIT_SIGPENDING RLIMIT_STACK
    );
    define_integers(vm, module, &constants);
    for name in [sym!("RLIM_INFINITY"), sym!("RLIM_SAVED_CUR"), sym!("RLIM_SAVED_MAX")] {
        vm.define_constant(module, name, vm.int128(libc::RLIM_INFINITY.into()));
    }
    vm.define_special_global(sym!("$$"), |_| Ok(Value::fixnum(std::process::id().into())), None);
    Ok(())
}

// SAFETY (every system call below): it takes any numbers, and its pointers are C strings or local values.

/// A user's id, or a name for it.
struct User(u32);

/// A group's id, or a name for it.
struct Group(u32);

macro_rules! named_ids {
    ($($kind:ident $noun:literal $look_up:ident $field:ident;)*) => {$(
        impl FromValue for $kind {
            fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
                let Some(name) = vm.try_to_str(value)? else { return vm.convert::<i64>(value).map(|id| Self(id as u32)) };
                let id = unsafe { libc::$look_up(c_string(vm, name)?.as_ptr()).as_ref() }.map(|entry| Self(entry.$field));
                id.ok_or_else(|| Error::argument(format!("can't find {} for {}", $noun, name.text(vm))))
            }
        }
    )*};
}

named_ids! {
    User "user" getpwnam pw_uid;
    Group "group" getgrnam gr_gid;
}

#[method(Process::UID, "from_name", module_function)]
fn user_id(_: Value, user: User) -> u32 {
    user.0
}

#[method(Process::GID, "from_name", module_function)]
fn group_id(_: Value, group: Group) -> u32 {
    group.0
}

/// This process's id, or 0 until it is asked for.
#[derive(Default)]
struct KnownPid(std::cell::Cell<u32>);

impl Trace for KnownPid {
    fn trace(&self, _: &mut Tracer) {}
}

#[method(Process, "pid", module_function, leaf)]
fn pid(heap: &Heap, _: Value) -> u32 {
    let known = heap.state::<KnownPid>();
    known.0.update(|pid| if pid == 0 { std::process::id() } else { pid });
    known.0.get()
}

/// For a forked child.
pub(super) fn forget_pid(heap: &Heap) {
    heap.state::<KnownPid>().0.set(0);
}

macro_rules! readers {
    ($($call:ident: $($module:path => $label:literal),+;)*) => {$(
        $(#[method($module, $label, module_function)])+
        fn $call(_: Value) -> i64 {
            unsafe { libc::$call() }.into()
        }
    )*};
}

readers! {
    getppid: Process => "ppid";
    getpgrp: Process => "getpgrp";
    getuid: Process => "uid", Process::Sys => "getuid", Process::UID => "rid";
    geteuid: Process => "euid", Process::Sys => "geteuid", Process::UID => "eid";
    getgid: Process => "gid", Process::Sys => "getgid", Process::GID => "rid";
    getegid: Process => "egid", Process::Sys => "getegid", Process::GID => "eid";
}

macro_rules! calls {
    ($($module:path, $label:literal $call:ident($($name:ident: $kind:ty),*) -> $result:ty = $answer:expr;)*) => {$(
        #[method($module, $label, module_function)]
        fn $call(_: Value, $($name: $kind),*) -> Result<$result> {
            Ok(checked(unsafe { libc::$call($($name.0 as _),*) }).map($answer)?)
        }
    )*};
}

calls! {
    Process, "getpgid" getpgid(pid: Int) -> i32 = i32::from;
    Process, "setpgid" setpgid(pid: Int, group: Int) -> i32 = i32::from;
    Process, "setsid" setsid() -> i32 = i32::from;
    Process, "setpriority" setpriority(kind: Int, id: Int, priority: Int) -> i32 = i32::from;
    Process::Sys, "setuid" setuid(id: User) -> () = drop;
    Process::Sys, "setgid" setgid(id: Group) -> () = drop;
    Process::Sys, "seteuid" seteuid(id: User) -> () = drop;
    Process::Sys, "setegid" setegid(id: Group) -> () = drop;
    Process::Sys, "setreuid" setreuid(real: User, effective: User) -> () = drop;
    Process::Sys, "setregid" setregid(real: Group, effective: Group) -> () = drop;
    Process::Sys, "setresuid" setresuid(real: User, effective: User, saved: User) -> () = drop;
    Process::Sys, "setresgid" setresgid(real: Group, effective: Group, saved: Group) -> () = drop;
}

#[method(Process, "getsid", module_function)]
fn getsid(_: Value, Opt(pid): Opt<Option<Int>>) -> Result<i32> {
    Ok(checked(unsafe { libc::getsid(pid.flatten().map_or(0, |pid| pid.0)) })?)
}

/// The raw call answers `20 - priority`, so that -1 can only mean failure.
#[method(Process, "getpriority", module_function)]
fn getpriority(_: Value, Int(kind): Int, Int(id): Int) -> Result<i64> {
    checked(unsafe { libc::syscall(libc::SYS_getpriority, kind, id) })
        .map(|raw| 20 - raw)
        .context(|| "getpriority".into())
}

#[method(Process, "groups", module_function)]
fn groups(heap: &Heap, _: Value) -> Result<Array> {
    let mut groups = vec![0; checked(unsafe { libc::getgroups(0, std::ptr::null_mut()) })? as usize];
    checked(unsafe { libc::getgroups(groups.len() as i32, groups.as_mut_ptr()) })?;
    Ok(heap.array_from(groups.into_iter().map(|group| Value::fixnum(group.into()))))
}

#[primitive]
fn process_set_groups(vm: &mut Vm, list: Array) -> Result<i32> {
    let groups = list.iter().map(|group| vm.convert(group).map(|Group(id)| id)).collect::<Result<Vec<_>>>()?;
    Ok(checked(unsafe { libc::setgroups(groups.len(), groups.as_ptr()) })?)
}

#[method(Process, "initgroups", module_function)]
fn initgroups(heap: &Heap, this: Value, user: Str, Group(group): Group) -> Result<Array> {
    checked(unsafe { libc::initgroups(c_string(heap, user)?.as_ptr(), group) })?;
    groups(heap, this)
}

/// An amount of a resource.
pub struct Limit(pub u64);

impl FromValue for Limit {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let amount = vm.to_int(value)?.as_i128().filter(|amount| amount.unsigned_abs() <= u64::MAX.into());
        amount
            .map(|amount| Self(amount as u64))
            .ok_or_else(|| Error::range("bignum too big to convert into 'unsigned long'"))
    }
}

#[primitive]
fn process_limits(heap: &Heap, Int(resource): Int) -> Result<Array> {
    let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    checked(unsafe { libc::getrlimit(resource as _, &mut limits) }).context(|| "getrlimit".into())?;
    Ok(heap.array_from([limits.rlim_cur, limits.rlim_max].map(|limit| heap.int128(limit.into()))))
}

#[primitive]
fn process_set_limits(Int(resource): Int, soft: Limit, hard: Limit) -> Result<()> {
    let limits = libc::rlimit { rlim_cur: soft.0, rlim_max: hard.0 };
    checked(unsafe { libc::setrlimit(resource as _, &limits) }).map(drop).context(|| "setrlimit".into())
}
