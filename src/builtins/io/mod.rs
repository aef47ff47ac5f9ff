//! IO, File, Dir and ARGF, and Kernel's methods for input and output.

mod globals;
mod stream;
mod system;
mod write;

pub use globals::flush_standard_output;

crate::core_source!("io.rb");
