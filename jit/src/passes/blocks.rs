//! Tidies the graph: skips empty blocks and joins straight lines.

use super::unit::Unit;
use crate::ir::{Block, BlockId, Cfg, Edge, Terminator};
use std::mem::take;

pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    for &block in cfg.order().iter().rev() {
        let mut terminator = take(&mut unit[block].terminator);
        terminator.edges_mut().for_each(|edge| skip_empty_block(unit, &cfg, edge));
        unit[block].terminator = terminator;
    }
    unit.blocks.iter_mut().for_each(|block| block.terminator = straighten(take(&mut block.terminator)));
    let cfg = unit.cfg();
    for &block in cfg.order() {
        while absorb_successor(unit, &cfg, block) {}
    }
    unit.apply_replacements();
    spread_coldness(unit);
}

fn skip_empty_block(unit: &Unit, cfg: &Cfg, edge: &mut Edge) {
    let empty = &unit[edge.target];
    let Terminator::Jump(onward) = &empty.terminator else { return };
    // An empty cold arm says which way its branch goes.
    if !empty.insts.is_empty()
        || (empty.cold && empty.params.is_empty() && !unit[onward.target].cold)
        || cfg.is_loop_header(edge.target)
    {
        return;
    }
    // Only then does the empty block dominate nothing, so that nothing else can use its parameters.
    let joins = cfg.predecessors(onward.target).get(1).is_some_and(|&other| !cfg.is_back_edge(other, onward.target));
    if joins || cfg.is_back_edge(edge.target, onward.target) {
        let passed = |value| empty.params.iter().position(|&param| param == value).map_or(value, |at| edge.args[at]);
        *edge = Edge { target: onward.target, args: onward.args.iter().copied().map(passed).collect() };
    }
}

/// A branch to a bare exit stays a branch: a check may fail at will under stress, and that exit is for one arm only.
fn straighten(terminator: Terminator) -> Terminator {
    match terminator {
        Terminator::Branch { then, otherwise, .. } if then == otherwise => Terminator::Jump(then),
        other => other,
    }
}

fn absorb_successor(unit: &mut Unit, cfg: &Cfg, block: BlockId) -> bool {
    let Terminator::Jump(Edge { target, .. }) = unit[block].terminator else { return false };
    if cfg.predecessors(target).len() != 1 {
        return false;
    }
    let Block { params, insts, terminator, .. } = take(&mut unit[target]);
    let mut body = take(&mut unit[block].insts);
    for (param, argument) in params.into_iter().zip(take(unit.jump_args(block))) {
        let value = unit.typed(argument, unit[param].ty, &mut body);
        unit.replace(param, value);
    }
    body.extend(insts);
    (unit[block].insts, unit[block].terminator) = (body, terminator);
    true
}

/// What only cold blocks lead to is cold, unless it is a loop.
fn spread_coldness(unit: &mut Unit) {
    let cfg = unit.cfg();
    for &block in &cfg.order()[1..] {
        unit[block].cold |= cfg.predecessors(block).iter().all(|&from| unit[from].cold);
    }
}
