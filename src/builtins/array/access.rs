//! Reading elements and slices.

use super::{checked_size, non_negative};
use crate::builtins::prelude::*;
use crate::builtins::range;

#[method(Array, "length" | "size", reads)]
fn length(this: Array) -> usize {
    this.len()
}

#[method(Array, "empty?", reads)]
fn is_empty(this: Array) -> bool {
    this.is_empty()
}

#[method(Array, "at", reads)]
fn at(this: Array, index: i64) -> Value {
    this.at(index)
}

/// The indexes of `array[start, count]`.
pub(super) fn window(array: Array, start: i64, count: i64) -> Option<std::ops::Range<usize>> {
    let start = usize::try_from(if start < 0 { start + array.len() as i64 } else { start }).ok()?;
    Some(start..start + usize::try_from(count).ok()?.min(array.len().checked_sub(start)?))
}

fn subarray(heap: &Heap, array: Array, start: i64, count: i64) -> Option<Array> {
    window(array, start, count).map(|indexes| array.subarray(heap, indexes))
}

#[primitive(allocates)]
fn array_window(heap: &Heap, array: Array, start: i64, count: i64) -> Option<Array> {
    subarray(heap, array, start, count)
}

#[primitive(allocates)]
fn array_stride(heap: &Heap, array: Array, origin: i64, stride: i64, count: i64) -> Array {
    let elements = array.as_slice(heap);
    heap.array_from((0..count).map(|index| elements.get((origin + index * stride) as usize).copied()))
}

#[method(Array, "[]" | "slice")]
fn slice(vm: &mut Vm, this: Array, index: Value, Opt(count): Opt<Value>) -> Result<Value> {
    if let Some(count) = count {
        let (start, count) = (vm.convert(index)?, vm.convert(count)?);
        return Ok(subarray(vm, this, start, count).into());
    }
    if let Some(index) = index.as_fixnum() {
        Ok(this.at(index))
    } else if let Some(indexes) = index.cast() {
        let span = range::span(vm, indexes, this.len())?;
        Ok(span.and_then(|(start, count)| subarray(vm, this, start as i64, count as i64)).into())
    } else if vm.is_a(index, vm.core_class(sym!("Enumerator::ArithmeticSequence"))) {
        vm.call(this, sym!("__slice_by"), &[index])
    } else {
        Ok(this.at(vm.convert(index)?))
    }
}

#[method(Array, "first", allocates)]
fn first(heap: &Heap, this: Array, Opt(count): Opt<i64>) -> Result<Value> {
    let Some(count) = count else { return Ok(this.at(0)) };
    Ok(this.subarray(heap, 0..non_negative(count)?.min(this.len())).value())
}

#[method(Array, "last", allocates)]
fn last(heap: &Heap, this: Array, Opt(count): Opt<i64>) -> Result<Value> {
    let Some(count) = count else { return Ok(this.at(-1)) };
    Ok(this.subarray(heap, this.len().saturating_sub(non_negative(count)?)..this.len()).value())
}

#[method(Array, "take", allocates)]
fn take(heap: &Heap, this: Array, count: i64) -> Result<Array> {
    let count = usize::try_from(count).map_err(|_| Error::argument("attempt to take negative size"))?;
    Ok(this.subarray(heap, 0..count.min(this.len())))
}

#[method(Array, "drop", allocates)]
fn drop(heap: &Heap, this: Array, count: i64) -> Result<Array> {
    let count = usize::try_from(count).map_err(|_| Error::argument("attempt to drop negative size"))?;
    Ok(this.subarray(heap, count.min(this.len())..this.len()))
}

#[method(Array, "values_at")]
fn values_at(vm: &mut Vm, this: Array, Rest(selectors): Rest) -> Result<Array> {
    let result = vm.array_with_capacity(selectors.len());
    for &selector in selectors {
        let Some(indexes) = selector.cast() else {
            let element = this.at(vm.convert(selector)?);
            result.push(vm, element);
            continue;
        };
        let (start, count) = range::open_span(vm, indexes, this.len())?;
        let size = checked_size(vm, result.len() as i128 + i128::from(count), || Error::argument("argument too big"))?;
        result.extend(vm, window(this, start, count).map_or(&[], |indexes| &this.as_slice(vm)[indexes]));
        result.resize(vm, size, Value::NIL);
    }
    Ok(result)
}

#[method(Array, "dig")]
fn dig(vm: &mut Vm, this: Array, index: i64, Rest(path): Rest) -> Result<Value> {
    dig_into(vm, this.at(index), path)
}

/// The rest of a `dig`, once its first step has found `value`.
pub fn dig_into(vm: &mut Vm, mut value: Value, mut path: &[Value]) -> Result<Value> {
    while let [key, rest @ ..] = path
        && !value.is_nil()
    {
        let is_plain = |class| value.class_id() == class && vm.is_builtin(class, sym!("dig"));
        value = match value.unpack() {
            Unpacked::Array(array) if is_plain(ClassId::ARRAY) => array.at(vm.convert(*key)?),
            Unpacked::Hash(hash) if is_plain(ClassId::HASH) => vm.hash_index(hash, *key)?,
            _ => {
                let found = vm.try_call(value, sym!("dig"), path)?;
                let complaint = || format!("{} does not have #dig method", vm.class_name(value));
                return found.ok_or_else(|| Error::type_error(complaint()));
            }
        };
        path = rest;
    }
    Ok(value)
}

fn associated(vm: &mut Vm, array: Array, column: usize, wanted: Value) -> Result<Option<Array>> {
    for element in array.iter() {
        if let Some(row) = vm.try_to_ary(element)?
            && let Some(value) = row.get(column)
            && vm.equals(value, wanted)?
        {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

#[method(Array, "assoc")]
fn assoc(vm: &mut Vm, this: Array, key: Value) -> Result<Option<Array>> {
    associated(vm, this, 0, key)
}

#[method(Array, "rassoc")]
fn rassoc(vm: &mut Vm, this: Array, value: Value) -> Result<Option<Array>> {
    associated(vm, this, 1, value)
}
