//! The proleptic Gregorian calendar for any year. It repeats every 400, so far dates are moved into `jiff`'s range.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use crate::builtins::prelude::*;

const SECONDS_PER_DAY: i64 = 86_400;
const SECONDS_PER_CYCLE: i128 = 146_097 * SECONDS_PER_DAY as i128;
/// About 6,000 years either side of 1970 are left where they are.
const NEAR_CYCLES: i128 = 15;

/// A number of 400-year cycles, and the timestamp that is that far from `seconds` on the same side of every
/// change in a zone's rules.
pub fn bring_near(seconds: i128) -> (i128, Timestamp) {
    let is_near = seconds.abs() < NEAR_CYCLES * SECONDS_PER_CYCLE;
    let cycles = if is_near { 0 } else { seconds / SECONDS_PER_CYCLE - seconds.signum() * NEAR_CYCLES };
    (cycles, Timestamp::from_second((seconds - cycles * SECONDS_PER_CYCLE) as i64).unwrap_or_default())
}

/// What a calendar and clock show.
#[derive(Clone, Copy)]
pub struct Civil {
    /// Right in everything but its year.
    pub reading: DateTime,
    cycles: i128,
}

impl Civil {
    pub fn at(seconds: i128) -> Civil {
        let (cycles, near) = bring_near(seconds);
        Civil { reading: Offset::UTC.to_datetime(near), cycles }
    }

    pub fn year(self) -> i128 {
        self.cycles * 400 + i128::from(self.reading.year())
    }

    /// Sunday is 0.
    pub fn weekday(self) -> i32 {
        self.reading.weekday().to_sunday_zero_offset().into()
    }

    /// The year and week of ISO 8601.
    pub fn iso_week(self) -> (i128, i8) {
        let date = self.reading.date().iso_week_date();
        (self.cycles * 400 + i128::from(date.year()), date.week())
    }
}

/// A date and time as a program gives them: February 31st and 24:00:00 run over into what follows.
pub struct Fields {
    pub year: i128,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl Fields {
    pub fn seconds(&self) -> Result<i128> {
        let is_day_end = self.hour == 24;
        // CRuby first checks that each number fits the bits that it has for it, without naming the field.
        let fields = [
            ("mon", self.month, 1..=12, 16),
            ("mday", self.day, 1..=31, 32),
            ("hour", self.hour, 0..=24, 32),
            ("min", self.minute, 0..=if is_day_end { 0 } else { 59 }, 64),
            ("sec", self.second, 0..=if is_day_end { 0 } else { 60 }, 64),
        ];
        if let Some((name, ..)) = fields.iter().find(|(_, value, allowed, _)| !allowed.contains(value)) {
            let all_fit = fields.iter().all(|(_, value, _, limit)| (0..*limit).contains(value));
            return Err(Error::argument(format!("{} out of range", if all_fit { name } else { "argument" })));
        }
        let cycles = if self.year.abs() < 400 * NEAR_CYCLES { 0 } else { self.year / 400 };
        let first = Date::new((self.year - cycles * 400) as i16, self.month as i8, 1).unwrap_or_default();
        let seconds = first.duration_since(Date::constant(1970, 1, 1)).as_secs() + (self.day - 1) * SECONDS_PER_DAY;
        Ok(cycles * SECONDS_PER_CYCLE + i128::from(seconds + self.hour * 3600 + self.minute * 60 + self.second))
    }
}
