//! Rules for floats. None changes a result, not even the sign of a zero.

use super::Simplifier;
use crate::ir::{FloatOp, Op, Type, ValueId};

const MANTISSA: u64 = (1 << 52) - 1;

impl Simplifier<'_, '_> {
    pub(super) fn float(&mut self, op: FloatOp, a: ValueId, b: ValueId) -> Option<ValueId> {
        let Op::FloatConst(bits) = self.op(b) else {
            let commutes = matches!(op, FloatOp::Add | FloatOp::Mul) && self.op(a).is_constant();
            return commutes.then(|| self.emit(Op::Float(op), &[b, a]));
        };
        let number = f64::from_bits(bits);
        match op {
            FloatOp::Mul if number == 1.0 => Some(a),
            // Only a power of two has an exact reciprocal.
            FloatOp::Div if bits & MANTISSA == 0 && number.is_normal() && number.recip().is_normal() => {
                let reciprocal = self.unit.float(number.recip());
                Some(self.emit(Op::Float(FloatOp::Mul), &[a, reciprocal]))
            }
            _ => None,
        }
    }

    pub(super) fn number_to_float(&mut self, value: ValueId) -> Option<ValueId> {
        let ty = self.type_of(value);
        if ty.is_subtype_of(Type::FLOAT) {
            let float = self.narrowed(value);
            Some(self.emit(Op::UnboxFloat, &[float]))
        } else if ty == Type::FIXNUM {
            let number = self.unbox_fixnum(value);
            Some(self.emit(Op::IntToFloat, &[number]))
        } else {
            None
        }
    }
}
