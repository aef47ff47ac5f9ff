//! Float and Math.

use super::super::Trust;
use super::super::emit::{Helper, helper};
use super::{Builder, Flow, Use, comparison_named};
use crate::heap::ClassId;
use crate::iseq::Insn;
use crate::tier::helpers::address;
use crate::vm::{Site, Types};
use rutile_jit::abi::Address;
use rutile_jit::ir::{Comparison, Effects, FloatOp, FloatUnary, IntOp, IntUnary, Op, Repr, Type, ValueId};

// The C library's own, as the interpreter and CRuby use.
unsafe extern "C" {
    safe fn sin(x: f64) -> f64;
    safe fn cos(x: f64) -> f64;
    safe fn tan(x: f64) -> f64;
    safe fn atan(x: f64) -> f64;
    safe fn tanh(x: f64) -> f64;
    safe fn exp(x: f64) -> f64;
    safe fn log(x: f64) -> f64;
    safe fn log2(x: f64) -> f64;
    safe fn log10(x: f64) -> f64;
    safe fn round(x: f64) -> f64;
    safe fn pow(x: f64, y: f64) -> f64;
    safe fn hypot(x: f64, y: f64) -> f64;
}

impl<'b> Builder<'b> {
    pub(in super::super) fn unbox_float(&mut self, value: ValueId) -> ValueId {
        self.as_machine_float(value, Type::FLOAT)
    }

    fn float(&mut self, number: f64) -> ValueId {
        self.op(Op::FloatConst(number.to_bits()), &[])
    }

    fn box_float(&mut self, number: ValueId) -> ValueId {
        self.op(Op::BoxFloat, &[number])
    }

    /// A value of a type within fixnum and Float, as a machine float.
    pub(super) fn as_machine_float(&mut self, value: ValueId, likely: Type) -> ValueId {
        let known = self
            .constant_of(value)
            .and_then(|known| known.as_float().or(known.as_fixnum().map(|integer| integer as f64)));
        let value = self.guard(value, likely);
        match (known, self.ty(value)) {
            (Some(known), _) => self.float(known),
            (_, Type::FLOAT) => self.op(Op::UnboxFloat, &[value]),
            (_, Type::FIXNUM) => {
                let integer = self.op(Op::UnboxInt, &[value]);
                self.op(Op::IntToFloat, &[integer])
            }
            _ => self.op(Op::NumberToFloat, &[value]),
        }
    }

    fn call_math(&mut self, address: Address, name: &'static str, operands: &[ValueId]) -> ValueId {
        self.call(Helper::new(address, name, Effects::Pure).unboxed(Repr::Float), operands)
    }

    pub(super) fn check_float(&mut self, number: ValueId, comparison: Comparison, bound: f64) {
        let bound = self.float(bound);
        let holds = self.op(Op::FloatCompare(comparison), &[number, bound]);
        self.check(holds, true);
    }

    pub(super) fn check_exact_as_float(&mut self, integer: ValueId) {
        let magnitude = self.op(Op::IntUnary(IntUnary::Abs), &[integer]);
        let excess = self.int_op(IntOp::Shr, magnitude, f64::MANTISSA_DIGITS.into());
        self.check_int(excess, Comparison::Equal, 0);
    }

    pub(super) fn float_intrinsic(&mut self, call: Use<'_, 'b>) -> Option<Flow> {
        match *call.arguments {
            [] => self.float_unary(call).map(Some),
            [other] => {
                let likely = Some(self.likely_type(other, call.seen.argument()))
                    .filter(|likely| likely.is_subtype_of(Type::FIXNUM_OR_FLOAT))?;
                if comparison_named(call.name).is_some() {
                    let compare =
                        |ty| move |builder: &mut Self, other| builder.float_binary(call.name, call.this, other, ty);
                    return Some(self.by_number_type(other, likely, compare(Type::FIXNUM), compare(Type::FLOAT)));
                }
                self.float_binary(call.name, call.this, other, likely).map(Some)
            }
            _ => None,
        }
    }

    /// `number * float` and the like come to the same for a fixnum and a Float, so one path serves both.
    pub(in super::super) fn mixed_arithmetic(&mut self, site: &Site, operands: &[ValueId]) -> Option<ValueId> {
        let (insn, seen) = (self.slot().insn.get(), self.slot().seen.get());
        let name = match insn {
            Insn::OptPlus { .. } => "+",
            Insn::OptMinus { .. } => "-",
            Insn::OptMult { .. } => "*",
            Insn::OptDiv { .. } => "/",
            _ => return None,
        };
        let is_mixed = self.trust() > Trust::Wary
            && self.likely_type(operands[0], seen.receiver()) == Type::FIXNUM_OR_FLOAT
            && self.is_likely(operands[1], seen.argument(), Type::FLOAT)
            && site.targets().all(|target| [ClassId::INTEGER, ClassId::FLOAT].contains(&target.class.id))
            && [ClassId::INTEGER, ClassId::FLOAT].into_iter().all(|class| self.relies_on(class, site.info.name));
        let this = is_mixed.then(|| self.guard(operands[0], Type::FIXNUM_OR_FLOAT))?;
        self.float_binary(name, this, operands[1], Type::FLOAT)
    }

    fn float_unary(&mut self, call: Use<'_, 'b>) -> Option<ValueId> {
        let number = self.unbox_float(call.this);
        let unary = |builder: &mut Self, op| builder.op(Op::FloatUnary(op), &[number]);
        let condition = match call.name {
            "to_f" => return Some(call.this),
            "-@" | "abs" | "magnitude" => {
                let result = unary(self, if call.name == "-@" { FloatUnary::Neg } else { FloatUnary::Abs });
                return Some(self.box_float(result));
            }
            "to_i" | "to_int" | "truncate" | "floor" | "ceil" | "round"
                if !call.seen.result().contains(Types::BIGNUM) =>
            {
                let whole = match call.name {
                    "floor" => unary(self, FloatUnary::Floor),
                    "ceil" => unary(self, FloatUnary::Ceil),
                    "round" => self.call_math(address!(round), "round", &[number]),
                    _ => number,
                };
                let integer = self.checked(Op::FloatToInt, &[whole]);
                return Some(self.box_int(integer));
            }
            "nan?" => self.op(Op::FloatCompare(Comparison::NotEqual), &[number, number]),
            "finite?" => {
                let operands = [unary(self, FloatUnary::Abs), self.float(f64::INFINITY)];
                self.op(Op::FloatCompare(Comparison::Less), &operands)
            }
            "zero?" | "positive?" | "negative?" => {
                let zero = self.float(0.0);
                self.op(Op::FloatCompare(comparison_named(call.name)?), &[number, zero])
            }
            _ => return None,
        };
        Some(self.box_bool(condition))
    }

    /// For a fixnum or a Float, and an operand of the `likely` type, where the result is that of floats.
    pub(super) fn float_binary(&mut self, name: &str, this: ValueId, other: ValueId, likely: Type) -> Option<ValueId> {
        let op = match name {
            "+" => Some(FloatOp::Add),
            "-" => Some(FloatOp::Sub),
            "*" => Some(FloatOp::Mul),
            "/" | "fdiv" | "quo" => Some(FloatOp::Div),
            "%" | "modulo" | "**" | "pow" | "<=>" => None,
            _ => comparison_named(name).map(|_| None)?,
        };
        let other = self.guard(other, likely);
        let (left, right) = (self.as_machine_float(this, self.ty(this)), self.as_machine_float(other, likely));
        if comparison_named(name).is_some() || name == "<=>" {
            // An Integer is compared exactly, which a float can do only for those that it holds.
            for operand in [this, other] {
                if self.ty(operand).overlaps(Type::FIXNUM) {
                    let integer = self.unbox_int(operand);
                    self.check_exact_as_float(integer);
                }
            }
        }
        let result = match (op, name) {
            (Some(op), _) => self.op(Op::Float(op), &[left, right]),
            (_, "%" | "modulo") => {
                self.check_float(right, Comparison::NotEqual, 0.0);
                self.call(helper!(float_modulo, Pure).unboxed(Repr::Float), &[left, right])
            }
            (_, "**" | "pow") if self.fixnum_of(other) == Some(2) => self.op(Op::Float(FloatOp::Mul), &[left, left]),
            (_, "**" | "pow") => {
                // A fractional power of a negative number is Complex.
                if likely != Type::FIXNUM {
                    self.check_float(left, Comparison::GreaterOrEqual, 0.0);
                }
                self.call_math(address!(pow), "pow", &[left, right])
            }
            (_, "<=>") if self.trust() == Trust::Full => {
                for number in [left, right] {
                    let is_ordered = self.op(Op::FloatCompare(Comparison::Equal), &[number, number]);
                    self.check(is_ordered, true);
                }
                let order = [(Comparison::Greater, 1), (Comparison::Less, -1)].into_iter().fold(
                    self.int(0),
                    |rest, (test, order)| {
                        let operands = [self.op(Op::FloatCompare(test), &[left, right]), self.int(order), rest];
                        self.op(Op::Select, &operands)
                    },
                );
                return Some(self.box_int(order));
            }
            (_, "<=>") => {
                let [is_less, is_greater, is_equal] = [Comparison::Less, Comparison::Greater, Comparison::Equal]
                    .map(|test| self.op(Op::FloatCompare(test), &[left, right]));
                let [less, greater, equal, unordered] = [Some(-1), Some(1), Some(0), None]
                    .map(|order| self.constant(order.map(crate::heap::Value::fixnum)));
                let rest = self.op(Op::Select, &[is_equal, equal, unordered]);
                let rest = self.op(Op::Select, &[is_greater, greater, rest]);
                return Some(self.op(Op::Select, &[is_less, less, rest]));
            }
            _ => {
                let holds = self.op(Op::FloatCompare(comparison_named(name)?), &[left, right]);
                return Some(self.box_bool(holds));
            }
        };
        Some(self.box_float(result))
    }

    pub(super) fn math_intrinsic(&mut self, call: Use<'_, 'b>) -> Option<Flow> {
        let first = *call.arguments.first()?;
        let likely = Some(self.likely_type(first, call.seen.argument()))
            .filter(|likely| likely.is_subtype_of(Type::FIXNUM_OR_FLOAT))?;
        let (address, name) = match (call.name, call.arguments.len()) {
            ("sqrt", 1) => (Address(0), "sqrt"),
            ("sin", 1) => (address!(sin), "sin"),
            ("cos", 1) => (address!(cos), "cos"),
            ("tan", 1) => (address!(tan), "tan"),
            ("atan", 1) => (address!(atan), "atan"),
            ("tanh", 1) => (address!(tanh), "tanh"),
            ("exp", 1) => (address!(exp), "exp"),
            ("log", 1) => (address!(log), "log"),
            ("log2", 1) => (address!(log2), "log2"),
            ("log10", 1) => (address!(log10), "log10"),
            ("hypot", 2) => (address!(hypot), "hypot"),
            _ => return None,
        };
        let mut operands = vec![self.as_machine_float(first, likely)];
        operands.extend(call.arguments.get(1).map(|&second| self.as_machine_float(second, Type::FIXNUM_OR_FLOAT)));
        if name == "sqrt" || name.starts_with("log") {
            self.check_float(operands[0], Comparison::GreaterOrEqual, 0.0);
        }
        let result = if name == "sqrt" {
            // The root of minus zero is zero.
            let magnitude = self.op(Op::FloatUnary(FloatUnary::Abs), &operands);
            self.op(Op::FloatUnary(FloatUnary::Sqrt), &[magnitude])
        } else {
            self.call_math(address, name, &operands)
        };
        Some(Some(self.box_float(result)))
    }
}
