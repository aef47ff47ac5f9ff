//! TracePoint: which handlers are enabled, and calling them. The events themselves come from `vm::tracing`.

mod details;

use crate::builtins::prelude::*;
use crate::builtins::proc::{MethodObject, code_of};
use crate::iseq::Iseq;
use crate::vm::scheduler::{Fiber, Thread};
use crate::vm::{Code, Occurrence, TraceEvents};
use std::cell::{Cell, RefCell};

crate::core_source!("trace_point.rb");

struct TracePoint {
    events: TraceEvents,
    handler: Proc,
    filter: Cell<Filter>,
}

#[derive(Clone, Copy, Default)]
struct Filter {
    /// This code and what is written inside it.
    code: Option<Gc<Code>>,
    line: Option<i64>,
    thread: Option<Gc<Thread>>,
}

impl Managed for TracePoint {
    const NAME: &'static str = "tracepoint";

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.handler);
        tracer.visit(&(self.filter.get().code, self.filter.get().thread));
    }
}

/// An event that a fiber is in the handlers of. Its stack keeps the event's values alive.
#[derive(Clone, Copy)]
struct Handling {
    fiber: Gc<Fiber>,
    occurrence: Occurrence,
    allows_reentry: bool,
}

#[derive(Default)]
struct Tracing {
    /// Oldest first.
    enabled: RefCell<Vec<Gc<TracePoint>>>,
    /// Innermost last.
    handling: RefCell<Vec<Handling>>,
}

impl Trace for Tracing {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.enabled);
        self.handling.borrow().iter().for_each(|handling| tracer.visit(&handling.fiber));
    }
}

fn current_handling(vm: &Vm) -> Option<Handling> {
    vm.state::<Tracing>().handling.borrow().iter().rfind(|handling| handling.fiber == vm.scheduler.fiber()).copied()
}

fn while_handling<T>(vm: &mut Vm, handling: Handling, body: impl FnOnce(&mut Vm) -> T) -> T {
    let state = vm.state::<Tracing>();
    state.handling.borrow_mut().push(handling);
    let result = body(vm);
    let place = state.handling.borrow().iter().rposition(|other| other.fiber == handling.fiber);
    place.map(|place| state.handling.borrow_mut().remove(place));
    std::hint::black_box(&handling);
    result
}

/// An ISeq and those inside it.
fn family(root: &Iseq) -> impl Iterator<Item = &Iseq> {
    let mut pending = vec![root];
    std::iter::from_fn(move || pending.pop().inspect(|iseq| pending.extend(iseq.children.iter().map(|child| &**child))))
}

impl Filter {
    fn admits(self, vm: &Vm, occurrence: Occurrence) -> bool {
        let Some(target) = self.code else { return self.thread.is_none_or(|thread| thread == vm.scheduler.thread()) };
        // SAFETY: the frame is valid while its event is handled.
        let Some(frame) = occurrence.frame.map(|frame| unsafe { &*frame }) else { return false };
        let is_on_line =
            |line| occurrence.event != TraceEvents::LINE || i64::from(frame.code.line_at(frame.label())) == line;
        self.line.is_none_or(is_on_line) && family(&target.iseq).any(|iseq| std::ptr::eq(iseq, &*frame.code.iseq))
    }
}

/// The newest handler runs first, and those with a target after all the others.
fn dispatch(vm: &mut Vm, occurrence: Occurrence) -> Result<()> {
    if current_handling(vm).is_some_and(|handling| !handling.allows_reentry) {
        return Ok(());
    }
    let mut points = vm.state::<Tracing>().enabled.borrow().clone();
    points.retain(|point| point.events.contains(occurrence.event) && point.filter.get().admits(vm, occurrence));
    points.sort_by_key(|point| point.filter.get().code.is_none());
    let points = vm.array_from(points.into_iter().rev());

    let (handling, error) =
        (Handling { fiber: vm.scheduler.fiber(), occurrence, allows_reentry: false }, vm.current_error());
    vm.set_current_error(Value::NIL);
    let result = while_handling(vm, handling, |vm| {
        for point in points.iter().filter_map(Value::cast::<Gc<TracePoint>>) {
            if is_enabled(vm, point) {
                vm.call_block(point.handler, &[point.value()])?;
            }
        }
        Ok(())
    });
    vm.set_current_error(error);
    result
}

fn set_enabled(vm: &mut Vm, point: Gc<TracePoint>, filter: Option<Filter>) -> bool {
    let (was_enabled, state) = (is_enabled(vm, point), vm.state::<Tracing>());
    point.filter.set(filter.unwrap_or_default());
    state.enabled.borrow_mut().retain(|&other| other != point);
    state.enabled.borrow_mut().extend(filter.map(|_| point));
    let events = state.enabled.borrow().iter().map(|point| point.events).collect();
    vm.trace_events(events, dispatch);
    was_enabled
}

fn events_named(vm: &mut Vm, name: Value) -> Result<TraceEvents> {
    let name = vm.coerce::<Symbol>(name, sym!("to_sym"), "Symbol")?;
    let text = vm.symbols.text(name);
    match &*text {
        "a_call" => Ok(TraceEvents::CALL | TraceEvents::B_CALL | TraceEvents::C_CALL),
        "a_return" => Ok(TraceEvents::RETURN | TraceEvents::B_RETURN | TraceEvents::C_RETURN),
        _ => (TraceEvents::all().iter().find(|&event| details::name_of(event) == text))
            .ok_or_else(|| Error::argument(format!("unknown event: {text}"))),
    }
}

#[allocator(TracePoint)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[method(TracePoint, "new", singleton)]
fn new(vm: &mut Vm, class: Class, Rest(names): Rest, Block(handler): Block) -> Result<Gc<TracePoint>> {
    let events = names.iter().map(|&name| events_named(vm, name)).collect::<Result<TraceEvents>>()?;
    let handler = handler.ok_or_else(|| Error::argument("must be called with a block"))?;
    let events = if names.is_empty() { TraceEvents::all() } else { events };
    Ok(Gc::new(vm, class, TracePoint { events, handler, filter: Cell::default() }))
}

#[method(TracePoint, "enabled?", leaf)]
fn is_enabled(heap: &Heap, this: Gc<TracePoint>) -> bool {
    heap.state::<Tracing>().enabled.borrow().contains(&this)
}

fn target_code(vm: &mut Vm, target: Value) -> Result<Gc<Code>> {
    let code = code_of(vm, target)?;
    code.filter(|code| !code.is_core).ok_or_else(|| Error::argument("specified target is not supported"))
}

/// Says whether it was enabled.
#[primitive]
fn trace_point_enable(
    vm: &mut Vm,
    point: Gc<TracePoint>,
    target: Value,
    line: Value,
    thread: Option<Gc<Thread>>,
) -> Result<bool> {
    if point.filter.get().code.is_some() || (!target.is_nil() && is_enabled(vm, point)) {
        return Err(Error::argument("can't nest-enable a targeting TracePoint"));
    }
    if !line.is_nil() && target.is_nil() {
        return Err(Error::argument("only target_line is specified"));
    }
    if !line.is_nil() && !point.events.contains(TraceEvents::LINE) {
        return Err(Error::argument("target_line is specified, but line event is not specified"));
    }
    let code = target.non_nil().map(|target| target_code(vm, target)).transpose()?;
    let line = vm.convert::<Option<i64>>(line)?;
    if let Some(code) = code {
        let is_method =
            target.is::<Gc<MethodObject>>() && point.events.intersects(TraceEvents::CALL | TraceEvents::RETURN);
        let mut places = family(&code.iseq).flat_map(|iseq| &iseq.lines);
        let has_event = places.any(|place| {
            let mut events = TraceEvents::of_instruction(place.events) & point.events;
            if line.is_some_and(|line| line != i64::from(place.number)) {
                events.remove(TraceEvents::LINE);
            }
            !events.is_empty()
        });
        if !has_event && !is_method {
            return Err(Error::argument("can not enable any hooks"));
        }
    }
    Ok(set_enabled(vm, point, Some(Filter { code, line, thread })))
}

#[method(TracePoint, "disable")]
fn disable(vm: &mut Vm, this: Gc<TracePoint>, Block(block): Block) -> Result<Value> {
    let (filter, Some(block)) = (this.filter.get(), block) else { return Ok(set_enabled(vm, this, None).into()) };
    if filter.code.is_some() {
        return Err(Error::argument("can't disable a targeting TracePoint in a block"));
    }
    let was_enabled = set_enabled(vm, this, None);
    let result = vm.call_block(block, &[]);
    set_enabled(vm, this, was_enabled.then_some(filter));
    result
}

#[method(TracePoint, "allow_reentry", singleton)]
fn allow_reentry(vm: &mut Vm, _: Value, Block(block): Block) -> Result<Value> {
    let block = block.ok_or_else(|| Error::argument("no block given"))?;
    let handling = current_handling(vm).filter(|handling| !handling.allows_reentry);
    let handling = handling.ok_or_else(|| Error::runtime("No need to allow reentrance."))?;
    while_handling(vm, Handling { allows_reentry: true, ..handling }, |vm| vm.call_block(block, &[]))
}
