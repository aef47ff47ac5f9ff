//! The String methods that look for one occurrence of a pattern.

use std::ops::Range;

use super::matching::{Operand, clear_last_match, start_offset};
use super::search::{Needle, Searcher, Sought, find_text};
use crate::builtins::prelude::*;
use crate::builtins::string;
use crate::regexp::Direction;

/// The String as it was searched, and the bytes found. Only a Regexp sets `$~`.
#[inline(always)]
fn locate(
    vm: &mut Vm,
    this: Str,
    needle: Needle,
    start: Option<usize>,
    direction: Direction,
) -> Result<Option<(Str, Range<usize>)>> {
    match (needle, start) {
        (Needle::Text(_), None) => Ok(None),
        (Needle::Regexp(_), None) => clear_last_match(vm),
        (Needle::Text(text), Some(start)) => {
            string::compatible_encoding(vm, this, text)?;
            Ok(find_text(vm, this, text, start, direction).map(|at| (this, at..at + text.len())))
        }
        (Needle::Regexp(regexp), Some(start)) => {
            let mut searcher = Searcher::of_regexp(vm, &regexp, this)?;
            Ok(searcher.find_and_record(vm, start, direction)?.then(|| (searcher.subject, searcher.found.clone())))
        }
    }
}

#[method(String, "index")]
fn index(vm: &mut Vm, this: Str, Sought(needle): Sought, Opt(position): Opt<i64>) -> Result<Option<usize>> {
    let start = start_offset(vm, this, position.unwrap_or(0));
    let found = locate(vm, this, needle, start, Direction::Forward)?;
    Ok(found.map(|(subject, found)| string::char_offset(vm, subject, found.start)))
}

#[method(String, "rindex")]
fn rindex(vm: &mut Vm, this: Str, Sought(needle): Sought, Opt(position): Opt<i64>) -> Result<Option<usize>> {
    let start = match position {
        Some(position) => start_offset(vm, this, position).or((position > 0).then_some(this.len())),
        None => Some(this.len()),
    };
    let found = locate(vm, this, needle, start, Direction::Backward)?;
    Ok(found.map(|(subject, found)| string::char_offset(vm, subject, found.start)))
}

fn byte_search(vm: &mut Vm, this: Str, needle: Needle, offset: i64, direction: Direction) -> Result<Option<usize>> {
    let start = if offset < 0 { this.len().checked_add_signed(offset as isize) } else { Some(offset as usize) };
    let start = start.filter(|&start| start <= this.len());
    if let Some(start) = start.filter(|&start| !this.encoding().is_char_boundary(this.bytes(vm), start)) {
        return Err(Error::index(format!("offset {start} does not land on character boundary")));
    }
    Ok(locate(vm, this, needle, start, direction)?.map(|(_, found)| found.start))
}

#[method(String, "byteindex")]
fn byteindex(vm: &mut Vm, this: Str, Sought(needle): Sought, Opt(offset): Opt<i64>) -> Result<Option<usize>> {
    byte_search(vm, this, needle, offset.unwrap_or(0), Direction::Forward)
}

#[method(String, "byterindex")]
fn byterindex(vm: &mut Vm, this: Str, Sought(needle): Sought, Opt(offset): Opt<i64>) -> Result<Option<usize>> {
    byte_search(vm, this, needle, offset.unwrap_or(i64::MAX).min(this.len() as i64), Direction::Backward)
}

/// Cuts around the first occurrence from `start`; if there is none, at the far end.
#[inline(always)]
fn cut(vm: &mut Vm, this: Str, needle: Needle, start: usize, direction: Direction) -> Result<Array> {
    let found = locate(vm, this, needle, Some(start), direction)?;
    let middle = match (needle, &found) {
        (Needle::Text(text), Some(_)) => text.copy(vm),
        (_, Some((subject, found))) => subject.substring(vm, found.clone()),
        (_, None) => this.substring(vm, 0..0),
    };
    let end = if direction == Direction::Forward { this.len() } else { 0 };
    let (subject, found) = found.unwrap_or((this, end..end));
    let (before, after) = (subject.substring(vm, 0..found.start), subject.substring(vm, found.end..subject.len()));
    Ok(vm.array(&[before.value(), middle.value(), after.value()]))
}

#[method(String, "partition")]
fn partition(vm: &mut Vm, this: Str, needle: Needle) -> Result<Array> {
    cut(vm, this, needle, 0, Direction::Forward)
}

#[method(String, "rpartition")]
fn rpartition(vm: &mut Vm, this: Str, needle: Needle) -> Result<Array> {
    cut(vm, this, needle, this.len(), Direction::Backward)
}

#[method(String, "start_with?")]
fn starts_with(vm: &mut Vm, this: Str, Rest(prefixes): Rest) -> Result<bool> {
    for &prefix in prefixes {
        let found = match Sought::from_value(vm, prefix)?.0 {
            Needle::Text(text) => {
                string::compatible_encoding(vm, this, text)?;
                let (bytes, prefix) = (this.bytes(vm), text.bytes(vm));
                let has_bytes = match prefix {
                    [] => true,
                    [first, rest @ ..] => {
                        bytes.first() == Some(first) && (rest.is_empty() || bytes.starts_with(prefix))
                    }
                };
                has_bytes && this.encoding().is_char_boundary(bytes, prefix.len())
            }
            regexp => locate(vm, this, regexp, Some(0), Direction::Anchored)?.is_some(),
        };
        if found {
            return Ok(true);
        }
    }
    Ok(false)
}

#[method(Symbol, "start_with?")]
fn symbol_starts_with(vm: &mut Vm, Operand(name): Operand, prefixes: Rest) -> Result<bool> {
    starts_with(vm, name, prefixes)
}
