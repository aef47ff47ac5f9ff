//! BasicObject, Kernel, `nil`, `true`, `false` and the main object.

mod conversion;
mod copying;
mod literals;
mod main_object;
mod program;
mod variables;

pub use conversion::to_string;
pub use copying::{clone_object, initialize_copy};

use crate::builtins::prelude::*;

crate::core_source!("kernel.rb");

#[initializer(BasicObject)]
fn name_itself(vm: &mut Vm, class: Class) -> Result<()> {
    vm.define_constant(class, sym!("BasicObject"), class);
    Ok(())
}

#[method(BasicObject, "==" | "equal?", pure)]
#[method(Kernel, "eql?", pure)]
fn is_same(this: Value, other: Value) -> bool {
    this == other
}

#[method(BasicObject, "!", pure)]
fn not(this: bool) -> bool {
    !this
}

#[method(BasicObject, "__id__", leaf)]
#[method(Kernel, "object_id", leaf)]
pub fn object_id(heap: &Heap, this: Value) -> Value {
    match this {
        Value::NIL => Value::fixnum(4),
        Value::TRUE => Value::fixnum(20),
        Value::FALSE => Value::fixnum(0),
        _ if this.is_fixnum() => heap.int(this.bits() as i64),
        // Heap objects have multiples of 8.
        _ if this.is_immediate() => heap.int128(i128::from(this.bits()) << 2 | 2),
        _ => heap.int(heap.object_id(this)),
    }
}

#[method(BasicObject, "singleton_method_added", private, pure)]
#[method(BasicObject, "singleton_method_removed", private, pure)]
#[method(BasicObject, "singleton_method_undefined", private, pure)]
fn ignore_hook(_: Value, _: Value) {}

#[method(Kernel, "===")]
#[method(NilClass, "===")]
#[method(TrueClass, "===")]
#[method(FalseClass, "===")]
fn case_equals(vm: &mut Vm, this: Value, other: Value) -> Result<bool> {
    vm.equals(this, other)
}

#[method(Kernel, "<=>")]
fn compare(vm: &mut Vm, this: Value, other: Value) -> Result<Option<i64>> {
    Ok(vm.equals(this, other)?.then_some(0))
}

#[method(Kernel, "hash", reads)]
fn hash(heap: &Heap, this: Value) -> Value {
    let by_value = this.is_integer().then(|| heap.quick_hash(this)).flatten();
    Value::from_hash(by_value.unwrap_or_else(|| heap.identity_hash(this)))
}

#[method(Kernel, "nil?", pure)]
#[method(NilClass, "nil?", pure)]
fn is_nil(this: Value) -> bool {
    this.is_nil()
}

#[method(Kernel, "class", reads)]
fn class(heap: &Heap, this: Value) -> Class {
    heap.class_of(this)
}

#[method(Kernel, "singleton_class")]
fn singleton_class(vm: &mut Vm, this: Value) -> Result<Class> {
    crate::builtins::string::thaw(vm, this)?;
    vm.exposed_singleton_class(this)
}

fn class_argument(value: Value) -> Result<Class> {
    value.cast().ok_or_else(|| Error::type_error("class or module required"))
}

#[method(Kernel, "is_a?" | "kind_of?", allocates)]
fn is_a(heap: &Heap, this: Value, class: Value) -> Result<bool> {
    Ok(heap.is_a(this, class_argument(class)?))
}

#[method(Kernel, "instance_of?", allocates)]
fn is_instance_of(heap: &Heap, this: Value, class: Value) -> Result<bool> {
    Ok(heap.class_of(this) == class_argument(class)?)
}

#[method(Kernel, "freeze", leaf)]
#[method(Module, "freeze", leaf)]
fn freeze(heap: &Heap, this: Value) -> Value {
    heap.freeze(this);
    this
}

#[method(Kernel, "frozen?", reads)]
fn is_frozen(this: Value) -> bool {
    this.is_frozen()
}

#[method(Kernel, "respond_to?")]
fn responds_to(vm: &mut Vm, this: Value, name: Symbol, Opt(include_private): Opt<bool>) -> Result<bool> {
    if vm.has_refinements
        && let Some(method) = vm.find_method_for_caller(vm.dispatch_class(this), name)
        && method.visibility == crate::object::Visibility::Public
    {
        return Ok(!method.is_unavailable);
    }
    vm.responds_by_default(this, name, include_private == Some(true))
}

#[method(Kernel, "respond_to_missing?", private, pure)]
fn responds_to_missing(_: Value, _: Value, _: Value) -> bool {
    false
}

#[method(Kernel, "to_s", allocates)]
fn to_s(heap: &Heap, this: Value) -> String {
    heap.default_to_s(this)
}

#[method(Kernel, "instance_variables_to_inspect", private, pure)]
fn instance_variables_to_inspect(_: Value) {}

#[method(Kernel, "inspect")]
fn inspect(vm: &mut Vm, this: Value) -> Result<Str> {
    let (text, mut names) = (vm.utf8(&vm.default_to_s(this)), vm.ivar_names(this));
    if let Some(chosen) = vm.try_call(this, sym!("instance_variables_to_inspect"), &[])?.and_then(Value::non_nil) {
        let Some(chosen) = chosen.cast::<Array>() else {
            return Err(Error::type_error(format!(
                "Expected #instance_variables_to_inspect to return an Array or nil, but it returned {}",
                vm.class_name(chosen)
            )));
        };
        names.retain(|name| chosen.as_slice(vm).contains(&name.value()));
    }
    if names.is_empty() {
        return Ok(text);
    }
    text.truncate(text.len() - 1);
    vm.guard_recursion(sym!("inspect"), this, this, |vm, is_recursive| {
        if is_recursive {
            text.extend(vm, b" ...");
            return Ok(());
        }
        for (index, &name) in names.iter().enumerate() {
            text.extend(vm, format!("{} {}=", if index > 0 { "," } else { "" }, vm.symbols.text(name)).as_bytes());
            let value = vm.inspect(vm.ivar(this, name).unwrap_or_default())?;
            vm.append_string(text, value)?;
        }
        Ok(())
    })?;
    text.push(vm, b'>');
    Ok(text)
}
