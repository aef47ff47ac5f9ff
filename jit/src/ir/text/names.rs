//! The words of the text form, for printing and parsing alike.

use crate::ir::{
    Comparison, Effects, Failure, Field, FloatOp, FloatUnary, IntOp, IntUnary, IntegerOp, Op, Region, Repr,
    Speculation, Stability, Type, Width,
};
use crate::layout::{Kind, tag};

pub struct Names<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Names<T> {
    pub fn name(&self, item: T) -> Option<&'static str> {
        self.0.iter().find(|entry| entry.1 == item).map(|entry| entry.0)
    }

    pub fn item(&self, name: &str) -> Option<T> {
        self.0.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }
}

/// The operations that have a fixed spelling.
pub const OPS: Names<Op> = Names(&[
    ("param", Op::Param),
    ("link", Op::Link),
    ("guard_index", Op::GuardIndex),
    ("guard_fixnum_range", Op::GuardFixnumRange),
    ("guard_unsigned", Op::GuardUnsigned),
    ("check", Op::Check(true)),
    ("check_not", Op::Check(false)),
    ("truthy", Op::Truthy),
    ("same", Op::Same),
    ("not", Op::Not),
    ("select", Op::Select),
    ("box_int", Op::BoxInt),
    ("unbox_int", Op::UnboxInt),
    ("box_float", Op::BoxFloat),
    ("unbox_float", Op::UnboxFloat),
    ("box_bool", Op::BoxBool),
    ("box_unsigned", Op::BoxUnsigned),
    ("low_bits", Op::LowBits),
    ("number_to_float", Op::NumberToFloat),
    ("int_to_float", Op::IntToFloat),
    ("float_to_int", Op::FloatToInt),
    ("raw_bits", Op::RawBits),
    ("add", Op::Int(IntOp::Add)),
    ("sub", Op::Int(IntOp::Sub)),
    ("mul", Op::Int(IntOp::Mul)),
    ("floor_div", Op::Int(IntOp::FloorDiv)),
    ("floor_mod", Op::Int(IntOp::FloorMod)),
    ("unsigned_div", Op::Int(IntOp::UnsignedDiv)),
    ("unsigned_mod", Op::Int(IntOp::UnsignedMod)),
    ("and", Op::Int(IntOp::And)),
    ("or", Op::Int(IntOp::Or)),
    ("xor", Op::Int(IntOp::Xor)),
    ("shl", Op::Int(IntOp::Shl)),
    ("shr", Op::Int(IntOp::Shr)),
    ("unsigned_shr", Op::Int(IntOp::UnsignedShr)),
    ("min", Op::Int(IntOp::Min)),
    ("max", Op::Int(IntOp::Max)),
    ("abs", Op::IntUnary(IntUnary::Abs)),
    ("leading_zeros", Op::IntUnary(IntUnary::LeadingZeros)),
    ("checked_mul", Op::CheckedMul),
    ("equal", Op::IntCompare(Comparison::Equal)),
    ("not_equal", Op::IntCompare(Comparison::NotEqual)),
    ("less", Op::IntCompare(Comparison::Less)),
    ("less_or_equal", Op::IntCompare(Comparison::LessOrEqual)),
    ("greater", Op::IntCompare(Comparison::Greater)),
    ("greater_or_equal", Op::IntCompare(Comparison::GreaterOrEqual)),
    ("float_add", Op::Float(FloatOp::Add)),
    ("float_sub", Op::Float(FloatOp::Sub)),
    ("float_mul", Op::Float(FloatOp::Mul)),
    ("float_div", Op::Float(FloatOp::Div)),
    ("float_neg", Op::FloatUnary(FloatUnary::Neg)),
    ("float_abs", Op::FloatUnary(FloatUnary::Abs)),
    ("float_sqrt", Op::FloatUnary(FloatUnary::Sqrt)),
    ("float_floor", Op::FloatUnary(FloatUnary::Floor)),
    ("float_ceil", Op::FloatUnary(FloatUnary::Ceil)),
    ("float_equal", Op::FloatCompare(Comparison::Equal)),
    ("float_not_equal", Op::FloatCompare(Comparison::NotEqual)),
    ("float_less", Op::FloatCompare(Comparison::Less)),
    ("float_less_or_equal", Op::FloatCompare(Comparison::LessOrEqual)),
    ("float_greater", Op::FloatCompare(Comparison::Greater)),
    ("float_greater_or_equal", Op::FloatCompare(Comparison::GreaterOrEqual)),
    ("new_array", Op::NewArray),
    ("load_element", Op::LoadElement),
    ("store_element", Op::StoreElement { barrier: false }),
    ("store_element[barrier]", Op::StoreElement { barrier: true }),
    ("push", Op::Push { barrier: false }),
    ("push[barrier]", Op::Push { barrier: true }),
    ("load_byte", Op::LoadByte),
    ("store_byte", Op::StoreByte),
    ("loop_entry", Op::LoopEntry { speculation: Speculation::None }),
    ("loop_entry[cautious]", Op::LoopEntry { speculation: Speculation::Cautious }),
    ("loop_entry[speculate]", Op::LoopEntry { speculation: Speculation::Bold }),
    ("virtual_select", Op::VirtualSelect),
    ("virtual_array", Op::VirtualArray),
    ("virtual_unsigned", Op::VirtualUnsigned),
]);

pub const INTEGER_OPS: Names<IntegerOp> = Names(&[
    ("add", IntegerOp::Add),
    ("sub", IntegerOp::Sub),
    ("mul", IntegerOp::Mul),
    ("and", IntegerOp::And),
    ("or", IntegerOp::Or),
    ("xor", IntegerOp::Xor),
    ("shl", IntegerOp::Shl),
    ("shr", IntegerOp::Shr),
    ("mod", IntegerOp::Mod),
]);

pub const UNBOXED: Names<Repr> = Names(&[("int", Repr::Int), ("float", Repr::Float), ("bool", Repr::Bool)]);

/// The members of a type, but for its objects.
pub const SCALAR_TYPES: Names<Type> = Names(&[
    ("Nil", Type::NIL),
    ("False", Type::FALSE),
    ("True", Type::TRUE),
    ("Undefined", Type::UNDEFINED),
    ("Fixnum", Type::FIXNUM),
    ("Symbol", Type::SYMBOL),
    ("Float", Type::FLOAT),
    ("Bignum", Type::BIGNUM),
]);

pub const OTHER_TYPES: Names<Type> = Names(&[
    ("Any", Type::ANY),
    ("Never", Type::NEVER),
    ("Heap", Type::OBJECT),
    ("Array", Type::ARRAY),
    ("String", Type::STRING),
    ("Hash", Type::HASH),
]);

pub const KINDS: Names<Kind> = Names(&[
    ("Object", Kind::Object),
    ("Float", Kind::Float),
    ("Bignum", Kind::Bignum),
    ("String", Kind::String),
    ("Array", Kind::Array),
    ("Hash", Kind::Hash),
    ("Range", Kind::Range),
    ("Proc", Kind::Proc),
    ("Env", Kind::Env),
    ("Slots", Kind::Slots),
    ("Storage", Kind::Storage),
    ("Class", Kind::Class),
    ("Managed", Kind::Managed),
]);

pub const SPECIAL_VALUES: Names<u64> =
    Names(&[("nil", tag::NIL), ("false", tag::FALSE), ("true", tag::TRUE), ("undefined", tag::UNDEFINED)]);

pub const FIELDS: Names<Field> = Names(&[
    ("flags", Field::FLAGS),
    ("shape", Field::SHAPE),
    ("class", Field::CLASS),
    ("length", Field::LENGTH),
    ("encoding", Field::ENCODING),
    ("code_range", Field::CODE_RANGE),
]);

/// `Local` is spelt `local` and its number.
pub const REGIONS: Names<Region> = Names(&[
    ("flags", Region::Flags),
    ("shape", Region::Shape),
    ("class", Region::Class),
    ("slot", Region::Slot),
    ("storage", Region::Storage),
    ("global", Region::Global),
    ("volatile", Region::Volatile),
]);

pub const WIDTHS: Names<Width> =
    Names(&[("u8", Width::U8), ("u16", Width::U16), ("u32", Width::U32), ("word", Width::Word)]);

pub const STABILITIES: Names<Stability> =
    Names(&[("private", Stability::Private), ("immutable", Stability::Immutable)]);

pub const EFFECTS: Names<Effects> = Names(&[
    ("pure", Effects::Pure),
    ("reads", Effects::Reads),
    ("allocates", Effects::Allocates),
    ("buffers", Effects::Buffers),
    ("leaf", Effects::Leaf),
    ("any", Effects::Any),
]);

pub const FAILURES: Names<Failure> = Names(&[
    ("declines", Failure::Declines),
    ("raises", Failure::Raises),
    ("invalidates", Failure::RaisesOrInvalidates),
    ("caught", Failure::Caught),
]);
