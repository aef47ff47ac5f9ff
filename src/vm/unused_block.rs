//! The warning for a block given to a method that cannot call it.

use super::{Code, Result, Vm};
use crate::heap::{Gc, Trace, Tracer};
use crate::iseq::{Insn, Iseq, IseqKind};
use crate::object::{Handle, Symbol};
use crate::sym;

fn may_call_block(iseq: &Iseq) -> bool {
    iseq.traits.yields
        || iseq.traits.reflects
        || iseq.insns.iter().any(|insn| matches!(insn, Insn::InvokeSuper { .. }))
        || iseq.children.iter().any(|child| child.kind == IseqKind::Block && may_call_block(child))
}

/// Whether it is or holds a `def` of this name that may call a block, even one that has not run.
fn has_block_caller(iseq: &Iseq, name: Symbol) -> bool {
    iseq.kind == IseqKind::Method && iseq.name == name && may_call_block(iseq)
        || iseq.children.iter().any(|child| has_block_caller(child, name))
}

/// The methods that have been warned of, by the address of their ISeq.
#[derive(Default)]
struct Reported(std::cell::RefCell<foldhash::HashSet<*const Iseq>>);

impl Trace for Reported {
    fn trace(&self, _: &mut Tracer) {}
}

impl Vm {
    /// For a call site with a literal block that has just found `callee`.
    #[cold]
    pub(super) fn warn_of_unused_block(&mut self, callee: Gc<Code>) -> Result<()> {
        let setting = self.ivar(self.core_class(sym!("Warning")), sym!("strict_unused_block"));
        let (is_strict, iseq) = (setting.is_some_and(|setting| setting.is_truthy()), &callee.iseq);
        let is_method = iseq.kind == IseqKind::Method && !callee.is_core && iseq.name != sym!("initialize");
        if !(is_strict || self.verbose.is_truthy()) || !is_method || may_call_block(iseq) {
            return Ok(());
        }
        if !self.state::<Reported>().0.borrow_mut().insert(std::rc::Rc::as_ptr(iseq)) {
            return Ok(());
        }
        // Another class's method of the same name may be the one that the block is meant for.
        let mut searched = foldhash::HashSet::default();
        let is_namesake =
            |code: Gc<Code>| searched.insert(code.script) && has_block_caller(&code.script.script.root, iseq.name);
        if !is_strict && self.cells().into_iter().filter_map(|cell| Gc::cast(cell.value())).any(is_namesake) {
            return Ok(());
        }
        let place = format!("{}:{}", callee.script.path.text(self), iseq.span.first_line);
        self.warn(format!("the block passed to '{}' defined at {place} may be ignored", callee.label(self)))
    }
}
