//! Values, the allocator and the collector.
//!
//! The rules that everything above relies on:
//!
//! 1. Cells never move, and allocation never collects: it asks for a collection at the next safepoint. Safepoints need
//!    `&mut Vm`, so nothing borrowed from `&Heap` can see one.
//! 2. Native stacks and registers are scanned conservatively, so a value in a Rust local is a root. One in a `Vec` or
//!    `Box` is not.
//! 3. A cell that survives a collection is old, and a minor collection does not look into it again unless the write
//!    barrier has remembered it. Every store of a pointer into a cell goes through [`Space::write_barrier`].

mod alarm;
mod block;
mod cell;
mod census;
mod collect;
mod malloc;
mod managed;
mod shortage;
mod space;
mod trace;
mod value;
mod verify;

pub use alarm::{Alarm, Request};
pub use cell::{Cell, HAS_SIDE_IVARS, Sequence};
pub use census::Census;
pub use collect::{Collection, Roots};
pub use malloc::Allocator;
pub use managed::{Gc, Managed};
pub use rutile_jit::layout::{ClassId, Header, Kind, ShapeId, flag};
pub use shortage::{NO_MEMORY, OutOfMemory, SURE_SIZE, out_of_memory};
pub use space::Space;
pub use trace::{HASH_DEFAULT, Liveness, Trace, Tracer};
pub use value::Value;
