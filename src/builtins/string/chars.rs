//! Converting between counts of characters and of bytes.

use super::is_bytewise;
use crate::builtins::prelude::*;
use std::ops::Range;

/// Lexers convert text to UTF-32 in order to index it in constant time.
const UTF_32_WIDTH: usize = 4;

#[inline(always)]
fn is_valid_utf8(heap: &Heap, string: Str) -> bool {
    string.encoding() == Encoding::UTF_8 && string.is_valid(heap)
}

#[inline(always)]
fn is_lead(byte: u8) -> bool {
    byte as i8 >= -0x40
}

#[inline(always)]
fn leads_in_word(word: [u8; 8]) -> usize {
    const LOW_BITS: u64 = 0x0101_0101_0101_0101;
    let word = u64::from_ne_bytes(word);
    (((!word >> 7 | word >> 6) & LOW_BITS).wrapping_mul(LOW_BITS) >> 56) as usize
}

/// The sum fits a byte, so this compiles to vector instructions.
#[inline(always)]
fn leads_in_block(block: &[u8; 128]) -> usize {
    block.iter().fold(0_u8, |count, &byte| count.wrapping_add(is_lead(byte).into())).into()
}

fn count_utf8(bytes: &[u8]) -> usize {
    let (blocks, rest) = bytes.as_chunks();
    let (words, rest) = rest.as_chunks();
    blocks.iter().map(leads_in_block).sum::<usize>()
        + words.iter().copied().map(leads_in_word).sum::<usize>()
        + rest.iter().filter(|&&byte| is_lead(byte)).count()
}

fn offset_utf8(bytes: &[u8], mut chars: usize) -> Option<usize> {
    let mut at = 0;
    while chars >= 128
        && let Some(block) = bytes[at..].first_chunk()
    {
        (at, chars) = (at + 128, chars - leads_in_block(block));
    }
    while chars >= 8
        && let Some(&word) = bytes[at..].first_chunk()
    {
        (at, chars) = (at + 8, chars - leads_in_word(word));
    }
    for (at, &byte) in bytes.iter().enumerate().skip(at) {
        if is_lead(byte) {
            if chars == 0 {
                return Some(at);
            }
            chars -= 1;
        }
    }
    (chars == 0).then_some(bytes.len())
}

#[inline(always)]
pub fn char_count(heap: &Heap, string: Str) -> usize {
    char_offset(heap, string, string.len())
}

/// How many characters the first `bytes` bytes hold.
#[inline(always)]
pub fn char_offset(heap: &Heap, string: Str, bytes: usize) -> usize {
    let bytes = bytes.min(string.len());
    if string.cached_code_range() == CodeRange::Ascii { bytes } else { count_prefix(heap, string, bytes) }
}

fn count_prefix(heap: &Heap, string: Str, length: usize) -> usize {
    let bytes = &string.bytes(heap)[..length];
    if string.encoding().is_single_byte() || string.is_ascii(heap) {
        length
    } else if is_valid_utf8(heap, string) {
        count_utf8(bytes)
    } else if string.encoding() == Encoding::UTF_8 {
        // A broken byte counts as a character, so only the tails of whole ones do not.
        let may_start = |&at: &usize| (bytes[at] >= 0xc2) & !is_lead(bytes[at + 1]);
        let starts = (0..length.saturating_sub(1)).filter(may_start);
        length - starts.map(|at| Encoding::UTF_8.char_len(&bytes[at..]) - 1).sum::<usize>()
    } else if string.encoding().min_char_len() == UTF_32_WIDTH {
        length.div_ceil(UTF_32_WIDTH)
    } else {
        string.encoding().chars(bytes).count()
    }
}

/// Where character number `chars` starts, which may be the end.
#[inline]
pub fn byte_offset(heap: &Heap, string: Str, chars: usize) -> Option<usize> {
    advance(heap, string, 0, chars)
}

/// The offset `chars` characters after the byte offset `from`.
#[inline]
fn advance(heap: &Heap, string: Str, from: usize, chars: usize) -> Option<usize> {
    let bytes = &string.bytes(heap)[from..];
    if chars > bytes.len() {
        None
    } else if is_bytewise(heap, string) {
        Some(from + chars)
    } else if is_valid_utf8(heap, string) {
        Some(from + offset_utf8(bytes, chars)?)
    } else if string.encoding().min_char_len() == UTF_32_WIDTH {
        (chars <= bytes.len().div_ceil(UTF_32_WIDTH)).then(|| from + bytes.len().min(chars * UTF_32_WIDTH))
    } else {
        let mut rest = string.encoding().chars(bytes);
        (0..chars).try_fold(from, |at, _| Some(at + rest.next()?.len()))
    }
}

/// Where the character at an index starts, counting from the end if it is negative.
#[inline]
pub(super) fn index_offset(heap: &Heap, string: Str, index: i64) -> Option<usize> {
    let distance = index.unsigned_abs() as usize;
    if index >= 0 {
        byte_offset(heap, string, distance)
    } else if is_bytewise(heap, string) {
        string.len().checked_sub(distance)
    } else if is_valid_utf8(heap, string) {
        string
            .bytes(heap)
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, byte)| is_lead(**byte))
            .nth(distance - 1)
            .map(|lead| lead.0)
    } else {
        byte_offset(heap, string, char_count(heap, string).checked_sub(distance)?)
    }
}

/// The bytes of up to `count` characters from an index.
#[inline]
pub(super) fn char_span(heap: &Heap, string: Str, index: i64, count: usize) -> Option<Range<usize>> {
    let start = index_offset(heap, string, index)?;
    Some(start..advance(heap, string, start, count).unwrap_or(string.len()))
}

/// `string[index]`
#[inline]
pub fn char_at(heap: &Heap, string: Str, index: i64) -> Value {
    index_offset(heap, string, index).and_then(|at| char_from(heap, string, at)).into()
}

/// The character that starts at a byte offset.
#[inline(always)]
pub(super) fn char_from(heap: &Heap, string: Str, at: usize) -> Option<Str> {
    let (byte, encoding) = (string.byte(at)?, string.encoding());
    if byte.is_ascii() && encoding.is_ascii_compatible() {
        return Some(heap.string_in_range(&[byte], encoding, CodeRange::Ascii));
    }
    let bytes = &string.bytes(heap)[at..];
    let code_range = if string.cached_code_range() == CodeRange::Valid { CodeRange::Valid } else { CodeRange::Unknown };
    Some(heap.string_in_range(&bytes[..encoding.char_len(bytes)], encoding, code_range))
}

#[cfg(test)]
mod tests {
    use super::{count_utf8, offset_utf8};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]
        #[test]
        fn counts_and_offsets_agree_with_std(text in "[aé語😀]{0,400}", index in 0_usize..420) {
            prop_assert_eq!(count_utf8(text.as_bytes()), text.chars().count());
            let expected = text.char_indices().map(|(at, _)| at).chain([text.len()]).nth(index);
            prop_assert_eq!(offset_utf8(text.as_bytes(), index), expected);
        }
    }
}
