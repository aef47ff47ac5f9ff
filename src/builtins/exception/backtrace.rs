//! Backtraces as programs see them: Arrays of Strings or of `Thread::Backtrace::Location`.

use crate::builtins::prelude::*;
use crate::vm::{Backtrace, Location};

struct Place(Location);

impl Managed for Place {
    const NAME: &'static str = "Thread::Backtrace::Location";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.0);
    }
}

pub fn backtrace_lines(heap: &Heap, locations: &[Location]) -> Array {
    heap.array_from(locations.iter().map(|location| heap.utf8(&location.to_text(heap))))
}

pub fn backtrace_objects(heap: &Heap, locations: &[Location]) -> Array {
    let class = heap.core_class(sym!("Thread::Backtrace::Location"));
    heap.array_from(locations.iter().map(|location| Gc::new(heap, class, Place(location.clone()))))
}

/// The frames that the arguments of `caller` and its like choose. `capture` takes a number to skip and a limit.
pub fn select_frames(
    vm: &mut Vm,
    start: Value,
    length: Option<Value>,
    capture: impl FnOnce(&Vm, usize, Option<usize>) -> Backtrace,
) -> Result<Option<Vec<Location>>> {
    if let (Some(range), None) = (start.cast::<Range>(), length.and_then(Value::non_nil)) {
        let all = backtrace_objects(vm, &capture(vm, 0, None).locations(vm));
        let chosen = vm.call(all, sym!("[]"), &[range.value()])?.cast::<Array>();
        return Ok(chosen
            .map(|chosen| chosen.iter().filter_map(Value::cast::<Gc<Place>>).map(|place| place.0.clone()).collect()));
    }
    let mut count = |value, what| {
        let number = vm.convert::<i64>(value)?;
        usize::try_from(number).map_err(|_| Error::argument(format!("negative {what} ({number})")))
    };
    let start = count(start, "level")?;
    let length = length.and_then(Value::non_nil).map(|length| count(length, "size")).transpose()?;
    // One frame more tells a start just past the end, which gives no frames, from one further on, which gives nil.
    let extra = start.min(1);
    let locations = capture(vm, start - extra, length.map(|length| length + extra)).locations(vm);
    Ok(locations.get(extra..).map(<[_]>::to_vec))
}

fn callers(vm: &mut Vm, start: Option<Value>, length: Option<Value>) -> Result<Option<Vec<Location>>> {
    select_frames(vm, start.unwrap_or(Value::fixnum(1)), length, Vm::backtrace)
}

#[method(Kernel, "caller", module_function)]
fn caller(vm: &mut Vm, _: Value, Opt(start): Opt<Value>, Opt(length): Opt<Value>) -> Result<Option<Array>> {
    Ok(callers(vm, start, length)?.map(|locations| backtrace_lines(vm, &locations)))
}

#[method(Kernel, "caller_locations", module_function)]
fn caller_locations(vm: &mut Vm, _: Value, Opt(start): Opt<Value>, Opt(length): Opt<Value>) -> Result<Option<Array>> {
    Ok(callers(vm, start, length)?.map(|locations| backtrace_objects(vm, &locations)))
}

pub(super) fn captured(heap: &Heap, exception: Value) -> Option<Gc<Backtrace>> {
    heap.ivar(exception, sym!("locations"))?.cast()
}

/// Makes an Array of the captured frames once, and keeps it under this name.
fn remembered(heap: &Heap, exception: Value, name: Symbol, make: fn(&Heap, &[Location]) -> Array) -> Value {
    heap.ivar(exception, name).unwrap_or_else(|| {
        let array = captured(heap, exception).map(|backtrace| make(heap, &backtrace.locations(heap)));
        array.inspect(|&array| heap.set_ivar(exception, name, array)).into()
    })
}

#[method(Exception, "backtrace", leaf)]
pub(super) fn backtrace(heap: &Heap, this: Value) -> Value {
    remembered(heap, this, sym!("backtrace"), backtrace_lines)
}

#[method(Exception, "backtrace_locations", leaf)]
fn backtrace_locations(heap: &Heap, this: Value) -> Value {
    remembered(heap, this, sym!("places"), backtrace_objects)
}

#[method(Exception, "set_backtrace", leaf)]
fn set_backtrace(heap: &Heap, this: Value, given: Value) -> Result<Value> {
    heap.check_frozen(this)?;
    let lines = match given.unpack() {
        Unpacked::Nil => {
            backtrace_locations(heap, this);
            heap.set_ivar(this, sym!("locations"), Value::NIL);
            heap.remove_ivar(this, sym!("backtrace"));
            return Ok(given);
        }
        Unpacked::String(_) => heap.array(&[given]),
        Unpacked::Array(lines) if lines.iter().all(Value::is::<Str>) => lines,
        Unpacked::Array(places) if places.iter().all(Value::is::<Gc<Place>>) => {
            heap.set_ivar(this, sym!("places"), places.copy(heap));
            heap.array_from(places.iter().filter_map(Value::cast).map(|place| to_s(heap, place)))
        }
        _ => {
            return Err(Error::type_error(
                "backtrace must be an Array of String or an Array of Thread::Backtrace::Location",
            ));
        }
    };
    heap.set_ivar(this, sym!("backtrace"), lines);
    Ok(lines.value())
}

/// The variables that were in scope where it was raised.
pub(super) fn local_names(heap: &Heap, exception: Value) -> Array {
    let scopes = captured(heap, exception)
        .and_then(|backtrace| backtrace.user_positions().next())
        .into_iter()
        .flat_map(|(code, _)| code.scopes());
    let names: indexmap::IndexSet<Symbol, foldhash::fast::RandomState> =
        scopes.flat_map(|code| code.iseq.locals.clone()).flatten().collect();
    heap.array_from(names.into_iter().filter(|&name| crate::builtins::module::is_identifier(heap.symbols.bytes(name))))
}

#[initializer(Exception)]
fn declare_global(vm: &mut Vm, _: Class) -> Result<()> {
    let get = |vm: &mut Vm| {
        vm.current_error().non_nil().map_or(Ok(Value::NIL), |error| vm.call(error, sym!("backtrace"), &[]))
    };
    let set = |vm: &mut Vm, lines| {
        let error = vm.current_error().non_nil().ok_or_else(|| Error::argument("$! not set"))?;
        vm.call(error, sym!("set_backtrace"), &[lines]).map(drop)
    };
    vm.define_special_global(sym!("$@"), get, Some(set));
    Ok(())
}

#[method(Thread::Backtrace::Location, "path", reads)]
fn path(this: Gc<Place>) -> Str {
    this.0.path
}

#[method(Thread::Backtrace::Location, "absolute_path", reads)]
fn absolute_path(this: Gc<Place>) -> Option<Str> {
    this.0.real_path
}

#[method(Thread::Backtrace::Location, "lineno", reads)]
fn lineno(this: Gc<Place>) -> i32 {
    this.0.line
}

#[method(Thread::Backtrace::Location, "label", allocates)]
fn label(heap: &Heap, this: Gc<Place>) -> Str {
    heap.utf8(&this.0.label(heap))
}

#[method(Thread::Backtrace::Location, "base_label", allocates)]
fn base_label(heap: &Heap, this: Gc<Place>) -> Str {
    heap.utf8(&this.0.base_label(heap))
}

#[method(Thread::Backtrace::Location, "to_s", allocates)]
fn to_s(heap: &Heap, this: Gc<Place>) -> Str {
    heap.utf8(&this.0.to_text(heap))
}

#[method(Thread::Backtrace::Location, "inspect")]
fn inspect(vm: &mut Vm, this: Gc<Place>) -> Result<Str> {
    vm.inspect(to_s(vm, this))
}
