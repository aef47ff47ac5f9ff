//! Struct and Data.
//!
//! An instance is a plain object whose members are the hidden instance variables `m0`, `m1` and so on, so compiled
//! code reads, writes and allocates it like any other. This module has what the two have in common.

mod data;
mod mutable;
mod shortcuts;

use crate::builtins::prelude::*;
use crate::heap::ShapeId;
use crate::object::{Allocator, Body, Place, Visibility};
use smallvec::SmallVec;
use std::cell::Cell;

crate::core_source!("iterators.rb");

/// The members of one class and its subclasses.
pub struct Members {
    pub names: Vec<Symbol>,
    slots: Vec<Symbol>,
    /// The last shape seen that has the members in its first slots.
    usual_shape: Cell<Option<ShapeId>>,
    keyword_init: Option<bool>,
}

impl Managed for Members {
    const NAME: &'static str = "members";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

/// The members of a class that `Struct.new` or `Data.define` made, or of a subclass of one.
pub fn members(heap: &Heap, class: Class) -> Option<Gc<Members>> {
    class.superclasses().find_map(|class| heap.ivar(class, sym!("members"))?.cast())
}

fn members_of(heap: &Heap, instance: Value) -> Result<Gc<Members>> {
    members(heap, heap.class_of(instance)).ok_or_else(|| Error::type_error("uninitialized struct"))
}

impl Members {
    fn len(&self) -> usize {
        self.names.len()
    }

    pub fn get(&self, heap: &Heap, instance: Value, index: usize) -> Value {
        if let Some(object) = instance.cast::<Object>()
            && index < self.len()
            && self.has_usual_shape(heap, object)
        {
            // SAFETY: the object's shape has this member in this slot.
            return unsafe { object.read(Place::Inline(index as u16)) };
        }
        self.slots.get(index).and_then(|&slot| heap.ivar(instance, slot)).into()
    }

    /// Does not check for frozen.
    pub fn set(&self, heap: &Heap, instance: Value, index: usize, value: Value) {
        heap.set_ivar(instance, self.slots[index], value);
    }

    #[inline]
    fn has_usual_shape(&self, heap: &Heap, object: Object) -> bool {
        let shape = object.shape();
        let is_in_place = |(&slot, index)| heap.shapes.place(shape, slot) == Some(Place::Inline(index));
        let is_usual = self.usual_shape.get() == Some(shape) || self.slots.iter().zip(0..u16::MAX).all(is_in_place);
        if is_usual {
            self.usual_shape.set(Some(shape));
        }
        is_usual
    }

    fn values(&self, heap: &Heap, instance: Value) -> impl Iterator<Item = Value> {
        (0..self.len()).map(move |index| self.get(heap, instance, index))
    }

    /// Sets every member, the missing ones to `nil`.
    fn fill(&self, heap: &Heap, instance: Value, values: &[Value]) {
        (0..self.len()).for_each(|index| self.set(heap, instance, index, values.get(index).copied().into()));
    }

    fn position(&self, name: Symbol) -> Option<usize> {
        self.names.iter().position(|&known| known == name)
    }

    fn to_hash(&self, heap: &Heap, values: impl Iterator<Item = Value>) -> Hash {
        let hash = heap.hash_with_capacity(self.len());
        self.names.iter().zip(values).for_each(|(&name, value)| hash.set_symbol(heap, name, value));
        hash
    }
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
    let slots = (0..names.len()).map(|index| vm.symbols.intern(&format!("m{index}"))).collect();
    let members = Gc::hidden(vm, Members { names, slots, usual_shape: Cell::new(None), keyword_init });
    vm.set_ivar(class, sym!("members"), members);
    class.allocator.set(Allocator::Plain);
    class.expect_slots(vm, members.len());
    shortcuts::install(vm, class, family, &members)?;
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
        Some(heap.array_from(members(heap, class)?.names.iter().copied()))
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
    Ok(members.to_hash(heap, members.values(heap, this)))
}

#[primitive(reads)]
fn struct_name_at(heap: &Heap, this: Value, index: i64) -> Option<Symbol> {
    members(heap, heap.class_of(this))?.names.get(index as usize).copied()
}

#[primitive(reads)]
fn struct_value_at(heap: &Heap, this: Value, index: i64) -> Option<Value> {
    Some(members(heap, heap.class_of(this))?.get(heap, this, index as usize))
}

shared! { ("initialize_copy", private)
    fn initialize_copy(vm: &mut Vm, this: Value, original: Value) -> Result<Value> {
        if this != original {
            super::kernel::initialize_copy(vm, this, original)?;
            let members = members_of(vm, this)?;
            (0..members.len()).for_each(|index| members.set(vm, this, index, members.get(vm, original, index)));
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
        for index in 0..members.len() {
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
        let (members, seed) = (members_of(vm, this)?, u64::from(vm.class_of(this).id.0));
        let combine = |vm: &mut Vm| {
            (0..members.len()).try_fold(seed, |code, index| {
                let member = vm.hash_of(members.get(vm, this, index))?;
                Ok(crate::vm::mix_hash(code, member))
            })
        };
        if !members.values(vm, this).any(may_recur) {
            return combine(vm).map(Value::from_hash);
        }
        let guarded = |vm: &mut Vm, is_recursive| if is_recursive { Ok(seed) } else { combine(vm) };
        vm.guard_recursion(sym!("hash"), this, this, guarded).map(Value::from_hash)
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
    if keys.len() > members.len() {
        return Ok(vm.hash());
    }
    let hash = vm.hash_with_capacity(keys.len());
    for key in keys.iter() {
        let (key, Some(index)) = position(vm, &members, key)? else { break };
        vm.hash_set(hash, key, members.get(vm, this, index))?;
    }
    Ok(hash)
}

type Values = SmallVec<[Value; 8]>;
