//! Rules that keep arithmetic on Integers of any size in machine words.
//!
//! The low 64 bits of a sum, difference, product, left shift or bit operation depend only on the low 64 bits of its
//! operands. So under a mask a whole expression becomes wrapping arithmetic, and the exact values are left to exits.

use super::Simplifier;
use crate::abi::Address;
use crate::ir::{Call, CallTarget, Comparison, Effects, Failure, IntOp, IntegerOp, Op, Repr, Type, ValueId};
use crate::passes::bits::{FIXNUM_BITS, significant_bits};

/// How the 64 bits of an Integer that has no more are to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// A fixnum, perhaps negative.
    Signed,
    Unsigned,
    /// A fixnum that is not negative.
    Either,
}

/// `(a * b + c) % modulus`, for fixnums and a modulus that is not zero.
extern "C" fn mul_add_mod(a: i64, b: i64, c: i64, modulus: i64) -> i64 {
    let exact = i128::from(a) * i128::from(b) + i128::from(c);
    let remainder = i64::try_from(exact)
        .map_or_else(|_| exact.checked_rem(modulus.into()).map(|rest| rest as i64), |small| small.checked_rem(modulus))
        .unwrap_or(0);
    if remainder != 0 && (remainder < 0) != (modulus < 0) { remainder + modulus } else { remainder }
}

impl Simplifier<'_, '_> {
    fn reading(&self, integer: ValueId) -> Option<Reading> {
        let is_natural = match self.op(integer) {
            Op::BoxUnsigned => return Some(Reading::Unsigned),
            Op::BoxInt => {
                let word = self.arg(integer, 0);
                significant_bits(self.unit, word) < 64 || self.is_known_natural(word)
            }
            Op::Const { bits, .. } => bits as i64 >= 0,
            _ => false,
        };
        (self.type_of(integer) == Type::FIXNUM).then_some(if is_natural { Reading::Either } else { Reading::Signed })
    }

    /// Whether a check or branch has shown that it is not negative.
    fn is_known_natural(&self, word: ValueId) -> bool {
        let root = self.unit.root(word);
        std::iter::successors(self.facts[root].user, |&user| self.earlier_user[user]).any(|user| {
            self.op(user) == Op::IntCompare(Comparison::Less)
                && self.unit.as_int(self.arg(user, 1)) == Some(0)
                && self.unit.as_bool(self.operand(user)) == Some(false)
        })
    }

    fn low_word(&mut self, integer: ValueId) -> ValueId {
        self.emit(Op::LowBits, &[integer])
    }

    pub(super) fn low_bits(&mut self, integer: ValueId) -> Option<ValueId> {
        match self.op(integer) {
            Op::BoxInt | Op::BoxUnsigned => Some(self.arg(integer, 0)),
            Op::Integer(op) => self.low_bits_of(op, self.arg(integer, 0), self.arg(integer, 1)),
            _ => (self.type_of(integer) == Type::FIXNUM).then(|| self.unbox_fixnum(integer)),
        }
    }

    fn low_bits_of(&mut self, op: IntegerOp, a: ValueId, b: ValueId) -> Option<ValueId> {
        let machine_op = match op {
            IntegerOp::Add => IntOp::Add,
            IntegerOp::Sub => IntOp::Sub,
            IntegerOp::Mul => IntOp::Mul,
            IntegerOp::And => IntOp::And,
            IntegerOp::Or => IntOp::Or,
            IntegerOp::Xor => IntOp::Xor,
            IntegerOp::Shl => IntOp::Shl,
            IntegerOp::Shr if self.reading(a)? == Reading::Unsigned => IntOp::UnsignedShr,
            IntegerOp::Shr => IntOp::Shr,
            IntegerOp::Mod => return None,
        };
        let (a, b) = (self.low_word(a), self.low_word(b));
        // The machine takes a count of 64 for 0.
        Some(match machine_op {
            IntOp::Shr => {
                let count = self.with_constant(IntOp::Min, b, 63);
                self.emit(Op::Int(IntOp::Shr), &[a, count])
            }
            IntOp::Shl | IntOp::UnsignedShr => {
                let (zero, width) = (self.unit.int(0), self.unit.int(64));
                let is_partial = self.emit(Op::IntCompare(Comparison::Less), &[b, width]);
                let shifted = self.emit(Op::Int(machine_op), &[a, b]);
                self.emit(Op::Select, &[is_partial, shifted, zero])
            }
            _ => self.emit(Op::Int(machine_op), &[a, b]),
        })
    }

    pub(super) fn integer(&mut self, op: IntegerOp, a: ValueId, b: ValueId) -> Option<ValueId> {
        use Reading::{Either, Signed, Unsigned};
        let boxing = match (op, self.reading(a), self.reading(b)) {
            (IntegerOp::Mod, ..) => return self.modulo(a, b),
            (IntegerOp::And, Some(Either), _) | (IntegerOp::And, _, Some(Either)) => Op::BoxInt,
            (IntegerOp::And | IntegerOp::Or | IntegerOp::Xor, Some(Signed | Either), Some(Signed | Either)) => {
                Op::BoxInt
            }
            (IntegerOp::And | IntegerOp::Shr, Some(Unsigned), _) | (IntegerOp::And, _, Some(Unsigned)) => {
                Op::BoxUnsigned
            }
            (IntegerOp::Or | IntegerOp::Xor, Some(Unsigned | Either), Some(Unsigned | Either)) => Op::BoxUnsigned,
            (IntegerOp::Shr, Some(_), _) => Op::BoxInt,
            (IntegerOp::Add | IntegerOp::Mul | IntegerOp::Shl, Some(Unsigned | Either), Some(Unsigned | Either))
                if self.fits_word(op, a, b) =>
            {
                Op::BoxUnsigned
            }
            _ => return None,
        };
        let word = self.low_bits_of(op, a, b)?;
        Some(self.emit(boxing, &[word]))
    }

    /// Whether a sum, product or left shift of natural numbers is below `2**64`.
    fn fits_word(&mut self, op: IntegerOp, a: ValueId, b: ValueId) -> bool {
        let (a, b) = (self.low_word(a), self.low_word(b));
        let (left, right) = (significant_bits(self.unit, a), significant_bits(self.unit, b));
        match op {
            IntegerOp::Add => left.max(right) < 64,
            IntegerOp::Mul => left + right <= 64,
            _ => self.unit.as_int(b).is_some_and(|count| count <= i64::from(64 - left)),
        }
    }

    fn modulo(&mut self, dividend: ValueId, divisor: ValueId) -> Option<ValueId> {
        let (op, boxing) = match (self.reading(dividend), self.reading(divisor)?) {
            (Some(Reading::Unsigned | Reading::Either), Reading::Unsigned) => (IntOp::UnsignedMod, Op::BoxUnsigned),
            (Some(Reading::Unsigned), Reading::Either) => (IntOp::UnsignedMod, Op::BoxInt),
            (Some(Reading::Signed | Reading::Either), Reading::Signed | Reading::Either) => {
                (IntOp::FloorMod, Op::BoxInt)
            }
            (_, reading) => return self.wide_modulo(dividend, divisor, reading),
        };
        let words = [dividend, divisor].map(|integer| self.low_word(integer));
        let remainder = self.emit(Op::Int(op), &words);
        Some(self.emit(boxing, &[remainder]))
    }

    fn wide_modulo(&mut self, dividend: ValueId, divisor: ValueId, reading: Reading) -> Option<ValueId> {
        let modulus = self.low_word(divisor);
        if let Some(power) = self.unit.as_int(modulus).filter(|n| n.count_ones() == 1 && reading != Reading::Signed) {
            let word = self.low_word(dividend);
            let remainder = self.with_constant(IntOp::And, word, power.wrapping_sub(1));
            return Some(self.emit(Op::BoxUnsigned, &[remainder]));
        }
        let (product, addend) = match self.op(dividend) {
            _ if reading == Reading::Unsigned => return None,
            Op::Integer(IntegerOp::Add) if self.is_fixnum(self.arg(dividend, 1)) => {
                (self.arg(dividend, 0), Some(self.arg(dividend, 1)))
            }
            Op::Integer(IntegerOp::Add) if self.is_fixnum(self.arg(dividend, 0)) => {
                (self.arg(dividend, 1), Some(self.arg(dividend, 0)))
            }
            _ => (dividend, None),
        };
        let [a, b] = self.factors(product)?;
        let c = match addend {
            Some(addend) => self.low_word(addend),
            None => self.unit.int(0),
        };
        let call = Call {
            target: CallTarget::Helper(Address(mul_add_mod as *const () as u64)),
            name: "mul_add_mod",
            buffered: None,
            site: None,
            effects: Effects::Pure,
            failure: Failure::Never,
            repr: Repr::Int,
            ty: Type::ANY,
        };
        let remainder = self.emit(Op::Call(call), &[a, b, c, modulus]);
        Some(self.emit(Op::BoxInt, &[remainder]))
    }

    fn is_fixnum(&self, integer: ValueId) -> bool {
        self.type_of(integer) == Type::FIXNUM
    }

    /// The operands of an operation on two fixnums, unboxed.
    fn fixnum_operands(&mut self, integer: ValueId) -> Option<[ValueId; 2]> {
        let operands = [0, 1].map(|index| self.arg(integer, index));
        operands.iter().all(|&operand| self.is_fixnum(operand)).then(|| operands.map(|operand| self.low_word(operand)))
    }

    fn factors(&mut self, product: ValueId) -> Option<[ValueId; 2]> {
        if self.op(product) == Op::Integer(IntegerOp::Mul) {
            return self.fixnum_operands(product);
        }
        self.is_fixnum(product).then(|| [self.low_word(product), self.unit.int(1)])
    }

    pub(super) fn box_unsigned(&mut self, word: ValueId) -> Option<ValueId> {
        (significant_bits(self.unit, word) <= FIXNUM_BITS).then(|| self.emit(Op::BoxInt, &[word]))
    }

    pub(super) fn guard_unsigned(&mut self, integer: ValueId) -> Option<ValueId> {
        let reading = self.reading(integer)?;
        let word = self.low_word(integer);
        if reading == Reading::Signed {
            let zero = self.unit.int(0);
            let is_negative = self.emit(Op::IntCompare(Comparison::Less), &[word, zero]);
            self.emit(Op::Check(false), &[is_negative]);
        }
        Some(word)
    }

    /// Tests the word, so that the Integer need not be made.
    pub(super) fn guard_fixnum(&mut self, integer: ValueId) -> Option<ValueId> {
        let number = match self.op(integer) {
            Op::BoxUnsigned => {
                let word = self.arg(integer, 0);
                let (excess, zero) =
                    (self.with_constant(IntOp::UnsignedShr, word, FIXNUM_BITS.into()), self.unit.int(0));
                let fits = self.emit(Op::IntCompare(Comparison::Equal), &[excess, zero]);
                self.emit(Op::Check(true), &[fits]);
                word
            }
            Op::Integer(IntegerOp::Mul) => {
                let factors = self.fixnum_operands(integer)?;
                self.emit(Op::CheckedMul, &factors)
            }
            Op::Integer(IntegerOp::Add | IntegerOp::Sub) => {
                self.fixnum_operands(integer)?;
                let word = self.low_word(integer);
                self.emit(Op::GuardFixnumRange, &[word])
            }
            _ => return None,
        };
        Some(self.emit(Op::BoxInt, &[number]))
    }
}
