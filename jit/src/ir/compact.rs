//! Renumbers blocks, values and states in reverse postorder, and frees those that nothing names.

use super::{BlockId, Cfg, FrameState, Function, Inst, StateId, Terminator, ValueId};
use std::mem::take;

impl Function {
    pub fn compact(&mut self) {
        let cfg = Cfg::new(self);
        let mut blocks: Vec<_> = cfg.order().iter().map(|&block| take(&mut self[block])).collect();
        let mut numbering = Numbering {
            values: vec![None; self.insts.len()],
            states: vec![None; self.states.len()],
            new_insts: Vec::with_capacity(self.insts.len()),
            new_states: Vec::new(),
            old: self,
        };
        // Constants are printed in place, so they take the last numbers.
        for constants in [false, true] {
            for &value in blocks.iter().flat_map(|block| block.params.iter().chain(&block.insts)) {
                if numbering.old[value].op.is_constant() == constants {
                    numbering.value(value);
                }
            }
        }
        for block in &mut blocks {
            for value in block.params.iter_mut().chain(&mut block.insts) {
                *value = numbering.value(*value);
                let state = numbering.new_insts[value.index()].state;
                numbering.new_insts[value.index()].state = state.map(|state| numbering.state(state));
            }
            block.terminator.map_values(|value| numbering.value(value));
            block.terminator.edges_mut().for_each(|edge| edge.target = BlockId(cfg.position(edge.target) as u32));
            if let Terminator::Exit(state) = &mut block.terminator {
                *state = numbering.state(*state);
            }
        }
        let mut done = 0;
        while let Some(inst) = numbering.new_insts.get_mut(done) {
            let mut args = take(&mut inst.args);
            args.iter_mut().for_each(|value| *value = numbering.value(*value));
            numbering.new_insts[done].args = args;
            done += 1;
        }
        (self.insts, self.states) = (numbering.new_insts, numbering.new_states);
        self.blocks = blocks;
    }
}

struct Numbering<'a> {
    old: &'a mut Function,
    values: Vec<Option<ValueId>>,
    states: Vec<Option<StateId>>,
    new_insts: Vec<Inst>,
    new_states: Vec<FrameState>,
}

impl Numbering<'_> {
    fn value(&mut self, value: ValueId) -> ValueId {
        *self.values[value.index()].get_or_insert_with(|| {
            let inst = &mut self.old[value];
            self.new_insts.push(Inst { args: take(&mut inst.args), ..*inst });
            ValueId(self.new_insts.len() as u32 - 1)
        })
    }

    fn state(&mut self, state: StateId) -> StateId {
        if let Some(known) = self.states[state.index()] {
            return known;
        }
        let parent = self.old[state].parent.map(|parent| self.state(parent));
        let mut values = take(&mut self.old[state].values);
        values.iter_mut().flatten().for_each(|value| *value = self.value(*value));
        self.new_states.push(FrameState { parent, values, ..self.old[state] });
        *self.states[state.index()].insert(StateId(self.new_states.len() as u32 - 1))
    }
}
