//! Padding a String to a width.

use super::append::repeat_into;
use super::{byte_offset, char_count, check_length, compatible_encoding, joined_range};
use crate::builtins::prelude::*;

#[inline(always)]
fn pad_with_spaces(heap: &Heap, this: Str, width: usize, left_share: fn(usize) -> usize) -> Str {
    let missing = width.saturating_sub(char_count(heap, this));
    let out = heap.string_with_capacity(this.len() + missing, this.encoding());
    repeat_into(heap, out, b" ", left_share(missing));
    out.extend(heap, this.bytes(heap));
    repeat_into(heap, out, b" ", missing - left_share(missing));
    out.set_code_range(this.cached_code_range());
    out
}

/// `left_share` says how many of the missing characters go on the left.
#[inline(always)]
fn justify(heap: &Heap, this: Str, width: i64, pad: Option<Str>, left_share: fn(usize) -> usize) -> Result<Str> {
    if pad.is_none() && this.encoding().is_ascii_compatible() && width < 1 << 16 {
        return Ok(pad_with_spaces(heap, this, width.max(0) as usize, left_share));
    }
    let space = this.encoding().encode(b' '.into()).unwrap_or_default();
    let (encoding, unit, unit_chars, unit_range) = match pad {
        Some(pad) => {
            (compatible_encoding(heap, this, pad)?, pad.bytes(heap), char_count(heap, pad), pad.code_range(heap))
        }
        None => (this.encoding(), &*space, 1, CodeRange::Ascii),
    };
    if unit.is_empty() {
        return Err(Error::argument("zero width padding"));
    }
    let missing = (width.max(0) as usize).saturating_sub(char_count(heap, this));
    if missing == 0 {
        return Ok(this.copy(heap));
    }
    let most = missing.checked_mul(unit.len()).filter(|&most| most < i64::MAX as usize - this.len());
    let most = most.ok_or_else(|| Error::argument("argument too big"))?;
    let length = this.len() + if unit_chars == 1 { most } else { most / unit_chars };
    check_length(heap, length)?;
    let out = heap.string_with_capacity(length, encoding);
    let fill = |chars: usize| match pad {
        Some(pad) if unit_chars > 1 => {
            repeat_into(heap, out, unit, chars / unit_chars);
            out.extend(heap, &unit[..byte_offset(heap, pad, chars % unit_chars).unwrap_or(0)]);
        }
        _ => repeat_into(heap, out, unit, chars),
    };
    fill(left_share(missing));
    out.extend(heap, this.bytes(heap));
    fill(missing - left_share(missing));
    if unit_range == CodeRange::Ascii && !this.is_empty() {
        out.set_code_range(joined_range(this.cached_code_range(), unit_range));
    }
    Ok(out)
}

#[method(String, "ljust", allocates)]
fn ljust(heap: &Heap, this: Str, width: i64, Opt(pad): Opt<Str>) -> Result<Str> {
    justify(heap, this, width, pad, |_| 0)
}

#[method(String, "rjust", allocates)]
fn rjust(heap: &Heap, this: Str, width: i64, Opt(pad): Opt<Str>) -> Result<Str> {
    justify(heap, this, width, pad, |missing| missing)
}

#[method(String, "center", allocates)]
fn center(heap: &Heap, this: Str, width: i64, Opt(pad): Opt<Str>) -> Result<Str> {
    justify(heap, this, width, pad, |missing| missing / 2)
}
