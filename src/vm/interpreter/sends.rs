//! The interpreter's calls: the quick cases here, and the rest through [`Site`].

use super::stack::Stack;
use crate::heap::{ClassId, Value};
use crate::iseq::{CallFlags, CallId, Insn, Label};
use crate::object::{Body, Class, Heap, Symbol};
use crate::sym;
use crate::vm::profile::SendCache;
use crate::vm::site::Caller;
use crate::vm::{Args, Frame, MethodContext, Proc, Result, Seen, Site, Slot, Target, Types, Vm};

/// `operands` start with the receiver.
#[inline(always)]
pub(super) fn send(
    vm: &mut Vm,
    frame: &Frame,
    slot: &Slot,
    call: CallId,
    operands: &[Value],
    block: Option<Proc>,
) -> Result<Value> {
    // SAFETY: a call has a receiver.
    let (&receiver, arguments) = unsafe { operands.split_first().unwrap_unchecked() };
    let cache = slot.send().get();
    if cache.key != u64::from(receiver.class_id().0) | vm.method_epoch.get() {
        return send_and_fill(vm, frame, slot, call, operands, block);
    }
    // SAFETY: a key is cached with a target of this instruction's site, which lives as long as the code.
    let target: &Target = unsafe { &*cache.target };
    let caller = Caller { this: frame.this, is_compiled: false };
    target.call_positional(vm, || frame.code.site(call), caller, receiver, arguments, block)
}

#[inline(never)]
#[unsafe(link_section = "rutile_interpreter")]
fn send_and_fill(
    vm: &mut Vm,
    frame: &Frame,
    slot: &Slot,
    call: CallId,
    operands: &[Value],
    block: Option<Proc>,
) -> Result<Value> {
    let site = frame.code.site(call);
    if let Some(target) = site.positional_target(vm, operands[0]) {
        slot.send().set(SendCache { key: target.key.get(), target });
    }
    site.call(vm, Caller { this: frame.this, is_compiled: false }, operands[0], &operands[1..], block)
}

#[inline(never)]
#[unsafe(link_section = "rutile_interpreter")]
pub(super) fn send_operator(
    vm: &mut Vm,
    frame: &Frame,
    slot: &Slot,
    call: CallId,
    operands: &[Value],
) -> Result<Value> {
    if frame.code.is_core
        && let Some(result) = vm.call_original_operator(frame.code.iseq.call(call).name, operands)
    {
        return result;
    }
    send(vm, frame, slot, call, operands, None)
}

impl Vm {
    /// For the core library: calls the built-in operator of the first operand, if the user has replaced it.
    #[inline]
    pub(crate) fn call_original_operator(
        &mut self,
        name: crate::object::Symbol,
        operands: &[Value],
    ) -> Option<Result<Value>> {
        let class = Some(operands[0].class_id()).filter(|&class| class <= ClassId::ARRAY)?;
        let original = self.original_method(class, name)?;
        Some(self.call_method(original, operands[0], Args::new(&operands[1..])))
    }
}

/// Pops the operands of a call that may have a block, and makes that block.
#[inline(always)]
pub(super) fn take_block<'a>(
    vm: &mut Vm,
    frame: &Frame,
    site: &Site,
    stack: &mut Stack,
) -> Result<(&'a [Value], Option<Proc>)> {
    let block = match site.info.block {
        Some(child) => Some(frame.close_over(vm, frame.code.block(vm, child))),
        None if site.info.flags.contains(CallFlags::BLOCK_ARGUMENT) => site.block_argument(vm, stack.pop())?,
        None if site.is_super => frame.home_block(),
        None => None,
    };
    Ok((stack.take(usize::from(site.info.argc) + 1), block))
}

#[inline(always)]
pub(super) fn invoke_super(vm: &mut Vm, frame: &Frame, call: CallId, stack: &mut Stack) -> Result<Value> {
    #[inline(never)]
    fn invoke(vm: &mut Vm, frame: &Frame, site: &Site, mut stack: Stack) -> Result<Value> {
        let (operands, block) = take_block(vm, frame, site, &mut stack)?;
        site.call(vm, Caller { this: frame.this, is_compiled: false }, operands[0], &operands[1..], block)
    }
    let (site, before) = (frame.code.super_site(call), *stack);
    stack.discard(site.info.operands() + 1);
    invoke(vm, frame, site, before)
}

#[inline(always)]
pub(super) fn invoke_primitive(vm: &mut Vm, slot: &Slot, name: Symbol, arguments: &[Value]) -> Result<Value> {
    let builtin = match slot.primitive().get() {
        Some(builtin) => builtin,
        None => vm.primitive(name).inspect(|&builtin| slot.primitive().set(Some(builtin)))?,
    };
    let count = crate::vm::builtin::ArgumentCount::new(arguments.len(), false);
    // SAFETY: the count is that of the slice. Backtraces do not show primitives, so there is no link.
    let result = unsafe { (builtin.entry)(vm, Value::NIL, None, count, arguments.as_ptr()) };
    let result = vm.take_over(result)?;
    let type_of = |index| arguments.get(index).map_or(Types::empty(), |&argument| Types::of(argument));
    slot.note(Seen::operands(type_of(0), type_of(1)) | Seen::returning(Types::of(result)));
    Ok(result)
}

/// `opt_new`: says whether it made an instance.
#[inline(never)]
pub(super) fn allocate_for_new(vm: &mut Vm, frame: &Frame, fallback: Label, stack: Stack) -> Result<bool> {
    let (Insn::OptSendWithoutBlock { call } | Insn::Send { call }) = frame.code.iseq.insns[fallback.index()] else {
        return Ok(false);
    };
    let site = frame.code.site(call);
    let depth = site.info.operands();
    let Some(class) = stack.peek(depth).cast::<Class>() else { return Ok(false) };
    let Some(target) = site.target(vm, class.value().class_id())? else { return Ok(false) };
    if !target.is_class_new() {
        return Ok(false);
    }
    target.hits.set(target.hits.get().saturating_add(1));
    let instance = vm.allocate_instance(class)?;
    class.instance_kind.set(instance.kind());
    stack.set(depth, instance);
    stack.set(depth + 1, instance);
    Ok(true)
}

impl Target {
    #[inline]
    pub fn is_class_new(&self) -> bool {
        // A Struct class has a copy of it.
        let is_new = |method: MethodContext| method.name == sym!("new") && method.owner.id == Heap::CLASS_CLASS;
        !self.is_protected.get()
            && matches!(self.body(), Some(Body::Code(code)) if code.is_core && code.method.is_some_and(is_new))
    }
}
