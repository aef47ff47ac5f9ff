//! Defining, renaming, hiding and removing methods.

use super::is_identifier;
use crate::builtins::prelude::*;
use crate::builtins::proc::{MethodObject, is_method_body, mark_ruby2_keywords};
use crate::iseq::IseqKind;
use crate::object::{Body, Method, Visibility};
use crate::vm::{Cref, DefaultVisibility, MethodContext};

/// The caller's scope, if it is a class body and not a method.
fn calling_body(vm: &Vm) -> Option<Gc<Cref>> {
    let (cref, code) = (vm.caller_cref()?, vm.caller_code()?);
    (cref != code.cref || code.home().iseq.kind != IseqKind::Method).then_some(cref)
}

/// What `def` would do with a method of this class where the caller is.
fn default_visibility(vm: &Vm, class: Class) -> DefaultVisibility {
    let scope = calling_body(vm).filter(|cref| cref.class == class && cref.parent.is_some());
    scope.map_or(DefaultVisibility::Public, |cref| cref.visibility.get())
}

pub fn writer_name(heap: &Heap, name: Symbol) -> Symbol {
    heap.symbols.intern_mortal(&[heap.symbols.bytes(name), b"="].concat(), heap.symbols.encoding(name))
}

fn define_attributes(vm: &mut Vm, class: Class, names: &[Value], reads: bool, writes: bool) -> Result<Array> {
    let (defined, location) = (vm.array(&[]), vm.caller_location());
    let visibility = default_visibility(vm, class).for_instances();
    for &name in names {
        let name = vm.convert(name)?;
        if !is_identifier(vm.symbols.bytes(name)) {
            return Err(Error::name(format!("invalid attribute name '{}'", vm.symbols.text(name)), name, class));
        }
        let variable = vm.symbols.intern_mortal(&[b"@", vm.symbols.bytes(name)].concat(), vm.symbols.encoding(name));
        let reader = reads.then_some((name, Body::Reader(variable)));
        for (name, body) in reader.into_iter().chain(writes.then(|| (writer_name(vm, name), Body::Writer(variable)))) {
            vm.install_method(class, Method { location, ..Method::new(class, name, visibility, body) })?;
            defined.push(vm, name);
        }
    }
    Ok(defined)
}

#[method(Module, "attr_reader", frame)]
fn attr_reader(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Array> {
    define_attributes(vm, this, names, true, false)
}

#[method(Module, "attr_writer", frame)]
fn attr_writer(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Array> {
    define_attributes(vm, this, names, false, true)
}

#[method(Module, "attr_accessor", frame)]
fn attr_accessor(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Array> {
    define_attributes(vm, this, names, true, true)
}

#[method(Module, "attr", frame)]
fn attr(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Array> {
    let [name, writes @ (Value::TRUE | Value::FALSE)] = *names else { return attr_reader(vm, this, Rest(names)) };
    vm.warn_deprecated("optional boolean argument is obsoleted")?;
    define_attributes(vm, this, &[name], true, writes.is_truthy())
}

/// Defines a method that runs a Proc, a Method or an UnboundMethod.
pub fn define_with_callable(
    vm: &mut Vm,
    class: Class,
    name: Symbol,
    callable: Option<Value>,
    visibility: Visibility,
) -> Result<Symbol> {
    let callable = callable.ok_or_else(|| Error::argument("tried to create Proc object without a block"))?;
    let source = callable.cast::<Gc<MethodObject>>();
    let Some((source, method)) = source.and_then(|source| Some((source, source.method?))) else {
        let closure = match callable.cast::<Proc>() {
            Some(closure) if is_method_body(closure) => vm.call(closure, sym!("__as_method_body"), &[])?,
            Some(_) => callable,
            None if source.is_some() => vm.call(callable, sym!("to_proc"), &[])?,
            None => {
                let class = vm.class_name(callable);
                return Err(Error::type_error(format!(
                    "wrong argument type {class} (expected Proc/Method/UnboundMethod)"
                )));
            }
        };
        let closure = vm.convert(closure)?;
        return vm.define_closure_method(class, name, closure, visibility).and(Ok(name));
    };
    let owner = source.owner(vm);
    if !owner.is_module() && !class.inherits_from(owner) {
        return Err(Error::type_error(if owner.is_singleton() {
            "can't bind singleton method to a different class".into()
        } else {
            format!("bind argument must be a subclass of {}", owner.describe(vm))
        }));
    }
    let body = match vm.body(method)? {
        Body::Code(code) if !code.is_core => Body::Code(code.as_method(
            vm,
            MethodContext { callee: name, ..MethodContext::new(class, method.original_name) },
            None,
        )),
        body => body,
    };
    let original_name = source.original_name();
    let copy = Method {
        name,
        original_name,
        owner: class,
        visibility,
        is_builtin: false,
        body: body.into(),
        ..(*method).clone()
    };
    vm.install_method(class, copy).and(Ok(name))
}

#[method(Module, "define_method", frame)]
fn define_method(vm: &mut Vm, this: Class, name: Symbol, Opt(body): Opt<Value>, Block(block): Block) -> Result<Symbol> {
    let is_own_body = vm.caller_frame().is_some_and(|frame| frame.this == this.value());
    let default = if is_own_body { default_visibility(vm, this) } else { DefaultVisibility::Public };
    define_with_callable(vm, this, name, body.or(block.map(Proc::value)), default.for_instances())?;
    if default == DefaultVisibility::ModuleFunction {
        define_singleton_method(vm, this.value(), name, Opt(body), Block(block))?;
    }
    Ok(name)
}

#[method(Kernel, "define_singleton_method")]
fn define_singleton_method(
    vm: &mut Vm,
    this: Value,
    name: Symbol,
    Opt(body): Opt<Value>,
    Block(block): Block,
) -> Result<Symbol> {
    define_with_callable(vm, vm.singleton_class(this)?, name, body.or(block.map(Proc::value)), Visibility::Public)
}

#[method(Module, "alias_method")]
fn alias_method(vm: &mut Vm, this: Class, alias: Symbol, name: Symbol) -> Result<Symbol> {
    vm.alias_method(this, alias, name).and(Ok(alias))
}

fn for_each_name(vm: &mut Vm, names: &[Value], mut action: impl FnMut(&mut Vm, Symbol) -> Result<()>) -> Result<()> {
    names.iter().try_for_each(|&name| vm.convert(name).and_then(|name| action(vm, name)))
}

#[method(Module, "undef_method")]
fn undef_method(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Class> {
    for_each_name(vm, names, |vm, name| vm.undefine_method(this, name)).and(Ok(this))
}

#[method(Module, "remove_method")]
fn remove_method(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Class> {
    for_each_name(vm, names, |vm, name| vm.delete_method(this, name)).and(Ok(this))
}

fn set_visibility(vm: &mut Vm, class: Class, names: &[Value], visibility: Visibility) -> Result<()> {
    let listed = if let [only] = names { only.cast::<Array>() } else { None };
    let names = ValueVec::from_slice(vm, listed.map_or(names, |listed| listed.as_slice(vm)));
    for_each_name(vm, &names, |vm, name| vm.set_visibility(class, name, visibility))
}

/// `private` and its like, which without names change what later definitions get.
pub fn change_visibility(vm: &mut Vm, class: Class, names: &[Value], default: DefaultVisibility) -> Result<Value> {
    set_visibility(vm, class, names, default.for_instances())?;
    match (names, calling_body(vm)) {
        ([], Some(cref)) => cref.visibility.set(default),
        ([], None) => {
            let word = format!("{default:?}").to_lowercase().replace("modulefunction", "module_function");
            vm.warn(format!("calling {word} without arguments inside a method may not have the intended effect"))?;
        }
        ([only], _) => return Ok(*only),
        _ => return Ok(vm.array(names).value()),
    }
    Ok(Value::NIL)
}

#[method(Module, "public", private, frame)]
fn public(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Value> {
    change_visibility(vm, this, names, DefaultVisibility::Public)
}

#[method(Module, "protected", private, frame)]
fn protected(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Value> {
    change_visibility(vm, this, names, DefaultVisibility::Protected)
}

#[method(Module, "private", private, frame)]
fn private(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Value> {
    change_visibility(vm, this, names, DefaultVisibility::Private)
}

#[method(Module, "module_function", private, frame)]
fn module_function(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<Value> {
    if !this.is_module() {
        return Err(Error::type_error("module_function must be called for modules"));
    }
    let result = change_visibility(vm, this, names, DefaultVisibility::ModuleFunction)?;
    let singleton = vm.singleton_class(this.value())?;
    for_each_name(vm, names, |vm, name| {
        let method = vm.find_method(this, name).or_else(|| vm.find_method(vm.object_class(), name));
        let body = vm.body(method.ok_or_else(|| vm.undefined_method(this, name))?)?;
        vm.define_method(singleton, name, body, Visibility::Public)
    })?;
    Ok(result)
}

#[method(Module, "public_class_method")]
fn public_class_method(vm: &mut Vm, this: Value, Rest(names): Rest) -> Result<Value> {
    set_visibility(vm, vm.singleton_class(this)?, names, Visibility::Public).and(Ok(this))
}

#[method(Module, "private_class_method")]
fn private_class_method(vm: &mut Vm, this: Value, Rest(names): Rest) -> Result<Value> {
    set_visibility(vm, vm.singleton_class(this)?, names, Visibility::Private).and(Ok(this))
}

#[method(Module, "ruby2_keywords", private)]
fn ruby2_keywords(vm: &mut Vm, this: Class, Rest(names): Rest) -> Result<()> {
    for_each_name(vm, names, |vm, name| {
        vm.find_method(this, name).ok_or_else(|| vm.undefined_method(this, name))?;
        let obstacle = match this.own_method(name).map(|method| method.body.get()) {
            Some(Body::Code(code)) if !code.is_core => mark_ruby2_keywords(vm, code, "method"),
            Some(_) => Some("method not defined in Ruby".into()),
            None => Some("can only set in method defining module".into()),
        };
        let Some(obstacle) = obstacle else { return Ok(()) };
        vm.warn(format!("Skipping set of ruby2_keywords flag for {} ({obstacle})", vm.symbols.text(name)))
    })
}
