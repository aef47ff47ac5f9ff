//! Making Rationals and Complexes from Rust. Both are plain frozen objects; their methods are in Ruby.

use super::arithmetic::{self, ONE, divide, gcd, is_negative, negate, shift_left};
use crate::builtins::prelude::*;

fn frozen_pair(heap: &Heap, class: Symbol, parts: [(Symbol, Value); 2]) -> Value {
    let object = heap.plain_object(heap.core_class(class));
    for (name, part) in parts {
        object.set(heap, name, part);
    }
    object.value().set_frozen();
    object.value()
}

pub fn is_rational(heap: &Heap, value: Value) -> bool {
    heap.is_a(value, heap.core_class(sym!("Rational")))
}

pub fn is_complex(heap: &Heap, value: Value) -> bool {
    heap.is_a(value, heap.core_class(sym!("Complex")))
}

/// The numerator and denominator, if `value` is a Rational.
pub fn rational_parts(heap: &Heap, value: Value) -> Option<(Value, Value)> {
    Some((heap.ivar(value, sym!("numerator"))?, heap.ivar(value, sym!("denominator"))?))
}

/// The quotient of two Integers, in lowest terms.
pub fn rational(heap: &Heap, numerator: Value, denominator: Value) -> Result<Value> {
    let common = gcd(heap, numerator, super::integer::nonzero(denominator)?);
    let common = if is_negative(denominator) { negate(heap, common) } else { common };
    let [numerator, denominator] = [numerator, denominator].map(|part| divide(heap, part, common).0);
    Ok(frozen_pair(heap, sym!("Rational"), [(sym!("numerator"), numerator), (sym!("denominator"), denominator)]))
}

pub(super) fn complex(heap: &Heap, real: Value, imaginary: Value) -> Value {
    frozen_pair(heap, sym!("Complex"), [(sym!("real"), real), (sym!("imaginary"), imaginary)])
}

#[primitive(allocates)]
fn rational_literal(heap: &Heap, numerator: Value, denominator: Value) -> Result<Value> {
    rational(heap, numerator, denominator)
}

#[primitive(allocates)]
fn complex_literal(heap: &Heap, imaginary: Value) -> Value {
    complex(heap, Value::fixnum(0), imaginary)
}

#[initializer(Complex)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    vm.define_constant(class, sym!("I"), complex_literal(vm, ONE));
    Ok(())
}

/// A Float's exact value as a numerator and a denominator, not in lowest terms.
pub(super) fn float_fraction(heap: &Heap, number: f64) -> Result<(Value, Value)> {
    arithmetic::check_finite(number)?;
    let (mantissa, exponent) = arithmetic::decode(number);
    let numerator = shift_left(heap, Value::fixnum(mantissa), exponent.max(0) as usize);
    Ok((numerator, shift_left(heap, ONE, (-exponent).max(0) as usize)))
}

#[method(Float, "to_r", allocates)]
fn float_to_r(heap: &Heap, this: f64) -> Result<Value> {
    let (numerator, denominator) = float_fraction(heap, this)?;
    rational(heap, numerator, denominator)
}

#[primitive(allocates)]
fn integer_gcd(heap: &Heap, a: Value, b: Value) -> Value {
    gcd(heap, a, b)
}

#[primitive]
fn hash_of_parts(vm: &mut Vm, first: Value, second: Value) -> Result<Value> {
    let (first, second) = (vm.hash_of(first)?, vm.hash_of(second)?);
    Ok(Value::from_hash(crate::vm::mix_hash(first, second)))
}
