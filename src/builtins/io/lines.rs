//! Reading lines.

use super::globals::Globals;
use super::read::end_of_file;
use super::stream::Io;
use super::system::Int;
use crate::builtins::encoding;
use crate::builtins::prelude::*;

/// What ends a line.
#[derive(Clone, Copy)]
struct Ending {
    /// Empty for paragraphs.
    separator: Option<Str>,
    limit: Option<usize>,
    is_chomped: bool,
}

impl Ending {
    #[inline]
    fn from_arguments(
        vm: &mut Vm,
        globals: &Globals,
        first: Option<Value>,
        second: Option<Value>,
        is_chomped: bool,
    ) -> Result<Self> {
        let (separator, limit) = match (first, second) {
            (None, _) => (globals.line_separator.get().cast(), None),
            (Some(separator), Some(limit)) => (vm.convert(separator)?, vm.convert(limit)?),
            (Some(Value::NIL), None) => (None, None),
            (Some(only), None) if let Some(separator) = vm.try_to_str(only)? => (Some(separator), None),
            (Some(limit), None) => (globals.line_separator.get().cast(), Some(vm.convert::<i64>(limit)?)),
        };
        Ok(Self { separator, limit: limit.and_then(|limit| usize::try_from(limit).ok()), is_chomped })
    }
}

/// The common case: a newline ends the line, and the buffer holds it.
#[inline]
fn buffered_line(heap: &Heap, io: Io, ending: Ending, encoding: Encoding) -> Option<Str> {
    if ending.limit.is_some() || ending.separator?.bytes(heap) != b"\n" || !encoding.is_ascii_compatible() {
        return None;
    }
    let mut input = io.input.borrow_mut();
    let length = memchr::memchr(b'\n', input.available())? + 1;
    let line = match &input.available()[..length] {
        [line @ .., b'\r', b'\n'] | [line @ .., b'\n'] if ending.is_chomped => heap.string(line, encoding),
        line => heap.string(line, encoding),
    };
    input.consume(length);
    Some(line)
}

fn skip_newlines(vm: &mut Vm, io: Io) -> Result<()> {
    while io.has_input(vm)? && io.input.borrow().available().starts_with(b"\n") {
        io.input.borrow_mut().consume(1);
    }
    Ok(())
}

/// The length of the next line, and whether its separator ends it.
fn measure_line(
    vm: &mut Vm,
    io: Io,
    separator: Option<Str>,
    limit: usize,
    encoding: Encoding,
) -> Result<(usize, bool)> {
    let mut searched = 0;
    loop {
        if let Some(separator) = separator.map(|separator| separator.bytes(vm)) {
            let input = io.input.borrow();
            let window = &input.available()[..limit.min(input.available().len())];
            let from = searched.min(window.len());
            let mut starts = memchr::memmem::find_iter(&window[from..], separator).map(|at| from + at);
            if let Some(start) = starts.find(|&start| encoding.is_char_boundary(window, start)) {
                return Ok((start + separator.len(), true));
            }
            searched = window.len().saturating_sub(separator.len());
        }
        if io.buffered() >= limit {
            let last = encoding.char_start(&io.input.borrow().available()[..limit], limit - 1);
            return Ok((limit.max(last + io.complete_character(vm, last, encoding)?), false));
        }
        if !io.fill(vm)? {
            return Ok((io.buffered(), false));
        }
        vm.poll()?;
    }
}

/// Also says whether it counts as a line, which one cut short by the limit does not.
fn any_line(vm: &mut Vm, io: Io, ending: Ending, encoding: Encoding) -> Result<(Str, bool)> {
    let is_paragraph = ending.separator.is_some_and(Str::is_empty);
    let mut separator = if is_paragraph { Some(vm.ascii("\n\n")) } else { ending.separator };
    let is_newline = separator.is_some_and(|separator| separator.bytes(vm) == b"\n");
    if separator.is_some_and(|own| {
        own.encoding() != encoding && (io.internal.get().is_some() || !encoding.is_ascii_compatible())
    }) {
        separator = separator.map(|separator| encoding::transcode(vm, separator, encoding)).transpose()?;
    }
    if is_paragraph {
        skip_newlines(vm, io)?;
    }
    let limit = ending.limit.unwrap_or(usize::MAX);
    let (length, is_ended) = measure_line(vm, io, separator, limit, encoding)?;
    let line = io.take(vm, length, encoding);
    if let Some(separator) = separator.filter(|_| is_ended && ending.is_chomped) {
        let has_return = is_newline && line.bytes(vm).ends_with(b"\r\n");
        line.truncate(line.len() - separator.len() - usize::from(has_return));
    }
    if is_paragraph && is_ended {
        skip_newlines(vm, io)?;
    }
    Ok((line, is_ended || length > 0 && length < limit))
}

#[inline]
fn read_line(vm: &mut Vm, io: Io, ending: Ending) -> Result<Option<Str>> {
    io.begin_reading(vm)?;
    let encoding = io.source_encoding(vm);
    let (line, counts) = match buffered_line(vm, io, ending, encoding) {
        Some(line) => (line, true),
        None if ending.limit == Some(0) => return Ok(Some(vm.string(b"", encoding))),
        None => any_line(vm, io, ending, encoding)?,
    };
    if counts {
        io.line_number.set(io.line_number.get() + 1);
        io.globals.line_number.set(io.line_number.get());
    }
    (counts || !line.is_empty()).then(|| io.decode(vm, line)).transpose()
}

fn is_chomped(heap: &Heap, keywords: &Keywords) -> bool {
    keywords.get(heap, sym!("chomp")).is_some_and(Value::is_truthy)
}

#[method(IO, "gets")]
pub(super) fn gets(
    vm: &mut Vm,
    this: Io,
    Opt(first): Opt<Value>,
    Opt(second): Opt<Value>,
    keywords: Keywords,
) -> Result<Option<Str>> {
    let ending = Ending::from_arguments(vm, &this.globals, first, second, is_chomped(vm, &keywords))?;
    read_line(vm, this, ending).inspect(|&line| vm.set_last_line(line))
}

#[method(IO, "readline")]
fn readline(vm: &mut Vm, this: Io, first: Opt<Value>, second: Opt<Value>, keywords: Keywords) -> Result<Str> {
    keywords.only(vm, [sym!("chomp")])?;
    gets(vm, this, first, second, keywords)?.ok_or_else(end_of_file)
}

#[method(IO, "readlines")]
fn readlines(
    vm: &mut Vm,
    this: Io,
    Opt(first): Opt<Value>,
    Opt(second): Opt<Value>,
    keywords: Keywords,
) -> Result<Array> {
    let ending = Ending::from_arguments(vm, &this.globals, first, second, is_chomped(vm, &keywords))?;
    if ending.limit == Some(0) {
        return Err(Error::argument("invalid limit: 0 for readlines"));
    }
    let lines = vm.array(&[]);
    while let Some(line) = read_line(vm, this, ending)? {
        lines.push(vm, line);
    }
    Ok(lines)
}

/// The separator and the limit that the arguments of `each_line` stand for.
#[primitive]
fn line_ending(vm: &mut Vm, Opt(first): Opt<Value>, Opt(second): Opt<Value>) -> Result<Array> {
    let globals = vm.state::<Globals>();
    let ending = Ending::from_arguments(vm, &globals, first, second, false)?;
    Ok(vm.array(&[ending.separator.into(), ending.limit.map(|limit| vm.int(limit as i64)).into()]))
}

#[primitive]
fn io_read_line(
    vm: &mut Vm,
    this: Io,
    separator: Option<Str>,
    limit: Option<i64>,
    is_chomped: bool,
) -> Result<Option<Str>> {
    read_line(vm, this, Ending { separator, limit: limit.map(|limit| limit as usize), is_chomped })
}

/// Sets the caller's `$_`.
#[primitive]
fn remember_line(vm: &mut Vm, line: Value) -> Value {
    vm.set_last_line(line);
    line
}

#[method(IO, "lineno")]
fn line_number(vm: &mut Vm, this: Io) -> Result<i64> {
    this.begin_reading(vm).map(|()| this.line_number.get())
}

#[method(IO, "lineno=")]
fn set_line_number(vm: &mut Vm, this: Io, Int(number): Int) -> Result<i32> {
    this.begin_reading(vm)?;
    this.line_number.set(number.into());
    Ok(number)
}

#[primitive(leaf)]
fn io_lines_read(this: Io) -> i64 {
    this.line_number.get()
}
