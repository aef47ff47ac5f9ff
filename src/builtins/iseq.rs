//! `RubyVM::InstructionSequence`

use super::proc::MethodObject;
use crate::builtins::prelude::*;
use crate::iseq::{self, Iseq, IseqKind, Optimizations};
use crate::object::Body;
use crate::vm::{Cref, LoadedScript, Role};
use std::rc::Rc;

crate::core_source!("iseq.rb");

struct Sequence {
    script: Gc<LoadedScript>,
    iseq: Rc<Iseq>,
}

impl Managed for Sequence {
    const NAME: &'static str = "RubyVM::InstructionSequence";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.script);
    }
}

fn wrap(heap: &Heap, script: Gc<LoadedScript>, iseq: &Rc<Iseq>) -> Gc<Sequence> {
    Gc::new(heap, heap.core_class(sym!("RubyVM::InstructionSequence")), Sequence { script, iseq: iseq.clone() })
}

#[allocator(RubyVM::InstructionSequence)]
fn allocate(_: &Heap, _: Class) -> Result<Value> {
    Err(Error::type_error("allocator undefined for RubyVM::InstructionSequence"))
}

#[primitive]
fn compile_iseq(
    vm: &mut Vm,
    source: Str,
    file: Str,
    path: Option<Str>,
    line: i64,
    label: Str,
    switches: Hash,
) -> Result<Gc<Sequence>> {
    let mut options = vm.compile_options(IseqKind::Top, file.bytes(vm));
    (options.line, options.encoding, options.label) = (line as i32, source.encoding(), Some(label.text(vm).into()));
    let switch = |name: &str| switches.get_symbol(vm, vm.symbols.intern(name)).and_then(Value::non_nil);
    let is_on = |(name, _): &(&str, _)| switch(&name.to_lowercase()).is_some_and(Value::is_truthy);
    options.optimizations = Optimizations::all().iter_names().filter(is_on).map(|(_, flag)| flag).collect();
    options.frozen_string_literal =
        switch("frozen_string_literal").map(Value::is_truthy).or(options.frozen_string_literal);
    let text = source.bytes(vm).to_vec();
    let (script, _) = vm.compile(&text, &options)?;
    script.real_path.set(path.map(|path| path.copy(vm).frozen(vm)));
    script.write_barrier(vm);
    Ok(wrap(vm, script, &script.script.root))
}

/// The core library has none, as in CRuby.
#[method(RubyVM::InstructionSequence, "of", singleton)]
fn of(vm: &mut Vm, _: Value, body: Value) -> Option<Gc<Sequence>> {
    let code = match body.cast::<Gc<MethodObject>>().and_then(|object| object.method).map(|method| method.body.get()) {
        Some(Body::Code(code)) => code,
        _ => body.cast::<Proc>()?.code(),
    };
    (!code.is_core && !matches!(code.role, Role::SymbolProc(_))).then(|| wrap(vm, code.script, &code.iseq))
}

#[method(RubyVM::InstructionSequence, "disasm" | "disassemble", allocates)]
fn disassemble(heap: &Heap, this: Gc<Sequence>) -> String {
    iseq::disassemble(&this.script.script, &this.iseq, &heap.symbols)
}

#[method(RubyVM::InstructionSequence, "eval")]
fn eval(vm: &mut Vm, this: Gc<Sequence>) -> Result<Value> {
    if !matches!(this.iseq.kind, IseqKind::Top | IseqKind::Main) {
        return Err(Error::type_error("only the instruction sequence of a whole program can be evaluated"));
    }
    vm.run_script(this.script, vm.main_object, Cref::top(vm))
}

#[primitive(allocates)]
fn iseq_children(heap: &Heap, this: Gc<Sequence>) -> Array {
    heap.array_from(this.iseq.children.iter().map(|child| wrap(heap, this.script, child)))
}

#[method(RubyVM::InstructionSequence, "label", allocates)]
fn label(this: Gc<Sequence>) -> String {
    this.iseq.label.to_string()
}

#[method(RubyVM::InstructionSequence, "path", reads)]
fn path(this: Gc<Sequence>) -> Str {
    this.script.path
}

#[method(RubyVM::InstructionSequence, "absolute_path", reads)]
fn absolute_path(this: Gc<Sequence>) -> Option<Str> {
    this.script.real_path.get()
}

#[method(RubyVM::InstructionSequence, "first_lineno", reads)]
fn first_line(this: Gc<Sequence>) -> i32 {
    this.iseq.span.first_line
}
