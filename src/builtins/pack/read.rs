//! `String#unpack` and `String#unpack1`.

use super::{Count, Directive, Number, NumberKind, Template, text};
use crate::builtins::encoding;
use crate::builtins::prelude::*;
use crate::object::encoding::Endian;
use dashu_int::UBig;

struct Unpacker<'a> {
    heap: &'a Heap,
    source: Str,
    rest: &'a [u8],
    values: Array,
    /// How many values are wanted at most.
    limit: usize,
    /// Whether numbers that the data is too short for become nil.
    pads: bool,
}

fn read_utf8(bytes: &[u8]) -> Result<(u32, usize)> {
    let length = match bytes[0].leading_ones() as usize {
        0 => return Ok((bytes[0].into(), 1)),
        length @ 2..=6 => length,
        _ => return Err(Error::argument("malformed UTF-8 character")),
    };
    let Some(tail) = bytes.get(1..length) else {
        return Err(Error::argument(format!(
            "malformed UTF-8 character (expected {length} bytes, given {} bytes)",
            bytes.len()
        )));
    };
    if tail.iter().any(|byte| byte & 0xc0 != 0x80) {
        return Err(Error::argument("malformed UTF-8 character"));
    }
    let code = tail.iter().fold(u32::from(bytes[0] & 0x7f >> length), |code, &byte| code << 6 | u32::from(byte & 0x3f));
    if code < (1 << (5 * length - 4)).max(0x80) {
        Err(Error::argument("redundant UTF-8 sequence"))
    } else {
        Ok((code, length))
    }
}

impl<'a> Unpacker<'a> {
    #[inline]
    fn take(&mut self, most: usize) -> &'a [u8] {
        self.rest.split_off(..most.min(self.rest.len())).unwrap_or_default()
    }

    #[inline]
    fn push(&self, value: impl Into<Value>) -> Result<()> {
        self.heap.check_growth(self.values.capacity(), self.values.len() + 1, size_of::<Value>())?;
        self.values.push(self.heap, value);
        Ok(())
    }

    fn push_binary(&self, bytes: &[u8]) -> Result<()> {
        self.heap.check_size(bytes.len(), 1)?;
        self.push(self.heap.string(bytes, Encoding::BINARY))
    }

    #[inline]
    fn numbers<const SIZE: usize>(&mut self, number: Number, count: Count) -> Result<()> {
        let (heap, wanted) = (self.heap, count.or_all(self.rest.len() / SIZE).min(self.limit));
        let (chunks, _) = self.take(wanted.min(self.rest.len() / SIZE) * SIZE).as_chunks::<SIZE>();
        let (start, added) = (self.values.len(), if self.pads { wanted } else { chunks.len() });
        heap.check_size(start.saturating_add(added), size_of::<Value>())?;
        self.values.resize(heap, start + added, Value::NIL);
        self.values.edit(heap, |values| {
            for (value, chunk) in values[start..].iter_mut().zip(chunks) {
                let mut word = [0; 8];
                word[..SIZE].copy_from_slice(chunk);
                let unused = 64 - 8 * SIZE;
                let bits = if number.endian == Endian::Big {
                    u64::from_be_bytes(word) >> unused
                } else {
                    u64::from_le_bytes(word)
                };
                *value = match number.kind {
                    NumberKind::Unsigned if SIZE == 8 => heap.int128(bits.into()),
                    NumberKind::Unsigned => Value::fixnum(bits as i64),
                    NumberKind::Signed => heap.int((bits << unused) as i64 >> unused),
                    NumberKind::Float if SIZE == 4 => heap.float(f32::from_bits(bits as u32).into()),
                    NumberKind::Float => heap.float(f64::from_bits(bits)),
                };
            }
        });
        Ok(())
    }

    fn string(&mut self, letter: u8, count: Count) -> Result<()> {
        let terminated = memchr::memchr(0, if (letter, count) == (b'Z', Count::Star) { self.rest } else { &[] });
        let bytes = self.take(count.or_all(terminated.map_or(usize::MAX, |end| end + 1)));
        let length = match letter {
            b'A' => bytes.iter().rposition(|byte| !matches!(byte, 0 | b' ')).map_or(0, |last| last + 1),
            b'Z' => memchr::memchr(0, bytes).unwrap_or(bytes.len()),
            _ => bytes.len(),
        };
        self.push_binary(&bytes[..length])
    }

    /// Binary or hexadecimal digits, of `BITS` bits each.
    fn digits<const BITS: usize>(&mut self, lowest_first: bool, count: Count) -> Result<()> {
        let count = count.or_all(usize::MAX).min(self.rest.len() * 8 / BITS);
        self.heap.check_size(count, 1)?;
        let bytes = self.take(count.div_ceil(8 / BITS));
        let digits = self.heap.string_with_capacity(count, Encoding::US_ASCII);
        digits.resize(self.heap, bytes.len() * 8 / BITS, 0);
        digits.edit(self.heap, |digits| {
            for (group, &byte) in digits.chunks_exact_mut(8 / BITS).zip(bytes) {
                for (place, digit) in group.iter_mut().enumerate() {
                    let shift = if lowest_first { place * BITS } else { 8 - BITS - place * BITS };
                    let value = byte >> shift & ((1 << BITS) - 1);
                    *digit = value + if value < 10 { b'0' } else { b'a' - 10 };
                }
            }
        });
        digits.truncate(count);
        digits.set_code_range(CodeRange::Ascii);
        self.push(digits)
    }

    fn compressed_integer(&mut self) -> Result<()> {
        let length = self.rest.iter().position(u8::is_ascii).map(|last| last + 1);
        let septets = self.take(length.unwrap_or(usize::MAX));
        let number = septets.iter().fold(UBig::ZERO, |number, &septet| (number << 7) + (septet & 0x7f));
        length.map_or(Ok(()), |_| self.push(self.heap.big_int(&number.into())))
    }

    /// Only addresses that `pack` wrote into this String are followed.
    fn pointer(&mut self, length: Option<usize>) -> Result<()> {
        let Some((&address, rest)) = self.rest.split_first_chunk() else { return Ok(()) };
        self.rest = rest;
        let address = usize::from_ne_bytes(address);
        if address == 0 {
            return self.push(Value::NIL);
        }
        let targets = self.heap.ivar(self.source, sym!("pointer_targets")).and_then(Value::cast::<Array>);
        let mut targets =
            targets.ok_or_else(|| Error::argument("no associated pointer"))?.iter().filter_map(Value::cast::<Str>);
        let target = targets.find(|target| target.bytes(self.heap).as_ptr() as usize == address);
        let bytes = target.ok_or_else(|| Error::argument("non associated pointer"))?.bytes(self.heap);
        self.push_binary(&bytes[..length.or_else(|| memchr::memchr(0, bytes)).unwrap_or(usize::MAX).min(bytes.len())])
    }

    fn seek(&mut self, letter: u8, to: Option<usize>) -> Result<()> {
        let rest = to.and_then(|to| self.source.bytes(self.heap).get(to..));
        self.rest = rest.ok_or_else(|| Error::argument(format!("{} outside of string", char::from(letter))))?;
        Ok(())
    }

    #[inline]
    fn unpack(&mut self, template: &Template, Directive { letter, count, number }: Directive) -> Result<()> {
        let (most, at) = (count.or_all(self.rest.len()), self.source.len() - self.rest.len());
        match (number, letter) {
            (Some(number @ Number { size: 1, .. }), _) => self.numbers::<1>(number, count)?,
            (Some(number @ Number { size: 2, .. }), _) => self.numbers::<2>(number, count)?,
            (Some(number @ Number { size: 4, .. }), _) => self.numbers::<4>(number, count)?,
            (Some(number), _) => self.numbers::<8>(number, count)?,
            (_, b'a' | b'A' | b'Z') => self.string(letter, count)?,
            (_, b'b' | b'B') => self.digits::<1>(letter == b'b', count)?,
            (_, b'h' | b'H') => self.digits::<4>(letter == b'h', count)?,
            (_, b'U' | b'w' | b'p') => {
                for _ in 0..most.min(self.limit).min(self.rest.len()) {
                    match letter {
                        _ if self.rest.is_empty() => break,
                        b'w' => self.compressed_integer()?,
                        b'p' => self.pointer(None)?,
                        _ => {
                            let (code, length) = read_utf8(self.rest)?;
                            self.take(length);
                            self.push(Value::fixnum(code.into()))?;
                        }
                    }
                }
            }
            (_, b'P') => self.pointer(Some(most))?,
            (_, b'm') => {
                let text = self.take(usize::MAX);
                let bytes = if count == Count::Given(0) {
                    text::decode_strict_base64(text)
                } else {
                    Some(text::decode_base64(text))
                };
                self.push_binary(&bytes.ok_or_else(|| Error::argument("invalid base64"))?)?;
            }
            (_, b'M') => {
                let bytes = text::decode_quoted(self.take(usize::MAX));
                self.push_binary(&bytes)?;
            }
            (_, b'u') => {
                let bytes = text::decode_uu(&mut self.rest);
                self.push_binary(&bytes)?;
            }
            (_, b'x') => self.seek(letter, at.checked_add(most))?,
            (_, b'X') => self.seek(letter, at.checked_sub(most))?,
            (_, b'@') => self.seek(letter, Some(if count == Count::Absent { 0 } else { most }))?,
            (_, b'%') => return Err(Error::argument("% is not supported")),
            _ => return Err(template.unknown(self.heap, "unpack", letter)),
        }
        Ok(())
    }
}

#[inline]
fn unpack_values(vm: &mut Vm, source: Str, text: Str, keywords: &Keywords, limit: usize, pads: bool) -> Result<Array> {
    let [offset] = keywords.only(vm, [sym!("offset")])?;
    let offset = offset.map_or(Ok(0), |offset| vm.convert::<i64>(offset))?;
    let offset = usize::try_from(offset).map_err(|_| Error::argument("offset can't be negative"))?;
    encoding::check_ascii_compatible(text.encoding())?;
    let rest = source.bytes(vm).get(offset..).ok_or_else(|| Error::argument("offset outside of string"))?;
    let mut unpacker = Unpacker { heap: vm, source, rest, values: vm.array_with_capacity(limit.min(3)), limit, pads };
    let mut template = Template { text, at: 0 };
    while unpacker.values.len() < limit
        && let Some(directive) = template.next()?
    {
        unpacker.unpack(&template, directive)?;
    }
    Ok(unpacker.values)
}

#[method(String, "unpack")]
fn unpack(vm: &mut Vm, this: Str, template: Str, keywords: Keywords, Block(block): Block) -> Result<Option<Array>> {
    let values = unpack_values(vm, this, template, &keywords, usize::MAX, block.is_none())?;
    let Some(block) = block else { return Ok(Some(values)) };
    values.iter().try_for_each(|value| vm.call_block(block, &[value]).map(drop))?;
    Ok(None)
}

#[method(String, "unpack1")]
fn unpack_first(vm: &mut Vm, this: Str, template: Str, keywords: Keywords) -> Result<Value> {
    Ok(unpack_values(vm, this, template, &keywords, 1, false)?.at(0))
}
