//! One private mapping that holds all code, densely packed and never writable and executable at once.
//!
//! Pages become writable only between [`Arena::allocate`] and [`Arena::seal`]. That also takes the right to execute
//! from their other units, which is safe because the thread that installs is the only one that runs them.

use memmap2::{Mmap, MmapOptions};
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

/// Every block starts at a multiple of this, which suits instruction fetch and any constant.
const ALIGNMENT: usize = 32;

pub struct Arena {
    mapping: Mmap,
    /// Lengths by offset. Free blocks never touch each other.
    free: BTreeMap<usize, usize>,
    taken: BTreeMap<usize, usize>,
    writable: Vec<Range<usize>>,
    used: usize,
}

impl Arena {
    pub fn new(size: usize) -> io::Result<Self> {
        let mapping = MmapOptions::new().len(size).no_reserve_swap().map_anon()?.make_exec()?;
        Ok(Self { mapping, free: [(0, size)].into(), taken: BTreeMap::new(), writable: Vec::new(), used: 0 })
    }

    pub const fn used(&self) -> usize {
        self.used
    }

    /// A writable block at the lowest address that fits, or an error of the kind `StorageFull`.
    pub fn allocate(&mut self, size: usize) -> io::Result<*mut u8> {
        let size = size.next_multiple_of(ALIGNMENT);
        let (&start, &length) =
            self.free.iter().find(|&(_, &length)| length >= size).ok_or(io::ErrorKind::StorageFull)?;
        self.protect(start..start + size, libc::PROT_WRITE)?;
        self.writable.push(start..start + size);

        self.free.remove(&start);
        if length > size {
            self.free.insert(start + size, length - size);
        }
        self.taken.insert(start, size);
        self.used += size;
        Ok(self.address(start))
    }

    /// Makes what was written executable.
    pub fn seal(&mut self) -> io::Result<()> {
        while let Some(range) = self.writable.pop() {
            flush_instruction_cache(self.address(range.start)..self.address(range.end));
            self.protect(range, libc::PROT_EXEC)?;
        }
        Ok(())
    }

    /// Ignores an address that starts no block.
    pub fn release(&mut self, address: usize) {
        let mut start = address.wrapping_sub(self.mapping.as_ptr().addr());
        let Some(mut length) = self.taken.remove(&start) else { return };
        self.used -= length;
        length += self.free.remove(&(start + length)).unwrap_or(0);
        if let Some((&before, &before_length)) = self.free.range(..start).next_back()
            && before + before_length == start
        {
            (start, length) = (before, before_length + length);
        }
        self.free.insert(start, length);
    }

    fn address(&self, offset: usize) -> *mut u8 {
        self.mapping.as_ptr().wrapping_add(offset).cast_mut()
    }

    /// Gives the pages that hold `range` this right besides reading.
    fn protect(&self, range: Range<usize>, right: libc::c_int) -> io::Result<()> {
        // SAFETY: `sysconf` only reads a setting.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let start = range.start / page * page;
        // SAFETY: the pages lie inside the mapping, which this arena owns and never lends out as a slice.
        match unsafe { libc::mprotect(self.address(start).cast(), range.end - start, libc::PROT_READ | right) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(target_arch = "aarch64")]
fn flush_instruction_cache(code: Range<*mut u8>) {
    unsafe extern "C" {
        fn __clear_cache(start: *mut u8, end: *mut u8);
    }
    // SAFETY: the range is mapped and readable.
    unsafe { __clear_cache(code.start, code.end) }
}

/// x86-64 keeps its instruction cache coherent.
#[cfg(not(target_arch = "aarch64"))]
fn flush_instruction_cache(_: Range<*mut u8>) {}
