//! Arithmetic on Integers of any size: native up to 128 bits, and `dashu` beyond. Nothing here coerces.

use super::long;
use crate::builtins::prelude::*;
use crate::object::Bignum;
use dashu_int::fast_div::ConstDivisor;
use dashu_int::ops::{BitTest, DivRem, Gcd, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};
use rutile_jit::ir::IntegerOp;
use smallvec::SmallVec;
use std::cmp::Ordering;

pub const ZERO: Value = Value::fixnum(0);
pub const ONE: Value = Value::fixnum(1);

/// The most bits that a power or a shift may produce.
pub const MAX_BITS: u64 = 1 << 32;

type Words = SmallVec<u64, 64>;

/// The number in an Integer; zero for anything else.
pub fn big(integer: Value) -> IBig {
    integer.as_ibig().unwrap_or_default()
}

#[inline]
pub fn is_negative(integer: Value) -> bool {
    integer.as_fixnum().map_or_else(|| integer.cast().is_some_and(Bignum::is_negative), |number| number < 0)
}

#[inline]
pub fn is_odd(integer: Value) -> bool {
    with_magnitude(integer, |words| words[0] & 1 == 1)
}

/// Lends the magnitude: at least one word, least significant first.
#[inline(always)]
pub fn with_magnitude<R>(integer: Value, read: impl FnOnce(&[u64]) -> R) -> R {
    match integer.cast::<Bignum>() {
        Some(bignum) => read(bignum.words()),
        None => read(&[integer.as_fixnum().unwrap_or(0).unsigned_abs()]),
    }
}

/// The bits in the magnitude.
pub fn magnitude_bits(integer: Value) -> u64 {
    with_magnitude(integer, |words| words.len() as u64 * 64 - u64::from(words[words.len() - 1].leading_zeros()))
}

#[inline(always)]
fn narrow(a: Value, b: Value) -> Option<(i128, i128)> {
    Some((a.as_i128()?, b.as_i128()?))
}

pub fn integer_op(heap: &Heap, op: IntegerOp, a: Value, b: Value) -> Value {
    match op {
        IntegerOp::Add => add(heap, a, b),
        IntegerOp::Sub => subtract(heap, a, b),
        IntegerOp::Mul => multiply(heap, a, b),
        IntegerOp::And => narrow(a, b).map_or_else(|| wide_and(heap, a, b), |(a, b)| heap.int128(a & b)),
        IntegerOp::Or => narrow(a, b).map_or_else(|| heap.big_int(&(big(a) | big(b))), |(a, b)| heap.int128(a | b)),
        IntegerOp::Xor => narrow(a, b).map_or_else(|| heap.big_int(&(big(a) ^ big(b))), |(a, b)| heap.int128(a ^ b)),
        IntegerOp::Shl => shift_left(heap, a, b.as_fixnum().unwrap_or(0) as usize),
        IntegerOp::Shr => shift_right(heap, a, b.as_fixnum().unwrap_or(0) as usize),
        IntegerOp::Mod => modulo(heap, a, b),
    }
}

/// A mask usually keeps only the low words of a product, so the others are not read.
fn wide_and(heap: &Heap, a: Value, b: Value) -> Value {
    if is_negative(a) || is_negative(b) {
        return heap.big_int(&(big(a) & big(b)));
    }
    let words: Words = with_magnitude(a, |a| with_magnitude(b, |b| a.iter().zip(b).map(|(a, b)| a & b).collect()));
    heap.integer_from_words(false, &words)
}

#[inline]
pub fn add(heap: &Heap, a: Value, b: Value) -> Value {
    match narrow(a, b).and_then(|(a, b)| a.checked_add(b)) {
        Some(sum) => heap.int128(sum),
        None => wide_sum(heap, a, b, is_negative(b)),
    }
}

#[inline]
pub fn subtract(heap: &Heap, a: Value, b: Value) -> Value {
    match narrow(a, b).and_then(|(a, b)| a.checked_sub(b)) {
        Some(difference) => heap.int128(difference),
        None => wide_sum(heap, a, b, !is_negative(b)),
    }
}

/// `a` plus the magnitude of `b` under the given sign. Linear work is done on the words where they lie, since copying
/// them for `dashu` would cost as much again.
fn wide_sum(heap: &Heap, a: Value, b: Value, b_is_negative: bool) -> Value {
    let a_is_negative = is_negative(a);
    with_magnitude(a, |a| {
        with_magnitude(b, |b| {
            let (larger, smaller, negative) =
                if compare_magnitudes(a, b).is_ge() { (a, b, a_is_negative) } else { (b, a, b_is_negative) };
            heap.integer_in_place(negative, larger.len() + 1, |words| {
                if a_is_negative == b_is_negative {
                    ripple(words, larger, smaller, u64::carrying_add);
                } else {
                    ripple(words, larger, smaller, u64::borrowing_sub);
                }
            })
        })
    })
}

/// `words` is one longer than `long`. Within a run of fixed length, the carry stays in the processor's flag.
#[inline(always)]
fn ripple(words: &mut [u64], long: &[u64], short: &[u64], step: impl Fn(u64, u64, bool) -> (u64, bool)) {
    const RUN: usize = 16;
    let mut carry = false;
    let runs = words.as_chunks_mut::<RUN>().0.iter_mut().zip(long.as_chunks::<RUN>().0).zip(short.as_chunks::<RUN>().0);
    for ((words, long), short) in runs {
        for at in 0..RUN {
            (words[at], carry) = step(long[at], short[at], carry);
        }
    }
    for at in short.len() - short.len() % RUN..long.len() {
        (words[at], carry) = step(long[at], short.get(at).copied().unwrap_or(0), carry);
    }
    words[long.len()] = carry.into();
}

fn compare_magnitudes(a: &[u64], b: &[u64]) -> Ordering {
    a.len().cmp(&b.len()).then_with(|| a.iter().rev().cmp(b.iter().rev()))
}

#[inline]
pub fn negate(heap: &Heap, integer: Value) -> Value {
    match integer.cast::<Bignum>() {
        Some(bignum) => heap.integer_from_words(!bignum.is_negative(), bignum.words()),
        None => subtract(heap, ZERO, integer),
    }
}

#[inline]
pub fn abs(heap: &Heap, integer: Value) -> Value {
    if is_negative(integer) { negate(heap, integer) } else { integer }
}

#[inline]
pub fn multiply(heap: &Heap, a: Value, b: Value) -> Value {
    match (a.as_fixnum(), b.as_fixnum()) {
        (Some(a), Some(b)) => heap.int128(i128::from(a) * i128::from(b)),
        _ => wide_product(heap, a, b),
    }
}

fn wide_product(heap: &Heap, a: Value, b: Value) -> Value {
    const SCHOOLBOOK_WORDS: usize = 4;
    let negative = is_negative(a) != is_negative(b);
    with_magnitude(a, |x| {
        with_magnitude(b, |y| {
            let (long, short) = if x.len() >= y.len() { (x, y) } else { (y, x) };
            if short.len() > SCHOOLBOOK_WORDS {
                return heap.integer_from_words(negative, long::product(long, short).as_words());
            }
            heap.integer_in_place(negative, long.len() + short.len(), |words| {
                for (row, &factor) in short.iter().enumerate() {
                    let mut carry = 0;
                    for (word, &digit) in words[row..].iter_mut().zip(long) {
                        (*word, carry) = digit.carrying_mul_add(factor, carry, *word);
                    }
                    words[row + long.len()] = carry;
                }
            })
        })
    })
}

/// The floored quotient and the modulus. `b` is not zero.
#[inline(always)]
pub fn divide(heap: &Heap, a: Value, b: Value) -> (Value, Value) {
    let (Some(a), Some(b)) = (a.as_fixnum(), b.as_fixnum()) else { return wide_divide(heap, a, b) };
    let (quotient, remainder) = (a / b, a % b);
    let is_short = remainder != 0 && (remainder < 0) != (b < 0);
    (heap.int(quotient - i64::from(is_short)), Value::fixnum(remainder + if is_short { b } else { 0 }))
}

fn wide_divide(heap: &Heap, a: Value, b: Value) -> (Value, Value) {
    let (quotient, remainder) = divide_truncating(heap, a, b);
    if remainder != ZERO && is_negative(remainder) != is_negative(b) {
        return (subtract(heap, quotient, ONE), add(heap, remainder, b));
    }
    (quotient, remainder)
}

/// `b` is not zero.
pub fn divide_truncating(heap: &Heap, a: Value, b: Value) -> (Value, Value) {
    if let (Some(a), Some(b)) = (a.as_fixnum(), b.as_fixnum()) {
        return (heap.int(a / b), Value::fixnum(a % b));
    }
    if let Some((a, b)) = narrow(a, b) {
        let quotient = a / b;
        return (heap.int128(quotient), heap.int128(a - quotient * b));
    }
    let (quotient, remainder) = long::div_rem(magnitude(a), &magnitude(b));
    let signed = |negative, number: UBig| heap.integer_from_words(negative, number.as_words());
    (signed(is_negative(a) != is_negative(b), quotient), signed(is_negative(a), remainder))
}

fn magnitude(integer: Value) -> UBig {
    with_magnitude(integer, UBig::from_words)
}

/// `b` is not zero.
#[inline]
pub fn modulo(heap: &Heap, a: Value, b: Value) -> Value {
    let remainder = match (a.as_fixnum(), b.as_fixnum()) {
        (Some(a), Some(b)) => Value::fixnum(a % b),
        _ if magnitude_bits(b) > 2048 => divide_truncating(heap, a, b).1,
        _ => narrow(a, b).map_or_else(|| heap.big_int(&(big(a) % big(b))), |(a, b)| heap.int128(a % b)),
    };
    if remainder != ZERO && is_negative(remainder) != is_negative(b) { add(heap, remainder, b) } else { remainder }
}

pub fn shift_left(heap: &Heap, integer: Value, count: usize) -> Value {
    match integer.as_i128() {
        Some(number) if count < 127 && (number << count) >> count == number => heap.int128(number << count),
        _ => with_magnitude(integer, |magnitude| {
            heap.integer_in_place(is_negative(integer), count / 64 + magnitude.len() + 1, |words| {
                let (words, bits) = (&mut words[count / 64..], count as u32 % 64);
                (words[0], words[magnitude.len()]) =
                    (magnitude[0] << bits, magnitude[magnitude.len() - 1] >> 1 >> (63 - bits));
                for (word, [low, high]) in words[1..].iter_mut().zip(magnitude.array_windows()) {
                    *word = high << bits | low >> 1 >> (63 - bits);
                }
            })
        }),
    }
}

pub fn shift_right(heap: &Heap, integer: Value, count: usize) -> Value {
    match integer.as_i128() {
        Some(number) => heap.int128(number >> count.min(127)),
        None if count as u64 >= magnitude_bits(integer) => Value::fixnum(-i64::from(is_negative(integer))),
        None if !is_negative(integer) => with_magnitude(integer, |magnitude| {
            let (kept, bits) = (&magnitude[count / 64..], count as u32 % 64);
            heap.integer_in_place(false, kept.len(), |words| {
                words[kept.len() - 1] = kept[kept.len() - 1] >> bits;
                for (word, [low, high]) in words.iter_mut().zip(kept.array_windows()) {
                    *word = low >> bits | high << 1 << (63 - bits);
                }
            })
        }),
        None => heap.big_int(&(big(integer) >> count)),
    }
}

/// `exponent` is not negative.
pub fn power(heap: &Heap, base: Value, exponent: Value) -> Result<Value> {
    let small = exponent.as_fixnum().and_then(|exponent| u32::try_from(exponent).ok());
    match (base.as_fixnum(), small) {
        (_, Some(0)) => Ok(ONE),
        (Some(0 | 1), _) => Ok(base),
        (Some(-1), _) => Ok(if is_odd(exponent) { base } else { ONE }),
        (Some(base), Some(exponent)) if let Some(result) = base.checked_pow(exponent) => Ok(heap.int(result)),
        (_, Some(exponent)) if (magnitude_bits(base) - 1).saturating_mul(exponent.into()) < MAX_BITS => {
            // The result is made with as much again for scratch space, and then copied.
            heap.check_size((magnitude_bits(base) * u64::from(exponent) / 8) as usize, 4)?;
            let result = long::power(&magnitude(base), exponent as usize);
            Ok(heap.integer_from_words(is_negative(base) && exponent % 2 == 1, result.as_words()))
        }
        _ => Err(Error::argument("exponent is too large")),
    }
}

/// `exponent` is not negative, and `modulus` is not zero.
pub fn modular_power(heap: &Heap, base: Value, exponent: Value, modulus: Value) -> Value {
    let positive = abs(heap, modulus);
    let base = modulo(heap, base, positive);
    let residue = match (base.as_fixnum(), exponent.as_fixnum(), positive.as_fixnum()) {
        (.., Some(1)) => ZERO,
        (Some(base), Some(exponent), Some(modulus)) => {
            Value::fixnum(word_modular_power(base as u64, exponent as u64, modulus as u64) as i64)
        }
        _ => {
            let ring = ConstDivisor::new(big(positive).unsigned_abs());
            heap.big_int(&ring.reduce(big(base)).pow(&big(exponent).unsigned_abs()).residue().into())
        }
    };
    modulo(heap, residue, modulus)
}

fn word_modular_power(base: u64, exponent: u64, modulus: u64) -> u64 {
    fn square_and_multiply(mut base: u64, mut exponent: u64, product: impl Fn(u128) -> u64) -> u64 {
        let mut result = 1;
        while exponent != 0 {
            if exponent & 1 == 1 {
                result = product(u128::from(result) * u128::from(base));
            }
            (base, exponent) = (product(u128::from(base) * u128::from(base)), exponent >> 1);
        }
        result
    }
    let reduce = |wide: u128| (wide % u128::from(modulus)) as u64;
    if modulus.is_multiple_of(2) {
        return square_and_multiply(base, exponent, reduce);
    }
    // Montgomery's reduction divides each product by 2**64, which scaling the base makes up for.
    let refine = |inverse: u64, _| inverse.wrapping_mul(2_u64.wrapping_sub(modulus.wrapping_mul(inverse)));
    let inverse = (0..4).fold(modulus.wrapping_mul(3) ^ 2, refine);
    square_and_multiply(reduce(u128::from(base) << 64), exponent, |wide| {
        let cancelling = u128::from((wide as u64).wrapping_mul(inverse)) * u128::from(modulus);
        let rest = ((wide >> 64) as u64).wrapping_sub((cancelling >> 64) as u64);
        rest.min(rest.wrapping_add(modulus))
    })
}

pub fn gcd(heap: &Heap, a: Value, b: Value) -> Value {
    match (a.as_fixnum(), b.as_fixnum()) {
        (Some(0), _) => abs(heap, b),
        (_, Some(0)) => abs(heap, a),
        (Some(a), Some(b)) => heap.int(a.unsigned_abs().gcd(b.unsigned_abs()) as i64),
        _ => heap.big_int(&big(a).gcd(big(b)).into()),
    }
}

/// Orders two Integers or Floats exactly. `None` for NaN and for any other type.
#[inline]
pub fn compare(a: Value, b: Value) -> Option<Ordering> {
    if let (Some(a), Some(b)) = (a.as_fixnum(), b.as_fixnum()) {
        return Some(a.cmp(&b));
    }
    match (a.as_float(), b.as_float()) {
        (Some(a), Some(b)) => a.partial_cmp(&b),
        (None, Some(b)) if a.is_integer() => compare_with_float(a, b),
        (Some(a), None) if b.is_integer() => compare_with_float(b, a).map(Ordering::reverse),
        _ if a.is_integer() && b.is_integer() => Some(is_negative(b).cmp(&is_negative(a)).then_with(|| {
            let order = with_magnitude(a, |a| with_magnitude(b, |b| compare_magnitudes(a, b)));
            if is_negative(a) { order.reverse() } else { order }
        })),
        _ => None,
    }
}

fn compare_with_float(integer: Value, float: f64) -> Option<Ordering> {
    if float.is_infinite() {
        return 0.0.partial_cmp(&float);
    }
    // Rounding keeps order, so only a tie needs the exact values, and then the Float is whole.
    Some(integer_to_float(integer).partial_cmp(&float)?.then_with(|| match integer.as_fixnum() {
        Some(number) => number.cmp(&(float as i64)),
        None => big(integer).cmp(&whole_part(float)),
    }))
}

#[inline]
pub fn integer_to_float(integer: Value) -> f64 {
    integer.as_fixnum().map_or_else(|| bignum_to_float(integer), |number| number as f64)
}

/// Only the top 64 bits count, and whether any below them is set.
fn bignum_to_float(integer: Value) -> f64 {
    let magnitude = with_magnitude(integer, |words| {
        let [lower @ .., next, top] = words else { return words[0] as f64 };
        let bits = (u128::from(*top) << 64 | u128::from(*next)) << top.leading_zeros();
        let is_inexact = bits as u64 != 0 || lower.iter().any(|&word| word != 0);
        scale_by_power_of_two(((bits >> 64) as u64 | u64::from(is_inexact)) as f64, magnitude_bits(integer) as i64 - 64)
    });
    if is_negative(integer) { -magnitude } else { magnitude }
}

/// The number in an Integer or a Float.
#[inline(always)]
pub fn as_real(value: Value) -> Option<f64> {
    value.as_float().or_else(|| value.is_integer().then(|| integer_to_float(value)))
}

/// A finite Float as `mantissa * 2**exponent`.
pub fn decode(number: f64) -> (i64, i32) {
    let (fraction, biased) = ((number.to_bits() & ((1 << 52) - 1)) as i64, (number.to_bits() >> 52) as i32 & 0x7ff);
    let mantissa = if biased == 0 { fraction << 1 } else { fraction | 1 << 52 };
    (if number < 0.0 { -mantissa } else { mantissa }, biased - 1075)
}

fn whole_part(number: f64) -> IBig {
    match decode(number) {
        (mantissa, exponent @ 0..) => IBig::from(mantissa) << exponent as usize,
        _ => IBig::from(number as i64),
    }
}

pub fn check_finite(number: f64) -> Result<()> {
    if number.is_finite() { Ok(()) } else { Err(Error::new(sym!("FloatDomainError"), super::float_to_s(number))) }
}

/// Truncates.
#[inline]
pub fn float_to_integer(heap: &Heap, number: f64) -> Result<Value> {
    if number.abs() < 4e18 {
        return Ok(Value::fixnum(number as i64));
    }
    check_finite(number)?;
    Ok(heap.big_int(&whole_part(number)))
}

pub fn scale_by_power_of_two(number: f64, exponent: i64) -> f64 {
    super::math::ldexp(number, exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
}

/// The Float nearest to the quotient of two Integers.
pub fn float_quotient(a: Value, b: Value) -> f64 {
    if a == ZERO || b == ZERO || magnitude_bits(a) <= 53 && magnitude_bits(b) <= 53 {
        return integer_to_float(a) / integer_to_float(b);
    }
    let (dividend, divisor) = (big(a).unsigned_abs(), big(b).unsigned_abs());
    let shift = 66 + divisor.bit_len() as i64 - dividend.bit_len() as i64;
    let (quotient, remainder) =
        (dividend << shift.max(0) as usize).div_rem(divisor << shift.min(0).unsigned_abs() as usize);
    // The lowest bit stands for the whole remainder, so that a near tie is not taken for a tie.
    let magnitude = (quotient | UBig::from(!remainder.is_zero())).to_f64().value();
    scale_by_power_of_two(magnitude, -shift) * Sign::from(is_negative(a) != is_negative(b))
}

/// The modulus, with the sign of the divisor.
#[inline]
pub fn float_mod(dividend: f64, divisor: f64) -> f64 {
    let remainder = dividend % divisor;
    if divisor * remainder < 0.0 { remainder + divisor } else { remainder }
}
