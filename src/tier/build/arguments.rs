//! Binding arguments to parameters while building, so that keywords, splats and optional arguments cost nothing.
//!
//! Whatever would raise, or varies from call to call, is left to the runtime's binder.

use super::frames::Invocation;
use super::instructions::{ANY_ARRAY, ANY_HASH};
use super::{Builder, Trust};
use crate::heap::{ClassId, Gc, Value};
use crate::iseq::{CallFlags, KeywordDefault};
use crate::object::{Assumption, Symbol};
use crate::sym;
use crate::vm::{Code, Handoff, Site};
use rutile_jit::ir::{Comparison, Field, IntOp, Op, ValueId};

/// The longest splat that is spread while building.
const MAX_SPREAD: usize = 8;

#[derive(Clone)]
pub struct Arguments {
    pub positional: Vec<ValueId>,
    pub keywords: Vec<(Symbol, ValueId)>,
    /// A Proc or `nil`.
    pub block: ValueId,
}

impl Builder<'_> {
    /// The arguments that a site's operands stand for, if that can be known now.
    pub(super) fn spread(&mut self, site: &Site, operands: &[ValueId], block: ValueId) -> Option<Arguments> {
        let info = &site.info;
        let (positional, values) = operands.split_at(operands.len() - info.keywords.len());
        let mut arguments = Arguments {
            positional: positional.to_vec(),
            keywords: info.keywords.iter().copied().zip(values.iter().copied()).collect(),
            block,
        };
        let has_keyword_splat = info.flags.contains(CallFlags::KEYWORD_SPLAT);
        if has_keyword_splat {
            let keys = site.splat_keys().filter(|_| self.trust() > Trust::Wary)?;
            arguments.keywords = self.spread_keywords(arguments.positional.pop()?, &keys);
        }
        if info.flags.contains(CallFlags::SPLAT) {
            let splat = arguments.positional.pop()?;
            let length = self.made_length(splat).or(site.splat_length().filter(|_| self.trust() > Trust::Wary))?;
            if length > MAX_SPREAD {
                return None;
            }
            let mut elements = self.elements(splat, Comparison::Equal, length);
            if let Some(&last) = elements.last().filter(|_| !has_keyword_splat) {
                if let Some(keys) = site.splat_keys().filter(|_| self.trust() == Trust::Full) {
                    let hash = self.guard(last, ANY_HASH);
                    self.check_keywords_flag(hash, Comparison::NotEqual);
                    arguments.keywords = self.spread_keywords(hash, &keys);
                    elements.pop();
                } else {
                    self.refuse_keywords_hash(last);
                }
            }
            arguments.positional.extend(elements);
        }
        Some(arguments)
    }

    /// The entries of a Hash that is expected to have just these keys, in this order.
    fn spread_keywords(&mut self, hash: ValueId, keys: &[Symbol]) -> Vec<(Symbol, ValueId)> {
        let hash = self.guard(hash, ANY_HASH);
        let size = self.load(hash, super::intrinsics::HASH_SIZE);
        self.check_int(size, Comparison::Equal, keys.len() as i64);
        keys.iter()
            .enumerate()
            .map(|(position, &key)| (key, self.expected_value(hash, position, key.value())))
            .collect()
    }

    /// A flagged Hash at the end of a splat stands for keywords.
    fn refuse_keywords_hash(&mut self, last: ValueId) {
        let is_hash = self.is(last, ANY_HASH);
        if self.trust() == Trust::Full {
            return self.check(is_hash, false);
        }
        let check = |builder: &mut Self| {
            let hash = builder.op(Op::Refine(ANY_HASH), &[last]);
            builder.check_keywords_flag(hash, Comparison::Equal);
            Some(last)
        };
        self.choose(is_hash, false, check, |_| Some(last));
    }

    /// Exits unless that flag of a Hash compares so with 0.
    fn check_keywords_flag(&mut self, hash: ValueId, comparison: Comparison) {
        let flags = self.load(hash, Field::FLAGS);
        let flagged = self.int_op(IntOp::And, flags, crate::object::Hash::KEYWORDS.into());
        self.check_int(flagged, comparison, 0);
    }

    /// Whether a value is sure not to be taken apart as an Array.
    fn is_atom(&mut self, value: ValueId) -> bool {
        let Some(class) = self.class_of(value).filter(|_| !self.ty(value).overlaps(ANY_ARRAY)) else { return false };
        let names = [sym!("to_ary"), sym!("method_missing"), sym!("respond_to?")];
        let is_atom = self.vm.find_method(class, names[0]).is_none() && self.vm.is_builtin(class, names[1]);
        names.into_iter().filter(|_| is_atom).for_each(|name| self.assume(Assumption::Method(class.id, name)));
        is_atom
    }

    /// The arguments of a block that takes a lone Array apart.
    fn spread_lone(&mut self, code: Gc<Code>, lone: ValueId) -> Option<Vec<ValueId>> {
        let params = &code.iseq.params;
        if self.is_atom(lone) {
            return Some(vec![lone]);
        }
        if self.trust() <= Trust::Wary || !self.ty(lone).overlaps(ANY_ARRAY) {
            return None;
        }
        match self.made_length(lone) {
            Some(length) => Some(self.elements(lone, Comparison::Equal, length)),
            None if params.positional_size() == usize::from(params.lead) => {
                let array = self.guard(lone, ANY_ARRAY);
                self.leading_elements(array, params.lead.into(), self.trust() == Trust::Full)
            }
            None => None,
        }
    }

    pub(super) fn bind(&mut self, code: Gc<Code>, receiver: ValueId, arguments: &Arguments) -> Option<Invocation> {
        let Arguments { mut positional, mut keywords, block } = arguments.clone();
        let params = &code.iseq.params;
        if code.parameter_count > Handoff::MAX_PARAMETERS {
            return None;
        }
        if let (&[lone], true) = (&positional[..], keywords.is_empty() && code.spreads_array()) {
            positional = self.spread_lone(code, lone)?;
        }
        if !keywords.is_empty() && !params.takes_keywords() {
            if params.refuses_keywords {
                return None;
            }
            let hash = self.symbol_hash(&std::mem::take(&mut keywords));
            if params.ruby2_keywords.get() {
                self.call(super::emit::helper!(flag_keywords, Buffers), &[hash]);
            } else if params.rest.is_some() {
                self.assume(Assumption::Method(ClassId::HIDDEN, sym!("ruby2_keywords")));
            }
            positional.push(hash);
        }
        if positional.len() > 1 && code.packs_arguments() {
            positional = vec![self.new_array(&positional)];
        }
        let (optional, rest) = params.distribute(positional.len(), code.is_lambda())?;
        let nil = self.nil();
        let mut values = positional.into_iter().chain(std::iter::repeat(nil));
        let mut parameters: Vec<_> = values.by_ref().take(usize::from(params.lead) + optional).collect();
        parameters.resize(usize::from(params.lead) + params.optional(), nil);
        if params.rest.is_some() {
            parameters.push(self.new_array(&values.by_ref().take(rest).collect::<Vec<_>>()));
        }
        parameters.extend(values.take(params.post.into()));
        let mut missing = 0;
        for keyword in &params.keywords {
            let given =
                keywords.iter().position(|&(name, _)| name == keyword.name).map(|index| keywords.remove(index).1);
            parameters.push(match (given, keyword.default) {
                (Some(value), _) => value,
                (None, KeywordDefault::Literal(literal)) => {
                    self.vm.quiet_literal(code.script, literal).map(|value| self.constant(value))?
                }
                (None, KeywordDefault::Computed(bit)) => {
                    missing |= 1 << bit;
                    nil
                }
                (None, KeywordDefault::Required) => return None,
            });
        }
        if !params.keywords.is_empty() {
            parameters.push(self.constant(Value::fixnum(missing)));
        }
        match params.keyword_rest {
            Some(_) => parameters.push(self.symbol_hash(&keywords)),
            None if !keywords.is_empty() => return None,
            None => {}
        }
        Some(Invocation { code, receiver, block, parameters, optional })
    }
}
