//! IO, File, Dir and ARGF, and Kernel's methods for input and output.

mod arguments;
mod control;
mod dir;
mod file;
mod glob;
mod globals;
mod lines;
mod memory;
mod path;
mod read;
mod stat;
mod stream;
pub mod system;
mod wildcard;
mod write;

pub use globals::flush_all;
pub use path::Path;

crate::core_source!("io.rb");
crate::core_source!("open.rb");
crate::core_source!("arguments.rb");
crate::core_source!("file.rb");
crate::core_source!("dir.rb");
crate::core_library!("fcntl", "fcntl.rb");
crate::core_library!("io/nonblock", "nonblock.rb");
crate::core_library!("io/wait", "wait.rb");
crate::core_library!("rutile/io_buffer", "buffer.rb");
