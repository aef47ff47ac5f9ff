//! Regexp, MatchData, and the methods of String and Symbol that take a pattern.

mod describe;
mod globals;
mod index;
mod match_data;
mod matching;
mod pattern;
mod replace;
mod scanner;
mod search;
mod split;

use crate::builtins::prelude::*;
use crate::regexp::Direction;
use pattern::{Flags, Regexp};
use search::Searcher;

crate::core_source!("regexp.rb");

pub fn is_regexp(value: Value) -> bool {
    value.is::<Gc<Regexp>>()
}

/// The source and options of an initialised Regexp.
pub fn parts(value: Value) -> Option<(Str, u8)> {
    value.cast::<Gc<Regexp>>()?.get().ok().map(|pattern| (pattern.source, pattern.flags.bits()))
}

pub fn from_parts(vm: &mut Vm, source: Str, options: u8) -> Result<Value> {
    Regexp::compile(vm, source, Flags::from_bits_truncate(options)).map(Gc::value)
}

/// The bytes of `subject` that a group, given by number or name, takes in the first match. Sets `$~`.
pub fn find_group(vm: &mut Vm, regexp: Value, subject: Str, group: Value) -> Result<Option<std::ops::Range<usize>>> {
    let regexp: Gc<Regexp> = vm.convert(regexp)?;
    let group = match_data::name_or_number(vm, group)?;
    let mut searcher = Searcher::of_regexp(vm, &regexp, subject)?;
    if !searcher.find_and_record(vm, 0, Direction::Forward)? {
        return Ok(None);
    }
    let number = match group.as_fixnum() {
        Some(index) => match_data::group_number(index, searcher.group_count()),
        None => Some(regexp.get()?.named_group(vm, group, |group| searcher.group(group).is_some())?),
    };
    // Another thread may have shortened the String during a long search.
    Ok(number.and_then(|number| searcher.group(number)).filter(|range| range.end <= subject.len()))
}

/// CRuby takes group numbers, flags and limits as a C `int`.
fn narrow(number: i64) -> Result<i64> {
    let side = if number < 0 { "small" } else { "big" };
    let narrow =
        i32::try_from(number).map_err(|_| Error::range(format!("integer {number} too {side} to convert to 'int'")));
    narrow.map(i64::from)
}
