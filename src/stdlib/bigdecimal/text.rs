//! Decimals to and from text and Floats.

use super::decimal::{Category, Decimal};
use crate::builtins::numeric::{parse_integer, write_integer};
use crate::builtins::prelude::*;

/// The digits that a Float holds.
pub const FLOAT_DIGITS: i64 = 16;

fn take_sign(text: &mut &[u8]) -> bool {
    let sign = text.first().copied().filter(|sign| b"+-".contains(sign));
    *text = &text[usize::from(sign.is_some())..];
    sign == Some(b'-')
}

/// Moves digits, with single underscores between them, from the start of `text`. Answers how many.
fn take_digits(text: &mut &[u8], digits: &mut Vec<u8>) -> usize {
    let start = digits.len();
    loop {
        match **text {
            [digit @ b'0'..=b'9', ref rest @ ..] => {
                digits.push(digit);
                *text = rest;
            }
            [b'_', b'0'..=b'9', ..] if digits.len() > start => *text = &text[1..],
            _ => return digits.len() - start,
        }
    }
}

fn take_exponent(text: &mut &[u8]) -> Option<i128> {
    let [b'e' | b'E' | b'd' | b'D', ref rest @ ..] = **text else { return None };
    let (mut rest, mut digits) = (rest, Vec::new());
    let sign = if take_sign(&mut rest) { -1 } else { 1 };
    (take_digits(&mut rest, &mut digits) > 0).then(|| {
        *text = rest;
        sign * digits.iter().fold(0, |number, digit| (number * 10 + i128::from(digit - b'0')).min(1 << 100))
    })
}

/// The number at the start of the text, or a zero, and whether the text was just a number.
pub fn parse(heap: &Heap, text: &[u8]) -> Result<(Decimal, bool)> {
    let mut text = text.trim_ascii();
    if text == b"NaN" {
        return Ok((Decimal::NAN, true));
    }
    let is_negative = take_sign(&mut text);
    if text == b"Infinity" {
        return Ok((Decimal::infinity(is_negative), true));
    }
    let (mut digits, mut decimals) = (Vec::with_capacity(text.len()), 0);
    take_digits(&mut text, &mut digits);
    if let Some(rest) = text.strip_prefix(b".") {
        text = rest;
        decimals = take_digits(&mut text, &mut digits);
    } else if text == b"_" {
        text = b"";
    }
    let exponent = take_exponent(&mut text).unwrap_or(0) - decimals as i128;
    let number = parse_integer(heap, &digits, 10, false).unwrap_or(Value::fixnum(0));
    Ok((Decimal::new(heap, is_negative, number, exponent)?, text.is_empty() && !digits.is_empty()))
}

/// With a precision of 0, the shortest digits that give the Float back, cut to those that any Float holds.
pub fn from_float(heap: &Heap, number: f64, precision: i64) -> Result<Decimal> {
    if !number.is_finite() {
        return Ok(if number.is_nan() { Decimal::NAN } else { Decimal::infinity(number < 0.0) });
    }
    let text = match precision {
        0 => zmij::Buffer::new().format_finite(number).to_owned(),
        1..=FLOAT_DIGITS => {
            let settled = crate::builtins::format::settle_tie(number.abs(), |_| precision as i32).copysign(number);
            format!("{settled:.*e}", precision as usize - 1)
        }
        _ => return Err(Error::argument("precision too large.")),
    };
    parse(heap, text.as_bytes())?.0.round_to(heap, FLOAT_DIGITS, super::decimal::Rounding::Down)
}

pub fn to_float(number: Decimal) -> f64 {
    let size = match number.category {
        Category::NotANumber => f64::NAN,
        Category::Infinite => f64::INFINITY,
        _ => format!("{}e{}", significant_digits(number), number.exponent).parse().unwrap_or(f64::NAN),
    };
    if number.is_negative { -size } else { size }
}

pub fn significant_digits(number: Decimal) -> String {
    match number.category {
        Category::NotANumber => "NaN".into(),
        Category::Infinite => "Infinity".into(),
        _ => {
            let mut digits = Vec::new();
            write_integer(&mut digits, number.digits, 10);
            String::from_utf8(digits).unwrap_or_default()
        }
    }
}

/// What the argument of `to_s` asks for.
#[derive(Default)]
pub struct Format {
    /// Stands before a positive number.
    plus: Option<char>,
    /// How many digits stand between spaces; 0 for no spaces.
    group: usize,
    is_plain: bool,
}

impl Format {
    pub fn in_groups(group: usize) -> Self {
        Self { group, ..Self::default() }
    }

    pub fn parse(text: &[u8]) -> Self {
        let plus = text.first().filter(|sign| b"+ ".contains(sign)).map(|&sign| char::from(sign));
        let mut format = Self { plus, ..Self::default() };
        for &letter in text.iter().skip(usize::from(plus.is_some())).filter(|letter| !letter.is_ascii_whitespace()) {
            if !letter.is_ascii_digit() {
                format.is_plain = letter.eq_ignore_ascii_case(&b'F');
                break;
            }
            format.group = format.group.saturating_mul(10).saturating_add((letter - b'0').into());
        }
        format
    }

    /// Groups are counted from the point.
    fn write_digits(&self, out: &mut String, digits: &str, is_whole_part: bool) {
        for (index, digit) in digits.char_indices() {
            let from_point = if is_whole_part { digits.len() - index } else { index };
            if index > 0 && from_point.checked_rem(self.group) == Some(0) {
                out.push(' ');
            }
            out.push(digit);
        }
    }

    pub fn apply(&self, heap: &Heap, number: Decimal) -> Result<String> {
        let sign = if number.is_negative { Some('-') } else { self.plus.filter(|_| !number.is_nan()) };
        let (mut out, digits) = (String::from_iter(sign), significant_digits(number));
        let point = number.exponent + digits.len() as i64;
        if !number.is_finite() {
            out += &digits;
        } else if self.is_plain || number.is_zero() {
            heap.check_size(point.unsigned_abs() as usize, 4)?;
            let (leading, trailing) = ((1 - point).max(0) as usize, (number.exponent + 1).max(0) as usize);
            let padded = ["0".repeat(leading), digits, "0".repeat(trailing)].concat();
            let (whole, fraction) = padded.split_at(point.max(1) as usize);
            self.write_digits(&mut out, whole, true);
            out.push('.');
            self.write_digits(&mut out, fraction, false);
        } else {
            out += "0.";
            self.write_digits(&mut out, &digits, false);
            out += &format!("e{point}");
        }
        Ok(out)
    }
}
