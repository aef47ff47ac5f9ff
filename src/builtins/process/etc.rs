//! The system's user and group databases and its configuration, beneath the etc library.

use crate::builtins::io::system::{
    Int, c_string, checked, define_integers, external_string, last_errno, libc_constants,
};
use crate::builtins::prelude::*;
use std::ffi::{CStr, c_char};

// SAFETY (every block below): the C library's entries are copied before it is called again, and their strings and lists
// are null-terminated.

unsafe fn text(heap: &Heap, string: *const c_char) -> Value {
    external_string(heap, if string.is_null() { b"" } else { unsafe { CStr::from_ptr(string) }.to_bytes() }).value()
}

/// The fields of the user with this name or id, or, for nil, of the next one.
#[primitive]
fn etc_user(vm: &mut Vm, key: Value) -> Result<Option<Array>> {
    unsafe {
        let entry = match key.unpack() {
            Unpacked::Nil => libc::getpwent(),
            Unpacked::String(name) => libc::getpwnam(c_string(vm, name)?.as_ptr()),
            _ => libc::getpwuid(vm.convert::<i64>(key)? as u32),
        };
        Ok(entry.as_ref().map(|user| {
            let [name, password, about, home, shell] =
                [user.pw_name, user.pw_passwd, user.pw_gecos, user.pw_dir, user.pw_shell].map(|field| text(vm, field));
            vm.array(&[name, password, vm.int(user.pw_uid.into()), vm.int(user.pw_gid.into()), about, home, shell])
        }))
    }
}

/// As `etc_user`, for groups.
#[primitive]
fn etc_group(vm: &mut Vm, key: Value) -> Result<Option<Array>> {
    unsafe {
        let entry = match key.unpack() {
            Unpacked::Nil => libc::getgrent(),
            Unpacked::String(name) => libc::getgrnam(c_string(vm, name)?.as_ptr()),
            _ => libc::getgrgid(vm.convert::<i64>(key)? as u32),
        };
        Ok(entry.as_ref().map(|group| {
            let members = (0..).map(|index| *group.gr_mem.add(index)).take_while(|member| !member.is_null());
            let members = vm.array_from(members.map(|member| text(vm, member))).value();
            vm.array(&[text(vm, group.gr_name), text(vm, group.gr_passwd), vm.int(group.gr_gid.into()), members])
        }))
    }
}

/// Makes the next user, or the next group, the first.
#[primitive]
fn etc_rewind(of_groups: bool) {
    unsafe { if of_groups { libc::endgrent() } else { libc::endpwent() } }
}

#[primitive]
fn etc_login(heap: &Heap) -> Option<Value> {
    unsafe { Some(libc::getlogin()).filter(|name| !name.is_null()).map(|name| text(heap, name)) }
}

#[primitive]
fn etc_uname(heap: &Heap) -> Result<Array> {
    unsafe {
        let mut system: libc::utsname = std::mem::zeroed();
        checked(libc::uname(&mut system))?;
        let fields = [system.sysname, system.nodename, system.release, system.version, system.machine];
        Ok(heap.array_from(fields.iter().map(|field| text(heap, field.as_ptr()))))
    }
}

/// A failure that leaves `errno` alone means that there is no such limit.
fn setting(function: &str, failure: i64, query: impl FnOnce() -> i64) -> Result<Option<i64>> {
    unsafe { *libc::__errno_location() = 0 };
    match (query(), last_errno()) {
        (value, _) if value != failure => Ok(Some(value)),
        (_, 0) => Ok(None),
        (_, errno) => Err(Error::errno(errno, function)),
    }
}

#[primitive]
fn etc_sysconf(Int(name): Int) -> Result<Option<i64>> {
    setting("sysconf", -1, || unsafe { libc::sysconf(name) })
}

#[primitive]
fn etc_pathconf(Int(fd): Int, Int(name): Int) -> Result<Option<i64>> {
    setting("fpathconf", -1, || unsafe { libc::fpathconf(fd, name) })
}

#[primitive]
fn etc_confstr(heap: &Heap, Int(name): Int) -> Result<Option<Value>> {
    let mut buffer = [0; 1024];
    let length = setting("confstr", 0, || unsafe { libc::confstr(name, buffer.as_mut_ptr(), buffer.len()) } as i64)?;
    Ok(length.map(|_| unsafe { text(heap, buffer.as_ptr()) }))
}

#[primitive]
fn etc_processors() -> Result<usize> {
    unsafe {
        let mut allowed: libc::cpu_set_t = std::mem::zeroed();
        checked(libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed))?;
        Ok(libc::CPU_COUNT(&allowed) as usize)
    }
}

#[primitive]
fn define_etc_constants(heap: &Heap, module: Class) {
    let constants: &[(Symbol, i32)] = &libc_constants!(
        _SC_ARG_MAX _SC_CHILD_MAX _SC_CLK_TCK _SC_HOST_NAME_MAX _SC_LOGIN_NAME_MAX _SC_NGROUPS_MAX _SC_OPEN_MAX _SC_PAGESIZE
        _SC_PAGE_SIZE _SC_RE_DUP_MAX _SC_STREAM_MAX _SC_SYMLOOP_MAX _SC_TTY_NAME_MAX _SC_TZNAME_MAX _SC_VERSION _SC_LINE_MAX
        _SC_IOV_MAX _SC_NPROCESSORS_CONF _SC_NPROCESSORS_ONLN _SC_PHYS_PAGES _SC_AVPHYS_PAGES _PC_LINK_MAX _PC_MAX_CANON
        _PC_MAX_INPUT _PC_NAME_MAX _PC_PATH_MAX _PC_PIPE_BUF _PC_CHOWN_RESTRICTED _PC_NO_TRUNC _PC_VDISABLE _PC_FILESIZEBITS
        _PC_SYMLINK_MAX _CS_PATH _CS_GNU_LIBC_VERSION _CS_GNU_LIBPTHREAD_VERSION
    );
    for &(name, number) in constants {
        define_integers(heap, module, &[(heap.symbols.intern(&heap.symbols.text(name)[1..]), number)]);
    }
}
