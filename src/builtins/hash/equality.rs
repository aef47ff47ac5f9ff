//! Comparing Hashes, and the hash codes of containers.

use crate::builtins::prelude::*;
use crate::heap::{Trace, Tracer};
use crate::vm::mix_hash;
use std::cell::Cell;

type Same = fn(&mut Vm, Value, Value) -> Result<bool>;

const EQUALS: Same = |vm, a, b| vm.equals(a, b);

/// Whether each entry of `part` is in `whole`.
fn is_within(vm: &mut Vm, part: Hash, whole: Hash, same: Same) -> Result<bool> {
    for (key, value) in part.iter() {
        match vm.hash_get(whole, key)? {
            Some(theirs) if value == theirs || same(vm, value, theirs)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn has_same_entries(vm: &mut Vm, this: Hash, other: Value, name: Symbol, same: Same) -> Result<bool> {
    let Some(other) = other.cast::<Hash>() else {
        return Ok(vm.responds_to(other, sym!("to_hash"), false)? && same(vm, other, this.value())?);
    };
    if this == other || this.len() != other.len() || this.is_empty() {
        return Ok(this.len() == other.len());
    } else if this.compares_by_identity() != other.compares_by_identity() {
        return Ok(false);
    }
    vm.guard_recursion(name, this.value(), other.value(), |vm, is_recursive| {
        Ok(is_recursive || is_within(vm, this, other, same)?)
    })
}

#[method(Hash, "==")]
fn equals(vm: &mut Vm, this: Hash, other: Value) -> Result<bool> {
    has_same_entries(vm, this, other, sym!("=="), EQUALS)
}

#[method(Hash, "eql?")]
fn is_eql(vm: &mut Vm, this: Hash, other: Value) -> Result<bool> {
    has_same_entries(vm, this, other, sym!("eql?"), |vm, a, b| vm.eql(a, b))
}

#[method(Hash, "<=")]
fn is_subset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    Ok(this.len() <= other.len() && is_within(vm, this, other, EQUALS)?)
}

#[method(Hash, "<")]
fn is_proper_subset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    Ok(this.len() < other.len() && is_within(vm, this, other, EQUALS)?)
}

#[method(Hash, ">=")]
fn is_superset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    is_subset(vm, other, this)
}

#[method(Hash, ">")]
fn is_proper_superset(vm: &mut Vm, this: Hash, other: Hash) -> Result<bool> {
    is_proper_subset(vm, other, this)
}

#[method(Hash, "hash")]
fn hash(vm: &mut Vm, this: Hash) -> Result<Value> {
    hash_of_container(vm, this.value(), |vm| {
        this.iter().try_fold(this.len() as u64, |sum, (key, value)| {
            Ok(sum.wrapping_add(mix_hash(vm.hash_of(key)?, vm.hash_of(value)?)))
        })
    })
}

/// Counts the times that hashing has met a container inside itself.
#[derive(Default)]
struct CyclesMet(Cell<u64>);

impl Trace for CyclesMet {
    fn trace(&self, _: &mut Tracer) {}
}

/// `#hash` of something that may contain itself. All that reach a cycle get one code, since a cycle is `eql?` to itself
/// unrolled any number of times.
pub fn hash_of_container(
    vm: &mut Vm,
    container: Value,
    contents: impl FnOnce(&mut Vm) -> Result<u64>,
) -> Result<Value> {
    let cycles = vm.state::<CyclesMet>();
    let before = cycles.0.get();
    let code = vm.guard_recursion(sym!("hash"), container, Value::NIL, |vm, is_recursive| {
        cycles.0.set(before + u64::from(is_recursive));
        if is_recursive { Ok(0) } else { contents(vm) }
    })?;
    Ok(Value::from_hash(if cycles.0.get() == before { code } else { 0 }))
}
