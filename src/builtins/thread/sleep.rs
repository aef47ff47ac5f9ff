//! `sleep`, and lengths of time.

use super::waiting::scheduler_of;
use crate::builtins::prelude::*;
use std::time::{Duration, Instant};

const NANOSECONDS: i64 = 1_000_000_000;

/// A length of time as `sleep` takes it: seconds, as anything with `divmod`.
pub fn interval(vm: &mut Vm, value: Value) -> Result<Duration> {
    let negative = || Error::argument("time interval must not be negative");
    let (seconds, nanoseconds) = match value.unpack() {
        Unpacked::Float(seconds) if seconds < 0.0 => return Err(negative()),
        Unpacked::Float(seconds) if seconds.is_nan() => return Err(Error::new(sym!("FloatDomainError"), "NaN")),
        Unpacked::Float(seconds) => {
            let duration = Duration::try_from_secs_f64(seconds).ok().filter(|_| seconds < i64::MAX as f64);
            let text = || if seconds.is_finite() { format!("{seconds:.6}") } else { "Inf".into() };
            return duration.ok_or_else(|| Error::range(format!("{} out of Time range", text())));
        }
        Unpacked::Fixnum(_) | Unpacked::Bignum(_) => (vm.convert::<i64>(value)?, 0),
        _ => {
            let parts = vm.try_call(value, sym!("divmod"), &[Value::fixnum(1)])?.and_then(Value::cast::<Array>);
            let refusal = || Error::type_error(format!("can't convert {} into time interval", vm.class_name(value)));
            let parts = parts.ok_or_else(refusal)?;
            let fraction = vm.call(parts.at(1), sym!("*"), &[Value::fixnum(NANOSECONDS)])?;
            (vm.convert::<i64>(parts.at(0))?, vm.convert::<i64>(fraction)?.clamp(0, NANOSECONDS - 1))
        }
    };
    Ok(Duration::new(u64::try_from(seconds).map_err(|_| negative())?, nanoseconds as u32))
}

/// `None` stands for no limit, also where the limit is too far off to write down.
pub fn deadline_after(duration: Duration) -> Option<Instant> {
    Instant::now().checked_add(duration)
}

/// For a timeout in seconds, which is over at once if it is negative.
pub fn deadline_in(seconds: f64) -> Option<Instant> {
    Duration::try_from_secs_f64(seconds.max(0.0)).ok().and_then(deadline_after)
}

pub fn whole_seconds_since(start: Instant) -> i64 {
    start.elapsed().as_secs_f64().round() as i64
}

#[method(Kernel, "sleep", module_function)]
fn sleep(vm: &mut Vm, _: Value, Opt(duration): Opt<Value>) -> Result<i64> {
    let start = Instant::now();
    if let Some(scheduler) = scheduler_of(vm, vm.scheduler.fiber()) {
        vm.call(scheduler, sym!("kernel_sleep"), duration.as_slice())?;
    } else {
        let duration = duration.and_then(Value::non_nil).map(|duration| interval(vm, duration)).transpose()?;
        vm.sleep(duration)?;
    }
    Ok(whole_seconds_since(start))
}
