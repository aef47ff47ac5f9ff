//! Method tables and look-up.
//!
//! Each class remembers every look-up that started in it. A change to a method clears that name in the classes that
//! could see it, and only if one had looked does it disturb inline caches and compiled code.

use super::{Assumption, Class, ClassData, Heap, SourceLocation, Symbol};
use crate::heap::{ClassId, Gc, Managed, Trace, Tracer};
use crate::iseq::Insn;
use crate::sym;
use crate::vm::builtin::Builtin;
use crate::vm::{Code, CoreDefinition};
use std::cell::Cell;

pub(super) const RECENT_METHODS: usize = 1024;

/// A look-up by class id, epoch and name. The class's own cache keeps the method alive.
pub(super) type RecentMethod = Cell<Option<((u64, Symbol), Option<Gc<Method>>)>>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Visibility {
    Public,
    Protected,
    Private,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// From `def` or `define_method`.
    Code(Gc<Code>),
    /// Ruby in the core library. `Vm::body` compiles it into `Code` when it is first wanted.
    Core(CoreDefinition),
    Native(&'static Builtin),
    Reader(Symbol),
    Writer(Symbol),
    /// Changes only the visibility of what the ancestors define. Look-up never answers with one.
    Inherited,
    /// From `undef`. Look-up never answers with one.
    Undefined,
}

#[derive(Clone)]
pub struct Method {
    pub name: Symbol,
    /// Differs for an alias.
    pub original_name: Symbol,
    pub owner: Class,
    pub visibility: Visibility,
    /// Part of the core library, and not redefined.
    pub is_builtin: bool,
    /// A faster form of a core method that the class inherits. It stands aside if a program overrides that one.
    pub is_shortcut: bool,
    /// A core method that only raises NotImplementedError. `respond_to?` denies it, so that programs can ask first.
    pub is_unavailable: bool,
    /// It lives on under another name, so redefining it deserves no warning.
    pub is_aliased: Cell<bool>,
    pub body: Cell<Body>,
    /// Where an attribute was declared.
    pub location: Option<SourceLocation>,
}

impl Trace for Body {
    fn trace(&self, tracer: &mut Tracer) {
        match self {
            Self::Code(code) => tracer.visit(code),
            Self::Reader(name) | Self::Writer(name) => tracer.visit(name),
            _ => {}
        }
    }
}

impl Managed for Method {
    const NAME: &'static str = "method";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.owner);
        tracer.visit(&(self.name, self.original_name));
        tracer.visit(&self.body);
        tracer.visit(&self.location.map(|location| location.path));
    }
}

impl Method {
    /// Whether its name makes it private in any class but a singleton class.
    pub fn is_always_private(&self) -> bool {
        let initializers =
            [sym!("initialize"), sym!("initialize_copy"), sym!("initialize_clone"), sym!("initialize_dup")];
        initializers.contains(&self.name) || self.name == sym!("respond_to_missing?")
    }

    pub fn new(owner: Class, name: Symbol, visibility: Visibility, body: Body) -> Self {
        Self {
            name,
            original_name: name,
            owner,
            visibility,
            is_builtin: false,
            is_shortcut: false,
            is_unavailable: false,
            is_aliased: Cell::new(false),
            body: Cell::new(body),
            location: None,
        }
    }

    pub(super) fn collect_assigned_ivars(&self, names: &mut foldhash::HashSet<Symbol>) {
        match self.body.get() {
            Body::Writer(name) => names.extend([name]),
            Body::Code(code) => names.extend(code.iseq.insns.iter().filter_map(|insn| match *insn {
                Insn::SetInstanceVariable { name } => Some(name),
                _ => None,
            })),
            _ => {}
        }
    }
}

impl Gc<ClassData> {
    /// The entry in this class's own table, which may be `Undefined` or `Inherited`.
    pub fn own_method(self, name: Symbol) -> Option<Gc<Method>> {
        self.methods.borrow().get(&name).copied()
    }

    /// The entries of its own table.
    pub fn own_methods(self) -> Vec<Gc<Method>> {
        self.methods.borrow().values().copied().collect()
    }

    /// The names in this class's own table.
    pub fn method_names(self) -> Vec<Symbol> {
        self.methods.borrow().keys().copied().collect()
    }
}

impl Heap {
    /// Calls no hook, and does not check for frozen.
    pub fn add_method(&self, class: Class, method: Method) -> Gc<Method> {
        let method = Gc::hidden(self, method);
        class.methods.borrow_mut().insert(method.name, method);
        class.write_barrier(self);
        self.method_changed(class, method.name);
        if !method.is_builtin {
            self.note_override(method.name);
        }
        if matches!(method.body.get(), Body::Native(builtin) if builtin.reads_locals() && !builtin.names.contains(&method.name))
        {
            self.note_reflecting_name(method.name);
        }
        method
    }

    /// From now on, compiled code that makes a call of this name keeps the locals that it has finished with.
    pub(crate) fn note_reflecting_name(&self, name: Symbol) {
        if self.reflecting_names.borrow_mut().insert(name) {
            self.assumptions.break_one(Assumption::ReflectingNames);
        }
    }

    /// `!` and `nil?` are not looked up until some object may answer them in a way of its own.
    pub(super) fn note_override(&self, name: Symbol) {
        let flags = [(sym!("!"), &self.overrides_not), (sym!("nil?"), &self.overrides_nil_p)];
        if flags.iter().any(|(flagged, flag)| *flagged == name && !flag.replace(true)) {
            self.assumptions.break_one(Assumption::Method(ClassId::HIDDEN, name));
        }
    }

    pub fn remove_method(&self, class: Class, name: Symbol) -> Option<Gc<Method>> {
        let removed = class.methods.borrow_mut().shift_remove(&name)?;
        self.method_changed(class, name);
        Some(removed)
    }

    #[inline]
    pub fn find_method(&self, class: impl Into<ClassId>, name: Symbol) -> Option<Gc<Method>> {
        let class = class.into();
        let key = (u64::from(class.0) | self.method_epoch.get(), name);
        let recent = self.recent_method(class, name);
        match recent.get() {
            Some((known, method)) if known == key => method,
            _ => {
                let method = self.find_in_class(self.class(class), name);
                recent.set(Some((key, method)));
                method
            }
        }
    }

    #[inline(always)]
    fn recent_method(&self, class: ClassId, name: Symbol) -> &RecentMethod {
        &self.recent_methods[(name.0 ^ class.0.wrapping_mul(0x9e37)) as usize % RECENT_METHODS]
    }

    #[inline(never)]
    fn find_in_class(&self, class: Class, name: Symbol) -> Option<Gc<Method>> {
        if let Some(&known) = class.method_cache.borrow().get(&name) {
            return known;
        }
        self.find_and_remember(class, name)
    }

    #[cold]
    fn find_and_remember(&self, class: Class, name: Symbol) -> Option<Gc<Method>> {
        let found = self.search_ancestors(class, 0, name);
        self.watch_method(class, name, found);
        found
    }

    fn watch_method(&self, class: Class, name: Symbol, found: Option<Gc<Method>>) {
        class.method_cache.borrow_mut().insert(name, found);
        class.write_barrier(self);
        self.methods_looked_up.borrow_mut().insert(name);
    }

    /// What `super` finds in an instance of `class`, from the `occurrence`-th time that `owner` is among its ancestors.
    pub fn find_super_method(&self, class: Class, owner: Class, occurrence: usize, name: Symbol) -> Option<Gc<Method>> {
        // A change to any ancestor's method of this name then clears the entry, and with it whatever cached this answer.
        self.find_method(class, name);
        let (index, _) = class.ancestors().enumerate().filter(|&(_, ancestor)| ancestor == owner).nth(occurrence)?;
        self.search_ancestors(class, index + 1, name)
    }

    fn search_ancestors(&self, class: Class, skipped: usize, name: Symbol) -> Option<Gc<Method>> {
        let mut visibility = None;
        for (index, ancestor) in class.ancestors().enumerate().skip(skipped) {
            let Some(method) = ancestor.own_method(name) else { continue };
            if method.is_shortcut && self.search_ancestors(class, index + 1, name).is_some_and(|next| !next.is_builtin)
            {
                continue;
            }
            let mut found = (*method).clone();
            match method.body.get() {
                Body::Undefined => return None,
                Body::Inherited => {
                    visibility.get_or_insert(method.visibility);
                    continue;
                }
                // A module that is an ancestor twice needs code for each place, so that `super` knows where it is.
                Body::Code(code) if skipped > 0 && ancestor.is_module() => {
                    match class.ancestors().take(index).filter(|&earlier| earlier == ancestor).count() {
                        0 if visibility.is_none() => return Some(method),
                        0 => {}
                        occurrence => found.body.set(Body::Code(code.at_occurrence(self, occurrence))),
                    }
                }
                _ if visibility.is_none() => return Some(method),
                _ => {}
            }
            found.visibility = visibility.unwrap_or(found.visibility);
            return Some(Gc::hidden(self, found));
        }
        None
    }

    /// Whether instances of a class still have the core library's method of this name.
    #[inline]
    pub fn is_builtin(&self, class: impl Into<ClassId>, name: Symbol) -> bool {
        self.find_method(class, name).is_some_and(|method| method.is_builtin)
    }

    pub(crate) fn expire_call_caches(&self) {
        self.method_epoch.set(self.method_epoch.get() + (1 << 32));
    }

    pub(super) fn method_changed(&self, class: Class, name: Symbol) {
        // A call that sees a refinement has also looked the name up in the ordinary way.
        let class = self.refined_class(class).unwrap_or(class);
        if !self.methods_looked_up.borrow().contains(&name) {
            return;
        }
        let mut disturbed = false;
        let mut disturbed_core = Vec::new();
        class.for_each_heir(self, |heir| {
            if let Some(former) = heir.method_cache.borrow_mut().remove(&name) {
                disturbed |= heir.is_in_call_caches.get();
                self.recent_method(heir.id, name).set(None);
                self.assumptions.break_one(Assumption::Method(heir.id, name));
                if let Some(former) = former.filter(|former| former.is_builtin && heir.id <= ClassId::PROC) {
                    disturbed_core.push((heir, former));
                }
            }
        });
        if disturbed {
            self.expire_call_caches();
        }
        for (class, former) in disturbed_core.into_iter().filter(|&(class, _)| !self.is_builtin(class, name)) {
            self.core_method_redefined(class.id, name, former);
        }
    }
}
