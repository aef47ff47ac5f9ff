//! Loop counters: parameters that every turn raises by a constant.

use super::bits::significant_bits;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Comparison, IntOp, Loops, Op, Speculation, ValueId};

pub struct Counter {
    /// Its position among the parameters of the header.
    pub index: usize,
    pub starts_natural: bool,
}

impl Counter {
    pub fn of(unit: &Unit, cfg: &Cfg, header: BlockId, value: ValueId) -> Option<Self> {
        let counter = unit.root(value);
        let index = unit[header].params.iter().position(|&param| param == counter)?;
        let mut inputs = unit.inputs(cfg, header, index);
        let start = inputs.next()?;
        let rises = |input| {
            let step = unit.source(input);
            step.op == Op::Int(IntOp::Add)
                && unit.root(step.args[0]) == counter
                && unit.as_int(step.args[1]).is_some_and(|by| by > 0)
        };
        let starts_natural = unit[start].op == Op::GuardIndex || significant_bits(unit, start) < 64;
        inputs.all(rises).then_some(Self { index, starts_natural })
    }
}

/// Guards that a counter starts at zero or more, where that is all that its bounds checks still lack. So it is in a
/// loop that is entered while it runs.
pub fn run(unit: &mut Unit) {
    let cfg = unit.cfg();
    let loops = Loops::new(unit, &cfg);
    for id in loops.ids() {
        let header = loops[id].header;
        let Some(preheader) = unit.preheader(&cfg, header) else { continue };
        let (Speculation::Bold, state) = unit.speculation(preheader) else { continue };
        let Some(test) = unit[header].terminator.operand().map(|test| &unit[test]) else { continue };
        let is_its_check = |&value: &ValueId| {
            let roots = |args: &[ValueId]| [0, 1].map(|index| unit.root(args[index]));
            unit[value].op == Op::GuardIndex && roots(&unit[value].args) == roots(&test.args)
        };
        if test.op == Op::IntCompare(Comparison::Less)
            && let Some(Counter { index, starts_natural: false }) = Counter::of(unit, &cfg, header, test.args[0])
            && loops[id].blocks.iter().flat_map(|&block| &unit[block].insts).any(is_its_check)
        {
            let operands = [unit.jump_args(preheader)[index], unit.int(1 << u32::BITS)];
            let guard = unit.create(Op::GuardIndex, &operands, state);
            unit.jump_args(preheader)[index] = unit.place_last(preheader, guard);
        }
    }
}
