//! How values and objects look in memory. The interpreter and compiled code both follow this file.

/// The bits of a value.
///
/// | Low bits | Meaning |
/// | --- | --- |
/// | `xx1` | fixnum `2n + 1` |
/// | `x10` | flonum: `(bits + FLONUM_BIAS).rotate_left(3)`; a float for which that gives another tag is a heap cell |
/// | `100` | `nil`, `false`, `true`, undefined, or a symbol |
/// | `000` | pointer to a heap cell; the word 0 is no value, and signals an exception |
pub mod tag {
    pub const NIL: u64 = 0x04;
    pub const FALSE: u64 = 0x0c;
    pub const TRUE: u64 = 0x14;
    /// Marks "absent" inside the VM; Ruby code never sees it.
    pub const UNDEFINED: u64 = 0x1c;
    /// A value is falsy when `value | FALSY_BIT == FALSE`.
    pub const FALSY_BIT: u64 = NIL ^ FALSE;
    /// The low byte of a symbol; its number sits above.
    pub const SYMBOL: u64 = 0x24;
    pub const SYMBOL_SHIFT: u32 = 8;
    pub const FLONUM: u64 = 0b10;
    pub const FLONUM_MASK: u64 = 0b11;
    pub const FLONUM_BIAS: u64 = 1 << 60;
    pub const FLONUM_ROTATION: u32 = 3;
    pub const IMMEDIATE_MASK: u64 = 0b111;
    pub const FIXNUM_MIN: i64 = -(1 << 62);
    pub const FIXNUM_MAX: i64 = (1 << 62) - 1;

    #[inline]
    pub const fn fixnum(number: i64) -> u64 {
        (number as u64) << 1 | 1
    }

    /// The flonum for the bits of a float, if it has one.
    #[inline]
    pub const fn flonum(bits: u64) -> Option<u64> {
        let word = bits.wrapping_add(FLONUM_BIAS).rotate_left(FLONUM_ROTATION);
        if word & FLONUM_MASK == FLONUM { Some(word) } else { None }
    }

    #[inline]
    pub const fn flonum_value(word: u64) -> f64 {
        f64::from_bits(word.rotate_right(FLONUM_ROTATION).wrapping_sub(FLONUM_BIAS))
    }

    #[inline]
    pub const fn fits_fixnum(number: i64) -> bool {
        FIXNUM_MIN <= number && number <= FIXNUM_MAX
    }

    #[inline]
    pub const fn boolean(truth: bool) -> u64 {
        if truth { TRUE } else { FALSE }
    }
}

pub const WORD: usize = 8;

/// Names a class in an object header.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct ClassId(pub u32);

impl ClassId {
    /// Cells that Ruby code cannot see.
    pub const HIDDEN: Self = Self(0);
    pub const NIL: Self = Self(1);
    pub const FALSE: Self = Self(2);
    pub const TRUE: Self = Self(3);
    pub const INTEGER: Self = Self(4);
    pub const FLOAT: Self = Self(5);
    pub const SYMBOL: Self = Self(6);
    pub const STRING: Self = Self(7);
    pub const ARRAY: Self = Self(8);
    pub const HASH: Self = Self(9);
    pub const RANGE: Self = Self(10);
    pub const PROC: Self = Self(11);
}

/// Names the order and place of a plain object's instance variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct ShapeId(pub u16);

/// What follows a cell's header. All instances of one class have the same kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[repr(u8)]
pub enum Kind {
    /// Instance variable slots, to the end of the cell.
    Object,
    /// An `f64`.
    Float,
    /// See [`bignum`].
    Bignum,
    /// See [`sequence`] and [`string`].
    String,
    /// See [`sequence`].
    Array,
    Hash,
    /// Begin, end, and `true` or `false` for "excludes its end".
    Range,
    /// Code, environment, self, and where `def` defines.
    Proc,
    /// The locals of a frame that blocks can see.
    Env,
    /// Values to the end of the cell.
    Slots,
    /// Bytes or values that their owner traces.
    Storage,
    /// A class or module: a Rust value.
    Class,
    /// Any other Rust value.
    Managed,
}

/// Bits of a header's flag byte.
pub mod flag {
    /// The cell is old and not yet remembered: storing a pointer in it must tell the collector.
    pub const WATCHED: u8 = 1;
    pub const FROZEN: u8 = 2;
    /// A String or Array whose storage is not its own to write. Its capacity is 0.
    pub const SHARED: u8 = 4;
    /// A Bignum below zero.
    pub const NEGATIVE: u8 = 8;
    /// Each kind of cell has its own use for these.
    pub const KIND_SPECIFIC: [u8; 4] = [16, 32, 64, 128];
}

/// The first word of every cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(C, align(8))]
pub struct Header {
    pub flags: u8,
    pub kind: Kind,
    /// For a String, its encoding and code range instead.
    pub shape: ShapeId,
    pub class: ClassId,
}

impl Header {
    pub const FLAGS: usize = 0;
    pub const KIND: usize = 1;
    pub const SHAPE: usize = 2;
    pub const CLASS: usize = 4;

    #[inline]
    pub const fn new(kind: Kind, class: ClassId) -> Self {
        Self { flags: 0, kind, shape: ShapeId(0), class }
    }

    #[inline]
    pub const fn with_flags(self, flags: u8) -> Self {
        Self { flags, ..self }
    }

    #[inline]
    pub const fn with_shape(self, shape: ShapeId) -> Self {
        Self { shape, ..self }
    }

    #[inline]
    pub const fn bits(self) -> u64 {
        self.flags as u64 | (self.kind as u64) << 8 | (self.shape.0 as u64) << 16 | (self.class.0 as u64) << 32
    }
}

/// The value of a heap Float. `0.0` is one shared cell.
pub const FLOAT_VALUE: usize = 8;

/// A magnitude outside the fixnum range, least significant word first, with no leading zero word.
pub mod bignum {
    /// A `u64`.
    pub const LENGTH: usize = 8;
    pub const WORDS: usize = 16;
}

/// Strings and Arrays. `DATA` points at `EMBEDDED` in the same cell, or into a storage cell.
pub mod sequence {
    pub const DATA: usize = 8;
    /// A `u32`.
    pub const LENGTH: usize = 16;
    /// A `u32`: how many elements fit from `DATA` on.
    pub const CAPACITY: usize = 20;
    pub const EMBEDDED: usize = 24;
}

/// The two header bytes that a String has in place of a shape.
pub mod string {
    pub const ENCODING: usize = 2;
    pub const CODE_RANGE: usize = 3;
}

/// Cells are multiples of this many bytes, and aligned to it.
pub const GRANULE: usize = 16;

/// Cells up to this size have a size class for every multiple of [`GRANULE`], and compiled code allocates them inline.
pub const MAX_INLINE_CELL: usize = 256;

/// The size class of a cell of at most [`MAX_INLINE_CELL`] bytes. Its cells take `(class + 1) * GRANULE` bytes.
#[inline]
pub const fn inline_size_class(bytes: usize) -> usize {
    (bytes - 1) / GRANULE
}

/// The free run of one size class. Allocation adds the cell size to `cursor` if that does not pass `limit`.
///
/// The memory is not zeroed. Cells of the kinds that hold values "to the end of the cell" (`Object`, `Env`, `Slots`,
/// `Range`, `Proc`) must have every word written, with `nil` as padding.
#[derive(Clone, Copy, Default, Debug)]
#[repr(C)]
pub struct Run {
    pub cursor: usize,
    pub limit: usize,
}
