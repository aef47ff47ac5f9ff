//! The virtual machine: code and its caches, calls, the interpreter, unwinding, fibers and threads.
//!
//! A Ruby call is a native call. An interpreted frame, with its locals and operands, is a local variable of the Rust
//! function that runs it, so a fiber needs one stack and the collector's scan of that stack finds everything.

mod arguments;
mod backtrace;
pub mod builtin;
mod call;
mod closure;
mod code;
mod constants;
mod convert;
mod core_library;
mod core_methods;
mod definitions;
mod error;
mod eval;
mod exceptions;
mod frame;
mod globals;
mod hashing;
mod interpreter;
mod ivar_cache;
mod literals;
mod profile;
mod refinements;
mod safepoint;
pub mod scheduler;
mod site;
mod tracing;
mod unused_block;
mod unwind;
mod variables;

pub use arguments::{Given, GivenKeywords};
pub use backtrace::{Backtrace, Location};
pub use call::{Args, Missing};
pub use closure::{Definee, Env, Proc};
pub use code::{Code, Cref, DefaultVisibility, EntryFn, LoadedScript, MethodContext, Role};
pub use constants::Lookup;
pub use core_library::{CORE_SOURCES, CoreDefinition, CoreSource};
pub use error::{Error, Jump, JumpTarget, Result};
pub use eval::Scope;
pub use frame::{Activation, CompiledSite, Frame, Link};
pub use globals::Global;
pub use hashing::{HashEntry, mix_hash};
pub(crate) use interpreter::REGISTER_ARGUMENTS;
pub use interpreter::{Handoff, Resume, operators};
pub use ivar_cache::IvarCache;
pub use profile::{Seen, Slot, Types};
pub use refinements::Refinements;
pub use safepoint::Tier;
pub use site::{BlockArguments, Caller, Route, Site, Target};
pub use tracing::{Occurrence, TraceEvents};

use crate::heap::{Gc, Tracer, Value};
use crate::object::{Heap, Symbol, Table};
use std::marker::PhantomPinned;
use std::rc::Rc;

pub type Hook = fn(&mut Vm) -> Result<()>;

pub struct Vm {
    heap: Heap,
    /// The innermost frame of the running fiber.
    pub(crate) link: *const Link,
    /// What a function that returned the sentinel is unwinding with.
    pub(crate) pending: Option<Value>,
    /// Where compiled code last found a key.
    pub(crate) last_hash_position: std::cell::Cell<crate::object::Position>,
    pub(crate) handoff: Handoff,
    /// `$!`
    pub(crate) error_info: Value,
    pub scheduler: scheduler::Scheduler,
    pub main_object: Value,
    /// `$VERBOSE`
    pub verbose: Value,
    pub deprecation_warnings: bool,
    /// What `--enable` or `--disable=frozen-string-literal` asked for.
    pub frozen_string_literal: Option<bool>,
    /// Whether String literals remember where they were written.
    pub debugs_string_literals: bool,
    /// Whether the program has called `refine`.
    pub has_refinements: bool,
    /// Run last first.
    pub at_exit: Vec<Proc>,
    pub exit_hooks: Vec<Hook>,
    /// Run on the main thread after `Request::SIGNAL`.
    pub signal_hook: Option<Hook>,
    /// Run after `Request::FINALIZE`.
    pub finalize_hook: Option<Hook>,
    trace_hook: Option<tracing::TraceHook>,
    pub collector: safepoint::CollectorSettings,
    pub tier: Option<Rc<dyn Tier>>,
    /// Calls before an ISeq is first offered to the tier.
    pub(crate) call_threshold: u32,
    missing: Missing,
    globals: Table<Gc<Global>>,
    /// Weak in a full collection, since their call sites keep classes alive.
    symbol_procs: std::cell::RefCell<foldhash::HashMap<Symbol, Proc>>,
    library: core_library::Registry,
    /// Compiled code and other fibers reach the VM by its address, so a `&mut Vm` must not be taken to be unique.
    _aliased: PhantomPinned,
}

impl std::ops::Deref for Vm {
    type Target = Heap;
    #[inline(always)]
    fn deref(&self) -> &Heap {
        &self.heap
    }
}

impl Vm {
    /// Makes a VM, and runs `body` on its main thread once the core library is loaded. The VM is handed back, because a
    /// process that is about to exit has no need to take it apart.
    pub fn run<R>(body: impl FnOnce(&mut Vm) -> R) -> (R, Box<Vm>) {
        let heap = Heap::default();
        let mut vm = Box::new(Self {
            link: std::ptr::null(),
            pending: None,
            last_hash_position: crate::object::Position(0).into(),
            handoff: Handoff::default(),
            error_info: Value::NIL,
            scheduler: scheduler::Scheduler::new(&heap),
            main_object: heap.plain_object(heap.object_class()).value(),
            verbose: Value::FALSE,
            deprecation_warnings: false,
            frozen_string_literal: None,
            debugs_string_literals: false,
            has_refinements: false,
            at_exit: Vec::new(),
            exit_hooks: Vec::new(),
            signal_hook: None,
            finalize_hook: None,
            trace_hook: None,
            collector: safepoint::CollectorSettings::default(),
            tier: None,
            call_threshold: u32::MAX,
            missing: Missing::Undefined,
            globals: Table::default(),
            symbol_procs: Default::default(),
            library: core_library::Registry::default(),
            heap,
            _aliased: PhantomPinned,
        });
        let result = vm.run_main_fiber(|vm| {
            if let Err(error) = vm.load_core() {
                panic!("the core library does not load: {}", vm.summarize(error));
            }
            body(vm)
        });
        (result, vm)
    }

    fn trace_roots(&self, tracer: &mut Tracer) {
        self.heap.trace_roots(tracer);
        tracer.visit(&[self.error_info, self.main_object, self.verbose][..]);
        tracer.visit(&self.pending);
        tracer.visit(&self.at_exit);
        tracer.visit(&self.scheduler);
        self.globals.iter().for_each(|(&name, &global)| tracer.visit(&(name, global)));
        if !tracer.is_full() {
            self.symbol_procs.borrow().values().for_each(|closure| tracer.visit(closure));
        }
    }
}
