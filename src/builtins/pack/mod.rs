//! `Array#pack` and `String#unpack`, and the templates that they share.

mod read;
mod text;
mod write;

use crate::builtins::prelude::*;
use crate::object::encoding::Endian;

const NATIVE: Endian = if cfg!(target_endian = "big") { Endian::Big } else { Endian::Little };

#[derive(Clone, Copy, PartialEq)]
enum Count {
    Absent,
    Star,
    Given(usize),
}

impl Count {
    /// With `all` for a star.
    #[inline]
    fn or_all(self, all: usize) -> usize {
        match self {
            Self::Absent => 1,
            Self::Star => all,
            Self::Given(count) => count,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum NumberKind {
    Signed,
    Unsigned,
    Float,
}

/// A number of fixed size.
#[derive(Clone, Copy)]
struct Number {
    kind: NumberKind,
    size: usize,
    endian: Endian,
}

#[derive(Clone, Copy)]
struct Directive {
    letter: u8,
    count: Count,
    number: Option<Number>,
}

struct Template {
    text: Str,
    at: usize,
}

impl Template {
    #[inline]
    fn take_if(&mut self, wanted: impl Fn(u8) -> bool) -> Option<u8> {
        self.text.byte(self.at).filter(|&byte| wanted(byte)).inspect(|_| self.at += 1)
    }

    #[inline]
    fn next(&mut self) -> Result<Option<Directive>> {
        let letter = loop {
            match self.take_if(|_| true) {
                None => return Ok(None),
                Some(b' ' | b'\t'..=b'\r') => {}
                Some(b'#') => while self.take_if(|byte| byte != b'\n').is_some() {},
                Some(letter) => break letter,
            }
        };
        let (mut is_native, mut endian) = (false, None);
        while let Some(modifier) = self.take_if(|byte| matches!(byte, b'_' | b'!' | b'<' | b'>')) {
            if !b"sSiIlLqQjJ".contains(&letter) {
                return Err(Error::argument(format!("'{}' allowed only after types sSiIlLqQjJ", char::from(modifier))));
            }
            if matches!(modifier, b'_' | b'!') {
                is_native = true;
            } else if endian.replace(if modifier == b'>' { Endian::Big } else { Endian::Little }).is_some() {
                return Err(Error::range("Can't use both '<' and '>'"));
            }
        }
        Ok(Some(Directive {
            letter,
            count: self.count()?,
            number: number(letter, is_native, endian.unwrap_or(NATIVE)),
        }))
    }

    #[inline]
    fn count(&mut self) -> Result<Count> {
        if self.take_if(|byte| byte == b'*').is_some() {
            return Ok(Count::Star);
        }
        let mut count = None;
        while let Some(digit) = self.take_if(|byte| byte.is_ascii_digit()) {
            let longer =
                count.unwrap_or(0_i64).checked_mul(10).and_then(|tens| tens.checked_add((digit - b'0').into()));
            count = Some(longer.ok_or_else(|| Error::range("pack length too big"))?);
        }
        Ok(count.map_or(Count::Absent, |count| Count::Given(count as usize)))
    }

    #[cold]
    fn unknown(&self, heap: &Heap, operation: &str, letter: u8) -> Error {
        let show =
            |&byte: &u8| if matches!(byte, b' '..=b'~') { char::from(byte).into() } else { format!("\\x{byte:02X}") };
        let template: String = self.text.bytes(heap).iter().map(show).collect();
        Error::argument(format!("unknown {operation} directive '{}' in '{template}'", show(&letter)))
    }
}

#[inline]
fn number(letter: u8, is_native: bool, endian: Endian) -> Option<Number> {
    use NumberKind::*;
    let signedness = if letter.is_ascii_lowercase() { Signed } else { Unsigned };
    let (kind, size, endian) = match letter {
        b'c' | b'C' => (signedness, 1, endian),
        b's' | b'S' => (signedness, 2, endian),
        b'l' | b'L' if is_native => (signedness, size_of::<libc::c_long>(), endian),
        b'i' | b'I' | b'l' | b'L' => (signedness, 4, endian),
        b'q' | b'Q' | b'j' | b'J' => (signedness, 8, endian),
        b'n' => (Unsigned, 2, Endian::Big),
        b'N' => (Unsigned, 4, Endian::Big),
        b'v' => (Unsigned, 2, Endian::Little),
        b'V' => (Unsigned, 4, Endian::Little),
        b'f' | b'F' => (Float, 4, NATIVE),
        b'd' | b'D' => (Float, 8, NATIVE),
        b'e' => (Float, 4, Endian::Little),
        b'E' => (Float, 8, Endian::Little),
        b'g' => (Float, 4, Endian::Big),
        b'G' => (Float, 8, Endian::Big),
        _ => return None,
    };
    Some(Number { kind, size, endian })
}
