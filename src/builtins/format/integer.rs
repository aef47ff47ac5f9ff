//! `%d`, `%x`, `%o` and `%b`.

use super::{Output, Style};
use crate::builtins::numeric;
use crate::builtins::prelude::*;
use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

/// Writes digits at the end of `buffer`, and answers where they start.
#[inline(always)]
pub(super) fn write_digits<const RADIX: u64>(buffer: &mut [u8], mut number: u64) -> usize {
    let mut at = buffer.len();
    loop {
        at -= 1;
        buffer[at] = b"0123456789abcdef"[(number % RADIX) as usize];
        number /= RADIX;
        if number == 0 {
            return at;
        }
    }
}

/// The two's complement of a negative number, with one leading digit of all ones.
fn complement(number: &IBig, radix: u32) -> Vec<u8> {
    let bits_each = radix.ilog2() as usize;
    let digits = (-number - IBig::ONE).unsigned_abs().bit_len().div_ceil(bits_each) + 1;
    (number + (IBig::ONE << (digits * bits_each))).in_radix(radix as u8).to_string().into()
}

#[inline]
pub(super) fn write(vm: &mut Vm, text: Str, style: &Style, kind: u8, value: Value) -> Result<()> {
    let integer = if value.is_fixnum() { value } else { numeric::to_integer(vm, value)? };
    let (radix, prefix): (u32, &[u8]) = match kind {
        b'x' => (16, b"0x"),
        b'X' => (16, b"0X"),
        b'o' => (8, b"0"),
        b'b' => (2, b"0b"),
        b'B' => (2, b"0B"),
        _ => (10, b""),
    };
    let is_signed = radix == 10 || style.plus || style.space;
    let (mut short, mut long) = ([0; 64], Vec::new());
    let (is_negative, digits) = match integer.as_fixnum() {
        Some(number) if is_signed || number >= 0 => {
            let write = match radix {
                10 => write_digits::<10>,
                16 => write_digits::<16>,
                8 => write_digits::<8>,
                _ => write_digits::<2>,
            };
            let start = write(&mut short, number.unsigned_abs());
            (number < 0, &mut short[start..])
        }
        _ => {
            let number = integer.as_ibig().unwrap_or_default();
            let is_negative = number < IBig::ZERO;
            long.extend(if is_negative && !is_signed {
                complement(&number, radix)
            } else {
                number.unsigned_abs().in_radix(radix as u8).to_string().into()
            });
            (is_negative, &mut long[..])
        }
    };
    if kind == b'X' {
        digits.make_ascii_uppercase();
    }
    let (dots, filler): (&[u8], u8) = if is_negative && !is_signed { (b"..", digits[0]) } else { (b"", b'0') };
    let is_zero = digits == b"0";
    let digits =
        if is_zero && style.precision == Some(0) && !(style.alternate && radix == 8) { &[][..] } else { digits };
    let leading = style.precision.unwrap_or(0).saturating_sub(digits.len() + dots.len());
    let has_prefix = style.alternate && !is_zero && !(radix == 8 && (leading > 0 || !dots.is_empty()));
    let parts = [style.sign(is_negative && is_signed), if has_prefix { prefix } else { b"" }, dots];
    let style = Style { zeros: style.zeros && style.precision.is_none(), ..*style };
    Output { heap: vm, text }.number(&style, parts, (filler, leading), digits);
    Ok(())
}
