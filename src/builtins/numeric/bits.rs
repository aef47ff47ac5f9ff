//! Integer's bitwise methods, on two's complement of unlimited width.

use super::arithmetic::{self, MAX_BITS, ZERO, big, integer_op, is_negative, magnitude_bits, with_magnitude};
use super::coercion::{cannot_coerce, coerce};
use crate::builtins::prelude::*;
use dashu_int::ops::BitTest;
use rutile_jit::ir::IntegerOp;

#[inline(always)]
fn bitwise(vm: &mut Vm, this: Value, op: IntegerOp, operator: Symbol, other: Value) -> Result<Value> {
    if other.is_integer() {
        return Ok(integer_op(vm, op, this, other));
    }
    vm.check_stack()?;
    let (left, right) = coerce(vm, this, other)?;
    vm.try_call(left, operator, &[right])?.map_or_else(|| Err(cannot_coerce(vm, this, other)?), Ok)
}

#[method(Integer, "&")]
fn and(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    bitwise(vm, this, IntegerOp::And, sym!("&"), other)
}

#[method(Integer, "|")]
fn or(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    bitwise(vm, this, IntegerOp::Or, sym!("|"), other)
}

#[method(Integer, "^")]
fn xor(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    bitwise(vm, this, IntegerOp::Xor, sym!("^"), other)
}

#[method(Integer, "~", allocates)]
fn complement(heap: &Heap, this: Value) -> Value {
    arithmetic::subtract(heap, Value::fixnum(-1), this)
}

/// A count of bits. One beyond the fixnums is as good as any other that large.
fn width(vm: &mut Vm, count: Value) -> Result<i64> {
    let count = if count.is_integer() { count } else { vm.to_int(count)? };
    Ok(count.as_fixnum().unwrap_or(if is_negative(count) { -i64::MAX } else { i64::MAX }))
}

fn shift(heap: &Heap, integer: Value, leftwards: i64) -> Result<Value> {
    match leftwards.unsigned_abs() {
        _ if integer == ZERO => Ok(ZERO),
        count if leftwards < 0 => Ok(arithmetic::shift_right(heap, integer, count as usize)),
        count if count >= MAX_BITS => Err(Error::range("shift width too big")),
        count => heap.check_size(count as usize / 8, 1).map(|_| arithmetic::shift_left(heap, integer, count as usize)),
    }
}

#[method(Integer, "<<")]
fn shift_left(vm: &mut Vm, this: Value, count: Value) -> Result<Value> {
    let count = width(vm, count)?;
    shift(vm, this, count)
}

#[method(Integer, ">>")]
fn shift_right(vm: &mut Vm, this: Value, count: Value) -> Result<Value> {
    let count = width(vm, count)?;
    shift(vm, this, -count)
}

#[method(Integer, "[]")]
fn bit(vm: &mut Vm, this: Value, index: Value, Opt(length): Opt<Value>) -> Result<Value> {
    if let Some(length) = length {
        return vm.call(this, sym!("__bit_field"), &[index, length]);
    }
    if index.is::<Range>() {
        return vm.call(this, sym!("__bit_range"), &[index]);
    }
    let Ok(index) = usize::try_from(width(vm, index)?) else { return Ok(ZERO) };
    let is_set = match this.as_fixnum() {
        Some(number) => number >> index.min(63) & 1 == 1,
        None if is_negative(this) => big(this).bit(index),
        None => with_magnitude(this, |words| words.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)),
    };
    Ok(Value::fixnum(is_set.into()))
}

#[method(Integer, "bit_length", allocates)]
fn bit_length(heap: &Heap, this: Value) -> usize {
    magnitude_bits(if is_negative(this) { complement(heap, this) } else { this }) as usize
}

#[method(Integer, "size", pure)]
fn size(this: Value) -> usize {
    (magnitude_bits(this) as usize).div_ceil(8).max(8)
}
