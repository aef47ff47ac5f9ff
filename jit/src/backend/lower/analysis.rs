//! What lowering wants to know about a function beforehand.

use crate::ir::{CallTarget, Cfg, Function, IntOp, Op, Repr, StateId, Terminator, ValueId, Width};
use crate::layout::tag;
use foldhash::HashSet;

pub struct Facts {
    /// Uses by live code, with one more for an instruction that is live for its effect.
    uses: Vec<u32>,
    /// Written as a part of an earlier instruction.
    fused: Vec<bool>,
    /// The `Int` parameters that may receive a number outside the fixnum range.
    wide: Vec<bool>,
    loop_entries: HashSet<StateId>,
    pub needs_link: bool,
}

impl Facts {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let count = function.insts.len();
        let mut facts = Self {
            uses: vec![0; count],
            fused: vec![false; count],
            wide: vec![false; count],
            loop_entries: HashSet::default(),
            needs_link: false,
        };
        facts.count_uses(function, cfg);
        facts.find_wide_params(function, cfg);
        facts
    }

    pub fn is_live(&self, value: ValueId) -> bool {
        self.uses[value.index()] > 0
    }

    pub fn has_one_use(&self, value: ValueId) -> bool {
        self.uses[value.index()] == 1
    }

    pub fn is_fused(&self, value: ValueId) -> bool {
        self.fused[value.index()]
    }

    pub fn fuse(&mut self, value: ValueId) {
        self.fused[value.index()] = true;
    }

    pub fn enters_loop(&self, state: StateId) -> bool {
        self.loop_entries.contains(&state)
    }

    /// Whether an `Int` is plainly in the fixnum range.
    pub fn is_narrow(&self, function: &Function, value: ValueId) -> bool {
        let inst = &function[value];
        let fits = |number| (tag::FIXNUM_MIN..=tag::FIXNUM_MAX).contains(&number);
        let is_mask = |&arg: &ValueId| matches!(function[arg].op, Op::IntConst(mask) if mask >= 0 && fits(mask));
        match inst.op {
            Op::IntConst(number) => fits(number),
            Op::Param => !self.wide[value.index()],
            Op::Load(field) => field.width != Width::Word,
            Op::Int(IntOp::And) => inst.args.iter().any(is_mask),
            Op::UnboxInt
            | Op::GuardFixnumRange
            | Op::CheckedMul
            | Op::FloatToInt
            | Op::LoadByte
            | Op::Int(IntOp::FloorMod) => true,
            _ => false,
        }
    }

    fn count_uses(&mut self, function: &Function, cfg: &Cfg) {
        let mut pending = Vec::new();
        let mut states = vec![false; function.states.len()];
        let mut homes = vec![None; function.insts.len()];
        for &id in cfg.order() {
            let block = &function[id];
            for (index, param) in block.params.iter().enumerate() {
                homes[param.index()] = Some((id, index));
            }
            for &value in &block.insts {
                let inst = &function[value];
                match (inst.op, inst.state) {
                    (Op::LoopEntry { .. }, state) => self.loop_entries.extend(state),
                    (_, Some(state)) => states[state.index()] = true,
                    _ => {}
                }
                if !inst.op.is_removable() {
                    pending.push(value);
                }
            }
            match block.terminator {
                Terminator::Branch { condition: value, .. }
                | Terminator::Switch { value, .. }
                | Terminator::Return(value) => {
                    pending.push(value);
                }
                Terminator::Exit(state) => states[state.index()] = true,
                Terminator::Jump(_) | Terminator::Unreachable => {}
            }
        }
        for (state, _) in states.iter().enumerate().filter(|&(_, &exits)| exits) {
            self.needs_link = true;
            function.visit_exit_values(StateId(state as u32), |value| pending.push(value));
        }

        while let Some(value) = pending.pop() {
            self.uses[value.index()] += 1;
            if !self.has_one_use(value) {
                continue;
            }
            pending.extend(&function[value].args);
            if let Some((block, index)) = homes[value.index()] {
                pending.extend(cfg.incoming(function, block).map(|(_, edge)| edge.args[index]));
            }
            self.needs_link |= match function[value].op {
                Op::Link => true,
                Op::Call(call) => call.site.is_some() || matches!(call.target, CallTarget::Entry(_)),
                _ => false,
            };
        }
    }

    fn find_wide_params(&mut self, function: &Function, cfg: &Cfg) {
        for param in &function[Function::ENTRY].params {
            self.wide[param.index()] = true;
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for edge in cfg.order().iter().flat_map(|&block| function[block].terminator.edges()) {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    if function[param].repr == Repr::Int && !self.wide[param.index()] && !self.is_narrow(function, arg)
                    {
                        self.wide[param.index()] = true;
                        changed = true;
                    }
                }
            }
        }
    }
}
