//! Long multiplication as a convolution of 16-bit digits, by a floating-point Fourier transform.
//!
//! The result is exact. By Percival's bound, a convolution of `N` points is off by less than about `18 log2(N)` units of
//! 2^-53 times the norms of its inputs. With digits of at most 2^15 either way and 2^13 points, that is under 1/4.

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};
use std::sync::{Arc, OnceLock};

/// The sizes of transform. A point holds two digits, which are half a word.
const POINTS: [usize; 11] = [256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 6144, 8192];

/// The most words that the two factors may have together. Signed digits take one more.
pub const MAX_WORDS: usize = POINTS[POINTS.len() - 1] / 2 - 1;

struct Transform {
    fft: Arc<dyn Fft<f64>>,
    /// Make the product wrap round from the real parts into the imaginary ones, which halves the points.
    weights: Vec<Complex64>,
}

impl Transform {
    fn for_words(words: usize) -> &'static Self {
        static ALL: [OnceLock<Transform>; POINTS.len()] = [const { OnceLock::new() }; _];
        let index = POINTS.partition_point(|&points| points / 2 <= words);
        ALL[index].get_or_init(|| {
            let points = POINTS[index];
            let weight = |at| Complex64::cis(std::f64::consts::FRAC_PI_2 * at as f64 / points as f64);
            Self { fft: FftPlanner::new().plan_fft_forward(points), weights: (0..points).map(weight).collect() }
        })
    }

    fn spectrum(&self, words: &[u64], scratch: &mut [Complex64]) -> Vec<Complex64> {
        let mut digits = Vec::with_capacity(2 * self.weights.len());
        // A digit with its top bit set counts as negative, and lends one to the next.
        let mut lent = 0;
        digits.extend(words.iter().chain(&[0]).flat_map(|&word| {
            let loans = word << 1 | std::mem::replace(&mut lent, word >> 63);
            [0, 16, 32, 48].map(|shift| i32::from((word >> shift) as i16) + (loans >> shift & 1) as i32)
        }));
        digits.resize(2 * self.weights.len(), 0);
        let (low, high) = digits.split_at(self.weights.len());
        let point = |((&low, &high), weight): ((&i32, &i32), _)| Complex64::new(low.into(), high.into()) * weight;
        let mut points: Vec<_> = low.iter().zip(high).zip(&self.weights).map(point).collect();
        self.fft.process_with_scratch(&mut points, scratch);
        points
    }
}

/// For magnitudes below 2^51.
#[inline(always)]
fn nearest(number: f64) -> i64 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (number + SHIFT).to_bits() as i64 - SHIFT.to_bits() as i64
}

pub fn product(a: &[u64], b: &[u64]) -> Vec<u64> {
    let transform = Transform::for_words(a.len() + b.len());
    let scratch = &mut vec![Complex64::ZERO; transform.fft.get_inplace_scratch_len()];
    let mut points = transform.spectrum(a, scratch);
    // Between two conjugations, the forward transform is the inverse one.
    let scale = 1.0 / points.len() as f64;
    let times = |a: Complex64, b: Complex64| (a * b).conj() * scale;
    if std::ptr::eq(a, b) {
        points.iter_mut().for_each(|point| *point = times(*point, *point));
    } else {
        points.iter_mut().zip(transform.spectrum(b, scratch)).for_each(|(point, other)| *point = times(*point, other));
    }
    transform.fft.process_with_scratch(&mut points, scratch);
    points.iter_mut().zip(&transform.weights).for_each(|(point, weight)| *point = (*point * weight).conj());

    let (groups, mut carry) = (points.as_chunks::<4>().0, 0_i128);
    let word = |digits: [f64; 4]| {
        let [d0, d1, d2, d3] = digits.map(nearest);
        let sum = carry + i128::from(d0 + (d1 << 16)) + (i128::from(d2 + (d3 << 16)) << 32);
        carry = sum >> 64;
        sum as u64
    };
    let low = groups.iter().map(|group| group.map(|point| point.re));
    let high = groups.iter().map(|group| group.map(|point| point.im));
    let mut words: Vec<_> = low.chain(high).map(word).collect();
    words.truncate(a.len() + b.len());
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use dashu_int::UBig;

    /// The largest digits, all alike or by turns, make the largest sums and errors.
    #[test]
    fn extreme_digits_multiply_exactly_at_every_size() {
        let patterns = [0x7fff_7fff_7fff_7fff, 0x8000_8000_8000_8000, 0x7fff_8000_7fff_8000, u64::MAX];
        for (points, pattern) in POINTS.into_iter().flat_map(|points| patterns.map(|pattern| (points, pattern))) {
            let words = vec![pattern; points / 2 - 1];
            for (a, b) in
                [words.split_at(points / 4), words.split_at(1), (&words[..points / 4 - 1], &words[..points / 4 - 1])]
            {
                assert_eq!(UBig::from_words(&product(a, b)), UBig::from_words(a) * UBig::from_words(b));
            }
        }
    }
}
