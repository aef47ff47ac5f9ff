//! Fibers: a native stack each, and one dispatcher that resumes whichever is to run next.

use super::stack::{FiberStack, StackKind, StackPool};
use super::{Thread, Transfer};
use crate::heap::{ClassId, Collection, Gc, Managed, Tracer, Value};
use crate::object::{Hash, Heap, Symbol};
use crate::vm::safepoint::stack_pointer;
use crate::vm::{Backtrace, Error, JumpTarget, Link, Proc, Result, TraceEvents, Vm};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// How far below the stack pointer a suspended function may have put things.
const BELOW_STACK_POINTER: usize = 256;
/// Roughly what a live stack costs, so that abandoned fibers bring on a collection.
const STACK_COST: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum FiberState {
    #[default]
    Created,
    /// The current fiber of its thread.
    Running,
    /// Waiting for a fiber that it has resumed.
    Resuming,
    /// Stopped in `Fiber.yield`.
    Yielded,
    /// Stopped in `transfer`.
    Transferred,
    Terminated,
}

#[derive(Default)]
pub struct Fiber {
    /// `None` for the root fiber of the main thread.
    pub body: Cell<Option<Proc>>,
    pub thread: Cell<Option<Gc<Thread>>>,
    pub state: Cell<FiberState>,
    /// Where `Fiber.yield` goes.
    pub resumer: Cell<Option<Gc<Fiber>>>,
    /// The fiber that it is waiting for, while it is `Resuming`.
    resumed: Cell<Option<Gc<Fiber>>>,
    /// It was killed while `Resuming`, and unwinds when it next runs.
    pub is_doomed: Cell<bool>,
    /// Its waits stop the whole thread, whatever `Fiber.scheduler` is.
    pub is_blocking: Cell<bool>,
    /// What `Fiber[]` reads.
    pub storage: Cell<Option<Hash>>,
    /// What `Thread#[]` reads.
    pub locals: Cell<Option<Hash>>,
    /// Its own `$~` and `$_`.
    pub(crate) specials: [Cell<Value>; 2],
    pub(crate) catch_tags: RefCell<Vec<Value>>,
    pub(crate) recursion: RefCell<foldhash::HashSet<(Symbol, Value, Value)>>,
    /// What it finds when it next runs.
    pub(super) inbox: Cell<Transfer>,
    pub(super) coroutine: RefCell<Option<Coroutine<(), (), (), FiberStack>>>,
    yielder: Cell<*const Yielder<(), ()>>,
    /// From the saved stack pointer to the base; empty while it has no stack.
    pub(super) live_stack: Cell<(usize, usize)>,
    stack_limit: Cell<usize>,
    pub(super) link: Cell<*const Link>,
    error_info: Cell<Value>,
    /// Where its stack came from.
    pool: Cell<Option<Rc<RefCell<StackPool>>>>,
}

impl Managed for Fiber {
    const NAME: &'static str = "Fiber";
    /// A fiber changes only while it runs, and each switch is its barrier.
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.body.get(), self.thread.get()));
        tracer.visit(&[self.storage.get(), self.locals.get()][..]);
        tracer.visit(&self.resumed);
        tracer.visit(&(self.resumer.get(), self.inbox.get()));
        tracer.visit(&self.specials[..]);
        tracer.visit(&self.catch_tags);
        tracer.visit(&self.error_info);
        let (top, base) = self.live_stack.get();
        // SAFETY: that part of its stack is mapped, and its links lie in it.
        unsafe {
            tracer.scan_conservatively(top..base);
            Link::trace_chain(self.link.get(), tracer);
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        self.abandon();
    }
}

impl Fiber {
    /// It has no body and no thread yet.
    pub fn new(heap: &Heap, class: ClassId) -> Gc<Self> {
        Gc::new(heap, class, Self::default())
    }

    /// The fiber at the end of the chain of those that this one has resumed.
    pub fn innermost(this: Gc<Self>) -> Gc<Self> {
        std::iter::successors(Some(this), |fiber| fiber.resumed.get()).last().unwrap_or(this)
    }

    /// Gives up its stack without unwinding it.
    pub(super) fn abandon(&self) {
        self.state.set(FiberState::Terminated);
        self.live_stack.take();
        self.link.set(std::ptr::null());
        // The running fiber's coroutine is with the dispatcher, which calls this when it has ended.
        if let (Some(mut coroutine), Some(pool)) = (self.coroutine.take(), self.pool.take()) {
            // SAFETY: nothing outside a fiber's stack points into it. What its frames own is leaked.
            unsafe { coroutine.force_reset() };
            pool.borrow_mut().give_back(coroutine.into_stack());
        }
    }

    /// Gives it a stack, on which `body` runs when it is first switched to.
    pub(super) fn prepare(this: Gc<Self>, vm: &mut Vm, kind: StackKind, body: impl FnOnce(&mut Vm)) -> Result<()> {
        let take = |vm: &Vm| vm.scheduler.pool.borrow_mut().take(kind);
        // Abandoned fibers may be holding the address space.
        let stack = take(vm).or_else(|_| {
            vm.collect(Collection::Full);
            take(vm)
        })?;
        this.pool.set(Some(vm.scheduler.pool.clone()));
        vm.charge_external(STACK_COST);
        this.live_stack.set((stack.base() - BELOW_STACK_POINTER, stack.base()));
        this.stack_limit.set(stack.soft_limit());
        let vm: *mut Vm = vm;
        let start = move |yielder: &Yielder<(), ()>, ()| {
            this.yielder.set(yielder);
            // SAFETY: only one fiber runs at a time, and the VM outlives them all.
            body(unsafe { &mut *vm });
        };
        // SAFETY: only the main fiber's body borrows anything, and it has ended before the dispatcher returns.
        this.coroutine.replace(Some(unsafe { Coroutine::with_stack_unchecked(stack, start) }));
        Ok(())
    }

    pub fn backtrace(this: Gc<Self>, vm: &Vm, skip: usize, limit: Option<usize>) -> Backtrace {
        let link = if this == vm.scheduler.fiber() { vm.link } else { this.link.get() };
        // SAFETY: it is the innermost link of the fiber.
        unsafe { Backtrace::capture(vm, link, skip, limit) }
    }
}

impl Vm {
    pub(crate) fn run_main_fiber<R>(&mut self, body: impl FnOnce(&mut Vm) -> R) -> R {
        let (main, mut result) = (self.scheduler.fiber(), None);
        if Fiber::prepare(main, self, StackKind::Thread, |vm| result = Some(body(vm))).is_err() {
            crate::heap::out_of_memory("failed to allocate the main thread's stack");
        }
        self.take_up(main);
        loop {
            let fiber = self.scheduler.fiber();
            let mut coroutine = fiber.coroutine.take().expect("a fiber that is switched to has a stack");
            let has_ended = coroutine.resume(()) == CoroutineResult::Return(());
            fiber.coroutine.replace(Some(coroutine));
            if has_ended {
                fiber.abandon();
                if let Some(result) = result.take() {
                    return result;
                }
            }
        }
    }

    /// Makes `next` the fiber that the dispatcher resumes.
    #[inline]
    pub(super) fn take_up(&mut self, next: Gc<Fiber>) {
        self.scheduler.fiber = next;
        self.scheduler.stack_limit = next.stack_limit.get();
        (self.link, self.error_info) = (next.link.get(), next.error_info.get());
        self.alarm.rearm_quickly(self.armed_limit());
    }

    /// Runs `next` until something switches back.
    #[inline(never)]
    pub(super) fn switch_to(&mut self, next: Gc<Fiber>) {
        let current = self.scheduler.fiber();
        if current == next {
            return;
        }
        current.error_info.set(self.error_info);
        current.write_barrier(self);
        self.scheduler.note_position(stack_pointer() - BELOW_STACK_POINTER, self.link);
        self.take_up(next);
        // SAFETY: the yielder is on this fiber's own stack. Suspending saves every register there too.
        unsafe { &*current.yielder.get() }.suspend(());
    }

    /// What unwinds one fiber. The jump that kills a whole thread holds `true`.
    pub fn kill_jump(&self) -> Value {
        self.jump(JumpTarget::Kill, Value::NIL).as_value().unwrap_or_default()
    }

    /// Leaves the current fiber in `state`, runs `next` of the same thread, and answers what is later sent back.
    /// A fiber that has not started takes an Array of arguments. The caller has checked that the switch is allowed.
    pub fn switch_fiber(&mut self, next: Gc<Fiber>, state: FiberState, message: Transfer) -> Result<Value> {
        if next.state.get() == FiberState::Created {
            Fiber::prepare(next, self, StackKind::Fiber, Self::run_fiber)?;
        }
        let current = self.scheduler.fiber();
        current.state.set(state);
        if state == FiberState::Resuming {
            next.resumer.set(Some(current));
            current.resumed.set(Some(next));
        }
        self.hand_to(next, message);
        self.switch_to(next);
        if current.is_doomed.take() {
            current.inbox.set(Transfer::Error(self.kill_jump()));
        }
        let message = current.inbox.take();
        self.report_event(TraceEvents::FIBER_SWITCH, Value::NIL).and_then(|()| message.into_result())
    }

    fn hand_to(&mut self, next: Gc<Fiber>, message: Transfer) {
        next.state.set(FiberState::Running);
        next.resumed.set(None);
        next.inbox.set(message);
        self.scheduler.thread().fiber.set(next);
    }

    /// Calls the current fiber's block with the Array of arguments in its inbox.
    pub(super) fn call_fiber_body(&mut self) -> Result<Value> {
        let fiber = self.scheduler.fiber();
        let arguments = fiber.inbox.replace(Transfer::Value(Value::NIL)).into_result()?;
        let arguments: crate::object::Array = self.convert(arguments)?;
        let values = crate::object::ValueVec::from_slice(self, arguments.as_slice(self));
        let keywords = values
            .last()
            .and_then(|last| last.cast::<crate::object::Hash>())
            .is_some_and(|hash| hash.cell().has_flag(crate::object::Hash::KEYWORDS));
        let body = fiber.body.get().ok_or_else(|| Error::fiber("uninitialized Fiber"))?;
        self.call_proc(body, crate::vm::Args { values: &values, keywords, block: None })
    }

    fn run_fiber(&mut self) {
        let (fiber, thread) = (self.scheduler.fiber(), self.scheduler.thread());
        let result = self.report_event(TraceEvents::FIBER_SWITCH, Value::NIL).and_then(|()| self.call_fiber_body());
        let message = match result.map_err(|error| self.refuse_stray_jump(error)) {
            Ok(value) => Transfer::Value(value),
            // Killing a thread goes on through the fibers that wait for this one.
            Err(error) if error.as_jump().is_some_and(|jump| !jump.value.is_truthy()) => Transfer::Value(Value::NIL),
            Err(error) => Transfer::Error(error.as_value().unwrap_or_default()),
        };
        let next = fiber.resumer.take().unwrap_or_else(|| Fiber::innermost(thread.root));
        self.hand_to(next, message);
        self.take_up(next);
    }
}
