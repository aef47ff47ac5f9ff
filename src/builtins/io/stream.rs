//! The state of an IO, and the transfers between its buffers and its descriptor.
//!
//! Whatever might block first waits through the VM's scheduler or the `Fiber.scheduler`, so that it stops only its own
//! thread or fiber. Others may run meanwhile, so no buffer is borrowed across a wait, and the descriptor is read again
//! after one.

use super::globals::{Globals, flush_standard_output};
use super::system::{checked, last_errno};
use crate::builtins::prelude::*;
use crate::builtins::thread::scheduler_of;
use crate::vm::scheduler::Thread;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

pub const BUFFER_SIZE: usize = 64 * 1024;
const CLOSED: i32 = -1;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Mode: u32 {
        const READABLE = 1;
        const WRITABLE = 2;
        const BINARY = 4;
        const TEXT = 8;
        const SYNC = 16;
        /// Its input and its output are separate, as a socket's are, so that writing does not discard what was read.
        const DUPLEX = 32;
        const STANDARD = 64;
        const INITIALIZED = 128;
        /// Whether `TERMINAL` and `REGULAR` have been found out.
        const EXAMINED = 256;
        const TERMINAL = 512;
        /// A regular file, which never blocks.
        const REGULAR = 1024;
        /// The buffer holds only what `read` took beyond its length, which the unbuffered calls may put back.
        const READ_AHEAD = 2048;
        const SOCKET = 1 << 15;
    }
}

/// The part of a stream that outlives it, to be flushed at exit or when the stream is collected.
pub struct Descriptor {
    pub fd: Cell<i32>,
    pub output: RefCell<Vec<u8>>,
    pub closes_itself: Cell<bool>,
}

impl Descriptor {
    /// Nobody is left to hear of a failure.
    pub fn flush_without_waiting_for_threads(&self) -> std::result::Result<(), i32> {
        let output = self.output.take();
        let mut rest = &output[..];
        while !rest.is_empty() {
            match write(self.fd.get(), rest) {
                Ok(count) => rest = &rest[count..],
                Err(libc::EAGAIN) => drop(is_ready(self.fd.get(), libc::POLLOUT, -1)),
                Err(libc::EINTR) => {}
                Err(errno) => return Err(errno),
            }
        }
        Ok(())
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        _ = self.flush_without_waiting_for_threads();
        if self.closes_itself.get() && self.fd.get() > libc::STDERR_FILENO {
            // SAFETY: nothing else uses the descriptor.
            unsafe { libc::close(self.fd.get()) };
        }
    }
}

pub fn write(fd: i32, bytes: &[u8]) -> std::result::Result<usize, i32> {
    // SAFETY: the pointer and the length are those of `bytes`.
    usize::try_from(unsafe { libc::write(fd, bytes.as_ptr().cast(), bytes.len()) }).map_err(|_| last_errno())
}

/// Appends up to `most` bytes.
pub fn read(fd: i32, bytes: &mut Vec<u8>, most: usize) -> std::result::Result<usize, i32> {
    bytes.reserve(most);
    // SAFETY: there is room for `most` more bytes, and the system has filled as many as it says.
    unsafe {
        let count = usize::try_from(libc::read(fd, bytes.spare_capacity_mut().as_mut_ptr().cast(), most));
        count.inspect(|count| bytes.set_len(bytes.len() + count)).map_err(|_| last_errno())
    }
}

fn is_ready(fd: i32, events: i16, milliseconds: i32) -> bool {
    // SAFETY: there is one entry.
    unsafe { libc::poll(&mut libc::pollfd { fd, events, revents: 0 }, 1, milliseconds) > 0 }
}

/// Bytes that have been read from the descriptor and not yet by the program.
#[derive(Default)]
pub struct Input {
    bytes: Vec<u8>,
    start: usize,
}

impl Input {
    #[inline]
    pub fn available(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.start = (self.start + count).min(self.bytes.len());
    }

    pub fn unread(&mut self, bytes: &[u8]) {
        let start = self.start.saturating_sub(bytes.len());
        self.bytes.splice(start..self.start, bytes.iter().copied());
        self.start = start;
    }
}

pub struct Stream {
    pub descriptor: Rc<Descriptor>,
    pub globals: Rc<Globals>,
    pub mode: Cell<Mode>,
    pub input: RefCell<Input>,
    pub line_number: Cell<i64>,
    pub path: Cell<Value>,
    pub timeout: Cell<Value>,
    pub external: Cell<Option<Encoding>>,
    /// Set only when it differs from the external encoding.
    pub internal: Cell<Option<Encoding>>,
    /// The options for `String#encode`, if there are any.
    pub conversion: Cell<Option<Hash>>,
    /// Where a two-way pipe writes.
    pub tied_writer: Cell<Option<Io>>,
    /// The class and method epoch for which `write` and `puts` were found to be the built-in ones.
    pub plain_for: Cell<u64>,
    waiters: RefCell<Vec<Gc<Thread>>>,
    /// The IO that this is the state of.
    object: Cell<Value>,
}

pub type Io = Gc<Stream>;

impl Managed for Stream {
    const NAME: &'static str = "IO";

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.path);
        tracer.visit(&self.timeout);
        tracer.visit(&self.conversion);
        tracer.visit(&self.tied_writer);
        tracer.visit(&*self.waiters.borrow());
    }
}

#[allocator(IO)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Stream::allocate(heap, class).value())
}

impl Stream {
    pub fn allocate(heap: &Heap, class: Class) -> Io {
        let descriptor =
            Descriptor { fd: Cell::new(CLOSED), output: RefCell::default(), closes_itself: Cell::new(true) };
        let stream = Self {
            descriptor: Rc::new(descriptor),
            globals: heap.state(),
            mode: Cell::default(),
            input: RefCell::default(),
            line_number: Cell::new(0),
            path: Cell::default(),
            timeout: Cell::default(),
            external: Cell::new(None),
            internal: Cell::new(None),
            conversion: Cell::new(None),
            tied_writer: Cell::new(None),
            plain_for: Cell::new(0),
            waiters: RefCell::default(),
            object: Cell::default(),
        };
        let io = Gc::new(heap, class, stream);
        io.object.set(io.value());
        io
    }

    pub fn attach(&self, fd: i32, mode: Mode) {
        self.descriptor.fd.set(fd);
        self.mode.set(mode | Mode::INITIALIZED);
        self.input.take();
        if mode.contains(Mode::WRITABLE) {
            let mut writers = self.globals.writers.borrow_mut();
            if writers.len() == writers.capacity() {
                writers.retain(|writer| writer.upgrade().is_some_and(|writer| writer.fd.get() != CLOSED));
            }
            writers.push(Rc::downgrade(&self.descriptor));
        }
    }

    #[inline]
    pub fn has(&self, mode: Mode) -> bool {
        self.mode.get().intersects(mode)
    }

    pub fn set(&self, mode: Mode, on: bool) {
        self.mode.set(if on { self.mode.get() | mode } else { self.mode.get() - mode });
    }

    /// Whether the descriptor is `Mode::TERMINAL` or `Mode::REGULAR`.
    #[inline]
    pub fn is(&self, kind: Mode) -> bool {
        if !self.has(Mode::EXAMINED) {
            self.examine();
        }
        self.has(kind)
    }

    fn examine(&self) {
        let kind = self.status().map_or(0, |status| status.st_mode & libc::S_IFMT);
        self.set(Mode::EXAMINED, true);
        self.set(Mode::REGULAR, kind == libc::S_IFREG);
        // SAFETY: it takes any number.
        self.set(Mode::TERMINAL, kind == libc::S_IFCHR && unsafe { libc::isatty(self.descriptor.fd.get()) } == 1);
    }

    pub fn status(&self) -> Result<libc::stat> {
        // SAFETY: zeroes are a valid `stat`, which the call fills.
        unsafe {
            let mut status = std::mem::zeroed();
            Ok(checked(libc::fstat(self.fd()?, &mut status)).map(|_| status)?)
        }
    }

    pub fn is_closed(&self) -> bool {
        self.descriptor.fd.get() == CLOSED
    }

    #[inline]
    pub fn fd(&self) -> Result<i32> {
        match self.descriptor.fd.get() {
            CLOSED => {
                Err(Error::io(if self.has(Mode::INITIALIZED) { "closed stream" } else { "uninitialized stream" }))
            }
            fd => Ok(fd),
        }
    }

    #[cold]
    pub fn failure(&self, heap: &Heap, errno: i32, function: &str) -> Error {
        let path = self.path.get().cast::<Str>();
        let error =
            Error::errno(errno, path.map(|path| format!("@ {function} - {}", path.text(heap))).unwrap_or_default());
        if errno == libc::EPIPE && self.has(Mode::STANDARD) {
            // Unless it is rescued, this ends the process as the signal would have: quietly.
            return error.with(sym!("signo"), Value::fixnum(libc::SIGPIPE.into()));
        }
        error
    }

    /// Makes a system call on the descriptor.
    pub fn checked<T: PartialEq + From<i8>>(
        &self,
        heap: &Heap,
        function: &str,
        call: impl FnOnce(i32) -> T,
    ) -> Result<T> {
        checked(call(self.fd()?)).map_err(|error| self.failure(heap, error.raw_os_error().unwrap_or(0), function))
    }

    /// Answers the events that came, or 0 after the timeout.
    pub fn wait_for(&self, vm: &mut Vm, events: i16, timeout: Option<Duration>) -> Result<i16> {
        let mut entries = [libc::pollfd { fd: self.fd()?, events, revents: 0 }];
        self.while_waiting(vm, |vm| vm.wait_for_fds(&mut entries, timeout).map(drop))?;
        Ok(entries[0].revents)
    }

    /// Lets `close` find this thread meanwhile.
    pub fn while_waiting<T>(&self, vm: &mut Vm, wait: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let thread = vm.scheduler.thread();
        self.waiters.borrow_mut().push(thread);
        let result = wait(vm);
        self.waiters.borrow_mut().retain(|&waiter| waiter != thread);
        result
    }

    /// Raises once the stream's own timeout has passed.
    pub fn wait(&self, vm: &mut Vm, events: i16) -> Result<()> {
        let seconds = self.timeout.get().non_nil().map(|seconds| vm.convert::<f64>(seconds)).transpose()?;
        let timeout = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let is_ready = match scheduler_of(vm, vm.scheduler.fiber()) {
            // `IO::READABLE` and its kin have the values of poll's events.
            Some(scheduler) => {
                let arguments = [self.object.get(), Value::fixnum(events.into()), self.timeout.get()];
                vm.call(scheduler, sym!("io_wait"), &arguments)?.is_truthy()
            }
            None => self.wait_for(vm, events, timeout)? != 0,
        };
        if !is_ready && timeout.is_some() {
            return Err(Error::new(sym!("IO::TimeoutError"), "Blocking operation timed out!"));
        }
        Ok(())
    }

    fn may_block_the_process(&self, vm: &Vm) -> bool {
        let is_alone = vm.is_single_threaded() && scheduler_of(vm, vm.scheduler.fiber()).is_none();
        is_alone && self.timeout.get().is_nil() || self.is(Mode::REGULAR)
    }

    /// Runs a system call until it neither would block nor is interrupted.
    pub fn transfer(
        &self,
        vm: &mut Vm,
        (events, function): (i16, &str),
        mut call: impl FnMut(&Vm, i32) -> std::result::Result<usize, i32>,
    ) -> Result<usize> {
        loop {
            while !self.may_block_the_process(vm) && !is_ready(self.fd()?, events, 0) {
                self.wait(vm, events)?;
            }
            match call(vm, self.fd()?) {
                Ok(count) => return Ok(count),
                Err(libc::EINTR) => vm.poll()?,
                Err(libc::EAGAIN) => self.wait(vm, events)?,
                Err(errno) => return Err(self.failure(vm, errno, function)),
            }
        }
    }

    /// Reads up to `most` bytes more into the buffer. Answers false at the end of the input.
    pub fn fill_with(&self, vm: &mut Vm, most: usize) -> Result<bool> {
        if self.has(Mode::STANDARD) && !self.is(Mode::REGULAR) {
            flush_standard_output(vm)?;
        }
        // What is buffered is copied into a String in the end.
        let capacity = self.input.borrow().bytes.capacity();
        vm.check_growth(capacity, self.buffered() + most, 2)?;
        let count = self.transfer(vm, (libc::POLLIN, "io_fread"), |_, fd| {
            let Input { bytes, start } = &mut *self.input.borrow_mut();
            bytes.drain(..std::mem::take(start));
            read(fd, bytes, most)
        })?;
        Ok(count > 0)
    }

    pub fn fill(&self, vm: &mut Vm) -> Result<bool> {
        self.set(Mode::READ_AHEAD, false);
        self.fill_with(vm, BUFFER_SIZE)
    }

    #[inline]
    pub fn buffered(&self) -> usize {
        self.input.borrow().available().len()
    }

    /// A pipe that is ready takes only so much without blocking.
    pub fn write_some(&self, vm: &Vm, fd: i32, bytes: &[u8]) -> std::result::Result<usize, i32> {
        if self.has(Mode::SOCKET) {
            // SAFETY: the pointer and the length are those of `bytes`.
            let sent = unsafe { libc::send(fd, bytes.as_ptr().cast(), bytes.len(), libc::MSG_DONTWAIT) };
            return usize::try_from(sent).map_err(|_| last_errno());
        }
        write(fd, if self.may_block_the_process(vm) { bytes } else { &bytes[..bytes.len().min(libc::PIPE_BUF)] })
    }

    /// Before a write to standard error, sends what standard output holds. A failure there is not this stream's.
    pub fn keep_order(&self, vm: &mut Vm) -> Result<()> {
        if self.descriptor.fd.get() == libc::STDERR_FILENO
            && let Err(mut error) = flush_standard_output(vm)
            && !vm.is_error(&mut error, sym!("SystemCallError"))
        {
            return Err(error);
        }
        Ok(())
    }

    pub fn flush(&self, vm: &mut Vm) -> Result<()> {
        let output = &self.descriptor.output;
        if !output.borrow().is_empty() {
            self.keep_order(vm)?;
        }
        while !output.borrow().is_empty() {
            let written = self.transfer(vm, (libc::POLLOUT, "io_write"), |vm, fd| {
                let mut output = output.borrow_mut();
                self.write_some(vm, fd, &output).inspect(|&count| drop(output.drain(..count)))
            });
            // A stream that does not buffer must not send a failed write again with the next one.
            written.inspect_err(|_| output.borrow_mut().retain(|_| !self.has(Mode::SYNC)))?;
        }
        Ok(())
    }

    /// Moves the descriptor back to where the program has read up to, if it can be moved.
    pub fn give_back_input(&self) {
        let unread = self.buffered() as i64;
        // SAFETY: it takes any numbers.
        if unread > 0
            && !self.has(Mode::DUPLEX)
            && unsafe { libc::lseek(self.descriptor.fd.get(), -unread, libc::SEEK_CUR) } >= 0
        {
            self.input.borrow_mut().consume(unread as usize);
        }
    }

    pub fn check_unbuffered(&self, method: &str) -> Result<()> {
        if self.has(Mode::READ_AHEAD) {
            self.give_back_input();
        }
        if self.buffered() > 0 { Err(Error::io(format!("{method} for buffered IO"))) } else { Ok(()) }
    }

    #[inline]
    pub fn begin_reading(&self, vm: &mut Vm) -> Result<()> {
        self.fd()?;
        if !self.has(Mode::READABLE) {
            return Err(Error::io("not opened for reading"));
        }
        if self.has(Mode::WRITABLE) {
            self.flush(vm)
        } else {
            self.tied_writer.get().map_or(Ok(()), |writer| writer.flush(vm))
        }
    }

    #[inline]
    pub fn begin_writing(&self) -> Result<()> {
        self.fd()?;
        if !self.has(Mode::WRITABLE) {
            return Err(Error::io("not opened for writing"));
        }
        if self.has(Mode::READABLE) {
            self.give_back_input();
        }
        Ok(())
    }

    /// The descriptors of the standard streams stay open, so that no file takes their numbers.
    pub fn close(&self, vm: &mut Vm) -> Result<()> {
        let flushed = if self.is_closed() { Ok(()) } else { self.flush(vm) };
        let fd = self.descriptor.fd.replace(CLOSED);
        self.input.take();
        self.descriptor.output.take();
        for waiter in self.waiters.take() {
            let message = vm.utf8("stream closed in another thread").value();
            let exception = vm.call(vm.core_class(sym!("IOError")), sym!("new"), &[message])?;
            vm.interrupt(waiter, exception);
        }
        let is_ours = fd > libc::STDERR_FILENO && self.descriptor.closes_itself.get();
        // SAFETY: the stream has given the descriptor up.
        if is_ours && unsafe { libc::close(fd) } < 0 && last_errno() != libc::EINTR {
            return flushed.and(Err(self.failure(vm, last_errno(), "fptr_finalize_flush")));
        }
        flushed
    }
}

impl Gc<Stream> {
    #[inline]
    pub fn writer(self) -> Self {
        self.tied_writer.get().unwrap_or(self)
    }
}
