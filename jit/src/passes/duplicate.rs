//! Copies blocks, and then restores SSA form for the values that have come to have several definitions.

use super::states::{Renaming, StateRewriter};
use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Dominators, Terminator, ValueId};
use foldhash::HashMap;
use smallvec::SmallVec;
use std::mem::take;

/// Until [`Self::repair`], copies still name the original values.
#[derive(Default)]
pub struct Duplication {
    definitions: Table<SmallVec<(BlockId, ValueId), 2>>,
}

impl Duplication {
    pub fn copy(&mut self, unit: &mut Unit, original: BlockId) -> BlockId {
        let copy = unit.add_block();
        let mut block = unit[original].clone();
        for value in block.params.iter_mut().chain(&mut block.insts) {
            let inst = unit[*value].clone();
            let twin = unit.add_inst(inst);
            let definitions = &mut self.definitions[*value];
            if definitions.is_empty() {
                definitions.push((original, *value));
            }
            definitions.push((copy, twin));
            *value = twin;
        }
        unit[copy] = block;
        copy
    }

    pub fn repair(self, unit: &mut Unit) {
        let cfg = unit.cfg();
        let dominators = Dominators::new(unit, &cfg);
        let mut repair = Repair {
            definitions: self.definitions,
            cfg: &cfg,
            dominators: &dominators,
            block: cfg.order()[0],
            reaching: HashMap::default(),
            new_params: Vec::new(),
        };
        let mut states = StateRewriter::default();
        for &block in cfg.order() {
            repair.block = block;
            states.invalidate();
            for index in 0..unit[block].insts.len() {
                let value = unit[block].insts[index];
                for operand in 0..unit[value].args.len() {
                    unit[value].args[operand] = repair.rename(unit, unit[value].args[operand]);
                }
                unit[value].state = unit[value].state.map(|state| states.rewrite(unit, state, &mut repair));
            }
            let mut terminator = take(&mut unit[block].terminator);
            terminator.map_values(|value| repair.rename(unit, value));
            if let Terminator::Exit(state) = &mut terminator {
                *state = states.rewrite(unit, *state, &mut repair);
            }
            unit[block].terminator = terminator;
        }
        repair.pass_arguments(unit);
    }
}

struct Repair<'a> {
    definitions: Table<SmallVec<(BlockId, ValueId), 2>>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// Where the value being renamed is used.
    block: BlockId,
    reaching: HashMap<(ValueId, BlockId), ValueId>,
    /// The blocks that gained a parameter, and for which value, in order.
    new_params: Vec<(BlockId, ValueId)>,
}

impl Renaming for Repair<'_> {
    fn concerns(&self, value: ValueId) -> bool {
        !self.definitions[value].is_empty()
    }

    fn rename(&mut self, unit: &mut Unit, value: ValueId) -> ValueId {
        let definitions = &self.definitions[value];
        if definitions.is_empty() {
            return value;
        }
        let mut block = self.block;
        let found = loop {
            let defined = definitions.iter().find(|definition| definition.0 == block).map(|definition| definition.1);
            if let Some(found) = defined.or_else(|| self.reaching.get(&(value, block)).copied()) {
                break found;
            }
            let Some(above) = self.dominators.parent(block) else { break value };
            let between = self.cfg.position(above) + 1..self.cfg.position(block);
            let is_merge = self.cfg.predecessors(block).get(1).is_some_and(|&from| !self.cfg.is_back_edge(from, block));
            if is_merge && definitions.iter().any(|definition| between.contains(&self.cfg.position(definition.0))) {
                let (repr, ty) = (unit[value].repr, unit[value].ty);
                let param = unit.add_param(block, repr, ty);
                self.new_params.push((block, value));
                self.reaching.insert((value, block), param);
                break param;
            }
            block = above;
        };
        self.reaching.insert((value, self.block), found);
        found
    }
}

impl Repair<'_> {
    fn pass_arguments(&mut self, unit: &mut Unit) {
        let mut done = 0;
        while let Some(&(block, value)) = self.new_params.get(done) {
            for run in self.cfg.predecessors(block).chunk_by(|a, b| a == b) {
                self.block = run[0];
                let argument = self.rename(unit, value);
                let edges = unit[run[0]].terminator.edges_mut().filter(|edge| edge.target == block);
                edges.for_each(|edge| edge.args.push(argument));
            }
            done += 1;
        }
    }
}
