//! `round`, `floor`, `ceil` and `truncate`, to any number of decimal digits.

use super::arithmetic::{self, ZERO, add, divide, float_to_integer, is_negative, magnitude_bits, multiply};
use super::exact;
use crate::builtins::prelude::*;
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Floor,
    Ceiling,
    Truncate,
    HalfUp,
    HalfDown,
    HalfEven,
}

/// From the names that the Ruby side passes: a method's, or one that `rounding_mode` answered.
impl crate::vm::builtin::FromValue for Rounding {
    const TYPE: rutile_jit::ir::Type = rutile_jit::ir::Type::SYMBOL;

    #[inline(always)]
    fn from_value(_: &mut Vm, name: Value) -> Result<Self> {
        Ok(match name.cast::<Symbol>() {
            Some(name) if name == sym!("floor") => Self::Floor,
            Some(name) if name == sym!("ceil") => Self::Ceiling,
            Some(name) if name == sym!("truncate") => Self::Truncate,
            Some(name) if name == sym!("down") => Self::HalfDown,
            Some(name) if name == sym!("even") => Self::HalfEven,
            _ => Self::HalfUp,
        })
    }
}

/// Checks the `half:` keyword.
#[primitive]
fn rounding_mode(vm: &mut Vm, half: Value) -> Result<Symbol> {
    let name = match half.cast() {
        Some(symbol) => Some(vm.symbol_string(symbol)),
        None => vm.try_to_str(half)?,
    };
    let known = [sym!("up"), sym!("down"), sym!("even")]
        .into_iter()
        .find(|&mode| name.is_some_and(|name| name.bytes(vm).eq_ignore_ascii_case(vm.symbols.bytes(mode))));
    known.map_or_else(|| Err(Error::argument(format!("invalid rounding mode: {}", vm.to_s(half)?.text(vm)))), Ok)
}

fn check_digits(digits: i64) -> Result<i32> {
    let size = if digits < 0 { "small" } else { "big" };
    i32::try_from(digits).map_err(|_| Error::range(format!("integer {digits} too {size} to convert to 'int'")))
}

#[inline]
fn power_of_ten(heap: &Heap, exponent: i32) -> Result<Value> {
    match 10_i64.checked_pow(exponent.unsigned_abs()) {
        Some(power) => Ok(heap.int(power)),
        None => arithmetic::power(heap, Value::fixnum(10), Value::fixnum(exponent.unsigned_abs().into())),
    }
}

/// The Integer that a quotient rounds to. `divisor` is positive.
#[primitive(allocates)]
fn rounded_quotient(heap: &Heap, dividend: Value, divisor: Value, rounding: Rounding) -> Result<Value> {
    let (floor, rest) = divide(heap, dividend, super::integer::nonzero(divisor)?);
    let against_half = match (rest.as_fixnum(), divisor.as_fixnum()) {
        (Some(rest), Some(divisor)) => Some((2 * rest).cmp(&divisor)),
        _ => arithmetic::compare(add(heap, rest, rest), divisor),
    };
    let goes_up = match (rounding, against_half) {
        (Rounding::Floor, _) => false,
        (Rounding::Ceiling, _) => rest != ZERO,
        (Rounding::Truncate, _) => rest != ZERO && is_negative(dividend),
        (Rounding::HalfUp, Some(Ordering::Equal)) => !is_negative(dividend),
        (Rounding::HalfDown, Some(Ordering::Equal)) => is_negative(dividend),
        (Rounding::HalfEven, Some(Ordering::Equal)) => arithmetic::is_odd(floor),
        (_, order) => order == Some(Ordering::Greater),
    };
    // Which way it goes is as good as random, so a fixnum takes no branch.
    let step = i64::from(goes_up);
    Ok(floor.as_fixnum().map_or_else(|| add(heap, floor, Value::fixnum(step)), |floor| heap.int(floor + step)))
}

#[primitive(allocates)]
fn integer_round(heap: &Heap, this: Value, digits: i64, rounding: Rounding) -> Result<Value> {
    let digits = check_digits(digits)?;
    if digits >= 0 || this == ZERO {
        return Ok(this);
    }
    let away_from_zero = if is_negative(this) { Rounding::Floor } else { Rounding::Ceiling };
    if u64::from(digits.unsigned_abs()) > magnitude_bits(this) && rounding != away_from_zero {
        return Ok(ZERO);
    }
    let unit = power_of_ten(heap, digits)?;
    Ok(multiply(heap, rounded_quotient(heap, this, unit, rounding)?, unit))
}

/// For `digits` up to zero, where the result is an Integer.
#[primitive(allocates)]
fn float_round_whole(heap: &Heap, this: f64, digits: i64, rounding: Rounding) -> Result<Value> {
    let whole = match rounding {
        Rounding::Floor => this.floor(),
        Rounding::Ceiling => this.ceil(),
        Rounding::HalfUp if digits == 0 => this.round(),
        Rounding::HalfEven if digits == 0 => this.round_ties_even(),
        Rounding::HalfDown if digits == 0 && this.fract().abs() != 0.5 => this.round(),
        _ => this,
    };
    integer_round(heap, float_to_integer(heap, whole)?, digits, rounding)
}

/// For positive `digits`, where the result is a Float.
#[primitive(allocates)]
fn float_round_fraction(heap: &Heap, this: f64, digits: i64, rounding: Rounding) -> Result<f64> {
    const SCALES: [f64; 15] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
    let digits = check_digits(digits)?;
    let exponent = arithmetic::decode(this).1 + 53;
    let significant_digits = 17 - if exponent > 0 { exponent / 4 } else { exponent / 3 - 1 };
    if this == 0.0 || !this.is_finite() || digits >= significant_digits {
        return Ok(this);
    }
    let away_from_zero = if this < 0.0 { Rounding::Floor } else { Rounding::Ceiling };
    if digits < -(if exponent > 0 { exponent / 3 + 1 } else { exponent / 4 }) && rounding != away_from_zero {
        return Ok(0.0);
    }
    let Some(&scale) = SCALES.get(digits as usize) else {
        let ((numerator, denominator), unit) = (exact::float_fraction(heap, this)?, power_of_ten(heap, digits)?);
        let units = rounded_quotient(heap, multiply(heap, numerator, unit), denominator, rounding)?;
        return Ok(arithmetic::float_quotient(units, unit));
    };
    // Scaling rounds too, so each candidate is checked against the number as it was given.
    let magnitude = this.abs();
    let (nearest, below) = ((magnitude * scale).round(), (this * scale).floor());
    let units = match rounding {
        Rounding::HalfUp => nearest + f64::from((nearest + 0.5) / scale <= magnitude),
        Rounding::HalfDown => nearest - f64::from((nearest - 0.5) / scale >= magnitude),
        Rounding::HalfEven => {
            let fraction = magnitude.fract() * scale;
            let (lower, rest) = (magnitude.trunc() * scale + fraction.floor(), fraction.fract());
            let is_tie = rest == 0.5 || (lower + 0.5) / scale <= magnitude;
            lower + if rest > 0.5 { 1.0 } else { f64::from(is_tie) * (lower % 2.0) }
        }
        Rounding::Ceiling => (this * scale).ceil(),
        Rounding::Truncate if this < 0.0 => (this * scale).ceil(),
        Rounding::Floor | Rounding::Truncate => below + f64::from((below + 1.0) / scale <= this),
    };
    Ok((units / scale).copysign(this))
}
