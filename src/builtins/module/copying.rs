//! Copies of modules, of singleton classes and of single methods.

use crate::builtins::prelude::*;
use crate::object::{Body, Method};

/// The core library's method `source` of `class`, as a method `name` of `target`.
pub fn adopt_method(heap: &Heap, class: Class, source: Symbol, target: Class, name: Symbol) {
    if let Some(method) = heap.find_method(class, source) {
        heap.add_method(target, Method { name, owner: target, ..(*method).clone() });
    }
}

fn copy_tables(vm: &mut Vm, original: Class, copy: Class, moves: &[(Class, Class)]) -> Result<()> {
    vm.copy_mixins(original, copy);
    for method in original.method_names().into_iter().filter_map(|name| original.own_method(name)) {
        let body = match vm.body(method)? {
            Body::Code(code) => Body::Code(code.moved(vm, moves)),
            body => body,
        };
        vm.add_method(copy, Method { owner: copy, body: body.into(), ..(*method).clone() });
    }
    for name in original.constant_names() {
        original.own_constant(name).inspect(|&constant| vm.put_constant(copy, name, constant));
    }
    copy.class_variables.replace(original.class_variables.borrow().clone());
    copy.write_barrier(vm);
    Ok(())
}

pub fn copy_singleton_class(vm: &mut Vm, original: Value, copy: Value) -> Result<()> {
    let Some(source) = vm.existing_singleton_class(original) else { return Ok(()) };
    let target = vm.singleton_class(copy)?;
    let mut moves = vec![(source, target)];
    moves.extend(original.cast::<Class>().zip(copy.cast()));
    vm.copy_ivars(source.value(), target.value());
    copy_tables(vm, source, target, &moves)
}

/// Everything but its name and its instance variables.
pub fn copy_module(vm: &mut Vm, original: Class) -> Result<Class> {
    if original.is_singleton() {
        return Err(Error::type_error("can't copy singleton class"));
    }
    if original == vm.core_class(sym!("BasicObject")) {
        return Err(Error::type_error("can't copy the root class"));
    }
    let copy = vm.blank_class(original.role, vm.class_of(original).id);
    if let Some(superclass) = original.superclass.get() {
        vm.initialize_class(copy, Some(superclass));
    }
    copy.allocator.set(original.allocator.get());
    copy.members.set(original.members.get());
    copy_tables(vm, original, copy, &[(original, copy)])?;
    copy_singleton_class(vm, original.value(), copy.value()).and(Ok(copy))
}
