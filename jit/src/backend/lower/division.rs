//! Division, with no divide instruction for a constant divisor. No divisor is zero.

use super::Lowering;
use super::test::Test;
use cranelift_codegen::ir::{InstBuilder, Value};

impl Lowering<'_, '_> {
    /// `constant` is the divisor, if it is known.
    pub(super) fn floor_divide(&mut self, a: Value, b: Value, constant: Option<i64>) -> Value {
        match constant {
            Some(divisor @ 1..) if (divisor as u64).is_power_of_two() => {
                self.ins().sshr_imm_u(a, i64::from(divisor.trailing_zeros()))
            }
            Some(divisor @ 1..) => {
                // For a negative `a`, the floor is `!(!a / divisor)`.
                let sign = self.ins().sshr_imm_u(a, 63);
                let magnitude = self.ins().bxor(a, sign);
                let quotient = self.divide_by(magnitude, divisor as u64);
                self.ins().bxor(quotient, sign)
            }
            Some(divisor @ ..=-1) if divisor != i64::MIN => {
                let negated = self.ins().ineg(a);
                self.floor_divide(negated, b, Some(-divisor))
            }
            _ => {
                let are_plain = self.neither_is_negative(a, b);
                self.mostly(are_plain, |this| this.ins().udiv(a, b), |this| this.divide_signed(a, b))
            }
        }
    }

    pub(super) fn floor_modulo(&mut self, a: Value, b: Value, constant: Option<i64>) -> Value {
        match constant {
            Some(divisor @ 1..) if (divisor as u64).is_power_of_two() => self.ins().band_imm_s(a, divisor - 1),
            Some(divisor) => {
                let quotient = self.floor_divide(a, b, constant);
                let whole = self.multiply_by(quotient, divisor);
                self.ins().isub(a, whole)
            }
            None => {
                let are_plain = self.neither_is_negative(a, b);
                self.mostly(
                    are_plain,
                    |this| this.ins().urem(a, b),
                    |this| {
                        let quotient = this.divide_signed(a, b);
                        let whole = this.ins().imul(quotient, b);
                        this.ins().isub(a, whole)
                    },
                )
            }
        }
    }

    pub(super) fn unsigned_divide(&mut self, a: Value, b: Value, constant: Option<i64>) -> Value {
        let Some(divisor @ 1..) = constant.map(|divisor| divisor as u64) else { return self.ins().udiv(a, b) };
        let shift = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.ins().ushr_imm_u(a, i64::from(shift));
        }
        let scale = 1u128 << (64 + shift);
        if scale.next_multiple_of(u128::from(divisor)) - scale <= 1 << shift {
            return self.divide_by(a, divisor);
        }
        // The reciprocal needs 65 bits. Its top bit becomes an addition, halved so that it cannot overflow.
        let excess = (2u128 << shift) - u128::from(divisor);
        let low_bits = self.word(((excess << 64) / u128::from(divisor) + 1) as i64);
        let scaled = self.ins().umulhi(a, low_bits);
        let rest = self.ins().isub(a, scaled);
        let half = self.ins().ushr_imm_u(rest, 1);
        let sum = self.ins().iadd(half, scaled);
        self.ins().ushr_imm_u(sum, i64::from(shift))
    }

    pub(super) fn unsigned_modulo(&mut self, a: Value, b: Value, constant: Option<i64>) -> Value {
        match constant {
            Some(divisor) if (divisor as u64).is_power_of_two() => self.ins().band_imm_s(a, divisor.wrapping_sub(1)),
            Some(divisor) => {
                let quotient = self.unsigned_divide(a, b, constant);
                let whole = self.multiply_by(quotient, divisor);
                self.ins().isub(a, whole)
            }
            None => self.ins().urem(a, b),
        }
    }

    /// Divides by a constant that is no power of two, by multiplying with its reciprocal. That is exact below `2**63`,
    /// and for all words if the reciprocal was rounded up by little enough.
    fn divide_by(&mut self, value: Value, divisor: u64) -> Value {
        let shift = divisor.ilog2();
        let reciprocal = self.word((1u128 << (64 + shift)).div_ceil(u128::from(divisor)) as i64);
        let scaled = self.ins().umulhi(value, reciprocal);
        self.ins().ushr_imm_u(scaled, i64::from(shift))
    }

    fn neither_is_negative(&mut self, a: Value, b: Value) -> Test {
        let either = self.ins().bor(a, b);
        !self.is_negative(either)
    }

    /// The truncated quotient is one too high when there is a remainder and its sign is not the divisor's.
    fn divide_signed(&mut self, a: Value, b: Value) -> Value {
        let quotient = self.ins().sdiv(a, b);
        let whole = self.ins().imul(quotient, b);
        let remainder = self.ins().isub(a, whole);
        let signs = self.ins().bxor(remainder, b);
        let step = self.ins().sshr_imm_u(signs, 63);
        let lowered = self.ins().iadd(quotient, step);
        self.ins().select(remainder, lowered, quotient)
    }
}
