//! The `bigdecimal` library, as its version 4.0 behaves: operands, results, and the methods that work on digits.

mod decimal;
mod settings;
mod text;

use crate::builtins::numeric::{coerce_binary, coerce_comparison, coerce_relation, rational, rational_parts};
use crate::builtins::prelude::*;
use decimal::{Category, Decimal, Rounding};
use settings::{Settings, Traps, require_finite};
use std::cmp::Ordering;
use text::{FLOAT_DIGITS, Format};

crate::core_library!("bigdecimal", "bigdecimal.rb");
crate::core_library!("bigdecimal", "exponential.rb");
crate::core_library!("bigdecimal/math", "math.rb");
crate::core_library!("bigdecimal/util", "util.rb");

/// The fewest digits that a quotient or a Rational operand gets.
const LEAST_PRECISION: i64 = 2 * FLOAT_DIGITS;

/// CRuby keeps nine digits in a word, which shows in dumps and in the precision of a Rational operand.
const WORD_DIGITS: i64 = 9;

type Number = Gc<Decimal>;

impl Managed for Decimal {
    const NAME: &'static str = "BigDecimal";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.digits);
    }
}

#[allocator(BigDecimal)]
fn allocate(_: &Heap, _: Class) -> Result<Value> {
    Err(Error::type_error("allocator undefined for BigDecimal"))
}

fn instance(vm: &Vm, class: ClassId, number: Decimal) -> Result<Value> {
    let number = if number.category == Category::Finite { number } else { Settings::current(vm).check(number)? };
    let result = Gc::new(vm, class, number).value();
    result.set_frozen();
    Ok(result)
}

/// A result of a method of `this`.
fn like(vm: &Vm, this: Number, number: Decimal) -> Result<Value> {
    instance(vm, this.cell().class_id(), number)
}

fn checked_precision(precision: i64) -> Result<i64> {
    if precision < 0 { Err(Error::argument("negative precision")) } else { Ok(precision) }
}

/// How many digits the words of a number have room for.
#[method(BigDecimal, "__room", allocates)]
fn room(heap: &Heap, this: Number) -> Result<i64> {
    let (first, last) = ((this.magnitude(heap)? - 1).div_euclid(WORD_DIGITS), this.exponent.div_euclid(WORD_DIGITS));
    Ok((first - last + 1).max(1) * WORD_DIGITS)
}

/// A precision of 0 asks for the default.
fn quotient(vm: &Vm, a: Decimal, b: Decimal, precision: i64) -> Result<Decimal> {
    let settings = Settings::current(vm);
    if b.is_zero() && a.is_finite() && !a.is_zero() {
        settings.trap(Traps::ZERO_DIVIDE, "Divide by zero")?;
    }
    let precision = match (precision, settings.limit) {
        (0, limit) => {
            let natural = a.precision(vm)?.max(b.precision(vm)?).saturating_add(FLOAT_DIGITS).max(LEAST_PRECISION);
            if limit == 0 { natural } else { natural.min(limit) }
        }
        _ => precision,
    };
    a.divide(vm, b, precision)?.round_to(vm, precision, settings.rounding)
}

/// A real number as a Decimal. The precision applies to a Rational.
fn from_real(vm: &Vm, real: Value, precision: impl FnOnce() -> Result<i64>) -> Result<Option<Decimal>> {
    Ok(Some(if let Some(number) = Number::from_value(real) {
        *number
    } else if real.is_integer() {
        Decimal::from_integer(vm, real, 0)?
    } else if let Some(float) = real.as_float() {
        text::from_float(vm, float, 0)?
    } else if let Some((numerator, denominator)) = rational_parts(vm, real) {
        quotient(
            vm,
            Decimal::from_integer(vm, numerator, 0)?,
            Decimal::from_integer(vm, denominator, 0)?,
            precision()?,
        )?
    } else {
        return Ok(None);
    }))
}

fn operand(vm: &Vm, this: Number, other: Value, precision: i64) -> Result<Option<Decimal>> {
    from_real(vm, other, || Ok(if precision == 0 { room(vm, this)? } else { precision }.max(LEAST_PRECISION)))
}

/// Nil unless it is a real number.
#[primitive]
fn decimal_from_real(vm: &mut Vm, class: Class, real: Value, precision: i64) -> Result<Option<Value>> {
    let number = match real.as_float() {
        Some(float) => Some(text::from_float(vm, float, precision)?),
        None => from_real(vm, real, || Ok(precision))?,
    };
    number.map(|number| instance(vm, class.id, number)).transpose()
}

/// Nil if it is strict and the text is more or less than a number.
#[primitive]
fn decimal_from_text(vm: &mut Vm, class: Class, text: Str, is_strict: bool) -> Result<Option<Value>> {
    let (number, is_whole) = text::parse(vm, text.bytes(vm))?;
    (is_whole || !is_strict).then(|| instance(vm, class.id, number)).transpose()
}

#[method(BigDecimal, "__operand")]
fn converted_operand(vm: &mut Vm, this: Number, other: Value) -> Result<Option<Value>> {
    operand(vm, this, other, 0)?.map(|number| like(vm, this, number)).transpose()
}

/// Declares an operator and the method that also takes a precision.
macro_rules! operations {
    ($($short:ident $operator:literal, $long:ident $name:literal, |$vm:ident, $a:ident, $b:ident, $digits:ident| $body:expr;)*) => {$(
        #[method(BigDecimal, $operator)]
        fn $short(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
            $long(vm, this, other, 0)
        }

        #[method(BigDecimal, $name)]
        fn $long($vm: &mut Vm, this: Number, other: Value, precision: i64) -> Result<Value> {
            let Some($b) = operand($vm, this, other, checked_precision(precision)?)? else {
                return coerce_binary($vm, this.value(), sym!($operator), other);
            };
            let settings = Settings::current($vm);
            let ($a, $digits) = (*this, if precision == 0 { settings.limit } else { precision });
            like($vm, this, $body?.round_to($vm, $digits, settings.rounding)?)
        }
    )*};
}

operations! {
    plus "+", add "add", |vm, a, b, digits| a.add(vm, b, digits);
    minus "-", subtract "sub", |vm, a, b, digits| a.add(vm, b.negated(), digits);
    times "*", multiply "mult", |vm, a, b, digits| a.multiply(vm, b);
}

#[method(BigDecimal, "/")]
fn divided_by(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
    match operand(vm, this, other, 0)? {
        Some(other) => like(vm, this, quotient(vm, *this, other, 0)?),
        None => coerce_binary(vm, this.value(), sym!("/"), other),
    }
}

#[method(BigDecimal, "quo")]
fn quo(vm: &mut Vm, this: Number, other: Value, Opt(precision): Opt<i64>) -> Result<Value> {
    let precision = checked_precision(precision.unwrap_or(0))?;
    match operand(vm, this, other, precision)? {
        Some(other) => like(vm, this, quotient(vm, *this, other, precision)?),
        None => coerce_binary(vm, this.value(), sym!("quo"), other),
    }
}

#[method(BigDecimal, "div")]
fn div(vm: &mut Vm, this: Number, other: Value, Opt(precision): Opt<Option<i64>>) -> Result<Value> {
    match (precision.flatten(), operand(vm, this, other, 0)?) {
        (Some(precision), _) => quo(vm, this, other, Opt(Some(precision))),
        (None, Some(other)) => whole_part(vm, this.divide_whole(vm, other, true)?.0),
        (None, None) => coerce_binary(vm, this.value(), sym!("div"), other),
    }
}

#[method(BigDecimal, "divmod")]
fn divmod(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
    let Some(other) = operand(vm, this, other, 0)? else {
        return coerce_binary(vm, this.value(), sym!("divmod"), other);
    };
    let (quotient, rest) = this.divide_whole(vm, other, true)?;
    Ok(vm.array(&[whole_part(vm, quotient)?, like(vm, this, rest)?]).value())
}

fn rest_of_division(vm: &mut Vm, this: Number, other: Value, name: Symbol) -> Result<Value> {
    match operand(vm, this, other, 0)? {
        Some(other) => like(vm, this, this.divide_whole(vm, other, name == sym!("%"))?.1),
        None => coerce_binary(vm, this.value(), name, other),
    }
}

#[method(BigDecimal, "%" | "modulo")]
fn modulo(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
    rest_of_division(vm, this, other, sym!("%"))
}

#[method(BigDecimal, "remainder")]
fn remainder(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
    rest_of_division(vm, this, other, sym!("remainder"))
}

#[method(BigDecimal, "__square_root")]
fn square_root(vm: &mut Vm, this: Number, precision: i64) -> Result<Value> {
    like(vm, this, this.square_root(vm, precision)?.round_to(vm, precision, Settings::current(vm).rounding)?)
}

#[method(BigDecimal, "_decimal_shift")]
fn shift(vm: &mut Vm, this: Number, places: i64) -> Result<Value> {
    like(vm, this, this.shifted(vm, places)?)
}

#[method(BigDecimal, "-@")]
fn negate(vm: &mut Vm, this: Number) -> Result<Value> {
    like(vm, this, this.negated())
}

#[method(BigDecimal, "abs")]
fn abs(vm: &mut Vm, this: Number) -> Result<Value> {
    like(vm, this, this.with_sign(false))
}

#[method(BigDecimal, "<=>")]
fn compare(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
    match operand(vm, this, other, 0)? {
        Some(other) => Ok(this.compare(vm, other)?.map_or(Value::NIL, |order| Value::fixnum(order as i64))),
        None => coerce_comparison(vm, this.value(), sym!("<=>"), other),
    }
}

#[method(BigDecimal, "==" | "===" | "eql?")]
fn equals(vm: &mut Vm, this: Number, other: Value) -> Result<bool> {
    match operand(vm, this, other, 0)? {
        Some(other) => Ok(this.compare(vm, other)?.is_some_and(Ordering::is_eq)),
        None => Ok(coerce_comparison(vm, this.value(), sym!("=="), other)?.is_truthy()),
    }
}

macro_rules! relations {
    ($($name:ident $operator:literal $test:ident),*) => {$(
        #[method(BigDecimal, $operator)]
        fn $name(vm: &mut Vm, this: Number, other: Value) -> Result<Value> {
            match operand(vm, this, other, 0)? {
                Some(other) => Ok(this.compare(vm, other)?.is_some_and(Ordering::$test).into()),
                None => coerce_relation(vm, this.value(), sym!($operator), other),
            }
        }
    )*};
}

relations!(is_less "<" is_lt, is_at_most "<=" is_le, is_greater ">" is_gt, is_at_least ">=" is_ge);

#[method(BigDecimal, "hash", reads)]
fn hash(heap: &Heap, this: Number) -> Value {
    let parts = [sign(this) as u64, this.exponent as u64];
    Value::from_hash(parts.into_iter().fold(heap.quick_hash(this.digits).unwrap_or(0), crate::vm::mix_hash))
}

/// One of the `SIGN_` constants.
#[method(BigDecimal, "sign", pure)]
fn sign(this: Number) -> i64 {
    let size = if this.is_nan() { 0 } else { 2 + i64::from(this.is_infinite()) - i64::from(this.is_zero()) };
    if this.is_negative { -size } else { size }
}

#[method(BigDecimal, "exponent", allocates)]
fn exponent(heap: &Heap, this: Number) -> Result<i64> {
    this.magnitude(heap)
}

#[method(BigDecimal, "precision", allocates)]
fn precision(heap: &Heap, this: Number) -> Result<i64> {
    this.precision(heap)
}

#[method(BigDecimal, "scale", allocates)]
fn scale(this: Number) -> i64 {
    (-this.exponent).max(0)
}

#[method(BigDecimal, "n_significant_digits", allocates)]
fn significant_digit_count(heap: &Heap, this: Number) -> Result<i64> {
    this.digit_count(heap)
}

#[method(BigDecimal, "__digits", allocates)]
fn digits(heap: &Heap, this: Number) -> Str {
    heap.ascii(&text::significant_digits(*this))
}

fn whole_part(vm: &Vm, number: Decimal) -> Result<Value> {
    require_finite(vm, number)?.round_at(vm, 0, Rounding::Down)?.scaled_to(vm, 0)
}

#[method(BigDecimal, "to_i" | "to_int")]
fn to_i(vm: &mut Vm, this: Number) -> Result<Value> {
    whole_part(vm, *this)
}

#[method(BigDecimal, "to_r")]
fn to_r(vm: &mut Vm, this: Number) -> Result<Value> {
    let exponent = require_finite(vm, *this)?.exponent.min(0);
    let one = Decimal::from_integer(vm, Value::fixnum(1), 0)?;
    rational(vm, this.scaled_to(vm, exponent)?, one.scaled_to(vm, exponent)?)
}

#[method(BigDecimal, "to_f")]
fn to_f(vm: &mut Vm, this: Number) -> Result<f64> {
    let float = text::to_float(*this);
    if this.is_finite() && !this.is_zero() && (float.is_infinite() || float == 0.0) {
        let trap = if float == 0.0 { Traps::UNDERFLOW } else { Traps::INFINITY };
        Settings::current(vm).trap(trap, "BigDecimal to Float conversion")?;
    }
    Ok(float)
}

#[method(BigDecimal, "to_s")]
fn to_s(vm: &mut Vm, this: Number, Opt(format): Opt<Value>) -> Result<Str> {
    let format = match format {
        None => Format::default(),
        Some(format) if let Some(text) = format.cast::<Str>() => Format::parse(text.bytes(vm)),
        Some(group) => match vm.convert::<i64>(group)? {
            ..=0 => return Err(Error::argument("argument must be positive")),
            group => Format::in_groups(group as usize),
        },
    };
    Ok(vm.ascii(&format.apply(vm, *this)?))
}

#[method(BigDecimal, "inspect")]
fn inspect(vm: &mut Vm, this: Number) -> Result<Str> {
    to_s(vm, this, Opt(None))
}

/// An Integer when no places are given.
fn rounded(vm: &Vm, this: Number, places: Option<i64>, rounding: Rounding) -> Result<Value> {
    let number = this.round_at(vm, -i128::from(places.unwrap_or(0)), rounding)?;
    if places.is_some() { like(vm, this, number) } else { whole_part(vm, number) }
}

#[method(BigDecimal, "round")]
fn round(vm: &mut Vm, this: Number, Opt(places): Opt<Value>, Opt(mode): Opt<Value>) -> Result<Value> {
    let (places, mode) = match places {
        Some(options) if mode.is_none() && options.cast::<Hash>().is_some() => (0, places),
        _ => (places.map_or(Ok(0), |places| vm.convert::<i64>(places))?, mode),
    };
    let rounding = mode.map_or(Ok(Settings::current(vm).rounding), |mode| settings::rounding(vm, mode))?;
    let number = this.round_at(vm, -i128::from(places), rounding)?;
    if mode.is_some() || places > 0 { like(vm, this, number) } else { whole_part(vm, number) }
}

#[method(BigDecimal, "floor")]
fn floor(vm: &mut Vm, this: Number, Opt(places): Opt<i64>) -> Result<Value> {
    rounded(vm, this, places, Rounding::Floor)
}

#[method(BigDecimal, "ceil")]
fn ceil(vm: &mut Vm, this: Number, Opt(places): Opt<i64>) -> Result<Value> {
    rounded(vm, this, places, Rounding::Ceiling)
}

#[method(BigDecimal, "truncate")]
fn truncate(vm: &mut Vm, this: Number, Opt(places): Opt<i64>) -> Result<Value> {
    rounded(vm, this, places, Rounding::Down)
}

#[method(BigDecimal, "frac")]
fn fraction(vm: &mut Vm, this: Number) -> Result<Value> {
    let whole = if this.is_finite() { this.round_at(vm, 0, Rounding::Down)? } else { Decimal::zero(false) };
    like(vm, this, this.add(vm, whole.negated(), 0)?.with_sign(this.is_negative))
}
