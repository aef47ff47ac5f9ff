//! The system's clocks.

use crate::builtins::io::system::{Context, checked, define_integers, define_lazily, libc_constants};
use crate::builtins::prelude::*;

#[initializer(Process)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    let clocks = libc_constants!(
        CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID CLOCK_MONOTONIC_RAW
        CLOCK_REALTIME_COARSE CLOCK_MONOTONIC_COARSE CLOCK_BOOTTIME CLOCK_REALTIME_ALARM CLOCK_BOOTTIME_ALARM CLOCK_TAI
    );
    define_integers(vm, module, &clocks);
    define_lazily(vm, module, sym!("Tms"), "rutile/process_times");
    Ok(())
}

/// A clock, and the nanoseconds that it counts in if it is one of those that Ruby emulates.
fn clock(vm: &mut Vm, id: Value) -> Result<(libc::clockid_t, Option<i64>)> {
    let Some(name) = id.cast::<Symbol>() else { return Ok((vm.convert::<i64>(id)? as libc::clockid_t, None)) };
    let name = vm.symbols.text(name);
    let (emulation, clock) = name.split_once("CLOCK_").unwrap_or_default();
    let tick = match emulation {
        "" => None,
        "TIME_BASED_" => Some(1_000_000_000),
        "TIMES_BASED_" => Some(10_000_000),
        _ => Some(1000),
    };
    match clock {
        "REALTIME" => Ok((libc::CLOCK_REALTIME, tick)),
        "MONOTONIC" => Ok((libc::CLOCK_MONOTONIC, tick)),
        "PROCESS_CPUTIME_ID" => Ok((libc::CLOCK_PROCESS_CPUTIME_ID, tick)),
        "THREAD_CPUTIME_ID" => Ok((libc::CLOCK_THREAD_CPUTIME_ID, tick)),
        _ => Err(Error::errno(libc::EINVAL, format!("clock_gettime(:{name})"))),
    }
}

fn nanoseconds(
    call: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> i32,
    clock: libc::clockid_t,
) -> Result<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both calls only fill `time`.
    checked(unsafe { call(clock, &mut time) }).context(|| format!("clock_gettime({clock})"))?;
    Ok(time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

fn in_unit(vm: &mut Vm, nanoseconds: i64, unit: Option<Value>) -> Result<Value> {
    let unit = unit.and_then(Value::non_nil).unwrap_or(sym!("float_second").value());
    Ok(match unit.cast::<Symbol>() {
        Some(unit) if unit == sym!("float_second") => vm.float(nanoseconds as f64 / 1e9),
        Some(unit) if unit == sym!("float_millisecond") => vm.float(nanoseconds as f64 / 1e6),
        Some(unit) if unit == sym!("float_microsecond") => vm.float(nanoseconds as f64 / 1e3),
        Some(unit) if unit == sym!("second") => vm.int(nanoseconds / 1_000_000_000),
        Some(unit) if unit == sym!("millisecond") => vm.int(nanoseconds / 1_000_000),
        Some(unit) if unit == sym!("microsecond") => vm.int(nanoseconds / 1000),
        Some(unit) if unit == sym!("nanosecond") => vm.int(nanoseconds),
        _ => return Err(Error::argument(format!("unexpected unit: {}", vm.to_s(unit)?.text(vm)))),
    })
}

#[method(Process, "clock_gettime", module_function)]
fn clock_gettime(vm: &mut Vm, _: Value, id: Value, Opt(unit): Opt<Value>) -> Result<Value> {
    let (clock, tick) = clock(vm, id)?;
    let now = nanoseconds(libc::clock_gettime, clock)?;
    in_unit(vm, tick.map_or(now, |tick| now - now % tick), unit)
}

#[method(Process, "clock_getres", module_function)]
fn clock_getres(vm: &mut Vm, _: Value, id: Value, Opt(unit): Opt<Value>) -> Result<Value> {
    let (clock, tick) = clock(vm, id)?;
    let tick = tick.map_or_else(|| nanoseconds(libc::clock_getres, clock), Ok)?;
    if unit == Some(sym!("hertz").value()) { Ok(vm.float(1e9 / tick as f64)) } else { in_unit(vm, tick, unit) }
}

/// User and system seconds, of this process and then of its children.
#[primitive]
fn process_times(heap: &Heap) -> Array {
    heap.array_from([libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].into_iter().flat_map(|whose| {
        // SAFETY: zeroes are a valid `rusage`, which the call fills.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(whose, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime].map(|time| heap.float(time.tv_sec as f64 + time.tv_usec as f64 / 1e6))
    }))
}
