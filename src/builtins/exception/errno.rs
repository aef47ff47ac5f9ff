//! SystemCallError, and a subclass under Errno for each error number.

use crate::builtins::prelude::*;
use crate::vm::Lookup;

macro_rules! numbers {
    ($($name:ident)*) => { &[$((sym!(stringify!($name)), libc::$name)),*] };
}

/// The first name of a number is the name of its class.
const NUMBERS: &[(Symbol, i32)] = numbers! {
    EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN EWOULDBLOCK ENOMEM EACCES EFAULT ENOTBLK EBUSY
    EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM
    ERANGE EDEADLK EDEADLOCK ENAMETOOLONG ENOLCK ENOSYS ENOTEMPTY ELOOP ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST
    ELNRNG EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT EBFONT ENOSTR ENODATA ETIME ENOSR ENONET
    ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC
    ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE
    ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP ENOTSUP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL
    ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT
    ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO EDQUOT
    ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL
    EHWPOISON
};

/// Errors of other systems, which portable programs rescue. They all name `NOERROR`.
const FOREIGN_NAMES: &str = "NOERROR EAUTH EBADARCH EBADEXEC EBADMACHO EBADRPC ECAPMODE EDEVERR EDOOFUS EFTYPE EIPSEC ELAST \
    ENEEDAUTH ENOATTR ENOPOLICY ENOTCAPABLE EPROCLIM EPROCUNAVAIL EPROGMISMATCH EPROGUNAVAIL EPWROFF EQFULL ERPCMISMATCH \
    ESHLIBVERS";

/// An Array of the classes, by number.
fn class_table(heap: &Heap) -> Option<Array> {
    heap.ivar(heap.core_class(sym!("SystemCallError")), sym!("classes"))?.cast()
}

#[initializer(Errno)]
fn declare(vm: &mut Vm, errno: Class) -> Result<()> {
    let (base, classes) = (vm.core_class(sym!("SystemCallError")), vm.array_with_capacity(NUMBERS.len()));
    vm.set_ivar(base, sym!("classes"), classes);
    let foreign = FOREIGN_NAMES.split(' ').map(|name| (vm.symbols.intern(name), 0));
    for (name, number) in NUMBERS.iter().copied().chain(foreign) {
        let known = errno.own_constant(name).and_then(|constant| constant.get()).unwrap_or(classes.at(number.into()));
        let class = known.cast().unwrap_or_else(|| vm.new_class(base));
        classes.set(vm, number as usize, class);
        vm.define_constant(class, sym!("Errno"), Value::fixnum(number.into()));
        vm.define_constant(errno, name, class);
    }
    Ok(())
}

fn description(number: i32) -> String {
    let text = std::io::Error::from_raw_os_error(number).to_string();
    text.rsplit_once(" (os error").map_or(&*text, |(description, _)| description).to_owned()
}

#[method(SystemCallError, "initialize", private)]
fn initialize(vm: &mut Vm, this: Value, Rest(values): Rest) -> Result<Value> {
    let class = vm.class_of(this);
    let is_generic = class == vm.core_class(sym!("SystemCallError"));
    let given = |index: usize| values.get(index).and_then(|value| value.non_nil());
    let (detail, number, place) = match values.len() {
        1 if is_generic && values[0].is_fixnum() => (None, given(0), None),
        1..=3 if is_generic => (given(0), given(1), given(2)),
        count if is_generic => return Err(Error::arity(count, 1, Some(3))),
        0..=2 => (given(0), Some(vm.constant(class, sym!("Errno"), Lookup::INHERITED)?), given(1)),
        count => return Err(Error::arity(count, 0, Some(2))),
    };
    let number = number.map(|number| vm.convert::<i64>(number)).transpose()?;
    if is_generic
        && let Some(number @ 0..) = number
        && let Some(specific) = class_table(vm).and_then(|classes| classes.at(number).cast::<Class>())
        && let Some(cell) = this.cell()
    {
        cell.set_class_id(specific.id);
    }
    let message = vm.ascii(&number.map_or_else(|| "unknown error".into(), |number| description(number as i32)));
    if let Some(detail) = detail {
        let detail = vm.convert::<Str>(detail)?;
        if let Some(place) = place {
            let place = vm.to_s(place)?;
            message.extend(vm, b" @ ");
            vm.append_string(message, place)?;
        }
        message.extend(vm, b" - ");
        vm.append_string(message, detail)?;
    }
    vm.set_ivar(this, sym!("message"), message);
    vm.set_ivar(this, sym!("errno"), number.map(|number| vm.int(number)));
    Ok(this)
}

/// Also matches anything else whose `errno` is this class's.
#[method(SystemCallError, "===", singleton)]
fn matches(vm: &mut Vm, class: Class, error: Value) -> Result<bool> {
    if vm.is_a(error, class) {
        return Ok(true);
    }
    if class == vm.core_class(sym!("SystemCallError")) || !vm.responds_to(error, sym!("errno"), false)? {
        return Ok(false);
    }
    let number = vm.call(error, sym!("errno"), &[])?;
    let own = vm.constant(class, sym!("Errno"), Lookup::INHERITED)?;
    vm.equals(number, own)
}
