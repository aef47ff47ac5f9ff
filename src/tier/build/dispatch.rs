//! Telling a call's receivers apart by class.

use super::emit::edge;
use super::{Builder, Flow, Trust};
use crate::heap::{ClassId, Gc, Kind};
use crate::object::{Class, Method};
use crate::vm::{Route, Seen, Site, Target, Types};
use rutile_jit::ir::{BlockId, Comparison, Field, Op, Terminator, Type, ValueId};

/// More arms than this are told apart by a jump table.
const MAX_CHAIN: usize = 3;
/// An arm with less than this share of the calls is cold.
const COLD_DIVISOR: u64 = 40;

/// What a site does for one class of receiver.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub class: Class,
    /// `None` for an operator that has only taken its fast path.
    pub target: Option<&'a Target>,
    pub method: Option<Gc<Method>>,
    pub seen: Seen,
    pub hits: u64,
}

impl Candidate<'_> {
    pub fn route(&self) -> Option<Route> {
        self.target.map(|target| target.route.get())
    }
}

const FAST_CLASSES: [(Types, ClassId); 6] = [
    (Types::FIXNUM, ClassId::INTEGER),
    (Types::FLOAT, ClassId::FLOAT),
    (Types::ARRAY, ClassId::ARRAY),
    (Types::HASH, ClassId::HASH),
    (Types::STRING, ClassId::STRING),
    (Types::SYMBOL, ClassId::SYMBOL),
];

impl Builder<'_> {
    /// The classes that the receiver is known to be in, or has been seen in, the most frequent first.
    pub(super) fn candidates<'a>(&mut self, site: &'a Site, receiver: ValueId) -> Vec<Candidate<'a>> {
        let slot = self.slot();
        let fast = if slot.insn.get().is_operator() { slot.seen.get() } else { Seen::empty() };
        let is_fast =
            |class: Class| FAST_CLASSES.iter().any(|&(types, id)| id == class.id && fast.receiver().contains(types));
        let mut classes: Vec<_> = self.class_of(receiver).into_iter().collect();
        let is_known = !classes.is_empty();
        if !is_known {
            classes.extend(FAST_CLASSES.iter().map(|&(_, id)| self.vm.class(id)).filter(|&class| is_fast(class)));
            classes.extend(site.targets().map(|target| target.class).filter(|&class| !is_fast(class)));
            classes.retain(|&class| self.ty(receiver).overlaps(Self::broad_type(class)));
        }
        let mut candidates = Vec::new();
        for class in classes {
            let has_target = site.targets().any(|target| target.class == class);
            let target =
                if has_target || !is_fast(class) { site.target(self.vm, class.id).ok().flatten() } else { None };
            let is_original = site.code.is_core && slot.insn.get().is_operator() && class.id <= ClassId::ARRAY;
            let original = is_original.then(|| self.vm.original_method(class.id, site.info.name)).flatten();
            let method = original.or_else(|| {
                target.map_or_else(|| self.vm.find_method(class, site.info.name), |target| target.method.get())
            });
            let seen = target.map_or(Seen::empty(), |target| target.seen.get())
                | if is_fast(class) { fast } else { Seen::empty() };
            let hits = if is_fast(class) { u32::MAX } else { target.map_or(0, |target| target.hits.get()) }.into();
            if (target.is_some() || is_fast(class)) && (hits > 0 || is_known) {
                candidates.push(Candidate { class, target: target.filter(|_| original.is_none()), method, seen, hits });
            }
        }
        candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.hits));
        candidates
    }

    /// A type that holds the direct instances of a class, and takes nothing for granted.
    fn broad_type(class: Class) -> Type {
        match class.id {
            ClassId::NIL => Type::NIL,
            ClassId::FALSE => Type::FALSE,
            ClassId::TRUE => Type::TRUE,
            ClassId::INTEGER => Type::INTEGER,
            ClassId::FLOAT => Type::FLOAT,
            ClassId::SYMBOL => Type::SYMBOL,
            ClassId::STRING => Type::with_kind(Kind::String),
            ClassId::ARRAY => Type::with_kind(Kind::Array),
            ClassId::HASH => Type::with_kind(Kind::Hash),
            _ => class.instance_kind.get().map_or(Type::OBJECT, Type::with_kind),
        }
    }

    /// The type that proves a value to be one of the candidate's receivers, if there is such a type.
    fn exact_type(&mut self, candidate: &Candidate, receiver: ValueId) -> Option<Type> {
        let (class, broad) = (candidate.class, Self::broad_type(candidate.class));
        let is_small = !candidate.seen.receiver().contains(Types::BIGNUM) && self.ty(receiver).overlaps(Type::FIXNUM);
        let trusts_small =
            if candidate.seen.is_empty() { self.trust() == Trust::Full } else { self.trust() > Trust::Wary };
        match class.id {
            ClassId::INTEGER if is_small && trusts_small => Some(Type::FIXNUM),
            id if id <= ClassId::SYMBOL => Some(broad),
            id => broad.kind().filter(|_| self.is_stable(class)).map(|kind| Type::instance(kind, id)),
        }
    }

    /// What a receiver becomes in the arm of its class.
    fn narrowed(&mut self, receiver: ValueId, candidate: &Candidate) -> ValueId {
        match candidate.class.attached.get() {
            Some(only) if only.kind() != Some(Kind::Class) => {
                let constant = self.constant(only);
                return self.improve(receiver, constant);
            }
            // A class shares its metaclass with the singleton classes of its instances.
            Some(class) if self.trust() > Trust::Wary => return self.guard_same(receiver, class),
            _ => {}
        }
        let ty = self.exact_type(candidate, receiver).unwrap_or(Self::broad_type(candidate.class));
        self.refine(receiver, ty)
    }

    /// Builds `call` for each candidate. Other receivers go to `general` if they are to be expected, and else exit.
    pub(super) fn dispatch(
        &mut self,
        receiver: ValueId,
        candidates: &[Candidate],
        is_open: bool,
        mut call: impl FnMut(&mut Self, ValueId, &Candidate) -> Flow,
        general: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        candidates.iter().for_each(|candidate| self.blueprint.constants.push(candidate.class.value()));
        if let [only] = candidates {
            let is_known = self.class_of(receiver).is_some();
            let exact = self.exact_type(only, receiver).filter(|_| !is_open || is_known && self.trust() > Trust::Wary);
            match (only.class.attached.get(), exact) {
                (Some(object), _) if !is_open || is_known => {
                    let receiver = self.guard_same(receiver, object);
                    return call(self, receiver, only);
                }
                (None, Some(ty)) => {
                    let receiver = self.guard(receiver, ty);
                    return call(self, receiver, only);
                }
                _ if is_known => return call(self, receiver, only),
                (None, None) if !is_open && only.class.id > ClassId::SYMBOL => {
                    let receiver = self.guard(receiver, Self::broad_type(only.class));
                    let class = self.load(receiver, Field::CLASS);
                    self.check_int(class, Comparison::Equal, only.class.id.0.into());
                    return call(self, receiver, only);
                }
                _ => {}
            }
        }
        self.state_before();
        let total: u64 = candidates.iter().map(|candidate| candidate.hits).filter(|&hits| hits < u32::MAX.into()).sum();
        let is_rare = |candidate: &Candidate| candidate.hits * COLD_DIVISOR < total;
        let mut arms: Vec<(BlockId, &Candidate)> = Vec::new();
        let mut by_id = Vec::new();
        let objects = candidates.iter().filter(|candidate| candidate.class.id > ClassId::SYMBOL).count();
        for candidate in candidates {
            let by_type = candidate.class.id <= ClassId::SYMBOL || objects <= MAX_CHAIN;
            let Some(ty) = self.exact_type(candidate, receiver).filter(|_| by_type) else {
                by_id.push(candidate);
                continue;
            };
            let condition = self.op(Op::Is(ty), &[receiver]);
            let (then, otherwise) = self.fork(condition, is_rare(candidate), false);
            arms.push((then, candidate));
            self.block = otherwise;
        }
        let other = self.new_block(!is_open || self.trust() < Trust::Full);
        if by_id.is_empty() {
            self.end(Terminator::Jump(edge(other)));
        } else {
            let (condition, object) = (self.op(Op::Is(Type::OBJECT), &[receiver]), self.new_block(false));
            self.end(Terminator::Branch { condition, then: edge(object), otherwise: edge(other) });
            self.block = object;
            let object = self.op(Op::Refine(Type::OBJECT), &[receiver]);
            let (value, first) = (self.load(object, Field::CLASS), arms.len());
            arms.extend(by_id.into_iter().map(|candidate| (self.new_block(is_rare(candidate)), candidate)));
            match arms[first..] {
                [(then, only)] => {
                    let condition = self.compare_int(value, Comparison::Equal, only.class.id.0.into());
                    self.end(Terminator::Branch { condition, then: edge(then), otherwise: edge(other) });
                }
                ref arms => {
                    let cases =
                        arms.iter().map(|&(block, candidate)| (candidate.class.id.0.into(), edge(block))).collect();
                    self.end(Terminator::Switch { value, cases, default: edge(other) });
                }
            }
        }
        let mut results = Vec::new();
        for (block, candidate) in arms {
            self.arm(block, &mut results, |builder| {
                let receiver = builder.narrowed(receiver, candidate);
                call(builder, receiver, candidate)
            });
        }
        self.arm(other, &mut results, |builder| if is_open { general(builder) } else { builder.exit() });
        self.join(&results)
    }
}
