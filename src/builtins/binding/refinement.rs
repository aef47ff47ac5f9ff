//! `refine`, `using` and the Refinement class. `vm::refinements` has the look-up.

use crate::builtins::prelude::*;
use crate::iseq::IseqKind;
use crate::object::{Body, ClassRole, Visibility};
use crate::vm::{Definee, MethodContext, Refinements, Role};

/// The refinements that a module has defined, oldest first.
fn own_refinements(heap: &Heap, module: Class) -> Option<Array> {
    heap.ivar(module, sym!("refinements"))?.cast()
}

fn module_argument(heap: &Heap, value: Value) -> Result<Class> {
    value.cast::<Class>().filter(|class| class.is_module()).ok_or_else(|| heap.wrong_type(value, "Module"))
}

#[method(Module, "refine", private)]
fn refine(vm: &mut Vm, this: Class, target: Value, Block(block): Block) -> Result<Class> {
    let block = block.ok_or_else(|| Error::argument("no block given"))?;
    let target = target.cast::<Class>().ok_or_else(|| vm.wrong_type(target, "Class or Module"))?;
    if !matches!(block.code().role, Role::Block) {
        return Err(Error::argument("can't pass a Proc as a block to Module#refine"));
    }
    vm.has_refinements = true;
    let all = own_refinements(vm, this).unwrap_or_else(|| vm.array(&[]));
    vm.set_ivar(this, sym!("refinements"), all);
    let known = all.iter().filter_map(Value::cast::<Class>).find(|&known| vm.refined_class(known) == Some(target));
    let refinement = known.unwrap_or_else(|| {
        let refinement = vm.blank_class(ClassRole::Module, vm.core_class(sym!("Refinement")).id);
        vm.set_ivar(refinement, sym!("refined_class"), target);
        vm.set_ivar(refinement, sym!("refiner"), this);
        all.push(vm, refinement);
        refinement
    });
    // The block sees all of its module's refinements, later ones too, because it shares their Array.
    let active = Refinements::new(vm, all, this, block.code().refinements.get());
    vm.call_proc_as(block.refined(vm, active), refinement, Definee::Class(refinement), Args::new(&[]))?;
    Ok(refinement)
}

#[method(Module, "refinements", allocates)]
fn refinements(heap: &Heap, this: Class) -> Array {
    heap.array_from(own_refinements(heap, this).into_iter().flat_map(Array::iter))
}

fn activate(vm: &mut Vm, module: Value) -> Result<()> {
    let module = module_argument(vm, module)?;
    if vm.refined_class(module).is_some() {
        return Err(Error::argument("refinement module is not allowed"));
    }
    let Some(code) = vm.caller_code() else { return Ok(()) };
    let mut active = code.refinements.get();
    for ancestor in module.ancestors().collect::<Vec<_>>().into_iter().rev() {
        if let Some(all) = own_refinements(vm, ancestor) {
            active = Some(Refinements::new(vm, all.copy(vm), ancestor, active));
        }
    }
    code.activate(vm, active);
    Ok(())
}

#[method(Module, "using", private, frame)]
fn module_using(vm: &mut Vm, this: Class, module: Value) -> Result<Class> {
    let Some(frame) = vm.caller_frame().filter(|frame| frame.this == this.value()) else {
        return Err(Error::runtime("Module#using is not called on self"));
    };
    if frame.code.iseq.kind == IseqKind::Method {
        return Err(Error::runtime("Module#using is not permitted in methods"));
    }
    if frame.code.iseq.kind == IseqKind::Block && frame.definee().is_nil() {
        return Err(Error::runtime("Module#using is not permitted in blocks"));
    }
    activate(vm, module).and(Ok(this))
}

#[initializer(Refinement)]
fn give_using_to_main(vm: &mut Vm, _: Class) -> Result<()> {
    let singleton = vm.singleton_class(vm.main_object)?;
    if let Some(using) = vm.remove_method(vm.core_class(sym!("Kernel")), sym!("using")) {
        vm.add_method(singleton, crate::object::Method { owner: singleton, ..(*using).clone() });
    }
    Ok(())
}

#[method(Kernel, "using", private, frame)]
fn main_using(vm: &mut Vm, this: Value, module: Value) -> Result<Value> {
    let is_top = |code: Gc<crate::vm::Code>| {
        code.scopes().all(|code| matches!(code.iseq.kind, IseqKind::Main | IseqKind::Top | IseqKind::Eval))
    };
    if !vm.caller_code().is_some_and(is_top) {
        return Err(Error::runtime("main.using is permitted only at toplevel"));
    }
    activate(vm, module).and(Ok(this))
}

fn active_in_caller(vm: &Vm) -> impl Iterator<Item = Gc<Refinements>> + use<> {
    std::iter::successors(vm.caller_code().and_then(|code| code.refinements.get()), |active| active.earlier)
}

#[method(Module, "used_modules", singleton, frame)]
fn used_modules(vm: &mut Vm, _: Value) -> Array {
    let mut seen = foldhash::HashSet::default();
    vm.array_from(active_in_caller(vm).map(|active| active.module).filter(|&module| seen.insert(module)))
}

#[method(Module, "used_refinements", singleton, frame)]
fn used_refinements(vm: &mut Vm, _: Value) -> Array {
    let mut seen = foldhash::HashSet::default();
    vm.array_from(active_in_caller(vm).flat_map(|active| active.refinements.iter()).filter(|&known| seen.insert(known)))
}

#[method(Refinement, "target", reads)]
fn target(heap: &Heap, this: Class) -> Option<Class> {
    heap.refined_class(this)
}

#[method(Refinement, "to_s" | "inspect")]
fn describe(vm: &mut Vm, this: Class) -> Result<String> {
    let (Some(target), Some(refiner), None) = (vm.refined_class(this), vm.ivar(this, sym!("refiner")), this.name.get())
    else {
        return Ok(this.describe(vm));
    };
    Ok(format!("#<refinement:{}@{}>", vm.inspect_text(target)?, vm.inspect_text(refiner)?))
}

/// Copies methods, so that their code sees the refinements that are active where this is called.
#[method(Refinement, "import_methods", private, frame)]
fn import_methods(vm: &mut Vm, this: Class, Rest(modules): Rest) -> Result<Class> {
    for &module in modules {
        let module = module_argument(vm, module)?;
        if module.ancestors().count() > 1 {
            let name = module.describe(vm);
            vm.warn(format!("{name} has ancestors, but Refinement#import_methods doesn't import their methods"))?;
        }
    }
    let active = vm.caller_code().and_then(|code| code.refinements.get());
    for module in modules.iter().filter_map(|module| module.cast::<Class>()) {
        for name in module.method_names() {
            let (code, visibility): (_, Visibility) = match module
                .own_method(name)
                .map(|method| (method.body.get(), method.visibility))
            {
                Some((Body::Code(code), visibility)) if !code.is_core && code.parent.is_none() => (code, visibility),
                _ => {
                    let method = format!("{}#{}", module.describe(vm), vm.symbols.text(name));
                    return Err(Error::argument(format!(
                        "Can't import method which is not defined with Ruby code: {method}"
                    )));
                }
            };
            let code = code.as_method(vm, MethodContext::new(this, name), None);
            code.activate(vm, active);
            vm.define_method(this, name, Body::Code(code), visibility)?;
        }
    }
    Ok(this)
}
