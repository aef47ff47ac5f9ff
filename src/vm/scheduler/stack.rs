//! Native stacks for fibers. They are pooled, and the system backs only the pages that are touched.

use crate::vm::{Error, Result};
use corosensei::stack::StackPointer;
use memmap2::{MmapMut, MmapOptions};

/// Unoptimised frames are many times larger.
const SCALE: usize = if cfg!(debug_assertions) { 16 } else { 1 };
/// What Rust code may use below the limit that Ruby code is held to.
const RED_ZONE: usize = (96 << 10) * SCALE;
/// A guard page costs a mapping, and a process may have about 65,000. The red zone is what programs meet.
const MAX_GUARDED: usize = 8192;
/// From Linux 6.13 on, a guard that costs no mapping.
const MADV_GUARD_INSTALL: i32 = 102;
const MAX_POOLED: usize = 256;
const GUARD: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StackKind {
    Fiber,
    Thread,
}

pub struct FiberStack {
    memory: MmapMut,
    kind: StackKind,
}

impl FiberStack {
    pub fn base(&self) -> usize {
        self.memory.as_ptr() as usize + self.memory.len()
    }

    /// Ruby code overflows here.
    pub fn soft_limit(&self) -> usize {
        self.memory.as_ptr() as usize + GUARD + RED_ZONE
    }
}

// SAFETY: the range is mapped, aligned to pages, and owned by this value. Every Ruby call checks the soft limit.
unsafe impl corosensei::stack::Stack for FiberStack {
    fn base(&self) -> StackPointer {
        StackPointer::MIN.saturating_add(self.base() - 1)
    }

    fn limit(&self) -> StackPointer {
        StackPointer::MIN.saturating_add(self.memory.as_ptr() as usize - 1)
    }
}

#[derive(Default)]
pub struct StackPool {
    free: Vec<FiberStack>,
    /// Those in use and those that are free.
    count: usize,
}

impl StackPool {
    pub fn take(&mut self, kind: StackKind) -> Result<FiberStack> {
        if let Some(index) = self.free.iter().rposition(|stack| stack.kind == kind) {
            return Ok(self.free.swap_remove(index));
        }
        let size = SCALE * if kind == StackKind::Fiber { 2 << 20 } else { 8 << 20 };
        let memory = MmapOptions::new().len(size).no_reserve_swap().stack().map_anon();
        let mut memory =
            memory.map_err(|error| Error::fiber(format!("can't allocate machine stack to fiber: {error}")))?;
        self.count += 1;
        // SAFETY: the range is the unused bottom of the mapping.
        unsafe {
            if self.count <= MAX_GUARDED {
                libc::mprotect(memory.as_mut_ptr().cast(), GUARD, libc::PROT_NONE);
            } else {
                libc::madvise(memory.as_mut_ptr().cast(), GUARD, MADV_GUARD_INSTALL);
            }
        }
        Ok(FiberStack { memory, kind })
    }

    pub fn give_back(&mut self, stack: FiberStack) {
        if self.free.len() < MAX_POOLED {
            self.free.push(stack);
        } else {
            self.count -= 1;
        }
    }
}
