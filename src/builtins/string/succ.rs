//! The successor of a String, and what `upto` needs.

use super::{check_writable, compatible_encoding};
use crate::builtins::prelude::*;
use crate::object::encoding::CharBytes;
use unicode_normalization::char::is_public_assigned;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Digit,
    Letter,
}

fn sort_of(encoding: Encoding, code: u32) -> Option<Sort> {
    match encoding.to_unicode(code)? {
        '0'..='9' => Some(Sort::Digit),
        char => (char.is_alphabetic() && is_public_assigned(char)).then_some(Sort::Letter),
    }
}

enum Step {
    Next(CharBytes),
    /// The character starts its run again, and this one is carried to the left.
    Wrapped(CharBytes, CharBytes),
}

fn step_alphanumeric(encoding: Encoding, code: u32, sort: Sort, length: usize) -> Option<Step> {
    let like =
        |code: u32| encoding.encode(code).filter(|char| char.len() == length && sort_of(encoding, code) == Some(sort));
    // A run of letters may have a gap of one.
    if let Some(next) = like(code + 1).or_else(|| like(code + 2).filter(|_| sort == Sort::Letter)) {
        return Some(Step::Next(next));
    }
    let first = (0..code).rev().take_while(|&code| like(code).is_some()).last()?;
    Some(Step::Wrapped(like(first)?, like(first + u32::from(sort == Sort::Digit))?))
}

/// The next character of the same length, or else the first.
fn step_any(encoding: Encoding, code: u32, length: usize) -> Option<Step> {
    let codes = match length {
        _ if encoding.is_unicode() => 0..=0x10_ffff,
        1..=3 => 0..=(1 << (8 * length)) - 1,
        _ => code.saturating_sub(0xffff)..=code.saturating_add(0xffff),
    };
    let sized = |code: u32| encoding.encode(code).filter(|char| char.len() == length);
    if let Some(next) = (code.saturating_add(1)..=(*codes.end()).min(code.saturating_add(0x1000))).find_map(sized) {
        return Some(Step::Next(next));
    }
    Some(Step::Wrapped(codes.into_iter().find_map(sized)?, encoding.encode(1)?))
}

/// Steps characters from the right until one does not wrap. Answers false if `step` took none of them.
fn carry_through(heap: &Heap, out: Str, mut step: impl FnMut(u32, usize) -> Option<Option<Step>>) -> bool {
    let encoding = out.encoding();
    let mut carry = None;
    let mut end = out.len();
    while end > 0 {
        let start = encoding.char_start(out.bytes(heap), end - 1);
        let char = encoding.decode(&out.bytes(heap)[start..end]);
        match char.map_or(Some(None), |(code, length)| step(code, length)) {
            None => break,
            Some(None) => {}
            Some(Some(Step::Next(next))) => {
                out.splice(heap, start..end, &next);
                return true;
            }
            Some(Some(Step::Wrapped(first, carried))) => {
                out.splice(heap, start..end, &first);
                carry = Some((start, carried));
            }
        }
        end = start;
    }
    carry.map(|(at, carried)| out.splice(heap, at..at, &carried)).is_some()
}

#[method(String, "succ" | "next", allocates)]
pub fn succ(heap: &Heap, this: Str) -> Str {
    let encoding = this.encoding();
    let out = heap.string(this.bytes(heap), encoding);
    if this.is_ascii(heap)
        && let Some(&last @ (b'0'..=b'8' | b'a'..=b'y' | b'A'..=b'Y')) = this.bytes(heap).last()
    {
        out.edit(heap, |bytes| bytes[bytes.len() - 1] = last + 1);
        out.set_code_range(CodeRange::Ascii);
        return out;
    }
    // A carry crosses punctuation only between two digits or two letters.
    let (mut previous, mut crossed) = (None, false);
    let stepped = carry_through(heap, out, |code, length| {
        let sort = sort_of(encoding, code);
        if crossed && code < 0x80 && previous.zip(sort).is_some_and(|(previous, sort)| previous != sort) {
            return None;
        }
        let step = sort.and_then(|sort| step_alphanumeric(encoding, code, sort, length));
        crossed = step.is_none();
        previous = if crossed { previous } else { sort };
        Some(step)
    });
    if !stepped && !carry_through(heap, out, |code, length| Some(step_any(encoding, code, length))) && !out.is_empty() {
        out.splice(heap, 0..0, &[1]);
    }
    out
}

#[method(String, "succ!" | "next!")]
fn succ_in_place(vm: &mut Vm, this: Str) -> Result<Str> {
    check_writable(vm, this)?;
    this.take_from(vm, succ(vm, this));
    Ok(this)
}

#[primitive(allocates)]
fn string_upto_limit(heap: &Heap, first: Str, last: Str) -> Result<Str> {
    compatible_encoding(heap, first, last).map(|_| last)
}

/// Whether it is a decimal number without leading zeros.
#[primitive(reads)]
fn string_is_numeral(heap: &Heap, string: Str) -> bool {
    matches!(string.bytes(heap), b"0" | [b'1'..=b'9', ..]) && string.bytes(heap).iter().all(u8::is_ascii_digit)
}

/// One byte, in the encoding of `model`.
#[primitive(allocates)]
fn string_with_byte(heap: &Heap, model: Str, byte: i64) -> Str {
    heap.string(&[byte as u8], model.encoding())
}
