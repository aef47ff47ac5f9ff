//! Libraries inside the binary, which `require` finds.

mod json;
mod stringio;
