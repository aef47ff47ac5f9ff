//! Rutile: Ruby 4.0 with an optimising JIT. `docs/architecture.md` is the map.

pub mod builtins;
pub mod cli;
pub mod compile;
pub mod embed;
pub mod heap;
pub mod iseq;
mod json_text;
pub mod object;
pub mod regexp;
mod stdlib;
pub mod syntax;
pub mod tier;
pub mod vm;
pub use heap::Allocator;
