//! Reading bytes, characters and whole files through a stream's buffer, and the transfers that bypass it.

use super::stream::{self, BUFFER_SIZE, Io, Mode};
use super::system::last_errno;
use crate::builtins::encoding;
use crate::builtins::prelude::*;
use crate::object::encoding::Scan;

pub fn end_of_file() -> Error {
    Error::new(sym!("EOFError"), "end of file reached")
}

impl Gc<stream::Stream> {
    #[inline]
    pub fn source_encoding(self, heap: &Heap) -> Encoding {
        self.external.get().unwrap_or_else(|| encoding::defaults(heap).0)
    }

    /// Takes up to `count` bytes from the buffer.
    #[inline]
    pub fn take(self, heap: &Heap, count: usize, encoding: Encoding) -> Str {
        let mut input = self.input.borrow_mut();
        let string = heap.string(&input.available()[..count.min(input.available().len())], encoding);
        input.consume(count);
        string
    }

    /// Applies the stream's conversions to text that was read.
    #[inline]
    pub fn decode(self, vm: &mut Vm, text: Str) -> Result<Str> {
        if self.internal.get().is_none() && self.conversion.get().is_none() {
            return Ok(text);
        }
        let decoded = vm.call(self, sym!("__decode"), &[text.value()])?;
        vm.convert(decoded)
    }

    #[inline]
    pub fn has_input(self, vm: &mut Vm) -> Result<bool> {
        Ok(self.buffered() > 0 || self.fill(vm)?)
    }

    /// The length of the character that starts this far into the buffer, reading the rest of it if need be.
    pub fn complete_character(self, vm: &mut Vm, start: usize, encoding: Encoding) -> Result<usize> {
        loop {
            let scan = self
                .input
                .borrow()
                .available()
                .get(start..)
                .filter(|rest| !rest.is_empty())
                .map(|rest| encoding.scan(rest));
            match scan {
                Some(Scan::Char(length)) => return Ok(length),
                Some(Scan::Incomplete) if self.fill(vm)? => {}
                _ => return Ok(encoding.min_char_len()),
            }
        }
    }
}

fn check_length(length: i64) -> Result<usize> {
    usize::try_from(length).map_err(|_| Error::argument(format!("negative length {length} given")))
}

/// Hands the text over in the caller's buffer, if there is one. Bytes leave the buffer's encoding alone.
fn deliver(heap: &Heap, text: Str, buffer: Option<Str>, is_text: bool) -> Result<Str> {
    let Some(buffer) = buffer else { return Ok(text) };
    heap.check_frozen(buffer)?;
    let encoding = if is_text { text } else { buffer }.encoding();
    buffer.take_from(heap, text);
    buffer.set_encoding(encoding);
    Ok(buffer)
}

fn read_all(vm: &mut Vm, this: Io) -> Result<Str> {
    let size = this.status()?.st_size as usize;
    vm.check_size(size, 1)?;
    if this.fill_with(vm, size.max(BUFFER_SIZE / 2) + BUFFER_SIZE / 2)? {
        while this.fill_with(vm, BUFFER_SIZE / 2)? {
            vm.poll()?;
        }
    }
    let text = this.take(vm, usize::MAX >> 1, this.source_encoding(vm));
    this.input.take();
    this.decode(vm, text)
}

#[method(IO, "read")]
fn read(vm: &mut Vm, this: Io, Opt(length): Opt<Option<i64>>, Opt(buffer): Opt<Option<Str>>) -> Result<Option<Str>> {
    let (length, buffer) = (length.flatten().map(check_length).transpose()?, buffer.flatten());
    buffer.map(|buffer| vm.check_frozen(buffer)).transpose()?;
    this.begin_reading(vm)?;
    let Some(length) = length else {
        return read_all(vm, this).and_then(|text| deliver(vm, text, buffer, true)).map(Some);
    };
    // What follows in a pipe may be meant for another process, so only files are read ahead.
    let least = if this.is(Mode::REGULAR) && !this.has(Mode::STANDARD) { BUFFER_SIZE } else { 1 };
    if this.buffered() == 0 {
        this.set(Mode::READ_AHEAD, true);
    }
    while this.buffered() < length && this.fill_with(vm, (length - this.buffered()).clamp(least, 1 << 24))? {}
    let bytes = deliver(vm, this.take(vm, length, Encoding::BINARY), buffer, false)?;
    Ok((length == 0 || !bytes.is_empty()).then_some(bytes))
}

/// Whatever is at hand, or what one read brings. `None` if it would have to wait and may not.
fn read_some(vm: &mut Vm, this: Io, length: i64, buffer: Option<Str>, may_wait: bool) -> Result<Option<Str>> {
    let length = check_length(length)?;
    this.begin_reading(vm)?;
    if length > 0 && this.buffered() == 0 {
        if !may_wait {
            set_nonblocking(this)?;
            if this.wait_for(vm, libc::POLLIN, Some(std::time::Duration::ZERO))? == 0 {
                return Ok(None);
            }
        }
        this.fill_with(vm, length.min(1 << 24))?;
    }
    let bytes = deliver(vm, this.take(vm, length, Encoding::BINARY), buffer, false)?;
    if length > 0 && bytes.is_empty() { Err(end_of_file()) } else { Ok(Some(bytes)) }
}

fn set_nonblocking(this: Io) -> Result<()> {
    let fd = this.fd()?;
    // SAFETY: both calls take any numbers.
    unsafe { libc::fcntl(fd, libc::F_SETFL, libc::fcntl(fd, libc::F_GETFL) | libc::O_NONBLOCK) };
    Ok(())
}

#[method(IO, "readpartial")]
fn readpartial(vm: &mut Vm, this: Io, length: i64, Opt(buffer): Opt<Option<Str>>) -> Result<Option<Str>> {
    read_some(vm, this, length, buffer.flatten(), true)
}

#[primitive]
fn io_read_at_once(vm: &mut Vm, this: Io, length: i64, buffer: Option<Str>) -> Result<Option<Str>> {
    read_some(vm, this, length, buffer, false)
}

#[method(IO, "sysread")]
fn sysread(vm: &mut Vm, this: Io, length: i64, Opt(buffer): Opt<Option<Str>>) -> Result<Option<Str>> {
    match length {
        ..0 => Err(Error::argument("negative length")),
        0 => Ok(buffer.flatten().or_else(|| Some(vm.string(b"", Encoding::BINARY)))),
        _ => this.check_unbuffered("sysread").and_then(|()| read_some(vm, this, length, buffer.flatten(), true)),
    }
}

#[method(IO, "pread")]
fn pread(vm: &mut Vm, this: Io, length: i64, offset: i64, Opt(buffer): Opt<Option<Str>>) -> Result<Str> {
    let length = usize::try_from(length).map_err(|_| Error::argument("negative string size (or size too big)"))?;
    vm.check_size(length, 1)?;
    let bytes = vm.string(b"", Encoding::BINARY);
    if length == 0 {
        return Ok(buffer.flatten().unwrap_or(bytes));
    }
    this.begin_reading(vm)?;
    bytes.resize(vm, length, 0);
    // SAFETY: the pointer and the length are those of `space`.
    let read = |space: &mut [u8]| {
        this.checked(vm, "rb_io_pread", |fd| unsafe { libc::pread(fd, space.as_mut_ptr().cast(), length, offset) })
    };
    bytes.truncate(bytes.edit(vm, read)? as usize);
    let delivered = deliver(vm, bytes, buffer.flatten(), false)?;
    if delivered.is_empty() { Err(end_of_file()) } else { Ok(delivered) }
}

#[method(IO, "pwrite")]
fn pwrite(vm: &mut Vm, this: Io, value: Value, offset: i64) -> Result<i64> {
    let (string, io) = (vm.to_s(value)?, this.writer());
    io.begin_writing()?;
    io.flush(vm)?;
    let bytes = string.bytes(vm);
    // SAFETY: the pointer and the length are those of `bytes`.
    Ok(io.checked(vm, "rb_io_pwrite", |fd| unsafe { libc::pwrite(fd, bytes.as_ptr().cast(), bytes.len(), offset) })?
        as i64)
}

#[method(IO, "syswrite")]
fn syswrite(vm: &mut Vm, this: Io, value: Value) -> Result<usize> {
    let (string, io) = (vm.to_s(value)?, this.writer());
    io.begin_writing()?;
    if !io.descriptor.output.borrow().is_empty() {
        vm.warn("syswrite for buffered IO")?;
    }
    io.transfer(vm, (libc::POLLOUT, "rb_io_syswrite"), |vm, fd| stream::write(fd, string.bytes(vm)))
}

/// Nil if it would have to wait.
#[primitive]
fn io_write_at_once(vm: &mut Vm, this: Io, value: Value) -> Result<Option<usize>> {
    let (string, io) = (vm.to_s(value)?, this.writer());
    io.begin_writing()?;
    io.flush(vm)?;
    set_nonblocking(io)?;
    match stream::write(io.fd()?, string.bytes(vm)) {
        Ok(count) => Ok(Some(count)),
        Err(libc::EAGAIN) => Ok(None),
        Err(_) => Err(io.failure(vm, last_errno(), "io_write_nonblock")),
    }
}

#[method(IO, "eof?" | "eof")]
fn is_at_end(vm: &mut Vm, this: Io) -> Result<bool> {
    this.begin_reading(vm)?;
    Ok(!this.has_input(vm)?)
}

#[method(IO, "getbyte")]
fn getbyte(vm: &mut Vm, this: Io) -> Result<Option<u8>> {
    is_at_end(vm, this)?;
    let mut input = this.input.borrow_mut();
    Ok(input.available().first().copied().inspect(|_| input.consume(1)))
}

#[method(IO, "getc")]
fn getc(vm: &mut Vm, this: Io) -> Result<Option<Str>> {
    if is_at_end(vm, this)? {
        return Ok(None);
    }
    let encoding = this.source_encoding(vm);
    let is_line_end = this.has(Mode::TEXT) && this.input.borrow().available().starts_with(b"\r\n");
    let length = if is_line_end { 2 } else { this.complete_character(vm, 0, encoding)? };
    this.decode(vm, this.take(vm, length, encoding)).map(Some)
}

#[primitive]
fn io_unread(vm: &mut Vm, this: Io, bytes: Option<Str>) -> Result<()> {
    this.begin_reading(vm)?;
    this.set(Mode::READ_AHEAD, false);
    this.input.borrow_mut().unread(bytes.map_or(&[], |bytes| bytes.bytes(vm)));
    Ok(())
}
