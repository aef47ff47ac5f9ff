//! Constants by name.

use super::naming::{constant_name, is_constant_name, is_constant_text};
use crate::builtins::prelude::*;
use crate::builtins::proc::location_array;
use crate::object::{Constant, Table};
use crate::vm::Lookup;
use smallvec::SmallVec;

fn lookup(inherited: Option<bool>) -> Lookup {
    if inherited == Some(false) { Lookup::PRIVATE } else { Lookup::INHERITED | Lookup::PRIVATE }
}

/// Follows a name such as `A::B::C` up to its last part. `step` finds each module on the way, or gives up.
fn resolve_path(
    vm: &mut Vm,
    mut scope: Class,
    given: Value,
    mut lookup: Lookup,
    step: fn(&mut Vm, Class, Symbol, Lookup) -> Result<Option<Value>>,
) -> Result<Option<(Class, Symbol, Lookup)>> {
    let whole = vm.convert(given)?;
    if is_constant_name(vm, whole) {
        return Ok(Some((scope, whole, lookup)));
    }
    let path = SmallVec::<u8, 64>::from(vm.symbols.bytes(whole));
    let relative = path.strip_prefix(b"::").inspect(|_| scope = vm.object_class()).unwrap_or(&path);
    let (mut parts, mut last) = (SmallVec::<&[u8], 4>::new(), relative);
    while let Some(at) = last.array_windows().position(|pair| pair == b"::") {
        parts.push(&last[..at]);
        last = &last[at + 2..];
    }
    let fault = parts.iter().copied().chain([last]).find(|part| !is_constant_text(part));
    if given.is_symbol() || fault.is_some() {
        let shown = String::from_utf8_lossy(fault.filter(|part| !part.is_empty()).unwrap_or(&path));
        return Err(Error::name(format!("wrong constant name {shown}"), whole, scope));
    }
    let encoding = vm.symbols.encoding(whole);
    for part in parts {
        let Some(value) = step(vm, scope, vm.symbols.intern_bytes(part, encoding), lookup)? else { return Ok(None) };
        scope = match value.cast() {
            Some(module) => module,
            None => {
                return Err(Error::type_error(format!("{} does not refer to class/module", vm.inspect_text(value)?)));
            }
        };
        lookup -= Lookup::OBJECT;
    }
    Ok(Some((scope, vm.symbols.intern_bytes(last, encoding), lookup)))
}

#[method(Module, "const_get")]
fn get(vm: &mut Vm, this: Class, name: Value, Opt(inherited): Opt<bool>) -> Result<Option<Value>> {
    let is_simple = |text: &Str| !text.bytes(vm).contains(&b':');
    if let Some(name) = name.cast().or_else(|| Some(name.cast().filter(is_simple)?.to_symbol(vm)))
        && let Some(constant @ Constant { is_deprecated: false, loader: None, .. }) = this.own_constant(name)
        && let Some(value) = constant.get()
    {
        return Ok(Some(value));
    }
    let step = |vm: &mut Vm, scope, name, lookup| vm.constant(scope, name, lookup).map(Some);
    let last = resolve_path(vm, this, name, lookup(inherited), step)?;
    last.map_or(Ok(None), |(scope, name, lookup)| step(vm, scope, name, lookup))
}

#[method(Module, "const_defined?")]
fn is_defined(vm: &mut Vm, this: Class, name: Value, Opt(inherited): Opt<bool>) -> Result<bool> {
    let last = resolve_path(vm, this, name, lookup(inherited), Vm::find_constant)?;
    last.map_or(Ok(false), |(scope, name, lookup)| vm.is_constant_defined(scope, name, lookup))
}

#[method(Module, "const_source_location")]
fn source_location(vm: &mut Vm, this: Class, name: Value, Opt(inherited): Opt<bool>) -> Result<Option<Array>> {
    let last = resolve_path(vm, this, name, lookup(inherited), Vm::find_constant)?;
    let entry = last.and_then(|(scope, name, lookup)| vm.constant_entry(scope, name, lookup));
    Ok(entry
        .map(|(_, constant)| constant.location.map_or_else(|| vm.array(&[]), |location| location_array(vm, location))))
}

#[method(Module, "const_set")]
fn set(vm: &mut Vm, this: Class, name: Value, value: Value) -> Result<Value> {
    let name = constant_name(vm, this, name)?;
    vm.set_constant(this, name, value).and(Ok(value))
}

#[method(Module, "const_missing")]
fn missing(vm: &mut Vm, this: Class, name: Symbol) -> Result<()> {
    Err(match vm.constant_entry(this, name, Lookup::SCOPED) {
        Some((owner, constant)) if constant.is_private && constant.get().is_some() => {
            Error::name(format!("private constant {} referenced", full_name(vm, owner, name)), name, owner)
        }
        _ => vm.uninitialized_constant(this, name),
    })
}

fn full_name(heap: &Heap, scope: Class, name: Symbol) -> String {
    format!("{}::{}", scope.describe(heap), heap.symbols.text(name))
}

fn own_constant(heap: &Heap, scope: Class, name: Symbol) -> Result<Constant> {
    let missing = || Error::name(format!("constant {} not defined", full_name(heap, scope, name)), name, scope);
    scope.own_constant(name).ok_or_else(missing)
}

#[method(Module, "remove_const", private)]
fn remove(vm: &mut Vm, this: Class, name: Symbol) -> Result<Option<Value>> {
    if !is_constant_name(vm, name) {
        return Err(Error::name(format!("'{}' is not allowed as a constant name", vm.symbols.text(name)), name, this));
    }
    vm.check_frozen(this)?;
    if this.own_constant(name).is_none() && vm.constant_entry(this, name, Lookup::SCOPED).is_some() {
        return Err(Error::name(format!("cannot remove {}", full_name(vm, this, name)), name, this));
    }
    let constant = own_constant(vm, this, name)?;
    if constant.is_deprecated {
        vm.warn_deprecated(format!("constant {} is deprecated", full_name(vm, this, name)))?;
    }
    Ok(vm.remove_constant(this, name).and_then(|constant| constant.get()))
}

fn mark(vm: &mut Vm, scope: Class, names: &[Value], change: fn(Constant) -> Constant) -> Result<Class> {
    vm.check_frozen(scope)?;
    for &name in names {
        let name = vm.convert(name)?;
        vm.put_constant(scope, name, change(own_constant(vm, scope, name)?));
    }
    Ok(scope)
}

#[method(Module, "private_constant")]
fn make_private(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Class> {
    mark(vm, this, names, |constant| Constant { is_private: true, ..constant })
}

#[method(Module, "public_constant")]
fn make_public(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Class> {
    mark(vm, this, names, |constant| Constant { is_private: false, ..constant })
}

#[method(Module, "deprecate_constant")]
fn deprecate(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Class> {
    mark(vm, this, names, |constant| Constant { is_deprecated: true, ..constant })
}

fn public_names(heap: &Heap, scopes: impl Iterator<Item = Class>) -> Array {
    let mut is_public = Table::<bool>::default();
    for scope in scopes {
        for name in scope.constant_names() {
            is_public
                .entry(name)
                .or_insert_with(|| scope.own_constant(name).is_some_and(|constant| !constant.is_private));
        }
    }
    heap.array_from(is_public.into_iter().filter_map(|(name, is_public)| is_public.then_some(name)))
}

#[method(Module, "constants", allocates)]
fn names(heap: &Heap, this: Class, Opt(inherited): Opt<bool>) -> Array {
    let object = heap.object_class();
    let ancestors =
        this.ancestors().take_while(|&ancestor| inherited != Some(false) && (ancestor != object || this == object));
    public_names(heap, std::iter::once(this).chain(ancestors))
}

/// Without an argument, those that the caller can see.
#[method(Module, "constants", singleton, frame)]
fn visible_names(vm: &mut Vm, this: Class, Opt(inherited): Opt<bool>) -> Array {
    match vm.caller_cref() {
        Some(cref) if inherited.is_none() && this == vm.core_class(sym!("Module")) => {
            public_names(vm, cref.lexical().map(|scope| scope.class).chain(cref.constant_base().ancestors()))
        }
        _ => names(vm, this, Opt(inherited)),
    }
}
