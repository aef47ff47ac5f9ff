//! The globals and constants that say how the program was started.

use crate::builtins::prelude::*;
use crate::compile::Switches;
use std::cell::{Cell, OnceCell};

#[derive(Default)]
pub struct Program {
    pub switches: Cell<Switches>,
    name: Cell<Option<Str>>,
    arguments: OnceCell<Array>,
    is_debugging: Cell<Option<Value>>,
}

impl Trace for Program {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.name);
        tracer.visit(&self.arguments.get().copied());
        tracer.visit(&self.is_debugging);
    }
}

/// `ARGV`
pub fn arguments(heap: &Heap) -> Array {
    *heap.state::<Program>().arguments.get_or_init(|| heap.array(&[]))
}

fn has_switch(vm: &Vm, switch: Switches) -> Result<Value> {
    Ok(vm.state::<Program>().switches.get().contains(switch).into())
}

fn set_name(vm: &mut Vm, name: Value) -> Result<()> {
    let name = vm.convert::<Str>(name)?.copy(vm).frozen(vm);
    // The first name is the script's, which the process's title shows already.
    if vm.state::<Program>().name.replace(Some(name)).is_some() {
        vm.call(vm.core_class(sym!("Process")), sym!("setproctitle"), &[name.value()])?;
    } else {
        vm.set_ivar(vm.core_class(sym!("Process")), sym!("script_name"), name);
    }
    Ok(())
}

fn set_verbose(vm: &mut Vm, setting: Value) -> Result<()> {
    vm.verbose = if setting.is_truthy() { Value::TRUE } else { setting };
    Ok(())
}

fn warning_level(vm: &mut Vm) -> Result<Value> {
    Ok(Value::fixnum(i64::from(!vm.verbose.is_nil()) + i64::from(vm.verbose.is_truthy())))
}

fn is_debugging(vm: &mut Vm) -> Result<Value> {
    Ok(vm.state::<Program>().is_debugging.get().unwrap_or(Value::FALSE))
}

fn set_debugging(vm: &mut Vm, setting: Value) -> Result<()> {
    vm.state::<Program>().is_debugging.set(Some(setting.is_truthy().into()));
    Ok(())
}

#[initializer(Kernel)]
fn define_globals(vm: &mut Vm, _: Class) -> Result<()> {
    vm.define_constant(vm.object_class(), sym!("ARGV"), arguments(vm));
    vm.define_special_global(sym!("$*"), |vm| Ok(arguments(vm).value()), None);
    vm.define_special_global(sym!("$0"), |vm| Ok(vm.state::<Program>().name.get().into()), Some(set_name));
    vm.define_special_global(sym!("$VERBOSE"), |vm| Ok(vm.verbose), Some(set_verbose));
    vm.define_special_global(sym!("$DEBUG"), is_debugging, Some(set_debugging));
    vm.define_special_global(sym!("$-W"), warning_level, None);
    vm.define_special_global(sym!("$-a"), |vm| has_switch(vm, Switches::SPLIT), None);
    vm.define_special_global(sym!("$-l"), |vm| has_switch(vm, Switches::CHOMP), None);
    vm.define_special_global(sym!("$-p"), |vm| has_switch(vm, Switches::PRINT), None);
    vm.define_special_global(
        sym!("$="),
        |vm| vm.warn_deprecated("variable $= is no longer effective").and(Ok(Value::FALSE)),
        Some(|vm, _| vm.warn_deprecated("variable $= is no longer effective; ignored")),
    );
    vm.alias_global(sym!("$PROGRAM_NAME"), sym!("$0"));
    vm.alias_global(sym!("$-v"), sym!("$VERBOSE"));
    vm.alias_global(sym!("$-w"), sym!("$VERBOSE"));
    vm.alias_global(sym!("$-d"), sym!("$DEBUG"));
    Ok(())
}
