//! `dup` and `clone`.

use crate::builtins::module;
use crate::builtins::prelude::*;

fn is_its_own_copy(value: Value) -> bool {
    matches!(value.kind(), None | Some(Kind::Float | Kind::Bignum))
}

/// A copy that has the original's instance variables, and is ready for `initialize_copy`.
fn blank_copy(vm: &mut Vm, original: Value) -> Result<Value> {
    let class = vm.class_of(original);
    let copy = if let Some(closure) = original.cast::<Proc>() {
        closure.copy(vm, class).value()
    } else if let Some(method) = crate::builtins::proc::copy_method_object(vm, original) {
        method
    } else if let Some(binding) = crate::builtins::binding::copy_binding(vm, original) {
        binding
    } else if let Some(original) = original.cast::<Class>() {
        module::copy_module(vm, original)?.value()
    } else {
        vm.allocate_instance(class)?
    };
    vm.copy_ivars(original, copy);
    if vm.finalize_hook.is_some() {
        crate::builtins::gc::finalizers::copy_finalizers(vm, original, copy);
    }
    Ok(copy)
}

/// A plain String, Array or Hash, whose copying no program has changed.
#[inline]
fn plain_copy(heap: &Heap, original: Value) -> Option<Value> {
    let class = original.class_id();
    let is_plain = matches!(class, ClassId::STRING | ClassId::ARRAY | ClassId::HASH)
        && heap.ivar_holder(original).is_none()
        && heap.is_builtin(class, sym!("initialize_dup"))
        && heap.is_builtin(class, sym!("initialize_copy"));
    match is_plain.then(|| original.unpack())? {
        Unpacked::String(string) => Some(string.copy(heap).value()),
        Unpacked::Array(array) => Some(array.subarray(heap, 0..array.len()).value()),
        Unpacked::Hash(hash) if hash.default_proc().is_none() && hash.default_value().is_nil() => {
            Some(hash.copy(heap).value())
        }
        _ => None,
    }
}

#[method(Kernel, "dup")]
#[method(Proc, "dup")]
fn dup(vm: &mut Vm, this: Value) -> Result<Value> {
    if is_its_own_copy(this) {
        return Ok(this);
    }
    if let Some(copy) = plain_copy(vm, this) {
        return Ok(copy);
    }
    let copy = blank_copy(vm, this)?;
    vm.call(copy, sym!("initialize_dup"), &[this])?;
    Ok(copy)
}

fn freeze_option(vm: &mut Vm, keywords: &Keywords) -> Result<Option<bool>> {
    match keywords.only(vm, [sym!("freeze")])? {
        [None | Some(Value::NIL)] => Ok(None),
        [Some(choice @ (Value::TRUE | Value::FALSE))] => Ok(Some(choice.is_truthy())),
        [Some(other)] => Err(Error::argument(format!("unexpected value for freeze: {}", vm.class_name(other)))),
    }
}

#[method(Kernel, "clone")]
#[method(Proc, "clone")]
fn clone(vm: &mut Vm, this: Value, keywords: Keywords) -> Result<Value> {
    let freeze = freeze_option(vm, &keywords)?;
    clone_object(vm, this, freeze)
}

/// `Kernel#clone`
pub fn clone_object(vm: &mut Vm, original: Value, freeze: Option<bool>) -> Result<Value> {
    if is_its_own_copy(original) {
        let refusal = || Error::argument(format!("can't unfreeze {}", vm.class_name(original)));
        return if freeze == Some(false) { Err(refusal()) } else { Ok(original) };
    }
    let copy = blank_copy(vm, original)?;
    if !original.is::<Class>() {
        module::copy_singleton_class(vm, original, copy)?;
    }
    if let Some(freeze) = freeze {
        let keywords = vm.hash();
        keywords.set_symbol(vm, sym!("freeze"), freeze.into());
        let arguments = Args { values: &[original, keywords.value()], keywords: true, block: None };
        vm.call_with(copy, sym!("initialize_clone"), arguments)?;
    } else {
        vm.call(copy, sym!("initialize_clone"), &[original])?;
    }
    if freeze.is_none() {
        crate::builtins::string::copy_chill(original, copy);
    }
    if freeze.unwrap_or_else(|| original.is_frozen()) {
        vm.freeze(copy);
    }
    Ok(copy)
}

#[method(Kernel, "initialize_copy", private, allocates)]
pub fn initialize_copy(heap: &Heap, this: Value, original: Value) -> Result<Value> {
    if this != original {
        heap.check_frozen(this)?;
        if this.kind() != original.kind() || heap.class_of(this) != heap.class_of(original) {
            return Err(Error::type_error("initialize_copy should take same class object"));
        }
    }
    Ok(this)
}

#[method(Kernel, "initialize_dup", private)]
fn initialize_dup(vm: &mut Vm, this: Value, original: Value) -> Result<Value> {
    vm.call(this, sym!("initialize_copy"), &[original]).and(Ok(this))
}

#[method(Kernel, "initialize_clone", private)]
fn initialize_clone(vm: &mut Vm, this: Value, original: Value, keywords: Keywords) -> Result<Value> {
    freeze_option(vm, &keywords)?;
    initialize_dup(vm, this, original)
}
