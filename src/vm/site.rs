//! Call sites: polymorphic inline caches, which are also what the JIT knows about a call.

use super::builtin::Builtin;
use super::code::Blueprint;
use super::profile::count;
use super::{Code, Error, Given, IvarCache, Missing, Proc, Result, Seen, Vm};
use crate::heap::{Gc, Trace, Tracer, Value};
use crate::iseq::{CallFlags, CallInfo};
use crate::object::{Body, Class, Hash, Method, Symbol, Visibility};
use crate::sym;
use std::cell::{Cell, OnceCell, RefCell};

const MAX_NAMES: usize = 256;
const MAX_SPLAT_KEYS: usize = 8;
const MAX_BLOCKS: usize = 4;
/// How many split copies may lead to one another.
const MAX_SPLIT_DEPTH: usize = 10;
/// Longer methods are never inlined, so a profile for each caller would be of no use.
const MAX_SPLIT_SIZE: usize = 400;

/// How a call reaches what it calls.
#[derive(Clone, Copy)]
pub enum Route {
    /// The arguments are the parameters.
    Exact(Gc<Code>),
    Code(Gc<Code>),
    Native(&'static Builtin),
    Reader(Symbol),
    Writer(Symbol),
    /// `send`, `__send__` or `public_send`.
    Send {
        is_public: bool,
    },
    ProcCall,
    InstanceExec,
    /// `instance_eval` with a block.
    InstanceEval,
    BlockGiven,
    /// To `method_missing`, which is this code if it is written in Ruby.
    Missing(Missing, Option<Gc<Code>>),
}

/// What a site does for one class of receiver.
pub struct Target {
    pub class: Class,
    pub(super) key: Cell<u64>,
    pub route: Cell<Route>,
    pub method: Cell<Option<Gc<Method>>>,
    /// The caller's `self` has to be checked on each call.
    pub is_protected: Cell<bool>,
    pub hits: Cell<u32>,
    pub seen: Cell<Seen>,
    pub ivar: Cell<IvarCache>,
    next: OnceCell<Box<Target>>,
}

pub struct Site {
    pub code: Gc<Code>,
    pub info: CallInfo,
    pub is_super: bool,
    is_positional: bool,
    first: OnceCell<Box<Target>>,
    /// It has met more classes or blocks than it keeps.
    pub is_megamorphic: Cell<bool>,
    /// It has met more classes than it keeps.
    is_full: Cell<bool>,
    /// The code of the Procs that it has called, and how often.
    blocks: [(Cell<Option<Gc<Code>>>, Cell<u32>); MAX_BLOCKS],
    /// For `send`, a site for each name. They never move.
    named: RefCell<indexmap::IndexMap<(Symbol, bool), Box<Site>, foldhash::fast::RandomState>>,
    /// For `&:name`, a Proc of its own, so that the call inside has its own cache.
    pub symbol_proc: Cell<Option<Proc>>,
    /// The least and the most elements that its splat has had.
    splat_lengths: Cell<Option<(usize, usize)>>,
    /// The keys of its keyword splat, while they have always been the same few Symbols.
    splat_keys: RefCell<SplatKeys>,
    /// The kinds of block argument met.
    pub block_arguments: Cell<BlockArguments>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Default)]
    pub struct BlockArguments: u8 {
        const NIL = 1;
        const PROC = 2;
        /// The one in `symbol_proc`.
        const SYMBOL = 4;
        const OTHER = 8;
    }
}

#[derive(Default)]
enum SplatKeys {
    #[default]
    Unseen,
    Always(Box<[Symbol]>),
    Various,
}

impl Trace for Site {
    fn trace(&self, tracer: &mut Tracer) {
        for target in self.targets() {
            tracer.visit(&(target.class, target.method.get()));
            if let Route::Exact(code) | Route::Code(code) | Route::Missing(_, Some(code)) = target.route.get() {
                tracer.visit(&code);
            }
        }
        self.blocks.iter().for_each(|(code, _)| tracer.visit(code));
        self.named.borrow().values().for_each(|site| tracer.visit(site));
        tracer.visit(&self.symbol_proc);
    }
}

impl Site {
    /// How many classes one site remembers.
    pub const MAX_TARGETS: usize = 16;

    pub(super) fn new(code: Gc<Code>, info: CallInfo, is_super: bool) -> Self {
        let (first, is_megamorphic, is_full, blocks, named, symbol_proc, splat_lengths, splat_keys, block_arguments) =
            Default::default();
        Self {
            is_positional: info.is_positional(),
            code,
            info,
            is_super,
            first,
            is_megamorphic,
            is_full,
            blocks,
            named,
            symbol_proc,
            splat_lengths,
            splat_keys,
            block_arguments,
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        std::iter::successors(self.first.get(), |target| target.next.get()).map(|target| &**target)
    }

    /// The sites that `send` has made here.
    pub fn named_sites(&self) -> impl Iterator<Item = &Site> {
        (0..).map_while(|index| self.named.borrow().get_index(index).map(|(_, site)| self.lend(site)))
    }

    fn lend(&self, named: &Site) -> &Site {
        // SAFETY: a named site is boxed, and dropped only with its owner.
        unsafe { &*std::ptr::from_ref(named) }
    }

    /// The site for `send(name, ...)`, whose arguments are this one's without the first.
    #[inline]
    pub fn named(&self, name: Symbol, is_public: bool) -> Option<&Site> {
        let known = self.named.borrow().get(&(name, is_public)).map(|site| self.lend(site));
        known.or_else(|| self.add_named(name, is_public))
    }

    #[cold]
    fn add_named(&self, name: Symbol, is_public: bool) -> Option<&Site> {
        if self.named.borrow().len() == MAX_NAMES {
            return None;
        }
        let mut info = CallInfo { name, argc: self.info.argc - 1, ..self.info.clone() };
        info.flags.set(CallFlags::FUNCTION, !is_public);
        // A name inside a splat: the rest of the splat still follows.
        if self.info.flags.contains(CallFlags::SPLAT) && self.leading_arguments() == 0 {
            info.argc += 1;
        }
        Some(self.lend(
            self.named.borrow_mut().entry((name, is_public)).or_insert(Box::new(Self::new(self.code, info, false))),
        ))
    }

    /// How many elements its splat has always had.
    pub fn splat_length(&self) -> Option<usize> {
        self.splat_lengths.get().filter(|(least, most)| least == most).map(|(length, _)| length)
    }

    #[inline]
    pub(super) fn note_splat(&self, length: usize) {
        let (least, most) = self.splat_lengths.get().unwrap_or((length, length));
        self.splat_lengths.set(Some((least.min(length), most.max(length))));
    }

    pub fn splat_keys(&self) -> Option<Vec<Symbol>> {
        match &*self.splat_keys.borrow() {
            SplatKeys::Always(keys) => Some(keys.to_vec()),
            SplatKeys::Unseen | SplatKeys::Various => None,
        }
    }

    /// `splat` is the operand, which has not been converted.
    #[inline]
    pub(super) fn note_keyword_splat(&self, splat: Value) {
        let hash =
            splat.cast::<Hash>().filter(|hash| hash.len() <= MAX_SPLAT_KEYS && hash.positions() == (0..hash.len()));
        let keys = hash.map(|hash| hash.iter().map(|(key, _)| key.cast::<Symbol>()));
        let known = &mut *self.splat_keys.borrow_mut();
        match (&*known, keys) {
            (SplatKeys::Unseen, Some(keys)) => {
                *known = keys.collect::<Option<_>>().map_or(SplatKeys::Various, SplatKeys::Always)
            }
            (SplatKeys::Always(same), Some(keys)) => {
                if !keys.eq(same.iter().copied().map(Some)) {
                    *known = SplatKeys::Various;
                }
            }
            _ => *known = SplatKeys::Various,
        }
    }

    /// How many plain positional arguments come first.
    pub fn leading_arguments(&self) -> usize {
        let splats = (self.info.flags & (CallFlags::SPLAT | CallFlags::KEYWORD_SPLAT)).bits().count_ones() as usize;
        usize::from(self.info.argc) - self.info.keywords.len() - splats
    }

    /// The code of the Procs that it has called, and how often.
    pub fn blocks(&self) -> impl Iterator<Item = (Gc<Code>, u32)> {
        self.blocks.iter().map_while(|(code, hits)| Some((code.get()?, hits.get())))
    }

    #[inline(always)]
    pub(super) fn note_block(&self, vm: &Vm, block: Gc<Code>) {
        match self.blocks.iter().find(|(known, _)| known.get().is_none_or(|known| known == block)) {
            Some((known, hits)) => {
                if known.replace(Some(block)).is_none() {
                    self.code.write_barrier(vm);
                }
                count(hits);
            }
            None => self.is_megamorphic.set(true),
        }
    }

    /// `None` if the site has no room for another class.
    #[inline(always)]
    pub fn target(&self, vm: &mut Vm, class: crate::heap::ClassId) -> Result<Option<&Target>> {
        let key = u64::from(class.0) | vm.method_epoch.get();
        match self.targets().find(|target| target.key.get() == key) {
            Some(target) => Ok(Some(target)),
            None if self.is_full_of_others(class) => Ok(None),
            None => self.fill(vm, vm.class(class)),
        }
    }

    #[inline]
    fn is_full_of_others(&self, class: crate::heap::ClassId) -> bool {
        self.is_full.get() && self.targets().all(|target| target.key.get() as u32 != class.0)
    }

    #[inline(never)]
    fn fill(&self, vm: &mut Vm, class: Class) -> Result<Option<&Target>> {
        let target = if let Some(stale) = self.targets().find(|target| target.class == class) {
            stale
        } else if self.targets().count() == Self::MAX_TARGETS {
            self.is_megamorphic.set(true);
            self.is_full.set(true);
            return Ok(None);
        } else {
            let last = self.targets().last().map_or(&self.first, |last| &last.next);
            last.get_or_init(|| Box::new(Target::new(class)))
        };
        self.resolve(vm, target, true)?;
        self.code.write_barrier(vm);
        Ok(Some(target))
    }

    /// Brings a target up to date. One that the site keeps may get a split copy of its method.
    fn resolve(&self, vm: &mut Vm, target: &Target, is_kept: bool) -> Result<()> {
        let (method, missing) = self.look_up(vm, target.class)?;
        let route = match method {
            Some(_) if method == target.method.get() => target.route.get(),
            Some(method) => self.route_to(vm, method, is_kept)?,
            None => {
                let handler = vm.find_method(target.class, sym!("method_missing")).map(|method| method.body.get());
                Route::Missing(missing, if let Some(Body::Code(code)) = handler { Some(code) } else { None })
            }
        };
        if method != target.method.replace(method) {
            target.ivar.take();
        }
        let is_explicit = !self.info.flags.contains(CallFlags::FUNCTION) && !self.is_super;
        target.is_protected.set(is_explicit && method.is_some_and(|method| method.visibility == Visibility::Protected));
        target.route.set(route);
        target.key.set(u64::from(target.class.id.0) | vm.method_epoch.get());
        Ok(())
    }

    /// The method, or else why there is none.
    fn look_up(&self, vm: &mut Vm, class: Class) -> Result<(Option<Gc<Method>>, Missing)> {
        if self.is_super {
            return Ok((vm.super_method(self.code, class, self.info.flags)?, Missing::Super));
        }
        let method = self.code.find_method(vm, class, self.info.name);
        if method.is_some_and(|method| method.visibility == Visibility::Private)
            && !self.info.flags.contains(CallFlags::FUNCTION)
        {
            return Ok((None, Missing::Private));
        }
        Ok((method, if self.info.flags.contains(CallFlags::VARIABLE) { Missing::Variable } else { Missing::Undefined }))
    }

    fn route_to(&self, vm: &mut Vm, method: Gc<Method>, may_split: bool) -> Result<Route> {
        Ok(match vm.body(method)? {
            Body::Code(code) => {
                if self.info.block.is_some() && may_split && !code.iseq.traits.yields && !self.code.is_core {
                    vm.warn_of_unused_block(code)?;
                }
                let code = if may_split { self.split(vm, code) } else { code };
                let is_exact = self.info.is_positional() && code.exact_arity == usize::from(self.info.argc);
                if is_exact { Route::Exact(code) } else { Route::Code(code) }
            }
            Body::Native(builtin) => match (builtin.class, builtin.names[0]) {
                (class, name) if class == sym!("Proc") && name == sym!("call") => Route::ProcCall,
                (class, _) if class != sym!("Kernel") && class != sym!("BasicObject") => Route::Native(builtin),
                (_, name) if name == sym!("send") || name == sym!("__send__") => Route::Send { is_public: false },
                (_, name) if name == sym!("public_send") => Route::Send { is_public: true },
                (_, name) if name == sym!("instance_exec") => Route::InstanceExec,
                (_, name) if name == sym!("instance_eval") && self.info.argc == 0 => Route::InstanceEval,
                (_, name) if name == sym!("block_given?") => Route::BlockGiven,
                _ => Route::Native(builtin),
            },
            Body::Reader(name) => Route::Reader(name),
            Body::Writer(name) => Route::Writer(name),
            Body::Core(_) | Body::Inherited | Body::Undefined => Route::Missing(Missing::Undefined, None),
        })
    }

    /// Gives this site its own copy of a method that yields to the site's block, or is a dispatcher of the core library.
    /// Otherwise every caller of `each` would share one profile.
    fn split(&self, vm: &Vm, callee: Gc<Code>) -> Gc<Code> {
        let passes_block =
            self.info.block.is_some() || self.info.flags.contains(CallFlags::BLOCK_ARGUMENT) || self.is_super;
        let is_wanted = callee.is_core || passes_block && callee.iseq.traits.yields;
        let mut owners = std::iter::successors(Some(self.code), |code| code.split_for).enumerate();
        // The core library's iterators nest in one another; a user's method that reaches itself is recursive.
        let repeats = |code: Gc<Code>| !callee.is_core && std::rc::Rc::ptr_eq(&code.home().iseq, &callee.iseq);
        if !is_wanted
            || callee.slots.len() > MAX_SPLIT_SIZE
            || owners.any(|(depth, code)| depth == MAX_SPLIT_DEPTH || repeats(code))
        {
            return callee;
        }
        Blueprint { split_for: Some(self.code), ..callee.blueprint() }.build(vm)
    }

    /// Makes the call. `operands` are those after the receiver, without a block argument.
    #[inline]
    pub fn call(
        &self,
        vm: &mut Vm,
        caller: Caller,
        receiver: Value,
        operands: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        if self.is_full.get()
            && self.is_positional
            && let Some(code) = self.public_code(vm, receiver)
        {
            return vm.invoke_positional(code, receiver, operands, block);
        }
        match self.positional_target(vm, receiver) {
            Some(target) => target.call_positional(vm, || self, caller, receiver, operands, block),
            None => self.call_generally(vm, caller, receiver, operands, block),
        }
    }

    #[inline(never)]
    fn call_generally(
        &self,
        vm: &mut Vm,
        caller: Caller,
        receiver: Value,
        operands: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        vm.with_given(self, operands, block, |vm, given| self.dispatch(vm, caller, receiver, given))
    }

    /// The usual case of a site that has met too many classes to search them.
    #[inline]
    fn public_code(&self, vm: &Vm, receiver: Value) -> Option<Gc<Code>> {
        let method = vm.find_method(receiver.class_id(), self.info.name)?;
        let is_allowed = method.visibility == Visibility::Public || self.info.flags.contains(CallFlags::FUNCTION);
        match method.body.get() {
            Body::Code(code) if is_allowed && !self.is_super && self.code.refinements.get().is_none() => Some(code),
            _ => None,
        }
    }

    /// A target that is up to date, and that [`Target::call_positional`] may be used with.
    #[inline(always)]
    pub(super) fn positional_target(&self, vm: &Vm, receiver: Value) -> Option<&Target> {
        let key = u64::from(receiver.class_id().0) | vm.method_epoch.get();
        let target = self.targets().find(|target| target.key.get() == key)?;
        (self.is_positional && !target.is_protected.get() && target.hits.get() > 0).then_some(target)
    }

    fn dispatch(&self, vm: &mut Vm, caller: Caller, receiver: Value, given: Given) -> Result<Value> {
        let passing;
        let target = match self.target(vm, receiver.class_id())? {
            Some(target) => target,
            None => {
                passing = Target::new(vm.dispatch_class(receiver));
                self.resolve(vm, &passing, false)?;
                &passing
            }
        };
        count(&target.hits);
        target.class.instance_kind.set(receiver.kind());
        if target.is_protected.get()
            && !target.method.get().is_some_and(|method| vm.is_a(caller.this, method.owner.real()))
        {
            return vm.call_method_missing(receiver, self.info.name, Missing::Protected, given);
        }
        match (target.route.get(), given.positional, given.keywords.is_none()) {
            (Route::Exact(code) | Route::Code(code), ..) => vm.invoke(code, receiver, given),
            (Route::Native(builtin), ..) if builtin.uses_frame && caller.is_compiled => {
                Err(vm.defer(builtin, receiver, given))
            }
            (Route::Native(builtin), arguments, _) => {
                let result = vm.with_args(&[], given, |vm, args| vm.call_builtin(builtin, receiver, args))?;
                target.note(Seen::call(receiver, arguments.first().copied().unwrap_or_default(), result));
                Ok(result)
            }
            (Route::Reader(name), [], true) => Ok(IvarCache::get(&target.ivar, &target.seen, vm, receiver, name)),
            (Route::Writer(name), &[value], true) => {
                IvarCache::set(&target.ivar, &target.seen, vm, receiver, name, value).map(|()| value)
            }
            (Route::Send { is_public }, [name, positional @ ..], _)
                if let Some(symbol) =
                    name.cast().or_else(|| Some(name.cast::<crate::object::Str>()?.to_symbol(vm)))
                    && let Some(site) = self.named(symbol, is_public) =>
            {
                target.note(Seen::call(receiver, *name, Value::NIL));
                // `public_send` calls no protected method, whoever the caller is.
                site.dispatch(vm, Caller { this: Value::UNDEFINED, ..caller }, receiver, Given { positional, ..given })
            }
            (Route::ProcCall, ..) if let Some(closure) = receiver.cast::<Proc>() => {
                self.note_block(vm, closure.code());
                vm.call_closure(closure, given)
            }
            (route @ (Route::InstanceExec | Route::InstanceEval), positional, _) if let Some(block) = given.block => {
                let positional =
                    if matches!(route, Route::InstanceEval) { std::slice::from_ref(&receiver) } else { positional };
                self.note_block(vm, block.code());
                vm.call_closure(
                    block.with_self(vm, receiver, super::Definee::Singleton),
                    Given { block: None, positional, ..given },
                )
            }
            (Route::BlockGiven | Route::InstanceEval, ..)
                if caller.is_compiled
                    && let Some(Body::Native(builtin)) = target.body() =>
            {
                Err(vm.defer(builtin, receiver, given))
            }
            (Route::Missing(missing, _), ..) => {
                let name = self.code.method.filter(|_| self.is_super).map_or(self.info.name, |method| method.name);
                vm.call_method_missing(receiver, name, missing, given)
            }
            _ => match target.method.get() {
                Some(method) => vm.call_method_given(method, receiver, given),
                None => Err(Error::runtime("call of a method that is not there")),
            },
        }
    }

    /// The block that `&value` stands for.
    #[inline]
    pub fn block_argument(&self, vm: &mut Vm, value: Value) -> Result<Option<Proc>> {
        let is_cached =
            |closure: &Proc| matches!(closure.code().role, super::Role::SymbolProc(name) if name.value() == value);
        let (kind, block) = if value.is_nil() {
            (BlockArguments::NIL, None)
        } else if let Some(closure) = value.cast() {
            (BlockArguments::PROC, Some(closure))
        } else if let Some(name) =
            value.cast().filter(|_| !vm.is_redefined(crate::heap::ClassId::SYMBOL, sym!("to_proc")))
            && self.symbol_proc.get().is_none_or(|closure| is_cached(&closure))
        {
            if self.symbol_proc.get().is_none() {
                let closure = vm.new_symbol_proc(name);
                self.symbol_proc
                    .set(Some(self.code.refinements.get().map_or(closure, |active| closure.refined(vm, active))));
                self.code.write_barrier(vm);
            }
            (BlockArguments::SYMBOL, self.symbol_proc.get())
        } else {
            let value = vm.refined_to_proc(self.code, value)?;
            (BlockArguments::OTHER, Some(vm.to_proc(value)?))
        };
        self.block_arguments.set(self.block_arguments.get() | kind);
        Ok(block)
    }

    /// `yield`
    #[inline(always)]
    pub fn call_block(&self, vm: &mut Vm, block: Option<Proc>, operands: &[Value]) -> Result<Value> {
        let block = block.ok_or_else(Error::no_block)?;
        self.note_block(vm, block.code());
        if self.is_positional {
            return vm.invoke_positional(block.code(), block.value(), operands, None);
        }
        self.call_block_generally(vm, block, operands)
    }

    #[inline(never)]
    fn call_block_generally(&self, vm: &mut Vm, block: Proc, operands: &[Value]) -> Result<Value> {
        vm.with_given(self, operands, None, |vm, given| vm.invoke(block.code(), block.value(), given))
    }
}

/// What a call needs to know of the frame that makes it.
#[derive(Clone, Copy)]
pub struct Caller {
    pub this: Value,
    pub is_compiled: bool,
}

impl Target {
    fn new(class: Class) -> Self {
        let (key, method, is_protected, hits, seen, ivar, next) = Default::default();
        Self { class, key, route: Cell::new(Route::ProcCall), method, is_protected, hits, seen, ivar, next }
    }

    /// The quick routes, for a site whose arguments are all plain.
    #[inline(always)]
    pub(super) fn call_positional<'a>(
        &self,
        vm: &mut Vm,
        site: impl Fn() -> &'a Site,
        caller: Caller,
        receiver: Value,
        arguments: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        // By reference, so that each arm loads just what it needs.
        // SAFETY: an arm copies that before it does anything that could change the route.
        match *unsafe { &*self.route.as_ptr() } {
            Route::Exact(code) => {
                count(&self.hits);
                // SAFETY: the route says that the arguments are the parameters.
                unsafe { vm.enter(code, receiver, block, arguments.as_ptr(), 0) }
            }
            Route::Reader(name) if arguments.is_empty() => {
                count(&self.hits);
                Ok(IvarCache::get(&self.ivar, &self.seen, vm, receiver, name))
            }
            Route::Native(builtin) if !(caller.is_compiled && builtin.uses_frame) => {
                count(&self.hits);
                let result = vm.call_builtin(builtin, receiver, super::Args::new(arguments).with_block(block))?;
                self.note(Seen::call(receiver, arguments.first().copied().unwrap_or_default(), result));
                Ok(result)
            }
            _ => self.call_less_quickly(vm, site(), caller, receiver, arguments, block),
        }
    }

    #[inline(never)]
    fn call_less_quickly(
        &self,
        vm: &mut Vm,
        site: &Site,
        caller: Caller,
        receiver: Value,
        arguments: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        match (self.route.get(), receiver.cast::<Proc>()) {
            (Route::Code(code), _) => {
                count(&self.hits);
                vm.invoke_positional(code, receiver, arguments, block)
            }
            (Route::ProcCall, Some(closure)) if block.is_none() => {
                count(&self.hits);
                site.call_block(vm, Some(closure), arguments)
            }
            (Route::Send { is_public }, _)
                if let [name, rest @ ..] = arguments
                    && let Some(named) = name.cast().and_then(|name| site.named(name, is_public)) =>
            {
                count(&self.hits);
                self.note(Seen::operands(super::Types::empty(), super::Types::SYMBOL));
                named.call(vm, Caller { this: Value::UNDEFINED, ..caller }, receiver, rest, block)
            }
            _ => site.dispatch(
                vm,
                caller,
                receiver,
                Given { positional: arguments, keywords: super::GivenKeywords::None, block },
            ),
        }
    }

    fn body(&self) -> Option<Body> {
        self.method.get().map(|method| method.body.get())
    }

    #[inline(always)]
    pub(super) fn note(&self, seen: Seen) {
        self.seen.set(self.seen.get() | seen);
    }
}
