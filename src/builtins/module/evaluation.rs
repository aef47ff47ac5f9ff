//! `class_eval`, `instance_eval` and their like.

use crate::builtins::prelude::*;
use crate::vm::Definee;

/// Runs a block as the body of a class.
pub(super) fn run_body(vm: &mut Vm, class: Class, body: Proc) -> Result<Value> {
    vm.call_proc_as(body, class, Definee::Class(class), Args::new(&[class.value()]))
}

fn evaluate(vm: &mut Vm, this: Value, definee: Definee, arguments: Args) -> Result<Value> {
    let count = arguments.values.len();
    let (source, place) = match (arguments.block, arguments.values) {
        (Some(block), []) => return vm.call_proc_as(block, this, definee, Args::new(&[this])),
        (Some(_), _) => return Err(Error::arity(count, 0, Some(0))),
        (None, [source, place @ ..]) if count <= 3 => (vm.convert(*source)?, place),
        (None, _) => return Err(Error::arity(count, 1, Some(3))),
    };
    let line = place.get(1).map(|&line| vm.convert(line)).transpose()?;
    let path = vm.convert(place.first().copied().into())?;
    let (path, line) = crate::builtins::binding::eval_position(vm, path, line)?;
    let class = match definee {
        Definee::Class(class) => class,
        Definee::Singleton if let Some(singleton) = vm.existing_singleton_class(this) => singleton,
        Definee::Singleton => {
            let made = vm.singleton_class(this).inspect(|&made| vm.set_ivar(made, sym!("is_for_eval"), true));
            made.unwrap_or_else(|_| vm.class_of(this))
        }
    };
    vm.eval_in_class(source, class, this, &path, line)
}

#[method(BasicObject, "instance_eval", frame)]
fn instance_eval(vm: &mut Vm, this: Value, arguments: Args) -> Result<Value> {
    evaluate(vm, this, Definee::Singleton, arguments)
}

#[method(Module, "class_eval" | "module_eval", frame)]
fn module_eval(vm: &mut Vm, this: Class, arguments: Args) -> Result<Value> {
    evaluate(vm, this.value(), Definee::Class(this), arguments)
}

#[method(Module, "class_exec" | "module_exec")]
fn module_exec(vm: &mut Vm, this: Class, arguments: Args) -> Result<Value> {
    let block = arguments.block.ok_or_else(Error::no_block)?;
    vm.call_proc_as(block, this, Definee::Class(this), arguments.with_block(None))
}
