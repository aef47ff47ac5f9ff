//! Plain words for what dumps and statistics speak of. Nothing here runs Ruby code.

use crate::heap::{Gc, Value};
use crate::iseq::Label;
use crate::object::{Class, Heap, Unpacked};
use crate::vm::{Code, LoadedScript, Route, Target};
use rutile_jit::ir::{Op, Type};
use rutile_jit::layout::flag;

const MAX_QUOTED: usize = 30;

/// `path:line`
pub fn position(heap: &Heap, code: Gc<Code>, pc: Label) -> String {
    format!("{}:{}", code.script.path.text(heap), code.line_at(pc))
}

/// The core library has no source to point at.
pub fn user_position(heap: &Heap, code: Gc<Code>, pc: Label) -> Option<String> {
    (!code.is_core).then(|| position(heap, code, pc))
}

/// Empty where the text is not to be had, as for `eval`.
pub fn source_lines(heap: &Heap, script: Gc<LoadedScript>) -> Vec<String> {
    let source = script.unsaved_source.get().cloned().or_else(|| script.saved_source(heap));
    String::from_utf8_lossy(&source.unwrap_or_default()).lines().map(Into::into).collect()
}

/// For a copy that was split off, the call in the user's code that leads to it.
pub fn call_site(code: Gc<Code>) -> Option<(Gc<Code>, Label)> {
    let chain = std::iter::successors(Some(code), |code| code.split_for);
    let (copy, owner) =
        chain.filter_map(|copy| Some((copy.home(), copy.split_for?))).find(|(_, owner)| !owner.is_core)?;
    let leads_there =
        |target: &Target| matches!(target.route.get(), Route::Exact(code) | Route::Code(code) if code == copy);
    let mut sites = owner.iseq.insns.iter().map(|insn| insn.call().and_then(|call| owner.existing_site(call)));
    let pc = sites.position(|site| site.is_some_and(|site| site.targets().any(leads_there)));
    Some((owner, Label(pc.map_or(u32::MAX, |pc| pc as u32))))
}

/// The method that an instruction calls, or else the instruction's name.
pub fn operation(heap: &Heap, code: Gc<Code>, pc: Label) -> String {
    let insn = code.iseq.insns[pc.index()];
    insn.call().map_or(insn.name().into(), |call| format!("`{}`", heap.symbols.text(code.iseq.call(call).name)))
}

/// The singleton class of a plain object goes by the object's class.
pub fn class(heap: &Heap, class: Class) -> String {
    let is_of_object = class.attached.get().is_some_and(|attached| !attached.is::<Class>());
    if is_of_object { class.real() } else { class }.describe(heap)
}

/// A value's class, as [`members`] names it.
pub fn class_of(heap: &Heap, value: Value) -> String {
    match value.unpack() {
        Unpacked::Bignum(_) => "big Integer".into(),
        Unpacked::Nil | Unpacked::Bool(_) => heap.describe_operand(value),
        _ => class(heap, heap.dispatch_class(value)),
    }
}

pub fn members(heap: &Heap, ty: Type) -> Vec<String> {
    const SCALARS: [(Type, &str); 8] = [
        (Type::FIXNUM, "Integer"),
        (Type::BIGNUM, "big Integer"),
        (Type::FLOAT, "Float"),
        (Type::SYMBOL, "Symbol"),
        (Type::NIL, "nil"),
        (Type::TRUE, "true"),
        (Type::FALSE, "false"),
        (Type::UNDEFINED, "no value"),
    ];
    let scalars = SCALARS.iter().filter(|(member, _)| ty.overlaps(*member)).map(|&(_, name)| name.into());
    let objects = ty.overlaps(Type::OBJECT).then(|| match (ty.class().and_then(|id| heap.find_class(id)), ty.kind()) {
        (Some(found), _) => class(heap, found),
        (None, Some(kind)) => format!("{kind:?}"),
        (None, None) => "any object".into(),
    });
    scalars.chain(objects).collect()
}

pub fn value(heap: &Heap, value: Value) -> String {
    match value.unpack() {
        Unpacked::Fixnum(number) => number.to_string(),
        Unpacked::Float(number) => crate::builtins::numeric::float_to_s(number),
        Unpacked::Symbol(symbol) => format!(":{}", heap.symbols.text(symbol).escape_debug()),
        Unpacked::String(string) => format!("{:?}", string.text(heap).chars().take(MAX_QUOTED).collect::<String>()),
        Unpacked::Class(class) => class.describe(heap),
        Unpacked::Nil | Unpacked::Bool(_) => class_of(heap, value),
        _ if let Some(code) = value.cast::<Gc<Code>>() => format!("code of {}", code.label(heap)),
        _ => format!("an instance of {}", heap.class_name(value)),
    }
}

/// What has to hold for an instruction not to exit.
pub fn condition(heap: &Heap, check: Op) -> String {
    match check {
        Op::Guard(ty) => format!("the value is {}", members(heap, ty).join(" or ")),
        Op::GuardSame { .. } => "the value is the very one seen before".into(),
        Op::GuardShape(_) => "the object has the instance variables seen before".into(),
        Op::GuardFlagsClear(flag::FROZEN) => "the object is not frozen".into(),
        Op::GuardFlagsClear(_) => "the object is neither frozen nor shared".into(),
        Op::GuardIndex => "the index is in bounds".into(),
        Op::GuardFixnumRange | Op::CheckedMul | Op::FloatToInt => "the result fits in 63 bits".into(),
        Op::GuardUnsigned => "the Integer fits in 64 bits, unsigned".into(),
        Op::Poll { .. } => "the stack has room and no interrupt waits".into(),
        Op::Call(call) if call.failure == rutile_jit::ir::Failure::Declines => {
            format!("{} can take these operands", call.name)
        }
        Op::Call(_) => "the call neither raised nor invalidated this code".into(),
        _ => "the case is one seen before".into(),
    }
}
