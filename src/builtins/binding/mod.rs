//! Binding and `eval`, and refinements: the built-ins that work on their caller's lexical scope.

mod refinement;
mod variables;

use crate::builtins::prelude::*;
use crate::object::SourceLocation;
use crate::vm::Scope;
use std::cell::Cell;

crate::core_source!("binding.rb");

pub struct Binding {
    /// It moves inwards when `eval` or `local_variable_set` adds a variable. `None` in `TOPLEVEL_BINDING` until there
    /// is a main program or a first use.
    scope: Cell<Option<Scope>>,
    location: SourceLocation,
}

impl Managed for Binding {
    const NAME: &'static str = "binding";

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.scope);
        tracer.visit(&self.location.path);
    }
}

impl Binding {
    pub fn of(heap: &Heap, scope: Option<Scope>, location: SourceLocation) -> Gc<Self> {
        Gc::new(heap, heap.core_class(sym!("Binding")), Self { scope: Cell::new(scope), location })
    }

    fn scope(&self, vm: &mut Vm) -> Result<Scope> {
        let scope = self.scope.get().map_or_else(|| vm.empty_scope(), Ok)?;
        self.scope.set(Some(scope));
        Ok(scope.exposed(vm))
    }
}

#[allocator(Binding)]
fn allocate(_: &Heap, _: Class) -> Result<Value> {
    Err(Error::type_error("allocator undefined for Binding"))
}

#[initializer(Binding)]
fn define_top_level(vm: &mut Vm, _: Class) -> Result<()> {
    let binding = Binding::of(vm, None, SourceLocation { path: vm.ascii("main").frozen(vm), line: 0 });
    vm.define_constant(vm.object_class(), sym!("TOPLEVEL_BINDING"), binding);
    Ok(())
}

/// Makes `TOPLEVEL_BINDING` the scope of the main program. It keeps any variables that libraries have given it.
pub fn set_top_level(vm: &mut Vm, scope: Scope) -> Result<()> {
    let binding = vm.find_constant(vm.object_class(), sym!("TOPLEVEL_BINDING"), crate::vm::Lookup::empty())?;
    let Some(binding) = binding.and_then(Value::cast::<Gc<Binding>>) else { return Ok(()) };
    binding.scope.replace(Some(scope)).map_or(Ok(()), |earlier| variables::copy_all(vm, earlier, binding))
}

#[method(Kernel, "binding", module_function, frame)]
fn binding(vm: &mut Vm, _: Value) -> Result<Gc<Binding>> {
    let location =
        vm.caller_location().ok_or_else(|| Error::runtime("Can't create Binding Object on top of Fiber."))?;
    let scope = vm.caller_scope()?;
    Ok(Binding::of(vm, Some(scope), location))
}

#[method(Proc, "binding")]
fn proc_binding(vm: &mut Vm, this: Proc) -> Result<Gc<Binding>> {
    let code = this.code();
    let scope = Scope::of_proc(vm, this).filter(|_| !code.is_core);
    let scope = scope.ok_or_else(|| Error::argument("Can't create Binding from C level Proc"))?;
    Ok(Binding::of(vm, Some(scope), SourceLocation { path: code.script.path, line: code.iseq.span.first_line }))
}

/// The path and the first line of evaluated code.
pub fn eval_position(vm: &mut Vm, path: Option<Str>, line: Option<i64>) -> Result<(Vec<u8>, i32)> {
    let path = match (path, vm.caller_location()) {
        (Some(path), _) => path.bytes(vm).to_vec(),
        (None, Some(here)) => [b"(eval at ", here.path.bytes(vm), format!(":{})", here.line).as_bytes()].concat(),
        (None, None) => b"(eval)".into(),
    };
    let line = line.unwrap_or(1);
    Ok((path, i32::try_from(line).map_err(|_| Error::range(format!("integer {line} too big to convert to 'int'")))?))
}

#[method(Kernel, "eval", module_function, frame)]
fn eval(
    vm: &mut Vm,
    this: Value,
    source: Str,
    Opt(binding): Opt<Option<Gc<Binding>>>,
    path: Opt<Option<Str>>,
    line: Opt<Option<i64>>,
) -> Result<Value> {
    if let Some(binding) = binding.flatten() {
        return binding_eval(vm, binding, source, path, line);
    }
    let ((path, line), outer) = (eval_position(vm, path.0.flatten(), line.0.flatten())?, vm.caller_scope()?);
    let scope = vm.eval_scope(Scope { this, ..outer }, source, &path, line)?;
    vm.run_in_scope(scope)
}

#[method(Binding, "eval")]
fn binding_eval(
    vm: &mut Vm,
    this: Gc<Binding>,
    source: Str,
    Opt(path): Opt<Option<Str>>,
    Opt(line): Opt<Option<i64>>,
) -> Result<Value> {
    let ((path, line), outer) = (eval_position(vm, path.flatten(), line.flatten())?, this.scope(vm)?);
    let scope = vm.eval_scope(outer, source, &path, line)?;
    if scope.code.iseq.locals.iter().any(Option::is_some) {
        this.scope.set(Some(scope));
    }
    let result = vm.run_in_scope(scope);
    // So that a `using` typed at a prompt lasts.
    if scope.code.refinements.get() != outer.code.refinements.get() {
        this.scope.set(Some(scope));
    }
    result
}

#[method(Binding, "receiver")]
fn receiver(vm: &mut Vm, this: Gc<Binding>) -> Result<Value> {
    Ok(this.scope(vm)?.this)
}

#[method(Binding, "source_location", allocates)]
fn source_location(heap: &Heap, this: Gc<Binding>) -> Array {
    heap.array(&[this.location.path.value(), Value::fixnum(this.location.line.into())])
}

/// For `dup` and `clone`. The copy shares the variables that exist now.
pub fn copy_binding(heap: &Heap, original: Value) -> Option<Value> {
    let original = original.cast::<Gc<Binding>>()?;
    Some(Binding::of(heap, original.scope.get(), original.location).value())
}
