//! Rewrites frame states for passes that rename a value differently in different places.
//!
//! States and virtual values are shared between exits, so they are copied, never changed. A copy is used again for
//! as long as it stays right, since the back end emits one exit for each state.

use super::tables::Table;
use super::unit::Unit;
use crate::ir::{FrameState, Op, StateId, ValueId};
use smallvec::SmallVec;

pub type Operands = SmallVec<ValueId, 8>;

/// What values mean at one point of the function.
pub trait Renaming {
    /// Whether it renames this value anywhere.
    fn concerns(&self, value: ValueId) -> bool;

    fn rename(&mut self, unit: &mut Unit, value: ValueId) -> ValueId;

    /// If a renamed value stands for an object that does not exist here, the virtual value that describes it.
    fn describe(&self, _value: ValueId) -> Option<(Op, Operands)> {
        None
    }
}

#[derive(Clone, Copy, Default)]
struct Memo {
    is_concerned: Option<bool>,
    copy: Option<StateId>,
    /// The latest answer, and the epoch in which it holds.
    answer: Option<(StateId, u32)>,
}

/// A virtual value that the exit at hand reaches.
struct Node {
    identity: ValueId,
    op: Op,
    operands: Operands,
    is_stale: bool,
}

#[derive(Default)]
pub struct StateRewriter {
    memos: Vec<Memo>,
    /// The latest virtual value made for each identity.
    snapshots: Table<Option<ValueId>>,
    /// The epoch in which each snapshot was last found right.
    checked: Table<Option<u32>>,
    epoch: u32,
    nodes: Vec<Node>,
    scratch: Vec<Option<ValueId>>,
}

impl StateRewriter {
    /// To be called whenever the renaming has come to say something else about a value that it has been asked about.
    pub const fn invalidate(&mut self) {
        self.epoch += 1;
    }

    pub fn rewrite(&mut self, unit: &mut Unit, state: StateId, renaming: &mut impl Renaming) -> StateId {
        self.memos.resize(unit.states.len(), Memo::default());
        let (mut chain, mut parent) = (SmallVec::<(StateId, Option<usize>), 8>::new(), None);
        for id in unit.state_chain(state) {
            parent = self.memos[id.index()].answer.filter(|answer| answer.1 == self.epoch).map(|answer| answer.0);
            if parent.is_some() {
                break;
            }
            chain.push((id, None));
        }
        self.scratch.clear();
        for (id, start) in &mut chain {
            let concerns = |&value: &ValueId| renaming.concerns(value) || unit[value].op.is_virtual();
            if *self.memos[id.index()]
                .is_concerned
                .get_or_insert_with(|| unit[*id].values.iter().flatten().any(concerns))
            {
                *start = Some(self.scratch.len());
                for index in 0..unit[*id].values.len() {
                    let value = unit[*id].values[index].map(|value| self.reach(unit, value, renaming));
                    self.scratch.push(value);
                }
            }
        }
        self.refresh_snapshots(unit, renaming);

        for &(id, start) in chain.iter().rev() {
            let values = start.map_or(&unit[id].values[..], |start| &self.scratch[start..][..unit[id].values.len()]);
            let fits = |&other: &StateId| unit[other].parent == parent && unit[other].values == values;
            let copy = &mut self.memos[id.index()].copy;
            parent = Some(match Some(id).filter(fits).or_else(|| copy.filter(fits)) {
                Some(existing) => existing,
                None => {
                    let state = FrameState { parent, values: values.to_vec(), ..unit[id] };
                    *copy.insert(unit.add_state(state))
                }
            });
            self.memos[id.index()].answer = parent.map(|answer| (answer, self.epoch));
        }
        parent.unwrap_or(state)
    }

    /// What to name in place of a value: its new name, or the identity of a node.
    fn reach(&mut self, unit: &mut Unit, value: ValueId, renaming: &mut impl Renaming) -> ValueId {
        let is_virtual = unit[value].op.is_virtual();
        if !is_virtual && !renaming.concerns(value) {
            return value;
        }
        let value = if is_virtual { value } else { renaming.rename(unit, value) };
        if self.checked[value] == Some(self.epoch) {
            return value;
        }
        let description = if is_virtual {
            self.snapshots[value].get_or_insert(value);
            Some((unit[value].op, Operands::from(&unit[value].args[..])))
        } else {
            renaming.describe(value)
        };
        if let Some((op, operands)) = description {
            self.checked[value] = Some(self.epoch);
            self.nodes.push(Node { identity: value, op, operands, is_stale: false });
        }
        value
    }

    /// Makes new virtual values for the nodes that have changed, and for those that lead to them.
    fn refresh_snapshots(&mut self, unit: &mut Unit, renaming: &mut impl Renaming) {
        let mut done = 0;
        while let Some(node) = self.nodes.get_mut(done) {
            let mut operands = std::mem::take(&mut node.operands);
            operands.iter_mut().for_each(|operand| *operand = self.reach(unit, *operand, renaming));
            self.nodes[done].operands = operands;
            done += 1;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..self.nodes.len()).rev() {
                let node = &self.nodes[index];
                let is_current = |snapshot: ValueId| {
                    unit[snapshot].op == node.op
                        && unit[snapshot].args.iter().copied().eq(node.operands.iter().map(|&word| self.snapshot(word)))
                };
                if !node.is_stale && !self.snapshots[node.identity].is_some_and(is_current) {
                    self.snapshots[node.identity] = Some(unit.create(node.op, &[], None));
                    self.nodes[index].is_stale = true;
                    changed = true;
                }
            }
        }
        for node in self.nodes.iter().filter(|node| node.is_stale) {
            unit[self.snapshot(node.identity)].args = node.operands.iter().map(|&word| self.snapshot(word)).collect();
        }
        for index in 0..self.scratch.len() {
            self.scratch[index] = self.scratch[index].map(|value| self.snapshot(value));
        }
        self.nodes.clear();
    }

    fn snapshot(&self, value: ValueId) -> ValueId {
        self.snapshots[value].unwrap_or(value)
    }
}
