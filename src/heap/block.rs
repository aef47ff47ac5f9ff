//! Blocks: aligned stretches of memory that hold cells of one size, behind a header with their mark bits.

use rutile_jit::layout::{GRANULE, MAX_INLINE_CELL, Run, inline_size_class};
use std::ptr::NonNull;

pub const BLOCK_SIZE: usize = 64 << 10;
/// Anything larger has an allocation of its own.
pub const MAX_CELL: usize = 8 << 10;
const INLINE_CLASSES: usize = MAX_INLINE_CELL / GRANULE;
/// Beyond the inline classes there are four for each doubling.
pub const SIZE_CLASSES: usize = INLINE_CLASSES + 4 * (MAX_CELL / MAX_INLINE_CELL).ilog2() as usize;
const BITMAP_WORDS: usize = BLOCK_SIZE / GRANULE / 64;
const FIRST_CELL: usize = size_of::<BlockHeader>().next_multiple_of(64);
/// Runs are cut to this, so that pacing sees memory as it is used and not a block at a time.
const MAX_RUN: usize = 16 << 10;

#[inline(always)]
pub const fn size_class(bytes: usize) -> usize {
    if bytes <= MAX_INLINE_CELL {
        return inline_size_class(bytes);
    }
    let doubling = (bytes - 1).ilog2();
    INLINE_CLASSES + 4 * (doubling - MAX_INLINE_CELL.ilog2()) as usize + ((bytes - 1) >> (doubling - 2) & 3)
}

#[inline(always)]
pub const fn cell_size(class: usize) -> usize {
    if class < INLINE_CLASSES {
        return (class + 1) * GRANULE;
    }
    let step = class - INLINE_CLASSES;
    ((MAX_INLINE_CELL / 4) << (step / 4)) * (5 + step % 4)
}

#[repr(C)]
pub struct BlockHeader {
    /// 0 while the block is free.
    pub cell_size: u32,
    /// `2**40 / cell_size`, rounded up, to find a cell's start without dividing.
    reciprocal: u64,
    /// Marked cells.
    pub live: u32,
    /// `live` when allocation in the block last began.
    pub live_before: u32,
    /// Gaps between live cells that allocation has met since then.
    pub gaps: u32,
    /// Every cell below this offset is marked or was allocated since the last collection.
    frontier: u32,
    end: u32,
    /// A bit for the first granule of each marked cell.
    marks: [u64; BITMAP_WORDS],
    /// During a full collection, the marks from before it.
    earlier_marks: [u64; BITMAP_WORDS],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(NonNull<BlockHeader>);

impl std::ops::Deref for Block {
    type Target = BlockHeader;
    #[inline(always)]
    fn deref(&self) -> &BlockHeader {
        // SAFETY: a block stays mapped as long as its space, and zeroed memory is a valid header.
        unsafe { self.0.as_ref() }
    }
}

impl std::ops::DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut BlockHeader {
        // SAFETY: as for `deref`; the space is single-threaded and keeps no reference to a header.
        unsafe { self.0.as_mut() }
    }
}

impl Block {
    /// # Safety
    /// `address` must lie in one of the space's chunks.
    #[inline(always)]
    pub unsafe fn containing(address: usize) -> Self {
        // SAFETY: no chunk is mapped at address 0.
        Self(unsafe { NonNull::new_unchecked((address & !(BLOCK_SIZE - 1)) as *mut BlockHeader) })
    }

    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// Takes a free block, whose marks are clear, into use.
    pub fn format(mut self, cell_size: usize) {
        self.cell_size = cell_size as u32;
        self.reciprocal = (1_u64 << 40).div_ceil(cell_size as u64);
        self.end = (FIRST_CELL + (BLOCK_SIZE - FIRST_CELL) / cell_size * cell_size) as u32;
        self.rewind();
    }

    pub fn rewind(mut self) {
        self.frontier = FIRST_CELL as u32;
        self.live_before = self.live;
        self.gaps = 0;
    }

    pub fn capacity(self) -> u32 {
        (self.end - FIRST_CELL as u32) / self.cell_size
    }

    /// As of the last collection.
    pub fn free_bytes(self) -> usize {
        ((self.capacity() - self.live) * self.cell_size) as usize
    }

    /// Gives back the part of a run that was not used.
    pub fn retreat_to(mut self, cursor: usize) {
        self.frontier = (cursor - self.address()) as u32;
    }

    /// The next stretch of unmarked cells.
    pub fn next_run(mut self) -> Option<Run> {
        let (size, end) = (self.cell_size as usize, self.end as usize);
        let mut start = self.frontier as usize;
        while start < end && is_set(&self.marks, start) {
            start += size;
        }
        if start >= end {
            self.frontier = self.end;
            return None;
        }
        let longest = end.min(start + self.whole_cells(MAX_RUN));
        let limit = self.next_mark(start, longest);
        self.gaps += u32::from(limit < longest);
        self.frontier = limit as u32;
        Some(Run { cursor: self.address() + start, limit: self.address() + limit })
    }

    #[inline(always)]
    fn whole_cells(self, bytes: usize) -> usize {
        ((bytes as u64 * self.reciprocal) >> 40) as usize * self.cell_size as usize
    }

    fn next_mark(self, from: usize, bound: usize) -> usize {
        if self.live == 0 {
            return bound;
        }
        let granule = from / GRANULE;
        let mut word = granule / 64;
        let mut bits = self.marks[word] & (!0 << (granule % 64));
        while bits == 0 {
            word += 1;
            if word * 64 * GRANULE >= bound {
                return bound;
            }
            bits = self.marks[word];
        }
        bound.min((word * 64 + bits.trailing_zeros() as usize) * GRANULE)
    }

    /// Marks the cell that starts at `address`, and says whether it was unmarked.
    #[inline(always)]
    pub fn mark(mut self, address: usize) -> bool {
        let granule = address % BLOCK_SIZE / GRANULE;
        let (word, bit) = (&mut self.marks[granule / 64], 1 << (granule % 64));
        if *word & bit != 0 {
            return false;
        }
        *word |= bit;
        self.live += 1;
        true
    }

    #[inline]
    pub fn is_marked(self, address: usize) -> bool {
        is_set(&self.marks, address % BLOCK_SIZE)
    }

    /// The start of the cell that `address` points into.
    #[inline(always)]
    pub fn cell_start(self, address: usize) -> usize {
        self.address() + FIRST_CELL + self.whole_cells(address % BLOCK_SIZE - FIRST_CELL)
    }

    /// The cell that any word at all points into, if that cell survived the last collection or was allocated since.
    pub fn valid_cell(self, address: usize, during_full_collection: bool) -> Option<usize> {
        if self.cell_size == 0 || !(FIRST_CELL..self.end as usize).contains(&(address % BLOCK_SIZE)) {
            return None;
        }
        let start = self.cell_start(address);
        let marks = if during_full_collection { &self.earlier_marks } else { &self.marks };
        (start % BLOCK_SIZE < self.frontier as usize || is_set(marks, start % BLOCK_SIZE)).then_some(start)
    }

    pub fn valid_cells(self) -> impl Iterator<Item = usize> {
        let offsets = (FIRST_CELL..self.end as usize).step_by(self.cell_size as usize);
        offsets.filter_map(move |offset| self.valid_cell(self.address() + offset, false))
    }

    /// Overwrites every unmarked cell, or the whole of a free block. No run may be open in it.
    pub fn fill_gaps(self, word: u64) {
        let size = if self.cell_size == 0 { BLOCK_SIZE - FIRST_CELL } else { self.cell_size as usize };
        for offset in (FIRST_CELL..=BLOCK_SIZE - size).step_by(size).filter(|&offset| !is_set(&self.marks, offset)) {
            // SAFETY: the words are in the block, after its header, and belong to no live cell.
            unsafe { std::slice::from_raw_parts_mut((self.address() + offset) as *mut u64, size / 8) }.fill(word);
        }
    }

    pub fn clear_marks(mut self) {
        self.earlier_marks = self.marks;
        self.marks = [0; BITMAP_WORDS];
        self.live = 0;
    }
}

#[inline(always)]
fn is_set(bitmap: &[u64; BITMAP_WORDS], offset: usize) -> bool {
    let granule = offset % BLOCK_SIZE / GRANULE;
    bitmap[granule / 64] >> (granule % 64) & 1 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_gets_the_smallest_class_that_holds_it() {
        for bytes in 1..=MAX_CELL {
            let class = size_class(bytes);
            assert!(class < SIZE_CLASSES && cell_size(class) >= bytes);
            assert!(class == 0 || cell_size(class - 1) < bytes);
        }
    }
}
