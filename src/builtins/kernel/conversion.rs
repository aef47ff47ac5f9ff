//! `Array()`, `Hash()` and `String()`.

use crate::builtins::prelude::*;

#[method(Kernel, "Array", module_function)]
fn to_array(vm: &mut Vm, _: Value, value: Value) -> Result<Array> {
    if let Some(array) = vm.try_to_ary(value)? {
        return Ok(array);
    }
    Ok(vm.try_to_a(value)?.unwrap_or_else(|| vm.array(&[value])))
}

#[method(Kernel, "Hash", module_function)]
fn to_hash(vm: &mut Vm, _: Value, value: Value) -> Result<Hash> {
    match vm.try_to_hash(value)? {
        Some(hash) => Ok(hash),
        None if value.is_nil() || value.cast().is_some_and(Array::is_empty) => Ok(vm.hash()),
        None => Err(Error::type_error(format!("can't convert {} into Hash", vm.class_name(value)))),
    }
}

/// `String(value)`
pub fn to_string(vm: &mut Vm, value: Value) -> Result<Str> {
    if let Some(string) = vm.try_to_str(value)? {
        return Ok(string);
    }
    let converted = vm.try_call(value, sym!("to_s"), &[])?;
    converted.and_then(Value::cast).ok_or_else(|| {
        let class = vm.class_name(value);
        Error::type_error(match converted {
            Some(wrong) => format!("can't convert {class} to String ({class}#to_s gives {})", vm.class_name(wrong)),
            None => format!("can't convert {class} into String"),
        })
    })
}

#[method(Kernel, "String", module_function)]
fn string(vm: &mut Vm, _: Value, value: Value) -> Result<Str> {
    to_string(vm, value)
}
