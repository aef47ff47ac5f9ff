//! Finalisers: called with an object's id at a safepoint after it has died, or at exit.

use crate::builtins::prelude::*;
use crate::builtins::proc::MethodObject;
use crate::heap::{Alarm, Liveness, Request};
use indexmap::IndexMap;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Copy)]
struct Actions {
    id: i64,
    callables: Array,
}

struct Finalizers {
    /// The keys are weak.
    watched: RefCell<IndexMap<Value, Actions, foldhash::fast::RandomState>>,
    due: RefCell<VecDeque<Actions>>,
    is_running: Cell<bool>,
    alarm: Arc<Alarm>,
}

impl Managed for Finalizers {
    const NAME: &'static str = "finalizers";
    const HAS_BARRIER: bool = true;
    const IS_WEAK: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        self.watched.borrow().values().chain(&*self.due.borrow()).for_each(|actions| tracer.visit(&actions.callables));
    }

    fn prune(&self, liveness: &Liveness) {
        let (mut watched, mut due) = (self.watched.borrow_mut(), self.due.borrow_mut());
        due.extend(watched.extract_if(.., |&object, _| !liveness.is_live(object)).map(|(_, actions)| actions));
        if !due.is_empty() {
            self.alarm.request(Request::FINALIZE);
        }
    }
}

/// Empty until the program defines a finaliser.
#[derive(Default)]
struct Registry(Cell<Option<Gc<Finalizers>>>);

impl Trace for Registry {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.0);
    }
}

fn existing(heap: &Heap) -> Option<Gc<Finalizers>> {
    heap.state::<Registry>().0.get()
}

fn set_up(vm: &mut Vm) -> Gc<Finalizers> {
    let (watched, due, is_running) = Default::default();
    let finalizers = Gc::hidden(vm, Finalizers { watched, due, is_running, alarm: vm.alarm.clone() });
    vm.state::<Registry>().0.set(Some(finalizers));
    vm.finalize_hook = Some(run_due);
    // Before the hooks that flush what they print.
    vm.exit_hooks.insert(0, run_all);
    finalizers
}

pub fn run_due(vm: &mut Vm) -> Result<()> {
    let Some(finalizers) = existing(vm).filter(|finalizers| !finalizers.is_running.replace(true)) else {
        return Ok(());
    };
    let mut due = std::iter::from_fn(|| finalizers.due.borrow_mut().pop_front());
    let result =
        due.try_for_each(|Actions { id, callables }| callables.iter().try_for_each(|callable| run(vm, callable, id)));
    finalizers.is_running.set(false);
    result
}

/// An exception does not reach the code that the finaliser happened to interrupt.
fn run(vm: &mut Vm, callable: Value, id: i64) -> Result<()> {
    let Err(mut error) = vm.call(callable, sym!("call"), &[Value::fixnum(id)]) else { return Ok(()) };
    let Some(exception) = vm.exception_of(&mut error) else { return Err(error) };
    let heading = format!("Exception in finalizer {}", vm.inspect_text(callable)?);
    let report = crate::builtins::exception::full_report(vm, exception)?;
    vm.warn(format!("{heading}\n{}", report.text(vm).trim_end()))
}

fn run_all(vm: &mut Vm) -> Result<()> {
    let Some(finalizers) = existing(vm) else { return Ok(()) };
    finalizers.is_running.set(false);
    loop {
        finalizers.due.borrow_mut().extend(finalizers.watched.take().into_values().rev());
        if finalizers.due.borrow().is_empty() {
            return Ok(());
        }
        run_due(vm)?;
    }
}

#[method(ObjectSpace, "define_finalizer", module_function)]
fn define(vm: &mut Vm, _: Value, object: Value, Opt(callable): Opt<Value>, Block(block): Block) -> Result<Array> {
    if object.is_immediate() {
        return Err(Error::argument(format!("cannot define finalizer for {}", vm.class_name(object))));
    }
    vm.check_frozen(object)?;
    let callable = callable
        .or(block.map(Proc::value))
        .ok_or_else(|| Error::argument("tried to create Proc object without a block"))?;
    if !vm.responds_to(callable, sym!("call"), true)? {
        return Err(Error::argument(format!("wrong type argument {} (should be callable)", vm.class_name(callable))));
    }
    let receiver = callable.cast().map(Proc::this).or_else(|| callable.cast::<Gc<MethodObject>>()?.receiver);
    if receiver.unwrap_or(callable) == object {
        vm.warn("finalizer references object to be finalized")?;
    }

    let finalizers = existing(vm).unwrap_or_else(|| set_up(vm));
    let fresh = Actions { id: vm.object_id(object), callables: vm.array(&[]) };
    let callables = finalizers.watched.borrow_mut().entry(object).or_insert(fresh).callables;
    finalizers.write_barrier(vm);
    for known in callables.iter() {
        if vm.equals(known, callable)? {
            return Ok(vm.array(&[Value::fixnum(0), known]));
        }
    }
    callables.push(vm, callable);
    Ok(vm.array(&[Value::fixnum(0), callable]))
}

/// A copy of an object gets the finalisers of the original.
pub fn copy_finalizers(heap: &Heap, original: Value, copy: Value) {
    let Some(finalizers) = existing(heap) else { return };
    let watched = &mut *finalizers.watched.borrow_mut();
    if let Some(&Actions { callables, .. }) = watched.get(&original) {
        watched.insert(copy, Actions { id: heap.object_id(copy), callables: callables.copy(heap) });
        finalizers.write_barrier(heap);
    }
}

#[method(ObjectSpace, "undefine_finalizer", module_function, leaf)]
fn undefine(heap: &Heap, _: Value, object: Value) -> Result<Value> {
    heap.check_frozen(object)?;
    existing(heap).map(|finalizers| finalizers.watched.borrow_mut().swap_remove(&object));
    Ok(object)
}
