//! Drops the polls of innermost loops that are sure to end soon: those that count to a small number, and those that
//! walk an Array or String and allocate no more than a built-in method that walks it would.

use super::bits::significant_bits;
use super::counters::Counter;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Comparison, Dominators, Effects, Field, Inst, LoopId, Loops, Op, Terminator, ValueId};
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
        if tests.any(|&block| {
            limits(unit, &cfg, &loops, id, block).any(|limit| !loops.contains(id, homes[limit]) && is_near(limit))
        }) {
            for &block in &the_loop.blocks {
                let mut insts = take(&mut unit[block].insts);
                insts.retain(|&value| !matches!(unit[value].op, Op::Poll { .. }));
                unit[block].insts = insts;
            }
        }
    }
}

/// The values that the block keeps a counter below, by an index check or by leaving the loop.
fn limits<'a>(
    unit: &'a Unit,
    cfg: &'a Cfg,
    loops: &Loops,
    id: LoopId,
    block: BlockId,
) -> impl Iterator<Item = ValueId> + 'a {
    let header = loops[id].header;
    let test = match &unit[block].terminator {
        Terminator::Branch { condition, otherwise, .. } if !loops.contains(id, otherwise.target) => Some(*condition),
        _ => None,
    };
    let checks = unit[block].insts.iter().copied().filter(|&value| unit[value].op == Op::GuardIndex);
    checks.chain(test.filter(|&test| unit[test].op == Op::IntCompare(Comparison::Less))).filter_map(move |value| {
        let Inst { op, args, .. } = &unit[value];
        (Counter::of(unit, cfg, header, args[0])?.starts_natural || *op == Op::GuardIndex).then_some(args[1])
    })
}
