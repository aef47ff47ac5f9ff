//! Safepoints: where collections, thread switches, signals and finished compilations get their turn.
//!
//! Code polls on entry and on each turn of a loop, by one comparison that also guards the stack.

use super::{Code, Error, Frame, Result, Slot, Vm};
use crate::heap::{Cell, ClassId, Collection, Gc, Liveness, Request, Roots, Tracer, Value};
use crate::iseq::Label;
use crate::sym;
use std::num::NonZeroU32;
use std::ops::ControlFlow;

/// Under stress, every this many collections is a full one.
const STRESS_FULL_PERIOD: u64 = 16;

/// What the VM needs of a JIT.
pub trait Tier {
    /// The code has reached its `call_limit`.
    fn hot_call(&self, vm: &mut Vm, code: Gc<Code>);
    /// A backward jump has reached its limit, and `frame` stands at the loop's header with `depth` operands. Answers the
    /// depth to go on with at `Frame::pc`, or the frame's result.
    fn hot_loop(&self, vm: &mut Vm, frame: &mut Frame, jump: &Slot, depth: usize) -> Result<ControlFlow<Value, usize>>;
    fn install_finished(&self, vm: &mut Vm);
    fn before_fork(&self, vm: &mut Vm);
    fn prune(&self, liveness: &Liveness);
}

#[derive(Default)]
pub struct CollectorSettings {
    pub is_disabled: bool,
    /// Check the heap after each collection.
    pub verifies: bool,
    /// Collect at every this many safepoints.
    pub(super) stress: Option<NonZeroU32>,
    safepoints: u64,
}

impl CollectorSettings {
    pub fn stress(&self) -> Option<NonZeroU32> {
        self.stress
    }
}

#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags));
    }
    pointer
}

/// The registers in which a caller may be keeping a value.
#[inline(always)]
fn callee_saved_registers() -> [usize; 12] {
    let mut saved = [0; 12];
    // SAFETY: it stores registers into the array, and nothing else.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "mov [rax], rbx", "mov [rax + 8], rbp", "mov [rax + 16], r12", "mov [rax + 24], r13", "mov [rax + 32], r14",
            "mov [rax + 40], r15", in("rax") saved.as_mut_ptr(), options(nostack, preserves_flags)
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "stp x19, x20, [x0]", "stp x21, x22, [x0, 16]", "stp x23, x24, [x0, 32]", "stp x25, x26, [x0, 48]",
            "stp x27, x28, [x0, 64]", "str x29, [x0, 80]", in("x0") saved.as_mut_ptr(), options(nostack, preserves_flags)
        );
    }
    saved
}

impl Roots for Vm {
    fn trace(&self, tracer: &mut Tracer) {
        self.trace_roots(tracer);
    }

    fn class(&self, id: ClassId) -> Value {
        self.heap.class(id).value()
    }

    fn side_ivars(&self, cell: Cell) -> Option<Value> {
        self.side_ivars_of(cell)
    }

    fn prune(&self, liveness: &Liveness) {
        self.heap.prune(liveness);
        if liveness.is_full() {
            self.symbol_procs.borrow_mut().retain(|_, closure| liveness.is_live(*closure));
        }
        self.tier.as_ref().inspect(|tier| tier.prune(liveness));
    }
}

impl Vm {
    #[inline(always)]
    pub(super) fn is_alarmed(&self) -> bool {
        self.alarm.rings_at(stack_pointer())
    }

    /// A safepoint.
    #[inline(always)]
    pub fn poll(&mut self) -> Result<()> {
        if self.is_alarmed() { self.answer_alarm() } else { Ok(()) }
    }

    #[inline(always)]
    pub fn stack_left(&self) -> usize {
        stack_pointer().saturating_sub(self.scheduler.stack_limit)
    }

    #[inline(always)]
    pub fn check_stack(&self) -> Result<()> {
        if self.stack_left() == 0 { Err(Error::new(sym!("SystemStackError"), "stack level too deep")) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn answer_alarm(&mut self) -> Result<()> {
        if !self.answer_quietly() {
            return Ok(());
        }
        self.check_stack()?;
        if self.alarm.take(Request::EXHAUSTED) {
            self.collect(Collection::Full);
            if !self.recover() {
                return Err(Error::no_memory());
            }
        }
        if let Some(hook) = self.finalize_hook.filter(|_| self.alarm.take(Request::FINALIZE)) {
            hook(self)?;
        }
        let result = self.preempt_if_due().and_then(|()| self.handle_interrupts());
        self.rearm();
        result
    }

    /// Does what runs no Ruby code, and says whether anything else is wanted.
    pub(crate) fn answer_quietly(&mut self) -> bool {
        let mut collection = self.alarm.take(Request::COLLECT).then_some(Collection::Paced);
        if let Some(period) = self.collector.stress.map(|period| u64::from(period.get())) {
            self.collector.safepoints += 1;
            if self.collector.safepoints.is_multiple_of(period) {
                let is_full = (self.collector.safepoints / period).is_multiple_of(STRESS_FULL_PERIOD);
                collection = Some(if is_full { Collection::Full } else { Collection::Paced });
            }
        }
        if let Some(collection) = collection.filter(|_| !self.collector.is_disabled) {
            self.collect(collection);
        }
        if self.alarm.take(Request::INSTALL)
            && let Some(tier) = self.tier.clone()
        {
            tier.install_finished(self);
        }
        self.rearm();
        self.stack_left() == 0 || !(self.alarm.pending() - Request::COLLECT - Request::INSTALL).is_empty()
    }

    #[inline]
    pub(super) fn rearm(&self) {
        self.alarm.rearm(self.armed_limit());
    }

    #[inline]
    pub(super) fn armed_limit(&self) -> usize {
        if self.collector.stress.is_some() { usize::MAX } else { self.scheduler.stack_limit }
    }

    pub fn set_gc_stress(&mut self, period: Option<NonZeroU32>) {
        self.collector.stress = period;
        self.rearm();
    }

    /// A full collection that is asked for is also a census.
    #[inline(never)]
    pub fn collect(&mut self, mut collection: Collection) {
        if collection == Collection::Full || self.wants_census() {
            collection = Collection::Full;
            self.begin_census();
        }
        let registers = callee_saved_registers();
        self.scheduler.note_position(std::hint::black_box(&registers).as_ptr() as usize, self.link);
        // SAFETY: `&mut self` shows that nothing is borrowed from the heap or half made, and the roots include each
        // fiber's stack, this one's from the saved registers up.
        unsafe { self.heap.collect(collection, self) };
        self.heap.end_census();
        if self.collector.verifies {
            self.heap.verify(self);
        }
        std::hint::black_box(&registers);
    }

    /// What a cell refers to directly. Nothing roots the list.
    #[inline(never)]
    pub fn references(&mut self, cell: Cell) -> Vec<Value> {
        self.scheduler.note_position(stack_pointer(), self.link);
        // SAFETY: as for a collection.
        unsafe { self.heap.references(cell, self) }
    }

    /// Says whether the code is compiled now.
    #[cold]
    #[inline(never)]
    pub(super) fn offer_hot_code(&mut self, code: Gc<Code>) -> bool {
        if code.calls.get() < self.call_threshold || self.tier.is_none() {
            code.call_limit.set(self.call_threshold);
            return false;
        }
        // With the alarm ringing, compiled code would leave again at once.
        if let Some(tier) = self.tier.clone().filter(|_| self.stack_left() > 0 && !self.is_tracing()) {
            tier.hot_call(self, code);
        }
        code.unit.get().is_some()
    }

    #[inline(never)]
    pub(super) fn turn_loop(
        &mut self,
        frame: &mut Frame,
        jump: &Slot,
        header: Label,
        depth: usize,
    ) -> Result<ControlFlow<Value, usize>> {
        self.poll()?;
        frame.pc = &frame.code.slots[header.index()];
        let counts = jump.branch();
        match self.tier.clone() {
            Some(tier) if counts.taken.get() >= counts.limit.get() && !self.is_tracing() => {
                return tier.hot_loop(self, frame, jump, depth);
            }
            Some(_) => {}
            None => counts.limit.set(u32::MAX),
        }
        Ok(ControlFlow::Continue(depth))
    }
}
