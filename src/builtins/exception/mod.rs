//! Exception and its subclasses, `raise`, backtraces, the report of an uncaught exception, and warnings.
//!
//! An exception is a plain object. What it knows is in hidden instance variables, such as `message` and `cause`.

mod backtrace;
mod details;
mod errno;
mod raise;
mod report;
mod snippet;
mod suggestions;
mod warning;

pub use backtrace::{backtrace_lines, backtrace_objects, select_frames};
pub use raise::make_exception;
pub use report::{full_report, set_backtrace_limit};
pub use snippet::disable_snippets;

use crate::builtins::prelude::*;

crate::core_source!("classes.rb");

/// Room for the message, the cause, the backtrace and two details.
const SLOTS: usize = 5;

pub fn is_exception(heap: &Heap, value: Value) -> bool {
    heap.is_a(value, heap.core_class(sym!("Exception")))
}

#[allocator(Exception)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    class.expect_slots(heap, SLOTS);
    Ok(heap.plain_object(class).value())
}

#[initializer(Exception)]
fn declare_fatal(vm: &mut Vm, exception: Class) -> Result<()> {
    let fatal = vm.new_class(exception);
    fatal.name.set(Some(vm.ascii("fatal").frozen(vm)));
    fatal.has_permanent_name.set(true);
    vm.register_core_class(sym!("fatal"), fatal);
    Ok(())
}

#[method(Exception, "initialize", private, leaf)]
fn initialize(heap: &Heap, this: Value, Rest(values): Rest) -> Value {
    heap.set_ivar(this, sym!("message"), values.first().copied());
    this
}

#[method(Exception, "exception", singleton)]
fn instantiate(vm: &mut Vm, class: Class, arguments: Args) -> Result<Value> {
    let exception = vm.allocate_instance(class)?;
    vm.call_with(exception, sym!("initialize"), arguments)?;
    Ok(exception)
}

#[method(Exception, "exception")]
fn exception(vm: &mut Vm, this: Value, Opt(message): Opt<Value>) -> Result<Value> {
    let Some(message) = message.filter(|&message| message != this) else { return Ok(this) };
    let copy = super::kernel::clone_object(vm, this, None)?;
    vm.set_ivar(copy, sym!("message"), message);
    Ok(copy)
}

fn stored_message(heap: &Heap, exception: Value) -> Option<Value> {
    heap.ivar(exception, sym!("message"))?.non_nil()
}

#[method(Exception, "to_s")]
fn to_s(vm: &mut Vm, this: Value) -> Result<Str> {
    match stored_message(vm, this) {
        Some(message) => super::kernel::to_string(vm, message),
        None => Ok(vm.utf8(&vm.class_name(this))),
    }
}

#[method(Exception, "message")]
fn message(vm: &mut Vm, this: Value) -> Result<Str> {
    let text = vm.call(this, sym!("to_s"), &[])?;
    vm.to_s(text)
}

#[method(Exception, "inspect")]
fn inspect(vm: &mut Vm, this: Value) -> Result<Str> {
    let (text, class) = (vm.to_s(this)?, vm.class_name(this));
    if text.is_empty() {
        return Ok(vm.utf8(&class));
    }
    let result = vm.utf8(&format!("#<{class}: "));
    if text.bytes(vm).contains(&b'\n') {
        result.truncate(result.len() - 1);
        let quoted = vm.inspect(text.value())?;
        vm.append_string(result, quoted)?;
    } else {
        vm.append_string(result, text)?;
    }
    result.push(vm, b'>');
    Ok(result)
}

#[method(Exception, "==")]
fn equals(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
    if this == other {
        return Ok(true);
    }
    let (message, backtrace) = if vm.class_of(this) == vm.class_of(other) {
        (stored_message(vm, other).into(), backtrace::backtrace(vm, other))
    } else {
        let Some(other) = vm.try_call(other, sym!("exception"), &[])? else { return Ok(false) };
        if vm.class_of(this) != vm.class_of(other) {
            return Ok(false);
        }
        (vm.call(other, sym!("message"), &[])?, vm.call(other, sym!("backtrace"), &[])?)
    };
    let (own_message, own_backtrace) = (stored_message(vm, this).into(), backtrace::backtrace(vm, this));
    Ok(vm.equals(own_message, message)? && vm.equals(own_backtrace, backtrace)?)
}
