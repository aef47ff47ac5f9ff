//! Enumerator in all its forms, and how the core library's iterators make one.

use crate::builtins::prelude::*;

crate::core_source!("enumerator.rb");
crate::core_source!("external.rb");
crate::core_source!("combined.rb");
crate::core_source!("arithmetic_sequence.rb");
crate::core_source!("lazy.rb");

/// `size` is the size, a Proc, or the name of a method of the receiver. Undefined arguments are left out.
#[primitive]
fn sized_enumerator(vm: &mut Vm, receiver: Value, method: Value, size: Value, Rest(arguments): Rest) -> Result<Value> {
    let given = arguments.iter().position(|argument| argument.is_undefined()).unwrap_or(arguments.len());
    let (class, arguments) = (vm.core_class(sym!("Enumerator")), vm.array(&arguments[..given]));
    vm.call(class, sym!("__over_all"), &[receiver, method, size, arguments.value()])
}

#[primitive]
fn enumerator(vm: &mut Vm, receiver: Value, method: Value, arguments: Rest) -> Result<Value> {
    sized_enumerator(vm, receiver, method, Value::NIL, arguments)
}

/// For an `initialize_copy` that is called by hand: `dup` has copied the instance variables already.
#[primitive(leaf)]
fn copy_state(heap: &Heap, from: Value, to: Value) -> Value {
    heap.copy_ivars(from, to);
    to
}

#[primitive]
fn raise_stop_iteration(result: Value) -> Result<()> {
    Err(Error::new(sym!("StopIteration"), "iteration reached an end").with(sym!("result"), result))
}
