//! Array and String.

use super::super::Trust;
use super::super::emit::helper;
use super::super::instructions::{ANY_ARRAY, ANY_STRING};
use super::{Builder, Flow, Use};
use crate::heap::flag;
use crate::object::CodeRange;
use crate::vm::{Seen, Types};
use rutile_jit::ir::{Comparison, Field, IntOp, Op, Repr, Type, ValueId};

impl<'b> Builder<'b> {
    /// `size`, `length` and `empty?`
    pub(super) fn count_intrinsic(&mut self, call: Use<'_, 'b>, field: Field) -> Option<Flow> {
        let count = self.load(call.this, field);
        if call.name != "empty?" {
            return Some(Some(self.box_int(count)));
        }
        let is_empty = self.compare_int(count, Comparison::Equal, 0);
        Some(Some(self.box_bool(is_empty)))
    }

    /// Counts a negative index from the end.
    fn index_from_start(&mut self, index: ValueId, length: ValueId) -> ValueId {
        let (is_negative, wrapped) =
            (self.compare_int(index, Comparison::Less, 0), self.op(Op::Int(IntOp::Add), &[index, length]));
        self.op(Op::Select, &[is_negative, wrapped, index])
    }

    pub(super) fn checked_index(&mut self, sequence: ValueId, index: ValueId, may_be_negative: bool) -> ValueId {
        let length = self.load(sequence, Field::LENGTH);
        let index = if may_be_negative { self.index_from_start(index, length) } else { index };
        self.checked(Op::GuardIndex, &[index, length])
    }

    /// `nil` unless `0 <= index < length`.
    pub(in super::super) fn element_or_nil(&mut self, array: ValueId, index: ValueId) -> Flow {
        let length = self.load(array, Field::LENGTH);
        let (is_below, is_natural) = (
            self.op(Op::IntCompare(Comparison::Less), &[index, length]),
            self.compare_int(index, Comparison::GreaterOrEqual, 0),
        );
        let read = |builder: &mut Self| {
            let array = builder.op(Op::Refine(ANY_ARRAY), &[array]);
            Some(builder.op(Op::LoadElement, &[array, index]))
        };
        self.choose(
            is_below,
            false,
            |builder| builder.choose(is_natural, false, read, |builder| Some(builder.nil())),
            |builder| Some(builder.nil()),
        )
    }

    /// `array[index]`, as its profile has seen it.
    pub(super) fn element(&mut self, array: ValueId, index: ValueId, seen: Seen) -> Flow {
        let is_negative = self.fixnum_of(index).is_some_and(|known| known < 0);
        let is_unprofiled = !self.slot().insn.get().is_operator() && self.trust() < Trust::Full;
        let index = self.unbox_int(index);
        if seen.contains(Seen::OUT_OF_BOUNDS) || is_unprofiled {
            let length = self.load(array, Field::LENGTH);
            let index = self.index_from_start(index, length);
            return self.element_or_nil(array, index);
        }
        let index = self.checked_index(array, index, is_negative || seen.contains(Seen::NEGATIVE_INDEX));
        Some(self.op(Op::LoadElement, &[array, index]))
    }

    /// `array[index] = value`, within the Array or, if the profile has seen it, just after.
    pub(super) fn set_element(
        &mut self,
        array: ValueId,
        index: ValueId,
        value: ValueId,
        seen: Seen,
        general: &dyn Fn(&mut Self) -> Flow,
    ) -> Flow {
        let may_be_negative = seen.contains(Seen::NEGATIVE_INDEX);
        let index = self.unbox_int(index);
        let store = |builder: &mut Self| {
            let array = builder.checked(Op::GuardFlagsClear(flag::FROZEN | flag::SHARED), &[array]);
            let index = builder.checked_index(array, index, may_be_negative);
            builder.op(Op::StoreElement { barrier: !builder.has_type(value, Type::IMMEDIATE) }, &[array, index, value]);
            Some(value)
        };
        if !seen.contains(Seen::OUT_OF_BOUNDS) && (self.slot().insn.get().is_operator() || self.trust() == Trust::Full)
        {
            return store(self);
        }
        let length = self.load(array, Field::LENGTH);
        let [is_within, is_next] =
            [Comparison::Less, Comparison::Equal].map(|test| self.op(Op::IntCompare(test), &[index, length]));
        let append = |builder: &mut Self| builder.append(array, value).and(Some(value));
        self.choose(is_within, false, store, |builder| builder.choose(is_next, true, append, general))
    }

    pub(in super::super) fn push_element(&mut self, array: ValueId, value: ValueId) {
        self.op(Op::Push { barrier: !self.has_type(value, Type::IMMEDIATE) }, &[array, value]);
    }

    pub(super) fn append(&mut self, array: ValueId, value: ValueId) -> Flow {
        let unfrozen = self.checked(Op::GuardFlagsClear(flag::FROZEN), &[array]);
        self.push_element(unfrozen, value);
        Some(array)
    }

    pub(super) fn array_intrinsic(&mut self, call: Use<'_, 'b>) -> Option<Flow> {
        let Use { this, seen, .. } = call;
        let is_index = |builder: &Self, index| builder.is_likely(index, seen.argument(), Type::FIXNUM);
        Some(match (call.name, call.arguments) {
            ("size" | "length" | "empty?", []) => return self.count_intrinsic(call, Field::LENGTH),
            ("[]" | "at", &[index]) if is_index(self, index) => self.element(this, index, seen),
            ("[]=", &[index, value]) if is_index(self, index) => {
                self.set_element(this, index, value, seen, call.general)
            }
            ("<<" | "push" | "append", &[value]) => self.append(this, value),
            ("first" | "last", []) => {
                let index = self.constant(crate::heap::Value::fixnum(if call.name == "first" { 0 } else { -1 }));
                // An element that is `nil` passes for an empty Array, which only costs a branch.
                self.element(this, index, if seen.result().contains(Types::OTHER) { Seen::OUT_OF_BOUNDS } else { seen })
            }
            ("pop", []) => {
                let array = self.checked(Op::GuardFlagsClear(flag::FROZEN), &[this]);
                let length = self.load(array, Field::LENGTH);
                let last = self.int_op(IntOp::Sub, length, 1);
                let element = self.element_or_nil(array, last);
                let shorter = self.int_op(IntOp::Max, last, 0);
                self.store(array, Field::LENGTH, shorter);
                element
            }
            ("shift", []) => {
                let array = self.checked(Op::GuardFlagsClear(flag::FROZEN), &[this]);
                Some(self.call(helper!(array_shift, Leaf), &[array]))
            }
            _ => return None,
        })
    }

    pub(super) fn byte(&mut self, string: ValueId, index: ValueId) -> Flow {
        let index = self.unbox_int(index);
        let index = self.checked_index(string, index, false);
        let byte = self.op(Op::LoadByte, &[string, index]);
        Some(self.box_int(byte))
    }

    pub(super) fn string_intrinsic(&mut self, call: Use<'_, 'b>) -> Option<Flow> {
        let Use { this, seen, .. } = call;
        let first_is = |builder: &Self, ty| {
            call.arguments.first().is_some_and(|&first| builder.is_likely(first, seen.argument(), ty))
        };
        Some(match (call.name, call.arguments) {
            ("bytesize" | "empty?", []) => return self.count_intrinsic(call, Field::LENGTH),
            ("size" | "length", []) => {
                let code_range = self.load(this, Field::CODE_RANGE);
                let is_ascii = self.compare_int(code_range, Comparison::Equal, CodeRange::Ascii as i64);
                let count = |builder: &mut Self| {
                    Some(builder.call_vm(helper!(string_length, Reads).unboxed(Repr::Int), &[this]))
                };
                let length = self.choose(is_ascii, false, |builder| Some(builder.load(this, Field::LENGTH)), count)?;
                Some(self.box_int(length))
            }
            ("getbyte", &[index]) if first_is(self, Type::FIXNUM) && seen.result() == Types::FIXNUM => {
                self.byte(this, index)
            }
            ("setbyte", &[index, value]) if first_is(self, Type::FIXNUM) && !self.vm.deprecation_warnings => {
                let (index, byte) = (self.unbox_int(index), self.unbox_int(value));
                let string = self.checked(Op::GuardFlagsClear(flag::FROZEN | flag::SHARED), &[this]);
                let (index, byte) = (self.checked_index(string, index, false), self.int_op(IntOp::And, byte, 0xff));
                self.op(Op::StoreByte, &[string, index, byte]);
                let unknown = self.int(CodeRange::Unknown as i64);
                self.store(string, Field::CODE_RANGE, unknown);
                Some(value)
            }
            ("==" | "===", &[other]) if first_is(self, ANY_STRING) => {
                let other = self.guard(other, ANY_STRING);
                let is_equal = self.call_vm(helper!(strings_equal, Reads).unboxed(Repr::Bool), &[this, other]);
                Some(self.box_bool(is_equal))
            }
            ("<<", &[other]) if first_is(self, ANY_STRING) => {
                let other = self.guard(other, ANY_STRING);
                self.call_vm(helper!(string_append, Buffers).declining(), &[this, other]);
                Some(this)
            }
            ("[]", &[index]) if first_is(self, Type::FIXNUM) => {
                let index = self.unbox_int(index);
                Some(
                    self.call_vm(
                        helper!(string_char_at, Allocates).giving(Type::STRING.union(Type::NIL)),
                        &[this, index],
                    ),
                )
            }
            _ => return None,
        })
    }
}
