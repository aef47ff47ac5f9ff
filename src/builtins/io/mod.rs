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
pub mod stream;
pub mod system;
mod wildcard;
mod write;

pub use control::with_room;
pub use globals::flush_all;
pub use path::Path;

/// Gives a class the methods of `characters.rb` as its own, as CRuby has them: with no module among its ancestors.
macro_rules! character_methods {
    ($library:expr, $class:literal) => {
        crate::core_source!($library, "characters.rb", {
            concat!(
                "class ",
                $class,
                "\n",
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/builtins/io/characters.rb"))
            )
        });
    };
}
pub(crate) use character_methods;

character_methods!(None, "IO");
character_methods!(None, "IO::Arguments");
crate::core_source!("io.rb");
crate::core_source!("open.rb");
crate::core_source!("arguments.rb");
crate::core_source!("file.rb");
crate::core_source!("dir.rb");
crate::core_library!("fcntl", "fcntl.rb");
crate::core_library!("io/nonblock", "nonblock.rb");
crate::core_library!("io/wait", "wait.rb");
crate::core_library!("rutile/io_buffer", "buffer.rb");
