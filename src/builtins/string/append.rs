//! Joining and repeating Strings.

use super::{check_length, check_writable, compatible_encoding, joined_range};
use crate::builtins::prelude::*;
use crate::object::encoding::{CharBytes, Form};

#[method(String, "+", allocates)]
fn plus(heap: &Heap, this: Str, other: Str) -> Result<Str> {
    let encoding = compatible_encoding(heap, this, other)?;
    check_length(heap, this.len() + other.len())?;
    let sum = heap.string_with_capacity(this.len() + other.len(), encoding);
    sum.extend(heap, this.bytes(heap));
    sum.extend(heap, other.bytes(heap));
    if encoding.is_ascii_compatible() && !this.is_empty() && !other.is_empty() {
        sum.set_code_range(joined_range(this.cached_code_range(), other.cached_code_range()));
    }
    Ok(sum)
}

#[method(String, "*", allocates)]
fn times(heap: &Heap, this: Str, count: i64) -> Result<Str> {
    let count = usize::try_from(count).map_err(|_| Error::argument("negative argument"))?;
    let length = this.len().checked_mul(count).filter(|&length| length <= i64::MAX as usize);
    let length = length.ok_or_else(|| Error::argument("argument too big"))?;
    check_length(heap, length)?;
    let result = heap.string_with_capacity(length, this.encoding());
    repeat_into(heap, result, this.bytes(heap), count);
    if length > 0 {
        result.set_code_range(joined_range(this.code_range(heap), CodeRange::Ascii));
    }
    Ok(result)
}

/// Appends `unit` `count` times.
#[inline(always)]
pub fn repeat_into(heap: &Heap, out: Str, unit: &[u8], count: usize) {
    let (start, length) = (out.len(), unit.len() * count);
    match *unit {
        _ if length == 0 => {}
        [byte] if length <= 32 => out.extend(heap, &[byte; 32][..length]),
        [byte] => out.resize(heap, start + length, byte),
        _ => {
            out.extend(heap, unit);
            while out.len() < start + length {
                let done = &out.bytes(heap)[start..];
                out.extend(heap, &done[..done.len().min(length - done.len())]);
            }
        }
    }
}

#[inline(always)]
fn append_string(heap: &Heap, this: Str, other: Str) -> Result<()> {
    heap.check_growth(this.capacity(), this.len() + other.len(), 1)?;
    heap.append_string(this, other)
}

#[method(String, "<<")]
#[inline]
fn append(vm: &mut Vm, this: Str, other: Value) -> Result<Str> {
    check_writable(vm, this)?;
    if other.is_integer() {
        append_code_point(vm, this, other)?;
    } else {
        let other = vm.convert(other)?;
        append_string(vm, this, other)?;
    }
    Ok(this)
}

fn append_code_point(heap: &Heap, this: Str, number: Value) -> Result<()> {
    let code_range = this.cached_code_range();
    match (number.as_fixnum(), this.encoding()) {
        (Some(byte @ 0..0x80), encoding) if encoding.is_ascii_compatible() => {
            this.push(heap, byte as u8);
            this.set_code_range(joined_range(code_range, CodeRange::Ascii));
        }
        (Some(byte @ 0x80..0x100), Encoding::US_ASCII | Encoding::BINARY) => {
            this.push(heap, byte as u8);
            this.set_encoding(Encoding::BINARY);
            this.set_code_range(CodeRange::Valid);
        }
        (_, encoding) => {
            this.extend(heap, &char_bytes(number, encoding)?);
            this.set_code_range(joined_range(code_range, CodeRange::Valid));
        }
    }
    Ok(())
}

fn char_bytes(number: Value, encoding: Encoding) -> Result<CharBytes> {
    let number = number.as_fixnum().ok_or_else(|| Error::range("bignum out of char range"))?;
    let out_of_range = || Error::range(format!("{number} out of char range"));
    let code = u32::try_from(number).map_err(|_| out_of_range())?;
    encoding.encode(code).ok_or_else(|| match encoding.form() {
        Form::SingleByte | Form::Ascii | Form::Dummy if code > 0xff => out_of_range(),
        _ if code > i32::MAX as u32 => out_of_range(),
        _ => Error::range(format!("invalid codepoint 0x{code:X} in {}", encoding.name())),
    })
}

/// The character whose code point is this Integer, as `Integer#chr` gives it for an encoding.
pub fn char_string(heap: &Heap, number: Value, encoding: Encoding) -> Result<Str> {
    Ok(heap.string(&char_bytes(number, encoding)?, encoding))
}

#[method(Integer, "chr", leaf)]
fn integer_char(heap: &Heap, this: Value, Opt(encoding): Opt<Encoding>) -> Result<Str> {
    match (this.as_fixnum(), encoding) {
        (Some(code @ 0..0x80), None) => Ok(heap.string_in_range(&[code as u8], Encoding::US_ASCII, CodeRange::Ascii)),
        (Some(code @ 0x80..0x100), None) => Ok(heap.string(&[code as u8], Encoding::BINARY)),
        _ => char_string(
            heap,
            this,
            encoding.or(crate::builtins::encoding::defaults(heap).1).unwrap_or(Encoding::BINARY),
        ),
    }
}

#[method(String, "concat")]
fn concat(vm: &mut Vm, this: Str, Rest(others): Rest) -> Result<Str> {
    if let [other] = *others {
        return append(vm, this, other);
    }
    check_writable(vm, this)?;
    let joined = vm.string_with_capacity(0, this.encoding());
    for &other in others {
        append(vm, joined, other)?;
    }
    append(vm, this, joined.value())
}

#[method(String, "prepend")]
fn prepend(vm: &mut Vm, this: Str, Rest(others): Rest) -> Result<Str> {
    check_writable(vm, this)?;
    let prefix = if let [other] = *others {
        vm.convert(other)?
    } else {
        let joined = vm.string_with_capacity(0, this.encoding());
        for &other in others {
            let other = vm.convert(other)?;
            append_string(vm, joined, other)?;
        }
        joined
    };
    super::slice::replace_bytes(vm, this, 0..0, prefix)?;
    Ok(this)
}

/// An Integer modulo 256.
#[inline]
pub fn low_byte(integer: Value) -> u8 {
    let of_bignum = |big: Bignum| if big.is_negative() { big.words()[0].wrapping_neg() } else { big.words()[0] } as u8;
    integer.as_fixnum().map_or_else(|| integer.cast().map_or(0, of_bignum), |number| number as u8)
}

#[method(String, "append_as_bytes")]
fn append_as_bytes(vm: &mut Vm, this: Str, Rest(pieces): Rest) -> Result<Str> {
    check_writable(vm, this)?;
    if let Some(&wrong) = pieces.iter().find(|piece| !piece.is_integer() && !piece.is::<Str>()) {
        let class = vm.class_name(wrong);
        return Err(Error::type_error(format!("wrong argument type {class} (expected String or Integer)")));
    }
    let own_length = this.len();
    for piece in pieces {
        match piece.cast::<Str>() {
            Some(string) => {
                let length = if string == this { own_length } else { string.len() };
                vm.check_growth(this.capacity(), this.len() + length, 1)?;
                this.extend(vm, &string.bytes(vm)[..length]);
            }
            None => this.push(vm, low_byte(*piece)),
        }
    }
    Ok(this)
}
