//! Giving a site its own copy of a method that yields to the site's block, or is a dispatcher of the core library.
//! Otherwise every caller of `each` would share one profile.

use super::{Site, Target};
use crate::heap::{Gc, Value};
use crate::iseq::{CallFlags, CallInfo, Iseq};
use crate::object::{Array, Hash};
use crate::vm::code::Blueprint;
use crate::vm::{Code, Vm};

/// How many split copies may lead to one another.
const MAX_DEPTH: usize = 10;
/// Longer methods are never inlined, so a profile for each caller would be of no use.
const MAX_SIZE: usize = 400;
/// Most sites of a large program run only a few times, and a copy for each would be most of its memory.
const MIN_CALLS: u32 = 8;
/// A loop with fewer turns than this does not get hot in that many calls.
const SHORT: usize = 32;

fn passes_block(call: &CallInfo) -> bool {
    call.block.is_some() || call.flags.contains(CallFlags::BLOCK_ARGUMENT)
}

/// Whether one call may turn a loop often enough to have it compiled.
fn may_run_long(callee: &Code, receiver: Value, arguments: &[Value]) -> bool {
    let length = receiver.cast::<Array>().map(Array::len).or_else(|| receiver.cast::<Hash>().map(Hash::len));
    match length.or_else(|| usize::try_from(receiver.as_fixnum()?).ok()) {
        Some(length) if arguments.is_empty() => length >= SHORT,
        _ => {
            let jumps_back =
                |(index, insn): (usize, &crate::iseq::Insn)| insn.target().is_some_and(|to| to.index() <= index);
            let Iseq { calls, children, insns, .. } = &*callee.iseq;
            let forwards = calls.iter().any(|call| call.flags.contains(CallFlags::BLOCK_ARGUMENT));
            forwards
                || children.iter().any(|block| callee.is_core || block.traits.yields)
                || insns.iter().enumerate().any(jumps_back)
        }
    }
}

impl Site {
    pub(super) fn should_split(&self, callee: Gc<Code>) -> bool {
        let is_wanted = callee.is_core || (passes_block(&self.info) || self.is_super) && callee.iseq.traits.yields;
        let mut owners = std::iter::successors(Some(self.code), |code| code.split_for).enumerate();
        // The core library's iterators nest in one another; a user's method that reaches itself is recursive.
        let repeats = |code: Gc<Code>| !callee.is_core && std::rc::Rc::ptr_eq(&code.home().iseq, &callee.iseq);
        is_wanted && callee.slots.len() <= MAX_SIZE && !owners.any(|(depth, code)| depth == MAX_DEPTH || repeats(code))
    }

    /// The code that this call should run.
    pub(super) fn split_when_due(
        &self,
        vm: &Vm,
        target: &Target,
        shared: Gc<Code>,
        receiver: Value,
        arguments: &[Value],
    ) -> Gc<Code> {
        if target.hits.get() < MIN_CALLS.min(vm.call_threshold) && !may_run_long(&shared, receiver, arguments) {
            return shared;
        }
        let copy = Blueprint { split_for: Some(self.code), ..shared.blueprint() }.build(vm);
        target.route.set(self.route_to_code(copy));
        self.code.write_barrier(vm);
        copy
    }
}
