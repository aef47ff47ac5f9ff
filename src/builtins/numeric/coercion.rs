//! The `coerce` protocol, through which a number meets an operand that it does not know.

use crate::builtins::prelude::*;

/// How coercion and comparison errors name an operand.
fn describe(vm: &mut Vm, operand: Value) -> Result<String> {
    if operand.is_immediate() || operand.as_float().is_some() {
        vm.inspect_text(operand)
    } else {
        Ok(vm.class_name(operand))
    }
}

/// `None` if `other` has no `coerce`, or if it declines with nil where that is allowed.
fn try_coerce(vm: &mut Vm, this: Value, other: Value, may_decline: bool) -> Result<Option<(Value, Value)>> {
    let Some(pair) = vm.try_call(other, sym!("coerce"), &[this])? else { return Ok(None) };
    match pair.cast::<Array>() {
        Some(pair) if pair.len() == 2 => Ok(Some((pair.at(0), pair.at(1)))),
        _ if may_decline && pair.is_nil() => Ok(None),
        _ => Err(Error::type_error("coerce must return [x, y]")),
    }
}

pub fn coerce(vm: &mut Vm, this: Value, other: Value) -> Result<(Value, Value)> {
    try_coerce(vm, this, other, false)?.map_or_else(|| Err(cannot_coerce(vm, this, other)?), Ok)
}

pub fn cannot_coerce(vm: &mut Vm, this: Value, other: Value) -> Result<Error> {
    Ok(Error::type_error(format!("{} can't be coerced into {}", describe(vm, other)?, vm.class_name(this))))
}

#[primitive]
fn coerce_pair(vm: &mut Vm, this: Value, other: Value) -> Result<Array> {
    let (left, right) = coerce(vm, this, other)?;
    Ok(vm.array(&[left, right]))
}

#[primitive]
pub fn coerce_binary(vm: &mut Vm, this: Value, operator: Symbol, other: Value) -> Result<Value> {
    vm.check_stack()?;
    let (left, right) = coerce(vm, this, other)?;
    vm.call(left, operator, &[right])
}

/// Nil if the two cannot be coerced.
#[primitive]
pub fn coerce_comparison(vm: &mut Vm, this: Value, operator: Symbol, other: Value) -> Result<Value> {
    vm.check_stack()?;
    try_coerce(vm, this, other, true)?.map_or(Ok(Value::NIL), |(left, right)| vm.call(left, operator, &[right]))
}

pub fn coerce_relation(vm: &mut Vm, this: Value, operator: Symbol, other: Value) -> Result<Value> {
    let answer = coerce_comparison(vm, this, operator, other)?;
    answer.non_nil().map_or_else(|| Err(comparison_failed(vm, this, other)?), Ok)
}

fn comparison_failed(vm: &mut Vm, this: Value, other: Value) -> Result<Error> {
    Ok(Error::argument(format!("comparison of {} with {} failed", vm.class_name(this), describe(vm, other)?)))
}

/// `this > 0` or `this < 0`, for any Numeric.
#[primitive]
fn compare_with_zero(vm: &mut Vm, this: Value, operator: Symbol) -> Result<bool> {
    let zero = Value::fixnum(0);
    let answer = vm.try_call(this, operator, &[zero])?;
    answer.map_or_else(|| Err(comparison_failed(vm, this, zero)?), |answer| Ok(answer.is_truthy()))
}

/// Declares the comparisons that Integer and Float share.
macro_rules! comparisons {
    ($class:ident) => {
        comparisons!($class, is_less "<" is_lt, is_at_most "<=" is_le, is_greater ">" is_gt, is_at_least ">=" is_ge);

        #[method($class, "==" | "===")]
        fn equals(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
            if other.is_integer() || other.as_float().is_some() {
                return Ok(super::compare(this, other).is_some_and(std::cmp::Ordering::is_eq));
            }
            vm.check_stack()?;
            Ok(vm.call(other, sym!("=="), &[this])?.is_truthy())
        }
    };
    ($class:ident, $($name:ident $operator:literal $test:ident),*) => {$(
        #[method($class, $operator)]
        fn $name(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
            match super::compare(this, other) {
                Some(order) => Ok(order.$test().into()),
                None if other.is_integer() || other.as_float().is_some() => Ok(Value::FALSE),
                None => super::coercion::coerce_relation(vm, this, sym!($operator), other),
            }
        }
    )*};
}
pub(super) use comparisons;
