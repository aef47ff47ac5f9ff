//! Module and Class.

mod class;
mod class_variables;
mod constants;
mod copying;
mod definition;
mod evaluation;
mod listing;
mod mixins;
mod naming;

pub use class::finish_subclass;
pub use copying::{adopt_method, copy_module, copy_singleton_class};
pub use definition::{change_visibility, define_with_callable, writer_name};
pub use naming::{is_constant_name, is_identifier};

use crate::builtins::prelude::*;
use crate::object::ClassRole;
use std::cmp::Ordering;

crate::core_source!("classes.rb");

/// A module that reflection never shows. Its methods seem to belong to `owner`.
pub fn stand_in_module(heap: &Heap, owner: Class) -> Class {
    let module = heap.new_module();
    module.name.set(owner.name.get());
    module.has_permanent_name.set(true);
    heap.set_ivar(module, sym!("stands_for"), owner);
    module
}

/// The class itself, unless it is a stand-in.
pub fn visible_owner(heap: &Heap, class: Class) -> Class {
    heap.ivar(class, sym!("stands_for")).and_then(Value::cast).unwrap_or(class)
}

fn visible_ancestors(heap: &Heap, class: Class) -> impl Iterator<Item = Class> {
    class.ancestors().filter(|&ancestor| visible_owner(heap, ancestor) == ancestor)
}

#[allocator(Module)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(heap.blank_class(ClassRole::Module, class.id).value())
}

#[method(Module, "initialize", private)]
fn initialize(vm: &mut Vm, this: Class, Block(body): Block) -> Result<()> {
    body.map(|body| evaluation::run_body(vm, this, body)).transpose().map(drop)
}

#[method(Module, "included", private, pure)]
#[method(Module, "prepended", private, pure)]
#[method(Module, "extended", private, pure)]
#[method(Module, "method_added", private, pure)]
#[method(Module, "method_removed", private, pure)]
#[method(Module, "method_undefined", private, pure)]
#[method(Module, "const_added", private, pure)]
#[method(Class, "inherited", private, pure)]
fn ignore_hook(_: Value, _: Value) {}

#[method(Module, "===", reads)]
fn has_instance(heap: &Heap, this: Class, value: Value) -> bool {
    heap.is_a(value, this)
}

#[method(Module, "==", pure)]
fn is_same(this: Value, other: Value) -> bool {
    this == other
}

#[method(Module, "<=>", reads)]
fn compare(this: Class, other: Value) -> Option<Ordering> {
    match other.cast::<Class>()? {
        other if other == this => Some(Ordering::Equal),
        other if this.inherits_from(other) => Some(Ordering::Less),
        other => other.inherits_from(this).then_some(Ordering::Greater),
    }
}

macro_rules! relations {
    ($($test:ident: $name:literal;)*) => {$(
        #[method(Module, $name, allocates)]
        fn $test(this: Class, other: Value) -> Result<Option<bool>> {
            other.cast::<Class>().ok_or_else(|| Error::type_error("compared with non class/module"))?;
            Ok(compare(this, other).map(Ordering::$test))
        }
    )*};
}

relations! {
    is_lt: "<";
    is_le: "<=";
    is_gt: ">";
    is_ge: ">=";
}

#[method(Module, "singleton_class?", reads)]
fn is_singleton(this: Class) -> bool {
    this.is_singleton()
}

#[method(Module, "ancestors", allocates)]
fn ancestors(heap: &Heap, this: Class) -> Array {
    heap.array_from(visible_ancestors(heap, this))
}

#[method(Module, "included_modules", allocates)]
fn included_modules(heap: &Heap, this: Class) -> Array {
    heap.array_from(visible_ancestors(heap, this).filter(|&ancestor| ancestor.is_module() && ancestor != this))
}

#[method(Module, "nesting", singleton, frame)]
fn nesting(vm: &mut Vm, _: Value) -> Array {
    let scopes = vm.caller_cref().into_iter().flat_map(|cref| cref.lexical());
    vm.array_from(scopes.filter(|scope| scope.parent.is_some()).map(|scope| scope.class))
}
