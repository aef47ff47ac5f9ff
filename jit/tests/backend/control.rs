//! Branches, switches, loops and polls.

use crate::machine::{Held, Machine, parse};
use rutile_jit::abi::{Address, ExitCause};
use rutile_jit::ir::Op;
use rutile_jit::layout::tag;
use std::fmt::Write;

#[test]
fn switches_dense_and_sparse() {
    let mut machine = Machine::new();
    for keys in [&[][..], &[5], &[-1, 0, 1], &[0, 1, 2, 4, 7, 9], &[-40, -3, -2, 0, 1, 1 << 40, i64::MAX, i64::MIN]] {
        let cases: String = keys.iter().zip(0..).map(|(key, index)| format!("{key}: b1(#{index}), ")).collect();
        let unit = machine.load(&format!("b0(n: int):\n switch n, {cases}b1(#nil)\n b1(r: Any):\n return r"));
        for number in (-45..12).chain([1 << 32, (1 << 32) + 1]).chain(keys.iter().copied()) {
            let expected = keys.iter().position(|&key| key == number).map_or(tag::NIL, |at| tag::fixnum(at as i64));
            assert_eq!(machine.run(&unit, &[number as u64]), Ok(expected), "{number} in {keys:?}");
        }
    }
}

#[test]
fn unoptimised_graphs() {
    let mut machine = Machine::new();
    let unit = machine.load(
        "b0(n: int):\n unused = allocate[Object:40] #nil\n jump b1(0, 1, false, n)
         b3:\n jump b1(9, 9, true, 9)
         b1(a: int, b: int, odd: bool, dead: int):\n even = not odd\n sum = add a, b\n more = less b, n
           branch more, b1(b, sum, even, dead), b2(odd)
         b2(flag: bool):\n branch true, b4, b5
         b4:\n negative = sub 0, b\n x = select flag, negative, b\n r = box_int x\n return r
         b5:\n unreachable",
    );
    assert_eq!(machine.run(&unit, &[50]), Ok(tag::fixnum(-55)));
    assert_eq!(machine.run(&unit, &[60]), Ok(tag::fixnum(89)));
}

/// More integers and floats than there are registers stay live across a poll and an allocation.
#[test]
fn slow_paths_preserve_every_register() {
    const COUNT: i64 = 40;
    let mut text = "b0(n: int):\n s = state[f0 pc3] n\n".to_owned();
    (0..COUNT).for_each(|k| writeln!(text, "i{k} = add n, {k}\n f{k} = int_to_float i{k}").unwrap());
    text += "poll @s\n r = allocate[Storage:0] #nil\n t0 = add 0, 0\n";
    for k in 0..COUNT {
        writeln!(text, "g{k} = float_to_int f{k} @s\n p{k} = mul g{k}, i{k}\n t{} = add t{k}, p{k}", k + 1).unwrap();
    }
    let mut function = parse(&format!("{text} x = box_int t{COUNT}\n store[slot+8] r, x\n return x"));
    let poll = function.insts.iter_mut().find(|inst| matches!(inst.op, Op::Poll { .. })).unwrap();
    poll.op = Op::Poll { site: Address(0x1234_5678_9abc) };

    let mut machine = Machine::new();
    let unit = machine.install(&function);
    let expected = Ok(tag::fixnum((0..COUNT).map(|k| (k + 5) * (k + 5)).sum()));
    machine.vm.stack_limit.set(u64::MAX);
    assert_eq!(machine.run(&unit, &[5]), expected);
    assert_eq!(machine.vm.polled_sites.take(), [0x1234_5678_9abc]);

    machine.vm.poll_answer.set(1);
    let exit = machine.run(&unit, &[5]).unwrap_err();
    assert_eq!((exit.cause, exit.frames), (ExitCause::Poll, vec![(3, vec![Held::Int(5)])]));
    machine.vm.stack_limit.set(0);
    assert_eq!(machine.run(&unit, &[5]), expected);
}

#[test]
fn another_thread_stops_an_empty_loop() {
    let mut machine = Machine::new();
    let unit = machine.load("b0(n: int):\n jump b1\n b1:\n s = state[f0 pc0]\n poll @s\n jump b1");
    machine.vm.poll_answer.set(1);
    // SAFETY: the word outlives the scope, and only generated code reads it meanwhile.
    let limit = unsafe { std::sync::atomic::AtomicU64::from_ptr(machine.vm.stack_limit.as_ptr()) };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            limit.store(u64::MAX, std::sync::atomic::Ordering::Relaxed);
        });
        assert_eq!(machine.run(&unit, &[]).unwrap_err().cause, ExitCause::Poll);
    });
}
