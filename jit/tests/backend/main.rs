//! Runs generated code against a mock runtime.

mod arithmetic;
mod calls;
mod control;
mod exits;
mod heap;
mod listings;
mod machine;
mod memory;
mod types;
