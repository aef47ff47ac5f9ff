//! `Array#pack`.

use super::{Count, Directive, Number, NumberKind, Template, text};
use crate::builtins::prelude::*;
use crate::builtins::{encoding, string};
use crate::object::encoding::Endian;
use dashu_int::UBig;
use dashu_int::ops::BitTest;

struct Packer {
    items: Array,
    taken: usize,
    out: Str,
}

/// An Integer modulo 2**64.
#[cold]
fn low_word(vm: &mut Vm, value: Value) -> Result<u64> {
    let integer = vm.to_int(value)?;
    let of_bignum = |big: Bignum| if big.is_negative() { big.words()[0].wrapping_neg() } else { big.words()[0] };
    Ok(integer.as_fixnum().map_or_else(|| integer.cast().map_or(0, of_bignum), |number| number as u64))
}

fn to_float(vm: &mut Vm, value: Value) -> Result<f64> {
    if value.as_float().is_none() && !vm.is_a(value, vm.core_class(sym!("Numeric"))) {
        return Err(Error::type_error(format!("can't convert {} into Float", vm.describe_operand(value))));
    }
    vm.convert(value)
}

/// UTF-8 as first defined, up to 31 bits.
fn write_utf8(heap: &Heap, out: Str, code: i64) -> Result<()> {
    let tail = match code {
        0..0x80 => 0,
        0x80..0x8000_0000 => (code.ilog2() - 1) / 5,
        _ => return Err(Error::range("pack(U): value out of range")),
    };
    out.push(heap, if tail == 0 { 0 } else { (0xff80_u16 >> tail) as u8 } | (code >> (6 * tail)) as u8);
    (0..tail).rev().for_each(|place| out.push(heap, 0x80 | (code >> (6 * place) & 0x3f) as u8));
    Ok(())
}

impl Packer {
    #[inline(always)]
    fn item(&mut self) -> Result<Value> {
        self.taken += 1;
        self.items.get(self.taken - 1).ok_or_else(|| Error::argument("too few arguments"))
    }

    fn pad(&self, heap: &Heap, byte: u8, count: usize) -> Result<()> {
        let length = self.out.len().saturating_add(count);
        string::check_length(heap, length).map(|()| self.out.resize(heap, length, byte))
    }

    #[inline]
    fn numbers<const SIZE: usize>(&mut self, vm: &mut Vm, number: Number, count: usize) -> Result<()> {
        self.out.reserve(vm, count.min(self.items.len()) * SIZE);
        for _ in 0..count {
            let item = self.item()?;
            let bits = match (number.kind, item.as_fixnum()) {
                (NumberKind::Float, _) if SIZE == 4 => (to_float(vm, item)? as f32).to_bits().into(),
                (NumberKind::Float, _) => to_float(vm, item)?.to_bits(),
                (_, Some(integer)) => integer as u64,
                (_, None) => low_word(vm, item)?,
            };
            let bits = if number.endian == Endian::Big { bits.swap_bytes() >> (64 - 8 * SIZE) } else { bits };
            self.out.extend(vm, &bits.to_le_bytes()[..SIZE]);
        }
        Ok(())
    }

    /// Strings of binary or hexadecimal digits.
    fn digits(&self, heap: &Heap, letter: u8, digits: &[u8], count: usize) -> Result<()> {
        let bits = if letter.eq_ignore_ascii_case(&b'b') { 1 } else { 4 };
        let given = count.min(digits.len());
        for group in digits[..given].chunks(8 / bits) {
            let byte = group.iter().enumerate().fold(0, |byte, (place, &digit)| {
                let value =
                    if bits == 4 && digit.is_ascii_alphabetic() { (digit & 15) + 9 } else { digit } & ((1 << bits) - 1);
                byte | value << if letter.is_ascii_lowercase() { place * bits } else { 8 - bits - place * bits }
            });
            self.out.push(heap, byte);
        }
        self.pad(heap, 0, if bits == 1 { (count - given).div_ceil(2) } else { count.div_ceil(2) - given.div_ceil(2) })
    }

    fn string(&mut self, vm: &mut Vm, Directive { letter, count, .. }: Directive) -> Result<()> {
        let item = self.item()?;
        let bytes = vm.convert::<Option<Str>>(item)?.map_or(&[][..], |item| item.bytes(vm));
        let wanted = count.or_all(bytes.len() + usize::from(letter == b'Z'));
        if !matches!(letter, b'a' | b'A' | b'Z') {
            return self.digits(vm, letter, bytes, wanted);
        }
        self.out.extend(vm, &bytes[..wanted.min(bytes.len())]);
        self.pad(vm, if letter == b'A' { b' ' } else { 0 }, wanted.saturating_sub(bytes.len()))
    }

    fn text(&mut self, vm: &mut Vm, Directive { letter, count, .. }: Directive) -> Result<()> {
        let item = self.item()?;
        let bytes = if letter == b'M' { vm.to_s(item)? } else { vm.convert(item)? }.bytes(vm);
        let encoded = match (letter, count.or_all(1)) {
            (b'M', line) => text::encode_quoted(bytes, if line <= 1 { 72 } else { line }),
            (b'm', 0) => text::encode_base64(bytes, None),
            (b'm', line) => text::encode_base64(bytes, Some(if line <= 2 { 45 } else { line / 3 * 3 })),
            (_, line) => text::encode_uu(bytes, if line <= 2 { 45 } else { line.min(63) / 3 * 3 }),
        };
        string::check_length(vm, self.out.len() + encoded.len()).map(|()| self.out.extend(vm, &encoded))
    }

    fn compressed_integer(&mut self, vm: &mut Vm) -> Result<()> {
        let item = self.item()?;
        let number = UBig::try_from(vm.to_int(item)?.as_ibig().unwrap_or_default());
        let number = number.map_err(|_| Error::argument("can't compress negative numbers"))?;
        for place in (0..number.bit_len().div_ceil(7).max(1)).rev() {
            let septet = (0..7).fold(0, |septet, bit| septet | u8::from(number.bit(7 * place + bit)) << bit);
            self.out.push(vm, septet | u8::from(place > 0) << 7);
        }
        Ok(())
    }

    /// Writes the address of a String's bytes, and keeps the String so that `unpack` can find it again.
    fn pointer(&mut self, vm: &mut Vm, least: usize) -> Result<()> {
        let item = self.item()?;
        let target = vm.convert::<Option<Str>>(item)?;
        if let Some(target) = target {
            if target.len() < least {
                return Err(Error::argument(format!("too short buffer for P({} for {least})", target.len())));
            }
            let targets =
                vm.ivar(self.out, sym!("pointer_targets")).and_then(Value::cast).unwrap_or_else(|| vm.array(&[]));
            targets.push(vm, target);
            vm.set_ivar(self.out, sym!("pointer_targets"), targets);
        }
        self.out.extend(vm, &target.map_or(0, |target| target.bytes(vm).as_ptr() as usize).to_ne_bytes());
        Ok(())
    }

    #[inline]
    fn pack(&mut self, vm: &mut Vm, template: &Template, directive: Directive) -> Result<()> {
        let count = directive.count.or_all(self.items.len().saturating_sub(self.taken));
        let distance = directive.count.or_all(0);
        match (directive.number, directive.letter) {
            (Some(number @ Number { size: 1, .. }), _) => self.numbers::<1>(vm, number, count),
            (Some(number @ Number { size: 2, .. }), _) => self.numbers::<2>(vm, number, count),
            (Some(number @ Number { size: 4, .. }), _) => self.numbers::<4>(vm, number, count),
            (Some(number), _) => self.numbers::<8>(vm, number, count),
            (_, b'a' | b'A' | b'Z' | b'b' | b'B' | b'h' | b'H') => self.string(vm, directive),
            (_, b'm' | b'M' | b'u') => self.text(vm, directive),
            (_, b'U') => (0..count).try_for_each(|_| {
                let item = self.item()?;
                let code = vm.to_int(item).and_then(|code| vm.convert(code))?;
                write_utf8(vm, self.out, code)
            }),
            (_, b'w') => (0..count).try_for_each(|_| self.compressed_integer(vm)),
            (_, b'p') => (0..count).try_for_each(|_| self.pointer(vm, 0)),
            (_, b'P') => self.pointer(vm, if let Count::Given(least) = directive.count { least } else { 0 }),
            (_, b'x') => self.pad(vm, 0, distance),
            (_, b'X') => {
                self.out.truncate(
                    self.out.len().checked_sub(distance).ok_or_else(|| Error::argument("X outside of string"))?,
                );
                Ok(())
            }
            (_, b'@') => {
                self.out.truncate(distance);
                self.pad(vm, 0, distance - self.out.len())
            }
            (_, b'%') => Err(Error::argument("% is not supported")),
            (_, letter) => Err(template.unknown(vm, "pack", letter)),
        }
    }
}

#[method(Array, "pack")]
fn pack(vm: &mut Vm, this: Array, text: Str, keywords: Keywords) -> Result<Str> {
    let [buffer] = keywords.only(vm, [sym!("buffer")])?;
    encoding::check_ascii_compatible(text.encoding())?;
    let out = match buffer.and_then(Value::non_nil) {
        None => vm.string_with_capacity(16, Encoding::BINARY),
        Some(buffer) => buffer
            .cast()
            .ok_or_else(|| Error::type_error(format!("buffer must be String, not {}", vm.class_name(buffer))))?,
    };
    string::check_writable(vm, out)?;
    let (mut template, mut packer) = (Template { text, at: 0 }, Packer { items: this, taken: 0, out });
    let mut encoding = Some(Encoding::US_ASCII);
    while let Some(directive) = template.next()? {
        encoding = match (encoding, directive.letter) {
            (Some(Encoding::US_ASCII), b'U') => Some(Encoding::UTF_8),
            (_, b'U' | b'm' | b'M' | b'u') => encoding,
            _ => None,
        };
        packer.pack(vm, &template, directive)?;
    }
    out.set_encoding(encoding.unwrap_or(out.encoding()));
    Ok(out)
}
