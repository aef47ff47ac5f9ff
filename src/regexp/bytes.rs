//! Sets of bytes, and the loop that skips over their members.

use std::ops::{BitAnd, BitOr, Sub};

/// Stands for the end of the text among the bytes that can come next.
pub const END: usize = 256;

/// The byte at `at`, or [`END`].
#[inline(always)]
pub fn symbol_at(text: &[u8], at: usize) -> usize {
    text.get(at).map_or(END, |&byte| byte.into())
}

/// A set of bytes that may also hold [`END`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet([u64; 5]);

impl ByteSet {
    pub const EMPTY: ByteSet = ByteSet([0; 5]);
    pub const ASCII: ByteSet = ByteSet([!0, !0, 0, 0, 0]);
    pub const HIGH: ByteSet = ByteSet([0, 0, !0, !0, 0]);
    pub const CONTINUATIONS: ByteSet = ByteSet([0, 0, !0, 0, 0]);
    pub const BYTES: ByteSet = ByteSet([!0, !0, !0, !0, 0]);
    pub const AT_END: ByteSet = ByteSet([0, 0, 0, 0, 1]);
    pub const LINE_END: ByteSet = ByteSet([1 << b'\n', 0, 0, 0, 1]);

    pub fn range(low: u8, high: u8) -> ByteSet {
        let below = |limit: usize, word: usize| !u64::MAX.unbounded_shl(limit.saturating_sub(word * 64) as u32);
        ByteSet(std::array::from_fn(|word| below(usize::from(high) + 1, word) & !below(low.into(), word)))
    }

    /// The bytes that equal `value` under `mask`, which clears one bit at most.
    pub fn masked(value: u8, mask: u8) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        for byte in [value, value | !mask] {
            set.0[usize::from(byte / 64)] |= 1 << (byte % 64);
        }
        set
    }

    #[inline(always)]
    pub fn contains(&self, symbol: usize) -> bool {
        self.0[symbol / 64] >> (symbol % 64) & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    pub fn symbols(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(index, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
                word &= word - 1;
                Some(index * 64 + bit)
            })
        })
    }

    /// The runs of consecutive bytes, as inclusive bounds.
    fn runs(self) -> impl Iterator<Item = (usize, usize)> {
        let set = (self & ByteSet::BYTES).0;
        let carry = |word: usize| word.checked_sub(1).map_or(0, |before| set[before] >> 63);
        let mut edges = ByteSet(std::array::from_fn(|word| set[word] ^ (set[word] << 1 | carry(word)))).symbols();
        std::iter::from_fn(move || Some((edges.next()?, edges.next()? - 1)))
    }
}

impl BitOr for ByteSet {
    type Output = ByteSet;

    fn bitor(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for ByteSet {
    type Output = ByteSet;

    fn bitand(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl Sub for ByteSet {
    type Output = ByteSet;

    fn sub(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }
}

/// A set of bytes prepared for testing one byte or skipping many.
#[derive(Debug)]
pub struct Scanner {
    table: [bool; 256],
    vector: Option<vector::Ranges>,
}

impl Scanner {
    pub fn new(set: ByteSet) -> Scanner {
        let mut table = [false; 256];
        let mut runs: smallvec::SmallVec<(u8, u8), 8> = smallvec::SmallVec::new();
        for (low, high) in set.runs() {
            table[low..=high].fill(true);
            runs.push((low as u8, high as u8));
        }
        // Byte arithmetic wraps, so the two ends of a negated class are one range.
        if let [(0, high), .., (low, 0xFF)] = runs[..] {
            runs[0] = (low, high);
            runs.pop();
        }
        Scanner { table, vector: vector::Ranges::new(&runs) }
    }

    pub fn is_vectorized(&self) -> bool {
        self.vector.is_some()
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.table[usize::from(byte)]
    }

    /// The first position from `at` whose byte is not in the set, or the end.
    #[inline(always)]
    pub fn skip(&self, text: &[u8], mut at: usize) -> usize {
        if let (Some(ranges), Some(tail)) = (&self.vector, text.last_chunk()) {
            // Sixteen bytes at once also spares the mispredicted branch that ends a byte loop.
            while let Some(chunk) = text.get(at..).and_then(<[u8]>::first_chunk) {
                let strangers = ranges.strangers(chunk);
                if strangers != 0 {
                    return at + strangers.trailing_zeros() as usize;
                }
                at += 16;
            }
            let already_seen = at + 16 - text.len();
            return at + ((ranges.strangers(tail) | 1 << 16) >> already_seen).trailing_zeros() as usize;
        }
        while text.get(at).is_some_and(|&byte| self.contains(byte)) {
            at += 1;
        }
        at
    }
}

#[cfg(target_arch = "x86_64")]
mod vector {
    use std::arch::x86_64::{
        __m128i, _mm_add_epi8, _mm_and_si128, _mm_cmpgt_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8,
    };

    /// Up to four ranges of bytes, each as a shift that moves it to the bottom of the signed bytes, and its top there.
    #[derive(Debug)]
    pub struct Ranges([(__m128i, __m128i); 4]);

    impl Ranges {
        pub fn new(runs: &[(u8, u8)]) -> Option<Ranges> {
            (1..=4).contains(&runs.len()).then(|| {
                Ranges(std::array::from_fn(|index| {
                    let (low, high) = runs[index.min(runs.len() - 1)];
                    let shift = 0x80_u8.wrapping_sub(low);
                    // SAFETY: these need SSE2, which every x86-64 processor has.
                    unsafe { (_mm_set1_epi8(shift as i8), _mm_set1_epi8(high.wrapping_add(shift) as i8)) }
                }))
            })
        }

        /// A bit for each byte of `chunk` that is in no range.
        #[inline(always)]
        pub fn strangers(&self, chunk: &[u8; 16]) -> u32 {
            // SAFETY: SSE2 is always there, and the unaligned load reads exactly the sixteen bytes of `chunk`.
            unsafe {
                let bytes = _mm_loadu_si128(chunk.as_ptr().cast());
                let outside = |index: usize| _mm_cmpgt_epi8(_mm_add_epi8(bytes, self.0[index].0), self.0[index].1);
                let all = _mm_and_si128(_mm_and_si128(outside(0), outside(1)), _mm_and_si128(outside(2), outside(3)));
                _mm_movemask_epi8(all) as u32
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod vector {
    /// Other processors use the table alone.
    #[derive(Debug)]
    pub enum Ranges {}

    impl Ranges {
        pub fn new(_: &[(u8, u8)]) -> Option<Ranges> {
            None
        }

        pub fn strangers(&self, _: &[u8; 16]) -> u32 {
            match *self {}
        }
    }
}
