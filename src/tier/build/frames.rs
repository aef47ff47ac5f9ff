//! Starting frames: the unit's own, and those that it inlines.

use super::emit::{edge, helper};
use super::{Builder, Flow, Frame, Values};
use crate::heap::{Gc, Kind};
use crate::iseq::{Label, Local};
use crate::tier::unit::{CodeState, Entry};
use crate::vm::{Code, Env, Handoff, Proc, REGISTER_ARGUMENTS, Role};
use rutile_jit::abi::REGISTER_PARAMETERS;
use rutile_jit::ir::{FrameId, Function, Op, Repr, StateId, Terminator, Type, ValueId, Width};
use rutile_jit::layout::{MAX_INLINE_CELL, WORD};
use std::mem::offset_of;

/// In bytecode instructions.
const MAX_INLINED_SIZE: usize = 400;
/// A method this short costs no more inlined than called.
const TINY_SIZE: usize = 16;
const MAX_DEPTH: usize = 24;
/// A method with its own unit and more IR than this is called.
const MAX_REPEATED_COST: usize = 900;
/// How many bytecode instructions it is worth inlining for a call that runs once each time that the unit does.
const SIZE_PER_RUN: f32 = 160.0;
const MAX_RECURSIONS: usize = 2;
/// A recursive method is inlined into itself until the unit has this much IR.
const RECURSION_BUDGET: usize = 450;

pub fn may_inline(code: Gc<Code>) -> bool {
    code.slots.len() <= MAX_INLINED_SIZE && !code.iseq.traits.reflects
}

/// A TracePoint may have put traps in a class body without invalidating anything.
pub fn is_traced(code: Gc<Code>) -> bool {
    code.iseq.kind == crate::iseq::IseqKind::Class
        && code.slots.iter().any(|slot| slot.insn.get() != code.insn_in(slot))
}

/// What a call hands to its callee.
pub struct Invocation {
    pub code: Gc<Code>,
    pub receiver: ValueId,
    pub block: ValueId,
    pub parameters: Vec<ValueId>,
    pub optional: usize,
}

impl Builder<'_> {
    pub(super) fn build_root(&mut self) -> Option<()> {
        let code = self.unit.code;
        let receiver_type = if code.runs_on_proc() { Type::with_kind(Kind::Proc) } else { Type::ANY };
        let mut registers = [Type::ANY; REGISTER_PARAMETERS];
        registers[2] = receiver_type;
        let [_, _, receiver, arguments @ ..] = std::array::from_fn::<_, REGISTER_PARAMETERS, _>(|index| {
            self.function.add_param(Function::ENTRY, if index < 2 { Repr::Int } else { Repr::Value }, registers[index])
        });
        let body = self.function.add_block();
        self.end(Terminator::Jump(edge(body)));
        self.block = body;
        match self.unit.entry {
            Entry::Call => self.build_callable(receiver, arguments),
            Entry::Loop(header) => self.build_loop(receiver, arguments[0], arguments[1], header),
        }
    }

    fn load_handoff(&mut self, offset: usize, width: Width) -> ValueId {
        let vm = self.vm_address();
        self.load(vm, self.handoff_field(offset, width))
    }

    fn load_handed_parameter(&mut self, index: usize) -> ValueId {
        self.load_handoff(offset_of!(Handoff, parameters) + index * WORD, Width::Value(Type::ANY))
    }

    fn build_callable(&mut self, receiver: ValueId, registers: [ValueId; REGISTER_ARGUMENTS]) -> Option<()> {
        let code = self.unit.code;
        if code.parameter_count > Handoff::MAX_PARAMETERS {
            return None;
        }
        let parameters = (0..code.parameter_count)
            .map(|index| registers.get(index).copied().unwrap_or_else(|| self.load_handed_parameter(index)))
            .collect();
        let block_type = Width::Value(Type::NIL.union(Type::with_kind(Kind::Proc)));
        let block =
            if code.takes_block() { self.load_handoff(offset_of!(Handoff, block), block_type) } else { self.nil() };
        let entries = &code.iseq.params.optional_entries;
        let optional = (!entries.is_empty()).then(|| self.load_handoff(offset_of!(Handoff, optional), Width::Word));
        self.open_frame(Invocation { code, receiver, block, parameters, optional: 0 }, None, None);
        let mut starts = vec![(self.block, Label(0))];
        if let Some(value) = optional {
            starts = entries.iter().map(|&entry| (self.function.add_block(), entry)).collect();
            let cases = (1..).zip(&starts[1..]).map(|(count, start)| (count, edge(start.0))).collect();
            self.end(Terminator::Switch { value, cases, default: edge(starts[0].0) });
        }
        let mut polls = Vec::new();
        for (block, start) in starts {
            self.block = block;
            self.begin_instruction(start);
            polls.push((block, self.poll()));
            if self.is_blind {
                let unit = self.constant(self.unit);
                self.call_vm(helper!(ran_blind, Leaf), &[unit]);
            }
            self.jump_forward(start);
        }
        self.build_frame();
        // Code that calls nothing cannot recurse, and its loops poll for themselves.
        for (block, poll) in polls.into_iter().filter(|_| !self.makes_calls) {
            self.function[block].insts.retain(|&inst| inst != poll);
        }
        self.finish_root();
        Some(())
    }

    fn build_loop(&mut self, receiver: ValueId, block: ValueId, env: ValueId, header: Label) -> Option<()> {
        let code = self.unit.code;
        let depth = crate::iseq::stack_depths(&code.iseq)[header.index()]? as usize;
        let handed_locals = if code.env_size > 0 { 0 } else { code.local_count };
        if handed_locals + depth > Handoff::MAX_PARAMETERS {
            return None;
        }
        let mut parameters: Vec<_> =
            (0..handed_locals + depth).map(|index| self.load_handed_parameter(index)).collect();
        let stack = parameters.split_off(handed_locals);
        let env = (code.env_size > 0).then(|| self.op(Op::Refine(Type::with_kind(Kind::Env)), &[env]));
        let block = self.op(Op::Refine(Type::NIL.union(Type::with_kind(Kind::Proc))), &[block]);
        self.open_frame(Invocation { code, receiver, block, parameters, optional: 0 }, None, Some(env));
        let frame = self.frame_mut();
        frame.values.stack = stack;
        frame.region = Some(header..=frame.analysis.loop_at(header)?.end);
        self.jump_forward(header);
        self.build_frame();
        self.finish_root();
        Some(())
    }

    fn finish_root(&mut self) {
        for (block, value) in std::mem::take(&mut self.frame_mut().returns) {
            self.function[block].terminator = Terminator::Return(value);
        }
    }

    /// `running` is given for a frame that has started: its environment, or else the parameters are all its locals.
    fn open_frame(&mut self, call: Invocation, parent: Option<StateId>, running: Option<Option<ValueId>>) {
        let Invocation { code, receiver, block, parameters: mut locals, .. } = call;
        let closure = match code.role {
            Role::Home | Role::SymbolProc(_) => None,
            Role::ClosureMethod(closure) => Some(self.constant(closure)),
            Role::Block | Role::Lambda => Some(receiver),
        };
        let this = if code.runs_on_proc() { self.proc_word(receiver, Proc::THIS) } else { receiver };
        locals.resize(code.local_count, self.nil());
        if let Some(local) = code.iseq.params.block.filter(|_| running.is_none()) {
            locals[local.index()] = block;
        }
        let env = running.unwrap_or_else(|| {
            (code.env_size > 0).then(|| {
                let link = closure.map_or(block, |closure| self.proc_word(closure, Proc::ENV));
                self.allocate_env(code, link, &locals)
            })
        });
        let (id, analysis) =
            (FrameId(self.blueprint.frames.len() as u32), CodeState::of(self.vm, code).analysis.clone());
        self.blueprint.frames.push(code);
        let (pc, stack_before, state_before, pending, loops, returns, unwinding, rethrows, region) = Default::default();
        let weight = self.frames.last().map_or(1.0, |caller| caller.call_weight);
        let values = Values { this, locals: Vec::new(), stack: Vec::new() };
        self.frames.push(Frame {
            id,
            code,
            analysis,
            weight,
            call_weight: weight,
            receiver,
            block,
            env,
            closure,
            parent,
            pc,
            values,
            stack_before,
            state_before,
            pending,
            loops,
            returns,
            unwinding,
            rethrows,
            region,
        });
        for (index, value) in locals.into_iter().enumerate() {
            let local = Local(index as u16);
            let value = match (env, running) {
                (Some(_), _) if !self.is_private(code, local) => None,
                (Some(env), Some(_)) => Some(self.load(env, Self::local_field(code, local))),
                _ => Some(value),
            };
            self.frame_mut().values.locals.push(value);
        }
    }

    fn allocate_env(&mut self, code: Gc<Code>, link: ValueId, locals: &[ValueId]) -> ValueId {
        let mut words = [&[link], locals].concat();
        words.resize(code.env_size, self.nil());
        if (words.len() + 1) * WORD <= MAX_INLINE_CELL {
            return self.op(Op::Allocate(Env::HEADER), &words);
        }
        let count = self.int(words.len() as i64);
        self.call_vm(
            helper!(new_env, Allocates).buffering(words.len()).giving(Type::with_kind(Kind::Env)),
            &[&[count], &words[..]].concat(),
        )
    }

    /// How often the current call runs for each entry of the unit, by its share of its own frame's runs.
    pub(super) fn weigh_call(&mut self, hits: u32) {
        let frame = self.frame_mut();
        let turns = frame.region.as_ref().map(|region| frame.code.slots[region.end().index()].branch().taken.get());
        frame.call_weight = frame.weight * hits as f32 / turns.unwrap_or(frame.code.calls.get()).max(1) as f32;
    }

    /// Whether a call is worth its callee's IR.
    fn should_inline(&mut self, call: &Invocation) -> bool {
        let (code, used, budget) =
            (call.code, self.function.insts.len(), self.unit.jit.settings.inline_budget as usize);
        let (size, weight) = (code.slots.len(), self.frame().call_weight);
        if !may_inline(code) || code.calls.get() == 0 && size > 3 || self.frames.len() == MAX_DEPTH || used > budget * 3
        {
            return false;
        }
        let recursions = self.frames.iter().filter(|frame| frame.code == code).count();
        if recursions > 0 {
            let is_direct = recursions == self.frames.len();
            return is_direct
                && recursions <= MAX_RECURSIONS
                && used + size * 4 < RECURSION_BUDGET.min(budget)
                && !self.is_cold();
        }
        // Calling would force these into being.
        let is_made_here = |value| self.allocation_of(value).is_some() || self.made_length(value).is_some();
        if code.runs_on_proc() && is_made_here(call.receiver) {
            return !self.is_cold() || used < budget / 2;
        }
        let cost = CodeState::of(self.vm, code).cost.get();
        // An iterator's copy exists for its one block.
        if code.runs_on_proc() && self.code().split_for.is_some() && weight >= 0.5 && used < budget {
            return !self.is_cold() && cost <= MAX_REPEATED_COST;
        }
        let saves_objects =
            [call.receiver, call.block].iter().chain(&call.parameters).any(|&value| is_made_here(value));
        if size <= TINY_SIZE && (1..=TINY_SIZE * 5).contains(&cost) || size <= 4 && code.iseq.calls.is_empty() {
            return true;
        }
        let room = 1.0 - used as f32 / (budget * if size <= TINY_SIZE || saves_objects { 2 } else { 1 } + 1) as f32;
        let affordable = SIZE_PER_RUN * weight.min(4.0) * room * if saves_objects { 3.0 } else { 1.0 };
        let is_repeated = code.unit.get().is_some() && cost > MAX_REPEATED_COST && !is_made_here(call.block);
        !self.is_cold() && !is_repeated && size as f32 <= affordable
    }

    /// Tells the statistics why a call that is likely to run stays a call.
    fn explain_call(&self, callee: Gc<Code>) {
        if !self.unit.jit.settings.diagnoses() || self.is_cold() || callee.calls.get() == 0 {
            return;
        }
        let is_large = CodeState::of(self.vm, callee).cost.get() > MAX_REPEATED_COST;
        let reason = match () {
            _ if callee.iseq.traits.reflects => "uses binding or eval",
            _ if !may_inline(callee) => "is too long",
            _ if self.frames.iter().any(|frame| frame.code == callee) => "is recursive",
            _ if self.frames.len() == MAX_DEPTH => "is called too deep in other inlined calls",
            _ if self.function.insts.len() > self.unit.jit.settings.inline_budget as usize => {
                "is past --jit-inline-budget"
            }
            _ if is_large && callee.unit.get().is_some() => "is large, and compiled by itself",
            _ => "is not called often enough here for its size",
        };
        self.unit.jit.note_call(self.vm, self.frames.iter().rev().map(|frame| (frame.code, frame.pc)), callee, reason);
    }

    /// Inlines a call whose arguments are bound, or calls through the code's entry.
    pub(super) fn enter(&mut self, call: Invocation) -> Flow {
        let code = call.code;
        if !self.should_inline(&call) {
            self.explain_call(code);
            return Some(self.call_entry(call));
        }
        let (start, used) = (
            code.iseq.params.optional_entries.get(call.optional).copied().unwrap_or_default(),
            self.function.insts.len(),
        );
        let parent = self.state_during_call();
        self.open_frame(call, Some(parent), None);
        self.jump_forward(start);
        self.build_frame();
        let returns = self.frames.pop().map(|frame| frame.returns).unwrap_or_default();
        let state = CodeState::of(self.vm, code);
        state.cost.set(self.function.insts.len() - used);
        state.inlined_in.set((code != self.unit.code).then_some(self.unit.serial));
        self.join(&returns)
    }

    fn call_entry(&mut self, call: Invocation) -> ValueId {
        let Invocation { code, receiver, block, parameters, optional } = call;
        let vm = self.vm_address();
        let any = Width::Value(Type::ANY);
        for (index, &parameter) in parameters.iter().enumerate().skip(REGISTER_ARGUMENTS) {
            self.store(vm, self.handoff_field(offset_of!(Handoff, parameters) + index * WORD, any), parameter);
        }
        if code.takes_block() {
            self.store(vm, self.handoff_field(offset_of!(Handoff, block), any), block);
        }
        if !code.iseq.params.optional_entries.is_empty() {
            let optional = self.int(optional as i64);
            self.store(vm, self.handoff_field(offset_of!(Handoff, optional), Width::Word), optional);
        }
        if code.is_core {
            self.show_match_home();
        }
        let mut entry = helper!(send, Any);
        (entry.0.target, entry.0.name) =
            (rutile_jit::ir::CallTarget::Entry(rutile_jit::abi::Address(code.entry.as_ptr() as u64)), "entry");
        let code = self.constant(code);
        self.call(entry, &[&[code, receiver], &parameters[..parameters.len().min(REGISTER_ARGUMENTS)]].concat())
    }
}
