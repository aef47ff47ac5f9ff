//! Rules for machine integers. Constants go to the right, and comparisons become `Less` or `Equal`, perhaps negated.

use super::Simplifier;
use crate::ir::{Comparison, IntOp, Op, ValueId};
use crate::passes::bits::{FIXNUM_BITS, significant_bits};

impl Simplifier<'_, '_> {
    pub(super) fn with_constant(&mut self, op: IntOp, a: ValueId, constant: i64) -> ValueId {
        let constant = self.unit.int(constant);
        self.emit(Op::Int(op), &[a, constant])
    }

    pub(super) fn int(&mut self, op: IntOp, a: ValueId, b: ValueId) -> Option<ValueId> {
        use IntOp::{
            Add, And, FloorDiv, FloorMod, Max, Min, Mul, Or, Shl, Shr, Sub, UnsignedDiv, UnsignedMod, UnsignedShr, Xor,
        };
        let commutes = matches!(op, Add | Mul | And | Or | Xor | Min | Max);
        let Some(constant) = self.unit.as_int(b) else {
            let (left, right) = (self.unit.root(a), self.unit.root(b));
            return match op {
                Sub | Xor if left == right => Some(self.unit.int(0)),
                And | Or | Min | Max if left == right => Some(a),
                Mul if self.op(b) == Op::Int(Shl) && self.unit.as_int(self.arg(b, 0)) == Some(1) => {
                    Some(self.emit(Op::Int(Shl), &[a, self.arg(b, 1)]))
                }
                _ if commutes && self.unit[left].op.is_constant() => Some(self.emit(Op::Int(op), &[b, a])),
                _ => None,
            };
        };
        let is_power_of_two = constant > 0 && constant.count_ones() == 1;
        let exponent = constant.trailing_zeros().into();
        Some(match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr | UnsignedShr, 0) | (Mul | FloorDiv | UnsignedDiv, 1) | (And, -1) => a,
            (Mul | And, 0) => b,
            (Sub, _) => self.with_constant(Add, a, constant.wrapping_neg()),
            (FloorDiv, _) if is_power_of_two => self.with_constant(Shr, a, exponent),
            (UnsignedDiv, _) if is_power_of_two => self.with_constant(UnsignedShr, a, exponent),
            (FloorMod | UnsignedMod, _) if is_power_of_two => self.with_constant(And, a, constant - 1),
            (And, _) if constant.trailing_ones() >= significant_bits(self.unit, a) => a,
            _ if commutes && self.op(a) == Op::Int(op) && self.unit[self.arg(a, 1)].op.is_constant() => {
                let both = self.emit(Op::Int(op), &[self.arg(a, 1), b]);
                self.emit(Op::Int(op), &[self.arg(a, 0), both])
            }
            _ => return None,
        })
    }

    pub(super) fn checked_mul(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        match (self.unit.as_int(a), self.unit.as_int(b)) {
            (_, Some(0)) => Some(b),
            (_, Some(1)) => Some(self.emit(Op::GuardFixnumRange, &[a])),
            (Some(_), None) => Some(self.emit(Op::CheckedMul, &[b, a])),
            _ => None,
        }
    }

    pub(super) fn int_compare(&mut self, comparison: Comparison, a: ValueId, b: ValueId) -> Option<ValueId> {
        let (less, equal) = (Op::IntCompare(Comparison::Less), Op::IntCompare(Comparison::Equal));
        let opposite = match comparison {
            Comparison::NotEqual => self.emit(equal, &[a, b]),
            Comparison::LessOrEqual => self.emit(less, &[b, a]),
            Comparison::GreaterOrEqual => self.emit(less, &[a, b]),
            Comparison::Greater => return Some(self.emit(less, &[b, a])),
            _ if self.unit.root(a) == self.unit.root(b) => {
                return Some(self.unit.bool(comparison == Comparison::Equal));
            }
            Comparison::Equal if self.unit[a].op.is_constant() => return Some(self.emit(equal, &[b, a])),
            Comparison::Equal | Comparison::Less => {
                let test = Op::IntCompare(comparison);
                return match (self.unclamped(a, b), self.unclamped(b, a)) {
                    (Some(a), _) => Some(self.emit(test, &[a, b])),
                    (_, Some(b)) => Some(self.emit(test, &[a, b])),
                    _ => self.test_both_arms(test, &[a, b]),
                };
            }
        };
        Some(self.emit(Op::Not, &[opposite]))
    }

    /// The operand of a clamp, such as `<=>` has, that cannot change how it compares with the constant.
    fn unclamped(&self, clamped: ValueId, constant: ValueId) -> Option<ValueId> {
        let (Op::Int(op @ (IntOp::Min | IntOp::Max)), Some(constant)) = (self.op(clamped), self.unit.as_int(constant))
        else {
            return None;
        };
        let bound = self.unit.as_int(self.arg(clamped, 1))?;
        (if op == IntOp::Min { bound > constant } else { bound < constant }).then(|| self.arg(clamped, 0))
    }

    pub(super) fn is_in_fixnum_range(&self, number: ValueId) -> bool {
        let op = self.unit[number].op;
        matches!(op, Op::UnboxInt | Op::GuardFixnumRange | Op::CheckedMul | Op::FloatToInt)
            || significant_bits(self.unit, number) <= FIXNUM_BITS
    }
}
