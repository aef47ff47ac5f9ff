//! Operations on constants.

use crate::ir::{Comparison, FloatOp, FloatUnary, Function, IntOp, IntUnary, Op, Type, ValueId};
use crate::layout::tag;

/// The constant that an operation gives, if its operands are constants and it does not exit on them.
pub fn fold(function: &Function, op: Op, args: &[ValueId]) -> Option<Op> {
    match *args {
        [a] if function[a].op.is_constant() => unary(op, function[a].op),
        [a, b] if function[a].op.is_constant() => binary(op, function[a].op, function[b].op),
        _ => None,
    }
}

pub fn immediate(bits: u64) -> Option<Op> {
    Some(Op::Const { bits, ty: Type::of_immediate(bits)? })
}

/// The bits of a NaN depend on the machine, so none is made here.
fn float(number: f64) -> Option<Op> {
    (!number.is_nan()).then_some(Op::FloatConst(number.to_bits()))
}

fn in_fixnum_range(number: i64) -> Option<Op> {
    tag::fits_fixnum(number).then_some(Op::IntConst(number))
}

fn unary(op: Op, operand: Op) -> Option<Op> {
    match operand {
        Op::Const { bits, .. } => {
            let ty = Type::of_immediate(bits)?;
            match op {
                Op::RawBits => Some(Op::IntConst(bits as i64)),
                Op::UnboxInt | Op::LowBits if ty == Type::FIXNUM => Some(Op::IntConst(bits as i64 >> 1)),
                Op::NumberToFloat if ty == Type::FIXNUM => float((bits as i64 >> 1) as f64),
                Op::UnboxFloat | Op::NumberToFloat if ty == Type::FLOAT => float(tag::flonum_value(bits)),
                _ => None,
            }
        }
        Op::IntConst(number) => match op {
            Op::BoxInt if tag::fits_fixnum(number) => immediate(tag::fixnum(number)),
            Op::GuardFixnumRange => in_fixnum_range(number),
            Op::IntToFloat => float(number as f64),
            Op::IntUnary(IntUnary::Abs) => Some(Op::IntConst(number.wrapping_abs())),
            Op::IntUnary(IntUnary::LeadingZeros) => Some(Op::IntConst(number.leading_zeros().into())),
            _ => None,
        },
        Op::FloatConst(bits) => {
            let number = f64::from_bits(bits);
            match op {
                Op::BoxFloat => immediate(tag::flonum(bits)?),
                Op::FloatToInt if number.is_finite() => in_fixnum_range(number as i64),
                Op::FloatUnary(FloatUnary::Neg) => float(-number),
                Op::FloatUnary(FloatUnary::Abs) => float(number.abs()),
                Op::FloatUnary(FloatUnary::Sqrt) => float(number.sqrt()),
                Op::FloatUnary(FloatUnary::Floor) => float(number.floor()),
                Op::FloatUnary(FloatUnary::Ceil) => float(number.ceil()),
                _ => None,
            }
        }
        Op::BoolConst(truth) => match op {
            Op::Not => Some(Op::BoolConst(!truth)),
            Op::BoxBool => immediate(tag::boolean(truth)),
            _ => None,
        },
        _ => None,
    }
}

fn binary(op: Op, left: Op, right: Op) -> Option<Op> {
    match (left, right) {
        (Op::Const { bits: a, .. }, Op::Const { bits: b, .. }) if op == Op::Same => Some(Op::BoolConst(a == b)),
        (Op::IntConst(a), Op::IntConst(b)) => match op {
            Op::Int(op) => int(op, a, b).map(Op::IntConst),
            Op::IntCompare(comparison) => Some(Op::BoolConst(compare(comparison, a, b))),
            Op::CheckedMul => in_fixnum_range(a.checked_mul(b)?),
            Op::GuardIndex => (0..b).contains(&a).then_some(left),
            _ => None,
        },
        (Op::FloatConst(a), Op::FloatConst(b)) => {
            let (a, b) = (f64::from_bits(a), f64::from_bits(b));
            match op {
                Op::Float(FloatOp::Add) => float(a + b),
                Op::Float(FloatOp::Sub) => float(a - b),
                Op::Float(FloatOp::Mul) => float(a * b),
                Op::Float(FloatOp::Div) => float(a / b),
                Op::FloatCompare(comparison) => Some(Op::BoolConst(compare(comparison, a, b))),
                _ => None,
            }
        }
        _ => None,
    }
}

fn int(op: IntOp, a: i64, b: i64) -> Option<i64> {
    let rounds_down = |remainder: i64| remainder != 0 && (remainder < 0) != (b < 0);
    Some(match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::FloorDiv => a.checked_div(b)? - i64::from(rounds_down(a % b)),
        IntOp::FloorMod => a.checked_rem(b).map(|remainder| remainder + if rounds_down(remainder) { b } else { 0 })?,
        IntOp::UnsignedDiv => (a as u64).checked_div(b as u64)? as i64,
        IntOp::UnsignedMod => (a as u64).checked_rem(b as u64)? as i64,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a.wrapping_shl(b as u32),
        IntOp::Shr => a.wrapping_shr(b as u32),
        IntOp::UnsignedShr => (a as u64).wrapping_shr(b as u32) as i64,
        IntOp::Min => a.min(b),
        IntOp::Max => a.max(b),
    })
}

fn compare<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
    match comparison {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
        Comparison::Greater => a > b,
        Comparison::GreaterOrEqual => a >= b,
    }
}

/// Whether all values of type `actual` have the type `tested`, or none does.
pub fn type_test(actual: Type, tested: Type) -> Option<bool> {
    if actual.is_subtype_of(tested) { Some(true) } else { (!actual.overlaps(tested)).then_some(false) }
}
