//! Intervals of signed words, and arithmetic on them. A result that may wrap is the full interval.

use crate::ir::IntOp;
use crate::layout::tag::{FIXNUM_MAX, FIXNUM_MIN};

/// Never empty.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const FULL: Self = Self::new(i64::MIN, i64::MAX);
    pub const FIXNUM: Self = Self::new(FIXNUM_MIN, FIXNUM_MAX);
    pub const LENGTH: Self = Self::unsigned(32);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self::new(0, ((1u64 << bits) - 1) as i64)
    }

    fn spanning(corners: &[i128]) -> Option<Self> {
        Some(Self::new((*corners.iter().min()?).try_into().ok()?, (*corners.iter().max()?).try_into().ok()?))
    }

    pub const fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub const fn is_natural(self) -> bool {
        self.low >= 0
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Where they do not meet the code is unreachable, and any answer will do.
    pub fn intersection(self, other: Self) -> Self {
        let low = self.low.max(other.low).min(self.high);
        Self::new(low, self.high.min(other.high).max(low))
    }

    /// Moves the bounds that have grown beyond `old` out to the next round figure, of those after the first `skip`.
    pub fn widened(self, old: Self, skip: usize) -> Self {
        const LOWS: [i64; 4] = [0, -1, -(1 << 32), FIXNUM_MIN];
        const HIGHS: [i64; 4] = [0, u32::MAX as i64, 1 << 32, FIXNUM_MAX];
        let low = LOWS.into_iter().skip(skip).find(|&bound| bound <= self.low).unwrap_or(i64::MIN);
        let high = HIGHS.into_iter().skip(skip).find(|&bound| bound >= self.high).unwrap_or(i64::MAX);
        Self::new(if self.low < old.low { low } else { old.low }, if self.high > old.high { high } else { old.high })
    }

    /// The result of an operation that is monotonic in each operand, unless it may wrap.
    fn at_corners(self, other: Self, op: impl Fn(i128, i128) -> i128) -> Option<Self> {
        let corners = [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        Self::spanning(&corners.map(|(a, b)| op(a.into(), b.into())))
    }

    pub fn sum(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.checked_add(other.low)?, self.high.checked_add(other.high)?))
    }

    pub fn difference(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.checked_sub(other.high)?, self.high.checked_sub(other.low)?))
    }

    pub fn product(self, other: Self) -> Option<Self> {
        self.at_corners(other, |a, b| a * b)
    }

    pub fn magnitude(self) -> Option<Self> {
        let high = self.low.checked_abs()?.max(self.high.checked_abs()?);
        Some(Self::new(self.low.max(-self.high).max(0), high))
    }

    /// The smallest interval around both that bit operations cannot leave.
    fn bit_hull(self, other: Self) -> Self {
        let both = self.union(other);
        let mask = (u64::MAX >> 1 >> (both.high.max(!both.low).leading_zeros() - 1)) as i64;
        Self::new(if both.is_natural() { 0 } else { !mask }, mask)
    }

    pub fn apply(op: IntOp, a: Self, b: Self) -> Self {
        let counts = if b.is_within(Self::unsigned(6)) { b } else { Self::unsigned(6) };
        let result = match op {
            IntOp::Add => a.sum(b),
            IntOp::Sub => a.difference(b),
            IntOp::Mul => a.product(b),
            IntOp::FloorDiv | IntOp::UnsignedDiv if b.is_natural() && (op == IntOp::FloorDiv || a.is_natural()) => {
                a.at_corners(b, |a, b| a.div_euclid(b.max(1)))
            }
            IntOp::FloorDiv => a.magnitude().map(|size| Self::new(-size.high, size.high)),
            IntOp::FloorMod | IntOp::UnsignedMod if b.is_natural() => {
                Some(Self::new(0, (b.high - 1).max(0).min(if a.is_natural() { a.high } else { i64::MAX })))
            }
            IntOp::FloorMod => Some(b.union(Self::new(0, 0))),
            IntOp::And if a.is_natural() || b.is_natural() => [a, b]
                .into_iter()
                .filter(|side| side.is_natural())
                .map(|side| side.high)
                .min()
                .map(|high| Self::new(0, high)),
            IntOp::And | IntOp::Or | IntOp::Xor => Some(a.bit_hull(b)),
            IntOp::Shl => a.at_corners(counts, |a, count| a << count),
            IntOp::UnsignedShr if !a.is_natural() => (counts.low > 0).then(|| Self::unsigned(64 - counts.low as u32)),
            IntOp::Shr | IntOp::UnsignedShr => a.at_corners(counts, |a, count| a >> count),
            IntOp::Min => a.at_corners(b, i128::min),
            IntOp::Max => a.at_corners(b, i128::max),
            IntOp::UnsignedDiv | IntOp::UnsignedMod => None,
        };
        result.unwrap_or(Self::FULL)
    }
}
