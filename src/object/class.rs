//! Classes, modules and singleton classes.

use super::{Assumption, Constant, Heap, Method, Object, Str, Symbol, Table};
use crate::heap::{ClassId, Gc, Kind, Managed, ShapeId, Tracer, Value};
use crate::sym;
use crate::vm::{Error, Result};
use foldhash::fast::FixedState;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

/// A class or a module.
pub type Class = Gc<ClassData>;

/// Makes a blank instance of a class or of one of its subclasses.
pub type AllocateFn = fn(&Heap, Class) -> Result<Value>;

#[derive(Clone, Copy)]
pub enum Allocator {
    Plain,
    Custom(AllocateFn),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClassRole {
    Class,
    Module,
    Singleton,
}

/// A table that takes one word until it is first changed. Most tables of most classes stay empty.
#[derive(Clone)]
pub struct LazyTable<V>(Option<Box<Table<V>>>);

impl<V> Default for LazyTable<V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<V: 'static> std::ops::Deref for LazyTable<V> {
    type Target = Table<V>;

    #[inline]
    fn deref(&self) -> &Table<V> {
        self.0.as_deref().unwrap_or(const { &Table::with_hasher(FixedState::with_seed(0)) })
    }
}

impl<V: 'static> std::ops::DerefMut for LazyTable<V> {
    fn deref_mut(&mut self) -> &mut Table<V> {
        self.0.get_or_insert_default()
    }
}

/// Whoever stores a value in one of the public tables calls `write_barrier`.
pub struct ClassData {
    pub id: ClassId,
    pub role: ClassRole,
    /// Frozen. It is the full path, such as `File::Stat`.
    pub name: Cell<Option<Str>>,
    /// Whether the name leads here from `Object`, and so will not change.
    pub has_permanent_name: Cell<bool>,
    pub superclass: Cell<Option<Class>>,
    /// The one instance of a singleton class.
    pub attached: Cell<Option<Value>>,
    /// This class's stretch of its ancestors: prepended modules, itself, included modules.
    pub(super) segment: RefCell<Vec<Class>>,
    /// Subclasses, or for a module whoever has it in their segment. Weak.
    pub(super) descendants: RefCell<Vec<ClassId>>,
    pub(super) methods: RefCell<LazyTable<Gc<Method>>>,
    /// Every look-up that has started here.
    pub(super) method_cache: RefCell<HashMap<Symbol, Option<Gc<Method>>, FixedState>>,
    pub(super) constants: RefCell<LazyTable<Constant>>,
    pub class_variables: RefCell<LazyTable<Value>>,
    pub(super) ivars: Cell<Option<Object>>,
    pub allocator: Cell<Allocator>,
    /// Those of a Struct or Data class, which its subclasses share.
    pub members: Cell<Option<Gc<super::Members>>>,
    /// The shape and number of slots that plain instances start with, once there has been one.
    layout: Cell<Option<(ShapeId, u16)>>,
    /// The kind of its instances' cells, once a call site has met one.
    pub instance_kind: Cell<Option<Kind>>,
    /// How often an instance that got a singleton class has invalidated compiled code.
    pub singleton_surprises: Cell<u8>,
    /// Whether anything has kept a look-up in it under the method epoch, apart from the table of recent ones.
    pub is_in_call_caches: Cell<bool>,
}

impl Managed for ClassData {
    const NAME: &'static str = "Module";
    const HAS_BARRIER: bool = true;
    const KIND: Kind = Kind::Class;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.name);
        tracer.visit(&self.superclass);
        tracer.visit(&self.attached);
        tracer.visit(&self.segment);
        tracer.visit(&self.ivars);
        tracer.visit(&self.members);
        self.methods.borrow().values().for_each(|method| tracer.visit(method));
        if tracer.takes_census() {
            let (constants, variables) = (self.constants.borrow(), self.class_variables.borrow());
            constants.keys().chain(variables.keys()).for_each(|name| tracer.visit(name));
        }
        self.method_cache.borrow().values().for_each(|method| tracer.visit(method));
        self.constants.borrow().values().for_each(|constant| tracer.visit(constant));
        self.class_variables.borrow().values().for_each(|value| tracer.visit(value));
    }
}

impl From<Class> for ClassId {
    #[inline(always)]
    fn from(class: Class) -> Self {
        class.id
    }
}

/// Classes by id. It is weak: a class lives while an instance or anything else refers to it.
#[derive(Default)]
pub(super) struct ClassTable {
    pub by_id: Vec<Option<Class>>,
    pub free: Vec<ClassId>,
    /// Made since the last collection. Minor collections do not follow class ids, so they keep these alive.
    pub young: Vec<Class>,
}

impl Heap {
    #[inline]
    pub fn class(&self, id: ClassId) -> Class {
        self.find_class(id).expect("a class lives as long as its id is in use")
    }

    #[inline]
    pub fn find_class(&self, id: ClassId) -> Option<Class> {
        self.classes.borrow().by_id[id.0 as usize]
    }

    /// The class that look-up starts in, which may be a singleton class.
    #[inline]
    pub fn dispatch_class(&self, value: Value) -> Class {
        self.class(value.class_id())
    }

    /// `Kernel#class`
    #[inline]
    pub fn class_of(&self, value: impl Into<Value>) -> Class {
        self.dispatch_class(value.into()).real()
    }

    /// A class with no name, superclass or metaclass, as an instance of `class`.
    pub fn blank_class(&self, role: ClassRole, class: ClassId) -> Class {
        let table = &mut *self.classes.borrow_mut();
        let id = table.free.pop().unwrap_or_else(|| {
            table.by_id.push(None);
            ClassId(table.by_id.len() as u32 - 1)
        });
        let data = ClassData {
            id,
            role,
            name: Cell::new(None),
            has_permanent_name: Cell::new(false),
            superclass: Cell::new(None),
            attached: Cell::new(None),
            segment: RefCell::default(),
            descendants: RefCell::default(),
            methods: RefCell::default(),
            method_cache: RefCell::default(),
            constants: RefCell::default(),
            class_variables: RefCell::default(),
            ivars: Cell::new(None),
            allocator: Cell::new(Allocator::Plain),
            members: Cell::new(None),
            layout: Cell::new(None),
            instance_kind: Cell::new(None),
            singleton_surprises: Cell::new(0),
            is_in_call_caches: Cell::new(false),
        };
        let class = Gc::new(self, class, data);
        class.segment.borrow_mut().push(class);
        table.by_id[id.0 as usize] = Some(class);
        table.young.push(class);
        class
    }

    /// Does not call `inherited`.
    pub fn new_class(&self, superclass: Class) -> Class {
        let class = self.blank_class(ClassRole::Class, self.core_class(sym!("Class")).id);
        self.initialize_class(class, Some(superclass));
        class
    }

    /// Gives a blank class its superclass and its metaclass.
    pub fn initialize_class(&self, class: Class, superclass: Option<Class>) {
        if let Some(superclass) = superclass {
            self.link_superclass(class, superclass);
        }
        self.make_singleton_class(class.cell());
    }

    pub fn new_module(&self) -> Class {
        self.blank_class(ClassRole::Module, self.core_class(sym!("Module")).id)
    }

    fn link_superclass(&self, class: Class, superclass: Class) {
        class.superclass.set(Some(superclass));
        class.allocator.set(superclass.allocator.get());
        class.members.set(superclass.members.get());
        class.write_barrier(self);
        superclass.descendants.borrow_mut().push(class.id);
        self.assumptions.break_one(Assumption::NoSubclasses(superclass.id));
    }

    /// The singleton class of `value`, if it has one yet.
    pub fn existing_singleton_class(&self, value: Value) -> Option<Class> {
        Some(self.dispatch_class(value)).filter(|class| class.attached.get() == Some(value))
    }

    pub fn singleton_class(&self, value: Value) -> Result<Class> {
        match value.cell() {
            None if matches!(value, Value::NIL | Value::TRUE | Value::FALSE) => Ok(self.dispatch_class(value)),
            Some(cell) if !matches!(cell.kind(), Kind::Float | Kind::Bignum) => {
                Ok(self.existing_singleton_class(value).unwrap_or_else(|| self.make_singleton_class(cell)))
            }
            _ => Err(Error::type_error("can't define singleton")),
        }
    }

    /// A singleton class that the program is to hold. It gets one of its own, to find its superclass's class methods.
    pub fn exposed_singleton_class(&self, value: Value) -> Result<Class> {
        let singleton = self.singleton_class(value)?;
        self.singleton_class(singleton.value()).and(Ok(singleton))
    }

    fn make_singleton_class(&self, cell: crate::heap::Cell) -> Class {
        let value = cell.value();
        let former = self.dispatch_class(value);
        let superclass = match value.cast::<Class>().and_then(|class| class.superclass.get()) {
            Some(parent) => self.singleton_class(parent.value()).unwrap_or(former),
            None => former,
        };
        let singleton = self.blank_class(ClassRole::Singleton, self.core_class(sym!("Class")).id);
        singleton.attached.set(Some(value));
        self.link_superclass(singleton, superclass);
        if value.is_frozen() {
            singleton.value().set_frozen();
        }
        cell.set_class_id(singleton.id);
        if self.assumptions.break_one(Assumption::NoSingletons(former.id)) {
            former.singleton_surprises.update(|count| count.saturating_add(1));
        }
        singleton
    }

    /// `Class#allocate`
    #[inline]
    pub fn allocate_instance(&self, class: Class) -> Result<Value> {
        match class.allocator.get() {
            _ if class.role == ClassRole::Singleton => {
                Err(Error::type_error("can't create instance of singleton class"))
            }
            Allocator::Plain => Ok(self.plain_object(class).value()),
            Allocator::Custom(allocate) => allocate(self, class),
        }
    }

    /// For a class whose instances are plain objects.
    #[inline]
    pub fn plain_object(&self, class: Class) -> Object {
        let (shape, capacity) = class.instance_layout(self);
        Object::new(self, class.id, shape, capacity)
    }

    pub fn freeze(&self, value: Value) {
        value.set_frozen();
        if let Some(singleton) = self.existing_singleton_class(value) {
            singleton.value().set_frozen();
        }
    }
}

impl Gc<ClassData> {
    pub fn is_module(self) -> bool {
        self.role == ClassRole::Module
    }

    pub fn is_singleton(self) -> bool {
        self.role == ClassRole::Singleton
    }

    /// The nearest class that is not a singleton class.
    #[inline]
    pub fn real(mut self) -> Self {
        while let (true, Some(superclass)) = (self.is_singleton(), self.superclass.get()) {
            self = superclass;
        }
        self
    }

    /// The shape and the number of slots of a new plain instance.
    #[inline]
    pub fn instance_layout(self, heap: &Heap) -> (ShapeId, usize) {
        let (shape, capacity) = self.layout.get().unwrap_or_else(|| self.set_layout(heap, self.ivars_assigned()));
        (shape, capacity.into())
    }

    /// Makes later instances large enough for this many instance variables.
    pub fn expect_slots(self, heap: &Heap, slots: usize) {
        let class = self.real();
        if class.layout.get().is_none_or(|(_, capacity)| slots > capacity.into()) {
            class.set_layout(heap, slots);
        }
    }

    #[cold]
    fn set_layout(self, heap: &Heap, slots: usize) -> (ShapeId, u16) {
        if !self.inherits_from(heap.object_class()) {
            heap.note_override(sym!("nil?"));
        }
        let shape = heap.shapes.root(slots);
        let layout = (shape, heap.shapes.capacity(shape) as u16);
        self.layout.set(Some(layout));
        layout
    }

    /// How many instance variables the methods below `Object` assign.
    #[cold]
    fn ivars_assigned(self) -> usize {
        let mut names = foldhash::HashSet::default();
        let is_below_object =
            |class: &Self| class.superclass.get().is_some_and(|parent| parent.superclass.get().is_some());
        for class in self.superclasses().take_while(is_below_object) {
            for module in class.segment.borrow().iter() {
                module.methods.borrow().values().for_each(|method| method.collect_assigned_ivars(&mut names));
            }
        }
        names.len()
    }

    /// As `Module#to_s` shows it, without calling anything.
    pub fn describe(self, heap: &Heap) -> String {
        if let Some(name) = self.name.get() {
            return name.text(heap).into_owned();
        }
        match self.attached.get() {
            Some(attached) => {
                let inner =
                    attached.cast::<Self>().map_or_else(|| heap.default_to_s(attached), |class| class.describe(heap));
                format!("#<Class:{inner}>")
            }
            None => heap.default_to_s(self.value()),
        }
    }
}
