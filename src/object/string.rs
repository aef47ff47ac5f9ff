//! String storage: bytes, an encoding and a cached code range. None of it checks whether the String is frozen.

use super::buffer::{Buffer, sequence};
use super::{Encoding, Heap, Symbol, handle};
use crate::heap::{ClassId, Header, Kind, ShapeId, flag};
use rutile_jit::layout::string::{CODE_RANGE, ENCODING};
use std::ops::Range;

handle!(Str, String);
sequence!(Str of u8);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum CodeRange {
    Unknown,
    /// Only ASCII characters, in an encoding that extends ASCII.
    Ascii,
    /// Valid, and not `Ascii`.
    Valid,
    Broken,
}

#[inline(always)]
const fn header(encoding: Encoding, code_range: CodeRange) -> Header {
    Header::new(Kind::String, ClassId::STRING).with_shape(ShapeId(u16::from_le_bytes([encoding.0, code_range as u8])))
}

impl Heap {
    #[inline]
    pub fn string(&self, bytes: &[u8], encoding: Encoding) -> Str {
        self.string_in_range(bytes, encoding, CodeRange::Unknown)
    }

    /// For a caller that knows the code range.
    #[inline]
    pub fn string_in_range(&self, bytes: &[u8], encoding: Encoding, code_range: CodeRange) -> Str {
        Str(Buffer::from_slice(self, header(encoding, code_range), bytes).0)
    }

    #[inline]
    pub fn string_with_capacity(&self, capacity: usize, encoding: Encoding) -> Str {
        Str(Buffer::<u8>::new(self, header(encoding, CodeRange::Unknown), capacity).0)
    }

    pub fn utf8(&self, text: &str) -> Str {
        self.string(text.as_bytes(), Encoding::UTF_8)
    }

    /// US-ASCII, as numbers print.
    #[inline]
    pub fn ascii(&self, text: &str) -> Str {
        debug_assert!(text.is_ascii());
        self.string_in_range(text.as_bytes(), Encoding::US_ASCII, CodeRange::Ascii)
    }

    /// A new String with a symbol's name.
    pub fn symbol_string(&self, symbol: Symbol) -> Str {
        let (bytes, encoding) = self.symbols.name(symbol);
        let code_range = if encoding == Encoding::US_ASCII { CodeRange::Ascii } else { CodeRange::Unknown };
        self.string_in_range(bytes, encoding, code_range)
    }
}

impl Str {
    /// A literal in a file without a `frozen_string_literal` comment.
    pub const CHILLED: u8 = flag::KIND_SPECIFIC[0];

    #[inline(always)]
    pub fn bytes(self, heap: &Heap) -> &[u8] {
        self.buffer().as_slice(heap)
    }

    #[inline(always)]
    pub fn byte(self, index: usize) -> Option<u8> {
        self.buffer().get(index)
    }

    /// The contents, for messages.
    pub fn text(self, heap: &Heap) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(heap))
    }

    #[inline(always)]
    pub fn encoding(self) -> Encoding {
        // SAFETY: the header of a String holds its encoding here.
        unsafe { *self.0.at(ENCODING) }
    }

    /// Keeps the bytes, and forgets the code range.
    #[inline]
    pub fn set_encoding(self, encoding: Encoding) {
        self.0.set_shape(header(encoding, CodeRange::Unknown).shape);
    }

    /// What is known without reading the bytes.
    #[inline(always)]
    pub fn cached_code_range(self) -> CodeRange {
        // SAFETY: the header of a String holds its code range here.
        unsafe { *self.0.at(CODE_RANGE) }
    }

    /// Nothing that is unsafe may rely on a code range being true.
    #[inline(always)]
    pub fn set_code_range(self, code_range: CodeRange) {
        // SAFETY: as for `cached_code_range`.
        unsafe { *self.0.at(CODE_RANGE) = code_range };
    }

    #[inline(always)]
    pub fn code_range(self, heap: &Heap) -> CodeRange {
        match self.cached_code_range() {
            CodeRange::Unknown => self.scan_code_range(heap),
            known => known,
        }
    }

    fn scan_code_range(self, heap: &Heap) -> CodeRange {
        let (bytes, encoding) = (self.bytes(heap), self.encoding());
        let code_range = if bytes.is_ascii() && encoding.is_ascii_compatible() {
            CodeRange::Ascii
        } else if encoding.is_valid(bytes) {
            CodeRange::Valid
        } else {
            CodeRange::Broken
        };
        self.set_code_range(code_range);
        code_range
    }

    #[inline(always)]
    pub fn is_ascii(self, heap: &Heap) -> bool {
        self.code_range(heap) == CodeRange::Ascii
    }

    #[inline(always)]
    pub fn is_valid(self, heap: &Heap) -> bool {
        self.code_range(heap) != CodeRange::Broken
    }

    /// `String#==`
    #[inline]
    pub fn equals(self, heap: &Heap, other: Self) -> bool {
        let same_bytes = match (self.bytes(heap), other.bytes(heap)) {
            (a, b) if a.len() != b.len() || a.first() != b.first() => false,
            (a, b) => a.len() <= 1 || std::ptr::eq(a, b) || a == b,
        };
        same_bytes
            && (self.encoding() == other.encoding() || self.is_empty() || self.is_ascii(heap) && other.is_ascii(heap))
    }

    pub fn to_symbol(self, heap: &Heap) -> Symbol {
        heap.symbols.intern_mortal(self.bytes(heap), self.encoding())
    }

    /// Changes bytes in place, and forgets the code range, as every change below does. No slice of this String may be
    /// read meanwhile.
    #[inline]
    pub fn edit<R>(self, heap: &Heap, change: impl FnOnce(&mut [u8]) -> R) -> R {
        self.set_code_range(CodeRange::Unknown);
        self.buffer().edit(heap, change)
    }

    #[inline(always)]
    pub fn extend(self, heap: &Heap, bytes: &[u8]) {
        self.set_code_range(CodeRange::Unknown);
        self.buffer().extend(heap, bytes);
    }

    #[inline(always)]
    pub fn push(self, heap: &Heap, byte: u8) {
        self.set_code_range(CodeRange::Unknown);
        self.buffer().push(heap, byte);
    }

    /// Replaces a range of bytes, which is cut to fit.
    pub fn splice(self, heap: &Heap, range: Range<usize>, bytes: &[u8]) {
        self.set_code_range(CodeRange::Unknown);
        self.buffer().splice(heap, range, bytes);
    }

    #[inline]
    pub fn resize(self, heap: &Heap, length: usize, filler: u8) {
        self.set_code_range(CodeRange::Unknown);
        self.buffer().resize(heap, length, filler);
    }

    #[inline]
    pub fn truncate(self, length: usize) {
        self.set_code_range(CodeRange::Unknown);
        self.buffer().truncate(length);
    }

    /// A new plain String of a range of bytes that is in bounds. A long one shares storage.
    #[inline]
    pub fn substring(self, heap: &Heap, range: Range<usize>) -> Self {
        let code_range = match self.cached_code_range() {
            CodeRange::Ascii => CodeRange::Ascii,
            CodeRange::Valid if range.len() > 256 => self.code_range_of_part(heap, range.clone()),
            _ => CodeRange::Unknown,
        };
        Self(self.buffer().slice(heap, header(self.encoding(), code_range), range, 0).0)
    }

    /// What can be told of a long part of a valid String from its ends, so that taking text apart from the front does
    /// not check the rest again at each step.
    fn code_range_of_part(self, heap: &Heap, range: Range<usize>) -> CodeRange {
        const SAMPLE: usize = 1024;
        let (bytes, part) = (self.bytes(heap), &self.bytes(heap)[range.clone()]);
        let is_whole = self.encoding() == Encoding::UTF_8
            && [range.start, range.end].iter().all(|&at| Encoding::UTF_8.is_char_boundary(bytes, at));
        let mut ends = part.chunks(SAMPLE).take(1).chain(part.rchunks(SAMPLE).take(1));
        if is_whole && ends.any(|end| end.chunks(32).any(|piece| !piece.is_ascii())) {
            CodeRange::Valid
        } else {
            CodeRange::Unknown
        }
    }

    /// A new plain String with the same contents. A long one shares storage.
    #[inline]
    pub fn copy(self, heap: &Heap) -> Self {
        Self(self.buffer().slice(heap, header(self.encoding(), self.cached_code_range()), 0..self.len(), 0).0)
    }

    /// Itself if it is frozen, and otherwise a frozen copy.
    #[inline]
    pub fn frozen(self, heap: &Heap) -> Self {
        let frozen = if self.value().is_frozen() { self } else { self.copy(heap) };
        frozen.value().set_frozen();
        frozen
    }

    /// Takes the bytes and encoding of a String that is not used again.
    pub fn take_from(self, heap: &Heap, other: Self) {
        self.0.set_shape(other.0.shape());
        self.buffer().take_from(heap, other.buffer());
    }

    /// Appends `other`, keeping the code range where it follows from the two. `None`, with nothing changed, if their
    /// encodings are incompatible.
    #[inline(always)]
    #[must_use]
    pub fn append(self, heap: &Heap, other: Self) -> Option<()> {
        // ASCII after valid UTF-8, or after ASCII, changes neither encoding nor code range.
        let ours = self.cached_code_range();
        if other.cached_code_range() == CodeRange::Ascii
            && (ours == CodeRange::Ascii || ours == CodeRange::Valid && self.encoding() == Encoding::UTF_8)
        {
            self.buffer().extend(heap, other.bytes(heap));
            return Some(());
        }
        self.append_any(heap, other)
    }

    fn append_any(self, heap: &Heap, other: Self) -> Option<()> {
        let encoding = self.joint_encoding(heap, other)?;
        let code_range = match (self.cached_code_range(), other.cached_code_range()) {
            _ if self.is_empty() && encoding == other.encoding() => other.code_range(heap),
            (CodeRange::Unknown | CodeRange::Broken, _) => CodeRange::Unknown,
            (ours, _) if other.is_empty() => ours,
            (ours, _) => match other.code_range(heap) {
                CodeRange::Ascii => ours,
                CodeRange::Valid => CodeRange::Valid,
                _ => CodeRange::Unknown,
            },
        };
        self.buffer().extend(heap, other.bytes(heap));
        self.0.set_shape(header(encoding, code_range).shape);
        Some(())
    }

    /// Appends ASCII text, keeping the code range. In an encoding that does not extend ASCII the result is broken.
    #[inline]
    pub fn append_ascii(self, heap: &Heap, text: &[u8]) {
        let code_range = match self.cached_code_range() {
            _ if !self.encoding().is_ascii_compatible() => CodeRange::Unknown,
            _ if self.is_empty() => CodeRange::Ascii,
            CodeRange::Broken => CodeRange::Unknown,
            known => known,
        };
        self.buffer().extend(heap, text);
        self.set_code_range(code_range);
    }

    /// The encoding that the two have when joined, as `Encoding.compatible?` gives it.
    #[inline]
    pub fn joint_encoding(self, heap: &Heap, other: Self) -> Option<Encoding> {
        let (ours, theirs) = (self.encoding(), other.encoding());
        if ours == theirs || other.is_empty() {
            Some(ours)
        } else if self.is_empty() {
            Some(if ours.is_ascii_compatible() && other.is_ascii(heap) { ours } else { theirs })
        } else if !ours.is_ascii_compatible() || !theirs.is_ascii_compatible() {
            None
        } else if other.is_ascii(heap) {
            Some(ours)
        } else {
            self.is_ascii(heap).then_some(theirs)
        }
    }
}
