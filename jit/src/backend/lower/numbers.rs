//! Arithmetic on unboxed integers and floats, and on Integers of any size.

use super::Lowering;
use super::test::Test;
use crate::ir::{FloatOp, FloatUnary, IntOp, IntUnary, IntegerOp, Type, ValueId};
use crate::layout::tag;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};

impl Lowering<'_, '_> {
    pub(super) fn int(&mut self, op: IntOp, left: ValueId, right: ValueId) -> Value {
        let (a, b) = (self.get(left), self.get(right));
        let constant = self.constant(right);
        match op {
            IntOp::Add => self.ins().iadd(a, b),
            // An addition can leave its operand alone on x86-64.
            IntOp::Sub => match constant {
                Some(number) => self.ins().iadd_imm_s(a, number.wrapping_neg()),
                None => self.ins().isub(a, b),
            },
            IntOp::Mul => match (self.constant(left), constant) {
                (_, Some(factor)) => self.multiply_by(a, factor),
                (Some(factor), None) => self.multiply_by(b, factor),
                (None, None) => self.ins().imul(a, b),
            },
            IntOp::FloorDiv => self.floor_divide(a, b, constant),
            IntOp::FloorMod => self.floor_modulo(a, b, constant),
            IntOp::UnsignedDiv => self.unsigned_divide(a, b, constant),
            IntOp::UnsignedMod => self.unsigned_modulo(a, b, constant),
            IntOp::And => self.ins().band(a, b),
            IntOp::Or => self.ins().bor(a, b),
            IntOp::Xor => self.ins().bxor(a, b),
            IntOp::Shl => self.ins().ishl(a, b),
            IntOp::Shr => self.ins().sshr(a, b),
            IntOp::UnsignedShr => self.ins().ushr(a, b),
            IntOp::Min => self.ins().smin(a, b),
            IntOp::Max => self.ins().smax(a, b),
        }
    }

    pub(super) fn multiply_by(&mut self, value: Value, factor: i64) -> Value {
        match factor {
            2 => self.ins().iadd(value, value),
            3 | 5 | 9 => {
                let scaled = self.ins().ishl_imm_u(value, i64::from(factor.ilog2()));
                self.ins().iadd(value, scaled)
            }
            _ if (factor as u64).is_power_of_two() => self.ins().ishl_imm_u(value, i64::from(factor.trailing_zeros())),
            _ => self.ins().imul_imm_s(value, factor),
        }
    }

    pub(super) fn int_unary(&mut self, op: IntUnary, operand: ValueId) -> Value {
        let int = self.get(operand);
        match op {
            IntUnary::Abs => self.ins().iabs(int),
            IntUnary::LeadingZeros => self.ins().clz(int),
        }
    }

    pub(super) fn checked_mul(&mut self, id: ValueId) -> Value {
        let exit = self.failure(id);
        let (mut left, mut right) = (self.function[id].args[0], self.function[id].args[1]);
        if self.constant(left).is_some() {
            (left, right) = (right, left);
        }
        let a = self.get(left);
        if let Some(factor @ 1..) = self.constant(right) {
            // Bounds on the operand keep the check off the product's critical path.
            let (lowest, highest) = (tag::FIXNUM_MIN / factor, tag::FIXNUM_MAX / factor);
            let above_lowest = self.ins().iadd_imm_s(a, -lowest);
            let overflows = self.compare(IntCC::UnsignedGreaterThan, above_lowest, highest - lowest);
            self.leave_if(overflows, exit);
            return self.multiply_by(a, factor);
        }
        let b = self.get(right);
        if self.facts.is_narrow(self.function, left) {
            let doubled = self.ins().iadd(a, a);
            let product = self.ins().smul_overflow(doubled, b);
            let doubled = self.unless_overflowed(product, exit);
            return self.ins().sshr_imm_u(doubled, 1);
        }
        let product = self.ins().smul_overflow(a, b);
        let product = self.unless_overflowed(product, exit);
        let fits = self.top_bits_agree(product);
        self.leave_if(!fits, exit);
        product
    }

    fn unless_overflowed(&mut self, (result, overflowed): (Value, Value), away: Block) -> Value {
        self.leave_if(Test::NonZero(overflowed), away);
        result
    }

    /// Two fixnums are done inline where that is short. The runtime does the rest.
    pub(super) fn integer(&mut self, op: IntegerOp, left: ValueId, right: ValueId) -> Value {
        let (a, b) = (self.get(left), self.get(right));
        let may_be_fixnums = [left, right].iter().all(|&operand| self.function[operand].ty.overlaps(Type::FIXNUM));
        if !may_be_fixnums || matches!(op, IntegerOp::Shl | IntegerOp::Shr | IntegerOp::Mod) {
            return self.call_integer_op(op, a, b);
        }

        let (general, join) = (self.new_block(false), self.new_join(I64));
        let both = self.ins().band(a, b);
        let are_fixnums = self.any_bit(both, 1);
        self.leave_if(!are_fixnums, general);
        let even = self.ins().iadd_imm_s(b, -1);
        let result = match op {
            IntegerOp::Add => {
                let sum = self.ins().sadd_overflow(a, even);
                self.unless_overflowed(sum, general)
            }
            IntegerOp::Sub => {
                let difference = self.ins().ssub_overflow(a, even);
                self.unless_overflowed(difference, general)
            }
            IntegerOp::Mul => {
                let int = self.untag(a);
                let product = self.ins().smul_overflow(int, even);
                let doubled = self.unless_overflowed(product, general);
                self.ins().iadd_imm_s(doubled, 1)
            }
            IntegerOp::Or => self.ins().bor(a, b),
            IntegerOp::Xor => self.ins().bxor(a, even),
            _ => both,
        };
        self.jump(join, &[result]);

        self.enter_block(general);
        let result = self.call_integer_op(op, a, b);
        self.jump(join, &[result]);
        self.enter_join(join)
    }

    fn call_integer_op(&mut self, op: IntegerOp, a: Value, b: Value) -> Value {
        let args = [self.address(self.runtime.vm), self.word(op as i64), a, b];
        let callee = self.address(self.runtime.integer_op);
        self.call_address("integer_op", callee, &args, I64)
    }

    pub(super) fn float(&mut self, op: FloatOp, left: ValueId, right: ValueId) -> Value {
        let (a, b) = (self.get(left), self.get(right));
        match op {
            FloatOp::Add => self.ins().fadd(a, b),
            FloatOp::Sub => self.ins().fsub(a, b),
            FloatOp::Mul => self.ins().fmul(a, b),
            FloatOp::Div => self.ins().fdiv(a, b),
        }
    }

    pub(super) fn float_unary(&mut self, op: FloatUnary, operand: ValueId) -> Value {
        let float = self.get(operand);
        match op {
            FloatUnary::Neg => self.ins().fneg(float),
            FloatUnary::Abs => self.ins().fabs(float),
            FloatUnary::Sqrt => self.ins().sqrt(float),
            FloatUnary::Floor => self.ins().floor(float),
            FloatUnary::Ceil => self.ins().ceil(float),
        }
    }

    pub(super) fn float_to_int(&mut self, id: ValueId) -> Value {
        let exit = self.failure(id);
        let float = self.get(self.function[id].args[0]);
        self.leave_if(Test::Float(FloatCC::Unordered, float, float), exit);
        let int = self.ins().fcvt_to_sint_sat(I64, float);
        let fits = self.top_bits_agree(int);
        self.leave_if(!fits, exit);
        int
    }
}
