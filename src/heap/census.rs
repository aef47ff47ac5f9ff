//! A full collection that also finds out which Symbols and shapes are still in use.
//!
//! Neither is a cell, so other collections pass them by. Whatever keeps a Symbol or a shape's id across a safepoint,
//! other than as a value or on the stack, visits it when it is traced.

use super::{ShapeId, Space, Trace, Tracer};
use foldhash::HashSet;
use rutile_jit::layout::tag;

pub struct Census {
    /// The numbers of the Symbols that may be freed, less those that have been met.
    pub unseen_symbols: HashSet<u32>,
    /// By id.
    pub seen_shapes: Vec<bool>,
}

impl Census {
    /// A stack word may be a Symbol's value, or hold its bare number in either half.
    pub(super) fn note_word(&mut self, word: usize) {
        for shift in [0, 32, tag::SYMBOL_SHIFT] {
            self.unseen_symbols.remove(&((word >> shift) as u32));
        }
    }
}

impl Space {
    /// Swaps the census that collections fill in, which must then be full ones.
    pub fn swap_census(&self, census: Option<Census>) -> Option<Census> {
        std::mem::replace(&mut self.state.borrow_mut().census, census.map(Into::into)).map(|census| census.into_inner())
    }
}

impl super::space::State {
    #[inline(always)]
    pub(super) fn note_if_symbol(&self, value: super::Value) {
        if value.is_symbol()
            && let Some(census) = &self.census
        {
            note_symbol(census, value);
        }
    }
}

#[cold]
#[inline(never)]
fn note_symbol(census: &std::cell::RefCell<Census>, symbol: super::Value) {
    census.borrow_mut().unseen_symbols.remove(&((symbol.bits() >> tag::SYMBOL_SHIFT) as u32));
}

impl Tracer<'_> {
    #[inline(always)]
    pub fn takes_census(&self) -> bool {
        self.state.census.is_some()
    }
}

impl Trace for ShapeId {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        if let Some(census) = &tracer.state.census {
            census.borrow_mut().seen_shapes[usize::from(self.0)] = true;
        }
    }
}
