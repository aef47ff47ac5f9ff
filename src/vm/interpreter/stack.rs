//! The operand stack of one frame.
//!
//! Only bytecode that has passed the verifier's depth check reaches the interpreter, and its frame has room for the
//! ISeq's `max_stack`. An instruction may therefore pop and push what it declares, and that is the one fact behind all
//! the `unsafe` here. The type is private to the interpreter for that reason.

use crate::heap::Value;

/// Points just above the top value.
#[derive(Clone, Copy)]
pub(super) struct Stack(pub *mut Value);

impl Stack {
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Value>) {
        unsafe { self.0.write(value.into()) };
        self.0 = self.0.wrapping_add(1);
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Value {
        self.discard(1);
        unsafe { *self.0 }
    }

    #[inline(always)]
    pub fn discard(&mut self, count: usize) {
        self.0 = self.0.wrapping_sub(count);
    }

    #[inline(always)]
    pub fn peek(self, depth: usize) -> Value {
        unsafe { *self.0.sub(depth + 1) }
    }

    #[inline(always)]
    pub fn set(self, depth: usize, value: Value) {
        unsafe { self.0.sub(depth + 1).write(value) };
    }

    /// Pops values, which stay where they are, and rooted, until the next push.
    #[inline(always)]
    pub fn take<'a>(&mut self, count: usize) -> &'a mut [Value] {
        self.discard(count);
        unsafe { std::slice::from_raw_parts_mut(self.0, count) }
    }

    /// Pushes slots for the caller to fill.
    #[inline(always)]
    pub fn extend<'a>(&mut self, count: usize) -> &'a mut [Value] {
        (0..count).for_each(|_| self.push(Value::NIL));
        let mut top = *self;
        top.take(count)
    }
}
