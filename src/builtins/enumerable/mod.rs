//! Enumerable, and the conversions and checks that all the collections' Ruby methods share.

use crate::builtins::prelude::*;
use crate::builtins::{array, comparable, string};
use crate::vm::HashEntry;
use std::cmp::Ordering;

crate::core_source!("loops.rb");
crate::core_source!("queries.rb");
crate::core_source!("ordering.rb");
crate::core_source!("slicing.rb");

/// Whether `each` is that of Array, Hash or Range itself, so that a loop may walk the storage instead.
#[primitive(reads)]
pub fn has_core_each(heap: &Heap, collection: Value) -> bool {
    let class = collection.class_id();
    matches!(class, ClassId::ARRAY | ClassId::HASH | ClassId::RANGE) && !heap.is_redefined(class, sym!("each"))
}

#[primitive(reads)]
fn is_real(heap: &Heap, value: Value) -> bool {
    value.is_integer() || value.as_float().is_some() || heap.is_a(value, heap.core_class(sym!("Rational")))
}

#[primitive(reads)]
fn is_plain_regexp(heap: &Heap, value: Value) -> bool {
    heap.find_core_class(sym!("Regexp")).is_some_and(|regexp| value.class_id() == regexp.id)
}

#[primitive(pure)]
fn to_long(number: i64) -> i64 {
    number
}

#[primitive(pure)]
fn to_double(number: f64) -> f64 {
    number
}

#[primitive(reads)]
fn to_hash(hash: Hash) -> Hash {
    hash
}

#[primitive(pure)]
fn to_operator(name: Symbol) -> Symbol {
    name
}

#[primitive]
fn to_length(count: i64) -> Result<i64> {
    array::non_negative(count).map(|_| count)
}

/// The argument of `min`, `max_by` and the like.
#[primitive]
fn to_extremes_count(count: i64) -> Result<i64> {
    if count < 0 { Err(Error::argument(format!("negative size ({count})"))) } else { Ok(count) }
}

#[primitive]
fn try_to_ary(vm: &mut Vm, value: Value) -> Result<Option<Array>> {
    vm.try_to_ary(value)
}

/// A key and a value for `to_h`. Array's own gives the index, for errors.
#[primitive]
fn to_pair(vm: &mut Vm, element: Value, Opt(index): Opt<i64>) -> Result<Array> {
    let place = index.map(|index| format!(" at {index}"));
    let Some(pair) = vm.try_to_ary(element)? else {
        let (class, place) = match place {
            Some(place) => (vm.class_name(element), place),
            None => (vm.describe_operand(element), String::new()),
        };
        return Err(Error::type_error(format!("wrong element type {class}{place} (expected array)")));
    };
    match (pair.len(), place) {
        (2, _) => Ok(pair),
        (length, Some(place)) => Err(Error::argument(format!("wrong array length{place} (expected 2, was {length})"))),
        (length, None) => Err(Error::argument(format!("element has wrong array length (expected 2, was {length})"))),
    }
}

#[primitive]
fn responds_to(vm: &mut Vm, value: Value, name: Symbol) -> Result<bool> {
    vm.responds_to(value, name, true)
}

/// An argument of `zip`.
#[primitive]
fn check_each(vm: &mut Vm, value: Value) -> Result<Value> {
    if vm.responds_to(value, sym!("each"), false)? {
        return Ok(value);
    }
    Err(Error::type_error(format!("wrong argument type {} (must respond to :each)", vm.class_name(value))))
}

/// What a number from the block of `bsearch` means.
#[primitive]
fn search_direction(vm: &mut Vm, verdict: Value) -> Result<Ordering> {
    if vm.is_a(verdict, vm.core_class(sym!("Numeric"))) {
        return comparable::compare(vm, verdict, Value::fixnum(0));
    }
    let class = vm.class_name(verdict);
    Err(Error::type_error(format!("wrong argument type {class} (must be numeric, true, false or nil)")))
}

#[primitive]
pub fn apply_operator(vm: &mut Vm, memo: Value, operator: Symbol, operand: Value) -> Result<Value> {
    vm.call_public(memo, operator, Args::new(&[operand]))
}

#[primitive]
pub fn tally_one(vm: &mut Vm, counts: Hash, element: Value) -> Result<()> {
    let (position, count) = match vm.hash_entry(counts, element)? {
        HashEntry::Occupied(position, count) => (position, count),
        vacant => return vm.hash_fill(counts, vacant, element, Value::fixnum(1)),
    };
    let count = match count.as_fixnum() {
        Some(count) => vm.int(count + 1),
        None => vm.big_int(&(count.as_ibig().ok_or_else(|| vm.wrong_type(count, "Integer"))? + 1)),
    };
    counts.set_value(vm, position, count);
    Ok(())
}

/// An element, as its collection's `inspect` shows it.
#[primitive]
pub fn inspect(vm: &mut Vm, value: Value) -> Result<Str> {
    vm.inspect(value).map(|text| string::joinable(vm, text))
}

/// Calls a method, unless that same call is under way; then it answers `nil`.
#[primitive]
fn unless_recursive(vm: &mut Vm, receiver: Value, name: Symbol) -> Result<Value> {
    vm.guard_recursion(name, receiver, Value::NIL, |vm, is_recursive| {
        if is_recursive { Ok(Value::NIL) } else { vm.call(receiver, name, &[]) }
    })
}

#[primitive]
pub fn warn_unused_block(vm: &mut Vm) -> Result<()> {
    vm.warn("given block not used")
}

#[primitive]
fn warn_plainly(vm: &mut Vm, message: Str) -> Result<()> {
    let message = message.text(vm).into_owned();
    vm.warn(message)
}

#[primitive]
fn warn_if_verbose(vm: &mut Vm, message: Str) -> Result<()> {
    let message = message.text(vm).into_owned();
    vm.warn_verbose(message)
}
