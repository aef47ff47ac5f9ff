//! Decimal arithmetic: a sign, an Integer and a power of ten.
//!
//! The digits are an ordinary Integer, so short ones need no cell and a dead number needs no destructor.

use crate::builtins::numeric::arithmetic::{self as integer, magnitude_bits};
use crate::builtins::prelude::*;
use std::cmp::Ordering;

const ZERO: Value = Value::fixnum(0);
const ONE: Value = Value::fixnum(1);

/// Past this exponent a number is infinite or zero. It leaves room to add a count of digits.
const EXPONENT_LIMIT: i128 = i64::MAX as i128 - (1 << 40);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Category {
    /// A finite number, or a zero.
    Finite,
    /// A zero that stands for a number too small to hold.
    Underflow,
    Infinite,
    NotANumber,
}

/// In the order of the `ROUND_` constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Up = 1,
    Down,
    HalfUp,
    HalfDown,
    Ceiling,
    Floor,
    HalfEven,
}

/// `digits * 10**exponent`. The digits are not negative and do not end in 0, so each number has one form.
#[derive(Clone, Copy)]
pub struct Decimal {
    pub category: Category,
    pub is_negative: bool,
    pub digits: Value,
    pub exponent: i64,
}

fn power_of_ten(heap: &Heap, count: i128) -> Result<Value> {
    integer::power(heap, Value::fixnum(10), heap.int128(count))
}

fn append_zeros(heap: &Heap, digits: Value, count: i128) -> Result<Value> {
    Ok(if count == 0 || digits == ZERO { digits } else { integer::multiply(heap, digits, power_of_ten(heap, count)?) })
}

fn order(a: Value, b: Value) -> Ordering {
    integer::compare(a, b).unwrap_or(Ordering::Equal)
}

/// The digits without their last zeros, and how many those were.
fn strip_zeros(heap: &Heap, mut digits: Value) -> Result<(Value, i128)> {
    let (mut count, mut step) = (0, 1);
    while digits.as_fixnum().is_none() && step > 0 && !integer::is_odd(digits) {
        match integer::divide_truncating(heap, digits, power_of_ten(heap, step)?) {
            (shorter, ZERO) => (digits, count, step) = (shorter, count + step, step * 2),
            _ => step /= 2,
        }
    }
    while let Some(short) = digits.as_fixnum().filter(|short| short % 10 == 0) {
        (digits, count) = (Value::fixnum(short / 10), count + 1);
    }
    Ok((digits, count))
}

impl Decimal {
    pub const NAN: Self = Self::without_digits(Category::NotANumber, false);

    const fn without_digits(category: Category, is_negative: bool) -> Self {
        Self { category, is_negative, digits: ZERO, exponent: 0 }
    }

    pub const fn zero(is_negative: bool) -> Self {
        Self::without_digits(Category::Finite, is_negative)
    }

    pub const fn infinity(is_negative: bool) -> Self {
        Self::without_digits(Category::Infinite, is_negative)
    }

    pub fn new(heap: &Heap, is_negative: bool, digits: Value, exponent: i128) -> Result<Self> {
        if digits == ZERO {
            return Ok(Self::zero(is_negative));
        }
        let (digits, zeros) = strip_zeros(heap, digits)?;
        Ok(match exponent + zeros {
            exponent if exponent > EXPONENT_LIMIT => Self::infinity(is_negative),
            exponent if exponent < -EXPONENT_LIMIT => Self::without_digits(Category::Underflow, is_negative),
            exponent => Self { category: Category::Finite, is_negative, digits, exponent: exponent as i64 },
        })
    }

    pub fn from_integer(heap: &Heap, number: Value, exponent: i128) -> Result<Self> {
        Self::new(heap, integer::is_negative(number), integer::abs(heap, number), exponent)
    }

    pub fn is_nan(self) -> bool {
        self.category == Category::NotANumber
    }

    pub fn is_infinite(self) -> bool {
        self.category == Category::Infinite
    }

    pub fn is_finite(self) -> bool {
        !self.is_nan() && !self.is_infinite()
    }

    pub fn is_zero(self) -> bool {
        self.is_finite() && self.digits == ZERO
    }

    pub fn with_sign(self, is_negative: bool) -> Self {
        Self { is_negative: is_negative && !self.is_nan(), ..self }
    }

    pub fn negated(self) -> Self {
        self.with_sign(!self.is_negative)
    }

    pub fn digit_count(self, heap: &Heap) -> Result<i64> {
        if let Some(digits) = self.digits.as_i128() {
            return Ok(digits.checked_ilog10().map_or(0, |log| i64::from(log) + 1));
        }
        // The first two words settle it unless the number is very near a power of ten.
        let logarithm = integer::with_magnitude(self.digits, |words| {
            let top = words.iter().rev().take(2).fold(0.0, |top, &word| top * 2f64.powi(64) + word as f64);
            top.log10() + (words.len() - 2) as f64 * 64.0 * std::f64::consts::LOG10_2
        });
        let nearest = logarithm.round();
        if (logarithm - nearest).abs() > 1e-4 {
            return Ok(logarithm as i64 + 1);
        }
        Ok(nearest as i64 + i64::from(order(self.digits, power_of_ten(heap, nearest as i128)?).is_ge()))
    }

    /// The exponent when the point stands before the first digit.
    pub fn magnitude(self, heap: &Heap) -> Result<i64> {
        Ok(self.exponent + self.digit_count(heap)?)
    }

    /// How many digits it has when written without an exponent, leaving out a lone 0 before the point.
    pub fn precision(self, heap: &Heap) -> Result<i64> {
        Ok(self.magnitude(heap)?.max(0) - self.exponent.min(0))
    }

    /// The signed Integer that gives this number with a lower or equal exponent.
    pub fn scaled_to(self, heap: &Heap, exponent: i64) -> Result<Value> {
        let digits = append_zeros(heap, self.digits, i128::from(self.exponent) - i128::from(exponent))?;
        Ok(if self.is_negative { integer::negate(heap, digits) } else { digits })
    }

    /// Times a power of ten.
    pub fn shifted(self, heap: &Heap, places: i64) -> Result<Self> {
        let exponent = i128::from(self.exponent) + i128::from(places);
        if self.is_finite() { Self::new(heap, self.is_negative, self.digits, exponent) } else { Ok(self) }
    }

    pub fn compare(self, heap: &Heap, other: Self) -> Result<Option<Ordering>> {
        if self.is_nan() || other.is_nan() {
            return Ok(None);
        }
        let rank = |number: Self| {
            (i8::from(!number.is_zero()) + i8::from(number.is_infinite())) * if number.is_negative { -1 } else { 1 }
        };
        if rank(self) != rank(other) || self.digits == ZERO {
            return Ok(Some(rank(self).cmp(&rank(other))));
        }
        Ok(Some(match self.magnitude(heap)?.cmp(&other.magnitude(heap)?) {
            Ordering::Equal => {
                let exponent = self.exponent.min(other.exponent);
                order(self.scaled_to(heap, exponent)?, other.scaled_to(heap, exponent)?)
            }
            by_size if self.is_negative => by_size.reverse(),
            by_size => by_size,
        }))
    }

    /// To a multiple of `10**exponent`.
    pub fn round_at(self, heap: &Heap, exponent: i128, rounding: Rounding) -> Result<Self> {
        let dropped = exponent - i128::from(self.exponent);
        if self.digits == ZERO || dropped <= 0 {
            return Ok(self);
        }
        let (kept, to_half) = if dropped > i128::from(magnitude_bits(self.digits)) {
            (ZERO, Ordering::Less)
        } else {
            let unit = power_of_ten(heap, dropped)?;
            let (kept, rest) = integer::divide(heap, self.digits, unit);
            (kept, order(integer::add(heap, rest, rest), unit))
        };
        // The last digit is not 0, so something has been dropped.
        let goes_up = match rounding {
            Rounding::Up => true,
            Rounding::Down => false,
            Rounding::HalfUp => to_half.is_ge(),
            Rounding::HalfDown => to_half.is_gt(),
            Rounding::Ceiling => !self.is_negative,
            Rounding::Floor => self.is_negative,
            Rounding::HalfEven => to_half.is_gt() || to_half.is_eq() && integer::is_odd(kept),
        };
        Self::new(heap, self.is_negative, if goes_up { integer::add(heap, kept, ONE) } else { kept }, exponent)
    }

    /// To so many significant digits; 0 means all.
    pub fn round_to(self, heap: &Heap, precision: i64, rounding: Rounding) -> Result<Self> {
        if precision == 0 {
            return Ok(self);
        }
        self.round_at(heap, i128::from(self.magnitude(heap)?) - i128::from(precision), rounding)
    }

    /// Exact, or else good for rounding to `precision` digits if that is not 0.
    pub fn add(self, heap: &Heap, other: Self, precision: i64) -> Result<Self> {
        match (self.category, other.category) {
            (Category::NotANumber, _) | (_, Category::NotANumber) => return Ok(Self::NAN),
            (Category::Infinite, Category::Infinite) if self.is_negative != other.is_negative => return Ok(Self::NAN),
            (Category::Infinite, _) => return Ok(self),
            (_, Category::Infinite) => return Ok(other),
            _ if other.is_zero() => {
                return Ok(self.with_sign(self.is_negative && (!self.is_zero() || other.is_negative)));
            }
            _ if self.is_zero() => return Ok(other),
            _ => {}
        }
        let (a, b) = (self.beside(heap, other, precision)?, other.beside(heap, self, precision)?);
        let exponent = a.exponent.min(b.exponent);
        let sum = integer::add(heap, a.scaled_to(heap, exponent)?, b.scaled_to(heap, exponent)?);
        Self::from_integer(heap, sum, exponent.into())
    }

    /// An addend far below the last digit of the other and of the result counts only by its sign: a nearer one will do.
    fn beside(self, heap: &Heap, other: Self, precision: i64) -> Result<Self> {
        if precision == 0 {
            return Ok(self);
        }
        let exponent = other.exponent.min(other.magnitude(heap)?.saturating_sub(precision)).saturating_sub(3);
        Ok(if self.magnitude(heap)? < exponent { Self { digits: ONE, exponent, ..self } } else { self })
    }

    pub fn multiply(self, heap: &Heap, other: Self) -> Result<Self> {
        let is_negative = self.is_negative != other.is_negative;
        if self.is_finite() && other.is_finite() {
            heap.check_size((magnitude_bits(self.digits) + magnitude_bits(other.digits)) as usize / 8, 1)?;
            let exponent = i128::from(self.exponent) + i128::from(other.exponent);
            return Self::new(heap, is_negative, integer::multiply(heap, self.digits, other.digits), exponent);
        }
        let is_undefined = [self, other].iter().any(|factor| factor.is_nan() || factor.is_zero());
        Ok(if is_undefined { Self::NAN } else { Self::infinity(is_negative) })
    }

    /// Good for rounding to `precision` digits.
    pub fn divide(self, heap: &Heap, other: Self, precision: i64) -> Result<Self> {
        let is_negative = self.is_negative != other.is_negative;
        if self.digits == ZERO || other.digits == ZERO {
            let is_undefined =
                self.is_nan() || other.is_nan() || self.digits == other.digits && self.category == other.category;
            return Ok(match () {
                () if is_undefined => Self::NAN,
                () if self.is_infinite() || other.is_zero() => Self::infinity(is_negative),
                () => Self::zero(is_negative),
            });
        }
        let zeros = (i128::from(precision) + i128::from(other.digit_count(heap)? - self.digit_count(heap)?) + 1).max(0);
        let (quotient, rest) = integer::divide(heap, append_zeros(heap, self.digits, zeros)?, other.digits);
        let exponent = i128::from(self.exponent) - i128::from(other.exponent) - zeros;
        Self::approximately(heap, is_negative, quotient, exponent, rest == ZERO)
    }

    /// Of a finite number that is not negative. Good for rounding to `precision` digits.
    pub fn square_root(self, heap: &Heap, precision: i64) -> Result<Self> {
        use dashu_int::ops::{SquareRootRem, UnsignedAbs};
        let zeros = (2 * i128::from(precision) + 2 - i128::from(self.digit_count(heap)?)).max(0);
        let zeros = zeros + ((i128::from(self.exponent) - zeros) & 1);
        let (root, rest) = integer::big(append_zeros(heap, self.digits, zeros)?).unsigned_abs().sqrt_rem();
        let exponent = (i128::from(self.exponent) - zeros) / 2;
        Self::approximately(heap, self.is_negative, heap.big_int(&root.into()), exponent, rest.is_zero())
    }

    /// A last 1 stands for whatever was cut off, so that any rounding comes out right.
    fn approximately(heap: &Heap, is_negative: bool, digits: Value, exponent: i128, is_exact: bool) -> Result<Self> {
        if is_exact {
            return Self::new(heap, is_negative, digits, exponent);
        }
        Self::new(heap, is_negative, integer::add(heap, append_zeros(heap, digits, 1)?, ONE), exponent - 1)
    }

    /// The whole quotient, floored or else truncated, and what is left.
    pub fn divide_whole(self, heap: &Heap, other: Self, is_floored: bool) -> Result<(Self, Self)> {
        let signs_differ = self.is_negative != other.is_negative;
        if self.is_nan() || other.is_nan() || self.is_infinite() && other.is_infinite() {
            return Ok((Self::NAN, Self::NAN));
        } else if other.is_zero() {
            return Err(Error::zero_division());
        } else if self.is_infinite() {
            return Ok((Self::infinity(signs_differ), Self::NAN));
        } else if other.is_infinite() && is_floored && signs_differ && !self.is_zero() {
            return Ok((Self::new(heap, true, ONE, 0)?, other));
        } else if other.is_infinite() || self.is_zero() {
            return Ok((Self::zero(false), self));
        }
        let exponent = self.exponent.min(other.exponent);
        let divide = if is_floored { integer::divide } else { integer::divide_truncating };
        let (quotient, rest) = divide(heap, self.scaled_to(heap, exponent)?, other.scaled_to(heap, exponent)?);
        Ok((Self::from_integer(heap, quotient, 0)?, Self::from_integer(heap, rest, exponent.into())?))
    }
}
