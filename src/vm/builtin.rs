//! Methods written in Rust: what `#[method]` and `#[primitive]` generate, and the parameter and result types they take.

use super::{Args, Error, Proc, Result, Vm};
use crate::heap::{Gc, Kind, Managed, Value};
use crate::object::{AllocateFn, Array, Class, Handle, Hash, Heap, Range, Str, Symbol};
use crate::sym;
use rutile_jit::ir::{Effects, Type};

#[linkme::distributed_slice]
pub static BUILTINS: [Builtin];

/// By the path of their class.
#[linkme::distributed_slice]
pub static ALLOCATORS: [(Symbol, AllocateFn)];

pub type InitializeFn = fn(&mut Vm, Class) -> Result<()>;

/// By the path of their class. Each runs once the files that declare that class have been read.
#[linkme::distributed_slice]
pub static INITIALIZERS: [(Symbol, InitializeFn)];

/// `(vm, receiver, block, count, arguments)`. Answers `None` when an error waits in the VM.
/// The arguments must stay rooted and unchanged until it returns.
pub type Entry = unsafe extern "C" fn(&mut Vm, Value, Option<Proc>, ArgumentCount, *const Value) -> Option<Value>;

pub struct Builtin {
    pub class: Symbol,
    pub names: &'static [Symbol],
    /// For dumps.
    pub label: &'static str,
    pub place: Place,
    /// Of the body. Converting an argument that is not of its parameter's type can do anything.
    pub effects: Effects,
    pub uses_frame: bool,
    pub receiver: Type,
    pub signature: Signature,
    pub result: Type,
    pub entry: Entry,
}

impl Builtin {
    /// Whether it can read any of its caller's locals.
    pub fn reads_locals(&self) -> bool {
        use crate::sym;
        self.uses_frame
            && [sym!("binding"), sym!("eval"), sym!("instance_eval"), sym!("class_eval")].contains(&self.names[0])
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Public,
    Private,
    Protected,
    Singleton,
    ModuleFunction,
    Primitive,
}

/// The number of arguments, doubled, plus 1 if the last is a Hash of keywords.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ArgumentCount(pub usize);

impl ArgumentCount {
    #[inline(always)]
    pub const fn new(count: usize, keywords: bool) -> Self {
        Self(count << 1 | keywords as usize)
    }

    /// # Safety
    /// `values` must point at this many values, for as long as the result is used.
    #[inline(always)]
    pub unsafe fn arguments<'a>(self, values: *const Value, block: Option<Proc>) -> Args<'a> {
        // SAFETY: as the caller promises.
        Args { values: unsafe { std::slice::from_raw_parts(values, self.0 >> 1) }, keywords: self.0 & 1 == 1, block }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ParameterKind {
    /// With the type that needs no conversion.
    Required(Type),
    Optional(Type),
    Rest,
    Keywords,
    Block,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub parameters: &'static [ParameterKind],
    pub least: usize,
    pub most: Option<usize>,
    pub takes_keywords: bool,
}

impl Signature {
    pub const fn new(parameters: &'static [ParameterKind]) -> Self {
        let (mut least, mut most, mut has_rest, mut takes_keywords, mut at) = (0, 0, false, false, 0);
        while at < parameters.len() {
            match parameters[at] {
                ParameterKind::Required(_) => (least, most) = (least + 1, most + 1),
                ParameterKind::Optional(_) => most += 1,
                ParameterKind::Rest => has_rest = true,
                ParameterKind::Keywords => takes_keywords = true,
                ParameterKind::Block => {}
            }
            at += 1;
        }
        Self { parameters, least, most: if has_rest { None } else { Some(most) }, takes_keywords }
    }

    /// As `Method#arity` gives it.
    pub fn arity(&self) -> i64 {
        if self.most == Some(self.least) && !self.takes_keywords { self.least as i64 } else { -1 }
    }

    #[inline(always)]
    pub fn check<'a>(&self, mut rest: Args<'a>) -> Result<Arguments<'a>> {
        let mut keywords = None;
        if self.takes_keywords
            && rest.keywords
            && let [positional @ .., last] = rest.values
        {
            (rest.values, rest.keywords, keywords) = (positional, false, last.cast());
        }
        if rest.values.len() < self.least || self.most.is_some_and(|most| rest.values.len() > most) {
            return Err(Error::arity(rest.values.len(), self.least, self.most));
        }
        Ok(Arguments { rest, keywords })
    }
}

/// The arguments that parameters have not yet taken.
pub struct Arguments<'a> {
    rest: Args<'a>,
    keywords: Option<Hash>,
}

impl Arguments<'_> {
    #[inline(always)]
    fn next(&mut self) -> Option<Value> {
        self.rest.values.split_off_first().copied()
    }
}

/// An optional positional parameter.
pub struct Opt<T>(pub Option<T>);

/// The remaining positional arguments.
pub struct Rest<'a>(pub &'a [Value]);

pub struct Block(pub Option<Proc>);

/// The keywords of the call, in a Hash that the method may keep. Without this parameter they count as a positional Hash.
pub struct Keywords(pub Option<Hash>);

impl Keywords {
    /// The values of these keywords. Any other is an error.
    pub fn only<const N: usize>(&self, vm: &mut Vm, names: [Symbol; N]) -> Result<[Option<Value>; N]> {
        let Some(hash) = self.0 else { return Ok([None; N]) };
        let values = names.map(|name| hash.get_symbol(vm, name));
        if values.iter().flatten().count() < hash.len() {
            let unknown =
                hash.iter().map(|(key, _)| key).filter(|key| key.cast().is_none_or(|key| !names.contains(&key)));
            let unknown = vm.array_from(unknown);
            return Err(vm.keyword_error("unknown", unknown));
        }
        Ok(values)
    }

    pub fn get(&self, heap: &Heap, name: Symbol) -> Option<Value> {
        self.0?.get_symbol(heap, name)
    }
}

pub trait Parameter<'a>: Sized {
    const KIND: ParameterKind;
    fn take(vm: &mut Vm, arguments: &mut Arguments<'a>) -> Result<Self>;
}

impl<T: FromValue> Parameter<'_> for T {
    const KIND: ParameterKind = ParameterKind::Required(T::TYPE);
    #[inline(always)]
    fn take(vm: &mut Vm, arguments: &mut Arguments) -> Result<Self> {
        T::from_value(vm, arguments.next().unwrap_or_default())
    }
}

impl<T: FromValue> Parameter<'_> for Opt<T> {
    const KIND: ParameterKind = ParameterKind::Optional(T::TYPE);
    #[inline(always)]
    fn take(vm: &mut Vm, arguments: &mut Arguments) -> Result<Self> {
        // Ruby-written callers pass an argument that they were not given on as undefined.
        match arguments.next() {
            Some(value) if !value.is_undefined() => Ok(Self(Some(T::from_value(vm, value)?))),
            _ => Ok(Self(None)),
        }
    }
}

macro_rules! parameters {
    ($($ty:ty => $kind:ident, |$arguments:ident| $take:expr;)*) => {$(
        impl<'a> Parameter<'a> for $ty {
            const KIND: ParameterKind = ParameterKind::$kind;
            #[inline(always)]
            fn take(_: &mut Vm, $arguments: &mut Arguments<'a>) -> Result<Self> {
                Ok($take)
            }
        }
    )*};
}

parameters! {
    Rest<'a> => Rest, |arguments| Rest(arguments.rest.values);
    Args<'a> => Rest, |arguments| Args { keywords: arguments.rest.keywords && !arguments.rest.values.is_empty(), ..arguments.rest };
    Block => Block, |arguments| Block(arguments.rest.block);
    Keywords => Keywords, |arguments| Keywords(arguments.keywords);
}

/// A type that a Ruby value converts to, as CRuby converts an argument.
pub trait FromValue: Sized {
    /// Values of this type convert without running Ruby code. `NEVER` makes no promise.
    const TYPE: Type = Type::NEVER;
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self>;
}

/// A result of a built-in.
pub trait IntoValue {
    const TYPE: Type = Type::ANY;
    fn into_value(self, heap: &Heap) -> Result<Value>;
}

macro_rules! conversions {
    ($($ty:ty: $type:expr, |$vm:pat_param, $value:ident| $quick:expr, $slow:expr;)*) => {$(
        impl FromValue for $ty {
            const TYPE: Type = $type;
            #[inline(always)]
            fn from_value($vm: &mut Vm, $value: Value) -> Result<Self> {
                match $quick {
                    Some(converted) => Ok(converted),
                    None => $slow,
                }
            }
        }
    )*};
}

conversions! {
    i64: Type::FIXNUM, |vm, value| value.as_fixnum(), vm.coerce_to_i64(value);
    f64: Type::FIXNUM_OR_FLOAT, |vm, value| value.as_float(), vm.coerce_to_f64(value);
    Symbol: Type::SYMBOL, |vm, value| value.cast(), vm.coerce_to_symbol(value);
    Str: Type::with_kind(Kind::String), |vm, value| value.cast(), vm.coerce(value, sym!("to_str"), "String");
    Array: Type::with_kind(Kind::Array), |vm, value| value.cast(), vm.coerce(value, sym!("to_ary"), "Array");
    Hash: Type::with_kind(Kind::Hash), |vm, value| value.cast(), vm.coerce(value, sym!("to_hash"), "Hash");
    Range: Type::with_kind(Kind::Range), |vm, value| value.cast(), Err(vm.wrong_type(value, "Range"));
    Proc: Type::with_kind(Kind::Proc), |vm, value| value.cast(), Err(vm.wrong_type(value, "Proc"));
}

impl FromValue for Value {
    const TYPE: Type = Type::ANY;
    #[inline(always)]
    fn from_value(_: &mut Vm, value: Value) -> Result<Self> {
        Ok(value)
    }
}

impl FromValue for bool {
    const TYPE: Type = Type::ANY;
    #[inline(always)]
    fn from_value(_: &mut Vm, value: Value) -> Result<Self> {
        Ok(value.is_truthy())
    }
}

impl<T: Managed> FromValue for Gc<T> {
    const TYPE: Type = Type::ANY;
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        Self::cast(value).ok_or_else(|| vm.wrong_type(value, T::NAME))
    }
}

impl<T: FromValue> FromValue for Option<T> {
    const TYPE: Type = T::TYPE;
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if value.is_nil() { Ok(None) } else { T::from_value(vm, value).map(Some) }
    }
}

macro_rules! results {
    ($($ty:ty: $type:expr, |$heap:pat_param, $result:pat_param| $value:expr;)*) => {$(
        impl IntoValue for $ty {
            const TYPE: Type = $type;
            #[inline(always)]
            fn into_value(self, $heap: &Heap) -> Result<Value> {
                let $result = self;
                Ok($value)
            }
        }
    )*};
}

results! {
    Value: Type::ANY, |_, value| value;
    (): Type::NIL, |_, ()| Value::NIL;
    bool: Type::BOOLEAN, |_, truth| truth.into();
    i64: Type::INTEGER, |heap, number| heap.int(number);
    u64: Type::INTEGER, |heap, number| heap.int128(number.into());
    usize: Type::FIXNUM, |_, count| Value::fixnum(count as i64);
    u32: Type::FIXNUM, |_, number| Value::fixnum(number.into());
    i32: Type::FIXNUM, |_, number| Value::fixnum(number.into());
    u8: Type::FIXNUM, |_, byte| Value::fixnum(byte.into());
    std::cmp::Ordering: Type::FIXNUM, |_, order| Value::fixnum(order as i64);
    f64: Type::FLOAT, |heap, number| heap.float(number);
    String: Type::STRING, |heap, text| heap.utf8(&text).value();
    Symbol: Type::SYMBOL, |_, symbol| symbol.value();
    Str: Type::with_kind(Kind::String), |_, string| string.value();
    Array: Type::with_kind(Kind::Array), |_, array| array.value();
    Hash: Type::with_kind(Kind::Hash), |_, hash| hash.value();
    Range: Type::with_kind(Kind::Range), |_, range| range.value();
    Proc: Type::with_kind(Kind::Proc), |_, closure| closure.value();
}

impl<T: Managed> IntoValue for Gc<T> {
    const TYPE: Type = Type::with_kind(T::KIND);
    #[inline(always)]
    fn into_value(self, _: &Heap) -> Result<Value> {
        Ok(self.value())
    }
}

impl<T: IntoValue> IntoValue for Option<T> {
    #[inline(always)]
    fn into_value(self, heap: &Heap) -> Result<Value> {
        self.map_or(Ok(Value::NIL), |result| result.into_value(heap))
    }
}

impl<T: IntoValue> IntoValue for Result<T> {
    const TYPE: Type = T::TYPE;
    #[inline(always)]
    fn into_value(self, heap: &Heap) -> Result<Value> {
        self?.into_value(heap)
    }
}
