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

/// The frozen Strings that `to_s` answers with.
#[derive(Default)]
struct Texts([std::cell::OnceCell<Str>; 3]);

impl Trace for Texts {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|text| tracer.visit(&text.get().copied()));
    }
}

#[method(NilClass, "to_s", allocates)]
#[method(TrueClass, "to_s" | "inspect", allocates)]
#[method(FalseClass, "to_s" | "inspect", allocates)]
fn to_s(heap: &Heap, this: Value) -> Str {
    let index = usize::from(!this.is_nil()) + usize::from(this.is_truthy());
    *heap.state::<Texts>().0[index].get_or_init(|| heap.ascii(["", "false", "true"][index]).frozen(heap))
}

#[method(NilClass, "inspect", allocates)]
fn inspect(heap: &Heap, _: Value) -> Str {
    heap.ascii("nil")
}
