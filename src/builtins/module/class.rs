//! What a class has and a module has not.

use crate::builtins::prelude::*;
use crate::object::ClassRole;

#[allocator(Class)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let blank = heap.blank_class(ClassRole::Class, class.id);
    blank
        .allocator
        .set(crate::object::Allocator::Custom(|_, _| Err(Error::type_error("can't instantiate uninitialized class"))));
    Ok(blank.value())
}

pub(super) fn is_initialized(heap: &Heap, class: Class) -> bool {
    class.superclass.get().is_some() || class == heap.core_class(sym!("BasicObject"))
}

#[method(Class, "initialize", private)]
fn initialize(vm: &mut Vm, this: Class, Opt(superclass): Opt<Value>, Block(body): Block) -> Result<Class> {
    if is_initialized(vm, this) {
        return Err(Error::type_error("already initialized class"));
    }
    let superclass = superclass.map_or(Ok(vm.object_class()), |superclass| vm.check_superclass(superclass))?;
    if !is_initialized(vm, superclass) {
        return Err(Error::type_error("can't inherit uninitialized class"));
    }
    vm.initialize_class(this, Some(superclass));
    finish_subclass(vm, this, body).and(Ok(this))
}

/// Tells the superclass of a new class, and runs its body.
pub fn finish_subclass(vm: &mut Vm, class: Class, body: Option<Proc>) -> Result<()> {
    vm.call(class.superclass.get(), sym!("inherited"), &[class.value()])?;
    body.map(|body| super::evaluation::run_body(vm, class, body)).transpose().map(drop)
}

#[method(Class, "superclass", allocates)]
fn superclass(heap: &Heap, this: Class) -> Result<Option<Class>> {
    if is_initialized(heap, this) { Ok(this.superclass.get()) } else { Err(Error::type_error("uninitialized class")) }
}

#[method(Class, "subclasses", allocates)]
fn subclasses(heap: &Heap, this: Class) -> Array {
    let descendants = this.direct_descendants(heap).into_iter().rev();
    heap.array_from(descendants.filter(|class| !class.is_singleton()))
}

#[method(Class, "attached_object", allocates)]
fn attached_object(heap: &Heap, this: Class) -> Result<Value> {
    this.attached.get().ok_or_else(|| Error::type_error(format!("'{}' is not a singleton class", this.describe(heap))))
}
