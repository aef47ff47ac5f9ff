//! Loop-invariant code motion, for pure operations, loads and guards.
//!
//! A hoisted guard exits to the start of the loop. It may fail where the original would never have run, so guards
//! are taken only from blocks that are likely to run whenever the loop does.

use super::memory::{Location, Place, writers};
use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Dominators, Field, IntOp, IntegerOp, Loop, LoopId, Loops, Op, Speculation, ValueId};
use std::mem::take;

/// How sure it is that a block runs on a turn of its loop.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Likelihood {
    /// Under a test of invariants, which may be just what keeps its guards from failing.
    Doubtful,
    Sometimes,
    Always,
}

struct Hoister<'a, 'f> {
    unit: &'a mut Unit<'f>,
    cfg: &'a Cfg,
    dominators: Dominators,
    loops: &'a Loops,
    homes: Table<BlockId>,
    is_doubtful: Vec<bool>,
    has_moved: bool,
}

/// Answers whether it moved a load or guard.
pub fn run(unit: &mut Unit) -> bool {
    let cfg = unit.cfg();
    let loops = Loops::new(unit, &cfg);
    if loops.ids().len() == 0 {
        return false;
    }
    let (dominators, homes) = (Dominators::new(unit, &cfg), unit.homes(&cfg));
    let is_doubtful = vec![false; unit.blocks.len()];
    let mut hoister = Hoister { unit, cfg: &cfg, dominators, loops: &loops, homes, is_doubtful, has_moved: false };
    loops.ids().for_each(|id| hoister.hoist_from(id));
    hoister.has_moved
}

impl Hoister<'_, '_> {
    fn hoist_from(&mut self, id: LoopId) {
        let the_loop = &self.loops[id];
        let Some(preheader) = self.unit.preheader(self.cfg, the_loop.header) else { return };
        let (speculation, state) = self.unit.speculation(preheader);
        let writers = writers(self.unit, the_loop);
        for &block in &the_loop.blocks {
            let likelihood = self.likelihood(the_loop, block);
            // What an inner loop still holds varies with it.
            if self.unit[block].cold || self.loops.of(block) != Some(id) {
                continue;
            }
            let mut insts = take(&mut self.unit[block].insts);
            insts.retain(|&value| {
                let inst = &self.unit[value];
                let is_unchanged =
                    |at: Location| !writers.iter().any(|&(writer, _)| at.is_changed_by(self.unit, writer));
                let can_move = inst.args.iter().all(|&operand| self.is_invariant(the_loop, operand))
                    && self.needs(value, speculation).is_some_and(|needed| likelihood >= needed)
                    && Location::of(self.unit, value).is_none_or(is_unchanged);
                if can_move {
                    self.has_moved |= !inst.op.is_pure();
                    self.unit[value].state = self.unit[value].state.and(state);
                    self.unit.place_last(preheader, value);
                    self.homes[value] = preheader;
                }
                !can_move
            });
            self.unit[block].insts = insts;
        }
    }

    /// For a value that is used in the loop, and so is defined in it or above it.
    fn is_invariant(&self, the_loop: &Loop, value: ValueId) -> bool {
        self.cfg.position(self.homes[value]) < self.cfg.position(the_loop.header)
    }

    fn likelihood(&mut self, the_loop: &Loop, block: BlockId) -> Likelihood {
        let above = self.dominators.parent(block).filter(|_| block != the_loop.header);
        self.is_doubtful[block.index()] = above.is_some_and(|above| {
            let tests_invariant = self.unit[above].terminator.operand().is_some_and(|v| self.is_invariant(the_loop, v));
            let is_choice =
                self.unit[above].terminator.successors().any(|other| other != block && !self.unit[other].cold);
            self.is_doubtful[above.index()] || (tests_invariant && is_choice && self.cfg.predecessors(block).len() == 1)
        });
        if self.is_doubtful[block.index()] {
            Likelihood::Doubtful
        } else if self.cfg.predecessors(the_loop.header)[1..]
            .iter()
            .all(|&latch| self.dominators.dominates(block, latch))
        {
            Likelihood::Always
        } else {
            Likelihood::Sometimes
        }
    }

    /// The least likelihood at which to hoist an invariant instruction, if it may move at all.
    fn needs(&self, value: ValueId, speculation: Speculation) -> Option<Likelihood> {
        let unit = &*self.unit;
        let inst = &unit[value];
        let is_safe = match inst.op {
            Op::Guard(_) | Op::GuardSame { .. } | Op::GuardShape(_) if speculation == Speculation::Cautious => {
                return Some(Likelihood::Always);
            }
            op if op.is_pure_guard() || matches!(op, Op::GuardShape(_) | Op::GuardFlagsClear(_)) => {
                let needed =
                    if matches!(op, Op::Check(_) | Op::Call(_)) { Likelihood::Always } else { Likelihood::Sometimes };
                return (speculation == Speculation::Bold).then_some(needed);
            }
            Op::Refine(_) => inst.args.get(1).is_some_and(|&proof| matches!(unit[proof].op, Op::GuardSame { .. })),
            Op::Assume(_) | Op::Integer(IntegerOp::Mod | IntegerOp::Shl | IntegerOp::Shr) => false,
            Op::Int(IntOp::FloorDiv | IntOp::FloorMod | IntOp::UnsignedDiv | IntOp::UnsignedMod) => {
                unit.as_int(inst.args[1]).is_some_and(|divisor| divisor > 0)
            }
            Op::Load(_) => Location::of(unit, value).is_some_and(|at| at.is_anchored_field(unit)),
            Op::LoadElement | Op::LoadByte => self.is_guarded_index(inst.args[0], inst.args[1]),
            Op::Call(_) | Op::Integer(_) if inst.op.is_pure() => return Some(Likelihood::Sometimes),
            op => op.is_pure(),
        };
        is_safe.then_some(Likelihood::Doubtful)
    }

    /// Whether the index carries its own proof of being within this very sequence.
    fn is_guarded_index(&self, sequence: ValueId, index: ValueId) -> bool {
        let unit = &*self.unit;
        let length = Location::new(unit, sequence, Place::Field(Field::LENGTH));
        unit[index].op == Op::GuardIndex && Location::of(unit, unit[index].args[1]).is_some_and(|at| at.is(&length))
    }
}
