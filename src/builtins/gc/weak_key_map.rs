//! WeakKeyMap: keys by `eql?`, and an entry goes when its key dies.

use crate::builtins::prelude::*;
use crate::heap::Liveness;
use hashbrown::HashTable;
use std::cell::RefCell;

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    key: Value,
    value: Value,
}

#[derive(Default)]
struct WeakKeyMap(RefCell<HashTable<Entry>>);

impl Managed for WeakKeyMap {
    const NAME: &'static str = "weakkeymap";
    const HAS_BARRIER: bool = true;
    const IS_WEAK: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        self.0.borrow().iter().for_each(|entry| tracer.visit(&entry.value));
    }

    fn prune(&self, liveness: &Liveness) {
        self.0.borrow_mut().retain(|entry| liveness.is_live(entry.key));
    }
}

impl WeakKeyMap {
    /// The key's hash, and the entry with an equal key. `eql?` may change the table, so it sees a snapshot.
    fn find(&self, vm: &mut Vm, key: Value) -> Result<(u64, Option<Entry>)> {
        let hash = crate::vm::mix_hash(0, vm.hash_of(key)?);
        let known =
            vm.array_from(self.0.borrow().iter_hash(hash).filter(|entry| entry.hash == hash).map(|entry| entry.key));
        for candidate in known.iter() {
            if candidate == key || vm.eql(key, candidate)? {
                return Ok((hash, self.0.borrow().find(hash, |entry| entry.key == candidate).copied()));
            }
        }
        Ok((hash, None))
    }

    fn remove(&self, known: Entry) -> Value {
        drop(self.0.borrow_mut().find_entry(known.hash, |entry| entry.key == known.key).map(|found| found.remove().0));
        known.value
    }
}

#[allocator(ObjectSpace::WeakKeyMap)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, WeakKeyMap::default()).value())
}

#[method(ObjectSpace::WeakKeyMap, "[]")]
fn get(vm: &mut Vm, this: Gc<WeakKeyMap>, key: Value) -> Result<Option<Value>> {
    Ok(this.find(vm, key)?.1.map(|entry| entry.value))
}

#[method(ObjectSpace::WeakKeyMap, "getkey")]
fn get_key(vm: &mut Vm, this: Gc<WeakKeyMap>, key: Value) -> Result<Option<Value>> {
    Ok(this.find(vm, key)?.1.map(|entry| entry.key))
}

#[method(ObjectSpace::WeakKeyMap, "key?")]
fn has_key(vm: &mut Vm, this: Gc<WeakKeyMap>, key: Value) -> Result<bool> {
    Ok(this.find(vm, key)?.1.is_some())
}

#[method(ObjectSpace::WeakKeyMap, "[]=")]
fn set(vm: &mut Vm, this: Gc<WeakKeyMap>, key: Value, value: Value) -> Result<Value> {
    if key.is_immediate() || key.is_integer() || key.as_float().is_some() {
        return Err(Error::argument("WeakKeyMap keys must be garbage collectable"));
    }
    let (hash, known) = this.find(vm, key)?;
    known.map(|known| this.remove(known));
    let key = known.map_or(key, |known| known.key);
    this.0.borrow_mut().insert_unique(hash, Entry { hash, key, value }, |entry| entry.hash);
    this.write_barrier(vm);
    Ok(value)
}

#[method(ObjectSpace::WeakKeyMap, "delete")]
fn delete(vm: &mut Vm, this: Gc<WeakKeyMap>, key: Value, Block(block): Block) -> Result<Option<Value>> {
    let removed = this.find(vm, key)?.1.map(|known| this.remove(known));
    removed.map(Ok).or_else(|| block.map(|block| vm.call_block(block, &[key]))).transpose()
}

#[method(ObjectSpace::WeakKeyMap, "clear", leaf)]
fn clear(_: &Heap, this: Gc<WeakKeyMap>) -> Gc<WeakKeyMap> {
    this.0.borrow_mut().clear();
    this
}

#[method(ObjectSpace::WeakKeyMap, "inspect", leaf)]
fn inspect(heap: &Heap, this: Gc<WeakKeyMap>) -> String {
    format!("{} size={}>", heap.default_to_s(this.value()).trim_end_matches('>'), this.0.borrow().len())
}
