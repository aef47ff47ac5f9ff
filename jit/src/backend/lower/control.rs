//! Blocks, branches and terminators.

use super::test::Test;
use super::type_test::Question;
use super::{Lowering, clif_type};
use crate::ir::{BlockId, Edge, Function, Op, StateId, Terminator, ValueId};
use cranelift_codegen::ir::{self as clif, Block, BlockArg, InstBuilder, TrapCode, Value};
use cranelift_frontend::Switch;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The widest hole between two cases that still stays inside one jump table.
const MAX_TABLE_GAP: i64 = 8;

/// Up to this many cases, comparing is quicker than a table.
const MAX_COMPARED_CASES: usize = 3;

/// Two blocks without parameters to choose from. The expected one is laid out next.
#[derive(Clone, Copy)]
pub struct Fork {
    pub yes: Block,
    pub no: Block,
    pub expected: bool,
}

impl Fork {
    pub const fn side(self, answer: bool) -> Block {
        if answer { self.yes } else { self.no }
    }

    const fn swapped(self) -> Self {
        Self { yes: self.no, no: self.yes, expected: !self.expected }
    }
}

fn block_args(values: &[Value]) -> SmallVec<BlockArg, 8> {
    values.iter().map(|&value| BlockArg::Value(value)).collect()
}

impl Lowering<'_, '_> {
    /// Blocks made while writing cold code are cold too.
    pub(super) fn new_block(&mut self, cold: bool) -> Block {
        let block = self.builder.create_block();
        if cold || self.cold {
            self.builder.set_cold_block(block);
        }
        block
    }

    pub(super) fn enter_block(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.cold = self.builder.func.layout.is_cold(block);
    }

    /// A block where paths meet with one result.
    pub(super) fn new_join(&mut self, ty: clif::Type) -> Block {
        let join = self.new_block(false);
        self.builder.append_block_param(join, ty);
        join
    }

    pub(super) fn enter_join(&mut self, join: Block) -> Value {
        self.enter_block(join);
        self.builder.block_params(join)[0]
    }

    pub(super) fn jump(&mut self, target: Block, args: &[Value]) {
        self.ins().jump(target, &block_args(args));
    }

    /// Goes to `away` if the test holds, and falls through to `on` otherwise.
    pub(super) fn branch(&mut self, test: Test, away: Block, on: Block) {
        let flag = self.flag(test);
        self.ins().brif(flag, away, &[], on, &[]);
    }

    pub(super) fn fork(&mut self, test: Test, fork: Fork) {
        self.branch(test.equals(!fork.expected), fork.side(!fork.expected), fork.side(fork.expected));
    }

    pub(super) fn leave_if(&mut self, test: Test, away: Block) {
        let on = self.new_block(false);
        self.branch(test, away, on);
        self.enter_block(on);
    }

    /// Runs cold code if the test holds, and goes on.
    pub(super) fn rarely(&mut self, test: Test, slow: impl FnOnce(&mut Self, Block)) {
        let (away, on) = (self.new_block(true), self.new_block(false));
        self.branch(test, away, on);
        self.enter_block(away);
        slow(self, on);
        self.jump(on, &[]);
        self.enter_block(on);
    }

    /// The result of `fast` if the test holds, or else that of `slow`, which is cold.
    pub(super) fn mostly(
        &mut self,
        test: Test,
        fast: impl FnOnce(&mut Self) -> Value,
        slow: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.choose(test, true, fast, slow)
    }

    pub(super) fn choose(
        &mut self,
        test: Test,
        otherwise_is_cold: bool,
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (yes, no, join) = (self.new_block(false), self.new_block(otherwise_is_cold), self.new_block(false));
        self.branch(!test, no, yes);
        self.enter_block(yes);
        let result = then(self);
        self.jump(join, &[result]);
        self.enter_block(no);
        let result = otherwise(self);
        self.jump(join, &[result]);
        let ty = self.builder.func.dfg.value_type(result);
        self.builder.append_block_param(join, ty);
        self.enter_join(join)
    }

    /// Ends the current block with a branch on a `Bool`.
    pub(super) fn fork_on(&mut self, condition: ValueId, fork: Fork) {
        let inst = &self.function[condition];
        match inst.op {
            Op::Not => self.fork_on(inst.args[0], fork.swapped()),
            Op::Is(ty) if self.values[condition.index()].is_none() => {
                let value = self.get(inst.args[0]);
                self.ask(value, Question::new(self.function[inst.args[0]].ty, ty), fork);
            }
            _ => {
                let test = self.test(condition);
                self.fork(test, fork);
            }
        }
    }

    pub(super) fn is_cold(&self, id: BlockId) -> bool {
        let block = &self.function[id];
        block.cold || matches!(block.terminator, Terminator::Exit(_) | Terminator::Unreachable)
    }

    /// The state of a block that does nothing but leave, so that edges can lead straight to its exit.
    pub(super) fn only_exits(&self, id: BlockId) -> Option<StateId> {
        let block = &self.function[id];
        let Terminator::Exit(state) = block.terminator else { return None };
        let emits_nothing =
            |&value: &ValueId| !self.facts.is_live(value) || matches!(self.function[value].op, Op::Refine(_));
        (id != Function::ENTRY && block.params.iter().chain(&block.insts).all(emits_nothing)).then_some(state)
    }

    /// The CLIF block that starts an IR block. It has the live parameters only.
    pub(super) fn block(&mut self, id: BlockId) -> Block {
        if let Some(state) = self.only_exits(id) {
            return self.guard_exit(state);
        }
        if let Some(block) = self.blocks[id.index()] {
            return block;
        }
        let block = self.builder.create_block();
        if self.is_cold(id) {
            self.builder.set_cold_block(block);
        }
        for &param in self.function[id].params.iter().filter(|&&param| self.facts.is_live(param)) {
            let ty = clif_type(self.function[param].repr);
            self.values[param.index()] = Some(self.builder.append_block_param(block, ty));
        }
        self.blocks[id.index()] = Some(block);
        block
    }

    pub(super) fn lower_terminator(&mut self, id: BlockId) {
        match &self.function[id].terminator {
            Terminator::Jump(edge) => self.follow(edge),
            Terminator::Branch { condition, then, otherwise } => {
                let expected = self.heat(id, then.target) >= self.heat(id, otherwise.target);
                let fork = Fork { yes: self.landing(then), no: self.landing(otherwise), expected };
                self.fork_on(*condition, fork);
                self.finish_landing(fork.yes, then);
                self.finish_landing(fork.no, otherwise);
            }
            Terminator::Switch { value, cases, default } => self.switch(*value, cases, default),
            Terminator::Return(value) => {
                let value = self.get(*value);
                self.ins().return_(&[value]);
            }
            Terminator::Exit(state) => {
                let exit = self.guard_exit(*state);
                self.jump(exit, &[]);
            }
            Terminator::Unreachable => _ = self.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    /// Ranks a successor for falling through: warm before cold, and staying in a loop before leaving it.
    fn heat(&self, from: BlockId, to: BlockId) -> (bool, bool) {
        (!self.is_cold(to), self.loops.of(from).is_none_or(|inner| self.loops.contains(inner, to)))
    }

    fn follow(&mut self, edge: &Edge) {
        let target = self.block(edge.target);
        let mut args = SmallVec::<Value, 8>::new();
        for (&param, &arg) in self.function[edge.target].params.iter().zip(&edge.args) {
            if self.facts.is_live(param) {
                args.push(self.get(arg));
            }
        }
        self.jump(target, &args);
    }

    /// Where a branch goes to take an edge: its target, or a block that will pass the arguments.
    fn landing(&mut self, edge: &Edge) -> Block {
        let target = self.block(edge.target);
        if self.builder.block_params(target).is_empty() { target } else { self.new_block(self.is_cold(edge.target)) }
    }

    fn finish_landing(&mut self, landing: Block, edge: &Edge) {
        if landing != self.block(edge.target) {
            self.enter_block(landing);
            self.follow(edge);
        }
    }

    fn switch(&mut self, value: ValueId, cases: &[(i64, Edge)], default: &Edge) {
        let value = self.get(value);
        let otherwise = self.landing(default);
        // The first case for a number wins.
        let cases: BTreeMap<_, _> = cases.iter().rev().map(|(number, edge)| (*number, edge)).collect();
        let cases: Vec<_> = cases.into_iter().map(|(number, edge)| (number, self.landing(edge), edge)).collect();

        if cases.len() <= MAX_COMPARED_CASES {
            for &(number, landing, _) in &cases {
                let matches = self.compare(clif::condcodes::IntCC::Equal, value, number);
                self.leave_if(matches, landing);
            }
            self.jump(otherwise, &[]);
        } else {
            let mut switch = Switch::new();
            let mut set = |number: i64, block| switch.set_entry(u128::from(number as u64), block);
            cases.iter().for_each(|&(number, landing, _)| set(number, landing));
            for pair in cases.windows(2).filter(|pair| pair[1].0.saturating_sub(pair[0].0) <= MAX_TABLE_GAP) {
                (pair[0].0 + 1..pair[1].0).for_each(|hole| set(hole, otherwise));
            }
            switch.emit(self.builder, value, otherwise);
        }

        for (_, landing, edge) in cases {
            self.finish_landing(landing, edge);
        }
        self.finish_landing(otherwise, default);
    }
}
