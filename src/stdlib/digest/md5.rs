//! MD5 (RFC 1321). Each step waits for the one before, so its speed is the length of that chain. The `md-5` crate lets
//! the compiler lengthen it, and is slower than CRuby for that.

use std::sync::LazyLock;

const BLOCK: usize = 64;
const SHIFTS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

static SINES: LazyLock<[u32; 64]> =
    LazyLock::new(|| std::array::from_fn(|step| ((step as f64 + 1.0).sin().abs() * 4_294_967_296.0) as u32));

#[derive(Clone)]
pub struct Md5 {
    state: [u32; 4],
    /// The bytes after the last whole block.
    pending: [u8; BLOCK],
    length: u64,
}

/// Keeps the compiler from merging what does not wait for the last step into what does.
#[inline(always)]
#[allow(asm_sub_register)]
fn early(mut word: u32) -> u32 {
    // SAFETY: it has no instructions.
    unsafe { std::arch::asm!("/* {0} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags)) };
    word
}

#[inline(always)]
fn round<const ROUND: usize>(
    [mut a, mut b, mut c, mut d]: [u32; 4],
    block: &[u8; BLOCK],
    sines: &[u32; 64],
) -> [u32; 4] {
    for step in 0..16 {
        let word = block.as_chunks().0[[step, 5 * step + 1, 3 * step + 5, 7 * step][ROUND] % 16];
        let sum = a.wrapping_add(sines[16 * ROUND + step]).wrapping_add(u32::from_le_bytes(word));
        let sum = match ROUND {
            0 => early(sum).wrapping_add(d ^ (b & early(c ^ d))),
            1 => early(sum.wrapping_add(c & !d)).wrapping_add(b & d),
            2 => early(sum).wrapping_add(b ^ early(c ^ d)),
            _ => early(sum).wrapping_add(c ^ (b | !d)),
        };
        (a, b, c, d) = (d, b.wrapping_add(sum.rotate_left(SHIFTS[ROUND][step % 4])), b, c);
    }
    [a, b, c, d]
}

fn compress(start: [u32; 4], blocks: &[[u8; BLOCK]]) -> [u32; 4] {
    let sines = &*SINES;
    blocks.iter().fold(start, |state, block| {
        let half = round::<1>(round::<0>(state, block, sines), block, sines);
        let mixed = round::<3>(round::<2>(half, block, sines), block, sines);
        std::array::from_fn(|index| state[index].wrapping_add(mixed[index]))
    })
}

impl Md5 {
    pub fn new() -> Self {
        Self { state: [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476], pending: [0; BLOCK], length: 0 }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        let filled = self.length as usize % BLOCK;
        self.length += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(BLOCK - filled));
        self.pending[filled..][..head.len()].copy_from_slice(head);
        if filled + head.len() == BLOCK {
            let (blocks, tail) = rest.as_chunks();
            self.state = compress(compress(self.state, &[self.pending]), blocks);
            self.pending[..tail.len()].copy_from_slice(tail);
        }
    }

    pub fn reset(&mut self) {
        *self = Self::new();
    }

    pub fn finalize_reset(&mut self) -> [u8; 16] {
        let (bits, zeroes) = (self.length.wrapping_mul(8), 55_usize.wrapping_sub(self.length as usize) % BLOCK);
        for part in [&[0x80], &[0; BLOCK][..zeroes], &bits.to_le_bytes()] {
            self.update(part);
        }
        let state = std::mem::replace(self, Self::new()).state;
        std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
    }
}

#[cfg(test)]
mod tests {
    use ::md5::Digest;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn agrees_with_the_crate(bytes in prop::collection::vec(any::<u8>(), 0..300), piece in 1..150_usize) {
            let mut hasher = super::Md5::new();
            bytes.chunks(piece).for_each(|chunk| hasher.update(chunk));
            prop_assert_eq!(&hasher.finalize_reset()[..], &::md5::Md5::digest(&bytes)[..]);
        }
    }
}
