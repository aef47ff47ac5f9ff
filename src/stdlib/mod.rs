//! Libraries inside the binary, which `require` finds.

mod digest;
mod escape;
mod json;
mod stringio;
