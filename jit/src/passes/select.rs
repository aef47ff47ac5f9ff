//! Turns a branch over a few cheap instructions into selections, which cannot be mispredicted.

use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Edge, IntOp, Op, Repr, Terminator, ValueId};
use std::mem::take;

const MAX_INSTS: usize = 5;
const MAX_SELECTIONS: usize = 2;

pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    for &block in cfg.order().iter().rev() {
        let Terminator::Branch { condition, then, otherwise } = &unit[block].terminator else { continue };
        let (condition, arms) = (*condition, [then, otherwise].map(|edge| arm(unit, &cfg, edge)));
        let [(then_block, then), (otherwise_block, otherwise)] = arms;
        let blocks = || then_block.into_iter().chain(otherwise_block);
        let differing = || then.args.iter().zip(&otherwise.args).filter(|(a, b)| a != b);
        // On x86-64 a selection of floats is a branch again.
        let is_small = then.target == otherwise.target
            && blocks().map(|arm| unit[arm].insts.len()).sum::<usize>() <= MAX_INSTS
            && differing().count() <= MAX_SELECTIONS
            && differing().all(|(&a, _)| unit[a].repr != Repr::Float);
        if !is_small {
            continue;
        }
        for arm in blocks() {
            let insts = take(&mut unit[arm].insts);
            unit[block].insts.extend(insts);
        }
        let choose =
            |(&a, &b): (&ValueId, _)| if a == b { a } else { unit.append(block, Op::Select, &[condition, a, b], None) };
        let args = then.args.iter().zip(&otherwise.args).map(choose).collect();
        unit[block].terminator = Terminator::Jump(Edge { target: then.target, args });
    }
}

/// Where an edge leads, and the cheap block on the way if there is one.
fn arm(unit: &Unit, cfg: &Cfg, edge: &Edge) -> (Option<BlockId>, Edge) {
    let block = &unit[edge.target];
    let is_plain = cfg.predecessors(edge.target).len() == 1 && block.params.is_empty() && !block.cold;
    match &block.terminator {
        Terminator::Jump(onward) if is_plain && block.insts.iter().all(|&value| is_cheap(unit[value].op)) => {
            (Some(edge.target), onward.clone())
        }
        _ => (None, edge.clone()),
    }
}

/// And harmless on any operands.
const fn is_cheap(op: Op) -> bool {
    match op {
        Op::Int(op) => !matches!(op, IntOp::FloorDiv | IntOp::FloorMod | IntOp::UnsignedDiv | IntOp::UnsignedMod),
        _ => matches!(op, Op::BoxInt | Op::IntUnary(_) | Op::Not | Op::IntCompare(_)),
    }
}
