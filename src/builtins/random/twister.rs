//! The MT19937 generator of Matsumoto and Nishimura, drawn from in the same order as CRuby does.

pub const WORDS: usize = 624;
const OFFSET: usize = 397;

#[derive(Clone, PartialEq)]
pub struct Twister {
    pub state: [u32; WORDS],
    /// The next word to hand out.
    pub index: usize,
}

impl Twister {
    /// `key` is the seed's magnitude, least significant word first, and not empty.
    pub fn new(key: &[u32]) -> Self {
        let mut state = [if key.len() == 1 { key[0] } else { 19_650_218 }; WORDS];
        let spread = |previous: u32, factor: u32| (previous ^ previous >> 30).wrapping_mul(factor);
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        if key.len() > 1 {
            // CRuby takes a highest word of 1 for a guard, and leaves it out.
            let key = key.trim_suffix(&[1]);
            let (mut at, keyed_rounds) = (1, WORDS.max(key.len()));
            for round in 0..keyed_rounds + WORDS - 1 {
                state[at] = if round < keyed_rounds {
                    let word = round % key.len();
                    (state[at] ^ spread(state[at - 1], 1_664_525)).wrapping_add(key[word]).wrapping_add(word as u32)
                } else {
                    (state[at] ^ spread(state[at - 1], 1_566_083_941)).wrapping_sub(at as u32)
                };
                at += 1;
                if at == WORDS {
                    (state[0], at) = (state[WORDS - 1], 1);
                }
            }
            state[0] = 1 << 31;
        }
        Self { state, index: WORDS }
    }

    #[inline(never)]
    fn refill(&mut self) {
        let twist =
            |high: u32, low: u32| (high & 1 << 31 | low & !(1 << 31)) >> 1 ^ (low & 1).wrapping_neg() & 0x9908_b0df;
        let state = &mut self.state;
        for at in 0..WORDS - OFFSET {
            state[at] = state[at + OFFSET] ^ twist(state[at], state[at + 1]);
        }
        for at in WORDS - OFFSET..WORDS - 1 {
            state[at] = state[at + OFFSET - WORDS] ^ twist(state[at], state[at + 1]);
        }
        state[WORDS - 1] = state[OFFSET - 1] ^ twist(state[WORDS - 1], state[0]);
        self.index = 0;
    }

    #[inline(always)]
    pub fn word(&mut self) -> u32 {
        if self.index >= WORDS {
            self.refill();
        }
        let mut word = self.state[self.index];
        self.index += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// In `0.0...1.0`, or in `0.0..1.0` if inclusive.
    #[inline]
    pub fn fraction(&mut self, inclusive: bool) -> f64 {
        let (high, low) = (u64::from(self.word()), u64::from(self.word()));
        let units = if inclusive {
            ((u128::from(high << 32 | low) * (1 << 53 | 1)) >> 64) as u64
        } else {
            high >> 5 << 26 | low >> 6
        };
        units as i64 as f64 / (1_u64 << 53) as f64
    }

    /// In `0..=most`.
    #[inline]
    pub fn up_to(&mut self, most: u64) -> u64 {
        if most == 0 {
            return 0;
        }
        let mask = u64::MAX >> most.leading_zeros();
        loop {
            let high = if mask >> 32 == 0 { 0 } else { u64::from(self.word()) << 32 & mask };
            if high <= most {
                let number = high | u64::from(self.word()) & mask;
                if number <= most {
                    return number;
                }
            }
        }
    }

    /// As `up_to`, for words that run from least to most significant and do not end in zero.
    pub fn words_up_to(&mut self, most: &[u32]) -> Vec<u32> {
        let mut words = vec![0; most.len()];
        'draw: loop {
            let mut is_at_limit = true;
            for (at, &limit) in most.iter().enumerate().rev() {
                words[at] = self.word()
                    & if at + 1 == most.len() { u32::MAX >> limit.leading_zeros().min(31) } else { u32::MAX };
                if is_at_limit && words[at] > limit {
                    continue 'draw;
                }
                is_at_limit &= words[at] == limit;
            }
            return words;
        }
    }
}
