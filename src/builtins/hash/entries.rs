//! Reading and changing a Hash's entries without a block.

use super::{hash_duplicate, hash_empty_like};
use crate::builtins::array::dig_into;
use crate::builtins::prelude::*;
use crate::object::Position;

#[method(Hash, "size" | "length", reads)]
fn size(this: Hash) -> usize {
    this.len()
}

#[method(Hash, "empty?", reads)]
fn is_empty(this: Hash) -> bool {
    this.is_empty()
}

#[method(Hash, "[]")]
fn index(vm: &mut Vm, this: Hash, key: Value) -> Result<Value> {
    vm.hash_index(this, key)
}

#[primitive]
fn hash_index(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    vm.hash_index(hash, key)
}

#[method(Hash, "[]=" | "store" | "__store")]
fn store(vm: &mut Vm, this: Hash, key: Value, value: Value) -> Result<Value> {
    vm.check_frozen(this)?;
    vm.hash_set(this, key, value)?;
    Ok(value)
}

#[method(Hash, "key?" | "has_key?" | "include?" | "member?")]
fn has_key(vm: &mut Vm, this: Hash, key: Value) -> Result<bool> {
    Ok(vm.hash_get(this, key)?.is_some())
}

#[primitive]
fn raise_missing_key(vm: &mut Vm, hash: Hash, key: Value) -> Result<()> {
    const LONGEST: usize = 65;
    let mut shown = vm.inspect_text(key).unwrap_or_else(|_| vm.default_to_s(key));
    if shown.chars().count() > LONGEST {
        shown = shown.chars().take(LONGEST - 3).chain("...".chars()).collect();
    }
    let error = Error::new(sym!("KeyError"), format!("key not found: {shown}"));
    Err(error.with(sym!("receiver"), hash).with(sym!("key"), key))
}

#[method(Hash, "dig")]
fn dig(vm: &mut Vm, this: Hash, key: Value, Rest(path): Rest) -> Result<Value> {
    let value = vm.hash_index(this, key)?;
    dig_into(vm, value, path)
}

#[method(Hash, "values_at")]
fn values_at(vm: &mut Vm, this: Hash, Rest(keys): Rest) -> Result<Array> {
    let values = vm.array_with_capacity(keys.len());
    for &key in keys {
        let value = vm.hash_index(this, key)?;
        values.push(vm, value);
    }
    Ok(values)
}

/// The first entry in which the part that `pick` chooses is `==` to the item.
fn find_entry(vm: &mut Vm, hash: Hash, item: Value, pick: fn([Value; 2]) -> Value) -> Result<Option<[Value; 2]>> {
    for entry in hash.iter().map(<[Value; 2]>::from) {
        if vm.equals(pick(entry), item)? {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

#[method(Hash, "key")]
fn key(vm: &mut Vm, this: Hash, value: Value) -> Result<Option<Value>> {
    Ok(find_entry(vm, this, value, |[_, value]| value)?.map(|[key, _]| key))
}

#[method(Hash, "value?" | "has_value?")]
fn has_value(vm: &mut Vm, this: Hash, value: Value) -> Result<bool> {
    Ok(key(vm, this, value)?.is_some())
}

#[method(Hash, "assoc")]
fn assoc(vm: &mut Vm, this: Hash, key: Value) -> Result<Option<Array>> {
    let mut entry = vm.hash_find(this, key)?.and_then(|(position, _)| this.entry(position)).map(Into::into);
    if entry.is_none() {
        entry = find_entry(vm, this, key, |[key, _]| key)?;
    }
    Ok(entry.map(|entry| vm.array(&entry)))
}

#[method(Hash, "rassoc")]
fn rassoc(vm: &mut Vm, this: Hash, value: Value) -> Result<Option<Array>> {
    Ok(find_entry(vm, this, value, |[_, value]| value)?.map(|entry| vm.array(&entry)))
}

#[inline(always)]
fn collect(heap: &Heap, hash: Hash, element: impl Fn(Value, Value) -> Value) -> Array {
    heap.array_of_about(hash.len(), hash.pairs(heap).map(|(key, value)| element(key, value)))
}

#[method(Hash, "keys", allocates)]
fn keys(heap: &Heap, this: Hash) -> Array {
    collect(heap, this, |key, _| key)
}

#[method(Hash, "values", allocates)]
fn values(heap: &Heap, this: Hash) -> Array {
    collect(heap, this, |_, value| value)
}

#[method(Hash, "to_a", allocates)]
fn to_a(heap: &Heap, this: Hash) -> Array {
    collect(heap, this, |key, value| heap.array(&[key, value]).value())
}

#[method(Hash, "flatten")]
fn flatten(vm: &mut Vm, this: Hash, Opt(depth): Opt<i64>) -> Result<Value> {
    let (pairs, depth) = (to_a(vm, this), vm.int(depth.unwrap_or(1)));
    vm.call(pairs, sym!("flatten"), &[depth])
}

#[method(Hash, "invert")]
fn invert(vm: &mut Vm, this: Hash) -> Result<Hash> {
    let inverse = vm.hash_with_capacity(this.len());
    this.iter().try_for_each(|(key, value)| vm.hash_set(inverse, value, key))?;
    Ok(inverse)
}

#[method(Hash, "slice")]
fn slice(vm: &mut Vm, this: Hash, Rest(keys): Rest) -> Result<Hash> {
    let result = hash_empty_like(vm, this);
    for &key in keys {
        if let Some(value) = vm.hash_get(this, key)? {
            vm.hash_set(result, key, value)?;
        }
    }
    Ok(result)
}

#[method(Hash, "except")]
fn except(vm: &mut Vm, this: Hash, Rest(keys): Rest) -> Result<Hash> {
    let result = this.copy(vm);
    keys.iter().try_for_each(|&key| vm.hash_remove(result, key).map(drop))?;
    Ok(result)
}

/// Answers whether there were any.
fn remove_nils(hash: Hash) -> bool {
    let size = hash.len();
    for position in hash.positions().map(Position) {
        if hash.entry(position).is_some_and(|(_, value)| value.is_nil()) {
            hash.remove(position);
        }
    }
    hash.len() < size
}

#[method(Hash, "compact", allocates)]
fn compact(heap: &Heap, this: Hash) -> Hash {
    let result = hash_duplicate(heap, this);
    remove_nils(result);
    result
}

#[method(Hash, "compact!", leaf)]
fn compact_in_place(heap: &Heap, this: Hash) -> Result<Option<Hash>> {
    heap.check_frozen(this)?;
    Ok(remove_nils(this).then_some(this))
}

#[method(Hash, "delete" | "__delete")]
fn delete(vm: &mut Vm, this: Hash, key: Value, Block(if_absent): Block) -> Result<Value> {
    vm.check_frozen(this)?;
    match (vm.hash_remove(this, key)?, if_absent) {
        (None, Some(block)) => vm.call_block(block, &[key]),
        (value, _) => Ok(value.into()),
    }
}

#[method(Hash, "shift", leaf)]
fn shift(heap: &Heap, this: Hash) -> Result<Option<Array>> {
    heap.check_frozen(this)?;
    Ok(this.remove(Position(this.positions().start)).map(|(key, value)| heap.array(&[key, value])))
}

#[method(Hash, "clear", leaf)]
fn clear(heap: &Heap, this: Hash) -> Result<Hash> {
    heap.check_frozen(this)?;
    this.clear();
    Ok(this)
}

pub(super) fn add_all(vm: &mut Vm, hash: Hash, source: Hash) -> Result<()> {
    if hash.is_empty() && hash.compares_by_identity() == source.compares_by_identity() && !hash.is_iterating() {
        hash.replace(vm, source);
        return Ok(());
    }
    if source.len() > 8 && hash != source && !hash.is_iterating() {
        hash.reserve(vm, source.len());
    }
    source.iter().try_for_each(|(key, value)| vm.hash_set(hash, key, value))
}

#[primitive]
fn hash_update(vm: &mut Vm, hash: Hash, sources: Array) -> Result<Hash> {
    for source in sources.iter() {
        let source = vm.convert(source)?;
        add_all(vm, hash, source)?;
    }
    Ok(hash)
}

#[primitive(leaf)]
fn hash_set_value_at(heap: &Heap, hash: Hash, position: i64, value: Value) -> Result<()> {
    heap.check_frozen(hash)?;
    hash.set_value(heap, Position(position as usize), value);
    Ok(())
}

#[primitive(leaf)]
fn hash_remove_at(heap: &Heap, hash: Hash, position: i64) -> Result<()> {
    heap.check_frozen(hash)?;
    hash.remove(Position(position as usize));
    Ok(())
}

#[primitive(leaf)]
fn hash_tidy(heap: &Heap, hash: Hash) {
    hash.tidy(heap);
}
