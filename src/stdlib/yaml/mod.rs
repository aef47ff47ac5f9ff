//! The native part of Psych, on libyaml. The rest of YAML is the installed Ruby's.

mod emitter;
mod parser;

use crate::builtins::prelude::*;
use std::ffi::CStr;

crate::core_library!("psych.so", "psych.rb");

/// # Safety
/// `text` must be null or a C string that outlives the result.
unsafe fn c_bytes<'a, T>(text: *const T) -> Option<&'a [u8]> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_bytes())
}

#[initializer(Psych::Parser)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    let encodings = [(sym!("ANY"), 0), (sym!("UTF8"), 1), (sym!("UTF16LE"), 2), (sym!("UTF16BE"), 3)];
    crate::builtins::io::system::define_integers(vm, class, &encodings);
    Ok(())
}

#[primitive]
fn yaml_set_message(heap: &Heap, exception: Value, message: Value) -> Result<Value> {
    heap.check_frozen(exception)?;
    heap.set_ivar(exception, sym!("message"), message);
    Ok(exception)
}
