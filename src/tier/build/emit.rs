//! Small pieces of IR: constants, guards, boxing, branches and calls of helpers.

use super::{Builder, Flow};
use crate::heap::{Gc, Kind, Value};
use crate::iseq::Local;
use crate::object::{Assumption, Class, Symbol};
use crate::vm::builtin::Builtin;
use crate::vm::{CompiledSite, Link};
use rutile_jit::abi::{Address, link};
use rutile_jit::ir::{
    BlockId, Call, CallTarget, Comparison, Edge, Effects, Failure, Field, FrameState, Function, IntOp, Op, Pc, Region,
    Repr, StateId, Terminator, Type, ValueId, Width,
};
use rutile_jit::layout::ClassId;

/// After this many invalidations, a class is taken to keep giving its instances singleton classes.
const MAX_SINGLETON_SURPRISES: u8 = 2;

/// A Rust function and what compiled code may take for granted about it.
#[derive(Clone, Copy)]
pub struct Helper(pub Call);

macro_rules! helper {
    ($name:ident, $effects:ident) => {
        $crate::tier::build::emit::Helper::new(
            $crate::tier::helpers::address!($crate::tier::helpers::$name),
            stringify!($name),
            rutile_jit::ir::Effects::$effects,
        )
    };
}
pub(super) use helper;

impl Helper {
    /// One that can run Ruby code can also raise; any other is taken not to fail.
    pub fn new(address: Address, name: &'static str, effects: Effects) -> Self {
        let failure = if effects == Effects::Any { Failure::RaisesOrInvalidates } else { Failure::Never };
        Self(Call {
            target: CallTarget::Helper(address),
            name,
            buffered: None,
            site: None,
            effects,
            failure,
            repr: Repr::Value,
            ty: Type::ANY,
        })
    }

    pub fn declining(self) -> Self {
        Self(Call { failure: Failure::Declines, ..self.0 })
    }

    pub fn raising(self) -> Self {
        Self(Call {
            failure: if self.0.failure == Failure::Never { Failure::Raises } else { self.0.failure },
            ..self.0
        })
    }

    pub fn with_effects(self, effects: Effects) -> Self {
        Self(Call {
            effects,
            failure: if effects == Effects::Any { Failure::RaisesOrInvalidates } else { Failure::Raises },
            ..self.0
        })
    }

    pub fn giving(self, ty: Type) -> Self {
        Self(Call { ty, ..self.0 })
    }

    pub fn unboxed(self, repr: Repr) -> Self {
        Self(Call { repr, ..self.0 })
    }

    pub fn buffering(self, count: usize) -> Self {
        Self(Call { buffered: Some(count as u16), ..self.0 })
    }
}

pub fn edge(target: BlockId) -> Edge {
    Edge { target, args: Vec::new() }
}

impl Builder<'_> {
    pub(super) fn op(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        self.function.append(self.block, op, args, None)
    }

    /// An operation that may exit, to run the current instruction again in the interpreter.
    pub(super) fn checked(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let state = self.state_before();
        self.function.append(self.block, op, args, Some(state))
    }

    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.function[value].ty
    }

    pub(super) fn has_type(&self, value: ValueId, ty: Type) -> bool {
        self.ty(value).is_subtype_of(ty)
    }

    pub(super) fn state_before(&mut self) -> StateId {
        self.frame().state_before.unwrap_or_else(|| {
            let state = self.state_with(&self.frame().stack_before.clone());
            *self.frame_mut().state_before.insert(state)
        })
    }

    /// The state while the current instruction's call runs: its operands are gone, and its result is to come.
    pub(super) fn state_during_call(&mut self) -> StateId {
        self.state_with(&self.frame().values.stack.clone())
    }

    pub(super) fn state_with(&mut self, stack: &[ValueId]) -> StateId {
        let frame = self.frame();
        let locals = frame.values.locals.iter().enumerate().filter(|_| frame.env.is_none());
        let locals =
            locals.map(|(index, value)| value.filter(|_| frame.analysis.is_live(frame.pc, Local(index as u16))));
        let fixed = [Some(frame.receiver), frame.code.takes_block().then_some(frame.block), frame.env];
        let values = fixed.into_iter().chain(locals).chain(stack.iter().copied().map(Some));
        // A guard's result and its operand are one value to an exit, which must not depend on the guard.
        let values = values.map(|value| value.map(|value| self.origin(value))).collect();
        self.function.add_state(FrameState { parent: frame.parent, frame: frame.id, pc: Pc(frame.pc.0), values })
    }

    /// The value that guards and refinements were applied to.
    pub(super) fn origin(&self, mut value: ValueId) -> ValueId {
        while matches!(
            self.function[value].op,
            Op::Guard(_) | Op::Refine(_) | Op::GuardShape(_) | Op::GuardFlagsClear(_)
        ) {
            value = self.function[value].args[0];
        }
        value
    }

    pub(super) fn constant(&mut self, value: impl Into<Value>) -> ValueId {
        let value = value.into();
        if let Some(&known) = self.constants.get(&value.bits()) {
            return known;
        }
        let ty = self.type_of_constant(value);
        let constant = self.function.create(Op::Const { bits: value.bits(), ty }, &[], None);
        self.function[Function::ENTRY].insts.insert(0, constant);
        self.constants.insert(value.bits(), constant);
        constant
    }

    /// Also keeps it alive.
    fn type_of_constant(&mut self, value: Value) -> Type {
        if value.is_symbol() || !value.is_immediate() {
            self.blueprint.constants.push(value);
        }
        let Some(kind) = value.kind() else { return Type::of_immediate(value.bits()).unwrap_or(Type::ANY) };
        match kind {
            Kind::Float => Type::FLOAT,
            Kind::Bignum => Type::BIGNUM,
            _ if value.class_id() == ClassId::HIDDEN || self.is_stable(self.vm.dispatch_class(value)) => {
                Type::instance(kind, value.class_id())
            }
            _ => Type::with_kind(kind),
        }
    }

    pub(super) fn nil(&mut self) -> ValueId {
        self.constant(Value::NIL)
    }

    pub(super) fn constant_of(&self, value: ValueId) -> Option<Value> {
        let bits = match self.function[self.origin(value)].op {
            Op::Const { bits, .. } => bits,
            _ if self.ty(value) == Type::NIL => return Some(Value::NIL),
            _ => return None,
        };
        // SAFETY: the unit keeps its constants alive.
        Some(unsafe { Value::from_bits(bits) })
    }

    pub(super) fn fixnum_of(&self, value: ValueId) -> Option<i64> {
        self.constant_of(value)?.as_fixnum()
    }

    pub(super) fn int(&mut self, number: i64) -> ValueId {
        self.op(Op::IntConst(number), &[])
    }

    pub(super) fn address_of<T>(&mut self, place: &T) -> ValueId {
        self.int(std::ptr::from_ref(place) as i64)
    }

    pub(super) fn vm_address(&mut self) -> ValueId {
        self.int(std::ptr::from_ref(self.vm) as i64)
    }

    /// Whether the instances of a class can be relied on to stay in it.
    pub(super) fn is_stable(&mut self, class: Class) -> bool {
        let is_stable = class.is_singleton() || class.singleton_surprises.get() < MAX_SINGLETON_SURPRISES;
        if is_stable && !class.is_singleton() && class.id > ClassId::SYMBOL {
            self.assume(Assumption::NoSingletons(class.id));
        }
        is_stable
    }

    /// The class that a value is known to be in.
    pub(super) fn class_of(&mut self, value: ValueId) -> Option<Class> {
        let immediates = [Type::NIL, Type::FALSE, Type::TRUE, Type::INTEGER, Type::FLOAT, Type::SYMBOL];
        if let Some(index) = immediates.iter().position(|&ty| self.has_type(value, ty)) {
            return Some(self.vm.class(ClassId(ClassId::NIL.0 + index as u32)));
        }
        let class = self.vm.class(self.ty(value).class().filter(|_| self.has_type(value, Type::OBJECT))?);
        self.is_stable(class).then_some(class)
    }

    /// Relies on a method of the core library, if it is still there. The core library's own code always may.
    pub(super) fn relies_on(&mut self, class: ClassId, name: Symbol) -> bool {
        let holds = self.vm.is_builtin(class, name);
        if holds {
            self.assume(Assumption::Method(class, name));
        }
        holds
    }

    /// Makes the rest of the frame use `better` for `value`, which it dominates.
    pub(super) fn improve(&mut self, value: ValueId, better: ValueId) -> ValueId {
        let values = &mut self.frame_mut().values;
        let all = values.locals.iter_mut().flatten().chain(&mut values.stack).chain([&mut values.this]);
        all.filter(|known| **known == value).for_each(|known| *known = better);
        better
    }

    pub(super) fn guard(&mut self, value: ValueId, ty: Type) -> ValueId {
        if self.has_type(value, ty) {
            return value;
        }
        let guarded = self.checked(Op::Guard(ty), &[value]);
        self.improve(value, guarded)
    }

    pub(super) fn refine(&mut self, value: ValueId, ty: Type) -> ValueId {
        let refined = self.op(Op::Refine(ty), &[value]);
        self.improve(value, refined)
    }

    pub(super) fn guard_same(&mut self, value: ValueId, expected: Value) -> ValueId {
        let constant = self.constant(expected);
        if self.constant_of(value) != Some(expected) {
            self.checked(Op::GuardSame { bits: expected.bits(), ty: self.ty(constant) }, &[value]);
        }
        self.improve(value, constant)
    }

    pub(super) fn check(&mut self, condition: ValueId, expected: bool) {
        self.checked(Op::Check(expected), &[condition]);
    }

    /// Exits unless `left` compares so with a constant.
    pub(super) fn check_int(&mut self, left: ValueId, comparison: Comparison, right: i64) {
        let holds = self.compare_int(left, comparison, right);
        self.check(holds, true);
    }

    pub(super) fn compare_int(&mut self, left: ValueId, comparison: Comparison, right: i64) -> ValueId {
        let right = self.int(right);
        self.op(Op::IntCompare(comparison), &[left, right])
    }

    pub(super) fn int_op(&mut self, op: IntOp, left: ValueId, right: i64) -> ValueId {
        let right = self.int(right);
        self.op(Op::Int(op), &[left, right])
    }

    pub(super) fn unbox_int(&mut self, value: ValueId) -> ValueId {
        let fixnum = self.guard(value, Type::FIXNUM);
        match self.fixnum_of(fixnum) {
            Some(number) => self.int(number),
            None => self.op(Op::UnboxInt, &[fixnum]),
        }
    }

    pub(super) fn box_int(&mut self, number: ValueId) -> ValueId {
        self.op(Op::BoxInt, &[number])
    }

    pub(super) fn box_bool(&mut self, condition: ValueId) -> ValueId {
        match self.function[condition].op {
            Op::BoolConst(truth) => self.constant(truth),
            _ => self.op(Op::BoxBool, &[condition]),
        }
    }

    pub(super) fn is(&mut self, value: ValueId, ty: Type) -> ValueId {
        match (self.has_type(value, ty), self.ty(value).overlaps(ty)) {
            (false, true) => self.op(Op::Is(ty), &[value]),
            (always, _) => self.op(Op::BoolConst(always), &[]),
        }
    }

    pub(super) fn same(&mut self, left: ValueId, right: ValueId) -> ValueId {
        match (self.constant_of(left), self.constant_of(right)) {
            (Some(left), Some(right)) => self.op(Op::BoolConst(left == right), &[]),
            _ => self.op(Op::Same, &[left, right]),
        }
    }

    pub(super) fn not(&mut self, condition: ValueId) -> ValueId {
        match self.function[condition].op {
            Op::BoolConst(truth) => self.op(Op::BoolConst(!truth), &[]),
            _ => self.op(Op::Not, &[condition]),
        }
    }

    pub(super) fn truthy(&mut self, value: ValueId) -> ValueId {
        match (self.has_type(value, Type::FALSY), self.ty(value).overlaps(Type::FALSY), &self.function[value]) {
            (_, _, boxed) if boxed.op == Op::BoxBool => boxed.args[0],
            (false, true, _) => self.op(Op::Truthy, &[value]),
            (is_falsy, ..) => self.op(Op::BoolConst(!is_falsy), &[]),
        }
    }

    pub(super) fn load(&mut self, base: ValueId, field: Field) -> ValueId {
        self.op(Op::Load(field), &[base])
    }

    pub(super) fn store(&mut self, base: ValueId, field: Field, value: ValueId) {
        let barrier =
            field.repr() == Repr::Value && field.region != Region::Volatile && !self.has_type(value, Type::IMMEDIATE);
        self.op(Op::Store { field, barrier }, &[base, value]);
    }

    /// A word of the VM's handoff.
    pub(super) fn handoff_field(&self, offset: usize, width: Width) -> Field {
        Field::new(Region::Volatile, std::mem::offset_of!(crate::vm::Vm, handoff) + offset, width)
    }

    pub(super) fn new_block(&mut self, is_cold: bool) -> BlockId {
        let block = self.function.add_block();
        self.function[block].cold = is_cold || self.is_cold();
        block
    }

    pub(super) fn is_cold(&self) -> bool {
        self.function[self.block].cold
    }

    pub(super) fn end(&mut self, terminator: Terminator) {
        self.function[self.block].terminator = terminator;
    }

    /// Leaves the current instruction to the interpreter, as a failed guess.
    pub(super) fn exit(&mut self) -> Flow {
        let state = self.state_before();
        self.end(Terminator::Exit(state));
        None
    }

    /// The same, for an instruction that only the interpreter runs.
    pub(super) fn planned_exit(&mut self) -> Flow {
        self.blueprint.planned_exits.insert((self.frame().id, Pc(self.frame().pc.0)));
        self.exit()
    }

    /// Builds one of several alternatives in `block`, and notes its result. What it learns does not outlast it.
    pub(super) fn arm(
        &mut self,
        block: BlockId,
        results: &mut Vec<(BlockId, ValueId)>,
        build: impl FnOnce(&mut Self) -> Flow,
    ) {
        self.state_before();
        let values = self.frame().values.clone();
        self.block = block;
        if let Some(result) = build(self) {
            results.push((self.block, result));
        }
        self.frame_mut().values = values;
    }

    /// Goes on from the end of each of these blocks, with the value that it has.
    pub(super) fn join(&mut self, results: &[(BlockId, ValueId)]) -> Flow {
        let &(block, first) = results.first()?;
        if results.len() == 1 {
            self.block = block;
            return Some(first);
        }
        self.block = self.function.add_block();
        self.function[self.block].cold = results.iter().all(|&(block, _)| self.function[block].cold);
        let is_uniform = results.iter().all(|&(_, value)| value == first);
        let ty = results.iter().fold(Type::NEVER, |ty, &(_, value)| ty.union(self.ty(value)));
        for &(block, value) in results {
            self.function[block].terminator =
                Terminator::Jump(Edge { target: self.block, args: if is_uniform { vec![] } else { vec![value] } });
        }
        Some(if is_uniform { first } else { self.function.add_param(self.block, self.function[first].repr, ty) })
    }

    pub(super) fn fork(&mut self, condition: ValueId, is_then_cold: bool, is_else_cold: bool) -> (BlockId, BlockId) {
        let (then, otherwise) = (self.new_block(is_then_cold), self.new_block(is_else_cold));
        self.end(Terminator::Branch { condition, then: edge(then), otherwise: edge(otherwise) });
        (then, otherwise)
    }

    pub(super) fn choose(
        &mut self,
        condition: ValueId,
        is_else_cold: bool,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        if let Op::BoolConst(truth) = self.function[condition].op {
            return if truth { then(self) } else { otherwise(self) };
        }
        let (blocks, mut results) = (self.fork(condition, false, is_else_cold), Vec::new());
        self.arm(blocks.0, &mut results, then);
        self.arm(blocks.1, &mut results, otherwise);
        self.join(&results)
    }

    pub(super) fn call(&mut self, helper: Helper, args: &[ValueId]) -> ValueId {
        self.call_as(helper, None, args)
    }

    /// Passes the VM first.
    pub(super) fn call_vm(&mut self, helper: Helper, args: &[ValueId]) -> ValueId {
        let vm = self.vm_address();
        self.call(helper, &[&[vm], args].concat())
    }

    /// `native` is what a backtrace shows as the callee.
    pub(super) fn call_as(
        &mut self,
        Helper(call): Helper,
        native: Option<&'static Builtin>,
        args: &[ValueId],
    ) -> ValueId {
        if !self.should_catch(call) {
            return self.append_call(call, native, args);
        }
        // Making the exception can run Ruby code, and there is no result to have a type.
        let caught = Call { effects: Effects::Any, failure: Failure::Caught, ty: Type::ANY, ..call };
        let result = self.append_call(caught, native, args);
        self.catch(result, call.ty)
    }

    pub(super) fn append_call(
        &mut self,
        mut call: Call,
        native: Option<&'static Builtin>,
        args: &[ValueId],
    ) -> ValueId {
        let state = match call.failure {
            Failure::Never => None,
            Failure::Declines => Some(self.state_before()),
            Failure::Raises | Failure::RaisesOrInvalidates | Failure::Caught => {
                call.site = Some(self.site_word(native));
                Some(self.state_during_call())
            }
        };
        if call.effects == Effects::Any {
            self.makes_calls = true;
            if matches!(call.target, CallTarget::Helper(_)) {
                self.show_match_home();
            }
        }
        self.function.append(self.block, Op::Call(call), args, state)
    }

    /// Tells built-ins, through the link, where the user's frame keeps `$~`.
    pub(super) fn show_match_home(&mut self) {
        let Some(user) = self.frames.iter().rposition(|frame| !frame.code.is_core) else { return };
        if let Some(level) = self.frames[user].code.match_level {
            let (env, link_address) = (self.env_at(user, level), self.op(Op::Link, &[]));
            self.store(link_address, Field::new(Region::Volatile, link::SPARE, Width::Value(Type::ANY)), env);
        }
    }

    pub(super) fn site_word(&mut self, native: Option<&'static Builtin>) -> Address {
        let frames = self.frames.iter().rev().map(|frame| (frame.code, frame.pc)).collect();
        let site = Box::new(CompiledSite { owner: Gc::value(self.unit), frames, native });
        let word = Address(Link::site_word(&site));
        self.blueprint.sites.push(site);
        word
    }
}
