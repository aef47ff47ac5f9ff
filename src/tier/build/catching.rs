//! Calls that often fail, with a branch to the handler in place of an exit.
//!
//! What comes out of such a call is an exception, which goes to the nearest `rescue` or `ensure`, or a `break` or
//! `return` from a block that was not inlined. Whatever the unit does not expect still takes the exit.

use super::Builder;
use super::emit::{Helper, helper};
use super::jumps::{Destination, ERROR_INFO};
use crate::heap::Gc;
use crate::iseq::{CatchKind, IseqKind, Label};
use crate::vm::{Code, Seen, Vm};
use rutile_jit::ir::{Call, Comparison, Failure, Field, Op, Pc, Region, Repr, Type, ValueId, Width};

/// A handler stays out of compiled code, where it would blur what is known, until it has run this often, or in more than
/// one in this many calls.
const MIN_CATCHES: u32 = 16;
const CALLS_PER_CATCH: u32 = 64;

const PENDING: Field = Field::new(Region::Volatile, std::mem::offset_of!(Vm, pending), Width::Word);

type Position = (Gc<Code>, Label);

fn has_often_seen((code, pc): Position, what: Seen) -> bool {
    let needed = (code.calls.get() / CALLS_PER_CATCH).clamp(2, MIN_CATCHES);
    code.catches.get() >= needed && code.slots[pc.index()].seen.get().contains(what)
}

/// Whether the first of these frames that would catch an exception often does.
fn often_rescues(mut frames: impl Iterator<Item = Position>) -> bool {
    let has_handler = |&(code, pc): &Position| {
        code.catchers(pc).any(|entry| matches!(entry.kind, CatchKind::Rescue | CatchKind::Ensure))
    };
    frames.find(has_handler).is_some_and(|position| has_often_seen(position, Seen::UNWOUND))
}

/// Whether a call in these frames, innermost first, is worth a branch for its failures.
pub fn often_catches(frames: impl Iterator<Item = Position> + Clone) -> bool {
    frames.clone().next().is_some_and(|(code, pc)| code.slots[pc.index()].seen.get().contains(Seen::UNWOUND))
        && (often_rescues(frames.clone()) || frames.into_iter().any(|position| has_often_seen(position, Seen::LANDED)))
}

impl Builder<'_> {
    fn positions(&self) -> impl Iterator<Item = Position> + Clone {
        self.frames.iter().rev().map(|frame| (frame.code, frame.pc))
    }

    pub(super) fn should_catch(&mut self, call: Call) -> bool {
        let can_raise = matches!(call.failure, Failure::Raises | Failure::RaisesOrInvalidates);
        if !can_raise || !often_catches(self.positions()) {
            return false;
        }
        self.blueprint.caught_calls.insert((self.frame().id, Pc(self.frame().pc.0)));
        // The copy of an `ensure` that is built for a jump has no other way out.
        call.repr == Repr::Value && self.frames.iter().all(|frame| frame.unwinding.is_none())
    }

    /// Follows a call that has been made with [`Failure::Caught`], and answers its result, of this type.
    pub(super) fn catch(&mut self, result: ValueId, ty: Type) -> ValueId {
        let vm = self.vm_address();
        let pending = self.load(vm, PENDING);
        let has_failed = self.compare_int(pending, Comparison::NotEqual, 0);
        let (failed, succeeded) = self.fork(has_failed, false, false);
        self.block = failed;
        for destination in self.landings() {
            let operands = self.describe(destination);
            let value = self.call_vm(helper!(take_jump, Leaf), &operands);
            let is_other = self.is(value, Type::UNDEFINED);
            let (other, landed) = self.fork(is_other, false, false);
            self.block = landed;
            self.unwind(destination, value, &mut None, 0);
            self.block = other;
        }
        if often_rescues(self.positions()) {
            let exception = self.call_or_exit(helper!(take_exception, Leaf));
            self.raise(exception);
        } else {
            self.call_or_exit(helper!(keep_unwinding, Leaf));
            self.exit();
        }
        self.block = succeeded;
        self.op(Op::Refine(ty), &[result])
    }

    fn call_or_exit(&mut self, helper: Helper) -> ValueId {
        let vm = self.vm_address();
        self.append_call(helper.raising().0, None, &[vm])
    }

    /// Where in this unit the jumps that come out of the current call have ended.
    fn landings(&self) -> Vec<Destination> {
        let mut landings = Vec::new();
        for (index, frame) in self.frames.iter().enumerate().rev() {
            if frame.env.is_none() || !has_often_seen((frame.code, frame.pc), Seen::LANDED) {
                continue;
            }
            landings.extend(frame.code.catchers(frame.pc).filter_map(|entry| match entry.kind {
                CatchKind::Break(block) => Some(Destination { frame: index, block: Some(block) }),
                _ => None,
            }));
            if frame.code.is_lambda() && frame.code.iseq.kind != IseqKind::Class {
                landings.push(Destination { frame: index, block: None });
            }
        }
        landings
    }

    /// Goes to the nearest handler, which must be in this unit, and leaves every frame as it found it.
    fn raise(&mut self, exception: ValueId) {
        let code = self.code();
        for entry in code.catchers(self.frame().pc) {
            match entry.kind {
                CatchKind::Rescue | CatchKind::Ensure => {
                    let vm = self.vm_address();
                    let previous = self.load(vm, ERROR_INFO);
                    self.restore_error(exception);
                    return self.enter_handler(entry, &[previous, exception]);
                }
                CatchKind::RestoreError => self.restore_error(self.frame().values.stack[entry.depth as usize]),
                _ => {}
            }
        }
        let left = self.frames.pop();
        self.raise(exception);
        self.frames.extend(left);
    }

    /// `checkmatch` of a `rescue` clause that names a class whose `===` is the usual one.
    pub(super) fn rescue_match(&mut self) -> Option<ValueId> {
        let class = self.constant_of(self.peek(0))?.cast::<crate::object::Class>()?;
        let metaclass = self.vm.dispatch_class(class.value());
        let is_plain =
            self.vm.find_method(metaclass, crate::sym!("==="))?.owner == self.vm.core_class(crate::sym!("Module"));
        (is_plain && self.relies_on(metaclass.id, crate::sym!("==="))).then(|| {
            let exception = self.pop_many(2)[0];
            let matches = self.is_a(exception, class);
            self.box_bool(matches)
        })
    }
}
