//! Escaping text for HTML and URLs: `erb/escape` and `cgi/escape`.

use crate::builtins::prelude::*;
use crate::builtins::{encoding, string};

crate::core_library!("erb/escape", "erb.rb");
crate::core_library!("cgi/escape", "cgi.rb");

const ENTITIES: [(u8, &[u8]); 5] =
    [(b'&', b"&amp;"), (b'<', b"&lt;"), (b'>', b"&gt;"), (b'"', b"&quot;"), (b'\'', b"&#39;")];

/// After the first few bytes, it looks at sixteen at once.
#[inline(always)]
fn find(bytes: &[u8], is_special: impl Fn(u8) -> bool) -> Option<usize> {
    bytes.iter().take(8).position(|&byte| is_special(byte)).or_else(|| {
        let is_plain = |chunk: &&[u8; 16]| !chunk.iter().fold(false, |any, &byte| any | is_special(byte));
        let skipped = bytes.as_chunks().0.iter().take_while(is_plain).count() * 16;
        Some(skipped + bytes[skipped..].iter().position(|&byte| is_special(byte))?)
    })
}

/// A copy in which `replace` has written what each special byte starts; it answers how many bytes that took.
#[inline]
fn rewrite(
    heap: &Heap,
    text: Str,
    is_special: impl Fn(u8) -> bool,
    replace: impl Fn(Str, &[u8]) -> usize,
) -> Result<Str> {
    let (mut rest, out) = (text.bytes(heap), heap.string_with_capacity(text.len() + 16, text.encoding()));
    while let Some(at) = find(rest, &is_special) {
        string::check_length(heap, out.len() + rest.len() + 8)?;
        out.extend(heap, &rest[..at]);
        rest = &rest[at + replace(out, &rest[at..])..];
    }
    out.extend(heap, rest);
    Ok(out)
}

/// Runs a rewrite of ASCII on text in any encoding.
#[inline]
fn in_ascii(vm: &mut Vm, text: Str, change: fn(&Heap, Str) -> Result<Str>) -> Result<Str> {
    if text.encoding().is_ascii_compatible() {
        return change(vm, text);
    }
    let utf8 = encoding::transcode(vm, text, Encoding::UTF_8)?;
    encoding::transcode(vm, change(vm, utf8)?, text.encoding())
}

#[primitive]
fn escape_html(vm: &mut Vm, text: Str) -> Result<Str> {
    in_ascii(vm, text, |heap, text| {
        rewrite(
            heap,
            text,
            // `&` and `'` differ in one bit, as do `<` and `>`.
            |byte| (byte | 1 == b'\'') | (byte | 2 == b'>') | (byte == b'"'),
            |out, rest| {
                ENTITIES.iter().filter(|entity| entity.0 == rest[0]).for_each(|entity| out.extend(heap, entity.1));
                1
            },
        )
    })
}

/// The code point and length of the entity that `bytes` starts with.
fn read_entity(bytes: &[u8]) -> Option<(u32, usize)> {
    let (radix, digits) = match bytes {
        [_, b'#', b'x' | b'X', digits @ ..] => (16, digits),
        [_, b'#', digits @ ..] => (10, digits),
        _ => {
            let mut named = ENTITIES.into_iter().chain([(b'\'', &b"&apos;"[..])]);
            return named.find(|entity| bytes.starts_with(entity.1)).map(|entity| (entity.0.into(), entity.1.len()));
        }
    };
    let count = digits.iter().position(|byte| !byte.is_ascii_hexdigit()).filter(|&count| digits[count] == b';')?;
    Some((
        u32::from_str_radix(str::from_utf8(&digits[..count]).ok()?, radix).ok()?,
        bytes.len() - digits.len() + count + 1,
    ))
}

#[primitive]
fn unescape_html(vm: &mut Vm, text: Str) -> Result<Str> {
    in_ascii(vm, text, |heap, text| {
        let encoding = text.encoding();
        let has = |code: u32| code < 0x80 || matches!(encoding, Encoding::UTF_8 | Encoding::ISO_8859_1);
        rewrite(
            heap,
            text,
            |byte| byte == b'&',
            |out, rest| {
                let char = read_entity(rest)
                    .filter(|entity| has(entity.0))
                    .and_then(|(code, length)| Some((encoding.encode(code)?, length)));
                out.extend(heap, char.as_ref().map_or(b"&", |char| &char.0));
                char.map_or(1, |char| char.1)
            },
        )
    })
}

/// In a form, a space is a `+`.
#[primitive(allocates)]
fn escape_url(heap: &Heap, text: Str, is_form: bool) -> Result<Str> {
    rewrite(
        heap,
        text,
        |byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'-' | b'.' | b'_' | b'~'),
        |out, rest| {
            let [high, low] = [rest[0] >> 4, rest[0] & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)]);
            if is_form && rest[0] == b' ' {
                out.push(heap, b'+')
            } else {
                out.extend(heap, &[b'%', high, low])
            }
            1
        },
    )
}

/// The result is in `encoding` if it is valid there, and otherwise in that of the text.
#[primitive(allocates)]
fn unescape_url(heap: &Heap, text: Str, is_form: bool, encoding: Encoding) -> Result<Str> {
    let out = rewrite(
        heap,
        text,
        |byte| byte == b'%' || is_form && byte == b'+',
        |out, rest| {
            let digit = |at: usize| char::from(*rest.get(at)?).to_digit(16);
            let (byte, length) = match (rest[0], digit(1).zip(digit(2))) {
                (b'+', _) => (b' ', 1),
                (_, Some((high, low))) => ((high << 4 | low) as u8, 3),
                (percent, None) => (percent, 1),
            };
            out.push(heap, byte);
            length
        },
    )?;
    if encoding.is_valid(out.bytes(heap)) {
        out.set_encoding(encoding);
    }
    Ok(out)
}
