//! `include`, `prepend` and `extend`.

use crate::builtins::prelude::*;

fn module_argument(heap: &Heap, value: Value) -> Result<Class> {
    let wrong = || Error::type_error(format!("wrong argument type {} (expected Module)", heap.describe_operand(value)));
    value.cast::<Class>().filter(|module| module.is_module()).ok_or_else(wrong)
}

/// Calls two hooks of each module, the last module first.
fn mix_in(vm: &mut Vm, target: Value, modules: &[Value], verb: &str, hooks: [Symbol; 2]) -> Result<Value> {
    if modules.is_empty() {
        return Err(Error::arity(0, 1, None));
    }
    for &module in modules {
        module_argument(vm, module)?;
        if vm.find_core_class(sym!("Refinement")).is_some_and(|refinement| vm.is_a(module, refinement)) {
            return Err(Error::type_error(format!("Cannot {verb} refinement")));
        }
    }
    for &module in modules.iter().rev() {
        hooks.iter().try_for_each(|&hook| vm.call(module, hook, &[target]).map(drop))?;
    }
    Ok(target)
}

#[method(Module, "include")]
fn include(vm: &mut Vm, this: Value, Rest(modules): Rest) -> Result<Value> {
    mix_in(vm, this, modules, "include", [sym!("append_features"), sym!("included")])
}

#[method(Module, "prepend")]
fn prepend(vm: &mut Vm, this: Value, Rest(modules): Rest) -> Result<Value> {
    mix_in(vm, this, modules, "prepend", [sym!("prepend_features"), sym!("prepended")])
}

#[method(Kernel, "extend")]
fn extend(vm: &mut Vm, this: Value, Rest(modules): Rest) -> Result<Value> {
    mix_in(vm, this, modules, "extend object with", [sym!("extend_object"), sym!("extended")])
}

#[method(Module, "append_features", private)]
fn append_features(vm: &mut Vm, this: Value, target: Class) -> Result<Value> {
    vm.check_modifiable(target)?;
    vm.include_module(target, module_argument(vm, this)?).and(Ok(this))
}

#[method(Module, "prepend_features", private)]
fn prepend_features(vm: &mut Vm, this: Value, target: Class) -> Result<Value> {
    vm.check_modifiable(target)?;
    vm.prepend_module(target, module_argument(vm, this)?).and(Ok(this))
}

#[method(Module, "extend_object", private, leaf)]
fn extend_object(heap: &Heap, this: Value, object: Value) -> Result<Value> {
    let singleton = heap.singleton_class(object)?;
    if object.cell().is_some() {
        heap.check_frozen(object)?;
    }
    heap.include_module(singleton, module_argument(heap, this)?).and(Ok(object))
}

#[method(Module, "include?", allocates)]
fn includes(heap: &Heap, this: Class, module: Value) -> Result<bool> {
    module_argument(heap, module).map(|module| module != this && this.inherits_from(module))
}
