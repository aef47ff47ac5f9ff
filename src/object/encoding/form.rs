//! The byte layouts of characters. Many encodings share one.

use super::CharBytes;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Endian {
    Big,
    Little,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    SingleByte,
    Ascii,
    Dummy,
    Utf8,
    Cesu8,
    Utf16(Endian),
    Utf32(Endian),
    EucJp,
    /// EUC with two-byte characters only.
    EucPair,
    EucTw,
    ShiftJis,
    Big5,
    Cp949,
    Gbk,
    Gb18030,
    EmacsMule,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Scan {
    /// A character of this many bytes.
    Char(usize),
    /// More bytes could make a character.
    Incomplete,
    Invalid,
}

const TAIL: RangeInclusive<u8> = 0x80..=0xbf;
const EUC: RangeInclusive<u8> = 0xa1..=0xfe;
const MULE: RangeInclusive<u8> = 0xa0..=0xff;

/// A character whose bytes after the first lie in these ranges.
#[inline(always)]
fn followed_by<const N: usize>(bytes: &[u8], ranges: [RangeInclusive<u8>; N]) -> Scan {
    for (index, range) in ranges.iter().enumerate() {
        match bytes.get(index + 1) {
            None => return Scan::Incomplete,
            Some(byte) if !range.contains(byte) => return Scan::Invalid,
            Some(_) => {}
        }
    }
    Scan::Char(N + 1)
}

#[inline(always)]
fn scan_utf8(bytes: &[u8], lead: u8) -> Scan {
    match lead {
        0..0x80 => Scan::Char(1),
        0xc2..0xe0 => followed_by(bytes, [TAIL]),
        0xe0 => followed_by(bytes, [0xa0..=0xbf, TAIL]),
        0xed => followed_by(bytes, [0x80..=0x9f, TAIL]),
        0xe1..0xf0 => followed_by(bytes, [TAIL, TAIL]),
        0xf0 => followed_by(bytes, [0x90..=0xbf, TAIL, TAIL]),
        0xf1..0xf4 => followed_by(bytes, [TAIL, TAIL, TAIL]),
        0xf4 => followed_by(bytes, [0x80..=0x8f, TAIL, TAIL]),
        _ => Scan::Invalid,
    }
}

#[inline(always)]
fn utf8_code_point(char: &[u8]) -> u32 {
    let [lead, tail @ ..] = char else { return 0 };
    let lead = if tail.is_empty() { *lead } else { lead & (0x3f >> tail.len()) };
    tail.iter().fold(lead.into(), |code, &byte| code << 6 | u32::from(byte & 0x3f))
}

fn join_surrogates(high: u32, low: u32) -> u32 {
    0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff)
}

impl Endian {
    fn read(self, bytes: &[u8]) -> u32 {
        let shift_in = |code: u32, &byte: &u8| code << 8 | u32::from(byte);
        if self == Self::Big { bytes.iter().fold(0, shift_in) } else { bytes.iter().rfold(0, shift_in) }
    }
}

impl Form {
    #[inline(always)]
    pub(super) fn scan(self, bytes: &[u8]) -> Scan {
        let Some(&lead) = bytes.first() else { return Scan::Incomplete };
        match self {
            Self::Utf8 => scan_utf8(bytes, lead),
            Self::SingleByte | Self::Dummy => Scan::Char(1),
            _ => self.scan_other(bytes, lead),
        }
    }

    fn scan_other(self, bytes: &[u8], lead: u8) -> Scan {
        const ANY: RangeInclusive<u8> = 0..=0xff;
        let pair = |is_trail: fn(u8) -> bool| match bytes.get(1) {
            None => Scan::Incomplete,
            Some(&trail) if is_trail(trail) => Scan::Char(2),
            Some(_) => Scan::Invalid,
        };
        match (self, lead) {
            (Self::Utf16(Endian::Big), 0xd8..0xdc) => followed_by(bytes, [ANY, 0xdc..=0xdf, ANY]),
            (Self::Utf16(Endian::Big), 0xdc..0xe0) => Scan::Invalid,
            (Self::Utf16(Endian::Big), _) => followed_by(bytes, [ANY]),
            (Self::Utf16(Endian::Little), _) => match bytes.get(1) {
                Some(0xd8..0xdc) => followed_by(bytes, [ANY, ANY, 0xdc..=0xdf]),
                _ => pair(|high| !(0xdc..0xe0).contains(&high)),
            },
            (Self::Utf32(endian), _) => match bytes.get(..4) {
                None => Scan::Incomplete,
                Some(unit) => char::from_u32(endian.read(unit)).map_or(Scan::Invalid, |_| Scan::Char(4)),
            },
            (_, 0..=0x7f) | (Self::ShiftJis, 0xa1..0xe0) | (Self::Gbk | Self::Cp949, 0x80) => Scan::Char(1),
            (Self::Cesu8, 0xed) if bytes.get(1).is_some_and(|&second| second >= 0xa0) => {
                followed_by(bytes, [0xa0..=0xaf, TAIL, 0xed..=0xed, 0xb0..=0xbf, TAIL])
            }
            (Self::Cesu8, ..0xf0) => scan_utf8(bytes, lead),
            (Self::EucJp, 0x8e) | (Self::EucJp | Self::EucPair | Self::EucTw, 0xa1..=0xfe) => followed_by(bytes, [EUC]),
            (Self::EucJp, 0x8f) => followed_by(bytes, [EUC, EUC]),
            (Self::EucTw, 0x8e) => followed_by(bytes, [0xa1..=0xb0, EUC, EUC]),
            (Self::ShiftJis, 0x81..=0x9f | 0xe0..0xfd) => pair(|trail| matches!(trail, 0x40..=0x7e | 0x80..0xfd)),
            (Self::Big5, 0xa1..=0xfe) => pair(|trail| matches!(trail, 0x40..=0x7e | 0xa1..=0xfe)),
            (Self::Cp949, 0x81..=0xfe) => pair(|trail| trail.is_ascii_alphabetic() || (0x81..=0xfe).contains(&trail)),
            (Self::Gb18030, 0x81..=0x84 | 0x90..=0xe3) if bytes.get(1).is_some_and(u8::is_ascii_digit) => {
                followed_by(bytes, [ANY, 0x81..=0xfe, b'0'..=b'9'])
            }
            (Self::Gbk | Self::Gb18030, 0x81..=0xfe) => pair(|trail| matches!(trail, 0x40..=0x7e | 0x80..=0xfe)),
            (Self::EmacsMule, 0x81..0x90) => followed_by(bytes, [MULE]),
            (Self::EmacsMule, 0x90..0x9a) => followed_by(bytes, [MULE, MULE]),
            (Self::EmacsMule, 0x9a | 0x9b) => followed_by(bytes, [0xe0..=0xef, MULE]),
            (Self::EmacsMule, 0x9c) => followed_by(bytes, [0xf0..=0xf4, MULE, MULE]),
            (Self::EmacsMule, 0x9d) => followed_by(bytes, [0xf5..=0xfe, MULE, MULE]),
            _ => Scan::Invalid,
        }
    }

    /// Of one valid character.
    #[inline(always)]
    pub(super) fn code_point(self, char: &[u8]) -> u32 {
        match (self, char.len()) {
            (Self::Cesu8, 6) => join_surrogates(utf8_code_point(&char[..3]), utf8_code_point(&char[3..])),
            (Self::Utf8 | Self::Cesu8, _) => utf8_code_point(char),
            (Self::Utf16(endian), 4) => join_surrogates(endian.read(&char[..2]), endian.read(&char[2..])),
            (Self::Utf16(endian) | Self::Utf32(endian), _) => endian.read(char),
            _ => Endian::Big.read(char),
        }
    }

    #[inline]
    pub(super) fn encode(self, code: u32) -> Option<CharBytes> {
        let mut out = CharBytes::default();
        match self {
            Self::Cesu8 if code > 0xffff => {
                for &mut unit in char::from_u32(code)?.encode_utf16(&mut [0; 2]) {
                    out.push(&[0xed, 0x80 | (unit >> 6 & 0x3f) as u8, 0x80 | (unit & 0x3f) as u8]);
                }
            }
            Self::Utf8 | Self::Cesu8 => out.length = char::from_u32(code)?.encode_utf8(&mut out.bytes).len() as u8,
            Self::Utf16(endian) => {
                for &mut unit in char::from_u32(code)?.encode_utf16(&mut [0; 2]) {
                    out.push(&if endian == Endian::Big { unit.to_be_bytes() } else { unit.to_le_bytes() });
                }
            }
            Self::Utf32(endian) => {
                char::from_u32(code)?;
                out.push(&if endian == Endian::Big { code.to_be_bytes() } else { code.to_le_bytes() });
            }
            _ => {
                out.push(&code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..]);
                if self.scan(&out) != Scan::Char(out.len()) {
                    return None;
                }
            }
        }
        Some(out)
    }
}
