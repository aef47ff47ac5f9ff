//! One character of an encoding, to and from Unicode.

use crate::object::Encoding;
use crate::object::encoding::{CharBytes, CodePage, Form};
use foldhash::HashMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Unicode(Encoding),
    /// Only ASCII has a meaning.
    Ascii,
    Page(&'static CodePage),
    Cjk(Encoding, &'static encoding_rs::Encoding),
}

/// Where Microsoft's tables, which `encoding_rs` follows, differ from JIS X 0208.
const MICROSOFT_TO_JIS: [(char, char); 7] = [
    ('\u{2015}', '\u{2014}'),
    ('\u{ff5e}', '\u{301c}'),
    ('\u{2225}', '\u{2016}'),
    ('\u{ff0d}', '\u{2212}'),
    ('\u{ffe0}', '\u{a2}'),
    ('\u{ffe1}', '\u{a3}'),
    ('\u{ffe2}', '\u{ac}'),
];

/// Whether a character belongs to the encoding itself, not just to the superset that `encoding_rs` has.
fn is_within(encoding: Encoding, bytes: &[u8], decoded: char) -> bool {
    let is_private = ('\u{e000}'..='\u{f8ff}').contains(&decoded);
    match (encoding.name(), bytes) {
        ("EUC-JP", [0xad, _]) | ("EUC-JP" | "eucJP-ms", [0xf5..=0xff, _]) | ("Shift_JIS", [0x87 | 0xeb..=0xff, _]) => {
            false
        }
        ("Big5" | "CP950" | "CP951", [0xc7 | 0xc8 | 0xfa..=0xff, _] | [0xc6, 0xa1..=0xff] | [0xa3, 0xc0..=0xe0]) => {
            false
        }
        ("GBK" | "GB2312", _) => !is_private,
        _ => true,
    }
}

fn decode_cjk(encoding: Encoding, tables: &'static encoding_rs::Encoding, char: &[u8]) -> Option<char> {
    let mut units = [0; 8];
    let (result, _, length) =
        tables.new_decoder_without_bom_handling().decode_to_utf16_without_replacement(char, &mut units, true);
    let mut decoded = char::decode_utf16(units[..length].iter().copied());
    let first = decoded.next()?.ok().filter(|_| result == encoding_rs::DecoderResult::InputEmpty)?;
    let is_jis = matches!(encoding, Encoding::EUC_JP | Encoding::SHIFT_JIS) && char.len() == 2;
    let jis = MICROSOFT_TO_JIS.iter().find(|pair| is_jis && pair.0 == first).map_or(first, |pair| pair.1);
    (decoded.next().is_none() && is_within(encoding, char, first)).then_some(jis)
}

/// The two-byte characters that have been decoded, by their bytes less the top bit. The others are 0, and a number that is
/// no character stands for failure.
fn pairs(encoding: Encoding) -> &'static [AtomicU32] {
    static PAIRS: [OnceLock<Box<[AtomicU32]>>; Encoding::COUNT] = [const { OnceLock::new() }; Encoding::COUNT];
    PAIRS[usize::from(encoding.0)].get_or_init(|| (0..1 << 15).map(|_| 0.into()).collect())
}

impl Codec {
    /// Takes the two-byte characters that `input` starts with, as UTF-8, as far as they have been met before.
    #[inline]
    pub fn take_known_pairs(self, input: &mut &[u8], out: &mut Vec<u8>) {
        let Self::Cjk(encoding, _) = self else { return };
        while let [lead @ 0x80..=0xff, trail, rest @ ..] = *input
            && let code @ 0x800..0x1_0000 =
                pairs(encoding)[usize::from(u16::from_be_bytes([lead - 0x80, *trail]))].load(Relaxed)
        {
            out.extend_from_slice(&[
                0xe0 | (code >> 12) as u8,
                0x80 | (code >> 6 & 0x3f) as u8,
                0x80 | (code & 0x3f) as u8,
            ]);
            *input = rest;
        }
    }

    pub fn of(encoding: Encoding) -> Option<Self> {
        let tables = match encoding.name() {
            "ASCII-8BIT" | "US-ASCII" => return Some(Self::Ascii),
            "EUC-JP" | "eucJP-ms" | "CP51932" => encoding_rs::EUC_JP,
            "Shift_JIS" | "Windows-31J" => encoding_rs::SHIFT_JIS,
            "EUC-KR" | "CP949" => encoding_rs::EUC_KR,
            "GBK" | "GB2312" | "GB18030" => encoding_rs::GB18030,
            "Big5" | "Big5-HKSCS" | "CP950" | "CP951" => encoding_rs::BIG5,
            _ if encoding.is_unicode() => return Some(Self::Unicode(encoding)),
            _ => return CodePage::of(encoding).map(Self::Page),
        };
        Some(Self::Cjk(encoding, tables))
    }

    /// `char` is one valid character.
    #[inline]
    pub fn decode(self, char: &[u8]) -> Option<char> {
        match (self, char) {
            (Self::Unicode(encoding), _) => char::from_u32(encoding.decode(char)?.0),
            (_, &[byte @ ..0x80]) => Some(byte.into()),
            (Self::Ascii, _) => None,
            (Self::Page(page), _) => page.decode(char[0]),
            (Self::Cjk(encoding, tables), &[lead @ 0x80..=0xff, trail]) => {
                let known = &pairs(encoding)[usize::from(u16::from_be_bytes([lead - 0x80, trail]))];
                if known.load(Relaxed) == 0 {
                    known.store(decode_cjk(encoding, tables, char).map_or(u32::MAX, u32::from), Relaxed);
                }
                char::from_u32(known.load(Relaxed))
            }
            (Self::Cjk(encoding, tables), _) => decode_cjk(encoding, tables, char),
        }
    }

    #[inline]
    pub fn encode(self, char: char) -> Option<CharBytes> {
        match self {
            Self::Unicode(encoding) => encoding.encode(char.into()),
            _ if char.is_ascii() => Encoding::BINARY.encode(char.into()),
            Self::Ascii => None,
            Self::Page(page) => Encoding::BINARY.encode(page.encode(char)?.into()),
            Self::Cjk(encoding, tables) if encoding.form() == Form::Gb18030 => {
                let mut text = [0; 4];
                let (bytes, _, failed) = tables.encode(char.encode_utf8(&mut text));
                encoding.encode(encoding.decode(&bytes).filter(|_| !failed)?.0)
            }
            Self::Cjk(encoding, _) => self.reverse_table(encoding).get(&char).copied(),
        }
    }

    /// The decoding table turned round, which also covers what `encoding_rs` only reads.
    fn reverse_table(self, encoding: Encoding) -> &'static HashMap<char, CharBytes> {
        static TABLES: [OnceLock<HashMap<char, CharBytes>>; Encoding::COUNT] =
            [const { OnceLock::new() }; Encoding::COUNT];
        TABLES[usize::from(encoding.0)].get_or_init(|| {
            // Of two codes for a character the lower wins, but for the repeats that Windows-31J and Big5 put first.
            let is_avoided = |code: &u32| {
                matches!((encoding.form(), code), (Form::ShiftJis, 0xed00..0xef00) | (Form::Big5, 0xa2cc | 0xa2ce))
            };
            let codes = (0x80..=0xffff).chain(0x8f_a1a1..=0x8f_fefe).rev().filter(|code| !is_avoided(code));
            let mut table: HashMap<_, _> = codes
                .filter_map(|code| encoding.encode(code))
                .filter_map(|bytes| Some((self.decode(&bytes)?, bytes)))
                .collect();
            if let Some(&dash) =
                table.get(&'\u{2014}').filter(|_| matches!(encoding, Encoding::EUC_JP | Encoding::SHIFT_JIS))
            {
                table.insert('\u{2015}', dash);
            }
            table
        })
    }
}
