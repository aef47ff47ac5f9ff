//! Collections, and when they happen.
//!
//! Mark bits are sticky: a minor collection keeps them, so it traces only what is new. There is no sweep; the allocator
//! finds the gaps between marks.

use super::block::{BLOCK_SIZE, Block};
use super::space::State;
use super::trace::YoungFilter;
use super::{Allocator, Cell, ClassId, Liveness, Space, Tracer, Value, managed};
use rutile_jit::layout::WORD;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const MIN_NURSERY: usize = 2 << 20;
const MAX_NURSERY: usize = 64 << 20;
const NURSERY_PER_SURVIVOR: usize = 16;
const LARGE_ALLOWANCE: usize = 8 << 20;
const MIN_OLD_LIMIT: usize = 1 << 20;
/// Cells with destructors hold memory and descriptors that pacing cannot see.
const MIN_FINALIZABLE_LIMIT: usize = 20_000;

/// What the collector needs from the layers above.
pub trait Roots {
    fn trace(&self, tracer: &mut Tracer);
    fn class(&self, id: ClassId) -> Value;
    fn side_ivars(&self, cell: Cell) -> Option<Value>;
    /// Forgets weak references to what is dead.
    fn prune(&self, liveness: &Liveness);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collection {
    /// Minor, unless the old generation has outgrown its limit.
    Paced,
    Full,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Stats {
    pub minor_collections: u64,
    pub full_collections: u64,
    pub time: Duration,
    pub allocated_bytes: u64,
    pub old_bytes: usize,
    old_cells: u64,
    pub freed_cells: u64,
}

pub(super) struct Pacing {
    allocated: usize,
    nursery: usize,
    /// In the gaps of blocks that minor collections have passed over.
    stranded: usize,
    /// Of the large cells that have become old since the last full collection.
    promoted_large: usize,
    old_limit: usize,
    /// What the heap could hold when the system last refused it more.
    ceiling: Option<usize>,
    finalizable_limit: usize,
    stats: Stats,
    gray: Vec<Cell>,
}

impl Default for Pacing {
    fn default() -> Self {
        Self {
            allocated: 0,
            nursery: MIN_NURSERY,
            stranded: 0,
            promoted_large: 0,
            old_limit: MIN_OLD_LIMIT,
            ceiling: None,
            finalizable_limit: MIN_FINALIZABLE_LIMIT,
            stats: Stats::default(),
            gray: Vec::new(),
        }
    }
}

impl Pacing {
    /// A large buffer fills the nursery alone and so is nearly always caught in use, however short its life. Without
    /// an allowance for those, every other one would bring a full collection.
    fn is_full_due(&self) -> bool {
        self.stats.old_bytes + self.stranded > self.old_limit + self.promoted_large.min(LARGE_ALLOWANCE)
    }

    /// The old generation may double, unless a full collection has to come before the heap meets its ceiling.
    fn plan_full_collection(&mut self) {
        let old_bytes = self.stats.old_bytes;
        self.ceiling.take_if(|ceiling| *ceiling < old_bytes);
        let room = self.ceiling.map_or(usize::MAX, |ceiling| (ceiling - old_bytes).saturating_sub(2 * self.nursery));
        self.old_limit = (old_bytes + room.clamp(old_bytes / 16, old_bytes)).max(MIN_OLD_LIMIT);
    }

    /// After a full collection: the heap has this many bytes free, and cannot grow.
    pub fn make_do_with(&mut self, free: usize) {
        self.ceiling = Some(self.stats.old_bytes + free);
        self.plan_full_collection();
    }

    pub fn old_bytes(&self) -> usize {
        self.stats.old_bytes
    }

    /// Says whether a collection is due.
    pub fn charge(&mut self, bytes: usize) -> bool {
        self.allocated += bytes;
        self.stats.allocated_bytes += bytes as u64;
        self.allocated > self.nursery
    }
}

impl Space {
    pub fn stats(&self) -> Stats {
        self.state.borrow().pacing.stats
    }

    /// # Safety
    /// `roots` must reach every value that is used afterwards, and every cell must be fully written.
    pub unsafe fn collect(&self, collection: Collection, roots: &dyn Roots) {
        let started = Instant::now();
        self.is_collecting.store(true, Relaxed);
        let state = &mut *self.state.borrow_mut();
        let full = collection == Collection::Full
            || state.pacing.is_full_due()
            || state.old_finalizable > state.pacing.finalizable_limit;
        self.close_runs(state);
        if full {
            state.lend_reserve();
            state.forget_marks();
        }
        let repeated_work = state.mark(roots, full);
        state.finalize(roots, full);
        let survived = state.reclaim(full);
        state.pace(full, survived, repeated_work);
        state.pacing.stats.time += started.elapsed();
        self.is_collecting.store(false, Relaxed);
    }
}

impl State {
    fn forget_marks(&mut self) {
        for class in &mut self.classes {
            class.used.append(&mut class.open);
            class.used.append(&mut class.full);
            class.used.iter().for_each(|block| block.clear_marks());
        }
        self.large.values().for_each(|large| large.marked.set(false));
        self.young_large = self.large.keys().copied().collect();
        self.remembered.clear();
        self.unprotected.clear();
        self.old_finalizable = 0;
        (self.pacing.stats.old_bytes, self.pacing.stats.old_cells, self.pacing.stranded) = (0, 0, 0);
    }

    /// Answers how many words it read in roots and old cells, which the next collection may have to read again.
    fn mark(&mut self, roots: &dyn Roots, full: bool) -> usize {
        let mut old = std::mem::take(&mut self.remembered);
        old.append(&mut self.unprotected);
        let gray = std::mem::take(&mut self.pacing.gray);
        let young = if full { YoungFilter::ALL } else { YoungFilter::of(self) };
        let mut tracer = Tracer { gray, ..Tracer::new(self, roots, full, young) };
        roots.trace(&mut tracer);
        old.drain(..).for_each(|cell| tracer.scan(cell));
        let repeated_work = tracer.work;
        tracer.drain();
        let Tracer { mut gray, unprotected, .. } = tracer;
        gray.shrink_to(1 << 16);
        (self.pacing.gray, self.unprotected, self.remembered) = (gray, unprotected, old);
        repeated_work
    }

    fn finalize(&mut self, roots: &dyn Roots, full: bool) {
        let mut holders = std::mem::take(&mut self.weak_holders);
        let mut finalizable = std::mem::take(&mut self.finalizable);
        let liveness = Liveness { state: self, full };
        roots.prune(&liveness);
        holders.retain(|cell| liveness.is_live(cell.value()));
        // SAFETY: both lists hold managed cells only, and a dead one leaves its list as it is destroyed.
        unsafe {
            holders.iter().for_each(|&cell| (managed::behavior(cell).prune)(cell, &liveness));
            let dead = finalizable.extract_if(self.old_finalizable.., |cell| !liveness.is_live(cell.value()));
            dead.for_each(|cell| managed::destroy(cell));
        }
        self.old_finalizable = finalizable.len();
        (self.weak_holders, self.finalizable) = (holders, finalizable);
    }

    /// Answers how many bytes it has added to the old generation.
    fn reclaim(&mut self, full: bool) -> usize {
        let mut promoted = 0;
        for class in &mut self.classes {
            class.current = None;
            for mut block in class.used.drain(..).rev() {
                let gained = if full { block.live } else { block.live - block.live_before };
                self.pacing.stats.old_cells += u64::from(gained);
                promoted += gained as usize * block.cell_size as usize;
                if block.live == 0 {
                    block.cell_size = 0;
                    self.free_blocks.push(block);
                    continue;
                }
                if is_worth_filling(block, gained, full) {
                    class.open.push(block);
                } else {
                    self.pacing.stranded += block.free_bytes();
                    class.full.push(block);
                }
                block.rewind();
            }
        }
        for address in std::mem::take(&mut self.young_large) {
            let large = &self.large[&address];
            if large.marked.get() {
                promoted += large.size;
                self.pacing.stats.old_cells += 1;
                self.pacing.promoted_large += if large.size >= MIN_NURSERY / 8 { large.size } else { 0 };
            } else {
                self.free_large(address);
            }
        }
        self.pacing.stats.old_bytes += promoted;
        self.pacing.stats.freed_cells = self.allocated_cells.saturating_sub(self.pacing.stats.old_cells);
        promoted
    }

    fn pace(&mut self, full: bool, survived: usize, repeated_work: usize) {
        let pacing = &mut self.pacing;
        let old_bytes = pacing.stats.old_bytes;
        pacing.allocated = 0;
        // A small nursery stays in the cache; only what survives it is a reason for a larger one.
        let wanted = if full { pacing.nursery } else { (survived * NURSERY_PER_SURVIVOR).max(pacing.nursery * 3 / 4) };
        // A large Array is read whole after any store into it. A nursery in proportion keeps that cost constant for
        // each byte allocated, as card marking would, with a cheaper barrier.
        pacing.nursery = wanted.min(old_bytes / 3).clamp(MIN_NURSERY, MAX_NURSERY).max(repeated_work * WORD * 2);
        if !full {
            pacing.stats.minor_collections += 1;
            return;
        }
        pacing.stats.full_collections += 1;
        (pacing.stranded, pacing.promoted_large) = (0, 0);
        let has_shrunk = pacing.old_limit > MAX_NURSERY.max(old_bytes * 4);
        pacing.plan_full_collection();
        pacing.finalizable_limit = (self.old_finalizable * 2).max(MIN_FINALIZABLE_LIMIT);
        self.keep_reserve();
        if has_shrunk {
            Allocator::release_free_pages();
        }
        let pacing = &self.pacing;
        let wanted = (pacing.nursery + pacing.old_limit - old_bytes) / BLOCK_SIZE;
        for block in self.free_blocks.drain(..self.free_blocks.len().saturating_sub(2 * wanted)) {
            // SAFETY: the block is free, and zeroed memory is a valid free block.
            unsafe { libc::madvise(block.address() as *mut _, BLOCK_SIZE, libc::MADV_DONTNEED) };
            self.blank_blocks.push(block);
        }
    }
}

/// Short gaps make allocation slow, so a block riddled with them is passed over unless it is filling up.
fn is_worth_filling(block: Block, gained: u32, full: bool) -> bool {
    let free = block.capacity() - block.live;
    free * 8 >= block.capacity() && (full || block.gaps * 12 <= free || gained * 4 >= free)
}
