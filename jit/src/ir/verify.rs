//! Checks that a function is well formed: SSA dominance, representations, edges and frame states.

use super::{BlockId, Cfg, Dominators, Function, Inst, Op, Repr, StateId, Terminator, ValueId};
use crate::layout::{MAX_INLINE_CELL, WORD, sequence};

/// Unreachable blocks are not looked at. A constant may be in no block, as it is between passes.
pub fn verify(function: &Function) -> Result<(), String> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let mut places = vec![None; function.insts.len()];
    for &block in cfg.order() {
        for (index, value) in function[block].params.iter().chain(&function[block].insts).enumerate() {
            if places[value.index()].replace(Place { block, index }).is_some() {
                return Err(format!("{value} is defined twice"));
            }
        }
    }
    if !cfg.predecessors(Function::ENTRY).is_empty() {
        return Err("an edge leads to the entry block".into());
    }
    let verifier = Verifier { function, cfg, dominators, places };
    verifier.cfg.order().iter().try_for_each(|&block| verifier.block(block).map_err(|why| format!("{block}: {why}")))
}

#[derive(Clone, Copy)]
struct Place {
    block: BlockId,
    index: usize,
}

struct Verifier<'a> {
    function: &'a Function,
    cfg: Cfg,
    dominators: Dominators,
    places: Vec<Option<Place>>,
}

fn ensure(holds: bool, why: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(why()) }
}

impl Verifier<'_> {
    fn block(&self, id: BlockId) -> Result<(), String> {
        let function = self.function;
        let block = &function[id];
        for &param in &block.params {
            ensure(function[param].op == Op::Param, || format!("{param} is not a parameter"))?;
        }
        let mut place = Place { block: id, index: block.params.len() };
        for &value in &block.insts {
            let inst = &function[value];
            self.inst(inst, place).map_err(|why| format!("{value} = {}: {why}", inst.op))?;
            place.index += 1;
        }

        let terminator = &block.terminator;
        terminator.values().try_for_each(|value| self.used(value, place))?;
        terminator.state().map_or(Ok(()), |state| self.state(state, place))?;
        match *terminator {
            Terminator::Branch { condition, .. } => self.reprs(&[condition], &[Repr::Bool])?,
            Terminator::Switch { value, .. } => self.reprs(&[value], &[Repr::Int])?,
            Terminator::Return(value) => self.reprs(&[value], &[Repr::Value])?,
            Terminator::Jump(_) | Terminator::Exit(_) | Terminator::Unreachable => {}
        }
        for edge in terminator.edges() {
            let target = edge.target;
            let wanted: Vec<_> = function[target].params.iter().map(|&param| function[param].repr).collect();
            self.reprs(&edge.args, &wanted).map_err(|why| format!("the edge to {target}: {why}"))?;
            let is_reducible = !self.cfg.is_back_edge(id, target) || self.dominators.dominates(target, id);
            ensure(is_reducible, || format!("the loop at {target} has a second entrance"))?;
        }
        Ok(())
    }

    fn inst(&self, inst: &Inst, place: Place) -> Result<(), String> {
        ensure(inst.op != Op::Param && !inst.op.is_virtual(), || "it cannot be in a block".into())?;
        inst.args.iter().try_for_each(|&value| self.used(value, place))?;
        ensure(inst.state.is_some() == inst.op.has_state(), || "a frame state is missing or out of place".into())?;
        inst.state.map_or(Ok(()), |state| self.state(state, place))?;
        self.reprs(&inst.args, &self.operand_reprs(inst))?;
        let bytes = match inst.op {
            Op::Allocate(_) => (inst.args.len() + 1) * WORD,
            Op::NewArray => sequence::EMBEDDED + inst.args.len() * WORD,
            _ => 0,
        };
        ensure(bytes <= MAX_INLINE_CELL, || "the cell is too large".into())?;
        ensure(inst.repr == self.function.result_of(inst.op, &inst.args).0, || "wrong result representation".into())
    }

    fn operand_reprs(&self, inst: &Inst) -> Vec<Repr> {
        use Repr::{Bool, Float, Int, Value};
        let actual = |index: usize| inst.args.get(index).map(|&value| self.function[value].repr);
        let base = if actual(0) == Some(Int) { Int } else { Value };
        match inst.op {
            Op::Const { .. } | Op::IntConst(_) | Op::FloatConst(_) | Op::BoolConst(_) | Op::Param | Op::Link => vec![],
            Op::Poll { .. } | Op::LoopEntry { .. } => vec![],
            Op::Refine(_) if inst.args.len() == 2 => vec![Value, Value],
            Op::Guard(_) | Op::Refine(_) | Op::Assume(_) | Op::GuardSame { .. } | Op::GuardShape(_) => vec![Value],
            Op::GuardFlagsClear(_) | Op::GuardUnsigned | Op::Is(_) | Op::Truthy | Op::RawBits => vec![Value],
            Op::UnboxInt | Op::UnboxFloat | Op::LowBits | Op::NumberToFloat => vec![Value],
            Op::GuardFixnumRange | Op::BoxInt | Op::BoxUnsigned | Op::IntToFloat | Op::IntUnary(_) => vec![Int],
            Op::GuardIndex | Op::Int(_) | Op::CheckedMul | Op::IntCompare(_) => vec![Int, Int],
            Op::Check(_) | Op::Not | Op::BoxBool => vec![Bool],
            Op::Same | Op::Integer(_) | Op::Push { .. } => vec![Value, Value],
            Op::Select => vec![Bool, inst.repr, inst.repr],
            Op::BoxFloat | Op::FloatToInt | Op::FloatUnary(_) => vec![Float],
            Op::Float(_) | Op::FloatCompare(_) => vec![Float, Float],
            Op::Allocate(_) | Op::NewArray => vec![Value; inst.args.len()],
            Op::Load(_) => vec![base],
            Op::Store { field, .. } => vec![base, field.repr()],
            Op::LoadElement | Op::LoadByte => vec![Value, Int],
            Op::StoreElement { .. } => vec![Value, Int, Value],
            Op::StoreByte => vec![Value, Int, Int],
            Op::Call(_)
            | Op::VirtualCell(_)
            | Op::VirtualArray
            | Op::VirtualInteger(_)
            | Op::VirtualUnsigned
            | Op::VirtualSelect => (0..inst.args.len()).filter_map(actual).collect(),
        }
    }

    fn reprs(&self, values: &[ValueId], wanted: &[Repr]) -> Result<(), String> {
        let actual: Vec<_> = values.iter().map(|&value| self.function[value].repr).collect();
        ensure(actual == wanted, || format!("wants {wanted:?}, has {actual:?}"))
    }

    fn state(&self, state: StateId, place: Place) -> Result<(), String> {
        let mut result = Ok(());
        self.function.visit_exit_values(state, |value| {
            if let Err(why) = self.used(value, place) {
                result = Err(format!("in {state}, {why}"));
            }
        });
        result
    }

    fn used(&self, value: ValueId, at: Place) -> Result<(), String> {
        if self.places[value.index()].is_none() && self.function[value].op.is_constant() {
            return Ok(());
        }
        let definition = self.places[value.index()].ok_or_else(|| format!("{value} is in no reachable block"))?;
        let dominates = if definition.block == at.block {
            definition.index < at.index
        } else {
            self.dominators.dominates(definition.block, at.block)
        };
        ensure(dominates, || format!("{value} does not dominate its use"))?;
        ensure(self.function[value].op.has_result(), || format!("{value} has no result"))
    }
}
