//! The running program: its current method, its global variables and its exit.

use crate::builtins::prelude::*;

#[method(Kernel, "__method__", module_function)]
fn method_name(vm: &mut Vm, _: Value) -> Option<Symbol> {
    Some(vm.caller_code()?.method?.name)
}

#[method(Kernel, "__callee__", module_function)]
fn callee_name(vm: &mut Vm, _: Value) -> Option<Symbol> {
    Some(vm.caller_code()?.method?.callee)
}

#[method(Kernel, "at_exit", module_function)]
fn at_exit(vm: &mut Vm, _: Value, Block(block): Block) -> Result<Proc> {
    let block = block.ok_or_else(|| Error::argument("called without a block"))?;
    vm.at_exit.push(block);
    Ok(block)
}

#[method(Kernel, "global_variables", module_function)]
fn global_variables(vm: &mut Vm, _: Value) -> Array {
    let groups = (1..=9).map(|group| vm.symbols.intern(&format!("${group}")));
    vm.array_from(vm.global_names().into_iter().chain(groups))
}

#[method(Kernel, "trace_var", module_function)]
fn trace_var(
    vm: &mut Vm,
    this: Value,
    name: Symbol,
    Opt(command): Opt<Value>,
    Block(block): Block,
) -> Result<Option<Array>> {
    let command = command.or(block.map(Proc::value));
    let command = command.ok_or_else(|| Error::argument("tried to create Proc object without a block"))?;
    if command.is_nil() {
        return untrace_var(vm, this, name, Opt(None));
    }
    let tracers = vm.global_tracers(name).unwrap_or_else(|| vm.array(&[]));
    tracers.push(vm, command);
    vm.set_global_tracers(name, Some(tracers));
    Ok(None)
}

#[method(Kernel, "untrace_var", module_function)]
fn untrace_var(vm: &mut Vm, _: Value, name: Symbol, Opt(command): Opt<Option<Value>>) -> Result<Option<Array>> {
    if !vm.global_names().contains(&name) {
        return Err(Error::name(format!("undefined global variable {}", vm.symbols.text(name)), name, Value::NIL));
    }
    let tracers = vm.global_tracers(name).into_iter().flat_map(Array::iter);
    let (removed, kept): (Vec<_>, Vec<_>) =
        tracers.partition(|&tracer| command.flatten().is_none_or(|command| command == tracer));
    vm.set_global_tracers(name, (!kept.is_empty()).then(|| vm.array(&kept)));
    Ok((command.flatten().is_none() || !removed.is_empty()).then(|| vm.array_from(removed.into_iter().rev())))
}
