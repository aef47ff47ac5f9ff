//! The sets of characters that `count`, `delete`, `squeeze`, `tr` and `strip` take, such as `"^a-z_"`.

use super::{compatible_encoding, invalid_bytes};
use crate::builtins::prelude::*;
use smallvec::SmallVec;

/// Inclusive ranges of code points, in the order written.
pub(super) struct Selector {
    pub is_negated: bool,
    pub ranges: SmallVec<[(u32, u32); 24]>,
}

impl Selector {
    /// Without `may_negate`, a leading `^` stands for itself.
    #[inline]
    pub fn parse(heap: &Heap, text: Str, may_negate: bool) -> Result<Self> {
        let (mut rest, encoding) = (text.bytes(heap), text.encoding());
        let is_ascii = text.is_ascii(heap);
        let peek = |bytes: &[u8]| match bytes.first() {
            Some(&byte) if is_ascii => Ok(Some((u32::from(byte), 1))),
            Some(_) => encoding.decode(bytes).map(Some).ok_or_else(|| invalid_bytes(encoding)),
            None => Ok(None),
        };
        let mut selector = Self { is_negated: false, ranges: SmallVec::new() };
        if let Some((0x5e, length)) = peek(rest)?
            && may_negate
            && length < rest.len()
        {
            (selector.is_negated, rest) = (true, &rest[length..]);
        }
        while let Some((mut first, length)) = peek(rest)? {
            rest = &rest[length..];
            if first == u32::from(b'\\')
                && let Some((escaped @ (0x2d | 0x5c | 0x5e), length)) = peek(rest)?
            {
                (first, rest) = (escaped, &rest[length..]);
            }
            let mut last = first;
            if let Some((0x2d, dash)) = peek(rest)?
                && let Some((end, length)) = peek(&rest[dash..])?
            {
                (last, rest) = (end, &rest[dash + length..]);
            }
            if last < first {
                let range = if first < 0x80 {
                    format!(" \"{}-{}\"", first as u8 as char, last as u8 as char)
                } else {
                    String::new()
                };
                return Err(Error::argument(format!("invalid range{range} in string transliteration")));
            }
            selector.ranges.push((first, last));
        }
        Ok(selector)
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        self.ranges.iter().any(|&(first, last)| first <= code && code <= last) != self.is_negated
    }

    fn low_codes(&self) -> [bool; 256] {
        let mut table = [self.is_negated; 256];
        for &(first, last) in &self.ranges {
            if first == last && first < 256 {
                table[first as usize] = !self.is_negated;
            } else if first < 256 {
                table[first as usize..=last.min(255) as usize].fill(!self.is_negated);
            }
        }
        table
    }
}

/// The characters that several selectors all have.
pub(super) struct Selection {
    /// The code points below 256.
    pub low: [bool; 256],
    /// Those selectors that tell higher code points apart.
    wide: Vec<Selector>,
    /// Whether a higher code point can be in it at all.
    has_high: bool,
    /// Whether only ASCII characters are named, so that all others fare alike.
    pub is_ascii: bool,
}

impl Selection {
    /// With no selectors, every character.
    #[inline]
    pub fn new(vm: &mut Vm, subject: Str, selectors: &[Value]) -> Result<Self> {
        let mut selection = Self { low: [true; 256], wide: Vec::new(), has_high: true, is_ascii: true };
        for &text in selectors {
            let text = vm.convert(text)?;
            compatible_encoding(vm, subject, text)?;
            let selector = Selector::parse(vm, text, true)?;
            selection.low.iter_mut().zip(selector.low_codes()).for_each(|(all, this)| *all &= this);
            if text.is_ascii(vm) {
                selection.has_high &= selector.is_negated;
            } else {
                selection.is_ascii = false;
                selection.wide.push(selector);
            }
        }
        Ok(selection)
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        match self.low.get(code as usize) {
            Some(&found) => found,
            None => self.has_high && self.wide.iter().all(|selector| selector.contains(code)),
        }
    }

    /// Whether the bytes of `subject` can be looked up in `low` one by one.
    #[inline]
    pub fn works_bytewise(&self, heap: &Heap, subject: Str) -> bool {
        super::is_bytewise(heap, subject)
            || self.is_ascii && !self.has_high && subject.encoding().is_ascii_transparent() && subject.is_valid(heap)
    }
}
