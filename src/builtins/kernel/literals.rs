//! `nil`, `true` and `false`.

use crate::builtins::prelude::*;

#[allocator(NilClass)]
#[allocator(TrueClass)]
#[allocator(FalseClass)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[method(NilClass, "&", pure)]
#[method(TrueClass, "&", pure)]
#[method(FalseClass, "&", pure)]
fn and(this: bool, other: bool) -> bool {
    this && other
}

#[method(TrueClass, "|", pure)]
fn or(this: bool, other: bool) -> bool {
    this || other
}

#[method(NilClass, "^" | "|", pure)]
#[method(TrueClass, "^", pure)]
#[method(FalseClass, "^" | "|", pure)]
fn xor(this: bool, other: bool) -> bool {
    this != other
}

#[method(NilClass, "to_s", allocates)]
#[method(TrueClass, "to_s" | "inspect", allocates)]
#[method(FalseClass, "to_s" | "inspect", allocates)]
fn to_s(heap: &Heap, this: Value) -> Str {
    let class = heap.dispatch_class(this);
    heap.ivar(class, sym!("text")).and_then(Value::cast).unwrap_or_else(|| {
        let text = heap
            .ascii(if this.is_nil() {
                ""
            } else if this.is_truthy() {
                "true"
            } else {
                "false"
            })
            .frozen(heap);
        heap.set_ivar(class, sym!("text"), text);
        text
    })
}

#[method(NilClass, "inspect", allocates)]
fn inspect(heap: &Heap, _: Value) -> Str {
    heap.ascii("nil")
}
