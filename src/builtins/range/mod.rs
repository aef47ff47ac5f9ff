//! Range, and the loops that count.

mod floats;

use crate::builtins::comparable::{Orders, to_order};
use crate::builtins::prelude::*;
use crate::vm::mix_hash;
use std::cmp::Ordering;

crate::core_source!("iterators.rb");
crate::core_source!("queries.rb");
crate::core_source!("counting.rb");
crate::core_source!(
    "walk.rb"
        as rutile_macros::specialize!(
            "../enumerable/loops.rb",
            "walk.rb",
            Range,
            "",
            "each_with_index each_with_object map flat_map filter_map select reject partition group_by to_h find count
         any? __count_up_to inject sum min_by max_by"
        )
);

/// The index that a Range starts at, and how many it takes in. Neither is cut to the length.
#[inline]
fn indexes(vm: &mut Vm, range: Range, length: usize) -> Result<(i64, i64)> {
    let from_end = |index: i64| if index < 0 { index + length as i64 } else { index };
    let start = vm.convert::<Option<i64>>(range.begin())?.map_or(0, from_end);
    let end = vm.convert::<Option<i64>>(range.end())?;
    let end = end.map_or(length as i64, |end| from_end(end).saturating_add((!range.is_exclusive()).into()));
    Ok((start, end.saturating_sub(start).max(0)))
}

/// The start and count of a slice of something with this length. `None` if it starts outside.
#[inline]
pub fn span(vm: &mut Vm, range: Range, length: usize) -> Result<Option<(usize, usize)>> {
    let (start, count) = indexes(vm, range, length)?;
    Ok(length.checked_sub(start as usize).map(|room| (start as usize, room.min(count as usize))))
}

/// The start and count of a write, which may reach past the end.
pub fn open_span(vm: &mut Vm, range: Range, length: usize) -> Result<(i64, i64)> {
    match indexes(vm, range, length)? {
        (..0, _) => Err(Error::range(format!("{} out of range", vm.inspect_text(range.value())?))),
        span => Ok(span),
    }
}

#[allocator(Range)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(heap.blank_range(class.id).value())
}

fn set_ends(vm: &mut Vm, range: Range, begin: Value, end: Value, exclusive: bool) -> Result<Range> {
    vm.check_frozen(range)?;
    if range.is_initialized() {
        return Err(Error::name("'initialize' called twice", sym!("initialize"), range));
    }
    range.initialize(vm, begin, end, exclusive);
    Ok(range)
}

#[method(Range, "initialize", private)]
fn initialize(vm: &mut Vm, this: Range, begin: Value, end: Value, Opt(exclusive): Opt<bool>) -> Result<Range> {
    if !begin.is_nil() && !end.is_nil() && !this.is_initialized() && partial_order(vm, begin, end)?.is_none() {
        return Err(Error::argument("bad value for range"));
    }
    set_ends(vm, this, begin, end, exclusive.unwrap_or(false))?;
    if vm.class_of(this).id == ClassId::RANGE {
        vm.freeze(this.value());
    }
    Ok(this)
}

#[method(Range, "initialize_copy", private)]
fn initialize_copy(vm: &mut Vm, this: Range, other: Range) -> Result<Range> {
    set_ends(vm, this, other.begin(), other.end(), other.is_exclusive())
}

#[method(Range, "begin", reads)]
fn begin(this: Range) -> Value {
    this.begin()
}

#[method(Range, "end", reads)]
fn end(this: Range) -> Value {
    this.end()
}

#[method(Range, "exclude_end?", reads)]
fn excludes_end(this: Range) -> bool {
    this.is_exclusive()
}

fn has_same_ends(
    vm: &mut Vm,
    this: Range,
    other: Value,
    same: fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    let Some(other) = other.cast::<Range>() else { return Ok(false) };
    Ok(same(vm, this.begin(), other.begin())?
        && same(vm, this.end(), other.end())?
        && this.is_exclusive() == other.is_exclusive())
}

#[method(Range, "==")]
fn equals(vm: &mut Vm, this: Range, other: Value) -> Result<bool> {
    has_same_ends(vm, this, other, |vm, a, b| vm.equals(a, b))
}

#[method(Range, "eql?")]
fn is_eql(vm: &mut Vm, this: Range, other: Value) -> Result<bool> {
    has_same_ends(vm, this, other, |vm, a, b| vm.eql(a, b))
}

#[method(Range, "hash")]
fn hash(vm: &mut Vm, this: Range) -> Result<Value> {
    let ends = mix_hash(vm.hash_of(this.begin())?, vm.hash_of(this.end())?);
    Ok(Value::from_hash(mix_hash(ends, this.is_exclusive().into())))
}

fn with_dots(heap: &Heap, range: Range, begin: Str, end: Str) -> Result<Str> {
    let text = begin.copy(heap);
    heap.append_string(text, heap.ascii(if range.is_exclusive() { "..." } else { ".." }))?;
    heap.append_string(text, end)?;
    Ok(text)
}

#[method(Range, "to_s")]
fn to_s(vm: &mut Vm, this: Range) -> Result<Str> {
    let (begin, end) = (vm.to_s(this.begin())?, vm.to_s(this.end())?);
    with_dots(vm, this, begin, end)
}

#[method(Range, "inspect")]
fn inspect(vm: &mut Vm, this: Range) -> Result<Str> {
    vm.guard_recursion(sym!("inspect"), this.value(), Value::NIL, |vm, is_recursive| {
        if is_recursive {
            return Ok(vm.ascii(if this.is_exclusive() { "(... ... ...)" } else { "(... .. ...)" }));
        }
        let mut show = |end: Value, other: Value| {
            if end.is_nil() && !other.is_nil() { Ok(vm.ascii("")) } else { vm.inspect(end) }
        };
        let (begin, end) = (show(this.begin(), this.end())?, show(this.end(), this.begin())?);
        with_dots(vm, this, begin, end)
    })
}

fn partial_order(vm: &mut Vm, a: Value, b: Value) -> Result<Option<Ordering>> {
    if let Some(order) = Orders::new(vm).known(vm, a, b) {
        return Ok(Some(order));
    }
    vm.call(a, sym!("<=>"), &[b])?.non_nil().map(|answer| to_order(vm, answer, a, b)).transpose()
}

/// `a <=> b` as -1, 0 or 1, and 2 if they have no order.
#[primitive]
fn range_order(vm: &mut Vm, a: Value, b: Value) -> Result<i32> {
    Ok(partial_order(vm, a, b)?.map_or(2, |order| order as i32))
}

#[primitive]
fn range_covers(vm: &mut Vm, range: Range, value: Value) -> Result<bool> {
    Ok((range.begin().is_nil() || range_order(vm, range.begin(), value)? <= 0)
        && (range.end().is_nil() || range_order(vm, value, range.end())? <= -i32::from(range.is_exclusive())))
}

/// The elements of a plain Range of fixnums, or `nil`.
#[primitive(allocates)]
fn range_fixnums(heap: &Heap, range: Range) -> Result<Option<Array>> {
    let Some((first, last)) = range.begin().as_fixnum().zip(range.end().as_fixnum()) else { return Ok(None) };
    if !crate::builtins::enumerable::has_core_each(heap, range.value()) {
        return Ok(None);
    }
    let count = (last - first).saturating_add((!range.is_exclusive()).into()).max(0) as usize;
    heap.check_size(count, size_of::<Value>())?;
    let array = heap.array_with_capacity(count);
    array.resize(heap, count, Value::NIL);
    array.edit(heap, |elements| (first..).zip(elements).for_each(|(number, element)| *element = Value::fixnum(number)));
    Ok(Some(array))
}
