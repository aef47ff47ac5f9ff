//! Fiber: the rules for which switches are allowed, and each fiber's storage.

use super::waiting::scheduler_of;
use super::{description, exception_to_send, pack_arguments};
use crate::builtins::prelude::*;
use crate::vm::scheduler::{Fiber, FiberState, Transfer};

#[allocator(Fiber)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Fiber::new(heap, class.id).value())
}

#[method(Fiber, "initialize", private)]
fn initialize(vm: &mut Vm, this: Gc<Fiber>, keywords: Keywords, Block(body): Block) -> Result<()> {
    let [blocking, storage, _] = keywords.only(vm, [sym!("blocking"), sym!("storage"), sym!("pool")])?;
    let body = body.ok_or_else(|| Error::argument("tried to create Proc object without a block"))?;
    if this.thread.get().is_some() {
        return Err(Error::fiber("already initialized Fiber"));
    }
    let storage = match storage {
        None | Some(Value::TRUE) => inherited_storage(vm),
        Some(given) => checked_storage(vm, given)?,
    };
    this.storage.set(storage);
    this.is_blocking.set(blocking.is_some_and(Value::is_truthy));
    this.body.set(Some(body));
    this.thread.set(Some(vm.scheduler.thread()));
    this.write_barrier(vm);
    Ok(())
}

#[method(Fiber, "current", singleton)]
fn current(vm: &mut Vm, _: Value) -> Gc<Fiber> {
    vm.scheduler.fiber()
}

#[method(Fiber, "alive?", reads)]
fn is_alive(this: Gc<Fiber>) -> bool {
    this.state.get() != FiberState::Terminated
}

fn check_thread(vm: &Vm, fiber: Gc<Fiber>) -> Result<()> {
    match fiber.thread.get() {
        None => Err(Error::fiber("uninitialized Fiber")),
        Some(thread) if thread != vm.scheduler.thread() => Err(Error::fiber("fiber called across threads")),
        Some(_) => Ok(()),
    }
}

/// What a switch with these arguments delivers.
#[inline]
fn message(heap: &Heap, arguments: Args, starts: bool) -> Transfer {
    Transfer::Value(match arguments.values {
        _ if starts => pack_arguments(heap, arguments).value(),
        [] => Value::NIL,
        &[only] => only,
        several => heap.array(several).value(),
    })
}

#[method(Fiber, "resume")]
fn resume(vm: &mut Vm, this: Gc<Fiber>, arguments: Args) -> Result<Value> {
    let message = message(vm, arguments, this.state.get() == FiberState::Created);
    resume_with(vm, this, message)
}

#[inline]
fn resume_with(vm: &mut Vm, fiber: Gc<Fiber>, message: Transfer) -> Result<Value> {
    let refusal = match fiber.state.get() {
        FiberState::Terminated => "attempt to resume a terminated fiber",
        _ if fiber == vm.scheduler.fiber() => "attempt to resume the current fiber",
        FiberState::Created | FiberState::Yielded => {
            check_thread(vm, fiber)?;
            return vm.switch_fiber(fiber, FiberState::Resuming, message);
        }
        _ if fiber.resumer.get().is_some() => "attempt to resume a resumed fiber (double resume)",
        FiberState::Resuming => "attempt to resume a resuming fiber",
        FiberState::Transferred => "attempt to resume a transferring fiber",
        FiberState::Running => "fiber called across threads",
    };
    Err(Error::fiber(refusal))
}

#[method(Fiber, "yield", singleton)]
fn suspend(vm: &mut Vm, _: Value, arguments: Args) -> Result<Value> {
    let resumer = vm.scheduler.fiber().resumer.take();
    let resumer = resumer.ok_or_else(|| Error::fiber("attempt to yield on a not resumed fiber"))?;
    let message = message(vm, arguments, false);
    vm.switch_fiber(resumer, FiberState::Yielded, message)
}

#[method(Fiber, "transfer")]
fn transfer(vm: &mut Vm, this: Gc<Fiber>, arguments: Args) -> Result<Value> {
    let message = message(vm, arguments, this.state.get() == FiberState::Created);
    transfer_with(vm, this, message)
}

fn transfer_with(vm: &mut Vm, fiber: Gc<Fiber>, message: Transfer) -> Result<Value> {
    check_thread(vm, fiber)?;
    match fiber.state.get() {
        FiberState::Resuming => Err(Error::fiber("attempt to transfer to a resuming fiber")),
        FiberState::Yielded => Err(Error::fiber("attempt to transfer to a yielding fiber")),
        FiberState::Terminated => Err(Error::fiber("dead fiber called")),
        FiberState::Running => message.into_result(),
        FiberState::Created | FiberState::Transferred => vm.switch_fiber(fiber, FiberState::Transferred, message),
    }
}

/// Switches to a fiber in whichever way it is waiting for.
fn wake_with(vm: &mut Vm, fiber: Gc<Fiber>, message: Transfer) -> Result<Value> {
    match fiber.state.get() {
        FiberState::Running | FiberState::Transferred | FiberState::Terminated => transfer_with(vm, fiber, message),
        _ => resume_with(vm, fiber, message),
    }
}

#[method(Fiber, "raise")]
fn raise(vm: &mut Vm, this: Gc<Fiber>, arguments: Args) -> Result<Value> {
    let exception = exception_to_send(vm, arguments)?;
    let target = Fiber::innermost(this);
    if target.state.get() == FiberState::Created {
        return Err(Error::fiber("cannot raise exception on unborn fiber"));
    }
    vm.give_backtrace(exception, |vm| Fiber::backtrace(target, vm, 0, None));
    wake_with(vm, target, Transfer::Error(exception))
}

#[method(Fiber, "kill")]
fn kill(vm: &mut Vm, this: Gc<Fiber>) -> Result<Gc<Fiber>> {
    if this.thread.get().is_some_and(|thread| thread != vm.scheduler.thread()) {
        return Err(Error::fiber("Attempt to kill a fiber belonging to another thread"));
    }
    match this.state.get() {
        FiberState::Created | FiberState::Terminated => this.state.set(FiberState::Terminated),
        FiberState::Resuming => this.is_doomed.set(true),
        FiberState::Running | FiberState::Yielded | FiberState::Transferred => {
            let jump = vm.kill_jump();
            wake_with(vm, this, Transfer::Error(jump))?;
        }
    }
    Ok(this)
}

#[method(Fiber, "to_s" | "inspect", allocates)]
fn to_s(heap: &Heap, this: Gc<Fiber>) -> String {
    let state = match this.state.get() {
        FiberState::Created => "created",
        FiberState::Running => "resumed",
        FiberState::Resuming => "suspended by resuming",
        FiberState::Yielded | FiberState::Transferred => "suspended",
        FiberState::Terminated => "terminated",
    };
    format!("{} ({state})>", description(heap, this.value(), None, this.body.get()))
}

#[method(Fiber, "blocking?", reads)]
fn is_blocking(this: Gc<Fiber>) -> bool {
    this.is_blocking.get()
}

#[primitive(leaf)]
fn fiber_set_blocking(_: &Heap, fiber: Gc<Fiber>, is_blocking: bool) -> bool {
    fiber.is_blocking.replace(is_blocking)
}

#[method(Fiber, "current_scheduler", singleton)]
fn current_scheduler(vm: &mut Vm, _: Value) -> Option<Value> {
    scheduler_of(vm, vm.scheduler.fiber())
}

/// A new fiber or thread starts with a copy of the current fiber's storage.
pub fn inherited_storage(vm: &Vm) -> Option<Hash> {
    vm.scheduler.fiber().storage.get().map(|storage| storage.copy(vm))
}

fn checked_storage(heap: &Heap, given: Value) -> Result<Option<Hash>> {
    let Some(given) = given.non_nil() else { return Ok(None) };
    let storage = given.cast::<Hash>().ok_or_else(|| Error::type_error("storage must be a hash"))?;
    if given.is_frozen() {
        return Err(Error::new(sym!("FrozenError"), "storage must not be frozen"));
    }
    match storage.iter().find(|(key, _)| !key.is_symbol()) {
        Some((key, _)) => Err(heap.wrong_type(key, "Symbol")),
        None => Ok(Some(storage.copy(heap))),
    }
}

fn check_is_current(vm: &Vm, fiber: Gc<Fiber>) -> Result<()> {
    if fiber == vm.scheduler.fiber() {
        return Ok(());
    }
    Err(Error::argument("Fiber storage can only be accessed from the Fiber it belongs to"))
}

#[method(Fiber, "storage")]
fn storage(vm: &mut Vm, this: Gc<Fiber>) -> Result<Hash> {
    check_is_current(vm, this)?;
    Ok(inherited_storage(vm).unwrap_or_else(|| vm.hash()))
}

#[method(Fiber, "storage=")]
fn set_storage(vm: &mut Vm, this: Gc<Fiber>, storage: Value) -> Result<Value> {
    check_is_current(vm, this)?;
    this.storage.set(checked_storage(vm, storage)?);
    Ok(storage)
}

#[method(Fiber, "[]", singleton)]
fn stored(vm: &mut Vm, _: Value, key: Symbol) -> Option<Value> {
    vm.scheduler.fiber().storage.get()?.get_symbol(vm, key)
}

#[method(Fiber, "[]=", singleton)]
fn store(vm: &mut Vm, _: Value, key: Symbol, value: Value) -> Value {
    let fiber = vm.scheduler.fiber();
    super::locals::assign(vm, &fiber.storage, key, value);
    value
}
