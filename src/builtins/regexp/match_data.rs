//! MatchData: a frozen subject and the offsets of each group in it.

use std::cell::Cell;
use std::ops::Range;

use super::describe;
use super::pattern::{self, Flags, Regexp, undefined_group};
use super::search::Needle;
use crate::builtins::prelude::*;
use crate::builtins::string;

pub struct MatchData {
    /// A String pattern becomes a Regexp only if somebody asks.
    pattern: Cell<Needle>,
    subject: Cell<Str>,
    /// The start and end of each group, negative if it took no part. Keeping them in the collected heap spares a
    /// destructor.
    offsets: Cell<Array>,
}

impl Managed for MatchData {
    const NAME: &'static str = "MatchData";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&(self.subject.get(), self.offsets.get()));
        match self.pattern.get() {
            Needle::Regexp(regexp) => tracer.visit(&regexp),
            Needle::Text(text) => tracer.visit(&text),
        }
    }
}

/// The group that an index means. Counting from the end never reaches the whole match.
pub fn group_number(index: i64, count: usize) -> Option<usize> {
    if index < 0 { count.checked_add_signed(index as isize).filter(|&group| group > 0) } else { Some(index as usize) }
}

impl MatchData {
    #[inline]
    pub fn new(heap: &Heap, class: ClassId, pattern: Needle, subject: Str, offsets: &[usize]) -> Gc<MatchData> {
        let list = heap.array_with_capacity(offsets.len());
        list.resize(heap, offsets.len(), Value::NIL);
        list.edit(heap, |slots| slots.iter_mut().zip(offsets).for_each(|(slot, &at)| *slot = Value::fixnum(at as i64)));
        Gc::new(heap, class, MatchData { pattern: pattern.into(), subject: subject.into(), offsets: list.into() })
    }

    #[inline]
    fn len(&self) -> usize {
        self.offsets.get().len() / 2
    }

    #[inline]
    fn group(&self, group: usize) -> Option<Range<usize>> {
        let offset = |index: usize| usize::try_from(self.offsets.get().get(index)?.as_fixnum()?).ok();
        Some(offset(group.checked_mul(2)?)?..offset(2 * group + 1)?)
    }

    #[inline]
    pub fn captured(&self, heap: &Heap, group: usize) -> Option<Str> {
        self.group(group).map(|range| self.subject.get().substring(heap, range))
    }

    pub fn last_captured(&self, heap: &Heap) -> Option<Str> {
        (1..self.len()).rev().find_map(|group| self.captured(heap, group))
    }

    #[inline]
    fn named_group(&self, heap: &Heap, name: Value) -> Result<usize> {
        let Needle::Regexp(regexp) = self.pattern.get() else { return Err(undefined_group(heap, name)) };
        regexp.get()?.named_group(heap, name, |group| self.group(group).is_some())
    }

    /// The bytes of a group given by name, or by a number that has to be in range.
    fn existing_group(&self, vm: &mut Vm, group: Value) -> Result<Option<Range<usize>>> {
        if is_name(group) {
            return Ok(self.group(self.named_group(vm, group)?));
        }
        let index = super::narrow(vm.convert(group)?)?;
        let number = usize::try_from(index).ok().filter(|&number| number < self.len());
        Ok(self.group(number.ok_or_else(|| Error::index(format!("index {index} out of matches")))?))
    }

    fn char_group(&self, vm: &mut Vm, group: Value) -> Result<Option<Range<usize>>> {
        let bytes = self.existing_group(vm, group)?;
        let chars = |at| string::char_offset(vm, self.subject.get(), at);
        Ok(bytes.map(|bytes| chars(bytes.start)..chars(bytes.end)))
    }

    fn list(&self, heap: &Heap, groups: Range<usize>) -> Array {
        heap.array_from(groups.map(|group| self.captured(heap, group)))
    }
}

#[inline]
fn is_name(value: Value) -> bool {
    value.is_symbol() || value.is::<Str>()
}

pub fn name_or_number(vm: &mut Vm, group: Value) -> Result<Value> {
    if is_name(group) { Ok(group) } else { super::narrow(vm.convert(group)?).map(Value::fixnum) }
}

/// Ruby code reaches this only through `dup` and `clone`.
#[allocator(MatchData)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let empty = heap.ascii("").frozen(heap);
    Ok(MatchData::new(heap, class.id, Needle::Text(empty), empty, &[0, 0]).value())
}

#[method(MatchData, "initialize_copy", private)]
fn initialize_copy(heap: &Heap, this: Gc<MatchData>, original: Gc<MatchData>) -> Result<Gc<MatchData>> {
    heap.check_frozen(this)?;
    this.pattern.set(original.pattern.get());
    this.subject.set(original.subject.get());
    this.offsets.set(original.offsets.get());
    this.write_barrier(heap);
    Ok(this)
}

#[method(MatchData, "[]")]
pub fn at(vm: &mut Vm, this: Gc<MatchData>, index: Value, Opt(length): Opt<Value>) -> Result<Value> {
    let group = match (index.as_fixnum(), length.and_then(Value::non_nil)) {
        (Some(index @ 0..), None) => Some(index as usize),
        (Some(index), None) => group_number(index, this.len()),
        (None, None) if is_name(index) => Some(this.named_group(vm, index)?),
        (None, None) => return vm.call(to_a(vm, this), sym!("[]"), &[index]),
        (_, Some(length)) => return vm.call(to_a(vm, this), sym!("[]"), &[index, length]),
    };
    Ok(group.and_then(|group| this.captured(vm, group)).into())
}

#[method(MatchData, "values_at")]
fn values_at(vm: &mut Vm, this: Gc<MatchData>, Rest(indexes): Rest) -> Result<Array> {
    let values = vm.array_with_capacity(indexes.len());
    for &index in indexes {
        if index.is_fixnum() || is_name(index) {
            let value = at(vm, this, index, Opt(None))?;
            values.push(vm, value);
        } else {
            let several = vm.call(to_a(vm, this), sym!("values_at"), &[index])?;
            let several: Array = vm.convert(several)?;
            values.extend(vm, several.as_slice(vm));
        }
    }
    Ok(values)
}

#[method(MatchData, "to_a", allocates)]
fn to_a(heap: &Heap, this: Gc<MatchData>) -> Array {
    this.list(heap, 0..this.len())
}

#[method(MatchData, "captures" | "deconstruct", allocates)]
fn captures(heap: &Heap, this: Gc<MatchData>) -> Array {
    this.list(heap, 1..this.len())
}

#[method(MatchData, "size" | "length", reads)]
fn size(this: Gc<MatchData>) -> usize {
    this.len()
}

#[method(MatchData, "to_s", allocates)]
pub fn to_s(heap: &Heap, this: Gc<MatchData>) -> Option<Str> {
    this.captured(heap, 0)
}

#[method(MatchData, "pre_match", allocates)]
pub fn pre_match(heap: &Heap, this: Gc<MatchData>) -> Option<Str> {
    Some(this.subject.get().substring(heap, 0..this.group(0)?.start))
}

#[method(MatchData, "post_match", allocates)]
pub fn post_match(heap: &Heap, this: Gc<MatchData>) -> Option<Str> {
    let subject = this.subject.get();
    Some(subject.substring(heap, this.group(0)?.end..subject.len()))
}

#[method(MatchData, "string", reads)]
fn subject(this: Gc<MatchData>) -> Str {
    this.subject.get()
}

#[method(MatchData, "regexp")]
fn regexp(vm: &mut Vm, this: Gc<MatchData>) -> Result<Gc<Regexp>> {
    let regexp = match this.pattern.get() {
        Needle::Regexp(regexp) => return Ok(regexp),
        Needle::Text(text) => Regexp::compile(vm, describe::quote(vm, text), Flags::empty())?,
    };
    this.pattern.set(Needle::Regexp(regexp));
    this.write_barrier(vm);
    Ok(regexp)
}

#[method(MatchData, "names")]
fn names(heap: &Heap, this: Gc<MatchData>) -> Result<Array> {
    match this.pattern.get() {
        Needle::Regexp(regexp) => pattern::names(heap, regexp),
        Needle::Text(_) => Ok(heap.array(&[])),
    }
}

#[method(MatchData, "named_captures")]
fn named_captures(vm: &mut Vm, this: Gc<MatchData>, keywords: Keywords) -> Result<Hash> {
    let [symbolize] = keywords.only(vm, [sym!("symbolize_names")])?;
    let (captures, regexp) = (vm.hash(), regexp(vm, this)?);
    let pattern = regexp.get()?;
    for &name in &pattern.names {
        let captured = this.captured(vm, this.named_group(vm, name.value())?);
        let key = if symbolize.is_some_and(Value::is_truthy) {
            name.value()
        } else {
            vm.string(vm.symbols.bytes(name), pattern.readable.encoding()).frozen(vm).value()
        };
        vm.hash_set(captures, key, captured)?;
    }
    Ok(captures)
}

fn pair(heap: &Heap, range: Option<Range<usize>>) -> Array {
    heap.array(&range.map_or([Value::NIL; 2], |range| [range.start, range.end].map(|at| Value::fixnum(at as i64))))
}

#[method(MatchData, "begin")]
fn begin(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Option<usize>> {
    Ok(this.existing_group(vm, group)?.map(|bytes| string::char_offset(vm, this.subject.get(), bytes.start)))
}

#[method(MatchData, "end")]
fn end(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Option<usize>> {
    Ok(this.existing_group(vm, group)?.map(|bytes| string::char_offset(vm, this.subject.get(), bytes.end)))
}

#[method(MatchData, "offset")]
fn offset(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Array> {
    this.char_group(vm, group).map(|chars| pair(vm, chars))
}

#[method(MatchData, "bytebegin")]
fn bytebegin(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Option<usize>> {
    Ok(this.existing_group(vm, group)?.map(|bytes| bytes.start))
}

#[method(MatchData, "byteend")]
fn byteend(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Option<usize>> {
    Ok(this.existing_group(vm, group)?.map(|bytes| bytes.end))
}

#[method(MatchData, "byteoffset")]
fn byteoffset(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Array> {
    this.existing_group(vm, group).map(|bytes| pair(vm, bytes))
}

#[method(MatchData, "match")]
fn matched(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Option<Str>> {
    Ok(this.existing_group(vm, group)?.map(|bytes| this.subject.get().substring(vm, bytes)))
}

#[method(MatchData, "match_length")]
fn match_length(vm: &mut Vm, this: Gc<MatchData>, group: Value) -> Result<Option<usize>> {
    Ok(this.char_group(vm, group)?.map(|chars| chars.len()))
}

#[method(MatchData, "==" | "eql?")]
fn equals(vm: &mut Vm, this: Gc<MatchData>, other: Value) -> Result<bool> {
    let Some(other) = other.cast::<Gc<MatchData>>() else { return Ok(false) };
    let (ours, theirs) = (regexp(vm, this)?, regexp(vm, other)?);
    Ok(this.subject.get().equals(vm, other.subject.get())
        && ours.get()?.equals(vm, theirs.get()?)
        && (0..this.len()).all(|group| this.group(group) == other.group(group)))
}

#[method(MatchData, "hash")]
fn hash(vm: &mut Vm, this: Gc<MatchData>) -> Result<Value> {
    let pattern = regexp(vm, this)?.get()?.hash(vm);
    let parts = (pattern, this.subject.get().bytes(vm), this.group(0));
    Ok(Value::from_hash(std::hash::BuildHasher::hash_one(&vm.hasher, parts)))
}
