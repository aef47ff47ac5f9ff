//! One bytecode instruction at a time.

use super::emit::helper;
use super::variables::IvarSite;
use super::{Builder, Flow, Trust};
use crate::heap::{ClassId, Kind, Value};
use crate::iseq::{DefinedKind, Insn, Level, LiteralId, MatchKind};
use crate::object::{Assumption, ConstantValue, Range, Symbol};
use crate::sym;
use crate::tier::analysis::local_access;
use crate::vm::{Seen, Types};
use rutile_jit::ir::{Comparison, Effects, Field, IntOp, Op, Type, ValueId};
use rutile_jit::layout::{MAX_INLINE_CELL, WORD, sequence};

pub const ANY_ARRAY: Type = Type::with_kind(Kind::Array);
pub const ANY_HASH: Type = Type::with_kind(Kind::Hash);
pub const ANY_STRING: Type = Type::with_kind(Kind::String);

impl Builder<'_> {
    /// Builds the instruction at the frame's `pc`, and says whether control goes on to the next.
    pub(super) fn instruction(&mut self) -> Option<()> {
        let (slot, code) = (self.slot(), self.code());
        let insn = slot.insn.get();
        let ivar_site = |name| IvarSite { cache: slot.ivar(), seen: &slot.seen, name };
        let result = match insn {
            Insn::Nop => return Some(()),
            Insn::GetLocal0 { .. }
            | Insn::GetLocal1 { .. }
            | Insn::GetLocal { .. }
            | Insn::SetLocal0 { .. }
            | Insn::SetLocal1 { .. }
            | Insn::SetLocal { .. } => {
                let (local, level, writes) = local_access(insn)?;
                if writes {
                    let value = self.pop();
                    self.set_local(local, level, value);
                    return Some(());
                }
                self.get_local(local, level)
            }
            Insn::GetInstanceVariable { name } => self.get_ivar(self.frame().values.this, ivar_site(name))?,
            Insn::SetInstanceVariable { name } => {
                let value = self.pop();
                return self.set_ivar(self.frame().values.this, ivar_site(name), value).map(drop);
            }
            Insn::GetGlobal { name } if let Some((cell, field)) = self.plain_global(name) => self.load(cell, field),
            Insn::SetGlobal { name } if let Some((cell, field)) = self.plain_global(name) => {
                let value = self.pop();
                self.store(cell, field, value);
                return Some(());
            }
            Insn::OptGetConstantPath { path } if let Some(value) = self.constant_path(path) => value,

            Insn::GetConstant { name } if let Some(value) = self.scoped_constant(self.peek(0), name) => {
                self.pop();
                value
            }

            Insn::PutNil => self.nil(),
            Insn::PutSelf => self.frame().values.this,
            Insn::PutZero => self.constant(Value::fixnum(0)),
            Insn::PutOne => self.constant(Value::fixnum(1)),
            Insn::PutConstantBase => self.constant(code.cref.constant_base()),
            Insn::PutObject { literal } => self.literal(literal).map(|value| self.constant(value))?,
            Insn::PutString { literal } | Insn::PutChilledString { literal } => {
                self.string_literal(literal, matches!(insn, Insn::PutChilledString { .. }))?
            }
            Insn::DupArray { literal } | Insn::DupHash { literal } => self.collection_literal(literal)?,
            Insn::PutLambda { body } => self.close_over(code.lambda(self.vm, body)),
            Insn::Once { body } if let Some(value) = self.vm.once_result(code, body) => self.constant(value),
            Insn::ObjToString { .. } => self.object_to_string()?,
            Insn::ConcatStrings { count } => {
                let operands = [vec![self.int(count.into())], self.pop_many(count as usize)].concat();
                self.call_vm(
                    helper!(concat_strings, Allocates).raising().buffering(count as usize).giving(Type::STRING),
                    &operands,
                )
            }
            Insn::NewArray { count } => {
                let elements = self.pop_many(count as usize);
                self.new_array(&elements)
            }
            Insn::NewHash { count } if let Some(hash) = self.new_hash(count as usize) => hash,
            Insn::NewRange { exclusive } if let Some(range) = self.new_range(exclusive) => range,
            Insn::SplatArray { copy } if let Some(array) = self.splat_array(copy) => array,
            Insn::ConcatToArray if let Some(array) = self.concat_to_array() => array,
            Insn::PushToArray { count } if count <= 4 => {
                let (elements, array) = (self.pop_many(count as usize), self.pop());
                let array = self.guard(array, ANY_ARRAY);
                elements.into_iter().for_each(|element| self.push_element(array, element));
                array
            }
            Insn::ExpandArray { rest, lead, post } => return self.expand_array(lead.into(), rest, post.into()),
            Insn::OptNewArraySend { method, count } if let Some(extreme) = self.extreme(method, count as usize) => {
                extreme
            }

            Insn::Pop
            | Insn::Dup
            | Insn::DupN { .. }
            | Insn::Swap
            | Insn::OptReverse { .. }
            | Insn::TopN { .. }
            | Insn::SetN { .. }
            | Insn::AdjustStack { .. } => {
                let effect = insn.stack_effect(&code.iseq);
                let stack = &mut self.frame_mut().values.stack;
                let start = stack.len() - effect.pops;
                match insn {
                    Insn::Dup | Insn::DupN { .. } => stack.extend_from_within(start..),
                    Insn::Swap | Insn::OptReverse { .. } => stack[start..].reverse(),
                    Insn::TopN { .. } => stack.push(stack[start]),
                    Insn::SetN { .. } => stack[start] = stack[stack.len() - 1],
                    _ => stack.truncate(start),
                }
                return Some(());
            }

            Insn::Defined { kind: DefinedKind::Yield, .. } => {
                self.pop();
                self.is_block_given()
            }
            Insn::Defined { kind: DefinedKind::InstanceVariable, name } => {
                self.pop();
                self.is_ivar_defined(self.frame().values.this, ivar_site(name))?
            }
            Insn::Defined { kind: DefinedKind::Constant, name } => {
                self.pop();
                self.vm.watch_constant(name);
                self.assume(Assumption::Constant(name));
                match self.vm.quiet_lexical_constant(code.cref, name).map(|constant| constant.value) {
                    Some(ConstantValue::Autoload(_)) => {
                        let nil = self.nil();
                        self.perform_with(Effects::Any, &[nil])
                    }
                    found => self.constant(found.is_some()),
                }
            }
            Insn::CheckMatch { kind: MatchKind::Rescue, splat: false } if let Some(answer) = self.rescue_match() => {
                answer
            }
            Insn::RestoreError => {
                let previous = self.pop();
                self.restore_error(previous);
                return Some(());
            }
            Insn::CheckKeyword { bit } => {
                let missing = self.get_local(code.iseq.params.missing_keywords()?, Level(0));
                match self.fixnum_of(missing) {
                    Some(missing) => self.constant(missing >> bit & 1 == 0),
                    None => {
                        let missing = self.unbox_int(missing);
                        let masked = self.int_op(IntOp::And, missing, 1 << bit);
                        let is_given = self.compare_int(masked, Comparison::Equal, 0);
                        self.box_bool(is_given)
                    }
                }
            }
            Insn::DefineClass { .. }
            | Insn::DefineMethod { .. }
            | Insn::DefineSingletonMethod { .. }
            | Insn::Once { .. } => self.planned_exit()?,

            Insn::OptNot { .. } | Insn::OptNilP { .. } if let Some(answer) = self.universal_predicate(insn) => answer,
            Insn::Send { call }
            | Insn::OptSendWithoutBlock { call }
            | Insn::OptPlus { call }
            | Insn::OptMinus { call }
            | Insn::OptMult { call }
            | Insn::OptDiv { call }
            | Insn::OptMod { call }
            | Insn::OptEq { call }
            | Insn::OptNeq { call }
            | Insn::OptLt { call }
            | Insn::OptLe { call }
            | Insn::OptGt { call }
            | Insn::OptGe { call }
            | Insn::OptLtLt { call }
            | Insn::OptAnd { call }
            | Insn::OptOr { call }
            | Insn::OptAref { call }
            | Insn::OptAset { call }
            | Insn::OptLength { call }
            | Insn::OptSize { call }
            | Insn::OptEmptyP { call }
            | Insn::OptNot { call }
            | Insn::OptNilP { call } => self.send(code.site(call))?,
            Insn::InvokeSuper { call } => self.send(code.super_site(call))?,
            Insn::InvokeBlock { call } => self.invoke_block(code.site(call))?,
            Insn::InvokeBuiltin { argc, name } => self.invoke_primitive(name, argc.into())?,
            Insn::OptNew { fallback } => return self.allocate_for_new(fallback),

            Insn::Leave => {
                let (value, block) = (self.pop(), self.block);
                self.frame_mut().returns.push((block, value));
                return None;
            }
            Insn::Throw { kind } => {
                self.throw(kind);
                return None;
            }
            Insn::Jump { target } => {
                self.jump(target);
                return None;
            }
            Insn::BranchIf { target } | Insn::BranchUnless { target } => {
                let (value, jumps_if) = (self.pop(), matches!(insn, Insn::BranchIf { .. }));
                let truthy = self.truthy(value);
                let condition = if jumps_if { truthy } else { self.not(truthy) };
                return self
                    .branch(condition, target, |builder, is_taken| builder.learn_truth(value, is_taken == jumps_if));
            }
            Insn::BranchNil { target } => {
                let value = self.pop();
                let condition = self.is(value, Type::NIL);
                return self.branch(condition, target, |builder, is_nil| builder.learn(value, Type::NIL, is_nil));
            }
            Insn::OptCaseDispatch { table } => return self.case_dispatch(table),

            Insn::GetGlobal { .. }
            | Insn::SetGlobal { .. }
            | Insn::OptGetConstantPath { .. }
            | Insn::GetSpecial { .. }
            | Insn::GetConstant { .. }
            | Insn::SetConstant { .. }
            | Insn::NewHash { .. }
            | Insn::NewRange { .. }
            | Insn::SplatArray { .. }
            | Insn::ConcatToArray
            | Insn::OptNewArraySend { .. }
            | Insn::Defined { .. }
            | Insn::CheckMatch { .. } => return self.perform(Effects::Any),
            Insn::GetClassVariable { .. } | Insn::SetClassVariable { .. } | Insn::PushToArray { .. } => {
                return self.perform(Effects::Leaf);
            }
        };
        self.push(result);
        Some(())
    }

    /// Has the runtime carry out the instruction.
    fn perform(&mut self, effects: Effects) -> Option<()> {
        let (slot, code) = (self.slot(), self.code());
        let effect = slot.insn.get().stack_effect(&code.iseq);
        let operands = self.pop_many(effect.pops);
        let result = self.perform_with(effects, &operands);
        if effect.pushes == 1 {
            self.push(result);
        }
        Some(())
    }

    pub(super) fn perform_with(&mut self, effects: Effects, operands: &[ValueId]) -> ValueId {
        let fixed = [
            self.constant(self.code()),
            self.address_of(self.slot()),
            self.frame().values.this,
            self.int(operands.len() as i64),
        ];
        let mut perform = helper!(perform, Any).with_effects(effects).buffering(operands.len());
        perform.0.name = self.slot().insn.get().name();
        self.call_vm(perform, &[&fixed, operands].concat())
    }

    /// Notes that a value has, or has not, a type.
    fn learn(&mut self, value: ValueId, ty: Type, has_it: bool) {
        let known = self.ty(value);
        let better = if has_it { known.intersection(ty) } else { known.without(ty) };
        if better != known && better != Type::NEVER {
            self.refine(value, better);
        }
    }

    fn learn_truth(&mut self, value: ValueId, is_truthy: bool) {
        let boxed = &self.function[value];
        if boxed.op != Op::BoxBool {
            // Ruling out `nil` and `false` alone tells later guards nothing.
            if self.ty(value) != Type::ANY || !is_truthy {
                self.learn(value, Type::FALSY, !is_truthy);
            }
            return;
        }
        let test = &self.function[boxed.args[0]];
        if let (Op::Is(ty), &[subject]) = (test.op, &test.args[..]) {
            self.learn(subject, ty, is_truthy);
        }
    }

    /// A literal whose object the interpreter has still to make is left to it.
    fn literal(&mut self, literal: LiteralId) -> Option<Value> {
        self.vm.quiet_literal(self.code().script, literal).or_else(|| self.exit().and(None))
    }

    fn string_literal(&mut self, literal: LiteralId, is_chilled: bool) -> Flow {
        let literal = self.literal(literal).map(|literal| self.constant(literal))?;
        let next = self
            .code()
            .slots
            .get(self.frame().pc.index() + 1)
            .map(|next| (next.insn.get(), next.seen.get().receiver()));
        // A String that is only read by the operator that follows needs no copy.
        let is_only_read = match next {
            Some(
                (Insn::OptEq { call } | Insn::OptNeq { call }, Types::STRING) | (Insn::OptAref { call }, Types::HASH),
            ) => self.code().site(call).targets().next().is_none(),
            Some((Insn::ConcatStrings { .. }, _)) => true,
            _ => false,
        };
        if is_only_read {
            return Some(literal);
        }
        let is_chilled = self.int(is_chilled.into());
        Some(self.call_vm(helper!(copy_string, Allocates).giving(Type::STRING), &[literal, is_chilled]))
    }

    fn collection_literal(&mut self, literal: LiteralId) -> Flow {
        let literal = self.literal(literal)?;
        if let Some(array) = literal.cast::<crate::object::Array>().filter(|array| array.len() <= 8) {
            let elements: Vec<_> = array.iter().map(|element| self.constant(element)).collect();
            return Some(self.new_array(&elements));
        }
        let (ty, literal) =
            (if literal.kind() == Some(Kind::Array) { Type::ARRAY } else { Type::HASH }, self.constant(literal));
        Some(self.call_vm(helper!(copy_literal, Allocates).giving(ty), &[literal]))
    }

    pub(super) fn new_array(&mut self, elements: &[ValueId]) -> ValueId {
        if sequence::EMBEDDED + elements.len() * WORD <= MAX_INLINE_CELL {
            return self.op(Op::NewArray, elements);
        }
        let count = self.int(elements.len() as i64);
        self.call_vm(
            helper!(new_array, Allocates).buffering(elements.len()).giving(Type::ARRAY),
            &[&[count], elements].concat(),
        )
    }

    /// A literal whose keys are different Symbols.
    fn new_hash(&mut self, count: usize) -> Option<ValueId> {
        let stack = &self.frame().values.stack;
        let operands = &stack[stack.len() - count..];
        let pairs = operands.as_chunks().0.iter();
        let pairs = pairs.map(|&[key, value]| Some((self.constant_of(key)?.cast::<Symbol>()?, value)));
        let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
        if pairs.len() > 32
            || pairs
                .iter()
                .enumerate()
                .any(|(index, (key, _))| pairs[..index].iter().any(|(earlier, _)| earlier == key))
        {
            return None;
        }
        self.pop_many(count);
        Some(self.symbol_hash(&pairs))
    }

    pub(super) fn symbol_hash(&mut self, pairs: &[(Symbol, ValueId)]) -> ValueId {
        let mut operands = vec![self.int(pairs.len() as i64)];
        pairs.iter().for_each(|&(key, value)| operands.extend([self.constant(key), value]));
        self.call_vm(helper!(new_symbol_hash, Allocates).buffering(pairs.len() * 2).giving(Type::HASH), &operands)
    }

    /// Whether an operand has always been of one kind, or is sure to be.
    pub(super) fn expects(&self, value: ValueId, seen: Types, types: Types, ty: Type) -> bool {
        self.has_type(value, ty) || seen == types && self.trust() > Trust::Wary && self.ty(value).overlaps(ty)
    }

    pub(super) fn peek(&self, depth: usize) -> ValueId {
        let stack = &self.frame().values.stack;
        stack[stack.len() - 1 - depth]
    }

    fn new_range(&mut self, exclusive: bool) -> Option<ValueId> {
        let seen = self.slot().seen.get();
        let is_plain =
            |value, seen| self.has_type(value, Type::NIL) || self.expects(value, seen, Types::FIXNUM, Type::FIXNUM);
        if !is_plain(self.peek(1), seen.receiver()) || !is_plain(self.peek(0), seen.argument()) {
            return None;
        }
        let mut words = self.pop_many(2);
        words
            .iter_mut()
            .for_each(|end| *end = if self.has_type(*end, Type::NIL) { *end } else { self.guard(*end, Type::FIXNUM) });
        words.push(self.constant(exclusive));
        Some(self.op(Op::Allocate(Range::HEADER), &words))
    }

    /// How many elements an Array that this unit made started with.
    pub(super) fn made_length(&self, array: ValueId) -> Option<usize> {
        let inst = &self.function[self.origin(array)];
        (inst.op == Op::NewArray && self.trust() == Trust::Full).then_some(inst.args.len())
    }

    /// The elements of an Array that is expected to have this many.
    pub(super) fn elements(&mut self, array: ValueId, comparison: Comparison, count: usize) -> Vec<ValueId> {
        let array = self.guard(array, ANY_ARRAY);
        let length = self.load(array, Field::LENGTH);
        self.check_int(length, comparison, count as i64);
        let array = self.op(Op::Refine(ANY_ARRAY), &[array]);
        (0..count as i64)
            .map(|index| self.int(index))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|index| self.op(Op::LoadElement, &[array, index]))
            .collect()
    }

    fn splat_array(&mut self, copy: bool) -> Option<ValueId> {
        if !self.expects(self.peek(0), self.slot().seen.get().receiver(), Types::ARRAY, ANY_ARRAY) {
            return None;
        }
        let array = self.pop();
        let array = self.guard(array, ANY_ARRAY);
        Some(match (copy, self.made_length(array)) {
            (false, _) => array,
            (true, Some(count)) => {
                let elements = self.elements(array, Comparison::Equal, count);
                self.new_array(&elements)
            }
            (true, None) => self.call_vm(helper!(copy_literal, Allocates).giving(Type::ARRAY), &[array]),
        })
    }

    fn concat_to_array(&mut self) -> Option<ValueId> {
        let count = self.made_length(self.peek(0))?;
        let (more, array) = (self.pop(), self.pop());
        let array = self.guard(array, ANY_ARRAY);
        self.elements(more, Comparison::Equal, count).into_iter().for_each(|element| self.push_element(array, element));
        Some(array)
    }

    fn expand_array(&mut self, lead: usize, has_rest: bool, post: usize) -> Option<()> {
        let (value, seen) = (self.pop(), self.slot().seen.get());
        let is_array = self.expects(value, seen.receiver(), Types::ARRAY, ANY_ARRAY);
        let array = match is_array {
            true => self.guard(value, ANY_ARRAY),
            // An exit after this call has the interpreter take the Array apart.
            false => self.unless_unreached(seen.is_empty(), |builder| {
                let is_array = builder.is(value, ANY_ARRAY);
                let convert =
                    |builder: &mut Self| Some(builder.call_vm(helper!(to_array, Any).giving(ANY_ARRAY), &[value]));
                builder.choose(is_array, false, |builder| Some(builder.op(Op::Refine(ANY_ARRAY), &[value])), convert)
            })?,
        };
        let is_long_enough = is_array && !seen.contains(Seen::OUT_OF_BOUNDS) && self.trust() > Trust::Wary;
        let mut targets = self.leading_elements(array, lead, is_long_enough)?;
        if has_rest {
            let operands = [array, self.int(lead as i64), self.int(post as i64)];
            targets.push(self.call_vm(helper!(array_middle, Allocates).giving(Type::ARRAY), &operands));
        }
        let length = self.load(array, Field::LENGTH);
        let start = self.int_op(IntOp::Sub, length, post as i64);
        let start = self.int_op(IntOp::Max, start, lead as i64);
        for offset in 0..post {
            let index = self.int_op(IntOp::Add, start, offset as i64);
            targets.push(self.element_or_nil(array, index)?);
        }
        targets.into_iter().rev().for_each(|target| self.push(target));
        Some(())
    }

    /// The first elements of an Array, and `nil` for any that it lacks.
    pub(super) fn leading_elements(
        &mut self,
        array: ValueId,
        count: usize,
        is_long_enough: bool,
    ) -> Option<Vec<ValueId>> {
        if is_long_enough {
            return Some(self.elements(array, Comparison::GreaterOrEqual, count));
        }
        (0..count as i64)
            .map(|index| self.int(index))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|index| self.element_or_nil(array, index))
            .collect()
    }

    fn object_to_string(&mut self) -> Flow {
        let (value, seen) = (self.pop(), self.slot().seen.get().receiver());
        let kinds = [
            (Types::STRING, ANY_STRING, None),
            (Types::FIXNUM, Type::FIXNUM, Some(ClassId::INTEGER)),
            (Types::SYMBOL, Type::SYMBOL, Some(ClassId::SYMBOL)),
        ];
        let (mut direct_types, mut direct) = (Types::empty(), Type::NEVER);
        for (types, ty, class) in kinds {
            if (seen.contains(types) || self.has_type(value, ty))
                && class.is_none_or(|class| self.relies_on(class, sym!("to_s")))
            {
                (direct_types, direct) = (direct_types | types, direct.union(ty));
            }
        }
        if direct != Type::NEVER && self.expects(value, seen, direct_types, direct) {
            return Some(self.guard(value, direct));
        }
        self.unless_unreached(seen.is_empty(), |builder| Some(builder.perform_with(Effects::Any, &[value])))
    }

    /// `!` and `nil?`, while every object answers them alike.
    fn universal_predicate(&mut self, insn: Insn) -> Option<ValueId> {
        let is_not = matches!(insn, Insn::OptNot { .. });
        let (name, is_overridden) = if is_not {
            (sym!("!"), self.vm.overrides_not.get())
        } else {
            (sym!("nil?"), self.vm.overrides_nil_p.get())
        };
        if is_overridden {
            return None;
        }
        self.assume(Assumption::Method(ClassId::HIDDEN, name));
        let value = self.pop();
        let answer = if is_not { self.truthy(value) } else { self.is(value, Type::NIL) };
        let answer = if is_not { self.not(answer) } else { answer };
        Some(self.box_bool(answer))
    }

    pub(super) fn is_block_given(&mut self) -> ValueId {
        let block = self.home_block();
        let is_given = self.is(block, Type::with_kind(Kind::Proc));
        self.box_bool(is_given)
    }
}
