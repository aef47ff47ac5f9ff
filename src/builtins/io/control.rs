//! Opening, closing, positioning and polling streams.

use super::path::Path;
use super::stream::{Io, Mode, Stream};
use super::system::{Context, Int, Interval, checked, define_integers, libc_constants};
use crate::builtins::encoding;
use crate::builtins::prelude::*;

// SAFETY (every system call below): it takes any numbers, and its pointers are C strings or local values.

/// Runs a call that makes a descriptor. When none is left, unreachable streams are made to give theirs up.
pub fn with_room<T>(
    vm: &mut Vm,
    mut call: impl FnMut(&mut Vm) -> Result<std::io::Result<T>>,
) -> Result<std::io::Result<T>> {
    let mut has_collected = false;
    loop {
        match call(vm)? {
            Err(error) if error.raw_os_error() == Some(libc::EINTR) => vm.poll()?,
            Err(error) if error.raw_os_error() == Some(libc::EMFILE) && !has_collected => {
                vm.collect(crate::heap::Collection::Full);
                has_collected = true;
            }
            result => return Ok(result),
        }
    }
}

#[primitive]
fn io_open(vm: &mut Vm, path: Path, Int(flags): Int, Int(permissions): Int) -> Result<i32> {
    use std::os::unix::fs::FileTypeExt;
    let opened = with_room(vm, |vm| {
        let name = path.c(vm);
        let open = move || checked(unsafe { libc::open(name.as_ptr(), flags | libc::O_CLOEXEC, permissions) });
        let may_block =
            !vm.is_single_threaded() && path.os(vm).metadata().is_ok_and(|status| status.file_type().is_fifo());
        if may_block { vm.run_blocking(open) } else { Ok(open()) }
    });
    opened?.context(|| path.at(vm, "rb_sysopen"))
}

#[primitive]
fn io_pipe(vm: &mut Vm) -> Result<Array> {
    let mut ends = [0; 2];
    with_room(vm, |_| Ok(checked(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC | libc::O_NONBLOCK) })))??;
    Ok(vm.array_from(ends.map(|fd| Value::fixnum(fd.into()))))
}

/// The flags that a descriptor was opened with.
#[primitive]
fn descriptor_flags(Int(fd): Int) -> Result<i32> {
    Ok(checked(unsafe { libc::fcntl(fd, libc::F_GETFL) })?)
}

fn access(flags: i32) -> Mode {
    match flags & libc::O_ACCMODE {
        libc::O_RDONLY => Mode::READABLE,
        libc::O_WRONLY => Mode::WRITABLE,
        _ => Mode::READABLE | Mode::WRITABLE,
    }
}

#[primitive]
fn io_attach(this: Io, Int(fd): Int, Int(flags): Int, path: Value) -> Io {
    this.attach(fd, access(flags) | if fd == libc::STDERR_FILENO { Mode::SYNC } else { Mode::empty() });
    this.path.set(path);
    this
}

fn mode_named(heap: &Heap, name: Symbol) -> Mode {
    Mode::from_name(&heap.symbols.text(name)).unwrap_or_default()
}

/// Takes the name of a `Mode`.
#[primitive]
fn io_has(heap: &Heap, this: Io, mode: Symbol) -> bool {
    this.has(mode_named(heap, mode))
}

#[primitive]
fn io_set(heap: &Heap, this: Io, mode: Symbol, on: bool) {
    this.set(mode_named(heap, mode), on);
}

#[primitive]
fn io_tie(this: Io, writer: Option<Io>) {
    this.tied_writer.set(writer);
}

#[primitive]
fn io_tied_writer(this: Io) -> Option<Io> {
    this.tied_writer.get()
}

/// A nil `external` leaves it to the default. `internal` is false for none, and nil for the default.
#[primitive]
fn io_set_encodings(
    vm: &mut Vm,
    this: Io,
    external: Option<Encoding>,
    internal: Value,
    conversion: Option<Hash>,
) -> Result<()> {
    let defaults = encoding::defaults(vm);
    let effective = external.unwrap_or(defaults.0);
    let internal = match internal {
        _ if effective == Encoding::BINARY => None,
        Value::NIL => defaults.1,
        _ => encoding::from_object(internal),
    };
    this.external.set(external.or(internal.map(|_| effective)));
    this.internal.set(internal.filter(|&internal| internal != effective));
    this.conversion.set(conversion.filter(|options| !options.is_empty()));
    Ok(())
}

#[primitive]
fn io_conversion(this: Io) -> Option<Hash> {
    this.conversion.get()
}

#[method(IO, "external_encoding")]
fn external_encoding(heap: &Heap, this: Io) -> Option<Value> {
    let default = (!this.has(Mode::WRITABLE)).then(|| encoding::defaults(heap).0);
    this.external.get().or(default).map(|external| encoding::value(heap, external))
}

#[method(IO, "internal_encoding")]
fn internal_encoding(heap: &Heap, this: Io) -> Option<Value> {
    this.internal.get().map(|internal| encoding::value(heap, internal))
}

#[method(IO, "binmode")]
fn binmode(this: Io) -> Result<Io> {
    this.fd()?;
    for io in [this, this.writer()] {
        io.mode.set((io.mode.get() | Mode::BINARY) - Mode::TEXT);
        io.external.set(Some(Encoding::BINARY));
        io.internal.set(None);
        io.conversion.set(None);
    }
    Ok(this)
}

#[method(IO, "binmode?")]
fn is_binary(this: Io) -> Result<bool> {
    this.fd().map(|_| this.has(Mode::BINARY))
}

#[method(IO, "fileno" | "to_i")]
fn fileno(this: Io) -> Result<i32> {
    this.fd()
}

#[method(IO, "path" | "to_path")]
fn path(heap: &Heap, this: Io) -> Option<Str> {
    this.path.get().cast().map(|path: Str| path.copy(heap))
}

#[method(IO, "isatty" | "tty?")]
fn is_terminal(this: Io) -> Result<bool> {
    Ok(unsafe { libc::isatty(this.fd()?) } == 1)
}

#[method(IO, "closed?")]
fn is_closed(this: Io) -> Result<bool> {
    if !this.has(Mode::INITIALIZED) {
        this.fd()?;
    }
    Ok(this.is_closed() && this.writer().is_closed())
}

#[primitive]
fn io_close(vm: &mut Vm, this: Io) -> Result<()> {
    let written = this.tied_writer.get().map_or(Ok(()), |writer| writer.close(vm));
    this.close(vm).and(written)
}

#[method(IO, "autoclose?")]
fn closes_itself(this: Io) -> Result<bool> {
    this.fd().map(|_| this.descriptor.closes_itself.get())
}

#[method(IO, "autoclose=")]
fn set_closes_itself(this: Io, closes: bool) -> Result<()> {
    this.fd().map(|_| this.descriptor.closes_itself.set(closes))
}

#[method(IO, "timeout")]
fn timeout(this: Io) -> Value {
    this.timeout.get()
}

#[method(IO, "timeout=")]
fn set_timeout(vm: &mut Vm, this: Io, seconds: Value) -> Result<Io> {
    vm.convert::<Option<Interval>>(seconds)?;
    this.timeout.set(seconds);
    Ok(this)
}

/// Everything but the descriptor and the buffers.
fn copy_settings(this: &Stream, other: &Stream) {
    this.line_number.set(other.line_number.get());
    this.path.set(other.path.get());
    this.timeout.set(other.timeout.get());
    this.external.set(other.external.get());
    this.internal.set(other.internal.get());
    this.conversion.set(other.conversion.get());
}

#[primitive]
fn io_duplicate(vm: &mut Vm, this: Io, other: Io) -> Result<Io> {
    other.flush(vm)?;
    other.give_back_input();
    let fd = other.checked(vm, "rb_io_init_copy", |fd| unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, 3) })?;
    this.attach(fd, other.mode.get() - Mode::STANDARD);
    copy_settings(&this, &other);
    Ok(this)
}

/// Makes this stream's descriptor stand for the other's file.
#[primitive]
fn io_reopen(vm: &mut Vm, this: Io, other: Io, takes_class: bool) -> Result<()> {
    let (both, path) = (Mode::READABLE | Mode::WRITABLE, this.path.get());
    let needed = if this.descriptor.fd.get() == libc::STDIN_FILENO { Mode::READABLE } else { Mode::WRITABLE };
    if this.has(Mode::STANDARD) && !other.has(needed) {
        let letters = |io: Io| {
            if io.mode.get().contains(both) {
                "r+"
            } else if io.has(Mode::READABLE) {
                "r"
            } else {
                "w"
            }
        };
        let name = vm.to_s(path)?.text(vm).into_owned();
        return Err(Error::argument(format!(
            "{name} can't change access mode from \"{}\" to \"{}\"",
            letters(this),
            letters(other)
        )));
    }
    for io in [this, other] {
        io.flush(vm)?;
        io.give_back_input();
    }
    let (source, target) = (other.fd()?, this.descriptor.fd.get());
    let fd = match target {
        _ if source == target => target,
        ..0 => checked(unsafe { libc::fcntl(source, libc::F_DUPFD_CLOEXEC, 3) })?,
        _ => checked(unsafe { libc::dup3(source, target, if target > 2 { libc::O_CLOEXEC } else { 0 }) })?,
    };
    let kept = this.mode.get() & if fd == libc::STDERR_FILENO { Mode::STANDARD | Mode::SYNC } else { Mode::STANDARD };
    this.attach(fd, (other.mode.get() - Mode::STANDARD) | kept);
    copy_settings(&this, &other);
    if this.has(Mode::STANDARD) && other.path.get().is_nil() {
        this.path.set(path);
    }
    if takes_class {
        this.cell().set_class_id(vm.class_of(other).id);
        this.write_barrier(vm);
    }
    Ok(())
}

struct Whence(i32);

impl FromValue for Whence {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let names = [sym!("SET"), sym!("CUR"), sym!("END"), sym!("DATA"), sym!("HOLE")];
        let named = names.iter().position(|name| name.value() == value);
        named.map_or_else(|| vm.convert(value).map(|Int(whence)| Self(whence)), |whence| Ok(Self(whence as i32)))
    }
}

fn move_to(vm: &mut Vm, this: Io, offset: i64, whence: Option<Whence>) -> Result<i64> {
    this.flush(vm)?;
    this.give_back_input();
    let whence = whence.map_or(libc::SEEK_SET, |whence| whence.0);
    let position = this.checked(vm, "rb_io_seek", |fd| unsafe { libc::lseek(fd, offset, whence) })?;
    this.input.borrow_mut().consume(usize::MAX >> 1);
    Ok(position)
}

#[method(IO, "seek")]
fn seek(vm: &mut Vm, this: Io, offset: i64, Opt(whence): Opt<Whence>) -> Result<i32> {
    move_to(vm, this, offset, whence).map(|_| 0)
}

#[method(IO, "pos=")]
fn set_position(vm: &mut Vm, this: Io, offset: i64) -> Result<i64> {
    move_to(vm, this, offset, None)
}

#[method(IO, "rewind")]
fn rewind(vm: &mut Vm, this: Io) -> Result<i32> {
    move_to(vm, this, 0, None)?;
    this.line_number.set(0);
    Ok(0)
}

#[method(IO, "sysseek")]
fn sysseek(vm: &mut Vm, this: Io, offset: i64, Opt(whence): Opt<Whence>) -> Result<i64> {
    this.check_unbuffered("sysseek")?;
    if !this.descriptor.output.borrow().is_empty() {
        vm.warn("sysseek for buffered IO")?;
    }
    move_to(vm, this, offset, whence)
}

#[method(IO, "pos" | "tell")]
fn position(vm: &mut Vm, this: Io) -> Result<i64> {
    this.flush(vm)?;
    Ok(this.checked(vm, "rb_io_tell", |fd| unsafe { libc::lseek(fd, 0, libc::SEEK_CUR) })? - this.buffered() as i64)
}

#[method(IO, "fsync")]
fn fsync(vm: &mut Vm, this: Io) -> Result<i32> {
    this.writer().flush(vm)?;
    this.writer().checked(vm, "rb_io_fsync", |fd| unsafe { libc::fsync(fd) })
}

#[method(IO, "fdatasync")]
fn fdatasync(vm: &mut Vm, this: Io) -> Result<i32> {
    this.writer().flush(vm)?;
    this.writer().checked(vm, "rb_io_fdatasync", |fd| unsafe { libc::fdatasync(fd) })
}

/// The argument is a number, or a String that the system may read and write.
fn control(
    vm: &mut Vm,
    this: Io,
    argument: Option<Value>,
    size: usize,
    call: impl FnOnce(i32, usize) -> i32,
) -> Result<i32> {
    let word = match argument.unwrap_or_default() {
        Value::NIL | Value::FALSE => 0,
        Value::TRUE => 1,
        argument if let Some(buffer) = vm.try_to_str(argument)? => {
            vm.check_frozen(buffer)?;
            buffer.resize(vm, buffer.len().max(size).max(256), 0);
            return buffer.edit(vm, |bytes| this.checked(vm, "rb_ioctl", |fd| call(fd, bytes.as_mut_ptr() as usize)));
        }
        argument => vm.convert::<i64>(argument)? as usize,
    };
    this.checked(vm, "rb_fcntl", |fd| call(fd, word))
}

#[method(IO, "fcntl")]
fn fcntl(vm: &mut Vm, this: Io, Int(command): Int, Opt(argument): Opt<Value>) -> Result<i32> {
    control(vm, this, argument, 0, |fd, argument| unsafe { libc::fcntl(fd, command, argument) })
}

/// A request holds the size of its argument.
#[method(IO, "ioctl")]
fn ioctl(vm: &mut Vm, this: Io, request: i64, Opt(argument): Opt<Value>) -> Result<i32> {
    control(vm, this, argument, request as usize >> 16 & 0x3fff, |fd, argument| unsafe {
        libc::ioctl(fd, request as _, argument)
    })
}

#[primitive]
fn io_advise(this: Io, Int(advice): Int, offset: i64, length: i64) -> Result<()> {
    match unsafe { libc::posix_fadvise(this.writer().fd()?, offset, length, advice) } {
        0 | libc::ESPIPE => Ok(()),
        errno => Err(Error::errno(errno, "posix_fadvise")),
    }
}

/// Which of the events that were asked for a stream has. A failed or hung-up one can be read and written at once.
fn ready_events(io: Io, wanted: i16, reported: i16) -> i16 {
    let buffered = if io.buffered() > 0 || reported & libc::POLLHUP != 0 { libc::POLLIN } else { 0 };
    let failed = if reported & (libc::POLLERR | libc::POLLNVAL) != 0 { libc::POLLIN | libc::POLLOUT } else { 0 };
    (reported | buffered | failed) & wanted
}

#[primitive(reads)]
fn io_has_input(this: Io) -> bool {
    this.buffered() > 0
}

/// Waits for one of the streams to have one of its events, and answers those of each.
#[primitive]
fn io_poll(vm: &mut Vm, streams: Array, events: Array, timeout: Option<Interval>) -> Result<Array> {
    let mut timeout = timeout.map(|timeout| timeout.0);
    let mut entries = Vec::new();
    for (io, events) in streams.iter().zip(events.iter()) {
        let (io, events) = (vm.convert::<Io>(io)?, vm.convert::<i64>(events)? as i16);
        if ready_events(io, events, 0) != 0 {
            timeout = Some(std::time::Duration::ZERO);
        }
        entries.push(libc::pollfd { fd: io.fd()?, events, revents: 0 });
    }
    let mut wait = |vm: &mut Vm| vm.wait_for_fds(&mut entries, timeout);
    match streams.at(0).cast::<Io>() {
        Some(first) => first.while_waiting(vm, wait)?,
        None => wait(vm)?,
    };
    let ready = |(io, entry): (Io, &libc::pollfd)| Value::fixnum(ready_events(io, entry.events, entry.revents).into());
    Ok(vm.array_from(streams.iter().filter_map(Value::cast).zip(&entries).map(ready)))
}

/// `to_io`, or nil if there is none and `is_optional`.
#[primitive]
fn to_io(vm: &mut Vm, value: Value, is_optional: bool) -> Result<Option<Io>> {
    if is_optional {
        vm.try_convert(value, sym!("to_io"), "IO")
    } else {
        value.cast().map_or_else(|| vm.coerce(value, sym!("to_io"), "IO"), Ok).map(Some)
    }
}

/// The flags, `:binary`, `:text` or nil, and any encodings, of a mode such as `"rb:UTF-8"`.
#[primitive(allocates)]
fn parse_mode(heap: &Heap, mode: Str) -> Result<Array> {
    let bytes = mode.bytes(heap);
    let letters = &bytes[..memchr::memchr(b':', bytes).unwrap_or(bytes.len())];
    let invalid = || Error::argument(format!("invalid access mode {}", mode.text(heap)));
    let mut flags = match letters.first() {
        Some(b'r') => libc::O_RDONLY,
        Some(b'w') => libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC,
        Some(b'a') => libc::O_WRONLY | libc::O_CREAT | libc::O_APPEND,
        _ => return Err(invalid()),
    };
    let mut style = None;
    for letter in &letters[1..] {
        match letter {
            b'+' => flags = flags & !libc::O_ACCMODE | libc::O_RDWR,
            b'x' if letters[0] == b'w' => flags |= libc::O_EXCL,
            b'b' if style != Some(sym!("text")) => style = Some(sym!("binary")),
            b't' if style != Some(sym!("binary")) => style = Some(sym!("text")),
            _ => return Err(invalid()),
        }
    }
    let encodings = (letters.len() < bytes.len()).then(|| mode.substring(heap, letters.len() + 1..bytes.len()));
    Ok(heap.array(&[Value::fixnum(flags.into()), style.into(), encodings.into()]))
}

/// Makes a closed stream continue as the writing half that was tied to it.
#[primitive]
fn io_take_over(this: Io, writer: Io) {
    this.attach(writer.descriptor.fd.replace(-1), writer.mode.get() | Mode::DUPLEX);
    this.descriptor.output.swap(&writer.descriptor.output);
}

#[primitive]
fn define_fcntl_constants(heap: &Heap, module: Class) {
    let constants = libc_constants!(
        F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW F_GETPIPE_SZ F_SETPIPE_SZ F_RDLCK
        F_WRLCK F_UNLCK FD_CLOEXEC O_ACCMODE O_APPEND O_CREAT O_EXCL O_NDELAY O_NOCTTY O_NONBLOCK O_RDONLY O_RDWR O_TRUNC
        O_WRONLY
    );
    define_integers(heap, module, &constants);
}

/// A copy of a descriptor, numbered `least` or more.
#[primitive]
fn descriptor_copy(Int(fd): Int, Int(least): Int) -> Result<i32> {
    Ok(checked(unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, least) })?)
}
