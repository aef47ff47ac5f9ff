//! ARGF's place among the globals, and the quick way through it that `Kernel#gets` takes.

use super::stream::Io;
use crate::builtins::prelude::*;
use std::cell::Cell;

#[derive(Default)]
struct Reader {
    argf: Cell<Value>,
    /// The stream that ARGF is in the middle of, and how many lines ARGF had read before it.
    current: Cell<Option<(Io, i64)>>,
    /// The class and method epoch for which ARGF's `gets` was found to be the built-in one.
    plain_for: Cell<u64>,
}

impl Reader {
    #[inline]
    fn is_plain(&self, heap: &Heap) -> bool {
        let class = self.argf.get().class_id();
        let key = heap.method_epoch.get() | u64::from(class.0);
        if self.plain_for.get() != key && heap.is_builtin(class, sym!("gets")) {
            heap.class(class).is_in_call_caches.set(true);
            self.plain_for.set(key);
        }
        self.plain_for.get() == key
    }
}

impl Trace for Reader {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.argf);
        tracer.visit(&self.current.get().map(|(io, _)| io));
    }
}

fn argf(heap: &Heap) -> Value {
    heap.state::<Reader>().argf.get()
}

#[initializer(IO::Arguments)]
fn initialize(vm: &mut Vm, class: Class) -> Result<()> {
    let reader = vm.plain_object(class).value();
    vm.set_ivar(reader, sym!("argv"), crate::builtins::program::arguments(vm));
    vm.state::<Reader>().argf.set(reader);
    vm.define_constant(vm.object_class(), sym!("ARGF"), reader);
    class.name.set(Some(vm.ascii("ARGF.class").frozen(vm)));
    class.write_barrier(vm);
    vm.define_special_global(sym!("$<"), |vm| Ok(argf(vm)), None);
    vm.define_special_global(sym!("$FILENAME"), |vm| vm.call(argf(vm), sym!("filename"), &[]), None);
    let set_suffix = |vm: &mut Vm, suffix| vm.call(argf(vm), sym!("inplace_mode="), &[suffix]).map(drop);
    vm.define_special_global(sym!("$-i"), |vm| vm.call(argf(vm), sym!("inplace_mode"), &[]), Some(set_suffix));
    Ok(())
}

/// Tells `Kernel#gets` which stream it may read directly, if `reader` is ARGF itself.
#[primitive]
fn argf_reads(heap: &Heap, reader: Value, stream: Value, earlier_lines: i64) {
    if reader == argf(heap) {
        heap.state::<Reader>().current.set(stream.cast().map(|io| (io, earlier_lines)));
    }
}

#[method(Kernel, "gets", module_function)]
fn gets(vm: &mut Vm, _: Value, arguments: Args) -> Result<Value> {
    let reader = vm.state::<Reader>();
    if let Some((io, earlier_lines)) = reader.current.get()
        && arguments.values.len() == usize::from(arguments.keywords)
        && io.buffered() > 0
        && reader.is_plain(vm)
        && (!io.has(super::stream::Mode::STANDARD) || vm.global(sym!("$stdin"))? == io.value())
    {
        let line = super::lines::gets(
            vm,
            io,
            Opt(None),
            Opt(None),
            Keywords(arguments.values.first().and_then(|options| options.cast())),
        )?;
        io.globals.line_number.set(earlier_lines + io.line_number.get());
        return Ok(line.into());
    }
    vm.call_with(reader.argf.get(), sym!("gets"), arguments)
}
