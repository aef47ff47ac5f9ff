//! The objects of the Ruby heap, and the tables that describe them.

pub mod encoding;
mod symbol;

pub use encoding::Encoding;
pub use symbol::{STATIC_SYMBOLS, Symbol, Symbols};
