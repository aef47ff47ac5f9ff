//! Rutile: Ruby 4.0 with an optimising JIT. `docs/architecture.md` is the map.

pub mod iseq;
pub mod object;
