//! What passes and the back end may assume about each operation.

use super::{Effects, Failure, Op};

/// How an operation relates to the world around it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nature {
    Constant,
    Param,
    Virtual,
    /// The result depends on the operands alone.
    Pure,
    /// Exits or not, depending on the operands alone.
    Guard,
    /// Exits or not, depending on memory.
    MemoryGuard,
    /// Reads or allocates memory, and changes none.
    Reads,
    Writes,
    /// A poll, or the mark before a loop.
    Point,
}

impl Op {
    #[inline]
    const fn nature(self) -> Nature {
        match self {
            Self::Const { .. } | Self::IntConst(_) | Self::FloatConst(_) | Self::BoolConst(_) => Nature::Constant,
            Self::Param => Nature::Param,
            Self::VirtualCell(_)
            | Self::VirtualArray
            | Self::VirtualInteger(_)
            | Self::VirtualUnsigned
            | Self::VirtualSelect => Nature::Virtual,
            Self::Link
            | Self::Refine(_)
            | Self::Assume(_)
            | Self::Is(_)
            | Self::Truthy
            | Self::Same
            | Self::Not
            | Self::Select
            | Self::BoxInt
            | Self::UnboxInt
            | Self::BoxFloat
            | Self::UnboxFloat
            | Self::BoxBool
            | Self::BoxUnsigned
            | Self::LowBits
            | Self::NumberToFloat
            | Self::IntToFloat
            | Self::RawBits
            | Self::Int(_)
            | Self::IntUnary(_)
            | Self::IntCompare(_)
            | Self::Integer(_)
            | Self::Float(_)
            | Self::FloatUnary(_)
            | Self::FloatCompare(_) => Nature::Pure,
            Self::Guard(_)
            | Self::GuardSame { .. }
            | Self::GuardIndex
            | Self::GuardFixnumRange
            | Self::GuardUnsigned
            | Self::Check(_)
            | Self::FloatToInt
            | Self::CheckedMul => Nature::Guard,
            Self::GuardShape(_) | Self::GuardFlagsClear(_) => Nature::MemoryGuard,
            Self::Allocate(_) | Self::NewArray | Self::Load(_) | Self::LoadElement | Self::LoadByte => Nature::Reads,
            Self::Store { .. } | Self::StoreElement { .. } | Self::Push { .. } | Self::StoreByte => Nature::Writes,
            Self::Poll { .. } | Self::LoopEntry { .. } => Nature::Point,
            Self::Call(call) => match (call.effects, call.failure) {
                (Effects::Pure, Failure::Never) => Nature::Pure,
                (Effects::Pure, Failure::Declines) => Nature::Guard,
                (Effects::Reads | Effects::Allocates, Failure::Never) => Nature::Reads,
                _ => Nature::Writes,
            },
        }
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        matches!(self.nature(), Nature::Constant)
    }

    /// In no block: only an exit computes it.
    #[inline]
    pub const fn is_virtual(self) -> bool {
        matches!(self.nature(), Nature::Virtual)
    }

    /// Equal operands give an equal result, and it never exits.
    #[inline]
    pub const fn is_pure(self) -> bool {
        matches!(self.nature(), Nature::Constant | Nature::Pure)
    }

    /// Does nothing but exit, and equal operands give an equal outcome.
    pub const fn is_pure_guard(self) -> bool {
        matches!(self.nature(), Nature::Guard)
    }

    /// May be dropped when nothing uses its result.
    #[inline]
    pub const fn is_removable(self) -> bool {
        matches!(self.nature(), Nature::Constant | Nature::Param | Nature::Virtual | Nature::Pure | Nature::Reads)
    }

    #[inline]
    pub const fn has_state(self) -> bool {
        match self {
            Self::Call(call) => !matches!(call.failure, Failure::Never),
            _ => matches!(self.nature(), Nature::Guard | Nature::MemoryGuard | Nature::Point),
        }
    }

    pub const fn has_result(self) -> bool {
        match self {
            Self::Call(_) => true,
            Self::Check(_) => false,
            _ => !matches!(self.nature(), Nature::Writes | Nature::Point),
        }
    }

    /// Its result is its first operand, with more known about it.
    #[inline]
    pub const fn passes_operand_on(self) -> bool {
        matches!(
            self,
            Self::Guard(_)
                | Self::Refine(_)
                | Self::Assume(_)
                | Self::GuardSame { .. }
                | Self::GuardShape(_)
                | Self::GuardFlagsClear(_)
                | Self::GuardIndex
                | Self::GuardFixnumRange
        )
    }
}
