//! Plain objects, and the instance variables of every kind of object.
//!
//! Anything that is not a plain object keeps its instance variables in a hidden one: a class in a field, the rest in a
//! side table. A name without `@` is the core library's own, and reflection skips it. Nothing here checks for frozen.

use super::{Class, Hash, Heap, Place, Shapes, Symbol, handle};
use crate::heap::{Cell, ClassId, HAS_SIDE_IVARS, Header, Kind, ShapeId, Space, Value};
use rutile_jit::layout::WORD;

handle!(Object, Object);

// SAFETY (whole block): an object has the slots that its shape's places name, in its cell or its overflow cell.
impl Object {
    #[inline]
    pub(super) fn new(space: &Space, class: ClassId, shape: ShapeId, capacity: usize) -> Self {
        Self(space.allocate_words(Header::new(Kind::Object, class).with_shape(shape), &[], capacity))
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        self.0.shape()
    }

    #[inline(always)]
    unsafe fn locate(self, place: Place) -> (Cell, *mut Value) {
        let (cell, index) = match place {
            Place::Inline(index) => (self.0, index),
            Place::Overflow { link, index } => (unsafe { *self.0.word(link.into()).cast::<Cell>() }, index),
        };
        (cell, cell.word(index.into()))
    }

    /// # Safety
    /// The place must come from the object's present shape.
    #[inline(always)]
    pub unsafe fn read(self, place: Place) -> Value {
        unsafe { *self.locate(place).1 }
    }

    /// # Safety
    /// The place must come from the object's present shape.
    #[inline(always)]
    pub unsafe fn write(self, space: &Space, place: Place, value: Value) {
        let (cell, slot) = unsafe { self.locate(place) };
        unsafe { slot.write(value) };
        space.write_barrier_for(cell, value);
    }

    fn dictionary(self) -> Option<Hash> {
        (self.shape() == Shapes::DICTIONARY).then(|| unsafe { self.read(Place::Inline(0)) })?.cast()
    }

    #[inline]
    pub fn get(self, heap: &Heap, name: Symbol) -> Option<Value> {
        match heap.shapes.place(self.shape(), name) {
            Some(place) => Some(unsafe { self.read(place) }),
            None => self.dictionary()?.get_symbol(heap, name),
        }
    }

    pub fn set(self, heap: &Heap, name: Symbol, value: Value) {
        if let Some(place) = heap.shapes.place(self.shape(), name) {
            return unsafe { self.write(heap, place, value) };
        }
        let grown = heap.shapes.child(self.shape(), name);
        let Some((shape, place)) = grown.and_then(|shape| Some((shape, heap.shapes.place(shape, name)?))) else {
            return self.become_dictionary(heap).set_symbol(heap, name, value);
        };
        if let Place::Overflow { link, index } = place {
            self.make_overflow_room(heap, link, index.into());
            heap.class(self.0.class_id()).expect_slots(heap, heap.shapes.count(shape));
        }
        self.0.set_shape(shape);
        unsafe { self.write(heap, place, value) };
    }

    /// The overflow cell has a power of two slots, so it is full when the next index is one.
    fn make_overflow_room(self, heap: &Heap, link: u16, index: usize) {
        if index != 1 && (index < 4 || !index.is_power_of_two()) {
            return;
        }
        let slot = self.0.word(link.into());
        let kept = unsafe {
            std::slice::from_raw_parts(if index == 1 { slot } else { (*slot.cast::<Cell>()).word(0) }, index)
        };
        let overflow = heap.allocate_words(Header::new(Kind::Slots, ClassId::HIDDEN), kept, (index * 2).max(4));
        unsafe { self.write(heap, Place::Inline(link), overflow.value()) };
    }

    fn become_dictionary(self, heap: &Heap) -> Hash {
        self.dictionary().unwrap_or_else(|| {
            let dictionary = heap.hash();
            self.entries(heap).into_iter().for_each(|(name, value)| dictionary.set_symbol(heap, name, value));
            self.reset(heap, Shapes::DICTIONARY);
            unsafe { self.write(heap, Place::Inline(0), dictionary.value()) };
            dictionary
        })
    }

    fn capacity(self, heap: &Heap) -> usize {
        heap.extent_of(self.0.address()).len() / WORD - 1
    }

    fn reset(self, heap: &Heap, shape: ShapeId) {
        (0..self.capacity(heap)).for_each(|index| unsafe { self.0.word(index).write(Value::NIL) });
        self.0.set_shape(shape);
    }

    fn entries(self, heap: &Heap) -> Vec<(Symbol, Value)> {
        if let Some(dictionary) = self.dictionary() {
            return dictionary.iter().filter_map(|(name, value)| Some((name.cast()?, value))).collect();
        }
        heap.shapes.names(self.shape()).into_iter().filter_map(|name| Some((name, self.get(heap, name)?))).collect()
    }

    fn remove(self, heap: &Heap, name: Symbol) -> Option<Value> {
        if let Some(dictionary) = self.dictionary() {
            return dictionary.remove_symbol(heap, name);
        }
        let removed = self.get(heap, name)?;
        let entries = self.entries(heap);
        self.reset(heap, heap.shapes.root(self.capacity(heap)));
        entries.into_iter().filter(|entry| entry.0 != name).for_each(|(name, value)| self.set(heap, name, value));
        Some(removed)
    }

    fn copy_from(self, heap: &Heap, source: Self) {
        let (shape, shapes) = (source.shape(), &heap.shapes);
        let (count, capacity) = (shapes.count(shape), shapes.capacity(shape));
        let fits = (1..=capacity).contains(&count) && shapes.capacity(self.shape()) == capacity;
        if fits && shapes.count(self.shape()) == 0 && self.dictionary().is_none() {
            unsafe { self.0.word(0).copy_from(source.0.word(0), count) };
            self.0.set_shape(shape);
            return heap.write_barrier(self.0);
        }
        source.entries(heap).into_iter().for_each(|(name, value)| self.set(heap, name, value));
    }
}

impl Heap {
    /// A new plain object with these instance variables, whose names differ.
    pub fn object_with(&self, class: Class, variables: &[(Symbol, Value)]) -> Object {
        let (root, capacity) = class.instance_layout(self);
        let shape = variables.iter().try_fold(root, |shape, &(name, _)| self.shapes.child(shape, name));
        let Some(shape) = shape.filter(|_| variables.len() <= capacity) else {
            let object = self.plain_object(class);
            variables.iter().for_each(|&(name, value)| object.set(self, name, value));
            return object;
        };
        let object = Object::new(self, class.id, shape, capacity);
        // SAFETY: the cell has a slot for each variable, in the order of the shape, and being new needs no barrier.
        variables.iter().enumerate().for_each(|(index, &(_, value))| unsafe { object.0.word(index).write(value) });
        object
    }

    /// The plain object that has the instance variables of `owner`, if it has any.
    #[inline]
    pub fn ivar_holder(&self, owner: Value) -> Option<Object> {
        let cell = owner.cell()?;
        match cell.kind() {
            Kind::Object => Some(Object(cell)),
            Kind::Class => owner.cast::<Class>()?.ivars.get(),
            _ if cell.has_flag(HAS_SIDE_IVARS) => self.side_ivars.borrow().get(&cell).copied(),
            _ => None,
        }
    }

    fn ensure_ivar_holder(&self, owner: Cell) -> Object {
        self.ivar_holder(owner.value()).unwrap_or_else(|| {
            let class = owner.value().cast::<Class>();
            let root = self.shapes.root(if class.is_some() { 15 } else { 3 });
            let holder = Object::new(self, ClassId::HIDDEN, root, self.shapes.capacity(root));
            if let Some(class) = class {
                class.ivars.set(Some(holder));
            } else {
                self.side_ivars.borrow_mut().insert(owner, holder);
                self.new_weak_keys.borrow_mut().push(owner.value());
                owner.set_flag(HAS_SIDE_IVARS, true);
            }
            self.write_barrier(owner);
            holder
        })
    }

    #[inline]
    pub fn ivar(&self, owner: impl Into<Value>, name: Symbol) -> Option<Value> {
        self.ivar_holder(owner.into())?.get(self, name)
    }

    /// Does nothing to an immediate, which is frozen.
    pub fn set_ivar(&self, owner: impl Into<Value>, name: Symbol, value: impl Into<Value>) {
        if let Some(owner) = owner.into().cell() {
            self.ensure_ivar_holder(owner).set(self, name, value.into());
        }
    }

    pub fn remove_ivar(&self, owner: Value, name: Symbol) -> Option<Value> {
        self.ivar_holder(owner)?.remove(self, name)
    }

    /// Every name and value, hidden ones too, in the order in which they were first set.
    pub fn ivar_entries(&self, owner: Value) -> Vec<(Symbol, Value)> {
        self.ivar_holder(owner).map(|holder| holder.entries(self)).unwrap_or_default()
    }

    /// The names that start with `@`, in the order in which they were first set.
    pub fn ivar_names(&self, owner: Value) -> Vec<Symbol> {
        let entries = self.ivar_entries(owner);
        entries.into_iter().map(|(name, _)| name).filter(|&name| self.symbols.bytes(name).starts_with(b"@")).collect()
    }

    /// Hidden ones too.
    pub fn copy_ivars(&self, from: Value, to: Value) {
        if let (Some(source), Some(target)) = (self.ivar_holder(from), to.cell()) {
            self.ensure_ivar_holder(target).copy_from(self, source);
        }
    }
}
