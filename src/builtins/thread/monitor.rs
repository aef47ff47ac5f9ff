//! Monitor: a Mutex that its owner may enter again.

use super::condition::Condition;
use super::mutex::{self, Mutex};
use crate::builtins::prelude::*;
use std::cell::Cell;

crate::core_library!("monitor", "monitor.rb");

pub struct Monitor {
    mutex: Gc<Mutex>,
    /// Meaningful while the mutex is held.
    depth: Cell<u64>,
}

impl Managed for Monitor {
    const NAME: &'static str = "monitor";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.mutex);
    }
}

#[allocator(Monitor)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Monitor { mutex: Gc::hidden(heap, Mutex::default()), depth: Cell::new(0) }).value())
}

#[method(Monitor, "try_enter" | "try_mon_enter" | "mon_try_enter")]
fn try_enter(vm: &mut Vm, this: Gc<Monitor>) -> bool {
    if mutex::is_owned(vm, this.mutex) {
        this.depth.update(|depth| depth + 1);
    } else if mutex::try_lock(vm, this.mutex) {
        this.depth.set(1);
    } else {
        return false;
    }
    true
}

#[method(Monitor, "enter" | "mon_enter")]
fn enter(vm: &mut Vm, this: Gc<Monitor>) -> Result<()> {
    if !try_enter(vm, this) {
        mutex::lock(vm, this.mutex)?;
        this.depth.set(1);
    }
    Ok(())
}

#[method(Monitor, "exit" | "mon_exit")]
fn exit(vm: &mut Vm, this: Gc<Monitor>) -> Result<()> {
    check_owner(vm, this)?;
    this.depth.update(|depth| depth.saturating_sub(1));
    if this.depth.get() == 0 {
        mutex::unlock(vm, this.mutex)?;
    }
    Ok(())
}

#[primitive]
fn monitor_enter(vm: &mut Vm, monitor: Gc<Monitor>) -> Result<()> {
    enter(vm, monitor)
}

#[primitive]
fn monitor_exit(vm: &mut Vm, monitor: Gc<Monitor>) -> Result<()> {
    exit(vm, monitor)
}

#[method(Monitor, "mon_locked?", reads)]
fn is_locked(this: Gc<Monitor>) -> bool {
    mutex::is_locked(this.mutex)
}

#[method(Monitor, "mon_owned?")]
fn is_owned(vm: &mut Vm, this: Gc<Monitor>) -> bool {
    mutex::is_owned(vm, this.mutex)
}

#[method(Monitor, "mon_check_owner")]
fn check_owner(vm: &mut Vm, this: Gc<Monitor>) -> Result<()> {
    if is_owned(vm, this) { Ok(()) } else { Err(Error::thread("current thread not owner")) }
}

/// Lets go of every level while it waits. Says whether it was woken in time.
#[method(Monitor, "wait_for_cond")]
fn wait_for_condition(vm: &mut Vm, this: Gc<Monitor>, condition: Gc<Condition>, timeout: Value) -> Result<bool> {
    check_owner(vm, this)?;
    let depth = this.depth.get();
    let slept = condition.waiters.enlist(vm, condition.value(), |vm| mutex::sleep(vm, this.mutex, Opt(Some(timeout))));
    if is_owned(vm, this) {
        this.depth.set(depth);
    }
    Ok(slept?.is_some())
}
