//! The process's environment variables, beneath ENV.

use crate::builtins::encoding;
use crate::builtins::io::system::{Context, checked};
use crate::builtins::prelude::*;
use std::cell::OnceCell;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;

#[initializer(Process::Environment)]
fn initialize(vm: &mut Vm, methods: Class) -> Result<()> {
    let environment = vm.plain_object(vm.object_class()).value();
    let singleton = vm.singleton_class(environment)?;
    vm.include_module(singleton, vm.core_class(sym!("Enumerable")))?;
    vm.include_module(singleton, methods)?;
    vm.define_constant(vm.object_class(), sym!("ENV"), environment);
    Ok(())
}

fn checked_text(heap: &Heap, text: Str, role: &str) -> Result<CString> {
    let bad = |fault: &str| Error::argument(format!("bad environment variable {role}: {fault}"));
    if !text.encoding().is_ascii_compatible() {
        return Err(bad(&format!("ASCII incompatible encoding: {}", text.encoding().name())));
    }
    CString::new(text.bytes(heap)).map_err(|_| bad("contains null byte"))
}

/// The locale's encoding, which does not change, and is slow to look up.
#[derive(Default)]
struct Locale(OnceCell<Encoding>);

impl Trace for Locale {
    fn trace(&self, _: &mut Tracer) {}
}

fn frozen_text(vm: &mut Vm, bytes: &[u8]) -> Str {
    let locale = *vm.state::<Locale>().0.get_or_init(|| encoding::find(vm, b"locale").unwrap_or(Encoding::UTF_8));
    let text =
        vm.string(bytes, if locale == Encoding::US_ASCII && !bytes.is_ascii() { Encoding::BINARY } else { locale });
    let converted = encoding::defaults(vm).1.and_then(|internal| encoding::transcode(vm, text, internal).ok());
    let text = converted.unwrap_or(text);
    text.value().set_frozen();
    text
}

// SAFETY (the calls below): the strings are C strings, and no other native thread of ours uses the environment.

#[primitive]
fn environment_get(vm: &mut Vm, name: Str) -> Result<Option<Str>> {
    let value = unsafe { libc::getenv(checked_text(vm, name, "name")?.as_ptr()) };
    Ok((!value.is_null()).then(|| frozen_text(vm, unsafe { CStr::from_ptr(value) }.to_bytes())))
}

#[primitive]
fn environment_set(heap: &Heap, name: Str, value: Option<Str>) -> Result<()> {
    let key = checked_text(heap, name, "name")?;
    if key.as_bytes().starts_with(b"TZ") {
        crate::builtins::time::forget_local_zone(heap);
    }
    let Some(value) = value else {
        unsafe { libc::unsetenv(key.as_ptr()) };
        return Ok(());
    };
    let result = unsafe { libc::setenv(key.as_ptr(), checked_text(heap, value, "value")?.as_ptr(), 1) };
    checked(result).map(drop).context(|| format!("setenv({})", name.text(heap)))
}

#[primitive]
fn environment_hash(vm: &mut Vm) -> Result<Hash> {
    let variables = vm.hash();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (frozen_text(vm, name.as_bytes()), frozen_text(vm, value.as_bytes()));
        vm.hash_set(variables, name, value)?;
    }
    Ok(variables)
}

/// `to_str`, with its error.
#[primitive]
fn implicit_string(string: Str) -> Str {
    string
}
