//! New Arrays with the elements of others in another arrangement.

use super::checked_size;
use crate::builtins::prelude::*;

#[method(Array, "+", allocates)]
fn plus(heap: &Heap, this: Array, other: Array) -> Result<Array> {
    heap.check_size(this.len() + other.len(), size_of::<Value>())?;
    let sum = heap.array_with_capacity(this.len() + other.len());
    sum.extend(heap, this.as_slice(heap));
    sum.extend(heap, other.as_slice(heap));
    Ok(sum)
}

#[method(Array, "*")]
fn times(vm: &mut Vm, this: Array, count: Value) -> Result<Value> {
    if !count.is_fixnum()
        && let Some(separator) = vm.try_to_str(count)?
    {
        return Ok(super::text::join_with(vm, this, Some(separator))?.value());
    }
    let count = vm.convert::<i64>(count)?;
    if count < 0 {
        return Err(Error::argument("argument must be non-negative"));
    }
    let size = checked_size(vm, i128::from(count) * this.len() as i128, || Error::argument("argument too big"))?;
    let result = vm.array_with_capacity(size);
    result.extend(vm, &this.as_slice(vm)[..this.len().min(size)]);
    while result.len() < size {
        result.extend(vm, &result.as_slice(vm)[..result.len().min(size - result.len())]);
    }
    Ok(result.value())
}

#[method(Array, "compact", allocates)]
pub(super) fn compact(heap: &Heap, this: Array) -> Array {
    let result = heap.array_with_capacity(this.len());
    this.as_slice(heap).iter().filter(|element| !element.is_nil()).for_each(|&element| result.push(heap, element));
    result
}

#[method(Array, "reverse", allocates)]
fn reverse(heap: &Heap, this: Array) -> Result<Array> {
    reverse_in_place(heap, this.copy(heap))
}

#[method(Array, "reverse!", leaf)]
fn reverse_in_place(heap: &Heap, this: Array) -> Result<Array> {
    heap.check_frozen(this)?;
    this.edit(heap, <[Value]>::reverse);
    Ok(this)
}

fn rotation(array: Array, count: Option<i64>) -> usize {
    count.unwrap_or(1).checked_rem_euclid(array.len() as i64).unwrap_or(0) as usize
}

#[method(Array, "rotate", allocates)]
fn rotate(heap: &Heap, this: Array, Opt(count): Opt<i64>) -> Array {
    let (front, back) = this.as_slice(heap).split_at(rotation(this, count));
    let result = heap.array_with_capacity(this.len());
    result.extend(heap, back);
    result.extend(heap, front);
    result
}

#[method(Array, "rotate!", leaf)]
fn rotate_in_place(heap: &Heap, this: Array, Opt(count): Opt<i64>) -> Result<Array> {
    heap.check_frozen(this)?;
    let count = rotation(this, count);
    this.edit(heap, |elements| elements.rotate_left(count));
    Ok(this)
}

#[method(Array, "transpose")]
fn transpose(vm: &mut Vm, this: Array) -> Result<Array> {
    let mut columns = None;
    for row in this.iter() {
        let row: Array = vm.convert(row)?;
        let columns =
            *columns.get_or_insert_with(|| vm.array_from(row.iter().map(|_| vm.array_with_capacity(this.len()))));
        if row.len() != columns.len() {
            return Err(Error::index(format!("element size differs ({} should be {})", row.len(), columns.len())));
        }
        let cells = columns.as_slice(vm).iter().filter_map(|column| column.cast::<Array>()).zip(row.as_slice(vm));
        cells.for_each(|(column, &element)| column.push(vm, element));
    }
    Ok(columns.unwrap_or_else(|| vm.array(&[])))
}

/// `others` is an Array of Arrays.
#[primitive(allocates)]
fn array_zip_row(heap: &Heap, array: Array, others: Array, index: i64) -> Array {
    let row = heap.array_with_capacity(others.len() + 1);
    row.push(heap, array.at(index));
    others.as_slice(heap).iter().for_each(|other| row.push(heap, other.cast().map(|other: Array| other.at(index))));
    row
}

#[primitive(allocates)]
fn array_zip(heap: &Heap, array: Array, others: Array) -> Array {
    if let [other] = others.as_slice(heap)
        && let Some(other) = other.cast::<Array>()
    {
        let pairs = array.as_slice(heap).iter().enumerate();
        return heap.array_from(pairs.map(|(index, &element)| heap.array(&[element, other.get(index).into()])));
    }
    heap.array_from((0..array.len() as i64).map(|index| array_zip_row(heap, array, others, index)))
}

/// `None` if nothing is nested. A negative `depth` has no limit.
fn flattened(vm: &mut Vm, root: Array, depth: i64) -> Result<Option<Array>> {
    let result = vm.array_with_capacity(root.len());
    // The Arrays that are open, each with the index to go on from.
    let mut path = ValueVec::with_capacity(vm, 8);
    let (mut array, mut index, mut is_nested) = (root, 0, false);
    let mut flat_class = None;
    loop {
        while let Some(element) = array.get(index) {
            index += 1;
            let is_flat = Some(element.class_id()) == flat_class || (path.len() / 2) as i64 == depth;
            let Some(inner) = (if is_flat { None } else { vm.try_to_ary(element)? }) else {
                if !is_flat && (element.is_immediate() || element.class_id() == ClassId::STRING) {
                    flat_class = Some(element.class_id());
                }
                result.push(vm, element);
                continue;
            };
            vm.poll()?;
            path.extend(vm, &[array.value(), Value::fixnum(index as i64)]);
            // A cycle makes the path repeat, and so brings it back to the Array half way along it.
            if depth < 0 && path[path.len() / 4 * 2] == inner.value() {
                return Err(Error::argument("tried to flatten recursive array"));
            }
            (array, index, is_nested) = (inner, 0, true);
        }
        match (path.pop().and_then(Value::as_fixnum), path.pop().and_then(Value::cast)) {
            (Some(next), Some(outer)) => (array, index) = (outer, next as usize),
            _ => return Ok(is_nested.then_some(result)),
        }
    }
}

#[method(Array, "flatten")]
fn flatten(vm: &mut Vm, this: Array, Opt(depth): Opt<Option<i64>>) -> Result<Array> {
    Ok(flattened(vm, this, depth.flatten().unwrap_or(-1))?.unwrap_or_else(|| this.copy(vm)))
}

#[method(Array, "flatten!")]
fn flatten_in_place(vm: &mut Vm, this: Array, Opt(depth): Opt<Option<i64>>) -> Result<Option<Array>> {
    vm.check_frozen(this)?;
    let Some(flat) = flattened(vm, this, depth.flatten().unwrap_or(-1))? else { return Ok(None) };
    this.take_from(vm, flat);
    Ok(Some(this))
}
