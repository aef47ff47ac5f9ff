//! Marking: finding what each cell refers to.

use super::block::{BLOCK_SIZE, Block};
use super::cell::LARGE;
use super::space::State;
use super::{Cell, ClassId, Gc, HAS_SIDE_IVARS, Kind, Roots, Sequence, Space, Value, flag, managed};
use rutile_jit::layout::WORD;
use std::collections::VecDeque;

/// Where a Hash keeps its default, after its `Sequence` and two counts.
pub const HASH_DEFAULT: usize = size_of::<Sequence<Value>>() + WORD;

const PREFETCH_DISTANCE: usize = 16;
const LONGEST_SCAN: usize = 4096;

#[inline(always)]
fn prefetch(cell: Cell) {
    // SAFETY: a prefetch has no effect but on the cache.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::x86_64::_mm_prefetch(cell.at::<i8>(0), std::arch::x86_64::_MM_HINT_T0);
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) cell.address(), options(nostack, readonly, preserves_flags));
    }
}

/// A bit for each block's worth of addresses, modulo their number. Where it is clear, every cell is marked already, so
/// rescanning a large old Array does not have to fetch its elements.
pub(super) struct YoungFilter([u64; Self::WORDS]);

impl YoungFilter {
    const WORDS: usize = 256;
    pub const ALL: Self = Self([u64::MAX; Self::WORDS]);

    pub fn of(state: &State) -> Self {
        let mut filter = Self([0; Self::WORDS]);
        let blocks = state.classes.iter().flat_map(|class| &class.used).map(|block| block.address());
        for stretch in blocks.chain(state.young_large.iter().copied()).map(|address| address / BLOCK_SIZE) {
            filter.0[stretch / 64 % Self::WORDS] |= 1 << (stretch % 64);
        }
        filter
    }

    #[inline(always)]
    fn admits(&self, value: Value) -> bool {
        let stretch = value.bits() as usize / BLOCK_SIZE;
        self.0[stretch / 64 % Self::WORDS] >> (stretch % 64) & 1 == 1
    }
}

pub struct Tracer<'a> {
    pub(super) state: &'a State,
    pub(super) roots: &'a dyn Roots,
    pub(super) full: bool,
    pub(super) young: YoungFilter,
    /// Reached, and not yet looked at.
    pub(super) gray: Vec<Cell>,
    /// What is left to read of long Arrays and Hashes. Read whole, they would make `gray` as large as they are.
    pub(super) postponed: Vec<&'a [Value]>,
    pub(super) unprotected: Vec<Cell>,
    /// Words looked at, as a measure of work.
    pub(super) work: usize,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(state: &'a State, roots: &'a dyn Roots, full: bool, young: YoungFilter) -> Self {
        Self { state, roots, full, young, gray: Vec::new(), postponed: Vec::new(), unprotected: Vec::new(), work: 0 }
    }

    #[inline(always)]
    pub fn visit<T: Trace + ?Sized>(&mut self, holder: &T) {
        holder.trace(self);
    }

    /// Whether old cells are being traced too.
    pub fn is_full(&self) -> bool {
        self.full
    }

    /// Marks a cell, and says whether it was unmarked.
    #[inline(always)]
    fn mark(&mut self, cell: Cell) -> bool {
        // Old cells are known by their header, which spares a look at the block.
        if !self.full && cell.has_flag(flag::WATCHED) {
            return false;
        }
        if cell.has_flag(LARGE) {
            return self.state.large.get(&cell.address()).is_some_and(|large| !large.marked.replace(true));
        }
        // SAFETY: a cell that is not large is in a block.
        unsafe { Block::containing(cell.address()) }.mark(cell.address())
    }

    /// Treats each word in a range of addresses as a possible pointer.
    ///
    /// # Safety
    /// The range must be readable, and start at a multiple of the word size.
    pub unsafe fn scan_conservatively(&mut self, range: std::ops::Range<usize>) {
        self.work += range.len() / WORD;
        for at in range.clone().step_by(WORD) {
            // SAFETY: as the caller promises. The read is volatile because the word may never have been written.
            let word = unsafe { (at as *const usize).read_volatile() };
            if let Some(census) = &self.state.census {
                census.borrow_mut().note_word(word);
            }
            // Most words are small numbers, or point into the stack itself.
            if word < 1 << 16 || range.contains(&word) {
                continue;
            }
            let start = match self.state.block_at(word) {
                Some(block) => block.valid_cell(word, self.full),
                None => self.state.large_at(word).map(|(start, _)| start),
            };
            if let Some(start) = start {
                // SAFETY: it is the start of a valid cell.
                self.gray.push(unsafe { Cell::from_address(start) });
            }
        }
    }

    /// Marking waits on memory, so each cell is fetched a few turns before it is read.
    pub(super) fn drain(&mut self) {
        let mut fetched = [None; PREFETCH_DISTANCE];
        let mut waiting = 0;
        for turn in (0..PREFETCH_DISTANCE).cycle() {
            let next = self.gray.pop().inspect(|&cell| prefetch(cell));
            waiting += usize::from(next.is_some());
            if let Some(cell) = std::mem::replace(&mut fetched[turn], next) {
                waiting -= 1;
                if self.mark(cell) {
                    self.scan(cell);
                }
            } else if waiting == 0 && !self.resume_postponed() {
                return;
            }
        }
    }

    #[inline(never)]
    fn resume_postponed(&mut self) -> bool {
        let Some(values) = self.postponed.pop() else { return false };
        let (now, later) = values.split_at(values.len().min(LONGEST_SCAN));
        self.postponed.extend(Some(later).filter(|later| !later.is_empty()));
        // SAFETY: they are a cell's values.
        unsafe { self.scan_values(now.as_ptr(), now.len()) };
        true
    }

    #[inline(always)]
    pub(super) fn scan(&mut self, cell: Cell) {
        cell.set_flag(flag::WATCHED, true);
        self.visit_contents::<true>(cell);
    }

    /// Unless it `MARKS`, it only adds to `gray`.
    #[inline(always)]
    pub(super) fn visit_contents<const MARKS: bool>(&mut self, cell: Cell) {
        // Classes only die in a full collection.
        if self.full && cell.class_id() > ClassId::PROC {
            self.visit(&self.roots.class(cell.class_id()));
        }
        if self.full && self.takes_census() && cell.kind() == Kind::Object {
            self.visit(&cell.shape());
        }
        if cell.has_flag(HAS_SIDE_IVARS) {
            self.visit(&self.roots.side_ivars(cell));
        }
        // SAFETY: each arm reads only what a cell of its kind holds.
        unsafe {
            match cell.kind() {
                Kind::Float | Kind::Bignum | Kind::Storage => {}
                Kind::Object | Kind::Range | Kind::Proc | Kind::Env | Kind::Slots => {
                    self.scan_values(cell.word(0), self.size_of(cell) / WORD - 1);
                }
                Kind::String if !MARKS => {}
                Kind::String => self.mark_storage(cell, (*cell.at::<Sequence<u8>>(0)).data as usize),
                Kind::Array | Kind::Hash => {
                    let sequence = &*cell.at::<Sequence<Value>>(0);
                    if MARKS {
                        self.mark_storage(cell, sequence.data as usize);
                    }
                    let is_hash = cell.kind() == Kind::Hash;
                    let count = (sequence.length as usize) << u32::from(is_hash);
                    if MARKS && count > LONGEST_SCAN {
                        self.work += count;
                        self.postponed.push(std::slice::from_raw_parts(sequence.data, count));
                    } else {
                        self.scan_values(sequence.data, count);
                    }
                    if is_hash {
                        self.scan_values(cell.at(HASH_DEFAULT), 1);
                    }
                }
                Kind::Class | Kind::Managed => {
                    let behavior = managed::behavior(cell);
                    if MARKS && !behavior.has_barrier {
                        cell.set_flag(flag::WATCHED, false);
                        self.unprotected.push(cell);
                    }
                    self.work += 16;
                    (behavior.trace)(cell, self);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn scan_values(&mut self, start: *const Value, count: usize) {
        self.work += count;
        // SAFETY: the caller gives the place and number of a cell's values.
        let values = unsafe { std::slice::from_raw_parts(start, count) };
        // An Array is often filled with one object.
        values.iter().fold(Value::NIL, |previous, &value| {
            if self.young.admits(value) && value != previous {
                self.visit(&value);
            }
            value
        });
    }

    #[inline(always)]
    fn size_of(&self, cell: Cell) -> usize {
        if cell.has_flag(LARGE) {
            return self.state.large[&cell.address()].size;
        }
        // SAFETY: a cell that is not large is in a block.
        unsafe { Block::containing(cell.address()) }.cell_size as usize
    }

    #[inline(always)]
    fn mark_storage(&mut self, owner: Cell, data: usize) {
        if (owner.address()..=owner.address() + self.size_of(owner)).contains(&data) {
            return;
        }
        if let Some(block) = self.state.block_at(data) {
            block.mark(block.cell_start(data));
        } else if let Some((_, large)) = self.state.large_at(data) {
            large.marked.set(true);
        }
    }
}

impl Space {
    /// The cells that the collector reaches from this one in a single step, and first its class.
    ///
    /// # Safety
    /// Every cell must be fully written, and `roots` ready to be traced.
    pub unsafe fn references(&self, cell: Cell, roots: &dyn Roots) -> Vec<Value> {
        self.close_runs(&mut self.state.borrow_mut());
        let state = &*self.state.borrow();
        let mut tracer = Tracer::new(state, roots, false, YoungFilter::ALL);
        tracer.visit(&(cell.class_id() != ClassId::HIDDEN).then(|| roots.class(cell.class_id())));
        tracer.visit_contents::<false>(cell);
        tracer.gray.into_iter().map(Cell::value).collect()
    }
}

/// Says what survives the collection that has just finished marking.
pub struct Liveness<'a> {
    pub(super) state: &'a State,
    pub(super) full: bool,
}

impl Liveness<'_> {
    pub fn is_full(&self) -> bool {
        self.full
    }

    /// A Symbol that is asked about stays alive, as any immediate does.
    pub fn is_live(&self, value: impl Into<Value>) -> bool {
        let value = value.into();
        self.state.note_if_symbol(value);
        let Some(cell) = value.cell() else { return true };
        match self.state.block_at(cell.address()) {
            Some(block) => block.is_marked(cell.address()),
            None => self.state.large.get(&cell.address()).is_some_and(|large| large.marked.get()),
        }
    }
}

/// Something that holds values.
pub trait Trace {
    fn trace(&self, tracer: &mut Tracer);
}

impl Trace for Value {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        match self.cell() {
            Some(cell) => tracer.gray.push(cell),
            None => tracer.state.note_if_symbol(*self),
        }
    }
}

impl<T> Trace for Gc<T> {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.gray.push(self.cell());
    }
}

impl<T: Trace + Copy> Trace for std::cell::Cell<T> {
    fn trace(&self, tracer: &mut Tracer) {
        self.get().trace(tracer);
    }
}

impl<T: Trace> Trace for std::cell::RefCell<T> {
    fn trace(&self, tracer: &mut Tracer) {
        // SAFETY: whoever has it borrowed is suspended at a safepoint, and tracing only reads.
        unsafe { &*self.as_ptr() }.trace(tracer);
    }
}

impl<T: Trace + ?Sized> Trace for Box<T> {
    fn trace(&self, tracer: &mut Tracer) {
        (**self).trace(tracer);
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.trace(tracer);
        self.1.trace(tracer);
    }
}

macro_rules! trace_each {
    ($($collection:ty),*) => {$(
        impl<T: Trace> Trace for $collection {
            #[inline(always)]
            fn trace(&self, tracer: &mut Tracer) {
                self.iter().for_each(|item| item.trace(tracer));
            }
        }
    )*};
}

trace_each!([T], Vec<T>, VecDeque<T>, Option<T>);
