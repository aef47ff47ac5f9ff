//! The standard streams, the global variables that steer input and output, and flushing at exit.

use super::stream::{Descriptor, Io, Mode, Stream};
use super::system::{define_integers, define_lazily};
use crate::builtins::prelude::*;
use std::cell::{Cell, RefCell};
use std::rc::Weak;

#[derive(Default)]
pub struct Globals {
    pub stdout: Cell<Value>,
    pub stderr: Cell<Value>,
    /// `STDOUT`, whatever `$stdout` has become.
    pub standard_output: Cell<Option<Io>>,
    /// `$/`
    pub line_separator: Cell<Value>,
    /// `$\`
    pub record_separator: Cell<Value>,
    /// `$,`
    pub field_separator: Cell<Value>,
    /// `$.`
    pub line_number: Cell<i64>,
    /// Every descriptor that may hold output which is not yet written.
    pub writers: RefCell<Vec<Weak<Descriptor>>>,
}

impl Trace for Globals {
    fn trace(&self, tracer: &mut Tracer) {
        for value in [&self.stdout, &self.stderr, &self.line_separator, &self.record_separator, &self.field_separator] {
            tracer.visit(value);
        }
        tracer.visit(&self.standard_output);
    }
}

#[initializer(IO)]
fn initialize(vm: &mut Vm, class: Class) -> Result<()> {
    let seeks =
        [(sym!("SEEK_SET"), libc::SEEK_SET), (sym!("SEEK_CUR"), libc::SEEK_CUR), (sym!("SEEK_END"), libc::SEEK_END)];
    define_integers(vm, class, &seeks);
    define_integers(vm, class, &[(sym!("SEEK_DATA"), libc::SEEK_DATA), (sym!("SEEK_HOLE"), libc::SEEK_HOLE)]);
    let events =
        [(sym!("READABLE"), libc::POLLIN), (sym!("PRIORITY"), libc::POLLPRI), (sym!("WRITABLE"), libc::POLLOUT)];
    define_integers(vm, class, &events.map(|(name, event)| (name, event.into())));

    for (alias, original) in [
        (sym!("EWOULDBLOCKWaitReadable"), sym!("IO::EAGAINWaitReadable")),
        (sym!("EWOULDBLOCKWaitWritable"), sym!("IO::EAGAINWaitWritable")),
    ] {
        vm.define_constant(class, alias, vm.core_class(original));
    }

    define_lazily(vm, class, sym!("Buffer"), "rutile/io_buffer");

    let [stdin, stdout, stderr] = [
        (0, sym!("STDIN"), "<STDIN>", Mode::READABLE),
        (1, sym!("STDOUT"), "<STDOUT>", Mode::WRITABLE),
        (2, sym!("STDERR"), "<STDERR>", Mode::WRITABLE | Mode::SYNC),
    ]
    .map(|(fd, constant, name, mode)| {
        let io = Stream::allocate(vm, class);
        io.attach(fd, mode | Mode::STANDARD);
        io.path.set(vm.ascii(name).frozen(vm).value());
        vm.define_constant(vm.object_class(), constant, io);
        io
    });
    let globals = vm.state::<Globals>();
    globals.standard_output.set(Some(stdout));
    globals.stdout.set(stdout.value());
    globals.stderr.set(stderr.value());
    globals.line_separator.set(vm.ascii("\n").frozen(vm).value());
    vm.set_global(sym!("$stdin"), stdin)?;
    define_variables(vm);
    vm.exit_hooks.push(flush_at_exit);
    Ok(())
}

fn define_variables(vm: &mut Vm) {
    macro_rules! variables {
        ($($name:literal => $field:ident, $check:ident;)*) => {$(
            let set = |vm: &mut Vm, value| $check(vm, $name, value).map(|value| vm.state::<Globals>().$field.set(value));
            vm.define_special_global(sym!($name), |vm| Ok(vm.state::<Globals>().$field.get()), Some(set));
        )*};
    }
    variables! {
        "$stdout" => stdout, check_writer;
        "$stderr" => stderr, check_writer;
        "$/" => line_separator, check_line_separator;
        "$-0" => line_separator, check_line_separator;
        "$\\" => record_separator, check_separator;
        "$," => field_separator, check_separator;
    }
    let obsolete = |vm: &mut Vm| vm.warn_deprecated("variable $= is no longer effective").map(|()| Value::FALSE);
    let ignore = |vm: &mut Vm, _| vm.warn_deprecated("variable $= is no longer effective; ignored");
    vm.define_special_global(sym!("$="), obsolete, Some(ignore));
    vm.alias_global(sym!("$>"), sym!("$stdout"));
    let set_number = |vm: &mut Vm, value| vm.convert(value).map(|number| vm.state::<Globals>().line_number.set(number));
    vm.define_special_global(sym!("$."), |vm| Ok(vm.int(vm.state::<Globals>().line_number.get())), Some(set_number));
    let set_line = |vm: &mut Vm, line| {
        vm.set_last_line(line);
        Ok(())
    };
    vm.define_special_global(sym!("$_"), |vm| Ok(vm.last_line()), Some(set_line));
}

fn check_writer(vm: &mut Vm, name: &str, value: Value) -> Result<Value> {
    if vm.responds_to(value, sym!("write"), false)? {
        return Ok(value);
    }
    Err(Error::type_error(format!("{name} must have write method, {} given", vm.class_name(value))))
}

fn check_separator(vm: &mut Vm, name: &str, value: Value) -> Result<Value> {
    if !value.is_nil() {
        value.cast::<Str>().ok_or_else(|| Error::type_error(format!("value of {name} must be String")))?;
        vm.warn_deprecated(format!("non-nil '{name}' is deprecated"))?;
    }
    Ok(value)
}

fn check_line_separator(vm: &mut Vm, name: &str, value: Value) -> Result<Value> {
    let Some(separator) = check_separator(vm, name, value)?.cast::<Str>() else { return Ok(value) };
    let is_plain = value.class_id() == ClassId::STRING && vm.ivar_holder(value).is_none();
    Ok(if is_plain { separator } else { separator.copy(vm) }.frozen(vm).value())
}

/// What must precede anything whose output a reader expects after ours: standard error, a child process, a prompt.
pub fn flush_standard_output(vm: &mut Vm) -> Result<()> {
    vm.state::<Globals>().standard_output.get().map_or(Ok(()), |io| io.flush(vm))
}

/// Writes out what every stream holds, before the process is copied, replaced or ended.
pub fn flush_all(heap: &Heap) {
    flush_each(heap);
}

/// Answers the numbers of the errors.
fn flush_each(heap: &Heap) -> Vec<i32> {
    let globals = heap.state::<Globals>();
    let writers = globals.writers.borrow();
    writers.iter().filter_map(|writer| writer.upgrade()?.flush_without_waiting_for_threads().err()).collect()
}

/// A program whose output was lost to a full disk must not seem to have succeeded.
fn flush_at_exit(vm: &mut Vm) -> Result<()> {
    let full = flush_each(vm).into_iter().find(|errno| [libc::ENOSPC, libc::EDQUOT].contains(errno));
    full.map_or(Ok(()), |errno| Err(Error::errno(errno, "while writing the last output")))
}
