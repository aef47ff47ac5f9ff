//! Waiting for another thread or fiber: through the thread's `Fiber.scheduler` if one applies, or else by parking.

use crate::builtins::prelude::*;
use crate::vm::scheduler::{Fiber, ThreadState, Wait};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Instant;

/// The scheduler that a fiber's blocking calls go to.
pub fn scheduler_of(heap: &Heap, fiber: Gc<Fiber>) -> Option<Value> {
    let thread = fiber.thread.get().filter(|_| !fiber.is_blocking.get())?;
    heap.ivar(thread, sym!("scheduler"))?.non_nil()
}

pub fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| deadline <= Instant::now())
}

/// Waits once, for a wake-up or the deadline. It may come back early.
pub fn block(vm: &mut Vm, blocker: Value, deadline: Option<Instant>) -> Result<()> {
    let Some(scheduler) = scheduler_of(vm, vm.scheduler.fiber()) else {
        return vm.park(deadline.map_or(Wait::ForAnotherThread, Wait::Until));
    };
    let timeout = deadline.map(|deadline| vm.float(deadline.saturating_duration_since(Instant::now()).as_secs_f64()));
    vm.call(scheduler, sym!("block"), &[blocker, timeout.into()]).map(drop)
}

pub fn unblock(vm: &mut Vm, blocker: Value, fiber: Gc<Fiber>) -> Result<()> {
    match (scheduler_of(vm, fiber), fiber.thread.get()) {
        (Some(scheduler), _) => _ = vm.call(scheduler, sym!("unblock"), &[blocker, fiber.value()])?,
        (None, Some(thread)) => vm.wake(thread),
        (None, None) => {}
    }
    Ok(())
}

/// The fibers that wait for one thing, first come first. Each method takes the object that holds the list.
#[derive(Default)]
pub struct Waiters(RefCell<VecDeque<Gc<Fiber>>>);

impl Trace for Waiters {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.0);
    }
}

/// Those of threads that a `fork` left behind stay in their lists.
fn is_alive(fiber: &Gc<Fiber>) -> bool {
    fiber.thread.get().is_some_and(|thread| thread.state.get() != ThreadState::Dead)
}

impl Waiters {
    /// Keeps the current fiber in the list while `wait` runs. A wake-up that an error makes it miss goes to the next.
    pub fn enlist<T>(&self, vm: &mut Vm, owner: Value, wait: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let fiber = vm.scheduler.fiber();
        self.0.borrow_mut().push_back(fiber);
        owner.cell().inspect(|&cell| vm.write_barrier(cell));
        let result = wait(vm);
        let place = self.0.borrow().iter().position(|&other| other == fiber);
        match place {
            Some(place) => _ = self.0.borrow_mut().remove(place),
            None if result.is_err() => self.wake_one(vm, owner)?,
            None => {}
        }
        result
    }

    pub fn wait(&self, vm: &mut Vm, owner: Value, deadline: Option<Instant>) -> Result<()> {
        self.enlist(vm, owner, |vm| block(vm, owner, deadline))
    }

    #[inline]
    pub fn wake_one(&self, vm: &mut Vm, owner: Value) -> Result<()> {
        let next = std::iter::from_fn(|| self.0.borrow_mut().pop_front()).find(is_alive);
        next.map_or(Ok(()), |fiber| unblock(vm, owner, fiber))
    }

    pub fn wake_all(&self, vm: &mut Vm, owner: Value) -> Result<()> {
        let count = self.0.borrow().len();
        (0..count).try_for_each(|_| self.wake_one(vm, owner))
    }
}

/// How many fibers are inside a wait, woken or not.
#[derive(Default)]
pub struct Headcount(RefCell<Vec<Gc<Fiber>>>);

impl Trace for Headcount {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.0);
    }
}

impl Headcount {
    /// `wait` must apply the owner's write barrier before it switches.
    pub fn during<T>(&self, vm: &mut Vm, wait: impl FnOnce(&mut Vm) -> T) -> T {
        let fiber = vm.scheduler.fiber();
        self.0.borrow_mut().push(fiber);
        let result = wait(vm);
        self.0.borrow_mut().retain(|&other| other != fiber);
        result
    }

    pub fn get(&self) -> usize {
        self.0.borrow().iter().filter(|fiber| is_alive(fiber)).count()
    }
}
