//! Method look-up under refinements.
//!
//! Each [`Code`] has the list that was active when it was made, and `using` lengthens that of its caller. Call sites
//! cache what they find as usual, so code without refinements pays nothing.

use super::{Args, Code, Proc, Result, Vm};
use crate::heap::{Gc, Managed, Tracer, Value};
use crate::iseq::Insn;
use crate::object::{Array, Body, Class, Heap, Method, Symbol};
use crate::sym;

/// The refinements of one module, on top of those activated earlier.
pub struct Refinements {
    pub refinements: Array,
    pub module: Class,
    pub earlier: Option<Gc<Refinements>>,
}

impl Managed for Refinements {
    const NAME: &'static str = "refinements";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.refinements, self.module));
        tracer.visit(&self.earlier);
    }
}

impl Refinements {
    pub fn new(heap: &Heap, refinements: Array, module: Class, earlier: Option<Gc<Self>>) -> Gc<Self> {
        Gc::hidden(heap, Self { refinements, module, earlier })
    }
}

/// An operator's instruction would answer for the core classes without a look-up.
pub(super) fn as_plain_call(insn: Insn) -> Insn {
    insn.call().filter(|_| insn.is_operator()).map_or(insn, |call| Insn::OptSendWithoutBlock { call })
}

impl Gc<Code> {
    /// Changes the refinements of code that the interpreter runs, or that has yet to run.
    pub fn activate(self, heap: &Heap, refinements: Option<Gc<Refinements>>) {
        self.refinements.set(refinements);
        self.write_barrier(heap);
        self.slots.iter().for_each(|slot| slot.insn.set(as_plain_call(slot.insn.get())));
        self.forget_blocks();
        heap.expire_call_caches();
    }

    /// The active refinements of `class`, latest first.
    fn refinements_of(self, heap: &Heap, class: Class) -> impl Iterator<Item = Class> {
        let active = std::iter::successors(self.refinements.get(), |active| active.earlier);
        let all = active.flat_map(|active| active.refinements.iter()).filter_map(Value::cast::<Class>);
        all.filter(move |&refinement| heap.refined_class(refinement) == Some(class))
    }

    /// The method that a call in this code finds.
    #[inline]
    pub fn find_method(self, heap: &Heap, class: Class, name: Symbol) -> Option<Gc<Method>> {
        let plain = heap.find_method(class, name);
        if self.refinements.get().is_none() {
            plain
        } else {
            self.refined_method(heap, search_order(class), name, None).or(plain)
        }
    }

    /// What `super` finds among refinements, or else from the refined class on, in a method of `owner`.
    pub(super) fn refined_super_method(
        self,
        heap: &Heap,
        class: Class,
        owner: Class,
        name: Symbol,
    ) -> Option<Gc<Method>> {
        let Some(refined) = heap.refined_class(owner) else {
            self.refinements.get()?;
            let later = search_order(class).skip_while(|&step| step != Step::Methods(owner)).skip(1);
            return self.refined_method(heap, later, name, None);
        };
        heap.find_method(class, name);
        let at_class = search_order(class).filter(|&step| step == Step::Refinements(refined));
        self.refined_method(heap, at_class, name, Some(owner)).or_else(|| match refined.is_module() {
            true => heap.find_method(refined, name).or_else(|| heap.find_super_method(class, refined, 0, name)),
            false => heap.find_method(refined, name),
        })
    }

    /// The first refined method on the way, unless an ordinary one comes before it.
    fn refined_method(
        self,
        heap: &Heap,
        steps: impl Iterator<Item = Step>,
        name: Symbol,
        except: Option<Class>,
    ) -> Option<Gc<Method>> {
        let own = |class: Class| class.own_method(name).filter(|method| !matches!(method.body.get(), Body::Inherited));
        for step in steps {
            match step {
                Step::Methods(class) if own(class).is_some() => return None,
                Step::Methods(_) => {}
                Step::Refinements(class) => {
                    if let Some(method) =
                        self.refinements_of(heap, class).filter(|&known| Some(known) != except).find_map(own)
                    {
                        return Some(method);
                    }
                }
            }
        }
        None
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Refinements(Class),
    Methods(Class),
}

/// The refinements of a class come before even the modules that are prepended to it.
fn search_order(class: Class) -> impl Iterator<Item = Step> {
    class.superclasses().flat_map(|class| {
        let mixed = class.own_ancestors().flat_map(move |member| {
            (member != class).then_some(Step::Refinements(member)).into_iter().chain([Step::Methods(member)])
        });
        std::iter::once(Step::Refinements(class)).chain(mixed)
    })
}

impl Proc {
    /// The same block under other refinements.
    pub fn refined(self, heap: &Heap, refinements: Gc<Refinements>) -> Self {
        let code = super::code::Blueprint { refinements: Some(refinements), ..self.code().blueprint() }.build(heap);
        Self::new(heap, code, self.env(), self.this(), self.definee())
    }
}

impl Heap {
    /// What a module refines, if it is a refinement.
    pub fn refined_class(&self, module: Class) -> Option<Class> {
        module.is_module().then(|| self.ivar(module, sym!("refined_class"))?.cast())?
    }
}

impl Vm {
    /// For the built-ins that reflect on methods, which see their caller's refinements.
    pub fn find_method_for_caller(&self, class: Class, name: Symbol) -> Option<Gc<Method>> {
        match self.has_refinements.then(|| self.caller_code()).flatten() {
            Some(code) => code.find_method(self, class, name),
            None => self.find_method(class, name),
        }
    }

    /// `&value`, where a refinement has given the value its `to_proc`.
    pub(super) fn refined_to_proc(&mut self, code: Gc<Code>, value: Value) -> Result<Value> {
        let method =
            code.refinements.get().and_then(|_| code.find_method(self, self.dispatch_class(value), sym!("to_proc")));
        match method.filter(|method| self.refined_class(method.owner).is_some()) {
            Some(method) => self.call_method(method, value, Args::new(&[])),
            None => Ok(value),
        }
    }
}
