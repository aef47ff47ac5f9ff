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

#[method(Thread, "each_caller_location", singleton)]
fn each_caller_location(
    vm: &mut Vm,
    _: Value,
    Opt(start): Opt<Value>,
    Opt(length): Opt<Value>,
    keywords: Keywords,
    Block(block): Block,
) -> Result<()> {
    keywords.only(vm, [])?;
    let block = block.ok_or_else(|| Error::local_jump("no block given", sym!("noreason"), Value::NIL))?;
    // This method's own frame does not count.
    let capture = |vm: &Vm, skip: usize, limit| vm.backtrace(skip.saturating_add(1), limit);
    let frames = select_frames(vm, start.unwrap_or(Value::fixnum(1)), length, capture)?.unwrap_or_default();
    backtrace_objects(vm, &frames).iter().try_for_each(|location| vm.call_block(block, &[location]).map(drop))
}
