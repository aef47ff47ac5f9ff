//! The functions that compiled code calls. What it does not specialise goes to the code that the interpreter uses.
//!
//! Each is called only by code that the builder made for it, with operands of the types that it names.

use super::unit::Unit;
use crate::heap::{ClassId, Gc, Value};
use crate::iseq::{CallFlags, CaseId, ChildId, Insn, ThrowKind};
use crate::object::{Array, Class, Hash, Str, Symbol};
use crate::vm::{Caller, Code, Env, HashEntry, IvarCache, Jump, JumpTarget, Seen, Site, Slot, Vm, operators};
use rutile_jit::abi::{Address, Runtime};
use rutile_jit::ir::IntegerOp;
use std::cell::Cell;

/// One in this many guards fails under stress.
const STRESS_PERIOD: u64 = 64;
/// How often a unit that was built without a profile runs before it is built with one.
const BLIND_RUNS: u32 = 16;

macro_rules! address {
    ($function:expr) => {
        rutile_jit::abi::Address($function as *const () as u64)
    };
}
pub(super) use address;

pub fn runtime(vm: &Vm) -> Runtime {
    Runtime {
        vm: Address(std::ptr::from_ref(vm) as u64),
        stack_limit: Address(vm.alarm.limit_address() as u64),
        current_link: Address(&raw const vm.link as u64),
        runs: Address(vm.runs_address() as u64),
        float_zero: Address(vm.float_zero.bits()),
        allocate: address!(refill),
        remember: address!(remember),
        grow_array: address!(grow_array),
        poll: address!(poll),
        integer_op: address!(integer_op),
        exit: address!(super::exits::exit),
        stress: address!(stress),
    }
}

extern "C" fn refill(vm: &Vm, size_class: usize) -> usize {
    vm.refill(size_class)
}

extern "C" fn remember(vm: &Vm, cell: crate::heap::Cell) {
    vm.remember(cell);
}

extern "C" fn grow_array(vm: &Vm, array: Array) {
    array.reserve(vm, 1);
}

extern "C" fn poll(vm: &mut Vm) -> u64 {
    vm.answer_quietly().into()
}

extern "C" fn integer_op(vm: &Vm, op: IntegerOp, left: Value, right: Value) -> Value {
    crate::builtins::numeric::integer_op(vm, op, left, right)
}

/// The low bit of the state says whether the last guard was made to fail.
extern "C" fn stress(vm: &Vm) -> u64 {
    let Some(jit) = super::Jit::of(vm) else { return 0 };
    let state =
        (jit.stress_state.get() | 1).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    let fails = u64::from((state >> 33).is_multiple_of(STRESS_PERIOD));
    jit.stress_state.set(state & !1 | fails);
    fails
}

pub extern "C" fn ran_blind(vm: &mut Vm, unit: Gc<Unit>) -> Value {
    if unit.jit.complain(unit, BLIND_RUNS) {
        unit.jit.compile(vm, unit.code, unit.entry);
    }
    Value::NIL
}

/// A whole send. `operands` are the receiver, the arguments and any block argument; `block` is any other block.
pub unsafe extern "C" fn send(
    vm: &mut Vm,
    site: &Site,
    this: Value,
    block: Value,
    operands: *const Value,
) -> Option<Value> {
    // SAFETY: the site says how many there are.
    let operands = unsafe { std::slice::from_raw_parts(operands, site.info.operands() + 1) };
    let argc = usize::from(site.info.argc);
    let block = if site.info.flags.contains(CallFlags::BLOCK_ARGUMENT) {
        site.block_argument(vm, operands[argc + 1])
    } else {
        Ok(block.cast())
    };
    let result = block
        .and_then(|block| site.call(vm, Caller { this, is_compiled: true }, operands[0], &operands[1..=argc], block));
    vm.hand_over(result)
}

/// A [`send`] that a user's redefinition of the operator does not disturb.
pub unsafe extern "C" fn send_core_operator(
    vm: &mut Vm,
    site: &Site,
    this: Value,
    block: Value,
    operands: *const Value,
) -> Option<Value> {
    // SAFETY: the site says how many there are.
    let all = unsafe { std::slice::from_raw_parts(operands, site.info.operands() + 1) };
    match vm.call_original_operator(site.info.name, all) {
        Some(result) => vm.hand_over(result),
        // SAFETY: the operands are the same.
        None => unsafe { send(vm, site, this, block, operands) },
    }
}

pub unsafe extern "C" fn invoke_block(vm: &mut Vm, site: &Site, block: Value, operands: *const Value) -> Option<Value> {
    // SAFETY: the site says how many there are.
    let result =
        site.call_block(vm, block.cast(), unsafe { std::slice::from_raw_parts(operands, site.info.argc.into()) });
    vm.hand_over(result)
}

pub unsafe extern "C" fn perform(
    vm: &mut Vm,
    code: Gc<Code>,
    slot: &Slot,
    this: Value,
    count: usize,
    operands: *const Value,
) -> Option<Value> {
    // SAFETY: the builder passes that many.
    let result = vm.perform(code, slot, this, unsafe { std::slice::from_raw_parts(operands, count) });
    vm.hand_over(result)
}

pub unsafe extern "C" fn concat_strings(vm: &mut Vm, count: usize, parts: *const Value) -> Option<Value> {
    // SAFETY: the builder passes that many.
    let result = operators::concat_strings(vm, unsafe { std::slice::from_raw_parts(parts, count) });
    vm.hand_over(result)
}

pub unsafe extern "C" fn new_array(vm: &Vm, count: usize, elements: *const Value) -> Array {
    // SAFETY: the builder passes that many.
    vm.array(unsafe { std::slice::from_raw_parts(elements, count) })
}

pub unsafe extern "C" fn new_env(vm: &Vm, count: usize, words: *const Value) -> Value {
    // SAFETY: the builder passes that many.
    vm.allocate_words(Env::HEADER, unsafe { std::slice::from_raw_parts(words, count) }, 0).value()
}

/// A `return`, or a `break` from the block with this index if that is not negative.
fn jump_target(env: Env, child: i64) -> JumpTarget {
    u32::try_from(child).map_or(JumpTarget::Return(env), |child| JumpTarget::Break(env, ChildId(child)))
}

pub extern "C" fn new_jump(vm: &Vm, env: Env, child: i64, value: Value) -> Value {
    vm.jump(jump_target(env, child), value).as_value().into()
}

/// The value of the pending jump if it has this target, and otherwise undefined.
pub extern "C" fn take_jump(vm: &mut Vm, env: Env, child: i64) -> Value {
    let jump =
        vm.pending.and_then(Value::cast::<Gc<Jump>>).filter(|jump| match (jump.target, jump_target(env, child)) {
            (JumpTarget::Return(actual), JumpTarget::Return(_)) => actual == env,
            (JumpTarget::Break(actual, block), JumpTarget::Break(_, child)) => actual == env && block == child,
            _ => false,
        });
    vm.pending.take_if(|_| jump.is_some());
    jump.map_or(Value::UNDEFINED, |jump| jump.value)
}

/// Fails with what is pending, unless that is an exception.
pub extern "C" fn take_exception(vm: &mut Vm) -> Option<Value> {
    vm.pending.take_if(|pending| !pending.is::<Gc<Jump>>())
}

/// Fails with what is pending.
pub extern "C" fn keep_unwinding(_: &Vm) -> Option<Value> {
    None
}

/// Fails with what a handler has received.
pub extern "C" fn rethrow(vm: &mut Vm, thrown: Value) -> Option<Value> {
    vm.pending = Some(thrown);
    None
}

pub extern "C" fn leave_block(vm: &mut Vm, code: Gc<Code>, outer: Env, is_break: usize, value: Value) -> Option<Value> {
    let error =
        vm.leave_block(code, Some(outer), if is_break != 0 { ThrowKind::Break } else { ThrowKind::Return }, value);
    vm.hand_over(Err(error))
}

/// Of different Symbols and their values, in turn.
pub unsafe extern "C" fn new_symbol_hash(vm: &Vm, pairs: usize, operands: *const [Value; 2]) -> Hash {
    let hash = if pairs == 0 { vm.hash() } else { vm.hash_with_capacity(pairs) };
    // SAFETY: the builder passes that many.
    for &[key, value] in unsafe { std::slice::from_raw_parts(operands, pairs) } {
        key.cast().inspect(|&key| hash.push_symbol(vm, key, value));
    }
    hash
}

pub extern "C" fn flag_keywords(hash: Hash) -> Hash {
    hash.cell().set_flag(Hash::KEYWORDS, true);
    hash
}

pub extern "C" fn copy_literal(vm: &Vm, literal: Value) -> Value {
    operators::copy_literal(literal, vm)
}

pub extern "C" fn copy_string(vm: &Vm, literal: Str, is_chilled: usize) -> Str {
    let string = literal.copy(vm);
    string.cell().set_flag(Str::CHILLED, is_chilled != 0);
    string
}

/// What `expandarray` takes apart.
pub extern "C" fn to_array(vm: &mut Vm, value: Value) -> Option<Value> {
    let result = vm.try_to_ary(value).map(|array| array.unwrap_or_else(|| vm.array(&[value])).value());
    vm.hand_over(result)
}

pub extern "C" fn array_middle(vm: &Vm, array: Array, lead: usize, post: usize) -> Array {
    vm.array(array.as_slice(vm).get(lead..array.len().saturating_sub(post)).unwrap_or_default())
}

/// The label, or -1 to go on to the tests.
pub extern "C" fn dispatch_case(vm: &mut Vm, code: Gc<Code>, slot: &Slot, subject: Value) -> i64 {
    let table = if let Insn::OptCaseDispatch { table } = slot.insn.get() { table } else { CaseId(0) };
    vm.dispatch_case(code, slot, table, subject).ok().flatten().map_or(-1, |label| label.0.into())
}

pub extern "C" fn get_ivar(vm: &Vm, cache: &Cell<IvarCache>, seen: &Cell<Seen>, owner: Value, name: Value) -> Value {
    name.cast::<Symbol>().map(|name| IvarCache::get(cache, seen, vm, owner, name)).into()
}

/// Declines for a frozen owner.
pub extern "C" fn set_ivar(
    vm: &Vm,
    cache: &Cell<IvarCache>,
    seen: &Cell<Seen>,
    owner: Value,
    name: Value,
    value: Value,
) -> Option<Value> {
    IvarCache::set(cache, seen, vm, owner, name.cast()?, value).ok().map(|()| value)
}

/// Declines where the class has no allocator.
pub extern "C" fn allocate(vm: &Vm, class: Class) -> Option<Value> {
    vm.allocate_instance(class).ok()
}

pub extern "C" fn is_a(vm: &Vm, value: Value, class: Class) -> bool {
    vm.is_a(value, class)
}

pub extern "C" fn class_of(vm: &Vm, value: Value) -> Class {
    vm.class_of(value)
}

/// Undefined for a missing key. Declines a key whose methods have to be called.
pub extern "C" fn hash_lookup(vm: &Vm, hash: Hash, key: Value) -> Option<Value> {
    Some(vm.hash_find_quickly(hash, key)?.map_or(Value::UNDEFINED, |(_, value)| value))
}

/// `Hash#[]` of a plain Hash; undefined where that would run Ruby code.
pub extern "C" fn hash_index(vm: &Vm, hash: Hash, key: Value) -> Value {
    match vm.hash_find_quickly(hash, key) {
        Some(Some((at, value))) => {
            vm.last_hash_position.set(at);
            value
        }
        Some(None) if hash.default_proc().is_none() => hash.default_value(),
        _ => Value::UNDEFINED,
    }
}

/// Declines where that would run Ruby code or raise.
pub extern "C" fn hash_store(vm: &Vm, hash: Hash, key: Value, value: Value) -> Option<Value> {
    let entry = vm.hash_entry_quickly(hash, key).filter(|_| !hash.value().is_frozen())?;
    if matches!(entry, HashEntry::Vacant(_)) && hash.is_iterating() {
        return None;
    }
    vm.hash_fill(hash, entry, key, value).ok().map(|()| value)
}

/// A [`hash_store`] that needs no search if the key is the one that [`hash_index`] has just found.
pub extern "C" fn hash_update(vm: &Vm, hash: Hash, key: Value, value: Value) -> Option<Value> {
    let at = vm.last_hash_position.get();
    let is_key = |(known, _): (Value, Value)| match (key.cast::<Str>(), known.cast::<Str>()) {
        (Some(key), Some(known)) => {
            [key, known].iter().all(|text| text.value().class_id() == ClassId::STRING)
                && !hash.compares_by_identity()
                && key.equals(vm, known)
        }
        _ => known == key && key.is_immediate(),
    };
    if hash.value().is_frozen() || !hash.entry(at).is_some_and(is_key) {
        return hash_store(vm, hash, key, value);
    }
    hash.set_value(vm, at, value);
    Some(value)
}

pub extern "C" fn array_shift(array: Array) -> Value {
    array.shift().into()
}

pub extern "C" fn array_with_capacity(vm: &Vm, capacity: i64) -> Array {
    vm.array_with_capacity(capacity.clamp(0, 1 << 22) as usize)
}

pub extern "C" fn strings_equal(vm: &Vm, left: Str, right: Str) -> bool {
    left.equals(vm, right)
}

pub extern "C" fn string_length(vm: &Vm, string: Str) -> usize {
    crate::builtins::string::char_count(vm, string)
}

pub extern "C" fn string_char_at(vm: &Vm, string: Str, index: i64) -> Value {
    crate::builtins::string::char_at(vm, string, index)
}

/// Declines where that would raise or warn.
pub extern "C" fn string_append(vm: &Vm, string: Str, other: Str) -> Option<Str> {
    let would_warn = vm.deprecation_warnings && string.cell().has_flag(Str::CHILLED);
    (!string.value().is_frozen() && !would_warn).then(|| string.append(vm, other))?.map(|()| string)
}

pub extern "C" fn float_modulo(left: f64, right: f64) -> f64 {
    crate::builtins::numeric::float_mod(left, right)
}

/// The classes whose `===` a jump table stands for.
pub fn case_key_classes() -> impl Iterator<Item = ClassId> {
    (ClassId::NIL.0..=ClassId::STRING.0).map(ClassId)
}
