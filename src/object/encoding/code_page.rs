//! The upper halves of the single-byte encodings, in Unicode.
//!
//! Each line of `code_pages.txt` has a name and 128 hexadecimal code points, with `-` for a byte that has none.

use super::Encoding;
use std::sync::OnceLock;

pub struct CodePage {
    upper: Vec<Option<char>>,
    /// Sorted.
    reverse: Vec<(char, u8)>,
}

impl CodePage {
    pub fn of(encoding: Encoding) -> Option<&'static Self> {
        static PAGES: [OnceLock<Option<CodePage>>; Encoding::COUNT] = [const { OnceLock::new() }; Encoding::COUNT];
        PAGES[usize::from(encoding.0)].get_or_init(|| Self::read(encoding.name())).as_ref()
    }

    fn read(name: &str) -> Option<Self> {
        let line =
            include_str!("code_pages.txt").lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
        let upper: Vec<_> = line.split(' ').map(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?)).collect();
        let mut reverse: Vec<_> =
            upper.iter().zip(0x80..=0xff).filter_map(|(&char, byte)| Some((char?, byte))).collect();
        reverse.sort_unstable();
        Some(Self { upper, reverse })
    }

    #[inline]
    pub fn decode(&self, byte: u8) -> Option<char> {
        byte.checked_sub(0x80).map_or(Some(byte.into()), |index| self.upper[usize::from(index)])
    }

    #[inline]
    pub fn encode(&self, char: char) -> Option<u8> {
        if char.is_ascii() {
            return Some(char as u8);
        }
        self.reverse.binary_search_by_key(&char, |entry| entry.0).ok().map(|index| self.reverse[index].1)
    }
}
