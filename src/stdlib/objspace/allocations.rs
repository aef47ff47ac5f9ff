//! The log of where objects were made. While it is kept, all code is interpreted and cells are handed out one by one.

use crate::builtins::prelude::*;
use crate::heap::Liveness;
use crate::vm::{Backtrace, Location};
use std::cell::{Cell, OnceCell, RefCell};

/// The frames that made each object, and how many collections there had been.
#[derive(Default)]
struct Log(RefCell<foldhash::HashMap<Value, (Backtrace, u64)>>);

impl Managed for Log {
    const NAME: &'static str = "allocation log";
    const IS_WEAK: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        self.0.borrow().values().for_each(|(backtrace, _)| backtrace.trace(tracer));
    }

    fn prune(&self, liveness: &Liveness) {
        self.0.borrow_mut().retain(|&object, _| liveness.is_live(object));
    }
}

#[derive(Default)]
struct Logging {
    log: OnceCell<Gc<Log>>,
    /// Starts that have not been stopped.
    depth: Cell<usize>,
}

impl Trace for Logging {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.log.get().copied());
    }
}

#[primitive]
fn start_allocation_log(vm: &mut Vm) {
    let logging = vm.state::<Logging>();
    let log = *logging.log.get_or_init(|| Gc::hidden(vm, Log::default()));
    logging.depth.update(|depth| depth + 1);
    vm.trace_every_instruction(true);
    let owner = std::ptr::from_ref(vm);
    vm.observe_allocations(Some(Box::new(move |cell| {
        // SAFETY: the VM owns this closure, and it only reads the chain of frames and some counters.
        let vm = unsafe { &*owner };
        let generation = vm.stats().minor_collections + vm.stats().full_collections;
        log.0.borrow_mut().insert(cell.value(), (vm.backtrace(0, Some(1)), generation));
    })));
}

#[primitive]
fn stop_allocation_log(vm: &mut Vm) {
    let logging = vm.state::<Logging>();
    logging.depth.update(|depth| depth.saturating_sub(1));
    if logging.depth.get() == 0 {
        vm.observe_allocations(None);
        vm.trace_every_instruction(false);
    }
}

#[primitive(leaf)]
fn clear_allocation_log(heap: &Heap) {
    heap.state::<Logging>().log.get().inspect(|log| drop(log.0.take()));
}

pub struct Origin {
    label: String,
    base_label: String,
    pub location: Location,
    pub generation: u64,
}

impl Origin {
    pub fn of(heap: &Heap, object: Value) -> Option<Self> {
        let log = *heap.state::<Logging>().log.get()?;
        // Working out a location may allocate, which writes to the log.
        let (backtrace, generation) = log.0.borrow().get(&object)?.clone();
        let location = backtrace.locations(heap).pop()?;
        Some(Self { label: location.label(heap), base_label: location.base_label(heap), location, generation })
    }

    /// Files and class bodies have labels in angle brackets, such as `<main>`.
    pub fn method(&self) -> Option<&str> {
        let name = &*self.base_label;
        (!(name.starts_with('<') && name.contains(char::is_alphabetic)) && name != "singleton class").then_some(name)
    }

    fn class(&self) -> Option<&str> {
        Some(self.label.rsplit(' ').next()?.split_once('#')?.0)
    }
}

/// `[file, line, class, method, generation]`
#[primitive(leaf)]
fn allocation_origin(heap: &Heap, object: Value) -> Option<Array> {
    let origin = Origin::of(heap, object)?;
    let [class, method] = [origin.class(), origin.method()].map(|name| name.map(|name| heap.utf8(name)).into());
    let (file, line) = (origin.location.path.value(), heap.int(origin.location.line.into()));
    Some(heap.array(&[file, line, class, method, heap.int(origin.generation as i64)]))
}
