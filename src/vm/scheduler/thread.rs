//! Threads: scheduled one at a time on fibers' stacks, preempted at safepoints, and parked while they wait.

use super::stack::StackKind;
use super::{Fiber, FiberState, Transfer};
use crate::heap::{ClassId, Gc, Managed, Request, Tracer, Value};
use crate::object::{Array, Hash, Heap};
use crate::sym;
use crate::vm::{Error, JumpTarget, Proc, Result, TraceEvents, Vm};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The core library is not preempted, unless it has gone this many polls without reaching the user's code.
const MAX_DEFERRED_POLLS: u32 = 10_000;
/// A signal that lands on another native thread does not end the wait, so it is never longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThreadState {
    Unstarted,
    /// Running, or in the queue to.
    Runnable,
    Waiting,
    Dead,
}

pub struct Thread {
    pub root: Gc<Fiber>,
    pub fiber: Cell<Gc<Fiber>>,
    pub state: Cell<ThreadState>,
    /// How it ended. A killed thread has the value `nil`.
    pub outcome: Cell<Option<Transfer>>,
    pub is_dying: Cell<bool>,
    /// It is running a signal's handler.
    pub is_in_trap: Cell<bool>,
    /// Exceptions, and the jump that kills, which it has yet to notice.
    pub interrupts: RefCell<VecDeque<Value>>,
    /// Woken when it ends.
    pub joiners: RefCell<Vec<Gc<Fiber>>>,
    /// The Mutexes that its fibers hold.
    pub locks: RefCell<Vec<Value>>,
    /// Those of `Thread.handle_interrupt`, innermost last.
    pub masks: RefCell<Vec<Hash>>,
    /// What `thread_variable_get` reads.
    pub variables: Cell<Option<Hash>>,
    deadline: Cell<Option<Instant>>,
    descriptors: RefCell<Vec<libc::pollfd>>,
    /// Only another thread can end its wait, so it counts towards a deadlock.
    needs_another: Cell<bool>,
}

impl Managed for Thread {
    const NAME: &'static str = "Thread";

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.root, self.fiber.get()));
        tracer.visit(&self.outcome);
        tracer.visit(&self.interrupts);
        tracer.visit(&self.joiners);
        tracer.visit(&self.locks);
        tracer.visit(&self.masks);
        tracer.visit(&self.variables);
    }
}

impl Thread {
    /// One that has not started, with its root fiber.
    pub fn new(heap: &Heap, class: ClassId, fiber_class: ClassId) -> Gc<Self> {
        let root = Fiber::new(heap, fiber_class);
        let thread = Self {
            root,
            fiber: Cell::new(root),
            state: Cell::new(ThreadState::Unstarted),
            outcome: Cell::default(),
            is_dying: Cell::default(),
            is_in_trap: Cell::default(),
            interrupts: RefCell::default(),
            joiners: RefCell::default(),
            locks: RefCell::default(),
            masks: RefCell::default(),
            variables: Cell::default(),
            deadline: Cell::default(),
            descriptors: RefCell::default(),
            needs_another: Cell::default(),
        };
        let thread = Gc::new(heap, class, thread);
        root.thread.set(Some(thread));
        root.state.set(FiberState::Running);
        root.is_blocking.set(true);
        thread
    }

    pub fn waits_forever(&self) -> bool {
        self.state.get() == ThreadState::Waiting && self.deadline.get().is_none()
    }
}

/// What ends a wait, besides [`Vm::wake`] and an interrupt.
#[derive(Clone, Copy)]
pub enum Wait {
    Until(Instant),
    Forever,
    /// As `Forever`, and a deadlock if every thread does so.
    ForAnotherThread,
}

impl Vm {
    pub fn is_single_threaded(&self) -> bool {
        self.scheduler.threads.len() == 1
    }

    /// Queues a thread that has not started, to call `body`.
    pub fn start_thread(&mut self, thread: Gc<Thread>, body: Proc, arguments: Array) -> Result<()> {
        let root = thread.root;
        root.write_barrier(self);
        root.body.set(Some(body));
        root.inbox.set(Transfer::Value(arguments.value()));
        Fiber::prepare(root, self, StackKind::Thread, Self::run_thread)
            .map_err(|_| Error::thread("can't create Thread: out of memory"))?;
        thread.state.set(ThreadState::Runnable);
        self.scheduler.threads.push(thread);
        self.scheduler.queue.push_back(thread);
        let alarm = self.alarm.clone();
        self.scheduler.start_timer(alarm);
        Ok(())
    }

    fn run_thread(&mut self) {
        let thread = self.scheduler.thread();
        let started = self.report_event(TraceEvents::THREAD_BEGIN, Value::NIL).and_then(|()| self.handle_interrupts());
        let result = started.and_then(|()| self.call_fiber_body());
        let result = result.and_then(|value| self.report_event(TraceEvents::THREAD_END, Value::NIL).map(|()| value));
        thread.outcome.set(Some(match result.map_err(|error| self.refuse_stray_jump(error)) {
            Ok(value) => Transfer::Value(value),
            Err(error) if error.as_jump().is_some() => Transfer::Value(Value::NIL),
            Err(error) => Transfer::Error(error.as_value().unwrap_or_default()),
        }));
        if let Some(hook) = self.scheduler.thread_exit_hook {
            // The thread's outcome is settled, so there is nobody to tell of a failure here.
            drop(hook(self));
        }
        thread.state.set(ThreadState::Dead);
        self.scheduler.threads.retain(|&other| other != thread);
        thread.joiners.take().iter().filter_map(|joiner| joiner.thread.get()).for_each(|joiner| self.wake(joiner));
        let next = self.next_thread();
        self.scheduler.thread = next;
        self.take_up(next.fiber.get());
    }

    /// Ends a thread's wait, if it is waiting.
    pub fn wake(&mut self, thread: Gc<Thread>) {
        if thread.state.get() == ThreadState::Waiting {
            thread.state.set(ThreadState::Runnable);
            self.scheduler.queue.push_back(thread);
        }
    }

    fn wake_for_signal(&mut self) {
        self.scheduler.signal_wakeups += 1;
        self.wake(self.scheduler.main_thread());
    }

    /// Makes a thread raise an exception at its next safepoint.
    pub fn interrupt(&mut self, thread: Gc<Thread>, exception: Value) {
        thread.interrupts.borrow_mut().push_back(exception);
        self.wake(thread);
        if thread == self.scheduler.thread() {
            self.alarm.request(Request::INTERRUPT);
        }
    }

    pub fn kill_thread(&mut self, thread: Gc<Thread>) {
        if thread.state.get() != ThreadState::Dead && !thread.is_dying.get() {
            self.interrupt(thread, self.jump(JumpTarget::Kill, Value::TRUE).as_value().unwrap_or_default());
        }
    }

    /// Runs signal handlers if this is the main thread, and raises what other threads have sent to this one.
    pub fn handle_interrupts(&mut self) -> Result<()> {
        self.handle_interrupts_while(false)
    }

    fn handle_interrupts_while(&mut self, is_blocking: bool) -> Result<()> {
        let (thread, main) = (self.scheduler.thread(), self.scheduler.main_thread());
        if thread != main && self.alarm.pending().contains(Request::SIGNAL) {
            self.wake_for_signal();
            self.scheduler.queue.retain(|&queued| queued != main);
            self.scheduler.queue.push_front(main);
            self.take_turns();
        } else if let (true, Some(hook)) = (self.alarm.take(Request::SIGNAL), self.signal_hook) {
            let was_in_trap = thread.is_in_trap.replace(true);
            let handled = hook(self);
            thread.is_in_trap.set(was_in_trap);
            handled?;
        }
        self.alarm.take(Request::INTERRUPT);
        let admits = self.scheduler.admits_interrupt;
        let index = thread
            .interrupts
            .borrow()
            .iter()
            .position(|&interrupt| admits.is_none_or(|admits| admits(self, interrupt, is_blocking)));
        let Some(interrupt) = index.and_then(|index| thread.interrupts.borrow_mut().remove(index)) else {
            return Ok(());
        };
        if !thread.interrupts.borrow().is_empty() {
            self.alarm.request(Request::INTERRUPT);
        }
        if interrupt.is::<Gc<crate::vm::Jump>>() {
            thread.is_dying.set(true);
            return Transfer::Error(interrupt).into_result().map(drop);
        }
        let exception = self.call(interrupt, sym!("exception"), &[])?;
        Err(self.raise(exception))
    }

    pub(in crate::vm) fn preempt_if_due(&mut self) -> Result<()> {
        if !self.alarm.pending().contains(Request::PREEMPT) {
            return Ok(());
        }
        // The timer outlives the last other thread by a tick, since another often follows.
        if self.is_single_threaded() {
            self.scheduler.timer = None;
        }
        let innermost = self.activations().next().and_then(crate::vm::Activation::position);
        if innermost.is_some_and(|(code, _)| code.is_core) && self.scheduler.deferred_polls < MAX_DEFERRED_POLLS {
            self.scheduler.deferred_polls += 1;
            return Ok(());
        }
        self.pass()
    }

    /// `Thread.pass`
    pub fn pass(&mut self) -> Result<()> {
        self.check_waiters(Duration::ZERO);
        self.take_turns();
        self.handle_interrupts()
    }

    fn take_turns(&mut self) {
        self.scheduler.queue.push_back(self.scheduler.thread());
        self.run_next_thread();
    }

    fn run_next_thread(&mut self) {
        let next = self.next_thread();
        self.scheduler.thread = next;
        self.switch_to(next.fiber.get());
    }

    /// Waits, as a process, until some thread can run.
    fn next_thread(&mut self) -> Gc<Thread> {
        self.alarm.take(Request::PREEMPT);
        self.scheduler.deferred_polls = 0;
        loop {
            if let Some(next) = self.scheduler.queue.pop_front() {
                if !next.interrupts.borrow().is_empty() {
                    self.alarm.request(Request::INTERRUPT);
                }
                return next;
            }
            let main = self.scheduler.main_thread();
            if self.alarm.pending().contains(Request::SIGNAL) {
                self.wake_for_signal();
            } else if !self.scheduler.ignores_deadlock
                && self.scheduler.threads.iter().all(|thread| thread.needs_another.get())
            {
                let deadlock = self.plain_object(self.core_class(sym!("fatal"))).value();
                self.set_ivar(deadlock, sym!("message"), self.utf8("No live threads left. Deadlock?"));
                self.interrupt(main, deadlock);
            } else {
                self.check_waiters(LONGEST_WAIT);
            }
        }
    }

    /// Wakes the threads whose time has come or whose descriptors are ready, waiting at most `patience` for one.
    fn check_waiters(&mut self, patience: Duration) {
        let waiting: Vec<_> = self
            .scheduler
            .threads
            .iter()
            .copied()
            .filter(|thread| thread.state.get() == ThreadState::Waiting)
            .collect();
        let mut descriptors: Vec<_> = waiting.iter().flat_map(|thread| thread.descriptors.borrow().clone()).collect();
        let earliest = waiting.iter().filter_map(|thread| thread.deadline.get()).min();
        let patience =
            earliest.map_or(patience, |deadline| patience.min(deadline.saturating_duration_since(Instant::now())));
        if !descriptors.is_empty() || !patience.is_zero() {
            poll_descriptors(&mut descriptors, patience);
        }
        let (now, mut polled) = (Instant::now(), &descriptors[..]);
        for thread in waiting {
            let own = polled.split_off(..thread.descriptors.borrow().len()).unwrap_or_default();
            if own.iter().any(|descriptor| descriptor.revents != 0)
                || thread.deadline.get().is_some_and(|deadline| deadline <= now)
            {
                self.wake(thread);
            }
        }
    }

    /// Lets other threads run until this one is woken. It may also come back early, after a signal.
    pub fn park(&mut self, wait: Wait) -> Result<()> {
        self.handle_interrupts_while(true)?;
        let thread = self.scheduler.thread();
        thread.state.set(ThreadState::Waiting);
        thread.deadline.set(if let Wait::Until(deadline) = wait { Some(deadline) } else { None });
        thread.needs_another.set(matches!(wait, Wait::ForAnotherThread));
        // Threads that hand a lock back and forth would otherwise starve those that sleep.
        if self.alarm.pending().contains(Request::PREEMPT) {
            self.check_waiters(Duration::ZERO);
        }
        self.run_next_thread();
        thread.needs_another.set(false);
        self.handle_interrupts_while(true)
    }

    /// Sleeps until the time is up or another thread wakes this one. Signal handlers run meanwhile.
    pub fn sleep(&mut self, duration: Option<Duration>) -> Result<()> {
        let deadline = duration.and_then(|duration| Instant::now().checked_add(duration));
        loop {
            let signals = self.scheduler.signal_wakeups;
            self.park(deadline.map_or(Wait::Forever, Wait::Until))?;
            if signals == self.scheduler.signal_wakeups || deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(());
            }
        }
    }

    /// Waits until one of the descriptors has an event, which it leaves in `revents`. Says whether one has.
    pub fn wait_for_fds(&mut self, descriptors: &mut [libc::pollfd], timeout: Option<Duration>) -> Result<bool> {
        let (thread, deadline) =
            (self.scheduler.thread(), timeout.and_then(|timeout| Instant::now().checked_add(timeout)));
        while !poll_descriptors(descriptors, Duration::ZERO) {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(false);
            }
            thread.descriptors.replace(descriptors.to_vec());
            let result = self.park(deadline.map_or(Wait::Forever, Wait::Until));
            thread.descriptors.take();
            result?;
        }
        Ok(true)
    }

    /// Runs a system call that cannot be polled for, on a native thread if other Ruby threads could run meanwhile.
    pub fn run_blocking<T: Send + 'static>(&mut self, call: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        use std::os::fd::AsRawFd;
        if self.is_single_threaded() {
            return Ok(call());
        }
        let (done, signal) = std::io::pipe()?;
        let worker = std::thread::Builder::new().spawn(move || (call(), drop(signal)).0)?;
        self.wait_for_fds(&mut [libc::pollfd { fd: done.as_raw_fd(), events: libc::POLLIN, revents: 0 }], None)?;
        worker.join().map_err(|_| Error::thread("a blocking call failed"))
    }

    /// Kills the other threads, and waits for their `ensure` clauses.
    pub(in crate::vm) fn stop_other_threads(&mut self) {
        let current = self.scheduler.thread();
        while let Some(&other) = self.scheduler.threads.iter().find(|&&other| other != current) {
            self.kill_thread(other);
            other.joiners.borrow_mut().push(current.fiber.get());
            if self.park(Wait::ForAnotherThread).is_err() {
                return;
            }
        }
    }

    pub fn before_fork(&mut self) {
        self.tier.clone().inspect(|tier| tier.before_fork(self));
    }

    /// In the child, the thread that forked is the only one.
    pub fn after_fork(&mut self, is_child: bool) {
        if is_child {
            let current = self.scheduler.thread();
            for other in std::mem::replace(&mut self.scheduler.threads, vec![current])
                .into_iter()
                .filter(|&other| other != current)
            {
                other.state.set(ThreadState::Dead);
                other.outcome.set(Some(Transfer::Value(Value::NIL)));
            }
            self.scheduler.queue.clear();
            // Its native thread is not in this process.
            std::mem::forget(self.scheduler.timer.take());
        }
    }
}

fn poll_descriptors(descriptors: &mut [libc::pollfd], patience: Duration) -> bool {
    let timeout = libc::timespec { tv_sec: patience.as_secs() as _, tv_nsec: patience.subsec_nanos().into() };
    // SAFETY: the pointer and the count describe the slice.
    unsafe { libc::ppoll(descriptors.as_mut_ptr(), descriptors.len() as _, &timeout, std::ptr::null()) > 0 }
}
