//! Running out of memory.
//!
//! Allocation cannot raise. When the system refuses it, it goes on in room that was set aside, and asks for a
//! safepoint. That collects in full, and raises NoMemoryError unless the collection has made enough room.

use super::block::{BLOCK_SIZE, Block};
use super::space::{CHUNK_SIZE, State};
use super::{Request, Space};
use foldhash::HashSet;

const RESERVE_CHUNKS: usize = 8;
const SPARE_BLOCKS: usize = CHUNK_SIZE / BLOCK_SIZE;
/// The reserve covers any one allocation below this, so only larger ones need to be asked about first.
pub const SURE_SIZE: usize = 2 * CHUNK_SIZE;

#[derive(Default)]
pub(super) struct Shortage {
    /// Address space, to give back.
    reserve: Option<memmap2::MmapMut>,
    /// Free blocks that are kept back, once memory has been short.
    spare_blocks: Vec<Block>,
    /// The size of what was refused, until a safepoint has dealt with it.
    refused: Option<usize>,
}

/// The payload of the panic that ends the process when allocation cannot go on as far as a safepoint.
pub struct OutOfMemory(pub &'static str);

pub const NO_MEMORY: &str = "failed to allocate memory";

#[cold]
pub fn out_of_memory(reason: &'static str) -> ! {
    std::panic::panic_any(OutOfMemory(reason))
}

impl State {
    pub(super) fn is_short(&self) -> bool {
        self.shortage.refused.is_some()
    }

    /// Makes room for about this many bytes, if any was set aside.
    pub(super) fn give_up_reserve(&mut self, bytes: usize) -> Option<()> {
        self.shortage.reserve.take().map(|_| self.shortage.refused = self.shortage.refused.max(Some(bytes)))
    }

    /// For the collector's own tables. A full collection ends by taking it back.
    pub(super) fn lend_reserve(&mut self) {
        self.shortage.reserve = None;
    }

    /// Frees some blocks, or the address space for them.
    pub(super) fn give_up_spare_blocks(&mut self) -> Option<()> {
        if self.shortage.spare_blocks.is_empty() {
            return self.give_up_reserve(0);
        }
        self.free_blocks.append(&mut self.shortage.spare_blocks);
        self.shortage.refused.get_or_insert(0);
        Some(())
    }

    /// Sets address space aside for running out of it. A program too short for a full collection has none.
    pub(super) fn keep_reserve(&mut self) {
        let map = |chunks| memmap2::MmapOptions::new().len(chunks * CHUNK_SIZE).no_reserve_swap().map_anon().ok();
        if self.shortage.reserve.as_ref().is_none_or(|reserve| reserve.len() < RESERVE_CHUNKS * CHUNK_SIZE) {
            self.shortage.reserve = None;
            self.shortage.reserve = (2..=RESERVE_CHUNKS).rev().find_map(map);
        }
    }

    /// Gives the address space of mappings that hold no cell back, so that large cells can have it.
    fn unmap_empty_chunks(&mut self) {
        let free: HashSet<_> = self.free_blocks.iter().chain(&self.blank_blocks).map(|block| block.address()).collect();
        self.mappings.retain(|mapping| {
            let range = super::space::chunks_in(mapping);
            let is_empty = range.clone().step_by(BLOCK_SIZE).all(|block| free.contains(&block));
            self.chunks.retain(|chunk| !is_empty || !range.contains(&(chunk * CHUNK_SIZE)));
            !is_empty
        });
        for blocks in [&mut self.free_blocks, &mut self.blank_blocks] {
            blocks.retain(|block| self.chunks.contains(&(block.address() / CHUNK_SIZE)));
        }
    }
}

impl Space {
    /// Whether the system would give this many bytes at once.
    pub fn can_allocate(bytes: usize) -> bool {
        let mut probe = Vec::<u8>::new();
        bytes < SURE_SIZE || probe.try_reserve_exact(bytes).is_ok() && std::hint::black_box(probe).is_empty()
    }

    /// The same, once the heap has given back the address space that it does not use.
    pub fn can_make_room(&self, bytes: usize) -> bool {
        Self::can_allocate(bytes) || {
            self.state.borrow_mut().unmap_empty_chunks();
            Self::can_allocate(bytes)
        }
    }

    /// The caller has had to do without this many bytes, and can for a short while.
    pub fn note_refusal(&self, bytes: usize) {
        let shortage = &mut self.state.borrow_mut().shortage;
        shortage.refused = shortage.refused.max(Some(bytes));
        self.alarm.request(Request::EXHAUSTED);
    }

    /// After a full collection: sets room aside again, and says whether there is enough besides to go on.
    pub fn recover(&self) -> bool {
        let state = &mut *self.state.borrow_mut();
        let Some(refused) = state.shortage.refused.take() else { return true };
        // With less than this to spare, the program would do little but collect.
        let wanted = refused.max(state.pacing.old_bytes() / 8).max(SURE_SIZE);
        state.unmap_empty_chunks();
        state.keep_reserve();
        let free = (state.free_blocks.len() + state.blank_blocks.len()) * BLOCK_SIZE;
        let spare = &mut state.shortage.spare_blocks;
        if free >= SURE_SIZE {
            let blocks = std::iter::from_fn(|| state.blank_blocks.pop().or_else(|| state.free_blocks.pop()));
            spare.extend(blocks.take(SPARE_BLOCKS - spare.len()));
        }
        // Gaps may be of sizes that nobody wants, so they count only while there is reserve left to find that out with.
        let reserve = state.shortage.reserve.as_ref().map_or(0, |reserve| reserve.len());
        let gaps = state.classes.iter().flat_map(|class| &class.open).map(|block| block.free_bytes());
        let free = free + if reserve >= RESERVE_CHUNKS / 2 * CHUNK_SIZE { gaps.sum() } else { 0 };
        if Self::can_allocate(wanted) {
            return true;
        }
        state.pacing.make_do_with(free);
        refused == 0 && free >= wanted
    }
}
