//! From the operands of a call to the parameters of its callee.

use super::error::arity_text;
use super::{Args, Code, Error, Link, Proc, Result, Site, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::{CallFlags, KeywordDefault};
use crate::object::{Array, Hash, Heap, Symbol, ValueVec};
use smallvec::SmallVec;

/// The arguments of a call, with any splat spread. Literal keywords have not been made into a Hash.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub positional: &'a [Value],
    pub keywords: GivenKeywords<'a>,
    pub block: Option<Proc>,
}

#[derive(Clone, Copy)]
pub enum GivenKeywords<'a> {
    None,
    Literal(&'a [Symbol], &'a [Value]),
    /// Not empty, and still the caller's.
    Hash(Hash),
}

impl<'a> From<Args<'a>> for Given<'a> {
    #[inline(always)]
    fn from(args: Args<'a>) -> Self {
        if args.keywords
            && let [positional @ .., last] = args.values
            && let Some(hash) = last.cast()
        {
            return Self { positional, keywords: GivenKeywords::of(hash), block: args.block };
        }
        Self { positional: args.values, keywords: GivenKeywords::None, block: args.block }
    }
}

impl GivenKeywords<'_> {
    fn of(hash: Hash) -> Self {
        if hash.is_empty() { Self::None } else { Self::Hash(hash) }
    }

    #[inline(always)]
    pub fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    /// A new Hash, if there are any.
    fn to_hash(self, heap: &Heap) -> Option<Hash> {
        match self {
            Self::None => None,
            Self::Hash(hash) => Some(hash.copy(heap)),
            Self::Literal(names, values) => {
                let hash = heap.hash_with_capacity(names.len());
                names.iter().zip(values).for_each(|(&name, &value)| hash.push_symbol(heap, name, value));
                Some(hash)
            }
        }
    }

    #[inline]
    fn get(self, heap: &Heap, name: Symbol) -> Option<Value> {
        match self {
            Self::None => None,
            Self::Hash(hash) => hash.get_symbol(heap, name),
            Self::Literal(names, values) => names.iter().position(|&given| given == name).map(|index| values[index]),
        }
    }

    fn len(self) -> usize {
        match self {
            Self::None => 0,
            Self::Hash(hash) => hash.len(),
            Self::Literal(names, _) => names.len(),
        }
    }
}

/// Two runs of values as one slice, on the stack when it is short.
#[inline]
fn joined<R>(vm: &mut Vm, first: &[Value], second: &[Value], body: impl FnOnce(&mut Vm, &[Value]) -> R) -> R {
    let mut short = [Value::NIL; 8];
    let mut long;
    let values = match short.get_mut(..first.len() + second.len()) {
        Some(short) => {
            short.iter_mut().zip(first.iter().chain(second)).for_each(|(slot, &value)| *slot = value);
            &*short
        }
        None => {
            long = ValueVec::from_slice(vm, first);
            long.extend(vm, second);
            &long
        }
    };
    body(vm, values)
}

/// The elements of an Array, for a callee that copies them before any Ruby code runs.
///
/// # Safety
/// The result must not be read after a safepoint.
unsafe fn elements<'a>(heap: &Heap, array: Array) -> &'a [Value] {
    // SAFETY: as the caller promises.
    unsafe { &*std::ptr::from_ref(array.as_slice(heap)) }
}

/// A callee's parameters. They are not rooted when there are many, and go straight into its frame.
type Bound = SmallVec<Value, 12>;

impl Vm {
    /// Hands `body` the arguments that these operands stand for.
    #[inline]
    pub(super) fn with_given(
        &mut self,
        site: &Site,
        operands: &[Value],
        block: Option<Proc>,
        body: impl FnOnce(&mut Vm, Given) -> Result<Value>,
    ) -> Result<Value> {
        let info = &site.info;
        let (mut positional, values) = operands.split_at(operands.len() - info.keywords.len());
        let mut keywords =
            if values.is_empty() { GivenKeywords::None } else { GivenKeywords::Literal(&info.keywords, values) };
        let has_keyword_splat = info.flags.contains(CallFlags::KEYWORD_SPLAT);
        if has_keyword_splat
            && let Some(splat) = positional
                .split_off_last()
                .inspect(|&&splat| site.note_keyword_splat(splat))
                .and_then(|splat| splat.non_nil())
        {
            keywords = GivenKeywords::of(self.convert(splat)?);
        }
        if !info.flags.contains(CallFlags::SPLAT) {
            return body(self, Given { positional, keywords, block });
        }
        let splat = positional.split_off_last().and_then(|splat| splat.cast());
        // SAFETY: `joined` copies them at once.
        let mut spread = splat.map_or(&[][..], |splat| unsafe { elements(self, splat) });
        site.note_splat(spread.len());
        if !has_keyword_splat {
            let flagged =
                spread.last().and_then(|last| last.cast::<Hash>()).filter(|last| last.cell().has_flag(Hash::KEYWORDS));
            site.note_keyword_splat(flagged.into());
            if let Some(hash) = flagged {
                (spread, keywords) = (&spread[..spread.len() - 1], GivenKeywords::of(hash));
            }
        }
        joined(self, positional, spread, |vm, positional| body(vm, Given { positional, keywords, block }))
    }

    /// Hands `body` the arguments as a built-in takes them, after those in `prefix`.
    #[inline]
    pub(super) fn with_args(
        &mut self,
        prefix: &[Value],
        given: Given,
        body: impl FnOnce(&mut Vm, Args) -> Result<Value>,
    ) -> Result<Value> {
        let Given { positional, keywords, block } = given;
        match keywords.to_hash(self) {
            None if prefix.is_empty() => body(self, Args { values: positional, keywords: false, block }),
            hash => joined(self, prefix, positional, |vm, values| {
                joined(vm, values, hash.map(Hash::value).as_slice(), |vm, values| {
                    body(vm, Args { values, keywords: hash.is_some(), block })
                })
            }),
        }
    }

    /// Runs `code`, whose receiver is `self` or its Proc.
    #[inline]
    pub(crate) fn invoke(&mut self, code: Gc<Code>, receiver: Value, given: Given) -> Result<Value> {
        if code.exact_arity == given.positional.len() && given.keywords.is_none() {
            // SAFETY: these are exactly its parameters.
            return unsafe { self.enter(code, receiver, given.block, given.positional.as_ptr(), 0) };
        }
        self.bind_and_enter(code, receiver, given)
    }

    #[inline(always)]
    pub(crate) fn invoke_positional(
        &mut self,
        code: Gc<Code>,
        receiver: Value,
        arguments: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        if code.exact_arity == arguments.len() {
            // SAFETY: these are exactly its parameters.
            return unsafe { self.enter(code, receiver, block, arguments.as_ptr(), 0) };
        }
        self.adapt_and_enter(code, receiver, arguments, block)
    }

    /// A block with plain parameters drops spare arguments, and takes an Array's elements where they are.
    #[inline(never)]
    fn adapt_and_enter(
        &mut self,
        code: Gc<Code>,
        receiver: Value,
        arguments: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        let offered = match arguments {
            // SAFETY: entering copies them at once.
            [lone]
                if code.exact_arity > 1
                    && let Some(array) = lone.cast() =>
            unsafe { elements(self, array) },
            _ => arguments,
        };
        if offered.len() >= code.exact_arity && !code.is_lambda() && !code.packs_arguments() {
            // SAFETY: there is a value for each parameter.
            return unsafe { self.enter(code, receiver, block, offered.as_ptr(), 0) };
        }
        self.bind_and_enter(code, receiver, Given { positional: arguments, keywords: GivenKeywords::None, block })
    }

    #[inline(never)]
    fn bind_and_enter(&mut self, code: Gc<Code>, receiver: Value, mut given: Given) -> Result<Value> {
        if let super::Role::SymbolProc(name) = code.role {
            return self.call_symbol_proc(code, name, receiver, given);
        }
        if let ([lone], true) = (given.positional, given.keywords.is_none() && code.spreads_array())
            && let Some(array) = self.try_to_ary(*lone)?
        {
            // SAFETY: binding runs no Ruby code until it fails.
            given.positional = unsafe { elements(self, array) };
        }
        let mut bound = Bound::new();
        match self.bind(code, given, &mut bound) {
            // SAFETY: `bind` gives each parameter a value.
            Ok(optional) => unsafe { self.enter(code, receiver, given.block, bound.as_ptr(), optional) },
            Err(_) if let Some(general) = self.general_form(code, receiver) => {
                self.call_method_given(general, receiver, given)
            }
            Err(_)
                if let [lone] = given.positional
                    && let Some(values) = lone.cast::<Array>().filter(|values| values.len() > 1)
                    && code.is_lambda()
                    && self.is_passing_on_packed() =>
            {
                let values = crate::object::ValueVec::from_slice(self, values.as_slice(self));
                self.bind_and_enter(code, receiver, Given { positional: &values, ..given })
            }
            Err(error) => {
                let link = Link::entering(self.link, code);
                Err(self.linked(&link, |vm| vm.materialize(error)))
            }
        }
    }

    /// Whether the caller is a core block that has made one Array of several yielded values, which a lambda may want apart.
    fn is_passing_on_packed(&self) -> bool {
        self.activations().find_map(super::Activation::position).is_some_and(|(caller, _)| caller.packs_arguments())
    }

    /// A method of a stand-in module takes only the usual arguments, and leaves other calls to the one that it overrides.
    fn general_form(&self, code: Gc<Code>, receiver: Value) -> Option<Gc<crate::object::Method>> {
        let method = code.method.filter(|method| self.ivar(method.owner, crate::sym!("stands_for")).is_some())?;
        self.find_super_method(self.dispatch_class(receiver), method.owner, 0, method.name)
    }

    /// Answers how many optional arguments there were.
    #[inline(always)]
    fn bind(&mut self, code: Gc<Code>, given: Given, bound: &mut Bound) -> Result<usize> {
        let Given { positional, mut keywords, .. } = given;
        let params = &code.iseq.params;
        let mut trailing_hash = None;
        if !keywords.is_none() && !params.takes_keywords() {
            if params.refuses_keywords {
                return Err(Error::argument("no keywords accepted"));
            }
            let hash = std::mem::replace(&mut keywords, GivenKeywords::None).to_hash(self);
            hash.inspect(|hash| hash.cell().set_flag(Hash::KEYWORDS, params.ruby2_keywords.get()));
            trailing_hash = hash.map(Hash::value);
        }
        let count = positional.len() + usize::from(trailing_hash.is_some());
        let mut values = positional.iter().copied().chain(trailing_hash);
        if count > 1 && code.packs_arguments() {
            bound.push(self.array_from(values).value());
            return Ok(0);
        }
        let Some((optional_given, rest_length)) = params.distribute(count, code.is_lambda()) else {
            return Err(self.arity_error(code, count, params.most()));
        };
        for _ in 0..usize::from(params.lead) + optional_given {
            bound.push(values.next().unwrap_or_default());
        }
        (optional_given..params.optional()).for_each(|_| bound.push(Value::NIL));
        if params.rest.is_some() {
            let (given, start) = (positional.len(), usize::from(params.lead) + optional_given);
            let rest = self.array(&positional[start.min(given)..(start + rest_length).min(given)]);
            if let Some(last) = rest_length.checked_sub(1).and_then(|last| values.nth(last))
                && rest.len() < rest_length
            {
                rest.push(self, last);
            }
            bound.push(rest.value());
        }
        (0..params.post).for_each(|_| bound.push(values.next().unwrap_or_default()));
        if params.takes_keywords() {
            self.bind_keywords(code, keywords, bound)?;
        }
        Ok(optional_given)
    }

    fn bind_keywords(&mut self, code: Gc<Code>, given: GivenKeywords, bound: &mut Bound) -> Result<()> {
        let params = &code.iseq.params;
        let (mut used, mut missing_bits) = (0, 0);
        for keyword in &params.keywords {
            let value = given.get(self, keyword.name);
            used += usize::from(value.is_some());
            bound.push(match (value, keyword.default) {
                (Some(value), _) => value,
                (None, KeywordDefault::Literal(literal)) => self.literal(code.script, literal)?,
                (None, KeywordDefault::Computed(bit)) => {
                    missing_bits |= 1 << bit;
                    Value::NIL
                }
                (None, KeywordDefault::Required) => {
                    let missing = self.missing_keywords(code, given);
                    return Err(self.keyword_error("missing", missing));
                }
            });
        }
        if !params.keywords.is_empty() {
            bound.push(Value::fixnum(missing_bits));
        }
        let others = if used < given.len() { given.to_hash(self) } else { None };
        if let Some(others) = others {
            params.keywords.iter().for_each(|keyword| _ = others.remove_symbol(self, keyword.name));
        }
        match (params.keyword_rest, others) {
            (Some(_), _) => bound.push(others.unwrap_or_else(|| self.hash()).value()),
            (None, Some(unknown)) => {
                let unknown = self.array_from(unknown.iter().map(|(key, _)| key));
                return Err(self.keyword_error("unknown", unknown));
            }
            (None, None) => {}
        }
        Ok(())
    }

    fn missing_keywords(&self, code: Gc<Code>, given: GivenKeywords) -> Array {
        let required = code.iseq.params.keywords.iter().filter(|keyword| keyword.default == KeywordDefault::Required);
        self.array_from(required.map(|keyword| keyword.name).filter(|&name| given.get(self, name).is_none()))
    }

    #[cold]
    fn arity_error(&mut self, code: Gc<Code>, count: usize, most: Option<usize>) -> Error {
        let mut expected = arity_text(code.iseq.params.required(), most);
        let missing = self.missing_keywords(code, GivenKeywords::None);
        if !missing.is_empty() {
            let names: Vec<_> = missing.iter().filter_map(Value::cast).map(|name| self.symbols.text(name)).collect();
            expected += &format!("; required keyword{}: {}", if names.len() > 1 { "s" } else { "" }, names.join(", "));
        }
        Error::argument(format!("wrong number of arguments (given {count}, expected {expected})"))
    }

    /// "missing keywords: :a, :b", and the like.
    #[cold]
    pub fn keyword_error(&mut self, fault: &str, keys: Array) -> Error {
        let names: Result<Vec<_>> = keys.iter().map(|key| self.inspect_text(key)).collect();
        let plural = if keys.len() > 1 { "s" } else { "" };
        names.map_or_else(
            |error| error,
            |names| Error::argument(format!("{fault} keyword{plural}: {}", names.join(", "))),
        )
    }
}
