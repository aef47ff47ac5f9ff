//! Guards what enters a loop, when the loop itself keeps a parameter's type and tests it on every turn.

use super::tables::Table;
use super::unit::Unit;
use super::web::Web;
use crate::ir::{BlockId, Loops, Op, Repr, Speculation, Type, ValueId};
use smallvec::SmallVec;

/// Answers whether it added a guard.
pub fn run(unit: &mut Unit) -> bool {
    let known = unit.insts.len();
    let cfg = unit.cfg();
    let loops = Loops::new(unit, &cfg);
    let homes = unit.homes(&cfg);
    let mut tests = Table::<SmallVec<(Op, BlockId), 1>>::default();
    for &block in cfg.order().iter().filter(|&&block| !unit[block].cold) {
        let guards = unit[block]
            .insts
            .iter()
            .map(|&value| &unit[value])
            .filter(|inst| matches!(inst.op, Op::Guard(_) | Op::GuardUnsigned));
        let test = unit[block]
            .terminator
            .operand()
            .map(|test| &unit[test])
            .filter(|test| matches!(test.op, Op::Is(_) | Op::Truthy));
        for inst in guards.chain(test).filter(|inst| unit.source(inst.args[0]).op == Op::Param) {
            tests[unit.root(inst.args[0])].push((inst.op, block));
        }
    }
    for id in loops.ids() {
        let header = loops[id].header;
        let Some(preheader) = unit.preheader(&cfg, header) else { continue };
        let (Speculation::Cautious | Speculation::Bold, Some(state)) = unit.speculation(preheader) else { continue };
        for index in 0..unit[header].params.len() {
            if unit[unit[header].params[index]].repr != Repr::Value {
                continue;
            }
            let web = Web::new(unit, &cfg, &homes, header, index);
            let tests =
                web.params.iter().flat_map(|&(param, ..)| &tests[param]).filter(|test| loops.contains(id, test.1));
            let tests: SmallVec<_, 4> = tests.map(|test| test.0).collect();
            let entry = unit.jump_args(preheader)[index];
            let Some(guard) = choose_guard(unit, entry, &web.sources, &tests) else { continue };
            let guards = (guard == Op::GuardUnsigned).then_some(Op::Guard(Type::INTEGER)).into_iter().chain([guard]);
            let guarded = guards.fold(entry, |value, guard| {
                let guarded = unit.create(guard, &[value], Some(state));
                unit.place_last(preheader, guarded)
            });
            let boxed = (guard == Op::GuardUnsigned).then(|| unit.add_last(preheader, Op::BoxUnsigned, &[guarded]));
            unit.jump_args(preheader)[index] = boxed.unwrap_or(guarded);
        }
    }
    unit.insts.len() > known
}

fn choose_guard(unit: &Unit, entry: ValueId, sources: &[ValueId], tests: &[Op]) -> Option<Op> {
    let ty = unit[entry].ty;
    // A loop that asks what it has may well start with `nil`.
    if tests.iter().any(|test| matches!(test, Op::Is(_) | Op::Truthy)) || (ty != Type::ANY && ty.overlaps(Type::FALSY))
    {
        return None;
    }
    let is_kept = |&&test: &&Op| match test {
        Op::Guard(wanted) => {
            ty.overlaps(wanted)
                && !ty.is_subtype_of(wanted)
                && sources.iter().all(|&source| unit[source].ty.is_subtype_of(wanted))
        }
        _ => {
            ty.overlaps(Type::INTEGER)
                && !is_unsigned(unit, entry)
                && sources.iter().all(|&source| is_unsigned(unit, source))
        }
    };
    tests.iter().filter(is_kept).max_by_key(|&&test| test == Op::GuardUnsigned).copied()
}

/// Whether it is plainly an Integer in `0...2**64`.
pub fn is_unsigned(unit: &Unit, value: ValueId) -> bool {
    let inst = unit.source(value);
    match inst.op {
        Op::Const { bits, ty } => ty == Type::FIXNUM && bits as i64 >= 0,
        Op::BoxInt => super::bits::significant_bits(unit, inst.args[0]) < 64,
        op => op == Op::BoxUnsigned,
    }
}
