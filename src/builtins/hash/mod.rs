//! Hash: making one, its default, and how it compares keys.

mod entries;
mod equality;
mod text;

pub use equality::hash_of_container;

use crate::builtins::prelude::*;
use crate::vm::HashEntry;

crate::core_source!("iterators.rb" as rutile_macros::inline_walks!("iterators.rb", "walk.rb"));
crate::core_source!(
    "filters.rb"
        as rutile_macros::specialize!("../enumerable/filters.rb", "walk.rb", Hash, "select! keep_if reject! delete_if")
);
crate::core_source!(
    "walk.rb"
        as rutile_macros::specialize!(
            "../enumerable/loops.rb",
            "walk.rb",
            Hash,
            "any?",
            "each_with_index each_with_object flat_map filter_map partition group_by find count __count_up_to inject sum
         min_by max_by sort_by"
        )
);

fn of_class(hash: Hash, class: Class) -> Hash {
    hash.cell().set_class_id(class.id);
    hash
}

#[allocator(Hash)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(of_class(heap.hash(), class).value())
}

#[method(Hash, "initialize", private)]
fn initialize(
    vm: &mut Vm,
    this: Hash,
    Opt(default): Opt<Value>,
    keywords: Keywords,
    Block(block): Block,
) -> Result<Hash> {
    vm.check_frozen(this)?;
    // The table grows as it needs to.
    if let [Some(capacity)] = keywords.only(vm, [sym!("capacity")])? {
        vm.convert::<i64>(capacity)?;
    }
    match (default, block) {
        (Some(_), Some(_)) => return Err(Error::arity(1, 0, Some(0))),
        (None, Some(block)) => use_default_proc(vm, this, block)?,
        (default, None) => this.set_default_value(vm, default.into()),
    }
    Ok(this)
}

#[method(Hash, "[]", singleton)]
fn of(vm: &mut Vm, class: Class, Rest(arguments): Rest) -> Result<Hash> {
    let hash = of_class(vm.hash(), class);
    if let [source] = *arguments {
        if let Some(source) = vm.try_to_hash(source)? {
            return entries::add_all(vm, hash, source).map(|()| hash);
        } else if let Some(pairs) = vm.try_to_ary(source)? {
            return add_pairs(vm, hash, pairs).map(|()| hash);
        }
    }
    let (pairs, []) = arguments.as_chunks() else { return Err(Error::argument("odd number of arguments for Hash")) };
    pairs.iter().try_for_each(|&[key, value]| vm.hash_set(hash, key, value))?;
    Ok(hash)
}

fn add_pairs(vm: &mut Vm, hash: Hash, pairs: Array) -> Result<()> {
    for (index, element) in pairs.iter().enumerate() {
        let Some(pair) = vm.try_to_ary(element)? else {
            let class = vm.describe_operand(element);
            return Err(Error::argument(format!("wrong element type {class} at {index} (expected array)")));
        };
        if !matches!(pair.len(), 1 | 2) {
            return Err(Error::argument(format!("invalid number of elements ({} for 1..2)", pair.len())));
        }
        vm.hash_set(hash, pair.at(0), pair.at(1))?;
    }
    Ok(())
}

#[method(Hash, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Hash>> {
    vm.try_to_hash(value)
}

#[method(Hash, "ruby2_keywords_hash?", singleton)]
fn is_keywords_hash(vm: &mut Vm, _: Value, hash: Value) -> Result<bool> {
    Ok(hash.cast::<Hash>().ok_or_else(|| vm.wrong_type(hash, "Hash"))?.cell().has_flag(Hash::KEYWORDS))
}

#[method(Hash, "ruby2_keywords_hash", singleton)]
fn keywords_hash(vm: &mut Vm, _: Value, hash: Value) -> Result<Hash> {
    let copy = hash_duplicate(vm, hash.cast().ok_or_else(|| vm.wrong_type(hash, "Hash"))?);
    vm.copy_ivars(hash, copy.value());
    copy.cell().set_flag(Hash::KEYWORDS, true);
    Ok(copy)
}

#[method(Hash, "default")]
fn default(vm: &mut Vm, this: Hash, Opt(key): Opt<Value>) -> Result<Value> {
    match this.default_proc().zip(key) {
        Some((block, key)) => vm.call_block(block, &[this.value(), key]),
        None => Ok(this.default_value()),
    }
}

#[method(Hash, "default=", leaf)]
fn set_default(heap: &Heap, this: Hash, default: Value) -> Result<Value> {
    heap.check_frozen(this)?;
    this.set_default_value(heap, default);
    Ok(default)
}

#[method(Hash, "default_proc", reads)]
fn default_proc(this: Hash) -> Option<Proc> {
    this.default_proc()
}

#[method(Hash, "default_proc=")]
fn set_default_proc(vm: &mut Vm, this: Hash, given: Value) -> Result<Value> {
    if given.is_nil() {
        return set_default(vm, this, given);
    }
    vm.check_frozen(this)?;
    let Some(block) = vm.try_convert(given, sym!("to_proc"), "Proc")? else {
        return Err(Error::type_error(format!("wrong default_proc type {} (expected Proc)", vm.class_name(given))));
    };
    use_default_proc(vm, this, block).map(|()| given)
}

fn use_default_proc(vm: &mut Vm, hash: Hash, block: Proc) -> Result<()> {
    if block.is_lambda()
        && let Some(arity @ (..-3 | 0 | 1 | 3..)) = vm.call(block, sym!("arity"), &[])?.as_fixnum()
    {
        let required = if arity < 0 { !arity } else { arity };
        return Err(Error::type_error(format!("default_proc takes two arguments (2 for {required})")));
    }
    hash.set_default_proc(vm, block);
    Ok(())
}

fn copy_default(heap: &Heap, from: Hash, to: Hash) {
    match from.default_proc() {
        Some(block) => to.set_default_proc(heap, block),
        None => to.set_default_value(heap, from.default_value()),
    }
}

fn check_idle(heap: &Heap, hash: Hash, complaint: &str) -> Result<()> {
    heap.check_frozen(hash)?;
    if hash.is_iterating() { Err(Error::runtime(complaint)) } else { Ok(()) }
}

#[method(Hash, "replace")]
fn replace(vm: &mut Vm, this: Hash, other: Value) -> Result<Hash> {
    vm.check_frozen(this)?;
    let other = vm.convert(other)?;
    initialize_copy(vm, this, other)
}

#[method(Hash, "initialize_copy", private, leaf)]
fn initialize_copy(heap: &Heap, this: Hash, other: Hash) -> Result<Hash> {
    if this != other {
        check_idle(heap, this, "can't replace hash during iteration")?;
        this.replace(heap, other);
        copy_default(heap, other, this);
    }
    Ok(this)
}

fn refill(vm: &mut Vm, hash: Hash, by_identity: bool) -> Result<Hash> {
    let fresh = vm.hash_with_capacity(hash.len());
    fresh.set_compares_by_identity(by_identity);
    for (key, value) in hash.iter() {
        match vm.hash_entry(fresh, key)? {
            HashEntry::Occupied(position, _) => fresh.set_value(vm, position, value),
            HashEntry::Vacant(code) => fresh.push(vm, code, key, value),
        }
    }
    hash.replace(vm, fresh);
    Ok(hash)
}

#[method(Hash, "rehash")]
fn rehash(vm: &mut Vm, this: Hash) -> Result<Hash> {
    check_idle(vm, this, "rehash during iteration")?;
    refill(vm, this, this.compares_by_identity())
}

#[method(Hash, "compare_by_identity")]
fn compare_by_identity(vm: &mut Vm, this: Hash) -> Result<Hash> {
    if this.compares_by_identity() {
        return Ok(this);
    }
    check_idle(vm, this, "compare_by_identity during iteration")?;
    refill(vm, this, true)
}

#[method(Hash, "compare_by_identity?", reads)]
fn compares_by_identity(this: Hash) -> bool {
    this.compares_by_identity()
}

#[method(Hash, "to_hash", reads)]
fn to_hash(this: Hash) -> Hash {
    this
}

#[method(Hash, "deconstruct_keys", reads)]
fn deconstruct_keys(this: Hash, _keys: Value) -> Hash {
    this
}

#[method(Hash, "freeze", leaf)]
fn freeze(heap: &Heap, this: Hash) -> Hash {
    heap.freeze(this.value());
    this
}

#[primitive(allocates)]
fn hash_new(heap: &Heap, capacity: i64) -> Hash {
    heap.hash_with_capacity(capacity as usize)
}

/// An empty plain Hash that compares keys in the same way.
#[primitive(allocates)]
fn hash_empty_like(heap: &Heap, hash: Hash) -> Hash {
    let empty = heap.hash();
    empty.set_compares_by_identity(hash.compares_by_identity());
    empty
}

#[primitive(allocates)]
fn hash_copy(heap: &Heap, hash: Hash) -> Hash {
    hash.copy(heap)
}

/// A copy with the same class and default.
#[primitive(allocates)]
fn hash_duplicate(heap: &Heap, hash: Hash) -> Hash {
    let copy = of_class(hash.copy(heap), heap.class_of(hash));
    copy_default(heap, hash, copy);
    copy
}

#[primitive(allocates)]
fn hash_to_plain(heap: &Heap, hash: Hash) -> Hash {
    let plain = heap.class(ClassId::HASH);
    if heap.class_of(hash) == plain { hash } else { of_class(hash_duplicate(heap, hash), plain) }
}

#[primitive(reads)]
fn hash_is_iterating(hash: Hash) -> bool {
    hash.is_iterating()
}
