//! Starting and stopping the collector, and its statistics.

use crate::builtins::prelude::*;
use crate::heap::Collection;
use rutile_jit::layout::{GRANULE, MAX_INLINE_CELL};
use std::num::NonZeroU32;

#[initializer(GC)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    let (constants, options) = (vm.hash(), vm.array(&[]));
    constants.set_symbol(vm, sym!("BASE_SLOT_SIZE"), Value::fixnum(GRANULE as i64));
    constants.set_symbol(vm, sym!("RVALUE_SIZE"), Value::fixnum(GRANULE as i64));
    constants.set_symbol(vm, sym!("MAX_INLINE_SLOT_SIZE"), Value::fixnum(MAX_INLINE_CELL as i64));
    for (name, value) in [(sym!("INTERNAL_CONSTANTS"), constants.value()), (sym!("OPTS"), options.value())] {
        vm.freeze(value);
        vm.define_constant(module, name, value);
    }
    Ok(())
}

/// Collects even while the collector is disabled.
#[primitive]
fn gc_start(vm: &mut Vm, is_full: bool) -> Result<()> {
    vm.collect(if is_full { Collection::Full } else { Collection::Paced });
    super::finalizers::run_due(vm)
}

#[method(GC, "enable", singleton)]
fn enable(vm: &mut Vm, _: Value) -> bool {
    std::mem::replace(&mut vm.collector.is_disabled, false)
}

#[method(GC, "disable", singleton)]
fn disable(vm: &mut Vm, _: Value) -> bool {
    std::mem::replace(&mut vm.collector.is_disabled, true)
}

#[method(GC, "stress", singleton)]
fn is_stressed(vm: &mut Vm, _: Value) -> bool {
    vm.collector.stress() == NonZeroU32::new(1)
}

#[method(GC, "stress=", singleton)]
fn set_stress(vm: &mut Vm, _: Value, is_stressed: bool) -> bool {
    vm.set_gc_stress(NonZeroU32::new(is_stressed.into()));
    is_stressed
}

#[method(GC, "count", singleton, leaf)]
fn count(heap: &Heap, _: Value) -> u64 {
    heap.stats().minor_collections + heap.stats().full_collections
}

/// In nanoseconds.
#[method(GC, "total_time", singleton, leaf)]
fn total_time(heap: &Heap, _: Value) -> u64 {
    heap.stats().time.as_nanos() as u64
}

type Statistic = fn(&Heap) -> u64;

fn statistics() -> [(Symbol, Statistic); 10] {
    [
        (sym!("count"), |heap| count(heap, Value::NIL)),
        (sym!("time"), |heap| heap.stats().time.as_millis() as u64),
        (sym!("minor_gc_count"), |heap| heap.stats().minor_collections),
        (sym!("major_gc_count"), |heap| heap.stats().full_collections),
        (sym!("heap_live_slots"), |heap| heap.allocated_cells() - heap.stats().freed_cells),
        (sym!("heap_free_slots"), |heap| (heap.free_bytes() / GRANULE) as u64),
        (sym!("total_allocated_objects"), |heap| heap.allocated_cells()),
        (sym!("total_freed_objects"), |heap| heap.stats().freed_cells),
        (sym!("total_allocated_bytes"), |heap| heap.stats().allocated_bytes),
        (sym!("old_bytes"), |heap| heap.stats().old_bytes as u64),
    ]
}

#[method(GC, "stat", singleton)]
fn stat(vm: &mut Vm, _: Value, Opt(wanted): Opt<Value>) -> Result<Value> {
    let hash = match wanted.unwrap_or_default().unpack() {
        Unpacked::Nil => vm.hash(),
        Unpacked::Hash(hash) => vm.check_frozen(hash).map(|()| hash)?,
        Unpacked::Symbol(key) => {
            let found = statistics().into_iter().find(|&(name, _)| name == key);
            let (_, read) = found.ok_or_else(|| Error::argument(format!("unknown key: {}", vm.symbols.text(key))))?;
            return read(vm).into_value(vm);
        }
        _ => return Err(Error::type_error("non-hash or symbol given")),
    };
    for (name, read) in statistics() {
        let number = read(vm).into_value(vm)?;
        vm.hash_set(hash, name, number)?;
    }
    Ok(hash.value())
}
