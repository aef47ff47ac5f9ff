//! Character encodings: their names, and how to read and write one character of each.

mod code_page;
mod form;
mod table;

pub use code_page::CodePage;
pub use form::{Endian, Form, Scan};
use table::TABLE;

/// An index into the table of encodings, numbered as in CRuby.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Encoding(pub u8);

/// The bytes of one character.
#[derive(Clone, Copy, Default)]
pub struct CharBytes {
    bytes: [u8; 6],
    length: u8,
}

impl CharBytes {
    #[inline]
    fn push(&mut self, bytes: &[u8]) {
        self.bytes[usize::from(self.length)..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len() as u8;
    }
}

impl std::ops::Deref for CharBytes {
    type Target = [u8];
    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }
}

const FORMS: [Form; 256] = {
    let (mut forms, mut at) = ([Form::Dummy; 256], 0);
    while at < TABLE.len() {
        forms[at] = TABLE[at].1;
        at += 1;
    }
    forms
};

impl Encoding {
    pub const COUNT: usize = TABLE.len();
    pub const BINARY: Self = Self::named("ASCII-8BIT");
    pub const UTF_8: Self = Self::named("UTF-8");
    pub const US_ASCII: Self = Self::named("US-ASCII");
    pub const UTF_16BE: Self = Self::named("UTF-16BE");
    pub const UTF_16LE: Self = Self::named("UTF-16LE");
    pub const UTF_32BE: Self = Self::named("UTF-32BE");
    pub const UTF_32LE: Self = Self::named("UTF-32LE");
    pub const UTF_16: Self = Self::named("UTF-16");
    pub const UTF_32: Self = Self::named("UTF-32");
    pub const EUC_JP: Self = Self::named("EUC-JP");
    pub const WINDOWS_31J: Self = Self::named("Windows-31J");
    pub const SHIFT_JIS: Self = Self::named("Shift_JIS");
    pub const ISO_8859_1: Self = Self::named("ISO-8859-1");

    /// For constants: an unknown name fails to compile.
    pub const fn named(name: &str) -> Self {
        let mut index = 0;
        while !TABLE[index].0[0].eq_ignore_ascii_case(name) {
            index += 1;
        }
        Self(index as u8)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The encoding with this name or alias, in any case.
    pub fn find(name: &[u8]) -> Option<Self> {
        Self::all().find(|encoding| encoding.names().iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes())))
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The name as most messages give it.
    pub fn display_name(self) -> &'static str {
        if self == Self::BINARY { "BINARY (ASCII-8BIT)" } else { self.name() }
    }

    /// The name, then the aliases.
    pub fn names(self) -> &'static [&'static str] {
        TABLE[usize::from(self.0)].0
    }

    #[inline(always)]
    pub const fn form(self) -> Form {
        FORMS[self.0 as usize]
    }

    #[inline(always)]
    pub const fn is_ascii_compatible(self) -> bool {
        self.0 <= Self::US_ASCII.0 || !matches!(self.form(), Form::Dummy | Form::Utf16(_) | Form::Utf32(_))
    }

    /// Whether Ruby knows it by name only, and treats its text as bytes.
    #[inline]
    pub const fn is_dummy(self) -> bool {
        matches!(self.form(), Form::Dummy)
    }

    /// Whether its code points are Unicode's.
    #[inline]
    pub const fn is_unicode(self) -> bool {
        matches!(self.form(), Form::Utf8 | Form::Cesu8 | Form::Utf16(_) | Form::Utf32(_))
    }

    #[inline(always)]
    pub const fn is_single_byte(self) -> bool {
        matches!(self.form(), Form::SingleByte | Form::Ascii | Form::Dummy)
    }

    /// Whether a byte below 128 is always an ASCII character, so that one can be looked for byte by byte.
    #[inline(always)]
    pub const fn is_ascii_transparent(self) -> bool {
        use Form::*;
        matches!(self.form(), SingleByte | Ascii | Utf8 | Cesu8 | EucJp | EucPair | EucTw | EmacsMule)
    }

    /// The length of the shortest character.
    #[inline]
    pub const fn min_char_len(self) -> usize {
        match self.form() {
            Form::Utf16(_) => 2,
            Form::Utf32(_) => 4,
            _ => 1,
        }
    }

    pub fn is_valid(self, mut bytes: &[u8]) -> bool {
        match self.form() {
            Form::Utf8 => encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len(),
            Form::Ascii => bytes.is_ascii(),
            Form::SingleByte | Form::Dummy => true,
            form => {
                while let Scan::Char(length) = form.scan(bytes) {
                    bytes = &bytes[length..];
                }
                bytes.is_empty()
            }
        }
    }

    /// What `bytes` starts with.
    #[inline]
    pub fn scan(self, bytes: &[u8]) -> Scan {
        self.form().scan(bytes)
    }

    /// The length of the first character. A broken one counts as one unit, and no bytes as 0.
    #[inline]
    pub fn char_len(self, bytes: &[u8]) -> usize {
        match self.scan(bytes) {
            Scan::Char(length) => length,
            _ => self.min_char_len().min(bytes.len()),
        }
    }

    /// For bytes that start with no character: how many of them are the beginning of one, or else one unit.
    pub fn broken_len(self, bytes: &[u8]) -> usize {
        let unit = self.min_char_len();
        let prefix = (1..=bytes.len()).take_while(|&end| self.scan(&bytes[..end]) == Scan::Incomplete).count();
        if prefix == bytes.len() { prefix } else { (prefix - prefix % unit).max(unit).min(bytes.len()) }
    }

    /// The code point and length of the first character, if it is valid.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> Option<(u32, usize)> {
        match *bytes {
            [byte @ ..0x80, ..] if self.is_ascii_compatible() => Some((byte.into(), 1)),
            [lead @ 0xc2..=0xdf, tail @ 0x80..0xc0, ..] if self == Self::UTF_8 => {
                Some((u32::from(lead & 0x1f) << 6 | u32::from(tail & 0x3f), 2))
            }
            [lead @ (0xe1..=0xec | 0xee | 0xef), middle @ 0x80..0xc0, tail @ 0x80..0xc0, ..] if self == Self::UTF_8 => {
                Some((u32::from(lead & 0xf) << 12 | u32::from(middle & 0x3f) << 6 | u32::from(tail & 0x3f), 3))
            }
            _ => self.decode_by_form(bytes),
        }
    }

    fn decode_by_form(self, bytes: &[u8]) -> Option<(u32, usize)> {
        let form = self.form();
        let Scan::Char(length) = form.scan(bytes) else { return None };
        Some((form.code_point(&bytes[..length]), length))
    }

    /// The character with this code point, if there is one.
    #[inline]
    pub fn encode(self, code: u32) -> Option<CharBytes> {
        self.form().encode(code)
    }

    /// Each character in turn, broken ones included.
    #[inline]
    pub fn chars(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || bytes.split_off(..self.char_len(bytes)).filter(|char| !char.is_empty()))
    }

    /// Where the character that holds byte `at` starts; `at` itself at the end.
    pub fn char_start(self, bytes: &[u8], at: usize) -> usize {
        if at >= bytes.len() {
            return at;
        }
        let mut start = match self.form() {
            Form::SingleByte | Form::Ascii | Form::Dummy => return at,
            Form::Utf32(_) => return at & !3,
            Form::Utf16(_) => (at & !1).saturating_sub(2),
            Form::Utf8 => (at.saturating_sub(3)..=at).rfind(|&lead| bytes[lead] & 0xc0 != 0x80).unwrap_or(at),
            // No encoding has a byte this low inside a character.
            _ => bytes[..at].iter().rposition(|&byte| byte < b'0').unwrap_or(0),
        };
        loop {
            let end = start + self.char_len(&bytes[start..]);
            if end > at {
                return start;
            }
            start = end;
        }
    }

    #[inline]
    pub fn is_char_boundary(self, bytes: &[u8], at: usize) -> bool {
        self == Self::UTF_8 && bytes.get(at).is_none_or(|byte| byte & 0xc0 != 0x80) || self.char_start(bytes, at) == at
    }

    /// The Unicode character for a code point of a Unicode or single-byte encoding.
    pub fn to_unicode(self, code: u32) -> Option<char> {
        if self.is_unicode() || code < 0x80 && self.is_ascii_compatible() {
            return char::from_u32(code);
        }
        CodePage::of(self)?.decode(u8::try_from(code).ok()?)
    }
}
