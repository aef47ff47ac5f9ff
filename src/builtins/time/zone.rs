//! Zones: what a Time knows of its own, and the rules of the local one.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::calendar::bring_near;
use crate::builtins::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ZoneKind {
    Utc,
    Local,
    /// An offset that was given, or that a zone object worked out.
    Fixed,
}

#[derive(Clone, Copy)]
pub struct Zone {
    pub kind: ZoneKind,
    /// Seconds east of UTC, rounded.
    pub offset: i32,
    /// An Integer or Rational.
    pub exact_offset: Value,
    /// An abbreviation, a zone object, or nil.
    pub name: Value,
    pub is_dst: bool,
}

impl Zone {
    pub const UTC: Zone =
        Zone { kind: ZoneKind::Utc, offset: 0, exact_offset: Value::fixnum(0), name: Value::NIL, is_dst: false };

    pub fn is_object(self) -> bool {
        !self.name.is_nil() && !self.name.is::<Str>()
    }
}

/// The rules that `TZ` selects, read on first use.
#[derive(Default)]
pub struct LocalZone {
    loaded: RefCell<Option<TimeZone>>,
    last_abbreviation: Cell<Option<Str>>,
}

impl Trace for LocalZone {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.last_abbreviation);
    }
}

/// Reads the one file that is needed: `jiff`'s own look-up lists the whole database first.
fn load(setting: Option<&OsString>) -> Option<TimeZone> {
    let name = setting.map_or(Some("/etc/localtime"), |name| name.to_str())?.trim_start_matches(':');
    let database = std::env::var_os("TZDIR").unwrap_or_else(|| "/usr/share/zoneinfo".into());
    let file = Some(Path::new(&database).join(name)).filter(|path| path.is_file());
    match file.and_then(|path| std::fs::read(path).ok()) {
        Some(data) => TimeZone::tzif(name, &data).ok(),
        // Where a rule names summer time but no dates, the C library takes those of the United States.
        None => TimeZone::posix(name).or_else(|_| TimeZone::posix(&format!("{name},M3.2.0,M11.1.0"))).ok(),
    }
}

/// For whoever changes `TZ`.
pub fn forget_local_zone(heap: &Heap) {
    LocalZone::of(heap).loaded.take();
}

impl LocalZone {
    pub fn of(heap: &Heap) -> Rc<LocalZone> {
        heap.state()
    }

    fn with_rules<T>(&self, read: impl FnOnce(&TimeZone) -> T) -> T {
        read(
            self.loaded
                .borrow_mut()
                .get_or_insert_with(|| load(std::env::var_os("TZ").as_ref()).unwrap_or(TimeZone::UTC)),
        )
    }

    pub fn at(&self, heap: &Heap, seconds: i128) -> Zone {
        self.with_rules(|rules| {
            let info = rules.to_offset_info(bring_near(seconds).1);
            let abbreviation = info.abbreviation().as_bytes();
            let known = self.last_abbreviation.get().filter(|known| known.bytes(heap) == abbreviation);
            let name = known.unwrap_or_else(|| heap.string(abbreviation, Encoding::US_ASCII));
            self.last_abbreviation.set(Some(name));
            let offset = info.offset().seconds();
            let exact_offset = Value::fixnum(offset.into());
            Zone { kind: ZoneKind::Local, offset, exact_offset, name: name.value(), is_dst: info.dst().is_dst() }
        })
    }

    /// The offset when local clocks show what UTC's do at `seconds`. They may show it twice, or skip it.
    pub fn offset_showing(&self, seconds: i128, prefers_later: bool) -> i32 {
        let reading = Offset::UTC.to_datetime(bring_near(seconds).1);
        let offset = self.with_rules(|rules| match rules.to_ambiguous_timestamp(reading).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Fold { after, .. } if prefers_later => after,
            AmbiguousOffset::Fold { before, .. } | AmbiguousOffset::Gap { before, .. } => before,
        });
        offset.seconds()
    }
}

/// The seconds that `+09:00`, `-0330` or a military letter stands for, or `:utc`.
#[primitive(reads)]
fn time_parse_offset(heap: &Heap, text: Str) -> Option<Value> {
    let seconds = match text.is_ascii(heap).then(|| text.bytes(heap))? {
        b"Z" | b"-00:00" | b"-0000" => return Some(sym!("utc").value()),
        name if name.eq_ignore_ascii_case(b"UTC") => return Some(sym!("utc").value()),
        [letter] => (b"YXWVUTSRQPONZABCDEFGHIKLM".iter().position(|known| known == letter)? as i64 - 12) * 3600,
        [sign @ (b'+' | b'-'), clock @ ..] => {
            let digits = match *clock {
                [a, b] => [[a, b], *b"00", *b"00"],
                [a, b, c, d] | [a, b, b':', c, d] => [[a, b], [c, d], *b"00"],
                [a, b, c, d, e, f] | [a, b, b':', c, d, b':', e, f] => [[a, b], [c, d], [e, f]],
                _ => return None,
            };
            let number =
                |[tens, ones]: [u8; 2]| Some(char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?);
            let sixtieths = |pair| number(pair).filter(|&count| count < 60);
            let seconds = i64::from(number(digits[0])? * 3600 + sixtieths(digits[1])? * 60 + sixtieths(digits[2])?);
            if *sign == b'-' { -seconds } else { seconds }
        }
        _ => return None,
    };
    Some(Value::fixnum(seconds))
}
