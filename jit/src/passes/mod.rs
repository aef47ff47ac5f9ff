//! The optimiser: its passes, and the order in which they run.

mod bits;
mod blocks;
mod dead_code;
mod defer;
mod duplicate;
mod escape;
mod fold;
mod hoist;
mod memory;
mod params;
mod polls;
mod ranges;
mod select;
mod simplify;
mod sink;
mod speculate;
mod states;
mod tables;
mod thread;
mod unbox;
mod unit;
mod web;

use crate::ir::{Function, verify};
use unit::Unit;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pass {
    Params,
    Simplify,
    DeadCode,
    Blocks,
    Thread,
    Escape,
    Loads,
    Hoist,
    Speculate,
    Unbox,
    Ranges,
    Select,
    Polls,
    Stores,
    Defer,
    Sink,
}

impl Pass {
    pub const ALL: [Self; 16] = [
        Self::Params,
        Self::Simplify,
        Self::DeadCode,
        Self::Blocks,
        Self::Thread,
        Self::Escape,
        Self::Loads,
        Self::Hoist,
        Self::Speculate,
        Self::Unbox,
        Self::Ranges,
        Self::Select,
        Self::Polls,
        Self::Stores,
        Self::Defer,
        Self::Sink,
    ];

    /// Answers whether another round may pay, for the passes that are repeated.
    fn run(self, unit: &mut Unit) -> bool {
        match self {
            Self::Thread => return thread::run(unit),
            Self::Escape => return escape::run(unit),
            Self::Params => params::run(unit),
            Self::Simplify => simplify::run(unit),
            Self::DeadCode => dead_code::run(unit),
            Self::Blocks => blocks::run(unit),
            Self::Loads => memory::loads::run(unit),
            Self::Hoist => hoist::run(unit),
            Self::Speculate => speculate::run(unit),
            Self::Unbox => unbox::run(unit),
            Self::Ranges => ranges::run(unit),
            Self::Select => select::run(unit),
            Self::Polls => polls::run(unit),
            Self::Stores => memory::stores::run(unit),
            Self::Defer => defer::run(unit),
            Self::Sink => sink::run(unit),
        }
        false
    }
}

/// Renumbers blocks, values and states; frame ids and program counters stay.
pub fn optimize(function: &mut Function) {
    optimize_observed(function, |_, _| {});
}

/// Shows the function to `observe` after each pass.
pub fn optimize_observed(function: &mut Function, observe: impl FnMut(Pass, &Function)) {
    let mut pipeline = Pipeline { unit: Unit::new(function), observe };
    pipeline.optimize();
    pipeline.unit.finish();
}

/// Runs only these passes, and verifies the function after each.
pub fn run_passes(function: &mut Function, passes: &[Pass]) -> Result<(), String> {
    let mut unit = Unit::new(function);
    for pass in passes {
        pass.run(&mut unit);
        verify(&unit).map_err(|why| format!("after {pass:?}: {why}"))?;
    }
    unit.finish();
    Ok(())
}

const MAX_ROUNDS: usize = 3;

struct Pipeline<'a, Observer> {
    unit: Unit<'a>,
    observe: Observer,
}

impl<Observer: FnMut(Pass, &Function)> Pipeline<'_, Observer> {
    fn optimize(&mut self) {
        self.clean();
        self.repeat(Pass::Thread);
        self.repeat(Pass::Escape);
        self.run(Pass::Loads);
        self.clean();
        self.repeat(Pass::Thread);
        if self.has_loops() {
            self.run(Pass::Hoist);
            self.run(Pass::Loads);
            self.clean();
            self.run(Pass::Speculate);
            self.run(Pass::Params);
        }
        self.run(Pass::Unbox);
        self.clean();
        if self.has_loops() {
            self.run(Pass::Hoist);
        }
        self.run(Pass::Ranges);
        self.clean();
        for pass in [Pass::Select, Pass::Polls, Pass::Stores, Pass::Defer, Pass::Sink, Pass::Blocks] {
            self.run(pass);
        }
    }

    fn run(&mut self, pass: Pass) -> bool {
        let may_pay_again = pass.run(&mut self.unit);
        (self.observe)(pass, &self.unit);
        may_pay_again
    }

    fn repeat(&mut self, pass: Pass) {
        for _ in 0..MAX_ROUNDS {
            if !self.run(pass) {
                break;
            }
            self.clean();
        }
    }

    /// What every other pass relies on before it, and leaves work for.
    fn clean(&mut self) {
        for _ in 0..MAX_ROUNDS {
            self.run(Pass::Params);
            let tests = self.count_tests();
            self.run(Pass::Simplify);
            self.run(Pass::DeadCode);
            let has_folded_branches = self.count_tests() < tests;
            self.run(Pass::Blocks);
            if !has_folded_branches {
                break;
            }
        }
        self.unit.collect_garbage();
    }

    fn count_tests(&self) -> usize {
        self.unit.blocks.iter().filter(|block| block.terminator.edges().nth(1).is_some()).count()
    }

    fn has_loops(&mut self) -> bool {
        let cfg = self.unit.cfg();
        cfg.order().iter().any(|&block| cfg.is_loop_header(block))
    }
}
