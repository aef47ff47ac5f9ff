//! Which of the values that may be virtual objects are live into each block, counting frame states as uses.

use crate::ir::{BlockId, Cfg, Function, Op, Repr, Type, ValueId};
use crate::passes::tables::Table;
use std::mem::take;

pub struct Liveness {
    candidates: Vec<ValueId>,
    numbers: Table<Option<u32>>,
    /// A row of `width` words for each block.
    live_in: Vec<u64>,
    width: usize,
}

impl Liveness {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut liveness = Self { candidates: Vec::new(), numbers: Table::default(), live_in: Vec::new(), width: 0 };
        for &block in cfg.order() {
            for &value in function[block].params.iter().chain(&function[block].insts) {
                let inst = &function[value];
                let may_be_virtual = match inst.op {
                    Op::Allocate(_) | Op::NewArray => true,
                    _ if inst.repr != Repr::Value || !inst.ty.overlaps(Type::OBJECT) => false,
                    Op::Param => block != Function::ENTRY,
                    Op::Load(_) | Op::LoadElement => liveness.is_candidate(inst.args[0]),
                    op => op.passes_operand_on() && liveness.is_candidate(inst.args[0]),
                };
                if may_be_virtual {
                    liveness.numbers[value] = Some(liveness.candidates.len() as u32);
                    liveness.candidates.push(value);
                }
            }
        }
        liveness.width = liveness.candidates.len().div_ceil(64);
        liveness.solve(function, cfg);
        liveness
    }

    pub fn is_candidate(&self, value: ValueId) -> bool {
        self.numbers[value].is_some()
    }

    /// Parameters of the block are not among them.
    pub fn live_into(&self, block: BlockId) -> impl Iterator<Item = ValueId> {
        self.live_in[block.index() * self.width..][..self.width].iter().enumerate().flat_map(move |(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| self.candidates[index * 64 + rest.trailing_zeros() as usize])
        })
    }

    fn solve(&mut self, function: &Function, cfg: &Cfg) {
        let width = self.width;
        let mut live = vec![0; function.blocks.len() * width];
        let mut defined = live.clone();
        let mut last_seen_in = vec![None; function.states.len()];
        for &id in cfg.order() {
            let block = &function[id];
            let set = |rows: &mut [u64], value| {
                if let Some(number) = self.numbers[value] {
                    rows[id.index() * width + number as usize / 64] |= 1 << (number % 64);
                }
            };
            block.params.iter().chain(&block.insts).for_each(|&value| set(&mut defined, value));
            let operands = block.insts.iter().flat_map(|&value| function[value].args.iter().copied());
            operands.chain(block.terminator.values()).for_each(|value| set(&mut live, value));
            for state in block.insts.iter().filter_map(|&value| function[value].state).chain(block.terminator.state()) {
                let unseen =
                    function.state_chain(state).take_while(|state| last_seen_in[state.index()].replace(id) != Some(id));
                let values = unseen.flat_map(|state| function[state].values.iter().flatten().copied());
                function.visit_through_virtuals(values, |value| set(&mut live, value));
            }
        }
        live.iter_mut().zip(&defined).for_each(|(live, defined)| *live &= !defined);
        let mut changed = true;
        while take(&mut changed) {
            for &block in cfg.order().iter().rev() {
                for successor in function[block].terminator.successors() {
                    for index in 0..width {
                        let own = block.index() * width + index;
                        let new = live[successor.index() * width + index] & !defined[own] & !live[own];
                        live[own] |= new;
                        changed |= new != 0;
                    }
                }
            }
        }
        self.live_in = live;
    }
}
