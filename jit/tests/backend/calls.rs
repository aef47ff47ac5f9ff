//! Calls to helpers and to other units.

use crate::machine::{Machine, Vm, address, parse, word};
use rutile_jit::abi::{Address, ExitCause, link};
use rutile_jit::ir::{Call, CallTarget, Function, Op};
use rutile_jit::layout::{WORD, tag};
use std::cell::Cell;

/// Parses, and then fills in what the text form leaves out of each call.
pub fn with_calls(text: &str, complete: impl Fn(&mut Call)) -> Function {
    let mut function = parse(text);
    for inst in &mut function.insts {
        if let Op::Call(call) = &mut inst.op {
            complete(call);
        }
    }
    function
}

fn helper(function: *const ()) -> CallTarget {
    CallTarget::Helper(Address(function.expose_provenance() as u64))
}

pub const FIBONACCI: &str = "
    b0(caller: int, n: Any):
      s0 = state[f0 pc0] n
      poll @s0
      g = guard[Fixnum] n @s0
      i = unbox_int g
      small = less i, 2
      branch small, b1, b2
    b1:
      return g
    b2:
      s1 = state[f0 pc1] i
      j = sub i, 1
      a = box_int j
      x = call[fib any Any invalidates] a @s1
      s2 = state[f0 pc2] i, x
      k = sub i, 2
      b = box_int k
      y = call[fib any Any invalidates] b @s2
      s3 = state[f0 pc3] x, y
      gx = guard[Fixnum] x @s3
      gy = guard[Fixnum] y @s3
      ix = unbox_int gx
      iy = unbox_int gy
      sum = add ix, iy
      fits = guard_fixnum_range sum @s3
      r = box_int fits
      return r";

#[test]
fn recursion_through_an_entry_cell() {
    let (mut machine, cell) = (Machine::new(), Cell::new(0));
    let unit = machine.install(&with_calls(FIBONACCI, |call| call.target = CallTarget::Entry(address(&cell))));
    cell.set(unit.entry.0);
    assert_eq!(machine.run(&unit, &[0, tag::fixnum(20)]), Ok(tag::fixnum(6765)));
}

#[test]
fn operands_of_every_representation_with_some_on_the_stack() {
    extern "C" fn mix(
        a: i64,
        x: f64,
        yes: bool,
        b: i64,
        c: i64,
        d: i64,
        e: i64,
        f: i64,
        g: i64,
        rest: &[u64; 2],
    ) -> f64 {
        x * (a + b + c + d + e + f + g + i64::from(yes) + (rest[0] * rest[1]) as i64) as f64
    }
    extern "C" fn is_large(x: f64) -> bool {
        x > 100.0
    }
    let text = "b0(n: int):\n c = less n, 9\n cell = allocate[Storage:0] #nil
        x = call[mix leaf float] n, 0.5, c, 2, 3, 4, 5, 6, 7, n, #1\n store[volatile+8 word] cell, n
        large = call[is_large pure bool] x\n y = select large, 0.25, x\n r = box_float y\n return r";
    let mut machine = Machine::new();
    let unit = machine.install(&with_calls(text, |call| match call.name {
        "mix" => (call.target, call.buffered) = (helper(mix as _), Some(2)),
        _ => call.target = helper(is_large as _),
    }));
    assert_eq!(machine.run(&unit, &[1]), Ok(machine.vm.float(16.0)));
    assert_eq!(machine.run(&unit, &[50]), Ok(machine.vm.float(0.25)));
}

#[test]
fn a_helper_with_a_site_sees_the_link() {
    extern "C" fn inspect(vm: &Vm) -> u64 {
        [link::PARENT, link::SITE, link::SPARE].iter().map(|field| word(vm.current_link.get(), field / WORD)).sum()
    }
    let text = "b0(caller: int, vm: int):\n l = link\n store[volatile+16 word] l, 3
        r = call[inspect any Any] vm\n return r";
    let mut machine = Machine::new();
    let unit =
        machine.install(&with_calls(text, |call| (call.target, call.site) = (helper(inspect as _), Some(Address(20)))));
    assert_eq!(machine.run(&unit, &[100, address(&*machine.vm).0]), Ok(123));
}

#[test]
fn failures() {
    extern "C" fn echo(value: u64) -> u64 {
        value
    }
    let (guard, raised) = (Err((ExitCause::Guard, None)), Err((ExitCause::Call, Some(0))));
    let invalidated = Err((ExitCause::Call, Some(tag::NIL)));
    let mut machine = Machine::new();
    for (failure, on_zero, when_invalid) in
        [("declines", guard, Ok(tag::NIL)), ("raises", raised, Ok(tag::NIL)), ("invalidates", raised, invalidated)]
    {
        let text = format!("b0(v: int):\n s = state[f0 pc0]\n r = call[echo any Any {failure}] v @s\n return r");
        let unit = machine.install(&with_calls(&text, |call| call.target = helper(echo as _)));
        let run = |value| machine.run(&unit, &[value]).map_err(|exit| (exit.cause, exit.result));
        machine.vm.valid.set(u64::MAX);
        assert_eq!((run(tag::NIL), run(0)), (Ok(tag::NIL), on_zero));
        machine.vm.valid.set(0);
        assert_eq!(run(tag::NIL), when_invalid);
    }
}
