//! WeakMap: keys by identity, and an entry goes when its key or its value dies.

use crate::builtins::prelude::*;
use crate::heap::Liveness;
use indexmap::IndexMap;
use std::cell::RefCell;

#[derive(Default)]
struct WeakMap(RefCell<IndexMap<Value, Value, foldhash::fast::RandomState>>);

impl Managed for WeakMap {
    const NAME: &'static str = "weakmap";
    const HAS_BARRIER: bool = true;
    const IS_WEAK: bool = true;

    fn trace(&self, _: &mut Tracer) {}

    fn prune(&self, liveness: &Liveness) {
        self.0.borrow_mut().retain(|&key, &mut value| liveness.is_live(key) && liveness.is_live(value));
    }
}

#[allocator(ObjectSpace::WeakMap)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, WeakMap::default()).value())
}

#[method(ObjectSpace::WeakMap, "[]", leaf)]
fn get(_: &Heap, this: Gc<WeakMap>, key: Value) -> Option<Value> {
    this.0.borrow().get(&key).copied()
}

#[method(ObjectSpace::WeakMap, "[]=", leaf)]
fn set(_: &Heap, this: Gc<WeakMap>, key: Value, value: Value) -> Value {
    this.0.borrow_mut().insert(key, value);
    value
}

#[method(ObjectSpace::WeakMap, "include?" | "member?" | "key?", leaf)]
fn has_key(_: &Heap, this: Gc<WeakMap>, key: Value) -> bool {
    this.0.borrow().contains_key(&key)
}

#[method(ObjectSpace::WeakMap, "size" | "length", leaf)]
fn size(_: &Heap, this: Gc<WeakMap>) -> usize {
    this.0.borrow().len()
}

#[method(ObjectSpace::WeakMap, "delete")]
fn delete(vm: &mut Vm, this: Gc<WeakMap>, key: Value, Block(block): Block) -> Result<Option<Value>> {
    let removed = this.0.borrow_mut().swap_remove(&key);
    removed.map(Ok).or_else(|| block.map(|block| vm.call_block(block, &[key]))).transpose()
}

#[primitive(leaf)]
fn weak_map_pairs(heap: &Heap, map: Gc<WeakMap>) -> Array {
    heap.array_from(map.0.borrow().iter().map(|(&key, &value)| heap.array(&[key, value])))
}

/// Objects are not asked to describe themselves.
#[method(ObjectSpace::WeakMap, "inspect")]
fn inspect(vm: &mut Vm, this: Gc<WeakMap>) -> Result<String> {
    let mut text = vm.default_to_s(this.value());
    text.pop();
    let entries = vm.array_from(this.0.borrow().iter().flat_map(|(&key, &value)| [key, value]));
    for (index, value) in entries.iter().enumerate() {
        text += if index == 0 { ": " } else { [", ", " => "][index % 2] };
        text += &if value.is_immediate() { vm.inspect_text(value)? } else { vm.default_to_s(value) };
    }
    Ok(text + ">")
}
