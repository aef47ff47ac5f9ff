//! `RubyVM::JIT`: switching the JIT on, tuning it and looking into it from Ruby.

use super::unit::{CodeState, Entry};
use super::{Jit, Started, diagnosis};
use crate::builtins::prelude::*;
use crate::iseq::Insn;
use crate::vm::Code;
use std::rc::Rc;

crate::core_source!("control.rb");

#[method(RubyVM::JIT, "enabled?", singleton)]
fn is_enabled(vm: &mut Vm, _: Value) -> bool {
    Jit::of(vm).is_some()
}

/// Says whether the JIT was off. The limit on memory counts only until the first unit is installed.
#[method(RubyVM::JIT, "enable", singleton)]
fn enable(vm: &mut Vm, _: Value, keywords: Keywords) -> Result<bool> {
    let names = [sym!("call_threshold"), sym!("loop_threshold"), sym!("mem_size")];
    let (running, postponed) = (Jit::of(vm), vm.state::<Started>().postponed.borrow().clone());
    let mut settings = running.as_ref().map(|jit| jit.settings.clone()).or(postponed).unwrap_or_default();
    for (name, value) in names.into_iter().zip(keywords.only(vm, names)?) {
        if let Some(value) = value.and_then(Value::non_nil) {
            let (number, name) = (vm.convert::<i64>(value)?.to_string(), vm.symbols.text(name));
            let flag = format!("--jit-{}", name.replace('_', "-"));
            settings.apply(&flag, Some(&number)).map_err(|refusal| Error::argument(refusal.replace(&flag, &name)))?;
        }
    }
    vm.call_threshold = settings.call_threshold.get();
    match &running {
        Some(jit) => jit.settings.take_limits_from(&settings),
        None => super::start(vm, settings)?,
    }
    diagnosis::codes(vm).for_each(ask_again);
    Ok(running.is_none())
}

/// Makes code that was told to wait, or never to ask, offer itself when it next runs.
fn ask_again(code: Gc<Code>) {
    code.call_limit.set(0);
    for slot in code.slots.iter().filter(|slot| matches!(code.insn_in(slot), Insn::Jump { .. })) {
        slot.branch().limit.set(0);
    }
}

#[method(RubyVM::JIT, "stats", singleton)]
fn stats(vm: &mut Vm, _: Value) -> Result<Hash> {
    let hash = vm.hash();
    for (name, count) in Jit::of(vm).map(|jit| jit.stats()).unwrap_or_default().counters() {
        hash.set_symbol(vm, vm.symbols.intern(name), count.into_value(vm)?);
    }
    Ok(hash)
}

#[method(RubyVM::JIT, "reset_stats!", singleton)]
fn reset_stats(vm: &mut Vm, _: Value) {
    Jit::of(vm).inspect(|jit| jit.stats.borrow_mut().reset());
}

/// The JIT, and the code of a Method, UnboundMethod or Proc, which has no unit on its way any more.
fn subject(vm: &mut Vm, callable: Value) -> Result<(Rc<Jit>, Gc<Code>)> {
    let jit = Jit::of(vm).ok_or_else(|| Error::runtime("the JIT is off: call RubyVM::JIT.enable first"))?;
    let code = crate::builtins::proc::code_of(vm, callable)?;
    let code = code.ok_or_else(|| Error::argument("expected a Proc, or a method that is written in Ruby"))?;
    jit.finish_jobs(vm);
    Ok((jit, code))
}

/// Compiles it now, from the profile that it has so far. Says whether it runs as machine code.
#[method(RubyVM::JIT, "compile", singleton)]
fn compile(vm: &mut Vm, _: Value, callable: Value) -> Result<bool> {
    let (jit, code) = subject(vm, callable)?;
    jit.compile(vm, code, Entry::Call);
    jit.finish_jobs(vm);
    Ok(CodeState::of(vm, code).with_entry(Entry::Call, |entry| entry.current.is_some()))
}

/// Compiles it now, and answers the listing of the code that then runs.
#[method(RubyVM::JIT, "disasm", singleton)]
fn disassemble(vm: &mut Vm, class: Value, callable: Value) -> Result<Option<String>> {
    let (jit, _) = subject(vm, callable)?;
    jit.captured_dump.replace(Some(String::new()));
    let compiled = compile(vm, class, callable);
    let dump = jit.captured_dump.take();
    Ok(dump.filter(|dump| !dump.is_empty()).filter(|_| matches!(compiled, Ok(true))))
}
