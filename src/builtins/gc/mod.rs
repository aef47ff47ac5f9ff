//! GC and ObjectSpace: what Ruby code sees of the collector.

mod census;
mod control;
pub mod finalizers;
mod weak_key_map;
mod weak_map;

crate::core_source!("gc.rb");
crate::core_source!("object_space.rb");
