//! Hash storage: entries in insertion order, searched in turn while there are few and through an index after that.
//!
//! One piece of storage holds `capacity` entries, then their hash codes, then the index. A deleted entry keeps its place
//! with an undefined key until the table is rebuilt. This file never compares keys except by identity; `vm::hashing`
//! decides what is equal.

use super::{Heap, handle};
use crate::heap::{ClassId, HASH_DEFAULT, Header, Kind, Sequence, ShapeId, Space, Value, flag};

handle!(Hash, Hash);

/// Up to this capacity there is no index.
const LINEAR_CAPACITY: usize = 8;
const MAX_CAPACITY: usize = 1 << 30;
const BYTES_PER_ENTRY: usize = size_of::<Entry>() + size_of::<HashCode>();

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct HashCode(pub u32);

/// Where an entry is. It stays there until an insertion rebuilds the table.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Position(pub usize);

#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    key: Value,
    value: Value,
}

#[repr(C)]
struct Table {
    /// Its length counts deleted entries too.
    entries: Sequence<Entry>,
    size: u32,
    /// Every entry before this one is deleted.
    first: u32,
    default: Value,
}

const _: () = assert!(std::mem::offset_of!(Table, default) == HASH_DEFAULT);

/// A search for the entries that have one hash code.
#[derive(Clone, Copy)]
pub struct Probe {
    code: HashCode,
    step: usize,
}

impl Probe {
    #[inline(always)]
    pub fn new(code: HashCode) -> Self {
        Self { code, step: 0 }
    }
}

/// Notes a position in the first slot for its code that is empty, or whose entry `is_deleted`.
///
/// # Safety
/// `index` must have `mask + 1` slots, one of them empty.
#[inline(always)]
unsafe fn enter((index, mask): (*mut u32, usize), code: HashCode, at: usize, is_deleted: impl Fn(usize) -> bool) {
    let mut slot = code.0 as usize & mask;
    // SAFETY: the mask keeps each slot within the index.
    unsafe {
        while *index.add(slot) != 0 && !is_deleted((*index.add(slot) as usize & mask) - 1) {
            slot = (slot + 1) & mask;
        }
        *index.add(slot) = code.0 & !(mask as u32) | (at as u32 + 1);
    }
}

impl Heap {
    #[inline]
    pub fn hash(&self) -> Hash {
        self.hash_with_capacity(3)
    }

    #[inline]
    pub fn hash_with_capacity(&self, capacity: usize) -> Hash {
        let embedded = if capacity <= LINEAR_CAPACITY { capacity } else { 0 };
        let bytes = Space::rounded_size(size_of::<Table>() + embedded * BYTES_PER_ENTRY);
        // SAFETY: the table is written at once, and has no entries yet.
        let hash = Hash(unsafe { self.allocate(Header::new(Kind::Hash, ClassId::HASH), bytes) });
        hash.point_at(hash.0.at(size_of::<Table>()), (bytes - size_of::<Table>()) / BYTES_PER_ENTRY);
        hash.table(|table| table.default = Value::NIL);
        if capacity > LINEAR_CAPACITY {
            hash.rebuild(self, capacity);
        }
        hash
    }
}

// SAFETY (whole block): the storage has the layout that the header of this file gives, with `length` entries and codes
// written; an index has twice `capacity` slots, a power of two, and so always an empty one.
impl Hash {
    /// The default is a Proc to call.
    const DEFAULT_IS_PROC: u8 = flag::KIND_SPECIFIC[0];
    /// Made of keywords by a `ruby2_keywords` method.
    pub const KEYWORDS: u8 = flag::KIND_SPECIFIC[1];
    const BY_IDENTITY: u8 = flag::NEGATIVE;
    /// Where compiled code finds the number of entries, a `u32`.
    pub const SIZE_OFFSET: usize = std::mem::offset_of!(Table, size);
    /// Where it finds the first position that may have an entry, likewise.
    pub const FIRST_OFFSET: usize = std::mem::offset_of!(Table, first);

    #[inline(always)]
    fn table<R>(self, access: impl FnOnce(&mut Table) -> R) -> R {
        access(unsafe { &mut *self.0.at::<Table>(0) })
    }

    #[inline(always)]
    fn point_at(self, data: *mut Entry, capacity: usize) {
        let raw = self.0.at::<Table>(0);
        unsafe {
            ((*raw).entries.data, (*raw).entries.length, (*raw).entries.capacity) = (data, 0, capacity as u32);
            ((*raw).size, (*raw).first) = (0, 0);
        }
    }

    #[inline(always)]
    fn entries(self) -> *mut Entry {
        self.table(|table| table.entries.data)
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        self.table(|table| table.entries.capacity as usize)
    }

    #[inline(always)]
    fn codes(self) -> *mut HashCode {
        self.entries().wrapping_add(self.capacity()).cast()
    }

    /// A slot is 0, or an entry's position plus 1 in the bits of the mask and the rest of its hash code above them.
    #[inline(always)]
    fn index(self) -> Option<(*mut u32, usize)> {
        let capacity = self.capacity();
        (capacity > LINEAR_CAPACITY).then(|| (self.codes().wrapping_add(capacity).cast(), capacity * 2 - 1))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.table(|table| table.size as usize)
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The positions that entries may have.
    #[inline(always)]
    pub fn positions(self) -> std::ops::Range<usize> {
        self.table(|table| table.first as usize..table.entries.length as usize)
    }

    /// `None` if there is no such entry, or it is deleted.
    #[inline(always)]
    pub fn entry(self, at: Position) -> Option<(Value, Value)> {
        let entry = (at.0 < self.positions().end).then(|| unsafe { *self.entries().add(at.0) })?;
        Some((entry.key.defined()?, entry.value))
    }

    #[inline(always)]
    pub fn code_at(self, at: Position) -> Option<HashCode> {
        (at.0 < self.positions().end).then(|| unsafe { *self.codes().add(at.0) })
    }

    /// Reads the table afresh at each step, so the loop may run Ruby code that changes it.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = (Value, Value)> {
        let positions = (self.positions().start..).take_while(move |&at| at < self.positions().end);
        positions.filter_map(move |at| self.entry(Position(at)))
    }

    /// For a loop that runs no Ruby code and changes no Hash.
    #[inline(always)]
    pub fn pairs(self, _: &Heap) -> impl Iterator<Item = (Value, Value)> {
        let entries = unsafe { std::slice::from_raw_parts(self.entries(), self.positions().end) };
        entries[self.positions().start..].iter().filter_map(|entry| Some((entry.key.defined()?, entry.value)))
    }

    /// Finds a key that equals only itself. `code` is asked only if there is an index.
    #[inline(always)]
    pub fn find_identical(self, key: Value, code: impl FnOnce() -> HashCode) -> Option<(Position, Value)> {
        if self.capacity() <= LINEAR_CAPACITY {
            let entries = unsafe { std::slice::from_raw_parts(self.entries(), self.positions().end) };
            return entries.iter().position(|entry| entry.key == key).map(|at| (Position(at), entries[at].value));
        }
        self.find(code(), |candidate| candidate == key)
    }

    /// `matches` must not change the table.
    #[inline(always)]
    pub fn find(self, code: HashCode, mut matches: impl FnMut(Value) -> bool) -> Option<(Position, Value)> {
        let mut probe = Probe::new(code);
        loop {
            let (at, key, value) = self.next_candidate(&mut probe)?;
            if matches(key) {
                return Some((at, value));
            }
        }
    }

    /// The next entry that may have the probe's hash code. It is harmless to change the table between calls.
    #[inline(always)]
    pub fn next_candidate(self, probe: &mut Probe) -> Option<(Position, Value, Value)> {
        loop {
            let step = probe.step;
            probe.step += 1;
            let at = if let Some((index, mask)) = self.index() {
                let slot = unsafe { *index.add((probe.code.0 as usize + step) & mask) };
                if slot == 0 {
                    return None;
                } else if (slot ^ probe.code.0) as usize > mask {
                    continue;
                }
                (slot as usize & mask) - 1
            } else if self.code_at(Position(step))? == probe.code {
                step
            } else {
                continue;
            };
            let entry = unsafe { *self.entries().add(at) };
            if !entry.key.is_undefined() {
                return Some((Position(at), entry.key, entry.value));
            }
        }
    }

    /// Adds an entry whose key is not in the table.
    #[inline(always)]
    pub fn push(self, heap: &Heap, code: HashCode, key: Value, value: Value) {
        if self.is_full() {
            self.rebuild(heap, self.next_capacity());
        }
        self.push_within_capacity(code, Entry { key, value });
        heap.write_barrier(self.0);
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.positions().end == self.capacity()
    }

    fn next_capacity(self) -> usize {
        (self.len() + self.len() / 2 + 1).max(LINEAR_CAPACITY)
    }

    /// Whether a table that is full can have the room for its next entry.
    #[inline(never)]
    pub fn can_grow(self) -> bool {
        self.next_capacity() <= MAX_CAPACITY && crate::heap::Space::can_allocate(storage_size(self.next_capacity()))
    }

    #[inline(always)]
    fn push_within_capacity(self, code: HashCode, entry: Entry) {
        let at = self.positions().end;
        unsafe {
            self.entries().add(at).write(entry);
            self.codes().add(at).write(code);
            // Taking over a deleted entry's slot keeps a key that comes and goes from building up a long chain.
            let is_deleted = |other| self.len() < at && (*self.entries().add(other)).key.is_undefined();
            self.index().inspect(|&index| enter(index, code, at, is_deleted));
        }
        self.table(|table| (table.entries.length, table.size) = (at as u32 + 1, table.size + 1));
    }

    /// Makes room for `extra` more entries. No loop over the Hash may be under way.
    pub fn reserve(self, heap: &Heap, extra: usize) {
        if self.positions().end + extra > self.capacity() {
            self.rebuild(heap, self.len() + extra);
        }
    }

    /// Gives up the room of deleted entries, if they are most. No loop over the Hash may be under way.
    pub fn tidy(self, heap: &Heap) {
        if self.capacity() > LINEAR_CAPACITY && self.len() * 3 < self.positions().end {
            self.rebuild(heap, self.len());
        }
    }

    #[cold]
    #[inline(never)]
    fn rebuild(self, heap: &Heap, capacity: usize) {
        let (entries, codes, positions) = (self.entries(), self.codes(), self.positions());
        self.allocate_empty(heap, capacity);
        self.refill(entries, codes, positions);
    }

    /// Fills an empty table with the entries of other storage, for which there is room.
    #[inline(always)]
    fn refill(self, entries: *const Entry, codes: *const HashCode, positions: std::ops::Range<usize>) {
        let (own_entries, own_codes, index, mut size) = (self.entries(), self.codes(), self.index(), 0);
        for at in positions {
            let (entry, code) = unsafe { (*entries.add(at), *codes.add(at)) };
            if !entry.key.is_undefined() {
                unsafe {
                    own_entries.add(size).write(entry);
                    own_codes.add(size).write(code);
                    index.inspect(|&index| enter(index, code, size, |_| false));
                }
                size += 1;
            }
        }
        self.table(|table| (table.entries.length, table.size) = (size as u32, size as u32));
    }

    fn allocate_empty(self, heap: &Heap, capacity: usize) {
        self.allocate_storage(heap, capacity);
        if let Some((index, mask)) = self.index() {
            unsafe { index.write_bytes(0, mask + 1) };
        }
    }

    /// Leaves the index to be written.
    fn allocate_storage(self, heap: &Heap, capacity: usize) {
        if capacity > MAX_CAPACITY {
            crate::heap::out_of_memory("a Hash cannot have more than 1073741824 entries");
        }
        let capacity = capacity.next_power_of_two();
        self.point_at(heap.allocate_storage::<u8>(storage_size(capacity)).0.cast(), capacity);
        heap.write_barrier(self.0);
    }

    #[inline(always)]
    pub fn set_value(self, heap: &Heap, at: Position, value: Value) {
        if self.entry(at).is_some() {
            unsafe { (*self.entries().add(at.0)).value = value };
            heap.write_barrier_for(self.0, value);
        }
    }

    pub fn remove(self, at: Position) -> Option<(Value, Value)> {
        let removed = self.entry(at)?;
        unsafe { self.entries().add(at.0).write(Entry { key: Value::UNDEFINED, value: Value::NIL }) };
        let positions = self.positions();
        let first = positions.clone().find(|&at| self.entry(Position(at)).is_some()).unwrap_or(positions.end);
        self.table(|table| (table.size, table.first) = (table.size - 1, first as u32));
        Some(removed)
    }

    pub fn clear(self) {
        let capacity = self.capacity();
        self.point_at(self.entries(), capacity.min(LINEAR_CAPACITY));
    }

    /// A new plain Hash with the same entries and the same kind of comparison, but no default.
    #[inline]
    pub fn copy(self, heap: &Heap) -> Self {
        let copy = heap.hash_with_capacity(if self.len() > LINEAR_CAPACITY { 0 } else { self.len().max(1) });
        copy.replace(heap, self);
        copy
    }

    /// Takes on the entries and the kind of comparison of another Hash.
    #[inline]
    pub fn replace(self, heap: &Heap, other: Self) {
        if self == other {
            return;
        }
        if self.positions().end > 0 {
            self.clear();
        }
        let used = other.positions().end;
        if let Some((index, mask)) = other.index().filter(|_| other.len() * 3 > other.capacity()) {
            // A table that is full enough is copied as it is, with no probing.
            self.allocate_storage(heap, other.capacity());
            unsafe {
                self.entries().copy_from_nonoverlapping(other.entries(), used);
                self.codes().copy_from_nonoverlapping(other.codes(), used);
                self.codes().add(self.capacity()).cast::<u32>().copy_from_nonoverlapping(index, mask + 1);
            }
            let (size, first) = other.table(|table| (table.size, table.first));
            self.table(|table| (table.entries.length, table.size, table.first) = (used as u32, size, first));
        } else {
            if other.len() > self.capacity() {
                self.allocate_empty(heap, other.len());
            }
            self.refill(other.entries(), other.codes(), other.positions());
        }
        self.set_compares_by_identity(other.compares_by_identity());
        heap.write_barrier(self.0);
    }

    /// The default value, or `nil` if there is a default Proc.
    #[inline(always)]
    pub fn default_value(self) -> Value {
        if self.0.has_flag(Self::DEFAULT_IS_PROC) { Value::NIL } else { self.table(|table| table.default) }
    }

    #[inline(always)]
    pub fn default_proc(self) -> Option<crate::vm::Proc> {
        self.table(|table| table.default).cast().filter(|_| self.0.has_flag(Self::DEFAULT_IS_PROC))
    }

    pub fn set_default_value(self, heap: &Heap, default: Value) {
        self.table(|table| table.default = default);
        self.0.set_flag(Self::DEFAULT_IS_PROC, false);
        heap.write_barrier(self.0);
    }

    pub fn set_default_proc(self, heap: &Heap, default: crate::vm::Proc) {
        self.set_default_value(heap, default.value());
        self.0.set_flag(Self::DEFAULT_IS_PROC, true);
    }

    #[inline(always)]
    pub fn compares_by_identity(self) -> bool {
        self.0.has_flag(Self::BY_IDENTITY)
    }

    /// The entries keep their hash codes, so a table that has any must be filled again.
    #[inline]
    pub fn set_compares_by_identity(self, by_identity: bool) {
        self.0.set_flag(Self::BY_IDENTITY, by_identity);
    }

    /// Whether a loop over it is under way, during which no key may be added.
    #[inline(always)]
    pub fn is_iterating(self) -> bool {
        self.0.shape().0 != 0
    }

    #[inline]
    pub fn begin_iteration(self) {
        self.0.set_shape(ShapeId(self.0.shape().0.wrapping_add(1)));
    }

    #[inline]
    pub fn end_iteration(self) {
        self.0.set_shape(ShapeId(self.0.shape().0.wrapping_sub(1)));
    }
}

/// In bytes, with the index.
fn storage_size(entries: usize) -> usize {
    let capacity = entries.next_power_of_two();
    capacity * (BYTES_PER_ENTRY + if capacity > LINEAR_CAPACITY { 2 * size_of::<u32>() } else { 0 })
}
