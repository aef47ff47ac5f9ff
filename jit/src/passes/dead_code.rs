//! Removes instructions and parameters that nothing with an effect depends on, even if they use each other.

use super::tables::Table;
use super::unit::Unit;
use crate::ir::{Cfg, Function, StateId, ValueId};
use std::mem::replace;

pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    let live = mark(unit, &cfg, true);
    unit.retain_params(|param| live[param.index()]);
    unit.blocks.iter_mut().for_each(|block| block.insts.retain(|value| live[value.index()]));
}

/// Which values are needed, by index. Without `for_exits`, frame states do not count as uses.
pub fn mark(unit: &Unit, cfg: &Cfg, for_exits: bool) -> Vec<bool> {
    let mut marker = Marker {
        values: vec![false; unit.insts.len()],
        states: vec![!for_exits; unit.states.len()],
        pending: Vec::new(),
    };
    let mut params = Table::default();
    for &id in cfg.order() {
        let block = &unit[id];
        block.params.iter().enumerate().for_each(|(index, &param)| params[param] = Some((id, index)));
        block.insts.iter().filter(|&&value| !unit[value].op.is_removable()).for_each(|&value| marker.value(value));
        block.terminator.operand().into_iter().for_each(|value| marker.value(value));
        marker.state(unit, block.terminator.state());
    }
    while let Some(value) = marker.pending.pop() {
        unit[value].args.iter().for_each(|&operand| marker.value(operand));
        marker.state(unit, unit[value].state);
        if let Some((block, index)) = params[value] {
            unit.inputs(cfg, block, index).for_each(|input| marker.value(input));
        }
    }
    marker.values
}

struct Marker {
    values: Vec<bool>,
    states: Vec<bool>,
    pending: Vec<ValueId>,
}

impl Marker {
    fn value(&mut self, value: ValueId) {
        if !replace(&mut self.values[value.index()], true) {
            self.pending.push(value);
        }
    }

    fn state(&mut self, function: &Function, mut next: Option<StateId>) {
        while let Some(state) = next.filter(|state| !replace(&mut self.states[state.index()], true)) {
            function[state].values.iter().flatten().for_each(|&value| self.value(value));
            next = function[state].parent;
        }
    }
}
