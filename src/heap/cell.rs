//! A pointer to a heap cell, and the header that every cell starts with.

use super::{ClassId, Header, Kind, ShapeId, Value, flag};
use rutile_jit::layout::{WORD, sequence};
use std::mem::offset_of;
use std::ptr::NonNull;

/// The cell is too large for a block, and has an allocation of its own.
pub(super) const LARGE: u8 = flag::KIND_SPECIFIC[2];
/// The cell is not a plain object, and has instance variables in the side table.
pub const HAS_SIDE_IVARS: u8 = flag::KIND_SPECIFIC[3];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Cell(NonNull<Header>);

impl Cell {
    /// # Safety
    /// `address` must be the start of a cell that stays alive while the result is used.
    #[inline(always)]
    pub unsafe fn from_address(address: usize) -> Self {
        // SAFETY: no cell is at address 0.
        Self(unsafe { NonNull::new_unchecked(address as *mut Header) })
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        // SAFETY: a cell's address is its value.
        unsafe { Value::from_bits(self.address() as u64) }
    }

    #[inline(always)]
    pub fn at<T>(self, offset: usize) -> *mut T {
        self.0.as_ptr().wrapping_byte_add(offset).cast()
    }

    /// Where word `index` after the header is.
    #[inline(always)]
    pub fn word(self, index: usize) -> *mut Value {
        self.at((index + 1) * WORD)
    }

    #[inline(always)]
    fn header<R>(self, access: impl FnOnce(&mut Header) -> R) -> R {
        // SAFETY: a live cell has a header, and no reference to it outlasts this call.
        access(unsafe { &mut *self.0.as_ptr() })
    }

    #[inline(always)]
    pub fn kind(self) -> Kind {
        self.header(|header| header.kind)
    }

    #[inline(always)]
    pub fn class_id(self) -> ClassId {
        self.header(|header| header.class)
    }

    #[inline(always)]
    pub fn set_class_id(self, class: ClassId) {
        self.header(|header| header.class = class);
    }

    #[inline(always)]
    pub fn shape(self) -> ShapeId {
        self.header(|header| header.shape)
    }

    #[inline(always)]
    pub fn set_shape(self, shape: ShapeId) {
        self.header(|header| header.shape = shape);
    }

    /// Whether any of these flags is set.
    #[inline(always)]
    pub fn has_flag(self, flags: u8) -> bool {
        self.header(|header| header.flags & flags != 0)
    }

    #[inline(always)]
    pub fn set_flag(self, flag: u8, on: bool) {
        self.header(|header| header.flags = if on { header.flags | flag } else { header.flags & !flag });
    }
}

/// How Strings, Arrays and Hashes begin.
#[repr(C)]
pub struct Sequence<T> {
    pub header: Header,
    pub data: *mut T,
    pub length: u32,
    pub capacity: u32,
}

const _: () = {
    assert!(offset_of!(Sequence<u8>, data) == sequence::DATA);
    assert!(offset_of!(Sequence<u8>, length) == sequence::LENGTH);
    assert!(offset_of!(Sequence<u8>, capacity) == sequence::CAPACITY);
    assert!(size_of::<Sequence<u8>>() == sequence::EMBEDDED);
};
