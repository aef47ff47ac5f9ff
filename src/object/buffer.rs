//! The growable storage that Strings and Arrays share.
//!
//! Elements sit in the owner's cell while they fit, and otherwise in a storage cell. Storage is never freed by hand, so
//! a slice taken before a buffer grows stays readable. Large slices share storage, and both sides copy before a write.

use crate::heap::{Cell, Header, SURE_SIZE, Sequence, Space, flag};
use rutile_jit::layout::{MAX_INLINE_CELL, WORD, sequence::EMBEDDED};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

/// The most elements that a String or Array can have.
pub const MAX_LENGTH: usize = u32::MAX as usize;
/// Growing step by step raises NoMemoryError from here on, while there is still room to reach a safepoint.
const GROWTH_LIMIT: usize = MAX_LENGTH - (2 << 20);
const SPARE_STEP: usize = 256;

/// The buffer has had to copy shared storage, so its short slices no longer share it.
const WRITTEN_WHILE_SHARED: u8 = flag::NEGATIVE;

/// What the handles of Strings and Arrays have in common. Lengths count elements.
macro_rules! sequence {
    ($handle:ident of $element:ty) => {
        impl $handle {
            pub const MAX_LENGTH: usize = super::buffer::MAX_LENGTH;

            #[inline(always)]
            fn buffer(self) -> Buffer<$element> {
                // SAFETY: a cell of this kind starts with a sequence of such elements.
                unsafe { Buffer::of(self.0) }
            }

            #[inline(always)]
            pub fn len(self) -> usize {
                self.buffer().len()
            }

            #[inline(always)]
            pub fn is_empty(self) -> bool {
                self.len() == 0
            }

            pub fn capacity(self) -> usize {
                self.buffer().capacity()
            }

            #[inline]
            pub fn reserve(self, heap: &Heap, extra: usize) {
                self.buffer().reserve(heap, extra);
            }
        }
    };
}
pub(super) use sequence;

#[derive(Clone, Copy)]
pub(super) struct Buffer<T>(pub Cell, PhantomData<T>);

// SAFETY (whole block): a buffer's cell starts with a `Sequence<T>` whose `data` has `length` elements to read, and
// room to write `capacity` of them. Each method keeps that true, and no reference to the `Sequence` outlives a call.
impl<T: Copy> Buffer<T> {
    const MAX_EMBEDDED: usize = (MAX_INLINE_CELL - EMBEDDED) / size_of::<T>();

    /// # Safety
    /// The cell must start with a `Sequence<T>`.
    #[inline(always)]
    pub unsafe fn of(cell: Cell) -> Self {
        Self(cell, PhantomData)
    }

    #[inline(always)]
    pub fn new(space: &Space, header: Header, capacity: usize) -> Self {
        let embeds = capacity <= Self::MAX_EMBEDDED;
        let bytes = Space::rounded_size(EMBEDDED + if embeds { capacity * size_of::<T>() } else { 0 });
        let buffer = unsafe { Self::of(space.allocate(header, bytes)) };
        let (data, capacity) = if embeds {
            (buffer.0.at(EMBEDDED), (bytes - EMBEDDED) / size_of::<T>())
        } else {
            space.allocate_storage(checked_length(capacity))
        };
        buffer.point_at(data, 0, capacity);
        buffer
    }

    #[inline(always)]
    pub fn from_slice(space: &Space, header: Header, elements: &[T]) -> Self {
        let buffer = Self::new(space, header, elements.len());
        unsafe {
            copy_short(elements, buffer.data());
            buffer.set_len(elements.len());
        }
        buffer
    }

    #[inline(always)]
    fn raw(self) -> *mut Sequence<T> {
        self.0.at(0)
    }

    #[inline(always)]
    fn point_at(self, data: *mut T, length: usize, capacity: usize) {
        let raw = self.raw();
        unsafe {
            ((*raw).data, (*raw).length, (*raw).capacity) = (data, length as u32, capacity.min(MAX_LENGTH) as u32)
        };
    }

    #[inline(always)]
    pub fn data(self) -> *mut T {
        unsafe { (*self.raw()).data }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        unsafe { (*self.raw()).length as usize }
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        unsafe { (*self.raw()).capacity as usize }
    }

    /// # Safety
    /// That many elements must have been written.
    #[inline(always)]
    pub unsafe fn set_len(self, length: usize) {
        unsafe { (*self.raw()).length = length as u32 };
    }

    #[inline(always)]
    pub fn as_slice(self, _: &Space) -> &[T] {
        unsafe { std::slice::from_raw_parts(self.data(), self.len()) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<T> {
        if index < self.len() { Some(unsafe { *self.data().add(index) }) } else { None }
    }

    #[inline(always)]
    pub fn edit<R>(self, space: &Space, change: impl FnOnce(&mut [T]) -> R) -> R {
        if self.0.has_flag(flag::SHARED) {
            self.relocate(space, 0, self.len());
        }
        change(unsafe { std::slice::from_raw_parts_mut(self.data(), self.len()) })
    }

    /// Makes the storage its own, with room for `extra` more elements.
    #[inline(always)]
    pub fn reserve(self, space: &Space, extra: usize) {
        if self.len() + extra > self.capacity() {
            self.grow(space, extra);
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(self, space: &Space, extra: usize) {
        let length = self.len();
        let ample = if length < 1 << 20 { length * 2 } else { length + length / 2 }.max(55 / size_of::<T>());
        let needed = checked_length(length + extra);
        let capacities = [ample, needed + needed / 16].map(|capacity| capacity.max(needed));
        if capacities[0] * size_of::<T>() < SURE_SIZE {
            return self.relocate(space, 0, capacities[0]);
        }
        let fits = |&capacity: &usize| capacity >= needed && Space::can_allocate(capacity * size_of::<T>());
        if let Some(capacity) = capacities.map(|capacity| capacity.min(GROWTH_LIMIT)).into_iter().find(fits) {
            return self.relocate(space, 0, capacity);
        }
        // Huge storage has a spare end, which lasts until a safepoint has made room or raised.
        space.note_refusal(if needed > GROWTH_LIMIT { usize::MAX } else { capacities[1] * size_of::<T>() });
        let room =
            (space.extent_of(self.data() as usize).end - self.data() as usize).saturating_sub(1) / size_of::<T>();
        if needed <= room && !self.0.has_flag(flag::SHARED) {
            self.point_at(self.data(), length, room.min(needed + SPARE_STEP));
        } else {
            self.relocate(space, 0, needed);
        }
    }

    #[cold]
    fn relocate(self, space: &Space, front: usize, capacity: usize) {
        let (storage, room) = space.allocate_storage::<T>(front + capacity);
        unsafe {
            ptr::copy_nonoverlapping(self.data(), storage.add(front), self.len());
            self.point_at(storage.add(front), self.len(), room - front);
        }
        if self.0.has_flag(flag::SHARED) {
            self.0.set_flag(WRITTEN_WHILE_SHARED, true);
            self.0.set_flag(flag::SHARED, false);
        }
        space.write_barrier(self.0);
    }

    #[inline(always)]
    pub fn push(self, space: &Space, element: T) {
        self.reserve(space, 1);
        unsafe {
            self.data().add(self.len()).write(element);
            self.set_len(self.len() + 1);
        }
    }

    #[inline(always)]
    pub fn extend(self, space: &Space, elements: &[T]) {
        self.reserve(space, elements.len());
        unsafe {
            copy_short(elements, self.data().add(self.len()));
            self.set_len(self.len() + elements.len());
        }
    }

    /// Takes as many elements as there is room for.
    #[inline(always)]
    pub fn fill_room(self, elements: &mut impl Iterator<Item = T>) {
        let (data, room, mut length) = (self.data(), self.capacity(), self.len());
        while length < room
            && let Some(element) = elements.next()
        {
            unsafe { data.add(length).write(element) };
            length += 1;
        }
        unsafe { self.set_len(length) };
    }

    #[inline]
    pub fn resize(self, space: &Space, length: usize, filler: T) {
        let Some(extra @ 1..) = length.checked_sub(self.len()) else { return self.truncate(length) };
        self.reserve(space, extra);
        unsafe {
            let spare = self.data().add(self.len()).cast::<std::mem::MaybeUninit<T>>();
            std::slice::from_raw_parts_mut(spare, extra).fill(std::mem::MaybeUninit::new(filler));
            self.set_len(length);
        }
    }

    #[inline(always)]
    pub fn truncate(self, length: usize) {
        unsafe { self.set_len(length.min(self.len())) };
    }

    /// Drops elements from the front, in constant time.
    #[inline(always)]
    pub fn advance(self, count: usize) {
        let count = count.min(self.len());
        self.point_at(self.data().wrapping_add(count), self.len() - count, self.capacity().saturating_sub(count));
    }

    /// Replaces a range, which is cut to fit. `elements` may be part of this buffer.
    pub fn splice(self, space: &Space, range: Range<usize>, elements: &[T]) {
        let length = self.len();
        let end = range.end.min(length);
        let start = range.start.min(end);
        if start == 0 && elements.is_empty() {
            return self.advance(end);
        }
        let aliased = self.as_slice(space).as_ptr_range().contains(&elements.as_ptr());
        if end == 0 && !aliased && length > Self::MAX_EMBEDDED && self.prepend(space, elements) {
            return;
        }
        let new_length = checked_length(length - (end - start) + elements.len());
        if new_length < length && start * 4 < length - end && !aliased && !self.0.has_flag(flag::SHARED) {
            // Near the front, it is the few elements before the range that move.
            let gone = length - new_length;
            unsafe {
                ptr::copy(self.data(), self.data().add(gone), start);
                ptr::copy_nonoverlapping(elements.as_ptr(), self.data().add(gone + start), elements.len());
            }
            return self.advance(gone);
        }
        if aliased {
            self.relocate(space, 0, new_length.max(length));
        }
        self.reserve(space, new_length.saturating_sub(length));
        unsafe {
            if new_length != length {
                ptr::copy(self.data().add(end), self.data().add(start + elements.len()), length - end);
            }
            ptr::copy_nonoverlapping(elements.as_ptr(), self.data().add(start), elements.len());
            self.set_len(new_length);
        }
    }

    /// Keeps room in front of the elements, so that a run of these takes constant time each. Answers false, having done
    /// nothing, if there is no memory for that room.
    fn prepend(self, space: &Space, elements: &[T]) -> bool {
        let (length, count) = (self.len(), elements.len());
        // No value and no header is the word 0, so that marks the room before an Array's elements without a search.
        let is_marked = |back| size_of::<T>() == WORD && unsafe { *self.data().sub(back).cast::<u64>() } == 0;
        let room = || (self.data() as usize - space.extent_of(self.data() as usize).start - WORD) / size_of::<T>();
        if self.0.has_flag(flag::SHARED) || !(1..=count).all(is_marked) && room() < count {
            let (front, capacity) = (checked_length(count + length) - length / 2, length + length / 4);
            if !Space::can_allocate((front + capacity) * size_of::<T>()) {
                space.note_refusal((front + capacity) * size_of::<T>());
                return false;
            }
            self.relocate(space, front, capacity);
            unsafe { self.data().sub(front).write_bytes(0, front) };
        }
        unsafe {
            self.point_at(self.data().sub(count), checked_length(length + count), self.capacity() + count);
            copy_short(elements, self.data());
        }
        true
    }

    /// A new buffer with a range of the elements. It shares storage from `share_from` elements on, unless this one keeps
    /// being written and each write would copy far more than is saved.
    #[inline]
    pub fn slice(self, space: &Space, header: Header, range: Range<usize>, share_from: usize) -> Self {
        let elements = &self.as_slice(space)[range];
        // A sliver must not keep a huge buffer alive.
        let least_part = if self.0.has_flag(WRITTEN_WHILE_SHARED) { 2 } else { 64 };
        if elements.len() < share_from.max(Self::MAX_EMBEDDED + 1)
            || elements.len() * least_part < self.len() && !self.0.has_flag(flag::SHARED | flag::FROZEN)
        {
            return Self::from_slice(space, header, elements);
        }
        let slice = Self::new(space, header, 0);
        for (buffer, data, length) in
            [(slice, elements.as_ptr().cast_mut(), elements.len()), (self, self.data(), self.len())]
        {
            buffer.point_at(data, length, 0);
            buffer.0.set_flag(flag::SHARED, true);
        }
        slice
    }

    /// Takes the elements of a buffer that is not used again.
    pub fn take_from(self, space: &Space, other: Self) {
        if other.len() <= Self::MAX_EMBEDDED {
            self.truncate(0);
            self.extend(space, other.as_slice(space));
        } else {
            self.point_at(other.data(), other.len(), other.capacity());
            self.0.set_flag(flag::SHARED, other.0.has_flag(flag::SHARED));
            other.point_at(other.0.at(EMBEDDED), 0, 0);
        }
        space.write_barrier(self.0);
    }
}

/// `memcpy`, without the call for the few bytes that most copies are.
///
/// # Safety
/// `to` must have room for the elements, and not overlap them.
#[inline(always)]
unsafe fn copy_short<T>(elements: &[T], to: *mut T) {
    let (from, to, bytes) = (elements.as_ptr().cast::<u8>(), to.cast::<u8>(), size_of_val(elements));
    // SAFETY: every copy stays within `bytes`; the two of a pair may overlap each other, which is harmless.
    unsafe {
        let both_ends = |width: usize| {
            ptr::copy_nonoverlapping(from, to, width);
            ptr::copy_nonoverlapping(from.add(bytes - width), to.add(bytes - width), width);
        };
        if bytes > 32 {
            ptr::copy_nonoverlapping(from, to, bytes);
        } else if bytes >= 16 {
            both_ends(16);
        } else if bytes >= 8 {
            both_ends(8);
        } else if bytes >= 4 {
            both_ends(4);
        } else if bytes > 0 {
            both_ends(1);
            *to.add(bytes / 2) = *from.add(bytes / 2);
        }
    }
}

/// Built-ins refuse a size beyond the limit when they know it in advance. Reaching it otherwise is fatal.
#[inline]
fn checked_length(length: usize) -> usize {
    if length > MAX_LENGTH {
        crate::heap::out_of_memory("a String or Array cannot have more than 4294967295 elements");
    }
    length
}
