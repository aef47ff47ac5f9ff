//! GC and ObjectSpace: what Ruby code sees of the collector.

mod census;
mod control;
pub mod finalizers;
mod weak_key_map;
mod weak_map;

pub use census::{is_visible, type_name};

crate::core_source!("gc.rb");
crate::core_source!("object_space.rb");
