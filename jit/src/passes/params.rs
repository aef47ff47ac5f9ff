//! Removes block parameters that only ever receive one value, and infers the types of the others.

use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Op, Repr, Type, ValueId};
use std::mem::take;

pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    remove_redundant(unit, &cfg);
    infer_types(unit, &cfg);
}

fn remove_redundant(unit: &mut Unit, cfg: &Cfg) {
    let mut removed = Table::<bool>::default();
    let mut changed = true;
    while take(&mut changed) {
        for &block in &cfg.order()[1..] {
            for index in 0..unit[block].params.len() {
                let param = unit[block].params[index];
                if !removed[param]
                    && let Some(value) =
                        sole_input(unit, cfg, block, index).or_else(|| twin(unit, cfg, block, index, &removed))
                {
                    unit.replace(param, value);
                    removed[param] = true;
                    changed = true;
                }
            }
        }
    }
    unit.retain_params(|param| !removed[param]);
    unit.apply_replacements();
}

/// The one value that a parameter receives besides itself, perhaps under different guards.
fn sole_input(unit: &mut Unit, cfg: &Cfg, block: BlockId, index: usize) -> Option<ValueId> {
    let param = unit[block].params[index];
    let mut inputs = unit.inputs(cfg, block, index).filter(|&input| unit.root(input) != param);
    let first = inputs.next()?;
    let (value, ty) = inputs.try_fold((first, unit[first].ty), |(value, ty), input| {
        Some((unit.common_alias(value, input)?, ty.union(unit[input].ty)))
    })?;
    drop(inputs);
    Some(with_type(unit, block, value, ty.intersection(unit[param].ty)))
}

/// An earlier parameter that receives the same values.
fn twin(unit: &mut Unit, cfg: &Cfg, block: BlockId, index: usize, removed: &Table<bool>) -> Option<ValueId> {
    let params = &unit[block].params;
    let param = params[index];
    let (_, first_edge) = cfg.incoming(unit, block).next()?;
    let first = unit.resolve(first_edge.args[index]);
    let other = (0..index).find(|&other| {
        let pairs = || unit.inputs(cfg, block, other).zip(unit.inputs(cfg, block, index));
        unit.resolve(first_edge.args[other]) == first
            && !removed[params[other]]
            && unit[params[other]].ty.is_subtype_of(unit[param].ty)
            && pairs().all(|(a, b)| a == b || (a, b) == (params[other], param))
    })?;
    Some(params[other])
}

fn with_type(unit: &mut Unit, block: BlockId, value: ValueId, ty: Type) -> ValueId {
    let mut added = Vec::new();
    let value = unit.typed(value, ty, &mut added);
    // It follows the like instructions at the top of the block, one of which may be its operand.
    let at = unit[block].insts.iter().position(|&inst| added.iter().any(|&new| unit[new].args[0] == inst));
    let at = at.map_or(0, |operand| operand + 1);
    unit[block].insts.splice(at..at, added);
    value
}

/// Starts from "no value at all" and widens, so that a loop that keeps a type is found to keep it.
fn infer_types(unit: &mut Unit, cfg: &Cfg) {
    let mut derived = Vec::new();
    for &block in cfg.order() {
        let params = if block == cfg.order()[0] { &[][..] } else { &unit[block].params };
        let insts = unit[block].insts.iter().filter(|&&v| unit[v].op.passes_operand_on() || unit[v].op == Op::Select);
        for (index, &value) in params.iter().chain(insts).enumerate() {
            if unit[value].repr == Repr::Value {
                derived.push((value, unit[value].ty, block, index));
            }
        }
    }
    derived.iter().for_each(|&(value, ..)| unit[value].ty = Type::NEVER);
    let mut changed = true;
    while take(&mut changed) {
        for &(value, declared, block, index) in &derived {
            let inferred = match unit[value].op {
                Op::Param => unit.inputs(cfg, block, index).fold(Type::NEVER, |ty, input| ty.union(unit[input].ty)),
                op => unit.result_of(op, &unit[value].args).1,
            };
            let ty = inferred.intersection(declared).union(unit[value].ty);
            changed |= std::mem::replace(&mut unit[value].ty, ty) != ty;
        }
    }
}
