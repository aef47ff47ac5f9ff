//! Leaves to exits the values that are dear to make: wide Integers, and choices that involve a box.

use super::dead_code;
use super::simplify::plainest_form;
use super::sink::is_dear_box;
use super::states::Operands;
use super::tables::Table;
use super::unit::Unit;
use crate::ir::{Op, ValueId};

/// An exit's description of a value is a tree, which sharing could make huge.
const MAX_TREE: u32 = 32;

pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    let is_computed = dead_code::mark(unit, &cfg, false);
    let mut twins = Table::<Option<ValueId>>::default();
    let mut sizes = Table::filled(1);
    for &block in cfg.order() {
        for index in 0..unit[block].insts.len() {
            let value = unit[block].insts[index];
            let op = match unit[value].op {
                Op::BoxUnsigned => Op::VirtualUnsigned,
                Op::Select if is_dear_box(unit, value) => Op::VirtualSelect,
                Op::Integer(op) if !is_computed[value.index()] => Op::VirtualInteger(op),
                _ => continue,
            };
            let operands = unit[value].args.iter().map(|&operand| plainest_form(unit, operand));
            let operands: Operands = operands.map(|operand| twins[operand].unwrap_or(operand)).collect();
            let size = operands.iter().map(|&operand| sizes[operand]).sum::<u32>() + 1;
            if size <= MAX_TREE || !matches!(op, Op::VirtualInteger(_)) {
                let twin = unit.create(op, &operands, None);
                (twins[value], sizes[twin]) = (Some(twin), size);
            }
        }
    }
    unit.apply_replacements_with(|unit, value| {
        let value = plainest_form(unit, value);
        twins[value].unwrap_or(value)
    });
    dead_code::run(unit);
}
