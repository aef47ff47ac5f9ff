//! Looking for one String in another.

use super::{compatible_encoding, is_bytewise};
use crate::builtins::prelude::*;

/// The first place where the bytes occur.
#[inline]
pub(super) fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [] => Some(0),
        [byte] if haystack.len() < 16 => haystack.iter().position(|&other| other == byte),
        [byte] => memchr::memchr(byte, haystack),
        // Setting up a searcher costs more than a short search does.
        [first, .., last] if haystack.len() < 64 => haystack
            .windows(needle.len())
            .position(|window| window[0] == first && window[needle.len() - 1] == last && window == needle),
        _ => memchr::memmem::find(haystack, needle),
    }
}

/// The byte offset of the first occurrence from `from` on that starts at a character.
#[inline]
pub fn find(heap: &Heap, string: Str, needle: &[u8], mut from: usize) -> Option<usize> {
    let bytes = string.bytes(heap);
    loop {
        let at = from + find_bytes(bytes.get(from..)?, needle)?;
        if string.encoding().is_char_boundary(bytes, at) {
            return Some(at);
        }
        from = at + 1;
    }
}

#[inline]
pub(super) fn is_boundary(heap: &Heap, string: Str, at: usize) -> bool {
    string.encoding().is_char_boundary(string.bytes(heap), at) || is_bytewise(heap, string)
}

/// The offset of `needle`, as `index` finds it.
#[inline]
pub(super) fn locate(heap: &Heap, string: Str, needle: Str) -> Result<Option<usize>> {
    compatible_encoding(heap, string, needle)?;
    Ok(if needle.is_valid(heap) { find(heap, string, needle.bytes(heap), 0) } else { None })
}

#[method(String, "include?", allocates)]
fn includes(heap: &Heap, this: Str, needle: Str) -> Result<bool> {
    Ok(locate(heap, this, needle)?.is_some())
}

#[inline]
pub(super) fn ends_with(heap: &Heap, string: Str, suffix: Str) -> Result<bool> {
    compatible_encoding(heap, string, suffix)?;
    let (bytes, suffix) = (string.bytes(heap), suffix.bytes(heap));
    let matches = match suffix {
        [] => return Ok(true),
        [.., last] => bytes.last() == Some(last) && (suffix.len() == 1 || bytes.ends_with(suffix)),
    };
    Ok(matches && is_boundary(heap, string, bytes.len() - suffix.len()))
}

#[method(String, "end_with?")]
pub fn ends_with_any(vm: &mut Vm, this: Str, Rest(suffixes): Rest) -> Result<bool> {
    for &suffix in suffixes {
        let suffix = vm.convert(suffix)?;
        if ends_with(vm, this, suffix)? {
            return Ok(true);
        }
    }
    Ok(false)
}
