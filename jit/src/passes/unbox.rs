//! Chooses the representation of parameters: a number or truth value that is computed unboxed is passed unboxed.
//!
//! The old parameter becomes a box of the new one, and [`super::simplify`] cancels what that leaves.

use super::speculate::is_unsigned;
use super::tables::Table;
use super::unit::Unit;
use super::web::Web;
use crate::ir::{BlockId, Cfg, Inst, Op, Repr, Type, ValueId};
use std::mem::take;

#[derive(Clone, Copy)]
struct Form {
    repr: Repr,
    boxing: Op,
    unboxing: Op,
}

const FIXNUM: Form = Form { repr: Repr::Int, boxing: Op::BoxInt, unboxing: Op::UnboxInt };
const UNSIGNED: Form = Form { repr: Repr::Int, boxing: Op::BoxUnsigned, unboxing: Op::LowBits };
const FLOAT: Form = Form { repr: Repr::Float, boxing: Op::BoxFloat, unboxing: Op::UnboxFloat };
const BOOLEAN: Form = Form { repr: Repr::Bool, boxing: Op::BoxBool, unboxing: Op::Truthy };

type Param = (ValueId, BlockId, usize);

/// Answers whether it changed a parameter.
pub fn run(unit: &mut Unit) -> bool {
    let known = unit.insts.len();
    let cfg = unit.split_critical_edges();
    let merges = cfg.order()[1..].iter();
    let params =
        merges.flat_map(|&block| unit[block].params.iter().enumerate().map(move |(index, &v)| (v, block, index)));
    let params: Vec<Param> = params.filter(|param| unit[param.0].repr == Repr::Value).collect();
    let forms = possible_forms(unit, &cfg, &params);
    let is_chosen = profitable(unit, &cfg, &params, &forms);
    for &(param, block, index) in &params {
        let Some(form) = forms[param].filter(|_| is_chosen[param]) else { continue };
        for &from in cfg.predecessors(block) {
            let boxed = unit.jump_args(from)[index];
            unit.jump_args(from)[index] = unit.add_last(from, form.unboxing, &[boxed]);
        }
        let raw = swap_param(unit, block, index, form.repr);
        redefine(unit, block, param, form.boxing, &[raw]);
    }
    carry_both_forms(unit, &cfg);
    unit.insts.len() > known
}

fn possible_forms(unit: &Unit, cfg: &Cfg, params: &[Param]) -> Table<Option<Form>> {
    let mut forms = Table::default();
    for &(param, ..) in params {
        forms[param] = match unit[param].ty {
            Type::FIXNUM => Some(FIXNUM),
            Type::FLOAT => Some(FLOAT),
            Type::BOOLEAN => Some(BOOLEAN),
            Type::INTEGER => Some(UNSIGNED),
            _ => None,
        };
    }
    let is_word = |form: Option<Form>| form.is_some_and(|form| form.boxing == Op::BoxUnsigned);
    let mut changed = true;
    while take(&mut changed) {
        for &(param, block, index) in params {
            let fits = |input| is_unsigned(unit, input) || is_word(forms[unit.root(input)]);
            if is_word(forms[param]) && !unit.inputs(cfg, block, index).all(fits) {
                forms[param] = None;
                changed = true;
            }
        }
    }
    forms
}

/// The parameters that receive a box or are unboxed, and those that they are connected with.
fn profitable(unit: &Unit, cfg: &Cfg, params: &[Param], forms: &Table<Option<Form>>) -> Table<bool> {
    let mut is_chosen = Table::<bool>::default();
    for inst in cfg.order().iter().flat_map(|&block| &unit[block].insts).map(|&value| &unit[value]) {
        if let [operand] = inst.args[..]
            && forms[unit.root(operand)].is_some_and(|form| form.unboxing == inst.op)
        {
            is_chosen[unit.root(operand)] = true;
        }
    }
    let mut changed = true;
    while take(&mut changed) {
        for &(param, block, index) in params {
            let Some(form) = forms[param] else { continue };
            for input in unit.inputs(cfg, block, index).map(|input| unit.root(input)) {
                if !is_chosen[param] && (is_chosen[input] || unit[input].op == form.boxing) {
                    (is_chosen[param], changed) = (true, true);
                } else if is_chosen[param] && !is_chosen[input] && forms[input].is_some() {
                    (is_chosen[input], changed) = (true, true);
                }
            }
        }
    }
    is_chosen
}

fn swap_param(unit: &mut Unit, block: BlockId, index: usize, repr: Repr) -> ValueId {
    let new = unit.add_param(block, repr, Type::ANY);
    unit[block].params.swap_remove(index);
    new
}

/// Turns what was a parameter into the first instruction of its block.
fn redefine(unit: &mut Unit, block: BlockId, param: ValueId, op: Op, args: &[ValueId]) {
    unit[param] = Inst { op, args: args.into(), ..unit[param] };
    unit[block].insts.insert(0, param);
}

/// A variable that enters a loop as something else and is assigned only floats, as in `sum = 0` and then
/// `sum += x`, is carried as a float and a flag that says whether it has been assigned yet.
fn carry_both_forms(unit: &mut Unit, cfg: &Cfg) {
    let homes = unit.homes(cfg);
    let mut as_number = Table::default();
    for &header in cfg.order() {
        let Some(preheader) = unit.preheader(cfg, header) else { continue };
        for index in 0..unit[header].params.len() {
            let param = &unit[unit[header].params[index]];
            if param.repr != Repr::Value || param.ty == Type::FLOAT || !param.ty.overlaps(Type::FLOAT) {
                continue;
            }
            let web = Web::new(unit, cfg, &homes, header, index);
            let entry = unit.jump_args(preheader)[index];
            let is_float = |&source: &ValueId| unit[source].ty == Type::FLOAT || source == entry;
            if web.sources.iter().all(is_float)
                && web.sources.iter().any(|&source| unit.source(source).op == Op::BoxFloat)
            {
                split_web(unit, cfg, &web, preheader, &mut as_number);
            }
        }
    }
    for &block in cfg.order() {
        for index in 0..unit[block].insts.len() {
            let value = unit[block].insts[index];
            if unit[value].op == Op::NumberToFloat
                && let Some(float) = as_number[unit.root(unit[value].args[0])]
            {
                unit.replace(value, float);
            }
        }
    }
    unit.apply_replacements();
}

/// `as_number` learns the parameters that hold the variable's value as a float even before it is assigned.
fn split_web(unit: &mut Unit, cfg: &Cfg, web: &Web, preheader: BlockId, as_number: &mut Table<Option<ValueId>>) {
    let entry = unit.jump_args(preheader)[web.params[0].2];
    let is_number = unit[entry].ty.is_subtype_of(Type::FIXNUM_OR_FLOAT);
    let initial = if is_number { unit.add_last(preheader, Op::NumberToFloat, &[entry]) } else { unit.float(0.0) };
    let pairs: Vec<_> = web
        .params
        .iter()
        .map(|&(_, block, index)| {
            (swap_param(unit, block, index, Repr::Float), unit.add_param(block, Repr::Bool, Type::ANY))
        })
        .collect();
    for (&(param, block, index), &(float, is_assigned)) in web.params.iter().zip(&pairs) {
        for &from in cfg.predecessors(block) {
            let argument = unit.jump_args(from)[index];
            let (float, is_assigned) = match web.params.iter().position(|member| member.0 == unit.root(argument)) {
                Some(member) => pairs[member],
                None if argument == entry => (initial, unit.bool(false)),
                None => (unit.add_last(from, Op::UnboxFloat, &[argument]), unit.bool(true)),
            };
            unit.jump_args(from)[index] = float;
            unit.jump_args(from).push(is_assigned);
        }
        let boxed = unit.create(Op::BoxFloat, &[float], None);
        redefine(unit, block, param, Op::Select, &[is_assigned, boxed, entry]);
        unit[block].insts.insert(0, boxed);
        as_number[param] = is_number.then_some(float);
    }
}
