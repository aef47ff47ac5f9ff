//! What every system call shares: turning its result into an error.

use crate::builtins::prelude::*;
use crate::object::{Constant, ConstantValue};
use std::ffi::CString;
use std::time::Duration;

pub fn last_errno() -> i32 {
    std::io::Error::last_os_error().raw_os_error().unwrap_or(0)
}

/// The result of a call that answers -1 on failure.
pub fn checked<T: PartialEq + From<i8>>(result: T) -> std::io::Result<T> {
    if result == T::from(-1) { Err(std::io::Error::last_os_error()) } else { Ok(result) }
}

pub trait Context<T> {
    /// Names, in the message, what the call was about.
    fn context(self, describe: impl FnOnce() -> String) -> Result<T>;
}

impl<T> Context<T> for std::io::Result<T> {
    fn context(self, describe: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| Error::errno(error.raw_os_error().unwrap_or(libc::EINVAL), describe()))
    }
}

pub fn define_integers(heap: &Heap, class: Class, constants: &[(Symbol, i32)]) {
    for &(name, number) in constants {
        heap.define_constant(class, name, Value::fixnum(number.into()));
    }
}

/// Text from the system, in the default external encoding.
pub fn external_string(heap: &Heap, bytes: &[u8]) -> Str {
    let encoding = crate::builtins::encoding::defaults(heap).0;
    heap.string(bytes, if encoding == Encoding::US_ASCII && !bytes.is_ascii() { Encoding::BINARY } else { encoding })
}

pub fn c_string(heap: &Heap, string: Str) -> Result<CString> {
    CString::new(string.bytes(heap)).map_err(|_| Error::argument("string contains null byte"))
}

/// A C `int`.
#[derive(Clone, Copy)]
pub struct Int(pub i32);

impl FromValue for Int {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let number = vm.convert::<i64>(value)?;
        let size = if number < 0 { "small" } else { "big" };
        i32::try_from(number)
            .map(Self)
            .map_err(|_| Error::range(format!("integer {number} too {size} to convert to 'int'")))
    }
}

/// A length of time to wait.
pub struct Interval(pub Duration);

impl FromValue for Interval {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if !vm.responds_to(value, sym!("divmod"), true)? {
            return Err(Error::type_error(format!("can't convert {} into time interval", vm.class_name(value))));
        }
        match crate::builtins::numeric::to_float(vm, value)? {
            ..0.0 => Err(Error::argument("time interval must not be negative")),
            seconds if seconds.is_nan() => Err(Error::range("NaN out of Time range")),
            seconds => Ok(Self(Duration::from_secs_f64(seconds.min(1e15)))),
        }
    }
}

#[primitive]
fn warn_at_caller(vm: &mut Vm, message: Str) -> Result<()> {
    // The text is copied, since warning runs Ruby code.
    let text = String::from(message.text(vm));
    vm.warn(text)
}

/// The names and values of these constants of the C library.
macro_rules! libc_constants {
    ($($name:ident)*) => { [$(($crate::sym!(stringify!($name)), libc::$name as _)),*] };
}
pub(crate) use libc_constants;

/// Defines a constant that a built-in library sets on first use, which spares start-up the work.
pub fn define_lazily(heap: &Heap, class: Class, name: Symbol, library: &str) {
    heap.put_constant(class, name, Constant::new(ConstantValue::Autoload(heap.ascii(library).frozen(heap))));
}
