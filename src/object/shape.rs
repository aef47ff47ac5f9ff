//! Shapes: which instance variables a plain object has, and in which slots.
//!
//! Classes share shapes. There is a root for each cell size, and a shape's children each add one name. When an object
//! outgrows its cell, its last slot comes to point at a cell with the rest. An object that would need a shape too many
//! gets [`Shapes::DICTIONARY`], and keeps a Hash in its first slot. A census frees the ids that no object, cache or
//! compiled code has.

use super::Symbol;
use crate::heap::{Census, ShapeId, Space};
use foldhash::HashMap;
use rutile_jit::layout::WORD;
use std::cell::RefCell;

const MAX_VARIABLES: u16 = 400;
/// How many shapes are asked for between one census and the next, at the least.
const CENSUS_PERIOD: usize = 16_000;

/// Where an instance variable is kept.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Inline(u16),
    /// In the cell that slot `link` points at.
    Overflow {
        link: u16,
        index: u16,
    },
}

#[derive(Clone, Copy)]
struct Shape {
    /// The shape without the newest name, and that name.
    origin: Option<(ShapeId, Symbol)>,
    count: u16,
    capacity: u16,
}

#[derive(Default)]
struct Tree {
    shapes: Vec<Shape>,
    free: Vec<ShapeId>,
    /// How many have been asked for since the last census, and how many more than usual it takes for the next.
    wanted: usize,
    patience: usize,
    roots: HashMap<u16, ShapeId>,
    children: HashMap<(ShapeId, Symbol), ShapeId>,
    /// Remembers walks up the tree.
    indexes: HashMap<(ShapeId, Symbol), Option<u16>>,
}

pub struct Shapes(RefCell<Tree>);

impl Default for Shapes {
    fn default() -> Self {
        let dictionary = Shape { origin: None, count: 0, capacity: 1 };
        Self(RefCell::new(Tree { shapes: vec![dictionary], ..Tree::default() }))
    }
}

impl Tree {
    fn get(&self, id: ShapeId) -> Shape {
        self.shapes[usize::from(id.0)]
    }

    fn add(&mut self, shape: Shape) -> Option<ShapeId> {
        self.wanted += 1;
        if let Some(id) = self.free.pop() {
            self.shapes[usize::from(id.0)] = shape;
            return Some(id);
        }
        let id = ShapeId(u16::try_from(self.shapes.len()).ok()?);
        self.shapes.push(shape);
        Some(id)
    }

    /// Newest first, each with its index.
    fn names(&self, id: ShapeId) -> impl Iterator<Item = (u16, Symbol)> {
        let origins = std::iter::successors(self.get(id).origin, |&(parent, _)| self.get(parent).origin);
        origins.map(|(parent, name)| (self.get(parent).count, name))
    }
}

impl Shapes {
    pub const DICTIONARY: ShapeId = ShapeId(0);
    /// The most slots that an object has in its own cell.
    pub const MAX_CAPACITY: usize = 255;

    /// The empty shape of the smallest cell with this many slots.
    pub fn root(&self, slots: usize) -> ShapeId {
        let capacity = (Space::rounded_size((slots.clamp(1, Self::MAX_CAPACITY) + 1) * WORD) / WORD - 1) as u16;
        let tree = &mut *self.0.borrow_mut();
        if let Some(&root) = tree.roots.get(&capacity) {
            return root;
        }
        let root = tree.add(Shape { origin: None, count: 0, capacity }).unwrap_or(Self::DICTIONARY);
        tree.roots.insert(capacity, root);
        root
    }

    pub fn capacity(&self, shape: ShapeId) -> usize {
        self.0.borrow().get(shape).capacity.into()
    }

    pub fn count(&self, shape: ShapeId) -> usize {
        self.0.borrow().get(shape).count.into()
    }

    /// The shape with one more name, unless there would be too many.
    pub fn child(&self, parent: ShapeId, name: Symbol) -> Option<ShapeId> {
        let tree = &mut *self.0.borrow_mut();
        if let Some(&child) = tree.children.get(&(parent, name)) {
            return Some(child);
        }
        let Shape { count, capacity, .. } = tree.get(parent);
        if parent == Self::DICTIONARY || count == MAX_VARIABLES {
            return None;
        }
        let child = tree.add(Shape { origin: Some((parent, name)), count: count + 1, capacity })?;
        tree.children.insert((parent, name), child);
        Some(child)
    }

    pub fn place(&self, shape: ShapeId, name: Symbol) -> Option<Place> {
        let tree = &mut *self.0.borrow_mut();
        let Shape { count, capacity, .. } = tree.get(shape);
        let search = |tree: &Tree| tree.names(shape).find_map(|(index, known)| (known == name).then_some(index));
        let index = if count <= 8 {
            search(tree)
        } else if let Some(&index) = tree.indexes.get(&(shape, name)) {
            index
        } else {
            let index = search(tree);
            tree.indexes.insert((shape, name), index);
            index
        }?;
        let link = capacity - 1;
        Some(if count <= capacity || index < link {
            Place::Inline(index)
        } else {
            Place::Overflow { link, index: index - link }
        })
    }

    pub(super) fn want_census(&self) -> bool {
        let tree = self.0.borrow();
        tree.wanted > CENSUS_PERIOD + tree.patience
    }

    pub(super) fn id_limit(&self) -> usize {
        self.0.borrow().shapes.len()
    }

    /// Frees the shapes that are not seen and lead to none that is. The names of the others count as seen.
    pub(super) fn free_unseen(&mut self, census: &mut Census) {
        let (tree, seen) = (self.0.get_mut(), &mut census.seen_shapes);
        for id in Vec::from_iter((0..seen.len()).filter(|&id| seen[id])) {
            let mut origin = tree.shapes[id].origin;
            while let Some((parent, name)) = origin {
                census.unseen_symbols.remove(&name.0);
                let was_seen = std::mem::replace(&mut seen[usize::from(parent.0)], true);
                origin = tree.get(parent).origin.filter(|_| !was_seen);
            }
        }
        tree.free.extend(tree.children.extract_if(|_, child| !seen[usize::from(child.0)]).map(|(_, child)| child));
        tree.indexes.clear();
        // A program that keeps nearly every id in use gains nothing from a census.
        let is_crowded = tree.children.len() + CENSUS_PERIOD > usize::from(u16::MAX);
        (tree.wanted, tree.patience) = (0, if is_crowded { 2 * tree.patience + CENSUS_PERIOD } else { 0 });
    }

    /// In the order in which they were added.
    pub fn names(&self, shape: ShapeId) -> Vec<Symbol> {
        let mut names: Vec<_> = self.0.borrow().names(shape).map(|(_, name)| name).collect();
        names.reverse();
        names
    }
}
