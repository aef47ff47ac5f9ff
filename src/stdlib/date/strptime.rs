//! `Date._strptime`: reading text by a format. What needs exact arithmetic or a zone's offset is left as text for Ruby.

use crate::builtins::numeric;
use crate::builtins::prelude::*;
use crate::builtins::time::{DAYS, MONTHS, expansion};
use std::ops::RangeInclusive;

struct Reader<'a> {
    heap: &'a Heap,
    rest: &'a [u8],
    encoding: Encoding,
    fields: Hash,
    century: Option<i64>,
    /// 0 or 12, after AM or PM.
    half_day: Option<i64>,
}

fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}

fn count(text: &[u8], is_wanted: impl Fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| is_wanted(byte)).count()
}

fn after<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word.as_bytes()).then_some(rest)
}

/// Splits the letter of a directive off, after any modifier.
fn directive(format: &[u8]) -> Option<(u8, &[u8])> {
    match format {
        [b'E', letter, rest @ ..] if b"cCxXyY".contains(letter) => Some((*letter, rest)),
        [b'O', letter, rest @ ..] if b"deHImMSuUVwWy".contains(letter) => Some((*letter, rest)),
        [b':', b'z', rest @ ..] | [b':', b':', b'z', rest @ ..] | [b':', b':', b':', b'z', rest @ ..] => {
            Some((b'z', rest))
        }
        _ => format.split_first().map(|(&letter, rest)| (letter, rest)),
    }
}

/// What follows an offset such as `GMT+9` or `-05:30`.
fn after_offset(text: &[u8]) -> Option<&[u8]> {
    let mut rest = ["gmt", "utc", "ut"].iter().find_map(|word| after(text, word)).unwrap_or(text);
    for (index, marks) in [&b"+-"[..], b",.:", b":"].into_iter().enumerate() {
        match rest {
            [mark, digits @ ..] if marks.contains(mark) && count(digits, u8::is_ascii_digit) > 0 => {
                rest = &digits[count(digits, u8::is_ascii_digit)..];
            }
            _ => return (index > 0).then_some(rest),
        }
    }
    Some(rest)
}

/// What follows a name such as `EST`, `MET DST` or `Eastern Standard Time`.
fn after_zone_name(text: &[u8]) -> Option<&[u8]> {
    let is_boundary = |rest: &&[u8]| !rest.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    let words = count(text, |byte| byte.is_ascii_alphabetic() || is_space(byte) || *byte == b'.');
    let long = (1..words).find_map(|at| after(&text[at..], "standard time").or(after(&text[at..], "daylight time")));
    let short = &text[count(text, u8::is_ascii_alphabetic)..];
    let forms = [long, after(short, " dst").filter(|_| short.len() < text.len()), Some(short)];
    forms.into_iter().flatten().find(|rest| is_boundary(rest) && rest.len() < text.len())
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        self.rest.split_off(..length).unwrap_or_default()
    }

    fn set(&mut self, name: Symbol, value: impl Into<Value>) {
        self.fields.set_symbol(self.heap, name, value.into());
    }

    /// One of the signs, perhaps, and then up to `most` digits.
    fn digits(&mut self, signs: &[u8], most: usize) -> Option<&'a [u8]> {
        let sign = usize::from(signs.contains(self.rest.first()?));
        let length = count(&self.rest[sign..], u8::is_ascii_digit).min(most);
        (length > 0).then(|| self.take(sign + length))
    }

    fn integer(&mut self, signs: &[u8], most: usize) -> Option<Value> {
        numeric::parse_integer(self.heap, self.digits(signs, most)?, 10, false)
    }

    fn field(&mut self, name: Symbol, width: usize, allowed: RangeInclusive<i64>) -> Option<i64> {
        let number = self.digits(b"", width)?.iter().fold(0, |number, digit| number * 10 + i64::from(digit - b'0'));
        self.set(name, Value::fixnum(number));
        allowed.contains(&number).then_some(number)
    }

    /// Two digits, or a space and one.
    fn padded_field(&mut self, name: Symbol, allowed: RangeInclusive<i64>) -> Option<i64> {
        let padding = self.take(usize::from(self.rest.starts_with(b" "))).len();
        self.field(name, 2 - padding, allowed)
    }

    fn word(&mut self, words: impl IntoIterator<Item = &'static str>) -> Option<i64> {
        let (index, rest) =
            words.into_iter().enumerate().find_map(|(index, word)| Some((index, after(self.rest, word)?)))?;
        self.rest = rest;
        Some(index as i64)
    }

    fn name(&mut self, field: Symbol, names: &[&'static str], first: i64) -> Option<()> {
        let index = self.word(names.iter().copied()).or_else(|| self.word(names.iter().map(|name| &name[..3])))?;
        self.set(field, Value::fixnum(first + index));
        Some(())
    }

    fn read(&mut self, mut format: &[u8]) -> Option<()> {
        while let Some(&byte) = format.split_off_first() {
            if is_space(&byte) {
                self.take(count(self.rest, is_space));
            } else if byte == b'%'
                && let Some((letter, following)) = directive(format)
                && (letter == b'%' || letter == b'+' || letter.is_ascii_alphabetic() && !b"EfiJKOoq".contains(&letter))
            {
                let next = following.strip_prefix(b"%").and_then(directive);
                let is_crowded = following.first().is_some_and(u8::is_ascii_digit)
                    || next.is_some_and(|(letter, _)| b"CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy".contains(&letter));
                self.convert(letter, is_crowded)?;
                format = following;
            } else {
                self.rest = self.rest.strip_prefix(&[byte])?;
            }
        }
        Some(())
    }

    /// With `is_crowded` another number follows at once, so this one may not take every digit.
    fn convert(&mut self, letter: u8, is_crowded: bool) -> Option<()> {
        let width = |usual| if is_crowded { usual } else { usize::MAX };
        match letter {
            b'd' | b'e' => _ = self.padded_field(sym!("mday"), 1..=31)?,
            b'H' | b'k' => _ = self.padded_field(sym!("hour"), 0..=24)?,
            b'I' | b'l' => _ = self.padded_field(sym!("hour"), 1..=12)?,
            b'U' => _ = self.padded_field(sym!("wnum0"), 0..=53)?,
            b'W' => _ = self.padded_field(sym!("wnum1"), 0..=53)?,
            b'j' => _ = self.field(sym!("yday"), 3, 1..=366)?,
            b'M' => _ = self.field(sym!("min"), 2, 0..=59)?,
            b'm' => _ = self.field(sym!("mon"), 2, 1..=12)?,
            b'S' => _ = self.field(sym!("sec"), 2, 0..=60)?,
            b'u' => _ = self.field(sym!("cwday"), 1, 1..=7)?,
            b'V' => _ = self.field(sym!("cweek"), 2, 1..=53)?,
            b'w' => _ = self.field(sym!("wday"), 1, 0..=6)?,
            b'y' | b'g' => {
                let year = self.field(if letter == b'y' { sym!("year") } else { sym!("cwyear") }, 2, 0..=99)?;
                self.century.get_or_insert(if year >= 69 { 19 } else { 20 });
            }
            b'Y' | b'G' => {
                let year = self.integer(b"+-", width(4))?;
                self.set(if letter == b'Y' { sym!("year") } else { sym!("cwyear") }, year);
                self.century = None;
            }
            b'C' => self.century = Some(self.integer(b"+-", width(2))?.as_fixnum()?),
            b'A' | b'a' => self.name(sym!("wday"), &DAYS, 0)?,
            b'B' | b'b' | b'h' => self.name(sym!("mon"), &MONTHS, 1)?,
            b'P' | b'p' => self.half_day = Some(self.word(["am", "pm", "a.m.", "p.m."])? % 2 * 12),
            b's' => self.integer(b"-", usize::MAX).map(|seconds| self.set(sym!("seconds"), seconds))?,
            b'Q' => self.digits(b"-", usize::MAX).map(|digits| self.set_text(sym!("seconds"), digits))?,
            b'L' | b'N' => {
                let digits = self.digits(b"", width(if letter == b'L' { 3 } else { 9 }))?;
                self.set_text(sym!("sec_fraction"), digits);
            }
            b'Z' | b'z' => {
                let following = after_offset(self.rest).or_else(|| after_zone_name(self.rest))?;
                let zone = self.take(self.rest.len() - following.len());
                self.set_text(sym!("zone"), zone);
                self.set(sym!("offset"), Value::NIL);
            }
            b'%' => self.rest = self.rest.strip_prefix(b"%")?,
            b'n' | b't' => self.read(b" ")?,
            b'v' => self.read(b"%e-%b-%Y")?,
            b'+' => self.read(b"%a %b %e %H:%M:%S %Z %Y")?,
            _ => self.read(expansion(letter)?)?,
        }
        Some(())
    }

    fn set_text(&mut self, name: Symbol, text: &[u8]) {
        self.set(name, self.heap.string(text, self.encoding));
    }

    fn adjust(&mut self, name: Symbol, change: impl FnOnce(i128) -> i128) {
        if let Some(number) = self.fields.get_symbol(self.heap, name).and_then(Value::as_fixnum) {
            self.set(name, self.heap.int128(change(number.into())));
        }
    }
}

#[primitive(allocates)]
fn date_read(heap: &Heap, text: Str, format: Str) -> Result<Option<Hash>> {
    if !text.encoding().is_ascii_compatible() || !format.encoding().is_ascii_compatible() {
        return Err(Error::argument("invalid string (not ASCII compatible)"));
    }
    let (rest, encoding) = (text.bytes(heap), text.encoding());
    let mut reader = Reader { heap, rest, encoding, fields: heap.hash(), century: None, half_day: None };
    Ok(reader.read(format.bytes(heap)).map(|()| {
        if !reader.rest.is_empty() {
            reader.set_text(sym!("leftover"), reader.rest);
        }
        if let Some(century) = reader.century {
            for name in [sym!("year"), sym!("cwyear")] {
                reader.adjust(name, |year| year + i128::from(century) * 100);
            }
        }
        if let Some(half) = reader.half_day {
            reader.adjust(sym!("hour"), |hour| hour % 12 + i128::from(half));
        }
        reader.fields
    }))
}
