//! The members of a Struct or Data class. An instance keeps them in the hidden instance variables `m0`, `m1` and so on.

use super::{Class, Heap, Object, Place, Symbol};
use crate::heap::{Gc, Managed, ShapeId, Tracer, Value};
use std::cell::Cell;

pub struct Members {
    pub names: Vec<Symbol>,
    pub slots: Vec<Symbol>,
    pub keyword_init: Option<bool>,
    /// The class and its two empty modules, with how many more instances it takes to have them filled with shortcuts.
    pub awaiting_shortcuts: Cell<Option<([Class; 3], u8)>>,
    /// The last shape seen that has the members in its first slots.
    usual_shape: Cell<Option<ShapeId>>,
}

impl Managed for Members {
    const NAME: &'static str = "members";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        self.awaiting_shortcuts.get().iter().flat_map(|(classes, _)| classes).for_each(|class| tracer.visit(class));
        tracer.visit(&self.names);
        tracer.visit(&self.usual_shape);
    }
}

impl Members {
    pub fn new(heap: &Heap, names: Vec<Symbol>, keyword_init: Option<bool>) -> Gc<Self> {
        let slots = (0..names.len()).map(|index| heap.symbols.intern(&format!("m{index}"))).collect();
        Gc::hidden(
            heap,
            Self { names, slots, keyword_init, awaiting_shortcuts: Cell::new(None), usual_shape: Cell::new(None) },
        )
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn position(&self, name: Symbol) -> Option<usize> {
        self.names.iter().position(|&known| known == name)
    }

    #[inline]
    pub fn get(&self, heap: &Heap, instance: Value, index: usize) -> Value {
        match instance.cast::<Object>() {
            // SAFETY: the object's shape has this member in this slot.
            Some(object) if Some(object.shape()) == self.usual_shape.get() && index < self.count() => unsafe {
                object.read(Place::Inline(index as u16))
            },
            _ => self.get_by_name(heap, instance, index).into(),
        }
    }

    #[cold]
    fn get_by_name(&self, heap: &Heap, instance: Value, index: usize) -> Option<Value> {
        let (object, slot) = (instance.cast::<Object>()?, *self.slots.get(index)?);
        let is_in_place = |(&slot, index)| heap.shapes.place(object.shape(), slot) == Some(Place::Inline(index));
        if index == 0 && self.slots.iter().zip(0..u16::MAX).all(is_in_place) {
            self.usual_shape.set(Some(object.shape()));
        }
        object.get(heap, slot)
    }

    /// Does not check for frozen.
    pub fn set(&self, heap: &Heap, instance: Value, index: usize, value: Value) {
        heap.set_ivar(instance, self.slots[index], value);
    }

    #[inline]
    pub fn values(&self, heap: &Heap, instance: Value) -> impl Iterator<Item = Value> {
        (0..self.count()).map(move |index| self.get(heap, instance, index))
    }

    /// Sets every member, the missing ones to `nil`.
    pub fn fill(&self, heap: &Heap, instance: Value, values: &[Value]) {
        (0..self.count()).for_each(|index| self.set(heap, instance, index, values.get(index).copied().into()));
    }
}
