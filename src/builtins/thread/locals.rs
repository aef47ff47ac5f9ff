//! Variables of a thread, and of the fiber that it is running.

use crate::builtins::prelude::*;
use crate::vm::scheduler::Thread;
use std::cell::Cell;

/// Assigning `nil` removes the key. The caller applies the write barrier of whatever holds the table.
pub fn assign(heap: &Heap, table: &Cell<Option<Hash>>, key: Symbol, value: Value) {
    let hash = table.get().unwrap_or_else(|| heap.hash());
    table.set(Some(hash));
    match value.non_nil() {
        Some(value) => hash.set_symbol(heap, key, value),
        None => _ = hash.remove_symbol(heap, key),
    }
}

fn keys(heap: &Heap, table: Option<Hash>) -> Array {
    heap.array_from(table.into_iter().flat_map(Hash::iter).map(|(key, _)| key))
}

fn check_unfrozen(thread: Gc<Thread>) -> Result<()> {
    if !thread.value().is_frozen() {
        return Ok(());
    }
    Err(Error::new(sym!("FrozenError"), "can't modify frozen thread locals").with(sym!("receiver"), thread))
}

#[method(Thread, "[]", reads)]
fn local(heap: &Heap, this: Gc<Thread>, key: Symbol) -> Option<Value> {
    this.fiber.get().locals.get()?.get_symbol(heap, key)
}

#[method(Thread, "[]=", leaf)]
fn set_local(heap: &Heap, this: Gc<Thread>, key: Symbol, value: Value) -> Result<Value> {
    check_unfrozen(this)?;
    let fiber = this.fiber.get();
    assign(heap, &fiber.locals, key, value);
    fiber.write_barrier(heap);
    Ok(value)
}

#[method(Thread, "key?", reads)]
fn has_local(heap: &Heap, this: Gc<Thread>, key: Symbol) -> bool {
    local(heap, this, key).is_some()
}

#[method(Thread, "keys", allocates)]
fn local_names(heap: &Heap, this: Gc<Thread>) -> Array {
    keys(heap, this.fiber.get().locals.get())
}

#[method(Thread, "fetch")]
fn fetch(vm: &mut Vm, this: Gc<Thread>, key: Value, Opt(default): Opt<Value>, Block(block): Block) -> Result<Value> {
    if block.is_some() && default.is_some() {
        vm.warn("block supersedes default value argument")?;
    }
    let name = vm.convert(key)?;
    match (local(vm, this, name), block, default) {
        (Some(value), ..) | (None, None, Some(value)) => Ok(value),
        (None, Some(block), _) => vm.call_block(block, &[key]),
        (None, None, None) => {
            let error = Error::new(sym!("KeyError"), format!("key not found: {}", vm.inspect_text(key)?));
            Err(error.with(sym!("receiver"), this).with(sym!("key"), key))
        }
    }
}

#[method(Thread, "thread_variable_get", reads)]
fn variable(heap: &Heap, this: Gc<Thread>, key: Symbol) -> Option<Value> {
    this.variables.get()?.get_symbol(heap, key)
}

#[method(Thread, "thread_variable_set", leaf)]
fn set_variable(heap: &Heap, this: Gc<Thread>, key: Symbol, value: Value) -> Result<Value> {
    check_unfrozen(this)?;
    assign(heap, &this.variables, key, value);
    Ok(value)
}

#[method(Thread, "thread_variable?", reads)]
fn has_variable(heap: &Heap, this: Gc<Thread>, key: Symbol) -> bool {
    variable(heap, this, key).is_some()
}

#[method(Thread, "thread_variables", allocates)]
fn variable_names(heap: &Heap, this: Gc<Thread>) -> Array {
    keys(heap, this.variables.get())
}
