//! The instruction loop.

use super::stack::Stack;
use super::{Resume, operators, rare, sends};
use crate::heap::{Cell, Value, flag};
use crate::iseq::{DefinedKind, Insn};
use crate::object::{Array, Str, Symbol};
use crate::sym;
use crate::vm::profile::count;
use crate::vm::{Env, Frame, IvarCache, Occurrence, Result, Slot, Vm};
use crate::vm::{Seen, Types};
use std::ops::ControlFlow::{Break, Continue};

const ARRAY_LENGTH: Symbol = sym!("array_length");
const ARRAY_AT: Symbol = sym!("array_at");

/// By reference, so that each arm loads just the operands that it has.
#[inline(always)]
fn insn_of(slot: &Slot) -> &Insn {
    // SAFETY: an arm copies its operands before it does anything that could rewrite the instruction.
    unsafe { &*slot.insn.as_ptr() }
}

/// Runs a frame to its end.
#[inline(always)]
pub(super) fn run(vm: &mut Vm, frame: &mut Frame, mut resume: Resume) -> Result<Value> {
    loop {
        resume = match resume {
            Resume::At(depth) => match execute(vm, frame, Stack(frame.stack.wrapping_add(depth))) {
                Ok(value) => return Ok(value),
                Err(error) => vm.unwind(frame, error),
            },
            Resume::Raise(error) => vm.unwind(frame, error),
            Resume::Leave(result) => return vm.trace_unwinding(frame, result),
        };
    }
}

/// Runs instructions until the frame returns or one of them fails.
#[inline(never)]
#[unsafe(link_section = "rutile_interpreter")]
fn execute(vm: &mut Vm, frame: &mut Frame, stack: Stack) -> Result<Value> {
    instruction_loop::<false>(vm, frame, stack, &mut None)
}

/// The same, for a frame that has met a TracePoint's trap.
#[cold]
#[inline(never)]
fn execute_traced(vm: &mut Vm, frame: &mut Frame, stack: Stack) -> Result<Value> {
    let mut pending = None;
    let result = instruction_loop::<true>(vm, frame, stack, &mut pending).map_err(|error| vm.materialize(error));
    vm.trace_failure(pending).and(result)
}

#[inline(always)]
fn instruction_loop<const TRACED: bool>(
    vm: &mut Vm,
    frame: &mut Frame,
    mut stack: Stack,
    pending: &mut Option<Occurrence>,
) -> Result<Value> {
    let mut pc = frame.pc;
    let first = frame.code.slots.as_ptr();
    loop {
        // SAFETY: the verifier has checked that every jump stays inside the ISeq and that none runs off its end.
        let slot: &Slot = unsafe { &*pc };
        let traced =
            if TRACED { Some(vm.trace_instruction(frame, slot, |depth| stack.peek(depth), pending)?) } else { None };
        frame.pc = pc;
        pc = pc.wrapping_add(1);

        macro_rules! branch {
            ($slot:expr, $condition:expr, $target:expr) => {
                if $condition {
                    count(&$slot.branch().taken);
                    pc = first.wrapping_add($target.index());
                } else {
                    count(&$slot.branch().not_taken);
                }
            };
        }
        /// Pushes the answer of a test, unless the branch that takes it comes next: then that runs too.
        macro_rules! test {
            ($call:expr, $fast:ident, $($depth:literal),*) => {{
                let operands = [$($depth),*].len();
                // SAFETY: an instruction that falls through is never the last.
                match (operators::$fast(vm, slot, $(stack.peek($depth)),*), unsafe { &*pc }) {
                    (Some(holds), next) if !TRACED && let Insn::BranchUnless { target } = *insn_of(next) => {
                        stack.discard(operands);
                        pc = pc.wrapping_add(1);
                        branch!(next, !holds, target);
                    }
                    (Some(holds), _) => {
                        stack.discard(operands - 1);
                        stack.set(0, holds.into());
                    }
                    (None, _) => {
                        let result = sends::send_operator(vm, frame, slot, $call, stack.take(operands))?;
                        stack.push(result);
                    }
                }
            }};
        }
        /// Pushes a value, and then any local that the next instruction pushes.
        macro_rules! push_and_fuse {
            ($value:expr) => {{
                stack.push($value);
                // SAFETY: an instruction that falls through is never the last, and the frame has that local.
                unsafe {
                    if !TRACED && let Insn::GetLocal0 { local } = *insn_of(&*pc) {
                        stack.push(*frame.locals.add(local.index()));
                        pc = pc.wrapping_add(1);
                    }
                }
            }};
        }
        /// An operator has a fast path for the core classes, and is otherwise a call.
        macro_rules! operator {
            ($call:expr, $fast:ident, $($depth:literal),*) => {{
                let operands = [$($depth),*].len();
                match operators::$fast(vm, slot, $(stack.peek($depth)),*) {
                    Some(result) => {
                        stack.discard(operands - 1);
                        stack.set(0, result);
                    }
                    None => {
                        let result = sends::send_operator(vm, frame, slot, $call, stack.take(operands))?;
                        stack.push(result);
                    }
                }
            }};
        }

        match *traced.as_ref().unwrap_or(insn_of(slot)) {
            Insn::Nop if !TRACED && !vm.traced_events.get().is_empty() && !frame.code.is_core => {
                return execute_traced(vm, frame, stack);
            }
            Insn::Nop => {}

            // SAFETY (all six): the verifier has checked that the scope has this local.
            Insn::GetLocal0 { local } => push_and_fuse!(unsafe { *frame.locals.add(local.index()) }),
            Insn::GetLocal1 { local } => push_and_fuse!(unsafe { frame.outer.unwrap_unchecked().get(local) }),
            Insn::GetLocal { local, level } => {
                stack.push(unsafe { frame.outer.unwrap_unchecked().outer_unchecked(level.index() - 1).get(local) });
            }
            Insn::SetLocal0 { local } => unsafe {
                frame.locals.add(local.index()).write(stack.pop());
                let header = frame.locals.sub(1 + Env::FIRST_LOCAL);
                if *header.cast::<u8>() & flag::WATCHED != 0 {
                    vm.remember(Cell::from_address(header as usize));
                }
            },
            Insn::SetLocal1 { local } => unsafe { frame.outer.unwrap_unchecked().set(vm, local, stack.pop()) },
            Insn::SetLocal { local, level } => unsafe {
                frame.outer.unwrap_unchecked().outer_unchecked(level.index() - 1).set(vm, local, stack.pop());
            },
            Insn::GetInstanceVariable { name } => {
                push_and_fuse!(IvarCache::get(slot.ivar(), &slot.seen, vm, frame.this, name))
            }
            Insn::SetInstanceVariable { name } => {
                IvarCache::set(slot.ivar(), &slot.seen, vm, frame.this, name, stack.pop())?
            }
            Insn::GetGlobal { name } => stack.push(vm.cached_global(frame.code, slot, name).read_in_code(vm, name)?),
            Insn::SetGlobal { name } => vm.cached_global(frame.code, slot, name).write(vm, name, stack.pop())?,
            Insn::OptGetConstantPath { path } => stack.push(match slot.value().get() {
                cached
                    if cached.epoch == vm.constant_epoch.get()
                        && let Some(value) = cached.value =>
                {
                    value
                }
                _ => vm.constant_path(frame.code, slot, path)?,
            }),

            Insn::PutNil => stack.push(Value::NIL),
            Insn::PutSelf => push_and_fuse!(frame.this),
            Insn::PutZero => stack.push(Value::fixnum(0)),
            Insn::PutOne => stack.push(Value::fixnum(1)),
            Insn::PutObject { literal } => stack.push(vm.cached_literal(frame, slot, literal)?),
            Insn::PutString { literal } => {
                stack.push(operators::copy_literal(vm.cached_literal(frame, slot, literal)?, vm))
            }
            Insn::PutChilledString { literal } => {
                let string = operators::copy_literal(vm.cached_literal(frame, slot, literal)?, vm);
                string.cell().inspect(|cell| cell.set_flag(Str::CHILLED, true));
                stack.push(string);
            }
            Insn::DupArray { literal } | Insn::DupHash { literal } => {
                stack.push(operators::copy_literal(vm.cached_literal(frame, slot, literal)?, vm));
            }
            Insn::PutLambda { body } => stack.push(frame.close_over(vm, frame.code.lambda(vm, body))),
            Insn::NewArray { count } => {
                let array = vm.array(stack.take(count as usize));
                stack.push(array);
            }
            Insn::ObjToString { call } => {
                stack.set(0, operators::object_to_string(vm, frame.code.site(call), slot, stack.peek(0))?)
            }
            Insn::ExpandArray { rest, lead, post } => {
                let value = stack.pop();
                let targets = stack.extend(usize::from(lead) + usize::from(rest) + usize::from(post));
                operators::expand_array(vm, slot, value, lead.into(), rest, targets)?;
            }

            Insn::Pop => stack.discard(1),
            Insn::Dup => stack.push(stack.peek(0)),
            Insn::DupN { count } => (0..count).for_each(|_| stack.push(stack.peek(count as usize - 1))),
            Insn::Swap => stack.clone().take(2).swap(0, 1),
            Insn::OptReverse { count } => stack.clone().take(count as usize).reverse(),
            Insn::TopN { depth } => stack.push(stack.peek(depth as usize)),
            Insn::SetN { depth } => stack.set(depth as usize, stack.peek(0)),
            Insn::AdjustStack { count } => stack.discard(count as usize),

            Insn::OptSendWithoutBlock { call } => {
                let operands = stack.take(usize::from(slot.argc) + 1);
                stack.push(sends::send(vm, frame, slot, call, operands, None)?);
            }
            Insn::Send { call } => {
                let (operands, block) = sends::take_block(vm, frame, frame.code.site(call), &mut stack)?;
                stack.push(sends::send(vm, frame, slot, call, operands, block)?);
            }
            Insn::InvokeSuper { call } => {
                let result = sends::invoke_super(vm, frame, call, &mut stack)?;
                stack.push(result);
            }
            Insn::InvokeBlock { call } => {
                let result = frame.code.site(call).call_block(vm, frame.home_block(), stack.take(slot.argc.into()))?;
                stack.push(result);
            }
            // The two primitives in every turn of an Array's loops.
            Insn::InvokeBuiltin { name: ARRAY_LENGTH, .. } if let Some(array) = stack.peek(0).cast::<Array>() => {
                slot.note(Seen::returning(Types::FIXNUM));
                stack.set(0, Value::fixnum(array.len() as i64));
            }
            Insn::InvokeBuiltin { name: ARRAY_AT, .. }
                if let Some((array, index)) = stack.peek(1).cast::<Array>().zip(stack.peek(0).as_fixnum()) =>
            {
                slot.note(Seen::operands(Types::ARRAY, Types::FIXNUM));
                stack.discard(1);
                stack.set(0, array.at(index));
            }
            Insn::Defined { kind: DefinedKind::Yield, .. } => stack.set(0, frame.home_block().is_some().into()),
            Insn::InvokeBuiltin { argc, name } => {
                let result = sends::invoke_primitive(vm, slot, name, stack.take(argc.into()))?;
                stack.push(result);
            }
            Insn::OptNew { fallback } => branch!(slot, !sends::allocate_for_new(vm, frame, fallback, stack)?, fallback),

            Insn::Leave => return Ok(stack.pop()),
            Insn::Throw { kind } => return vm.throw(frame, kind, stack.pop()),
            Insn::Jump { target } => {
                count(&slot.branch().taken);
                pc = first.wrapping_add(target.index());
                // Only a plain jump goes backwards. A loop polls, and may go on in compiled code.
                let counts = slot.branch();
                if pc <= slot && (counts.taken.get() >= counts.limit.get() || vm.is_alarmed()) {
                    let depth = (stack.0 as usize - frame.stack as usize) / size_of::<Value>();
                    match vm.turn_loop(frame, slot, target, depth)? {
                        Continue(depth) => (pc, stack) = (frame.pc, Stack(frame.stack.wrapping_add(depth))),
                        Break(result) => return Ok(result),
                    }
                }
            }
            Insn::BranchIf { target } => branch!(slot, stack.pop().is_truthy(), target),
            Insn::BranchUnless { target } => branch!(slot, !stack.pop().is_truthy(), target),
            Insn::BranchNil { target } => branch!(slot, stack.pop().is_nil(), target),
            Insn::OptCaseDispatch { table } => {
                if let Some(target) = vm.dispatch_case(frame.code, slot, table, stack.pop())? {
                    pc = first.wrapping_add(target.index());
                }
            }

            Insn::OptPlus { call } => operator!(call, plus, 1, 0),
            Insn::OptMinus { call } => operator!(call, minus, 1, 0),
            Insn::OptMult { call } => operator!(call, times, 1, 0),
            Insn::OptDiv { call } => operator!(call, divide, 1, 0),
            Insn::OptMod { call } => operator!(call, modulo, 1, 0),
            Insn::OptEq { call } => test!(call, equal, 1, 0),
            Insn::OptNeq { call } => test!(call, not_equal, 1, 0),
            Insn::OptLt { call } => test!(call, less, 1, 0),
            Insn::OptLe { call } => test!(call, less_or_equal, 1, 0),
            Insn::OptGt { call } => test!(call, greater, 1, 0),
            Insn::OptGe { call } => test!(call, greater_or_equal, 1, 0),
            Insn::OptLtLt { call } => operator!(call, append, 1, 0),
            Insn::OptAnd { call } => operator!(call, and, 1, 0),
            Insn::OptOr { call } => operator!(call, or, 1, 0),
            Insn::OptAref { call } => operator!(call, element, 1, 0),
            Insn::OptAset { call } => operator!(call, set_element, 2, 1, 0),
            Insn::OptLength { call } | Insn::OptSize { call } => operator!(call, length, 0),
            Insn::OptEmptyP { call } => test!(call, is_empty, 0),
            Insn::OptNot { call } => test!(call, not, 0),
            Insn::OptNilP { call } => test!(call, is_nil, 0),

            Insn::GetClassVariable { .. }
            | Insn::SetClassVariable { .. }
            | Insn::GetSpecial { .. }
            | Insn::GetConstant { .. }
            | Insn::SetConstant { .. }
            | Insn::PutConstantBase
            | Insn::ConcatStrings { .. }
            | Insn::NewHash { .. }
            | Insn::NewRange { .. }
            | Insn::SplatArray { .. }
            | Insn::ConcatToArray
            | Insn::PushToArray { .. }
            | Insn::CheckMatch { .. }
            | Insn::OptNewArraySend { .. }
            | Insn::RestoreError
            | Insn::Defined { .. }
            | Insn::CheckKeyword { .. }
            | Insn::DefineClass { .. }
            | Insn::DefineMethod { .. }
            | Insn::DefineSingletonMethod { .. }
            | Insn::Once { .. } => stack = rare::step(vm, frame, slot, stack)?,
        }
    }
}
