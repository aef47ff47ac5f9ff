//! Reading and replacing parts of a String, by character and by byte.

use super::chars::{char_span, index_offset};
use super::search::{is_boundary, locate};
use super::{char_at, char_count, check_writable, compatible_encoding, joined_range, keeping_ascii};
use crate::builtins::prelude::*;
use crate::builtins::range;
use crate::builtins::regexp;

type Span = std::ops::Range<usize>;

/// The bytes that the arguments of `[]` select.
#[inline]
fn select(vm: &mut Vm, this: Str, index: Value, second: Option<Value>) -> Result<Option<Span>> {
    if !index.is_fixnum() && regexp::is_regexp(index) {
        let found = regexp::find_group(vm, index, this, second.unwrap_or(Value::fixnum(0)))?;
        return Ok(found.filter(|span| span.end <= this.len()));
    }
    if let Some(count) = second {
        let (index, count) = (vm.convert(index)?, vm.convert::<i64>(count)?);
        return Ok(usize::try_from(count).ok().and_then(|count| char_span(vm, this, index, count)));
    }
    if let Some(range) = index.cast() {
        return select_range(vm, this, range);
    }
    if let Some(needle) = index.cast::<Str>() {
        return Ok(locate(vm, this, needle)?.map(|at| at..at + needle.len()));
    }
    let index = vm.convert(index)?;
    Ok(char_span(vm, this, index, 1).filter(|span| !span.is_empty()))
}

#[inline]
fn select_range(vm: &mut Vm, this: Str, range: Range) -> Result<Option<Span>> {
    // Plain ends are found from whichever side they count from, without measuring the whole String.
    let end = if range.end().is_nil() { Some(i64::MAX) } else { range.end().as_fixnum() };
    if let (Some(begin), Some(end)) = (range.begin().as_fixnum(), end) {
        let Some(start) = index_offset(vm, this, begin) else { return Ok(None) };
        let stop = match end.saturating_add(i64::from(!range.is_exclusive())) {
            0 if end < 0 => this.len(),
            stop => index_offset(vm, this, stop).unwrap_or(if stop < 0 { 0 } else { this.len() }),
        };
        return Ok(Some(start..stop.max(start)));
    }
    let span = range::span(vm, range, char_count(vm, this))?;
    Ok(span.and_then(|(start, count)| char_span(vm, this, start as i64, count)))
}

#[method(String, "[]" | "slice")]
pub fn element(vm: &mut Vm, this: Str, index: Value, Opt(second): Opt<Value>) -> Result<Value> {
    if let (Some(index), None) = (index.as_fixnum(), second) {
        return Ok(char_at(vm, this, index));
    }
    let span = select(vm, this, index, second)?;
    Ok(span.map(|span| index.cast::<Str>().map_or_else(|| this.substring(vm, span), |needle| needle.copy(vm))).into())
}

#[method(String, "slice!")]
fn slice_out(vm: &mut Vm, this: Str, index: Value, Opt(second): Opt<Value>) -> Result<Option<Str>> {
    check_writable(vm, this)?;
    let Some(span) = select(vm, this, index, second)? else { return Ok(None) };
    let removed = match index.cast::<Str>() {
        Some(needle) => needle.copy(vm),
        None => this.substring(vm, span.clone()),
    };
    keeping_ascii(this, || if span.end == this.len() { this.truncate(span.start) } else { this.splice(vm, span, &[]) });
    Ok(Some(removed))
}

/// Replaces whole characters.
pub(super) fn replace_bytes(vm: &mut Vm, this: Str, span: Span, new: Str) -> Result<()> {
    splice(vm, this, span, new, 0..new.len())
}

#[inline]
fn splice(vm: &mut Vm, this: Str, span: Span, source: Str, part: Span) -> Result<()> {
    check_writable(vm, this)?;
    let heap: &Heap = vm;
    let encoding = compatible_encoding(heap, this, source)?;
    heap.check_growth(this.capacity(), this.len() + part.len(), 1)?;
    let code_range = match (this.cached_code_range(), source.code_range(heap)) {
        (CodeRange::Valid, CodeRange::Ascii) if !span.is_empty() => CodeRange::Unknown,
        (_, CodeRange::Valid) if part.len() < source.len() => CodeRange::Unknown,
        _ if this.is_empty() || source.is_empty() && encoding != source.encoding() => CodeRange::Unknown,
        (ours, theirs) => joined_range(ours, theirs),
    };
    match *source.bytes(heap).get(part).unwrap_or_default() {
        [byte] if span.len() == 1 && span.end <= this.len() => this.edit(heap, |bytes| bytes[span.start] = byte),
        ref bytes => this.splice(heap, span, bytes),
    }
    this.set_encoding(encoding);
    this.set_code_range(code_range);
    Ok(())
}

#[cold]
fn index_outside(index: i64) -> Error {
    Error::index(format!("index {index} out of string"))
}

#[cold]
fn negative_length(length: i64) -> Error {
    Error::index(format!("negative length {length}"))
}

#[cold]
fn range_outside(vm: &mut Vm, range: Range) -> Error {
    vm.inspect_text(range.value()).map_or_else(|error| error, |text| Error::range(format!("{text} out of range")))
}

#[inline]
fn replace_chars(vm: &mut Vm, this: Str, index: i64, count: i64, new: Value) -> Result<()> {
    let count = usize::try_from(count).map_err(|_| negative_length(count))?;
    let new = vm.convert(new)?;
    let span = char_span(vm, this, index, count).ok_or_else(|| index_outside(index))?;
    replace_bytes(vm, this, span, new)
}

#[method(String, "[]=")]
fn set_element(vm: &mut Vm, this: Str, index: Value, second: Value, Opt(third): Opt<Value>) -> Result<Value> {
    let (second, new) = third.map_or((None, second), |third| (Some(second), third));
    let span = match (index.unpack(), second) {
        (Unpacked::Range(range), None) => select_range(vm, this, range)?.ok_or_else(|| range_outside(vm, range))?,
        (Unpacked::String(_), None) => {
            select(vm, this, index, None)?.ok_or_else(|| Error::index("string not matched"))?
        }
        _ if !index.is_fixnum() && regexp::is_regexp(index) => matched_group(vm, this, index, second)?,
        _ => {
            let (index, count) = (vm.convert(index)?, second.map_or(Ok(1), |count| vm.convert(count))?);
            return replace_chars(vm, this, index, count, new).map(|()| new);
        }
    };
    let string = vm.convert(new)?;
    replace_bytes(vm, this, span, string).map(|()| new)
}

fn matched_group(vm: &mut Vm, this: Str, pattern: Value, group: Option<Value>) -> Result<Span> {
    let group = match group {
        Some(name) if name.is_symbol() || name.is::<Str>() => name,
        Some(number) => vm.to_int(number)?,
        None => Value::fixnum(0),
    };
    if let Some(span) = select(vm, this, pattern, Some(group))? {
        return Ok(span);
    }
    let found = vm.call(pattern, sym!("match"), &[this.value()])?;
    if found.is_nil() {
        return Err(Error::index("regexp not matched"));
    }
    let groups = vm.call(found, sym!("size"), &[])?.as_fixnum().unwrap_or(0);
    Err(Error::index(match group.as_fixnum() {
        Some(number) if number.abs() >= groups => format!("index {number} out of regexp"),
        Some(number) => format!("regexp group {} not matched", number.rem_euclid(groups)),
        None => format!("regexp group {} not matched", vm.to_s(group)?.text(vm)),
    }))
}

#[method(String, "insert")]
fn insert(vm: &mut Vm, this: Str, index: i64, other: Str) -> Result<Str> {
    let at = match index {
        -1 => this.len(),
        _ => {
            let index = index + i64::from(index < 0);
            index_offset(vm, this, index).ok_or_else(|| index_outside(index))?
        }
    };
    replace_bytes(vm, this, at..at, other).map(|()| this)
}

#[inline]
fn byte_span(string: Str, index: i64, count: i64) -> Option<Span> {
    let start = if index < 0 { index + string.len() as i64 } else { index } as usize;
    Some(start..start + usize::try_from(count).ok()?.min(string.len().checked_sub(start)?))
}

fn byte_range(vm: &mut Vm, string: Str, range: Range) -> Result<Option<Span>> {
    Ok(range::span(vm, range, string.len())?.and_then(|(start, count)| byte_span(string, start as i64, count as i64)))
}

#[method(String, "byteslice")]
fn byteslice(vm: &mut Vm, this: Str, index: Value, Opt(count): Opt<Value>) -> Result<Option<Str>> {
    let span = match (index.cast(), count) {
        (_, Some(count)) => byte_span(this, vm.convert(index)?, vm.convert(count)?),
        (Some(range), None) => byte_range(vm, this, range)?,
        (None, None) => byte_span(this, vm.convert(index)?, 1).filter(|span| !span.is_empty()),
    };
    Ok(span.map(|span| this.substring(vm, span)))
}

/// The whole characters that a Range, or an index and a length, select by byte.
fn spliced_span(vm: &mut Vm, string: Str, selector: &[Value]) -> Result<Span> {
    let span = match *selector {
        [index, count] => {
            let (index, count) = (vm.convert(index)?, vm.convert(count)?);
            byte_span(string, index, count)
                .ok_or_else(|| if count < 0 { negative_length(count) } else { index_outside(index) })?
        }
        [range] => {
            let range = vm.convert(range)?;
            byte_range(vm, string, range)?.ok_or_else(|| range_outside(vm, range))?
        }
        _ => 0..string.len(),
    };
    match [span.start, span.end].into_iter().find(|&at| !is_boundary(vm, string, at)) {
        Some(at) => Err(Error::index(format!("offset {at} does not land on character boundary"))),
        None => Ok(span),
    }
}

#[method(String, "bytesplice")]
fn bytesplice(vm: &mut Vm, this: Str, Rest(arguments): Rest) -> Result<Str> {
    let source_at = match arguments {
        [_, _] => 1,
        [first, _, _] if !first.is_integer() => 1,
        [_, _, _] | [_, _, _, _, _] => 2,
        _ => {
            let given = arguments.len();
            return Err(Error::argument(format!("wrong number of arguments (given {given}, expected 2, 3, or 5)")));
        }
    };
    let span = spliced_span(vm, this, &arguments[..source_at])?;
    let source: Str = vm.convert(arguments[source_at])?;
    let part = spliced_span(vm, source, &arguments[source_at + 1..])?;
    splice(vm, this, span, source, part).map(|()| this)
}
