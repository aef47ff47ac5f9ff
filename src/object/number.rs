//! Making Integers and Floats. An Integer in the fixnum range is always a fixnum.

use super::{Heap, handle};
use crate::heap::{ClassId, Header, Kind, Space, Value, flag};
use dashu_int::{IBig, Sign, UBig};
use rutile_jit::layout::{FLOAT_VALUE, WORD, bignum};

handle!(Bignum, Bignum);

pub(super) fn allocate_float(space: &Space, number: f64) -> Value {
    // SAFETY: the number is all that a Float cell holds.
    unsafe {
        let cell = space.allocate(Header::new(Kind::Float, ClassId::FLOAT).with_flags(flag::FROZEN), 2 * WORD);
        cell.at::<f64>(FLOAT_VALUE).write(number);
        cell.value()
    }
}

impl Heap {
    #[inline(always)]
    pub fn float(&self, number: f64) -> Value {
        match Value::try_flonum(number) {
            Some(flonum) => flonum,
            None => self.heap_float(number),
        }
    }

    #[inline(never)]
    fn heap_float(&self, number: f64) -> Value {
        if number.to_bits() == 0 { self.float_zero } else { allocate_float(self, number) }
    }

    #[inline(always)]
    pub fn int(&self, number: i64) -> Value {
        match Value::try_fixnum(number) {
            Some(fixnum) => fixnum,
            None => self.integer_from_words(number < 0, &[number.unsigned_abs()]),
        }
    }

    #[inline]
    pub fn int128(&self, number: i128) -> Value {
        let magnitude = number.unsigned_abs();
        i64::try_from(number).map_or_else(
            |_| self.integer_from_words(number < 0, &[magnitude as u64, (magnitude >> 64) as u64]),
            |n| self.int(n),
        )
    }

    pub fn big_int(&self, number: &IBig) -> Value {
        let (sign, words) = number.as_sign_words();
        self.integer_from_words(sign == Sign::Negative, words)
    }

    /// The Integer with this magnitude, least significant word first.
    pub fn integer_from_words(&self, negative: bool, words: &[u64]) -> Value {
        let words = &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)];
        let small = match *words {
            [] => Some(0),
            [word] => i64::try_from(word).ok(),
            _ => None,
        };
        if let Some(fixnum) = small.and_then(|small| Value::try_fixnum(if negative { -small } else { small })) {
            return fixnum;
        }
        let flags = flag::FROZEN | if negative { flag::NEGATIVE } else { 0 };
        let header = Header::new(Kind::Bignum, ClassId::INTEGER).with_flags(flags);
        // SAFETY: the cell has room for the length and the words, and the collector reads neither.
        unsafe {
            let cell = self.allocate(header, bignum::WORDS + size_of_val(words));
            cell.at::<usize>(bignum::LENGTH).write(words.len());
            cell.at::<u64>(bignum::WORDS).copy_from_nonoverlapping(words.as_ptr(), words.len());
            cell.value()
        }
    }

    /// The Integer whose magnitude `fill` writes over `length` zero words, which spares a copy. The top ones may stay zero.
    #[inline]
    pub fn integer_in_place(&self, negative: bool, length: usize, fill: impl FnOnce(&mut [u64])) -> Value {
        let flags = flag::FROZEN | if negative { flag::NEGATIVE } else { 0 };
        let header = Header::new(Kind::Bignum, ClassId::INTEGER).with_flags(flags);
        // SAFETY: the cell has room for the length and the words, and the collector reads neither.
        unsafe {
            let cell = self.allocate(header, bignum::WORDS + length * WORD);
            cell.at::<u64>(bignum::WORDS).write_bytes(0, length);
            let words = std::slice::from_raw_parts_mut(cell.at::<u64>(bignum::WORDS), length);
            fill(words);
            let used = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
            cell.at::<usize>(bignum::LENGTH).write(used.max(1));
            if used > 1 { cell.value() } else { self.integer_from_words(negative, words) }
        }
    }
}

impl Bignum {
    #[inline]
    pub fn is_negative(self) -> bool {
        self.0.has_flag(flag::NEGATIVE)
    }

    /// The magnitude, least significant word first.
    #[inline]
    pub fn words(&self) -> &[u64] {
        // SAFETY: a Bignum never changes, and a pointer into it keeps it alive.
        unsafe { std::slice::from_raw_parts(self.0.at(bignum::WORDS), *self.0.at(bignum::LENGTH)) }
    }

    #[inline]
    pub fn to_i128(self) -> Option<i128> {
        let magnitude = match *self.words() {
            [low] => i128::from(low),
            [low, high] => i128::try_from(u128::from(high) << 64 | u128::from(low)).ok()?,
            _ => return None,
        };
        Some(if self.is_negative() { -magnitude } else { magnitude })
    }

    pub fn to_ibig(self) -> IBig {
        IBig::from_parts(
            if self.is_negative() { Sign::Negative } else { Sign::Positive },
            UBig::from_words(self.words()),
        )
    }
}

impl Value {
    /// The number in an Integer of any size.
    pub fn as_ibig(self) -> Option<IBig> {
        self.as_fixnum().map(IBig::from).or_else(|| self.cast().map(Bignum::to_ibig))
    }

    #[inline]
    pub fn as_i128(self) -> Option<i128> {
        self.as_fixnum().map(i128::from).or_else(|| self.cast().and_then(Bignum::to_i128))
    }
}
