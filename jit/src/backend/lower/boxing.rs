//! Conversions between Ruby values and machine numbers.

use super::Lowering;
use super::test::Test;
use crate::ir::{Op, Type, ValueId};
use crate::layout::{ClassId, FLOAT_VALUE, Header, Kind, WORD, bignum, flag, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

impl Lowering<'_, '_> {
    pub(super) fn tag(&mut self, int: Value) -> Value {
        let doubled = self.ins().iadd(int, int);
        self.ins().iadd_imm_s(doubled, 1)
    }

    pub(super) fn untag(&mut self, fixnum: Value) -> Value {
        self.ins().sshr_imm_u(fixnum, 1)
    }

    pub(super) fn box_bool(&mut self, operand: ValueId) -> Value {
        if let Op::BoolConst(truth) = self.function[operand].op {
            return self.word(tag::boolean(truth) as i64);
        }
        let (test, yes, no) = (self.test(operand), self.word(tag::TRUE as i64), self.word(tag::FALSE as i64));
        self.select(test, yes, no)
    }

    pub(super) fn box_float(&mut self, operand: ValueId) -> Value {
        let float = self.get(operand);
        let bits = self.ins().bitcast(I64, MemFlagsData::new(), float);
        let biased = self.ins().iadd_imm_s(bits, tag::FLONUM_BIAS as i64);
        let flonum = self.ins().rotl_imm_u(biased, i64::from(tag::FLONUM_ROTATION));
        let fits = self.is_flonum(flonum);
        self.mostly(fits, |_| flonum, |this| this.heap_float(flonum))
    }

    /// Works from the encoding that failed, so that the hot path need not keep the bits.
    fn heap_float(&mut self, encoded: Value) -> Value {
        let bits = self.flonum_bits(encoded);
        self.mostly(
            Test::Zero(bits),
            |this| this.address(this.runtime.float_zero),
            |this| {
                let cell = this.allocate(Header::new(Kind::Float, ClassId::FLOAT), FLOAT_VALUE + WORD);
                this.store(cell, FLOAT_VALUE, bits);
                cell
            },
        )
    }

    fn flonum_bits(&mut self, flonum: Value) -> Value {
        let biased = self.ins().rotr_imm_u(flonum, i64::from(tag::FLONUM_ROTATION));
        self.ins().iadd_imm_s(biased, -(tag::FLONUM_BIAS as i64))
    }

    pub(super) fn decode_flonum(&mut self, flonum: Value) -> Value {
        let bits = self.flonum_bits(flonum);
        self.ins().bitcast(F64, MemFlagsData::new(), bits)
    }

    pub(super) fn unbox_float(&mut self, operand: ValueId) -> Value {
        let value = self.get(operand);
        let is_flonum = self.any_bit(value, tag::FLONUM);
        self.mostly(is_flonum, |this| this.decode_flonum(value), |this| this.load(F64, value, FLOAT_VALUE))
    }

    pub(super) fn number_to_float(&mut self, operand: ValueId) -> Value {
        let value = self.get(operand);
        let is_fixnum = self.any_bit(value, 1);
        let from_fixnum = |this: &mut Self| {
            let int = this.untag(value);
            this.ins().fcvt_from_sint(F64, int)
        };
        self.choose(!is_fixnum, false, |this| this.unbox_float(operand), from_fixnum)
    }

    /// Neither side is cold here or below: code that works in 64 bits sees Bignums three times out of four.
    pub(super) fn box_unsigned(&mut self, operand: ValueId) -> Value {
        let bits = self.get(operand);
        let high_bits = self.ins().ushr_imm_u(bits, i64::from(tag::FIXNUM_MAX.count_ones()));
        let bignum = |this: &mut Self| {
            let cell = this.allocate(Header::new(Kind::Bignum, ClassId::INTEGER), bignum::WORDS + WORD);
            this.store_word(cell, bignum::LENGTH, 1);
            this.store(cell, bignum::WORDS, bits);
            cell
        };
        self.choose(Test::NonZero(high_bits), false, bignum, |this| this.tag(bits))
    }

    pub(super) fn low_bits(&mut self, operand: ValueId) -> Value {
        self.by_size(operand, Self::untag, |this, bignum| {
            let magnitude = this.load(I64, bignum, bignum::WORDS);
            let negated = this.ins().ineg(magnitude);
            let is_negative = this.has_flag(bignum, flag::NEGATIVE);
            this.select(is_negative, negated, magnitude)
        })
    }

    pub(super) fn guard_unsigned(&mut self, id: ValueId) -> Value {
        let exit = self.failure(id);
        self.by_size(
            self.function[id].args[0],
            |this, fixnum| {
                let is_negative = this.is_negative(fixnum);
                this.leave_if(is_negative, exit);
                this.untag(fixnum)
            },
            |this, bignum| {
                let is_negative = this.has_flag(bignum, flag::NEGATIVE);
                this.leave_if(is_negative, exit);
                let length = this.load(I64, bignum, bignum::LENGTH);
                let is_long = this.compare(IntCC::NotEqual, length, 1);
                this.leave_if(is_long, exit);
                this.load(I64, bignum, bignum::WORDS)
            },
        )
    }

    /// Treats an Integer as a fixnum or as a Bignum.
    fn by_size(
        &mut self,
        operand: ValueId,
        small: impl FnOnce(&mut Self, Value) -> Value,
        big: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let integer = self.get(operand);
        if self.function[operand].ty.is_subtype_of(Type::FIXNUM) {
            return small(self, integer);
        }
        let is_fixnum = self.any_bit(integer, 1);
        self.choose(is_fixnum, false, |this| small(this, integer), |this| big(this, integer))
    }
}
