//! Everything that can be done without running Ruby code: memory, symbols, shapes and classes.

use super::class::ClassTable;
use super::method::{RECENT_METHODS, RecentMethod};
use super::{Array, Assumptions, Bignum, Class, ClassRole, Hash, Object, Range, Shapes, Str, Symbol, Symbols};
use crate::heap::{self, Census, ClassId, Kind, Liveness, Space, Tracer, Value};
use crate::sym;
use crate::vm::Proc;
use foldhash::{HashMap, HashSet};
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

const MIN_NEW_SYMBOLS: usize = 30_000;

pub struct Heap {
    space: Space,
    pub symbols: Symbols,
    pub shapes: Shapes,
    pub assumptions: Assumptions,
    /// Seeded for each process.
    pub hasher: foldhash::fast::RandomState,
    pub float_zero: Value,
    /// Counts changes to methods that had been looked up, in its high half, to sit beside a class id in a cache key.
    pub method_epoch: Cell<u64>,
    /// Counts changes to constants that had been cached.
    pub constant_epoch: Cell<u64>,
    /// The methods of Integer, Array and the like that a program has replaced.
    pub(crate) redefined: RefCell<crate::vm::operators::Redefined>,
    /// A bit for each of their names, by its number modulo 64, which rules out most questions in one test.
    pub(crate) redefined_names: Cell<u64>,
    /// Whether some object may answer `!`, or `nil?`, in a way of its own.
    pub(crate) overrides_not: Cell<bool>,
    pub(crate) overrides_nil_p: Cell<bool>,
    /// Further names under which a call may turn out to be one of `binding`, `eval` and their kin.
    pub(crate) reflecting_names: RefCell<HashSet<Symbol>>,
    /// What the enabled TracePoints want to hear of.
    pub traced_events: Cell<crate::vm::TraceEvents>,
    pub(super) classes: RefCell<ClassTable>,
    pub(super) recent_methods: Box<[RecentMethod; RECENT_METHODS]>,
    pub(super) methods_looked_up: RefCell<HashSet<Symbol>>,
    pub(super) constants_cached: RefCell<HashSet<Symbol>>,
    pub(super) side_ivars: RefCell<HashMap<heap::Cell, Object>>,
    core_classes: RefCell<HashMap<Symbol, Class>>,
    object_ids: RefCell<HashMap<Value, i64>>,
    /// The keys that those two tables have gained since the last collection; a minor one can free no others.
    pub(super) new_weak_keys: RefCell<Vec<Value>>,
    last_object_id: Cell<i64>,
    /// Weak.
    interned_strings: RefCell<hashbrown::HashTable<Str>>,
    young_interned_strings: RefCell<Vec<Str>>,
    /// The generator of `rand`, or nil before its first use. It is asked for too often to be one of the `states`.
    pub default_random: Cell<Value>,
    states: RefCell<HashMap<TypeId, Rc<dyn LibraryState>>>,
}

trait LibraryState: Any + heap::Trace {}
impl<T: Any + heap::Trace> LibraryState for T {}

/// A value, taken apart for a `match`.
#[derive(Clone, Copy)]
pub enum Unpacked {
    Nil,
    Bool(bool),
    Fixnum(i64),
    Bignum(Bignum),
    Float(f64),
    Symbol(Symbol),
    String(Str),
    Array(Array),
    Hash(Hash),
    Range(Range),
    Proc(Proc),
    Class(Class),
    Object(Object),
    /// A managed value, or undefined.
    Other,
}

impl Value {
    #[inline(always)]
    pub fn unpack(self) -> Unpacked {
        let unpacked = match self.kind() {
            None if self.is_fixnum() => self.as_fixnum().map(Unpacked::Fixnum),
            None if self.is_flonum() => self.as_float().map(Unpacked::Float),
            None => match self {
                Self::NIL => Some(Unpacked::Nil),
                Self::TRUE | Self::FALSE => Some(Unpacked::Bool(self == Self::TRUE)),
                _ => self.cast().map(Unpacked::Symbol),
            },
            Some(Kind::Float) => self.as_float().map(Unpacked::Float),
            Some(Kind::Bignum) => self.cast().map(Unpacked::Bignum),
            Some(Kind::String) => self.cast().map(Unpacked::String),
            Some(Kind::Array) => self.cast().map(Unpacked::Array),
            Some(Kind::Hash) => self.cast().map(Unpacked::Hash),
            Some(Kind::Range) => self.cast().map(Unpacked::Range),
            Some(Kind::Proc) => self.cast().map(Unpacked::Proc),
            Some(Kind::Class) => self.cast().map(Unpacked::Class),
            Some(Kind::Object) => self.cast().map(Unpacked::Object),
            Some(Kind::Managed | Kind::Env | Kind::Slots | Kind::Storage) => None,
        };
        unpacked.unwrap_or(Unpacked::Other)
    }
}

impl std::ops::Deref for Heap {
    type Target = Space;
    #[inline(always)]
    fn deref(&self) -> &Space {
        &self.space
    }
}

impl Default for Heap {
    fn default() -> Self {
        let space = Space::default();
        let heap = Self {
            float_zero: super::number::allocate_float(&space, 0.0),
            space,
            symbols: Symbols::default(),
            shapes: Shapes::default(),
            assumptions: Assumptions::default(),
            hasher: foldhash::fast::RandomState::default(),
            method_epoch: Cell::new(1 << 32),
            constant_epoch: Cell::new(1),
            redefined: RefCell::default(),
            redefined_names: Cell::new(0),
            overrides_not: Cell::new(false),
            overrides_nil_p: Cell::new(false),
            reflecting_names: RefCell::default(),
            traced_events: Cell::default(),
            classes: RefCell::default(),
            recent_methods: Box::new([const { Cell::new(None) }; RECENT_METHODS]),
            methods_looked_up: RefCell::default(),
            constants_cached: RefCell::default(),
            side_ivars: RefCell::default(),
            core_classes: RefCell::default(),
            object_ids: RefCell::default(),
            new_weak_keys: RefCell::default(),
            last_object_id: Cell::new(0),
            interned_strings: RefCell::default(),
            young_interned_strings: RefCell::default(),
            default_random: Cell::new(Value::NIL),
            states: RefCell::default(),
        };
        heap.create_first_classes();
        heap
    }
}

impl Heap {
    /// The id of `Class`.
    pub const CLASS_CLASS: ClassId = ClassId(ClassId::PROC.0 + 2);

    /// The classes with fixed ids, and those that they need.
    fn create_first_classes(&self) {
        let (basic_object, object, module, class) =
            (sym!("BasicObject"), sym!("Object"), sym!("Module"), sym!("Class"));
        // In the order of their ids, each with its superclass.
        let classes = [
            (sym!("NilClass"), Some(object)),
            (sym!("FalseClass"), Some(object)),
            (sym!("TrueClass"), Some(object)),
            (sym!("Integer"), Some(sym!("Numeric"))),
            (sym!("Float"), Some(sym!("Numeric"))),
            (sym!("Symbol"), Some(object)),
            (sym!("String"), Some(object)),
            (sym!("Array"), Some(object)),
            (sym!("Hash"), Some(object)),
            (sym!("Range"), Some(object)),
            (sym!("Proc"), Some(object)),
            (sym!("Numeric"), Some(object)),
            (class, Some(module)),
            (module, Some(object)),
            (object, Some(basic_object)),
            (basic_object, None),
        ];
        let class_id = Self::CLASS_CLASS;
        self.register_core_class(sym!("hidden"), self.blank_class(ClassRole::Class, class_id));
        for (name, _) in classes {
            self.register_core_class(name, self.blank_class(ClassRole::Class, class_id));
        }
        debug_assert!(self.core_class(class).id == class_id && self.core_class(sym!("Proc")).id == ClassId::PROC);
        self.object_class().has_permanent_name.set(true);
        self.object_class().name.set(Some(self.symbol_string(object).frozen(self)));
        for (name, superclass) in classes.into_iter().rev() {
            self.initialize_class(self.core_class(name), superclass.map(|name| self.core_class(name)));
            self.define_constant(self.object_class(), name, self.core_class(name));
        }
    }

    pub fn register_core_class(&self, path: Symbol, class: Class) {
        self.core_classes.borrow_mut().insert(path, class);
    }

    /// A class that the core library has declared, by its full path, whatever has become of its constant.
    #[inline]
    pub fn core_class(&self, path: Symbol) -> Class {
        self.find_core_class(path).unwrap_or_else(|| panic!("the core library declares no {}", self.symbols.text(path)))
    }

    #[inline]
    pub fn find_core_class(&self, path: Symbol) -> Option<Class> {
        self.core_classes.borrow().get(&path).copied()
    }

    pub fn object_class(&self) -> Class {
        self.core_class(sym!("Object"))
    }

    /// What one part of the library keeps for each VM, made on first use. Every collection traces it.
    pub fn state<T: Any + heap::Trace + Default>(&self) -> Rc<T> {
        let known = self.states.borrow().get(&TypeId::of::<T>()).cloned();
        known.and_then(|state| (state as Rc<dyn Any>).downcast().ok()).unwrap_or_else(|| {
            let state = Rc::<T>::default();
            self.states.borrow_mut().insert(TypeId::of::<T>(), state.clone());
            state
        })
    }

    /// The number of an object that is not an immediate. It is never used for another.
    pub fn object_id(&self, object: Value) -> i64 {
        *self.object_ids.borrow_mut().entry(object).or_insert_with(|| {
            self.new_weak_keys.borrow_mut().push(object);
            self.last_object_id.set(self.last_object_id.get() + 8);
            self.last_object_id.get()
        })
    }

    pub fn object_with_id(&self, id: i64) -> Option<Value> {
        self.object_ids.borrow().iter().find_map(|(&object, &own)| (own == id).then_some(object))
    }

    /// The one frozen plain String with these contents and this encoding.
    pub fn intern_string(&self, string: Str) -> Str {
        let hash = |string: &Str| self.hasher.hash_one(string.bytes(self));
        let same = |known: &Str| known.encoding() == string.encoding() && known.bytes(self) == string.bytes(self);
        let mut table = self.interned_strings.borrow_mut();
        let entry = table.entry(hash(&string), same, hash).or_insert_with(|| {
            let is_plain = string.value().class_id() == ClassId::STRING && self.ivar_holder(string.value()).is_none();
            let interned = if is_plain { string } else { string.copy(self) }.frozen(self);
            self.young_interned_strings.borrow_mut().push(interned);
            interned
        });
        *entry.get()
    }

    /// `#<Name:0x...>`
    pub fn default_to_s(&self, value: Value) -> String {
        format!("#<{}:{:#018x}>", self.class_of(value).describe(self), value.bits())
    }

    /// The name of a value's class, for messages.
    pub fn class_name(&self, value: impl Into<Value>) -> String {
        self.class_of(value).describe(self)
    }

    pub(crate) fn trace_roots(&self, tracer: &mut Tracer) {
        tracer.visit(&self.float_zero);
        tracer.visit(&self.default_random.get());
        self.redefined.borrow().values().for_each(|method| tracer.visit(method));
        self.states.borrow().values().for_each(|state| state.trace(tracer));
        let young_classes = std::mem::take(&mut self.classes.borrow_mut().young);
        let young_strings = self.young_interned_strings.take();
        if tracer.is_full() {
            self.core_classes.borrow().values().for_each(|class| tracer.visit(class));
        } else {
            tracer.visit(&young_classes);
            tracer.visit(&young_strings);
        }
    }

    /// The larger the heap, the more dead Symbols it takes to pay for a full collection.
    pub(crate) fn wants_census(&self) -> bool {
        self.symbols.have_grown_by((self.stats().old_bytes / 256).max(MIN_NEW_SYMBOLS)) || self.shapes.want_census()
    }

    pub(crate) fn begin_census(&self) {
        let seen_shapes = vec![false; self.shapes.id_limit()];
        self.swap_census(Some(Census { unseen_symbols: self.symbols.mortal_numbers(), seen_shapes }));
    }

    /// Frees the shapes and Symbols that it has not met, if one has begun, and the failed look-ups of those names.
    pub(crate) fn end_census(&mut self) {
        let Some(mut census) = self.swap_census(None) else { return };
        self.shapes.free_unseen(&mut census);
        self.symbols.free(&census.unseen_symbols);
        if census.unseen_symbols.is_empty() {
            return;
        }
        let is_live = |name: &Symbol| !census.unseen_symbols.contains(&name.0);
        self.methods_looked_up.get_mut().retain(is_live);
        self.constants_cached.get_mut().retain(is_live);
        self.recent_methods.iter().for_each(|recent| recent.set(None));
        for class in self.classes.get_mut().by_id.iter().flatten() {
            class.method_cache.borrow_mut().retain(|name, _| is_live(name));
        }
    }

    pub(crate) fn side_ivars_of(&self, cell: heap::Cell) -> Option<Value> {
        self.side_ivars.borrow().get(&cell).map(|holder| holder.value())
    }

    pub(crate) fn prune(&self, liveness: &Liveness) {
        let (mut side_ivars, mut object_ids) = (self.side_ivars.borrow_mut(), self.object_ids.borrow_mut());
        for dead in self.new_weak_keys.take().into_iter().filter(|&key| !liveness.is_live(key)) {
            dead.cell().and_then(|cell| side_ivars.remove(&cell));
            object_ids.remove(&dead);
        }
        if !liveness.is_full() {
            return;
        }
        side_ivars.retain(|owner, _| liveness.is_live(owner.value()));
        object_ids.retain(|&object, _| liveness.is_live(object));
        self.interned_strings.borrow_mut().retain(|string| liveness.is_live(*string));
        self.assumptions.prune();
        let ClassTable { by_id, free, .. } = &mut *self.classes.borrow_mut();
        let free_before = free.len();
        free.extend(
            by_id.iter_mut().filter_map(|slot| slot.take_if(|class| !liveness.is_live(*class))).map(|class| class.id),
        );
        if free.len() > free_before {
            // Caches are keyed by class ids, which will now be used again.
            self.constant_epoch.update(|epoch| epoch + 1);
            self.recent_methods.iter().for_each(|recent| recent.set(None));
            for class in by_id.iter().flatten() {
                class.descendants.borrow_mut().retain(|id| by_id[id.0 as usize].is_some());
            }
        }
    }
}
