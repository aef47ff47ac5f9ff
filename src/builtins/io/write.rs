//! Buffered writing: `write`, `puts`, `print` and `p`, on IO and on Kernel.

use super::globals::Globals;
use super::stream::{BUFFER_SIZE, Io, Mode};
use crate::builtins::numeric;
use crate::builtins::prelude::*;
use crate::object::Body;

/// Where a call's text goes.
#[derive(Clone, Copy)]
enum Sink {
    /// Straight into the buffer of an IO whose `write` and `puts` are the built-in ones.
    Buffer(Io),
    /// To the `write` method of any object.
    Method(Value),
}

impl Sink {
    #[inline]
    fn of(heap: &Heap, target: Value) -> Result<Self> {
        match target.cast::<Io>() {
            Some(io) if is_plain(heap, io) => Self::buffer(io),
            _ => Ok(Self::Method(target)),
        }
    }

    #[inline]
    fn buffer(io: Io) -> Result<Self> {
        io.writer().begin_writing().map(|()| Self::Buffer(io.writer()))
    }

    /// Answers how many bytes it took.
    #[inline]
    fn string(self, vm: &mut Vm, mut string: Str) -> Result<usize> {
        match self {
            Self::Method(target) => drop(vm.call(target, sym!("write"), &[string.value()])?),
            Self::Buffer(io) => {
                string = encode(vm, io, string)?;
                if string.len() >= BUFFER_SIZE {
                    return write_through(vm, io, string.frozen(vm));
                }
                io.descriptor.output.borrow_mut().extend_from_slice(string.bytes(vm));
            }
        }
        Ok(string.len())
    }

    #[inline]
    fn value(self, vm: &mut Vm, value: Value) -> Result<usize> {
        if let Some(string) = value.cast() {
            return self.string(vm, string);
        }
        match self {
            Self::Method(target) => vm.call(target, sym!("write"), &[value]).map(|_| 0),
            Self::Buffer(io) if let Some(length) = write_number(vm, io, value) => Ok(length),
            Self::Buffer(_) => vm.to_s(value).and_then(|string| self.string(vm, string)),
        }
    }

    #[inline]
    fn newline(self, vm: &mut Vm) -> Result<()> {
        match self {
            Self::Buffer(io) if takes_ascii(io) => io.descriptor.output.borrow_mut().push(b'\n'),
            _ => drop(self.string(vm, vm.ascii("\n"))?),
        }
        Ok(())
    }

    fn line(self, vm: &mut Vm, value: Value) -> Result<()> {
        if let Self::Buffer(io) = self
            && write_number(vm, io, value).is_some()
        {
            return self.newline(vm);
        }
        let string = match value.cast::<Str>() {
            Some(string) => string,
            None if let Some(lines) = vm.try_to_ary(value)? => return self.lines(vm, lines),
            None => vm.to_s(value)?,
        };
        let is_ended = string.bytes(vm).last() == Some(&b'\n');
        match self {
            Self::Method(target) if !is_ended && takes_many(vm, target) => {
                vm.call(target, sym!("write"), &[string.value(), vm.ascii("\n").value()]).map(drop)
            }
            _ => self.string(vm, string).and_then(|_| if is_ended { Ok(()) } else { self.newline(vm) }),
        }
    }

    fn lines(self, vm: &mut Vm, lines: Array) -> Result<()> {
        vm.check_stack()?;
        vm.guard_recursion(sym!("puts"), lines, Value::NIL, |vm, is_recursive| {
            if is_recursive {
                return self.line(vm, vm.ascii("[...]").value());
            }
            lines.iter().try_for_each(|line| self.line(vm, line).and_then(|()| self.flush_if(vm, |_| false)))
        })
    }

    #[inline]
    fn flush_if(self, vm: &mut Vm, is_urgent: impl FnOnce(Io) -> bool) -> Result<()> {
        match self {
            Self::Buffer(io) if io.descriptor.output.borrow().len() >= BUFFER_SIZE || is_urgent(io) => io.flush(vm),
            _ => Ok(()),
        }
    }

    /// Ends a call.
    #[inline]
    fn finish(self, vm: &mut Vm) -> Result<()> {
        self.flush_if(vm, |io| io.has(Mode::SYNC) || io.is(Mode::TERMINAL))
    }
}

#[inline]
fn is_plain(heap: &Heap, io: Io) -> bool {
    let key = heap.method_epoch.get() | u64::from(io.value().class_id().0);
    let is_built_in = |name| {
        let method = heap.find_method(heap.dispatch_class(io.value()), name);
        method.is_some_and(|method| method.is_builtin && method.original_name == name)
    };
    if io.plain_for.get() != key && is_built_in(sym!("write")) && is_built_in(sym!("puts")) {
        heap.dispatch_class(io.value()).is_in_call_caches.set(true);
        io.plain_for.set(key);
    }
    io.plain_for.get() == key
}

/// Whether an object's `write` takes more than one argument.
fn takes_many(vm: &mut Vm, target: Value) -> bool {
    let method = vm.find_method(vm.dispatch_class(target), sym!("write"));
    method.is_some_and(|method| match vm.body(method) {
        Ok(Body::Native(builtin)) => builtin.signature.arity() != 1,
        Ok(Body::Code(code)) => code.arity() != 1,
        _ => false,
    })
}

#[inline]
fn takes_ascii(io: Io) -> bool {
    io.conversion.get().is_none() && io.external.get().is_none_or(Encoding::is_ascii_compatible)
}

#[inline]
fn needs_conversion(heap: &Heap, io: Io, string: Str) -> bool {
    let differs = |external| external != Encoding::BINARY && external != string.encoding();
    io.conversion.get().is_some()
        || io.external.get().is_some_and(differs) && !(takes_ascii(io) && string.is_ascii(heap))
}

/// Writes an Integer or a Float without making a String of it.
#[inline]
fn write_number(heap: &Heap, io: Io, value: Value) -> Option<usize> {
    if !(value.is_fixnum() || value.is_flonum())
        || !takes_ascii(io)
        || heap.is_redefined(value.class_id(), sym!("to_s"))
    {
        return None;
    }
    let mut output = io.descriptor.output.borrow_mut();
    let before = output.len();
    match value.as_float() {
        Some(number) => numeric::write_float(&mut output, number),
        None => numeric::write_integer(&mut output, value, 10),
    }
    Some(output.len() - before)
}

fn write_through(vm: &mut Vm, io: Io, string: Str) -> Result<usize> {
    io.flush(vm)?;
    io.keep_order(vm)?;
    let mut done = 0;
    while done < string.len() {
        done +=
            io.transfer(vm, (libc::POLLOUT, "io_write"), |vm, fd| io.write_some(vm, fd, &string.bytes(vm)[done..]))?;
    }
    Ok(done)
}

#[method(IO, "write")]
fn write(vm: &mut Vm, this: Io, Rest(values): Rest) -> Result<usize> {
    let sink = match Sink::buffer(this) {
        Err(_)
            if let &[only] = values
                && vm.to_s(only)?.is_empty() =>
        {
            return Ok(0);
        }
        sink => sink?,
    };
    let count = values.iter().try_fold(0, |count, &value| sink.value(vm, value).map(|more| count + more))?;
    sink.finish(vm).map(|()| count)
}

#[method(IO, "<<")]
fn append(vm: &mut Vm, this: Value, value: Value) -> Result<Value> {
    let sink = Sink::of(vm, this)?;
    sink.value(vm, value)?;
    sink.finish(vm).map(|()| this)
}

#[method(IO, "puts")]
fn puts(vm: &mut Vm, this: Value, Rest(values): Rest) -> Result<()> {
    let sink = Sink::of(vm, this)?;
    if values.is_empty() {
        sink.newline(vm)?;
    }
    values.iter().try_for_each(|&value| sink.line(vm, value))?;
    sink.finish(vm)
}

#[method(IO, "print")]
fn print(vm: &mut Vm, this: Value, Rest(values): Rest) -> Result<()> {
    let globals = this.cast::<Io>().map_or_else(|| vm.state::<Globals>(), |io| io.globals.clone());
    let (sink, separator) = (Sink::of(vm, this)?, globals.field_separator.get().non_nil());
    if values.is_empty() {
        sink.value(vm, vm.last_line())?;
    } else if values.len() > 1 && separator.is_some() {
        vm.warn_deprecated("$, is set to non-nil value")?;
    }
    for (index, &value) in values.iter().enumerate() {
        separator.filter(|_| index > 0).map(|separator| sink.value(vm, separator)).transpose()?;
        sink.value(vm, value)?;
    }
    globals.record_separator.get().non_nil().map(|separator| sink.value(vm, separator)).transpose()?;
    sink.finish(vm)
}

#[method(IO, "printf")]
fn printf(vm: &mut Vm, this: Value, Rest(values): Rest) -> Result<()> {
    let [template, values @ ..] = values else { return Ok(()) };
    let template = vm.convert(*template)?;
    let text = crate::builtins::format::format(vm, template, values)?;
    append(vm, this, text.value()).map(drop)
}

#[method(IO, "putc")]
fn putc(vm: &mut Vm, this: Value, character: Value) -> Result<Value> {
    let text = match character.cast::<Str>() {
        Some(string) if string.is_empty() => string,
        Some(string) => string.substring(vm, 0..string.encoding().char_len(string.bytes(vm))),
        None => vm.convert::<i64>(character).map(|code| vm.string(&[code as u8], Encoding::BINARY))?,
    };
    append(vm, this, text.value()).map(|_| character)
}

/// `IO#puts` for any object that has `write`.
#[primitive]
fn io_puts(vm: &mut Vm, target: Value, values: Array) -> Result<()> {
    let values = ValueVec::from_slice(vm, values.as_slice(vm));
    puts(vm, target, Rest(&values))
}

/// `IO#print` for any object that has `write`.
#[primitive]
fn io_print(vm: &mut Vm, target: Value, values: Array) -> Result<()> {
    let values = ValueVec::from_slice(vm, values.as_slice(vm));
    print(vm, target, Rest(&values))
}

fn stdout(heap: &Heap) -> Value {
    heap.state::<Globals>().stdout.get()
}

#[method(Kernel, "puts", module_function)]
fn kernel_puts(vm: &mut Vm, this: Value, Rest(values): Rest) -> Result<Value> {
    let target = stdout(vm);
    if target == this || target.cast().is_some_and(|io| is_plain(vm, io)) {
        return puts(vm, target, Rest(values)).map(|()| Value::NIL);
    }
    vm.call(target, sym!("puts"), values)
}

#[method(Kernel, "print", module_function)]
fn kernel_print(vm: &mut Vm, _: Value, values: Rest) -> Result<()> {
    print(vm, stdout(vm), values)
}

#[method(Kernel, "printf", module_function)]
fn kernel_printf(vm: &mut Vm, _: Value, Rest(values): Rest) -> Result<()> {
    match values {
        [target, values @ ..] if !target.is::<Str>() => printf(vm, *target, Rest(values)),
        _ => printf(vm, stdout(vm), Rest(values)),
    }
}

#[method(Kernel, "putc", module_function)]
fn kernel_putc(vm: &mut Vm, this: Value, character: Value) -> Result<Value> {
    let target = stdout(vm);
    if target == this { putc(vm, target, character) } else { vm.call(target, sym!("putc"), &[character]) }
}

#[method(Kernel, "p", module_function)]
fn p(vm: &mut Vm, _: Value, Rest(values): Rest) -> Result<Value> {
    for &value in values {
        let text = vm.inspect(value)?;
        let sink = Sink::of(vm, stdout(vm))?;
        sink.string(vm, text)?;
        sink.newline(vm)?;
        // CRuby flushes here, and people rely on it to see what precedes a hang. Output sent to a file can wait.
        sink.flush_if(vm, |io| io.has(Mode::SYNC) || !(io.has(Mode::STANDARD) && io.is(Mode::REGULAR)))?;
    }
    Ok(if values.len() > 1 { vm.array(values).value() } else { values.first().copied().into() })
}

#[method(IO, "flush")]
fn flush(vm: &mut Vm, this: Io) -> Result<Io> {
    this.writer().fd()?;
    this.writer().flush(vm)?;
    this.give_back_input();
    Ok(this)
}

#[method(IO, "sync", allocates)]
fn is_sync(this: Io) -> Result<bool> {
    this.writer().fd().map(|_| this.writer().has(Mode::SYNC))
}

#[method(IO, "sync=")]
fn set_sync(vm: &mut Vm, this: Io, sync: Value) -> Result<Value> {
    flush(vm, this)?.writer().set(Mode::SYNC, sync.is_truthy());
    Ok(sync)
}

/// Applies the stream's conversions to text that is to be written.
#[inline]
fn encode(vm: &mut Vm, io: Io, string: Str) -> Result<Str> {
    if !needs_conversion(vm, io, string) {
        return Ok(string);
    }
    let converted = vm.call(io, sym!("__encode"), &[string.value()])?;
    vm.convert(converted)
}

/// Writes without converting or buffering.
#[primitive]
fn io_write_bytes(vm: &mut Vm, this: Io, bytes: Str) -> Result<usize> {
    this.writer().begin_writing()?;
    write_through(vm, this.writer(), bytes)
}
