//! Making, copying, measuring and comparing Strings.

use super::chars::char_from;
use super::{char_count, check_writable, invalid_bytes, is_bytewise, keeping_ascii};
use crate::builtins::encoding;
use crate::builtins::prelude::*;
use crate::heap::HAS_SIDE_IVARS;
use std::cmp::Ordering;

#[allocator(String)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let string = heap.string_with_capacity(0, Encoding::BINARY);
    string.cell().set_class_id(class.id);
    Ok(string.value())
}

#[method(String, "initialize", private)]
fn initialize(vm: &mut Vm, this: Str, Opt(source): Opt<Str>, keywords: Keywords) -> Result<Str> {
    let [encoding, capacity] = keywords.only(vm, [sym!("encoding"), sym!("capacity")])?;
    if let Some(source) = source {
        replace(vm, this, source)?;
    }
    if let Some(capacity) = capacity.and_then(Value::non_nil) {
        // The capacity is a hint, so an absurd one costs nothing.
        let capacity = vm.convert::<i64>(capacity)?.clamp(0, 1 << 28) as usize;
        check_writable(vm, this)?;
        this.reserve(vm, capacity.saturating_sub(this.len()));
    }
    if let Some(encoding) = encoding.and_then(Value::non_nil) {
        let encoding = vm.convert(encoding)?;
        check_writable(vm, this)?;
        this.set_encoding(encoding);
    }
    Ok(this)
}

#[method(String, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Str>> {
    vm.try_to_str(value)
}

#[method(String, "replace")]
fn replace_method(vm: &mut Vm, this: Str, other: Value) -> Result<Str> {
    check_writable(vm, this)?;
    let other = vm.convert(other)?;
    replace(vm, this, other)
}

#[method(String, "initialize_copy", private)]
fn replace(vm: &mut Vm, this: Str, other: Str) -> Result<Str> {
    check_writable(vm, this)?;
    if this != other {
        this.take_from(vm, other.copy(vm));
    }
    Ok(this)
}

#[inline]
fn is_plain(string: Str) -> bool {
    string.cell().class_id() == ClassId::STRING && !string.cell().has_flag(HAS_SIDE_IVARS)
}

fn copy_with_class(heap: &Heap, this: Str) -> Str {
    let copy = this.copy(heap);
    if this.cell().class_id() != ClassId::STRING {
        copy.cell().set_class_id(heap.class_of(this).id);
    }
    copy
}

#[method(String, "dup")]
fn dup(vm: &mut Vm, this: Str) -> Result<Value> {
    if is_plain(this) {
        return Ok(this.copy(vm).value());
    }
    let copy = vm.allocate_instance(vm.class_of(this))?;
    vm.copy_ivars(this.value(), copy);
    vm.call(copy, sym!("initialize_dup"), &[this.value()])?;
    Ok(copy)
}

#[method(String, "+@", allocates)]
fn unfrozen(heap: &Heap, this: Str) -> Str {
    if this.value().is_frozen() || this.cell().has_flag(Str::CHILLED) { copy_with_class(heap, this) } else { this }
}

#[method(String, "-@" | "dedup", leaf)]
fn dedup(heap: &Heap, this: Str) -> Str {
    if is_plain(this) || heap.class_of(this).id == ClassId::STRING && !this.value().is_frozen() {
        return heap.intern_string(this);
    }
    let frozen = if this.value().is_frozen() { this } else { copy_with_class(heap, this) };
    frozen.value().set_frozen();
    frozen
}

#[method(String, "freeze", leaf)]
fn freeze(heap: &Heap, this: Str) -> Str {
    this.cell().set_flag(Str::CHILLED, false);
    heap.freeze(this.value());
    this
}

#[method(String, "to_s" | "to_str", allocates)]
fn to_s(heap: &Heap, this: Str) -> Str {
    if this.cell().class_id() == ClassId::STRING || heap.class_of(this).id == ClassId::STRING {
        this
    } else {
        this.copy(heap)
    }
}

#[method(String, "to_sym" | "intern", allocates)]
pub fn to_symbol(heap: &Heap, this: Str) -> Result<Symbol> {
    if !this.is_valid(heap) {
        let (name, text) = (this.encoding().name(), super::inspect(heap, this).text(heap));
        return Err(Error::new(sym!("EncodingError"), format!("invalid symbol in encoding {name} :{text}")));
    }
    Ok(this.to_symbol(heap))
}

#[method(String, "length" | "size", reads)]
fn length(heap: &Heap, this: Str) -> usize {
    char_count(heap, this)
}

#[method(String, "bytesize", reads)]
fn bytesize(this: Str) -> usize {
    this.len()
}

#[method(String, "empty?", reads)]
fn is_empty(this: Str) -> bool {
    this.is_empty()
}

#[method(String, "clear")]
fn clear(vm: &mut Vm, this: Str) -> Result<Str> {
    check_writable(vm, this)?;
    this.truncate(0);
    Ok(this)
}

#[method(String, "hash", reads)]
fn hash(heap: &Heap, this: Str) -> Value {
    Value::from_hash(heap.quick_hash(this.value()).unwrap_or_default())
}

#[method(String, "==" | "===")]
fn equals(vm: &mut Vm, this: Str, other: Value) -> Result<bool> {
    match other.cast() {
        Some(other) => Ok(this.equals(vm, other)),
        None if other.is_nil() => Ok(false),
        None => Ok(vm.responds_to(other, sym!("to_str"), false)? && vm.equals(other, this.value())?),
    }
}

#[method(String, "eql?", reads)]
fn is_eql(heap: &Heap, this: Str, other: Value) -> bool {
    other.cast().is_some_and(|other| this.equals(heap, other))
}

/// `String#<=>`
#[inline(always)]
pub fn compare(heap: &Heap, a: Str, b: Str) -> Ordering {
    let (ours, theirs) = (a.bytes(heap), b.bytes(heap));
    let order = match ours.first_chunk().zip(theirs.first_chunk()) {
        Some((&ours, &theirs)) => u64::from_be_bytes(ours).cmp(&u64::from_be_bytes(theirs)),
        None => ours.first().cmp(&theirs.first()),
    };
    order.then_with(|| compare_whole(heap, a, b))
}

#[inline(never)]
fn compare_whole(heap: &Heap, a: Str, b: Str) -> Ordering {
    let is_same_kind = || a.encoding() == b.encoding() || a.equals(heap, b);
    let by_encoding = || if is_same_kind() { Ordering::Equal } else { a.encoding().0.cmp(&b.encoding().0) };
    a.bytes(heap).cmp(b.bytes(heap)).then_with(by_encoding)
}

#[method(String, "<=>")]
fn spaceship(vm: &mut Vm, this: Str, other: Value) -> Result<Option<Ordering>> {
    if let Some(other) = other.cast() {
        return Ok(Some(compare(vm, this, other)));
    }
    if let Some(other) = vm.try_to_str(other)? {
        return Ok(Some(compare(vm, this, other)));
    }
    let inverse = vm.guard_recursion(sym!("<=>"), this.value(), other, |vm, is_recursive| {
        Ok(if is_recursive { Value::NIL } else { vm.try_call(other, sym!("<=>"), &[this.value()])?.into() })
    })?;
    let Some(inverse) = inverse.non_nil() else { return Ok(None) };
    Ok(Some(crate::builtins::comparable::compare(vm, inverse, Value::fixnum(0))?.reverse()))
}

#[method(String, "encoding", allocates)]
fn encoding_of(heap: &Heap, this: Str) -> Value {
    encoding::value(heap, this.encoding())
}

#[method(String, "force_encoding")]
fn force_encoding(vm: &mut Vm, this: Str, encoding: Encoding) -> Result<Str> {
    check_writable(vm, this)?;
    if encoding != this.encoding() {
        relabel(this, encoding);
    }
    Ok(this)
}

fn relabel(string: Str, encoding: Encoding) {
    if encoding.is_ascii_compatible() {
        keeping_ascii(string, || string.set_encoding(encoding))
    } else {
        string.set_encoding(encoding)
    }
}

#[method(String, "b", allocates)]
fn binary(heap: &Heap, this: Str) -> Str {
    let copy = this.copy(heap);
    relabel(copy, Encoding::BINARY);
    copy
}

#[method(String, "ascii_only?", reads)]
fn is_ascii_only(heap: &Heap, this: Str) -> bool {
    this.is_ascii(heap)
}

#[method(String, "valid_encoding?", reads)]
fn is_valid_encoding(heap: &Heap, this: Str) -> bool {
    this.is_valid(heap)
}

#[method(String, "getbyte", reads)]
fn getbyte(this: Str, index: i64) -> Option<u8> {
    this.byte(if index < 0 { index + this.len() as i64 } else { index } as usize)
}

#[method(String, "setbyte")]
fn setbyte(vm: &mut Vm, this: Str, index: i64, value: Value) -> Result<Value> {
    let byte = super::append::low_byte(if value.is_fixnum() { value } else { vm.to_int(value)? });
    check_writable(vm, this)?;
    let at = if index < 0 { index + this.len() as i64 } else { index } as usize;
    if at >= this.len() {
        return Err(Error::index(format!("index {index} out of string")));
    }
    let stays_ascii = byte.is_ascii() && this.cached_code_range() == CodeRange::Ascii;
    this.edit(vm, |bytes| bytes[at] = byte);
    if stays_ascii {
        this.set_code_range(CodeRange::Ascii);
    }
    Ok(value)
}

#[method(String, "ord", allocates)]
fn ord(heap: &Heap, this: Str) -> Result<u32> {
    match this.encoding().decode(this.bytes(heap)) {
        Some((code, _)) => Ok(code),
        None if this.is_empty() => Err(Error::argument("empty string")),
        None => Err(invalid_bytes(this.encoding())),
    }
}

#[method(String, "chr", allocates)]
fn chr(heap: &Heap, this: Str) -> Str {
    char_from(heap, this, 0).unwrap_or_else(|| this.copy(heap))
}

#[method(String, "sum", reads)]
fn sum(heap: &Heap, this: Str, Opt(bits): Opt<i64>) -> usize {
    // A chunk's sum fits 16 bits, which vectorises well.
    let chunk_sum = |chunk: &[u8]| usize::from(chunk.iter().fold(0_u16, |sum, &byte| sum.wrapping_add(byte.into())));
    let total: usize = this.bytes(heap).chunks(256).map(chunk_sum).sum();
    match bits.unwrap_or(16) {
        bits @ 1..64 => total & ((1 << bits) - 1),
        _ => total,
    }
}

#[method(String, "reverse", allocates)]
fn reverse(heap: &Heap, this: Str) -> Str {
    let (bytes, code_range) = (this.bytes(heap), this.code_range(heap));
    let reversed = heap.string(bytes, this.encoding());
    let is_bytewise = is_bytewise(heap, this);
    reversed.edit(heap, |out| {
        if is_bytewise {
            return out.reverse();
        }
        let mut end = out.len();
        for char in this.encoding().chars(bytes) {
            end -= char.len();
            match *char {
                [byte] => out[end] = byte,
                _ => out[end..][..char.len()].copy_from_slice(char),
            }
        }
    });
    if code_range != CodeRange::Broken {
        reversed.set_code_range(code_range);
    }
    reversed
}

#[method(String, "reverse!")]
fn reverse_in_place(vm: &mut Vm, this: Str) -> Result<Str> {
    check_writable(vm, this)?;
    this.take_from(vm, reverse(vm, this));
    Ok(this)
}
