//! How the bytes of a pattern or subject divide into characters.
//!
//! A character's code is its code point in UTF-8, and its bytes read as a big-endian number elsewhere. Decoding
//! never fails: a malformed sequence yields some code and a length of at least one.

use encoding_rs::{EUC_JP, Encoding, SHIFT_JIS};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charset {
    Utf8,
    /// One byte a character; those beyond ASCII have no case and belong to no class.
    Binary,
    /// One byte a character, with the meaning that this encoding gives it.
    SingleByte(&'static Encoding),
    EucJp,
    ShiftJis,
    /// Every byte above 0x80 leads a pair, as in GBK, Big5 and EUC-KR.
    DoubleByte(&'static Encoding),
}

pub const fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// The code and length of the UTF-8 character that `lead`, found at `at`, begins.
#[inline(always)]
pub fn decode_utf8(lead: u8, text: &[u8], at: usize) -> (u32, usize) {
    let bits = |byte: u8| u32::from(byte & 0x3F);
    match (lead, &text[at + 1..]) {
        (0xC0..0xE0, &[a, ..]) => ((u32::from(lead) & 0x1F) << 6 | bits(a), 2),
        (0xE0..0xF0, &[a, b, ..]) => ((u32::from(lead) & 0x0F) << 12 | bits(a) << 6 | bits(b), 3),
        (0xF0.., &[a, b, c, ..]) => ((u32::from(lead) & 0x07) << 18 | bits(a) << 12 | bits(b) << 6 | bits(c), 4),
        _ => (u32::from(lead), 1),
    }
}

impl Charset {
    pub fn is_single_byte(self) -> bool {
        matches!(self, Charset::Binary | Charset::SingleByte(_))
    }

    /// Whether a trailing byte can look like a whole character, so that text must be read from the left.
    pub(super) fn is_ambiguous(self) -> bool {
        matches!(self, Charset::EucJp | Charset::ShiftJis | Charset::DoubleByte(_))
    }

    pub(super) fn max_code(self) -> u32 {
        match self {
            Charset::Utf8 => 0x10_FFFF,
            Charset::Binary | Charset::SingleByte(_) => 0xFF,
            Charset::EucJp => 0xFF_FFFF,
            Charset::ShiftJis | Charset::DoubleByte(_) => 0xFFFF,
        }
    }

    /// The length of a character that begins with `lead`.
    pub fn char_len(self, lead: u8) -> usize {
        match (self, lead) {
            (Charset::Utf8, 0xF0..) => 4,
            (Charset::Utf8, 0xE0..) | (Charset::EucJp, 0x8F) => 3,
            (Charset::Utf8, 0xC0..)
            | (Charset::EucJp, 0x8E | 0xA1..=0xFE)
            | (Charset::ShiftJis, 0x81..=0x9F | 0xE0..=0xFC)
            | (Charset::DoubleByte(_), 0x81..=0xFE) => 2,
            _ => 1,
        }
    }

    /// The code and length of the character at `at`, or `None` at the end.
    #[inline]
    pub(super) fn decode(self, text: &[u8], at: usize) -> Option<(u32, usize)> {
        let lead = *text.get(at)?;
        Some(match self {
            _ if lead.is_ascii() => (u32::from(lead), 1),
            Charset::Utf8 => decode_utf8(lead, text, at),
            _ => {
                let bytes = &text[at..text.len().min(at + self.char_len(lead))];
                (bytes.iter().fold(0, |code, &byte| code << 8 | u32::from(byte)), bytes.len())
            }
        })
    }

    pub(super) fn encode(self, code: u32) -> SmallVec<u8, 4> {
        match (self, char::from_u32(code)) {
            (Charset::Utf8, Some(char)) => SmallVec::from(char.encode_utf8(&mut [0; 4]).as_bytes()),
            _ => SmallVec::from(&code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..]),
        }
    }

    /// Where the character that holds the byte before `at` begins.
    pub fn previous(self, text: &[u8], at: usize) -> Option<usize> {
        let last = at.checked_sub(1)?;
        if self == Charset::Utf8 {
            return Some(text[..at].iter().rposition(|&byte| !is_continuation(byte)).unwrap_or(0));
        }
        if self.is_single_byte() {
            return Some(last);
        }
        // An ASCII byte always ends a character.
        let mut start = text[..last].iter().rposition(u8::is_ascii).map_or(0, |end| end + 1);
        while start + self.char_len(text[start]) <= last {
            start += self.char_len(text[start]);
        }
        Some(start)
    }

    pub(super) fn to_unicode(self, code: u32) -> Option<char> {
        let encoding = match self {
            _ if code < 0x80 => return char::from_u32(code),
            Charset::Utf8 => return char::from_u32(code),
            Charset::Binary => return None,
            Charset::EucJp => EUC_JP,
            Charset::ShiftJis => SHIFT_JIS,
            Charset::SingleByte(encoding) | Charset::DoubleByte(encoding) => encoding,
        };
        let bytes = self.encode(code);
        if self.char_len(bytes[0]) != bytes.len() {
            return None;
        }
        encoding.decode_without_bom_handling_and_without_replacement(&bytes)?.chars().next()
    }

    /// Every character beyond ASCII of a legacy charset, with its Unicode meaning.
    pub(super) fn repertoire(self) -> impl Iterator<Item = (u32, char)> {
        let pairs = (0x8140..=0xFEFE).filter(move |_| self.is_ambiguous());
        let triples = (0x8F_A1A1..=0x8F_FEFE).filter(move |_| self == Charset::EucJp);
        (0x80..=0xFF).chain(pairs).chain(triples).filter_map(move |code| Some((code, self.to_unicode(code)?)))
    }
}
