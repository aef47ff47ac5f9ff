//! ConditionVariable.

use super::waiting::Waiters;
use crate::builtins::prelude::*;

#[derive(Default)]
pub struct Condition {
    pub waiters: Waiters,
}

impl Managed for Condition {
    const NAME: &'static str = "condvar";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.waiters);
    }
}

#[allocator(Thread::ConditionVariable)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Condition::default()).value())
}

/// The lock may be anything with a `sleep` method.
#[method(Thread::ConditionVariable, "wait")]
fn wait(vm: &mut Vm, this: Gc<Condition>, lock: Value, Opt(timeout): Opt<Value>) -> Result<Value> {
    this.waiters.enlist(vm, this.value(), |vm| vm.call(lock, sym!("sleep"), &[timeout.into()]))
}

#[method(Thread::ConditionVariable, "signal")]
fn signal(vm: &mut Vm, this: Gc<Condition>) -> Result<Gc<Condition>> {
    this.waiters.wake_one(vm, this.value()).map(|()| this)
}

#[method(Thread::ConditionVariable, "broadcast")]
fn broadcast(vm: &mut Vm, this: Gc<Condition>) -> Result<Gc<Condition>> {
    this.waiters.wake_all(vm, this.value()).map(|()| this)
}
