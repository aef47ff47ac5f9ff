//! io/console: a terminal's modes and size. `console.rb` has the methods that yield or write control sequences.

use crate::builtins::io::stream::Io;
use crate::builtins::io::system::{Int, external_string};
use crate::builtins::prelude::*;
use std::cell::Cell;

crate::core_library!("io/console", "console.rb");
crate::core_library!("io/console/size", "size.rb");

// SAFETY (every system call below): it takes any numbers, and its pointers are to local values, for which zeroes are valid.

struct ConsoleMode(Cell<libc::termios>);

type Settings = Gc<ConsoleMode>;

impl Managed for ConsoleMode {
    const NAME: &'static str = "console-mode";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

impl Gc<ConsoleMode> {
    fn edit(self, change: impl FnOnce(&mut libc::termios)) -> Self {
        let mut settings = self.0.get();
        change(&mut settings);
        self.0.set(settings);
        self
    }
}

#[allocator(IO::ConsoleMode)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, ConsoleMode(Cell::new(unsafe { std::mem::zeroed() }))).value())
}

#[method(IO::ConsoleMode, "initialize_copy", leaf)]
fn initialize_copy(this: Settings, other: Settings) -> Settings {
    this.edit(|settings| *settings = other.0.get())
}

#[method(IO::ConsoleMode, "echo=", leaf)]
fn set_echo(this: Settings, echoes: bool) -> Settings {
    this.edit(|settings| match echoes {
        true => settings.c_lflag |= libc::ECHO,
        false => settings.c_lflag &= !(libc::ECHO | libc::ECHONL),
    })
}

#[method(IO::ConsoleMode, "__echo?", leaf)]
fn echoes(this: Settings) -> bool {
    this.0.get().c_lflag & libc::ECHO != 0
}

/// A read ends after `least` bytes or `tenths` of a second.
#[method(IO::ConsoleMode, "__raw", leaf)]
fn make_raw(this: Settings, least: i64, tenths: i64, keeps_signals: bool) -> Settings {
    this.edit(|settings| {
        unsafe { libc::cfmakeraw(settings) };
        settings.c_lflag &= !(libc::ECHOE | libc::ECHOK);
        [settings.c_cc[libc::VMIN], settings.c_cc[libc::VTIME]] = [least, tenths].map(|n| n.clamp(0, 255) as u8);
        if keeps_signals {
            settings.c_iflag |= libc::BRKINT;
            settings.c_lflag |= libc::ISIG;
            settings.c_oflag |= libc::OPOST;
        }
    })
}

#[method(IO::ConsoleMode, "__cooked", leaf)]
fn make_cooked(this: Settings) -> Settings {
    this.edit(|settings| {
        settings.c_iflag |= libc::BRKINT | libc::ISTRIP | libc::ICRNL | libc::IXON;
        settings.c_oflag |= libc::OPOST;
        settings.c_lflag |=
            libc::ECHO | libc::ECHOE | libc::ECHOK | libc::ECHONL | libc::ICANON | libc::ISIG | libc::IEXTEN;
    })
}

#[primitive]
fn console_read_mode(heap: &Heap, io: Io, mode: Settings) -> Result<Settings> {
    io.checked(heap, "tcgetattr", |fd| unsafe { libc::tcgetattr(fd, mode.0.as_ptr()) }).map(|_| mode)
}

#[primitive]
fn console_set_mode(vm: &mut Vm, io: Io, mode: Settings) -> Result<Io> {
    // What is buffered was written for the old mode.
    crate::builtins::io::flush_all(vm);
    io.checked(vm, "tcsetattr", |fd| unsafe { libc::tcsetattr(fd, libc::TCSANOW, mode.0.as_ptr()) }).map(|_| io)
}

#[primitive]
fn console_size(heap: &Heap, io: Io) -> Result<Array> {
    let mut size: libc::winsize = unsafe { std::mem::zeroed() };
    io.writer().checked(heap, "ioctl", |fd| unsafe { libc::ioctl(fd, libc::TIOCGWINSZ, &mut size) })?;
    Ok(heap.array_from([size.ws_row, size.ws_col].map(|count| Value::fixnum(count.into()))))
}

#[primitive]
fn console_set_size(heap: &Heap, io: Io, rows: Int, columns: Int, width: Int, height: Int) -> Result<Io> {
    let [ws_row, ws_col, ws_xpixel, ws_ypixel] = [rows, columns, width, height].map(|Int(count)| count as u16);
    let size = libc::winsize { ws_row, ws_col, ws_xpixel, ws_ypixel };
    io.writer().checked(heap, "ioctl", |fd| unsafe { libc::ioctl(fd, libc::TIOCSWINSZ, &size) }).map(|_| io)
}

/// Anything but a terminal has no queues to discard.
#[primitive]
fn console_discard(io: Io, input: bool, output: bool) -> Result<Io> {
    let one_way = if input { libc::TCIFLUSH } else { libc::TCOFLUSH };
    unsafe { libc::tcflush(io.fd()?, if input && output { libc::TCIOFLUSH } else { one_way }) };
    Ok(io)
}

#[primitive]
fn console_name(heap: &Heap, io: Io) -> Result<Option<Str>> {
    let mut name = [0; libc::PATH_MAX as usize];
    let is_found = unsafe { libc::ttyname_r(io.fd()?, name.as_mut_ptr(), name.len()) } == 0;
    Ok(is_found.then(|| external_string(heap, unsafe { std::ffi::CStr::from_ptr(name.as_ptr()) }.to_bytes())))
}
