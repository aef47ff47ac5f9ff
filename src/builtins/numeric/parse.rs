//! Reading numbers from text. A strict reading takes all of the text or fails; a lenient one takes what it can.

use super::arithmetic::{self, ONE, ZERO, multiply};
use crate::builtins::prelude::*;
use smallvec::SmallVec;

type Digits = SmallVec<u8, 64>;

/// What a byte stands for as a digit, with no branch on whether it is a letter.
#[inline(always)]
pub fn digit_value(byte: u8, radix: u32) -> Option<u32> {
    static VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0_u8);
        while byte < 128 {
            if let Some(value) = (byte as char).to_digit(36) {
                values[byte as usize] = value as u8;
            }
            byte += 1;
        }
        values
    };
    Some(VALUES[usize::from(byte)].into()).filter(|&value| value < radix)
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a [u8]);

impl Scanner<'_> {
    #[inline]
    fn take(&mut self, choices: &[u8]) -> Option<u8> {
        let byte = self.0.first().copied().filter(|byte| choices.contains(byte))?;
        self.0 = &self.0[1..];
        Some(byte)
    }

    #[inline]
    fn skip_space(&mut self) {
        while let [b' ' | b'\t'..=b'\r', rest @ ..] = self.0 {
            self.0 = rest;
        }
    }

    fn is_finished(mut self) -> bool {
        self.skip_space();
        self.0.is_empty()
    }

    /// Whether the sign that it took, if any, was a minus.
    #[inline]
    fn sign(&mut self) -> bool {
        self.take(b"+-") == Some(b'-')
    }

    /// Takes digits, which single underscores may separate. Answers how many.
    #[inline(always)]
    fn digits(&mut self, radix: u32, mut each: impl FnMut(u8, u32)) -> usize {
        let (text, mut at, mut underscores) = (self.0, 0, 0);
        let digit_at = |at: usize| digit_value(*text.get(at)?, radix);
        loop {
            while let Some(digit) = digit_at(at) {
                each(text[at], digit);
                at += 1;
            }
            if at == 0 || text.get(at) != Some(&b'_') || digit_at(at + 1).is_none() {
                self.0 = &text[at..];
                return at - underscores;
            }
            (at, underscores) = (at + 1, underscores + 1);
        }
    }

    #[inline]
    fn integer(&mut self, heap: &Heap, radix: u32, negative: bool) -> Option<Value> {
        let (mut again, mut number) = (*self, 0_i64);
        let count =
            self.digits(radix, |_, digit| number = number.wrapping_mul(radix.into()).wrapping_add(digit.into()));
        if count <= if radix <= 10 { 18 } else { 11 } {
            return (count > 0).then(|| Value::fixnum(if negative { -number } else { number }));
        }
        let (mut values, mut at): (Digits, _) = (smallvec::from_elem(0, count), 0);
        let places = &mut values[..];
        again.digits(radix, |_, digit| (places[at], at) = (digit as u8, at + 1));
        Some(heap.integer_from_words(negative, super::long::from_digits(&values, radix).as_words()))
    }

    /// Takes an exponent only if it is complete.
    fn exponent(&mut self, markers: &[u8]) -> Option<i64> {
        let (mut ahead, mut exponent) = (*self, 0_i64);
        ahead.take(markers)?;
        let negative = ahead.sign();
        if ahead.digits(10, |_, digit| exponent = (exponent * 10 + i64::from(digit)).min(1 << 40)) == 0 {
            return None;
        }
        *self = ahead;
        Some(if negative { -exponent } else { exponent })
    }

    /// An unsigned number with an optional fraction and exponent.
    fn decimal(&mut self) -> Option<Decimal> {
        let (mut ahead, mut digits) = (*self, Digits::new());
        ahead.digits(10, |byte, _| digits.push(byte));
        let has_point = ahead.take(b".").is_some();
        let places = if has_point { ahead.digits(10, |byte, _| digits.push(byte)) } else { 0 };
        if digits.is_empty() {
            return None;
        }
        let exponent = ahead.exponent(b"eE");
        *self = ahead;
        Some(Decimal {
            digits,
            exponent: exponent.unwrap_or(0) - places as i64,
            is_float: has_point || exponent.is_some(),
        })
    }

    /// What follows `0x`.
    fn hexadecimal_float(&mut self) -> Option<f64> {
        let (mut mantissa, mut scale) = (0_u64, 0_i64);
        let mut push = |_, digit: u32| match mantissa >> 60 {
            0 => mantissa = mantissa << 4 | u64::from(digit),
            _ => (mantissa, scale) = (mantissa | u64::from(digit != 0), scale + 4),
        };
        let whole = self.digits(16, &mut push);
        let places = if self.take(b".").is_some() { self.digits(16, &mut push) } else { 0 };
        let exponent = self.exponent(b"pP").unwrap_or(0) + scale - 4 * places as i64;
        (whole + places > 0).then(|| arithmetic::scale_by_power_of_two(mantissa as f64, exponent))
    }

    /// A part of a complex number: an Integer, a Float or a Rational.
    fn real(&mut self, heap: &Heap) -> Result<Option<Value>> {
        let mut ahead = *self;
        let negative = ahead.sign();
        let Some(decimal) = ahead.decimal() else { return Ok(None) };
        *self = ahead;
        if ahead.take(b"/").is_some()
            && let Some(divisor) = ahead.integer(heap, 10, negative)
        {
            *self = ahead;
            let (numerator, denominator) = decimal.fraction(heap)?;
            return super::rational(heap, numerator, multiply(heap, denominator, divisor)).map(Some);
        }
        if decimal.is_float {
            return Ok(Some(heap.float(if negative { -decimal.to_float() } else { decimal.to_float() })));
        }
        Ok(Scanner(&decimal.digits).integer(heap, 10, negative))
    }

    /// A number that ends in the imaginary unit, which may stand alone.
    fn imaginary(&mut self, heap: &Heap) -> Result<Option<Value>> {
        let mut ahead = *self;
        let number = ahead.real(heap)?.unwrap_or_else(|| Value::fixnum(if ahead.sign() { -1 } else { 1 }));
        Ok(ahead.take(b"ijIJ").map(|_| {
            *self = ahead;
            number
        }))
    }
}

/// `digits * 10**exponent`
struct Decimal {
    digits: Digits,
    exponent: i64,
    is_float: bool,
}

impl Decimal {
    fn to_float(&self) -> f64 {
        if let (..=15, Ok(places @ ..=18)) = (self.digits.len(), u32::try_from(-self.exponent)) {
            // Both are exact, so the one division rounds correctly.
            let whole = self.digits.iter().fold(0, |whole, digit| whole * 10 + i64::from(digit - b'0'));
            return whole as f64 / 10_i64.pow(places) as f64;
        }
        let mut text = Digits::from(&self.digits[..]);
        text.push(b'e');
        text.extend_from_slice_copy(super::text::fixnum_text(&mut [0; 65], self.exponent, 10));
        String::from_utf8_lossy(&text).parse().unwrap_or_default()
    }

    fn fraction(&self, heap: &Heap) -> Result<(Value, Value)> {
        let whole = Scanner(&self.digits).integer(heap, 10, false).unwrap_or(ZERO);
        let scale = arithmetic::power(heap, Value::fixnum(10), Value::fixnum(self.exponent.abs()))?;
        Ok(if self.exponent < 0 { (whole, scale) } else { (multiply(heap, whole, scale), ONE) })
    }
}

/// `radix` is in `2..=36`, or 0 to go by the prefix. A lenient reading of no number is zero.
#[inline]
pub fn parse_integer(heap: &Heap, bytes: &[u8], radix: u32, strict: bool) -> Option<Value> {
    parse_prefixed_integer(heap, bytes, if radix == 0 { 10 } else { radix }, radix == 0, strict)
}

/// With `obeys_prefix`, a prefix overrides `radix`; otherwise only the prefix of `radix` is allowed.
#[inline]
pub(super) fn parse_prefixed_integer(
    heap: &Heap,
    bytes: &[u8],
    mut radix: u32,
    obeys_prefix: bool,
    strict: bool,
) -> Option<Value> {
    let mut scanner = Scanner(bytes);
    scanner.skip_space();
    let negative = scanner.sign();
    if let [b'0', letter, rest @ ..] = scanner.0 {
        let named = match letter.to_ascii_lowercase() {
            b'b' => Some(2),
            b'o' => Some(8),
            b'd' => Some(10),
            b'x' => Some(16),
            _ => None,
        };
        match named {
            Some(named) if obeys_prefix || named == radix => (scanner.0, radix) = (rest, named),
            None if obeys_prefix => radix = 8,
            _ => {}
        }
    }
    let number = scanner.integer(heap, radix, negative);
    if strict { number.filter(|_| scanner.is_finished()) } else { number.or(Some(ZERO)) }
}

/// The usual case, `-123.45`, in which the digits and their scale are exact, so that one division rounds correctly.
#[inline]
fn short_decimal(bytes: &[u8]) -> Option<f64> {
    let digits = bytes.trim_prefix(b"-");
    let digits = digits.trim_suffix(b"\n");
    if digits.len() > 15 || !digits.last()?.is_ascii_digit() {
        return None;
    }
    let (mut whole, mut scale) = (0_i64, 0_i64);
    for &byte in digits {
        match byte {
            b'0'..=b'9' => (whole, scale) = (whole * 10 + i64::from(byte - b'0'), scale * 10),
            b'.' if scale == 0 => scale = 1,
            _ => return None,
        }
    }
    let magnitude = whole as f64 / scale.max(1) as f64;
    Some(if bytes[0] == b'-' { -magnitude } else { magnitude })
}

/// A lenient reading of no number is zero.
pub fn parse_float(bytes: &[u8], strict: bool) -> Option<f64> {
    if let Some(number) = short_decimal(bytes) {
        return Some(number);
    }
    let mut scanner = Scanner(bytes);
    scanner.skip_space();
    let negative = scanner.sign();
    let magnitude = match scanner.0 {
        [b'0', b'x' | b'X', rest @ ..] if strict => {
            scanner.0 = rest;
            scanner.hexadecimal_float()
        }
        _ => scanner.decimal().map(|decimal| decimal.to_float()),
    };
    let number = magnitude.map(|magnitude| if negative { -magnitude } else { magnitude });
    if strict { number.filter(|_| scanner.is_finished()) } else { number.or(Some(0.0)) }
}

/// `None` if a strict reading fails.
pub(super) fn parse_rational(heap: &Heap, bytes: &[u8], strict: bool) -> Result<Option<Value>> {
    let mut scanner = Scanner(bytes);
    scanner.skip_space();
    let negative = scanner.sign();
    let Some(dividend) = scanner.decimal() else {
        return if strict { Ok(None) } else { super::rational(heap, ZERO, ONE).map(Some) };
    };
    let (mut numerator, mut denominator) = dividend.fraction(heap)?;
    let mut ahead = scanner;
    if ahead.take(b"/").is_some()
        && let Some(divisor) = ahead.decimal()
    {
        let (above, below) = divisor.fraction(heap)?;
        (scanner, numerator, denominator) =
            (ahead, multiply(heap, numerator, below), multiply(heap, denominator, above));
    }
    if strict && !scanner.is_finished() {
        return Ok(None);
    }
    super::rational(heap, if negative { arithmetic::negate(heap, numerator) } else { numerator }, denominator).map(Some)
}

/// The two parts, and whether they are polar. `None` if a strict reading fails.
pub(super) fn parse_complex(heap: &Heap, bytes: &[u8], strict: bool) -> Result<Option<(Value, Value, bool)>> {
    let mut scanner = Scanner(bytes);
    scanner.skip_space();
    let parts = if let Some(imaginary) = scanner.imaginary(heap)? {
        (ZERO, imaginary, false)
    } else if let Some(first) = scanner.real(heap)? {
        let is_polar = scanner.take(b"@").is_some();
        let second = match scanner.0 {
            _ if is_polar => scanner.real(heap)?,
            [b'+' | b'-', ..] => scanner.imaginary(heap)?,
            _ => Some(ZERO),
        };
        if strict && second.is_none() {
            return Ok(None);
        }
        (first, second.unwrap_or(ZERO), is_polar)
    } else {
        return Ok((!strict).then_some((ZERO, ZERO, false)));
    };
    Ok((!strict || scanner.is_finished()).then_some(parts))
}
