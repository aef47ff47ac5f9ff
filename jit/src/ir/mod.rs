//! The IR: a graph of blocks in SSA form, with block parameters and chained frame states.

mod cfg;
mod compact;
mod dominators;
mod exit;
mod field;
mod function;
mod loops;
mod op;
mod properties;
mod text;
mod types;
mod verify;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use field::{Field, Region, Stability, Width};
pub use function::{Block, BlockId, Edge, FrameId, FrameState, Function, Inst, Pc, StateId, Terminator, ValueId};
pub use loops::{Loop, LoopId, Loops};
pub use op::{
    Call, CallTarget, Comparison, Effects, Failure, FloatOp, FloatUnary, IntOp, IntUnary, IntegerOp, Op, Speculation,
};
pub use types::{Repr, Type};
pub use verify::verify;
