//! Starting threads, waiting for them, and what happens when they end.

use super::sleep::deadline_in;
use super::waiting::{block, is_past, unblock};
use super::{description, fiber, interrupts, mutex, pack_arguments};
use crate::builtins::prelude::*;
use crate::vm::scheduler::{Thread, ThreadState, Transfer, Wait};

/// The main thread and its fiber are older than their classes.
#[initializer(Thread)]
fn adopt_main_thread(vm: &mut Vm, class: Class) -> Result<()> {
    let main = vm.scheduler.main_thread();
    main.cell().set_class_id(class.id);
    main.root.cell().set_class_id(vm.core_class(sym!("Fiber")).id);
    vm.scheduler.thread_exit_hook = Some(thread_has_ended);
    vm.scheduler.admits_interrupt = Some(interrupts::admits);
    for name in [sym!("Mutex"), sym!("Queue"), sym!("SizedQueue"), sym!("ConditionVariable")] {
        class.own_constant(name).inspect(|&constant| vm.put_constant(vm.object_class(), name, constant));
    }
    Ok(())
}

#[initializer(ThreadGroup)]
fn default_group(vm: &mut Vm, class: Class) -> Result<()> {
    let group = vm.plain_object(class);
    vm.define_constant(class, sym!("Default"), group);
    vm.set_ivar(vm.scheduler.main_thread(), sym!("group"), group);
    Ok(())
}

#[allocator(Thread)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[method(Thread, "new", singleton)]
fn new(vm: &mut Vm, class: Class, arguments: Args) -> Result<Gc<Thread>> {
    let thread = Thread::new(vm, class.id, vm.core_class(sym!("Fiber")).id);
    vm.call_with(thread, sym!("initialize"), arguments)?;
    if thread.state.get() == ThreadState::Unstarted {
        return Err(Error::thread(format!("uninitialized thread - check '{}#initialize'", class.describe(vm))));
    }
    Ok(thread)
}

#[method(Thread, "start" | "fork", singleton)]
fn start(vm: &mut Vm, class: Class, arguments: Args) -> Result<Gc<Thread>> {
    if arguments.block.is_none() {
        return Err(Error::argument("tried to create Proc object without a block"));
    }
    let thread = Thread::new(vm, class.id, vm.core_class(sym!("Fiber")).id);
    initialize(vm, thread, arguments)
}

#[method(Thread, "initialize", private)]
fn initialize(vm: &mut Vm, this: Gc<Thread>, arguments: Args) -> Result<Gc<Thread>> {
    let body = arguments.block.ok_or_else(|| Error::thread("must be called with a block"))?;
    if this.state.get() != ThreadState::Unstarted {
        return Err(Error::thread("already initialized thread"));
    }
    let parent = vm.scheduler.thread();
    vm.call(this, sym!("__inherit"), &[parent.value()])?;
    this.masks.replace(parent.masks.borrow().clone());
    this.root.storage.set(fiber::inherited_storage(vm));
    let arguments = pack_arguments(vm, arguments);
    vm.start_thread(this, body, arguments).map(|()| this)
}

fn thread_has_ended(vm: &mut Vm) -> Result<()> {
    let thread = vm.scheduler.thread();
    let exception = match thread.outcome.get() {
        Some(Transfer::Error(exception)) => exception,
        _ => Value::NIL,
    };
    let wound_up = vm.call(thread, sym!("__wind_up"), &[exception]);
    mutex::release_all(vm, thread)?;
    if wound_up?.is_truthy() {
        vm.interrupt(vm.scheduler.main_thread(), exception);
    }
    thread.state.set(ThreadState::Dead);
    let joiners = vm.array_from(thread.joiners.take());
    joiners.iter().filter_map(Value::cast).try_for_each(|joiner| unblock(vm, thread.value(), joiner))
}

#[primitive]
fn thread_report(vm: &mut Vm, exception: Value) -> Result<Str> {
    crate::builtins::exception::full_report(vm, exception)
}

#[primitive]
fn current_thread(vm: &mut Vm) -> Gc<Thread> {
    vm.scheduler.thread()
}

#[method(Thread, "current", singleton)]
fn current(vm: &mut Vm, _: Value) -> Gc<Thread> {
    vm.scheduler.thread()
}

#[method(Thread, "main", singleton)]
fn main_thread(vm: &mut Vm, _: Value) -> Gc<Thread> {
    vm.scheduler.main_thread()
}

#[method(Thread, "list", singleton)]
fn list(vm: &mut Vm, _: Value) -> Array {
    vm.array_from(vm.scheduler.threads().iter().copied())
}

#[method(Thread, "pass", singleton)]
fn pass(vm: &mut Vm, _: Value) -> Result<()> {
    vm.pass()
}

#[method(Thread, "stop", singleton)]
fn stop(vm: &mut Vm, _: Value) -> Result<()> {
    if vm.is_single_threaded() {
        return Err(Error::thread("stopping only thread\n\tnote: use sleep to stop forever"));
    }
    vm.park(Wait::ForAnotherThread)
}

#[method(Thread, "wakeup")]
fn wakeup(vm: &mut Vm, this: Gc<Thread>) -> Result<Gc<Thread>> {
    if !is_alive(this) {
        return Err(Error::thread("killed thread"));
    }
    vm.wake(this);
    Ok(this)
}

#[method(Thread, "run")]
fn run(vm: &mut Vm, this: Gc<Thread>) -> Result<Gc<Thread>> {
    wakeup(vm, this)?;
    vm.pass().map(|()| this)
}

#[method(Thread, "join")]
fn join(vm: &mut Vm, this: Gc<Thread>, Opt(limit): Opt<Value>) -> Result<Option<Gc<Thread>>> {
    let deadline = match limit.and_then(Value::non_nil) {
        Some(limit) if vm.is_a(limit, vm.core_class(sym!("Numeric"))) => deadline_in(vm.convert(limit)?),
        Some(limit) => {
            return Err(Error::type_error(format!(
                "timeout must be non-negative Float or Integer: {}",
                vm.class_name(limit)
            )));
        }
        None => None,
    };
    if this == vm.scheduler.thread() {
        return Err(Error::thread("Target thread must not be current thread"));
    }
    if this == vm.scheduler.main_thread() {
        return Err(Error::thread("Target thread must not be main thread"));
    }
    let fiber = vm.scheduler.fiber();
    while is_alive(this) {
        // Even with no time to wait, the thread gets a turn: programs poll with `join(0)`.
        this.joiners.borrow_mut().push(fiber);
        let result = block(vm, this.value(), deadline);
        this.joiners.borrow_mut().retain(|&joiner| joiner != fiber);
        result?;
        if is_alive(this) && is_past(deadline) {
            return Ok(None);
        }
    }
    this.outcome.get().map(Transfer::into_result).transpose().map(|_| Some(this))
}

#[method(Thread, "value")]
fn value(vm: &mut Vm, this: Gc<Thread>) -> Result<Option<Value>> {
    join(vm, this, Opt(None))?;
    this.outcome.get().map(Transfer::into_result).transpose()
}

#[method(Thread, "alive?", reads)]
pub fn is_alive(this: Gc<Thread>) -> bool {
    this.state.get() != ThreadState::Dead
}

#[method(Thread, "stop?", reads)]
fn is_stopped(this: Gc<Thread>) -> bool {
    matches!(this.state.get(), ThreadState::Waiting | ThreadState::Dead)
}

fn status_name(thread: Gc<Thread>) -> &'static str {
    match thread.state.get() {
        ThreadState::Dead => "dead",
        ThreadState::Waiting => "sleep",
        _ if thread.is_dying.get() => "aborting",
        ThreadState::Runnable | ThreadState::Unstarted => "run",
    }
}

#[method(Thread, "status", allocates)]
fn status(heap: &Heap, this: Gc<Thread>) -> Value {
    match this.outcome.get() {
        _ if is_alive(this) => heap.ascii(status_name(this)).value(),
        Some(Transfer::Error(_)) => Value::NIL,
        _ => Value::FALSE,
    }
}

#[method(Thread, "to_s" | "inspect", allocates)]
fn to_s(heap: &Heap, this: Gc<Thread>) -> Str {
    let name = heap.ivar(this, sym!("name")).and_then(Value::cast);
    let forever = if this.waits_forever() { "_forever" } else { "" };
    let text =
        format!("{} {}{forever}>", description(heap, this.value(), name, this.root.body.get()), status_name(this));
    heap.string(text.as_bytes(), if text.is_ascii() { Encoding::BINARY } else { Encoding::UTF_8 })
}

/// All threads share one native thread.
#[method(Thread, "native_thread_id", leaf)]
fn native_thread_id(_: &Heap, this: Gc<Thread>) -> Option<i32> {
    // SAFETY: `gettid` has no preconditions.
    is_alive(this).then(|| unsafe { libc::gettid() })
}

#[method(Thread, "ignore_deadlock", singleton)]
fn ignores_deadlock(vm: &mut Vm, _: Value) -> bool {
    vm.scheduler.ignores_deadlock
}

#[method(Thread, "ignore_deadlock=", singleton)]
fn set_ignores_deadlock(vm: &mut Vm, _: Value, ignores: bool) -> bool {
    vm.scheduler.ignores_deadlock = ignores;
    ignores
}
