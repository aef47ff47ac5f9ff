//! Drops the polls of innermost loops that are sure to end soon: those that count to a small number, and those that
//! walk an Array or String and allocate no more than a built-in method that walks it would.

use super::bits::significant_bits;
use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Comparison, Dominators, Effects, Field, IntOp, LoopId, Loops, Op, Terminator, ValueId};
use std::mem::take;

/// A loop is short whatever it does, if its limit has no more bits than this.
const SHORT_BITS: u32 = 8;
/// The same for a loop that neither calls nor allocates.
const QUIET_BITS: u32 = 20;

pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    let (loops, dominators, homes) = (Loops::new(unit, &cfg), Dominators::new(unit, &cfg), unit.homes(&cfg));
    for id in loops.ids().filter(|&id| loops[id].is_innermost) {
        let the_loop = &loops[id];
        let is_quiet =
            the_loop.blocks.iter().flat_map(|&block| &unit[block].insts).all(|&value| match unit[value].op {
                Op::Call(call) => call.effects <= Effects::Pure,
                op => !matches!(op, Op::Allocate(_) | Op::NewArray | Op::Integer(_)),
            });
        let is_near = |limit| {
            (is_quiet && unit.source(limit).op == Op::Load(Field::LENGTH))
                || significant_bits(unit, limit) <= if is_quiet { QUIET_BITS } else { SHORT_BITS }
        };
        let latches = &cfg.predecessors(the_loop.header)[1..];
        let mut tests =
            the_loop.blocks.iter().filter(|&&block| latches.iter().all(|&latch| dominators.dominates(block, latch)));
        if tests.any(|&block| limit(unit, &cfg, &loops, &homes, id, block).is_some_and(is_near)) {
            for &block in &the_loop.blocks {
                let mut insts = take(&mut unit[block].insts);
                insts.retain(|&value| !matches!(unit[value].op, Op::Poll { .. }));
                unit[block].insts = insts;
            }
        }
    }
}

/// The invariant that the block keeps a counter below, where that starts at zero or more and always rises.
fn limit(unit: &Unit, cfg: &Cfg, loops: &Loops, homes: &Table<BlockId>, id: LoopId, block: BlockId) -> Option<ValueId> {
    let Terminator::Branch { condition, otherwise, .. } = &unit[block].terminator else { return None };
    let (Op::IntCompare(Comparison::Less), &[counter, limit]) = (unit[*condition].op, &unit[*condition].args[..])
    else {
        return None;
    };
    let (header, counter) = (loops[id].header, unit.root(counter));
    let mut inputs = unit.inputs(cfg, header, unit[header].params.iter().position(|&param| param == counter)?);
    let rises = |input| {
        let step = unit.source(input);
        step.op == Op::Int(IntOp::Add)
            && unit.root(step.args[0]) == counter
            && unit.as_int(step.args[1]).is_some_and(|by| by > 0)
    };
    let counts = significant_bits(unit, inputs.next()?) < 64 && inputs.all(rises);
    (counts && !loops.contains(id, otherwise.target) && !loops.contains(id, homes[limit])).then_some(limit)
}
