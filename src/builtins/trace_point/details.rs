//! What a handler can ask about the event that it is handling.

use super::{TracePoint, current_handling, is_enabled};
use crate::builtins::binding::Binding;
use crate::builtins::prelude::*;
use crate::builtins::proc::Signature;
use crate::object::SourceLocation;
use crate::vm::{Frame, MethodContext, Occurrence, Scope, TraceEvents};

pub fn name_of(event: TraceEvents) -> String {
    event.iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

/// The receiver of these methods, which stands for the current event.
#[derive(Clone, Copy)]
struct Event(Occurrence);

impl FromValue for Event {
    fn from_value(vm: &mut Vm, _: Value) -> Result<Self> {
        current_handling(vm)
            .map(|handling| Self(handling.occurrence))
            .ok_or_else(|| Error::runtime("access from outside"))
    }
}

impl Event {
    fn frame<'a>(self) -> Option<&'a mut Frame> {
        // SAFETY: the frame is suspended in this event's hook, which is still running.
        self.0.frame.map(|frame| unsafe { &mut *frame })
    }

    /// A call is at the head of its method or block, though its first instruction may be further down.
    fn location(self) -> Option<SourceLocation> {
        let frame = self.frame()?;
        let is_start = self.0.event.intersects(TraceEvents::CALL | TraceEvents::B_CALL | TraceEvents::CLASS);
        let line = if is_start { frame.code.iseq.span.first_line } else { frame.code.line_at(frame.label()) };
        Some(SourceLocation { path: frame.code.script.path, line })
    }

    fn method(self) -> Option<MethodContext> {
        match self.0.builtin {
            Some((method, _)) => {
                Some(MethodContext { callee: method.name, ..MethodContext::new(method.owner, method.original_name) })
            }
            None => self.frame()?.code.method,
        }
    }

    fn value_for(self, events: TraceEvents) -> Result<Value> {
        if events.contains(self.0.event) {
            Ok(self.0.value)
        } else {
            Err(Error::runtime("not supported by this event"))
        }
    }
}

#[method(TracePoint, "event")]
fn event(vm: &mut Vm, this: Event) -> Symbol {
    vm.symbols.intern(&name_of(this.0.event))
}

#[method(TracePoint, "lineno")]
fn line(_: &mut Vm, this: Event) -> i32 {
    this.location().map_or(0, |location| location.line)
}

#[method(TracePoint, "path")]
fn path(_: &mut Vm, this: Event) -> Option<Str> {
    Some(this.location()?.path)
}

#[method(TracePoint, "method_id")]
fn method_name(_: &mut Vm, this: Event) -> Option<Symbol> {
    Some(this.method()?.name)
}

#[method(TracePoint, "callee_id")]
fn callee_name(_: &mut Vm, this: Event) -> Option<Symbol> {
    Some(this.method()?.callee)
}

#[method(TracePoint, "defined_class")]
fn defined_class(_: &mut Vm, this: Event) -> Option<Class> {
    Some(this.method()?.owner)
}

#[method(TracePoint, "self")]
fn receiver(vm: &mut Vm, this: Event) -> Value {
    let receiver = this.0.builtin.map(|(_, receiver)| receiver).or_else(|| Some(this.frame()?.this));
    receiver.unwrap_or_else(|| vm.scheduler.thread().value())
}

#[method(TracePoint, "binding")]
fn binding(vm: &mut Vm, this: Event) -> Option<Gc<Binding>> {
    let frame = this.frame().filter(|_| this.0.builtin.is_none())?;
    Some(Binding::of(vm, Some(Scope::of_frame(vm, frame)), this.location()?))
}

#[method(TracePoint, "return_value")]
fn return_value(_: &mut Vm, this: Event) -> Result<Value> {
    this.value_for(TraceEvents::RETURN | TraceEvents::B_RETURN | TraceEvents::C_RETURN)
}

#[method(TracePoint, "raised_exception")]
fn raised_exception(_: &mut Vm, this: Event) -> Result<Value> {
    this.value_for(TraceEvents::RAISE | TraceEvents::RESCUE)
}

#[method(TracePoint, "eval_script")]
fn eval_script(_: &mut Vm, this: Event) -> Result<Value> {
    this.value_for(TraceEvents::SCRIPT_COMPILED)
}

#[method(TracePoint, "parameters")]
fn parameters(vm: &mut Vm, this: Event) -> Result<Option<Array>> {
    let calls = TraceEvents::CALL | TraceEvents::B_CALL | TraceEvents::C_CALL;
    this.value_for(calls | TraceEvents::RETURN | TraceEvents::B_RETURN | TraceEvents::C_RETURN)?;
    let signature = match this.0.builtin {
        Some((method, _)) => Some(Signature::of_body(vm.body(method)?)),
        None => this.frame().map(|frame| Signature::of_code(frame.code)),
    };
    Ok(signature.map(|signature| signature.to_array(vm)))
}

#[method(TracePoint, "inspect")]
fn inspect(vm: &mut Vm, this: Gc<TracePoint>) -> Result<String> {
    let Some(event) = current_handling(vm).map(|handling| Event(handling.occurrence)) else {
        return Ok(format!("#<TracePoint:{}abled>", if is_enabled(vm, this) { "en" } else { "dis" }));
    };
    let calls = TraceEvents::CALL | TraceEvents::RETURN | TraceEvents::C_CALL | TraceEvents::C_RETURN;
    let method = event.method().filter(|_| calls.contains(event.0.event));
    let method = method.map(|method| format!(" '{}'", vm.symbols.text(method.name))).unwrap_or_default();
    let place = match event.location() {
        Some(location) => format!("{}:{}", location.path.text(vm), location.line),
        None => vm.inspect_text(vm.scheduler.thread())?,
    };
    Ok(format!("#<TracePoint:{}{method} {place}>", name_of(event.0.event)))
}
