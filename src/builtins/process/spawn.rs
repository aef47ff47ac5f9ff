//! Starting programs, forking, and waiting for children.

use super::identity::Limit;
use crate::builtins::io::system::{Context, Int, c_string, checked, last_errno};
use crate::builtins::io::{Path, flush_all};
use crate::builtins::prelude::*;
use std::ffi::{CString, c_char, c_void};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;

/// Something to do before the new program starts.
enum Step {
    /// Makes the second descriptor a copy of the first, which the program inherits.
    Copy(i32, i32),
    Close(i32),
    /// Closes on `exec` every descriptor above the standard ones.
    CloseOthers,
    Group(i32),
    Limit(i32, libc::rlimit),
    Umask(u32),
    Directory(CString),
    UserId(u32),
    GroupId(u32),
}

/// From `[kind, *operands]`.
impl FromValue for Step {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let step: Array = vm.convert(value)?;
        let kind: Symbol = vm.convert(step.at(0))?;
        let mut number = |index| vm.convert(step.at(index)).map(|Int(number)| number);
        Ok(match kind {
            _ if kind == sym!("copy") => Self::Copy(number(1)?, number(2)?),
            _ if kind == sym!("close") => Self::Close(number(1)?),
            _ if kind == sym!("close_others") => Self::CloseOthers,
            _ if kind == sym!("pgroup") => Self::Group(number(1)?),
            _ if kind == sym!("umask") => Self::Umask(number(1)? as u32),
            _ if kind == sym!("uid") => Self::UserId(number(1)? as u32),
            _ if kind == sym!("gid") => Self::GroupId(number(1)? as u32),
            _ if kind == sym!("chdir") => Self::Directory(vm.convert::<Path>(step.at(1))?.c(vm)),
            _ => {
                let (resource, Limit(soft), Limit(hard)) =
                    (number(1)?, vm.convert(step.at(2))?, vm.convert(step.at(3))?);
                Self::Limit(resource, libc::rlimit { rlim_cur: soft, rlim_max: hard })
            }
        })
    }
}

impl Step {
    /// Negative on failure. The ids are set by raw calls, as the C library would set them for the parent's threads too.
    fn perform(&self) -> i32 {
        // SAFETY: each call takes any numbers, and its pointers are borrowed from `self`.
        unsafe {
            match self {
                Self::Copy(from, to) if from == to => libc::fcntl(*to, libc::F_SETFD, 0),
                Self::Copy(from, to) => libc::dup2(*from, *to),
                Self::Close(fd) => libc::close(*fd).max(0),
                Self::CloseOthers => {
                    libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) as i32
                }
                Self::Group(group) => libc::setpgid(0, *group),
                Self::Limit(resource, limits) => libc::setrlimit(*resource as _, limits),
                Self::Umask(mask) => libc::umask(*mask) as i32,
                Self::Directory(path) => libc::chdir(path.as_ptr()),
                Self::UserId(id) => libc::syscall(libc::SYS_setuid, *id) as i32,
                Self::GroupId(id) => libc::syscall(libc::SYS_setgid, *id) as i32,
            }
        }
    }
}

/// A null-terminated array of C strings.
struct Strings {
    pointers: Vec<*const c_char>,
    _owner: Vec<CString>,
}

impl FromValue for Strings {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let list: Array = vm.convert(value)?;
        let strings = list.iter().map(|string| vm.convert(string).and_then(|string| c_string(vm, string)));
        let strings = strings.collect::<Result<Vec<_>>>()?;
        Ok(Self {
            pointers: strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect(),
            _owner: strings,
        })
    }
}

struct Launch {
    program: CString,
    arguments: Strings,
    environment: Strings,
    steps: Vec<Step>,
    /// The error number, and whether it came from changing directory.
    failure: Option<(i32, bool)>,
}

impl Launch {
    /// Returns only on failure. It neither allocates nor locks, since a child runs it in its parent's memory.
    fn run(&mut self) {
        let failed = self.steps.iter().find(|step| step.perform() < 0);
        if failed.is_none() {
            // SAFETY: `fcntl` takes any numbers, and the arrays are null-terminated.
            unsafe {
                // Programs expect their standard streams to block.
                for fd in 0..3 {
                    libc::fcntl(fd, libc::F_SETFL, libc::fcntl(fd, libc::F_GETFL) & !libc::O_NONBLOCK);
                }
                libc::execve(
                    self.program.as_ptr(),
                    self.arguments.pointers.as_ptr(),
                    self.environment.pointers.as_ptr(),
                );
            }
        }
        self.failure = Some((last_errno(), matches!(failed, Some(Step::Directory(_)))));
    }

    /// The child borrows our memory until it has started the program, so the size of the heap costs nothing.
    fn run_in_child(&mut self) -> std::io::Result<i32> {
        extern "C" fn child(launch: *mut c_void) -> i32 {
            // SAFETY: the parent, which owns the Launch, is suspended.
            unsafe { &mut *launch.cast::<Launch>() }.run();
            127
        }
        let mut stack = Vec::<u128>::with_capacity(4096);
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end.cast();
        // SAFETY: the stack and the Launch outlive the child's use of them, which has ended when the call returns.
        checked(unsafe {
            libc::clone(child, top, libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD, std::ptr::from_mut(self).cast())
        })
    }
}

/// Answers the child's pid, unless the program `replaces` this one. A child that could not start it sets `$?`.
#[primitive]
fn process_launch(
    vm: &mut Vm,
    program: Path,
    arguments: Strings,
    environment: Strings,
    steps: Array,
    replaces: bool,
) -> Result<i32> {
    let steps = steps.iter().map(|step| vm.convert(step)).collect::<Result<_>>()?;
    let mut launch = Launch { program: program.c(vm), arguments, environment, steps, failure: None };
    flush_all(vm);
    let child = if replaces { None } else { Some(launch.run_in_child()?) };
    if replaces {
        launch.run();
    }
    let Some((errno, in_chdir)) = launch.failure else { return Ok(child.unwrap_or(0)) };
    child
        .map(|pid| vm.call(vm.core_class(sym!("Process")), sym!("__reap"), &[Value::fixnum(pid.into())]))
        .transpose()?;
    let directory = launch
        .steps
        .iter()
        .find_map(|step| if let (Step::Directory(path), true) = (step, in_chdir) { Some(path) } else { None });
    Err(Error::errno(errno, directory.unwrap_or(&launch.program).to_string_lossy()))
}

#[method(Process, "_fork", singleton)]
fn fork(vm: &mut Vm, _: Value) -> Result<i32> {
    process_fork(vm)
}

#[primitive]
fn process_fork(vm: &mut Vm) -> Result<i32> {
    flush_all(vm);
    vm.before_fork();
    // SAFETY: the compiler's threads are parked, and the child starts its own.
    let pid = checked(unsafe { libc::fork() }).context(|| "fork(2)".into());
    let is_child = matches!(pid, Ok(0));
    vm.after_fork(is_child);
    if is_child {
        crate::builtins::random::forget_seed(vm);
        super::identity::forget_pid(vm);
    }
    pid
}

/// Runs the block as the rest of the program.
#[primitive]
fn process_finish_with(vm: &mut Vm, body: Proc) {
    let outcome = vm.call_block(body, &[]);
    let status = vm.finish(outcome);
    process_end(Int(status));
}

/// Ends the process at once.
#[primitive]
fn process_end(Int(status): Int) {
    // SAFETY: it takes any number.
    unsafe { libc::_exit(status) }
}

#[primitive]
fn process_flush(vm: &mut Vm) {
    flush_all(vm);
}

/// Lets other threads run until the child may have changed.
fn wait_for_change(vm: &mut Vm, pid: i32, flags: i32) -> Result<()> {
    // SAFETY: it takes any numbers.
    let fd = if flags == 0 { unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) } } else { -1 };
    if fd < 0 {
        return vm.sleep(Some(Duration::from_millis(2)));
    }
    // SAFETY: the descriptor is new.
    let child = unsafe { OwnedFd::from_raw_fd(fd as i32) };
    vm.wait_for_fds(&mut [libc::pollfd { fd: child.as_raw_fd(), events: libc::POLLIN, revents: 0 }], None).map(drop)
}

/// The pid and the raw status, or nil if `WNOHANG` finds no change.
#[primitive]
fn process_wait(vm: &mut Vm, Int(pid): Int, Int(flags): Int) -> Result<Option<Array>> {
    loop {
        let (mut status, attempt) = (0, if vm.is_single_threaded() { flags } else { flags | libc::WNOHANG });
        // SAFETY: it only fills `status`.
        match unsafe { libc::waitpid(pid, &mut status, attempt) } {
            0 if flags & libc::WNOHANG != 0 => return Ok(None),
            0 => wait_for_change(vm, pid, flags)?,
            ..0 if last_errno() == libc::EINTR => vm.poll()?,
            ..0 => return Err(Error::errno(last_errno(), "")),
            child => return Ok(Some(vm.array_from([child, status].map(|number| Value::fixnum(number.into()))))),
        }
    }
}

#[initializer(Process::Status)]
fn initialize(vm: &mut Vm, _: Class) -> Result<()> {
    vm.define_special_global(sym!("$?"), |vm| Ok(vm.ivar(vm.scheduler.thread(), sym!("last_status")).into()), None);
    Ok(())
}

#[primitive]
fn set_last_status(vm: &mut Vm, status: Value) -> Value {
    vm.set_ivar(vm.scheduler.thread(), sym!("last_status"), status);
    status
}
