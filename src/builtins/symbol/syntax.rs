//! Which symbols can be written without quotes.

use crate::builtins::prelude::*;
use crate::builtins::{encoding, string};

const OPERATORS: [&[u8]; 28] = [
    b"+", b"-", b"*", b"/", b"%", b"**", b"+@", b"-@", b"==", b"===", b"=~", b"!", b"!=", b"!~", b"<", b"<=", b">",
    b">=", b"<=>", b"<<", b">>", b"&", b"|", b"^", b"~", b"`", b"[]", b"[]=",
];

fn is_identifier(name: &[u8], encoding: Encoding) -> bool {
    let is_word = |char: &[u8]| char[0].is_ascii_alphanumeric() || char[0] == b'_' || !char[0].is_ascii();
    name.first().is_some_and(|first| !first.is_ascii_digit()) && encoding.chars(name).all(is_word)
}

/// Whether `inspect` may show its characters as they are.
fn is_showable(heap: &Heap, name: &[u8], encoding: Encoding) -> bool {
    let prints = |char| encoding.decode(char).is_some_and(|(code, _)| string::is_printable(encoding, code));
    encoding == Encoding::US_ASCII || encoding == encoding::for_inspect(heap) && encoding.chars(name).all(prints)
}

fn is_literal(name: &[u8], encoding: Encoding) -> bool {
    match name {
        [b'$', special] if b"~*$?!@/\\;,.=:<>\"&`'+0".contains(special) => true,
        [b'$', b'1'..=b'9', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
        [b'$', b'-', option @ ..] => {
            encoding.chars(option).count() == 1 && (option[0].is_ascii_digit() || is_identifier(option, encoding))
        }
        [b'@', b'@', rest @ ..] | [b'@' | b'$', rest @ ..] => is_identifier(rest, encoding),
        [stem @ .., b'?' | b'!' | b'='] if is_identifier(stem, encoding) => true,
        _ => is_identifier(name, encoding) || OPERATORS.contains(&name),
    }
}

/// Whether `Hash#inspect` writes it as `key: value` with no quotes.
pub fn is_plain_key(heap: &Heap, symbol: Symbol) -> bool {
    let (name, encoding) = (heap.symbols.bytes(symbol), heap.symbols.encoding(symbol));
    let stem = if let [stem @ .., b'?' | b'!'] = name { stem } else { name };
    is_showable(heap, name, encoding) && is_identifier(stem, encoding)
}

#[method(Symbol, "inspect", allocates)]
pub fn inspect(heap: &Heap, this: Symbol) -> Str {
    let (name, encoding) = (heap.symbols.bytes(this), heap.symbols.encoding(this));
    let (text, encoding) = if is_showable(heap, name, encoding) && is_literal(name, encoding) {
        (name, encoding)
    } else {
        let quoted = string::inspect(heap, heap.symbol_string(this));
        (quoted.bytes(heap), quoted.encoding())
    };
    let out = heap.string_with_capacity(text.len() + 1, encoding);
    out.push(heap, b':');
    out.extend(heap, text);
    out
}
