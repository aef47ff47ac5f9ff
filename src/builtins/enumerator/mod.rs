//! Enumerator in all its forms, and how the core library's iterators make one.

use crate::builtins::prelude::*;

crate::core_source!("enumerator.rb");
crate::core_source!("external.rb");
crate::core_source!("combined.rb");
crate::core_source!("arithmetic_sequence.rb");
crate::core_source!("lazy.rb");

/// As `Enumerator#__bind`. An Enumerator over a lazy one is lazy too.
#[primitive(allocates)]
fn enumerator_with(heap: &Heap, receiver: Value, method: Symbol, size: Value, arguments: Array) -> Value {
    let lazy = receiver.is::<Object>().then(|| heap.core_class(sym!("Enumerator::Lazy")));
    let class = lazy.filter(|&lazy| heap.is_a(receiver, lazy)).unwrap_or_else(|| heap.core_class(sym!("Enumerator")));
    let enumerator = heap.plain_object(class);
    enumerator.set(heap, sym!("receiver"), receiver);
    enumerator.set(heap, sym!("method"), method.value());
    enumerator.set(heap, sym!("arguments"), arguments.value());
    enumerator.set(heap, sym!("arity"), Value::fixnum(arguments.len() as i64));
    enumerator.set(heap, sym!("size"), size);
    enumerator.set(heap, sym!("keywords"), Value::NIL);
    enumerator.value()
}

/// `size` is the size, a Proc, or the name of a method of the receiver. Undefined arguments are left out.
#[primitive(allocates)]
fn sized_enumerator(heap: &Heap, receiver: Value, method: Symbol, size: Value, Rest(arguments): Rest) -> Value {
    let given = arguments.iter().position(|argument| argument.is_undefined()).unwrap_or(arguments.len());
    enumerator_with(heap, receiver, method, size, heap.array(&arguments[..given]))
}

#[primitive(allocates)]
fn enumerator(heap: &Heap, receiver: Value, method: Symbol, arguments: Rest) -> Value {
    sized_enumerator(heap, receiver, method, Value::NIL, arguments)
}

/// Copies the hidden instance variables, for an `initialize_copy` that is called by hand.
#[primitive(leaf)]
fn copy_state(heap: &Heap, from: Value, to: Value) -> Value {
    for name in heap.ivar_names(from).into_iter().filter(|&name| !heap.symbols.bytes(name).starts_with(b"@")) {
        heap.set_ivar(to, name, heap.ivar(from, name));
    }
    to
}

#[primitive]
fn raise_stop_iteration(result: Value) -> Result<()> {
    Err(Error::new(sym!("StopIteration"), "iteration reached an end").with(sym!("result"), result))
}
