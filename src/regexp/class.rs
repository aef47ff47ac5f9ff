//! A character class prepared for one kind of subject.

use super::bytes::{ByteSet, Scanner};
use super::charset::{Charset, decode_utf8};
use super::code_set::CodeSet;

/// Codes below this, the alphabets of Europe and the Middle East, are looked up in a bitmap.
const BITMAP_CODES: u32 = 0x800;

/// The kind of subject that a program is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alphabet {
    /// Known to hold nothing but ASCII, whatever its encoding.
    Ascii,
    Full(Charset),
}

impl Alphabet {
    pub fn charset(self) -> Charset {
        match self {
            Alphabet::Ascii => Charset::Binary,
            Alphabet::Full(charset) => charset,
        }
    }

    /// All that can be found where a character may begin.
    pub fn boundaries(self) -> ByteSet {
        let inside = if self.charset() == Charset::Utf8 { ByteSet::CONTINUATIONS } else { ByteSet::EMPTY };
        (ByteSet::BYTES | ByteSet::AT_END) - inside
    }
}

/// The members that take more than one byte.
#[derive(Debug)]
pub enum Wide {
    None,
    /// Every one, and the subject is UTF-8, so that a run of members is a run of bytes.
    All,
    Some(Box<WideSet>),
}

#[derive(Debug)]
pub struct WideSet {
    charset: Charset,
    bitmap: [u64; BITMAP_CODES as usize / 64],
    codes: CodeSet,
}

impl WideSet {
    fn new(codes: &CodeSet, charset: Charset) -> WideSet {
        let mut bitmap = [0; BITMAP_CODES as usize / 64];
        for code in codes.ranges().iter().flat_map(|&(low, high)| low..(high + 1).min(BITMAP_CODES)) {
            bitmap[code as usize / 64] |= 1 << (code % 64);
        }
        WideSet { charset, bitmap, codes: codes.clone() }
    }

    #[inline]
    fn step(&self, text: &[u8], at: usize) -> Option<usize> {
        let (code, len) = self.charset.decode(text, at)?;
        let word = self.bitmap.get(code as usize / 64);
        word.map_or_else(|| self.codes.contains(code), |word| word >> (code % 64) & 1 != 0).then_some(at + len)
    }
}

#[derive(Debug)]
pub struct Class {
    /// The members of one byte and, with [`Wide::All`], every byte of the others.
    pub bytes: Scanner,
    pub wide: Wide,
    /// The bytes that a member can begin with.
    pub first: ByteSet,
}

/// The members of `set` up to `max`, which fits in a byte.
pub fn low_members(set: &CodeSet, max: u32) -> ByteSet {
    let ranges = set.ranges().iter().take_while(|range| range.0 <= max);
    ranges.fold(ByteSet::EMPTY, |bytes, &(low, high)| bytes | ByteSet::range(low as u8, high.min(max) as u8))
}

impl Class {
    pub fn new(set: &CodeSet, alphabet: Alphabet) -> Class {
        let ascii = low_members(set, 0x7F);
        let all_wide = set.ranges().last().is_some_and(|&(low, high)| low <= 0x80 && high >= 0x10_FFFF);
        let (bytes, first, wide) = match alphabet {
            _ if set.is_ascii() => (ascii, ascii, Wide::None),
            // The high bytes never occur, and may join the ranges on both sides of them.
            Alphabet::Ascii if ascii.contains(0x7F) => (ascii | ByteSet::HIGH, ascii, Wide::None),
            Alphabet::Ascii => (ascii, ascii, Wide::None),
            Alphabet::Full(charset) if charset.is_single_byte() => {
                let bytes = low_members(set, 0xFF);
                (bytes, bytes, Wide::None)
            }
            Alphabet::Full(Charset::Utf8) if all_wide => {
                (ascii | ByteSet::HIGH, ascii | (ByteSet::HIGH - ByteSet::CONTINUATIONS), Wide::All)
            }
            Alphabet::Full(charset) => {
                let leads = if charset == Charset::Utf8 { utf8_leads(set) } else { ByteSet::HIGH };
                (ascii, ascii | leads, Wide::Some(Box::new(WideSet::new(set, charset))))
            }
        };
        Class { bytes: Scanner::new(bytes), wide, first }
    }

    /// The position after the member at `at`, if there is one.
    #[inline(always)]
    pub fn step(&self, text: &[u8], at: usize) -> Option<usize> {
        let byte = *text.get(at)?;
        match &self.wide {
            Wide::All if !byte.is_ascii() => Some(at + decode_utf8(byte, text, at).1),
            Wide::Some(wide) if !byte.is_ascii() => wide.step(text, at),
            _ => self.bytes.contains(byte).then_some(at + 1),
        }
    }

    /// The end of the run of members that begins at `at`.
    #[inline(always)]
    pub fn skip(&self, text: &[u8], at: usize) -> usize {
        let end = self.bytes.skip(text, at);
        match &self.wide {
            Wide::Some(wide) if text.get(end).is_some_and(|byte| !byte.is_ascii()) => self.skip_mixed(wide, text, end),
            _ => end,
        }
    }

    fn skip_mixed(&self, wide: &WideSet, text: &[u8], mut at: usize) -> usize {
        while let Some(next) = wide.step(text, at) {
            at = next;
            while text.get(at).is_some_and(|&byte| self.bytes.contains(byte)) {
                at += 1;
            }
        }
        at
    }

    /// The positions after `min` members and after as many as `max`.
    pub fn count(&self, text: &[u8], at: usize, min: u32, max: u32) -> Option<(usize, usize)> {
        let floor = (0..min).try_fold(at, |at, _| self.step(text, at))?;
        let further = std::iter::successors(Some(floor), |&at| self.step(text, at));
        Some((floor, further.take((max - min) as usize + 1).last()?))
    }
}

fn utf8_leads(set: &CodeSet) -> ByteSet {
    let lead = |code: u32| match code {
        ..0x800 => 0xC0 | (code >> 6) as u8,
        0x800..0x1_0000 => 0xE0 | (code >> 12) as u8,
        _ => 0xF0 | (code >> 18) as u8,
    };
    let (mut leads, mut covered) = (ByteSet::EMPTY, 0);
    for &(low, high) in set.ranges().iter().filter(|range| range.1 >= 0x80) {
        if lead(high) > covered {
            covered = lead(high);
            leads = leads | ByteSet::range(lead(low.max(0x80)), covered);
        }
    }
    leads
}
