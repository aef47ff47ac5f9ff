//! Arrays as sets of elements that are told apart by `eql?`.

use crate::builtins::prelude::*;
use crate::builtins::set::{fill_table, set_insert};
use foldhash::HashSet;

/// Up to this many elements are searched in turn, without asking for their hash codes.
const SHORT: usize = 16;

fn all_immediate(heap: &Heap, array: Array) -> bool {
    array.as_slice(heap).iter().all(|element| element.is_immediate())
}

/// Elements to look things up in.
enum Members {
    Listed(Array),
    /// These, and all that will be looked up, are equal only to themselves.
    Immediate(HashSet<Value>),
    Hashed(Hash),
}

impl Members {
    /// For looking up each of `items`.
    fn of(vm: &mut Vm, array: Array, items: Array) -> Result<Self> {
        if array.len().min(items.len()) <= 2 || array.len().max(items.len()) <= SHORT {
            return Ok(Self::Listed(array));
        } else if all_immediate(vm, array) && all_immediate(vm, items) {
            return Ok(Self::Immediate(array.as_slice(vm).iter().copied().collect()));
        }
        let table = vm.hash_with_capacity(array.len());
        array.iter().try_for_each(|element| set_insert(vm, table, element).map(drop))?;
        Ok(Self::Hashed(table))
    }

    #[inline]
    fn contains(&self, vm: &mut Vm, item: Value) -> Result<bool> {
        match *self {
            Self::Immediate(ref members) => Ok(members.contains(&item)),
            Self::Hashed(table) => Ok(vm.hash_get(table, item)?.is_some()),
            Self::Listed(array) if item.is_fixnum() || item.is_symbol() => Ok(array.as_slice(vm).contains(&item)),
            Self::Listed(array) => {
                for element in array.iter() {
                    if element == item || vm.eql(item, element)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }
}

/// Gathers elements without repeats.
struct Distinct {
    elements: Array,
    seen: Option<Hash>,
}

impl Distinct {
    fn new(heap: &Heap, expected: usize) -> Self {
        Self { elements: heap.array_with_capacity(expected.min(SHORT)), seen: (expected > SHORT).then(|| heap.hash()) }
    }

    fn add_all(&self, vm: &mut Vm, elements: Array) -> Result<()> {
        match self.seen {
            Some(seen) => fill_table(vm, seen, elements, |vm, element| self.add(vm, element)),
            None => elements.iter().try_for_each(|element| self.add(vm, element)),
        }
    }

    #[inline]
    fn add(&self, vm: &mut Vm, element: Value) -> Result<()> {
        let is_new = match self.seen {
            Some(seen) => set_insert(vm, seen, element)?,
            None => !Members::Listed(self.elements).contains(vm, element)?,
        };
        if is_new {
            self.elements.push(vm, element);
        }
        Ok(())
    }
}

#[method(Array, "__uniq", private)]
fn uniq(vm: &mut Vm, this: Array) -> Result<Array> {
    let is_plain = this.len() <= 1 || all_immediate(vm, this);
    if is_plain && this.len() > SHORT {
        let mut seen = HashSet::with_capacity_and_hasher(this.len().min(1 << 16), Default::default());
        return Ok(vm.array_from(this.as_slice(vm).iter().copied().filter(|&element| seen.insert(element))));
    }
    // Objects are asked for their hash codes however few they are.
    let distinct = Distinct::new(vm, if is_plain { this.len() } else { usize::MAX });
    distinct.add_all(vm, this)?;
    Ok(distinct.elements)
}

#[method(Array, "-")]
fn minus(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    let (unwanted, result) = (Members::of(vm, other, this)?, vm.array_with_capacity(this.len().min(SHORT)));
    for element in this.iter() {
        if !unwanted.contains(vm, element)? {
            result.push(vm, element);
        }
    }
    Ok(result)
}

#[method(Array, "&")]
fn and(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    let (mut wanted, distinct) = (Members::of(vm, other, this)?, Distinct::new(vm, 0));
    for element in this.iter() {
        match wanted {
            Members::Immediate(ref mut members) => {
                members.take(&element).into_iter().for_each(|found| distinct.elements.push(vm, found))
            }
            Members::Hashed(table) if vm.hash_remove(table, element)?.is_some() => distinct.elements.push(vm, element),
            Members::Listed(_) if wanted.contains(vm, element)? => distinct.add(vm, element)?,
            _ => {}
        }
    }
    Ok(distinct.elements)
}

#[method(Array, "|")]
fn or(vm: &mut Vm, this: Array, other: Array) -> Result<Array> {
    union(vm, this, Rest(&[other.value()]))
}

fn fold(
    vm: &mut Vm,
    first: Array,
    others: &[Value],
    step: fn(&mut Vm, Array, Array) -> Result<Array>,
) -> Result<Array> {
    let start = if others.is_empty() { first.copy(vm) } else { first };
    others.iter().try_fold(start, |result, &other| {
        let other = vm.convert(other)?;
        step(vm, result, other)
    })
}

#[method(Array, "difference")]
fn difference(vm: &mut Vm, this: Array, Rest(others): Rest) -> Result<Array> {
    fold(vm, this, others, minus)
}

#[method(Array, "intersection")]
fn intersection(vm: &mut Vm, this: Array, Rest(others): Rest) -> Result<Array> {
    fold(vm, this, others, and)
}

#[method(Array, "union")]
fn union(vm: &mut Vm, this: Array, Rest(others): Rest) -> Result<Array> {
    let all = vm.array(this.as_slice(vm));
    for &other in others {
        let other: Array = vm.convert(other)?;
        all.extend(vm, other.as_slice(vm));
    }
    if all.len() > SHORT || others.is_empty() {
        return uniq(vm, all);
    }
    let distinct = Distinct::new(vm, all.len());
    distinct.add_all(vm, all).map(|()| distinct.elements)
}

#[method(Array, "intersect?")]
fn intersects(vm: &mut Vm, this: Array, other: Array) -> Result<bool> {
    let wanted = Members::of(vm, other, this)?;
    for element in this.iter() {
        if wanted.contains(vm, element)? {
            return Ok(true);
        }
    }
    Ok(false)
}
