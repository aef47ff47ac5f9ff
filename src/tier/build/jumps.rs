//! `break` and `return` out of inlined blocks, as branches.
//!
//! An `ensure` on the way is built once more for that path alone, up to where it would go on unwinding.

use super::Builder;
use super::emit::{Helper, helper};
use crate::iseq::{CatchEntry, CatchKind, ChildId, IseqKind, Level, ThrowKind};
use rutile_jit::ir::{Field, Region, Type, ValueId, Width};

/// `$!`
pub(super) const ERROR_INFO: Field =
    Field::new(Region::Volatile, std::mem::offset_of!(crate::vm::Vm, error_info), Width::Value(Type::ANY));

/// Where a jump goes: to the end of a frame, or to the end of its call with this block.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    pub frame: usize,
    pub block: Option<ChildId>,
}

impl Builder<'_> {
    pub(super) fn throw(&mut self, kind: ThrowKind) {
        let value = self.pop();
        if kind == ThrowKind::Rethrow && self.frame().unwinding == Some(self.origin(value)) {
            let (block, frame) = (self.block, self.frame_mut());
            return frame.rethrows.push((block, frame.values.clone()));
        }
        match self.destination_of(kind) {
            Some(destination) => self.unwind(destination, value, &mut None, 0),
            None if kind == ThrowKind::Rethrow => self.fail_with(helper!(rethrow, Allocates), &[value]),
            None if self.code().is_lambda() => _ = self.planned_exit(),
            None => {
                let (code, outer) = (self.constant(self.code()), self.env_at(self.frames.len() - 1, Level(1)));
                let is_break = self.int((kind == ThrowKind::Break).into());
                self.fail_with(helper!(leave_block, Allocates), &[code, outer, is_break, value]);
            }
        }
    }

    /// Ends the block with a helper that always fails.
    fn fail_with(&mut self, helper: Helper, operands: &[ValueId]) {
        self.call_vm(helper.raising(), operands);
        self.exit();
    }

    /// As the helpers take it.
    pub(super) fn describe(&mut self, destination: Destination) -> [ValueId; 2] {
        [self.env_at(destination.frame, Level(0)), self.int(destination.block.map_or(-1, |child| child.0.into()))]
    }

    /// `None` unless it is in this unit.
    fn destination_of(&mut self, kind: ThrowKind) -> Option<Destination> {
        let (code, innermost) = (self.code(), self.frames.len() - 1);
        let (level, block) = match kind {
            ThrowKind::Rethrow => return None,
            ThrowKind::Break if !code.is_lambda() => (Level(1), Some(code.child_id()?)),
            ThrowKind::Break | ThrowKind::Return => (code.return_scope().0, None),
        };
        let env = (level > Level(0)).then(|| self.env_at(innermost, level));
        let index = env.map_or(Some(innermost), |env| self.owner_of(env))?;
        let frame = &self.frames[index];
        let has_entry = |kind| frame.code.catchers(frame.pc).any(|entry| entry.kind == kind);
        let is_expected =
            block.is_none_or(|block| has_entry(CatchKind::Break(block))) && frame.code.iseq.kind != IseqKind::Class;
        (is_expected && (frame.env.is_some() || !has_entry(CatchKind::Ensure)))
            .then_some(Destination { frame: index, block })
    }

    /// Goes on from the innermost frame's catch entry number `skipped`, and leaves every frame as it found it.
    pub(super) fn unwind(
        &mut self,
        destination: Destination,
        value: ValueId,
        jump: &mut Option<ValueId>,
        skipped: usize,
    ) {
        let (code, is_last) = (self.code(), self.frames.len() - 1 == destination.frame);
        for (index, entry) in code.catchers(self.frame().pc).enumerate().skip(skipped) {
            match entry.kind {
                CatchKind::Break(block) if is_last && destination.block == Some(block) => {
                    return self.enter_handler(entry, &[value]);
                }
                CatchKind::RestoreError => self.restore_error(self.frame().values.stack[entry.depth as usize]),
                CatchKind::Ensure => {
                    // Only an exit from the handler needs the jump as an object.
                    let token = *jump.get_or_insert_with(|| {
                        let [env, child] = self.describe(destination);
                        self.call_vm(helper!(new_jump, Allocates), &[env, child, value])
                    });
                    return self
                        .run_ensure(entry, token, |builder| builder.unwind(destination, value, jump, index + 1));
                }
                _ => {}
            }
        }
        if is_last {
            let block = self.block;
            return self.frame_mut().returns.push((block, value));
        }
        let left = self.frames.pop();
        self.unwind(destination, value, jump, 0);
        self.frames.extend(left);
    }

    pub(super) fn enter_handler(&mut self, entry: &CatchEntry, received: &[ValueId]) {
        let stack = [&self.frame().values.stack[..entry.depth as usize], received].concat();
        let stack = std::mem::replace(&mut self.frame_mut().values.stack, stack);
        self.jump_forward(entry.handler);
        self.frame_mut().values.stack = stack;
    }

    /// Builds a handler, and then `rest` where it ends by throwing `jump` again.
    fn run_ensure(&mut self, entry: &CatchEntry, jump: ValueId, rest: impl FnOnce(&mut Self)) {
        let vm = self.vm_address();
        let error_info = self.load(vm, ERROR_INFO);
        let frame = self.frame_mut();
        let place = (frame.pc, frame.values.clone(), frame.stack_before.clone(), frame.state_before, frame.call_weight);
        let others = (
            std::mem::take(&mut frame.pending),
            frame.loops.clone(),
            frame.unwinding.replace(jump),
            std::mem::take(&mut frame.rethrows),
        );
        self.enter_handler(entry, &[error_info, jump]);
        self.build_frame();
        let frame = self.frame_mut();
        let rethrows = std::mem::take(&mut frame.rethrows);
        (frame.pending, frame.loops, frame.unwinding, frame.rethrows) = others;
        frame.pc = place.0;
        if !rethrows.is_empty() {
            self.merge(None, rethrows);
            rest(self);
        }
        let frame = self.frame_mut();
        (frame.pc, frame.values, frame.stack_before, frame.state_before, frame.call_weight) = place;
    }

    pub(super) fn restore_error(&mut self, previous: ValueId) {
        let vm = self.vm_address();
        self.store(vm, ERROR_INFO, previous);
    }
}
