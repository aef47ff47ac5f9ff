//! A String as bytes, characters, code points, grapheme clusters or lines. `string.rb` has the loops that yield.

use super::chars::char_from;
use super::trim::{is_newline, without_newline};
use super::{char_count, compatible_encoding, find, invalid_bytes, push_ascii};
use crate::builtins::prelude::*;
use crate::object::encoding::Form;
use unicode_segmentation::UnicodeSegmentation;

/// The pieces; or with a block, the String, once each has been yielded.
#[inline]
fn deliver(vm: &mut Vm, this: Str, pieces: Array, Block(block): Block) -> Result<Value> {
    let Some(block) = block else { return Ok(pieces.value()) };
    for piece in pieces.iter() {
        vm.call_block(block, &[piece])?;
    }
    Ok(this.value())
}

#[method(String, "bytes")]
fn bytes(vm: &mut Vm, this: Str, block: Block) -> Result<Value> {
    let array = vm.array_with_capacity(this.len());
    array.resize(vm, this.len(), Value::NIL);
    array.edit(vm, |values| {
        values.iter_mut().zip(this.bytes(vm)).for_each(|(value, &byte)| *value = Value::fixnum(byte.into()))
    });
    deliver(vm, this, array, block)
}

#[method(String, "chars")]
fn chars(vm: &mut Vm, this: Str, block: Block) -> Result<Value> {
    let array = vm.array_with_capacity(char_count(vm, this));
    let mut at = 0;
    while let Some(char) = char_from(vm, this, at) {
        at += char.len();
        array.push(vm, char);
    }
    deliver(vm, this, array, block)
}

#[method(String, "codepoints")]
fn codepoints(vm: &mut Vm, this: Str, block: Block) -> Result<Value> {
    if super::is_bytewise(vm, this) {
        return bytes(vm, this, block);
    }
    let array = vm.array_with_capacity(char_count(vm, this));
    let mut rest = this.bytes(vm);
    while !rest.is_empty() {
        let (code, length) = this.encoding().decode(rest).ok_or_else(|| invalid_bytes(this.encoding()))?;
        array.push(vm, Value::fixnum(code.into()));
        rest = &rest[length..];
    }
    deliver(vm, this, array, block)
}

#[method(String, "grapheme_clusters")]
fn grapheme_clusters(vm: &mut Vm, this: Str, block: Block) -> Result<Value> {
    let encoding = this.encoding();
    if !encoding.is_unicode() {
        return chars(vm, this, block);
    }
    let array = vm.array_with_capacity(0);
    let bytes = this.bytes(vm);
    let mut at = 0;
    let mut take = |length: usize| {
        array.push(vm, this.substring(vm, at..at + length));
        at += length;
    };
    if encoding.form() == Form::Utf8 {
        for chunk in bytes.utf8_chunks() {
            chunk.valid().graphemes(true).for_each(|cluster| take(cluster.len()));
            chunk.invalid().iter().for_each(|_| take(1));
        }
    } else {
        // A control character stands in for a broken one, since it never joins a cluster.
        let decode = |char| encoding.decode(char).and_then(|(code, _)| char::from_u32(code)).unwrap_or('\0');
        let text: String = encoding.chars(bytes).map(decode).collect();
        let mut source = encoding.chars(bytes);
        for cluster in text.graphemes(true) {
            take(source.by_ref().take(cluster.chars().count()).map(<[u8]>::len).sum());
        }
    }
    deliver(vm, this, array, block)
}

#[primitive(allocates)]
fn string_copy(heap: &Heap, string: Str) -> Str {
    string.code_range(heap);
    string.copy(heap)
}

/// The character at a byte offset, or nil at the end.
#[primitive(allocates)]
fn string_char_from(heap: &Heap, string: Str, at: i64) -> Option<Str> {
    char_from(heap, string, at as usize)
}

#[primitive(reads)]
fn string_is_bytewise(heap: &Heap, string: Str) -> bool {
    super::is_bytewise(heap, string)
}

/// `$/`
#[inline]
pub(super) fn record_separator(vm: &mut Vm) -> Result<Option<Str>> {
    Ok(vm.global(sym!("$/"))?.cast())
}

/// What ends the lines of `string`, in its encoding.
#[primitive]
fn string_line_separator(vm: &mut Vm, string: Str, Opt(given): Opt<Option<Str>>) -> Result<Option<Str>> {
    let separator = match given {
        Some(separator) => separator,
        None => record_separator(vm)?,
    };
    let Some(separator) = separator else { return Ok(None) };
    if given.is_none() && !string.encoding().is_ascii_compatible() && is_newline(vm, separator) {
        if string.encoding().is_dummy() {
            return crate::builtins::encoding::transcode(vm, separator, string.encoding()).map(Some);
        }
        let newline = vm.string_with_capacity(4, string.encoding());
        push_ascii(vm, newline, b"\n");
        return Ok(Some(newline));
    }
    compatible_encoding(vm, string, separator)?;
    Ok(Some(separator.frozen(vm)))
}

/// The end of a paragraph's text, of its first two line breaks, and of all of them.
fn paragraph_ends(bytes: &[u8], encoding: Encoding, start: usize) -> [usize; 3] {
    let after = |at: usize, char: u8| {
        encoding.decode(&bytes[at..]).filter(|found| found.0 == char.into()).map(|found| at + found.1)
    };
    let after_break = |at: usize| after(after(at, b'\r').unwrap_or(at), b'\n');
    let mut at = start;
    while at < bytes.len() {
        if let Some(second) = after_break(at).and_then(after_break) {
            return [at, second, std::iter::successors(Some(second), |&end| after_break(end)).last().unwrap_or(second)];
        }
        at += encoding.char_len(&bytes[at..]);
    }
    [at; 3]
}

/// Where the line after the one at `start` begins.
#[primitive(reads)]
#[inline]
fn string_next_line(heap: &Heap, string: Str, start: i64, separator: Option<Str>) -> usize {
    let start = (start as usize).min(string.len());
    match separator.map(|separator| separator.bytes(heap)) {
        None => string.len(),
        Some([]) => paragraph_ends(string.bytes(heap), string.encoding(), start)[2],
        Some(separator) => find(heap, string, separator, start).map_or(string.len(), |at| at + separator.len()),
    }
}

/// The line from `start` up to what `string_next_line` answered.
#[primitive(allocates)]
#[inline]
fn string_line(heap: &Heap, string: Str, start: i64, next: i64, separator: Option<Str>, chomp: bool) -> Str {
    let next = (next as usize).min(string.len());
    let start = (start as usize).min(next);
    let line = &string.bytes(heap)[start..next];
    let length = match separator {
        Some(separator) if separator.is_empty() => paragraph_ends(line, string.encoding(), 0)[usize::from(!chomp)],
        Some(separator) if chomp && is_newline(heap, separator) => {
            without_newline(string.encoding(), line).unwrap_or(line.len())
        }
        Some(separator) if chomp => line.strip_suffix(separator.bytes(heap)).unwrap_or(line).len(),
        _ => line.len(),
    };
    string.substring(heap, start..start + length)
}

#[method(String, "lines")]
fn lines(vm: &mut Vm, this: Str, separator: Opt<Option<Str>>, keywords: Keywords, block: Block) -> Result<Value> {
    let chomp = keywords.get(vm, sym!("chomp")).is_some_and(Value::is_truthy);
    let separator = string_line_separator(vm, this, separator)?;
    let array = vm.array_with_capacity(4);
    this.code_range(vm);
    let mut start = 0;
    while start < this.len() as i64 || separator.is_none() && array.is_empty() {
        let next = string_next_line(vm, this, start, separator) as i64;
        array.push(vm, string_line(vm, this, start, next, separator, chomp));
        start = next;
    }
    deliver(vm, this, array, block)
}
