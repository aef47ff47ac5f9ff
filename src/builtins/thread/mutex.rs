//! Mutex. A fiber owns it, and a thread that ends lets go of what its fibers hold.

use super::sleep::{deadline_after, interval, whole_seconds_since};
use super::waiting::{Waiters, block, is_past, scheduler_of};
use crate::builtins::prelude::*;
use crate::vm::scheduler::{Fiber, Thread, ThreadState};
use std::cell::Cell;
use std::time::Instant;

#[derive(Default)]
pub struct Mutex {
    owner: Cell<Option<Gc<Fiber>>>,
    waiters: Waiters,
}

impl Managed for Mutex {
    const NAME: &'static str = "mutex";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.owner);
        tracer.visit(&self.waiters);
    }
}

impl Mutex {
    /// A thread that `fork` left behind had no chance to unlock, so it counts for nothing.
    fn holder(&self) -> Option<Gc<Thread>> {
        self.owner.get()?.thread.get().filter(|thread| thread.state.get() != ThreadState::Dead)
    }
}

#[allocator(Thread::Mutex)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Mutex::default()).value())
}

#[method(Thread::Mutex, "locked?", reads)]
pub fn is_locked(this: Gc<Mutex>) -> bool {
    this.holder().is_some()
}

#[method(Thread::Mutex, "owned?")]
pub fn is_owned(vm: &mut Vm, this: Gc<Mutex>) -> bool {
    this.owner.get() == Some(vm.scheduler.fiber())
}

#[method(Thread::Mutex, "try_lock")]
pub fn try_lock(vm: &mut Vm, this: Gc<Mutex>) -> bool {
    let is_free = this.holder().is_none();
    if is_free {
        this.owner.set(Some(vm.scheduler.fiber()));
        this.write_barrier(vm);
        vm.scheduler.thread().locks.borrow_mut().push(this.value());
    }
    is_free
}

#[method(Thread::Mutex, "lock")]
pub fn lock(vm: &mut Vm, this: Gc<Mutex>) -> Result<Gc<Mutex>> {
    // The code that a signal has interrupted may hold the lock.
    if vm.scheduler.thread().is_in_trap.get() {
        return Err(Error::thread("can't be called from trap context"));
    }
    while !try_lock(vm, this) {
        if is_owned(vm, this) {
            return Err(Error::thread("deadlock; recursive locking"));
        }
        if this.holder() == Some(vm.scheduler.thread()) && scheduler_of(vm, vm.scheduler.fiber()).is_none() {
            return Err(Error::thread("deadlock; lock already owned by another fiber belonging to the same thread"));
        }
        this.waiters.wait(vm, this.value(), None)?;
    }
    Ok(this)
}

#[method(Thread::Mutex, "unlock")]
pub fn unlock(vm: &mut Vm, this: Gc<Mutex>) -> Result<Gc<Mutex>> {
    if !is_owned(vm, this) {
        let why = if is_locked(this) { "locked by another thread/fiber" } else { "not locked" };
        return Err(Error::thread(format!("Attempt to unlock a mutex which is {why}")));
    }
    let thread = vm.scheduler.thread();
    let place = thread.locks.borrow().iter().rposition(|&held| held == this.value());
    place.map(|place| thread.locks.borrow_mut().remove(place));
    release(vm, this).map(|()| this)
}

fn release(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<()> {
    mutex.owner.set(None);
    mutex.waiters.wake_one(vm, mutex.value())
}

/// For a thread that has ended.
pub fn release_all(vm: &mut Vm, thread: Gc<Thread>) -> Result<()> {
    while let Some(held) = std::iter::from_fn(|| thread.locks.borrow_mut().pop()).find_map(Value::cast) {
        release(vm, held)?;
    }
    Ok(())
}

#[primitive]
fn mutex_lock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<Gc<Mutex>> {
    lock(vm, mutex)
}

#[primitive]
fn mutex_unlock(vm: &mut Vm, mutex: Gc<Mutex>) -> Result<Gc<Mutex>> {
    unlock(vm, mutex)
}

/// Answers the whole seconds slept, or `nil` if the time ran out. It holds the lock again however it ends.
#[method(Thread::Mutex, "sleep")]
pub fn sleep(vm: &mut Vm, this: Gc<Mutex>, Opt(timeout): Opt<Value>) -> Result<Option<i64>> {
    let duration = timeout.and_then(Value::non_nil).map(|timeout| interval(vm, timeout)).transpose()?;
    let (start, deadline) = (Instant::now(), duration.and_then(deadline_after));
    unlock(vm, this)?;
    let mut result = match scheduler_of(vm, vm.scheduler.fiber()) {
        Some(scheduler) => vm.call(scheduler, sym!("kernel_sleep"), &[timeout.into()]).map(drop),
        None => block(vm, this.value(), deadline),
    };
    let has_timed_out = is_past(deadline);
    while !try_lock(vm, this) {
        if let Err(mut error) = this.waiters.wait(vm, this.value(), None) {
            if vm.is_error(&mut error, sym!("fatal")) {
                return Err(error);
            }
            result = Err(error);
        }
    }
    result.map(|()| (!has_timed_out).then(|| whole_seconds_since(start)))
}
