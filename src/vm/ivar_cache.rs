//! The inline cache of an instance variable, for the instructions and for accessors.

use super::{Result, Seen};
use crate::heap::{ShapeId, Trace, Tracer, Value};
use crate::object::{Handle, Heap, Object, Place, Shapes, Symbol};
use std::cell::Cell;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct IvarCache {
    /// The shape last seen, for which the variable is in inline slot `index`; 0 (the dictionary's) if there is none.
    shape: u16,
    /// The shape after a store.
    next: u16,
    index: u16,
    shapes: [u16; 5],
}

impl Trace for IvarCache {
    #[inline]
    fn trace(&self, tracer: &mut Tracer) {
        if tracer.takes_census() {
            self.shapes().chain([self.shape, self.next].map(ShapeId)).for_each(|shape| tracer.visit(&shape));
        }
    }
}

impl IvarCache {
    /// Stands for "not set" in place of a slot.
    const ABSENT: u16 = u16::MAX;

    pub fn shapes(self) -> impl Iterator<Item = ShapeId> {
        self.shapes.into_iter().take_while(|&shape| shape != 0).map(ShapeId)
    }

    #[inline(always)]
    fn matching(self, owner: Value) -> Option<Object> {
        Object::cast(owner).filter(|object| object.shape().0 == self.shape && self.shape != 0)
    }

    #[inline(always)]
    pub fn get(cache: &Cell<Self>, seen: &Cell<Seen>, heap: &Heap, owner: Value, name: Symbol) -> Value {
        let known = cache.get();
        match known.matching(owner) {
            Some(_) if known.index == Self::ABSENT => Value::NIL,
            // SAFETY: the slot comes from this shape.
            Some(object) => unsafe { object.read(Place::Inline(known.index)) },
            None => Self::get_and_fill(cache, seen, heap, owner, name),
        }
    }

    #[inline(never)]
    fn get_and_fill(cache: &Cell<Self>, seen: &Cell<Seen>, heap: &Heap, owner: Value, name: Symbol) -> Value {
        let Some(holder) = Self::observe(cache, seen, heap, owner) else { return Value::NIL };
        let shape = holder.shape().0;
        let (index, value) = match heap.shapes.place(holder.shape(), name) {
            // SAFETY: the place comes from its shape.
            Some(place @ Place::Inline(index)) => (index, unsafe { holder.read(place) }),
            None if holder.shape() != Shapes::DICTIONARY => (Self::ABSENT, Value::NIL),
            _ => return holder.get(heap, name).unwrap_or_default(),
        };
        cache.set(Self { shape, index, ..cache.get() });
        value
    }

    #[inline(always)]
    pub fn set(
        cache: &Cell<Self>,
        seen: &Cell<Seen>,
        heap: &Heap,
        owner: Value,
        name: Symbol,
        value: Value,
    ) -> Result<()> {
        let known = cache.get();
        let Some(object) = known.matching(owner).filter(|_| !owner.is_frozen()) else {
            return Self::set_and_fill(cache, seen, heap, owner, name, value);
        };
        object.cell().set_shape(ShapeId(known.next));
        // SAFETY: the slot comes from the shape that it now has.
        unsafe { object.write(heap, Place::Inline(known.index), value) };
        Ok(())
    }

    #[inline(never)]
    fn set_and_fill(
        cache: &Cell<Self>,
        seen: &Cell<Seen>,
        heap: &Heap,
        owner: Value,
        name: Symbol,
        value: Value,
    ) -> Result<()> {
        heap.check_frozen(owner)?;
        let before = Self::observe(cache, seen, heap, owner).map(|holder| (holder, holder.shape()));
        heap.set_ivar(owner, name, value);
        if let Some((holder, shape)) = before
            && let Some(Place::Inline(index)) = heap.shapes.place(holder.shape(), name)
        {
            cache.set(Self { shape: shape.0, next: holder.shape().0, index, ..cache.get() });
        }
        Ok(())
    }

    #[inline]
    fn observe(cache: &Cell<Self>, seen: &Cell<Seen>, heap: &Heap, owner: Value) -> Option<Object> {
        let holder = heap.ivar_holder(owner);
        let mut known = cache.get();
        let shape = holder.map_or(0, |holder| holder.shape().0);
        let entry = known.shapes.iter_mut().find(|entry| **entry == shape || **entry == 0).filter(|_| shape != 0);
        let kind = match (entry.map(|entry| *entry = shape), owner.kind()) {
            (Some(()), Some(crate::heap::Kind::Object)) => Seen::PLAIN_OWNER,
            (Some(()), Some(crate::heap::Kind::Class)) => Seen::CLASS_OWNER,
            _ => Seen::ODD_OWNER,
        };
        cache.set(known);
        seen.set(seen.get() | kind);
        holder
    }
}
