//! Class variables by name.

use super::is_identifier;
use crate::builtins::prelude::*;
use crate::object::Table;

fn variable_name(vm: &mut Vm, class: Class, given: Value) -> Result<Symbol> {
    let name = vm.convert(given)?;
    if vm.symbols.bytes(name).strip_prefix(b"@@").is_some_and(is_identifier) {
        return Ok(name);
    }
    Err(Error::name(format!("'{}' is not allowed as a class variable name", vm.symbols.text(name)), given, class))
}

#[method(Module, "class_variable_get")]
fn get(vm: &mut Vm, this: Class, name: Value) -> Result<Value> {
    variable_name(vm, this, name).and_then(|name| vm.class_variable(this, name))
}

#[method(Module, "class_variable_set")]
fn set(vm: &mut Vm, this: Class, name: Value, value: Value) -> Result<Value> {
    variable_name(vm, this, name).and_then(|name| vm.set_class_variable(this, name, value)).and(Ok(value))
}

#[method(Module, "class_variable_defined?")]
fn is_defined(vm: &mut Vm, this: Class, name: Value) -> Result<bool> {
    variable_name(vm, this, name).map(|name| vm.class_variable_owner(this, name).is_some())
}

#[method(Module, "class_variables")]
fn names(vm: &mut Vm, this: Class, Opt(inherited): Opt<bool>) -> Array {
    let mut variables = Table::<Value>::default();
    for scope in vm.class_variable_scopes(this).take(if inherited == Some(false) { 1 } else { usize::MAX }) {
        variables.extend(scope.class_variables.borrow().iter());
    }
    vm.array_from(variables.into_keys())
}

#[method(Module, "remove_class_variable")]
fn remove(vm: &mut Vm, this: Class, name: Value) -> Result<Value> {
    let name = variable_name(vm, this, name)?;
    vm.check_frozen(this)?;
    let removed = this.class_variables.borrow_mut().shift_remove(&name);
    removed.ok_or_else(|| {
        let (text, class) = (vm.symbols.text(name), this.describe(vm));
        let message = match vm.class_variable_owner(this, name) {
            Some(_) => format!("cannot remove {text} for {class}"),
            None => format!("class variable {text} not defined for {class}"),
        };
        Error::name(message, name, this)
    })
}
