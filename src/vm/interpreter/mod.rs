//! The interpreter: entering code, whichever tier runs it, and setting up frames.
//!
//! Its main functions share a link section, which is how `--jit-stats` tells their time from the runtime's.

mod dispatch;
pub mod operators;
mod rare;
mod sends;
mod stack;

use super::{Code, Env, Error, Frame, Link, Proc, Result, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::Insn;
use std::mem::MaybeUninit;

/// How many parameters a unit receives in registers.
pub(crate) const REGISTER_ARGUMENTS: usize = 3;
/// A frame's own words start with room for a header and a link, as an environment's do.
const FRAME_PREFIX: usize = 1 + Env::FIRST_LOCAL;

/// What a caller leaves for compiled code beyond its registers. The callee reads it before anything else.
#[repr(C)]
pub struct Handoff {
    pub block: Value,
    /// How many optional arguments were given.
    pub optional: usize,
    pub parameters: [Value; Self::MAX_PARAMETERS],
}

impl Handoff {
    /// Code with more parameters than this is always interpreted.
    pub const MAX_PARAMETERS: usize = 256;
}

impl Default for Handoff {
    fn default() -> Self {
        Self { block: Value::NIL, optional: 0, parameters: [Value::NIL; Self::MAX_PARAMETERS] }
    }
}

/// How a frame goes on.
pub enum Resume {
    /// At `Frame::pc`, with this many operands.
    At(usize),
    /// The instruction at `Frame::pc` has failed.
    Raise(Error),
    Leave(Result<Value>),
}

/// Stands in for compiled code where there is none.
pub(super) unsafe extern "C" fn entry_stub(
    caller: *const Link,
    code: Gc<Code>,
    receiver: Value,
    a: u64,
    b: u64,
    c: u64,
) -> Option<Value> {
    // SAFETY: code is called only by its own VM, with the parameters in the registers and the handoff.
    unsafe {
        let vm = &mut *code.vm;
        vm.link = caller;
        let parameters = vm.handoff.parameters.as_mut_ptr();
        parameters.cast::<[u64; REGISTER_ARGUMENTS]>().write([a, b, c]);
        let optional = if code.iseq.params.optional_entries.is_empty() { 0 } else { vm.handoff.optional };
        let block = if code.takes_block() { vm.handoff.block.cast() } else { None };
        let result = vm.interpret(code, receiver, block, parameters, optional);
        vm.hand_over(result)
    }
}

/// A closure can have an attribute only as an argument.
#[inline(always)]
fn always_inlined<F: FnOnce(&mut Vm, *mut Value) -> Result<Value>>(closure: F) -> F {
    closure
}

impl Code {
    /// Whether a compiled caller has to pass it its block.
    pub(crate) fn takes_block(&self) -> bool {
        self.iseq.params.block.is_some() || self.parent.is_none() && (self.iseq.traits.uses_block || self.env_size > 0)
    }
}

impl Vm {
    /// # Safety
    /// `parameters` must hold a value for each of the code's parameters, `optional` must be at most its number of
    /// optional ones, and the receiver must be a Proc for this code if it runs on one.
    #[inline(always)]
    pub(crate) unsafe fn enter(
        &mut self,
        code: Gc<Code>,
        receiver: Value,
        block: Option<Proc>,
        parameters: *const Value,
        optional: usize,
    ) -> Result<Value> {
        // SAFETY: as the caller promises.
        unsafe {
            if code.unit.get().is_some() {
                self.enter_compiled(code, receiver, block, parameters, optional)
            } else {
                self.interpret(code, receiver, block, parameters, optional)
            }
        }
    }

    #[inline]
    unsafe fn enter_compiled(
        &mut self,
        code: Gc<Code>,
        receiver: Value,
        block: Option<Proc>,
        parameters: *const Value,
        optional: usize,
    ) -> Result<Value> {
        let (link, count) = (self.link, code.parameter_count);
        (self.handoff.block, self.handoff.optional) = (block.into(), optional);
        // SAFETY: as for `enter`; only code whose parameters fit the handoff is compiled.
        let result = unsafe {
            if count > REGISTER_ARGUMENTS {
                self.handoff.parameters.as_mut_ptr().copy_from(parameters, count);
            }
            let register = |index| if index < count { (*parameters.add(index)).bits() } else { 0 };
            (code.entry.get())(link, code, receiver, register(0), register(1), register(2))
        };
        self.link = link;
        self.take_over(result)
    }

    #[inline(never)]
    #[unsafe(link_section = "rutile_interpreter")]
    unsafe fn interpret(
        &mut self,
        code: Gc<Code>,
        receiver: Value,
        block: Option<Proc>,
        parameters: *const Value,
        optional: usize,
    ) -> Result<Value> {
        let calls = code.calls.get().wrapping_add(1);
        code.calls.set(calls);
        if calls >= code.call_limit.get() && self.offer_hot_code(code) {
            // SAFETY: as for `enter`.
            return unsafe { self.enter_compiled(code, receiver, block, parameters, optional) };
        }
        self.with_frame(
            code,
            receiver,
            block,
            None,
            #[inline(always)]
            |vm, frame| {
                // SAFETY: the frame has the code's locals, of which the parameters are the first.
                unsafe {
                    for index in 0..code.parameter_count {
                        // Volatile, so that a few words are not turned into a call of `memcpy`.
                        frame.locals.add(index).write_volatile(*parameters.add(index));
                    }
                    let params = &code.iseq.params;
                    if code.exact_arity == usize::MAX
                        && let Some(start) = params.optional_entries.get(optional)
                    {
                        frame.pc = frame.pc.add(start.index());
                    }
                    if let Some(local) = params.block {
                        frame.locals.add(local.index()).write(block.into());
                    }
                }
                vm.poll()?;
                dispatch::run(vm, frame, Resume::At(0))
            },
        )
    }

    /// Links a frame whose locals are `nil`, or else those of `env`, while `body` runs.
    #[inline(always)]
    pub(crate) fn with_frame(
        &mut self,
        code: Gc<Code>,
        receiver: Value,
        block: Option<Proc>,
        env: Option<Env>,
        body: impl FnOnce(&mut Vm, &mut Frame) -> Result<Value>,
    ) -> Result<Value> {
        let size = FRAME_PREFIX + code.frame_size;
        let run = always_inlined(
            #[inline(always)]
            |vm: &mut Vm, words: *mut Value| {
                let mut frame = Frame::new(vm.link, code, receiver, block);
                // SAFETY: `words` has room for the prefix, the operands, and the locals unless an environment has those.
                unsafe {
                    frame.stack = words.add(FRAME_PREFIX);
                    if code.env_size > 0 {
                        let env = env.unwrap_or_else(|| Env::new(vm, frame.env_link(), code.env_size));
                        (frame.env, frame.locals) = (Some(env), env.locals());
                    } else {
                        words.cast::<u64>().write(0);
                        (frame.locals, frame.stack) = (frame.stack, frame.stack.add(code.local_count));
                        (code.parameter_count..code.local_count)
                            .for_each(|index| frame.locals.add(index).write_volatile(Value::NIL));
                    }
                }
                vm.link = (&raw mut frame).cast();
                let result = body(vm, &mut frame);
                vm.link = frame.link.parent;
                result
            },
        );
        const SMALL: usize = 24;
        if size <= SMALL {
            let mut words = [MaybeUninit::<Value>::uninit(); SMALL];
            return run(self, words.as_mut_ptr().cast());
        }
        let mut run = Some(run);
        self.with_large_frame(size, &mut |vm, words| run.take().map_or(Ok(Value::NIL), |run| run(vm, words)))
    }

    #[inline(never)]
    fn with_large_frame(
        &mut self,
        size: usize,
        body: &mut dyn FnMut(&mut Vm, *mut Value) -> Result<Value>,
    ) -> Result<Value> {
        #[inline(never)]
        fn with_words<const N: usize>(
            vm: &mut Vm,
            body: &mut dyn FnMut(&mut Vm, *mut Value) -> Result<Value>,
        ) -> Result<Value> {
            let mut words = MaybeUninit::<[Value; N]>::uninit();
            body(vm, words.as_mut_ptr().cast())
        }
        match size {
            ..=64 => with_words::<64>(self, body),
            65..=512 => with_words::<512>(self, body),
            513..=8192 if self.stack_left() > 8192 * 8 => with_words::<8192>(self, body),
            8193..=140_000 if self.stack_left() > 140_000 * 8 => with_words::<140_000>(self, body),
            _ => Err(Error::new(crate::sym!("SystemStackError"), "stack level too deep")),
        }
    }

    /// Goes on with a frame that compiled code has left.
    pub(crate) fn resume_frame(&mut self, frame: &mut Frame, resume: Resume) -> Result<Value> {
        dispatch::run(self, frame, resume)
    }

    /// Completes the instruction at `Frame::pc`, whose call compiled code has made, on top of `depth` operands.
    /// Answers the new depth.
    pub(crate) fn finish_instruction(
        &mut self,
        frame: &mut Frame,
        depth: usize,
        mut result: Result<Value>,
    ) -> Result<usize> {
        if let Err(error) = &result
            && let Some(jump) = error.as_jump()
            && let super::JumpTarget::Deferred(builtin) = jump.target
        {
            result = self.call_deferred(builtin, jump);
        }
        let (value, code) = (result?, frame.code);
        let slot = &code.slots[frame.label().index()];
        let pushes = code.insn_in(slot).stack_effect(&code.iseq).pushes;
        let targets = stack::Stack(frame.stack.wrapping_add(depth)).extend(pushes);
        match code.insn_in(slot) {
            Insn::ExpandArray { rest, lead, .. } => {
                operators::expand_array(self, slot, value, lead.into(), rest, targets)?
            }
            _ => targets.fill(value),
        }
        frame.pc = frame.pc.wrapping_add(1);
        Ok(depth + pushes)
    }
}
