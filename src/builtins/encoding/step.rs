//! The stages that a conversion is made of. Each turns one character into bytes for the next.

use super::codec::Codec;
use crate::object::Encoding;
use crate::object::encoding::Scan;
use smallvec::SmallVec;
use unicode_normalization::char::{compose, decompose_canonical};

pub(super) type Output = SmallVec<u8, 16>;

const ISO_2022_JP: Encoding = Encoding::named("ISO-2022-JP");
const STATELESS_JP: Encoding = Encoding::named("stateless-ISO-2022-JP");
const CP50220: Encoding = Encoding::named("CP50220");
const CP50221: Encoding = Encoding::named("CP50221");
const CP51932: Encoding = Encoding::named("CP51932");
const IBM037: Encoding = Encoding::named("IBM037");
const UTF8_MAC: Encoding = Encoding::named("UTF8-MAC");
/// What starts a JIS X 0208 character in stateless ISO-2022-JP.
const MULE_KANJI: u8 = 0x92;

/// The ISO-8859-1 byte for each byte of IBM037.
const EBCDIC: &[u8; 256] = b"\
    \x00\x01\x02\x03\x9c\x09\x86\x7f\x97\x8d\x8e\x0b\x0c\x0d\x0e\x0f\x10\x11\x12\x13\x9d\x85\x08\x87\x18\x19\
    \x92\x8f\x1c\x1d\x1e\x1f\x80\x81\x82\x83\x84\x0a\x17\x1b\x88\x89\x8a\x8b\x8c\x05\x06\x07\x90\x91\x16\x93\
    \x94\x95\x96\x04\x98\x99\x9a\x9b\x14\x15\x9e\x1a\x20\xa0\xe2\xe4\xe0\xe1\xe3\xe5\xe7\xf1\xa2\x2e\x3c\x28\
    \x2b\x7c\x26\xe9\xea\xeb\xe8\xed\xee\xef\xec\xdf\x21\x24\x2a\x29\x3b\xac\x2d\x2f\xc2\xc4\xc0\xc1\xc3\xc5\
    \xc7\xd1\xa6\x2c\x25\x5f\x3e\x3f\xf8\xc9\xca\xcb\xc8\xcd\xce\xcf\xcc\x60\x3a\x23\x40\x27\x3d\x22\xd8\x61\
    \x62\x63\x64\x65\x66\x67\x68\x69\xab\xbb\xf0\xfd\xfe\xb1\xb0\x6a\x6b\x6c\x6d\x6e\x6f\x70\x71\x72\xaa\xba\
    \xe6\xb8\xc6\xa4\xb5\x7e\x73\x74\x75\x76\x77\x78\x79\x7a\xa1\xbf\xd0\xdd\xde\xae\x5e\xa3\xa5\xb7\xa9\xa7\
    \xb6\xbc\xbd\xbe\x5b\x5d\xaf\xa8\xb4\xd7\x7b\x41\x42\x43\x44\x45\x46\x47\x48\x49\xad\xf4\xf6\xf2\xf3\xf5\
    \x7d\x4a\x4b\x4c\x4d\x4e\x4f\x50\x51\x52\xb9\xfb\xfc\xf9\xfa\xff\x5c\xf7\x53\x54\x55\x56\x57\x58\x59\x5a\
    \xb2\xd4\xd6\xd2\xd3\xd5\x30\x31\x32\x33\x34\x35\x36\x37\x38\x39\xb3\xdb\xdc\xd9\xda\x9f";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decorator {
    XmlText,
    XmlContent,
    XmlQuote,
    Crlf,
    Cr,
    Lf,
    Universal,
}

impl Decorator {
    /// In the order that they apply, each with its flag and name.
    pub const ALL: [(Self, i64, &'static str); 7] = [
        (Self::XmlText, 0x8000, "xml_text_escape"),
        (Self::XmlContent, 0x1_0000, "xml_attr_content_escape"),
        (Self::XmlQuote, 0x10_0000, "xml_attr_quote"),
        (Self::Crlf, 0x1000, "crlf_newline"),
        (Self::Cr, 0x2000, "cr_newline"),
        (Self::Lf, 0x4000, "lf_newline"),
        (Self::Universal, 0x100, "universal_newline"),
    ];

    pub const fn flag(self) -> i64 {
        Self::ALL[self as usize].1
    }

    pub const fn name(self) -> &'static str {
        Self::ALL[self as usize].2
    }
}

/// The character set that an ISO-2022 stream has shifted to.
#[derive(Clone, Copy, PartialEq)]
enum Shift {
    Ascii,
    Kanji,
    Kana,
}

#[derive(Clone, Copy)]
enum Work {
    Recode(Codec, Codec),
    /// With the order that the byte order mark gave, once it has been read.
    ReadMarked(Option<Encoding>),
    WriteMarked {
        has_begun: bool,
    },
    ReadShifted(Shift),
    WriteShifted(Shift),
    /// With the character that may yet take an accent.
    Compose(Option<char>),
    Decompose,
    /// The same character set in other bytes.
    Rearrange,
    /// With the byte before.
    Decorate(Decorator, Option<u8>),
}

pub(super) enum Outcome {
    Took(usize),
    Undefined(usize),
    Incomplete,
    /// `bad` bytes are dropped. Another `seen` were read to find that out.
    Invalid {
        bad: usize,
        seen: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub from: Encoding,
    pub to: Encoding,
    work: Work,
}

/// The encoding that one converts to on its way to UTF-8.
pub(super) fn toward_utf8(encoding: Encoding) -> Option<Encoding> {
    match encoding {
        Encoding::UTF_8 => None,
        ISO_2022_JP => Some(STATELESS_JP),
        STATELESS_JP => Some(Encoding::EUC_JP),
        CP50220 | CP50221 => Some(CP51932),
        IBM037 => Some(Encoding::ISO_8859_1),
        Encoding::UTF_16 | Encoding::UTF_32 => Some(Encoding::UTF_8),
        _ => Codec::of(encoding).map(|_| Encoding::UTF_8),
    }
}

/// The shortest chain of steps.
pub(super) fn path(from: Encoding, to: Encoding) -> Option<Vec<Step>> {
    let chain = |start| std::iter::successors(Some(start), |&encoding| toward_utf8(encoding)).collect::<Vec<_>>();
    let (mut up, down) = (chain(from), chain(to));
    let (top, join) =
        up.iter().enumerate().find_map(|(top, ours)| Some((top, down.iter().position(|theirs| theirs == ours)?)))?;
    up.truncate(top + 1);
    up.extend(down[..join].iter().rev());
    let is_shortcut = |three: &[Encoding]| {
        matches!(three, [Encoding::EUC_JP, _, Encoding::SHIFT_JIS] | [Encoding::SHIFT_JIS, _, Encoding::EUC_JP])
    };
    if let Some(at) = up.windows(3).position(is_shortcut) {
        up.remove(at + 1);
    }
    up.windows(2)
        .map(|pair| Step::between(pair[0], pair[1]))
        .collect::<Option<Vec<_>>>()
        .filter(|steps| !steps.is_empty())
}

/// The length of the first character, or what is wrong with it.
#[inline]
fn measure(encoding: Encoding, input: &[u8]) -> Result<usize, Outcome> {
    match encoding.scan(input) {
        Scan::Char(length) => Ok(length),
        Scan::Incomplete => Err(Outcome::Incomplete),
        Scan::Invalid => {
            let read =
                (1..input.len()).find(|&end| encoding.scan(&input[..end]) == Scan::Invalid).unwrap_or(input.len());
            let bad = encoding.broken_len(input);
            Err(Outcome::Invalid { bad, seen: read.saturating_sub(bad) })
        }
    }
}

/// The code point and length of the first character of a Unicode encoding.
fn read_char(encoding: Encoding, input: &[u8]) -> Result<(char, usize), Outcome> {
    let length = measure(encoding, input)?;
    Ok((Codec::Unicode(encoding).decode(&input[..length]).ok_or(Outcome::Undefined(length))?, length))
}

fn write_char(out: &mut Output, encoding: Encoding, char: char) {
    out.extend_from_slice_copy(&encoding.encode(char.into()).unwrap_or_default());
}

fn byte_orders(marked: Encoding) -> [Encoding; 2] {
    if marked == Encoding::UTF_16 {
        [Encoding::UTF_16BE, Encoding::UTF_16LE]
    } else {
        [Encoding::UTF_32BE, Encoding::UTF_32LE]
    }
}

impl Shift {
    fn switch(&mut self, to: Self, out: &mut Output) {
        if std::mem::replace(self, to) != to {
            out.extend_from_slice_copy([b"\x1b(B", b"\x1b$B", b"\x1b(I"][to as usize]);
        }
    }

    fn read(&mut self, input: &[u8], to: Encoding, out: &mut Output) -> Result<usize, Outcome> {
        let (shift, length) = match (*self, input) {
            (_, [0x1b, b'(', b'B' | b'J', ..]) => (Self::Ascii, 3),
            (_, [0x1b, b'$', b'B' | b'@', ..]) => (Self::Kanji, 3),
            (_, [0x1b, b'(', b'I', ..]) if to == CP51932 => (Self::Kana, 3),
            (_, [0x1b] | [0x1b, b'(' | b'$']) | (Self::Kanji, [0x21..0x7f]) => return Err(Outcome::Incomplete),
            (_, [0x1b, b'(' | b'$', ..]) => return Err(Outcome::Invalid { bad: 2, seen: 1 }),
            (Self::Kanji, &[first @ 0x21..0x7f, second @ 0x21..0x7f, ..]) => {
                out.extend_from_slice_copy(&[MULE_KANJI, first | 0x80, second | 0x80][usize::from(to == CP51932)..]);
                (Self::Kanji, 2)
            }
            (_, [0x1b, ..]) | (Self::Kanji, [0x21..0x7f, ..]) => return Err(Outcome::Invalid { bad: 1, seen: 1 }),
            (Self::Kana, &[byte @ 0x21..0x60, ..]) => {
                out.extend_from_slice_copy(&[0x8e, byte | 0x80]);
                (Self::Kana, 1)
            }
            (Self::Ascii, &[byte @ ..0x80, ..]) => {
                out.push(byte);
                (Self::Ascii, 1)
            }
            _ => return Err(Outcome::Invalid { bad: 1, seen: 0 }),
        };
        *self = shift;
        Ok(length)
    }
}

fn decorate(decorator: Decorator, previous: Option<u8>, byte: u8, out: &mut Output) {
    use Decorator::*;
    out.extend_from_slice_copy(match (decorator, byte) {
        (XmlText | XmlContent, b'&') => b"&amp;",
        (XmlText | XmlContent, b'<') => b"&lt;",
        (XmlText | XmlContent, b'>') => b"&gt;",
        (XmlContent, b'"') => b"&quot;",
        (XmlContent, b'\'') => b"&apos;",
        (XmlQuote, _) if previous.is_none() => return out.extend_from_slice_copy(&[b'"', byte]),
        (Crlf, b'\n') => b"\r\n",
        (Cr, b'\n') => b"\r",
        (Lf | Universal, b'\n') if previous == Some(b'\r') => b"",
        (Lf | Universal, b'\r') => b"\n",
        _ => return out.push(byte),
    });
}

impl Step {
    pub fn between(from: Encoding, to: Encoding) -> Option<Self> {
        let work = match (from, to) {
            (Encoding::UTF_16 | Encoding::UTF_32, _) => Work::ReadMarked(None),
            (_, Encoding::UTF_16 | Encoding::UTF_32) => Work::WriteMarked { has_begun: false },
            (ISO_2022_JP | CP50220 | CP50221, _) => Work::ReadShifted(Shift::Ascii),
            (_, ISO_2022_JP | CP50220 | CP50221) => Work::WriteShifted(Shift::Ascii),
            (UTF8_MAC, _) => Work::Compose(None),
            (_, UTF8_MAC) => Work::Decompose,
            (STATELESS_JP | IBM037, _) | (_, STATELESS_JP | IBM037) => Work::Rearrange,
            _ => Work::Recode(Codec::of(from)?, Codec::of(to)?),
        };
        Some(Self { from, to, work })
    }

    pub fn decorating(decorator: Decorator) -> Self {
        Self { from: Encoding::BINARY, to: Encoding::BINARY, work: Work::Decorate(decorator, None) }
    }

    pub fn decorator(&self) -> Option<Decorator> {
        if let Work::Decorate(decorator, _) = self.work { Some(decorator) } else { None }
    }

    /// The two codecs of a step that keeps no state.
    pub fn codecs(&self) -> Option<(Codec, Codec)> {
        if let Work::Recode(from, to) = self.work { Some((from, to)) } else { None }
    }

    /// Whether every ASCII byte that no decorator looks for would now go through unchanged.
    pub fn passes_plain_text(&self) -> bool {
        match self.work {
            Work::Recode(..) => self.from.is_ascii_compatible() && self.to.is_ascii_compatible(),
            Work::Decorate(_, previous) => previous.is_some_and(|previous| previous != b'\r'),
            _ => false,
        }
    }

    /// Converts the first character of `input`, which is not empty.
    pub fn convert(&mut self, input: &[u8], out: &mut Output) -> Outcome {
        self.try_convert(input, out).map_or_else(|outcome| outcome, Outcome::Took)
    }

    fn try_convert(&mut self, input: &[u8], out: &mut Output) -> Result<usize, Outcome> {
        let (from, to) = (self.from, self.to);
        let length = match &mut self.work {
            Work::ReadShifted(shift) => return shift.read(input, to, out),
            Work::ReadMarked(order) => {
                order.map_or(Ok(byte_orders(from)[0].min_char_len()), |order| measure(order, input))?
            }
            _ => measure(from, input)?,
        };
        let char = input.get(..length).ok_or(Outcome::Incomplete)?;
        match &mut self.work {
            Work::Recode(reader, writer) => {
                out.extend_from_slice_copy(
                    &reader.decode(char).and_then(|char| writer.encode(char)).ok_or(Outcome::Undefined(length))?,
                );
            }
            Work::ReadMarked(Some(order)) => write_char(out, to, read_char(*order, char)?.0),
            Work::ReadMarked(order) => {
                *order =
                    byte_orders(from).into_iter().find(|order| order.decode(char).is_some_and(|mark| mark.0 == 0xfeff));
                order.ok_or(Outcome::Invalid { bad: length, seen: 0 })?;
            }
            Work::WriteMarked { has_begun } => {
                if !std::mem::replace(has_begun, true) {
                    write_char(out, byte_orders(to)[0], '\u{feff}');
                }
                write_char(out, byte_orders(to)[0], read_char(from, char)?.0);
            }
            Work::WriteShifted(shift) => {
                let (set, bytes) = match char {
                    [_] => (Shift::Ascii, char),
                    [0x8e, _] if to == CP50221 => (Shift::Kana, &char[1..]),
                    [MULE_KANJI, _, _] | [0xa1..=0xff, _] => (Shift::Kanji, &char[length - 2..]),
                    _ => return Err(Outcome::Undefined(length)),
                };
                shift.switch(set, out);
                out.extend(bytes.iter().map(|byte| byte & 0x7f));
            }
            Work::Compose(held) => {
                let next = read_char(from, char)?.0;
                match held.and_then(|base| compose(base, next)) {
                    Some(composed) => *held = Some(composed),
                    None => held.replace(next).into_iter().for_each(|done| write_char(out, to, done)),
                }
            }
            Work::Decompose => match read_char(from, char)?.0 {
                '\u{2000}'..='\u{2fff}' | '\u{f900}'..='\u{faff}' | '\u{10000}'.. => out.extend_from_slice_copy(char),
                whole => decompose_canonical(whole, |part| write_char(out, to, part)),
            },
            Work::Rearrange => match *char {
                [byte] if from == IBM037 => out.push(EBCDIC[usize::from(byte)]),
                [byte] if to == IBM037 => out.extend(memchr::memchr(byte, EBCDIC).map(|code| code as u8)),
                [byte] => out.push(byte),
                [0x90 | MULE_KANJI, first, second] => out.extend_from_slice_copy(&[first, second]),
                [first @ 0xa1..=0xff, second] => out.extend_from_slice_copy(&[MULE_KANJI, first, second]),
                _ => return Err(Outcome::Undefined(length)),
            },
            Work::Decorate(decorator, previous) => decorate(*decorator, previous.replace(char[0]), char[0], out),
            Work::ReadShifted(_) => {}
        }
        Ok(length)
    }

    /// Writes what the end of the input calls for.
    pub fn finish(&mut self, out: &mut Output) {
        match &mut self.work {
            Work::WriteShifted(shift) => shift.switch(Shift::Ascii, out),
            Work::Compose(held) => held.take().into_iter().for_each(|done| write_char(out, self.to, done)),
            Work::Decorate(Decorator::XmlQuote, previous) => {
                out.extend_from_slice_copy(&b"\"\""[usize::from(previous.is_some())..])
            }
            _ => {}
        }
    }
}
