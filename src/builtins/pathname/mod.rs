//! Pathname, which is loaded when a program first names it.

crate::core_source!("constructor.rb");
crate::core_library!("pathname", "names.rb");
crate::core_library!("pathname", "files.rb");
