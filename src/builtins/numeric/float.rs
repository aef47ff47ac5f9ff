//! Float's constants, arithmetic and predicates.

use super::arithmetic::{as_real, compare, float_mod, float_to_integer};
use super::coercion::{coerce_binary, coerce_comparison, comparisons};
use crate::builtins::prelude::*;

#[initializer(Float)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    for (name, number) in [
        (sym!("INFINITY"), f64::INFINITY),
        (sym!("NAN"), f64::NAN),
        (sym!("EPSILON"), f64::EPSILON),
        (sym!("MAX"), f64::MAX),
        (sym!("MIN"), f64::MIN_POSITIVE),
    ] {
        vm.define_constant(class, name, vm.float(number));
    }
    for (name, number) in [
        (sym!("DIG"), f64::DIGITS as i32),
        (sym!("MANT_DIG"), f64::MANTISSA_DIGITS as i32),
        (sym!("RADIX"), f64::RADIX as i32),
        (sym!("MAX_EXP"), f64::MAX_EXP),
        (sym!("MIN_EXP"), f64::MIN_EXP),
        (sym!("MAX_10_EXP"), f64::MAX_10_EXP),
        (sym!("MIN_10_EXP"), f64::MIN_10_EXP),
    ] {
        vm.define_constant(class, name, Value::fixnum(number.into()));
    }
    Ok(())
}

#[allocator(Float)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[allocator(Integer)]
fn allocate_integer(heap: &Heap, class: Class) -> Result<Value> {
    allocate(heap, class)
}

comparisons!(Float);

#[method(Float, "<=>")]
fn order(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    if other.is_integer() || other.as_float().is_some() {
        return Ok(compare(this, other).map(|order| Value::fixnum(order as i64)).into());
    }
    if let Some(infinity) = this.as_float().filter(|number| number.is_infinite())
        && let Some(direction) = vm.try_call(other, sym!("infinite?"), &[])?
    {
        let is_same = direction.is_truthy() && (vm.convert::<i64>(direction)? < 0) == (infinity < 0.0);
        return Ok(Value::fixnum(if is_same { 0 } else { infinity.signum() as i64 }));
    }
    coerce_comparison(vm, this, sym!("<=>"), other)
}

macro_rules! operators {
    ($($name:ident $operator:literal $(| $alias:literal)? => $operation:expr;)*) => {$(
        #[method(Float, $operator $(| $alias)?)]
        fn $name(vm: &mut Vm, this: f64, other: Value) -> Result<Value> {
            let operation: fn(&mut Vm, f64, f64) -> Result<Value> = $operation;
            match as_real(other) {
                Some(other) => operation(vm, this, other),
                None => coerce_binary(vm, vm.float(this), sym!($operator), other),
            }
        }
    )*};
}

operators! {
    add "+" => |vm, a, b| Ok(vm.float(a + b));
    subtract "-" => |vm, a, b| Ok(vm.float(a - b));
    multiply "*" => |vm, a, b| Ok(vm.float(a * b));
    divide "/" => |vm, a, b| Ok(vm.float(a / b));
    modulo "%" | "modulo" => |vm, a, b| modulus(vm, a, b);
    divmod "divmod" => |vm, a, b| quotient_and_modulus(vm, a, b);
    power "**" => real_power;
}

pub(super) fn nonzero(divisor: f64) -> Result<f64> {
    if divisor == 0.0 { Err(Error::zero_division()) } else { Ok(divisor) }
}

pub(super) fn modulus(heap: &Heap, dividend: f64, divisor: f64) -> Result<Value> {
    Ok(heap.float(float_mod(dividend, nonzero(divisor)?)))
}

pub(super) fn quotient_and_modulus(heap: &Heap, dividend: f64, divisor: f64) -> Result<Value> {
    let remainder = dividend % nonzero(divisor)?;
    let whole = if dividend.is_infinite() && divisor.is_finite() {
        dividend
    } else {
        ((dividend - remainder) / divisor).round()
    };
    let quotient = float_to_integer(heap, whole - f64::from(divisor * remainder < 0.0))?;
    Ok(heap.array(&[quotient, heap.float(float_mod(dividend, divisor))]).value())
}

/// A Complex where a negative base has a fractional exponent.
pub(super) fn real_power(vm: &mut Vm, base: f64, exponent: f64) -> Result<Value> {
    if exponent == 2.0 {
        return Ok(vm.float(base * base));
    }
    if base < 0.0 && exponent != exponent.round() && !exponent.is_nan() {
        let polar = [vm.float((-base).powf(exponent)), vm.float(exponent)];
        return vm.call(vm.core_class(sym!("Complex")), sym!("__from_half_turns"), &polar);
    }
    Ok(vm.float(base.powf(exponent)))
}

macro_rules! pure_methods {
    ($($name:ident $($label:literal)|+ -> $result:ty = |$this:ident| $body:expr;)*) => {$(
        #[method(Float, $($label)|+, pure)]
        fn $name($this: f64) -> $result {
            $body
        }
    )*};
}

pure_methods! {
    negate "-@" -> f64 = |this| -this;
    abs "abs" | "magnitude" -> f64 = |this| this.abs();
    next_float "next_float" -> f64 = |this| this.next_up();
    previous_float "prev_float" -> f64 = |this| this.next_down();
    is_zero "zero?" -> bool = |this| this == 0.0;
    is_positive "positive?" -> bool = |this| this > 0.0;
    is_negative "negative?" -> bool = |this| this < 0.0;
    is_nan "nan?" -> bool = |this| this.is_nan();
    is_finite "finite?" -> bool = |this| this.is_finite();
    infinite_direction "infinite?" -> Option<i32> = |this| this.is_infinite().then(|| this.signum() as i32);
}

#[primitive(pure)]
fn has_sign_bit(number: f64) -> bool {
    number.is_sign_negative() && !number.is_nan()
}

#[method(Float, "eql?", pure)]
fn is_eql(this: f64, other: Value) -> bool {
    other.as_float() == Some(this)
}

#[method(Float, "hash", reads)]
fn hash(heap: &Heap, this: Value) -> Option<Value> {
    heap.quick_hash(this).map(Value::from_hash)
}

#[method(Float, "to_i" | "to_int", allocates)]
fn to_i(heap: &Heap, this: f64) -> Result<Value> {
    float_to_integer(heap, this)
}
