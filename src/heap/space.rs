//! The allocator: bump allocation through the gaps of size-class blocks, and a table of large cells.

use super::block::{BLOCK_SIZE, Block, MAX_CELL, SIZE_CLASSES, cell_size, size_class};
use super::cell::LARGE;
use super::collect::Pacing;
use super::shortage::{NO_MEMORY, Shortage, out_of_memory};
use super::{Alarm, Cell, Census, ClassId, Header, Kind, Request, Value, flag};
use foldhash::HashSet;
use rutile_jit::layout::{GRANULE, Run, WORD};
use std::alloc::Layout;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Address space is reserved in aligned pieces of this size.
pub(super) const CHUNK_SIZE: usize = 16 << 20;

const HUGE_PAGE: usize = 2 << 20;

const MAX_CHUNKS_AT_ONCE: usize = 8;
/// Storage of this size or more has room beyond what its owner is told of, for when it cannot grow.
const HUGE_STORAGE: usize = 4 << 20;
const SPARE_STORAGE: usize = 1 << 20;

pub struct Space {
    pub(super) runs: [std::cell::Cell<Run>; SIZE_CLASSES],
    pub alarm: Arc<Alarm>,
    pub(super) state: RefCell<State>,
    /// For a signal handler to read.
    pub is_collecting: AtomicBool,
    observer: RefCell<Option<Observer>>,
}

/// Hears of each new cell before anything is written to it, and must not allocate.
pub type Observer = Box<dyn Fn(Cell)>;

#[derive(Default)]
pub(super) struct SizeClass {
    pub current: Option<Block>,
    /// Allocated in since the last collection.
    pub used: Vec<Block>,
    /// With gaps worth filling.
    pub open: Vec<Block>,
    /// Left alone until a full collection.
    pub full: Vec<Block>,
}

pub(super) struct LargeCell {
    pub size: usize,
    pub marked: std::cell::Cell<bool>,
}

#[derive(Default)]
pub(super) struct State {
    pub classes: Vec<SizeClass>,
    pub free_blocks: Vec<Block>,
    /// Free, and not backed by memory.
    pub blank_blocks: Vec<Block>,
    /// By address over `CHUNK_SIZE`.
    pub chunks: HashSet<usize>,
    pub mappings: Vec<memmap2::MmapMut>,
    pub shortage: Shortage,
    pub census: Option<RefCell<Census>>,
    pub large: BTreeMap<usize, LargeCell>,
    pub young_large: Vec<usize>,
    pub remembered: Vec<Cell>,
    /// Old managed cells that have no write barrier.
    pub unprotected: Vec<Cell>,
    /// Managed cells with a destructor or weak references; the first `old_finalizable` are old.
    pub finalizable: Vec<Cell>,
    pub old_finalizable: usize,
    pub weak_holders: Vec<Cell>,
    pub pacing: Pacing,
    /// Ever, counting each open run as if it were used up.
    pub allocated_cells: u64,
}

impl State {
    #[inline]
    pub fn block_at(&self, address: usize) -> Option<Block> {
        // SAFETY: the address is in a chunk.
        self.chunks.contains(&(address / CHUNK_SIZE)).then(|| unsafe { Block::containing(address) })
    }

    pub fn large_at(&self, address: usize) -> Option<(usize, &LargeCell)> {
        let (&start, large) = self.large.range(..=address).next_back()?;
        (address < start + large.size).then_some((start, large))
    }

    fn take_free_block(&mut self) -> Block {
        if let Some(block) = self.free_blocks.pop().or_else(|| self.blank_blocks.pop()) {
            return block;
        }
        // One chunk's worth is lost to alignment, so a large heap takes several at a time.
        let wanted = self.mappings.len().clamp(1, MAX_CHUNKS_AT_ONCE);
        let map = |chunks: usize| memmap2::MmapMut::map_anon((chunks + 1) * CHUNK_SIZE).ok();
        let Some(mapping) = map(wanted).filter(|_| !self.is_short()).or_else(|| map(1)) else {
            self.give_up_spare_blocks().unwrap_or_else(|| out_of_memory(NO_MEMORY));
            return self.take_free_block();
        };
        let range = chunks_in(&mapping);
        if !self.mappings.is_empty() {
            // Huge pages halve the cost of a growing heap, but a short script would pay for clearing them.
            let _ = mapping.advise(memmap2::Advice::HugePage);
        }
        self.mappings.push(mapping);
        self.chunks.extend(range.clone().step_by(CHUNK_SIZE).map(|chunk| chunk / CHUNK_SIZE));
        // SAFETY: these addresses are in the new chunks.
        self.blank_blocks.extend(range.step_by(BLOCK_SIZE).rev().map(|at| unsafe { Block::containing(at) }));
        self.take_free_block()
    }

    pub fn free_large(&mut self, address: usize) {
        if let Some(large) = self.large.remove(&address) {
            // SAFETY: `allocate_large` made it with this layout, and it has just left the table.
            unsafe { std::alloc::dealloc(address as *mut u8, Layout::from_size_align_unchecked(large.size, GRANULE)) };
        }
    }
}

fn cells_in(run: Run, class: usize) -> u64 {
    ((run.limit - run.cursor) / cell_size(class)) as u64
}

/// The addresses of the whole chunks in a mapping.
pub(super) fn chunks_in(mapping: &[u8]) -> std::ops::Range<usize> {
    let start = (mapping.as_ptr() as usize).next_multiple_of(CHUNK_SIZE);
    start..start + mapping.len() - CHUNK_SIZE
}

impl Default for Space {
    fn default() -> Self {
        let classes = std::iter::repeat_with(SizeClass::default).take(SIZE_CLASSES).collect();
        Self {
            runs: std::array::from_fn(|_| std::cell::Cell::default()),
            alarm: Arc::default(),
            is_collecting: AtomicBool::default(),
            observer: RefCell::default(),
            state: RefCell::new(State { classes, ..State::default() }),
        }
    }
}

impl Space {
    /// The size that a cell gets when `bytes` are asked for.
    #[inline(always)]
    pub const fn rounded_size(bytes: usize) -> usize {
        if bytes <= MAX_CELL { cell_size(size_class(bytes)) } else { bytes.next_multiple_of(GRANULE) }
    }

    /// A cell of [`Space::rounded_size`] bytes.
    ///
    /// # Safety
    /// Before the next safepoint, the caller must write everything that the collector reads in a cell of this kind.
    #[inline(always)]
    pub unsafe fn allocate(&self, header: Header, bytes: usize) -> Cell {
        if bytes > MAX_CELL {
            return self.allocate_large(header, bytes);
        }
        let class = size_class(bytes);
        let mut run = self.runs[class].get();
        let mut address = run.cursor;
        run.cursor += cell_size(class);
        if run.cursor <= run.limit {
            self.runs[class].set(run);
        } else {
            address = self.refill(class);
        }
        // SAFETY: the address is that of a free cell.
        unsafe {
            (address as *mut u64).write(header.bits());
            Cell::from_address(address)
        }
    }

    /// A cell that holds `words` and then `nil` to its end, which is at least `length` words away.
    #[inline(always)]
    pub fn allocate_words(&self, header: Header, words: &[Value], length: usize) -> Cell {
        let bytes = Self::rounded_size((length.max(words.len()) + 1) * WORD);
        // SAFETY: the loop writes every word of the cell.
        unsafe {
            let cell = self.allocate(header, bytes);
            for index in 0..bytes / WORD - 1 {
                cell.word(index).write(words.get(index).copied().unwrap_or(Value::NIL));
            }
            cell
        }
    }

    /// Room for at least `count` elements, and how many fit. It lives while an owner points into it.
    #[inline]
    pub fn allocate_storage<T>(&self, count: usize) -> (*mut T, usize) {
        // The spare byte keeps a pointer to the end of the elements inside the cell.
        let bytes = Self::rounded_size(WORD + count * size_of::<T>() + 1);
        // SAFETY: the collector does not look into storage.
        let cell = unsafe { self.allocate(Header::new(Kind::Storage, ClassId::HIDDEN), bytes) };
        (cell.at(WORD), (bytes - WORD - 1) / size_of::<T>())
    }

    /// Starts a new run in a size class, and takes its first cell.
    #[cold]
    #[inline(never)]
    pub fn refill(&self, class: usize) -> usize {
        // SAFETY: the run starts with a free cell.
        self.announce(unsafe { Cell::from_address(self.start_run(class)) }).address()
    }

    /// While there is an observer every run is one cell long, so that the fast path needs no test.
    pub fn observe_allocations(&self, observer: Option<Observer>) {
        self.close_runs(&mut self.state.borrow_mut());
        self.observer.replace(observer);
    }

    fn announce(&self, cell: Cell) -> Cell {
        self.observer.borrow().as_ref().inspect(|observer| observer(cell));
        cell
    }

    fn start_run(&self, class: usize) -> usize {
        let state = &mut *self.state.borrow_mut();
        let mut run = loop {
            if let Some(run) = state.classes[class].current.and_then(Block::next_run) {
                break run;
            }
            let block = state.classes[class].open.pop().unwrap_or_else(|| {
                let block = state.take_free_block();
                block.format(cell_size(class));
                block
            });
            state.classes[class].used.push(block);
            state.classes[class].current = Some(block);
        };
        if let Some(block) = state.classes[class].current.filter(|_| self.observer.borrow().is_some()) {
            run.limit = run.cursor + cell_size(class);
            block.retreat_to(run.limit);
        }
        self.runs[class].set(Run { cursor: run.cursor + cell_size(class), ..run });
        state.allocated_cells += cells_in(run, class);
        self.charge(state, run.limit - run.cursor);
        run.cursor
    }

    #[cold]
    #[inline(never)]
    fn allocate_large(&self, header: Header, bytes: usize) -> Cell {
        self.announce(self.try_allocate_large(header, bytes).unwrap_or_else(|| out_of_memory(NO_MEMORY)))
    }

    fn try_allocate_large(&self, header: Header, bytes: usize) -> Option<Cell> {
        let is_huge_storage = header.kind == Kind::Storage && bytes >= HUGE_STORAGE;
        let size = Self::rounded_size(bytes) + if is_huge_storage { SPARE_STORAGE } else { 0 };
        let (layout, state) = (Layout::from_size_align(size, GRANULE).ok()?, &mut *self.state.borrow_mut());
        // SAFETY: the size is not zero.
        let allocate = || Some(unsafe { std::alloc::alloc(layout) } as usize).filter(|&address| address != 0);
        let address = allocate().or_else(|| state.give_up_reserve(size).and_then(|()| allocate()))?;
        // Filling a cell this large takes longer in page faults than in stores.
        if size >= HUGE_PAGE {
            let start = address.next_multiple_of(HUGE_PAGE);
            // SAFETY: the range lies in the new cell, and the advice changes none of its bytes.
            unsafe { libc::madvise(start as *mut _, (address + size - start) & !(HUGE_PAGE - 1), libc::MADV_HUGEPAGE) };
        }
        state.large.insert(address, LargeCell { size, marked: false.into() });
        state.young_large.push(address);
        state.allocated_cells += 1;
        self.charge(state, size);
        // SAFETY: the allocation is new, and large enough for a header.
        unsafe {
            (address as *mut Header).write(header.with_flags(header.flags | LARGE));
            Some(Cell::from_address(address))
        }
    }

    fn charge(&self, state: &mut State, bytes: usize) {
        if state.is_short() {
            self.alarm.request(Request::EXHAUSTED);
        }
        if state.pacing.charge(bytes) {
            self.alarm.request(Request::COLLECT);
        }
    }

    /// Counts memory that a managed cell holds outside the heap towards the next collection.
    pub fn charge_external(&self, bytes: usize) {
        // The report of a failure inside the allocator or the collector comes here too.
        if let Ok(mut state) = self.state.try_borrow_mut() {
            self.charge(&mut state, bytes);
        }
    }

    /// Must accompany every store of a pointer into `cell`, or into storage that it owns.
    #[inline(always)]
    pub fn write_barrier(&self, cell: Cell) {
        if cell.has_flag(flag::WATCHED) {
            self.remember(cell);
        }
    }

    #[inline(always)]
    pub fn write_barrier_for(&self, cell: Cell, stored: Value) {
        if !stored.is_immediate() {
            self.write_barrier(cell);
        }
    }

    #[cold]
    #[inline(never)]
    pub fn remember(&self, cell: Cell) {
        cell.set_flag(flag::WATCHED, false);
        self.state.borrow_mut().remembered.push(cell);
    }

    /// The addresses that the cell around `address` spans.
    pub fn extent_of(&self, address: usize) -> std::ops::Range<usize> {
        let state = self.state.borrow();
        let (start, size) = match state.block_at(address) {
            Some(block) => (block.cell_start(address), block.cell_size as usize),
            None => state.large_at(address).map_or((address, 0), |(start, large)| (start, large.size)),
        };
        start..start + size
    }

    /// How many cells have ever been allocated.
    pub fn allocated_cells(&self) -> u64 {
        self.state.borrow().allocated_cells - self.unused_cells()
    }

    fn unused_cells(&self) -> u64 {
        self.runs.iter().enumerate().map(|(class, run)| cells_in(run.get(), class)).sum()
    }

    /// In blocks that are backed by memory and hold no cell.
    pub fn free_bytes(&self) -> usize {
        self.state.borrow().free_blocks.len() * BLOCK_SIZE
    }

    pub fn runs_address(&self) -> usize {
        self.runs.as_ptr() as usize
    }

    /// Every cell that has not been found dead, hidden ones included. They are not rooted.
    pub fn cells(&self) -> Vec<Cell> {
        let state = &mut *self.state.borrow_mut();
        self.close_runs(state);
        let blocks = state.classes.iter().flat_map(|class| [&class.used, &class.open, &class.full]).flatten();
        let addresses = blocks.flat_map(|block| block.valid_cells()).chain(state.large.keys().copied());
        // SAFETY: each is the start of a valid cell.
        addresses.map(|address| unsafe { Cell::from_address(address) }).collect()
    }

    /// The cells among which are all those of a type with a destructor: far fewer than every cell.
    pub fn cells_like<T>(&self) -> Vec<Cell> {
        const { assert!(std::mem::needs_drop::<T>()) };
        self.state.borrow().finalizable.clone()
    }

    /// Hands back what is left of each run, so that the blocks know exactly which cells are allocated.
    pub(super) fn close_runs(&self, state: &mut State) {
        state.allocated_cells -= self.unused_cells();
        for (run, class) in self.runs.iter().zip(&state.classes) {
            if let (Run { cursor: cursor @ 1.., .. }, Some(block)) = (run.take(), class.current) {
                block.retreat_to(cursor);
            }
        }
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        for cell in state.finalizable.drain(..) {
            // SAFETY: the list holds each managed cell once, and nothing uses them again.
            unsafe { super::managed::destroy(cell) };
        }
        while let Some((&address, _)) = state.large.first_key_value() {
            state.free_large(address);
        }
    }
}
