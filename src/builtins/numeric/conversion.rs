//! `Kernel#Integer` and `#Float`, and String's conversions to numbers.

use super::arithmetic::{as_real, float_to_integer};
use super::parse::{parse_complex, parse_float, parse_integer, parse_prefixed_integer, parse_rational};
use crate::builtins::prelude::*;

fn ascii_bytes(heap: &Heap, text: Str) -> Result<&[u8]> {
    crate::builtins::encoding::check_ascii_compatible(text.encoding()).map(|()| text.bytes(heap))
}

fn invalid_radix(radix: i64) -> Error {
    Error::argument(format!("invalid radix {radix}"))
}

fn invalid_value(vm: &mut Vm, converter: &str, text: Str) -> Error {
    if converter == "convert" && text.bytes(vm).contains(&0) {
        return Error::argument("string contains null byte");
    }
    match vm.inspect_text(text.value()) {
        Ok(shown) => Error::argument(format!("invalid value for {converter}(): {shown}")),
        Err(error) => error,
    }
}

#[method(String, "to_i", allocates)]
fn string_to_i(heap: &Heap, this: Str, Opt(radix): Opt<i64>) -> Result<Option<Value>> {
    match radix.unwrap_or(10) {
        radix @ (0 | 2..=36) => Ok(parse_integer(heap, ascii_bytes(heap, this)?, radix as u32, false)),
        radix => Err(invalid_radix(radix)),
    }
}

#[method(String, "hex", allocates)]
fn hex(heap: &Heap, this: Str) -> Result<Option<Value>> {
    Ok(parse_integer(heap, ascii_bytes(heap, this)?, 16, false))
}

#[method(String, "oct", allocates)]
fn oct(heap: &Heap, this: Str) -> Result<Option<Value>> {
    Ok(parse_prefixed_integer(heap, ascii_bytes(heap, this)?, 8, true, false))
}

#[method(String, "to_f", allocates)]
fn string_to_f(heap: &Heap, this: Str) -> Result<f64> {
    Ok(parse_float(ascii_bytes(heap, this)?, false).unwrap_or_default())
}

#[method(String, "to_r", allocates)]
fn string_to_r(heap: &Heap, this: Str) -> Result<Option<Value>> {
    parse_rational(heap, ascii_bytes(heap, this)?, false)
}

#[primitive]
fn strict_rational(vm: &mut Vm, text: Str) -> Result<Value> {
    parse_rational(vm, ascii_bytes(vm, text)?, true)?.ok_or_else(|| invalid_value(vm, "convert", text))
}

#[primitive]
fn complex_from_text(vm: &mut Vm, text: Str, strict: bool) -> Result<Value> {
    match parse_complex(vm, ascii_bytes(vm, text)?, strict)? {
        Some((radius, angle, true)) => vm.call(vm.core_class(sym!("Complex")), sym!("polar"), &[radius, angle]),
        Some((real, imaginary, false)) => Ok(super::exact::complex(vm, real, imaginary)),
        None => Err(invalid_value(vm, "convert", text)),
    }
}

/// A negative radix is the default for text without a prefix.
fn strict_integer(heap: &Heap, text: Str, radix: i64) -> Result<Option<Value>> {
    let default = match radix {
        -1 | 0 => 10,
        -36..=-2 | 2..=36 => radix.unsigned_abs() as u32,
        _ => return Err(invalid_radix(radix.saturating_abs())),
    };
    Ok(parse_prefixed_integer(heap, ascii_bytes(heap, text)?, default, radix <= 0, true))
}

fn cannot_convert(heap: &Heap, value: Value, target: &str) -> Error {
    Error::type_error(format!("can't convert {} into {target}", heap.describe_operand(value)))
}

/// Calls a conversion method that must exist and give the right type.
fn convert_by(vm: &mut Vm, value: Value, method: Symbol, target: &str, fits: fn(Value) -> bool) -> Result<Value> {
    let result = if value.is_nil() { None } else { vm.try_call(value, method, &[])? };
    let result = result.ok_or_else(|| cannot_convert(vm, value, target))?;
    if fits(result) {
        return Ok(result);
    }
    let (class, method, given) = (vm.class_name(value), vm.symbols.text(method), vm.class_name(result));
    Err(Error::type_error(format!("can't convert {class} to {target} ({class}#{method} gives {given})")))
}

/// Turns an exception into `None`, and lets a jump pass.
fn rescue<T>(vm: &mut Vm, result: Result<T>) -> Result<Option<T>> {
    result
        .map(Some)
        .or_else(|mut error| if vm.is_error(&mut error, sym!("StandardError")) { Ok(None) } else { Err(error) })
}

/// `Integer(value)`
pub fn to_integer(vm: &mut Vm, value: Value) -> Result<Value> {
    if value.is_integer() {
        return Ok(value);
    }
    if let Some(number) = value.as_float() {
        return float_to_integer(vm, number);
    }
    if !value.is::<Str>() {
        let converted = vm.try_call(value, sym!("to_int"), &[]);
        if let Some(integer) = rescue(vm, converted)?.flatten().filter(|result| result.is_integer()) {
            return Ok(integer);
        }
    }
    match vm.try_to_str(value)? {
        Some(text) => strict_integer(vm, text, 0)?.ok_or_else(|| invalid_value(vm, "Integer", text)),
        None => convert_by(vm, value, sym!("to_i"), "Integer", Value::is_integer),
    }
}

/// `Float(value)`
pub fn to_float(vm: &mut Vm, value: Value) -> Result<f64> {
    as_real(value).map_or_else(|| Ok(float_value(vm, value)?.as_float().unwrap_or_default()), Ok)
}

fn float_value(vm: &mut Vm, value: Value) -> Result<Value> {
    if let Some(number) = as_real(value) {
        return Ok(if value.is_integer() { vm.float(number) } else { value });
    }
    let Some(text) = vm.try_to_str(value)? else {
        return convert_by(vm, value, sym!("to_f"), "Float", |result| result.as_float().is_some());
    };
    match parse_float(ascii_bytes(vm, text)?, true) {
        Some(number) => Ok(vm.float(number)),
        None if text.bytes(vm).contains(&0) => Err(Error::argument("string for Float contains null byte")),
        None => Err(invalid_value(vm, "Float", text)),
    }
}

/// Checks an option that must be true or false.
#[primitive]
fn boolean_option(vm: &mut Vm, option: Value, name: Symbol) -> Result<bool> {
    if option == Value::TRUE || option == Value::FALSE {
        return Ok(option.is_truthy());
    }
    let shown = vm.inspect_text(option)?;
    Err(Error::argument(format!("expected true or false as {}: {shown}", vm.symbols.text(name))))
}

fn raises(vm: &mut Vm, keywords: &Keywords) -> Result<bool> {
    let [option] = keywords.only(vm, [sym!("exception")])?;
    option.map_or(Ok(true), |option| boolean_option(vm, option, sym!("exception")))
}

#[method(Kernel, "Integer", module_function)]
fn integer(vm: &mut Vm, _: Value, value: Value, Opt(radix): Opt<Value>, keywords: Keywords) -> Result<Option<Value>> {
    let raises = raises(vm, &keywords)?;
    let radix = radix.and_then(Value::non_nil).map(|radix| vm.convert::<i64>(radix)).transpose()?;
    let text = if radix.is_some() { vm.try_to_str(value)? } else { value.cast() };
    let result = match (text, radix) {
        (Some(text), _) => match strict_integer(vm, text, radix.unwrap_or(0))? {
            None if raises => Err(invalid_value(vm, "Integer", text)),
            number => return Ok(number),
        },
        (None, Some(_)) => Err(Error::argument("base specified for non string value")),
        (None, None) => to_integer(vm, value),
    };
    if raises { result.map(Some) } else { rescue(vm, result) }
}

#[method(Kernel, "Float", module_function)]
fn float(vm: &mut Vm, _: Value, value: Value, keywords: Keywords) -> Result<Option<Value>> {
    match (raises(vm, &keywords)?, value.cast()) {
        (true, _) => float_value(vm, value).map(Some),
        (false, Some(text)) => Ok(parse_float(ascii_bytes(vm, text)?, true).map(|number| vm.float(number))),
        (false, None) => {
            let result = float_value(vm, value);
            rescue(vm, result)
        }
    }
}

#[primitive]
fn convert_to_float(vm: &mut Vm, value: Value) -> Result<f64> {
    to_float(vm, value)
}

#[method(Integer, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Value> {
    if value.is_integer() {
        return Ok(value);
    }
    let result = vm.try_call(value, sym!("to_int"), &[])?.unwrap_or_default();
    if result.is_nil() || result.is_integer() {
        return Ok(result);
    }
    let (class, given) = (vm.class_name(value), vm.class_name(result));
    Err(Error::type_error(format!("can't convert {class} to Integer ({class}#to_int gives {given})")))
}

/// Names a value as conversion errors do.
#[primitive(allocates)]
fn operand_name(heap: &Heap, value: Value) -> String {
    heap.describe_operand(value)
}

/// `respond_to?(name, true)`, for any object, a BasicObject too.
#[primitive]
fn responds_to_conversion(vm: &mut Vm, value: Value, name: Symbol) -> Result<bool> {
    vm.responds_to(value, name, true)
}
