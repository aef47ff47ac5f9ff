//! What makes two keys of a Hash the same. Symbols, numbers, Strings and Arrays of those never dispatch.

use super::{Error, Result, Vm};
use crate::heap::{ClassId, Gc, Kind, Value};
use crate::object::{Class, Hash, HashCode, Heap, Members, Position, Probe, Str, Symbol, Unpacked};
use crate::sym;
use std::hash::BuildHasher;

/// Hashes are cut to what a fixnum holds, so that they survive being the result of `#hash`.
const HASH_MASK: u64 = (1 << 62) - 1;
/// Deeper Arrays may be recursive, and go the slow way.
const MAX_QUICK_DEPTH: u32 = 3;

/// Folds one more hash into those before it.
#[inline(always)]
pub fn mix_hash(state: u64, next: u64) -> u64 {
    let product = u128::from(state.rotate_left(26) ^ next) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64) & HASH_MASK
}

impl Value {
    pub fn from_hash(hash: u64) -> Self {
        Self::fixnum((hash & HASH_MASK) as i64)
    }
}

#[inline(always)]
fn code_of(hash: u64) -> HashCode {
    HashCode(hash as u32)
}

/// Where a key is, or what is needed to add it.
#[derive(Clone, Copy)]
pub enum HashEntry {
    Occupied(Position, Value),
    Vacant(HashCode),
}

impl Heap {
    /// `Kernel#hash`
    #[inline(always)]
    pub fn identity_hash(&self, value: Value) -> u64 {
        self.hasher.hash_one(value.bits()) & HASH_MASK
    }

    #[inline]
    fn string_hash(&self, string: Str) -> u64 {
        use std::hash::Hasher;
        let mut hasher = self.hasher.build_hasher();
        hasher.write(string.bytes(self));
        hasher.finish() & HASH_MASK
    }

    /// What the core library's `#hash` answers for this value, whatever its class has done about that. `None` for an
    /// Array that has to ask its elements.
    #[inline]
    pub fn quick_hash(&self, value: Value) -> Option<u64> {
        self.builtin_hash(value, MAX_QUICK_DEPTH)
    }

    fn builtin_hash(&self, value: Value, depth: u32) -> Option<u64> {
        Some(match value.unpack() {
            Unpacked::String(string) => self.string_hash(string),
            Unpacked::Float(number) if !value.is_immediate() => {
                self.hasher.hash_one((number + 0.0).to_bits()) & HASH_MASK
            }
            Unpacked::Bignum(big) => self.hasher.hash_one((big.is_negative(), big.words())) & HASH_MASK,
            Unpacked::Array(array) => {
                let depth = depth.checked_sub(1)?;
                let mut elements = array.as_slice(self).iter();
                elements.try_fold(array.len() as u64, |state, &element| {
                    Some(mix_hash(state, self.undispatched_hash(element, depth)?))
                })?
            }
            _ => self.identity_hash(value),
        })
    }

    /// `value.hash`, if that needs no call.
    #[inline(always)]
    fn undispatched_hash(&self, value: Value, depth: u32) -> Option<u64> {
        value.cell().map_or_else(|| Some(self.identity_hash(value)), |cell| self.undispatched_cell_hash(cell, depth))
    }

    #[inline]
    fn undispatched_cell_hash(&self, cell: crate::heap::Cell, depth: u32) -> Option<u64> {
        let value = cell.value();
        match cell.class_id() {
            ClassId::STRING | ClassId::INTEGER | ClassId::FLOAT => self.builtin_hash(value, depth),
            ClassId::ARRAY if !self.is_redefined(ClassId::ARRAY, sym!("hash")) => self.builtin_hash(value, depth),
            _ if let Some((class, members)) = self.with_struct_method(value, sym!("hash")) => {
                let depth = depth.checked_sub(1)?;
                members.values(self, value).try_fold(self.identity_hash(class.value()), |state, member| {
                    Some(mix_hash(state, self.undispatched_hash(member, depth)?))
                })
            }
            _ => self.has_kernels(value, sym!("hash")).then(|| self.identity_hash(value)),
        }
    }

    /// The class and the members of a Struct or Data whose method of this name is still the core library's.
    #[inline]
    fn with_struct_method(&self, value: Value, name: Symbol) -> Option<(Class, Gc<Members>)> {
        let class = self.dispatch_class(value);
        let members = class.members.get()?;
        let method = self.find_method(class, name)?;
        (method.is_builtin && !method.owner.is_module()).then_some((class.real(), members))
    }

    fn has_kernels(&self, value: Value, name: Symbol) -> bool {
        matches!(value.kind(), Some(Kind::Object | Kind::Class))
            && self
                .find_method(self.dispatch_class(value), name)
                .is_some_and(|method| method.is_builtin && method.owner.is_module())
    }

    /// `left.eql?(right)`, if that needs no call.
    #[inline]
    fn undispatched_eql(&self, left: Value, right: Value, depth: u32) -> Option<bool> {
        if left == right || left.is_immediate() {
            return Some(left == right);
        }
        Some(match (left.unpack(), right.unpack()) {
            (Unpacked::String(a), Unpacked::String(b)) if left.class_id() == ClassId::STRING => a.equals(self, b),
            (Unpacked::Float(a), Unpacked::Float(b)) => a == b,
            (Unpacked::Bignum(a), Unpacked::Bignum(b)) => a.is_negative() == b.is_negative() && a.words() == b.words(),
            (Unpacked::Array(a), Unpacked::Array(b)) if left.class_id() == ClassId::ARRAY => {
                let depth = depth.checked_sub(1).filter(|_| !self.is_redefined(ClassId::ARRAY, sym!("eql?")))?;
                let mut verdicts =
                    a.as_slice(self).iter().zip(b.as_slice(self)).map(|(&a, &b)| self.undispatched_eql(a, b, depth));
                a.len() == b.len() && verdicts.find(|&verdict| verdict != Some(true)).unwrap_or(Some(true))?
            }
            (Unpacked::Object(_), _) if let Some((class, members)) = self.with_struct_method(left, sym!("eql?")) => {
                let (depth, pairs) =
                    (depth.checked_sub(1)?, members.values(self, left).zip(members.values(self, right)));
                let mut verdicts = pairs.map(|(a, b)| self.undispatched_eql(a, b, depth));
                class == self.class_of(right)
                    && verdicts.find(|&verdict| verdict != Some(true)).unwrap_or(Some(true))?
            }
            _ if left.class_id() <= ClassId::ARRAY || self.has_kernels(left, sym!("eql?")) => false,
            _ => return None,
        })
    }

    /// Looks a key up if that needs no call: the outer `None` says that it does.
    #[inline(always)]
    pub fn hash_find_quickly(&self, hash: Hash, key: Value) -> Option<Option<(Position, Value)>> {
        if key.is_immediate() {
            return Some(hash.find_identical(key, || code_of(self.identity_hash(key))));
        }
        Some(match self.heap_key_entry(hash, key)? {
            HashEntry::Occupied(at, value) => Some((at, value)),
            HashEntry::Vacant(_) => None,
        })
    }

    #[inline(always)]
    pub fn hash_entry_quickly(&self, hash: Hash, key: Value) -> Option<HashEntry> {
        if !key.is_immediate() {
            return self.heap_key_entry(hash, key);
        }
        let code = code_of(self.identity_hash(key));
        Some(
            hash.find_identical(key, || code)
                .map_or(HashEntry::Vacant(code), |(at, value)| HashEntry::Occupied(at, value)),
        )
    }

    fn heap_key_entry(&self, hash: Hash, key: Value) -> Option<HashEntry> {
        let entry = |code, found: Option<_>| {
            Some(found.map_or(HashEntry::Vacant(code), |(at, value)| HashEntry::Occupied(at, value)))
        };
        if hash.compares_by_identity() {
            let code = code_of(self.identity_hash(key));
            return entry(code, hash.find_identical(key, || code));
        }
        if let Some(string) = key.cast::<Str>().filter(|_| key.class_id() == ClassId::STRING) {
            let code = code_of(self.string_hash(string));
            return entry(code, hash.find(code, |other| other.cast().is_some_and(|other| string.equals(self, other))));
        }
        let code = code_of(self.undispatched_hash(key, MAX_QUICK_DEPTH)?);
        let mut probe = Probe::new(code);
        while let Some((at, other, value)) = hash.next_candidate(&mut probe) {
            if self.undispatched_eql(key, other, MAX_QUICK_DEPTH)? {
                return Some(HashEntry::Occupied(at, value));
            }
        }
        Some(HashEntry::Vacant(code))
    }

    #[inline]
    fn is_plain_string(&self, string: Value) -> bool {
        string.class_id() == ClassId::STRING || self.class_of(string).id == ClassId::STRING
    }

    /// Stores at an entry that has just been looked up.
    #[inline(always)]
    pub fn hash_fill(&self, hash: Hash, entry: HashEntry, mut key: Value, value: Value) -> Result<()> {
        match entry {
            HashEntry::Occupied(at, _) => hash.set_value(self, at, value),
            HashEntry::Vacant(_) if hash.is_iterating() => {
                return Err(Error::runtime("can't add a new key into hash during iteration"));
            }
            HashEntry::Vacant(code) => {
                if let Some(string) =
                    key.cast::<Str>().filter(|_| self.is_plain_string(key) && !hash.compares_by_identity())
                {
                    key = string.frozen(self).value();
                }
                if hash.is_full() && !hash.can_grow() {
                    return Err(Error::no_memory());
                }
                hash.push(self, code, key, value);
            }
        }
        Ok(())
    }
}

impl Hash {
    #[inline]
    pub fn get_symbol(self, heap: &Heap, key: Symbol) -> Option<Value> {
        heap.hash_find_quickly(self, key.value())?.map(|(_, value)| value)
    }

    pub fn set_symbol(self, heap: &Heap, key: Symbol, value: Value) {
        match heap.hash_find_quickly(self, key.value()).flatten() {
            Some((at, _)) => self.set_value(heap, at, value),
            None => self.push_symbol(heap, key, value),
        }
    }

    /// For a key that is not in the table.
    #[inline]
    pub fn push_symbol(self, heap: &Heap, key: Symbol, value: Value) {
        self.push(heap, code_of(heap.identity_hash(key.value())), key.value(), value);
    }

    pub fn remove_symbol(self, heap: &Heap, key: Symbol) -> Option<Value> {
        self.remove(heap.hash_find_quickly(self, key.value())??.0).map(|(_, value)| value)
    }
}

impl Vm {
    /// `value.hash`
    #[inline]
    pub fn hash_of(&mut self, value: Value) -> Result<u64> {
        if let Some(hash) = self.undispatched_hash(value, MAX_QUICK_DEPTH) {
            return Ok(hash);
        }
        let answer = self.call(value, sym!("hash"), &[])?;
        let answer = self.to_int(answer)?;
        // Users' hashes are often small numbers in a row; built-in ones must come through as they are.
        Ok(answer.as_fixnum().map_or_else(
            || self.quick_hash(answer).unwrap_or(0),
            |hash| match hash >> 32 {
                0 | -1 => self.identity_hash(answer),
                _ => hash as u64 & HASH_MASK,
            },
        ))
    }

    /// Identity, or else `left.eql?(right)`.
    #[inline]
    pub fn eql(&mut self, left: Value, right: Value) -> Result<bool> {
        match self.undispatched_eql(left, right, MAX_QUICK_DEPTH) {
            Some(answer) => Ok(answer),
            None => Ok(self.call(left, sym!("eql?"), &[right])?.is_truthy()),
        }
    }

    pub fn hash_code(&mut self, hash: Hash, key: Value) -> Result<HashCode> {
        Ok(code_of(if hash.compares_by_identity() { self.identity_hash(key) } else { self.hash_of(key)? }))
    }

    #[inline(always)]
    pub fn hash_entry(&mut self, hash: Hash, key: Value) -> Result<HashEntry> {
        match self.hash_entry_quickly(hash, key) {
            Some(entry) => Ok(entry),
            None => self.hash_entry_slowly(hash, key),
        }
    }

    #[inline(never)]
    fn hash_entry_slowly(&mut self, hash: Hash, key: Value) -> Result<HashEntry> {
        let code = self.hash_code(hash, key)?;
        let mut probe = Probe::new(code);
        while let Some((at, other, _)) = hash.next_candidate(&mut probe) {
            let is_same = self.eql(key, other)?;
            match hash.entry(at) {
                Some((still, value)) if still == other && is_same => return Ok(HashEntry::Occupied(at, value)),
                Some((still, _)) if still == other => {}
                // `eql?` has changed the table.
                _ => probe = Probe::new(code),
            }
        }
        Ok(HashEntry::Vacant(code))
    }

    #[inline(always)]
    pub fn hash_find(&mut self, hash: Hash, key: Value) -> Result<Option<(Position, Value)>> {
        if let Some(found) = self.hash_find_quickly(hash, key) {
            return Ok(found);
        }
        Ok(match self.hash_entry_slowly(hash, key)? {
            HashEntry::Occupied(at, value) => Some((at, value)),
            HashEntry::Vacant(_) => None,
        })
    }

    #[inline]
    pub fn hash_get(&mut self, hash: Hash, key: impl Into<Value>) -> Result<Option<Value>> {
        Ok(self.hash_find(hash, key.into())?.map(|(_, value)| value))
    }

    /// Does not check for frozen.
    #[inline]
    pub fn hash_set(&mut self, hash: Hash, key: impl Into<Value>, value: impl Into<Value>) -> Result<()> {
        let key = key.into();
        let entry = self.hash_entry(hash, key)?;
        self.hash_fill(hash, entry, key, value.into())
    }

    /// Answers the value that the key had.
    pub fn hash_remove(&mut self, hash: Hash, key: impl Into<Value>) -> Result<Option<Value>> {
        Ok(self.hash_find(hash, key.into())?.and_then(|(at, _)| hash.remove(at)).map(|(_, value)| value))
    }

    /// `Hash#[]`
    #[inline]
    pub fn hash_index(&mut self, hash: Hash, key: Value) -> Result<Value> {
        if let Some((_, value)) = self.hash_find(hash, key)? {
            return Ok(value);
        }
        if hash.value().class_id() != ClassId::HASH || self.is_redefined(ClassId::HASH, sym!("default")) {
            return self.call(hash, sym!("default"), &[key]);
        }
        hash.default_proc().map_or(Ok(hash.default_value()), |default| self.call_block(default, &[hash.value(), key]))
    }
}
