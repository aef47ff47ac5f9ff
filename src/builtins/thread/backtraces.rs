//! Backtraces of other threads and fibers.

use crate::builtins::exception::{backtrace_lines, backtrace_objects, select_frames};
use crate::builtins::prelude::*;
use crate::vm::Location;
use crate::vm::scheduler::{Fiber, FiberState, Thread, ThreadState};

/// A fiber, or the one that a thread is running.
struct Subject(Option<Gc<Fiber>>);

impl FromValue for Subject {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        Ok(Self(match value.cast::<Gc<Thread>>() {
            Some(thread) => (thread.state.get() != ThreadState::Dead).then(|| thread.fiber.get()),
            None => Some(vm.convert::<Gc<Fiber>>(value)?).filter(|fiber| fiber.state.get() != FiberState::Terminated),
        }))
    }
}

impl Subject {
    fn frames(self, vm: &mut Vm, start: Option<Value>, length: Option<Value>) -> Result<Option<Vec<Location>>> {
        let Some(fiber) = self.0 else { return Ok(None) };
        let start = start.unwrap_or(Value::fixnum(0));
        select_frames(vm, start, length, |vm, skip, limit| Fiber::backtrace(fiber, vm, skip, limit))
    }
}

#[method(Thread, "backtrace")]
#[method(Fiber, "backtrace")]
fn lines(vm: &mut Vm, this: Subject, Opt(start): Opt<Value>, Opt(length): Opt<Value>) -> Result<Option<Array>> {
    Ok(this.frames(vm, start, length)?.map(|frames| backtrace_lines(vm, &frames)))
}

#[method(Thread, "backtrace_locations")]
#[method(Fiber, "backtrace_locations")]
fn locations(vm: &mut Vm, this: Subject, Opt(start): Opt<Value>, Opt(length): Opt<Value>) -> Result<Option<Array>> {
    Ok(this.frames(vm, start, length)?.map(|frames| backtrace_objects(vm, &frames)))
}
