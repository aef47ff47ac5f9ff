//! Rules for guards, type tests, boxes and selections.

use super::Simplifier;
use crate::ir::{Comparison, Field, Op, Repr, Stability, Type, ValueId, Width};
use crate::layout::{Kind, WORD, tag};
use crate::passes::fold::{immediate, type_test};

/// The constant of a type that has one member.
pub fn only_member(ty: Type) -> Option<Op> {
    let specials = [tag::NIL, tag::FALSE, tag::TRUE, tag::UNDEFINED];
    specials.into_iter().find(|&bits| Type::of_immediate(bits) == Some(ty)).and_then(immediate)
}

impl Simplifier<'_, '_> {
    /// A form of `value` that already has the type.
    pub(super) fn alias_of_type(&self, ty: Type, value: ValueId) -> Option<ValueId> {
        [value, self.latest_alias(value)].into_iter().find(|&alias| self.unit[alias].ty.is_subtype_of(ty))
    }

    /// `value`, typed with all that is known here.
    pub(super) fn narrowed(&mut self, value: ValueId) -> ValueId {
        self.emit(Op::Assume(self.type_of(value)), &[value])
    }

    pub(super) fn guard(&mut self, ty: Type, value: ValueId) -> Option<ValueId> {
        match type_test(self.type_of(value), ty) {
            Some(true) => Some(self.alias_of_type(ty, value).unwrap_or_else(|| self.narrowed(value))),
            Some(false) => Some(self.fail(value)),
            None if self.op(value) == Op::BoxBool => {
                self.emit(Op::Check(ty.overlaps(Type::TRUE)), &[self.arg(value, 0)]);
                Some(self.emit(Op::Assume(ty), &[value]))
            }
            None if self.op(value) == Op::Select => {
                let [condition, a, b] = [0, 1, 2].map(|index| self.arg(value, index));
                let (truth, arm) = [(true, a, b), (false, b, a)]
                    .into_iter()
                    .find_map(|(truth, arm, other)| (!self.type_of(other).overlaps(ty)).then_some((truth, arm)))?;
                self.emit(Op::Check(truth), &[condition]);
                Some(self.emit(Op::Guard(ty), &[arm]))
            }
            None if ty.intersection(Type::INTEGER) == Type::FIXNUM => self.guard_fixnum(value),
            None => None,
        }
    }

    /// The layout of most cells rests on more than their type, so their `Refine` stays as an anchor for loads.
    pub(super) fn refine(&self, ty: Type, value: ValueId) -> Option<ValueId> {
        let known = self.unit[value].ty.intersection(ty);
        let is_anchor = known.overlaps(Type::OBJECT)
            && ty.class().is_none()
            && !matches!(known.kind(), Some(Kind::Array | Kind::String));
        if is_anchor { None } else { self.alias_of_type(ty, value) }
    }

    /// A guard that has folded away is no proof to move with.
    pub(super) fn refine_by(&mut self, ty: Type, value: ValueId, proof: ValueId) -> Option<ValueId> {
        if !matches!(self.unit[proof].op, Op::GuardSame { .. }) {
            return Some(self.emit(Op::Refine(ty), &[value]));
        }
        let alias = self.latest_alias(value);
        (self.unit[alias].op == Op::Refine(ty) && self.unit[alias].args.get(1) == Some(&proof)).then_some(alias)
    }

    fn known_bits(&self, value: ValueId) -> Option<u64> {
        let root = self.unit.root(value);
        if let Op::Const { bits, .. } = self.unit[self.facts[root].constant.unwrap_or(root)].op {
            Some(bits)
        } else {
            None
        }
    }

    pub(super) fn guard_same(&mut self, bits: u64, ty: Type, value: ValueId) -> Option<ValueId> {
        let constant = self.unit.constant(Op::Const { bits, ty });
        match self.known_bits(value) {
            Some(known) if known == bits => {
                let alias = self.latest_alias(value);
                Some(if matches!(self.unit[alias].op, Op::GuardSame { .. }) { alias } else { constant })
            }
            Some(_) => Some(self.fail(value)),
            None if !self.type_of(value).overlaps(ty) => Some(self.fail(value)),
            None if matches!(self.op(value), Op::BoxInt | Op::BoxBool) => {
                let same = self.emit(Op::Same, &[value, constant]);
                self.emit(Op::Check(true), &[same]);
                Some(constant)
            }
            None => None,
        }
    }

    pub(super) fn check(&mut self, truth: bool, condition: ValueId) -> Option<ValueId> {
        match self.op(condition) {
            Op::BoolConst(actual) => Some(if actual == truth { condition } else { self.fail(condition) }),
            Op::Not => Some(self.emit(Op::Check(!truth), &[self.arg(condition, 0)])),
            _ => None,
        }
    }

    pub(super) fn is(&mut self, ty: Type, value: ValueId) -> Option<ValueId> {
        if let Some(truth) = type_test(self.type_of(value), ty) {
            return Some(self.unit.bool(truth));
        }
        match self.op(value) {
            Op::BoxBool if ty.overlaps(Type::TRUE) => Some(self.arg(value, 0)),
            Op::BoxBool => Some(self.emit(Op::Not, &[self.arg(value, 0)])),
            _ => self.test_both_arms(Op::Is(ty), &[value]),
        }
    }

    pub(super) fn truthy(&mut self, value: ValueId) -> Option<ValueId> {
        if let Some(is_falsy) = type_test(self.type_of(value), Type::FALSY) {
            return Some(self.unit.bool(!is_falsy));
        }
        if self.op(value) == Op::BoxBool { Some(self.arg(value, 0)) } else { self.test_both_arms(Op::Truthy, &[value]) }
    }

    pub(super) fn same(&mut self, a: ValueId, b: ValueId) -> Option<ValueId> {
        if let Some((a, b)) = self.known_bits(a).zip(self.known_bits(b)) {
            return Some(self.unit.bool(a == b));
        }
        let is_one_word = self.unit.root(a) == self.unit.root(b);
        if is_one_word || !self.type_of(a).overlaps(self.type_of(b)) {
            return Some(self.unit.bool(is_one_word));
        }
        let is_unboxed_anyway = |value| self.op(value) == Op::BoxInt;
        if self.unit[a].op.is_constant() {
            Some(self.emit(Op::Same, &[b, a]))
        } else if only_member(self.unit[b].ty).is_some() {
            Some(self.emit(Op::Is(self.unit[b].ty), &[a]))
        } else if (is_unboxed_anyway(a) || is_unboxed_anyway(b))
            && self.type_of(a).union(self.type_of(b)) == Type::FIXNUM
        {
            let numbers = [a, b].map(|value| self.unbox_fixnum(value));
            Some(self.emit(Op::IntCompare(Comparison::Equal), &numbers))
        } else {
            self.test_both_arms(Op::Same, &[a, b])
        }
    }

    pub(super) fn unbox_fixnum(&mut self, value: ValueId) -> ValueId {
        let fixnum = self.narrowed(value);
        self.emit(Op::UnboxInt, &[fixnum])
    }

    /// Moves a test against constants into a selection that has a constant arm, as `(a <=> b) < 0` has.
    pub(super) fn test_both_arms(&mut self, test: Op, args: &[ValueId]) -> Option<ValueId> {
        let mut variables = args.iter().copied().filter(|&arg| !self.unit[arg].op.is_constant());
        let selection = variables.next().filter(|&value| self.op(value) == Op::Select && variables.next().is_none())?;
        let [condition, a, b] = [0, 1, 2].map(|index| self.arg(selection, index));
        if !self.unit[a].op.is_constant() && !self.unit[b].op.is_constant() {
            return None;
        }
        let [a, b] = [a, b].map(|arm| {
            let args: super::Args = args.iter().map(|&arg| if arg == selection { arm } else { arg }).collect();
            self.emit(test, &args)
        });
        Some(self.emit(Op::Select, &[condition, a, b]))
    }

    pub(super) fn select(&mut self, condition: ValueId, a: ValueId, b: ValueId) -> Option<ValueId> {
        match (self.op(condition), self.op(a), self.op(b)) {
            (Op::BoolConst(truth), ..) => Some(if truth { a } else { b }),
            _ if a == b => Some(a),
            (Op::Not, ..) => Some(self.emit(Op::Select, &[self.arg(condition, 0), b, a])),
            (_, Op::BoolConst(true), Op::BoolConst(false)) => Some(condition),
            (_, Op::BoolConst(false), Op::BoolConst(true)) => Some(self.emit(Op::Not, &[condition])),
            _ if self.unit[a].repr != Repr::Value => None,
            _ => {
                let ty = self.unit[a].ty.union(self.unit[b].ty);
                let (boxing, unboxing) = match ty {
                    Type::FIXNUM => (Op::BoxInt, Op::UnboxInt),
                    Type::FLOAT => (Op::BoxFloat, Op::UnboxFloat),
                    Type::BOOLEAN => (Op::BoxBool, Op::Truthy),
                    _ => return None,
                };
                let is_boxed_here = |op: Op| op == boxing || op.is_constant();
                (is_boxed_here(self.op(a)) && is_boxed_here(self.op(b))).then(|| {
                    let [a, b] = [a, b].map(|arm| self.emit(unboxing, &[arm]));
                    let selection = self.emit(Op::Select, &[condition, a, b]);
                    self.emit(boxing, &[selection])
                })
            }
        }
    }

    /// Cancels an operation against its inverse.
    pub(super) fn conversion(&mut self, op: Op, value: ValueId) -> Option<ValueId> {
        match (op, self.op(value)) {
            (Op::UnboxInt, Op::BoxInt | Op::BoxUnsigned)
            | (Op::BoxInt, Op::UnboxInt)
            | (Op::UnboxFloat, Op::BoxFloat)
            | (Op::BoxFloat, Op::UnboxFloat)
            | (Op::Not, Op::Not) => Some(self.arg(value, 0)),
            _ => None,
        }
    }

    /// An immutable word of a cell that this unit allocated.
    pub(super) fn initial_word(&mut self, field: Field, base: ValueId) -> Option<ValueId> {
        let (Width::Value(ty), Stability::Immutable, Op::Allocate(_)) = (field.width, field.stability, self.op(base))
        else {
            return None;
        };
        let word = *self.unit.source(base).args.get((field.offset as usize / WORD).checked_sub(1)?)?;
        Some(self.emit(Op::Assume(ty), &[word]))
    }
}
