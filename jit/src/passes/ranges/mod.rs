//! Range analysis: removes overflow checks, bounds checks, comparisons and sign fix-ups that cannot matter.
//!
//! The dominator tree is walked until the intervals of loop parameters hold for every back edge, and once more to
//! rewrite. What it leaves is valid only where it stands, so nothing is hoisted afterwards.

mod interval;
mod knowledge;
mod overflow;

use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Comparison, Dominators, IntOp, IntUnary, Op, Repr, ValueId, Width};
use interval::Interval;
use knowledge::Knowledge;
use overflow::Check;
use std::mem::take;

/// After this many walks, a bound that still grows goes straight to that of a fixnum.
const PATIENT_WALKS: usize = 5;

struct Analysis<'a, 'f> {
    unit: &'a mut Unit<'f>,
    cfg: &'a Cfg,
    known: Knowledge,
    /// All that each parameter has received so far.
    received: Table<Option<Interval>>,
    checks: Table<Check>,
    walks: usize,
    is_unsettled: bool,
    left_work: bool,
}

/// Answers whether it left anything to fold.
pub fn run(unit: &mut Unit) -> bool {
    let cfg = unit.cfg();
    let dominators = Dominators::new(unit, &cfg);
    let has_loops = cfg.order().iter().any(|&block| cfg.is_loop_header(block));
    let mut checks = Table::default();
    let insts = cfg.order().iter().flat_map(|&block| &unit[block].insts);
    let guards: Vec<_> = insts.filter(|&&value| unit[value].op == Op::GuardFixnumRange).collect();
    guards.iter().for_each(|&&guard| checks[unit.root(guard)] = Check::Needless);
    let is_unsettled = has_loops || !guards.is_empty();
    let mut analysis = Analysis {
        unit,
        cfg: &cfg,
        known: Knowledge::new(),
        received: Table::default(),
        walks: 0,
        checks,
        is_unsettled,
        left_work: false,
    };
    loop {
        let rewrites = !take(&mut analysis.is_unsettled);
        for &block in dominators.preorder() {
            analysis.known.enter(block, &dominators);
            analysis.block(block, rewrites);
        }
        if rewrites {
            let left_work = analysis.left_work;
            unit.apply_replacements();
            return left_work;
        }
        analysis.known = Knowledge::new();
        analysis.walks += 1;
    }
}

impl Analysis<'_, '_> {
    fn block(&mut self, block: BlockId, rewrites: bool) {
        if let [from] = *self.cfg.predecessors(block) {
            let terminator = &self.unit[from].terminator;
            let index = terminator.successors().position(|target| target == block);
            self.known.assume_edge(self.unit, terminator, index.unwrap_or(0));
        }
        for (index, &param) in self.unit[block].params.iter().enumerate() {
            let Some(interval) = self.received[param] else { continue };
            self.known.restrict(self.unit, param, interval);
            if let Some(start) = self.start_of_descent(block, index) {
                self.known.relate(self.unit, param, start, 0);
            }
        }
        let mut insts = take(&mut self.unit[block].insts);
        insts.retain(|&value| {
            if rewrites && let Some(simpler) = self.simpler(value) {
                self.left_work |= self.unit[value].state.is_none();
                self.unit.replace(value, simpler);
                return false;
            }
            if !rewrites {
                self.check_operands(value);
            }
            self.define(value);
            true
        });
        self.unit[block].insts = insts;
        if let Some(operand) = self.unit[block].terminator.operand().filter(|_| !rewrites) {
            self.require_fixnum(operand);
        }
        if !rewrites || self.walks == 0 {
            self.pass_on(block);
        }
    }

    /// What enters a loop, for a parameter that no turn makes larger.
    fn start_of_descent(&self, header: BlockId, index: usize) -> Option<ValueId> {
        self.unit.preheader(self.cfg, header)?;
        let mut inputs = self.unit.inputs(self.cfg, header, index);
        let start = inputs.next()?;
        let descends = |(base, step)| base == self.unit[header].params[index] && step <= 0;
        inputs.all(|input| descends(self.known.split(self.unit, input))).then_some(start)
    }

    fn pass_on(&mut self, block: BlockId) {
        let terminator = take(&mut self.unit[block].terminator);
        for (index, edge) in terminator.edges().enumerate().filter(|(_, edge)| !edge.args.is_empty()) {
            let mark = self.known.mark();
            self.known.assume_edge(self.unit, &terminator, index);
            for (position, &argument) in edge.args.iter().enumerate() {
                self.require_fixnum(argument);
                let (unit, param) = (&*self.unit, self.unit[edge.target].params[position]);
                if unit[param].repr != Repr::Int {
                    continue;
                }
                let sent = self.known.interval(unit, argument);
                let old = self.received[param].unwrap_or(sent);
                let mut new = old.union(sent);
                if new != old && self.cfg.is_back_edge(block, edge.target) {
                    self.is_unsettled = true;
                    if self.walks > 0 {
                        new = new.widened(old, if self.walks < PATIENT_WALKS { 0 } else { 3 });
                    }
                }
                self.received[param] = Some(new);
            }
            self.known.undo_to(mark);
        }
        self.unit[block].terminator = terminator;
    }

    /// Learns what an instruction computes or checks.
    fn define(&mut self, value: ValueId) {
        let (unit, known) = (&*self.unit, &mut self.known);
        let args = &unit[value].args;
        let of = |index: usize| known.interval(unit, args[index]);
        let interval = match unit[value].op {
            Op::Check(truth) => return known.assume(unit, args[0], truth),
            Op::GuardFixnumRange if self.checks[unit.root(value)] == Check::Needless => return,
            Op::GuardFixnumRange => return known.learn(unit, args[0], Interval::FIXNUM),
            Op::GuardIndex => {
                known.learn(unit, args[0], Interval::unsigned(63));
                return known.assume_at_most(unit, args[0], args[1], -1);
            }
            Op::UnboxInt | Op::FloatToInt => Interval::FIXNUM,
            Op::CheckedMul => {
                of(0).product(of(1)).unwrap_or_else(|| sign_of_product(of(0), of(1))).intersection(Interval::FIXNUM)
            }
            Op::LoadByte => Interval::unsigned(8),
            Op::Load(field) => match field.width {
                Width::U8 => Interval::unsigned(8),
                Width::U16 => Interval::unsigned(16),
                Width::U32 => Interval::LENGTH,
                Width::Word | Width::Value(_) => return,
            },
            Op::IntUnary(IntUnary::Abs) => of(0).magnitude().unwrap_or(Interval::FULL),
            Op::IntUnary(IntUnary::LeadingZeros) => Interval::new(0, 64),
            Op::Select if unit[value].repr == Repr::Int => of(1).union(of(2)),
            Op::Int(op) => {
                let (a, b) = (of(0), of(1));
                known.restrict(unit, value, Interval::apply(op, a, b));
                return match op {
                    IntOp::Min => args.iter().for_each(|&operand| known.relate(unit, value, operand, 0)),
                    IntOp::FloorMod | IntOp::UnsignedMod if b.is_natural() => known.relate(unit, value, args[1], -1),
                    IntOp::And if b.is_natural() => known.relate(unit, value, args[1], 0),
                    IntOp::Shr | IntOp::FloorDiv if a.is_natural() && b.is_natural() => {
                        known.relate(unit, value, args[0], 0)
                    }
                    IntOp::Sub if b.is_natural() && a.difference(b).is_some() => {
                        known.relate(unit, value, args[0], -b.low);
                        if known.is_at_most(unit, args[1], args[0], 0) {
                            known.restrict(unit, value, Interval::unsigned(63));
                        }
                    }
                    _ => {}
                };
            }
            _ => return,
        };
        known.restrict(unit, value, interval);
    }

    /// A value that can stand in for an instruction. It may instead be given a cheaper operation.
    fn simpler(&mut self, value: ValueId) -> Option<ValueId> {
        let (unit, known) = (&*self.unit, &self.known);
        let args = &unit[value].args;
        let of = |index: usize| known.interval(unit, args[index]);
        let at_most = |a: usize, b: usize, offset| known.is_at_most(unit, args[a], args[b], offset);
        let cheaper = match unit[value].op {
            Op::GuardFixnumRange
                if self.checks[unit.root(value)] == Check::Needless || of(0).is_within(Interval::FIXNUM) =>
            {
                return Some(args[0]);
            }
            Op::GuardIndex | Op::Int(IntOp::FloorMod) if of(0).is_natural() && at_most(0, 1, -1) => {
                return Some(args[0]);
            }
            Op::IntUnary(IntUnary::Abs) if of(0).is_natural() => return Some(args[0]),
            Op::Int(op @ (IntOp::Min | IntOp::Max)) => {
                let smaller = [0, 1].into_iter().find(|&index| at_most(index, 1 - index, 0))?;
                return Some(args[if op == IntOp::Min { smaller } else { 1 - smaller }]);
            }
            Op::Int(IntOp::And) => {
                let ones = unit.as_int(args[1])?.trailing_ones().min(63);
                return of(0).is_within(Interval::unsigned(ones)).then_some(args[0]);
            }
            Op::IntCompare(Comparison::Less) if at_most(0, 1, -1) => return Some(self.unit.bool(true)),
            Op::IntCompare(Comparison::Less) if at_most(1, 0, 0) => return Some(self.unit.bool(false)),
            Op::IntCompare(Comparison::Equal) if at_most(0, 1, -1) || at_most(1, 0, -1) => {
                return Some(self.unit.bool(false));
            }
            Op::CheckedMul if of(0).product(of(1))?.is_within(Interval::FIXNUM) => Op::Int(IntOp::Mul),
            Op::Int(IntOp::FloorDiv) if of(0).is_natural() && of(1).is_natural() => Op::Int(IntOp::UnsignedDiv),
            Op::Int(IntOp::FloorMod) if of(0).is_natural() && of(1).is_natural() => Op::Int(IntOp::UnsignedMod),
            Op::BoxUnsigned if of(0).is_natural() && of(0).is_within(Interval::FIXNUM) => Op::BoxInt,
            _ => return None,
        };
        let ty = self.unit.result_of(cheaper, &self.unit[value].args).1;
        self.left_work |= self.unit[value].args.iter().any(|&arg| self.unit.source(arg).op == Op::Int(IntOp::Shl))
            || cheaper == Op::BoxInt;
        let inst = &mut self.unit[value];
        (inst.op, inst.state, inst.ty) = (cheaper, None, ty);
        None
    }
}

const fn sign_of_product(a: Interval, b: Interval) -> Interval {
    if a.is_natural() && b.is_natural() { Interval::unsigned(63) } else { Interval::FULL }
}
