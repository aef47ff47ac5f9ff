//! Time: an exact instant, and the zone in which it is shown.
//!
//! Whole nanoseconds are handled here. Rationals, zone objects and the parsing of arguments are in `time.rb`.

mod calendar;
mod strftime;
mod zone;

use std::cell::Cell;
use std::cmp::Ordering;
use std::time::{SystemTime, UNIX_EPOCH};

use dashu_int::IBig;

use crate::builtins::prelude::*;
use calendar::{Civil, Fields};
pub use strftime::{DAYS, MONTHS, expansion};
pub use zone::forget_local_zone;
use zone::{LocalZone, Zone, ZoneKind};

crate::core_source!("time.rb");
crate::core_source!("construction.rb");

const NANOS_PER_SECOND: u32 = 1_000_000_000;
/// Keeps every count of nanoseconds, and the difference of two, within an `i128`.
const MAX_SECONDS: i128 = 1 << 95;

#[derive(Clone, Copy)]
struct Instant {
    seconds: i128,
    nanos: u32,
    /// The numerator and denominator of what is left, in nanoseconds.
    fraction: Option<(Value, Value)>,
}

impl Instant {
    fn new(seconds: i128, nanos: u32) -> Result<Instant> {
        if (-MAX_SECONDS..MAX_SECONDS).contains(&seconds) {
            Ok(Instant { seconds, nanos, fraction: None })
        } else {
            Err(out_of_range())
        }
    }

    fn now() -> Instant {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Instant { seconds: elapsed.as_secs().into(), nanos: elapsed.subsec_nanos(), fraction: None }
    }

    fn total_nanos(self) -> i128 {
        self.seconds * i128::from(NANOS_PER_SECOND) + i128::from(self.nanos)
    }

    fn big_fraction(self) -> (IBig, IBig) {
        let parts = self.fraction.and_then(|(numerator, denominator)| numerator.as_ibig().zip(denominator.as_ibig()));
        parts.unwrap_or((IBig::ZERO, IBig::ONE))
    }

    fn compare(self, other: Instant) -> Ordering {
        (self.seconds, self.nanos).cmp(&(other.seconds, other.nanos)).then_with(|| {
            if self.fraction == other.fraction {
                return Ordering::Equal;
            }
            let (ours, theirs) = (self.big_fraction(), other.big_fraction());
            (ours.0 * theirs.1).cmp(&(theirs.0 * ours.1))
        })
    }
}

fn out_of_range() -> Error {
    Error::range("time out of range: more than 2**95 seconds from 1970")
}

#[derive(Clone, Copy)]
struct Moment {
    instant: Instant,
    zone: Zone,
}

impl Moment {
    fn civil(self) -> Civil {
        Civil::at(self.instant.seconds + i128::from(self.zone.offset))
    }
}

/// Empty until `initialize`.
struct Time(Cell<Option<Moment>>);

impl Managed for Time {
    const NAME: &'static str = "time";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        if let Some(Moment { instant, zone }) = self.0.get() {
            tracer.visit(&instant.fraction);
            tracer.visit(&(zone.name, zone.exact_offset));
        }
    }
}

impl FromValue for Moment {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Moment> {
        let time: Gc<Time> = vm.convert(value)?;
        time.0.get().ok_or_else(|| Error::type_error(format!("uninitialized {}", vm.class_name(value))))
    }
}

fn moment_of(value: Value) -> Option<Moment> {
    value.cast::<Gc<Time>>()?.0.get()
}

fn make(heap: &Heap, class: impl Into<ClassId>, instant: Instant, zone: Zone) -> Value {
    Gc::new(heap, class, Time(Cell::new(Some(Moment { instant, zone })))).value()
}

fn update(heap: &Heap, time: Gc<Time>, change: impl FnOnce(&mut Moment)) -> Result<Gc<Time>> {
    heap.check_frozen(time)?;
    let mut moment = time.0.get().unwrap_or(Moment { instant: Instant::new(0, 0)?, zone: Zone::UTC });
    change(&mut moment);
    time.0.set(Some(moment));
    time.write_barrier(heap);
    Ok(time)
}

#[allocator(Time)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Time(Cell::new(None))).value())
}

#[method(Time, "initialize_copy", private)]
fn initialize_copy(heap: &Heap, this: Gc<Time>, original: Moment) -> Result<Gc<Time>> {
    update(heap, this, |moment| *moment = original)
}

#[primitive]
fn time_is_initialized(time: Gc<Time>) -> bool {
    time.0.get().is_some()
}

#[primitive]
fn time_set_now(heap: &Heap, time: Gc<Time>) -> Result<Gc<Time>> {
    update(heap, time, |moment| moment.instant = Instant::now())
}

#[primitive]
fn time_set(
    heap: &Heap,
    time: Gc<Time>,
    seconds: Value,
    nanos: i64,
    numerator: Value,
    denominator: Value,
) -> Result<Gc<Time>> {
    let nanos = u32::try_from(nanos).ok().filter(|&nanos| nanos < NANOS_PER_SECOND).ok_or_else(out_of_range)?;
    let instant = Instant::new(seconds.as_i128().ok_or_else(out_of_range)?, nanos)?;
    let fraction = (numerator != Value::fixnum(0)).then_some((numerator, denominator));
    update(heap, time, |moment| moment.instant = Instant { fraction, ..instant })
}

/// The numerator and denominator of the part below a nanosecond, if there is one.
#[primitive]
fn time_fraction(heap: &Heap, time: Moment) -> Option<Array> {
    time.instant.fraction.map(|(numerator, denominator)| heap.array(&[numerator, denominator]))
}

#[primitive]
fn time_in_utc(heap: &Heap, time: Gc<Time>) -> Result<Gc<Time>> {
    update(heap, time, |moment| moment.zone = Zone::UTC)
}

#[primitive]
fn time_in_local_zone(heap: &Heap, time: Gc<Time>) -> Result<Gc<Time>> {
    update(heap, time, |moment| moment.zone = LocalZone::of(heap).at(heap, moment.instant.seconds))
}

#[primitive]
fn time_at_offset(
    heap: &Heap,
    time: Gc<Time>,
    exact_offset: Value,
    rounded: i64,
    name: Value,
    is_dst: bool,
) -> Result<Gc<Time>> {
    let zone = Zone { kind: ZoneKind::Fixed, offset: rounded as i32, exact_offset, name, is_dst };
    update(heap, time, |moment| moment.zone = zone)
}

#[primitive]
fn time_is_local(time: Moment) -> bool {
    time.zone.kind == ZoneKind::Local
}

/// The seconds since 1970 at which a clock in UTC shows these fields.
#[primitive]
fn time_from_fields(
    heap: &Heap,
    year: Value,
    month: i64,
    day: i64,
    hour: i64,
    minute: i64,
    second: i64,
) -> Result<Value> {
    let year = year.as_i128().filter(|year| year.unsigned_abs() < 1 << 80).ok_or_else(out_of_range)?;
    Ok(heap.int128(Fields { year, month, day, hour, minute, second }.seconds()?))
}

/// The offset of the local zone when its clocks show what UTC's do at `seconds`.
#[primitive]
fn time_local_offset(heap: &Heap, seconds: Value, prefers_later: bool) -> Result<i32> {
    Ok(LocalZone::of(heap).offset_showing(seconds.as_i128().ok_or_else(out_of_range)?, prefers_later))
}

#[method(Time, "now", singleton)]
fn now(vm: &mut Vm, class: Class, keywords: Keywords) -> Result<Value> {
    let [zone] = keywords.only(vm, [sym!("in")])?;
    let instant = Instant::now();
    match zone.and_then(Value::non_nil) {
        None => Ok(make(vm, class, instant, LocalZone::of(vm).at(vm, instant.seconds))),
        Some(zone) => vm.call(make(vm, class, instant, Zone::UTC), sym!("__in"), &[zone]),
    }
}

#[method(Time, "at", singleton)]
fn at(vm: &mut Vm, class: Class, arguments: Args) -> Result<Value> {
    let span = match *arguments.values {
        [seconds] => exact_span(seconds, false),
        [seconds, micros] => {
            let micros = micros.as_fixnum().filter(|micros| (0..1_000_000).contains(micros));
            seconds.as_fixnum().zip(micros.map(|micros| micros as u32 * 1000))
        }
        [seconds, nanos, unit] if unit == sym!("nsec").value() || unit == sym!("nanosecond").value() => {
            let nanos = nanos.as_fixnum().and_then(|nanos| u32::try_from(nanos).ok());
            seconds.as_fixnum().zip(nanos.filter(|&nanos| nanos < NANOS_PER_SECOND))
        }
        _ => None,
    };
    let Some((seconds, nanos)) = span else { return vm.call_with(class, sym!("__at"), arguments) };
    Ok(make(vm, class, Instant::new(seconds.into(), nanos)?, LocalZone::of(vm).at(vm, seconds.into())))
}

#[method(Time, "utc" | "gm", singleton)]
fn utc(vm: &mut Vm, class: Class, Rest(arguments): Rest) -> Result<Value> {
    if !(1..=6).contains(&arguments.len()) || !arguments.iter().all(|field| field.is_fixnum()) {
        return vm.call(class, sym!("__from_arguments"), &[vm.array(arguments).value(), Value::TRUE]);
    }
    let field = |index: usize, default| arguments.get(index).and_then(|field| field.as_fixnum()).unwrap_or(default);
    let (year, month, day) = (field(0, 0).into(), field(1, 1), field(2, 1));
    let fields = Fields { year, month, day, hour: field(3, 0), minute: field(4, 0), second: field(5, 0) };
    Ok(make(vm, class, Instant::new(fields.seconds()?, 0)?, Zone::UTC))
}

/// Whole seconds and nanoseconds that make up a number exactly, where finding them needs no Rational.
#[inline]
fn exact_span(number: Value, negate: bool) -> Option<(i64, u32)> {
    if let Some(seconds) = number.as_fixnum() {
        return Some((if negate { -seconds } else { seconds }, 0));
    }
    // A second has 2**9 * 5**9 nanoseconds.
    let ticks = number.as_float()? * if negate { -512.0 } else { 512.0 };
    (ticks.abs() < 1e18 && ticks.fract() == 0.0)
        .then(|| (ticks as i64 >> 9, (ticks as i64 & 511) as u32 * (NANOS_PER_SECOND >> 9)))
}

fn shifted(vm: &mut Vm, this: Value, amount: Value, negate: bool) -> Result<Value> {
    let Moment { instant, zone } = vm.convert(this)?;
    let Some((seconds, nanos)) = exact_span(amount, negate).filter(|_| !zone.is_object()) else {
        return vm.call(this, sym!("__shifted"), &[amount, negate.into()]);
    };
    let nanos = instant.nanos + nanos;
    let seconds = instant.seconds + i128::from(seconds) + i128::from(nanos / NANOS_PER_SECOND);
    let instant = Instant { fraction: instant.fraction, ..Instant::new(seconds, nanos % NANOS_PER_SECOND)? };
    let zone = match zone.kind {
        ZoneKind::Local => LocalZone::of(vm).at(vm, seconds),
        ZoneKind::Utc | ZoneKind::Fixed => Zone { name: Value::NIL, ..zone },
    };
    Ok(make(vm, vm.core_class(sym!("Time")), instant, zone))
}

#[method(Time, "+")]
fn add(vm: &mut Vm, this: Value, amount: Value) -> Result<Value> {
    if amount.is::<Gc<Time>>() { Err(Error::type_error("time + time?")) } else { shifted(vm, this, amount, false) }
}

fn nanos_to_float(nanos: i128) -> f64 {
    let per_second = i64::from(NANOS_PER_SECOND);
    match i64::try_from(nanos) {
        Ok(nanos) if nanos % per_second == 0 => (nanos / per_second) as f64,
        Ok(nanos) => nanos as f64 / 1e9,
        Err(_) => nanos.div_euclid(per_second.into()) as f64 + nanos.rem_euclid(per_second.into()) as f64 / 1e9,
    }
}

#[method(Time, "-")]
fn subtract(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    if !other.is::<Gc<Time>>() {
        return shifted(vm, this, other, true);
    }
    let (ours, theirs) = (vm.convert::<Moment>(this)?.instant, vm.convert::<Moment>(other)?.instant);
    if ours.fraction != theirs.fraction {
        return vm.call(this, sym!("__seconds_since"), &[other]);
    }
    Ok(vm.float(nanos_to_float(ours.total_nanos() - theirs.total_nanos())))
}

#[method(Time, "to_f")]
fn to_f(vm: &mut Vm, this: Value) -> Result<Value> {
    let Moment { instant, .. } = vm.convert(this)?;
    match instant.fraction {
        None => Ok(vm.float(nanos_to_float(instant.total_nanos()))),
        Some(_) => vm.call(this, sym!("__seconds_since"), &[Value::NIL]),
    }
}

#[method(Time, "<=>")]
fn compare(vm: &mut Vm, this: Value, other: Value) -> Result<Value> {
    if other.is::<Gc<Time>>() {
        let (ours, theirs): (Moment, Moment) = (vm.convert(this)?, vm.convert(other)?);
        return ours.instant.compare(theirs.instant).into_value(vm);
    }
    vm.guard_recursion(sym!("<=>"), this, other, |vm, is_recursive| {
        if is_recursive { Ok(Value::NIL) } else { vm.call(this, sym!("__compare_inversely"), &[other]) }
    })
}

#[method(Time, "eql?")]
fn is_eql(this: Moment, other: Value) -> bool {
    moment_of(other).is_some_and(|other| this.instant.compare(other.instant).is_eq())
}

#[method(Time, "hash")]
fn hash(heap: &Heap, this: Moment) -> Value {
    Value::from_hash(std::hash::BuildHasher::hash_one(&heap.hasher, this.instant.total_nanos()))
}

#[method(Time, "to_i" | "tv_sec", allocates)]
fn to_i(heap: &Heap, this: Moment) -> Value {
    heap.int128(this.instant.seconds)
}

#[method(Time, "nsec" | "tv_nsec", reads)]
fn nsec(this: Moment) -> u32 {
    this.instant.nanos
}

#[method(Time, "usec" | "tv_usec", reads)]
fn usec(this: Moment) -> u32 {
    this.instant.nanos / 1000
}

#[method(Time, "year", allocates)]
fn year(heap: &Heap, this: Moment) -> Value {
    heap.int128(this.civil().year())
}

#[method(Time, "month" | "mon", reads)]
fn month(this: Moment) -> i32 {
    this.civil().reading.month().into()
}

#[method(Time, "day" | "mday", reads)]
fn day(this: Moment) -> i32 {
    this.civil().reading.day().into()
}

#[method(Time, "hour", reads)]
fn hour(this: Moment) -> i32 {
    this.civil().reading.hour().into()
}

#[method(Time, "min", reads)]
fn minute(this: Moment) -> i32 {
    this.civil().reading.minute().into()
}

#[method(Time, "sec", reads)]
fn second(this: Moment) -> i32 {
    this.civil().reading.second().into()
}

#[method(Time, "wday", reads)]
fn weekday(this: Moment) -> i32 {
    this.civil().weekday()
}

#[method(Time, "yday", reads)]
fn day_of_year(this: Moment) -> i32 {
    this.civil().reading.day_of_year().into()
}

#[method(Time, "utc?" | "gmt?", reads)]
fn is_utc(this: Moment) -> bool {
    this.zone.kind == ZoneKind::Utc
}

#[method(Time, "dst?" | "isdst", reads)]
fn is_dst(this: Moment) -> bool {
    this.zone.is_dst
}

#[method(Time, "utc_offset" | "gmt_offset" | "gmtoff", reads)]
fn utc_offset(this: Moment) -> Value {
    this.zone.exact_offset
}

#[method(Time, "zone", allocates)]
fn zone_name(heap: &Heap, this: Moment) -> Value {
    match this.zone.name.cast::<Str>() {
        _ if this.zone.kind == ZoneKind::Utc => heap.ascii("UTC").value(),
        Some(name) => name.copy(heap).value(),
        None => this.zone.name,
    }
}

#[method(Time, "strftime")]
fn format(vm: &mut Vm, this: Value, format: Str) -> Result<Str> {
    let mut moment: Moment = vm.convert(this)?;
    if !format.encoding().is_ascii_compatible() {
        return Err(Error::argument("format should have ASCII compatible encoding"));
    }
    if moment.zone.is_object() && format.bytes(vm).contains(&b'Z') {
        moment.zone.name = vm.call(this, sym!("__abbreviation"), &[])?;
    }
    strftime::format(vm, moment, format)
}

#[method(Time, "xmlschema" | "iso8601", allocates)]
fn xmlschema(heap: &Heap, this: Moment, Opt(digits): Opt<i64>) -> Result<Str> {
    let digits = digits.unwrap_or(0).max(0) as usize;
    heap.check_size(digits, 1)?;
    Ok(strftime::xmlschema(heap, this, digits))
}

#[primitive]
fn time_format(vm: &mut Vm, time: Value, pattern: Str) -> Result<Str> {
    format(vm, time, pattern)
}

/// Formats a whole second without making a Time. Answers nil for a format that might mean something else to a Date.
#[primitive(allocates)]
fn time_format_second(heap: &Heap, seconds: i64, offset: i64, pattern: Str) -> Result<Option<Str>> {
    if !pattern.encoding().is_ascii_compatible() || pattern.bytes(heap).iter().any(|byte| b"QZ+".contains(byte)) {
        return Ok(None);
    }
    let zone = Zone { kind: ZoneKind::Fixed, offset: offset as i32, ..Zone::UTC };
    Ok(strftime::format(heap, Moment { instant: Instant::new(seconds.into(), 0)?, zone }, pattern).ok())
}

#[primitive]
fn time_copy(heap: &Heap, time: Gc<Time>, original: Moment) -> Result<Gc<Time>> {
    initialize_copy(heap, time, original)
}
