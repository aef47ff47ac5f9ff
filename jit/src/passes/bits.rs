//! A quick bound on the size of a word, from the few operations nearest to it.

use super::unit::Unit;
use crate::ir::{IntOp, IntUnary, Op, ValueId, Width};

/// The bits of the largest fixnum.
pub const FIXNUM_BITS: u32 = 62;

/// The word is below two to this power, when read as unsigned.
pub fn significant_bits(unit: &Unit, word: ValueId) -> u32 {
    bits_within(unit, word, 4)
}

fn bits_within(unit: &Unit, word: ValueId, depth: u32) -> u32 {
    let inst = unit.source(word);
    let bits = |index| if depth == 0 { 64 } else { bits_within(unit, inst.args[index], depth - 1) };
    let count = || unit.as_int(inst.args[1]).map(|count| count as u32 % 64);
    match inst.op {
        Op::IntConst(number) => 64 - number.leading_zeros(),
        Op::LoadByte | Op::IntUnary(IntUnary::LeadingZeros) => 8,
        Op::Load(field) => match field.width {
            Width::U8 => 8,
            Width::U16 => 16,
            Width::U32 => 32,
            Width::Word | Width::Value(_) => 64,
        },
        Op::Int(IntOp::And) => bits(0).min(bits(1)),
        Op::Int(IntOp::Or | IntOp::Xor) => bits(0).max(bits(1)),
        Op::Int(IntOp::Add) => (bits(0).max(bits(1)) + 1).min(64),
        Op::Int(IntOp::Mul) => (bits(0) + bits(1)).min(64),
        Op::Int(IntOp::FloorMod | IntOp::UnsignedMod) => bits(1),
        Op::Int(IntOp::Shl) => count().map_or(64, |count| (bits(0) + count).min(64)),
        Op::Int(op @ (IntOp::Shr | IntOp::UnsignedShr)) => match bits(0) {
            64 if op == IntOp::Shr => 64,
            before => before.saturating_sub(count().unwrap_or(0)),
        },
        _ => 64,
    }
}
