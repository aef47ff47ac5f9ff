//! Tests of the optimiser: snapshots of single passes, and random programs run before and after all of them.

mod differential;
mod evaluator;
mod generator;
mod snapshots;
mod world;
