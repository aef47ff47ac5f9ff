//! The objects of the Ruby heap, and the tables that describe them.
//!
//! Each kind of cell has a `Copy` handle. Handles change their objects through `&Heap`, and lend out their contents for
//! as long as that borrow lasts, so no slice survives a call that could run Ruby code or collect.

mod ancestry;
mod array;
mod assumptions;
mod buffer;
mod class;
mod constants;
pub mod encoding;
mod hash;
mod heap;
mod instance;
mod members;
mod method;
mod number;
mod range;
mod shape;
mod string;
mod symbol;

pub use array::{Array, ValueVec};
pub use assumptions::{Assumption, Assumptions, Dependent};
pub use class::{AllocateFn, Allocator, Class, ClassData, ClassRole};
pub use constants::{Constant, ConstantValue, SourceLocation};
pub use encoding::Encoding;
pub use hash::{Hash, HashCode, Position, Probe};
pub use heap::{Heap, Unpacked};
pub use instance::Object;
pub use members::Members;
pub use method::{Body, Method, Visibility};
pub use number::Bignum;
pub use range::Range;
pub use shape::{Place, Shapes};
pub use string::{CodeRange, Str};
pub use symbol::{STATIC_SYMBOLS, Symbol, Symbols};

use crate::heap::Value;

/// A table that keeps its keys in the order of definition.
pub type Table<V> = indexmap::IndexMap<Symbol, V, foldhash::fast::FixedState>;

/// A typed view of a value.
pub trait Handle: Copy + Into<Value> {
    /// Checks the type; it never converts.
    fn cast(value: Value) -> Option<Self>;
}

impl Value {
    #[inline(always)]
    pub fn cast<T: Handle>(self) -> Option<T> {
        T::cast(self)
    }

    #[inline(always)]
    pub fn is<T: Handle>(self) -> bool {
        T::cast(self).is_some()
    }
}

impl<T: crate::heap::Managed> Handle for crate::heap::Gc<T> {
    #[inline(always)]
    fn cast(value: Value) -> Option<Self> {
        Self::from_value(value)
    }
}

impl Handle for Symbol {
    #[inline(always)]
    fn cast(value: Value) -> Option<Self> {
        value.is_symbol().then_some(Self((value.bits() >> rutile_jit::layout::tag::SYMBOL_SHIFT) as u32))
    }
}

impl Symbol {
    #[inline(always)]
    pub const fn value(self) -> Value {
        use rutile_jit::layout::tag;
        Value::tagged((self.0 as u64) << tag::SYMBOL_SHIFT | tag::SYMBOL)
    }
}

impl From<Symbol> for Value {
    #[inline(always)]
    fn from(symbol: Symbol) -> Self {
        symbol.value()
    }
}

/// Declares the handle for one kind of cell.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[repr(transparent)]
        pub struct $name($crate::heap::Cell);

        impl $name {
            #[inline(always)]
            pub fn value(self) -> $crate::heap::Value {
                self.0.value()
            }

            #[inline(always)]
            pub fn cell(self) -> $crate::heap::Cell {
                self.0
            }

            /// # Safety
            /// The value must be a cell of this kind.
            #[inline(always)]
            pub unsafe fn from_value_unchecked(value: $crate::heap::Value) -> Self {
                debug_assert_eq!(value.kind(), Some($crate::heap::Kind::$kind));
                // SAFETY: as the caller promises.
                Self(unsafe { $crate::heap::Cell::from_address(value.bits() as usize) })
            }
        }

        impl $crate::object::Handle for $name {
            #[inline(always)]
            fn cast(value: $crate::heap::Value) -> Option<Self> {
                value.cell_of($crate::heap::Kind::$kind).map(Self)
            }
        }

        impl From<$name> for $crate::heap::Value {
            #[inline(always)]
            fn from(handle: $name) -> Self {
                handle.value()
            }
        }

        impl $crate::heap::Trace for $name {
            fn trace(&self, tracer: &mut $crate::heap::Tracer) {
                tracer.visit(&self.value());
            }
        }
    };
}
pub(crate) use handle;
