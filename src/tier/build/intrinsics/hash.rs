//! Hash.
//!
//! A Hash that serves as a record has each Symbol at the same position every time, so `row[:name]` is a guard and a load.

use super::super::Trust;
use super::super::emit::helper;
use super::{Builder, Flow, Use};
use crate::heap::{ClassId, Header, Value, flag};
use crate::object::{Hash, Symbol};
use crate::sym;
use rutile_jit::ir::{Field, IntOp, Op, Region, Type, ValueId, Width};
use rutile_jit::layout::{WORD, sequence};

pub const HASH_SIZE: Field = Field::new(Region::Storage, Hash::SIZE_OFFSET, Width::U32);
const ENTRIES: Field = Field::new(Region::Storage, sequence::DATA, Width::Word);
/// Of an entry. A deleted one has an undefined key.
pub const ENTRY_KEY: Field = Field::new(Region::Storage, 0, Width::Value(Type::ANY));
pub const ENTRY_VALUE: Field = Field::new(Region::Storage, WORD, Width::Value(Type::ANY));

impl<'b> Builder<'b> {
    /// The address of the entry at a position. It holds until the next call.
    pub(super) fn entry_address(&mut self, hash: ValueId, position: ValueId) -> ValueId {
        let position = self.checked_index(hash, position, false);
        let (entries, offset) =
            (self.load(hash, ENTRIES), self.int_op(IntOp::Shl, position, (2 * WORD).ilog2().into()));
        self.op(Op::Int(IntOp::Add), &[entries, offset])
    }

    /// The address of an entry that is expected to have this key.
    fn expected_entry(&mut self, hash: ValueId, position: usize, key: Value) -> ValueId {
        let position = self.int(position as i64);
        let entry = self.entry_address(hash, position);
        let actual = self.load(entry, ENTRY_KEY);
        self.guard_same(actual, key);
        entry
    }

    pub(in super::super) fn expected_value(&mut self, hash: ValueId, position: usize, key: Value) -> ValueId {
        let entry = self.expected_entry(hash, position, key);
        self.load(entry, ENTRY_VALUE)
    }

    /// Where the current instruction has always found this key, if that is a known Symbol.
    fn usual_position(&self, call: Use<'_, 'b>, key: ValueId) -> Option<(usize, Value)> {
        let key = self.constant_of(key).filter(|key| key.is::<Symbol>() && self.trust() == Trust::Full)?;
        let has_missed = self.code().existing_site(self.slot().insn.get().call()?)?.targets().next().is_some();
        let is_profiled = self.slot().insn.get().is_operator() && !has_missed;
        Some((call.seen.position().filter(|_| is_profiled)?, key))
    }

    /// Undefined for a missing key. `None` if keys here have needed calls.
    pub(super) fn hash_lookup(&mut self, hash: ValueId, key: ValueId) -> Option<ValueId> {
        (self.trust() == Trust::Full).then(|| self.call_vm(helper!(hash_lookup, Allocates).declining(), &[hash, key]))
    }

    pub(super) fn hash_store(&mut self, hash: ValueId, key: ValueId, value: ValueId) -> Option<Flow> {
        let follows_lookup = self.last_lookup == Some([hash, key].map(|operand| self.origin(operand)));
        let store = if follows_lookup { helper!(hash_update, Buffers) } else { helper!(hash_store, Buffers) };
        self.call_vm(store.declining(), &[hash, key, value]);
        Some(Some(value))
    }

    fn hash_index(&mut self, call: Use<'_, 'b>, key: ValueId) -> Flow {
        self.last_lookup = Some([call.this, key].map(|operand| self.origin(operand)));
        let value = self.call_vm(helper!(hash_index, Allocates), &[call.this, key]);
        let needs_call = self.is(value, Type::UNDEFINED);
        if self.trust() == Trust::Full {
            self.check(needs_call, false);
            return Some(value);
        }
        let is_found = self.not(needs_call);
        self.choose(is_found, true, |_| Some(value), call.general)
    }

    pub(super) fn hash_intrinsic(&mut self, call: Use<'_, 'b>, is_plain: bool) -> Option<Flow> {
        Some(match (call.name, call.arguments) {
            ("size" | "length" | "empty?", []) => return self.count_intrinsic(call, HASH_SIZE),
            ("[]", &[key]) if let Some((position, key)) = self.usual_position(call, key) => {
                Some(self.expected_value(call.this, position, key))
            }
            ("[]", &[key]) if is_plain && self.relies_on(ClassId::HASH, sym!("default")) => self.hash_index(call, key),
            // Anything else would need a write barrier.
            ("[]=", &[key, value])
                if self.has_type(value, Type::IMMEDIATE)
                    && let Some((position, key)) = self.usual_position(call, key) =>
            {
                let hash = self.checked(Op::GuardFlagsClear(flag::FROZEN), &[call.this]);
                let entry = self.expected_entry(hash, position, key);
                self.store(entry, ENTRY_VALUE, value);
                Some(value)
            }
            ("[]=" | "store", &[key, value]) if self.trust() > Trust::Wary => self.hash_store(call.this, key, value)?,
            ("key?" | "has_key?" | "include?" | "member?", &[key]) => {
                let value = self.hash_lookup(call.this, key)?;
                let is_missing = self.is(value, Type::UNDEFINED);
                let is_found = self.not(is_missing);
                Some(self.box_bool(is_found))
            }
            _ => return None,
        })
    }

    /// Counts a loop over a Hash in or out.
    pub(super) fn count_iteration(&mut self, hash: ValueId, change: i64) {
        let field = Field::new(Region::Storage, Header::SHAPE, Width::U16);
        let count = self.load(hash, field);
        let count = self.int_op(IntOp::Add, count, change);
        let count = self.int_op(IntOp::And, count, u16::MAX.into());
        self.store(hash, field, count);
    }
}
