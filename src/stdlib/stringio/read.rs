//! Reading from a StringIO, and pushing bytes back.

use super::{Stream, StringIo, overwrite};
use crate::builtins::prelude::*;
use crate::builtins::{encoding, string};

/// The text in another encoding, or as it is if it cannot be converted and the two can be joined.
pub(super) fn recoded(vm: &mut Vm, text: Str, to: Encoding) -> Result<Str> {
    if text.encoding() == Encoding::BINARY || text.is_ascii(vm) && to.is_ascii_compatible() {
        return Ok(text);
    }
    Ok(encoding::transcode(vm, text, to).unwrap_or(text))
}

impl Stream {
    /// Takes `length` bytes, and skips another `skipped`.
    #[inline]
    fn take(&self, heap: &Heap, length: usize, skipped: usize, encoding: Encoding) -> Str {
        let taken = heap.string(&self.unread(heap)[..length], encoding);
        self.advance(length + skipped);
        taken
    }
}

#[method(StringIO, "eof?" | "eof", leaf)]
fn is_at_end(heap: &Heap, this: Gc<StringIo>) -> Result<bool> {
    Ok(this.reader()?.unread(heap).is_empty())
}

#[method(StringIO, "getbyte", leaf)]
fn getbyte(heap: &Heap, this: Gc<StringIo>) -> Result<Option<u8>> {
    let stream = this.reader()?;
    Ok(stream.unread(heap).first().copied().inspect(|_| stream.advance(1)))
}

#[method(StringIO, "getc", leaf)]
fn getc(heap: &Heap, this: Gc<StringIo>) -> Result<Option<Str>> {
    let stream = this.reader()?;
    let length = stream.encoding().char_len(stream.unread(heap));
    Ok((length > 0).then(|| stream.take(heap, length, 0, stream.encoding())))
}

#[method(StringIO, "read")]
fn read(
    vm: &mut Vm,
    this: Gc<StringIo>,
    Opt(length): Opt<Option<i64>>,
    Opt(buffer): Opt<Option<Str>>,
) -> Result<Option<Str>> {
    let (stream, buffer) = (this.reader()?, buffer.flatten());
    buffer.map_or(Ok(()), |buffer| string::check_writable(vm, buffer))?;
    let available = stream.unread(vm).len();
    let (length, encoding, is_spent) = match length.flatten() {
        None => (available, stream.encoding(), false),
        Some(length @ ..0) => return Err(Error::argument(format!("negative length {length} given"))),
        Some(length) => (
            available.min(length as usize),
            buffer.map_or(Encoding::BINARY, Str::encoding),
            length > 0 && available == 0,
        ),
    };
    let text = stream.take(vm, length, 0, encoding);
    buffer.inspect(|buffer| buffer.take_from(vm, text));
    Ok((!is_spent).then_some(buffer.unwrap_or(text)))
}

/// What ends a line.
#[derive(Clone, Copy)]
struct LineEnd {
    separator: Option<Str>,
    limit: Option<usize>,
    chomps: bool,
}

impl LineEnd {
    fn read(vm: &mut Vm, stream: &Stream, arguments: &[Value], chomps: bool) -> Result<Self> {
        let (separator, limit): (Option<Option<Str>>, Option<i64>) = match *arguments {
            [] => (None, None),
            [only] if only.is_nil() => (Some(None), None),
            [only] => match vm.try_to_str(only)? {
                Some(separator) => (Some(Some(separator)), None),
                None => (None, vm.convert(only)?),
            },
            [separator, limit] => (Some(vm.convert(separator)?), vm.convert(limit)?),
            _ => return Err(Error::arity(arguments.len(), 0, Some(2))),
        };
        let separator = match separator {
            Some(given) => given,
            None => match vm.global(sym!("$/"))?.cast() {
                Some(default) => Some(recoded(vm, default, stream.encoding())?),
                None => None,
            },
        };
        Ok(Self { separator, limit: limit.and_then(|limit| usize::try_from(limit).ok()), chomps })
    }

    /// The length of the first line of `bytes`, and of what ends it.
    #[inline]
    fn measure(&self, heap: &Heap, bytes: &[u8]) -> Option<(usize, usize)> {
        match self.separator?.bytes(heap) {
            [] => {
                let breaks = |at: usize| bytes[at..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
                let at = memchr::memchr_iter(b'\n', bytes)
                    .find(|&at| matches!(bytes[at + 1..], [b'\n', ..] | [b'\r', b'\n', ..]))?;
                let at = at - usize::from(bytes[..at].ends_with(b"\r"));
                Some((at, breaks(at)))
            }
            b"\n" => {
                memchr::memchr(b'\n', bytes).map(|at| if bytes[..at].ends_with(b"\r") { (at - 1, 2) } else { (at, 1) })
            }
            separator => memchr::memmem::find(bytes, separator).map(|at| (at, separator.len())),
        }
    }

    #[inline]
    fn take(&self, heap: &Heap, stream: &Stream) -> Option<Str> {
        let encoding = stream.encoding();
        if self.limit == Some(0) {
            return Some(heap.string(b"", encoding));
        }
        if self.separator.is_some_and(Str::is_empty) {
            stream.advance(stream.unread(heap).iter().take_while(|&&byte| byte == b'\n').count());
        }
        let mut bytes = Some(stream.unread(heap)).filter(|bytes| !bytes.is_empty())?;
        if let Some(limit) = self.limit.filter(|&limit| limit < bytes.len()) {
            let last = encoding.char_start(bytes, limit - 1);
            bytes = &bytes[..last + encoding.char_len(&bytes[last..])];
        }
        let (text, ending) = self.measure(heap, bytes).unwrap_or((bytes.len(), 0));
        let skipped = if self.chomps { ending } else { 0 };
        stream.line_number.set(stream.line_number.get().wrapping_add(1));
        Some(stream.take(heap, text + ending - skipped, skipped, encoding))
    }
}

fn chomps(heap: &Heap, keywords: &Keywords) -> bool {
    keywords.get(heap, sym!("chomp")).is_some_and(Value::is_truthy)
}

#[method(StringIO, "gets")]
fn gets(vm: &mut Vm, this: Gc<StringIo>, Rest(arguments): Rest, keywords: Keywords) -> Result<Option<Str>> {
    let stream = this.reader()?;
    let line = LineEnd::read(vm, &stream, arguments, chomps(vm, &keywords))?.take(vm, &stream);
    vm.set_last_line(line);
    Ok(line)
}

/// The separator and limit that the arguments of `each_line` or `readlines` stand for.
#[method(StringIO, "__line_end")]
fn line_end(vm: &mut Vm, this: Gc<StringIo>, arguments: Array, method: Symbol) -> Result<Array> {
    let arguments = ValueVec::from_slice(vm, arguments.as_slice(vm));
    let end = LineEnd::read(vm, &*this.reader()?, &arguments, false)?;
    if end.limit == Some(0) {
        return Err(Error::argument(format!("invalid limit: 0 for {}", vm.symbols.text(method))));
    }
    Ok(vm.array(&[end.separator.into(), end.limit.map(|limit| vm.int(limit as i64)).into()]))
}

#[method(StringIO, "__line", leaf)]
fn line(
    heap: &Heap,
    this: Gc<StringIo>,
    separator: Option<Str>,
    limit: Option<i64>,
    chomps: bool,
) -> Result<Option<Str>> {
    Ok(LineEnd { separator, limit: limit.map(|limit| limit as usize), chomps }.take(heap, &*this.reader()?))
}

fn push_back(heap: &Heap, stream: &Stream, text: Option<Str>) -> Result<()> {
    let (Some(string), Some(text)) = (stream.modifiable()?, text.filter(|text| !text.is_empty())) else {
        return Ok(());
    };
    let (position, bytes) = (stream.position.get(), text.bytes(heap));
    let start = position.saturating_sub(bytes.len());
    overwrite(heap, string, start, position - start, bytes)?;
    stream.position.set(start);
    Ok(())
}

#[method(StringIO, "ungetbyte")]
fn ungetbyte(vm: &mut Vm, this: Gc<StringIo>, bytes: Value) -> Result<()> {
    let stream = this.reader()?;
    let text = if bytes.is_integer() {
        Some(vm.string(&[string::low_byte(bytes)], Encoding::BINARY))
    } else {
        vm.convert(bytes)?
    };
    push_back(vm, &stream, text)
}

#[method(StringIO, "ungetc")]
fn ungetc(vm: &mut Vm, this: Gc<StringIo>, chars: Value) -> Result<()> {
    let stream = this.reader()?;
    let encoding = stream.encoding();
    let text = if chars.is_integer() { Some(string::char_string(vm, chars, encoding)?) } else { vm.convert(chars)? };
    let text = text
        .map(|text| if encoding == Encoding::BINARY { Ok(text) } else { recoded(vm, text, encoding) })
        .transpose()?;
    push_back(vm, &stream, text)
}

#[method(StringIO, "set_encoding_by_bom", leaf)]
fn set_encoding_by_bom(heap: &Heap, this: Gc<StringIo>) -> Result<Option<Value>> {
    heap.check_frozen(this)?;
    let Ok(stream) = this.reader() else { return Ok(None) };
    let marked = [Encoding::UTF_8, Encoding::UTF_32LE, Encoding::UTF_32BE, Encoding::UTF_16LE, Encoding::UTF_16BE];
    let found = marked
        .into_iter()
        .find_map(|encoding| Some((encoding, encoding.decode(stream.unread(heap)).filter(|char| char.0 == 0xfeff)?.1)));
    stream.encoding.set(found.map(|found| found.0));
    stream.advance(found.map_or(0, |found| found.1));
    Ok(found.map(|found| encoding::value(heap, found.0)))
}
