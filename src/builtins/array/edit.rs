//! Adding, replacing and removing elements in place.

use super::access::window;
use super::{LARGEST_SIZE, checked_size, non_negative};
use crate::builtins::prelude::*;
use crate::builtins::range;

#[method(Array, "<<", leaf)]
fn append(heap: &Heap, this: Array, element: Value) -> Result<Array> {
    heap.check_frozen(this)?;
    this.push(heap, element);
    Ok(this)
}

#[method(Array, "push" | "append", leaf)]
fn push(heap: &Heap, this: Array, Rest(elements): Rest) -> Result<Array> {
    heap.check_frozen(this)?;
    check_room(heap, this, elements.len())?;
    this.extend(heap, elements);
    Ok(this)
}

#[inline(always)]
fn check_room(heap: &Heap, array: Array, extra: usize) -> Result<()> {
    heap.check_growth(array.capacity(), array.len() + extra, size_of::<Value>())
}

#[primitive(leaf)]
fn array_append(heap: &Heap, array: Array, more: Array) -> Result<()> {
    check_room(heap, array, more.len()).map(|()| array.extend(heap, more.as_slice(heap)))
}

#[method(Array, "unshift" | "prepend", leaf)]
fn unshift(heap: &Heap, this: Array, Rest(elements): Rest) -> Result<Array> {
    heap.check_frozen(this)?;
    this.splice(heap, 0..0, elements);
    Ok(this)
}

#[method(Array, "pop", leaf)]
fn pop(heap: &Heap, this: Array, Opt(count): Opt<i64>) -> Result<Value> {
    heap.check_frozen(this)?;
    let Some(count) = count else { return Ok(this.pop().into()) };
    Ok(cut(heap, this, this.len().saturating_sub(non_negative(count)?)..this.len()).value())
}

#[method(Array, "shift", leaf)]
fn shift(heap: &Heap, this: Array, Opt(count): Opt<i64>) -> Result<Value> {
    heap.check_frozen(this)?;
    let Some(count) = count else { return Ok(this.shift().into()) };
    Ok(cut(heap, this, 0..non_negative(count)?.min(this.len())).value())
}

/// Removes a range that is in bounds, and answers its elements.
fn cut(heap: &Heap, array: Array, indexes: std::ops::Range<usize>) -> Array {
    let removed = heap.array(&array.as_slice(heap)[indexes.clone()]);
    array.splice(heap, indexes, &[]);
    removed
}

#[method(Array, "concat")]
fn concat(vm: &mut Vm, this: Array, Rest(others): Rest) -> Result<Array> {
    vm.check_frozen(this)?;
    let more = match *others {
        [other] => vm.convert(other)?,
        _ => {
            let joined = vm.array_with_capacity(0);
            for &other in others {
                let other = vm.convert(other)?;
                array_append(vm, joined, other)?;
            }
            joined
        }
    };
    array_append(vm, this, more)?;
    Ok(this)
}

#[method(Array, "replace" | "__replace")]
fn replace_with(vm: &mut Vm, this: Array, other: Value) -> Result<Array> {
    vm.check_frozen(this)?;
    let other = vm.convert(other)?;
    replace(vm, this, other)
}

#[method(Array, "initialize_copy", private, leaf)]
pub(super) fn replace(heap: &Heap, this: Array, other: Array) -> Result<Array> {
    heap.check_frozen(this)?;
    if this != other {
        this.take_from(heap, other.subarray(heap, 0..other.len()));
    }
    Ok(this)
}

#[method(Array, "clear", leaf)]
fn clear(heap: &Heap, this: Array) -> Result<Array> {
    heap.check_frozen(this)?;
    this.truncate(0);
    Ok(this)
}

/// Where a write of `count` elements at `index` starts.
#[inline]
fn write_position(heap: &Heap, array: Array, index: i64, count: usize) -> Result<usize> {
    let length = array.len() as i64;
    if index < -length {
        return Err(Error::index(format!("index {index} too small for array; minimum: -{length}")));
    } else if index > length {
        checked_size(heap, i128::from(index) + count as i128, || Error::index(format!("index {index} too big")))?;
    }
    Ok(if index < 0 { index + length } else { index } as usize)
}

#[method(Array, "__store", leaf)]
fn store(heap: &Heap, this: Array, index: i64, element: Value) -> Result<Value> {
    heap.check_frozen(this)?;
    this.set(heap, write_position(heap, this, index, 1)?, element);
    Ok(element)
}

fn splice(heap: &Heap, array: Array, start: i64, count: i64, elements: &[Value]) -> Result<()> {
    let count = usize::try_from(count).map_err(|_| Error::index(format!("negative length ({count})")))?;
    let start = write_position(heap, array, start, elements.len())?;
    heap.check_frozen(array)?;
    check_room(heap, array, elements.len())?;
    array.resize(heap, start.max(array.len()), Value::NIL);
    array.splice(heap, start..start.saturating_add(count), elements);
    Ok(())
}

#[method(Array, "[]=")]
fn assign(vm: &mut Vm, this: Array, index: Value, second: Value, Opt(third): Opt<Value>) -> Result<Value> {
    vm.check_frozen(this)?;
    let ((start, count), value) = match (index.cast(), third) {
        (_, Some(value)) => ((vm.convert(index)?, vm.convert(second)?), value),
        (Some(indexes), None) => (range::open_span(vm, indexes, this.len())?, second),
        (None, None) => {
            let index = vm.convert(index)?;
            return store(vm, this, index, second);
        }
    };
    match vm.try_to_ary(value)? {
        Some(elements) => splice(vm, this, start, count, elements.as_slice(vm))?,
        None => splice(vm, this, start, count, &[value])?,
    }
    Ok(value)
}

#[method(Array, "insert", leaf)]
fn insert(heap: &Heap, this: Array, index: i64, Rest(elements): Rest) -> Result<Array> {
    heap.check_frozen(this)?;
    if elements.is_empty() {
        return Ok(this);
    }
    let gaps = this.len() as i64 + 1;
    if index < -gaps {
        return Err(Error::index(format!("index {index} too small for array; minimum: -{gaps}")));
    }
    splice(heap, this, if index < 0 { index + gaps } else { index }, 0, elements)?;
    Ok(this)
}

#[method(Array, "delete_at", leaf)]
fn delete_at(heap: &Heap, this: Array, index: i64) -> Result<Value> {
    heap.check_frozen(this)?;
    let element = this.at(index);
    if let Some(indexes) = window(this, index, 1) {
        this.splice(heap, indexes, &[]);
    }
    Ok(element)
}

#[method(Array, "slice!")]
fn slice_out(vm: &mut Vm, this: Array, index: Value, Opt(count): Opt<Value>) -> Result<Value> {
    vm.check_frozen(this)?;
    let (start, count) = match (index.cast(), count) {
        (_, Some(count)) => (vm.convert(index)?, vm.convert(count)?),
        (Some(indexes), None) => match range::span(vm, indexes, this.len())? {
            Some((start, count)) => (start as i64, count as i64),
            None => return Ok(Value::NIL),
        },
        (None, None) => {
            let index = vm.convert(index)?;
            return delete_at(vm, this, index);
        }
    };
    Ok(window(this, start, count).map(|indexes| cut(vm, this, indexes)).into())
}

#[method(Array, "delete")]
fn delete(vm: &mut Vm, this: Array, item: Value, Block(if_absent): Block) -> Result<Value> {
    let Some(first) = super::equality::position(vm, this, item, 0)? else {
        return if_absent.map_or(Ok(Value::NIL), |block| vm.call_block(block, &[item]));
    };
    vm.check_frozen(this)?;
    let (mut found, mut kept) = (first, first);
    let mut deleted = this.at(found as i64);
    while found < this.len() {
        let next = super::equality::position(vm, this, item, found + 1)?;
        let run = found + 1..next.unwrap_or(usize::MAX).min(this.len());
        if !run.is_empty() {
            this.edit(vm, |elements| elements.copy_within(run.clone(), kept));
        }
        (found, kept) = (run.end.max(run.start), kept + run.len());
        deleted = next.and_then(|next| this.get(next)).unwrap_or(deleted);
    }
    this.truncate(kept);
    Ok(deleted)
}

/// Removes what `select!` and its like have left between the elements kept and those not yet read.
#[primitive(leaf)]
fn array_close_gap(heap: &Heap, array: Array, kept: i64, read: i64) -> Result<()> {
    heap.check_frozen(array)?;
    array.splice(heap, kept as usize..read as usize, &[]);
    Ok(())
}

#[method(Array, "compact!", leaf)]
fn compact_in_place(heap: &Heap, this: Array) -> Result<Option<Array>> {
    heap.check_frozen(this)?;
    let compacted = super::reshape::compact(heap, this);
    Ok((compacted.len() < this.len()).then(|| {
        this.take_from(heap, compacted);
        this
    }))
}

/// The indexes that `fill` is to write, to which it makes the Array grow.
fn fill_span(vm: &mut Vm, array: Array, bounds: &[Value]) -> Result<std::ops::Range<usize>> {
    let (start, count) = match *bounds {
        [indexes] if indexes.is::<Range>() => {
            let indexes = vm.convert(indexes)?;
            range::open_span(vm, indexes, array.len())?
        }
        _ => {
            let mut bound = |at: usize| vm.convert::<Option<i64>>(bounds.get(at).copied().into());
            let (start, count, length) = (bound(0)?.unwrap_or(0), bound(1)?, array.len() as i64);
            let start = if start < 0 { (start + length).max(0) } else { start };
            (start, count.unwrap_or(length - start))
        }
    };
    vm.check_frozen(array)?;
    if count <= 0 {
        return Ok(0..0);
    }
    let end = checked_size(vm, i128::from(start.min(LARGEST_SIZE)) + i128::from(count), || {
        Error::argument("argument too big")
    })?;
    array.resize(vm, end.max(array.len()), Value::NIL);
    Ok(start as usize..end)
}

#[primitive]
fn array_fill(vm: &mut Vm, array: Array, arguments: Array) -> Result<Array> {
    let arguments = ValueVec::from_slice(vm, arguments.as_slice(vm));
    let ([filler, bounds @ ..], ..=3) = (&*arguments, arguments.len()) else {
        return Err(Error::arity(arguments.len(), 1, Some(3)));
    };
    let indexes = fill_span(vm, array, bounds)?;
    array.edit(vm, |elements| elements[indexes].fill(*filler));
    Ok(array)
}

#[primitive]
fn array_fill_span(vm: &mut Vm, array: Array, bounds: Array) -> Result<Array> {
    let bounds = ValueVec::from_slice(vm, bounds.as_slice(vm));
    if bounds.len() > 2 {
        return Err(Error::arity(bounds.len(), 0, Some(2)));
    }
    let indexes = fill_span(vm, array, &bounds)?;
    Ok(vm.array(&[indexes.start, indexes.end].map(|index| Value::fixnum(index as i64))))
}
