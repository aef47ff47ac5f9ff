//! Array storage. None of it checks whether the Array is frozen.

use super::buffer::{Buffer, sequence};
use super::{Heap, handle};
use crate::heap::{ClassId, Header, Kind, Value};
use std::ops::Range;

handle!(Array, Array);
sequence!(Array of Value);

const HEADER: Header = Header::new(Kind::Array, ClassId::ARRAY);
/// Writing to a shared Array takes compiled code through an exit, which only a long copy pays for.
const SHARE_FROM: usize = 200;

impl Heap {
    #[inline]
    pub fn array(&self, elements: &[Value]) -> Array {
        Array(Buffer::from_slice(self, HEADER, elements).0)
    }

    #[inline]
    pub fn array_with_capacity(&self, capacity: usize) -> Array {
        Array(Buffer::<Value>::new(self, HEADER, capacity).0)
    }

    #[inline]
    pub fn array_from<T: Into<Value>>(&self, elements: impl IntoIterator<Item = T>) -> Array {
        let elements = elements.into_iter();
        self.array_of_about(elements.size_hint().0, elements.map(Into::into))
    }

    /// For an iterator that does not know its own length.
    #[inline(always)]
    pub fn array_of_about(&self, length: usize, elements: impl Iterator<Item = Value>) -> Array {
        let (array, mut elements) = (self.array_with_capacity(length), elements.fuse());
        array.buffer().fill_room(&mut elements);
        elements.for_each(|element| array.push(self, element));
        array
    }
}

impl Array {
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<Value> {
        self.buffer().get(index)
    }

    /// As `array[index]`: from the end if negative, and `nil` out of range.
    #[inline(always)]
    pub fn at(self, index: i64) -> Value {
        let index = if index < 0 { index + self.len() as i64 } else { index };
        self.get(index as usize).unwrap_or(Value::NIL)
    }

    #[inline(always)]
    pub fn as_slice(self, heap: &Heap) -> &[Value] {
        self.buffer().as_slice(heap)
    }

    /// Reads the Array afresh at each step, so the loop may run Ruby code that changes it.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Value> {
        (0..).map_while(move |index| self.get(index))
    }

    /// Changes elements in place. No slice of this Array may be read meanwhile.
    #[inline(always)]
    pub fn edit<R>(self, heap: &Heap, change: impl FnOnce(&mut [Value]) -> R) -> R {
        heap.write_barrier(self.0);
        self.buffer().edit(heap, change)
    }

    /// Pads with `nil` up to the index if need be.
    #[inline(always)]
    pub fn set(self, heap: &Heap, index: usize, value: impl Into<Value>) {
        let value = value.into();
        if index >= self.len() {
            self.resize(heap, index + 1, Value::NIL);
        }
        self.buffer().edit(heap, |elements| elements[index] = value);
        heap.write_barrier_for(self.0, value);
    }

    #[inline(always)]
    pub fn push(self, heap: &Heap, value: impl Into<Value>) {
        let value = value.into();
        self.buffer().push(heap, value);
        heap.write_barrier_for(self.0, value);
    }

    #[inline]
    pub fn pop(self) -> Option<Value> {
        let last = self.get(self.len().wrapping_sub(1))?;
        self.truncate(self.len() - 1);
        Some(last)
    }

    #[inline]
    pub fn shift(self) -> Option<Value> {
        let first = self.get(0)?;
        self.buffer().advance(1);
        Some(first)
    }

    #[inline]
    pub fn extend(self, heap: &Heap, values: &[Value]) {
        self.buffer().extend(heap, values);
        heap.write_barrier(self.0);
    }

    /// Replaces a range, which is cut to fit. Adding or removing at either end takes amortised constant time.
    pub fn splice(self, heap: &Heap, range: Range<usize>, values: &[Value]) {
        self.buffer().splice(heap, range, values);
        heap.write_barrier(self.0);
    }

    #[inline]
    pub fn resize(self, heap: &Heap, length: usize, filler: Value) {
        self.buffer().resize(heap, length, filler);
        heap.write_barrier_for(self.0, filler);
    }

    #[inline]
    pub fn truncate(self, length: usize) {
        self.buffer().truncate(length);
    }

    /// A new Array of a range that is in bounds. A long one shares storage.
    #[inline]
    pub fn subarray(self, heap: &Heap, range: Range<usize>) -> Self {
        Self(self.buffer().slice(heap, HEADER, range, SHARE_FROM).0)
    }

    /// A new plain Array with storage of its own.
    #[inline]
    pub fn copy(self, heap: &Heap) -> Self {
        heap.array(self.as_slice(heap))
    }

    /// Takes the elements of an Array that is not used again.
    pub fn take_from(self, heap: &Heap, other: Self) {
        self.buffer().take_from(heap, other.buffer());
    }
}

/// A vector of values that stays rooted, and can be read as a slice, across calls into Ruby.
///
/// It is an Array that nothing else can reach, so it must itself live on the stack.
pub struct ValueVec(Array);

impl ValueVec {
    #[inline]
    pub fn with_capacity(heap: &Heap, capacity: usize) -> Self {
        Self(heap.array_with_capacity(capacity))
    }

    #[inline]
    pub fn from_slice(heap: &Heap, values: &[Value]) -> Self {
        Self(heap.array(values))
    }

    #[inline]
    pub fn push(&mut self, heap: &Heap, value: impl Into<Value>) {
        self.0.push(heap, value);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Value> {
        self.0.pop()
    }

    #[inline]
    pub fn extend(&mut self, heap: &Heap, values: &[Value]) {
        self.0.extend(heap, values);
    }

    #[inline]
    pub fn set(&mut self, heap: &Heap, index: usize, value: impl Into<Value>) {
        self.0.set(heap, index, value);
    }

    pub fn into_array(self) -> Array {
        self.0
    }
}

impl std::ops::Deref for ValueVec {
    type Target = [Value];
    #[inline]
    fn deref(&self) -> &[Value] {
        // SAFETY: only `&mut self` can change the Array, and `drop` keeps it alive to the end.
        unsafe { std::slice::from_raw_parts(self.0.buffer().data(), self.0.len()) }
    }
}

impl Drop for ValueVec {
    #[inline]
    fn drop(&mut self) {
        // The collector finds the elements through the Array, which the optimiser might otherwise forget early.
        std::hint::black_box(self.0);
    }
}
