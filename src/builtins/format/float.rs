//! `%f`, `%e`, `%g` and `%a`. Every digit is exact, but for the last of a number that is all but a tie.

use super::integer::write_digits;
use super::{Output, Style};
use crate::builtins::numeric;
use crate::builtins::prelude::*;
use dashu_int::ops::UnsignedAbs;
use dashu_int::{IBig, UBig};

/// No Float has more digits than this after its point, and `format!` takes no precision much larger.
const MOST_DIGITS: usize = 1100;
const FRACTION_BITS: u32 = 52;

/// CRuby finds this many digits in floating point.
const QUICK_DIGITS: i32 = 14;

/// CRuby rounds half to even whatever its floating-point error cannot tell from a tie: 2.675, which is just short of
/// one, gives 2.68. For such a number this answers the rounded one; for any other, the number itself.
///
/// `digits` tells the significant digits that are wanted from the power of ten of the first.
pub fn settle_tie(magnitude: f64, digits: impl FnOnce(i32) -> i32) -> f64 {
    if !(1e-200..1e200).contains(&magnitude) {
        return magnitude;
    }
    let exponent = magnitude.log10().floor() as i32;
    let digits = digits(exponent);
    if !(1..=QUICK_DIGITS).contains(&digits) {
        return magnitude;
    }
    // Scale and take digits in CRuby's steps, since their errors decide what counts as a tie.
    let size = exponent.unsigned_abs();
    let small = 10_f64.powi((size & 15) as i32);
    let large = (4..).zip([1e16, 1e32, 1e64, 1e128]).filter(|(bit, _)| size >> bit & 1 == 1).map(|(_, power)| power);
    let roundings = 2 + (size >> 4).count_ones();
    let multiply = |product, power| product * power;
    let mut rest =
        if exponent > 0 { magnitude / large.fold(small, multiply) } else { large.fold(magnitude * small, multiply) };
    let error = (f64::from(roundings) * rest + 7.0) * f64::EPSILON * 10_f64.powi(digits - 1);
    let mut kept = 0;
    for _ in 0..digits {
        kept = kept * 10 + rest as u64;
        rest = rest.fract() * 10.0;
    }
    if (rest / 10.0 - 0.5).abs() > error {
        return magnitude;
    }
    (kept + kept % 2) as f64 * 10_f64.powi(exponent + 1 - digits)
}

/// Spares most numbers the work of `settle_tie`.
#[inline]
fn settle_fixed(magnitude: f64, places: usize) -> f64 {
    let places = places.min(MOST_DIGITS) as i32;
    let scaled = magnitude * 10_f64.powi(places);
    let is_far_from_tie = (scaled - (scaled as u64) as f64 - 0.5).abs() > scaled * 1e-14;
    if is_far_from_tie && scaled < 1e15 { magnitude } else { settle_tie(magnitude, |exponent| exponent + 1 + places) }
}

/// `magnitude * 10**precision`, rounded half to even, if native arithmetic can hold it.
#[inline]
fn scaled(magnitude: f64, precision: usize) -> Option<u64> {
    let bits = magnitude.to_bits();
    let shift = 1075_u32.checked_sub((bits >> FRACTION_BITS) as u32).filter(|&shift| shift > 0)?;
    let power = 10_u64.checked_pow(precision as u32)?;
    if shift >= 128 {
        return Some(0);
    }
    let product = u128::from(bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS) * u128::from(power);
    let is_odd = product >> shift & 1;
    ((product + (1 << (shift - 1)) - 1 + is_odd) >> shift).try_into().ok()
}

/// The digits of `number`, with a point before the last `places` of them.
#[inline]
fn with_point(buffer: &mut [u8; 24], number: u64, places: usize) -> &[u8] {
    *buffer = [b'0'; 24];
    let (last, point) = (buffer.len() - 1, buffer.len() - 1 - places);
    let start = write_digits::<10>(&mut buffer[..last], number).min(point - 1);
    for at in (point..last).rev() {
        buffer[at + 1] = buffer[at];
    }
    buffer[point] = b'.';
    &buffer[start..last + usize::from(places > 0)]
}

fn fixed(magnitude: f64, precision: usize) -> Vec<u8> {
    if let Some(scaled) = scaled(magnitude, precision) {
        return with_point(&mut [0; 24], scaled, precision).into();
    }
    (format!("{magnitude:.*}", precision.min(MOST_DIGITS)) + &"0".repeat(precision.saturating_sub(MOST_DIGITS))).into()
}

/// The digits, with a point after the first, and the exponent.
fn scientific(magnitude: f64, precision: usize) -> (Vec<u8>, i64) {
    // The guess is right if it leaves as many digits as are wanted, and they were not rounded up to that.
    let guess = magnitude.log10().floor().clamp(-999.0, 999.0) as i64;
    if let Ok(places) = usize::try_from(precision as i64 - guess)
        && let Some(scaled @ 1..) = scaled(magnitude, places)
        && scaled.ilog10() as usize == precision
        && (scaled > 10_u64.pow(precision as u32) || guess >= 0 && magnitude >= 10_u64.pow(guess as u32) as f64)
    {
        return (with_point(&mut [0; 24], scaled, precision).into(), guess);
    }
    let text = format!("{magnitude:.*e}", precision.min(MOST_DIGITS));
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    ((digits.to_owned() + &"0".repeat(precision.saturating_sub(MOST_DIGITS))).into(), exponent.parse().unwrap_or(0))
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (Vec<u8>, i64) {
    let (normal, bias) =
        if magnitude.is_subnormal() { (magnitude * 2_f64.powi(64), 1023 + 64) } else { (magnitude, 1023) };
    let (mut mantissa, mut exponent) = match normal.to_bits() {
        0 => (0, 0),
        bits => (bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS, (bits >> FRACTION_BITS) as i64 - bias),
    };
    if let Some(precision @ ..13) = precision {
        let dropped = FRACTION_BITS as usize - 4 * precision;
        mantissa = (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped << dropped;
        if mantissa >> FRACTION_BITS == 2 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let all = format!("{mantissa:014x}");
    let fraction = all[1..].trim_end_matches('0');
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    (format!("{}.{fraction}{zeros}", &all[..1]).trim_end_matches('.').into(), exponent)
}

fn render(magnitude: f64, style: &Style, kind: u8) -> Vec<u8> {
    let precision = style.precision.unwrap_or(6);
    let digits = precision.min(MOST_DIGITS) as i32;
    let magnitude = match kind {
        b'f' => settle_fixed(magnitude, precision),
        b'e' => settle_tie(magnitude, |_| digits + 1),
        b'g' => settle_tie(magnitude, |_| digits.max(1)),
        _ => magnitude,
    };
    let with_exponent = |(digits, exponent)| (digits, Some(exponent));
    let (mut text, exponent) = match kind {
        b'f' => (fixed(magnitude, precision), None),
        b'e' => with_exponent(scientific(magnitude, precision)),
        b'a' => with_exponent(hexadecimal(magnitude, style.precision)),
        _ => match scientific(magnitude, precision.max(1) - 1) {
            (_, exponent @ -4..) if exponent < precision.max(1) as i64 => {
                (fixed(magnitude, (precision.max(1) as i64 - 1 - exponent) as usize), None)
            }
            parts => with_exponent(parts),
        },
    };
    match (text.contains(&b'.'), style.alternate) {
        (false, true) => text.push(b'.'),
        (true, false) if kind == b'g' => {
            while text.pop_if(|last| *last == b'0').is_some() {}
            text.pop_if(|last| *last == b'.');
        }
        _ => {}
    }
    if let Some(exponent) = exponent {
        let (letter, least_digits) = if kind == b'a' { (b'p', 1) } else { (b'e', 2) };
        let mut digits = [b'0'; 4];
        let start = write_digits::<10>(&mut digits, exponent.unsigned_abs()).min(digits.len() - least_digits);
        text.extend([letter, if exponent < 0 { b'-' } else { b'+' }].iter().chain(&digits[start..]));
    }
    text
}

/// `%f` of an Integer or a Rational, which never passes through a Float.
fn write_exact(out: Output, style: &Style, numerator: &IBig, denominator: &UBig) {
    let precision = style.precision.unwrap_or(6);
    // An Integer's places are all zeros, however many are asked for.
    let computed = if denominator.is_one() { 0 } else { precision };
    let scaled = (numerator.unsigned_abs() * UBig::from(10_u8).pow(computed) + (denominator >> 1)) / denominator;
    let mut digits = scaled.to_string();
    digits.extend(std::iter::repeat_n('0', precision - computed));
    digits.insert_str(0, &"0".repeat((precision + 1).saturating_sub(digits.len())));
    if precision > 0 {
        digits.insert(digits.len() - precision, '.');
    }
    out.number(style, [style.sign(*numerator < IBig::ZERO), b"", b""], (b'0', 0), digits.as_bytes());
}

fn as_fraction(vm: &mut Vm, value: Value) -> Result<Option<(IBig, IBig)>> {
    if value.is_integer() || vm.find_core_class(sym!("Rational")) != Some(vm.class_of(value)) {
        return Ok(value.as_ibig().map(|number| (number, IBig::ONE)));
    }
    Ok(vm.call(value, sym!("numerator"), &[])?.as_ibig().zip(vm.call(value, sym!("denominator"), &[])?.as_ibig()))
}

#[inline]
pub(super) fn write(vm: &mut Vm, text: Str, style: &Style, kind: u8, value: Value) -> Result<()> {
    let number = match (value.as_float(), value.as_fixnum()) {
        (Some(number), _) => number,
        (_, Some(small)) if small.unsigned_abs() < 1 << FRACTION_BITS && !style.alternate => small as f64,
        _ => match if kind == b'f' { as_fraction(vm, value)? } else { None } {
            Some((numerator, denominator)) => {
                write_exact(Output { heap: vm, text }, style, &numerator, &denominator.unsigned_abs());
                return Ok(());
            }
            None => numeric::to_float(vm, value)?,
        },
    };
    let (out, sign) = (Output { heap: vm, text }, style.sign(number.is_sign_negative() && !number.is_nan()));
    if !number.is_finite() {
        out.number(
            &Style { zeros: false, ..*style },
            [sign, b"", b""],
            (b' ', 0),
            if number.is_nan() { b"NaN" } else { b"Inf" },
        );
    } else if let (b'f', precision @ 1..) = (kind, style.precision.unwrap_or(6))
        && let Some(scaled) = scaled(settle_fixed(number.abs(), precision), precision)
    {
        out.number(style, [sign, b"", b""], (b'0', 0), with_point(&mut [0; 24], scaled, precision));
    } else {
        let mut digits = render(number.abs(), style, kind.to_ascii_lowercase());
        if kind.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        let prefix: &[u8] = match kind {
            b'a' => b"0x",
            b'A' => b"0X",
            _ => b"",
        };
        out.number(style, [sign, prefix, b""], (b'0', 0), &digits);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn native_scaling_rounds_as_std_does(whole in 0_u32.., halvings in 0_i32..90, precision in 1_usize..9) {
            let number = f64::from(whole) / 2_f64.powi(halvings);
            let expected = format!("{number:.precision$}").replace('.', "").parse().ok();
            prop_assert_eq!(super::scaled(number, precision), expected);
            let (digits, exponent) = super::scientific(number, precision);
            prop_assert_eq!(format!("{}e{exponent}", digits.escape_ascii()), format!("{number:.precision$e}"));
        }
    }
}
