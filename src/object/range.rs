//! Range storage.

use super::{Heap, handle};
use crate::heap::{ClassId, Header, Kind, Value, flag};

handle!(Range, Range);

impl Heap {
    /// Does not check that the ends can be compared.
    #[inline]
    pub fn range(&self, begin: Value, end: Value, exclusive: bool) -> Range {
        Range(self.allocate_words(Range::HEADER, &[begin, end, exclusive.into()], 0))
    }

    /// What `Range.allocate` gives.
    pub fn blank_range(&self, class: ClassId) -> Range {
        Range(self.allocate_words(Header::new(Kind::Range, class), &[], 3))
    }
}

impl Range {
    pub const HEADER: Header = Header::new(Kind::Range, ClassId::RANGE).with_flags(flag::FROZEN);
    pub const BEGIN: usize = 0;
    pub const END: usize = 1;
    pub const EXCLUSIVE: usize = 2;

    #[inline(always)]
    fn word(self, index: usize) -> Value {
        // SAFETY: a Range has these three words.
        unsafe { *self.0.word(index) }
    }

    #[inline(always)]
    pub fn begin(self) -> Value {
        self.word(Self::BEGIN)
    }

    #[inline(always)]
    pub fn end(self) -> Value {
        self.word(Self::END)
    }

    #[inline(always)]
    pub fn is_exclusive(self) -> bool {
        self.word(Self::EXCLUSIVE).is_truthy()
    }

    pub fn is_initialized(self) -> bool {
        !self.word(Self::EXCLUSIVE).is_nil()
    }

    /// For a blank Range only: compiled code takes a Range's ends to be constant.
    pub fn initialize(self, heap: &Heap, begin: Value, end: Value, exclusive: bool) {
        // SAFETY: a Range has these three words.
        unsafe { self.0.word(0).cast::<[Value; 3]>().write([begin, end, exclusive.into()]) };
        heap.write_barrier(self.0);
    }
}
