//! Folds instructions and branches, and numbers values, in one walk of the dominator tree.
//!
//! Guards of one value form a chain: each takes the latest alias as its operand. So whatever stands in for a guard
//! depends on all that was proved before it, and a load can never be hoisted above its proof.

mod floats;
mod integers;
mod values;
mod wide;

use super::fold::fold;
use super::tables::{Scoped, Table};
use super::unit::Unit;
use crate::ir::{
    BlockId, Cfg, Comparison, Dominators, Edge, Field, Function, Op, Region, Repr, Stability, StateId, Terminator,
    Type, ValueId,
};
use smallvec::SmallVec;
use std::mem::take;

type Args = SmallVec<ValueId, 4>;

/// Rules build on each other's results; this bounds the stack that they take.
const MAX_RULE_DEPTH: u32 = 48;
/// How many earlier users of an operand are compared when looking for an equal instruction.
const MAX_USERS_SEARCHED: usize = 48;

/// What is known about a root where the walk stands.
#[derive(Clone, Copy)]
struct Facts {
    alias: Option<ValueId>,
    /// May be narrower than the type of the alias, thanks to a branch.
    ty: Type,
    constant: Option<ValueId>,
    /// The latest of the numbered instructions that are filed under this operand.
    user: Option<ValueId>,
    /// The block that has switched on it, and the arm that was taken.
    arm: Option<(BlockId, BlockId)>,
}

/// How control reaches a block, by the edges that survive.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Never,
    From(BlockId),
    Several,
}

struct Simplifier<'a, 'f> {
    unit: &'a mut Unit<'f>,
    facts: Scoped<Facts>,
    earlier_user: Table<Option<ValueId>>,
    /// The block so far.
    body: Vec<ValueId>,
    /// That of the instruction being folded, for the guards that replace it.
    state: Option<StateId>,
    depth: u32,
    /// The instruction being folded always exits.
    fails: bool,
}

/// Answers whether a merge lost an edge, so that more may be known there next time.
pub fn run(unit: &mut Unit) -> bool {
    let cfg = unit.cfg();
    let dominators = Dominators::new(unit, &cfg);
    let mut arrivals = vec![Arrival::Never; unit.blocks.len()];
    arrivals[Function::ENTRY.index()] = Arrival::Several;
    let mut simplifier = Simplifier {
        unit,
        facts: Scoped::filled(Facts { alias: None, ty: Type::ANY, constant: None, user: None, arm: None }),
        earlier_user: Table::default(),
        body: Vec::new(),
        state: None,
        depth: 0,
        fails: false,
    };
    for &block in dominators.preorder() {
        if arrivals[block.index()] == Arrival::Never {
            continue;
        }
        simplifier.facts.enter(block, &dominators);
        simplifier.block(&cfg, block, arrivals[block.index()]);
        for target in simplifier.unit[block].terminator.successors() {
            let arrival = &mut arrivals[target.index()];
            let is_alone = [Arrival::Never, Arrival::From(block)].contains(arrival);
            *arrival = if is_alone { Arrival::From(block) } else { Arrival::Several };
        }
    }
    unit.apply_replacements_with(plainest_form);
    let after = unit.cfg();
    after.order().iter().any(|&block| after.predecessors(block).len() < cfg.predecessors(block).len())
}

/// An exit boxes for itself, and has no use for guards.
pub fn plainest_form(unit: &Unit, value: ValueId) -> ValueId {
    let root = unit.root(value);
    if matches!(unit[root].op, Op::BoxInt | Op::BoxFloat | Op::BoxBool) { unit.root(unit[root].args[0]) } else { root }
}

impl Simplifier<'_, '_> {
    fn block(&mut self, cfg: &Cfg, block: BlockId, arrival: Arrival) {
        if let Arrival::From(from) = arrival
            && !cfg.is_loop_header(block)
        {
            self.arrive(from, block);
        }
        let insts = take(&mut self.unit[block].insts);
        self.body.reserve(insts.len());
        let is_loop_entry = |value: &&ValueId| matches!(self.unit[**value].op, Op::LoopEntry { .. });
        let hoisting_states: SmallVec<_, 2> = insts.iter().filter(is_loop_entry).map(|&v| self.unit[v].state).collect();
        let mut terminator = take(&mut self.unit[block].terminator);
        for value in insts {
            self.state = self.unit[value].state;
            let mut args = Args::from(&self.unit[value].args[..]);
            args.iter_mut().for_each(|arg| *arg = self.operand(*arg));
            self.unit[value].args.copy_from_slice(&args);
            let result = self.simplified(self.unit[value].op, args, Some(value));
            if !take(&mut self.fails) {
                self.unit.replace(value, result);
            } else if let Some(state) = self.state.filter(|_| !hoisting_states.contains(&self.state)) {
                terminator = Terminator::Exit(state);
                break;
            } else {
                // A bare exit would not tell the runtime that it was hoisting that went wrong.
                self.body.push(value);
            }
        }
        self.unit[block].terminator = self.terminator(terminator);
        self.unit[block].insts = take(&mut self.body);
    }

    /// Learns what the only way into a block says.
    fn arrive(&mut self, from: BlockId, block: BlockId) {
        let terminator = take(&mut self.unit[from].terminator);
        if let Terminator::Switch { value, .. } = terminator {
            let root = self.unit.root(value);
            self.facts[root].arm = Some((from, block));
        }
        let edges = || terminator.edges().enumerate().filter(|(_, edge)| edge.target == block);
        if let Some((index, edge)) = edges().next().filter(|_| edges().count() == 1) {
            self.assume_edge(&terminator, index);
            for (index, &argument) in edge.args.iter().enumerate() {
                let param = self.unit[block].params[index];
                let value = self.unit.typed(argument, self.unit[param].ty, &mut self.body);
                self.unit.replace(param, value);
            }
        }
        self.unit[from].terminator = terminator;
    }

    fn assume_edge(&mut self, terminator: &Terminator, index: usize) {
        match terminator {
            Terminator::Branch { condition, .. } => self.assume(*condition, index == 0),
            Terminator::Switch { value, cases, .. } if index < cases.len() => {
                let key = self.unit.int(cases[index].0);
                self.know_constant(*value, key);
            }
            _ => {}
        }
    }

    fn terminator(&mut self, mut terminator: Terminator) -> Terminator {
        terminator.map_values(|value| self.operand(value));
        terminator = match terminator {
            Terminator::Branch { condition, then, otherwise } => match self.unit[condition].op {
                Op::BoolConst(truth) => Terminator::Jump(if truth { then } else { otherwise }),
                Op::Not => Terminator::Branch { condition: self.arg(condition, 0), then: otherwise, otherwise: then },
                _ => Terminator::Branch { condition, then, otherwise },
            },
            Terminator::Switch { value, cases, default } => match self.unit.as_int(value) {
                Some(key) => {
                    Terminator::Jump(cases.into_iter().find(|case| case.0 == key).map_or(default, |case| case.1))
                }
                None => self.narrowed_switch(value, cases, default),
            },
            other => other,
        };
        if terminator.edges().all(|edge| edge.args.is_empty()) {
            return terminator;
        }
        let mut all_args: SmallVec<_, 2> = terminator.edges_mut().map(|edge| take(&mut edge.args)).collect();
        for (index, args) in all_args.iter_mut().enumerate().filter(|(_, args)| !args.is_empty()) {
            let mark = self.facts.mark();
            self.assume_edge(&terminator, index);
            args.iter_mut().for_each(|argument| *argument = self.edge_argument(*argument));
            self.facts.undo_to(mark);
        }
        terminator.edges_mut().zip(all_args).for_each(|(edge, args): (&mut Edge, _)| edge.args = args);
        terminator
    }

    /// Keeps the cases that an earlier switch on the same value has left possible.
    fn narrowed_switch(&self, value: ValueId, mut cases: Vec<(i64, Edge)>, mut default: Edge) -> Terminator {
        if let Some((from, arm)) = self.facts[self.unit.root(value)].arm
            && let Terminator::Switch { cases: earlier, default: other, .. } = &self.unit[from].terminator
        {
            let target_for = |key| earlier.iter().find(|case| case.0 == key).map_or(other, |case| &case.1).target;
            cases.retain(|case| target_for(case.0) == arm);
            let is_covered = |(key, edge): &(i64, Edge)| edge.target != arm || cases.iter().any(|case| case.0 == *key);
            if other.target != arm
                && earlier.iter().all(is_covered)
                && let Some((_, last)) = cases.last()
            {
                default = last.clone();
            }
        }
        cases.retain(|case| case.1 != default);
        if cases.is_empty() { Terminator::Jump(default) } else { Terminator::Switch { value, cases, default } }
    }

    /// The form that tells most to the parameter that receives it.
    fn edge_argument(&mut self, value: ValueId) -> ValueId {
        if self.unit[value].repr == Repr::Int {
            return value;
        }
        let value = self.operand(value);
        let source = self.unit.source(value);
        let boxed = (source.op == Op::BoxBool).then(|| source.args[0]).map(|truth| self.operand(truth));
        let constant = boxed.and_then(|truth| fold(self.unit, Op::BoxBool, &[truth]));
        constant.map(|constant| self.unit.constant(constant)).unwrap_or_else(|| self.latest_alias(value))
    }

    /// The result of an operation, after the rules and value numbering have had their say.
    fn emit(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let args = args.iter().map(|&arg| self.operand(arg)).collect();
        self.simplified(op, args, None)
    }

    fn simplified(&mut self, op: Op, mut args: Args, original: Option<ValueId>) -> ValueId {
        if let Some(constant) = fold(self.unit, op, &args) {
            return self.unit.constant(constant);
        }
        if self.depth < MAX_RULE_DEPTH {
            self.depth += 1;
            let result = self.apply_rules(op, &args);
            self.depth -= 1;
            if let Some(result) = result {
                return self.operand(result);
            }
        }
        let filed_under = self.filing_operand(op, &args);
        if let Some(equal) = filed_under.and_then(|operand| self.find_equal(operand, op, &args)) {
            return self.operand(equal);
        }

        let is_alias = op.passes_operand_on() && self.unit[args[0]].repr == Repr::Value;
        if is_alias {
            args[0] = self.latest_alias(args[0]);
        }
        let value = original.unwrap_or_else(|| self.unit.create(op, &args, self.state.filter(|_| op.has_state())));
        self.body.push(value);
        if let Some(operand) = filed_under {
            self.earlier_user[value] = self.facts[operand].user.replace(value);
        }
        if is_alias {
            self.unit[value].ty = self.unit[value].ty.intersection(self.unit[args[0]].ty);
            self.unit[value].args[0] = args[0];
            let root = self.unit.root(value);
            self.facts[root].alias = Some(value);
        }
        match op {
            Op::Check(truth) => self.assume(args[0], truth),
            Op::GuardSame { bits, ty } => {
                let constant = self.unit.constant(Op::Const { bits, ty });
                self.know_constant(value, constant);
            }
            _ => {}
        }
        value
    }

    fn apply_rules(&mut self, op: Op, args: &[ValueId]) -> Option<ValueId> {
        match (op, args) {
            (Op::Int(op), &[a, b]) => self.int(op, a, b),
            (Op::IntCompare(comparison), &[a, b]) => self.int_compare(comparison, a, b),
            (Op::Integer(op), &[a, b]) => self.integer(op, a, b),
            (Op::Float(op), &[a, b]) => self.float(op, a, b),
            (Op::CheckedMul, &[a, b]) => self.checked_mul(a, b),
            (Op::Same, &[a, b]) => self.same(a, b),
            (Op::Select, &[condition, a, b]) => self.select(condition, a, b),
            (Op::Guard(ty), &[value]) => self.guard(ty, value),
            (Op::Refine(ty), &[value]) => self.refine(ty, value),
            (Op::Refine(ty), &[value, proof]) => self.refine_by(ty, value, proof),
            (Op::Assume(ty), &[value]) => self.alias_of_type(ty, value),
            (Op::GuardSame { bits, ty }, &[value]) => self.guard_same(bits, ty, value),
            (Op::GuardUnsigned, &[value]) => self.guard_unsigned(value),
            (Op::Check(truth), &[condition]) => self.check(truth, condition),
            (Op::Is(ty), &[value]) => self.is(ty, value),
            (Op::Truthy, &[value]) => self.truthy(value),
            (Op::Load(field), &[base]) => self.initial_word(field, base),
            (Op::LowBits, &[value]) => self.low_bits(value),
            (Op::BoxUnsigned, &[word]) => self.box_unsigned(word),
            (Op::NumberToFloat, &[value]) => self.number_to_float(value),
            (Op::GuardFixnumRange, &[number]) => self.is_in_fixnum_range(number).then_some(number),
            (_, &[value]) => self.conversion(op, value),
            _ => None,
        }
    }

    /// The operand under which a value-numbered operation is filed: its youngest, which has the fewest users.
    fn filing_operand(&self, op: Op, args: &[ValueId]) -> Option<ValueId> {
        let is_numbered = match op {
            Op::Refine(_) | Op::Assume(_) | Op::Guard(_) | Op::GuardSame { .. } | Op::Check(_) => false,
            Op::Load(Field { stability, region, .. }) => {
                stability == Stability::Immutable && region != Region::Volatile
            }
            _ => op.is_pure() || op.is_pure_guard(),
        };
        let roots = args.iter().filter(|_| is_numbered).map(|&arg| self.unit.root(arg));
        roots.max_by_key(|&root| (!self.unit[root].op.is_constant(), root))
    }

    fn find_equal(&self, operand: ValueId, op: Op, args: &[ValueId]) -> Option<ValueId> {
        let unit = &*self.unit;
        let users = std::iter::successors(self.facts[operand].user, |&user| self.earlier_user[user]);
        users.take(MAX_USERS_SEARCHED).find(|&user| {
            unit[user].op == op && unit[user].args.iter().map(|&a| unit.root(a)).eq(args.iter().map(|&a| unit.root(a)))
        })
    }

    /// A value's replacement, or the constant that it is known to be. A heap object keeps its chain of guards.
    fn operand(&self, value: ValueId) -> ValueId {
        let value = self.unit.resolve(value);
        let is_immediate = |&constant: &ValueId| match self.unit[constant].op {
            Op::Const { bits, .. } => Type::of_immediate(bits).is_some(),
            _ => true,
        };
        self.facts[self.unit.root(value)].constant.filter(is_immediate).unwrap_or(value)
    }

    /// An operand of the instruction that computes `value`.
    fn arg(&self, value: ValueId, index: usize) -> ValueId {
        self.operand(self.unit.source(value).args[index])
    }

    fn op(&self, value: ValueId) -> Op {
        self.unit.source(value).op
    }

    fn latest_alias(&self, value: ValueId) -> ValueId {
        let alias = self.facts[self.unit.root(value)].alias;
        alias.filter(|&alias| self.unit[alias].ty.is_subtype_of(self.unit[value].ty)).unwrap_or(value)
    }

    fn type_of(&self, value: ValueId) -> Type {
        self.unit[self.latest_alias(value)].ty.intersection(self.facts[self.unit.root(value)].ty)
    }

    fn know_constant(&mut self, value: ValueId, constant: ValueId) {
        let root = self.unit.root(value);
        if !self.unit[root].op.is_constant() {
            self.facts[root].constant = Some(constant);
        }
    }

    fn know_type(&mut self, value: ValueId, ty: Type) {
        let root = self.unit.root(value);
        self.facts[root].ty = ty;
        if let Some(only) = values::only_member(ty) {
            let constant = self.unit.constant(only);
            self.know_constant(value, constant);
        }
    }

    fn assume(&mut self, condition: ValueId, truth: bool) {
        let constant = self.unit.bool(truth);
        self.know_constant(condition, constant);
        let op = self.op(condition);
        match op {
            Op::Not => self.assume(self.arg(condition, 0), !truth),
            Op::Is(_) | Op::Truthy => {
                let (tested, holds) = if let Op::Is(ty) = op { (ty, truth) } else { (Type::FALSY, !truth) };
                let value = self.arg(condition, 0);
                let ty = self.type_of(value);
                self.know_type(value, if holds { ty.intersection(tested) } else { ty.without(tested) });
            }
            Op::Same | Op::IntCompare(Comparison::Equal) if truth => {
                let (value, other) = (self.arg(condition, 0), self.arg(condition, 1));
                if self.unit[other].op.is_constant() {
                    self.know_constant(value, other);
                }
            }
            _ => {}
        }
    }

    /// Marks the instruction being folded as one that always exits. Nothing uses the result.
    const fn fail(&mut self, result: ValueId) -> ValueId {
        self.fails = true;
        result
    }
}
