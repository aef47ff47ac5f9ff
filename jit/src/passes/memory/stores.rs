//! Drops the barriers of immediates, and the stores that a later one in the block overwrites unseen.

use super::{Location, Place, overlap};
use crate::ir::{BlockId, Op, Region, Repr, Type, ValueId};
use crate::passes::unit::Unit;
use std::mem::take;

pub fn run(unit: &mut Unit) {
    let mut overwritten: Vec<Location> = Vec::new();
    for block in (0..unit.blocks.len() as u32).map(BlockId) {
        let mut insts = take(&mut unit[block].insts);
        overwritten.clear();
        insts.reverse();
        insts.retain(|&value| {
            let is_immediate =
                |&stored: &ValueId| unit[stored].repr != Repr::Value || unit[stored].ty.is_subtype_of(Type::IMMEDIATE);
            let is_pointer = !unit[value].args.last().is_some_and(is_immediate);
            if let Op::Store { barrier, .. } | Op::StoreElement { barrier } | Op::Push { barrier } = &mut unit[value].op
            {
                *barrier &= is_pointer;
            }
            match unit[value].op {
                Op::Store { field, .. } if field.region != Region::Storage => {
                    let Some(at) = Location::of(unit, value) else { return true };
                    if overwritten.iter().any(|later| later.is(&at)) {
                        return false;
                    }
                    overwritten.push(at);
                }
                Op::Load(loaded) => {
                    overwritten.retain(|at| !matches!(at.place, Place::Field(field) if overlap(field, loaded)))
                }
                op if op.has_state() || matches!(op, Op::Call(_)) => overwritten.clear(),
                _ => {}
            }
            true
        });
        insts.reverse();
        unit[block].insts = insts;
    }
}
