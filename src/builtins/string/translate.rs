//! Counting, deleting, squeezing and translating sets of characters.

use super::selector::Selection;
use super::translation::Translation;
use super::{adopt_if_changed, check_writable, compatible_encoding, invalid_bytes, is_bytewise, keeping_ascii};
use crate::builtins::prelude::*;

/// Visits the code point and bytes of each character.
#[inline(always)]
fn each_char(heap: &Heap, string: Str, mut visit: impl FnMut(u32, &[u8])) -> Result<()> {
    let (mut rest, encoding) = (string.bytes(heap), string.encoding());
    while !rest.is_empty() {
        let (code, length) = encoding.decode(rest).ok_or_else(|| invalid_bytes(encoding))?;
        visit(code, &rest[..length]);
        rest = &rest[length..];
    }
    Ok(())
}

/// The byte of a selector that is one ASCII character, if `subject` can be searched for it.
#[inline]
fn lone_byte(heap: &Heap, subject: Str, selector: Value) -> Option<u8> {
    let selector = selector.cast::<Str>().filter(|text| text.len() == 1 && text.is_ascii(heap))?;
    selector.byte(0).filter(|_| subject.encoding().is_ascii_transparent())
}

#[inline]
fn check_some(selectors: &[Value]) -> Result<()> {
    if selectors.is_empty() { Err(Error::arity(0, 1, None)) } else { Ok(()) }
}

#[method(String, "count")]
fn count(vm: &mut Vm, this: Str, Rest(selectors): Rest) -> Result<usize> {
    check_some(selectors)?;
    if let [selector] = *selectors
        && let Some(byte) = lone_byte(vm, this, selector)
    {
        return Ok(memchr::memchr_iter(byte, this.bytes(vm)).count());
    }
    let selection = Selection::new(vm, this, selectors)?;
    if let Some(is_selected) = selection.byte_test(vm, this) {
        return Ok(this.bytes(vm).iter().map(|&byte| usize::from(is_selected(byte))).sum());
    }
    let mut count = 0;
    each_char(vm, this, |code, _| count += usize::from(selection.contains(code)))?;
    Ok(count)
}

/// A copy without the selected bytes; or, with `REPEATS_ONLY`, without those that repeat the one before. It has no branch
/// for each byte to mispredict.
#[inline(always)]
fn remove_bytes<const REPEATS_ONLY: bool>(heap: &Heap, this: Str, is_selected: impl Fn(u8) -> bool) -> Str {
    const CHUNK: usize = 16;
    let bytes = this.bytes(heap);
    let out = heap.string_in_range(bytes, this.encoding(), this.cached_code_range());
    keeping_ascii(out, || {
        let length = out.edit(heap, |kept| {
            let mut length = usize::from(REPEATS_ONLY).min(bytes.len());
            for (chunk, before) in bytes[length..].chunks(CHUNK).zip(bytes.chunks(CHUNK)) {
                if let (true, Some(chunk), Some(before)) =
                    (REPEATS_ONLY, chunk.first_chunk::<CHUNK>(), before.first_chunk::<CHUNK>())
                    && (0..CHUNK).fold(true, |all, at| all & (chunk[at] != before[at]))
                {
                    kept[length..length + CHUNK].copy_from_slice(chunk);
                    length += CHUNK;
                    continue;
                }
                for (&byte, &previous) in chunk.iter().zip(before) {
                    kept[length] = byte;
                    length += usize::from(!is_selected(byte) | (REPEATS_ONLY & (previous != byte)));
                }
            }
            length
        });
        out.truncate(length);
    });
    out
}

/// A copy without the selected characters; or, with `REPEATS_ONLY`, without those that repeat the one before.
#[inline]
fn remove<const REPEATS_ONLY: bool>(vm: &mut Vm, this: Str, selectors: &[Value]) -> Result<Str> {
    if let [selector] = *selectors
        && let Some(unwanted) = lone_byte(vm, this, selector)
        && this.is_valid(vm)
    {
        return Ok(remove_bytes::<REPEATS_ONLY>(vm, this, |byte| byte == unwanted));
    }
    let selection = Selection::new(vm, this, selectors)?;
    if let Some(is_selected) = selection.byte_test(vm, this) {
        return Ok(remove_bytes::<REPEATS_ONLY>(vm, this, is_selected));
    }
    let out = vm.string_with_capacity(this.len(), this.encoding());
    let mut previous = None;
    each_char(vm, this, |code, char| {
        if REPEATS_ONLY && previous != Some(code) || !selection.contains(code) {
            out.extend(vm, char);
        }
        previous = Some(code);
    })?;
    Ok(out)
}

#[method(String, "delete")]
fn delete(vm: &mut Vm, this: Str, Rest(selectors): Rest) -> Result<Str> {
    check_some(selectors)?;
    remove::<false>(vm, this, selectors)
}

#[method(String, "delete!")]
fn delete_in_place(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Option<Str>> {
    check_writable(vm, this)?;
    delete(vm, this, selectors).map(|result| adopt_if_changed(vm, this, result))
}

#[method(String, "squeeze")]
fn squeeze(vm: &mut Vm, this: Str, Rest(selectors): Rest) -> Result<Str> {
    remove::<true>(vm, this, selectors)
}

#[method(String, "squeeze!")]
fn squeeze_in_place(vm: &mut Vm, this: Str, selectors: Rest) -> Result<Option<Str>> {
    check_writable(vm, this)?;
    squeeze(vm, this, selectors).map(|result| adopt_if_changed(vm, this, result))
}

#[inline(always)]
fn map_bytes(heap: &Heap, this: Str, keeps_range: bool, map: impl Fn(u8) -> u8) -> Str {
    let out = heap.string(this.bytes(heap), this.encoding());
    out.edit(heap, |bytes| bytes.iter_mut().for_each(|byte| *byte = map(*byte)));
    out.set_code_range(if keeps_range { this.cached_code_range() } else { CodeRange::Unknown });
    out
}

#[inline]
fn translate(vm: &mut Vm, this: Str, from: Str, to: Str, squeezes: bool) -> Result<Str> {
    if this.is_empty() {
        return Ok(this.copy(vm));
    }
    if to.is_empty() {
        return remove::<false>(vm, this, &[from.value()]);
    }
    if !squeezes
        && let (Some(from), Some(to)) = (lone_byte(vm, this, from.value()), lone_byte(vm, this, to.value()))
        && this.is_valid(vm)
    {
        return Ok(map_bytes(vm, this, true, |byte| if byte == from { to } else { byte }));
    }
    let (with_from, with_to) = (compatible_encoding(vm, this, from)?, compatible_encoding(vm, this, to)?);
    let encoding = if with_from == with_to { with_from } else { compatible_encoding(vm, from, to)? };
    let translation = Translation::of(vm, from, to)?;
    let is_ascii = from.is_ascii(vm) && to.is_ascii(vm);
    let spares_others = !translation.is_negated() && this.encoding().is_ascii_transparent() && this.is_valid(vm);
    if !squeezes
        && (is_ascii && (is_bytewise(vm, this) || spares_others)
            || encoding.is_single_byte() && encoding == this.encoding())
    {
        return Ok(map_bytes(vm, this, is_ascii && spares_others, |byte| translation.translate_byte(byte)));
    }
    let out = vm.string_with_capacity(this.len(), this.encoding());
    let (mut previous, mut unchanged, mut is_recoded) = (None, 0..0, false);
    each_char(vm, this, |code, char| {
        let target = translation.translate(code);
        match target {
            None => unchanged.end += char.len(),
            Some(code) => {
                out.extend(vm, &this.bytes(vm)[unchanged.clone()]);
                unchanged = unchanged.end + char.len()..unchanged.end + char.len();
                match code {
                    _ if squeezes && target == previous => {}
                    ..0x80 if encoding.is_ascii_compatible() => out.push(vm, code as u8),
                    _ => out.extend(vm, &encoding.encode(code).unwrap_or_default()),
                }
                is_recoded = true;
            }
        }
        previous = target;
    })?;
    out.extend(vm, &this.bytes(vm)[unchanged]);
    if is_recoded {
        out.set_encoding(encoding);
    }
    Ok(out)
}

#[method(String, "tr")]
fn tr(vm: &mut Vm, this: Str, from: Str, to: Str) -> Result<Str> {
    translate(vm, this, from, to, false)
}

#[method(String, "tr!")]
fn tr_in_place(vm: &mut Vm, this: Str, from: Str, to: Str) -> Result<Option<Str>> {
    check_writable(vm, this)?;
    tr(vm, this, from, to).map(|result| adopt_if_changed(vm, this, result))
}

#[method(String, "tr_s")]
fn tr_s(vm: &mut Vm, this: Str, from: Str, to: Str) -> Result<Str> {
    translate(vm, this, from, to, true)
}

#[method(String, "tr_s!")]
fn tr_s_in_place(vm: &mut Vm, this: Str, from: Str, to: Str) -> Result<Option<Str>> {
    check_writable(vm, this)?;
    tr_s(vm, this, from, to).map(|result| adopt_if_changed(vm, this, result))
}
