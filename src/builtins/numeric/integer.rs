//! Integer's arithmetic methods: each picks the arithmetic for its operand's type, or coerces.

use super::arithmetic::{self, ONE, ZERO, big, integer_to_float, is_negative};
use super::coercion::{coerce_binary, coerce_comparison, comparisons};
use super::{exact, float};
use crate::builtins::prelude::*;
use dashu_int::ops::{SquareRoot, UnsignedAbs};

comparisons!(Integer);

#[method(Integer, "<=>")]
fn order(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match arithmetic::compare(this, other) {
        Some(order) => Ok(Value::fixnum(order as i64)),
        None if other.as_float().is_some() => Ok(Value::NIL),
        None => coerce_comparison(vm, this, sym!("<=>"), other),
    }
}

#[inline(always)]
fn binary(
    vm: &mut Vm,
    (this, operator, other): (Value, Symbol, Value),
    exact: impl FnOnce(&Heap) -> Result<Value>,
    inexact: impl FnOnce(&Heap, f64, f64) -> Result<Value>,
) -> Result<Value> {
    if other.is_integer() {
        exact(vm)
    } else if let Some(other) = other.as_float() {
        inexact(vm, integer_to_float(this), other)
    } else if (operator == sym!("+") || operator == sym!("*")) && exact::is_complex(vm, other) {
        vm.call(other, operator, &[this])
    } else {
        coerce_binary(vm, this, operator, other)
    }
}

#[inline]
pub(super) fn nonzero(divisor: Value) -> Result<Value> {
    if divisor == ZERO { Err(Error::zero_division()) } else { Ok(divisor) }
}

#[method(Integer, "+")]
fn add(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact = |heap: &Heap| Ok(arithmetic::add(heap, this, other));
    binary(vm, (this, sym!("+"), other), exact, |heap, a, b| Ok(heap.float(a + b)))
}

#[method(Integer, "-")]
fn subtract(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact = |heap: &Heap| Ok(arithmetic::subtract(heap, this, other));
    binary(vm, (this, sym!("-"), other), exact, |heap, a, b| Ok(heap.float(a - b)))
}

#[method(Integer, "*")]
fn multiply(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact = |heap: &Heap| Ok(arithmetic::multiply(heap, this, other));
    binary(vm, (this, sym!("*"), other), exact, |heap, a, b| Ok(heap.float(a * b)))
}

#[method(Integer, "/")]
fn divide(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact = |heap: &Heap| Ok(arithmetic::divide(heap, this, nonzero(other)?).0);
    binary(vm, (this, sym!("/"), other), exact, |heap, a, b| Ok(heap.float(a / b)))
}

#[method(Integer, "div")]
fn div(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact = |heap: &Heap| Ok(arithmetic::divide(heap, this, nonzero(other)?).0);
    binary(vm, (this, sym!("div"), other), exact, |heap, a, b| {
        arithmetic::float_to_integer(heap, (a / float::nonzero(b)?).floor())
    })
}

#[method(Integer, "%" | "modulo")]
fn modulo(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact = |heap: &Heap| Ok(arithmetic::modulo(heap, this, nonzero(other)?));
    binary(vm, (this, sym!("%"), other), exact, float::modulus)
}

#[primitive]
fn integer_divmod(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    let exact =
        |heap: &Heap| Ok(heap.array(&<[Value; 2]>::from(arithmetic::divide(heap, this, nonzero(other)?))).value());
    binary(vm, (this, sym!("divmod"), other), exact, float::quotient_and_modulus)
}

#[primitive(allocates)]
fn integer_remainder(heap: &Heap, this: Value, other: Value) -> Result<Value> {
    Ok(arithmetic::divide_truncating(heap, this, nonzero(other)?).1)
}

#[primitive(allocates)]
fn integer_fdiv(heap: &Heap, this: Value, other: Value) -> f64 {
    if let Some(divisor) = other.as_float() {
        return integer_to_float(this) / divisor;
    }
    if other == ZERO || arithmetic::magnitude_bits(this).max(arithmetic::magnitude_bits(other)) <= 53 {
        return integer_to_float(this) / integer_to_float(other);
    }
    // CRuby rounds twice when the reduced divisor is a fixnum, and programs print the last digit.
    let common = arithmetic::gcd(heap, this, other);
    let [dividend, divisor] = [this, other].map(|part| arithmetic::divide(heap, part, common).0);
    match (integer_to_float(dividend), divisor.as_fixnum()) {
        (dividend, Some(divisor)) if dividend.is_finite() && (this.is::<Bignum>() || divisor.abs() < 1 << 53) => {
            dividend / divisor as f64
        }
        _ => arithmetic::float_quotient(dividend, divisor),
    }
}

#[method(Integer, "**")]
fn power(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    match other.as_float() {
        Some(exponent) => float::real_power(vm, integer_to_float(this), exponent),
        None if !other.is_integer() => coerce_binary(vm, this, sym!("**"), other),
        None if is_negative(other) => {
            let inverse = arithmetic::power(vm, this, arithmetic::negate(vm, other))?;
            exact::rational(vm, ONE, inverse)
        }
        None => arithmetic::power(vm, this, other),
    }
}

#[primitive(allocates)]
fn integer_modular_power(heap: &Heap, this: Value, exponent: Value, modulus: Value) -> Result<Value> {
    if !exponent.is_integer() {
        return Err(Error::type_error("Integer#pow() 2nd argument not allowed unless a 1st argument is integer"));
    }
    if is_negative(exponent) {
        return Err(Error::range("Integer#pow() 1st argument cannot be negative when 2nd argument specified"));
    }
    if !modulus.is_integer() {
        return Err(Error::type_error("Integer#pow() 2nd argument not allowed unless all arguments are integers"));
    }
    Ok(arithmetic::modular_power(heap, this, exponent, nonzero(modulus)?))
}

#[method(Integer, "-@", allocates)]
fn negate(heap: &Heap, this: Value) -> Value {
    arithmetic::negate(heap, this)
}

#[method(Integer, "abs" | "magnitude", allocates)]
fn abs(heap: &Heap, this: Value) -> Value {
    arithmetic::abs(heap, this)
}

#[method(Integer, "succ" | "next", allocates)]
fn successor(heap: &Heap, this: Value) -> Value {
    arithmetic::add(heap, this, ONE)
}

#[method(Integer, "pred", allocates)]
fn predecessor(heap: &Heap, this: Value) -> Value {
    arithmetic::subtract(heap, this, ONE)
}

#[method(Integer, "zero?", pure)]
fn is_zero(this: Value) -> bool {
    this == ZERO
}

#[method(Integer, "odd?", pure)]
fn is_odd(this: Value) -> bool {
    arithmetic::is_odd(this)
}

#[method(Integer, "even?", pure)]
fn is_even(this: Value) -> bool {
    !arithmetic::is_odd(this)
}

#[method(Integer, "to_f", pure)]
fn to_f(this: Value) -> f64 {
    integer_to_float(this)
}

#[method(Integer, "gcd", allocates)]
fn gcd(heap: &Heap, this: Value, other: Value) -> Result<Value> {
    if other.is_integer() { Ok(arithmetic::gcd(heap, this, other)) } else { Err(Error::type_error("not an integer")) }
}

#[method(Integer, "lcm", allocates)]
fn lcm(heap: &Heap, this: Value, other: Value) -> Result<Value> {
    let divisor = gcd(heap, this, other)?;
    if divisor == ZERO {
        return Ok(ZERO);
    }
    Ok(arithmetic::abs(heap, arithmetic::multiply(heap, arithmetic::divide(heap, this, divisor).0, other)))
}

#[primitive(allocates)]
fn integer_sqrt(heap: &Heap, integer: Value) -> Result<Value> {
    if is_negative(integer) {
        return Err(super::math::domain_error("isqrt"));
    }
    Ok(match integer.as_fixnum() {
        Some(number) => Value::fixnum(number.isqrt()),
        None => heap.big_int(&big(integer).unsigned_abs().sqrt().into()),
    })
}

#[primitive(allocates)]
fn integer_digits(heap: &Heap, this: Value, base: Value) -> Result<Array> {
    if is_negative(base) {
        return Err(Error::argument("negative radix"));
    }
    if let Some(base @ 0..2) = base.as_fixnum() {
        return Err(Error::argument(format!("invalid radix {base}")));
    }
    if is_negative(this) {
        return Err(Error::new(sym!("Math::DomainError"), "out of domain"));
    }
    if base == Value::fixnum(10) {
        let text = super::text::integer_to_s(heap, this, Opt(None))?;
        return Ok(heap.array_from(text.bytes(heap).iter().rev().map(|digit| Value::fixnum((digit - b'0').into()))));
    }
    let (digits, mut rest) = (heap.array(&[]), this);
    while rest != ZERO || digits.is_empty() {
        let (quotient, digit) = arithmetic::divide(heap, rest, base);
        digits.push(heap, digit);
        rest = quotient;
    }
    Ok(digits)
}
