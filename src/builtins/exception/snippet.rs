//! The underlined source line in the detailed message of a NameError, TypeError or ArgumentError.

use crate::builtins::prelude::*;
use crate::iseq::{Insn, Label};
use crate::syntax::{self, Fault};
use crate::vm::Code;

/// How the messages of a call that does not fit its callee's parameters start.
const MISMATCHES: [&str; 4] =
    ["wrong number of arguments", "missing keyword", "unknown keyword", "no keywords accepted"];
/// Longer lines are generated code, and would fill the screen.
const MAX_WIDTH: usize = 400;

pub fn disable_snippets(heap: &Heap) {
    heap.set_ivar(heap.core_class(sym!("Exception")), sym!("omits_snippets"), Value::TRUE);
}

/// What to add to the message, if anything.
pub fn snippet(heap: &Heap, exception: Value, message: &[u8]) -> Option<String> {
    if heap.ivar(heap.core_class(sym!("Exception")), sym!("omits_snippets")).is_some_and(Value::is_truthy) {
        return None;
    }
    let is = |class| heap.is_a(exception, heap.core_class(class));
    let backtrace = super::backtrace::captured(heap, exception)?;
    let mut positions = backtrace.user_positions();
    let (code, pc) = positions.next()?;
    if is(sym!("ArgumentError")) && MISMATCHES.iter().any(|start| message.starts_with(start.as_bytes())) {
        // A callee that refuses its arguments has not reached any instruction.
        let callee = code.iseq.lines.get(pc.index()).is_none().then_some(code);
        let (code, pc) = if callee.is_some() { positions.next()? } else { (code, pc) };
        let caller = call(heap, code, pc, Fault::Name)?;
        let mut text = format!("\n{}", party(heap, "caller", code, code.line_at(pc), caller));
        if let Some((callee, span)) = callee.map(|callee| (callee, callee.iseq.span)) {
            let rows = underline(heap, callee, span.first_line, span.first_column, Fault::Definition);
            text.extend(rows.map(|rows| party(heap, "callee", callee, span.first_line, rows)));
        }
        return Some(text);
    }
    let [line, marks] = match *code.iseq.insns.get(pc.index())? {
        Insn::OptGetConstantPath { .. } | Insn::GetConstant { .. } if is(sym!("NameError")) => {
            let name = heap.ivar(exception, sym!("name"))?.cast()?;
            underline_at(heap, code, pc, Fault::Constant(heap.symbols.bytes(name)))?
        }
        _ if is(sym!("NameError")) => call(heap, code, pc, Fault::Name)?,
        _ if is(sym!("TypeError")) || is(sym!("ArgumentError")) => call(heap, code, pc, Fault::Arguments)?,
        _ => return None,
    };
    Some(format!("\n\n{line}\n{marks}"))
}

fn party(heap: &Heap, role: &str, code: Gc<Code>, number: i32, [line, marks]: [String; 2]) -> String {
    format!("\n    {role}: {}:{number}\n    | {line}\n      {marks}", code.script.path.text(heap))
}

fn call<'a>(heap: &'a Heap, code: Gc<Code>, pc: Label, fault: fn(&'a [u8]) -> Fault<'a>) -> Option<[String; 2]> {
    let call = code.iseq.insns.get(pc.index())?.call()?;
    underline_at(heap, code, pc, fault(heap.symbols.bytes(code.iseq.call(call).name)))
}

fn underline_at(heap: &Heap, code: Gc<Code>, pc: Label, fault: Fault) -> Option<[String; 2]> {
    let line = code.iseq.lines[pc.index()];
    underline(heap, code, line.number, line.column.into(), fault)
}

fn underline(heap: &Heap, code: Gc<Code>, line: i32, column: u32, fault: Fault) -> Option<[String; 2]> {
    syntax::underline(&code.script.saved_source(heap)?, line, column, fault).filter(|[line, _]| line.len() <= MAX_WIDTH)
}
