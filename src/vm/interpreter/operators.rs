//! The fast paths of the `opt_` instructions, and the work of other instructions that compiled code shares.
//!
//! A fast path answers `None` to ask for an ordinary call. It never checks for redefinition: redefining an operator
//! rewrites its instructions into plain sends, in all code but the core library's.

use crate::heap::{ClassId, Gc, Value, flag};
use crate::iseq::{ArrayMethod, Insn, Iseq, MatchKind};
use crate::object::{Array, Class, Handle, Hash, Heap, Method, Position, Str, Symbol, Unpacked};
use crate::sym;
use crate::vm::site::Caller;
use crate::vm::{Code, Error, Result, Seen, Site, Slot, Types, Vm};
use core::fmt::NumBuffer;
use foldhash::HashMap;

/// The core library's methods that a program has replaced.
pub type Redefined = HashMap<(ClassId, Symbol), Gc<Method>>;

const FIXNUMS: Seen = Seen::operands(Types::FIXNUM, Types::FIXNUM);

pub(crate) fn unless_redefined(insn: Insn, iseq: &Iseq, redefined: &Redefined) -> Insn {
    let Some(call) = insn.call().filter(|_| insn.is_operator()) else { return insn };
    let name = iseq.call(call).name;
    let is_affected =
        |&(_, changed): &(ClassId, Symbol)| changed == name || name == sym!("!=") && changed == sym!("==");
    if redefined.keys().any(is_affected) { Insn::OptSendWithoutBlock { call } } else { insn }
}

impl Heap {
    pub(crate) fn core_method_redefined(&self, class: ClassId, name: Symbol, original: Gc<Method>) {
        self.redefined.borrow_mut().entry((class, name)).or_insert(original);
        self.redefined_names.update(|names| names | 1 << (name.0 % 64));
        if !OPERATORS.contains(&self.symbols.bytes(name)) {
            return;
        }
        let redefined = self.redefined.borrow();
        for code in
            self.cells().into_iter().filter_map(|cell| Gc::<Code>::cast(cell.value())).filter(|code| !code.is_core)
        {
            code.slots.iter().for_each(|slot| slot.insn.set(unless_redefined(slot.insn.get(), &code.iseq, &redefined)));
        }
    }

    /// For the methods of the classes with fixed ids that [`Heap::watch_operators`] lists.
    #[inline]
    pub fn is_redefined(&self, class: ClassId, name: Symbol) -> bool {
        self.redefined_names.get() & 1 << (name.0 % 64) != 0 && self.original_method(class, name).is_some()
    }

    #[inline]
    pub(crate) fn original_method(&self, class: ClassId, name: Symbol) -> Option<Gc<Method>> {
        let redefined = self.redefined.borrow();
        if redefined.is_empty() { None } else { redefined.get(&(class, name)).copied() }
    }

    /// A change is noticed only in a method that has been looked up.
    pub(crate) fn watch_operators(&self) {
        let others = [
            sym!("==="),
            sym!("to_s"),
            sym!("to_proc"),
            sym!("max"),
            sym!("min"),
            sym!("<=>"),
            sym!("hash"),
            sym!("eql?"),
            sym!("default"),
            sym!("each"),
        ];
        let names = OPERATORS.iter().map(|name| self.symbols.intern_bytes(name, crate::object::Encoding::US_ASCII));
        let names: Vec<_> = names.chain(others).collect();
        for class in (ClassId::NIL.0..=ClassId::RANGE.0).map(|id| self.class(ClassId(id))) {
            names.iter().for_each(|&name| _ = self.find_method(class, name));
        }
    }
}

const OPERATORS: [&[u8]; 21] = [
    b"+", b"-", b"*", b"/", b"%", b"==", b"!=", b"<", b"<=", b">", b">=", b"<<", b"&", b"|", b"[]", b"[]=", b"length",
    b"size", b"empty?", b"!", b"nil?",
];

/// Two numbers of which at least one is a Float, where converting the other loses nothing.
#[inline(always)]
fn floats(slot: &Slot, left: Value, right: Value) -> Option<(f64, f64)> {
    let number = |value: Value| match value.as_fixnum() {
        Some(integer) => {
            (integer.unsigned_abs() < 1 << f64::MANTISSA_DIGITS).then_some((integer as f64, Types::FIXNUM))
        }
        None => value.as_float().map(|float| (float, Types::FLOAT)),
    };
    let ((left, left_type), (right, right_type)) = (number(left)?, number(right)?);
    slot.note(Seen::operands(left_type, right_type));
    Some((left, right))
}

#[inline(always)]
fn fixnums(left: Value, right: Value) -> Option<(i64, i64)> {
    (left.bits() & right.bits() & 1 == 1).then_some((left.bits() as i64 >> 1, right.bits() as i64 >> 1))
}

macro_rules! arithmetic {
    ($($name:ident: |$a:ident, $b:ident| $integer:expr, $float:expr;)*) => {$(
        #[inline(always)]
        pub(super) fn $name(heap: &Heap, slot: &Slot, left: Value, right: Value) -> Option<Value> {
            if let Some(($a, $b)) = fixnums(left, right) {
                slot.note(FIXNUMS);
                return Value::try_fixnum($integer?);
            }
            let ($a, $b) = floats(slot, left, right)?;
            Some(heap.float($float?))
        }
    )*};
}

arithmetic! {
    plus: |a, b| Some(a + b), Some(a + b);
    minus: |a, b| Some(a - b), Some(a - b);
    times: |a, b| a.checked_mul(b), Some(a * b);
    divide: |a, b| (b > 0).then(|| a.div_euclid(b)), Some(a / b);
    modulo: |a, b| (b > 0).then(|| a.rem_euclid(b)), (a >= 0.0 && b > 0.0).then(|| a % b);
}

macro_rules! comparisons {
    ($($name:ident: $operator:tt,)*) => {$(
        #[inline(always)]
        pub(super) fn $name(_: &Heap, slot: &Slot, left: Value, right: Value) -> Option<bool> {
            if let Some((a, b)) = fixnums(left, right) {
                slot.note(FIXNUMS);
                return Some(a $operator b);
            }
            floats(slot, left, right).map(|(a, b)| a $operator b)
        }
    )*};
}

comparisons! { less: <, less_or_equal: <=, greater: >, greater_or_equal: >=, equal_numbers: ==, }

#[inline(always)]
pub(super) fn equal(heap: &Heap, slot: &Slot, left: Value, right: Value) -> Option<bool> {
    equal_numbers(heap, slot, left, right).or_else(|| {
        let is_equal = match (Types::of(left), Types::of(right)) {
            (Types::SYMBOL, _) => left == right,
            (Types::STRING, Types::STRING) => Str::cast(left)?.equals(heap, Str::cast(right)?),
            _ => return None,
        };
        slot.note(Seen::operands(Types::of(left), Types::of(right)));
        Some(is_equal)
    })
}

#[inline(always)]
pub(super) fn not_equal(heap: &Heap, slot: &Slot, left: Value, right: Value) -> Option<bool> {
    equal(heap, slot, left, right).map(|equal| !equal)
}

#[inline(always)]
pub(super) fn and(_: &Heap, slot: &Slot, left: Value, right: Value) -> Option<Value> {
    fixnums(left, right).inspect(|_| slot.note(FIXNUMS)).map(|(a, b)| Value::fixnum(a & b))
}

#[inline(always)]
pub(super) fn or(_: &Heap, slot: &Slot, left: Value, right: Value) -> Option<Value> {
    fixnums(left, right).inspect(|_| slot.note(FIXNUMS)).map(|(a, b)| Value::fixnum(a | b))
}

/// A direct instance of Array, Hash or String.
#[inline(always)]
fn plain<T: Handle>(value: Value, class: ClassId) -> Option<T> {
    if value.cell()?.class_id() == class { value.cast() } else { None }
}

#[inline(always)]
pub(super) fn append(heap: &Heap, slot: &Slot, receiver: Value, value: Value) -> Option<Value> {
    let array = plain::<Array>(receiver, ClassId::ARRAY).filter(|_| !receiver.is_frozen())?;
    slot.note(Seen::operands(Types::ARRAY, Types::empty()));
    array.push(heap, value);
    Some(receiver)
}

#[inline(always)]
fn note_index(slot: &Slot, array: Array, index: i64) {
    slot.note(Seen::operands(Types::ARRAY, Types::FIXNUM));
    if index as usize >= array.len() {
        let is_inside = index < 0 && index.unsigned_abs() as usize <= array.len();
        slot.note(if is_inside { Seen::NEGATIVE_INDEX } else { Seen::OUT_OF_BOUNDS });
    }
}

#[inline(always)]
pub(super) fn element(heap: &Heap, slot: &Slot, receiver: Value, key: Value) -> Option<Value> {
    if let Some(array) = plain::<Array>(receiver, ClassId::ARRAY) {
        let index = key.as_fixnum()?;
        note_index(slot, array, index);
        return Some(array.at(index));
    }
    find_entry(heap, slot, plain(receiver, ClassId::HASH)?, key).map(|(_, value)| value)
}

#[inline(always)]
fn find_entry(heap: &Heap, slot: &Slot, hash: Hash, key: Value) -> Option<(Position, Value)> {
    let (at, value) = heap.hash_find_quickly(hash, key)??;
    slot.seen.set(slot.seen.get().with_position(at) | Seen::operands(Types::HASH, Types::of(key)));
    Some((at, value))
}

#[inline(always)]
pub(super) fn set_element(heap: &Heap, slot: &Slot, receiver: Value, key: Value, value: Value) -> Option<Value> {
    if let Some(hash) = plain::<Hash>(receiver, ClassId::HASH).filter(|_| key.is::<Symbol>() && !receiver.is_frozen()) {
        hash.set_value(heap, find_entry(heap, slot, hash, key)?.0, value);
        return Some(value);
    }
    let array = plain::<Array>(receiver, ClassId::ARRAY).filter(|array| !array.cell().has_flag(flag::FROZEN))?;
    let index = key.as_fixnum()?;
    note_index(slot, array, index);
    let index = usize::try_from(if index < 0 { index + array.len() as i64 } else { index }).ok()?;
    (index <= array.len()).then(|| array.set(heap, index, value))?;
    Some(value)
}

#[inline(always)]
fn count(slot: &Slot, receiver: Value, of_string: impl FnOnce(Str) -> Option<usize>) -> Option<usize> {
    let (types, count) = match receiver.cell()?.class_id() {
        ClassId::ARRAY => (Types::ARRAY, Array::cast(receiver)?.len()),
        ClassId::HASH => (Types::HASH, Hash::cast(receiver)?.len()),
        ClassId::STRING => (Types::STRING, of_string(receiver.cast()?)?),
        _ => return None,
    };
    slot.note(Seen::operands(types, Types::empty()));
    Some(count)
}

#[inline(always)]
pub(super) fn length(heap: &Heap, slot: &Slot, receiver: Value) -> Option<Value> {
    count(slot, receiver, |string| string.is_ascii(heap).then(|| string.len())).map(|count| Value::fixnum(count as i64))
}

#[inline(always)]
pub(super) fn is_empty(_: &Heap, slot: &Slot, receiver: Value) -> Option<bool> {
    count(slot, receiver, |string| Some(string.len())).map(|count| count == 0)
}

/// While no program has defined its own `!` or `nil?`, they need no look-up at all.
#[inline(always)]
pub(super) fn not(heap: &Heap, _: &Slot, receiver: Value) -> Option<bool> {
    (!heap.overrides_not.get()).then(|| !receiver.is_truthy())
}

#[inline(always)]
pub(super) fn is_nil(heap: &Heap, _: &Slot, receiver: Value) -> Option<bool> {
    (!heap.overrides_nil_p.get()).then(|| receiver.is_nil())
}

/// A new String, Array or Hash like a frozen literal.
#[inline]
pub fn copy_literal(literal: Value, heap: &Heap) -> Value {
    match literal.unpack() {
        Unpacked::String(string) => string.copy(heap).value(),
        Unpacked::Array(array) => array.copy(heap).value(),
        Unpacked::Hash(hash) => hash.copy(heap).value(),
        _ => literal,
    }
}

/// `objtostring`. A fixnum or a Symbol stays as it is, since `concat_strings` can write it without a String.
#[inline]
pub fn object_to_string(vm: &mut Vm, site: &Site, slot: &Slot, value: Value) -> Result<Value> {
    slot.note(Seen::operands(Types::of(value), Types::empty()));
    let is_original = || !vm.is_redefined(value.class_id(), sym!("to_s")) && site.code.refinements.get().is_none();
    if value.is::<Str>() || (value.is_fixnum() || value.is_symbol()) && is_original() {
        return Ok(value);
    }
    let string = site.call(vm, Caller { this: value, is_compiled: false }, value, &[], None)?;
    Ok(if string.is::<Str>() { string } else { vm.utf8(&vm.default_to_s(value)).value() })
}

pub fn concat_strings(heap: &Heap, parts: &[Value]) -> Result<Value> {
    let length_of = |part: &Value| part.cast().map_or(12, Str::len);
    let Some(first) = parts.first().and_then(|first| first.cast::<Str>()) else { return Ok(heap.utf8("").value()) };
    let length = parts.iter().map(length_of).sum();
    heap.check_size(length, 1)?;
    let joined = heap.string_with_capacity(length, first.encoding());
    for &part in parts {
        match part.unpack() {
            Unpacked::String(string) => heap.append_string(joined, string)?,
            Unpacked::Fixnum(number) => joined.append_ascii(heap, number.format_into(&mut NumBuffer::new()).as_bytes()),
            Unpacked::Symbol(name) => match heap.symbols.name(name) {
                (bytes, crate::object::Encoding::US_ASCII) => joined.append_ascii(heap, bytes),
                _ => heap.append_string(joined, heap.symbol_string(name))?,
            },
            _ => {}
        }
    }
    Ok(joined.value())
}

pub fn new_hash(vm: &mut Vm, keys_and_values: &[Value]) -> Result<Value> {
    let hash = if keys_and_values.is_empty() { vm.hash() } else { vm.hash_with_capacity(keys_and_values.len() / 2) };
    for &[key, value] in keys_and_values.as_chunks().0 {
        vm.hash_set(hash, key, value)?;
    }
    Ok(hash.value())
}

pub fn new_range(vm: &mut Vm, begin: Value, end: Value, exclusive: bool) -> Result<Value> {
    let is_comparable = begin.is_fixnum() && end.is_fixnum() || begin.is_nil() || end.is_nil();
    if !is_comparable && vm.call(begin, sym!("<=>"), &[end])?.is_nil() {
        return Err(Error::argument("bad value for range"));
    }
    Ok(vm.range(begin, end, exclusive).value())
}

/// `*value`
pub fn splat(vm: &mut Vm, value: Value) -> Result<Array> {
    if value.is_nil() {
        return Ok(vm.array(&[]));
    }
    Ok(vm.try_to_a(value)?.unwrap_or_else(|| vm.array(&[value])))
}

/// Fills `targets` with the last target's value first.
#[inline]
pub fn expand_array(
    vm: &mut Vm,
    slot: &Slot,
    value: Value,
    lead: usize,
    has_rest: bool,
    targets: &mut [Value],
) -> Result<()> {
    let array = vm.try_to_ary(value)?;
    if let Some(values) =
        array.and_then(|array| array.as_slice(vm).get(..targets.len())).filter(|_| lead == targets.len())
    {
        slot.note(Seen::operands(Types::of(value), Types::empty()));
        targets.iter_mut().rev().zip(values).for_each(|(target, &value)| *target = value);
        return Ok(());
    }
    let values = array.map_or(std::slice::from_ref(&value), |array| array.as_slice(vm));
    let post = targets.len() - lead - usize::from(has_rest);
    let too_short = if values.len() < lead + post { Seen::OUT_OF_BOUNDS } else { Seen::empty() };
    slot.note(Seen::operands(Types::of(value), Types::empty()) | too_short);
    let middle = lead.min(values.len())..values.len().saturating_sub(post).max(lead).min(values.len());
    for (index, target) in targets.iter_mut().rev().enumerate() {
        *target = match index.checked_sub(lead) {
            None => values.get(index).copied().unwrap_or_default(),
            Some(0) if has_rest => vm.array(&values[middle.clone()]).value(),
            Some(after) => {
                values.get(middle.end.max(lead) + after - usize::from(has_rest)).copied().unwrap_or_default()
            }
        };
    }
    Ok(())
}

pub fn check_match(vm: &mut Vm, kind: MatchKind, subject: Value, pattern: Value) -> Result<bool> {
    match kind {
        MatchKind::Truthy => Ok(pattern.is_truthy()),
        MatchKind::Rescue if !pattern.is::<Class>() => {
            Err(Error::type_error("class or module required for rescue clause"))
        }
        MatchKind::Rescue | MatchKind::Case => vm.case_equals(pattern, subject),
    }
}

/// `[...].max` and `[...].min`
pub fn extreme(vm: &mut Vm, slot: &Slot, method: ArrayMethod, values: &[Value]) -> Result<Value> {
    let name = if method == ArrayMethod::Max { sym!("max") } else { sym!("min") };
    let types = values.iter().fold(Types::empty(), |types, &value| types | Types::of(value));
    slot.note(Seen::operands(types, Types::empty()));
    if types == Types::FIXNUM
        && !vm.is_redefined(ClassId::ARRAY, name)
        && !vm.is_redefined(ClassId::INTEGER, sym!("<=>"))
    {
        let (values, order) = (values.iter().copied(), |value: &Value| value.bits() as i64);
        return Ok(if method == ArrayMethod::Max { values.max_by_key(order) } else { values.min_by_key(order) }.into());
    }
    // Unlike `Array#max`, the literal form does not pass over a NaN.
    if types == Types::FLOAT && !vm.is_redefined(ClassId::ARRAY, name) && !vm.is_redefined(ClassId::FLOAT, sym!("<=>"))
    {
        return values[1..].iter().try_fold(values[0], |best, &next| {
            match next.as_float().partial_cmp(&best.as_float()) {
                Some(order) => {
                    Ok(if order.is_ne() && order.is_gt() == (method == ArrayMethod::Max) { next } else { best })
                }
                None => Err(Error::argument(format!("comparison of Float with {} failed", vm.inspect_text(best)?))),
            }
        });
    }
    vm.call(vm.array(values), name, &[])
}
