//! The optimiser: its passes, and the order in which they run.

mod bits;
mod blocks;
mod counters;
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
    Counters,
    Ranges,
    Select,
    Polls,
    Stores,
    Defer,
    Sink,
}

impl Pass {
    pub const ALL: [Self; 17] = [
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
        Self::Counters,
        Self::Ranges,
        Self::Select,
        Self::Polls,
        Self::Stores,
        Self::Defer,
        Self::Sink,
    ];

    fn run(self, unit: &mut Unit) -> Progress {
        match self {
            Self::Simplify => return simplify::run(unit).into(),
            Self::Thread => return if thread::run(unit) { Progress::Unfinished } else { Progress::None },
            Self::Escape => return escape::run(unit),
            Self::Loads => return memory::loads::run(unit).into(),
            Self::Hoist => return hoist::run(unit).into(),
            Self::Speculate => return speculate::run(unit).into(),
            Self::Unbox => return unbox::run(unit).into(),
            Self::Ranges => return ranges::run(unit).into(),
            Self::Params => params::run(unit),
            Self::DeadCode => dead_code::run(unit),
            Self::Blocks => blocks::run(unit),
            Self::Counters => counters::run(unit),
            Self::Select => select::run(unit),
            Self::Polls => polls::run(unit),
            Self::Stores => memory::stores::run(unit),
            Self::Defer => defer::run(unit),
            Self::Sink => sink::run(unit),
        }
        Progress::None
    }
}

/// What a pass leaves to be done. Compile time goes mostly on cleaning up, so that is done only on request.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    None,
    /// There is something to simplify.
    Some,
    /// After that, the pass may find more.
    Unfinished,
}

impl From<bool> for Progress {
    fn from(has_changed: bool) -> Self {
        if has_changed { Self::Some } else { Self::None }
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
        self.unit.collect_garbage();
        self.repeat(Pass::Thread);
        self.repeat(Pass::Escape);
        self.unit.collect_garbage();
        if self.changes(Pass::Loads) {
            self.clean();
        } else {
            self.run(Pass::DeadCode);
        }
        self.repeat(Pass::Thread);

        if self.changes(Pass::Hoist) {
            self.run(Pass::Loads);
            self.clean();
        }
        let has_speculated = self.changes(Pass::Speculate);
        if has_speculated {
            self.run(Pass::Params);
        }
        if self.changes(Pass::Unbox) || has_speculated {
            self.clean();
            self.run(Pass::Hoist);
        }
        self.run(Pass::Counters);
        if self.changes(Pass::Ranges) {
            self.clean();
        }
        for pass in [Pass::Select, Pass::Polls, Pass::Stores, Pass::Defer, Pass::Sink, Pass::Blocks] {
            self.run(pass);
        }
    }

    fn run(&mut self, pass: Pass) -> Progress {
        let progress = pass.run(&mut self.unit);
        (self.observe)(pass, &self.unit);
        progress
    }

    fn changes(&mut self, pass: Pass) -> bool {
        self.run(pass) > Progress::None
    }

    fn repeat(&mut self, pass: Pass) {
        for _ in 0..MAX_ROUNDS {
            let progress = self.run(pass);
            let has_cut_edges = progress > Progress::None && self.clean();
            if progress < Progress::Unfinished && !has_cut_edges {
                break;
            }
        }
    }

    /// What every other pass relies on. Answers whether a merge lost an edge.
    fn clean(&mut self) -> bool {
        let rounds = (0..MAX_ROUNDS).take_while(|_| {
            self.run(Pass::Params);
            self.changes(Pass::Simplify)
        });
        let has_cut_edges = rounds.count() > 0;
        self.run(Pass::DeadCode);
        self.run(Pass::Blocks);
        has_cut_edges
    }
}
