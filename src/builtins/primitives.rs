//! What the core library's loops are built from. The JIT inlines each of these (`tier::intrinsics`).

use super::prelude::*;
use crate::object::Position;

#[primitive(pure)]
fn undefined() -> Value {
    Value::UNDEFINED
}

#[primitive(pure)]
fn same(left: Value, right: Value) -> bool {
    left == right
}

macro_rules! predicates {
    ($($name:ident: $test:expr,)*) => {$(
        #[primitive(pure)]
        fn $name(value: Value) -> bool {
            let test: fn(Value) -> bool = $test;
 test(value)
        }
    )*};
}

predicates! {
    is_undefined: Value::is_undefined,
    is_fixnum: Value::is_fixnum,
    is_integer: Value::is_integer,
    is_float: |value: Value| value.as_float().is_some(),
    is_symbol: Value::is_symbol,
    is_string: Value::is::<Str>,
    is_array: Value::is::<Array>,
    is_hash: Value::is::<Hash>,
    is_range: Value::is::<Range>,
}

#[primitive(reads)]
fn is_a(heap: &Heap, value: Value, class: Class) -> bool {
    heap.is_a(value, class)
}

#[primitive(reads)]
fn is_lambda(closure: Proc) -> bool {
    closure.is_lambda()
}

#[primitive(reads)]
fn block_arity(closure: Proc) -> i64 {
    closure.code().arity()
}

#[primitive(reads)]
fn class_of(heap: &Heap, value: Value) -> Class {
    heap.class_of(value)
}

#[primitive(allocates)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    heap.allocate_instance(class)
}

#[primitive(reads)]
fn is_frozen(value: Value) -> bool {
    value.is_frozen()
}

#[primitive(leaf)]
fn freeze(heap: &Heap, value: Value) -> Value {
    heap.freeze(value);
    value
}

#[primitive(allocates)]
fn check_frozen(heap: &Heap, value: Value) -> Result<()> {
    heap.check_frozen(value)
}

#[primitive]
fn to_int(vm: &mut Vm, value: Value) -> Result<Value> {
    vm.to_int(value)
}

/// Beyond the fixnums, any index is as far out of range as any other.
#[primitive(pure)]
fn to_index(index: i64) -> Value {
    use rutile_jit::layout::tag::{FIXNUM_MAX, FIXNUM_MIN};
    Value::fixnum(index.clamp(FIXNUM_MIN, FIXNUM_MAX))
}

#[primitive(allocates)]
fn array_new(heap: &Heap, capacity: i64) -> Array {
    // It is a hint, and a loop may well stop early.
    heap.array_with_capacity(capacity.clamp(0, 1 << 22) as usize)
}

#[primitive(reads)]
fn array_length(array: Array) -> usize {
    array.len()
}

#[primitive(reads)]
fn array_at(array: Array, index: i64) -> Value {
    array.at(index)
}

#[primitive(leaf)]
fn array_set(heap: &Heap, array: Array, index: i64, value: Value) -> Result<Value> {
    heap.check_frozen(array)?;
    let index = usize::try_from(index).map_err(|_| Error::index(format!("index {index} too small for array")))?;
    heap.check_size(index + 1, size_of::<Value>())?;
    array.set(heap, index, value);
    Ok(value)
}

#[primitive(leaf)]
fn array_push(heap: &Heap, array: Array, value: Value) -> Result<Array> {
    heap.check_frozen(array)?;
    array.push(heap, value);
    Ok(array)
}

#[primitive(reads)]
fn range_begin(range: Range) -> Value {
    range.begin()
}

#[primitive(reads)]
fn range_end(range: Range) -> Value {
    range.end()
}

#[primitive(reads)]
fn range_is_exclusive(range: Range) -> bool {
    range.is_exclusive()
}

#[primitive(reads)]
fn string_bytesize(string: Str) -> usize {
    string.len()
}

#[primitive(reads)]
fn string_byte(string: Str, index: i64) -> Option<u8> {
    string.byte(index as usize)
}

#[primitive(reads)]
fn hash_size(hash: Hash) -> usize {
    hash.len()
}

#[primitive(reads)]
fn hash_start(hash: Hash) -> usize {
    hash.positions().start
}

#[primitive(reads)]
fn hash_limit(hash: Hash) -> usize {
    hash.positions().end
}

#[primitive(reads)]
fn hash_key_at(hash: Hash, at: i64) -> Value {
    hash.entry(Position(at as usize)).map_or(Value::UNDEFINED, |(key, _)| key)
}

#[primitive(reads)]
fn hash_value_at(hash: Hash, at: i64) -> Option<Value> {
    hash.entry(Position(at as usize)).map(|(_, value)| value)
}

#[primitive(leaf)]
fn hash_enter(hash: Hash) {
    hash.begin_iteration();
}

#[primitive(leaf)]
fn hash_leave(hash: Hash) {
    hash.end_iteration();
}

#[primitive]
fn hash_lookup(vm: &mut Vm, hash: Hash, key: Value) -> Result<Value> {
    Ok(vm.hash_get(hash, key)?.unwrap_or(Value::UNDEFINED))
}

#[primitive]
fn hash_store(vm: &mut Vm, hash: Hash, key: Value, value: Value) -> Result<Value> {
    vm.check_frozen(hash)?;
    vm.hash_set(hash, key, value).map(|()| value)
}
