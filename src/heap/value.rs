//! One tagged word. `rutile_jit::layout::tag` has the encoding.

use super::{Cell, ClassId, Kind};
use rutile_jit::layout::{FLOAT_VALUE, tag};
use std::num::NonZeroU64;

/// A Ruby value. `==` is identity.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(NonZeroU64);

impl Value {
    pub const NIL: Self = Self::tagged(tag::NIL);
    pub const FALSE: Self = Self::tagged(tag::FALSE);
    pub const TRUE: Self = Self::tagged(tag::TRUE);
    /// Marks "absent". It must never reach a user's code.
    pub const UNDEFINED: Self = Self::tagged(tag::UNDEFINED);

    #[inline(always)]
    pub(crate) const fn tagged(bits: u64) -> Self {
        debug_assert!(bits & tag::IMMEDIATE_MASK != 0);
        // SAFETY: every caller sets a tag bit.
        Self(unsafe { NonZeroU64::new_unchecked(bits) })
    }

    /// # Safety
    /// `bits` must come from [`Value::bits`], and a heap value must still be alive.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u64) -> Self {
        // SAFETY: no value is 0.
        Self(unsafe { NonZeroU64::new_unchecked(bits) })
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub const fn bool(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// For a number known to be in range, such as a length. `Heap::int` takes any.
    #[inline(always)]
    pub const fn fixnum(number: i64) -> Self {
        debug_assert!(tag::FIXNUM_MIN <= number && number <= tag::FIXNUM_MAX);
        Self::tagged((number << 1) as u64 | 1)
    }

    #[inline(always)]
    pub const fn try_fixnum(number: i64) -> Option<Self> {
        match number.checked_add(number) {
            Some(doubled) => Some(Self::tagged(doubled as u64 | 1)),
            None => None,
        }
    }

    #[inline(always)]
    pub const fn try_flonum(number: f64) -> Option<Self> {
        let bits = number.to_bits().wrapping_add(tag::FLONUM_BIAS).rotate_left(tag::FLONUM_ROTATION);
        if bits & tag::FLONUM_MASK == tag::FLONUM { Some(Self::tagged(bits)) } else { None }
    }

    #[inline(always)]
    pub const fn is_truthy(self) -> bool {
        self.bits() | tag::FALSY_BIT != tag::FALSE
    }

    #[inline(always)]
    pub const fn is_nil(self) -> bool {
        self.bits() == tag::NIL
    }

    #[inline(always)]
    pub const fn is_undefined(self) -> bool {
        self.bits() == tag::UNDEFINED
    }

    #[inline(always)]
    pub const fn is_fixnum(self) -> bool {
        self.bits() & 1 == 1
    }

    #[inline(always)]
    pub const fn is_flonum(self) -> bool {
        self.bits() & tag::FLONUM_MASK == tag::FLONUM
    }

    #[inline(always)]
    pub const fn is_symbol(self) -> bool {
        self.bits() & 0xff == tag::SYMBOL
    }

    #[inline(always)]
    pub const fn is_immediate(self) -> bool {
        self.bits() & tag::IMMEDIATE_MASK != 0
    }

    #[inline(always)]
    pub fn is_integer(self) -> bool {
        self.is_fixnum() || self.kind() == Some(Kind::Bignum)
    }

    /// `None` for `nil`.
    #[inline(always)]
    pub const fn non_nil(self) -> Option<Self> {
        if self.is_nil() { None } else { Some(self) }
    }

    /// `None` for [`Value::UNDEFINED`].
    #[inline(always)]
    pub const fn defined(self) -> Option<Self> {
        if self.is_undefined() { None } else { Some(self) }
    }

    #[inline(always)]
    pub const fn as_fixnum(self) -> Option<i64> {
        if self.is_fixnum() { Some(self.bits() as i64 >> 1) } else { None }
    }

    /// The number in a Float, immediate or not.
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        if self.is_flonum() {
            return Some(f64::from_bits(self.bits().rotate_right(tag::FLONUM_ROTATION).wrapping_sub(tag::FLONUM_BIAS)));
        }
        // SAFETY: a Float cell has its number at this offset.
        self.cell_of(Kind::Float).map(|cell| unsafe { *cell.at::<f64>(FLOAT_VALUE) })
    }

    #[inline(always)]
    pub fn cell(self) -> Option<Cell> {
        // SAFETY: an untagged value is the address of a live cell.
        if self.is_immediate() { None } else { Some(unsafe { Cell::from_address(self.bits() as usize) }) }
    }

    #[inline(always)]
    pub fn cell_of(self, kind: Kind) -> Option<Cell> {
        match self.cell() {
            Some(cell) if cell.kind() == kind => Some(cell),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn kind(self) -> Option<Kind> {
        self.cell().map(Cell::kind)
    }

    /// The class that method look-up starts in, which may be a singleton class.
    #[inline(always)]
    pub fn class_id(self) -> ClassId {
        if let Some(cell) = self.cell() {
            return cell.class_id();
        }
        const BY_LOW_BITS: [u8; 64] = {
            let (mut table, mut low) = ([0; 64], 0);
            while low < 64 {
                table[low as usize] = match low {
                    tag::NIL => ClassId::NIL,
                    tag::FALSE => ClassId::FALSE,
                    tag::TRUE => ClassId::TRUE,
                    tag::SYMBOL => ClassId::SYMBOL,
                    _ if low & 1 == 1 => ClassId::INTEGER,
                    _ if low & tag::FLONUM_MASK == tag::FLONUM => ClassId::FLOAT,
                    _ => ClassId::NIL,
                }
                .0 as u8;
                low += 1;
            }
            table
        };
        ClassId(BY_LOW_BITS[(self.bits() & 63) as usize].into())
    }

    #[inline]
    pub fn is_frozen(self) -> bool {
        self.cell().is_none_or(|cell| cell.has_flag(super::flag::FROZEN))
    }

    /// Sets the frozen flag. `Heap::freeze` also freezes a singleton class.
    #[inline]
    pub fn set_frozen(self) {
        if let Some(cell) = self.cell() {
            cell.set_flag(super::flag::FROZEN, true);
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NIL
    }
}

impl From<bool> for Value {
    #[inline(always)]
    fn from(truth: bool) -> Self {
        Self::bool(truth)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NIL, Into::into)
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.as_fixnum(), self.as_float(), self.kind()) {
            (Some(number), ..) => write!(f, "{number}"),
            (_, Some(number), _) => write!(f, "{number:?}"),
            (.., Some(kind)) => write!(f, "{kind:?}@{:#x}", self.bits()),
            _ => write!(f, "Value({:#x})", self.bits()),
        }
    }
}
