//! The steps of combinations.rb. Each `next_` advances an Array of indexes, and answers false after the last.

use super::checked_size;
use crate::builtins::prelude::*;

fn number(index: Value) -> i64 {
    index.as_fixnum().unwrap_or(0)
}

#[primitive(allocates)]
fn array_of_indexes(heap: &Heap, count: i64) -> Array {
    heap.array_from((0..count).map(Value::fixnum))
}

/// The elements at the first `count` indexes.
#[primitive(allocates)]
fn array_pick(heap: &Heap, elements: Array, indexes: Array, count: i64) -> Array {
    heap.array_from(indexes.as_slice(heap).iter().take(count as usize).map(|&index| elements.at(number(index))))
}

/// Raises the last index that is below its `limit`, and sets those after it to `restart(raised, distance)`.
fn carry(heap: &Heap, indexes: Array, limit: impl Fn(usize) -> i64, restart: impl Fn(i64, i64) -> i64) -> bool {
    indexes.edit(heap, |indexes| {
        let Some(at) = (0..indexes.len()).rfind(|&at| number(indexes[at]) < limit(at)) else { return false };
        let raised = number(indexes[at]) + 1;
        indexes[at] = Value::fixnum(raised);
        (1..)
            .zip(&mut indexes[at + 1..])
            .for_each(|(distance, index)| *index = Value::fixnum(restart(raised, distance)));
        true
    })
}

#[primitive(leaf)]
fn next_combination(heap: &Heap, indexes: Array, length: i64) -> bool {
    let slack = length - indexes.len() as i64;
    carry(heap, indexes, |at| slack + at as i64, |raised, distance| raised + distance)
}

#[primitive(leaf)]
fn next_repetition(heap: &Heap, indexes: Array, length: i64, ascending: bool) -> bool {
    carry(heap, indexes, |_| length - 1, |raised, _| if ascending { raised } else { 0 })
}

/// The permutation is the first `size` indexes; the unused ones follow in ascending order.
#[primitive(leaf)]
fn next_permutation(heap: &Heap, indexes: Array, size: i64) -> bool {
    indexes.edit(heap, |indexes| {
        indexes.get_mut(size as usize..).unwrap_or_default().reverse();
        let Some(pivot) = indexes.windows(2).rposition(|pair| number(pair[0]) < number(pair[1])) else { return false };
        let successor = indexes.iter().rposition(|&index| number(index) > number(indexes[pivot])).unwrap_or(pivot);
        indexes.swap(pivot, successor);
        indexes[pivot + 1..].reverse();
        true
    })
}

/// Copies of the Arrays to multiply.
#[primitive]
fn product_factors(vm: &mut Vm, first: Array, others: Array) -> Result<Array> {
    let factors = vm.array(&[first.copy(vm).value()]);
    for other in others.iter() {
        let other: Array = vm.convert(other)?;
        factors.push(vm, other.copy(vm));
    }
    Ok(factors)
}

fn factor_length(factor: Value) -> usize {
    factor.cast().map_or(0, Array::len)
}

#[primitive(allocates)]
fn product_row(heap: &Heap, factors: Array, indexes: Array) -> Array {
    let pairs = factors.as_slice(heap).iter().zip(indexes.as_slice(heap));
    heap.array_from(pairs.map(|(factor, &index)| factor.cast().map(|factor: Array| factor.at(number(index)))))
}

#[primitive(leaf)]
fn next_product(heap: &Heap, factors: Array, indexes: Array) -> bool {
    carry(heap, indexes, |at| factor_length(factors.at(at as i64)) as i64 - 1, |_, _| 0)
}

#[primitive(allocates)]
fn array_product(heap: &Heap, factors: Array) -> Result<Array> {
    let count = factors.iter().fold(1_i128, |count, factor| count.saturating_mul(factor_length(factor) as i128));
    let count = checked_size(heap, count, || Error::range("too big to product"))?;
    let indexes = heap.array_from(factors.iter().map(|_| Value::fixnum(0)));
    Ok(heap.array_from((0..count).map(|_| {
        let row = product_row(heap, factors, indexes);
        next_product(heap, factors, indexes);
        row
    })))
}
