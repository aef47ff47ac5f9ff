//! Proc, Method and UnboundMethod.

mod method;
mod parameters;

pub use method::{MethodObject, copy_method_object, method_arity};
pub use parameters::{Signature, mark_ruby2_keywords};

use crate::builtins::prelude::*;
use crate::iseq::IseqKind;
use crate::object::SourceLocation;
use crate::vm::{Role, mix_hash};

crate::core_source!("composition.rb");

/// `[path, line]`
pub fn location_array(heap: &Heap, location: SourceLocation) -> Array {
    heap.array(&[location.path.value(), Value::fixnum(location.line.into())])
}

/// The Method that a Proc from the general form of `Method#to_proc` calls.
fn wrapped_method(closure: Proc) -> Option<Gc<MethodObject>> {
    closure.this().cast().filter(|_| closure.code().is_core && closure.code().home().iseq.name == sym!("__to_proc"))
}

/// Whether it runs a method's own code, on a receiver that nothing may change.
pub fn is_method_body(closure: Proc) -> bool {
    closure.code().iseq.kind == IseqKind::Method && matches!(closure.code().role, Role::Lambda)
}

fn signature(vm: &mut Vm, closure: Proc) -> Result<Signature> {
    wrapped_method(closure).map_or(Ok(Signature::of_code(closure.code())), |method| method.signature(vm))
}

#[allocator(Proc)]
#[allocator(Method)]
#[allocator(UnboundMethod)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[method(Proc, "new", singleton)]
fn new(vm: &mut Vm, class: Class, arguments: Args) -> Result<Proc> {
    let block = arguments.block.ok_or_else(|| Error::argument("tried to create Proc object without a block"))?;
    let closure = if vm.class_of(block) == class { block } else { block.copy(vm, class) };
    vm.call_with(closure, sym!("initialize"), arguments).and(Ok(closure))
}

#[method(Proc, "lambda?", reads)]
fn is_lambda(this: Proc) -> bool {
    this.is_lambda()
}

#[method(Proc, "arity")]
fn arity(vm: &mut Vm, this: Proc) -> Result<i64> {
    signature(vm, this).map(Signature::arity)
}

#[method(Proc, "parameters")]
fn parameters(vm: &mut Vm, this: Proc, keywords: Keywords) -> Result<Array> {
    let mut signature = signature(vm, this)?;
    if let [Some(choice)] = keywords.only(vm, [sym!("lambda")])?
        && let (false, Signature::Written { is_lambda, .. }) = (choice.is_nil(), &mut signature)
    {
        *is_lambda = choice.is_truthy();
    }
    Ok(signature.to_array(vm))
}

#[method(Proc, "source_location")]
fn source_location(vm: &mut Vm, this: Proc) -> Result<Option<Array>> {
    Ok(signature(vm, this)?.location().map(|location| location_array(vm, location)))
}

#[method(Proc, "==" | "eql?", reads)]
fn equals(heap: &Heap, this: Proc, other: Value) -> bool {
    other.cast::<Proc>().is_some_and(|other| {
        let is_same_block = match (this.code().role, other.code().role) {
            (Role::SymbolProc(own), Role::SymbolProc(other)) => own == other,
            _ => this.code() == other.code() && this.env() == other.env() && this.this() == other.this(),
        };
        is_same_block && heap.class_of(this) == heap.class_of(other)
    })
}

#[method(Proc, "hash", reads)]
fn hash(heap: &Heap, this: Proc) -> Value {
    let code = if let Role::SymbolProc(name) = this.code().role { name.value() } else { this.code().value() };
    Value::from_hash(mix_hash(heap.identity_hash(code), heap.identity_hash(this.env().into())))
}

#[method(Proc, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Proc) -> Result<Str> {
    let mut text = vm.default_to_s(this.value());
    text.pop();
    if let Role::SymbolProc(name) = this.code().role {
        text += &format!("(&{})", vm.inspect_text(name.value())?);
    } else if let Some(location) = signature(vm, this)?.location() {
        text += &format!(" {}:{}", location.path.text(vm), location.line);
    }
    text += if this.is_lambda() { " (lambda)>" } else { ">" };
    Ok(vm.string(text.as_bytes(), Encoding::BINARY))
}

#[method(Proc, "ruby2_keywords")]
fn ruby2_keywords(vm: &mut Vm, this: Proc) -> Result<Proc> {
    vm.check_frozen(this.value())?;
    let obstacle = if this.code().is_core || matches!(this.code().role, Role::SymbolProc(_)) || is_method_body(this) {
        Some("proc created from method".to_owned())
    } else {
        mark_ruby2_keywords(vm, this.code(), "proc")
    };
    if let Some(obstacle) = obstacle {
        vm.warn(format!("Skipping set of ruby2_keywords flag for proc ({obstacle})"))?;
    }
    Ok(this)
}

/// Makes a block of the core library hand keywords on with its `*arguments`.
#[primitive(leaf)]
fn forwarding(closure: Proc) -> Proc {
    closure.code().iseq.params.ruby2_keywords.set(true);
    closure
}

/// How many arguments a curried Proc collects.
#[primitive]
fn curry_count(vm: &mut Vm, closure: Proc, count: Option<i64>) -> Result<i64> {
    let (least, most) = signature(vm, closure)?.bounds();
    let Some(count) = count else { return Ok(least as i64) };
    if closure.is_lambda() && (count < least as i64 || most.is_some_and(|most| count > most as i64)) {
        return Err(Error::arity(count.max(0) as usize, least, most));
    }
    Ok(count)
}

#[primitive]
fn check_callable(vm: &mut Vm, value: Value) -> Result<()> {
    if value.is::<Proc>() || value.is::<Gc<MethodObject>>() || vm.responds_to(value, sym!("call"), true)? {
        return Ok(());
    }
    Err(Error::type_error("callable object is expected"))
}

/// The code of a Proc, or of a Method or UnboundMethod that is written in Ruby.
pub fn code_of(vm: &mut Vm, callable: Value) -> Result<Option<Gc<crate::vm::Code>>> {
    let method = callable.cast::<Gc<MethodObject>>().and_then(|object| object.method);
    Ok(match method.map(|method| vm.body(method)).transpose()? {
        Some(crate::object::Body::Code(code)) => Some(code),
        _ => callable.cast().map(Proc::code),
    })
}
