//! The operations of the IR. Each comment gives the operands and the result; "exits" means that it has a frame state.

use super::{Field, Repr, Type};
use crate::abi::Address;
use crate::layout::{Header, ShapeId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// `-> Value`. The runtime keeps a heap constant alive.
    Const { bits: u64, ty: Type },
    /// `-> Int`
    IntConst(i64),
    /// `-> Float`, by its bits.
    FloatConst(u64),
    /// `-> Bool`
    BoolConst(bool),
    /// A parameter of its block. Those of the entry block are the unit's own, in order.
    Param,
    /// `-> Int`: the address of this frame's link.
    Link,

    /// `value -> value`; exits unless it has the type.
    Guard(Type),
    /// `value -> value`, which the branch that led here proved to have the type. It must not move above that branch,
    /// and neither may loads through it. Unless the type names a class, it also anchors what the branch proved about
    /// the layout of a cell. A `GuardSame` that is the whole proof may be a second operand, and then both can move.
    Refine(Type),
    /// A `Refine` that a pass adds for the type alone, and that goes once the operand has that type.
    Assume(Type),
    /// `value -> value`; exits unless it is this very word.
    GuardSame { bits: u64, ty: Type },
    /// `object -> object`; exits unless the plain object has the shape now.
    GuardShape(ShapeId),
    /// `object -> object`; exits if any of these header flags is set.
    GuardFlagsClear(u8),
    /// `index: Int, length: Int -> Int`: the index; exits unless `0 <= index < length`.
    GuardIndex,
    /// `Int -> Int`; exits unless it is in the fixnum range.
    GuardFixnumRange,
    /// `integer: Value -> Int`: its bits; exits unless it is in `0...2**64`.
    GuardUnsigned,
    /// `Bool`; exits unless it equals this. Nothing depends on it for memory safety, except division by zero.
    Check(bool),

    /// `value -> Bool`
    Is(Type),
    /// `value -> Bool`
    Truthy,
    /// `value, value -> Bool`: whether they are the same word.
    Same,
    /// `Bool -> Bool`
    Not,
    /// `Bool, a, b -> a or b`, of any one representation.
    Select,

    /// `Int -> Value`, for an integer known to be in the fixnum range.
    BoxInt,
    /// `fixnum -> Int`
    UnboxInt,
    /// `Float -> Value`
    BoxFloat,
    /// `float: Value -> Float`
    UnboxFloat,
    /// `Bool -> Value`
    BoxBool,
    /// `Int -> Value`: the Integer in `0...2**64` with these bits.
    BoxUnsigned,
    /// `integer: Value -> Int`: its low 64 bits, in two's complement.
    LowBits,
    /// `fixnum or float: Value -> Float`
    NumberToFloat,
    /// `Int -> Float`
    IntToFloat,
    /// `Float -> Int`, toward zero; exits unless that is in the fixnum range (so also for NaN).
    FloatToInt,
    /// `Value -> Int`: the word itself.
    RawBits,

    /// `Int, Int -> Int`, wrapping at 64 bits.
    Int(IntOp),
    /// `Int -> Int`
    IntUnary(IntUnary),
    /// `Int, Int -> Int`; exits unless the true product is in the fixnum range.
    CheckedMul,
    /// `Int, Int -> Bool`, signed.
    IntCompare(Comparison),
    /// `integer: Value, integer: Value -> Value`: exact arithmetic at any size.
    Integer(IntegerOp),
    /// `Float, Float -> Float`
    Float(FloatOp),
    /// `Float -> Float`
    FloatUnary(FloatUnary),
    /// `Float, Float -> Bool`. Only `NotEqual` holds for NaN.
    FloatCompare(Comparison),

    /// `word: Value... -> Value`: a cell of at most `MAX_INLINE_CELL` bytes with these words after the header.
    Allocate(Header),
    /// `element... -> Value`: an Array that embeds its elements, in at most `MAX_INLINE_CELL` bytes.
    NewArray,
    /// `base -> field`. The base is a heap `Value` or an `Int` address.
    Load(Field),
    /// `base, field`. With `barrier`, the collector is told if the base is watched.
    Store { field: Field, barrier: bool },
    /// `array, index: Int -> Value`. The index is the result of a `GuardIndex`, or otherwise in bounds.
    LoadElement,
    /// `array, index: Int, value`, for an Array that is neither frozen nor shared.
    StoreElement { barrier: bool },
    /// `array, value`, for an Array that is not frozen. Grows (and so unshares) it when it is full.
    Push { barrier: bool },
    /// `string, index: Int -> Int`
    LoadByte,
    /// `string, index: Int, byte: Int`, for a String that is neither frozen nor shared.
    StoreByte,

    /// `operand... -> result`; exits as its [`Failure`] says.
    Call(Call),
    /// Checks the stack limit. It may collect and go on, or it exits. `site` goes into the link first.
    Poll { site: Address },
    /// Does nothing. It ends the only block that enters a loop from outside, and its frame state serves guards that are
    /// hoisted there.
    LoopEntry { speculation: Speculation },

    /// `word...`: a cell that only an exit builds. Like every virtual value it is in no block, and only frame states
    /// and other virtual values name it. Its operands have any representation, and may lead back to it.
    VirtualCell(Header),
    /// `element...`: an Array that only an exit builds.
    VirtualArray,
    /// `integer, integer`: an [`Op::Integer`] that only an exit computes.
    VirtualInteger(IntegerOp),
    /// `Int`: an [`Op::BoxUnsigned`] that only an exit computes.
    VirtualUnsigned,
    /// `Bool, a, b`: an [`Op::Select`] that only an exit computes, between values of any representations.
    VirtualSelect,
}

/// Which guards may be put in front of a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Speculation {
    None,
    /// Those of types and shapes that every turn makes.
    Cautious,
    Bold,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    /// Rounds toward minus infinity. A `Check` has excluded a zero divisor, and with a negative one the dividend is a fixnum.
    FloorDiv,
    /// Has the sign of the divisor; operands as for `FloorDiv`.
    FloorMod,
    /// Unsigned; the divisor is not zero.
    UnsignedDiv,
    UnsignedMod,
    And,
    Or,
    Xor,
    /// Shift counts are taken modulo 64.
    Shl,
    Shr,
    UnsignedShr,
    Min,
    Max,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum IntUnary {
    Abs,
    LeadingZeros,
}

/// For `Shl` and `Shr` the right operand is a fixnum in `0..=64`; for `Mod` it is not zero.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u64)]
pub enum IntegerOp {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Mod,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum FloatUnary {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A call by the C convention.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Call {
    pub target: CallTarget,
    /// What dumps call it.
    pub name: &'static str,
    /// If given, this many operands at the end go into an array on the stack, and its address is the last argument.
    pub buffered: Option<u16>,
    /// Stored in the link before the call.
    pub site: Option<Address>,
    pub effects: Effects,
    pub failure: Failure,
    /// A `Bool` result is a C `bool`.
    pub repr: Repr,
    pub ty: Type,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum CallTarget {
    /// A Rust function, given the operands. With a site, the link is made the VM's current one first.
    Helper(Address),
    /// The unit or interpreter stub whose address is in this cell, given the link and then the operands.
    Entry(Address),
}

/// From the weakest to the strongest. All but `Pure` and `Reads` let their operands escape.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Effects {
    /// Same operands, same result. May be merged, hoisted or dropped.
    Pure,
    /// Reads the heap. May be dropped.
    Reads,
    /// Also allocates, and changes no existing object. May be dropped if it cannot fail.
    Allocates,
    /// Also changes the bytes and `Storage` fields of Strings, or the contents of Hashes, but no Array.
    Buffers,
    /// Changes anything but `Local`, `Global` and `Class` fields. Runs no Ruby code and does not collect.
    Leaf,
    /// Runs Ruby code.
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Failure {
    /// Has no frame state.
    Never,
    /// Returns 0 having done nothing, and exits like a guard: its frame state is the one before the instruction.
    Declines,
    /// Returns 0 when it raises. Its frame state is the one after the call, less the result.
    Raises,
    /// As `Raises`, and also exits if the unit was invalidated during the call.
    RaisesOrInvalidates,
    /// Exits only if the unit was invalidated. The code that follows finds out whether it raised.
    Caught,
}
