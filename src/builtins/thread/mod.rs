//! Fiber, Thread and the classes that threads synchronise with, over the VM's scheduler.

mod backtraces;
mod condition;
mod fiber;
mod interrupts;
mod lifecycle;
mod locals;
mod monitor;
mod mutex;
mod queue;
mod sleep;
mod waiting;

pub use waiting::scheduler_of;

use crate::builtins::prelude::*;
use crate::vm::Args;

crate::core_source!("thread.rb");
crate::core_source!("group.rb");
crate::core_source!("fiber.rb");
crate::core_source!("synchronization.rb");

/// The arguments of a thread or fiber's block, with keywords marked as such.
fn pack_arguments(heap: &Heap, arguments: Args) -> Array {
    let packed = heap.array(arguments.values);
    if let Some(keywords) = arguments.values.last().and_then(|last| last.cast::<Hash>()).filter(|_| arguments.keywords)
    {
        let keywords = keywords.copy(heap);
        keywords.cell().set_flag(Hash::KEYWORDS, true);
        packed.set(heap, packed.len() - 1, keywords);
    }
    packed
}

/// What `raise` makes of its arguments for another thread or fiber. The cause comes from the sender.
fn exception_to_send(vm: &mut Vm, arguments: Args) -> Result<Value> {
    let exception = super::exception::make_exception(vm, arguments)?;
    vm.give_cause(exception);
    Ok(exception)
}

/// `#<Class:0x... detail (state)>`, without its closing bracket and the state.
fn description(heap: &Heap, object: Value, name: Option<Str>, body: Option<Proc>) -> String {
    let mut text = heap.default_to_s(object);
    text.pop();
    if let Some(name) = name {
        text += &format!("@{}", name.text(heap));
    }
    if let Some(code) = body.map(Proc::code).filter(|code| !code.is_core) {
        text += &format!(" {}:{}", code.script.path.text(heap), code.iseq.span.first_line);
    }
    text
}
