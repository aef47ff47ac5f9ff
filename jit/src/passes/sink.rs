//! Makes a box that may allocate only in the blocks that use it. No frame state names one: see [`super::defer`].

use super::tables::{Scoped, Table};
use super::unit::Unit;
use crate::ir::{Dominators, Loops, Op, ValueId};
use std::mem::take;

pub fn is_dear_box(unit: &Unit, value: ValueId) -> bool {
    let is_box = |value: ValueId| matches!(unit[value].op, Op::BoxFloat | Op::BoxUnsigned);
    is_box(value) || (unit[value].op == Op::Select && unit[value].args.iter().any(|&arm| is_box(arm)))
}

pub fn run(unit: &mut Unit) {
    if !unit.blocks.iter().flat_map(|block| &block.insts).any(|&value| is_dear_box(unit, value)) {
        return;
    }
    let cfg = unit.split_critical_edges();
    let loops = Loops::new(unit, &cfg);
    let homes = unit.homes(&cfg);
    let mut sinks = Table::<bool>::default();
    for &value in cfg.order().iter().flat_map(|&block| &unit[block].insts).filter(|&&value| is_dear_box(unit, value)) {
        sinks[value] = true;
    }
    for &block in cfg.order() {
        let operands = unit[block].insts.iter().flat_map(|&value| unit[value].args.iter().copied());
        for operand in operands.chain(unit[block].terminator.values()) {
            if sinks[operand]
                && !unit[block].cold
                && loops.of(block).is_some_and(|id| !loops.contains(id, homes[operand]))
            {
                sinks[operand] = false;
            }
        }
    }

    let dominators = Dominators::new(unit, &cfg);
    let mut sinker = Sinker { sinks, copies: Scoped::filled(None), body: Vec::new() };
    for &block in dominators.preorder() {
        sinker.copies.enter(block, &dominators);
        for value in take(&mut unit[block].insts) {
            if !sinker.sinks[value] {
                sinker.place(unit, value);
            }
        }
        let mut terminator = take(&mut unit[block].terminator);
        terminator.map_values(|value| sinker.operand(unit, value));
        (unit[block].insts, unit[block].terminator) = (take(&mut sinker.body), terminator);
    }
}

struct Sinker {
    sinks: Table<bool>,
    copies: Scoped<Option<ValueId>>,
    body: Vec<ValueId>,
}

impl Sinker {
    fn place(&mut self, unit: &mut Unit, value: ValueId) {
        for index in 0..unit[value].args.len() {
            unit[value].args[index] = self.operand(unit, unit[value].args[index]);
        }
        self.body.push(value);
    }

    fn operand(&mut self, unit: &mut Unit, value: ValueId) -> ValueId {
        if !self.sinks[value] {
            return value;
        }
        self.copies[value].unwrap_or_else(|| {
            let inst = unit[value].clone();
            let copy = unit.add_inst(inst);
            self.place(unit, copy);
            *self.copies[value].insert(copy)
        })
    }
}
