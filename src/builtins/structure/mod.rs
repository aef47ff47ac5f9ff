//! Struct and Data.
//!
//! An instance is a plain object whose members are the hidden instance variables `m0`, `m1` and so on, so compiled
//! code reads, writes and allocates it like any other. This module has what the two have in common.

mod data;
mod mutable;
mod shortcuts;

use crate::builtins::prelude::*;
use crate::object::{Allocator, Body, Members, Visibility};
use crate::vm::mix_hash;
use smallvec::SmallVec;

crate::core_source!("iterators.rb");

#[inline]
fn members_of(heap: &Heap, instance: Value) -> Result<Gc<Members>> {
    heap.dispatch_class(instance).members.get().ok_or_else(|| Error::type_error("uninitialized struct"))
}

fn to_hash(heap: &Heap, members: &Members, values: impl Iterator<Item = Value>) -> Hash {
    let hash = heap.hash_with_capacity(members.count());
    members.names.iter().zip(values).for_each(|(&name, value)| hash.push_symbol(heap, name, value));
    hash
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Struct,
    Data,
}

fn member_names(vm: &mut Vm, values: &[Value]) -> Result<Vec<Symbol>> {
    let mut names = indexmap::IndexSet::<Symbol, foldhash::fast::RandomState>::default();
    for &value in values {
        let name = vm.convert(value)?;
        if !names.insert(name) {
            return Err(Error::argument(format!("duplicate member: {}", vm.symbols.text(name))));
        }
    }
    Ok(names.into_iter().collect())
}

/// Makes a fresh subclass of Struct or Data into a class with these members, then runs its hook and its body.
fn set_up(
    vm: &mut Vm,
    class: Class,
    family: Family,
    names: Vec<Symbol>,
    keyword_init: Option<bool>,
    body: Option<Proc>,
) -> Result<Class> {
    let members = Members::new(vm, names, keyword_init);
    class.members.set(Some(members));
    class.write_barrier(vm);
    class.allocator.set(Allocator::Plain);
    class.expect_slots(vm, members.count());
    shortcuts::install(vm, class, family, members)?;
    for (&name, &slot) in members.names.iter().zip(&members.slots) {
        vm.define_method(class, name, Body::Reader(slot), Visibility::Public)?;
        if family == Family::Struct {
            vm.define_method(class, super::module::writer_name(vm, name), Body::Writer(slot), Visibility::Public)?;
        }
    }
    super::module::finish_subclass(vm, class, body)?;
    Ok(class)
}

/// Declares a method of both Struct and Data.
macro_rules! shared {
    (($($declaration:tt)*) $function:item) => {
        #[method(Struct, $($declaration)*)]
        #[method(Data, $($declaration)*)]
        $function
    };
}

shared! { ("__members", singleton, allocates)
    fn class_members(heap: &Heap, class: Class) -> Option<Array> {
        Some(heap.array_from(class.members.get()?.names.iter().copied()))
    }
}

shared! { ("members", allocates)
    fn instance_members(heap: &Heap, this: Value) -> Result<Array> {
        Ok(heap.array_from(members_of(heap, this)?.names.iter().copied()))
    }
}

#[method(Struct, "to_a" | "values" | "deconstruct", allocates)]
#[method(Data, "deconstruct", allocates)]
#[primitive(allocates)]
fn struct_values(heap: &Heap, this: Value) -> Result<Array> {
    Ok(heap.array_from(members_of(heap, this)?.values(heap, this)))
}

#[primitive(allocates)]
fn struct_to_h(heap: &Heap, this: Value) -> Result<Hash> {
    let members = members_of(heap, this)?;
    Ok(to_hash(heap, &members, members.values(heap, this)))
}

#[primitive(reads)]
fn struct_name_at(heap: &Heap, this: Value, index: i64) -> Option<Symbol> {
    heap.class_of(this).members.get()?.names.get(index as usize).copied()
}

#[primitive(reads)]
fn struct_value_at(heap: &Heap, this: Value, index: i64) -> Option<Value> {
    Some(heap.class_of(this).members.get()?.get(heap, this, index as usize))
}

shared! { ("initialize_copy", private)
    fn initialize_copy(vm: &mut Vm, this: Value, original: Value) -> Result<Value> {
        if this != original {
            super::kernel::initialize_copy(vm, this, original)?;
            let members = members_of(vm, this)?;
            (0..members.count()).for_each(|index| members.set(vm, this, index, members.get(vm, original, index)));
            if vm.is_a(this, vm.core_class(sym!("Data"))) {
                vm.freeze(this);
            }
        }
        Ok(this)
    }
}

/// Whether a value could lead back to the struct that holds it.
fn may_recur(value: Value) -> bool {
    !value.is_immediate() && !value.is::<Str>() && value.as_float().is_none()
}

fn compare(
    vm: &mut Vm,
    this: Value,
    other: Value,
    name: Symbol,
    same: fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if this == other || vm.class_of(this) != vm.class_of(other) {
        return Ok(this == other);
    }
    let members = members_of(vm, this)?;
    let compare_members = |vm: &mut Vm| {
        for index in 0..members.count() {
            if !same(vm, members.get(vm, this, index), members.get(vm, other, index))? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    if !members.values(vm, this).any(may_recur) {
        return compare_members(vm);
    }
    vm.guard_recursion(name, this, other, |vm, is_recursive| if is_recursive { Ok(true) } else { compare_members(vm) })
}

shared! { ("==")
    fn equals(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
        compare(vm, this, other, sym!("=="), |vm, a, b| vm.equals(a, b))
    }
}

shared! { ("eql?")
    fn eql(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
        compare(vm, this, other, sym!("eql?"), |vm, a, b| vm.eql(a, b))
    }
}

shared! { ("hash")
    fn hash(vm: &mut Vm, this: Value) -> Result<Value> {
        let (members, seed) = (members_of(vm, this)?, vm.identity_hash(vm.class_of(this).value()));
        let combine = |vm: &mut Vm| {
            (0..members.count()).try_fold(seed, |code, index| Ok(mix_hash(code, vm.hash_of(members.get(vm, this, index))?)))
        };
        if !members.values(vm, this).any(may_recur) {
            return combine(vm).map(Value::from_hash);
        }
        super::hash::hash_of_container(vm, this, combine)
    }
}

shared! { ("inspect" | "to_s")
    fn inspect(vm: &mut Vm, this: Value) -> Result<Str> {
        let (members, class) = (members_of(vm, this)?, vm.class_name(this));
        let text = vm.utf8(if vm.is_a(this, vm.core_class(sym!("Data"))) { "#<data " } else { "#<struct " });
        vm.guard_recursion(sym!("inspect"), this, this, |vm, is_recursive| {
            let is_named = !class.starts_with('#');
            if is_named || is_recursive {
                text.extend(vm, class.as_bytes());
            }
            if is_recursive {
                text.extend(vm, b":...>");
                return Ok(text);
            }
            for (index, &name) in members.names.iter().enumerate() {
                text.extend(vm, if index > 0 { b", " } else if is_named { b" " } else { b"" });
                let is_bare = super::module::is_identifier(vm.symbols.bytes(name));
                let name = if is_bare { vm.symbol_string(name) } else { vm.inspect(name.value())? };
                vm.append_string(text, name)?;
                text.push(vm, b'=');
                let value = vm.inspect(members.get(vm, this, index))?;
                vm.append_string(text, value)?;
            }
            text.push(vm, b'>');
            Ok(text)
        })
    }
}

/// `position` finds the member that a key means.
fn deconstruct_keys(
    vm: &mut Vm,
    this: Value,
    keys: Value,
    position: impl Fn(&mut Vm, &Members, Value) -> Result<(Value, Option<usize>)>,
) -> Result<Hash> {
    if keys.is_nil() {
        return struct_to_h(vm, this);
    }
    let Some(keys) = keys.cast::<Array>() else {
        return Err(Error::type_error(format!("wrong argument type {} (expected Array or nil)", vm.class_name(keys))));
    };
    let members = members_of(vm, this)?;
    if keys.len() > members.count() {
        return Ok(vm.hash());
    }
    let hash = vm.hash_with_capacity(keys.len());
    for key in keys.iter() {
        let (key, Some(index)) = position(vm, &members, key)? else { break };
        vm.hash_set(hash, key, members.get(vm, this, index))?;
    }
    Ok(hash)
}

type Values = SmallVec<Value, 8>;
