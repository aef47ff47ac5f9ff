//! What is known about a value: its machine representation, and for a Ruby value the types it may have.

use crate::layout::{ClassId, Kind, tag};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Repr {
    /// A tagged Ruby value.
    Value,
    /// A 64-bit integer or address. In a frame state it stands for that Integer, which need not be a fixnum.
    Int,
    Float,
    Bool,
}

/// A set of Ruby values.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Type {
    bits: u16,
    /// These two narrow the `OBJECT` member only, and are `None` without it.
    kind: Option<Kind>,
    class: Option<ClassId>,
}

impl Type {
    pub const NEVER: Self = Self::of(0);
    pub const NIL: Self = Self::of(1);
    pub const FALSE: Self = Self::of(2);
    pub const TRUE: Self = Self::of(4);
    pub const UNDEFINED: Self = Self::of(8);
    pub const FIXNUM: Self = Self::of(16);
    pub const SYMBOL: Self = Self::of(32);
    /// A flonum or a heap Float.
    pub const FLOAT: Self = Self::of(64);
    pub const BIGNUM: Self = Self::of(128);
    /// Any heap cell but a Float or Bignum.
    pub const OBJECT: Self = Self::of(256);
    pub const ANY: Self = Self::of(511);
    pub const BOOLEAN: Self = Self::of(Self::FALSE.bits | Self::TRUE.bits);
    pub const FALSY: Self = Self::of(Self::NIL.bits | Self::FALSE.bits);
    pub const INTEGER: Self = Self::of(Self::FIXNUM.bits | Self::BIGNUM.bits);
    pub const FIXNUM_OR_FLOAT: Self = Self::of(Self::FIXNUM.bits | Self::FLOAT.bits);
    /// Values that are never pointers.
    pub const IMMEDIATE: Self = Self::of(63);
    pub const ARRAY: Self = Self::instance(Kind::Array, ClassId::ARRAY);
    pub const STRING: Self = Self::instance(Kind::String, ClassId::STRING);
    pub const HASH: Self = Self::instance(Kind::Hash, ClassId::HASH);

    #[inline]
    const fn of(bits: u16) -> Self {
        Self { bits, kind: None, class: None }
    }

    /// Objects of one kind and any class.
    pub const fn with_kind(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Self::OBJECT }
    }

    /// Direct instances of a class. Whoever uses this sees to it that they cannot gain a singleton class unnoticed.
    pub const fn instance(kind: Kind, class: ClassId) -> Self {
        Self { kind: Some(kind), class: Some(class), ..Self::OBJECT }
    }

    /// The type of an immediate, or `None` for a pointer.
    pub const fn of_immediate(bits: u64) -> Option<Self> {
        Some(match bits {
            tag::NIL => Self::NIL,
            tag::FALSE => Self::FALSE,
            tag::TRUE => Self::TRUE,
            tag::UNDEFINED => Self::UNDEFINED,
            _ if bits & 1 == 1 => Self::FIXNUM,
            _ if bits & tag::FLONUM_MASK == tag::FLONUM => Self::FLOAT,
            _ if bits & 0xff == tag::SYMBOL => Self::SYMBOL,
            _ => return None,
        })
    }

    pub const fn kind(self) -> Option<Kind> {
        self.kind
    }

    pub const fn class(self) -> Option<ClassId> {
        self.class
    }

    #[inline]
    const fn has_objects(self) -> bool {
        self.bits & Self::OBJECT.bits != 0
    }

    #[inline]
    pub fn is_subtype_of(self, other: Self) -> bool {
        self.union(other) == other
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.intersection(other) != Self::NEVER
    }

    #[must_use]
    #[inline]
    pub fn union(self, other: Self) -> Self {
        let bits = self.bits | other.bits;
        match (self.has_objects(), other.has_objects()) {
            (true, true) => Self {
                bits,
                kind: self.kind.filter(|_| self.kind == other.kind),
                class: self.class.filter(|_| self.class == other.class),
            },
            (true, false) => Self { bits, ..self },
            (false, _) => Self { bits, ..other },
        }
    }

    #[must_use]
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        fn clash<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_some() && b.is_some() && a != b
        }
        let both = Self::of(self.bits & other.bits);
        if !both.has_objects() || clash(self.kind, other.kind) || clash(self.class, other.class) {
            return Self::of(both.bits & !Self::OBJECT.bits);
        }
        Self { kind: self.kind.or(other.kind), class: self.class.or(other.class), ..both }
    }

    /// The smallest type that holds what is in `self` and not in `other`.
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        let objects = Self { bits: self.bits & Self::OBJECT.bits, ..self };
        let rest = Self::of(self.bits & !other.bits & !Self::OBJECT.bits);
        if objects.is_subtype_of(other) { rest } else { rest.union(objects) }
    }
}
