//! The IR: a graph of blocks in SSA form, with block parameters and chained frame states.

mod field;
mod function;
mod op;
mod types;

pub use field::{Field, Region, Stability, Width};
pub use function::{Block, BlockId, Edge, FrameId, FrameState, Function, Inst, Pc, StateId, Terminator, ValueId};
pub use op::{Call, CallTarget, Comparison, Effects, Failure, FloatOp, FloatUnary, IntOp, IntUnary, IntegerOp, Op};
pub use types::{Repr, Type};
