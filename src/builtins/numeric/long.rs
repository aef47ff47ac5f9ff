//! Products, powers, quotients and digits of magnitudes that are dozens of words long or more.
//!
//! Each is divided until it is a matter of products, and those until they suit the vector unit or, on a
//! processor without one, a Fourier transform. `dashu` does the smallest pieces and the largest.

use super::text::DIGITS;
use super::{fourier_product, vector_product};
use dashu_int::UBig;
use dashu_int::ops::DivRem;

const KARATSUBA_WORDS: usize = 500;
const _: () = assert!(KARATSUBA_WORDS <= vector_product::MAX_WORDS);
/// Up to this length, digits are found word by word.
const PLAIN_WORDS: usize = 32;

/// The lengths of the shorter factor at which our own products beat `dashu`'s.
fn winning_words() -> std::ops::Range<usize> {
    if vector_product::multiplier().is_some() { 16..6000 } else { 176..10_000 }
}

fn length(number: &UBig) -> usize {
    number.as_words().len()
}

/// The upper and the lower part, with this many words in the lower.
fn split(words: &[u64], at: usize) -> (UBig, UBig) {
    let (low, high) = words.split_at(at.min(words.len()));
    (UBig::from_words(high), UBig::from_words(low))
}

pub fn product(a: &[u64], b: &[u64]) -> UBig {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    if !winning_words().contains(&short.len()) {
        return if std::ptr::eq(a, b) { UBig::from_words(a).sqr() } else { UBig::from_words(a) * UBig::from_words(b) };
    }
    match vector_product::multiplier() {
        Some(multiply) if short.len() < KARATSUBA_WORDS => return UBig::from_words(&multiply(long, short)),
        None if a.len() + b.len() <= fourier_product::MAX_WORDS => {
            return UBig::from_words(&fourier_product::product(a, b));
        }
        _ => {}
    }
    let half = long.len().div_ceil(2);
    if short.len() <= half {
        return (product(&long[half..], short) << (64 * half)) + product(&long[..half], short);
    }
    let ((a1, a0), (b1, b0)) = (split(long, half), split(short, half));
    let (high, low) = (times(&a1, &b1), times(&a0, &b0));
    let middle = times(&(a1 + a0), &(b1 + b0)) - &high - &low;
    (((high << (64 * half)) + middle) << (64 * half)) + low
}

fn times(a: &UBig, b: &UBig) -> UBig {
    product(a.as_words(), b.as_words())
}

/// `base` is not zero.
pub fn power(base: &UBig, exponent: usize) -> UBig {
    use dashu_int::ops::BitTest;
    if exponent < 2 || base.bit_len() * exponent < 2 * 64 * winning_words().start {
        return base.pow(exponent);
    }
    if let Some(twos @ 1..) = base.trailing_zeros() {
        return power(&(base >> twos), exponent) << (twos * exponent);
    }
    let root = power(base, exponent / 2);
    if exponent % 2 == 1 { times(&times(&root, &root), base) } else { times(&root, &root) }
}

/// `divisor` is not zero.
pub fn div_rem(dividend: UBig, divisor: &UBig) -> (UBig, UBig) {
    let quotient_words = length(&dividend).saturating_sub(length(divisor));
    if quotient_words.min(length(divisor)) < 2 * winning_words().start {
        return dividend.div_rem(divisor);
    }
    if let Some(ignored @ 1..) = length(divisor).checked_sub(quotient_words + 2) {
        // The upper words alone give the quotient, or one more.
        let ((high, low), (top, bottom)) = (split(dividend.as_words(), ignored), split(divisor.as_words(), ignored));
        let (quotient, rest) = div_rem(high, &top);
        let (rest, owed) = ((rest << (64 * ignored)) + low, times(&quotient, &bottom));
        return if rest >= owed { (quotient, rest - owed) } else { (quotient - UBig::ONE, rest + divisor - owed) };
    }
    let half = quotient_words / 2;
    let (high, low) = split(dividend.as_words(), half);
    let (upper, rest) = div_rem(high, divisor);
    let (lower, rest) = div_rem((rest << (64 * half)) + low, divisor);
    ((upper << (64 * half)) + lower, rest)
}

#[inline]
fn digits_per_word(radix: u64) -> usize {
    u64::MAX.ilog(radix) as usize
}

/// The powers of a radix at which numbers are divided: each has twice the digits of the one before. Only their odd
/// parts are kept, which are shorter; the rest is a shift.
struct Scales {
    radix: u32,
    per_word: usize,
    powers: Vec<UBig>,
    /// By level, for Barrett's division. Zero until it is wanted.
    reciprocals: Vec<UBig>,
}

impl Scales {
    fn new(radix: u32) -> Self {
        Self { radix, per_word: digits_per_word(radix.into()), powers: Vec::new(), reciprocals: Vec::new() }
    }

    fn digits(&self, level: usize) -> usize {
        (self.per_word * PLAIN_WORDS / 2) << level
    }

    fn twos(&self, level: usize) -> usize {
        self.digits(level) * self.radix.trailing_zeros() as usize
    }

    fn power(&mut self, level: usize) -> &UBig {
        while self.powers.len() <= level {
            let first = || UBig::from(self.radix >> self.radix.trailing_zeros()).pow(self.digits(0));
            self.powers.push(self.powers.last().map_or_else(first, |last| times(last, last)));
        }
        &self.powers[level]
    }

    fn divide(&mut self, number: UBig, level: usize) -> (UBig, UBig) {
        use dashu_int::ops::BitTest;
        let twos = self.twos(level);
        let (low, high) = number.split_bits(twos);
        let most_words = (2 * self.power(level).bit_len() + twos).div_ceil(64);
        let (quotient, rest) = self.divide_by_odd_part(high, level, most_words);
        (quotient, rest << twos | low)
    }

    /// Most numbers at this level have no more than `most_words`.
    fn divide_by_odd_part(&mut self, number: UBig, level: usize, most_words: usize) -> (UBig, UBig) {
        let (power, words) = (&self.powers[level], length(&self.powers[level]));
        // The top levels divide too seldom to pay for a reciprocal.
        let is_rare = level + 2 >= self.powers.len() || !(words..=most_words).contains(&length(&number));
        if is_rare || words < winning_words().start {
            return div_rem(number, power);
        }
        self.reciprocals.resize(self.powers.len(), UBig::ZERO);
        if self.reciprocals[level].is_zero() {
            self.reciprocals[level] = div_rem(UBig::ONE << (64 * most_words), power).0;
        }
        let estimate = product(&number.as_words()[words - 1..], self.reciprocals[level].as_words());
        let mut quotient = estimate >> (64 * (most_words - words + 1));
        let mut rest = number - times(&quotient, power);
        while rest >= *power {
            (quotient, rest) = (quotient + UBig::ONE, rest - power);
        }
        (quotient, rest)
    }

    fn write(&mut self, out: &mut Vec<u8>, number: UBig, width: usize) {
        if length(&number) <= PLAIN_WORDS {
            let start = out.len();
            write_plainly(out, number.as_words(), self.radix);
            out.splice(start..start, std::iter::repeat_n(b'0', width.saturating_sub(out.len() - start)));
            return;
        }
        let level = (length(&number) * 3 / 2 / PLAIN_WORDS).ilog2() as usize;
        let (high, low) = self.divide(number, level);
        self.write(out, high, width.saturating_sub(self.digits(level)));
        self.write(out, low, self.digits(level));
    }

    fn read(&mut self, digits: &[u8]) -> UBig {
        if digits.len() > self.digits(1) {
            let level = ((digits.len() - 1) / self.digits(0)).ilog2() as usize;
            let (high, low) = digits.split_at(digits.len() - self.digits(level));
            return (times(&self.read(high), self.power(level)) << self.twos(level)) + self.read(low);
        }
        let (radix, mut words) = (u64::from(self.radix), smallvec::SmallVec::<u64, PLAIN_WORDS>::new());
        let scale = radix.pow(self.per_word as u32);
        for chunk in digits.rchunks(self.per_word).rev() {
            let mut carry = chunk.iter().fold(0, |word, &digit| word * radix + u64::from(digit));
            words.iter_mut().for_each(|word| (*word, carry) = word.carrying_mul(scale, carry));
            words.push(carry);
        }
        UBig::from_words(&words)
    }
}

/// Divides two words, of which the upper is less than the divisor, by Möller and Granlund's reciprocal. The divisor has
/// its top bit set.
#[inline(always)]
fn divide_by_word(high: u64, low: u64, divisor: u64, reciprocal: u64) -> (u64, u64) {
    let estimate = (u128::from(reciprocal) * u128::from(high)).wrapping_add(u128::from(high) << 64 | u128::from(low));
    let quotient = ((estimate >> 64) as u64).wrapping_add(1);
    let rest = low.wrapping_sub(quotient.wrapping_mul(divisor));
    let excess = u64::from(rest > estimate as u64).wrapping_neg();
    let (quotient, rest) = (quotient.wrapping_add(excess), rest.wrapping_add(divisor & excess));
    if rest >= divisor { (quotient + 1, rest - divisor) } else { (quotient, rest) }
}

/// For up to [`PLAIN_WORDS`]. Zero has no digits.
fn write_plainly(out: &mut Vec<u8>, words: &[u64], radix: u32) {
    // Each sweep divides several times over, so that the processor has that many chains to work on.
    const DEPTH: usize = 4;
    #[inline(always)]
    fn write(out: &mut Vec<u8>, words: &[u64], radix: u64) {
        let per_word = digits_per_word(radix);
        let shift = radix.pow(per_word as u32).leading_zeros();
        let divisor = radix.pow(per_word as u32) << shift;
        let reciprocal = (u128::MAX / u128::from(divisor)) as u64;
        let (start, mut words) = (out.len(), smallvec::SmallVec::<u64, PLAIN_WORDS>::from(words));
        let mut chunks = smallvec::SmallVec::<[u64; DEPTH], { PLAIN_WORDS / 2 }>::new();
        while !words.is_empty() {
            let mut rests = [0; DEPTH];
            for word in words.iter_mut().rev() {
                for rest in &mut rests {
                    (*word, *rest) =
                        divide_by_word(*rest | *word >> 1 >> (63 - shift), *word << shift, divisor, reciprocal);
                }
            }
            words.truncate(words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
            chunks.push(rests);
        }
        for &rest in chunks.as_flattened().iter().rev().skip_while(|&&rest| rest == 0) {
            // As a fraction of one, rounded up, each multiplication carries the next digit out of it.
            let mut fraction = divide_by_word(rest, 0, divisor, reciprocal).0 + 1;
            out.extend((0..per_word).map(|_| {
                let digit;
                (fraction, digit) = fraction.carrying_mul(radix, 0);
                DIGITS[digit as usize]
            }));
        }
        let zeros = out[start..].iter().take_while(|&&digit| digit == b'0').count();
        out.drain(start..start + zeros);
    }
    if radix == 10 { write(out, words, 10) } else { write(out, words, radix.into()) }
}

/// `radix` is in `2..=36`, and the number is not zero.
pub fn write_digits(out: &mut Vec<u8>, words: &[u64], radix: u32) {
    if !matches!(radix, 2 | 4 | 16) {
        if words.len() <= PLAIN_WORDS {
            return write_plainly(out, words, radix);
        }
        return Scales::new(radix).write(out, UBig::from_words(words), 0);
    }
    let bits = radix.ilog2();
    for (index, &word) in words.iter().rev().enumerate() {
        let places = if index == 0 { (64 - word.leading_zeros()).div_ceil(bits) } else { 64 / bits };
        let digit = |place| DIGITS[(word >> (place * bits)) as usize & (radix as usize - 1) & 15];
        out.extend((0..places).rev().map(digit));
    }
}

/// From the values of digits, the most significant first.
pub fn from_digits(digits: &[u8], radix: u32) -> UBig {
    if !matches!(radix, 2 | 4 | 16) {
        return Scales::new(radix).read(digits);
    }
    let bits = radix.ilog2();
    let word = |chunk: &[u8]| chunk.iter().fold(0, |word, &digit| word << bits | u64::from(digit));
    UBig::from_words(&digits.rchunks(64 / bits as usize).map(word).collect::<smallvec::SmallVec<u64, 8>>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Runs of all ones and of zeros are what carries get wrong.
    fn magnitudes() -> impl Strategy<Value = UBig> {
        (prop_oneof![1..80_usize, 1..2600_usize], any::<u64>(), 0..4_u64).prop_map(|(length, seed, kind)| {
            let word = |at| match (kind, crate::vm::mix_hash(seed, at as u64).rotate_left(7)) {
                (0, _) => u64::MAX,
                (1, word) => [0, 0, u64::MAX, word][(word >> 20) as usize % 4],
                (_, word) => word,
            };
            UBig::from_words(&(0..length).map(word).collect::<Vec<_>>()) + UBig::from(kind.min(1))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(96) })]
        #[test]
        fn everything_agrees_with_dashu(a in magnitudes(), b in magnitudes(), radix in prop_oneof![Just(10), 2..=36_u32]) {
            let whole = times(&a, &b);
            prop_assert_eq!(&whole, &(&a * &b));
            prop_assert_eq!(power(&a, 3), a.pow(3));
            prop_assert_eq!(div_rem(a.clone(), &b), (&a).div_rem(&b));
            prop_assert_eq!(div_rem(whole - UBig::ONE, &b), (&a - UBig::ONE, &b - UBig::ONE));

            let mut text = Vec::new();
            write_digits(&mut text, a.as_words(), radix);
            prop_assert_eq!(&text, &a.in_radix(radix as u8).to_string().into_bytes());
            let values: Vec<u8> = text.iter().map(|&digit| char::from(digit).to_digit(36).unwrap() as u8).collect();
            prop_assert_eq!(from_digits(&values, radix), a);
        }
    }
}
