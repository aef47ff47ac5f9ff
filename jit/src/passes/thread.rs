//! Jump threading: an edge that decides the test at the end of a small merge block gets its own copy of that block.
//!
//! The copy's test is left for [`super::simplify`] to fold.

use super::duplicate::Duplication;
use super::fold::type_test;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Edge, Op, Terminator, Type, ValueId};
use smallvec::SmallVec;
use std::mem::take;

const MAX_INSTS: usize = 10;
const MAX_GUARDS: usize = 2;
/// How far above an edge to look for the branch that tested its argument.
const MAX_STEPS_BACK: usize = 3;

/// Answers whether it changed anything.
pub fn run(unit: &mut Unit) -> bool {
    let cfg = unit.cfg();
    let mut duplication = Duplication::default();
    let mut changed = false;
    // Backwards, so that a block's own edges have been redirected by the time that it is copied.
    for &block in cfg.order().iter().rev() {
        if !is_candidate(unit, &cfg, block) {
            continue;
        }
        let decided: SmallVec<_, 4> =
            cfg.incoming(unit, block).map(|(from, edge)| decides(unit, &cfg, from, edge)).collect();
        let mut decided = decided.into_iter();
        for run in cfg.predecessors(block).chunk_by(|a, b| a == b) {
            let mut terminator = take(&mut unit[run[0]].terminator);
            for edge in terminator.edges_mut().filter(|edge| edge.target == block) {
                if decided.next() == Some(true) {
                    edge.target = duplication.copy(unit, block);
                    changed = true;
                }
            }
            unit[run[0]].terminator = terminator;
        }
    }
    if changed {
        duplication.repair(unit);
    }
    changed
}

fn is_candidate(unit: &Unit, cfg: &Cfg, id: BlockId) -> bool {
    let block = &unit[id];
    let ops = || block.insts.iter().map(|&value| unit[value].op);
    matches!(block.terminator, Terminator::Branch { .. } | Terminator::Switch { .. })
        && cfg.predecessors(id).len() > 1
        && !cfg.is_loop_header(id)
        && block.insts.len() <= MAX_INSTS
        && ops().filter(|op| op.has_state()).count() <= MAX_GUARDS
        && !ops().any(|op| matches!(op, Op::Call(_) | Op::LoopEntry { .. }))
}

fn decides(unit: &Unit, cfg: &Cfg, from: BlockId, edge: &Edge) -> bool {
    let tested = unit[edge.target].terminator.operand();
    tested.is_some_and(|tested| Probe { unit, cfg, from, edge }.is_constant(tested, MAX_INSTS))
}

/// Looks at a block as it is when entered by one edge.
struct Probe<'a, 'f> {
    unit: &'a Unit<'f>,
    cfg: &'a Cfg,
    from: BlockId,
    edge: &'a Edge,
}

impl Probe<'_, '_> {
    /// The argument, if the value is a parameter of the block.
    fn argument(&self, value: ValueId) -> Option<ValueId> {
        let root = self.unit.root(value);
        self.unit[self.edge.target].params.iter().position(|&param| param == root).map(|index| self.edge.args[index])
    }

    fn is_constant(&self, value: ValueId, depth: usize) -> bool {
        let unit = self.unit;
        let value = unit.root(self.argument(value).unwrap_or(value));
        let inst = &unit[value];
        let argument = inst.args.first().and_then(|&operand| self.argument(operand));
        match (inst.op, argument) {
            (op, _) if op.is_constant() => true,
            _ if depth == 0 || !unit[self.edge.target].insts.contains(&value) => false,
            (Op::Is(ty), Some(argument)) => type_test(self.type_of(argument), ty).is_some(),
            (Op::Truthy, Some(argument)) => type_test(self.type_of(argument), Type::FALSY).is_some(),
            (op, _) => {
                op.is_pure() && !inst.args.is_empty() && inst.args.iter().all(|&arg| self.is_constant(arg, depth / 2))
            }
        }
    }

    /// The type of an argument, narrowed by a test of its truth just before.
    fn type_of(&self, argument: ValueId) -> Type {
        let unit = self.unit;
        let ty = unit[argument].ty;
        let (mut block, mut taken) = (self.from, Some(self.edge));
        for _ in 0..MAX_STEPS_BACK {
            if let Terminator::Branch { condition, then, .. } = &unit[block].terminator
                && unit[*condition].op == Op::Truthy
                && unit.root(unit[*condition].args[0]) == unit.root(argument)
            {
                let is_truthy = taken.is_some_and(|taken| std::ptr::eq(taken, then));
                return if is_truthy { ty.without(Type::FALSY) } else { ty.intersection(Type::FALSY) };
            }
            let &[above] = self.cfg.predecessors(block) else { break };
            taken = unit[above].terminator.edges().find(|edge| edge.target == block);
            block = above;
        }
        ty
    }
}
