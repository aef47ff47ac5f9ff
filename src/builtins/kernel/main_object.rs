//! The object that is `self` at the top level. Its methods act on `Object`.

use crate::builtins::module::{adopt_method, change_visibility, define_with_callable};
use crate::builtins::prelude::*;
use crate::object::Visibility;
use crate::vm::DefaultVisibility;

#[initializer(Kernel)]
fn define_methods(vm: &mut Vm, kernel: Class) -> Result<()> {
    let singleton = vm.singleton_class(vm.main_object)?;
    let methods = [
        (sym!("__main_to_s"), sym!("to_s")),
        (sym!("__main_to_s"), sym!("inspect")),
        (sym!("__main_public"), sym!("public")),
        (sym!("__main_private"), sym!("private")),
        (sym!("__main_include"), sym!("include")),
        (sym!("__main_define_method"), sym!("define_method")),
        (sym!("__main_ruby2_keywords"), sym!("ruby2_keywords")),
    ];
    methods.into_iter().for_each(|(source, name)| adopt_method(vm, kernel, source, singleton, name));
    Ok(())
}

/// `Object`, or in a file that `load` has wrapped, the module around it.
fn top_module(vm: &Vm, this: Value) -> Class {
    vm.ivar(this, sym!("wrapper")).and_then(Value::cast).unwrap_or_else(|| vm.object_class())
}

#[method(Kernel, "__main_to_s", allocates)]
fn to_s(heap: &Heap, _: Value) -> Str {
    heap.ascii("main")
}

#[method(Kernel, "__main_public", private, frame)]
fn public(vm: &mut Vm, this: Value, Rest(names): Rest) -> Result<Value> {
    change_visibility(vm, top_module(vm, this), names, DefaultVisibility::Public)
}

#[method(Kernel, "__main_private", private, frame)]
fn private(vm: &mut Vm, this: Value, Rest(names): Rest) -> Result<Value> {
    change_visibility(vm, top_module(vm, this), names, DefaultVisibility::Private)
}

#[method(Kernel, "__main_include", private)]
fn include(vm: &mut Vm, this: Value, Rest(modules): Rest) -> Result<Value> {
    if top_module(vm, this).is_module() {
        vm.warn_verbose("main.include in the wrapped load is effective only in the wrapper module")?;
    }
    vm.call(top_module(vm, this), sym!("include"), modules)
}

#[method(Kernel, "__main_define_method", private)]
fn define_method(vm: &mut Vm, this: Value, name: Symbol, Opt(body): Opt<Value>, Block(block): Block) -> Result<Symbol> {
    define_with_callable(vm, top_module(vm, this), name, body.or(block.map(Proc::value)), Visibility::Public)
}

#[method(Kernel, "__main_ruby2_keywords", private)]
fn ruby2_keywords(vm: &mut Vm, this: Value, Rest(names): Rest) -> Result<Value> {
    vm.call(top_module(vm, this), sym!("ruby2_keywords"), names)
}
