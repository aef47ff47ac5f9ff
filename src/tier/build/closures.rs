//! Making Procs, passing them as blocks, and calling them.

use super::arguments::Arguments;
use super::emit::helper;
use super::{Builder, Flow, Trust};
use crate::heap::{ClassId, Gc, Kind, Value};
use crate::sym;
use crate::vm::{BlockArguments, Code, Proc, Role, Site};
use rutile_jit::ir::{Op, Type, ValueId};

pub const ANY_PROC: Type = Type::with_kind(Kind::Proc);

impl Builder<'_> {
    pub(super) fn close_over(&mut self, block: Gc<Code>) -> ValueId {
        let frame = self.frame();
        let (env, this, closure) = (frame.env, frame.values.this, frame.closure);
        let definee = match closure {
            Some(closure) => self.proc_word(closure, Proc::DEFINEE),
            None => self.nil(),
        };
        let words = [self.constant(block), env.unwrap_or_else(|| self.nil()), this, definee];
        self.op(Op::Allocate(Proc::HEADER), &words)
    }

    /// A copy of a Proc with some of its words replaced.
    pub(super) fn copy_proc(&mut self, closure: ValueId, changes: &[(usize, ValueId)]) -> ValueId {
        let word = |builder: &mut Self, index| match changes.iter().find(|change| change.0 == index) {
            Some(&(_, changed)) => changed,
            None => builder.fixed_word(closure, index, Type::ANY),
        };
        let words = [Proc::CODE, Proc::ENV, Proc::THIS, Proc::DEFINEE].map(|index| word(self, index));
        self.op(Op::Allocate(Proc::HEADER), &words)
    }

    /// The code of a Proc, if it is known.
    pub(super) fn code_of(&self, closure: ValueId) -> Option<Gc<Code>> {
        match self.allocation_of(closure).filter(|_| self.has_type(closure, ANY_PROC)) {
            Some(words) => self.constant_of(words[Proc::CODE])?.cast(),
            None => self.constant_of(closure)?.cast().map(Proc::code),
        }
    }

    /// The Proc or `nil` that `&value` passes, if that needs no conversion at run time.
    pub(super) fn block_argument(&mut self, site: &Site, value: ValueId) -> Option<ValueId> {
        let passable = Type::NIL.union(ANY_PROC);
        let seen = site.block_arguments.get();
        if self.has_type(value, passable) {
            return Some(value);
        }
        let own = site.symbol_proc().and_then(|closure| match closure.code().role {
            Role::SymbolProc(name) => Some((closure, name.value())),
            _ => None,
        });
        match own {
            Some((closure, name))
                if self.constant_of(value) == Some(name)
                    || seen == BlockArguments::SYMBOL && self.trust() > Trust::Wary =>
            {
                self.relies_on(ClassId::SYMBOL, sym!("to_proc")).then(|| {
                    self.guard_same(value, name);
                    self.constant(closure)
                })
            }
            _ if seen.is_empty()
                || seen.intersects(BlockArguments::SYMBOL | BlockArguments::OTHER)
                || self.trust() <= Trust::Wary =>
            {
                None
            }
            _ if seen == BlockArguments::PROC => Some(self.guard(value, ANY_PROC)),
            _ => Some(self.guard(value, passable)),
        }
    }

    pub(super) fn invoke_block(&mut self, site: &Site) -> Flow {
        let (operands, block, nil) = (self.pop_many(site.info.argc.into()), self.home_block(), self.nil());
        let general = |builder: &mut Self| {
            let site = builder.address_of(site);
            Some(builder.call_vm(
                helper!(invoke_block, Any).buffering(operands.len()),
                &[&[site, block], &operands[..]].concat(),
            ))
        };
        if self.trust() == Trust::None || !self.ty(block).overlaps(ANY_PROC) {
            return general(self);
        }
        let Some(arguments) = self.spread(site, &operands, nil) else { return general(self) };
        let block = self.guard(block, ANY_PROC);
        self.call_proc(site, block, &arguments, None, &general)
    }

    /// Calls a Proc, with another `self` if one is given, by what is known of its code or the site has seen.
    pub(super) fn call_proc(
        &mut self,
        site: &Site,
        closure: ValueId,
        arguments: &Arguments,
        this: Option<ValueId>,
        general: &dyn Fn(&mut Self) -> Flow,
    ) -> Flow {
        if let Some(code) = self.code_of(closure) {
            self.weigh_call(site.blocks().fold(0, |all, (_, hits)| hits.saturating_add(all)));
            return self.call_code_of(closure, code, arguments, this, general);
        }
        let mut seen: Vec<_> = site.blocks().collect();
        seen.sort_by_key(|&(_, hits)| std::cmp::Reverse(hits));
        if seen.is_empty() {
            return self.unless_unreached(true, general);
        }
        let is_open = site.is_megamorphic.get() || self.trust() <= Trust::Wary;
        let actual = self.fixed_word(closure, Proc::CODE, Type::ANY);
        let mut results = Vec::new();
        for (index, &(code, hits)) in seen.iter().enumerate() {
            self.weigh_call(hits);
            let call = |builder: &mut Self, proof: &[ValueId]| {
                // What the Proc's environment holds depends on its code.
                let closure = builder.op(Op::Refine(ANY_PROC), &[&[closure], proof].concat());
                builder.call_code_of(closure, code, arguments, this, general)
            };
            let expected = self.constant(code);
            if index + 1 == seen.len() && !is_open {
                let proof = self.checked(Op::GuardSame { bits: code.value().bits(), ty: self.ty(expected) }, &[actual]);
                self.arm(self.block, &mut results, |builder| call(builder, &[proof]));
                return self.join(&results);
            }
            let condition = self.same(actual, expected);
            let (then, otherwise) = self.fork(condition, false, false);
            self.arm(then, &mut results, |builder| call(builder, &[]));
            self.block = otherwise;
        }
        self.arm(self.block, &mut results, general);
        self.join(&results)
    }

    fn call_code_of(
        &mut self,
        closure: ValueId,
        mut code: Gc<Code>,
        arguments: &Arguments,
        this: Option<ValueId>,
        general: &dyn Fn(&mut Self) -> Flow,
    ) -> Flow {
        if let Role::SymbolProc(name) = code.role {
            if !self.has_type(arguments.block, Type::NIL) || !arguments.keywords.is_empty() {
                return general(self);
            } else if arguments.positional.len() == 2 {
                code = self.vm.binary_symbol_code(code, name);
            }
        }
        // What `Method#to_proc` makes keeps its receiver.
        let this = this.filter(|_| code.iseq.kind != crate::iseq::IseqKind::Method);
        let closure = this.map_or(closure, |this| {
            let changes =
                [(Proc::CODE, self.constant(code)), (Proc::THIS, this), (Proc::DEFINEE, self.constant(Value::TRUE))];
            self.copy_proc(closure, &changes)
        });
        match self.bind(code, closure, arguments) {
            Some(invocation) => self.enter(invocation),
            None => general(self),
        }
    }
}
