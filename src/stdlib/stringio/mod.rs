//! StringIO: its state, and writing. `read.rs` has reading, and `stringio.rb` what only arranges arguments.

mod read;

use crate::builtins::prelude::*;
use crate::builtins::{encoding, string};
use std::cell::Cell;

crate::core_library!("stringio", "stringio.rb");
crate::builtins::io::character_methods!(Some("stringio"), "StringIO");

/// What a StringIO shares with its copies.
#[derive(Default)]
struct Stream {
    string: Cell<Option<Str>>,
    position: Cell<usize>,
    line_number: Cell<i64>,
    /// Without one, that of the String.
    encoding: Cell<Option<Encoding>>,
    /// Those of `open(2)`.
    flags: Cell<i32>,
}

impl Managed for Stream {
    const NAME: &'static str = "stream";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&Value::from(self.string.get()));
    }
}

struct StringIo {
    stream: Cell<Gc<Stream>>,
    is_readable: Cell<bool>,
    is_writable: Cell<bool>,
}

impl Managed for StringIo {
    const NAME: &'static str = "strio";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.stream.get());
    }
}

impl Stream {
    #[inline]
    fn len(&self) -> usize {
        self.string.get().map_or(0, Str::len)
    }

    #[inline]
    fn encoding(&self) -> Encoding {
        self.encoding.get().or(self.string.get().map(Str::encoding)).unwrap_or(Encoding::BINARY)
    }

    #[inline]
    fn unread<'a>(&self, heap: &'a Heap) -> &'a [u8] {
        self.string.get().and_then(|string| string.bytes(heap).get(self.position.get()..)).unwrap_or_default()
    }

    #[inline]
    fn advance(&self, count: usize) {
        self.position.set(self.position.get() + count);
    }

    #[inline]
    fn modifiable(&self) -> Result<Option<Str>> {
        match self.string.get() {
            Some(string) if string.value().is_frozen() => Err(Error::io("not modifiable string")),
            string => Ok(string),
        }
    }
}

impl StringIo {
    #[inline]
    fn reader(&self) -> Result<Gc<Stream>> {
        if self.is_readable.get() { Ok(self.stream.get()) } else { Err(Error::io("not opened for reading")) }
    }

    #[inline]
    fn writer(&self) -> Result<Gc<Stream>> {
        if self.is_writable.get() { Ok(self.stream.get()) } else { Err(Error::io("not opened for writing")) }
    }
}

#[allocator(StringIO)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    let stream = Cell::new(Gc::hidden(heap, Stream::default()));
    Ok(Gc::new(heap, class, StringIo { stream, is_readable: false.into(), is_writable: false.into() }).value())
}

#[initializer(StringIO)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    vm.define_constant(class, sym!("VERSION"), vm.ascii("3.2.0").frozen(vm));
    vm.define_constant(class, sym!("MAX_LENGTH"), Value::fixnum(Str::MAX_LENGTH as i64));
    for (name, whence) in
        [(sym!("SEEK_SET"), libc::SEEK_SET), (sym!("SEEK_CUR"), libc::SEEK_CUR), (sym!("SEEK_END"), libc::SEEK_END)]
    {
        vm.define_constant(class, name, Value::fixnum(whence.into()));
    }
    Ok(())
}

/// Starts again on a String, with the flags of `open(2)`.
#[method(StringIO, "__open")]
fn open(vm: &mut Vm, this: Gc<StringIo>, string: Option<Str>, flags: i64, encoding: Option<Encoding>) -> Result<()> {
    vm.check_frozen(this)?;
    let (stream, flags) = (this.stream.get(), flags as i32);
    let is_writable = flags & libc::O_ACCMODE != libc::O_RDONLY;
    if let Some(string) = string {
        if is_writable && string.value().is_frozen() {
            return Err(Error::errno(libc::EACCES, ""));
        }
        if flags & libc::O_TRUNC != 0 {
            string::check_writable(vm, string)?;
            string.truncate(0);
        }
    }
    this.is_readable.set(flags & libc::O_ACCMODE != libc::O_WRONLY);
    this.is_writable.set(is_writable);
    stream.flags.set(flags);
    stream.encoding.set(encoding);
    set_string(vm, this, string).map(drop)
}

#[method(StringIO, "__share", leaf)]
fn share(heap: &Heap, this: Gc<StringIo>, other: Gc<StringIo>) -> Result<Gc<StringIo>> {
    heap.check_frozen(this)?;
    this.stream.set(other.stream.get());
    this.write_barrier(heap);
    this.is_readable.set(other.is_readable.get());
    this.is_writable.set(other.is_writable.get());
    Ok(this)
}

#[method(StringIO, "string", leaf)]
fn string_of(this: Gc<StringIo>) -> Option<Str> {
    this.stream.get().string.get()
}

#[method(StringIO, "string=", leaf)]
fn set_string(heap: &Heap, this: Gc<StringIo>, string: Option<Str>) -> Result<Option<Str>> {
    heap.check_frozen(this)?;
    let stream = this.stream.get();
    stream.string.set(string);
    stream.write_barrier(heap);
    rewind(this);
    Ok(string)
}

#[method(StringIO, "rewind", leaf)]
fn rewind(this: Gc<StringIo>) -> usize {
    this.stream.get().position.set(0);
    this.stream.get().line_number.set(0);
    0
}

#[method(StringIO, "size" | "length", leaf)]
fn size(this: Gc<StringIo>) -> usize {
    this.stream.get().len()
}

#[method(StringIO, "pos" | "tell", leaf)]
fn position(this: Gc<StringIo>) -> u64 {
    this.stream.get().position.get() as u64
}

#[method(StringIO, "pos=", leaf)]
fn set_position(this: Gc<StringIo>, position: i64) -> Result<i64> {
    this.stream.get().position.set(position.try_into().map_err(|_| Error::errno(libc::EINVAL, ""))?);
    Ok(position)
}

#[method(StringIO, "seek", leaf)]
fn seek(this: Gc<StringIo>, offset: i64, Opt(whence): Opt<Option<i64>>) -> Result<usize> {
    if is_closed(this) {
        return Err(Error::io("closed stream"));
    }
    let base = match whence.flatten().map_or(Ok(libc::SEEK_SET), i32::try_from) {
        Ok(libc::SEEK_SET) => 0,
        Ok(libc::SEEK_CUR) => this.stream.get().position.get(),
        Ok(libc::SEEK_END) => size(this),
        _ => return Err(Error::errno(libc::EINVAL, "Invalid whence")),
    };
    set_position(this, offset.checked_add(base as i64).unwrap_or(-1)).map(|_| 0)
}

#[method(StringIO, "lineno", leaf)]
fn line_number(this: Gc<StringIo>) -> i64 {
    this.stream.get().line_number.get()
}

#[method(StringIO, "lineno=", leaf)]
fn set_line_number(this: Gc<StringIo>, number: i64) -> i64 {
    this.stream.get().line_number.set(number);
    number
}

#[method(StringIO, "external_encoding", leaf)]
fn external_encoding(heap: &Heap, this: Gc<StringIo>) -> Value {
    encoding::value(heap, this.stream.get().encoding())
}

/// With `relabels`, a String that may be written to takes the encoding too.
#[method(StringIO, "__set_encoding", leaf)]
fn set_encoding(heap: &Heap, this: Gc<StringIo>, encoding: Encoding, relabels: bool) -> Result<Gc<StringIo>> {
    heap.check_frozen(this)?;
    this.stream.get().encoding.set(Some(encoding));
    if let Ok(Some(string)) = this.writer().and_then(|stream| stream.modifiable())
        && relabels
        && !string.cell().has_flag(Str::CHILLED)
    {
        string.set_encoding(encoding);
    }
    Ok(this)
}

#[method(StringIO, "close", leaf)]
fn close(this: Gc<StringIo>) {
    this.is_readable.set(false);
    this.is_writable.set(false);
}

#[method(StringIO, "close_read", leaf)]
fn close_read(this: Gc<StringIo>) -> Result<()> {
    if this.stream.get().flags.get() & libc::O_ACCMODE == libc::O_WRONLY {
        return Err(Error::io("closing non-duplex IO for reading"));
    }
    this.is_readable.set(false);
    Ok(())
}

#[method(StringIO, "close_write", leaf)]
fn close_write(this: Gc<StringIo>) -> Result<()> {
    if this.stream.get().flags.get() & libc::O_ACCMODE == libc::O_RDONLY {
        return Err(Error::io("closing non-duplex IO for writing"));
    }
    this.is_writable.set(false);
    Ok(())
}

#[method(StringIO, "closed?", leaf)]
fn is_closed(this: Gc<StringIo>) -> bool {
    is_closed_for_reading(this) && is_closed_for_writing(this)
}

#[method(StringIO, "closed_read?", leaf)]
fn is_closed_for_reading(this: Gc<StringIo>) -> bool {
    !this.is_readable.get()
}

#[method(StringIO, "closed_write?", leaf)]
fn is_closed_for_writing(this: Gc<StringIo>) -> bool {
    !this.is_writable.get()
}

/// Overwrites `replaced` bytes from `at` on, after padding the String up to there.
fn overwrite(heap: &Heap, string: Str, at: usize, replaced: usize, bytes: &[u8]) -> Result<()> {
    string::check_length(heap, at.max(string.len()).saturating_add(bytes.len()))?;
    string.resize(heap, at.max(string.len()), 0);
    string.splice(heap, at..at + replaced, bytes);
    Ok(())
}

#[inline]
fn write_one(vm: &mut Vm, this: Gc<StringIo>, value: Value) -> Result<usize> {
    let stream = this.writer()?;
    let mut text = vm.to_s(value)?;
    let encoding = stream.encoding();
    if encoding != text.encoding() && !matches!(encoding, Encoding::BINARY | Encoding::US_ASCII) {
        text = read::recoded(vm, text, encoding)?;
    }
    if text.is_empty() {
        return Ok(0);
    }
    let Some(string) = stream.modifiable()? else { return Ok(0) };
    let (at, length) =
        (if stream.flags.get() & libc::O_APPEND != 0 { string.len() } else { stream.position.get() }, text.len());
    if at != string.len() {
        overwrite(vm, string, at, length, text.bytes(vm))?;
    } else {
        string::check_length(vm, at + length)?;
        if string.encoding() == Encoding::BINARY
            || text.encoding() == Encoding::BINARY
            || stream.encoding.get().is_some()
        {
            string.extend(vm, text.bytes(vm));
        } else {
            vm.append_string(string, text)?;
        }
    }
    stream.position.set(at + length);
    Ok(length)
}

#[method(StringIO, "write")]
fn write(vm: &mut Vm, this: Gc<StringIo>, Rest(values): Rest) -> Result<usize> {
    this.writer()?;
    values.iter().try_fold(0, |total, &value| Ok(total + write_one(vm, this, value)?))
}

#[method(StringIO, "putc")]
fn putc(vm: &mut Vm, this: Gc<StringIo>, char: Value) -> Result<Value> {
    this.writer()?;
    let text = match char.cast::<Str>() {
        Some(text) => text.substring(vm, 0..text.encoding().char_len(text.bytes(vm))),
        None => {
            let byte = vm.convert::<i64>(char)? as u8;
            vm.string(&[byte], Encoding::BINARY)
        }
    };
    write_one(vm, this, text.value()).map(|_| char)
}

#[method(StringIO, "truncate", leaf)]
fn truncate(heap: &Heap, this: Gc<StringIo>, length: i64) -> Result<usize> {
    let stream = this.writer()?;
    let length = usize::try_from(length).map_err(|_| Error::errno(libc::EINVAL, "negative length"))?;
    string::check_length(heap, length)?;
    stream.modifiable()?.inspect(|string| string.resize(heap, length, 0));
    Ok(0)
}
