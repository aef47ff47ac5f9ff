//! Removing text from the ends of a String. Each method finds the bytes to keep; its `!` form cuts down to them.

use super::search::{ends_with, is_boundary};
use super::selector::Selection;
use super::{check_not_dummy, check_writable, compatible_encoding, invalid_bytes, keeping_ascii};
use crate::builtins::prelude::*;

type Span = std::ops::Range<usize>;

#[inline]
fn keep(heap: &Heap, this: Str, kept: Span) -> Option<Str> {
    if kept.len() == this.len() {
        return None;
    }
    keeping_ascii(this, || {
        this.truncate(kept.end);
        this.splice(heap, 0..kept.start, &[]);
    });
    Some(this)
}

#[derive(Clone, Copy, PartialEq)]
enum Sides {
    Left,
    Right,
    Both,
}

#[inline(always)]
fn is_blank(code: u32) -> bool {
    matches!(code, 0 | 9..=13 | 32)
}

#[inline(always)]
fn stripped(vm: &mut Vm, this: Str, sides: Sides, selectors: &[Value]) -> Result<Span> {
    if !selectors.is_empty() {
        let selection = Selection::new(vm, this, selectors)?;
        return strip_chars(vm, this, sides, |code| selection.contains(code));
    }
    if !this.encoding().is_ascii_transparent() || !this.is_valid(vm) {
        return strip_chars(vm, this, sides, is_blank);
    }
    let bytes = this.bytes(vm);
    let is_kept = |&byte: &u8| !is_blank(byte.into());
    let end =
        if sides == Sides::Left { bytes.len() } else { bytes.iter().rposition(is_kept).map_or(0, |last| last + 1) };
    let start = if sides == Sides::Right { 0 } else { bytes[..end].iter().position(is_kept).unwrap_or(end) };
    Ok(start..end)
}

fn strip_chars(heap: &Heap, this: Str, sides: Sides, is_stripped: impl Fn(u32) -> bool) -> Result<Span> {
    let (bytes, encoding) = (this.bytes(heap), this.encoding());
    let mut kept = 0..bytes.len();
    while sides != Sides::Right && !kept.is_empty() {
        match encoding.decode(&bytes[kept.clone()]) {
            Some((code, length)) if is_stripped(code) => kept.start += length,
            None if !encoding.is_single_byte() => return Err(invalid_bytes(encoding)),
            _ => break,
        }
    }
    if sides != Sides::Left {
        check_not_dummy(encoding)?;
        if !this.is_valid(heap) {
            return Err(Error::incompatible_encodings(format!("invalid byte sequence in {}", encoding.name())));
        }
        while !kept.is_empty()
            && let Some((code, start)) = last_char(encoding, &bytes[..kept.end])
            && is_stripped(code)
        {
            kept.end = start;
        }
    }
    Ok(kept)
}

/// The code point of the last character, and where it starts.
#[inline]
pub(super) fn last_char(encoding: Encoding, bytes: &[u8]) -> Option<(u32, usize)> {
    let &last = bytes.last()?;
    if last.is_ascii() && encoding.is_ascii_transparent() {
        return Some((last.into(), bytes.len() - 1));
    }
    let start = encoding.char_start(bytes, bytes.len() - 1);
    Some((encoding.decode(&bytes[start..])?.0, start))
}

/// The length without a last character that is `char`.
#[inline]
pub(super) fn without(encoding: Encoding, bytes: &[u8], char: u8) -> Option<usize> {
    last_char(encoding, bytes).filter(|&(code, _)| code == u32::from(char)).map(|(_, start)| start)
}

/// The length without a last LF or CRLF.
#[inline]
pub(super) fn without_newline(encoding: Encoding, bytes: &[u8]) -> Option<usize> {
    let end = without(encoding, bytes, b'\n')?;
    Some(without(encoding, &bytes[..end], b'\r').unwrap_or(end))
}

#[inline]
pub(super) fn is_newline(heap: &Heap, separator: Str) -> bool {
    without(separator.encoding(), separator.bytes(heap), b'\n') == Some(0)
}

#[inline]
fn chomped(vm: &mut Vm, this: Str, separator: Option<Option<Str>>) -> Result<Span> {
    let (separator, is_default) = match separator {
        Some(separator) => (separator, false),
        None => (super::pieces::record_separator(vm)?, true),
    };
    let (bytes, encoding) = (this.bytes(vm), this.encoding());
    let Some(separator) = separator else { return Ok(0..bytes.len()) };
    let mut end = bytes.len();
    if separator.is_empty() {
        while let Some(shorter) = without_newline(encoding, &bytes[..end]) {
            end = shorter;
        }
    } else if is_newline(vm, separator) {
        if !is_default && separator.len() <= end {
            compatible_encoding(vm, this, separator)?;
        }
        end = without_newline(encoding, bytes).or_else(|| without(encoding, bytes, b'\r')).unwrap_or(end);
    } else if separator.len() <= end {
        return without_suffix(vm, this, separator);
    }
    Ok(0..end)
}

fn chopped(heap: &Heap, this: Str) -> Span {
    let (bytes, encoding) = (this.bytes(heap), this.encoding());
    0..without_newline(encoding, bytes).unwrap_or_else(|| encoding.char_start(bytes, bytes.len().saturating_sub(1)))
}

#[inline]
fn without_prefix(heap: &Heap, this: Str, prefix: Str) -> Result<Span> {
    compatible_encoding(heap, this, prefix)?;
    let matches = this.bytes(heap).starts_with(prefix.bytes(heap)) && is_boundary(heap, this, prefix.len());
    Ok(if matches { prefix.len() } else { 0 }..this.len())
}

#[inline]
fn without_suffix(heap: &Heap, this: Str, suffix: Str) -> Result<Span> {
    Ok(0..this.len() - if ends_with(heap, this, suffix)? && suffix.is_valid(heap) { suffix.len() } else { 0 })
}

/// Declares a method and its `!` form from an expression for the bytes to keep.
macro_rules! trimmers {
    ($($name:literal $copy:ident, $bang:literal $in_place:ident:
        |$context:ident: [$($context_type:tt)*], $this:ident $(, $parameter:ident: $type:ty)?| $kept:expr;)*) => {$(
        #[method(String, $name)]
        fn $copy($context: $($context_type)*, $this: Str $(, $parameter: $type)?) -> Result<Str> {
            let kept = $kept;
            Ok($this.substring($context, kept))
        }

        #[method(String, $bang)]
        fn $in_place($context: &mut Vm, $this: Str $(, $parameter: $type)?) -> Result<Option<Str>> {
            check_writable($context, $this)?;
            let kept = $kept;
            Ok(keep($context, $this, kept))
        }
    )*};
}

trimmers! {
    "strip" strip, "strip!" strip_in_place:
        |vm: [&mut Vm], this, selectors: Rest| stripped(vm, this, Sides::Both, selectors.0)?;
    "lstrip" lstrip, "lstrip!" lstrip_in_place:
        |vm: [&mut Vm], this, selectors: Rest| stripped(vm, this, Sides::Left, selectors.0)?;
    "rstrip" rstrip, "rstrip!" rstrip_in_place:
        |vm: [&mut Vm], this, selectors: Rest| stripped(vm, this, Sides::Right, selectors.0)?;
    "chomp" chomp, "chomp!" chomp_in_place:
        |vm: [&mut Vm], this, separator: Opt<Option<Str>>| chomped(vm, this, separator.0)?;
    "chop" chop, "chop!" chop_in_place:
        |heap: [&Heap], this| chopped(heap, this);
    "delete_prefix" delete_prefix, "delete_prefix!" delete_prefix_in_place:
        |heap: [&Heap], this, prefix: Str| without_prefix(heap, this, prefix)?;
    "delete_suffix" delete_suffix, "delete_suffix!" delete_suffix_in_place:
        |heap: [&Heap], this, suffix: Str| without_suffix(heap, this, suffix)?;
}
