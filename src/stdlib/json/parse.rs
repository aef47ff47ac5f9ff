//! The parser. It runs no Ruby code, so nothing is collected while values wait in its vectors.

use super::{as_utf8, nesting_limit, plain_prefix};
use crate::builtins::prelude::*;
use crate::builtins::{numeric, string};
use crate::object::HashCode;
use crate::vm::HashEntry;

const KEY_CACHE_SIZE: usize = 256;

#[derive(Clone, Copy)]
struct Options {
    max_nesting: usize,
    symbolizes: bool,
    freezes: bool,
    allows_nan: bool,
    allows_trailing_comma: bool,
    allows_control_characters: bool,
    allows_duplicate_keys: bool,
    /// A decimal is given as a Range that begins with its text, which no other JSON value is.
    keeps_decimals: bool,
}

/// An array or object that has not been closed.
struct Open {
    /// Where its first element is in the stack of values.
    base: usize,
    /// The offset of its bracket.
    start: usize,
    is_object: bool,
}

#[derive(Clone, Copy)]
struct Key<'a> {
    text: &'a [u8],
    value: Value,
    code: HashCode,
}

struct Parser<'a> {
    heap: &'a Heap,
    bytes: &'a [u8],
    at: usize,
    options: Options,
    values: Vec<Value>,
    /// Of the keys among `values`.
    codes: Vec<HashCode>,
    /// Documents repeat their keys. Each is kept with its first word.
    keys: Vec<Option<(u64, Key<'a>)>>,
    unescaped: Vec<u8>,
}

impl<'a> Parser<'a> {
    /// A `%s` in the message stands for the word at `at`.
    #[cold]
    fn error_at(&self, at: usize, message: &str) -> Error {
        let rest = &self.bytes[at..];
        let word = String::from_utf8_lossy(
            &rest[..rest.iter().take(32).take_while(|byte| !b"\0\n \t\r".contains(byte)).count()],
        );
        let word = if rest.is_empty() { "EOF".into() } else { format!("'{}'", word.trim_end_matches('\u{fffd}')) };
        let before = &self.bytes[..at];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = at - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1) + 1;
        Error::new(
            sym!("JSON::ParserError"),
            format!("{} at line {line} column {column}", message.replace("%s", &word)),
        )
        .with(sym!("line"), Value::fixnum(line as i64))
        .with(sym!("column"), Value::fixnum(column as i64))
    }

    #[cold]
    fn fail<T>(&self, message: &str) -> Result<T> {
        Err(self.error_at(self.at, message))
    }

    /// The next byte that is neither space nor comment; 0 at the end.
    #[inline(always)]
    fn peek(&mut self) -> Result<u8> {
        loop {
            match self.bytes.get(self.at) {
                Some(&byte) if byte > b' ' && byte != b'/' => return Ok(byte),
                Some(b' ' | b'\n' | b'\t' | b'\r') => self.at += 1,
                Some(b'/') => self.skip_comment()?,
                other => return Ok(other.copied().unwrap_or(0)),
            }
        }
    }

    #[cold]
    fn skip_comment(&mut self) -> Result<()> {
        self.at += match &self.bytes[self.at..] {
            line @ [_, b'/', ..] => memchr::memchr(b'\n', line).unwrap_or(line.len()),
            [_, b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                Some(length) => length + 4,
                None => return self.fail("unterminated comment, expected closing '*/'"),
            },
            _ => return self.fail("unexpected token %s"),
        };
        Ok(())
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8], value: Option<Value>) -> Result<Value> {
        let Some(value) = value.filter(|_| self.bytes[self.at..].starts_with(word)) else {
            return self.fail("unexpected token %s");
        };
        self.at += word.len();
        Ok(value)
    }

    fn not_finite(&mut self, word: &[u8], number: f64) -> Result<Value> {
        self.word(word, self.options.allows_nan.then(|| self.heap.float(number)))
    }

    /// Reads digits into `number`, which wraps, and counts them.
    #[inline(always)]
    fn digits(&mut self, number: &mut u64) -> usize {
        let start = self.at;
        while let Some(&digit @ b'0'..=b'9') = self.bytes.get(self.at) {
            *number = number.wrapping_mul(10).wrapping_add((digit - b'0').into());
            self.at += 1;
        }
        self.at - start
    }

    #[inline(always)]
    fn accept(&mut self, wanted: &[u8]) -> bool {
        let found = self.bytes.get(self.at).is_some_and(|byte| wanted.contains(byte));
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn number(&mut self) -> Result<Value> {
        let (start, mut mantissa) = (self.at, 0);
        let is_negative = self.accept(b"-");
        let whole = self.digits(&mut mantissa);
        let has_leading_zero = whole > 1 && self.bytes[self.at - whole] == b'0';
        let fraction = self.accept(b".").then(|| self.digits(&mut mantissa));
        let exponent = self.accept(b"eE").then(|| {
            self.accept(b"+-");
            self.digits(&mut 0)
        });
        if whole == 0 || has_leading_zero || fraction == Some(0) || exponent == Some(0) {
            return Err(self.error_at(start, "invalid number: %s"));
        }
        let text = &self.bytes[start..self.at];
        let value = match (fraction, exponent) {
            (None, None) if whole <= 18 => {
                Some(Value::fixnum(if is_negative { -(mantissa as i64) } else { mantissa as i64 }))
            }
            (None, None) => numeric::parse_integer(self.heap, text, 10, true),
            _ if self.options.keeps_decimals => {
                Some(self.heap.range(self.heap.string(text, Encoding::UTF_8).value(), Value::NIL, false).value())
            }
            // Both operands are exact, so the quotient is rounded correctly.
            (Some(places), None) if whole + places <= 15 => {
                let magnitude = mantissa as f64 / 10_u64.pow(places as u32) as f64;
                Some(self.heap.float(if is_negative { -magnitude } else { magnitude }))
            }
            _ => str::from_utf8(text).ok().and_then(|text| text.parse().ok()).map(|number| self.heap.float(number)),
        };
        value.ok_or_else(|| self.error_at(start, "invalid number: %s"))
    }

    fn code_unit(&self, at: usize) -> Option<u32> {
        let digits = self.bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
    }

    fn unicode_escape(&mut self) -> Result<()> {
        let Some(mut code) = self.code_unit(self.at) else {
            return self.fail("incomplete unicode character escape sequence at %s");
        };
        if (0xd800..0xdc00).contains(&code) {
            match self.code_unit(self.at + 6) {
                Some(low @ 0xdc00..0xe000) => code = 0x1_0000 + ((code & 0x3ff) << 10 | low & 0x3ff),
                Some(_) => return self.fail("invalid surrogate pair at %s"),
                None => return self.fail("incomplete surrogate pair at %s"),
            }
            self.at += 6;
        }
        self.at += 6;
        match Encoding::UTF_8.encode(code) {
            Some(char) => self.unescaped.extend_from_slice(&char),
            None => self.unescaped.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]),
        }
        Ok(())
    }

    /// Reads the rest of a string that is not all plain.
    fn escaped_string(&mut self) -> Result<Str> {
        self.unescaped.clear();
        loop {
            let rest = &self.bytes[self.at..];
            let (plain, rest) = rest.split_at(plain_prefix(rest).0);
            self.unescaped.extend_from_slice(plain);
            self.at += plain.len();
            let (byte, length) = match *rest {
                [b'"', ..] => break,
                [b'\\', b'u', ..] => {
                    self.unicode_escape()?;
                    continue;
                }
                [b'\\', letter, ..] => match b"\"\\/bfnrt".iter().position(|&known| known == letter) {
                    Some(index) => (b"\"\\/\x08\x0c\n\r\t"[index], 2),
                    None => return self.fail("invalid escape character in string: %s"),
                },
                [] | [b'\\'] => {
                    return Err(self.error_at(self.bytes.len(), "unexpected end of input, expected closing \""));
                }
                [control, ..] if self.options.allows_control_characters => (control, 1),
                _ => return self.fail("invalid ASCII control character in string"),
            };
            self.unescaped.push(byte);
            self.at += length;
        }
        self.at += 1;
        Ok(self.heap.string(&self.unescaped, Encoding::UTF_8))
    }

    /// Passes the opening quote, and a string with no escapes if one follows.
    #[inline(always)]
    fn plain_string(&mut self) -> Option<(&'a [u8], bool)> {
        self.at += 1;
        let rest = &self.bytes[self.at..];
        let (length, is_ascii) = plain_prefix(rest);
        (rest.get(length) == Some(&b'"')).then(|| {
            self.at += length + 1;
            (&rest[..length], is_ascii)
        })
    }

    #[inline]
    fn string(&mut self) -> Result<Value> {
        let string = match self.plain_string() {
            Some((text, is_ascii)) => self.heap.string_in_range(
                text,
                Encoding::UTF_8,
                if is_ascii { CodeRange::Ascii } else { CodeRange::Unknown },
            ),
            None => self.escaped_string()?,
        };
        Ok(if self.options.freezes { self.heap.intern_string(string) } else { string }.value())
    }

    #[inline(never)]
    fn new_key(&self, text: &'a [u8], string: Str) -> Result<Key<'a>> {
        string.value().set_frozen();
        let value =
            if self.options.symbolizes { string::to_symbol(self.heap, string)?.value() } else { string.value() };
        Ok(Key { text, value, code: HashCode(self.heap.quick_hash(value).unwrap_or_default() as u32) })
    }

    /// Reads a key and its colon.
    #[inline]
    fn key(&mut self, complaint: &str) -> Result<()> {
        if self.peek()? != b'"' {
            return self.fail(complaint);
        }
        let key = match self.plain_string() {
            Some((text, _)) => {
                // The first eight bytes tell most keys apart, and are all of most.
                let head = match self.bytes[self.at - 1 - text.len()..].first_chunk() {
                    Some(&word) => u64::from_le_bytes(word) & u64::MAX.unbounded_shr(64 - 8 * text.len().min(8) as u32),
                    None => text.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                };
                let mixed = (head ^ (text.len() as u64) << 8 ^ text.last().map_or(0, |&last| last.into()))
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let slot = (mixed >> 56) as usize & (self.keys.len() - 1);
                match self.keys[slot] {
                    Some((known, key))
                        if known == head && key.text.len() == text.len() && (text.len() <= 8 || key.text == text) =>
                    {
                        key
                    }
                    _ => {
                        let key = self.new_key(text, self.heap.string(text, Encoding::UTF_8))?;
                        self.keys[slot] = Some((head, key));
                        key
                    }
                }
            }
            None => self.escaped_string().and_then(|string| self.new_key(&[], string))?,
        };
        self.values.push(key.value);
        self.codes.push(key.code);
        if self.peek()? != b':' {
            return self.fail("expected ':' after object key");
        }
        self.at += 1;
        Ok(())
    }

    /// Passes the closing bracket, and builds what it closes.
    #[inline]
    fn close(&mut self, open: &Open) -> Result<Value> {
        self.at += 1;
        let (heap, elements) = (self.heap, &self.values[open.base..]);
        let value = if open.is_object {
            let (pairs, _) = elements.as_chunks();
            let (hash, first_code) = (heap.hash_with_capacity(pairs.len()), self.codes.len() - pairs.len());
            // Only a code whose bit is already set can be that of an earlier key.
            let mut seen = [0_u64; 4];
            for (&[key, value], &code) in pairs.iter().zip(&self.codes[first_code..]) {
                let (word, bit) = (&mut seen[code.0 as usize >> 6 & 3], 1 << (code.0 & 63));
                let may_repeat = std::mem::replace(word, *word | bit) & bit != 0;
                match if may_repeat { heap.hash_entry_quickly(hash, key) } else { None } {
                    Some(HashEntry::Occupied(at, _)) if self.options.allows_duplicate_keys => {
                        hash.set_value(heap, at, value)
                    }
                    Some(HashEntry::Occupied(..)) => return Err(self.duplicate(open, key)),
                    _ => hash.push(heap, code, key, value),
                }
            }
            self.codes.truncate(first_code);
            hash.value()
        } else {
            heap.array(elements).value()
        };
        self.values.truncate(open.base);
        if self.options.freezes {
            value.set_frozen();
        }
        Ok(value)
    }

    #[cold]
    fn duplicate(&self, open: &Open, key: Value) -> Error {
        let name = key.cast().or_else(|| key.cast().map(|symbol| self.heap.symbol_string(symbol)));
        let shown = name.map(|name| string::inspect(self.heap, name).text(self.heap)).unwrap_or_default();
        self.error_at(open.start, &format!("duplicate key {shown}"))
    }

    /// Keeps its own stack, so that no depth can overflow the native one.
    fn document(&mut self) -> Result<Value> {
        let mut opens: Vec<Open> = Vec::new();
        loop {
            let mut value = match self.peek()? {
                b'"' => self.string()?,
                b'-' if self.bytes.get(self.at + 1) == Some(&b'I') => {
                    self.not_finite(b"-Infinity", f64::NEG_INFINITY)?
                }
                b'-' | b'0'..=b'9' => self.number()?,
                bracket @ (b'[' | b'{') => {
                    let open = Open { base: self.values.len(), start: self.at, is_object: bracket == b'{' };
                    self.at += 1;
                    if self.peek()? == bracket + 2 {
                        self.close(&open)?
                    } else if opens.len() == self.options.max_nesting {
                        return Err(Error::new(
                            sym!("JSON::NestingError"),
                            format!("nesting of {} is too deep", opens.len() + 1),
                        ));
                    } else {
                        if open.is_object {
                            self.key("expected object key, got %s")?;
                        }
                        opens.push(open);
                        continue;
                    }
                }
                b't' => self.word(b"true", Some(Value::TRUE))?,
                b'f' => self.word(b"false", Some(Value::FALSE))?,
                b'n' => self.word(b"null", Some(Value::NIL))?,
                b'N' => self.not_finite(b"NaN", f64::NAN)?,
                b'I' => self.not_finite(b"Infinity", f64::INFINITY)?,
                _ if self.at == self.bytes.len() => return self.fail("unexpected end of input"),
                _ => return self.fail("unexpected character: %s"),
            };
            loop {
                let mut next = self.peek()?;
                let Some(open) = opens.last() else {
                    return if self.at == self.bytes.len() {
                        Ok(value)
                    } else {
                        self.fail("unexpected token at end of stream %s")
                    };
                };
                self.values.push(value);
                let closer = if open.is_object { b'}' } else { b']' };
                if next == b',' {
                    self.at += 1;
                    if !self.options.allows_trailing_comma || self.peek()? != closer {
                        if open.is_object {
                            self.key("expected object key, got: %s")?;
                        }
                        break;
                    }
                    next = closer;
                }
                if next != closer {
                    return self.fail(if open.is_object {
                        "expected ',' or '}' after object value, got: %s"
                    } else {
                        "expected ',' or ']' after array value"
                    });
                }
                value = self.close(open)?;
                opens.pop();
            }
        }
    }
}

#[primitive]
fn json_parse(vm: &mut Vm, source: Str, options: Option<Hash>) -> Result<Value> {
    let source = as_utf8(vm, source)?;
    let heap: &Heap = vm;
    let option = |name| options.and_then(|options| options.get_symbol(heap, name));
    let is_on = |name| option(name).is_some_and(Value::is_truthy);
    let options = Options {
        max_nesting: nesting_limit(option(sym!("max_nesting"))),
        symbolizes: is_on(sym!("symbolize_names")),
        freezes: is_on(sym!("freeze")),
        allows_nan: is_on(sym!("allow_nan")),
        allows_trailing_comma: is_on(sym!("allow_trailing_comma")),
        allows_control_characters: is_on(sym!("allow_control_characters")),
        allows_duplicate_keys: option(sym!("allow_duplicate_key")) != Some(Value::FALSE),
        keeps_decimals: is_on(sym!("decimal_class")),
    };
    let keys = vec![None; (source.len() / 32 + 1).next_power_of_two().min(KEY_CACHE_SIZE)];
    let (values, codes) = (Vec::with_capacity(64), Vec::with_capacity(32));
    Parser { heap, bytes: source.bytes(heap), at: 0, options, values, codes, keys, unescaped: Vec::new() }.document()
}
