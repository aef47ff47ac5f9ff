//! The allocator of everything outside the blocks: Rust's own values, and large cells.

use mimalloc::{MiMalloc, sys};
use std::alloc::{GlobalAlloc, Layout, System};

/// The largest size that mimalloc's quickest path serves.
const MAX_SMALL: usize = 1024;
const ARENA_KILOBYTES: libc::c_long = 64 << 10;

/// mimalloc for what is small, since it is quicker. The system's for the rest, since it joins free neighbours and grows
/// a buffer in place: the compiler's tables take a third less memory there.
pub struct Allocator;

impl Allocator {
    #[inline(always)]
    fn is_small(size: usize) -> bool {
        size <= MAX_SMALL
    }

    /// Keeps the system's allocator from giving back, after each collection, pages that the next cells will need.
    /// And keeps mimalloc from taking 1 GB of address space at a time, which `ulimit -v` counts.
    ///
    /// mimalloc gets no huge pages, which would add 5 MB to a small program. It is told only now that it has started:
    /// its `no_thp` feature turns them off for the whole process, and for every command that the process runs.
    pub extern "C" fn prepare() {
        for (option, value) in [(sys::mi_option_arena_reserve, ARENA_KILOBYTES), (sys::mi_option_allow_thp, 0)] {
            // SAFETY: it takes two numbers, and no other thread runs yet.
            unsafe { sys::mi_option_set(option, value) };
        }
        #[cfg(target_env = "gnu")]
        for (option, megabytes) in [(libc::M_MMAP_THRESHOLD, 32), (libc::M_TRIM_THRESHOLD, 128), (libc::M_TOP_PAD, 1)] {
            // SAFETY: it takes two numbers.
            unsafe { libc::mallopt(option, megabytes << 20) };
        }
    }

    pub fn release_free_pages() {
        // SAFETY: it takes a number.
        #[cfg(target_env = "gnu")]
        let _ = unsafe { libc::malloc_trim(0) };
    }
}

// SAFETY: the size alone picks the allocator, and callers give the same size back, so each gets only its own memory.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { if Self::is_small(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        unsafe {
            if Self::is_small(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as for `alloc`.
        unsafe {
            if Self::is_small(layout.size()) {
                MiMalloc.dealloc(memory, layout)
            } else {
                System.dealloc(memory, layout)
            }
        }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for `alloc`; the caller promises that the new size makes a valid layout.
        unsafe {
            match (Self::is_small(layout.size()), Self::is_small(size)) {
                (true, true) => MiMalloc.realloc(memory, layout, size),
                (false, false) => System.realloc(memory, layout, size),
                _ => {
                    let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(memory, size.min(layout.size()));
                        self.dealloc(memory, layout);
                    }
                    moved
                }
            }
        }
    }
}
