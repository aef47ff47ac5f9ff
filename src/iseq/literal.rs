//! Literals, as data. The VM makes each into an object when it is first needed.

use super::LiteralId;
use crate::object::{Encoding, Symbol};
use dashu_int::IBig;

#[derive(Clone, Debug)]
pub enum Literal {
    Nil,
    Bool(bool),
    Integer(IBig),
    Float(f64),
    Symbol(Symbol),
    String(Box<[u8]>, Encoding),
    /// Of Integer or `nil` literals.
    Range {
        begin: LiteralId,
        end: LiteralId,
        exclusive: bool,
    },
    Array(Box<[LiteralId]>),
    Hash(Box<[(LiteralId, LiteralId)]>),
    /// The class `Object`, for `::Name = value` and its like.
    ObjectClass,
    /// The frozen result of a primitive, such as the one that makes a Regexp or a Rational.
    Built {
        primitive: Symbol,
        arguments: Box<[LiteralId]>,
    },
}
