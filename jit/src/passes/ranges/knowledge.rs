//! What is known about integers at one point: an interval for each, and bounds in terms of other integers.

use super::interval::Interval;
use crate::ir::{BlockId, Comparison, Dominators, IntOp, Op, Terminator, ValueId};
use crate::passes::tables::{Mark, Scoped};
use crate::passes::unit::Unit;

/// How many bounds are chained, and how many of one value are tried.
const MAX_STEPS: u32 = 3;
const MAX_BOUNDS: usize = 6;

#[derive(Clone, Copy)]
struct Facts {
    interval: Interval,
    /// The index of its latest upper bound.
    bound: Option<u32>,
}

/// At most `limit + offset`.
struct Bound {
    limit: ValueId,
    offset: i128,
    earlier: Option<u32>,
}

pub struct Knowledge {
    facts: Scoped<Facts>,
    bounds: Vec<Bound>,
}

impl Knowledge {
    pub const fn new() -> Self {
        Self { facts: Scoped::filled(Facts { interval: Interval::FULL, bound: None }), bounds: Vec::new() }
    }

    pub fn enter(&mut self, block: BlockId, dominators: &Dominators) {
        self.facts.enter(block, dominators);
    }

    pub const fn mark(&self) -> Mark {
        self.facts.mark()
    }

    pub fn undo_to(&mut self, mark: Mark) {
        self.facts.undo_to(mark);
    }

    pub fn interval(&self, unit: &Unit, value: ValueId) -> Interval {
        let root = unit.root(value);
        if let Op::IntConst(number) = unit[root].op { Interval::new(number, number) } else { self.facts[root].interval }
    }

    pub fn restrict(&mut self, unit: &Unit, value: ValueId, to: Interval) {
        let root = unit.root(value);
        self.facts[root].interval = self.facts[root].interval.intersection(to);
    }

    /// Restricts what the value is an offset of as well.
    pub fn learn(&mut self, unit: &Unit, value: ValueId, interval: Interval) {
        let (base, offset) = self.split(unit, value);
        self.restrict(unit, value, interval);
        self.restrict(
            unit,
            base,
            Interval::new(interval.low.saturating_sub(offset), interval.high.saturating_sub(offset)),
        );
    }

    /// A root and a constant whose sum, without wrapping, is the value.
    pub fn split(&self, unit: &Unit, value: ValueId) -> (ValueId, i64) {
        let inst = unit.source(value);
        if inst.op == Op::Int(IntOp::Add)
            && let Some(offset) = unit.as_int(inst.args[1])
            && self.interval(unit, inst.args[0]).sum(Interval::new(offset, offset)).is_some()
        {
            return (unit.root(inst.args[0]), offset);
        }
        (unit.root(value), 0)
    }

    /// Notes that `a <= b + offset`, leaving the intervals as they are.
    pub fn relate(&mut self, unit: &Unit, a: ValueId, b: ValueId, offset: i64) {
        let ((a, plus_a), (limit, plus_b)) = (self.split(unit, a), self.split(unit, b));
        if !unit[a].op.is_constant() && !unit[limit].op.is_constant() {
            let earlier = self.facts[a].bound.replace(self.bounds.len() as u32);
            self.bounds.push(Bound {
                limit,
                offset: i128::from(offset) + i128::from(plus_b) - i128::from(plus_a),
                earlier,
            });
        }
    }

    /// Notes that `a <= b + offset`.
    pub fn assume_at_most(&mut self, unit: &Unit, a: ValueId, b: ValueId, offset: i64) {
        self.relate(unit, a, b, offset);
        self.learn(unit, a, Interval::new(i64::MIN, self.interval(unit, b).high.saturating_add(offset)));
        self.learn(unit, b, Interval::new(self.interval(unit, a).low.saturating_sub(offset), i64::MAX));
    }

    /// Whether `a <= b + offset` is certain.
    pub fn is_at_most(&self, unit: &Unit, a: ValueId, b: ValueId, offset: i64) -> bool {
        let ((base_a, plus_a), (base_b, plus_b)) = (self.split(unit, a), self.split(unit, b));
        let slack = i128::from(offset) + i128::from(plus_b) - i128::from(plus_a);
        self.proves(unit, a, b, offset.into(), 0) || self.proves(unit, base_a, base_b, slack, MAX_STEPS)
    }

    fn proves(&self, unit: &Unit, a: ValueId, b: ValueId, slack: i128, steps: u32) -> bool {
        let by_intervals = i128::from(self.interval(unit, a).high) <= i128::from(self.interval(unit, b).low) + slack;
        let bound = |index: Option<u32>| index.map(|index| &self.bounds[index as usize]);
        let mut bounds =
            std::iter::successors(bound(self.facts[a].bound), |later| bound(later.earlier)).take(MAX_BOUNDS);
        by_intervals
            || (a == b && slack >= 0)
            || (steps > 0 && bounds.any(|bound| self.proves(unit, bound.limit, b, slack - bound.offset, steps - 1)))
    }

    pub fn assume(&mut self, unit: &Unit, condition: ValueId, truth: bool) {
        let inst = unit.source(condition);
        match (inst.op, &inst.args[..], truth) {
            (Op::IntCompare(Comparison::Less), &[a, b], true) => self.assume_at_most(unit, a, b, -1),
            (Op::IntCompare(Comparison::Less), &[a, b], false) => self.assume_at_most(unit, b, a, 0),
            (Op::IntCompare(Comparison::Equal), &[a, b], true) => {
                self.assume_at_most(unit, a, b, 0);
                self.assume_at_most(unit, b, a, 0);
            }
            (Op::IntCompare(Comparison::Equal), &[a, b], false) => {
                if let Some((low, high)) =
                    [(a, b), (b, a)].into_iter().find(|&(low, high)| self.is_at_most(unit, low, high, 0))
                {
                    self.assume_at_most(unit, low, high, -1);
                }
            }
            _ => {}
        }
    }

    pub fn assume_edge(&mut self, unit: &Unit, terminator: &Terminator, index: usize) {
        if let Terminator::Branch { condition, .. } = *terminator {
            self.assume(unit, condition, index == 0);
        }
    }
}
