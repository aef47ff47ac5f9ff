//! The events that a TracePoint sees. They cost nothing while none is enabled.
//!
//! Enabling one turns each instruction that has a wanted event into a `nop`. A frame that meets such a trap goes on in
//! a second copy of the instruction loop, which reports events and then runs the instruction that the ISeq has there.

use super::interpreter::operators::unless_redefined;
use super::{Code, Frame, Result, Slot, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::{Events, Insn, MatchKind};
use crate::object::{Assumption, Body, Handle, Heap, Method};

bitflags::bitflags! {
    /// The first seven are those of [`Events`].
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct TraceEvents: u16 {
        const LINE = Events::LINE.bits() as u16;
        const CLASS = Events::CLASS.bits() as u16;
        const END = Events::END.bits() as u16;
        const CALL = Events::CALL.bits() as u16;
        const RETURN = Events::RETURN.bits() as u16;
        const B_CALL = Events::BLOCK_CALL.bits() as u16;
        const B_RETURN = Events::BLOCK_RETURN.bits() as u16;
        const C_CALL = 1 << 7;
        const C_RETURN = 1 << 8;
        const RESCUE = 1 << 9;
        const RAISE = 1 << 10;
        const THREAD_BEGIN = 1 << 11;
        const THREAD_END = 1 << 12;
        const FIBER_SWITCH = 1 << 13;
        const SCRIPT_COMPILED = 1 << 14;
        /// Reports nothing, but keeps the position of each frame exact.
        const INSTRUCTION = 1 << 15;
    }
}

impl TraceEvents {
    const IN_ORDER: [Self; 7] =
        [Self::CLASS, Self::CALL, Self::B_CALL, Self::LINE, Self::END, Self::RETURN, Self::B_RETURN];
    const LEAVING: Self = Self::END.union(Self::RETURN).union(Self::B_RETURN);
    const OF_BUILTINS: Self = Self::C_CALL.union(Self::C_RETURN);
    /// Those that compiled code would miss. It never starts or ends a class body.
    const INTERPRETED: Self = Self::from_bits_retain(Self::RAISE.bits() - 1)
        .difference(Self::CLASS.union(Self::END))
        .union(Self::INSTRUCTION);

    pub const fn of_instruction(events: Events) -> Self {
        Self::from_bits_retain(events.bits() as u16)
    }
}

/// One event. Its frame is valid while the hook runs.
#[derive(Clone, Copy)]
pub struct Occurrence {
    pub event: TraceEvents,
    /// `None` where the event has none, or where it is compiled.
    pub frame: Option<*mut Frame>,
    /// The result, the exception or the source text.
    pub value: Value,
    /// The method and its receiver, for a call into the core library.
    pub builtin: Option<(Gc<Method>, Value)>,
}

pub type TraceHook = fn(&mut Vm, Occurrence) -> Result<()>;

fn is_rescue_test(insn: Insn) -> bool {
    matches!(insn, Insn::CheckMatch { kind: MatchKind::Rescue, .. })
}

impl Code {
    /// The instruction in one of its slots, or behind the trap there.
    #[inline]
    pub(crate) fn insn_in(&self, slot: &Slot) -> Insn {
        match slot.insn.get() {
            Insn::Nop => self.iseq.insns[self.label_of(slot).index()],
            insn => insn,
        }
    }

    /// Sets and clears traps to suit the events that are wanted now.
    pub(super) fn set_traps(&self, heap: &Heap) {
        let (wanted, redefined) = (heap.traced_events.get(), heap.redefined.borrow());
        for ((slot, &insn), line) in self.slots.iter().zip(&self.iseq.insns).zip(&self.iseq.lines) {
            let mut events = TraceEvents::of_instruction(line.events) | TraceEvents::INSTRUCTION;
            events.set(TraceEvents::OF_BUILTINS, insn.call().is_some());
            events.set(TraceEvents::RESCUE, is_rescue_test(insn));
            let is_trap = wanted.intersects(events);
            slot.insn.set(if is_trap { Insn::Nop } else { unless_redefined(insn, &self.iseq, &redefined) });
        }
    }
}

impl Heap {
    /// While this holds, nothing may be compiled or installed.
    #[inline]
    pub fn is_tracing(&self) -> bool {
        self.traced_events.get().intersects(TraceEvents::INTERPRETED)
    }
}

impl Vm {
    /// From now on `hook` hears of these events, and of no others.
    pub fn trace_events(&mut self, events: TraceEvents, hook: TraceHook) {
        self.trace_hook = Some(hook);
        self.want_events(events | self.traced_events.get() & TraceEvents::INSTRUCTION);
    }

    pub fn trace_every_instruction(&mut self, is_on: bool) {
        let mut events = self.traced_events.get();
        events.set(TraceEvents::INSTRUCTION, is_on);
        self.want_events(events);
    }

    fn want_events(&mut self, events: TraceEvents) {
        if self.traced_events.replace(events) == events {
            return;
        }
        let codes = self.cells_like::<Code>().into_iter().filter_map(|cell| Gc::<Code>::cast(cell.value()));
        codes.filter(|code| !code.is_core).for_each(|code| code.set_traps(self));
        if self.is_tracing() {
            self.assumptions.break_one(Assumption::NoTracing);
        }
    }

    /// Reports an event that no instruction stands for.
    #[inline]
    pub fn report_event(&mut self, event: TraceEvents, value: Value) -> Result<()> {
        if !self.traced_events.get().contains(event) {
            return Ok(());
        }
        let frame = self.caller_frame().map(std::ptr::from_mut);
        self.call_trace_hook(Occurrence { event, frame, value, builtin: None })
    }

    fn call_trace_hook(&mut self, occurrence: Occurrence) -> Result<()> {
        let hook = self.trace_hook.filter(|_| self.traced_events.get().contains(occurrence.event));
        hook.map_or(Ok(()), |hook| hook(self, occurrence))
    }

    /// Reports what the previous instruction led to and what comes before this one, and gives the instruction to run.
    /// `operand` reads the stack by depth.
    pub(super) fn trace_instruction(
        &mut self,
        frame: &mut Frame,
        slot: &Slot,
        operand: impl Fn(usize) -> Value,
        pending: &mut Option<Occurrence>,
    ) -> Result<Insn> {
        // A call or a test has left its result on the stack.
        match pending.take() {
            Some(test) if test.event == TraceEvents::RESCUE && !operand(0).is_truthy() => {}
            Some(test) if test.event == TraceEvents::RESCUE => self.call_trace_hook(test)?,
            Some(call) => self.call_trace_hook(Occurrence { value: operand(0), ..call })?,
            None => {}
        }
        frame.pc = slot;
        let (code, insn) = (frame.code, frame.code.insn_in(slot));
        let here = Occurrence { event: TraceEvents::empty(), frame: Some(frame), value: Value::NIL, builtin: None };
        let events = TraceEvents::of_instruction(code.iseq.lines[code.label_of(slot).index()].events);
        for event in TraceEvents::IN_ORDER.into_iter().filter(|&event| events.contains(event)) {
            let has_result = TraceEvents::LEAVING.contains(event) && matches!(insn, Insn::Leave | Insn::Throw { .. });
            self.call_trace_hook(Occurrence {
                event,
                value: if has_result { operand(0) } else { Value::NIL },
                ..here
            })?;
        }

        if is_rescue_test(insn) {
            *pending = Some(Occurrence { event: TraceEvents::RESCUE, value: operand(1), ..here });
        }
        // An operator becomes a plain call, which is right whatever has been redefined.
        let insn = insn.call().filter(|_| insn.is_operator()).map_or(insn, |call| Insn::OptSendWithoutBlock { call });
        if let Insn::Send { call } | Insn::OptSendWithoutBlock { call } = insn
            && self.traced_events.get().intersects(TraceEvents::OF_BUILTINS)
        {
            let receiver = operand(code.iseq.call(call).operands());
            let method = self.find_method(self.dispatch_class(receiver), code.iseq.call(call).name);
            let is_native = |method: &Gc<Method>| !matches!(method.body.get(), Body::Code(code) if !code.is_core);
            if let Some(method) = method.filter(is_native) {
                let call = Occurrence { builtin: Some((method, receiver)), ..here };
                self.call_trace_hook(Occurrence { event: TraceEvents::C_CALL, ..call })?;
                *pending = Some(Occurrence { event: TraceEvents::C_RETURN, ..call });
            }
        }
        Ok(insn)
    }

    /// A call into the core library that fails still returns.
    pub(super) fn trace_failure(&mut self, pending: Option<Occurrence>) -> Result<()> {
        pending.filter(|call| call.event == TraceEvents::C_RETURN).map_or(Ok(()), |call| self.call_trace_hook(call))
    }

    /// Reports the end of a frame that is unwound.
    #[cold]
    pub(super) fn trace_unwinding(&mut self, frame: &mut Frame, result: Result<Value>) -> Result<Value> {
        if self.traced_events.get().intersects(TraceEvents::LEAVING) && !frame.code.is_core {
            let all = frame.code.iseq.lines.iter().fold(Events::empty(), |all, line| all | line.events);
            let value = *result.as_ref().unwrap_or(&Value::NIL);
            for event in TraceEvents::of_instruction(all) & TraceEvents::LEAVING {
                self.call_trace_hook(Occurrence { event, frame: Some(frame), value, builtin: None })?;
            }
        }
        result
    }
}
