//! The Math module, over the system's mathematics library, as CRuby's is.

use super::arithmetic::{as_real, integer_to_float, is_negative, magnitude_bits, shift_right};
use crate::builtins::prelude::*;
use rutile_jit::ir::Type;
use std::f64::consts;

pub(super) use c::ldexp;

mod c {
    unsafe extern "C" {
        pub safe fn acosh(x: f64) -> f64;
        pub safe fn asinh(x: f64) -> f64;
        pub safe fn atanh(x: f64) -> f64;
        pub safe fn erf(x: f64) -> f64;
        pub safe fn erfc(x: f64) -> f64;
        pub safe fn tgamma(x: f64) -> f64;
        pub safe fn lgamma_r(x: f64, sign: &mut i32) -> f64;
        pub safe fn frexp(x: f64, exponent: &mut i32) -> f64;
        pub safe fn ldexp(x: f64, exponent: i32) -> f64;
    }
}

#[initializer(Math)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    vm.define_constant(module, sym!("PI"), vm.float(consts::PI));
    vm.define_constant(module, sym!("E"), vm.float(consts::E));
    Ok(())
}

/// A Numeric, as a Float.
#[derive(Clone, Copy)]
pub struct Real(pub f64);

impl crate::vm::builtin::FromValue for Real {
    const TYPE: Type = Type::FIXNUM_OR_FLOAT;

    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        match as_real(value) {
            Some(number) => Ok(Self(number)),
            None if vm.is_a(value, vm.core_class(sym!("Numeric"))) => super::to_float(vm, value).map(Self),
            None => Err(Error::type_error(format!("can't convert {} into Float", vm.describe_operand(value)))),
        }
    }
}

/// The argument of a logarithm, as `number * 2**shift`, so that an Integer beyond the Floats has one too.
struct Scaled {
    number: f64,
    shift: f64,
}

impl crate::vm::builtin::FromValue for Scaled {
    const TYPE: Type = Type::FIXNUM_OR_FLOAT;

    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if value.is::<crate::object::Bignum>() && !is_negative(value) && magnitude_bits(value) >= 1023 {
            let shift = magnitude_bits(value) as usize - 53;
            return Ok(Self { number: integer_to_float(shift_right(vm, value, shift)), shift: shift as f64 });
        }
        Ok(Self { number: vm.convert::<Real>(value)?.0, shift: 0.0 })
    }
}

impl Scaled {
    #[inline(always)]
    fn logarithm(&self, name: &str, function: fn(f64) -> f64, of_two: f64) -> Result<f64> {
        if self.number < 0.0 { Err(domain_error(name)) } else { Ok(function(self.number) + self.shift * of_two) }
    }
}

#[cold]
pub(super) fn domain_error(function: &str) -> Error {
    let function = if function == "isqrt" { "\"isqrt\"" } else { function };
    Error::new(sym!("Math::DomainError"), format!("Numerical argument is out of domain - {function}"))
}

macro_rules! total_functions {
    ($($name:ident $label:literal => $function:expr;)*) => {$(
        #[method(Math, $label, module_function, pure)]
        fn $name(_: Value, Real(x): Real) -> f64 {
            $function(x)
        }
    )*};
}

total_functions! {
    sin "sin" => f64::sin;
    cos "cos" => f64::cos;
    tan "tan" => f64::tan;
    atan "atan" => f64::atan;
    sinh "sinh" => f64::sinh;
    cosh "cosh" => f64::cosh;
    tanh "tanh" => f64::tanh;
    asinh "asinh" => c::asinh;
    exp "exp" => f64::exp;
    expm1 "expm1" => f64::exp_m1;
    erf "erf" => c::erf;
    erfc "erfc" => c::erfc;
    cbrt "cbrt" => cube_root;
}

macro_rules! partial_functions {
    ($($name:ident $label:literal, |$x:ident| $is_outside:expr => $result:expr;)*) => {$(
        #[method(Math, $label, module_function, allocates)]
        fn $name(_: Value, Real($x): Real) -> Result<f64> {
            if $is_outside { Err(domain_error($label)) } else { Ok($result) }
        }
    )*};
}

partial_functions! {
    sqrt "sqrt", |x| x < 0.0 => x.sqrt() + 0.0;
    asin "asin", |x| x.abs() > 1.0 => x.asin();
    acos "acos", |x| x.abs() > 1.0 => x.acos();
    acosh "acosh", |x| x < 1.0 => c::acosh(x);
    atanh "atanh", |x| x.abs() > 1.0 => c::atanh(x);
    log1p "log1p", |x| x < -1.0 => x.ln_1p();
    gamma "gamma", |x| x < 0.0 && x == x.floor() => exact_factorial(x - 1.0).unwrap_or_else(|| c::tgamma(x));
}

/// One Newton step makes exact cubes come out exact.
fn cube_root(x: f64) -> f64 {
    let root = x.cbrt();
    if root.is_finite() && root != 0.0 { (2.0 * root + x / root / root) / 3.0 } else { root }
}

fn exact_factorial(n: f64) -> Option<f64> {
    (n == n.floor() && (0.0..=22.0).contains(&n)).then(|| (1..=n as u32).map(f64::from).product())
}

#[method(Math, "log", module_function, allocates)]
fn log(_: Value, x: Scaled, Opt(base): Opt<Scaled>) -> Result<f64> {
    let natural = |x: Scaled| x.logarithm("log", f64::ln, consts::LN_2);
    base.map_or(Ok(1.0), natural).and_then(|divisor| Ok(natural(x)? / divisor))
}

#[method(Math, "log2", module_function, allocates)]
fn log2(_: Value, x: Scaled) -> Result<f64> {
    x.logarithm("log2", f64::log2, 1.0)
}

#[method(Math, "log10", module_function, allocates)]
fn log10(_: Value, x: Scaled) -> Result<f64> {
    x.logarithm("log10", f64::log10, consts::LOG10_2)
}

#[method(Math, "atan2", module_function, pure)]
fn atan2(_: Value, Real(y): Real, Real(x): Real) -> f64 {
    y.atan2(x)
}

#[method(Math, "hypot", module_function, pure)]
fn hypot(_: Value, Real(x): Real, Real(y): Real) -> f64 {
    x.hypot(y)
}

#[method(Math, "ldexp", module_function, pure)]
fn scale(_: Value, Real(fraction): Real, exponent: i64) -> f64 {
    super::arithmetic::scale_by_power_of_two(fraction, exponent)
}

#[method(Math, "frexp", module_function, allocates)]
fn frexp(heap: &Heap, _: Value, Real(x): Real) -> Array {
    let mut exponent = 0;
    let fraction = c::frexp(x, &mut exponent);
    heap.array(&[heap.float(fraction), Value::fixnum(exponent.into())])
}

#[method(Math, "lgamma", module_function, allocates)]
fn lgamma(heap: &Heap, _: Value, Real(x): Real) -> Result<Array> {
    if x == f64::NEG_INFINITY {
        return Err(domain_error("lgamma"));
    }
    let mut sign = 1;
    let logarithm = c::lgamma_r(x, &mut sign);
    Ok(heap.array(&[heap.float(logarithm), Value::fixnum(sign.into())]))
}
