//! Rutile: Ruby 4.0 with an optimising JIT. `docs/architecture.md` is the map.

mod builtins;
pub mod cli;
mod compile;
pub mod embed;
mod heap;
mod iseq;
mod json_text;
mod object;
mod regexp;
mod stdlib;
mod syntax;
mod tier;
mod vm;
pub use heap::Allocator;
