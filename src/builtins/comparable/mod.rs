//! Comparable, and `<=>` as the rest of the core library uses it.

use crate::builtins::prelude::*;
use crate::builtins::{numeric, string};
use std::cmp::Ordering;

crate::core_source!("comparable.rb");

/// Compares numbers and Strings without a call, as long as a program has left their `<=>` alone.
#[derive(Clone, Copy)]
pub struct Orders {
    is_builtin: bool,
}

impl Orders {
    pub const BUILTIN: Self = Self { is_builtin: true };

    #[inline]
    pub fn new(heap: &Heap) -> Self {
        let classes = [ClassId::INTEGER, ClassId::FLOAT, ClassId::STRING];
        Self { is_builtin: classes.into_iter().all(|class| !heap.is_redefined(class, sym!("<=>"))) }
    }

    #[inline(always)]
    pub fn known(self, heap: &Heap, a: Value, b: Value) -> Option<Ordering> {
        if !self.is_builtin {
            None
        } else if let (Some(a), Some(b)) = (a.as_fixnum(), b.as_fixnum()) {
            Some(a.cmp(&b))
        } else if let (Some(a), Some(b)) = (a.as_float(), b.as_float()) {
            a.partial_cmp(&b)
        } else if let (ClassId::STRING, Some(a), Some(b)) = (a.class_id(), a.cast(), b.cast()) {
            Some(string::compare(heap, a, b))
        } else {
            numeric::compare(a, b)
        }
    }

    #[inline]
    pub fn compare(self, vm: &mut Vm, a: Value, b: Value) -> Result<Ordering> {
        if let Some(order) = self.known(vm, a, b) {
            return Ok(order);
        }
        let answer = vm.call(a, sym!("<=>"), &[b])?;
        to_order(vm, answer, a, b)
    }
}

/// `a <=> b`, which must have an answer.
#[primitive]
pub fn compare(vm: &mut Vm, a: Value, b: Value) -> Result<Ordering> {
    Orders::new(vm).compare(vm, a, b)
}

/// What the answer to `a <=> b` means.
#[primitive]
pub fn to_order(vm: &mut Vm, answer: Value, a: Value, b: Value) -> Result<Ordering> {
    let zero = Value::fixnum(0);
    if answer.is_nil() {
        let other = if b.is_immediate() || b.as_float().is_some() { vm.inspect_text(b)? } else { vm.class_name(b) };
        Err(Error::argument(format!("comparison of {} with {other} failed", vm.class_name(a))))
    } else if let Some(order) = numeric::compare(answer, zero) {
        Ok(order)
    } else if vm.call(answer, sym!(">"), &[zero])?.is_truthy() {
        Ok(Ordering::Greater)
    } else {
        Ok(if vm.call(answer, sym!("<"), &[zero])?.is_truthy() { Ordering::Less } else { Ordering::Equal })
    }
}

/// `a <=> b`, or `nil` if that is already being asked: a `<=>` may be written with `==`.
#[primitive]
fn compare_unless_recursive(vm: &mut Vm, a: Value, b: Value) -> Result<Value> {
    vm.guard_recursion(sym!("Comparable"), a, b, |vm, is_recursive| {
        if is_recursive { Ok(Value::NIL) } else { vm.call(a, sym!("<=>"), &[b]) }
    })
}
