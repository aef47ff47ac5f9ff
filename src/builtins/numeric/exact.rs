//! Making Rationals and Complexes from Rust. Both are plain frozen objects; their methods are in Ruby.

use super::arithmetic::{self, ONE, big, divide, gcd, is_negative, negate, shift_left};
use crate::builtins::prelude::*;
use dashu_int::IBig;
use dashu_int::ops::DivRemEuclid;
use std::ops::{Add, Mul, Sub};

fn frozen_pair(heap: &Heap, class: Symbol, parts: [(Symbol, Value); 2]) -> Value {
    let object = heap.object_with(heap.core_class(class), &parts);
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
    let [numerator, denominator] = [numerator, denominator]
        .map(|part| if common == Value::fixnum(1) { part } else { divide(heap, part, common).0 });
    Ok(frozen_pair(heap, sym!("Rational"), [(sym!("numerator"), numerator), (sym!("denominator"), denominator)]))
}

/// The simplest fraction within a margin of another, from the continued fractions of the two bounds. Neither is
/// negative, and the margin is not zero.
#[primitive(allocates)]
fn simplest_fraction(
    heap: &Heap,
    above: Value,
    below: Value,
    margin_above: Value,
    margin_below: Value,
) -> Result<Value> {
    let (centre, margin, scale) =
        (big(above) * big(margin_below), big(margin_above) * big(below), big(below) * big(margin_below));
    let (low, high) = (&centre - &margin, centre + margin);
    let short = |number: &IBig| i128::try_from(number).ok().filter(|number| number.unsigned_abs() < 1 << 125);
    let (numerator, denominator) = if let [Some(low), Some(high), Some(scale)] = [&low, &high, &scale].map(short) {
        let (numerator, denominator) = simplest_between(low, high, scale);
        (numerator.into(), denominator.into())
    } else {
        simplest_between(low, high, scale)
    };
    rational(heap, heap.big_int(&numerator), heap.big_int(&denominator))
}

/// No number on the way is more than twice as large as the largest of these.
fn simplest_between<T>(low: T, high: T, scale: T) -> (T, T)
where
    T: Clone + Ord + From<u8> + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
    T: DivRemEuclid<OutputDiv = T, OutputRem: Into<T>>,
{
    let (mut low, mut high) = ((low, scale.clone()), (high, scale));
    let (mut earlier, mut later) = ((T::from(0), T::from(1)), (T::from(1), T::from(0)));
    loop {
        // The greatest whole number below the lower bound, and what each bound has beyond it.
        let (term, low_rest) = (low.0 - T::from(1)).div_rem_euclid(low.1.clone());
        let high_rest = high.0 - term.clone() * high.1.clone();
        let is_last = high_rest > high.1;
        let term = term + T::from(u8::from(is_last));
        let next = (term.clone() * later.0.clone() + earlier.0, term * later.1.clone() + earlier.1);
        if is_last {
            return next;
        }
        (earlier, later) = (later, next);
        (low, high) = ((high.1, high_rest), (low.1, low_rest.into() + T::from(1)));
    }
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
