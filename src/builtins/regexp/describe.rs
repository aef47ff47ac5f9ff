//! Patterns as text: `inspect`, `to_s` and `Regexp.escape`.

use std::io::Write;

use super::matching::Operand;
use super::pattern::{Flags, Regexp};
use crate::builtins::prelude::*;
use crate::regexp::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// In the encoding of the source.
    Source,
    /// Valid as UTF-8.
    Message,
}

/// Appends `source` so that it could stand between slashes.
fn write_source(out: &mut Vec<u8>, mut source: &[u8], encoding: Encoding, style: Style) {
    let is_readable = |char: &[u8]| encoding.is_valid(char) && (style == Style::Source || encoding == Encoding::UTF_8);
    let mut is_escaped = false;
    while !source.is_empty() {
        let char;
        (char, source) = source.split_at(encoding.char_len(source));
        match *char {
            [b'/'] if !is_escaped => out.extend(b"\\/"),
            [byte @ (b' '..=b'~' | b'\t'..=b'\r')] => out.push(byte),
            [byte @ ..0x80] if is_escaped => out.push(byte),
            [0x80..=0xFF, ..] if is_readable(char) => out.extend(char),
            _ => char.iter().for_each(|byte| drop(write!(out, "\\x{byte:02X}"))),
        }
        is_escaped = !is_escaped && char == b"\\";
    }
}

fn letters(flags: Flags) -> impl Iterator<Item = u8> {
    Flags::LETTERS.into_iter().filter(move |&(_, flag)| flags.contains(flag)).map(|(letter, _)| letter)
}

pub fn literal(heap: &Heap, source: Str, flags: Flags, style: Style) -> Vec<u8> {
    let mut out = vec![b'/'];
    write_source(&mut out, source.bytes(heap), source.encoding(), style);
    out.push(b'/');
    out.extend(letters(flags).chain(flags.contains(Flags::NOENCODING).then_some(b'n')));
    out
}

#[method(Regexp, "inspect")]
fn inspect(heap: &Heap, this: Gc<Regexp>) -> Str {
    let Ok(pattern) = this.get() else { return heap.utf8(&heap.default_to_s(this.value())) };
    heap.string(&literal(heap, pattern.readable, pattern.flags, Style::Source), pattern.readable.encoding())
}

/// Takes options that cover the whole of `source`, such as `(?i)a` or `(?i:a)`, out of it and into the flags.
fn hoist_options(
    mut source: &[u8],
    mut flags: Flags,
    is_pattern: impl Fn(&[u8], Flags) -> bool,
) -> Option<(&[u8], Flags)> {
    while source.len() >= 4
        && let Some(mut rest) = source.strip_prefix(b"(?")
    {
        let mut on = true;
        source = loop {
            match *rest.split_off_first()? {
                b')' => break rest,
                b':' => {
                    return rest.strip_suffix(b")").filter(|body| is_pattern(body, flags)).map(|body| (body, flags));
                }
                b'-' if on => on = false,
                letter => flags.set(Flags::from_letter(letter)?, on),
            }
        };
    }
    Some((source, flags))
}

#[method(Regexp, "to_s")]
fn to_s(vm: &mut Vm, this: Gc<Regexp>) -> Result<Value> {
    let pattern = this.get()?;
    let (whole, encoding) = (pattern.readable.bytes(vm), pattern.readable.encoding());
    let is_pattern =
        |body: &[u8], flags: Flags| Regex::new(body, flags.options(), pattern.compiled.regex.charset()).is_ok();
    let (source, flags) = hoist_options(whole, pattern.flags, is_pattern).unwrap_or((whole, pattern.flags));
    let mut out = b"(?".to_vec();
    out.extend(letters(flags).chain(letters(!flags).next().map(|_| b'-')).chain(letters(!flags)));
    out.push(b':');
    write_source(&mut out, source, encoding, Style::Source);
    out.push(b')');
    let text = vm.string(&out, encoding).value();
    if encoding == pattern.source.encoding() {
        return Ok(text);
    }
    let encoding = crate::builtins::encoding::value(vm, pattern.source.encoding());
    vm.call(text, sym!("encode"), &[encoding])
}

/// What follows the backslash for each byte that needs one, and otherwise zero.
static ESCAPES: [u8; 256] = {
    let (special, escaped) = (b"\t\n\x0B\x0C\r[]{}()|-*.\\?+^$# ", b"tnvfr[]{}()|-*.\\?+^$# ");
    let (mut table, mut index) = ([0; 256], 0);
    while index < special.len() {
        table[special[index] as usize] = escaped[index];
        index += 1;
    }
    table
};

/// The source of a Regexp that matches just `text`.
pub fn quote(heap: &Heap, text: Str) -> Str {
    let encoding = if text.is_ascii(heap) { Encoding::US_ASCII } else { text.encoding() };
    let (bytes, quoted) = (text.bytes(heap), heap.string_with_capacity(text.len() + text.len() / 4, encoding));
    if encoding.is_ascii_transparent() {
        let mut copied = 0;
        for (at, escape) in
            bytes.iter().map(|&byte| ESCAPES[usize::from(byte)]).enumerate().filter(|found| found.1 != 0)
        {
            quoted.extend(heap, &bytes[copied..at]);
            quoted.extend(heap, &[b'\\', escape]);
            copied = at + 1;
        }
        quoted.extend(heap, &bytes[copied..]);
        return quoted;
    }
    for char in encoding.chars(bytes) {
        match super::search::ascii_of(char, encoding).map_or(0, |byte| ESCAPES[usize::from(byte)]) {
            0 => quoted.extend(heap, char),
            escape => [b'\\', escape]
                .iter()
                .filter_map(|&byte| encoding.encode(byte.into()))
                .for_each(|char| quoted.extend(heap, &char)),
        }
    }
    quoted
}

#[method(Regexp, "escape" | "quote", singleton)]
fn escape(heap: &Heap, _: Value, Operand(text): Operand) -> Str {
    quote(heap, text)
}
