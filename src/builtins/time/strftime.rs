//! `Time#strftime`.

use core::fmt::NumBuffer;
use dashu_int::IBig;
use smallvec::SmallVec;

use super::Moment;
use super::calendar::Civil;
use super::zone::ZoneKind;
use crate::builtins::prelude::*;

pub const DAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
/// CRuby refuses to make a result more than this many times the length of its format.
const MAX_GROWTH: usize = 8192;

/// What stands between a `%` and its letter.
#[derive(Clone, Copy, Default)]
struct Style {
    unpadded: bool,
    padding: Option<u8>,
    upper_case: bool,
    other_case: bool,
    width: usize,
    colons: usize,
}

struct Writer<'a> {
    out: SmallVec<u8, 96>,
    moment: Moment,
    civil: Civil,
    zone_name: &'a [u8],
    max_width: usize,
}

enum Refusal {
    TooWide,
    /// The format ends inside a directive.
    Unfinished,
}

pub fn format(heap: &Heap, moment: Moment, format: Str) -> Result<Str> {
    let zone_name = match moment.zone.name.cast::<Str>() {
        _ if moment.zone.kind == ZoneKind::Utc => b"UTC",
        name => name.map(|name| name.bytes(heap)).unwrap_or_default(),
    };
    let max_width = format.len() * MAX_GROWTH;
    let mut writer = Writer { out: SmallVec::new(), moment, civil: moment.civil(), zone_name, max_width };
    writer.write(format.bytes(heap)).map_err(|refusal| match refusal {
        Refusal::TooWide => Error::errno(libc::ERANGE, format.text(heap)),
        Refusal::Unfinished => Error::argument(format!("invalid format: {}", format.text(heap))),
    })?;
    Ok(heap.string(&writer.out, format.encoding()))
}

pub fn xmlschema(heap: &Heap, moment: Moment, digits: usize) -> Str {
    let civil = moment.civil();
    let mut writer = Writer { out: SmallVec::new(), moment, civil, zone_name: &[], max_width: 0 };
    writer.year(Style::default(), civil.year());
    let reading = civil.reading;
    for (&separator, field) in
        b"--T::".iter().zip([reading.month(), reading.day(), reading.hour(), reading.minute(), reading.second()])
    {
        writer.out.push(separator);
        writer.number(Style::default(), field, b'0', 2);
    }
    if digits > 0 {
        writer.out.push(b'.');
        writer.subseconds(digits);
    }
    if moment.zone.kind == ZoneKind::Utc {
        writer.out.push(b'Z');
    } else {
        writer.offset(Style { colons: 1, ..Style::default() });
    }
    heap.string_in_range(&writer.out, Encoding::UTF_8, CodeRange::Ascii)
}

/// What a letter that stands for several conversions is short for.
pub fn expansion(letter: u8) -> Option<&'static [u8]> {
    Some(match letter {
        b'c' => b"%a %b %e %H:%M:%S %Y",
        b'D' | b'x' => b"%m/%d/%y",
        b'F' => b"%Y-%m-%d",
        b'T' | b'X' => b"%H:%M:%S",
        b'R' => b"%H:%M",
        b'r' => b"%I:%M:%S %p",
        b'v' => b"%e-%^b-%4Y",
        _ => return None,
    })
}

/// Reads flags, width and modifier, and returns them with the letter and the length of all that.
fn read_directive(text: &[u8]) -> Option<(Style, u8, usize)> {
    let (mut style, mut at) = (Style::default(), 0);
    loop {
        match *text.get(at)? {
            b'-' | b'_' | b'^' | b'#' if style.width > 0 => return None,
            b'-' => style.unpadded = true,
            b'_' => style.padding = Some(b' '),
            b'^' => style.upper_case = true,
            b'#' => style.other_case = true,
            b'0' if style.width == 0 => style.padding = Some(b'0'),
            digit @ b'0'..=b'9' => style.width = style.width.checked_mul(10)?.checked_add((digit - b'0').into())?,
            b':' => {
                style.colons = text[at..].iter().take_while(|&&byte| byte == b':').count();
                at += style.colons;
                return (style.colons <= 3 && text.get(at) == Some(&b'z')).then_some((style, b'z', at + 1));
            }
            b'E' if b"cCxXyY".contains(text.get(at + 1)?) => {}
            b'O' if b"deHkIlmMSuUVwWy".contains(text.get(at + 1)?) => {}
            letter => return Some((style, letter, at + 1)),
        }
        at += 1;
    }
}

impl Writer<'_> {
    fn write(&mut self, mut format: &[u8]) -> std::result::Result<(), Refusal> {
        while let Some(&byte) = format.split_off_first() {
            if byte == b'%' && format.iter().all(|byte| b"-_^#0123456789".contains(byte)) {
                return Err(Refusal::Unfinished);
            } else if byte == b'%'
                && let Some((style, letter, len)) = read_directive(format)
            {
                if style.width.saturating_add(self.out.len()) > self.max_width {
                    return Err(Refusal::TooWide);
                } else if self.directive(style, letter)? {
                    format = &format[len..];
                    continue;
                }
            }
            self.out.push(byte);
        }
        Ok(())
    }

    /// Writes one conversion, if `letter` is one.
    fn directive(&mut self, style: Style, letter: u8) -> std::result::Result<bool, Refusal> {
        let (civil, reading) = (self.civil, self.civil.reading);
        let weekday = || DAYS[civil.weekday() as usize].as_bytes();
        let month = MONTHS[reading.month() as usize - 1].as_bytes();
        let twelve_hour = (reading.hour() + 11) % 12 + 1;
        let week = |first_day: i32| (i32::from(reading.day_of_year()) + 6 - (civil.weekday() + 7 - first_day) % 7) / 7;
        let name = Style { upper_case: style.upper_case || style.other_case, other_case: false, ..style };
        let plain = Style { other_case: false, ..style };
        match letter {
            b'Y' => self.year(style, civil.year()),
            b'C' => self.number(style, civil.year().div_euclid(100), b'0', 2),
            b'y' => self.number(style, reading.year().rem_euclid(100), b'0', 2),
            b'G' => self.year(style, civil.iso_week().0),
            b'g' => self.number(style, civil.iso_week().0.rem_euclid(100), b'0', 2),
            b'V' => self.number(style, civil.iso_week().1, b'0', 2),
            b'U' => self.number(style, week(0), b'0', 2),
            b'W' => self.number(style, week(1), b'0', 2),
            b'm' => self.number(style, reading.month(), b'0', 2),
            b'd' => self.number(style, reading.day(), b'0', 2),
            b'e' => self.number(style, reading.day(), b' ', 2),
            b'j' => self.number(style, reading.day_of_year(), b'0', 3),
            b'u' => self.number(style, (civil.weekday() + 6) % 7 + 1, b'0', 1),
            b'w' => self.number(style, civil.weekday(), b'0', 1),
            b'H' => self.number(style, reading.hour(), b'0', 2),
            b'k' => self.number(style, reading.hour(), b' ', 2),
            b'I' => self.number(style, twelve_hour, b'0', 2),
            b'l' => self.number(style, twelve_hour, b' ', 2),
            b'M' => self.number(style, reading.minute(), b'0', 2),
            b'S' => self.number(style, reading.second(), b'0', 2),
            b's' => self.number(style, self.moment.instant.seconds, b'0', 1),
            b'L' => self.subseconds(if style.width == 0 { 3 } else { style.width }),
            b'N' => self.subseconds(if style.width == 0 { 9 } else { style.width }),
            b'z' => self.offset(style),
            b'A' => self.text(name, weekday()),
            b'a' => self.text(name, &weekday()[..3]),
            b'B' => self.text(name, month),
            b'b' | b'h' => self.text(name, &month[..3]),
            b'p' => self.text(style, if reading.hour() < 12 { b"AM" } else { b"PM" }),
            b'P' => self.text(name, if reading.hour() < 12 { b"am" } else { b"pm" }),
            b'Z' if self.zone_name.is_empty() => {}
            b'Z' => self.text(style, self.zone_name),
            b'n' => self.text(style, b"\n"),
            b't' => self.text(style, b"\t"),
            b'%' => self.text(style, b"%"),
            _ => {
                let Some(expansion) = expansion(letter) else { return Ok(false) };
                let start = self.out.len();
                self.write(expansion)?;
                self.restyle(Style { unpadded: false, ..plain }, start);
            }
        }
        Ok(true)
    }

    fn text(&mut self, style: Style, text: &[u8]) {
        let start = self.out.len();
        self.out.extend_from_slice_copy(text);
        self.restyle(style, start);
    }

    /// Gives what was written from `start` its case and width.
    fn restyle(&mut self, style: Style, start: usize) {
        if style.other_case {
            self.out[start..].make_ascii_lowercase();
        } else if style.upper_case {
            self.out[start..].make_ascii_uppercase();
        }
        let missing = style.width.saturating_sub(self.out.len() - start);
        if missing > 0 && !style.unpadded {
            self.out.splice(start..start, std::iter::repeat_n(style.padding.unwrap_or(b' '), missing));
        }
    }

    #[inline]
    fn number(&mut self, style: Style, number: impl Into<i128>, padding: u8, width: usize) {
        let number = number.into();
        let width = match style.width {
            _ if style.unpadded => 1,
            0 => width,
            given => given,
        };
        self.signed((number < 0).then_some(b'-'), number.unsigned_abs(), style.padding.unwrap_or(padding), width);
    }

    fn year(&mut self, style: Style, year: i128) {
        self.number(style, year, b'0', 4 + usize::from(year < 0));
    }

    #[inline]
    fn signed(&mut self, sign: Option<u8>, magnitude: u128, padding: u8, width: usize) {
        if let (None, Ok(small @ ..100), 2) = (sign, u8::try_from(magnitude), width) {
            self.out.push(if small < 10 { padding } else { b'0' + small / 10 });
            return self.out.push(b'0' + small % 10);
        }
        let (mut narrow, mut wide) = (NumBuffer::new(), NumBuffer::new());
        let digits = match u64::try_from(magnitude) {
            Ok(magnitude) => magnitude.format_into(&mut narrow),
            Err(_) => magnitude.format_into(&mut wide),
        };
        let filler = std::iter::repeat_n(padding, width.saturating_sub(digits.len() + usize::from(sign.is_some())));
        if padding == b'0' {
            self.out.extend(sign.into_iter().chain(filler));
        } else {
            self.out.extend(filler.chain(sign));
        }
        self.out.extend_from_slice_copy(digits.as_bytes());
    }

    fn subseconds(&mut self, digits: usize) {
        let (start, instant) = (self.out.len(), self.moment.instant);
        self.signed(None, instant.nanos.into(), b'0', 9);
        if let (Some(_), Some(finer @ 1..)) = (instant.fraction, digits.checked_sub(9)) {
            let (numerator, denominator) = instant.big_fraction();
            let text = (numerator * IBig::from(10).pow(finer) / denominator).to_string();
            self.out.extend(std::iter::repeat_n(b'0', finer.saturating_sub(text.len())).chain(text.bytes()));
        }
        self.out.resize(start + digits, b'0');
    }

    fn offset(&mut self, style: Style) {
        let zone = self.moment.zone;
        let seconds = u128::from(zone.offset.unsigned_abs());
        // RFC 3339 writes an unknown offset as -00:00.
        let is_negative = zone.offset < 0 || (zone.kind == ZoneKind::Utc && style.unpadded);
        let parts = match style.colons {
            3 if seconds % 3600 == 0 => 0,
            3 if seconds % 60 == 0 => 1,
            2.. => 2,
            _ => 1,
        };
        let hours_width = style.width.saturating_sub(parts * if style.colons == 0 { 2 } else { 3 }).max(3);
        self.signed(
            Some(if is_negative { b'-' } else { b'+' }),
            seconds / 3600,
            style.padding.unwrap_or(b'0'),
            hours_width,
        );
        for part in [seconds / 60 % 60, seconds % 60].into_iter().take(parts) {
            self.out.extend((style.colons > 0).then_some(b':'));
            self.signed(None, part, b'0', 2);
        }
    }
}
