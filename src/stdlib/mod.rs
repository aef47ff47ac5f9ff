//! Libraries inside the binary, which `require` finds.

mod bigdecimal;
mod console;
mod coverage;
mod date;
mod digest;
mod escape;
mod json;
mod objspace;
mod pty;
mod socket;
mod stringio;
mod syntax;
mod yaml;
mod zlib;
