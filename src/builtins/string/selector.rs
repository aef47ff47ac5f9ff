//! The sets of characters that `count`, `delete`, `squeeze`, `tr` and `strip` take, such as `"^a-z_"`.

use super::{compatible_encoding, invalid_bytes};
use crate::builtins::prelude::*;

/// Inclusive ranges of code points, in the order written.
pub(super) struct Selector {
    pub is_negated: bool,
    pub ranges: Vec<(u32, u32)>,
}

/// Reads a selector, and answers whether it is negated. Without `may_negate`, a leading `^` stands for itself.
#[inline(always)]
fn read_ranges(heap: &Heap, text: Str, may_negate: bool, mut visit: impl FnMut(u32, u32)) -> Result<bool> {
    let (mut rest, encoding) = (text.bytes(heap), text.encoding());
    let is_ascii = text.is_ascii(heap);
    if !text.is_valid(heap) {
        return Err(invalid_bytes(encoding));
    }
    let peek =
        |bytes: &[u8]| if is_ascii { bytes.first().map(|&byte| (u32::from(byte), 1)) } else { encoding.decode(bytes) };
    let caret = peek(rest).filter(|&(code, length)| may_negate && code == u32::from(b'^') && length < rest.len());
    rest = &rest[caret.map_or(0, |caret| caret.1)..];
    while let Some((mut first, length)) = peek(rest) {
        rest = &rest[length..];
        if first == u32::from(b'\\')
            && let Some((escaped, length)) = peek(rest)
        {
            (first, rest) = (escaped, &rest[length..]);
        }
        let mut last = first;
        if let Some((0x2d, dash)) = peek(rest)
            && let Some((end, length)) = peek(&rest[dash..])
        {
            (last, rest) = (end, &rest[dash + length..]);
            if last < first {
                return Err(backwards(first, last));
            }
        }
        visit(first, last);
    }
    Ok(caret.is_some())
}

#[cold]
fn backwards(first: u32, last: u32) -> Error {
    let range =
        if first < 0x80 { format!(" \"{}-{}\"", first as u8 as char, last as u8 as char) } else { String::new() };
    Error::argument(format!("invalid range{range} in string transliteration"))
}

impl Selector {
    pub fn parse(heap: &Heap, text: Str, may_negate: bool) -> Result<Self> {
        let mut ranges = Vec::with_capacity(text.len());
        let is_negated = read_ranges(heap, text, may_negate, |first, last| ranges.push((first, last)))?;
        Ok(Self { is_negated, ranges })
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        self.ranges.iter().any(|&(first, last)| first <= code && code <= last) != self.is_negated
    }
}

/// The characters that several selectors all have.
pub(super) struct Selection {
    /// A bit for each ASCII character.
    ascii: [u64; 2],
    /// Whether the selectors that name only ASCII characters let all the others through.
    has_others: bool,
    /// The selectors that name others.
    wide: Vec<Selector>,
}

impl Selection {
    /// With no selectors, every character.
    #[inline(always)]
    pub fn new(vm: &mut Vm, subject: Str, selectors: &[Value]) -> Result<Self> {
        let (mut ascii, mut has_others, mut wide) = (u128::MAX, true, Vec::new());
        for &text in selectors {
            let text = vm.convert(text)?;
            compatible_encoding(vm, subject, text)?;
            let mut named = 0;
            let is_negated = read_ranges(vm, text, true, |first, last| match first {
                ..0x80 if first == last => named |= 1 << first,
                ..0x80 => named |= u128::MAX << first & u128::MAX >> (0x7f - last.min(0x7f)),
                _ => {}
            })?;
            ascii &= if is_negated { !named } else { named };
            if text.is_ascii(vm) {
                has_others &= is_negated;
            } else {
                wide.push(Selector::parse(vm, text, true)?);
            }
        }
        Ok(Self { ascii: [ascii as u64, (ascii >> 64) as u64], has_others, wide })
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        match self.ascii.get(code as usize / 64) {
            Some(word) => word >> (code % 64) & 1 == 1,
            None => self.has_others && self.wide.iter().all(|selector| selector.contains(code)),
        }
    }

    /// A test for the bytes of `subject`, if they can be taken one by one.
    #[inline]
    pub fn byte_test(&self, heap: &Heap, subject: Str) -> Option<impl Fn(u8) -> bool + use<>> {
        let others = if self.has_others { u64::MAX } else { 0 };
        let words = [self.ascii[0], self.ascii[1], others, others];
        let suffices = match (self.has_others, subject.encoding()) {
            _ if subject.is_ascii(heap) => true,
            (true, encoding) => self.wide.is_empty() && encoding.is_single_byte(),
            (false, encoding) => encoding.is_single_byte() || encoding.is_ascii_transparent() && subject.is_valid(heap),
        };
        suffices.then_some(move |byte: u8| words[usize::from(byte / 64)] >> (byte % 64) & 1 == 1)
    }
}
