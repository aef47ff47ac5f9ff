//! What compiled code takes for granted, by name. An assumption costs nothing until it is broken.

use super::Symbol;
use crate::heap::ClassId;
use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::Weak;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Assumption {
    /// Looking this name up in this class finds what it found.
    Method(ClassId, Symbol),
    /// No constant of this name is set, removed, hidden or shadowed.
    Constant(Symbol),
    /// No further direct instance of this class gets a singleton class.
    NoSingletons(ClassId),
    /// This class gets no subclass, not even a singleton class.
    NoSubclasses(ClassId),
    /// This class gains no ancestor.
    Ancestors(ClassId),
    /// Nobody takes a Binding in the script at this address, except in scopes that are known to reflect.
    NoBinding(usize),
    /// `binding`, `eval` and their kin get no further name.
    ReflectingNames,
    /// This global variable is not aliased or traced.
    PlainGlobal(Symbol),
    NoTracing,
}

pub trait Dependent {
    fn invalidate(&self, broken: Assumption);
}

#[derive(Default)]
pub struct Assumptions(RefCell<HashMap<Assumption, Vec<Weak<dyn Dependent>>>>);

impl Assumptions {
    pub fn record(&self, assumption: Assumption, dependent: Weak<dyn Dependent>) {
        self.0.borrow_mut().entry(assumption).or_default().push(dependent);
    }

    /// Answers whether anything had relied on it.
    pub fn break_one(&self, assumption: Assumption) -> bool {
        let dependents = self.0.borrow_mut().remove(&assumption).unwrap_or_default();
        dependents.iter().filter_map(Weak::upgrade).for_each(|dependent| dependent.invalidate(assumption));
        !dependents.is_empty()
    }

    pub(super) fn prune(&self) {
        self.0.borrow_mut().retain(|_, dependents| {
            dependents.retain(|dependent| dependent.strong_count() > 0);
            !dependents.is_empty()
        });
    }
}
