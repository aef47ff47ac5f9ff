//! Dumps for both CPUs, which also show what the code leaves out.

use crate::calls::{FIBONACCI, with_calls};
use crate::machine::{Machine, parse};
use rutile_jit::ir::{Function, Op};
use rutile_jit::{Compiled, Options, Target};

fn dumps(function: &Function) -> [Compiled; 2] {
    [Target::X86_64, Target::Aarch64].map(|target| {
        let mut machine = Machine::for_target(target);
        machine.options = Options { dump_asm: true, dump_clif: true, ..Options::default() };
        machine.compile(function)
    })
}

#[test]
fn callees_and_exits_have_names() {
    for compiled in dumps(&with_calls(FIBONACCI, |_| {})) {
        let listing = compiled.asm.unwrap();
        let asm = listing.to_string();
        for part in ["; fib\n", " poll\n", "; exit\n", "exit0:\n", " exit4\n", ".L0:\n"] {
            assert!(asm.contains(part), "no {part:?} in\n{asm}");
        }
        assert!(compiled.clif.unwrap().contains("brif"));
        let mut checks = listing.lines.iter().filter_map(|line| Some((line.note.place?.1.0, line.note.check?)));
        assert!(checks.any(|check| check == (3, (Op::GuardFixnumRange, 4))));
        assert!(listing.lines.iter().any(|line| line.constant.is_some_and(|word| word > u64::from(u32::MAX))));
    }
}

#[test]
fn constant_divisors_and_dead_values_cost_no_division() {
    let text = "b0(a: int, b: int):\n dead = floor_div a, b\n q = floor_div a, 10\n m = floor_mod q, -7
        r = box_int m\n return r";
    for compiled in dumps(&parse(text)) {
        assert!(!compiled.asm.unwrap().to_string().contains("div"));
    }
}

#[test]
fn class_and_shape_take_one_load() {
    let text = "b0(v: Any):\n s = state[f0 pc0]\n g = guard[Object:40] v @s\n h = guard_shape[3] g @s\n return h";
    let [compiled, _] = dumps(&parse(text));
    let clif = compiled.clif.unwrap();
    assert_eq!(clif.lines().filter(|line| line.contains("load") && line.contains(" v0")).count(), 1, "{clif}");
}

#[test]
fn a_dense_switch_is_a_table() {
    let text = "b0(n: int):\n switch n, 0: b1(#5), 1: b1(#6), 3: b1(#7), 4: b1(#9), b1(#nil)\n b1(r: Any):\n return r";
    for compiled in dumps(&parse(text)) {
        assert!(compiled.clif.unwrap().contains("br_table"));
        let asm = compiled.asm.unwrap().to_string();
        assert!(asm.matches(".case .L").count() >= 5 && asm.contains("ret"), "{asm}");
    }
}
