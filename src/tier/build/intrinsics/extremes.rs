//! `[a, b].max` and `[a, b].min` of numbers.

use super::Builder;
use crate::heap::ClassId;
use crate::iseq::ArrayMethod;
use crate::sym;
use crate::tier::build::Trust;
use rutile_jit::ir::{Comparison, FloatUnary, IntOp, Op, Type, ValueId};

impl Builder<'_> {
    pub(in super::super) fn extreme(&mut self, method: ArrayMethod, count: usize) -> Option<ValueId> {
        let seen = self.slot().seen.get().receiver();
        let likely = (0..count).fold(Type::NEVER, |all, depth| all.union(self.likely_type(self.peek(depth), seen)));
        let is_max = method == ArrayMethod::Max;
        let is_numeric = count > 0 && likely.is_subtype_of(Type::FIXNUM_OR_FLOAT) && self.trust() > Trust::Wary;
        let methods = [
            (ClassId::ARRAY, if is_max { sym!("max") } else { sym!("min") }),
            (ClassId::INTEGER, sym!("<=>")),
            (ClassId::FLOAT, sym!("<=>")),
        ];
        if !is_numeric || !methods.into_iter().all(|(class, name)| self.relies_on(class, name)) {
            return None;
        }
        let values = self.pop_many(count);
        if likely == Type::FIXNUM {
            let numbers: Vec<_> = values.into_iter().map(|value| self.unbox_int(value)).collect();
            let op = Op::Int(if is_max { IntOp::Max } else { IntOp::Min });
            let best = numbers.into_iter().reduce(|best, next| self.op(op, &[best, next]))?;
            return Some(self.box_int(best));
        }
        let numbers: Vec<_> = values.into_iter().map(|value| self.ordered_number(value, likely)).collect();
        let comparison = Op::FloatCompare(if is_max { Comparison::Greater } else { Comparison::Less });
        let (value, number) = numbers.into_iter().reduce(|best, next| {
            let is_better = self.op(comparison, &[next.1, best.1]);
            (self.op(Op::Select, &[is_better, next.0, best.0]), self.op(Op::Select, &[is_better, next.1, best.1]))
        })?;
        Some(if likely == Type::FLOAT { self.op(Op::BoxFloat, &[number]) } else { value })
    }

    /// A number, and a float that orders as it does.
    fn ordered_number(&mut self, value: ValueId, likely: Type) -> (ValueId, ValueId) {
        let value = self.guard(value, likely);
        let number = self.as_machine_float(value, likely);
        let magnitude = self.op(Op::FloatUnary(FloatUnary::Abs), &[number]);
        // Both rule out NaN; the second also an Integer that the float has rounded.
        let (comparison, bound) = match self.ty(value) {
            Type::FLOAT => (Comparison::LessOrEqual, f64::INFINITY),
            _ => (Comparison::Less, (1_u64 << f64::MANTISSA_DIGITS) as f64),
        };
        self.check_float(magnitude, comparison, bound);
        (value, number)
    }
}
