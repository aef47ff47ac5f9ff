//! An ISeq as the VM runs it.
//!
//! A [`Code`] is one instance of an ISeq, with its own caches, counters and compiled entry. It is bound to a lexical
//! scope, to a method, and to being a lambda or not, so none of those is looked up at run time. One ISeq has several
//! instances when it is defined twice, and when call sites split a method that yields.

use super::interpreter::{self, operators};
use super::{Link, Proc, Refinements, Site, Slot, Vm};
use crate::heap::{Gc, Managed, Tracer, Value};
use crate::iseq::{CallId, ChildId, Insn, Iseq, IseqId, Label, Level, Script};
use crate::object::{Class, Heap, Str, Symbol, Visibility};
use foldhash::HashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// A compiled file or `eval` string, with the objects that its literals have become.
pub struct LoadedScript {
    pub script: Script,
    pub path: Str,
    /// The real path of a file, for `__dir__` and `require_relative`.
    pub real_path: Cell<Option<Str>>,
    /// The text of a main program that is in no file, for the JIT's dumps.
    pub unsaved_source: OnceCell<Vec<u8>>,
    pub(super) literals: Box<[Cell<Option<Value>>]>,
    pub(super) once: RefCell<HashMap<IseqId, Value>>,
    /// Whether a scope that is not known to reflect has had a Binding taken.
    pub binding_taken: Cell<bool>,
    /// The mortal Symbols that it mentions.
    names: Vec<Symbol>,
}

impl Managed for LoadedScript {
    const NAME: &'static str = "script";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.path);
        tracer.visit(&self.real_path);
        tracer.visit(&self.literals);
        tracer.visit(&self.names);
        self.once.borrow().values().for_each(|value| tracer.visit(value));
    }
}

impl LoadedScript {
    /// What its file holds now. A pipe is not read again.
    pub fn saved_source(&self, heap: &Heap) -> Option<Vec<u8>> {
        use std::os::unix::ffi::OsStrExt;
        let path = std::path::Path::new(std::ffi::OsStr::from_bytes(self.real_path.get()?.bytes(heap)));
        path.is_file().then(|| std::fs::read(path).ok())?
    }

    pub fn new(heap: &Heap, script: Script, names: Vec<Symbol>) -> Gc<Self> {
        let path = heap.string(&script.path, crate::object::Encoding::UTF_8).frozen(heap);
        let literals = script.literals.iter().map(|_| Cell::new(None)).collect();
        let (unsaved_source, real_path, once, binding_taken) = Default::default();
        Gc::hidden(heap, Self { script, path, real_path, unsaved_source, literals, once, binding_taken, names })
    }
}

/// What `def` does in a class body.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DefaultVisibility {
    Public,
    Protected,
    Private,
    ModuleFunction,
}

impl DefaultVisibility {
    pub fn for_instances(self) -> Visibility {
        match self {
            Self::Public => Visibility::Public,
            Self::Protected => Visibility::Protected,
            Self::Private | Self::ModuleFunction => Visibility::Private,
        }
    }
}

/// A lexical scope of classes.
#[derive(Clone)]
pub struct Cref {
    pub class: Class,
    /// `None` for the top level.
    pub parent: Option<Gc<Cref>>,
    pub visibility: Cell<DefaultVisibility>,
    /// Opened by a block given to `class_eval` or the like, which constants and class variables do not see.
    pub is_for_eval: bool,
}

impl Managed for Cref {
    const NAME: &'static str = "scope";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.class);
        tracer.visit(&self.parent);
    }
}

impl Cref {
    pub fn top(heap: &Heap) -> Gc<Self> {
        let visibility = Cell::new(DefaultVisibility::Private);
        Gc::hidden(heap, Self { class: heap.object_class(), parent: None, visibility, is_for_eval: false })
    }

    pub fn nested(heap: &Heap, class: Class, parent: Gc<Self>) -> Gc<Self> {
        Self::inside(heap, class, parent, false)
    }

    pub fn for_eval(heap: &Heap, class: Class, parent: Gc<Self>) -> Gc<Self> {
        Self::inside(heap, class, parent, true)
    }

    fn inside(heap: &Heap, class: Class, parent: Gc<Self>, is_for_eval: bool) -> Gc<Self> {
        let visibility = Cell::new(DefaultVisibility::Public);
        Gc::hidden(heap, Self { class, parent: Some(parent), visibility, is_for_eval })
    }
}

impl Gc<Cref> {
    /// The scopes that constants see, innermost first. The last is the top level.
    pub fn lexical(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |cref| cref.parent).filter(|cref| !cref.is_for_eval)
    }

    pub fn constant_base(self) -> Class {
        self.lexical().next().unwrap_or(self).class
    }
}

/// The method that code belongs to, for `super` and `__method__`.
#[derive(Clone, Copy)]
pub struct MethodContext {
    pub owner: Class,
    pub name: Symbol,
    /// The alias that it is called by.
    pub callee: Symbol,
    /// How many times `owner` comes earlier among the receiver's ancestors.
    pub occurrence: u16,
}

impl MethodContext {
    pub fn new(owner: Class, name: Symbol) -> Self {
        Self { owner, name, callee: name, occurrence: 0 }
    }
}

#[derive(Clone, Copy)]
pub enum Role {
    /// A method, a file or a class body. Its receiver is `self`.
    Home,
    /// A block or an `eval`. Its receiver is its Proc.
    Block,
    Lambda,
    /// What `Symbol#to_proc` makes: a lambda that calls this method.
    SymbolProc(Symbol),
    /// The body of `define_method`, with the Proc that it closes over. Its receiver is `self`.
    ClosureMethod(Proc),
}

/// `(caller, code, receiver, first three parameters)`, as `rutile_jit::abi` describes it.
pub type EntryFn = unsafe extern "C" fn(*const Link, Gc<Code>, Value, u64, u64, u64) -> Option<Value>;

pub struct Code {
    /// Compiled code, or the way into the interpreter.
    pub(crate) entry: Cell<EntryFn>,
    /// What the tier keeps alive for that entry; `None` while it is interpreted.
    pub(crate) unit: Cell<Option<Value>>,
    /// The number of plain arguments that need no binding, or `usize::MAX`.
    pub exact_arity: usize,
    pub(crate) parameter_count: usize,
    pub(crate) local_count: usize,
    /// Words of frame that it needs, apart from any environment.
    pub(crate) frame_size: usize,
    /// Words of environment, or 0.
    pub(crate) env_size: usize,
    pub(crate) calls: Cell<u32>,
    /// When `calls` reaches this, the tier hears of it.
    pub(crate) call_limit: Cell<u32>,
    /// How often its frames have caught an exception or a jump.
    pub(crate) catches: Cell<u32>,
    pub role: Role,
    pub slots: Box<[Slot]>,
    pub iseq: Rc<Iseq>,
    pub script: Gc<LoadedScript>,
    pub is_core: bool,
    pub cref: Gc<Cref>,
    pub method: Option<MethodContext>,
    /// The scope around a block or an `eval`.
    pub parent: Option<Gc<Code>>,
    /// How far out the method, file or class body is.
    pub home_level: Level,
    /// How far out `$~` and `$_` are kept, if anything can read them.
    pub match_level: Option<Level>,
    /// For a split copy and the blocks in it, the code whose call site owns the copy.
    pub split_for: Option<Gc<Code>>,
    /// Whether a Binding or an `eval` has reached a frame of it, so that a local may be read where no code reads it.
    pub is_exposed: Cell<bool>,
    /// Only `using` changes them, in code that is being interpreted.
    pub refinements: Cell<Option<Gc<Refinements>>>,
    /// The tier's own record.
    pub(crate) tier_state: Cell<Option<Value>>,
    pub(crate) vm: *mut Vm,
    sites: Box<[OnceCell<Box<Site>>]>,
    children: Box<[Cell<Option<Gc<Code>>>]>,
    /// The same block as a lambda; for a symbol's Proc, the one that takes an argument more.
    pub(super) twin: Cell<Option<Gc<Code>>>,
}

impl Managed for Code {
    const NAME: &'static str = "code";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&[self.unit.get(), self.tier_state.get()][..]);
        tracer.visit(&[self.parent, self.split_for, self.twin.get()][..]);
        tracer.visit(&(self.script, self.cref));
        tracer.visit(&self.method.map(|method| method.owner));
        tracer.visit(&self.children);
        tracer.visit(&self.refinements);
        self.sites.iter().filter_map(OnceCell::get).for_each(|site| tracer.visit(site));
        if let Role::ClosureMethod(closure) = self.role {
            tracer.visit(&closure);
        }
        if tracer.takes_census() {
            tracer.visit(&self.method.map(|method| (method.name, method.callee)));
            tracer.visit(&self.iseq.locals);
        }
        for slot in &self.slots {
            match self.insn_in(slot) {
                Insn::GetInstanceVariable { .. } | Insn::SetInstanceVariable { .. } => tracer.visit(slot.ivar()),
                Insn::OptGetConstantPath { .. } | Insn::GetConstant { .. } | Insn::OptCaseDispatch { .. } => {
                    tracer.visit(&slot.value().get().value)
                }
                Insn::GetGlobal { .. } | Insn::SetGlobal { .. } => tracer.visit(&slot.global().get().value),
                _ => {}
            }
        }
    }
}

/// Everything that tells one instance of an ISeq from another.
#[derive(Clone)]
pub(crate) struct Blueprint {
    pub iseq: Rc<Iseq>,
    pub script: Gc<LoadedScript>,
    pub role: Role,
    pub cref: Gc<Cref>,
    pub method: Option<MethodContext>,
    pub parent: Option<Gc<Code>>,
    pub split_for: Option<Gc<Code>>,
    pub refinements: Option<Gc<Refinements>>,
    pub vm: *mut Vm,
}

impl Blueprint {
    /// For a file, a class body or a method.
    pub fn home(vm: &mut Vm, iseq: Rc<Iseq>, script: Gc<LoadedScript>, cref: Gc<Cref>) -> Self {
        Self {
            iseq,
            script,
            role: Role::Home,
            cref,
            method: None,
            parent: None,
            split_for: None,
            refinements: None,
            vm,
        }
    }

    /// For code that is written inside `outer`.
    pub fn within(outer: Gc<Code>, iseq: Rc<Iseq>, script: Gc<LoadedScript>, cref: Gc<Cref>) -> Self {
        let (refinements, vm) = (outer.refinements.get(), outer.vm);
        Self { iseq, script, role: Role::Home, cref, method: None, parent: None, split_for: None, refinements, vm }
    }

    pub fn build(self, heap: &Heap) -> Gc<Code> {
        let Self { iseq, script, role, cref, method, parent, split_for, refinements, vm } = self;
        let is_core = script.script.is_core;
        let params = &iseq.params;
        let one_further = |level: Level| Level(level.0 + 1);
        let inherited_match_level = parent.and_then(|parent| parent.match_level).map(one_further);
        let match_level = inherited_match_level.or((iseq.traits.reads_last_match && !is_core).then_some(Level(0)));
        let match_words = if match_level == Some(Level(0)) { 2 } else { 0 };
        let local_count = iseq.locals.len();
        let has_env = iseq.traits.has_env || match_words > 0;
        let takes_apart = params.trailing_comma && matches!(role, Role::Block);
        let is_exact = params.size() == usize::from(params.lead) && !takes_apart;
        let redefined = heap.redefined.borrow();
        let adapt = |&insn| {
            if refinements.is_some() {
                super::refinements::as_plain_call(insn)
            } else if is_core || redefined.is_empty() {
                insn
            } else {
                operators::unless_redefined(insn, &iseq, &redefined)
            }
        };
        heap.charge_external(iseq.insns.len() * size_of::<Slot>());
        let code = Code {
            entry: Cell::new(interpreter::entry_stub),
            unit: Cell::new(None),
            exact_arity: if is_exact { params.size() } else { usize::MAX },
            parameter_count: params.size(),
            local_count,
            frame_size: iseq.max_stack + if has_env { 0 } else { local_count },
            env_size: if has_env { super::Env::FIRST_LOCAL + local_count + match_words } else { 0 },
            calls: Cell::new(0),
            call_limit: Cell::new(0),
            catches: Cell::new(0),
            slots: iseq.insns.iter().map(adapt).map(|insn| Slot::new(insn, &iseq)).collect(),
            home_level: parent.map_or(Level(0), |parent| one_further(parent.home_level)),
            tier_state: Cell::new(None),
            sites: iseq.calls.iter().map(|_| OnceCell::new()).collect(),
            children: iseq.children.iter().map(|_| Cell::new(None)).collect(),
            twin: Cell::new(None),
            is_exposed: Cell::new(false),
            refinements: Cell::new(refinements),
            role,
            script,
            is_core,
            cref,
            method,
            parent,
            match_level,
            split_for,
            vm,
            iseq,
        };
        if !is_core && !heap.traced_events.get().is_empty() {
            code.set_traps(heap);
        }
        Gc::hidden(heap, code)
    }
}

impl Gc<Code> {
    pub(crate) fn blueprint(self) -> Blueprint {
        let Code { script, role, cref, method, parent, split_for, vm, .. } = *self;
        let refinements = self.refinements.get();
        Blueprint { iseq: self.iseq.clone(), script, role, cref, method, parent, split_for, refinements, vm }
    }

    /// The same body as another method. A block becomes a lambda that closes over `closure`.
    pub fn as_method(self, heap: &Heap, method: MethodContext, closure: Option<Proc>) -> Self {
        let role = closure.map_or(self.role, Role::ClosureMethod);
        Blueprint { method: Some(method), role, split_for: None, ..self.blueprint() }.build(heap)
    }

    /// The same body in a copy of its class. `moves` pairs each original class with its copy.
    pub fn moved(self, heap: &Heap, moves: &[(Class, Class)]) -> Self {
        let moved = |class| moves.iter().find(|(original, _)| *original == class).map_or(class, |&(_, copy)| copy);
        let mut scopes: Vec<_> = std::iter::successors(Some(self.cref), |cref| cref.parent).collect();
        let top = scopes.pop().unwrap_or(self.cref);
        let cref =
            scopes.iter().rfold(top, |parent, cref| Cref::inside(heap, moved(cref.class), parent, cref.is_for_eval));
        let method = self.method.map(|method| MethodContext { owner: moved(method.owner), ..method });
        Blueprint { cref, method, split_for: None, ..self.blueprint() }.build(heap)
    }

    pub fn at_occurrence(self, heap: &Heap, occurrence: usize) -> Self {
        let Some(method) = self.method else { return self };
        self.as_method(heap, MethodContext { occurrence: occurrence as u16, ..method }, None)
    }

    pub(crate) fn as_lambda(self, heap: &Heap) -> Self {
        self.twin.get().unwrap_or_else(|| {
            let twin = Blueprint { role: Role::Lambda, ..self.blueprint() }.build(heap);
            self.twin.set(Some(twin));
            self.write_barrier(heap);
            twin
        })
    }

    /// The code of one of its blocks.
    #[inline(always)]
    pub(crate) fn block(self, heap: &Heap, child: ChildId) -> Self {
        self.children[child.index()].get().unwrap_or_else(|| self.instantiate_block(heap, child, Role::Block))
    }

    #[inline(always)]
    pub(crate) fn lambda(self, heap: &Heap, child: ChildId) -> Self {
        self.children[child.index()].get().unwrap_or_else(|| self.instantiate_block(heap, child, Role::Lambda))
    }

    #[cold]
    fn instantiate_block(self, heap: &Heap, child: ChildId, role: Role) -> Self {
        let iseq = self.iseq.children[child.index()].clone();
        let block = Blueprint { iseq, role, parent: Some(self), ..self.blueprint() }.build(heap);
        self.children[child.index()].set(Some(block));
        self.write_barrier(heap);
        block
    }

    #[inline(always)]
    pub(crate) fn site(&self, call: CallId) -> &Site {
        self.sites[call.index()].get_or_init(|| Box::new(Site::new(*self, self.iseq.call(call).clone(), false)))
    }

    /// `None` until the call has run.
    pub(crate) fn existing_site(&self, call: CallId) -> Option<&Site> {
        self.sites[call.index()].get().map(|site| &**site)
    }

    #[inline(always)]
    pub(crate) fn super_site(&self, call: CallId) -> &Site {
        self.sites[call.index()].get_or_init(|| Box::new(Site::new(*self, self.iseq.call(call).clone(), true)))
    }

    /// Itself, then the scopes around it.
    pub fn scopes(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |code| code.parent)
    }

    /// The method, file or class body that it is in.
    pub fn home(self) -> Self {
        self.scopes().last().unwrap_or(self)
    }

    /// The scope that `return` leaves, and how far out it is.
    pub(crate) fn return_scope(self) -> (Level, Self) {
        let mut scopes = (0..).map(Level).zip(self.scopes());
        scopes.find(|(_, code)| !matches!(code.role, Role::Block)).unwrap_or((Level(0), self))
    }
}

impl Code {
    /// Whether it checks its arguments as a method does.
    #[inline(always)]
    pub fn is_lambda(&self) -> bool {
        !matches!(self.role, Role::Block)
    }

    /// Whether it is called on its Proc, and not on `self`.
    #[inline(always)]
    pub(crate) fn runs_on_proc(&self) -> bool {
        !matches!(self.role, Role::Home | Role::ClosureMethod(_))
    }

    /// Whether several arguments reach its one parameter as an Array.
    pub(crate) fn packs_arguments(&self) -> bool {
        self.is_core && self.iseq.params.ambiguous && self.iseq.locals[0] == Some(crate::sym!("packed"))
    }

    /// Whether a lone Array argument is spread over its parameters.
    pub(crate) fn spreads_array(&self) -> bool {
        let params = &self.iseq.params;
        let named = params.required() + params.optional();
        !self.is_lambda() && (named > 1 || named == 1 && (params.rest.is_some() || params.trailing_comma))
    }

    /// As `Proc#arity` and `Method#arity` give it.
    pub fn arity(&self) -> i64 {
        let params = &self.iseq.params;
        let needs_keywords =
            params.keywords.iter().any(|keyword| keyword.default == crate::iseq::KeywordDefault::Required);
        let required = params.required() as i64 + i64::from(needs_keywords);
        let has_optional = params.optional() > 0 || params.takes_keywords() && !needs_keywords;
        match self.role {
            Role::SymbolProc(_) => -2,
            _ if params.rest.is_some() || has_optional && self.is_lambda() => -required - 1,
            _ => required,
        }
    }

    pub(crate) fn label_of(&self, slot: *const Slot) -> Label {
        Label(((slot as usize - self.slots.as_ptr() as usize) / size_of::<Slot>()) as u32)
    }

    pub fn line_at(&self, pc: Label) -> i32 {
        self.iseq.lines.get(pc.index()).map_or(self.iseq.span.first_line, |line| line.number)
    }

    /// Makes each block anew the next time that it is passed.
    pub(super) fn forget_blocks(&self) {
        self.children.iter().for_each(|child| child.set(None));
    }

    pub(crate) fn reset_entry(&self) {
        self.entry.set(interpreter::entry_stub);
        self.unit.set(None);
    }
}
