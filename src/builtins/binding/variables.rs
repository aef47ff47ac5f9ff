//! Reflection on local variables.

use super::Binding;
use crate::builtins::prelude::*;
use crate::iseq::{Iseq, IseqKind, Local};
use crate::vm::{Env, Scope};

/// A local that its environment is known to have.
#[derive(Clone, Copy)]
struct Variable {
    env: Env,
    local: Local,
}

impl Variable {
    fn get(self) -> Value {
        // SAFETY: `local` was taken from the table of the environment's code.
        unsafe { self.env.get(self.local) }
    }

    fn set(self, heap: &Heap, value: Value) {
        // SAFETY: as in `get`.
        unsafe { self.env.set(heap, self.local, value) }
    }
}

fn is_numbered(name: &[u8]) -> bool {
    matches!(name, [b'_', b'1'..=b'9'])
}

fn is_local_name(heap: &Heap, name: Symbol) -> bool {
    let text = heap.symbols.text(name);
    text.chars().next().is_some_and(|first| !first.is_ascii_digit() && !first.is_uppercase())
        && text.chars().all(|letter| letter == '_' || letter.is_ascii_alphanumeric() || !letter.is_ascii())
}

/// Every named local in sight, innermost first.
fn variables(scope: Scope) -> impl Iterator<Item = (Symbol, Variable)> {
    let envs = std::iter::successors(Some(scope.env), |env| env.outer(crate::iseq::Level(1)));
    scope.code.scopes().zip(envs).flat_map(|(code, env)| {
        (0..code.iseq.locals.len())
            .filter_map(move |index| Some((code.iseq.locals[index]?, Variable { env, local: Local(index as u16) })))
    })
}

fn names(heap: &Heap, scope: Scope) -> Array {
    let mut seen = foldhash::HashSet::default();
    let is_listed =
        |&name: &Symbol| is_local_name(heap, name) && !is_numbered(heap.symbols.bytes(name)) && seen.insert(name);
    heap.array_from(variables(scope).map(|(name, _)| name).filter(is_listed))
}

fn find(vm: &mut Vm, binding: Gc<Binding>, name: Symbol) -> Result<Option<Variable>> {
    if !is_local_name(vm, name) {
        let message = format!("'{}' is not allowed as a local variable name", vm.symbols.text(name));
        return Err(Error::name(message, name, binding));
    }
    if is_numbered(vm.symbols.bytes(name)) {
        return Err(Error::name(
            format!("numbered parameter '{}' is not a local variable", vm.symbols.text(name)),
            name,
            binding,
        ));
    }
    Ok(variables(binding.scope(vm)?).find(|&(known, _)| known == name).map(|(_, variable)| variable))
}

fn undefined(vm: &mut Vm, what: &str, name: Symbol, binding: Gc<Binding>) -> Result<Value> {
    let shown = vm.inspect_text(binding)?;
    Err(Error::name(format!("{what} '{}' is not defined for {shown}", vm.symbols.text(name)), name, binding))
}

#[method(Kernel, "local_variables", module_function, frame)]
fn callers_names(vm: &mut Vm, _: Value) -> Result<Array> {
    vm.caller_scope().map(|scope| names(vm, scope))
}

#[method(Binding, "local_variables")]
fn local_variables(vm: &mut Vm, this: Gc<Binding>) -> Result<Array> {
    this.scope(vm).map(|scope| names(vm, scope))
}

#[method(Binding, "local_variable_defined?")]
fn is_defined(vm: &mut Vm, this: Gc<Binding>, name: Symbol) -> Result<bool> {
    Ok(find(vm, this, name)?.is_some())
}

#[method(Binding, "local_variable_get")]
fn get(vm: &mut Vm, this: Gc<Binding>, name: Symbol) -> Result<Value> {
    match find(vm, this, name)? {
        Some(variable) => Ok(variable.get()),
        None => undefined(vm, "local variable", name, this),
    }
}

#[method(Binding, "local_variable_set")]
fn set(vm: &mut Vm, this: Gc<Binding>, name: Symbol, value: Value) -> Result<Value> {
    vm.check_frozen(this)?;
    if find(vm, this, name)?.is_none() {
        let outer = this.scope(vm)?;
        this.scope.set(Some(vm.scope_with_local(outer, name)?));
    }
    find(vm, this, name)?.inspect(|variable| variable.set(vm, value));
    Ok(value)
}

pub(super) fn copy_all(vm: &mut Vm, from: Scope, to: Gc<Binding>) -> Result<()> {
    variables(from).try_for_each(|(name, variable)| set(vm, to, name, variable.get()).map(drop))
}

/// `it`, or `_1` and the others, of the innermost block.
fn implicit_parameters(heap: &Heap, scope: Scope) -> Vec<(Symbol, Variable)> {
    let envs = std::iter::successors(Some(scope.env), |env| env.outer(crate::iseq::Level(1)));
    let Some((code, env)) = scope.code.scopes().zip(envs).find(|(code, _)| code.iseq.kind != IseqKind::Eval) else {
        return Vec::new();
    };
    let Iseq { params, locals, .. } = &*code.iseq;
    let named = |index: u16| match locals[usize::from(index)] {
        None if params.is_it => Some(sym!("it")),
        name => name.filter(|&name| is_numbered(heap.symbols.bytes(name))),
    };
    (0..params.lead).filter_map(|index| Some((named(index)?, Variable { env, local: Local(index) }))).collect()
}

fn find_implicit(vm: &mut Vm, binding: Gc<Binding>, name: Symbol) -> Result<Option<Variable>> {
    if name != sym!("it") && !is_numbered(vm.symbols.bytes(name)) {
        return Err(Error::name(format!("'{}' is not an implicit parameter", vm.symbols.text(name)), name, binding));
    }
    let scope = binding.scope(vm)?;
    Ok(implicit_parameters(vm, scope).into_iter().find(|&(known, _)| known == name).map(|(_, variable)| variable))
}

#[method(Binding, "implicit_parameters")]
fn implicit_names(vm: &mut Vm, this: Gc<Binding>) -> Result<Array> {
    let scope = this.scope(vm)?;
    Ok(vm.array_from(implicit_parameters(vm, scope).into_iter().map(|(name, _)| name)))
}

#[method(Binding, "implicit_parameter_defined?")]
fn is_implicit_defined(vm: &mut Vm, this: Gc<Binding>, name: Symbol) -> Result<bool> {
    Ok(find_implicit(vm, this, name)?.is_some())
}

#[method(Binding, "implicit_parameter_get")]
fn get_implicit(vm: &mut Vm, this: Gc<Binding>, name: Symbol) -> Result<Value> {
    match find_implicit(vm, this, name)? {
        Some(variable) => Ok(variable.get()),
        None => undefined(vm, "implicit parameter", name, this),
    }
}
