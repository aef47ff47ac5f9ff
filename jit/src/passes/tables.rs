//! Dense side tables, keyed by value.

use crate::ir::{BlockId, Dominators, ValueId};
use std::ops::{Index, IndexMut};

/// Has an entry for every value, also for those that are made later.
pub struct Table<T> {
    entries: Vec<T>,
    default: T,
}

impl<T: Clone> Table<T> {
    pub const fn filled(default: T) -> Self {
        Self { entries: Vec::new(), default }
    }

    #[cold]
    fn grow(&mut self, value: ValueId) {
        self.entries.resize(value.index() * 5 / 4 + 32, self.default.clone());
    }
}

impl<T: Clone + Default> Default for Table<T> {
    fn default() -> Self {
        Self::filled(T::default())
    }
}

impl<T> Index<ValueId> for Table<T> {
    type Output = T;
    #[inline]
    fn index(&self, value: ValueId) -> &T {
        self.entries.get(value.index()).unwrap_or(&self.default)
    }
}

impl<T: Clone> IndexMut<ValueId> for Table<T> {
    #[inline]
    fn index_mut(&mut self, value: ValueId) -> &mut T {
        if value.index() >= self.entries.len() {
            self.grow(value);
        }
        &mut self.entries[value.index()]
    }
}

/// A table for a walk of the dominator tree: a change lasts for the blocks that its own block dominates.
pub struct Scoped<T> {
    table: Table<T>,
    undo: Vec<(ValueId, T)>,
    scopes: Vec<(BlockId, Mark)>,
}

#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<T: Copy> Scoped<T> {
    pub const fn filled(default: T) -> Self {
        Self { table: Table::filled(default), undo: Vec::new(), scopes: Vec::new() }
    }

    /// Blocks must be entered in [`Dominators::preorder`].
    pub fn enter(&mut self, block: BlockId, dominators: &Dominators) {
        while let Some((_, mark)) = self.scopes.pop_if(|(open, _)| !dominators.dominates(*open, block)) {
            self.undo_to(mark);
        }
        self.scopes.push((block, self.mark()));
    }

    pub const fn mark(&self) -> Mark {
        Mark(self.undo.len())
    }

    pub fn undo_to(&mut self, mark: Mark) {
        for (value, old) in self.undo.drain(mark.0..).rev() {
            self.table[value] = old;
        }
    }
}

impl<T> Index<ValueId> for Scoped<T> {
    type Output = T;
    #[inline]
    fn index(&self, value: ValueId) -> &T {
        &self.table[value]
    }
}

impl<T: Copy> IndexMut<ValueId> for Scoped<T> {
    #[inline]
    fn index_mut(&mut self, value: ValueId) -> &mut T {
        self.undo.push((value, self.table[value]));
        &mut self.table[value]
    }
}
