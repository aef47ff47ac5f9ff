//! Rutile's optimising compiler: an SSA IR with frame states, its passes, and a Cranelift back end.
//!
//! This crate never reads the Ruby heap and does not depend on the runtime, so it can run on any thread. It is the
//! one home of tags and field offsets ([`layout`]); the runtime asserts its own structs against them.

pub mod abi;
mod backend;
pub mod ir;
pub mod layout;
pub mod passes;

pub use backend::{Code, CodeMemory, Compiled, Compiler, Error, Line, Listing, Note, Options, Target};
