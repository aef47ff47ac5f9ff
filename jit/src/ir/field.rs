//! Places in memory that the IR loads and stores, and which of them may be the same place.

use super::{Repr, Type};
use crate::layout::{Header, WORD, sequence, string};

/// Two accesses can touch the same memory only if they agree in region and offset.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Region {
    /// The flag byte, less `WATCHED`, which the IR never looks at.
    Flags,
    Shape,
    /// The class id, for objects that may gain a singleton class.
    Class,
    /// Instance variables, and the slots of other cells that Ruby code can change.
    Slot,
    /// Locals in the environments of one scope, which the number tells from other scopes.
    Local(u32),
    /// Length, data pointer, encoding and so on of an Array, String or Hash.
    Storage,
    /// A global variable. The base is its cell.
    Global,
    /// The VM's own memory. Loads and stores are neither moved, merged nor dropped.
    Volatile,
}

/// What can change a field, besides the stores that the IR shows.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Stability {
    /// Any call whose effects cover the region.
    Mutable,
    /// Nothing: no callee assigns it.
    Private,
    /// Nothing, and the IR has no store to it either.
    Immutable,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Width {
    /// The narrow widths and `Word` load as a zero-extended `Int`. What is stored must fit.
    U8,
    U16,
    U32,
    Word,
    /// A Ruby value, known to be of this type.
    Value(Type),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Field {
    pub region: Region,
    pub offset: u32,
    pub width: Width,
    pub stability: Stability,
}

impl Field {
    pub const FLAGS: Self = Self::new(Region::Flags, Header::FLAGS, Width::U8);
    pub const SHAPE: Self = Self::new(Region::Shape, Header::SHAPE, Width::U16);
    pub const CLASS: Self = Self::new(Region::Class, Header::CLASS, Width::U32);
    pub const LENGTH: Self = Self::new(Region::Storage, sequence::LENGTH, Width::U32);
    pub const ENCODING: Self = Self::new(Region::Storage, string::ENCODING, Width::U8);
    pub const CODE_RANGE: Self = Self::new(Region::Storage, string::CODE_RANGE, Width::U8);

    pub const fn new(region: Region, offset: usize, width: Width) -> Self {
        Self { region, offset: offset as u32, width, stability: Stability::Mutable }
    }

    /// The value in word `index` after a cell's header.
    pub const fn word(region: Region, index: usize) -> Self {
        Self::new(region, (index + 1) * WORD, Width::Value(Type::ANY))
    }

    #[must_use]
    pub const fn with_stability(self, stability: Stability) -> Self {
        Self { stability, ..self }
    }

    #[must_use]
    pub const fn holding(self, ty: Type) -> Self {
        Self { width: Width::Value(ty), ..self }
    }

    pub const fn repr(self) -> Repr {
        match self.width {
            Width::Value(_) => Repr::Value,
            _ => Repr::Int,
        }
    }
}
