//! Call sites: polymorphic inline caches, which are also what the JIT knows about a call.

mod dispatch;
mod resolution;
mod splitting;

pub use dispatch::Caller;

use super::builtin::Builtin;
use super::profile::count;
use super::{Code, IvarCache, Missing, Proc, Seen, Vm};
use crate::heap::{Gc, Trace, Tracer, Value};
use crate::iseq::{CallFlags, CallInfo};
use crate::object::{Class, Hash, Method, Symbol};
use std::cell::{Cell, OnceCell, RefCell};

const MAX_NAMES: usize = 256;
const MAX_SPLAT_KEYS: usize = 8;
const MAX_BLOCKS: usize = 4;
/// How a call reaches what it calls.
#[derive(Clone, Copy)]
pub enum Route {
    /// The arguments are the parameters.
    Exact(Gc<Code>),
    Code(Gc<Code>),
    /// To code of which the site will get its own copy, once that is worth its memory.
    Shared(Gc<Code>),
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

/// By name, and by whether it is for `public_send`.
type NamedSites = indexmap::IndexMap<(Symbol, bool), Box<Site>, foldhash::fast::RandomState>;

type CalledBlock = (Cell<Option<Gc<Code>>>, Cell<u32>);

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
    /// The kinds of block argument met.
    pub block_arguments: Cell<BlockArguments>,
    extras: OnceCell<Box<Extras>>,
}

/// What few sites need.
#[derive(Default)]
struct Extras {
    /// The code of the Procs that it has called, and how often.
    blocks: [CalledBlock; MAX_BLOCKS],
    /// For `send`, a site for each name. They never move.
    named: RefCell<NamedSites>,
    /// For `&:name`, a Proc of its own, so that the call inside has its own cache.
    symbol_proc: Cell<Option<Proc>>,
    /// The least and the most elements that its splat has had.
    splat_lengths: Cell<Option<(usize, usize)>>,
    /// The keys of its keyword splat, while they have always been the same few Symbols.
    splat_keys: RefCell<SplatKeys>,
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
            tracer.visit(&target.ivar);
            if let Route::Exact(code) | Route::Code(code) | Route::Shared(code) | Route::Missing(_, Some(code)) =
                target.route.get()
            {
                tracer.visit(&code);
            }
        }
        tracer.visit(&self.info.name);
        if let Some(extras) = self.extras.get() {
            extras.blocks.iter().for_each(|(code, _)| tracer.visit(code));
            extras.named.borrow().values().for_each(|site| tracer.visit(site));
            tracer.visit(&extras.symbol_proc);
            if let SplatKeys::Always(keys) = &*extras.splat_keys.borrow() {
                tracer.visit(keys);
            }
        }
    }
}

impl Site {
    /// How many classes one site remembers.
    pub const MAX_TARGETS: usize = 16;

    pub(super) fn new(code: Gc<Code>, info: CallInfo, is_super: bool) -> Self {
        let (first, is_megamorphic, is_full, block_arguments, extras) = Default::default();
        let is_positional = info.is_positional();
        Self { code, info, is_super, is_positional, first, is_megamorphic, is_full, block_arguments, extras }
    }

    #[inline(always)]
    fn extras(&self) -> &Extras {
        self.extras.get_or_init(Box::default)
    }

    pub fn symbol_proc(&self) -> Option<Proc> {
        self.extras.get()?.symbol_proc.get()
    }

    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        std::iter::successors(self.first.get(), |target| target.next.get()).map(|target| &**target)
    }

    /// The sites that `send` has made here.
    pub fn named_sites(&self) -> impl Iterator<Item = &Site> {
        (0..).map_while(|index| self.extras().named.borrow().get_index(index).map(|(_, site)| self.lend(site)))
    }

    fn lend(&self, named: &Site) -> &Site {
        // SAFETY: a named site is boxed, and dropped only with its owner.
        unsafe { &*std::ptr::from_ref(named) }
    }

    /// The site for `send(name, ...)`, whose arguments are this one's without the first.
    #[inline]
    pub fn named(&self, name: Symbol, is_public: bool) -> Option<&Site> {
        let known = self.extras().named.borrow().get(&(name, is_public)).map(|site| self.lend(site));
        known.or_else(|| self.add_named(name, is_public))
    }

    #[cold]
    fn add_named(&self, name: Symbol, is_public: bool) -> Option<&Site> {
        if self.extras().named.borrow().len() == MAX_NAMES {
            return None;
        }
        let mut info = CallInfo { name, argc: self.info.argc - 1, ..self.info.clone() };
        info.flags.set(CallFlags::FUNCTION, !is_public);
        // A name inside a splat: the rest of the splat still follows.
        if self.info.flags.contains(CallFlags::SPLAT) && self.leading_arguments() == 0 {
            info.argc += 1;
        }
        Some(
            self.lend(
                self.extras()
                    .named
                    .borrow_mut()
                    .entry((name, is_public))
                    .or_insert(Box::new(Self::new(self.code, info, false))),
            ),
        )
    }

    /// How many elements its splat has always had.
    pub fn splat_length(&self) -> Option<usize> {
        self.extras().splat_lengths.get().filter(|(least, most)| least == most).map(|(length, _)| length)
    }

    #[inline]
    pub(super) fn note_splat(&self, length: usize) {
        let (least, most) = self.extras().splat_lengths.get().unwrap_or((length, length));
        self.extras().splat_lengths.set(Some((least.min(length), most.max(length))));
    }

    pub fn splat_keys(&self) -> Option<Vec<Symbol>> {
        match &*self.extras().splat_keys.borrow() {
            SplatKeys::Always(keys) => Some(keys.to_vec()),
            SplatKeys::Unseen | SplatKeys::Various => None,
        }
    }

    /// `splat` is the operand, which has not been converted, or the flagged Hash at the end of a plain splat.
    #[inline]
    pub(super) fn note_keyword_splat(&self, splat: Value) {
        let hash =
            splat.cast::<Hash>().filter(|hash| hash.len() <= MAX_SPLAT_KEYS && hash.positions() == (0..hash.len()));
        let keys = hash.map(|hash| hash.iter().map(|(key, _)| key.cast::<Symbol>()));
        let known = &mut *self.extras().splat_keys.borrow_mut();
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
        self.extras().blocks.iter().map_while(|(code, hits)| Some((code.get()?, hits.get())))
    }

    #[inline(always)]
    pub(super) fn note_block(&self, vm: &Vm, block: Gc<Code>) {
        match self.extras().blocks.iter().find(|(known, _)| known.get().is_none_or(|known| known == block)) {
            Some((known, hits)) => {
                if known.replace(Some(block)).is_none() {
                    self.code.write_barrier(vm);
                }
                count(hits);
            }
            None => self.is_megamorphic.set(true),
        }
    }
}

impl Target {
    fn new(class: Class) -> Self {
        let (key, method, is_protected, hits, seen, ivar, next) = Default::default();
        Self { class, key, route: Cell::new(Route::ProcCall), method, is_protected, hits, seen, ivar, next }
    }
}
