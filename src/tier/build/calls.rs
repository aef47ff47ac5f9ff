//! Method calls, by each route that a site can take.

use super::arguments::Arguments;
use super::closures::ANY_PROC;
use super::dispatch::Candidate;
use super::emit::{Helper, helper};
use super::instructions::{ANY_ARRAY, ANY_STRING};
use super::variables::IvarSite;
use super::{Builder, Flow, Trust};
use crate::heap::{ClassId, Gc, Header, Kind};
use crate::iseq::{CallFlags, Label};
use crate::object::{Allocator, Assumption, Body, Class, Symbol};
use crate::sym;
use crate::vm::builtin::{ArgumentCount, Builtin, ParameterKind, Place};
use crate::vm::{Code, Missing, Route, Seen, Site, Types};
use rutile_jit::abi::Address;
use rutile_jit::ir::{Effects, Op, Type, ValueId};
use rutile_jit::layout::{MAX_INLINE_CELL, WORD};

/// How many of the names given to `send` get a call of their own.
const MAX_NAMES: usize = 12;

/// The way that always works: the whole instruction, by the runtime.
type General<'a, 'b> = &'a dyn Fn(&mut Builder<'b>) -> Flow;

impl<'b> Builder<'b> {
    pub(super) fn send(&mut self, site: &Site) -> Flow {
        let (operands, argc) = (self.pop_many(site.info.operands() + 1), usize::from(site.info.argc));
        let own_block = match site.info.block {
            Some(child) => self.close_over(self.code().block(self.vm, child)),
            None if site.is_super => self.home_block(),
            None => self.nil(),
        };
        let general = |builder: &mut Self| {
            let fixed = [builder.address_of(site), builder.frame().values.this, own_block];
            let is_core_operator = site.code.is_core && builder.slot().insn.get().is_operator();
            let send = if is_core_operator { helper!(send_core_operator, Any) } else { helper!(send, Any) };
            Some(builder.call_vm(send.buffering(operands.len()), &[&fixed, &operands[..]].concat()))
        };
        let is_unreached = site.targets().all(|target| target.hits.get() == 0) && self.slot().seen.get().is_empty();
        if self.trust() == Trust::None || is_unreached && !self.is_obvious(site, &operands) {
            return self.unless_unreached(is_unreached, general);
        }
        if let Some(result) = self.mixed_arithmetic(site, &operands) {
            return Some(result);
        }
        let block = if site.info.flags.contains(CallFlags::BLOCK_ARGUMENT) {
            self.block_argument(site, operands[argc + 1])
        } else {
            Some(own_block)
        };
        match block.and_then(|block| self.spread(site, &operands[1..=argc], block)) {
            Some(arguments) => self.call_site(site, operands[0], &arguments, &general),
            None => general(self),
        }
    }

    /// An operator on operands whose types are known needs no profile.
    fn is_obvious(&self, site: &Site, operands: &[ValueId]) -> bool {
        let is_number =
            |&operand: &ValueId| self.has_type(operand, Type::FIXNUM) || self.has_type(operand, Type::FLOAT);
        self.slot().insn.get().is_operator() && site.info.argc == 1 && operands.iter().all(is_number)
    }

    fn call_site(&mut self, site: &Site, receiver: ValueId, arguments: &Arguments, general: General<'_, 'b>) -> Flow {
        let candidates = self.candidates(site, receiver);
        if candidates.is_empty() {
            return self.unless_unreached(!site.is_megamorphic.get(), general);
        }
        let is_open = site.targets().count() == Site::MAX_TARGETS || self.trust() <= Trust::Wary;
        let call = |builder: &mut Self, receiver, candidate: &Candidate| {
            builder.call_candidate(site, receiver, candidate, arguments, general)
        };
        self.dispatch(receiver, &candidates, is_open, call, general)
    }

    fn call_candidate(
        &mut self,
        site: &Site,
        receiver: ValueId,
        candidate: &Candidate,
        arguments: &Arguments,
        general: General<'_, 'b>,
    ) -> Flow {
        let name = site.code.method.filter(|_| site.is_super).map_or(site.info.name, |method| method.name);
        self.vm.find_method(candidate.class, name);
        self.weigh_call(candidate.target.map_or(0, |target| target.hits.get()));
        self.assume(Assumption::Method(candidate.class.id, name));
        if let Some(method) = candidate.method.filter(|method| method.is_builtin && self.trust() > Trust::Wary)
            && let Some(flow) = self.intrinsic(method, receiver, candidate, arguments, general)
        {
            return flow;
        }
        if let Some(method) =
            candidate.method.filter(|_| candidate.target.is_some_and(|target| target.is_protected.get()))
        {
            let this = if site.code.iseq.calls.iter().any(|call| call.name == site.info.name) {
                self.frame().values.this
            } else {
                return general(self);
            };
            let is_allowed = self.is_a(this, method.owner);
            self.check(is_allowed, true);
        }
        let route = candidate.route().or_else(|| match candidate.method?.body.get() {
            Body::Native(builtin) => Some(Route::Native(builtin)),
            _ => None,
        });
        let accessor = |name| candidate.target.map(|target| IvarSite { cache: &target.ivar, seen: &target.seen, name });
        match (route, &arguments.positional[..], arguments.keywords.is_empty()) {
            (Some(Route::Exact(code) | Route::Code(code) | Route::Shared(code)), ..) => {
                self.call_code(code, receiver, arguments, general)
            }
            (Some(Route::Native(builtin)), ..) => self.call_native(builtin, receiver, candidate.seen, arguments),
            (Some(Route::Reader(name)), [], true) => self.get_ivar(receiver, accessor(name)?),
            (Some(Route::Writer(name)), &[value], true) => self.set_ivar(receiver, accessor(name)?, value),
            (Some(Route::BlockGiven), [], true) => Some(self.is_block_given()),
            (Some(Route::ProcCall), ..) if self.has_type(receiver, ANY_PROC) => {
                self.call_proc(site, receiver, arguments, None, general)
            }
            (Some(route @ (Route::InstanceExec | Route::InstanceEval)), positional, _)
                if self.ty(arguments.block).overlaps(ANY_PROC) =>
            {
                let positional =
                    if matches!(route, Route::InstanceEval) { vec![receiver] } else { positional.to_vec() };
                let (block, nil) = (self.guard(arguments.block, ANY_PROC), self.nil());
                self.call_proc(
                    site,
                    block,
                    &Arguments { block: nil, positional, ..arguments.clone() },
                    Some(receiver),
                    general,
                )
            }
            (Some(Route::Send { is_public }), [name, rest @ ..], _)
                if !candidate.seen.argument().contains(Types::STRING) =>
            {
                self.send_by_name(
                    site,
                    is_public,
                    receiver,
                    *name,
                    &Arguments { positional: rest.to_vec(), ..arguments.clone() },
                    general,
                )
            }
            (Some(Route::Missing(Missing::Undefined, Some(code))), positional, _) => {
                self.assume(Assumption::Method(candidate.class.id, sym!("method_missing")));
                let positional = [&[self.constant(name)], positional].concat();
                self.call_code(code, receiver, &Arguments { positional, ..arguments.clone() }, general)
            }
            _ => general(self),
        }
    }

    fn call_code(
        &mut self,
        code: Gc<Code>,
        receiver: ValueId,
        arguments: &Arguments,
        general: General<'_, 'b>,
    ) -> Flow {
        match self.bind(code, receiver, arguments) {
            Some(invocation) => self.enter(invocation),
            None => general(self),
        }
    }

    /// `send(name, ...)`: a call for each name that the site has seen.
    fn send_by_name(
        &mut self,
        site: &Site,
        is_public: bool,
        receiver: ValueId,
        name: ValueId,
        arguments: &Arguments,
        general: General<'_, 'b>,
    ) -> Flow {
        let class = self.class_of(receiver);
        let is_relevant = |named: &&Site| {
            named.info.flags.contains(CallFlags::FUNCTION) != is_public
                && named.targets().any(|target| class.is_none_or(|class| class == target.class))
        };
        let mut results = Vec::new();
        let mut relevant: Vec<_> = site.named_sites().filter(is_relevant).collect();
        relevant.sort_by_key(|named| {
            std::cmp::Reverse(named.targets().map(|target| u64::from(target.hits.get())).sum::<u64>())
        });
        let is_open = relevant.len() > MAX_NAMES && self.constant_of(name).is_none() || self.trust() <= Trust::Wary;
        for named in relevant.into_iter().take(if is_open { MAX_NAMES } else { usize::MAX }) {
            let expected = self.constant(named.info.name);
            let condition = self.same(name, expected);
            // A compiled call of a protected method asks who the caller is, and `public_send` must not.
            let is_refused = named.targets().any(|target| target.is_protected.get());
            let call = |builder: &mut Self| {
                if is_refused { general(builder) } else { builder.call_site(named, receiver, arguments, general) }
            };
            match self.function[condition].op {
                Op::BoolConst(true) => return call(self),
                Op::BoolConst(false) => continue,
                _ => {}
            }
            let (then, otherwise) = self.fork(condition, false, false);
            self.arm(then, &mut results, call);
            self.block = otherwise;
        }
        self.arm(self.block, &mut results, |builder| if is_open { general(builder) } else { builder.exit() });
        self.join(&results)
    }

    pub(super) fn invoke_primitive(&mut self, name: Symbol, argc: usize) -> Flow {
        let (positional, nil, seen) = (self.pop_many(argc), self.nil(), self.slot().seen.get());
        let Ok(builtin) = self.vm.primitive(name) else { return self.planned_exit() };
        let arguments = Arguments { positional, keywords: Vec::new(), block: nil };
        // The profile has the first two arguments where a method's has the receiver and the first.
        let general = |builder: &mut Self| builder.call_native(builtin, nil, seen, &arguments);
        self.primitive_intrinsic(name, &arguments.positional, seen, &general)
            .unwrap_or_else(|| self.unless_unreached(seen.is_empty(), general))
    }

    /// Calls a built-in directly. Its declared effects hold if no argument has to be converted.
    pub(super) fn call_native(
        &mut self,
        builtin: &'static Builtin,
        receiver: ValueId,
        seen: Seen,
        arguments: &Arguments,
    ) -> Flow {
        if builtin.uses_frame {
            return self.planned_exit();
        }
        let mut values = arguments.positional.clone();
        let is_primitive = builtin.place == Place::Primitive;
        let profiles = if is_primitive { vec![seen.receiver(), seen.argument()] } else { vec![seen.argument()] };
        let parameters = builtin.signature.parameters.iter().filter_map(|parameter| match *parameter {
            ParameterKind::Required(ty) => Some(ty),
            ParameterKind::Optional(ty) => Some(ty.union(Type::UNDEFINED)),
            _ => None,
        });
        let wanted: Vec<_> = parameters.take(values.len()).collect();
        let is_plausible = |(index, (&value, &ty)): (usize, (&ValueId, &Type))| {
            let fits_profile = profiles.get(index).is_none_or(|&types| type_of(types - Types::OTHER).is_subtype_of(ty));
            self.has_type(value, ty)
                || self.ty(value).overlaps(ty.without(Type::UNDEFINED)) && fits_profile && self.trust() == Trust::Full
        };
        let is_direct = builtin.effects < Effects::Any
            && self.has_type(receiver, builtin.receiver)
            && arguments.keywords.is_empty()
            && values.iter().zip(&wanted).enumerate().all(is_plausible);
        if is_direct {
            values.iter_mut().zip(wanted).for_each(|(value, ty)| *value = self.guard(*value, ty));
        }
        // Taking a long slice marks its source as shared.
        let may_be = |ty| [receiver].iter().chain(&values).any(|&value| self.ty(value).overlaps(ty));
        let effects = match builtin.effects {
            _ if !is_direct => Effects::Any,
            Effects::Allocates if may_be(ANY_ARRAY) => Effects::Leaf,
            Effects::Allocates if may_be(ANY_STRING) => Effects::Buffers,
            effects => effects.max(Effects::Allocates),
        };
        if !arguments.keywords.is_empty() {
            values.push(self.symbol_hash(&arguments.keywords));
        }
        let block = match self.ty(arguments.block) {
            Type::NIL => self.int(0),
            ty if ty.is_subtype_of(ANY_PROC) => arguments.block,
            _ => {
                let (is_nil, zero, bits) =
                    (self.is(arguments.block, Type::NIL), self.int(0), self.op(Op::RawBits, &[arguments.block]));
                self.op(Op::Select, &[is_nil, zero, bits])
            }
        };
        let count = self.int(ArgumentCount::new(values.len(), !arguments.keywords.is_empty()).0 as i64);
        let call = Helper::new(Address(builtin.entry as usize as u64), builtin.label, effects)
            .raising()
            .buffering(values.len())
            .giving(builtin.result);
        let operands = [&[self.vm_address(), receiver, block, count], &values[..]].concat();
        Some(self.call_as(call, (!is_primitive).then_some(builtin), &operands))
    }

    /// `opt_new`. Says whether control may go on to the call of `initialize`.
    pub(super) fn allocate_for_new(&mut self, fallback: Label) -> Option<()> {
        let code = self.code();
        let site = code.site(code.iseq.insns[fallback.index()].call()?);
        let position = self.frame().values.stack.len() - 1 - site.info.operands();
        let class = self.frame().values.stack[position];
        let candidates = self.candidates(site, class);
        let is_direct = |candidate: &Candidate| {
            candidate.target.is_some_and(|target| target.is_class_new()) && candidate.class.attached.get().is_some()
        };
        // Calling `new` is always right.
        if candidates.is_empty() || !candidates.iter().all(is_direct) || self.trust() <= Trust::Wary || self.is_blind {
            self.jump_forward(fallback);
            return None;
        }
        let allocate = |builder: &mut Self, _, candidate: &Candidate| {
            builder.assume(Assumption::Method(candidate.class.id, sym!("new")));
            Some(builder.allocate(candidate.class.attached.get()?.cast()?))
        };
        let instance = self.dispatch(class, &candidates, false, allocate, Self::exit)?;
        self.frame_mut().values.stack[position - 1..=position].fill(instance);
        Some(())
    }

    pub(super) fn allocate(&mut self, class: Class) -> ValueId {
        if class.id == ClassId::ARRAY {
            return self.new_array(&[]);
        }
        let is_plain = matches!(class.allocator.get(), Allocator::Plain) && !class.is_singleton();
        let constant = self.constant(class);
        match is_plain.then(|| class.instance_layout(self.vm)) {
            Some((shape, capacity)) if (capacity + 1) * WORD <= MAX_INLINE_CELL => {
                let slots = vec![self.nil(); capacity];
                self.op(Op::Allocate(Header::new(Kind::Object, class.id).with_shape(shape)), &slots)
            }
            _ => {
                let kind = if is_plain { Some(Kind::Object) } else { class.instance_kind.get() };
                let ty = kind.map_or(Type::ANY, |kind| Type::instance(kind, class.id));
                self.call_vm(
                    helper!(allocate, Allocates).declining().giving(if is_plain || class.id <= ClassId::HASH {
                        ty
                    } else {
                        Type::ANY
                    }),
                    &[constant],
                )
            }
        }
    }
}

/// The values that these kinds stand for.
pub fn type_of(types: Types) -> Type {
    let kinds = [
        (Types::FIXNUM, Type::FIXNUM),
        (Types::FLOAT, Type::FLOAT),
        (Types::BIGNUM, Type::BIGNUM),
        (Types::ARRAY, Type::ARRAY),
        (Types::HASH, Type::HASH),
        (Types::STRING, Type::STRING),
        (Types::SYMBOL, Type::SYMBOL),
        (Types::OTHER, Type::OBJECT.union(Type::FALSY).union(Type::TRUE).union(Type::UNDEFINED)),
    ];
    kinds.into_iter().filter(|&(kind, _)| types.contains(kind)).fold(Type::NEVER, |all, (_, ty)| all.union(ty))
}
