//! Replacing the bytes that are no character.

use super::{check_writable, incompatible};
use crate::builtins::prelude::*;
use crate::object::encoding::Scan;

fn check_replacement(heap: &Heap, this: Str, replacement: Str) -> Result<Str> {
    let encoding = this.encoding();
    if !replacement.is_valid(heap) {
        return Err(Error::argument(format!("replacement must be valid byte sequence '{}'", replacement.text(heap))));
    }
    if replacement.encoding() != encoding && !(replacement.is_ascii(heap) && encoding.is_ascii_compatible()) {
        return Err(incompatible(encoding, replacement.encoding()));
    }
    Ok(replacement)
}

/// A valid copy. Each broken sequence becomes the replacement, or the block's answer, or the encoding's usual mark.
pub fn scrub_with(vm: &mut Vm, this: Str, replacement: Option<Str>, block: Option<Proc>) -> Result<Str> {
    let (is_valid, source, encoding) = (this.is_valid(vm), this.copy(vm), this.encoding());
    if is_valid {
        return Ok(source);
    }
    let replacement = match replacement {
        Some(replacement) => check_replacement(vm, this, replacement)?,
        None => vm.string(
            &encoding.encode(if encoding.is_unicode() { 0xfffd } else { b'?'.into() }).unwrap_or_default(),
            encoding,
        ),
    };
    let out = vm.string_with_capacity(source.len(), encoding);
    let (mut copied, mut at) = (0, 0);
    while at < source.len() {
        let bytes = source.bytes(vm);
        if let Scan::Char(length) = encoding.scan(&bytes[at..]) {
            at += length;
            continue;
        }
        out.extend(vm, &bytes[copied..at]);
        let broken = at..at + encoding.broken_len(&bytes[at..]);
        (copied, at) = (broken.end, broken.end);
        let mark = match block {
            Some(block) => {
                let answer = vm.call_block(block, &[source.substring(vm, broken).value()])?;
                let answer = vm.convert(answer)?;
                check_replacement(vm, source, answer)?
            }
            None => replacement,
        };
        out.extend(vm, mark.bytes(vm));
    }
    out.extend(vm, &source.bytes(vm)[copied..]);
    Ok(out)
}

#[method(String, "scrub")]
fn scrub(vm: &mut Vm, this: Str, Opt(replacement): Opt<Value>, Block(block): Block) -> Result<Str> {
    let replacement = replacement.and_then(Value::non_nil);
    if replacement.is_some() && block.is_some() {
        return Err(Error::argument("both of block and replacement given"));
    }
    let replacement = replacement.filter(|_| !this.is_valid(vm)).map(|value| vm.convert(value)).transpose()?;
    scrub_with(vm, this, replacement, block)
}

#[method(String, "scrub!")]
fn scrub_in_place(vm: &mut Vm, this: Str, replacement: Opt<Value>, block: Block) -> Result<Str> {
    if !this.is_valid(vm) {
        let scrubbed = scrub(vm, this, replacement, block)?;
        check_writable(vm, this)?;
        this.take_from(vm, scrubbed);
    }
    Ok(this)
}
