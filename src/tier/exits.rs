//! Leaving compiled code: rebuilding interpreter frames, and learning from why.
//!
//! A unit that was called finishes its frames in the interpreter and returns their result. A unit that a running loop
//! entered hands them back to the frame that entered it, so exits never nest.

use super::unit::{CodeState, Entry, Unit};
use super::{Jit, diagnosis, entry_at};
use crate::heap::{Cell, Gc, Value};
use crate::iseq::{CatchEntry, CatchKind, Label};
use crate::object::{Array, Heap, ValueVec};
use crate::vm::{Frame, Handoff, Jump, JumpTarget, Link, Result, Resume, Vm};
use rutile_jit::abi::{ExitCause, ExitMap, Location, VirtualObject};
use rutile_jit::ir::{Op, Repr};
use std::ops::ControlFlow;

/// A frame state has the receiver, the block and the environment, then the locals if there is no environment, and then
/// the operands.
pub const FIXED_VALUES: usize = 3;
const ENV: usize = 2;

/// How many exits cost about as much as compiling again.
const EXITS_PER_COMPILE: u32 = 100;

/// An exit whose values have been gathered.
#[derive(Clone, Copy)]
pub struct Exit {
    unit: Gc<Unit>,
    index: usize,
    /// Of all its frames, outermost first.
    values: Array,
    /// Of a call.
    result: Option<Value>,
}

impl Exit {
    fn map(&self) -> &ExitMap {
        &self.unit.installed.get().expect("a unit that runs is installed").exits[self.index]
    }

    fn code(&self, frame: usize) -> Gc<crate::vm::Code> {
        self.unit.blueprint.get().expect("a unit that runs is built").frames[self.map().frames[frame].frame.0 as usize]
    }

    fn position(&self, frame: usize) -> Label {
        Label(self.map().frames[frame].pc.0)
    }

    /// Where it is in the user's code, and why it was taken.
    fn diagnose(&self, heap: &Heap, guards: &[(Op, u32)]) -> (String, String) {
        let innermost = self.map().frames.len() - 1;
        let place =
            diagnosis::place_of(heap, (0..=innermost).rev().map(|frame| (self.code(frame), self.position(frame))));
        let checks: Vec<_> =
            guards.iter().filter(|guard| guard.1 as usize == self.index).map(|guard| guard.0).collect();
        let (code, pc) = (self.code(innermost), self.position(innermost));
        let reason = match self.map().cause {
            ExitCause::Hoisted => "a value that this loop uses has changed its type or range".into(),
            _ => diagnosis::exit_reason(heap, code, pc, &checks, self.values.as_slice(heap)),
        };
        (place, reason)
    }
}

/// `rutile_jit::abi::Runtime::exit`
pub unsafe extern "C" fn exit(
    vm: &mut Vm,
    unit: Gc<Unit>,
    index: usize,
    slots: *const u64,
    result: u64,
    link: *const Link,
) -> Option<Value> {
    // SAFETY: compiled code passes its own link, and what the exit's map describes.
    vm.link = unsafe { (*link).parent };
    let mut exit = Exit { unit, index, values: vm.array(&[]), result: None };
    if exit.map().cause == ExitCause::Call {
        // SAFETY: the call answered a value, or the sentinel.
        exit.result = (result != 0).then(|| unsafe { Value::from_bits(result) });
        // SAFETY: as for the link.
        if exit.result.is_none() && unit.entry == Entry::Call && !unsafe { concerns_frames(vm, &exit, slots) } {
            return None;
        }
    }
    // SAFETY: as above.
    exit.values = unsafe { Rebuilder { heap: vm, slots, objects: Vec::new() }.gather(exit.map()) };
    if unit.entry != Entry::Call {
        unit.jit.parked.set(Some(exit));
        return Some(Value::UNDEFINED);
    }
    let values = ValueVec::from_slice(vm, exit.values.as_slice(vm));
    let outcome = run_frame(vm, &exit, 0, &values);
    // This function returns into the unit's code.
    std::hint::black_box(unit);
    vm.hand_over(outcome)
}

/// Whether any of the unit's frames has something to do about the pending error.
///
/// # Safety
/// The slots must be those that compiled code stored for this exit.
unsafe fn concerns_frames(vm: &Vm, exit: &Exit, slots: *const u64) -> bool {
    let target = match vm.pending.and_then(Value::cast::<Gc<Jump>>).map(|jump| jump.target) {
        Some(JumpTarget::Deferred(_)) => return true,
        Some(JumpTarget::Break(env, _) | JumpTarget::Return(env)) => Some(env.value()),
        Some(JumpTarget::Catch(_) | JumpTarget::Kill) | None => None,
    };
    exit.map().frames.iter().enumerate().any(|(index, frame)| {
        let is_target = |env: Value| match frame.values[ENV] {
            // SAFETY: as the caller promises.
            Location::Slot { index, .. } => env.bits() == unsafe { *slots.add(index as usize) },
            // No jump can lead to an environment that has yet to be made.
            Location::Dead | Location::Object(_) => false,
            _ => true,
        };
        let runs_code =
            |entry: &CatchEntry| matches!(entry.kind, CatchKind::Rescue | CatchKind::Ensure | CatchKind::RestoreError);
        target.is_some_and(is_target) || exit.code(index).catchers(exit.position(index)).any(runs_code)
    })
}

fn run_frame(vm: &mut Vm, exit: &Exit, index: usize, values: &[Value]) -> Result<Value> {
    vm.with_frame(exit.code(index), values[0], values[1].cast(), values[ENV].cast(), |vm, frame| {
        let resume = restore(vm, frame, exit, index, values).map_or_else(Resume::Raise, Resume::At);
        vm.resume_frame(frame, resume)
    })
}

/// Fills a frame, and runs the frames that were inlined into it. Answers its number of operands.
fn restore(vm: &mut Vm, frame: &mut Frame, exit: &Exit, index: usize, values: &[Value]) -> Result<usize> {
    let (code, map) = (frame.code, exit.map());
    let (own, inner) = values.split_at(map.frames[index].values.len());
    let (locals, operands) = own[FIXED_VALUES..].split_at(if code.env_size > 0 { 0 } else { code.local_count });
    frame.pc = &code.slots[exit.position(index).index()];
    // SAFETY: the frame state describes a frame of this code.
    unsafe {
        frame.locals.copy_from(locals.as_ptr(), locals.len());
        frame.stack.copy_from(operands.as_ptr(), operands.len());
    }
    if index + 1 < map.frames.len() {
        let result = run_frame(vm, exit, index + 1, inner);
        return vm.finish_instruction(frame, operands.len(), result);
    }
    if map.cause == ExitCause::Call {
        let result = vm.take_over(exit.result);
        if result.is_err() {
            exit.unit.jit.learn_of_failure(vm, exit);
        }
        return vm.finish_instruction(frame, operands.len(), result);
    }
    exit.unit.jit.learn(vm, exit);
    vm.poll().map(|()| operands.len())
}

/// Goes on with a running loop in its unit.
pub fn run_loop(vm: &mut Vm, frame: &mut Frame, unit: Gc<Unit>, depth: usize) -> Result<ControlFlow<Value, usize>> {
    let (code, Some(installed)) = (frame.code, unit.installed.get()) else { return Ok(ControlFlow::Continue(depth)) };
    let locals = if code.env_size > 0 { 0 } else { code.local_count };
    debug_assert!(locals + depth <= Handoff::MAX_PARAMETERS);
    let receiver = frame.closure.filter(|_| code.runs_on_proc()).map_or(frame.this, Into::into);
    unit.jit.stats.borrow_mut().loop_entries += 1;
    // SAFETY: a loop's unit takes the locals and the operands from the handoff, and is built only if they fit.
    let result = unsafe {
        let handoff = vm.handoff.parameters.as_mut_ptr();
        handoff.copy_from(frame.locals, locals);
        handoff.add(locals).copy_from(frame.stack, depth);
        (entry_at(installed.address))(
            frame.link.parent,
            code,
            receiver,
            Value::from(frame.block).bits(),
            Value::from(frame.env).bits(),
            0,
        )
    };
    vm.link = std::ptr::from_mut(frame).cast();
    let Some(exit) = unit.jit.parked.take() else { return vm.take_over(result).map(ControlFlow::Break) };
    let values = ValueVec::from_slice(vm, exit.values.as_slice(vm));
    restore(vm, frame, &exit, 0, &values).map(ControlFlow::Continue)
}

/// Turns an exit's locations into values.
struct Rebuilder<'a> {
    heap: &'a Heap,
    slots: *const u64,
    objects: Vec<Cell>,
}

impl Rebuilder<'_> {
    /// # Safety
    /// The slots must be those that compiled code stored for this exit.
    unsafe fn gather(mut self, map: &ExitMap) -> Array {
        let heap = self.heap;
        // Objects may refer to one another, so all exist before any is filled.
        self.objects.extend(map.objects.iter().map(|object| match object {
            VirtualObject::Cell { header, words } => heap.allocate_words(*header, &[], words.len()),
            VirtualObject::Array { elements } => heap.array_with_capacity(elements.len()).cell(),
        }));
        // SAFETY: as the caller promises; each cell has been given room for its words.
        unsafe {
            for (object, &cell) in map.objects.iter().zip(&self.objects) {
                match object {
                    VirtualObject::Cell { words, .. } => {
                        words.iter().enumerate().for_each(|(index, word)| cell.word(index).write(self.value(word)))
                    }
                    VirtualObject::Array { elements } => {
                        elements.iter().for_each(|element| {
                            Array::from_value_unchecked(cell.value()).push(heap, self.value(element))
                        });
                    }
                }
            }
            let values = heap.array_with_capacity(map.frames.iter().map(|frame| frame.values.len()).sum());
            map.frames
                .iter()
                .flat_map(|frame| &frame.values)
                .for_each(|location| values.push(heap, self.value(location)));
            values
        }
    }

    unsafe fn value(&self, location: &Location) -> Value {
        // SAFETY: as for `gather`.
        unsafe {
            let slot = |index: u32| *self.slots.add(index as usize);
            match *location {
                Location::Dead => Value::NIL,
                Location::Constant(bits) => Value::from_bits(bits),
                Location::Slot { index, repr: Repr::Value } => Value::from_bits(slot(index)),
                Location::Slot { index, repr: Repr::Int } => self.heap.int(slot(index) as i64),
                Location::Slot { index, repr: Repr::Float } => self.heap.float(f64::from_bits(slot(index))),
                Location::Slot { index, repr: Repr::Bool } => (slot(index) & 1 == 1).into(),
                Location::Unsigned { index } => self.heap.int128(slot(index).into()),
                Location::Object(index) => self.objects[index as usize].value(),
                Location::Computed(op, ref operands) => crate::builtins::numeric::integer_op(
                    self.heap,
                    op,
                    self.value(&operands[0]),
                    self.value(&operands[1]),
                ),
                Location::Select(ref parts) => {
                    self.value(&parts[if self.value(&parts[0]).is_truthy() { 1 } else { 2 }])
                }
            }
        }
    }
}

impl Jit {
    /// Counts an exit, and has the unit compiled again if it exits too often.
    fn learn(self: &std::rc::Rc<Self>, vm: &mut Vm, exit: &Exit) {
        let (unit, map) = (exit.unit, exit.map());
        let (Some(blueprint), Some(installed), Some(last)) =
            (unit.blueprint.get(), unit.installed.get(), map.frames.last())
        else {
            return;
        };
        let is_failure = matches!(map.cause, ExitCause::Guard | ExitCause::Hoisted)
            && !blueprint.planned_exits.contains(&(last.frame, last.pc));
        if !is_failure {
            return self.stats.borrow_mut().planned_exits += 1;
        }
        self.stats.borrow_mut().guard_exits += 1;
        let count = &installed.exit_counts[exit.index];
        count.set(count.get().saturating_add(1));
        self.note_exit(unit, exit.index, || exit.diagnose(vm, &installed.guards));
        // Under stress a guard fails for no reason, and there is nothing to learn.
        if self.settings.stress.is_some() && self.stress_state.get() & 1 == 1 || !self.complain(unit, EXITS_PER_COMPILE)
        {
            return;
        }
        for (index, count) in
            installed.exit_counts.iter().enumerate().filter(|(_, count)| count.get() * 8 >= unit.complaints.get())
        {
            self.blame(vm, &Exit { index, ..*exit }, count.get());
        }
        self.compile(vm, unit.code, unit.entry);
    }

    /// Has the unit compiled again if one of its calls keeps failing into a handler that it could branch to.
    fn learn_of_failure(self: &std::rc::Rc<Self>, vm: &mut Vm, exit: &Exit) {
        let (unit, frames) = (exit.unit, &exit.map().frames);
        let is_known = unit.blueprint.get().zip(frames.last());
        let is_known = is_known.is_none_or(|(blueprint, last)| blueprint.caught_calls.contains(&(last.frame, last.pc)));
        let positions = (0..frames.len()).rev().map(|frame| (exit.code(frame), exit.position(frame)));
        if !is_known && super::build::often_catches(positions) && self.complain(unit, EXITS_PER_COMPILE) {
            self.log(|| format!("a call in {} often fails: its handler will be compiled too", unit.title(vm)));
            self.compile(vm, unit.code, unit.entry);
        }
    }

    /// Says whether this is the complaint at which the unit should be replaced.
    pub(super) fn complain(&self, unit: Gc<Unit>, allowance: u32) -> bool {
        unit.complaints.set(unit.complaints.get().saturating_add(1));
        let is_current =
            || CodeState::of_unit(unit).with_entry(unit.entry, |entry| entry.current == Some(unit) && !entry.is_queued);
        unit.complaints.get() >= allowance << unit.version.min(20) && !self.is_busy() && is_current()
    }

    /// Makes the next unit speculate less at an instruction, unless this one was built before that was last done.
    fn blame(&self, vm: &Vm, exit: &Exit, count: u32) {
        let innermost = exit.map().frames.len() - 1;
        let (code, pc) = (exit.code(innermost), exit.position(innermost));
        let slot = &code.slots[pc.index()];
        let is_hoisted = exit.map().cause == ExitCause::Hoisted;
        self.log(|| {
            let name =
                slot.insn.get().call().map(|call| vm.symbols.text(code.iseq.call(call).name)).unwrap_or_default();
            let what = if is_hoisted {
                "a guard before the loop".into()
            } else {
                format!("{} {name}", slot.insn.get().name())
            };
            format!("{count} exits from {} at {what} in {}:{}", exit.unit.title(vm), code.label(vm), code.line_at(pc))
        });
        let mut failed_at = self.failed_at.borrow_mut();
        let last = failed_at.entry(std::ptr::from_ref(slot) as usize + usize::from(is_hoisted)).or_insert(0);
        if exit.unit.serial > *last {
            *last = self.last_serial.get();
            let failures = if is_hoisted { &slot.hoisting_failures } else { &slot.failures };
            failures.set(failures.get().saturating_add(1));
        }
    }
}
