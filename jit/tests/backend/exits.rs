//! What exits hand to the runtime.

use crate::machine::{Held, Machine, Random};
use rutile_jit::abi::{ExitCause, Location};
use rutile_jit::layout::{ClassId, Header, Kind, flag, tag};
use std::fmt::Write;

#[test]
fn values_of_every_representation_in_a_chain_of_frames() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(v: Any, n: int):\n f = int_to_float n\n c = less n, 0\n u = virtual_unsigned n\n w = refine[Nil] v
         outer = state[f0 pc4] v, _, #3, w\n inner = state[f1 pc9] n, f, c, u, 1.5 @outer\n exit @inner",
    );
    let exit = machine.run(&unit, &[tag::NIL, -2i64 as u64]).unwrap_err();
    let outer = vec![Held::Value(tag::NIL), Held::Other(Location::Dead), Held::Value(7), Held::Value(tag::NIL)];
    let inner =
        vec![Held::Int(-2), Held::Float(-2.0), Held::Bool(true), Held::Unsigned(u64::MAX - 1), Held::Float(1.5)];
    assert_eq!((exit.cause, exit.frames), (ExitCause::Guard, vec![(4, outer), (9, inner)]));
}

#[test]
fn causes() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(v: Heap, n: int):\n s = state[f0 pc0]\n t = state[f0 pc1]\n a = guard_flags_clear[2] v @s
         b = guard_flags_clear[4] v @t\n i = guard_index n, 9 @s\n j = guard_index n, 5 @t\n loop_entry[speculate] @t
         jump b1\n b1:\n again = less n, 0\n branch again, b1, b2\n b2:\n return v",
    );
    let cause = |flags, number| {
        let object = machine.vm.cell(Header::new(Kind::Object, ClassId(40)).with_flags(flags), &[]);
        machine.run(&unit, &[object, number]).unwrap_err().cause
    };
    let causes = [cause(flag::FROZEN, 0), cause(flag::SHARED, 0), cause(0, 9), cause(0, 5)];
    assert_eq!(causes, [ExitCause::Flags, ExitCause::Hoisted, ExitCause::Guard, ExitCause::Hoisted]);
}

/// Exits share their stores, so each of many overlapping states must still get its own values.
#[test]
fn random_overlapping_states_under_stress() {
    const GUARDS: usize = 40;
    let (mut machine, mut random) = (Machine::new(), Random(7));
    machine.options.stress = true;
    for _ in 0..5 {
        let (mut text, mut states) = ("b0(n: int):\n".to_owned(), Vec::new());
        let mut locals = vec![0; 1 + random.below(20)];
        for guard in 0..GUARDS {
            let changed = random.below(locals.len());
            locals[changed] = guard;
            let live: Vec<_> = locals.iter().copied().filter(|_| random.below(8) > 0).collect();
            let names: Vec<_> = live.iter().map(|value| format!("v{value}")).collect();
            writeln!(text, "v{guard} = add n, {guard}\n s{guard} = state[f0 pc{guard}] {}", names.join(", ")).unwrap();
            writeln!(text, "g{guard} = guard_fixnum_range v{guard} @s{guard}").unwrap();
            states.push(live);
        }
        let unit = machine.load(&(text + "return #nil"));
        for (guard, live) in (0..).zip(states) {
            machine.vm.stress_countdown.set(i64::from(guard) + 1);
            let values = live.iter().map(|&value| Held::Int(100 + value as i64)).collect();
            assert_eq!(machine.run(&unit, &[100]).unwrap_err().frames, [(guard, values)]);
        }
        assert_eq!(machine.run(&unit, &[100]), Ok(tag::NIL));
    }
}
