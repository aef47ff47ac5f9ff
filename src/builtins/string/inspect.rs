//! Strings as source text: `inspect`, `dump` and `undump`.

use crate::builtins::encoding;
use crate::builtins::prelude::*;

const NAMED_ESCAPES: [(u8, u8); 10] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'\n', b'n'),
    (b'\r', b'r'),
    (b'\t', b't'),
    (0x0c, b'f'),
    (0x0b, b'v'),
    (0x08, b'b'),
    (0x07, b'a'),
    (0x1b, b'e'),
];

/// Blocks of Unicode that have no gaps and that most text keeps to.
#[inline(always)]
fn is_common(code: u32) -> bool {
    matches!(code, 0xa0..=0x377 | 0x3a3..=0x52f | 0x2010..=0x2027 | 0x3041..=0x3096 | 0x3099..=0x30ff | 0x4e00..=0x9fff | 0xac00..=0xd7a3)
}

pub fn is_printable(encoding: Encoding, code: u32) -> bool {
    match encoding.to_unicode(code) {
        Some('\u{2028}' | '\u{2029}') => false,
        Some('\u{e000}'..='\u{f8ff}' | '\u{f0000}'..='\u{ffffd}' | '\u{100000}'..='\u{10fffd}') => true,
        Some(char) => !char.is_control() && unicode_normalization::char::is_public_assigned(char),
        None => !encoding.is_single_byte(),
    }
}

/// Copies the leading bytes that need no escape. With `keeps_utf8`, common characters beyond ASCII are among them.
#[inline(always)]
fn copy_plain<'a>(heap: &Heap, out: Str, bytes: &'a [u8], keeps_utf8: bool) -> &'a [u8] {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'#') & (byte != b'\\');
    let is_all_plain = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &byte| all & is_plain(byte));
    let mut end = bytes.as_chunks().0.iter().take_while(is_all_plain).count() * 16;
    loop {
        end += bytes[end..].iter().take_while(|&&byte| is_plain(byte)).count();
        match Encoding::UTF_8.decode(if keeps_utf8 { &bytes[end..] } else { b" " }) {
            Some((code, length)) if is_common(code) => end += length,
            _ => break,
        }
    }
    out.extend(heap, &bytes[..end]);
    &bytes[end..]
}

/// Writes an ASCII character that prints or has a named escape, given the one after it.
fn write_ascii(heap: &Heap, out: Str, code: u32, next: Option<u32>) -> bool {
    let Ok(byte @ ..0x7f) = u8::try_from(code) else { return false };
    match NAMED_ESCAPES.iter().find(|escape| escape.0 == byte) {
        Some(&(_, letter)) => out.extend(heap, &[b'\\', letter]),
        None if byte == b'#' && next.and_then(char::from_u32).is_some_and(|next| "{$@".contains(next)) => {
            out.extend(heap, b"\\#")
        }
        None if byte >= b' ' => out.push(heap, byte),
        None => return false,
    }
    true
}

fn write_escape(heap: &Heap, out: Str, code: u32, is_unicode: bool) {
    let (prefix, least, suffix) = match (is_unicode, code) {
        (true, ..0x1_0000) => ("\\u", 4, ""),
        (true, _) => ("\\u{", 1, "}"),
        (false, ..0x100) => ("\\x", 2, ""),
        (false, _) => ("\\x{", 1, "}"),
    };
    out.extend(heap, prefix.as_bytes());
    for place in (0..(8 - code.leading_zeros() / 4).max(least)).rev() {
        out.push(heap, b"0123456789ABCDEF"[(code >> (4 * place) & 0xf) as usize]);
    }
    out.extend(heap, suffix.as_bytes());
}

#[method(String, "inspect", allocates)]
pub fn inspect(heap: &Heap, this: Str) -> Str {
    let (mut rest, encoding) = (this.bytes(heap), this.encoding());
    let result_encoding = encoding::for_inspect(heap);
    let out = heap.string_with_capacity(rest.len() + 2, result_encoding);
    out.push(heap, b'"');
    loop {
        if encoding.is_ascii_compatible() {
            rest = copy_plain(heap, out, rest, encoding == Encoding::UTF_8 && encoding == result_encoding);
        }
        let Some(char) = rest.split_off(..encoding.char_len(rest)).filter(|char| !char.is_empty()) else { break };
        match encoding.decode(char).filter(|_| !encoding.is_dummy()) {
            None => char.iter().for_each(|&byte| {
                if !encoding.is_dummy() || byte >= b' ' || !write_ascii(heap, out, byte.into(), None) {
                    write_escape(heap, out, byte.into(), false);
                }
            }),
            Some((code, _))
                if code < 0x80 && write_ascii(heap, out, code, encoding.decode(rest).map(|next| next.0)) => {}
            Some((code, _)) if encoding == result_encoding && is_printable(encoding, code) => out.extend(heap, char),
            Some((code, _)) => write_escape(heap, out, code, encoding.is_unicode()),
        }
    }
    out.push(heap, b'"');
    if this.cached_code_range() == CodeRange::Ascii {
        out.set_code_range(CodeRange::Ascii);
    }
    out
}

/// What an element's `inspect` gave, with escapes for the characters that could not be joined to other such texts.
pub fn joinable(heap: &Heap, text: Str) -> Str {
    let (mut rest, encoding) = (text.bytes(heap), text.encoding());
    if text.is_ascii(heap) || encoding == encoding::for_inspect(heap) {
        return text;
    }
    let out = heap.string_with_capacity(rest.len(), Encoding::US_ASCII);
    while let Some(char) = rest.split_off(..encoding.char_len(rest)).filter(|char| !char.is_empty()) {
        match encoding.decode(char) {
            Some((code @ ..0x80, _)) => out.push(heap, code as u8),
            Some((code, _)) => write_escape(heap, out, code, encoding.is_unicode()),
            None => char.iter().for_each(|&byte| write_escape(heap, out, byte.into(), false)),
        }
    }
    out
}

#[method(String, "dump", allocates)]
pub fn dump(heap: &Heap, this: Str) -> Str {
    let (mut rest, encoding) = (this.bytes(heap), this.encoding());
    let out = heap
        .string_with_capacity(rest.len() + 2, if encoding.is_ascii_compatible() { encoding } else { Encoding::BINARY });
    out.push(heap, b'"');
    while let bytes @ [byte, after @ ..] = copy_plain(heap, out, rest, false) {
        rest = after;
        if write_ascii(heap, out, (*byte).into(), after.first().map(|&next| next.into())) {
            continue;
        }
        match encoding.decode(bytes) {
            Some((code @ 0x80.., length)) if encoding == Encoding::UTF_8 => {
                write_escape(heap, out, code, true);
                rest = &bytes[length..];
            }
            _ => write_escape(heap, out, (*byte).into(), false),
        }
    }
    out.push(heap, b'"');
    if !encoding.is_ascii_compatible() {
        out.extend(heap, format!(".dup.force_encoding(\"{}\")", encoding.name()).as_bytes());
    }
    out
}

const MALFORMED: &str = "invalid dumped string; not wrapped with '\"' nor '\"...\".force_encoding(\"...\")' form";

/// Takes between `least` and `most` hexadecimal digits.
fn take_hex(rest: &mut &[u8], least: usize, most: usize) -> Option<u32> {
    let digits = || rest.iter().take(most).map_while(|&byte| char::from(byte).to_digit(16));
    let (count, code) = (digits().count(), digits().fold(0, |code, digit| code << 4 | digit));
    *rest = &rest[count..];
    (count >= least).then_some(code)
}

/// Reads what follows `\u`.
fn undump_unicode(heap: &Heap, out: Str, rest: &mut &[u8]) -> std::result::Result<(), &'static str> {
    let write = |code: Option<u32>| match code.ok_or("invalid Unicode escape")? {
        0x11_0000.. => Err("invalid Unicode codepoint (too large)"),
        code => Encoding::UTF_8.encode(code).map(|char| out.extend(heap, &char)).ok_or("invalid Unicode codepoint"),
    };
    let Some(braced) = rest.strip_prefix(b"{") else { return write(take_hex(rest, 4, 4)) };
    *rest = braced;
    loop {
        *rest = rest.trim_ascii_start();
        match rest {
            [] => return Err("unterminated Unicode escape"),
            [b'}', after @ ..] => {
                *rest = after;
                return Ok(());
            }
            _ => write(take_hex(rest, 1, 7))?,
        }
    }
}

fn read_dump(heap: &Heap, out: Str, dumped: &[u8]) -> std::result::Result<(), &'static str> {
    if !dumped.is_ascii() {
        return Err("non-ASCII character detected");
    }
    if dumped.contains(&0) {
        return Err("string contains null byte");
    }
    let mut rest = dumped.strip_prefix(b"\"").filter(|rest| !rest.is_empty()).ok_or(MALFORMED)?;
    let (mut has_unicode, mut has_binary) = (false, false);
    loop {
        match *rest.split_off_first().ok_or("unterminated dumped string")? {
            b'"' => break,
            b'\\' => match *rest.split_off_first().ok_or("invalid escape")? {
                b'u' => {
                    has_unicode = true;
                    out.set_encoding(Encoding::UTF_8);
                    undump_unicode(heap, out, &mut rest)?;
                }
                b'x' => {
                    let byte = take_hex(&mut rest, 2, 2).ok_or("invalid hex escape")? as u8;
                    has_binary |= !byte.is_ascii();
                    out.push(heap, byte);
                }
                b'#' => out.push(heap, b'#'),
                letter => match NAMED_ESCAPES.iter().find(|escape| escape.1 == letter) {
                    Some(&(byte, _)) => out.push(heap, byte),
                    None => out.extend(heap, &[b'\\', letter]),
                },
            },
            byte => out.push(heap, byte),
        }
        if has_unicode && has_binary {
            return Err("hex escape and Unicode escape are mixed");
        }
    }
    if !rest.is_empty() {
        if has_unicode {
            return Err("dumped string contained Unicode escape but used force_encoding");
        }
        let call = rest.trim_prefix(b".dup").strip_prefix(b".force_encoding(\"");
        let name =
            call.and_then(|call| call.strip_suffix(b"\")")).filter(|name| !name.contains(&b'"')).ok_or(MALFORMED)?;
        out.set_encoding(Encoding::find(name).ok_or("dumped string has unknown encoding name")?);
    }
    Ok(())
}

#[method(String, "undump", allocates)]
fn undump(heap: &Heap, this: Str) -> Result<Str> {
    encoding::check_ascii_compatible(this.encoding())?;
    let out = heap.string_with_capacity(this.len(), this.encoding());
    read_dump(heap, out, this.bytes(heap)).map_err(Error::runtime)?;
    Ok(out)
}
