//! The objspace library: the sizes of objects, what they refer to, and where they were made.

mod allocations;
mod dump;

use crate::builtins::prelude::*;
use crate::heap::Sequence;

crate::core_library!("objspace", "objspace.rb");
crate::core_library!("objspace/trace", "trace.rb");

/// The object's cell, and its storage if that is apart and its own.
#[primitive(leaf)]
fn memory_size(heap: &Heap, object: Value) -> usize {
    let Some(cell) = object.cell() else { return 0 };
    let own = heap.extent_of(cell.address());
    let storage = match cell.kind() {
        // SAFETY: cells of these kinds start as a sequence.
        Kind::String | Kind::Array | Kind::Hash => Some(unsafe { &*cell.at::<Sequence<u8>>(0) }),
        _ => None,
    };
    let apart = storage
        .filter(|storage| storage.capacity > 0)
        .map(|storage| storage.data as usize)
        .filter(|data| !own.contains(data));
    own.len() + apart.map_or(0, |data| heap.extent_of(data).len())
}

/// The runtime's own cells are looked through, to the objects behind them.
#[primitive]
fn reachable_objects(vm: &mut Vm, object: Value) -> Option<Array> {
    let mut found: indexmap::IndexSet<_, foldhash::fast::RandomState> =
        vm.references(object.cell()?).into_iter().collect();
    let mut next = 0;
    while let Some(&value) = found.get_index(next) {
        let internal = value.cell().filter(|_| !crate::builtins::gc::is_visible(vm, value));
        found.extend(internal.into_iter().flat_map(|cell| vm.references(cell)));
        next += 1;
    }
    Some(vm.array_from(found.into_iter().filter(|&value| crate::builtins::gc::is_visible(vm, value))))
}
