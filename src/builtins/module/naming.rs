//! The names of modules, and which names constants and variables may have.

use crate::builtins::prelude::*;

/// Whether it could name a local variable or a constant.
pub fn is_identifier(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii())
}

pub(super) fn is_constant_text(name: &[u8]) -> bool {
    if name.first().is_some_and(u8::is_ascii) {
        return name[0].is_ascii_uppercase() && is_identifier(name);
    }
    let first = name.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
    is_identifier(name) && first.is_some_and(|first| first.to_lowercase().ne([first]) || first.is_uppercase())
}

pub fn is_constant_name(heap: &Heap, name: Symbol) -> bool {
    is_constant_text(heap.symbols.bytes(name))
}

pub fn constant_name(vm: &mut Vm, scope: Class, given: Value) -> Result<Symbol> {
    let name = vm.convert(given)?;
    if is_constant_name(vm, name) {
        return Ok(name);
    }
    Err(Error::name(format!("wrong constant name {}", vm.symbols.text(name)), name, scope))
}

#[method(Module, "name", reads)]
fn name(this: Class) -> Option<Str> {
    this.name.get()
}

#[method(Module, "to_s" | "inspect")]
fn to_s(vm: &mut Vm, this: Class) -> Result<Str> {
    if let Some(attached) = this.attached.get() {
        let inner = if attached.is::<Class>() { vm.inspect_text(attached)? } else { vm.default_to_s(attached) };
        return Ok(vm.utf8(&format!("#<Class:{inner}>")));
    }
    Ok(this.name.get().map_or_else(|| vm.utf8(&this.describe(vm)), |name| name.copy(vm)))
}

#[method(Module, "set_temporary_name")]
fn set_temporary_name(vm: &mut Vm, this: Class, name: Option<Str>) -> Result<Class> {
    if this.has_permanent_name.get() {
        return Err(Error::runtime("can't change permanent name"));
    }
    if let Some(text) = name.map(|name| name.text(vm)) {
        if text.is_empty() {
            return Err(Error::argument("empty class/module name"));
        }
        if text.trim_prefix("::").split("::").all(|part| is_constant_text(part.as_bytes())) {
            return Err(Error::argument("the temporary name must not be a constant path to avoid confusion"));
        }
    }
    rename(vm, this, name, &mut Vec::new());
    Ok(this)
}

/// Also renames the modules inside it that have no permanent name.
fn rename(heap: &Heap, module: Class, name: Option<Str>, seen: &mut Vec<Class>) {
    seen.push(module);
    module.name.set(name.map(|name| name.frozen(heap)));
    module.write_barrier(heap);
    for constant in module.constant_names() {
        let inner = module.own_constant(constant).and_then(|constant| constant.get()?.cast::<Class>());
        if let Some(inner) = inner.filter(|inner| !inner.has_permanent_name.get() && !seen.contains(inner)) {
            let path = name.map(|name| heap.utf8(&format!("{}::{}", name.text(heap), heap.symbols.text(constant))));
            rename(heap, inner, path, seen);
        }
    }
}
