//! The methods that ask whether, and how, a Regexp matches.

use super::match_data::MatchData;
use super::pattern::{Flags, Regexp};
use super::search::{Needle, Searcher};
use crate::builtins::prelude::*;
use crate::builtins::string;
use crate::regexp::Direction;

/// A String, or the name of a Symbol.
pub struct Operand(pub Str);

impl FromValue for Operand {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Operand> {
        match value.cast() {
            Some(symbol) => Ok(Operand(vm.symbol_string(symbol))),
            None => Str::from_value(vm, value).map(Operand),
        }
    }
}

/// The byte offset of a character position, which counts from the end if negative. `None` outside the String.
#[inline]
pub fn start_offset(heap: &Heap, string: Str, position: i64) -> Option<usize> {
    match position {
        0 => Some(0),
        ..0 => {
            string::byte_offset(heap, string, string::char_count(heap, string).checked_add_signed(position as isize)?)
        }
        _ => string::byte_offset(heap, string, position as usize),
    }
}

pub fn clear_last_match<T>(vm: &mut Vm) -> Result<Option<T>> {
    vm.set_last_match(Value::NIL);
    Ok(None)
}

#[method(Regexp, "=~")]
fn position(vm: &mut Vm, this: Gc<Regexp>, subject: Option<Operand>) -> Result<Option<usize>> {
    let Some(Operand(subject)) = subject else { return clear_last_match(vm) };
    let mut searcher = Searcher::of_regexp(vm, &this, subject)?;
    let found = searcher.find_and_record(vm, 0, Direction::Forward)?;
    Ok(found.then(|| string::char_offset(vm, searcher.subject, searcher.found.start)))
}

#[method(Regexp, "~")]
fn position_in_last_line(vm: &mut Vm, this: Gc<Regexp>) -> Result<Option<usize>> {
    let line = vm.last_line().cast().map(Operand);
    position(vm, this, line)
}

#[method(Regexp, "===")]
fn case_equals(vm: &mut Vm, this: Gc<Regexp>, subject: Value) -> Result<bool> {
    let subject = match subject.unpack() {
        Unpacked::String(string) => Some(string),
        Unpacked::Symbol(symbol) => Some(vm.symbol_string(symbol)),
        _ => vm.try_to_str(subject)?,
    };
    let Some(subject) = subject else { return clear_last_match::<()>(vm).map(|_| false) };
    Searcher::of_regexp(vm, &this, subject)?.find_and_record(vm, 0, Direction::Forward)
}

fn match_from(
    vm: &mut Vm,
    regexp: Gc<Regexp>,
    subject: Option<Operand>,
    position: i64,
) -> Result<Option<Gc<MatchData>>> {
    regexp.get()?;
    let Some(Operand(subject)) = subject else { return clear_last_match(vm) };
    let start = start_offset(vm, subject, position).or((position > 0).then_some(subject.len()));
    let Some(start) = start else { return clear_last_match(vm) };
    let mut searcher = Searcher::of_regexp(vm, &regexp, subject)?;
    let data = searcher.find(vm, start, Direction::Forward)?.then(|| searcher.match_data(vm));
    vm.set_last_match(data);
    Ok(data)
}

fn yield_match(vm: &mut Vm, data: Value, block: Option<Proc>) -> Result<Value> {
    match block {
        Some(block) if !data.is_nil() => vm.call_block(block, &[data]),
        _ => Ok(data),
    }
}

#[method(Regexp, "match")]
fn regexp_match(
    vm: &mut Vm,
    this: Gc<Regexp>,
    subject: Option<Operand>,
    Opt(position): Opt<i64>,
    Block(block): Block,
) -> Result<Value> {
    let data = match_from(vm, this, subject, position.unwrap_or(0))?;
    yield_match(vm, data.into(), block)
}

#[method(Regexp, "match?")]
fn regexp_matches(vm: &mut Vm, this: Gc<Regexp>, subject: Option<Operand>, Opt(position): Opt<i64>) -> Result<bool> {
    let Some(Operand(subject)) = subject else { return Ok(false) };
    let Some(start) = start_offset(vm, subject, position.unwrap_or(0)) else { return Ok(false) };
    Searcher::of_regexp(vm, &this, subject)?.find(vm, start, Direction::Forward)
}

/// The captures of a match, for core methods that must leave their caller's `$~` alone.
#[primitive]
fn regexp_captures(vm: &mut Vm, regexp: Gc<Regexp>, subject: Str) -> Result<Value> {
    let mut searcher = Searcher::of_regexp(vm, &regexp, subject)?;
    Ok(searcher.find(vm, 0, Direction::Forward)?.then(|| scanned(vm, &searcher)).into())
}

/// Like `regexp_captures`, and puts `filler` in place of the match.
#[primitive]
fn regexp_take(vm: &mut Vm, regexp: Gc<Regexp>, subject: Str, filler: Str) -> Result<Value> {
    vm.check_frozen(subject)?;
    let mut searcher = Searcher::of_regexp(vm, &regexp, subject)?;
    if !searcher.find(vm, 0, Direction::Forward)? {
        return Ok(Value::NIL);
    }
    let captures = scanned(vm, &searcher);
    subject.splice(vm, searcher.found.clone(), filler.bytes(vm));
    Ok(captures)
}

#[inline]
fn to_regexp(vm: &mut Vm, pattern: Needle) -> Result<Gc<Regexp>> {
    match pattern {
        Needle::Regexp(regexp) => Ok(regexp),
        Needle::Text(source) => Regexp::compile(vm, source, Flags::empty()),
    }
}

#[method(String, "=~")]
fn string_position(vm: &mut Vm, this: Str, pattern: Value) -> Result<Value> {
    if let Some(regexp) = pattern.cast() {
        position(vm, regexp, Some(Operand(this))).into_value(vm)
    } else if pattern.is::<Str>() {
        Err(Error::type_error("type mismatch: String given"))
    } else {
        vm.call(pattern, sym!("=~"), &[this.value()])
    }
}

#[method(String, "match")]
fn string_match(
    vm: &mut Vm,
    this: Str,
    pattern: Needle,
    Opt(position): Opt<Value>,
    Block(block): Block,
) -> Result<Value> {
    let regexp = to_regexp(vm, pattern)?;
    let data = match position {
        None if vm.is_builtin(regexp.value().class_id(), sym!("match")) => {
            match_from(vm, regexp, Some(Operand(this)), 0)?.into()
        }
        None => vm.call(regexp, sym!("match"), &[this.value()])?,
        Some(position) => vm.call(regexp, sym!("match"), &[this.value(), position])?,
    };
    yield_match(vm, data, block)
}

#[method(String, "match?")]
fn string_matches(vm: &mut Vm, this: Str, pattern: Needle, position: Opt<i64>) -> Result<bool> {
    let regexp = to_regexp(vm, pattern)?;
    regexp_matches(vm, regexp, Some(Operand(this)), position)
}

#[method(Symbol, "=~")]
fn symbol_position(vm: &mut Vm, Operand(name): Operand, pattern: Value) -> Result<Value> {
    string_position(vm, name, pattern)
}

#[method(Symbol, "match")]
fn symbol_match(
    vm: &mut Vm,
    Operand(name): Operand,
    pattern: Needle,
    position: Opt<Value>,
    block: Block,
) -> Result<Value> {
    string_match(vm, name, pattern, position, block)
}

#[method(Symbol, "match?")]
fn symbol_matches(vm: &mut Vm, Operand(name): Operand, pattern: Needle, position: Opt<i64>) -> Result<bool> {
    string_matches(vm, name, pattern, position)
}

/// Calls `each` for every match from the left, and leaves the last in `$~`. With `yields`, `each` sees its own there.
#[inline(always)]
pub fn each_match(
    vm: &mut Vm,
    searcher: &mut Searcher,
    yields: bool,
    mut each: impl FnMut(&mut Vm, &mut Searcher) -> Result<()>,
) -> Result<()> {
    let records = vm.wants_last_match();
    let (mut start, mut last_start, mut last) = (0, None, Value::NIL);
    while start <= searcher.subject.len() && searcher.find(vm, start, Direction::Forward)? {
        last_start = Some(start);
        start = searcher.resume_after(vm, start);
        if records && yields {
            last = searcher.match_data(vm).value();
            vm.set_last_match(last);
        }
        each(vm, searcher)?;
    }
    if records {
        match last_start {
            // Finding the last match again is cheaper than keeping each in case it is the last.
            Some(start) if !yields => drop(searcher.find_and_record(vm, start, Direction::Forward)?),
            _ => vm.set_last_match(last),
        }
    }
    Ok(())
}

/// Guards the loops that go on through a String after running a block.
pub fn check_unchanged(string: Str, snapshot: Str) -> Result<()> {
    if string.len() == snapshot.len() { Ok(()) } else { Err(Error::runtime("string modified")) }
}

#[inline(always)]
fn scanned(heap: &Heap, searcher: &Searcher) -> Value {
    match searcher.group_count() {
        1 => searcher.subject.substring(heap, searcher.found.clone()).value(),
        count => heap.array_from((1..count).map(|group| searcher.captured(heap, group))).value(),
    }
}

#[method(String, "scan")]
fn scan(vm: &mut Vm, this: Str, pattern: Needle, Block(block): Block) -> Result<Value> {
    super::search::require_valid(vm, this)?;
    let mut searcher = Searcher::new(vm, &pattern, this)?;
    let Some(block) = block else {
        let found = vm.array_with_capacity(0);
        each_match(vm, &mut searcher, false, |vm, searcher| {
            found.push(vm, scanned(vm, searcher));
            Ok(())
        })?;
        return Ok(found.value());
    };
    searcher.freeze_subject(vm);
    each_match(vm, &mut searcher, true, |vm, searcher| {
        let found = scanned(vm, searcher);
        vm.call_block(block, &[found])?;
        check_unchanged(this, searcher.subject)
    })?;
    Ok(this.value())
}
