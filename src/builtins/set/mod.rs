//! Set, and Hashes used as sets.

use crate::builtins::prelude::*;
use crate::vm::HashEntry;

crate::core_source!("set.rb");

#[allocator(Set)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let set = heap.plain_object(class);
    set.set(heap, sym!("table"), heap.hash().value());
    Ok(set.value())
}

/// Adds a key to a private table as it is, with no copy of a String. Answers whether it is new.
#[primitive]
#[inline]
pub fn set_insert(vm: &mut Vm, table: Hash, key: Value) -> Result<bool> {
    let HashEntry::Vacant(code) = vm.hash_entry(table, key)? else { return Ok(false) };
    table.push(vm, code, key, Value::TRUE);
    Ok(true)
}

#[primitive]
fn set_insert_all(vm: &mut Vm, table: Hash, elements: Array) -> Result<()> {
    elements.iter().try_for_each(|element| vm.hash_set(table, element, Value::TRUE))
}
