//! Random programs must do the same after the optimiser as before it.
//!
//! `PROGRAMS=100000` tries more of them, and `SEED=n` shows one.

use crate::evaluator::{Run, evaluate};
use crate::generator::{Random, program};
use rutile_jit::ir::{Function, verify};
use rutile_jit::passes::{optimize, optimize_observed};
use std::panic::{AssertUnwindSafe, catch_unwind};

const WORLDS: usize = 3;

fn assert_same(before: &Run, after: &Run) {
    // Fewer places may exit, and a hoisted guard exits where its loop is entered.
    let mut known = before.checkpoints.iter().chain([&before.outcome]).peekable();
    for checkpoint in after.checkpoints.iter().chain([&after.outcome]) {
        while known.next_if(|&known| known != checkpoint).is_some() {}
        if known.peek().is_none() {
            return assert!(before.overflowed, "a state that never was: {checkpoint}");
        }
    }
    assert!(
        after.left_by_hoisted_guard || before.overflowed || before.outcome == after.outcome,
        "{}\nbecame {}",
        before.outcome,
        after.outcome
    );
}

/// Answers how many of its runs returned.
fn check(seed: u64, after_each_pass: bool) -> usize {
    let mut random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut function = program(&mut random);
    verify(&function).unwrap();
    let runs = [0; WORLDS].map(|_| random.world()).map(|world| (evaluate(&function, world.clone()), world));
    let compare = |function: &Function| {
        verify(function).unwrap();
        runs.iter().for_each(|(before, world)| assert_same(before, &evaluate(function, world.clone())));
    };
    if after_each_pass {
        println!("{function}");
        optimize_observed(&mut function, |pass, function| {
            println!("after {pass:?}:\n{function}");
            compare(function);
        });
    } else {
        optimize(&mut function);
    }
    compare(&function);
    runs.iter().filter(|(run, _)| !run.outcome.starts_with('[')).count()
}

#[test]
fn optimised_programs_behave_the_same() {
    let setting = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    if let Some(seed) = setting("SEED") {
        check(seed, true);
        return;
    }
    let programs = setting("PROGRAMS").unwrap_or(400);
    let attempt =
        |seed| catch_unwind(AssertUnwindSafe(|| check(seed, false))).unwrap_or_else(|_| panic!("SEED={seed} fails"));
    let returns: usize = (0..programs).map(attempt).sum();
    assert!(returns > programs as usize, "only {returns} runs got to the end");
}
