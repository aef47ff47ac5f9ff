//! IO, File, Dir and ARGF, and Kernel's methods for input and output.

mod control;
mod dir;
mod file;
mod glob;
mod globals;
mod path;
mod stat;
mod stream;
pub mod system;
mod wildcard;
mod write;

pub use globals::flush_standard_output;
pub use path::Path;

crate::core_source!("io.rb");
crate::core_source!("file.rb");
crate::core_source!("dir.rb");
