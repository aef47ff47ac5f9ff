//! Instance variables by name.

use crate::builtins::module::is_identifier;
use crate::builtins::prelude::*;

#[inline]
fn variable_name(vm: &mut Vm, owner: Value, given: Value) -> Result<Symbol> {
    let name = vm.convert(given)?;
    if vm.symbols.bytes(name).strip_prefix(b"@").is_some_and(is_identifier) {
        return Ok(name);
    }
    Err(Error::name(format!("'{}' is not allowed as an instance variable name", vm.symbols.text(name)), given, owner))
}

#[method(Kernel, "instance_variables", allocates)]
fn names(heap: &Heap, this: Value) -> Array {
    heap.array_from(heap.ivar_names(this))
}

#[method(Kernel, "instance_variable_get")]
fn get(vm: &mut Vm, this: Value, name: Value) -> Result<Option<Value>> {
    variable_name(vm, this, name).map(|name| vm.ivar(this, name))
}

#[method(Kernel, "instance_variable_defined?")]
fn is_defined(vm: &mut Vm, this: Value, name: Value) -> Result<bool> {
    get(vm, this, name).map(|value| value.is_some())
}

#[method(Kernel, "instance_variable_set")]
fn set(vm: &mut Vm, this: Value, name: Value, value: Value) -> Result<Value> {
    let name = variable_name(vm, this, name)?;
    vm.check_frozen(this)?;
    crate::builtins::string::thaw(vm, this)?;
    vm.set_ivar(this, name, value);
    Ok(value)
}

#[method(Kernel, "remove_instance_variable")]
fn remove(vm: &mut Vm, this: Value, name: Value) -> Result<Value> {
    let name = variable_name(vm, this, name)?;
    vm.check_frozen(this)?;
    vm.remove_ivar(this, name).ok_or_else(|| {
        let message = format!("instance variable {} not defined for {}", vm.symbols.text(name), vm.default_to_s(this));
        Error::name(message, name, this)
    })
}
