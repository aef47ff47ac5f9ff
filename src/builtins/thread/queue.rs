//! Queue and SizedQueue, which differ only in having a limit.

use super::sleep::deadline_in;
use super::waiting::{Headcount, Waiters, is_past};
use crate::builtins::prelude::*;
use std::cell::Cell;
use std::time::Instant;

pub struct Queue {
    items: Array,
    limit: Cell<usize>,
    is_closed: Cell<bool>,
    consumers: Waiters,
    producers: Waiters,
    waiting: Headcount,
}

impl Managed for Queue {
    const NAME: &'static str = "queue";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.items);
        tracer.visit(&self.consumers);
        tracer.visit(&self.producers);
        tracer.visit(&self.waiting);
    }
}

#[allocator(Thread::Queue)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let (is_closed, consumers, producers, waiting) = Default::default();
    let queue =
        Queue { items: heap.array(&[]), limit: Cell::new(usize::MAX), is_closed, consumers, producers, waiting };
    Ok(Gc::new(heap, class, queue).value())
}

#[method(Thread::Queue, "initialize", private)]
fn initialize(vm: &mut Vm, this: Gc<Queue>, Opt(initial): Opt<Value>) -> Result<()> {
    let Some(initial) = initial else { return Ok(()) };
    let refusal = Error::type_error(format!("can't convert {} into Array", vm.describe_operand(initial)));
    let initial = vm.try_to_a(initial)?.ok_or(refusal)?;
    this.items.extend(vm, initial.as_slice(vm));
    Ok(())
}

/// How long an operation may wait.
enum Patience {
    Refuses,
    Until(Option<Instant>),
}

impl Patience {
    #[inline]
    fn new(vm: &mut Vm, refuses: Option<bool>, keywords: &Keywords) -> Result<Self> {
        let [timeout] = keywords.only(vm, [sym!("timeout")])?;
        match (refuses == Some(true), timeout.and_then(Value::non_nil)) {
            (true, Some(_)) => Err(Error::argument("can't set a timeout if non_block is enabled")),
            (true, None) => Ok(Self::Refuses),
            (false, Some(timeout)) => Ok(Self::Until(deadline_in(vm.convert(timeout)?))),
            (false, None) => Ok(Self::Until(None)),
        }
    }

    /// Waits once, unless the time is up.
    fn wait(&self, vm: &mut Vm, queue: Gc<Queue>, waiters: &Waiters, refusal: &str) -> Result<bool> {
        match *self {
            Self::Refuses => Err(Error::thread(refusal)),
            Self::Until(deadline) if is_past(deadline) => Ok(false),
            Self::Until(deadline) => {
                queue.waiting.during(vm, |vm| waiters.wait(vm, queue.value(), deadline)).map(|()| true)
            }
        }
    }
}

#[method(Thread::Queue, "push" | "<<" | "enq")]
fn push(vm: &mut Vm, this: Gc<Queue>, item: Value) -> Result<Gc<Queue>> {
    if this.is_closed.get() {
        return Err(Error::new(sym!("ClosedQueueError"), "queue closed"));
    }
    this.items.push(vm, item);
    this.consumers.wake_one(vm, this.value()).map(|()| this)
}

#[method(Thread::SizedQueue, "push" | "<<" | "enq")]
fn push_when_room(
    vm: &mut Vm,
    this: Gc<Queue>,
    item: Value,
    Opt(refuses): Opt<bool>,
    keywords: Keywords,
) -> Result<Option<Gc<Queue>>> {
    let patience = Patience::new(vm, refuses, &keywords)?;
    while this.items.len() >= this.limit.get() && !this.is_closed.get() {
        if !patience.wait(vm, this, &this.producers, "queue full")? {
            return Ok(None);
        }
    }
    push(vm, this, item).map(Some)
}

#[method(Thread::Queue, "pop" | "shift" | "deq")]
fn pop(vm: &mut Vm, this: Gc<Queue>, Opt(refuses): Opt<bool>, keywords: Keywords) -> Result<Option<Value>> {
    let patience = Patience::new(vm, refuses, &keywords)?;
    loop {
        if let Some(item) = this.items.shift() {
            return this.producers.wake_one(vm, this.value()).map(|()| Some(item));
        }
        let is_over = this.is_closed.get() && !matches!(patience, Patience::Refuses);
        if is_over || !patience.wait(vm, this, &this.consumers, "queue empty")? {
            return Ok(None);
        }
    }
}

#[method(Thread::Queue, "close")]
fn close(vm: &mut Vm, this: Gc<Queue>) -> Result<Gc<Queue>> {
    this.is_closed.set(true);
    this.consumers.wake_all(vm, this.value())?;
    this.producers.wake_all(vm, this.value()).map(|()| this)
}

#[method(Thread::Queue, "clear")]
fn clear(vm: &mut Vm, this: Gc<Queue>) -> Result<Gc<Queue>> {
    this.items.truncate(0);
    this.producers.wake_all(vm, this.value()).map(|()| this)
}

#[method(Thread::Queue, "closed?", reads)]
fn is_closed(this: Gc<Queue>) -> bool {
    this.is_closed.get()
}

#[method(Thread::Queue, "empty?", reads)]
fn is_empty(this: Gc<Queue>) -> bool {
    this.items.is_empty()
}

#[method(Thread::Queue, "length" | "size", reads)]
fn length(this: Gc<Queue>) -> usize {
    this.items.len()
}

#[method(Thread::Queue, "num_waiting", reads)]
fn waiting_count(this: Gc<Queue>) -> usize {
    this.waiting.get()
}

#[method(Thread::SizedQueue, "max", reads)]
fn limit(this: Gc<Queue>) -> u64 {
    this.limit.get() as u64
}

#[method(Thread::SizedQueue, "max=")]
fn set_limit(vm: &mut Vm, this: Gc<Queue>, limit: i64) -> Result<i64> {
    if limit <= 0 {
        return Err(Error::argument("queue size must be positive"));
    }
    this.limit.set(limit as usize);
    this.producers.wake_all(vm, this.value()).map(|()| limit)
}

#[method(Thread::SizedQueue, "initialize", private)]
fn initialize_sized(vm: &mut Vm, this: Gc<Queue>, limit: i64) -> Result<i64> {
    set_limit(vm, this, limit)
}
