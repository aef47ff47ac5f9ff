//! Instructions that are too long, or run too seldom, for the instruction loop.

use super::operators;
use super::stack::Stack;
use crate::heap::{Gc, Value};
use crate::iseq::{DefinedKind, Insn};
use crate::object::{Array, Symbol, Visibility};
use crate::sym;
use crate::vm::{Code, Error, Frame, Lookup, Result, Seen, Slot, Types, Vm};

#[inline(never)]
pub(super) fn step(vm: &mut Vm, frame: &mut Frame, slot: &Slot, mut stack: Stack) -> Result<Stack> {
    let insn = frame.code.insn_in(slot);
    let effect = insn.stack_effect(&frame.code.iseq);
    let operands = &*stack.take(effect.pops);
    let result = match insn {
        Insn::RestoreError => std::mem::replace(&mut vm.error_info, operands[0]),
        Insn::CheckKeyword { bit } => {
            let local = frame.code.iseq.params.missing_keywords().unwrap_or_default();
            // SAFETY: code that checks a keyword has this local.
            let missing = unsafe { *frame.locals.add(local.index()) };
            (missing.as_fixnum().unwrap_or(0) >> bit & 1 == 0).into()
        }
        Insn::DefineClass { kind, scoped, has_superclass, body } => {
            let superclass = has_superclass.then_some(operands[1]);
            vm.run_class_body(frame, kind, body, operands[0], scoped, superclass)?
        }
        Insn::DefineMethod { body } => vm.run_def(frame, body, None).map(|()| Value::NIL)?,
        Insn::DefineSingletonMethod { body } => vm.run_def(frame, body, Some(operands[0])).map(|()| Value::NIL)?,
        Insn::Once { body } => vm.run_once(frame, body)?,
        _ => vm.perform(frame.code, slot, frame.this, operands)?,
    };
    if effect.pushes == 1 {
        stack.push(result);
    }
    Ok(stack)
}

impl Vm {
    /// Carries out an instruction that needs nothing of its frame but `self`. Compiled code calls this too.
    pub(crate) fn perform(&mut self, code: Gc<Code>, slot: &Slot, this: Value, operands: &[Value]) -> Result<Value> {
        let array_at = |vm: &mut Vm, index: usize| vm.convert::<Array>(operands[index]);
        let note_first = || slot.note(Seen::operands(Types::of(operands[0]), Types::empty()));
        Ok(match code.insn_in(slot) {
            Insn::GetClassVariable { name } => self.read_class_variable(code, slot, name)?,
            Insn::SetClassVariable { name } => {
                self.write_class_variable(code, slot, name, operands[0])?;
                Value::NIL
            }
            Insn::GetGlobal { name } => self.global_entry(name).read_in_code(self, name)?,
            Insn::SetGlobal { name } => self.set_global(name, operands[0]).map(|()| Value::NIL)?,
            Insn::GetSpecial { group } => match self.last_match().non_nil() {
                Some(data) => self.call(data, sym!("[]"), &[Value::fixnum(group.into())])?,
                None => Value::NIL,
            },
            Insn::OptGetConstantPath { path } => self.constant_path(code, slot, path)?,
            Insn::GetConstant { name } => self.cached_scoped_constant(code, slot, operands[0], name)?,
            Insn::SetConstant { name } => {
                let scope = self.constant_scope(operands[1])?;
                self.set_constant(scope, name, operands[0]).map(|()| Value::NIL)?
            }
            Insn::PutConstantBase => code.cref.constant_base().value(),
            Insn::ObjToString { call } => operators::object_to_string(self, code.site(call), slot, operands[0])?,
            Insn::ConcatStrings { .. } => operators::concat_strings(self, operands)?,
            Insn::NewArray { .. } => self.array(operands).value(),
            Insn::NewHash { .. } => operators::new_hash(self, operands)?,
            Insn::NewRange { exclusive } => {
                slot.note(Seen::operands(Types::of(operands[0]), Types::of(operands[1])));
                operators::new_range(self, operands[0], operands[1], exclusive)?
            }
            Insn::SplatArray { copy } => {
                note_first();
                let array = operators::splat(self, operands[0])?;
                if copy { array.copy(self) } else { array }.value()
            }
            Insn::ConcatToArray => {
                let (array, more) = (array_at(self, 0)?, operators::splat(self, operands[1])?);
                array.extend(self, more.as_slice(self));
                array.value()
            }
            Insn::PushToArray { .. } => {
                array_at(self, 0)?.extend(self, &operands[1..]);
                operands[0]
            }
            Insn::CheckMatch { kind, splat: false } => {
                operators::check_match(self, kind, operands[0], operands[1])?.into()
            }
            Insn::CheckMatch { kind, splat: true } => {
                let mut verdicts =
                    array_at(self, 1)?.iter().map(|pattern| operators::check_match(self, kind, operands[0], pattern));
                verdicts.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false))?.into()
            }
            Insn::OptNewArraySend { method, .. } => operators::extreme(self, slot, method, operands)?,
            Insn::Defined { kind: DefinedKind::InstanceVariable, name } => {
                // Reading it fills the profile.
                let value = crate::vm::IvarCache::get(slot.ivar(), &slot.seen, self, this, name);
                (!value.is_nil() || self.ivar(this, name).is_some()).into()
            }
            Insn::Defined { kind, name } => self.is_defined(code, this, kind, name, operands[0])?.into(),
            insn => return Err(Error::not_implemented(format!("{} needs its frame", insn.name()))),
        })
    }

    fn is_defined(
        &mut self,
        code: Gc<Code>,
        this: Value,
        kind: DefinedKind,
        name: Symbol,
        operand: Value,
    ) -> Result<bool> {
        Ok(match kind {
            DefinedKind::ClassVariable => {
                let base = self.class_variable_base(code.cref).unwrap_or_else(|_| self.object_class());
                self.class_variable_owner(base, name).is_some()
            }
            DefinedKind::Global => self.is_global_defined(name)?,
            DefinedKind::Constant => self.is_lexical_constant_defined(code.cref, name)?,
            DefinedKind::ScopedConstant => match operand.cast() {
                Some(scope) => self.is_constant_defined(scope, name, Lookup::SCOPED)?,
                None => false,
            },
            DefinedKind::Method => match self.find_method(self.dispatch_class(operand), name) {
                Some(method) if method.visibility == Visibility::Protected => self.is_a(this, method.owner.real()),
                Some(method) => method.visibility == Visibility::Public,
                None => self.responds_by_default(operand, name, false)?,
            },
            DefinedKind::Function => self.responds_by_default(this, name, true)?,
            DefinedKind::Super => {
                matches!(self.super_method(code, self.dispatch_class(this), Default::default()), Ok(Some(_)))
            }
            DefinedKind::Yield | DefinedKind::InstanceVariable => false,
        })
    }
}
