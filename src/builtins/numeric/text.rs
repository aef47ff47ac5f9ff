//! Numbers as text.

use super::arithmetic::{is_negative, with_magnitude};
use crate::builtins::prelude::*;
use crate::object::CodeRange;
use std::io::Write;

pub(super) const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

const DIGIT_PAIRS: [[u8; 2]; 100] = {
    let (mut pairs, mut number) = ([[0; 2]; 100], 0);
    while number < 100 {
        pairs[number] = [DIGITS[number / 10], DIGITS[number % 10]];
        number += 1;
    }
    pairs
};

/// Fills `buffer` from its end.
#[inline]
pub fn fixnum_text(buffer: &mut [u8; 65], number: i64, radix: u32) -> &[u8] {
    let (mut rest, mut start, radix) = (number.unsigned_abs(), buffer.len(), u64::from(radix));
    while radix == 10 && rest >= 10 {
        start -= 2;
        buffer[start..start + 2].copy_from_slice(&DIGIT_PAIRS[(rest % 100) as usize]);
        rest /= 100;
    }
    while rest >= radix {
        let (quotient, digit) = if radix.is_power_of_two() {
            (rest >> radix.ilog2(), rest & (radix - 1))
        } else {
            (rest / radix, rest % radix)
        };
        (rest, start) = (quotient, start - 1);
        buffer[start] = DIGITS[digit as usize];
    }
    if rest != 0 || number == 0 {
        start -= 1;
        buffer[start] = DIGITS[rest as usize];
    }
    if number < 0 {
        start -= 1;
        buffer[start] = b'-';
    }
    &buffer[start..]
}

/// `radix` is in `2..=36`.
#[inline]
pub fn write_integer(out: &mut Vec<u8>, integer: Value, radix: u32) {
    match integer.as_fixnum() {
        Some(number) => out.extend_from_slice(fixnum_text(&mut [0; 65], number, radix)),
        None if let (Some(number), 10) = (integer.as_i128(), radix) => {
            write!(out, "{number}").expect("a Vec takes any write")
        }
        None => {
            out.extend(is_negative(integer).then_some(b'-'));
            with_magnitude(integer, |words| super::long::write_digits(out, words, radix));
        }
    }
}

#[method(Integer, "to_s" | "inspect", allocates)]
pub(super) fn integer_to_s(heap: &Heap, this: Value, Opt(radix): Opt<i64>) -> Result<Str> {
    let radix = match radix.unwrap_or(10) {
        radix @ 2..=36 => radix as u32,
        radix => return Err(Error::argument(format!("invalid radix {radix}"))),
    };
    let string = |text: &[u8]| heap.string_in_range(text, Encoding::US_ASCII, CodeRange::Ascii);
    if let Some(number) = this.as_fixnum() {
        return Ok(string(fixnum_text(&mut [0; 65], number, radix)));
    }
    let mut text = Vec::with_capacity(64);
    write_integer(&mut text, this, radix);
    Ok(string(&text))
}

/// Lends the shortest text that reads back as `number`.
#[inline]
pub fn with_float_text<R>(number: f64, read: impl FnOnce(&str) -> R) -> R {
    if number == 0.0 || (1e-4..1e15).contains(&number.abs()) || number.abs() >= 1e15 && number.fract().abs() > 0.0 {
        return read(zmij::Buffer::new().format_finite(number));
    }
    if !number.is_finite() {
        return read(if number.is_nan() { "NaN" } else { &"-Infinity"[usize::from(number > 0.0)..] });
    }
    let scientific = format!("{number:e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let fraction = if mantissa.contains('.') { "" } else { ".0" };
    read(&format!("{mantissa}{fraction}e{:+03}", exponent.parse::<i32>().unwrap_or_default()))
}

pub fn float_to_s(number: f64) -> String {
    with_float_text(number, str::to_owned)
}

pub fn write_float(out: &mut Vec<u8>, number: f64) {
    with_float_text(number, |text| out.extend_from_slice(text.as_bytes()));
}

#[method(Float, "to_s" | "inspect", allocates)]
fn to_s(heap: &Heap, this: f64) -> Str {
    with_float_text(this, |text| heap.ascii(text))
}
