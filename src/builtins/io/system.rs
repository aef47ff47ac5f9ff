//! What every system call shares: turning its result into an error.

use crate::builtins::prelude::*;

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
