//! Which instructions may change which memory, and the passes that act on that.

pub mod loads;
pub mod stores;

use super::unit::Unit;
use crate::ir::{Effects, Field, IntOp, Loop, Op, Region, Repr, Stability, Type, ValueId};
use crate::layout::Kind;

/// Something about a cell that can be known.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Field(Field),
    /// By the root of the index.
    Element(ValueId),
    Byte(ValueId),
    /// These header flags are clear.
    FlagsClear(u8),
    /// The collector has not run since it was allocated.
    Young,
}

#[derive(Clone, Copy)]
pub struct Location {
    pub base: ValueId,
    pub root: ValueId,
    pub place: Place,
}

impl Location {
    pub fn new(unit: &Unit, base: ValueId, place: Place) -> Self {
        Self { base, root: unit.root(base), place }
    }

    /// What an instruction loads, tests or stores, if passes may reason about it. They may not about the flag byte
    /// as a number, since the collector changes it.
    pub fn of(unit: &Unit, value: ValueId) -> Option<Self> {
        let args = &unit[value].args;
        let place = match unit[value].op {
            Op::Load(field) | Op::Store { field, .. } if !matches!(field.region, Region::Volatile | Region::Flags) => {
                Place::Field(field)
            }
            Op::GuardShape(_) => Place::Field(Field::SHAPE),
            Op::GuardFlagsClear(flags) => Place::FlagsClear(flags),
            Op::LoadElement | Op::StoreElement { .. } => Place::Element(unit.root(args[1])),
            Op::LoadByte | Op::StoreByte => Place::Byte(unit.root(args[1])),
            _ => return None,
        };
        Some(Self::new(unit, unit.resolve(args[0]), place))
    }

    /// Whether the two are certainly the same memory, read in the same way.
    pub fn is(&self, other: &Self) -> bool {
        self.root == other.root
            && match (self.place, other.place) {
                (Place::Field(a), Place::Field(b)) => {
                    overlap(a, b) && (a.width == b.width || (a.repr(), b.repr()) == (Repr::Value, Repr::Value))
                }
                (a, b) => a == b,
            }
    }

    /// Whether a load of it is safe wherever its base is defined. A computed address has no `Refine` to anchor it.
    pub fn is_anchored_field(&self, unit: &Unit) -> bool {
        let base = &unit[self.base];
        matches!(self.place, Place::Field(_))
            && if base.repr == Repr::Value { !base.ty.overlaps(Type::IMMEDIATE) } else { base.op.is_constant() }
    }

    pub fn is_changed_by(&self, unit: &Unit, writer: ValueId) -> bool {
        let inst = &unit[writer];
        let may_be_written = || may_alias(unit, self.base, unit.resolve(inst.args[0]));
        match (inst.op, self.place) {
            (Op::Call(call), _) => self.is_changed_by_call(unit, call.effects),
            (Op::Poll { .. }, place) => place == Place::Young,
            (Op::Store { field, .. }, Place::Field(own)) => overlap(field, own) && may_be_written(),
            (Op::Store { field, .. }, Place::FlagsClear(_)) => field.region == Region::Flags && may_be_written(),
            (Op::Store { field, .. }, Place::Element(_) | Place::Byte(_) | Place::Young) => {
                field.region == Region::Storage && may_be_written()
            }
            (Op::Push { .. }, Place::Field(own)) => own.region == Region::Storage && may_be_written(),
            (Op::StoreByte, Place::Field(own)) => overlap(own, Field::CODE_RANGE) && may_be_written(),
            (Op::StoreElement { .. }, Place::Element(index)) | (Op::StoreByte, Place::Byte(index)) => {
                may_be_equal(unit, index, inst.args[1]) && may_be_written()
            }
            _ => false,
        }
    }

    fn is_changed_by_call(&self, unit: &Unit, effects: Effects) -> bool {
        let base = &unit[self.base];
        let is_buffer = base.repr != Repr::Value || !matches!(base.ty.kind(), Some(Kind::Array | Kind::Object));
        let of_storage = if is_buffer { Effects::Buffers } else { Effects::Leaf };
        effects
            >= match self.place {
                Place::Field(field) if field.stability != Stability::Mutable => return false,
                Place::Field(Field { region: Region::Local(_) | Region::Global | Region::Class, .. }) => Effects::Any,
                Place::Field(Field { region: Region::Storage, .. }) | Place::Byte(_) | Place::FlagsClear(_) => {
                    of_storage
                }
                Place::Field(_) | Place::Element(_) | Place::Young => Effects::Leaf,
            }
    }
}

pub fn overlap(a: Field, b: Field) -> bool {
    a.region == b.region && a.offset == b.offset
}

pub fn is_writer(op: Op) -> bool {
    match op {
        Op::Call(call) => call.effects >= Effects::Buffers,
        _ => {
            matches!(op, Op::Store { .. } | Op::StoreElement { .. } | Op::Push { .. } | Op::StoreByte | Op::Poll { .. })
        }
    }
}

/// The instructions of a loop that change memory, each with whether it is cold.
pub fn writers(unit: &Unit, of: &Loop) -> Vec<(ValueId, bool)> {
    let insts =
        of.blocks.iter().flat_map(|&block| unit[block].insts.iter().map(move |&value| (value, unit[block].cold)));
    insts.filter(|&(value, _)| is_writer(unit[value].op)).collect()
}

fn may_alias(unit: &Unit, a: ValueId, b: ValueId) -> bool {
    let is_allocation = |op| matches!(op, Op::Allocate(_) | Op::NewArray);
    let (left, right) = (unit.root(a), unit.root(b));
    let is_older = |root: ValueId| unit[root].op.is_constant() || unit.blocks[0].params.contains(&root);
    match (unit[left].op, unit[right].op) {
        _ if left == right || unit[a].repr != unit[b].repr => true,
        (Op::Const { bits: a, .. }, Op::Const { bits: b, .. }) => a == b,
        (Op::IntConst(_), Op::IntConst(_)) => false,
        (op, other) if is_allocation(op) && (is_allocation(other) || is_older(right)) => false,
        (_, op) if is_allocation(op) && is_older(left) => false,
        _ => unit[a].repr != Repr::Value || unit[a].ty.overlaps(unit[b].ty),
    }
}

/// Indexes differ if they are different constants, or one value plus different constants.
fn may_be_equal(unit: &Unit, a: ValueId, b: ValueId) -> bool {
    let split = |index| {
        let inst = unit.source(index);
        match inst.op {
            Op::IntConst(offset) => (None, offset),
            Op::Int(IntOp::Add) if let Some(offset) = unit.as_int(inst.args[1]) => {
                (Some(unit.root(inst.args[0])), offset)
            }
            _ => (Some(unit.root(index)), 0),
        }
    };
    let (a, b) = (split(a), split(b));
    a.0 != b.0 || a.1 == b.1
}
