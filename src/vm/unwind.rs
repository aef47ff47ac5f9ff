//! Unwinding: catch tables, and `break` and `return` out of blocks.

use super::profile::count;
use super::{Activation, Code, Env, Error, Frame, Jump, JumpTarget, Result, Resume, Seen, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::{CatchEntry, CatchKind, ChildId, IseqKind, Label, Level, ThrowKind};
use crate::sym;

impl Code {
    /// The catch entries that cover an instruction, innermost first.
    pub(crate) fn catchers(&self, pc: Label) -> impl Iterator<Item = &CatchEntry> {
        self.iseq.catch_table.iter().filter(move |entry| (entry.start..entry.end).contains(&pc))
    }

    /// Which child of its parent a block is.
    pub(crate) fn child_id(&self) -> Option<ChildId> {
        let siblings = &self.parent.as_ref()?.iseq.children;
        siblings.iter().position(|child| std::rc::Rc::ptr_eq(child, &self.iseq)).map(|index| ChildId(index as u32))
    }
}

impl Vm {
    pub fn jump(&self, target: JumpTarget, value: Value) -> Error {
        Error::unwinding(Gc::hidden(self, Jump { target, value }).cell())
    }

    /// Finds what a frame does about an error of the instruction at its `pc`.
    #[cold]
    pub(super) fn unwind(&mut self, frame: &mut Frame, error: Error) -> Resume {
        let error = self.materialize(error);
        let (code, jump, thrown) = (frame.code, error.as_jump(), error.as_value().unwrap_or_default());
        let is_own = |env: Env| frame.env == Some(env);
        let slot = &code.slots[frame.label().index()];
        slot.note(Seen::UNWOUND);
        if let Some(JumpTarget::Break(env, _) | JumpTarget::Return(env)) = jump.map(|jump| jump.target)
            && is_own(env)
        {
            slot.note(Seen::LANDED);
            count(&code.catches);
        }
        for entry in code.catchers(frame.label()) {
            let depth = entry.depth as usize;
            let pushed: &[Value] = match (entry.kind, jump.map(|jump| jump.target)) {
                (CatchKind::Rescue, None) | (CatchKind::Ensure, None) => {
                    count(&code.catches);
                    &[std::mem::replace(&mut self.error_info, thrown), thrown]
                }
                (CatchKind::Ensure, Some(_)) => &[self.error_info, thrown],
                (CatchKind::Break(block), Some(JumpTarget::Break(env, child))) if block == child && is_own(env) => {
                    &[jump.map(|jump| jump.value).into()]
                }
                (CatchKind::RestoreError, _) => {
                    // SAFETY: the handler's code keeps that slot on the stack.
                    self.error_info = unsafe { *frame.stack.add(depth) };
                    continue;
                }
                _ => continue,
            };
            // SAFETY: `max_stack` counts what a handler receives.
            unsafe { frame.stack.add(depth).copy_from(pushed.as_ptr(), pushed.len()) };
            frame.pc = &code.slots[entry.handler.index()];
            return Resume::At(depth + pushed.len());
        }
        Resume::Leave(match jump.map(|jump| (jump.target, jump.value)) {
            Some((JumpTarget::Return(env), value)) if is_own(env) => Ok(value),
            Some((JumpTarget::Break(env, _), value)) if is_own(env) => Err(self.materialize(orphaned_break(value))),
            _ => Err(error),
        })
    }

    /// `throw`. It answers with a value where that is simply this frame's result.
    #[cold]
    pub(super) fn throw(&mut self, frame: &mut Frame, kind: ThrowKind, value: Value) -> Result<Value> {
        let code = frame.code;
        if kind == ThrowKind::Rethrow {
            return value.cell().map_or(Ok(value), |cell| Err(Error::unwinding(cell)));
        } else if !code.is_lambda() {
            return Err(self.leave_block(code, frame.outer, kind, value));
        }
        if code.catchers(frame.label()).any(|entry| !matches!(entry.kind, CatchKind::Redo | CatchKind::Next)) {
            Err(self.jump(JumpTarget::Return(frame.ensure_env(self)), value))
        } else {
            Ok(value)
        }
    }

    /// `break` or `return` in a block that is no lambda, and whose scope has the environment `outer`.
    pub(crate) fn leave_block(&self, code: Gc<Code>, outer: Option<Env>, kind: ThrowKind, value: Value) -> Error {
        if kind == ThrowKind::Break {
            let is_waiting = |&((parent, env), child): &((Gc<Code>, Env), ChildId)| {
                self.is_running(parent, env, |pc| {
                    parent.catchers(pc).any(|entry| entry.kind == CatchKind::Break(child))
                })
            };
            return match code.parent.zip(outer).zip(code.child_id()).filter(is_waiting) {
                Some(((_, env), child)) => self.jump(JumpTarget::Break(env, child), value),
                None => orphaned_break(value),
            };
        }
        let (level, scope) = code.return_scope();
        let can_return = match scope.iseq.kind {
            IseqKind::Class => false,
            IseqKind::Main | IseqKind::Top => code.scopes().all(|code| code.iseq.kind != IseqKind::Eval),
            _ => true,
        };
        let env = outer.zip(level.0.checked_sub(1)).and_then(|(outer, further)| outer.outer(Level(further)));
        match env.filter(|&env| can_return && self.is_running(scope, env, |_| true)) {
            Some(env) => self.jump(JumpTarget::Return(env), value),
            None => Error::local_jump("unexpected return", sym!("return"), value),
        }
    }

    /// Whether the frame of an environment is among our callers, at an instruction that `accepts`.
    ///
    /// A compiled frame does not show its environment, so any frame of the same code passes for it. Should that be
    /// wrong, nothing catches the jump, and it becomes a LocalJumpError at the root of the fiber.
    fn is_running(&self, code: Gc<Code>, env: Env, accepts: impl Fn(Label) -> bool) -> bool {
        self.activations().any(|activation| match activation {
            // SAFETY: the frame is on the chain.
            Activation::Interpreted(frame) => unsafe { (*frame).env == Some(env) && accepts((*frame).label()) },
            Activation::Compiled(running, pc, _) => running == code && accepts(pc),
            Activation::Native(_) | Activation::Entering(_) => false,
        })
    }

    /// Turns a `break` or `return` that has reached the root of a fiber into an exception.
    pub fn refuse_stray_jump(&mut self, error: Error) -> Error {
        let error = match error.as_jump().map(|jump| (jump.target, jump.value)) {
            Some((JumpTarget::Break(..), value)) => orphaned_break(value),
            Some((JumpTarget::Return(_), value)) => Error::local_jump("unexpected return", sym!("return"), value),
            _ => error,
        };
        self.materialize(error)
    }
}

fn orphaned_break(value: Value) -> Error {
    Error::local_jump("break from proc-closure", sym!("break"), value)
}
