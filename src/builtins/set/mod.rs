//! Set, and Hashes used as sets.

use crate::builtins::prelude::*;
use crate::object::Position;
use crate::vm::HashEntry;

crate::core_source!("set.rb");
crate::core_source!(
    "filters.rb"
        as rutile_macros::specialize!(
            "../enumerable/filters.rb",
            "../hash/walk.rb",
            Set,
            "select! keep_if reject! delete_if"
        )
);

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
    fill_table(vm, table, elements, |vm, element| vm.hash_set(table, element, Value::TRUE))
}

/// Calls `add` with each element. If the first ones are nearly all new keys, the table grows for the rest at once.
#[inline(always)]
pub fn fill_table(vm: &mut Vm, table: Hash, elements: Array, add: impl Fn(&mut Vm, Value) -> Result<()>) -> Result<()> {
    const SAMPLE: usize = 2048;
    let before = table.len();
    for (index, element) in elements.iter().enumerate() {
        if index == SAMPLE && table.len() > before + SAMPLE * 63 / 64 && !table.is_iterating() {
            table.reserve(vm, elements.len().saturating_sub(SAMPLE));
        }
        add(vm, element)?;
    }
    Ok(())
}

/// Adds to a table that lacks them the keys of `source` that are in `other`, or if `wanted` is false are not.
#[primitive]
fn set_sift(vm: &mut Vm, table: Hash, source: Hash, other: Hash, wanted: bool) -> Result<()> {
    table.set_compares_by_identity(source.compares_by_identity());
    for position in source.positions().map(Position) {
        if let Some(((key, _), code)) = source.entry(position).zip(source.code_at(position))
            && vm.hash_get(other, key)?.is_some() == wanted
        {
            table.push(vm, code, key, Value::TRUE);
        }
    }
    Ok(())
}
