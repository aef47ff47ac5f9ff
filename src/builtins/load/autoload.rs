//! Constants that `require` a file when they are first used.

use super::features::{Extension, Feature};
use super::paths::{path_argument, search_folders};
use crate::builtins::module::is_constant_name;
use crate::builtins::prelude::*;
use crate::object::{Constant, ConstantValue};
use crate::vm::Lookup;

#[method(Module, "autoload")]
fn register(vm: &mut Vm, this: Class, name: Symbol, path: Value) -> Result<()> {
    let path = path_argument(vm, path)?;
    if !is_constant_name(vm, name) {
        return Err(Error::name(format!("autoload must be constant name: {}", vm.symbols.text(name)), name, this));
    }
    if path.is_empty() {
        return Err(Error::argument("empty file name"));
    }
    vm.check_frozen(this)?;
    if this.own_constant(name).is_none_or(|constant| constant.get().is_none() && constant.loader.is_none()) {
        let constant = Constant::new(ConstantValue::Autoload(path.frozen(vm)));
        vm.put_constant(this, name, Constant { location: vm.caller_location(), ..constant });
        vm.call(this, sym!("const_added"), &[name.value()])?;
    }
    Ok(())
}

/// Whether the file has yet to be loaded, as this thread sees it.
fn is_pending(vm: &mut Vm, path: Str) -> Result<bool> {
    let (feature, folders) = (Feature::new(vm, path)?, search_folders(vm)?);
    let is_installed_library = matches!(feature.stem(), b"rubygems" | b"did_you_mean");
    if is_installed_library && feature.find(Extension::Ruby, &folders).is_none() && !super::installed::exists(vm) {
        return Ok(false);
    }
    let is_loading_here = feature.loading_thread(vm, &folders) == Some(super::current_thread(vm));
    Ok(!is_loading_here && feature.loaded_as(vm, &folders).is_none())
}

/// The file that using this constant would load.
#[method(Module, "__pending_autoload", private)]
pub fn pending_autoload(vm: &mut Vm, this: Class, name: Symbol) -> Result<Option<Str>> {
    let Some(Constant { value: ConstantValue::Autoload(path), loader, .. }) = this.own_constant(name) else {
        return Ok(None);
    };
    Ok((loader != Some(super::current_thread(vm)) && is_pending(vm, path)?).then_some(path))
}

#[method(Module, "__autoload", private)]
fn load(vm: &mut Vm, this: Class, name: Symbol, path: Value) -> Result<bool> {
    if pending_autoload(vm, this, name)?.is_none() {
        return Ok(false);
    }
    let set_loader = |vm: &Vm, loader| {
        this.own_constant(name).inspect(|&constant| vm.put_constant(this, name, Constant { loader, ..constant }));
    };
    set_loader(vm, Some(super::current_thread(vm)));
    let result = vm.call(vm.main_object, sym!("require"), &[path]);
    set_loader(vm, None);
    result?;
    if this.own_constant(name).is_some_and(|constant| constant.get().is_none()) {
        vm.remove_constant(this, name);
        let scope = if this == vm.object_class() { String::new() } else { this.describe(vm) + "::" };
        let path = vm.to_s(path)?.text(vm);
        vm.warn_verbose(format!("Expected {path} to define {scope}{} but it didn't", vm.symbols.text(name)))?;
    }
    Ok(true)
}

#[method(Module, "autoload?")]
fn registered_path(vm: &mut Vm, this: Class, name: Symbol, Opt(inherited): Opt<bool>) -> Result<Option<Str>> {
    let lookup = if inherited == Some(false) { Lookup::empty() } else { Lookup::ANCESTORS | Lookup::OBJECT };
    let owner =
        vm.constant_entry(this, name, lookup).map(|(owner, _)| owner).filter(|&owner| this.inherits_from(owner));
    owner.map_or(Ok(None), |owner| pending_autoload(vm, owner, name))
}

fn caller_class(vm: &Vm) -> Class {
    vm.caller_cref().map_or_else(|| vm.object_class(), |cref| cref.class.real())
}

#[method(Kernel, "autoload", module_function, frame)]
fn register_here(vm: &mut Vm, _: Value, name: Symbol, path: Value) -> Result<()> {
    register(vm, caller_class(vm), name, path)
}

#[method(Kernel, "autoload?", module_function, frame)]
fn registered_path_here(vm: &mut Vm, _: Value, name: Symbol, inherited: Opt<bool>) -> Result<Option<Str>> {
    registered_path(vm, caller_class(vm), name, inherited)
}

/// CRuby has these at start-up.
#[initializer(Object)]
fn register_libraries(vm: &mut Vm, object: Class) -> Result<()> {
    for (name, feature) in [
        (sym!("RbConfig"), "rbconfig"),
        (sym!("Gem"), "rubygems"),
        (sym!("DidYouMean"), "did_you_mean"),
        (sym!("Monitor"), "monitor"),
        (sym!("Pathname"), "pathname.rb"),
    ] {
        vm.put_constant(object, name, Constant::new(ConstantValue::Autoload(vm.ascii(feature).frozen(vm))));
    }
    Ok(())
}
