//! Raising in and killing other threads, and the masks that put that off.

use super::exception_to_send;
use super::lifecycle::is_alive;
use crate::builtins::prelude::*;
use crate::vm::scheduler::Thread;

#[method(Thread, "raise")]
fn raise(vm: &mut Vm, this: Gc<Thread>, arguments: Args) -> Result<()> {
    if !is_alive(this) {
        return Ok(());
    }
    let exception = exception_to_send(vm, arguments)?;
    if is_alive(this) {
        vm.interrupt(this, exception);
    }
    if this == vm.scheduler.thread() { vm.handle_interrupts() } else { vm.pass() }
}

#[method(Thread, "kill" | "terminate" | "exit")]
fn kill(vm: &mut Vm, this: Gc<Thread>) -> Result<Gc<Thread>> {
    if this == vm.scheduler.main_thread() {
        let exit =
            vm.call(vm.core_class(sym!("SystemExit")), sym!("new"), &[Value::fixnum(0), vm.ascii("exit").value()])?;
        return Err(vm.raise(exit));
    }
    vm.kill_thread(this);
    if this == vm.scheduler.thread() {
        vm.handle_interrupts()?;
    }
    Ok(this)
}

/// What a mask is matched against. CRuby stands for a kill by a number, so `Integer` and `Object` match it.
fn class_of_interrupt(heap: &Heap, interrupt: Value) -> Class {
    if interrupt.class_id() == ClassId::HIDDEN { heap.class(ClassId::INTEGER) } else { heap.class_of(interrupt) }
}

/// The innermost mask that names the interrupt's class or an ancestor decides.
pub fn admits(vm: &Vm, interrupt: Value, is_blocking: bool) -> bool {
    let (class, thread) = (class_of_interrupt(vm, interrupt), vm.scheduler.thread());
    let timing_in =
        |mask: &Hash| class.ancestors().find_map(|ancestor| mask.iter().find(|entry| entry.0 == ancestor.value()));
    match thread.masks.borrow().iter().rev().find_map(timing_in) {
        Some((_, timing)) => {
            timing == sym!("immediate").value() || (is_blocking && timing == sym!("on_blocking").value())
        }
        None => true,
    }
}

#[method(Thread, "handle_interrupt", singleton)]
fn handle_interrupt(vm: &mut Vm, _: Value, mask: Hash, Block(block): Block) -> Result<Value> {
    let block = block.ok_or_else(|| Error::argument("block is needed."))?;
    let timings = [sym!("immediate"), sym!("on_blocking"), sym!("never")].map(Symbol::value);
    if !mask.iter().all(|(_, timing)| timings.contains(&timing)) {
        return Err(Error::argument("unknown mask signature"));
    }
    let thread = vm.scheduler.thread();
    thread.masks.borrow_mut().push(mask.copy(vm));
    let result = vm.handle_interrupts().and_then(|()| vm.call_block(block, &[Value::NIL]));
    thread.masks.borrow_mut().pop();
    let result = result.map_err(|error| vm.materialize(error));
    vm.handle_interrupts().and(result)
}

#[method(Thread, "pending_interrupt?", leaf)]
fn has_pending_interrupt(heap: &Heap, this: Gc<Thread>, Opt(wanted): Opt<Value>) -> Result<bool> {
    let interrupts = this.interrupts.borrow();
    let Some(wanted) = wanted.filter(|_| !interrupts.is_empty()) else { return Ok(!interrupts.is_empty()) };
    let wanted = wanted.cast().ok_or_else(|| Error::type_error("class or module required for rescue clause"))?;
    Ok(interrupts.iter().any(|&interrupt| class_of_interrupt(heap, interrupt).inherits_from(wanted)))
}
