//! Method and UnboundMethod, and the ways to get one.

use super::location_array;
use super::parameters::Signature;
use crate::builtins::module::visible_owner;
use crate::builtins::prelude::*;
use crate::object::{Body, Method, SourceLocation, Visibility};
use crate::vm::builtin::Builtin;
use crate::vm::{Role, mix_hash};
use std::rc::Rc;

/// A Method or an UnboundMethod.
#[derive(Clone, Copy)]
pub struct MethodObject {
    name: Symbol,
    /// `None` for one that `respond_to_missing?` vouched for.
    pub method: Option<Gc<Method>>,
    /// Where the look-up started.
    class: Class,
    /// A class on the way that only changed the visibility, and so counts as the owner.
    adopter: Option<Class>,
    pub receiver: Option<Value>,
}

impl Managed for MethodObject {
    const NAME: &'static str = "method";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.method, self.class));
        tracer.visit(&(self.adopter, self.receiver));
        tracer.visit(&self.name);
    }
}

impl MethodObject {
    fn allocate(self, heap: &Heap) -> Gc<Self> {
        let class = if self.receiver.is_some() { sym!("Method") } else { sym!("UnboundMethod") };
        if self.reflector().is_some_and(|builtin| builtin.class == sym!("Kernel")) {
            [sym!("call"), sym!("bind_call")].into_iter().for_each(|name| heap.note_reflecting_name(name));
        }
        Gc::new(heap, heap.core_class(class), self)
    }

    /// Its built-in, if that reads the caller's locals.
    #[inline]
    fn reflector(&self) -> Option<&'static Builtin> {
        match self.method?.body.get() {
            Body::Native(builtin) if builtin.reads_locals() => Some(builtin),
            _ => None,
        }
    }

    fn body(&self, vm: &mut Vm) -> Result<Body> {
        self.method.map_or(Ok(Body::Undefined), |method| vm.body(method))
    }

    pub(super) fn signature(&self, vm: &mut Vm) -> Result<Signature> {
        self.body(vm).map(Signature::of_body)
    }

    pub fn original_name(&self) -> Symbol {
        self.method.filter(|method| !method.is_builtin).map_or(self.name, |method| method.original_name)
    }

    pub fn owner(&self, heap: &Heap) -> Class {
        self.method.map_or(self.class, |method| visible_owner(heap, method.owner))
    }

    /// The class whose definition it runs, which for an alias may be an ancestor of its owner.
    fn definer(&self) -> Class {
        match self.method.map(|method| method.body.get()) {
            Some(Body::Code(code)) if let Some(context) = code.method => context.owner,
            _ => self.method.map_or(self.class, |method| method.owner),
        }
    }

    fn location(&self, vm: &mut Vm) -> Result<Option<SourceLocation>> {
        Ok(self.signature(vm)?.location().or(self.method.and_then(|method| method.location)))
    }

    #[inline]
    fn invoke(&self, vm: &mut Vm, receiver: Value, arguments: Args) -> Result<Value> {
        if let Some(builtin) = self.reflector().filter(|_| vm.is_called_from_reflecting_unit()) {
            return Err(vm.defer(builtin, receiver, arguments.into()));
        }
        if let Some(method) = self.method {
            return vm.call_method(method, receiver, arguments);
        }
        let mut values = ValueVec::from_slice(vm, &[self.name.value()]);
        values.extend(vm, arguments.values);
        vm.call_with(receiver, sym!("method_missing"), Args { values: &values, ..arguments })
    }

    fn check_bindable(&self, heap: &Heap, receiver: Value) -> Result<()> {
        let owner = self.owner(heap);
        if owner.is_module() || heap.is_a(receiver, owner) {
            return Ok(());
        }
        Err(Error::type_error(if owner.is_singleton() {
            "singleton method called for a different object".into()
        } else {
            format!("bind argument must be an instance of {}", owner.describe(heap))
        }))
    }

    /// What methods with the same definition have in common.
    fn definition(&self, vm: &mut Vm) -> Result<(usize, Value)> {
        Ok(match self.body(vm)? {
            Body::Code(code) if code.is_core && code.parent.is_none() => (3, code.iseq.name.value()),
            Body::Code(code) => {
                let scope =
                    if let Role::ClosureMethod(closure) = code.role { closure.env().into() } else { Value::NIL };
                (Rc::as_ptr(&code.iseq) as usize, scope)
            }
            Body::Native(builtin) => (3, builtin.names[0].value()),
            Body::Reader(name) => (1, name.value()),
            Body::Writer(name) => (2, name.value()),
            Body::Core(_) | Body::Inherited | Body::Undefined => (0, self.name.value()),
        })
    }
}

pub fn method_arity(vm: &mut Vm, method: Gc<Method>) -> Result<i64> {
    Ok(Signature::of_body(vm.body(method)?).arity())
}

pub fn copy_method_object(heap: &Heap, original: Value) -> Option<Value> {
    Some(original.cast::<Gc<MethodObject>>()?.allocate(heap).value())
}

fn look_up(
    vm: &mut Vm,
    class: Class,
    receiver: Option<Value>,
    name: Symbol,
    is_public: bool,
) -> Result<Gc<MethodObject>> {
    let method = vm.find_method_for_caller(class, name);
    match method.map(|method| method.visibility) {
        Some(visibility @ (Visibility::Private | Visibility::Protected)) if is_public => {
            let kind = if class.is_module() { "module" } else { "class" };
            let (text, owner) = (vm.symbols.text(name), class.real().describe(vm));
            let visibility = if visibility == Visibility::Private { "private" } else { "protected" };
            return Err(Error::name(format!("method '{text}' for {kind} '{owner}' is {visibility}"), name, class));
        }
        Some(_) => {}
        None if let Some(receiver) = receiver => {
            if !vm.responds_by_default(receiver, name, !is_public)? {
                let target = vm.describe_receiver(receiver);
                let message = format!("undefined method '{}' for {target}", vm.symbols.text(name));
                return Err(Error::name(message, name, receiver));
            }
        }
        None => return Err(vm.undefined_method(class, name)),
    }
    let first = class.ancestors().find_map(|ancestor| ancestor.own_method(name));
    let adopter = first.filter(|entry| matches!(entry.body.get(), Body::Inherited)).map(|entry| entry.owner);
    Ok(MethodObject { name, method, class, adopter, receiver }.allocate(vm))
}

#[method(Kernel, "method")]
fn bound(vm: &mut Vm, this: Value, name: Symbol) -> Result<Gc<MethodObject>> {
    look_up(vm, vm.dispatch_class(this), Some(this), name, false)
}

#[method(Kernel, "public_method")]
fn public_bound(vm: &mut Vm, this: Value, name: Symbol) -> Result<Gc<MethodObject>> {
    look_up(vm, vm.dispatch_class(this), Some(this), name, true)
}

#[method(Kernel, "singleton_method")]
fn singleton_bound(vm: &mut Vm, this: Value, name: Symbol) -> Result<Gc<MethodObject>> {
    let is_defined = |singleton: Class| {
        let mut own = singleton.ancestors().take_while(|&ancestor| Some(ancestor) != singleton.superclass.get());
        own.any(|module| module.own_method(name).is_some()) && vm.find_method(singleton, name).is_some()
    };
    if vm.existing_singleton_class(this).is_some_and(is_defined) {
        return bound(vm, this, name);
    }
    let receiver = vm.inspect_text(this)?;
    Err(Error::name(format!("undefined singleton method '{}' for {receiver}", vm.symbols.text(name)), name, this))
}

#[method(Module, "instance_method")]
fn unbound(vm: &mut Vm, this: Class, name: Symbol) -> Result<Gc<MethodObject>> {
    look_up(vm, this, None, name, false)
}

#[method(Module, "public_instance_method")]
fn public_unbound(vm: &mut Vm, this: Class, name: Symbol) -> Result<Gc<MethodObject>> {
    look_up(vm, this, None, name, true)
}

#[method(Method, "call" | "[]" | "===")]
fn call(vm: &mut Vm, this: Gc<MethodObject>, arguments: Args) -> Result<Value> {
    this.invoke(vm, this.receiver.into(), arguments)
}

/// A method written in Ruby becomes a lambda that runs the same code, so calling it costs no more than a block.
#[method(Method, "to_proc")]
fn to_proc(vm: &mut Vm, this: Gc<MethodObject>) -> Result<Value> {
    match this.body(vm)? {
        Body::Code(code) if matches!(code.role, Role::Home) && !code.is_core => {
            Ok(Proc::new(vm, code.as_lambda(vm), None, this.receiver.into(), Value::NIL).value())
        }
        _ => vm.call(this, sym!("__to_proc"), &[]),
    }
}

#[method(Method, "receiver", reads)]
fn receiver(this: Gc<MethodObject>) -> Option<Value> {
    this.receiver
}

#[method(Method, "unbind", allocates)]
fn unbind(heap: &Heap, this: Gc<MethodObject>) -> Gc<MethodObject> {
    MethodObject { receiver: None, ..*this }.allocate(heap)
}

#[method(UnboundMethod, "bind", allocates)]
fn bind(heap: &Heap, this: Gc<MethodObject>, receiver: Value) -> Result<Gc<MethodObject>> {
    this.check_bindable(heap, receiver)?;
    Ok(MethodObject { receiver: Some(receiver), class: heap.dispatch_class(receiver), ..*this }.allocate(heap))
}

#[method(UnboundMethod, "bind_call")]
fn bind_call(vm: &mut Vm, this: Gc<MethodObject>, receiver: Value, arguments: Args) -> Result<Value> {
    this.check_bindable(vm, receiver)?;
    this.invoke(vm, receiver, arguments)
}

#[method(Method, "name", reads)]
#[method(UnboundMethod, "name", reads)]
fn name(this: Gc<MethodObject>) -> Symbol {
    this.name
}

#[method(Method, "original_name", reads)]
#[method(UnboundMethod, "original_name", reads)]
fn original_name(this: Gc<MethodObject>) -> Symbol {
    this.original_name()
}

#[method(Method, "owner", reads)]
#[method(UnboundMethod, "owner", reads)]
fn owner(heap: &Heap, this: Gc<MethodObject>) -> Class {
    this.adopter.unwrap_or_else(|| this.owner(heap))
}

#[method(Method, "arity")]
#[method(UnboundMethod, "arity")]
fn arity(vm: &mut Vm, this: Gc<MethodObject>) -> Result<i64> {
    this.signature(vm).map(Signature::arity)
}

#[method(Method, "parameters")]
#[method(UnboundMethod, "parameters")]
fn parameters(vm: &mut Vm, this: Gc<MethodObject>) -> Result<Array> {
    Ok(this.signature(vm)?.to_array(vm))
}

#[method(Method, "source_location")]
#[method(UnboundMethod, "source_location")]
fn source_location(vm: &mut Vm, this: Gc<MethodObject>) -> Result<Option<Array>> {
    Ok(this.location(vm)?.map(|location| location_array(vm, location)))
}

#[method(Method, "super_method", allocates)]
#[method(UnboundMethod, "super_method", allocates)]
fn super_method(heap: &Heap, this: Gc<MethodObject>) -> Option<Gc<MethodObject>> {
    let (definer, name) = (visible_owner(heap, this.definer()), this.method?.original_name);
    let method = if this.class.inherits_from(definer) {
        heap.find_super_method(this.class, definer, 0, name)?
    } else {
        heap.find_method(this.class, name)?
    };
    Some(MethodObject { name, method: Some(method), adopter: None, ..*this }.allocate(heap))
}

#[method(Method, "==" | "eql?")]
#[method(UnboundMethod, "==" | "eql?")]
fn equals(vm: &mut Vm, this: Gc<MethodObject>, other: Value) -> Result<bool> {
    let Some(other) = other.cast::<Gc<MethodObject>>() else { return Ok(false) };
    Ok(this.definition(vm)? == other.definition(vm)?
        && this.receiver == other.receiver
        && visible_owner(vm, this.definer()) == visible_owner(vm, other.definer()))
}

#[method(Method, "hash")]
#[method(UnboundMethod, "hash")]
fn hash(vm: &mut Vm, this: Gc<MethodObject>) -> Result<Value> {
    let (body, detail) = this.definition(vm)?;
    Ok(Value::from_hash(mix_hash(mix_hash(vm.identity_hash(this.receiver.into()), body as u64), detail.bits())))
}

#[method(Method, "inspect" | "to_s")]
#[method(UnboundMethod, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Gc<MethodObject>) -> Result<String> {
    let owner = visible_owner(vm, this.definer());
    let place = match (this.receiver, owner.attached.get()) {
        (None, _) => format!("{}#", vm.inspect_text(owner.value())?),
        (Some(receiver), Some(attached)) if receiver == attached => format!("{}.", vm.inspect_text(receiver)?),
        (Some(receiver), Some(attached)) => format!("{}({}).", vm.inspect_text(receiver)?, vm.inspect_text(attached)?),
        (Some(receiver), None) => {
            let is_mixed_into_singleton = !this.class.real().inherits_from(owner);
            let class = if receiver.is::<Class>() || is_mixed_into_singleton { this.class } else { this.class.real() };
            let class_text = vm.inspect_text(class.value())?;
            if class == owner {
                format!("{class_text}#")
            } else {
                format!("{class_text}({})#", vm.inspect_text(owner.value())?)
            }
        }
    };
    let mut text = format!("#<{}: {place}{}", vm.class_name(this), vm.symbols.text(this.name));
    if this.original_name() != this.name {
        text += &format!("({})", vm.symbols.text(this.original_name()));
    }
    text += &format!("({})", this.signature(vm)?.describe(vm));
    if let Some(location) = this.location(vm)? {
        text += &format!(" {}:{}", location.path.text(vm), location.line);
    }
    Ok(text + ">")
}
