//! Long multiplication on processors that multiply eight pairs of 52-bit digits at once.

/// The most words that the shorter factor may have, so that a column's sum fits in 64 bits.
pub const MAX_WORDS: usize = 1024;

/// From the longer and the shorter factor to their product.
type Multiplier = fn(&[u64], &[u64]) -> Vec<u64>;

#[cfg(not(target_arch = "x86_64"))]
pub fn multiplier() -> Option<Multiplier> {
    None
}

/// `None` unless this processor has the instructions.
#[cfg(target_arch = "x86_64")]
pub fn multiplier() -> Option<Multiplier> {
    // SAFETY: the feature, which implies AVX-512F, has just been found.
    is_x86_feature_detected!("avx512ifma").then_some(|long, short| unsafe { ifma::product(long, short) })
}

#[cfg(target_arch = "x86_64")]
mod ifma {
    use std::arch::x86_64::{
        __m512i, _mm512_loadu_epi64, _mm512_madd52hi_epu64, _mm512_madd52lo_epu64, _mm512_set1_epi64,
        _mm512_setzero_si512,
    };

    const BITS: usize = 52;
    const MASK: u64 = (1 << BITS) - 1;
    /// Sixteen digits are thirteen words.
    const GROUP: (usize, usize) = (16, 13);
    /// The columns that are summed together, in four vectors.
    const BAND: usize = 32;

    /// The digits, between two margins of zeros.
    #[inline(always)]
    fn digits_of(words: &[u64], margin: usize) -> Vec<u64> {
        let count = (words.len() * 64).div_ceil(BITS);
        let mut digits = vec![0; count + 2 * margin + GROUP.0];
        for (group, words) in digits[margin..].as_chunks_mut::<{ GROUP.0 }>().0.iter_mut().zip(words.chunks(GROUP.1)) {
            let mut padded = [0; GROUP.1 + 1];
            padded[..words.len()].copy_from_slice(words);
            *group = std::array::from_fn(|index| {
                let (word, shift) = (index * BITS / 64, index * BITS % 64);
                ((u128::from(padded[word + 1]) << 64 | u128::from(padded[word])) >> shift) as u64 & MASK
            });
        }
        digits.truncate(count + 2 * margin);
        digits
    }

    #[inline(always)]
    fn words_of(digits: &[u64; GROUP.0]) -> [u64; GROUP.1] {
        std::array::from_fn(|index| {
            let (first, shift) = (index * 64 / BITS, index * 64 % BITS);
            let digit = |offset: usize| u128::from(digits.get(first + offset).copied().unwrap_or(0)) << (offset * BITS);
            ((digit(0) | digit(1) | digit(2)) >> shift) as u64
        })
    }

    #[target_feature(enable = "avx512f,avx512ifma")]
    pub fn product(long: &[u64], short: &[u64]) -> Vec<u64> {
        let mut words = Vec::with_capacity(long.len() + short.len() + 3 * GROUP.1);
        let (long, short) = (digits_of(long, BAND), digits_of(short, 0));
        let (length, mut carry) = (long.len() - 2 * BAND, 0);
        for column in (0..length + short.len()).step_by(BAND) {
            let mut sums = [[_mm512_setzero_si512(); BAND / 8]; 2];
            for row in column.saturating_sub(length)..short.len().min(column + BAND) {
                let (factor, digits) = (_mm512_set1_epi64(short[row] as i64), &long[BAND + column - row..][..BAND]);
                for (at, lanes) in digits.as_chunks::<8>().0.iter().enumerate() {
                    // SAFETY: the load reads exactly these eight words.
                    let lanes = unsafe { _mm512_loadu_epi64(lanes.as_ptr().cast()) };
                    sums[0][at] = _mm512_madd52lo_epu64(sums[0][at], factor, lanes);
                    sums[1][at] = _mm512_madd52hi_epu64(sums[1][at], factor, lanes);
                }
            }
            // SAFETY: a vector is eight words, and any bits are valid in both.
            let [mut low, high] = unsafe { std::mem::transmute::<[[__m512i; BAND / 8]; 2], [[u64; BAND]; 2]>(sums) };
            for (digit, high) in low.iter_mut().zip(high) {
                let sum = *digit + carry;
                (*digit, carry) = (sum & MASK, (sum >> BITS) + high);
            }
            low.as_chunks().0.iter().for_each(|group| words.extend_from_slice(&words_of(group)));
        }
        words
    }
}
