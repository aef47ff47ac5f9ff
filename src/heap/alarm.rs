//! The one word that running code polls.
//!
//! Calls and loops compare the stack pointer with `stack_limit`. Whoever wants attention (the allocator, a timer
//! thread, a signal handler) notes why and raises the limit above every address.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicUsize};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Request: u32 {
        const COLLECT = 1;
        /// The running thread has used its time slice.
        const PREEMPT = 2;
        const SIGNAL = 4;
        /// Another thread has raised in or killed the running one.
        const INTERRUPT = 8;
        /// A background compilation has finished.
        const INSTALL = 16;
        const FINALIZE = 32;
        /// Some memory has run out, which a full collection may cure.
        const EXHAUSTED = 64;
    }
}

#[derive(Default)]
pub struct Alarm {
    stack_limit: AtomicUsize,
    requests: AtomicU32,
}

impl Alarm {
    /// Safe to call from any thread and from a signal handler.
    pub fn request(&self, request: Request) {
        self.requests.fetch_or(request.bits(), SeqCst);
        self.stack_limit.store(usize::MAX, SeqCst);
    }

    pub fn pending(&self) -> Request {
        Request::from_bits_retain(self.requests.load(SeqCst))
    }

    /// Withdraws a request, and says whether it had been made.
    pub fn take(&self, request: Request) -> bool {
        self.pending().intersects(request) && self.requests.fetch_and(!request.bits(), SeqCst) & request.bits() != 0
    }

    /// Sets the true limit, unless a request is pending.
    #[inline]
    pub fn rearm(&self, stack_limit: usize) {
        self.stack_limit.swap(stack_limit, SeqCst);
        if self.requests.load(SeqCst) != 0 {
            self.stack_limit.store(usize::MAX, Relaxed);
        }
    }

    /// The same without a fence, for switching fibers. A request that another thread makes at this very moment may not
    /// ring until the next one does.
    #[inline]
    pub fn rearm_quickly(&self, stack_limit: usize) {
        self.stack_limit.store(stack_limit, Relaxed);
        std::sync::atomic::compiler_fence(SeqCst);
        if self.requests.load(Relaxed) != 0 {
            self.stack_limit.store(usize::MAX, Relaxed);
        }
    }

    #[inline(always)]
    pub fn rings_at(&self, stack_pointer: usize) -> bool {
        stack_pointer < self.stack_limit.load(Relaxed)
    }

    pub fn limit_address(&self) -> usize {
        self.stack_limit.as_ptr() as usize
    }
}
