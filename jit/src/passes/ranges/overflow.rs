//! Which overflow checks are needed at all.
//!
//! A word holds the sum of two fixnums exactly, and an exit boxes it whatever its size. So a check may go if every use
//! is right for any word, as a comparison, an index check or a mask is, or comes where the number is known to fit.
//! All checks start as needless, and the walks of the analysis find the others.

use super::Analysis;
use super::interval::Interval;
use crate::ir::{IntOp, Op, ValueId};

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Check {
    /// The value has no `GuardFixnumRange`.
    #[default]
    Absent,
    Needless,
    Needed,
}

impl Analysis<'_, '_> {
    pub(super) fn check_operands(&mut self, user: ValueId) {
        // A box is looked through at its own uses.
        if matches!(self.unit[user].op, Op::BoxInt | Op::GuardFixnumRange) {
            return;
        }
        for index in 0..self.unit[user].args.len() {
            let operand = self.unit[user].args[index];
            if let Some(word) = self.unchecked(operand).filter(|_| !self.takes_any_word(user, index)) {
                self.need_check(word);
            }
        }
    }

    pub(super) fn require_fixnum(&mut self, operand: ValueId) {
        self.unchecked(operand).into_iter().for_each(|word| self.need_check(word));
    }

    /// The word in a value, if it may be out of range for want of its check.
    fn unchecked(&self, value: ValueId) -> Option<ValueId> {
        let source = self.unit.source(value);
        let word = self.unit.root(if source.op == Op::BoxInt { source.args[0] } else { value });
        let is_unchecked = self.checks[word] == Check::Needless;
        (is_unchecked && !self.known.interval(self.unit, word).is_within(Interval::FIXNUM)).then_some(word)
    }

    fn need_check(&mut self, word: ValueId) {
        self.checks[word] = Check::Needed;
        self.is_unsettled = true;
        // The walk is repeated, and until then should not spread a range that cannot be.
        self.known.learn(self.unit, word, Interval::FIXNUM);
    }

    fn takes_any_word(&self, user: ValueId, index: usize) -> bool {
        let inst = &self.unit[user];
        let Op::Int(op) = inst.op else {
            return matches!(inst.op, Op::IntCompare(_) | Op::GuardIndex | Op::CheckedMul);
        };
        let [a, b] = [0, 1].map(|index| self.known.interval(self.unit, inst.args[index]));
        let fits = Interval::apply(op, a, b).is_within(Interval::FIXNUM);
        match op {
            IntOp::Add => a.sum(b).is_some() && (fits || self.checks[user] != Check::Absent),
            IntOp::Sub => a.difference(b).is_some() && (fits || self.checks[user] != Check::Absent),
            IntOp::And | IntOp::Min | IntOp::Max => fits,
            IntOp::Shr | IntOp::FloorDiv | IntOp::FloorMod => fits && index == 0 && b.is_natural(),
            _ => false,
        }
    }
}
