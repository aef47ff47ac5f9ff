//! Conditions, kept as comparisons until a branch or a select takes them.

use super::Lowering;
use crate::ir::{Comparison, Op, ValueId};
use crate::layout::tag;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, Value};
use std::ops::Not;

#[derive(Clone, Copy)]
pub enum Test {
    Int(IntCC, Value, Value),
    Float(FloatCC, Value, Value),
    NonZero(Value),
    Zero(Value),
}

impl Not for Test {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Int(code, a, b) => Self::Int(code.complement(), a, b),
            Self::Float(code, a, b) => Self::Float(code.complement(), a, b),
            Self::NonZero(value) => Self::Zero(value),
            Self::Zero(value) => Self::NonZero(value),
        }
    }
}

impl Test {
    /// The test itself if `holds`, or else its opposite.
    pub fn equals(self, holds: bool) -> Self {
        if holds { self } else { !self }
    }
}

const fn codes(comparison: Comparison) -> (IntCC, FloatCC) {
    match comparison {
        Comparison::Equal => (IntCC::Equal, FloatCC::Equal),
        Comparison::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
        Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Comparison::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Comparison::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Comparison::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    }
}

impl Lowering<'_, '_> {
    /// The test that a `Bool` stands for.
    pub(super) fn test(&mut self, id: ValueId) -> Test {
        if let Some(value) = self.values[id.index()] {
            return Test::NonZero(value);
        }
        let inst = &self.function[id];
        match inst.op {
            Op::BoolConst(truth) => self.known(truth),
            Op::Not => !self.test(inst.args[0]),
            Op::Is(ty) => self.single_type_test(inst.args[0], ty),
            Op::Truthy => self.truthy(inst.args[0]),
            Op::Same => Test::Int(IntCC::Equal, self.get(inst.args[0]), self.get(inst.args[1])),
            Op::IntCompare(how) => Test::Int(codes(how).0, self.get(inst.args[0]), self.get(inst.args[1])),
            Op::FloatCompare(how) => Test::Float(codes(how).1, self.get(inst.args[0]), self.get(inst.args[1])),
            op => unreachable!("{op:?} is used before its definition"),
        }
    }

    pub(super) fn known(&mut self, truth: bool) -> Test {
        Test::NonZero(self.ins().iconst(I8, i64::from(truth)))
    }

    /// Compares with a constant, which must not be negative unless the value is a whole word.
    pub(super) fn compare(&mut self, code: IntCC, value: Value, constant: i64) -> Test {
        let ty = self.builder.func.dfg.value_type(value);
        Test::Int(code, value, self.ins().iconst(ty, constant))
    }

    pub(super) fn any_bit(&mut self, value: Value, mask: u64) -> Test {
        Test::NonZero(self.ins().band_imm_u(value, mask as i64))
    }

    pub(super) fn is_negative(&mut self, value: Value) -> Test {
        self.compare(IntCC::SignedLessThan, value, 0)
    }

    pub(super) fn is_flonum(&mut self, value: Value) -> Test {
        let untagged = self.ins().iadd_imm_s(value, -(tag::FLONUM as i64));
        !self.any_bit(untagged, tag::FLONUM_MASK)
    }

    /// A value that is zero unless the test holds, for `brif` and `select`.
    pub(super) fn flag(&mut self, test: Test) -> Value {
        match test {
            Test::Int(code, a, b) => self.ins().icmp(code, a, b),
            Test::Float(code, a, b) => self.ins().fcmp(code, a, b),
            Test::NonZero(value) => value,
            Test::Zero(value) => self.ins().icmp_imm_u(IntCC::Equal, value, 0),
        }
    }

    /// The byte 0 or 1.
    pub(super) fn truth(&mut self, test: Test) -> Value {
        match test {
            Test::NonZero(value) => self.ins().icmp_imm_u(IntCC::NotEqual, value, 0),
            _ => self.flag(test),
        }
    }

    pub(super) fn select(&mut self, test: Test, then: Value, otherwise: Value) -> Value {
        if let Test::Zero(value) = test {
            return self.ins().select(value, otherwise, then);
        }
        let flag = self.flag(test);
        self.ins().select(flag, then, otherwise)
    }
}
