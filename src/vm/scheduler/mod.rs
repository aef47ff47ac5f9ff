//! Fibers and threads. All of a VM's Ruby code runs on one native thread, as it would under CRuby's global lock.

mod fiber;
mod stack;
mod thread;

pub use fiber::{Fiber, FiberState};
pub use thread::{Thread, ThreadState, Wait};

use super::{Error, Hook, Link, Result, Vm};
use crate::heap::{Alarm, ClassId, Gc, Request, Trace, Tracer, Value};
use crate::object::Heap;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

const TIME_SLICE: Duration = Duration::from_millis(10);

/// What one fiber sends to another.
#[derive(Clone, Copy)]
pub enum Transfer {
    Value(Value),
    /// An exception or a jump, to unwind with as it is.
    Error(Value),
}

impl Default for Transfer {
    fn default() -> Self {
        Self::Value(Value::NIL)
    }
}

impl Transfer {
    pub fn into_result(self) -> Result<Value> {
        match self {
            Self::Error(error) if let Some(cell) = error.cell() => Err(Error::unwinding(cell)),
            Self::Value(value) | Self::Error(value) => Ok(value),
        }
    }
}

impl Trace for Transfer {
    fn trace(&self, tracer: &mut Tracer) {
        let (Self::Value(value) | Self::Error(value)) = self;
        tracer.visit(value);
    }
}

/// `(vm, interrupt, is_blocking)`: whether the running thread takes this interrupt now.
pub type InterruptFilter = fn(&Vm, Value, bool) -> bool;

pub struct Scheduler {
    fiber: Gc<Fiber>,
    thread: Gc<Thread>,
    /// Of the running fiber.
    pub(super) stack_limit: usize,
    /// Those alive, the main one first.
    threads: Vec<Gc<Thread>>,
    queue: VecDeque<Gc<Thread>>,
    /// Runs in a thread whose outcome is settled, before others see that it has ended.
    pub thread_exit_hook: Option<Hook>,
    pub admits_interrupt: Option<InterruptFilter>,
    pub ignores_deadlock: bool,
    pool: Rc<RefCell<stack::StackPool>>,
    /// Dropping it stops the native thread that ends time slices.
    timer: Option<mpsc::Sender<()>>,
    deferred_polls: u32,
    signal_wakeups: u64,
}

impl Scheduler {
    /// The main thread and its fiber have no class until the core library gives them one.
    pub(super) fn new(heap: &Heap) -> Self {
        let thread = Thread::new(heap, ClassId::HIDDEN, ClassId::HIDDEN);
        thread.state.set(ThreadState::Runnable);
        Self {
            fiber: thread.root,
            thread,
            stack_limit: 0,
            threads: vec![thread],
            queue: VecDeque::new(),
            thread_exit_hook: None,
            admits_interrupt: None,
            ignores_deadlock: false,
            pool: Rc::default(),
            timer: None,
            deferred_polls: 0,
            signal_wakeups: 0,
        }
    }

    #[inline(always)]
    pub fn fiber(&self) -> Gc<Fiber> {
        self.fiber
    }

    #[inline(always)]
    pub fn thread(&self) -> Gc<Thread> {
        self.thread
    }

    pub fn main_thread(&self) -> Gc<Thread> {
        self.threads[0]
    }

    pub fn threads(&self) -> &[Gc<Thread>] {
        &self.threads
    }

    /// Tells the collector how much of the running fiber's stack is in use.
    pub(super) fn note_position(&self, stack_pointer: usize, link: *const Link) {
        self.fiber.live_stack.set((stack_pointer, self.fiber.live_stack.get().1));
        self.fiber.link.set(link);
    }

    fn start_timer(&mut self, alarm: Arc<Alarm>) {
        if self.timer.is_some() {
            return;
        }
        let (timer, stopped) = mpsc::channel();
        let tick = move || {
            while stopped.recv_timeout(TIME_SLICE) == Err(mpsc::RecvTimeoutError::Timeout) {
                alarm.request(Request::PREEMPT);
            }
        };
        self.timer = std::thread::Builder::new().stack_size(64 << 10).spawn(tick).ok().map(|_| timer);
    }
}

impl Trace for Scheduler {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.threads);
        tracer.visit(&self.fiber);
        // It may be old, and no barrier covers its stack while it runs.
        crate::heap::Managed::trace(&*self.fiber, tracer);
    }
}
