//! Allocation, fields, elements and the write barrier.

use super::test::Test;
use super::{Lowering, TRUSTED};
use crate::abi::Address;
use crate::backend::stubs::Stub;
use crate::ir::{Field, Type, ValueId, Width};
use crate::layout::{ClassId, GRANULE, Header, Kind, Run, WORD, flag, inline_size_class, sequence, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use std::mem::offset_of;

/// An empty Array is about to be filled, so it gets this much room.
const EMPTY_ARRAY_CAPACITY: usize = 5;

impl Lowering<'_, '_> {
    /// A cell of at least `bytes` with its header written.
    pub(super) fn allocate(&mut self, header: Header, bytes: usize) -> Value {
        let class = inline_size_class(bytes);
        let run = self.address(Address(self.runtime.runs.0 + (class * size_of::<Run>()) as u64));
        let cursor = self.load(I64, run, offset_of!(Run, cursor));
        let end = self.ins().iadd_imm_u(cursor, bytes.next_multiple_of(GRANULE) as i64);
        let limit = self.load(I64, run, offset_of!(Run, limit));
        let cell = self.mostly(
            Test::Int(IntCC::UnsignedLessThanOrEqual, end, limit),
            |this| {
                this.store(run, offset_of!(Run, cursor), end);
                cursor
            },
            |this| {
                let class = this.word(class as i64);
                this.ask_stub(Stub::Allocate, Some(class))
            },
        );
        self.store_word(cell, 0, header.bits());
        cell
    }

    pub(super) fn allocate_cell(&mut self, header: Header, words: &[ValueId]) -> Value {
        let bytes = (words.len() + 1) * WORD;
        let cell = self.allocate(header, bytes);
        self.store_all(cell, WORD, words);
        if !bytes.is_multiple_of(GRANULE) {
            self.store_word(cell, bytes, tag::NIL);
        }
        cell
    }

    pub(super) fn new_array(&mut self, elements: &[ValueId]) -> Value {
        const _: () = assert!(sequence::CAPACITY == sequence::LENGTH + 4);

        let room = if elements.is_empty() { EMPTY_ARRAY_CAPACITY } else { elements.len() };
        let bytes = (sequence::EMBEDDED + room * WORD).next_multiple_of(GRANULE);
        let capacity = (bytes - sequence::EMBEDDED) / WORD;
        let array = self.allocate(Header::new(Kind::Array, ClassId::ARRAY), bytes);
        let data = self.ins().iadd_imm_u(array, sequence::EMBEDDED as i64);
        self.store(array, sequence::DATA, data);
        self.store_word(array, sequence::LENGTH, (capacity << 32 | elements.len()) as u64);
        self.store_all(array, sequence::EMBEDDED, elements);
        array
    }

    fn store_all(&mut self, cell: Value, start: usize, words: &[ValueId]) {
        for (index, &word) in words.iter().enumerate() {
            let word = self.get(word);
            self.store(cell, start + index * WORD, word);
        }
    }

    pub(super) fn has_flag(&mut self, cell: Value, flags: u8) -> Test {
        let actual = self.ins().uload8(I32, TRUSTED, cell, Header::FLAGS as i32);
        self.any_bit(actual, u64::from(flags))
    }

    pub(super) fn load_field(&mut self, field: Field, base: ValueId) -> Value {
        let (base, offset) = (self.get(base), field.offset as i32);
        match field.width {
            Width::U8 => self.ins().uload8(I64, TRUSTED, base, offset),
            Width::U16 => self.ins().uload16(I64, TRUSTED, base, offset),
            Width::U32 => self.ins().uload32(TRUSTED, base, offset),
            Width::Word | Width::Value(_) => self.ins().load(I64, TRUSTED, base, offset),
        }
    }

    pub(super) fn store_field(&mut self, field: Field, base: ValueId, stored: ValueId, barrier: bool) {
        let (cell, value, offset) = (self.get(base), self.get(stored), field.offset as i32);
        match field.width {
            Width::U8 => self.ins().istore8(TRUSTED, value, cell, offset),
            Width::U16 => self.ins().istore16(TRUSTED, value, cell, offset),
            Width::U32 => self.ins().istore32(TRUSTED, value, cell, offset),
            Width::Word | Width::Value(_) => self.ins().store(TRUSTED, value, cell, offset),
        };
        if barrier {
            self.write_barrier(cell, stored, value);
        }
    }

    /// A base and an offset for an element of `size` bytes.
    fn element(&mut self, owner: Value, index: ValueId, size: usize) -> (Value, i32) {
        let data = self.load(I64, owner, sequence::DATA);
        let offset = self.constant(index).and_then(|index| i32::try_from(index.checked_mul(size as i64)?).ok());
        if let Some(offset) = offset {
            return (data, offset);
        }
        let index = self.get(index);
        (self.indexed(data, index, size), 0)
    }

    fn indexed(&mut self, data: Value, index: Value, size: usize) -> Value {
        let offset = if size == 1 { index } else { self.ins().ishl_imm_u(index, i64::from(size.ilog2())) };
        self.ins().iadd(data, offset)
    }

    pub(super) fn load_element(&mut self, array: ValueId, index: ValueId) -> Value {
        let array = self.get(array);
        let (base, offset) = self.element(array, index, WORD);
        self.ins().load(I64, TRUSTED, base, offset)
    }

    pub(super) fn store_element(&mut self, array: ValueId, index: ValueId, stored: ValueId, barrier: bool) {
        let (array, value) = (self.get(array), self.get(stored));
        let (base, offset) = self.element(array, index, WORD);
        self.ins().store(TRUSTED, value, base, offset);
        if barrier {
            self.write_barrier(array, stored, value);
        }
    }

    pub(super) fn push(&mut self, array: ValueId, stored: ValueId, barrier: bool) {
        let array = self.get(array);
        let length = self.ins().uload32(TRUSTED, array, sequence::LENGTH as i32);
        let (short_length, capacity) = (self.ins().ireduce(I32, length), self.load(I32, array, sequence::CAPACITY));
        let is_full = Test::Int(IntCC::UnsignedGreaterThanOrEqual, short_length, capacity);
        self.rarely(is_full, |this, _| _ = this.call_stub(Stub::GrowArray, Some(array)));

        let (data, value) = (self.load(I64, array, sequence::DATA), self.get(stored));
        let end = self.indexed(data, length, WORD);
        self.store(end, 0, value);
        let length = self.ins().iadd_imm_u(length, 1);
        self.ins().istore32(TRUSTED, length, array, sequence::LENGTH as i32);
        if barrier {
            self.write_barrier(array, stored, value);
        }
    }

    pub(super) fn load_byte(&mut self, string: ValueId, index: ValueId) -> Value {
        let string = self.get(string);
        let (base, offset) = self.element(string, index, 1);
        self.ins().uload8(I64, TRUSTED, base, offset)
    }

    pub(super) fn store_byte(&mut self, string: ValueId, index: ValueId, byte: ValueId) {
        let (string, byte) = (self.get(string), self.get(byte));
        let (base, offset) = self.element(string, index, 1);
        self.ins().istore8(TRUSTED, byte, base, offset);
    }

    /// Remembers a watched cell that now holds a pointer. The hot path has the test that is likelier to rule it out.
    fn write_barrier(&mut self, cell: Value, stored: ValueId, value: Value) {
        let ty = self.function[stored].ty;
        if ty.is_subtype_of(Type::IMMEDIATE)
            || self.constant(stored).is_some_and(|word| word as u64 & tag::IMMEDIATE_MASK != 0)
        {
            return;
        }
        let is_pointer = |this: &mut Self| !this.any_bit(value, tag::IMMEDIATE_MASK);
        let is_watched = |this: &mut Self| this.has_flag(cell, flag::WATCHED);
        let is_mostly_immediate = !ty.overlaps(Type::OBJECT);
        let first = if is_mostly_immediate { is_pointer(self) } else { is_watched(self) };
        self.rarely(first, |this, done| {
            if !ty.is_subtype_of(Type::OBJECT) {
                let second = if is_mostly_immediate { is_watched(this) } else { is_pointer(this) };
                this.leave_if(!second, done);
            }
            this.call_stub(Stub::Remember, Some(cell));
        });
    }
}
