//! The core classes, a folder each: Rust primitives beside Ruby methods.

pub mod array;
pub mod binding;
pub mod comparable;
pub mod encoding;
pub mod enumerable;
mod enumerator;
pub mod exception;
pub mod format;
pub mod gc;
pub mod hash;
pub mod io;
mod iseq;
pub mod kernel;
mod language;
pub mod load;
mod marshal;
pub mod module;
pub mod numeric;
mod pack;
mod pathname;
mod primitives;
pub mod proc;
pub mod process;
pub mod program;
pub mod random;
pub mod range;
pub mod regexp;
mod set;
pub mod string;
pub mod structure;
pub mod symbol;
pub mod thread;
pub mod time;
mod trace_point;

/// What nearly every file of built-ins needs.
#[allow(unused_imports)]
pub(crate) mod prelude {
    pub(crate) use crate::heap::{ClassId, Gc, Kind, Managed, Trace, Tracer, Value};
    pub(crate) use crate::object::{
        Array, Bignum, Class, CodeRange, Encoding, Handle, Hash, Heap, Object, Range, Str, Symbol, Unpacked, ValueVec,
    };
    pub(crate) use crate::sym;
    pub(crate) use crate::vm::builtin::{Block, FromValue, IntoValue, Keywords, Opt, Rest};
    pub(crate) use crate::vm::{Args, Error, Proc, Result, Vm};
    pub(crate) use rutile_macros::{allocator, initializer, method, primitive};
}
