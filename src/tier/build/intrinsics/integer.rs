//! Integer.

use super::{Builder, Flow, Use, comparison_named};
use crate::heap::Value;
use crate::vm::{Seen, Types};
use rutile_jit::ir::{Comparison, IntOp, IntUnary, IntegerOp, Op, Type, ValueId};

impl<'b> Builder<'b> {
    pub(super) fn integer_intrinsic(&mut self, call: Use<'_, 'b>) -> Option<Flow> {
        let Use { name, this, seen, .. } = call;
        let &[other] = call.arguments else {
            return (call.arguments.is_empty() && self.has_type(this, Type::FIXNUM))
                .then(|| self.fixnum_unary(call))?
                .map(Some);
        };
        let likely = self.likely_type(other, seen.argument());
        let is_wide = !self.has_type(this, Type::FIXNUM)
            || likely.overlaps(Type::BIGNUM)
            || seen.result().contains(Types::BIGNUM);
        if likely.is_subtype_of(Type::INTEGER) && is_wide {
            return self.wide_binary(call, other).map(Some);
        }
        if !self.has_type(this, Type::FIXNUM) {
            return None;
        }
        if likely == Type::FIXNUM {
            return self.fixnum_binary(name, this, other).map(Some);
        }
        let is_arithmetic = comparison_named(name).is_some() || matches!(name, "+" | "-" | "*" | "/");
        if is_arithmetic && likely.is_subtype_of(Type::FIXNUM_OR_FLOAT) && !is_wide {
            let with_float = |builder: &mut Self, other| builder.float_binary(name, this, other, Type::FLOAT);
            return Some(self.by_number_type(
                other,
                likely,
                |builder, other| builder.fixnum_binary(name, this, other),
                with_float,
            ));
        }
        (likely == Type::FLOAT && matches!(name, "**" | "fdiv"))
            .then(|| self.float_binary(name, this, other, likely))?
            .map(Some)
    }

    pub(super) fn sign(&mut self, number: ValueId) -> ValueId {
        let at_most_one = self.int_op(IntOp::Min, number, 1);
        self.int_op(IntOp::Max, at_most_one, -1)
    }

    fn narrow_int(&mut self, number: ValueId) -> ValueId {
        let number = self.checked(Op::GuardFixnumRange, &[number]);
        self.box_int(number)
    }

    fn fixnum_unary(&mut self, call: Use<'_, 'b>) -> Option<ValueId> {
        if call.seen.result().contains(Types::BIGNUM) {
            return None;
        }
        let number = self.unbox_int(call.this);
        let condition = match call.name {
            "to_i" | "to_int" | "ord" | "floor" | "ceil" | "round" | "truncate" => return Some(call.this),
            "to_f" => {
                let float = self.op(Op::IntToFloat, &[number]);
                return Some(self.op(Op::BoxFloat, &[float]));
            }
            "-@" | "~" | "abs" | "succ" | "next" | "pred" => {
                let result = match call.name {
                    "-@" => self.int_op(IntOp::Mul, number, -1),
                    "~" => self.int_op(IntOp::Xor, number, -1),
                    "abs" => self.op(Op::IntUnary(IntUnary::Abs), &[number]),
                    name => self.int_op(IntOp::Add, number, if name == "pred" { -1 } else { 1 }),
                };
                return Some(self.narrow_int(result));
            }
            "bit_length" => {
                let sign = self.int_op(IntOp::Shr, number, 63);
                let magnitude = self.op(Op::Int(IntOp::Xor), &[number, sign]);
                let (width, zeros) = (self.int(64), self.op(Op::IntUnary(IntUnary::LeadingZeros), &[magnitude]));
                let length = self.op(Op::Int(IntOp::Sub), &[width, zeros]);
                return Some(self.box_int(length));
            }
            "even?" | "odd?" => {
                let low = self.int_op(IntOp::And, number, 1);
                self.compare_int(low, if call.name == "even?" { Comparison::Equal } else { Comparison::NotEqual }, 0)
            }
            "zero?" | "positive?" | "negative?" => self.compare_int(number, comparison_named(call.name)?, 0),
            _ => return None,
        };
        Some(self.box_bool(condition))
    }

    fn fixnum_binary(&mut self, name: &str, this: ValueId, other: ValueId) -> Option<ValueId> {
        const NAMES: [&str; 27] = [
            "+", "-", "*", "/", "div", "%", "modulo", "divmod", "&", "|", "^", "<<", ">>", "[]", "**", "pow", "<=>",
            "fdiv", "nobits?", "anybits?", "allbits?", "==", "===", "<", "<=", ">", ">=",
        ];
        let exponent = self.fixnum_of(other);
        if !NAMES.contains(&name)
            || matches!(name, "**" | "pow") && !matches!(exponent, Some(2..=4)) && self.fixnum_of(this) != Some(2)
        {
            return None;
        }
        let (left, right) = (self.unbox_int(this), self.unbox_int(other));
        let plain = |builder: &mut Self, op| builder.op(Op::Int(op), &[left, right]);
        if let Some(comparison) = comparison_named(name) {
            let holds = self.op(Op::IntCompare(comparison), &[left, right]);
            return Some(self.box_bool(holds));
        }
        if matches!(name, "/" | "div" | "%" | "modulo" | "divmod") {
            self.check_int(right, Comparison::NotEqual, 0);
        }
        let result = match name {
            "+" | "-" | "/" | "div" | "divmod" => {
                let result = plain(
                    self,
                    if name == "+" {
                        IntOp::Add
                    } else if name == "-" {
                        IntOp::Sub
                    } else {
                        IntOp::FloorDiv
                    },
                );
                let result = self.narrow_int(result);
                if name != "divmod" {
                    return Some(result);
                }
                let remainder = plain(self, IntOp::FloorMod);
                let remainder = self.box_int(remainder);
                return Some(self.new_array(&[result, remainder]));
            }
            "*" => self.checked(Op::CheckedMul, &[left, right]),
            "%" | "modulo" => plain(self, IntOp::FloorMod),
            "&" => plain(self, IntOp::And),
            "|" => plain(self, IntOp::Or),
            "^" => plain(self, IntOp::Xor),
            "**" | "pow" if let Some(count @ 2..=4) = exponent => {
                (1..count).fold(left, |product, _| self.checked(Op::CheckedMul, &[product, left]))
            }
            "<<" | "**" | "pow" => {
                let (one, limit) = (self.int(1), self.int(62));
                let count = self.checked(Op::GuardIndex, &[right, limit]);
                let factor = self.op(Op::Int(IntOp::Shl), &[one, count]);
                if name == "<<" { self.checked(Op::CheckedMul, &[left, factor]) } else { factor }
            }
            ">>" | "[]" => {
                self.check_int(right, Comparison::GreaterOrEqual, 0);
                let count = self.int_op(IntOp::Min, right, 63);
                let shifted = self.op(Op::Int(IntOp::Shr), &[left, count]);
                if name == ">>" { shifted } else { self.int_op(IntOp::And, shifted, 1) }
            }
            "<=>" => {
                let difference = plain(self, IntOp::Sub);
                self.sign(difference)
            }
            "fdiv" => {
                [left, right].into_iter().for_each(|number| self.check_exact_as_float(number));
                return self.float_binary(name, this, other, Type::FIXNUM);
            }
            _ => {
                let common = plain(self, IntOp::And);
                let holds = match name {
                    "allbits?" => self.op(Op::IntCompare(Comparison::Equal), &[common, right]),
                    _ => self.compare_int(
                        common,
                        if name == "nobits?" { Comparison::Equal } else { Comparison::NotEqual },
                        0,
                    ),
                };
                return Some(self.box_bool(holds));
            }
        };
        Some(self.box_int(result))
    }

    /// Arithmetic that has met Bignums. The passes turn what is masked to 64 bits into machine arithmetic.
    fn wide_binary(&mut self, call: Use<'_, 'b>, other: ValueId) -> Option<ValueId> {
        let op = match call.name {
            "+" => IntegerOp::Add,
            "-" => IntegerOp::Sub,
            "*" => IntegerOp::Mul,
            "&" => IntegerOp::And,
            "|" => IntegerOp::Or,
            "^" => IntegerOp::Xor,
            "<<" => IntegerOp::Shl,
            ">>" => IntegerOp::Shr,
            "%" => IntegerOp::Mod,
            _ => return None,
        };
        // A guard would force a result that the mask may spare.
        let is_unsigned = !call.seen.contains(Seen::BEYOND_UNSIGNED) && self.trust() == super::super::Trust::Full;
        let needs_words = is_unsigned && matches!(op, IntegerOp::Or | IntegerOp::Xor | IntegerOp::Shr);
        let left = self.wide_operand(call.this, needs_words);
        let right = match op {
            IntegerOp::Shl | IntegerOp::Shr => {
                let (count, limit) = (self.unbox_int(other), self.int(65));
                let count = self.checked(Op::GuardIndex, &[count, limit]);
                self.box_int(count)
            }
            IntegerOp::Mod if call.seen.argument() == Types::FIXNUM => {
                let divisor = self.unbox_int(other);
                self.check_int(divisor, Comparison::NotEqual, 0);
                self.box_int(divisor)
            }
            IntegerOp::Mod => {
                let (divisor, zero) = (self.wide_operand(other, false), self.constant(Value::fixnum(0)));
                let is_zero = self.same(other, zero);
                self.check(is_zero, false);
                divisor
            }
            _ if call.seen.argument() == Types::FIXNUM && !needs_words => self.guard(other, Type::FIXNUM),
            _ => self.wide_operand(other, needs_words),
        };
        Some(self.op(Op::Integer(op), &[left, right]))
    }

    fn wide_operand(&mut self, value: ValueId, as_word: bool) -> ValueId {
        let word = self
            .constant_of(value)
            .filter(|known| !known.is_fixnum())
            .and_then(Value::as_i128)
            .and_then(|known| u64::try_from(known).ok());
        let integer = self.guard(value, Type::INTEGER);
        let is_computed = matches!(self.function[self.origin(value)].op, Op::Integer(_));
        let bits = match word {
            Some(word) => self.int(word as i64),
            None if as_word && !is_computed && self.constant_of(value).is_none() => {
                self.checked(Op::GuardUnsigned, &[integer])
            }
            None => return integer,
        };
        self.op(Op::BoxUnsigned, &[bits])
    }
}
