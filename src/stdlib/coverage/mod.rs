//! The `coverage` library: how often each line runs.

use crate::builtins::prelude::*;
use crate::iseq::{Events, Iseq, IseqKind};

crate::core_library!("coverage", "coverage.rb");

fn mark_statements(heap: &Heap, iseq: &Iseq, counts: Array) {
    let statements = iseq.lines.iter().filter(|line| line.events.contains(Events::LINE));
    for index in
        statements.filter_map(|line| usize::try_from(line.number - 1).ok()).filter(|&index| index < counts.len())
    {
        counts.set(heap, index, Value::fixnum(0));
    }
    iseq.children.iter().for_each(|child| mark_statements(heap, child, counts));
}

/// For each line of a file, 0 if a statement starts on it and otherwise nil.
#[primitive]
fn coverage_stub(vm: &mut Vm, source: Str, path: Str) -> Result<Array> {
    let (source, path) = (source.bytes(vm).to_vec(), path.bytes(vm).to_vec());
    // Its warnings are given when it is loaded.
    let verbose = std::mem::replace(&mut vm.verbose, Value::NIL);
    let compiled = vm.compile(&source, &vm.compile_options(IseqKind::Top, &path));
    vm.verbose = verbose;
    let counts = vm.array_from(source.split_inclusive(|&byte| byte == b'\n').map(|_| Value::NIL));
    mark_statements(vm, &compiled?.0.script.root, counts);
    Ok(counts)
}
