//! The contract between compiled code and the runtime.
//!
//! A unit is a C function of up to six words: `(caller: *Link, code, receiver, a0, a1, a2)`. It returns a value, or 0
//! when an exception waits in the VM. Code belongs to one VM, whose addresses it embeds.

use crate::ir::{FrameId, IntegerOp, Pc, Repr};
use crate::layout::Header;

/// A place in the runtime's memory, or one of its functions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Address(pub u64);

/// How many words a unit receives in registers.
pub const REGISTER_PARAMETERS: usize = 6;

/// What a compiled frame shows to backtraces and the collector: three words in its native frame.
///
/// `PARENT` holds the unit's first parameter. `SITE` is written before each call that has a site, and in the slow path
/// of a poll. The third word is the runtime's own, written through [`crate::ir::Op::Link`].
pub mod link {
    pub const PARENT: usize = 0;
    pub const SITE: usize = 8;
    pub const SPARE: usize = 16;
    pub const SIZE: usize = 24;
}

/// The addresses of one VM that generated code uses. All functions are `extern "C"`.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Runtime {
    /// The first argument of every function below.
    pub vm: Address,
    /// A word that the stack pointer must not be below. Other threads and signal handlers set it to all ones.
    pub stack_limit: Address,
    /// A word that must hold the innermost link whenever a helper with a site runs.
    pub current_link: Address,
    /// An array of [`crate::layout::Run`], by size class.
    pub runs: Address,
    /// The heap cell of `0.0`.
    pub float_zero: Address,
    /// `(vm, size_class) -> cell`: allocates when the run is spent. Never collects.
    pub allocate: Address,
    /// `(vm, cell)`: the write barrier's slow path, for a cell with the `WATCHED` flag.
    pub remember: Address,
    /// `(vm, array)`: makes room for at least one more element. Never collects or fails.
    pub grow_array: Address,
    /// `(vm) -> u64`: the slow path of a poll. May collect. Answers 0 to go on and 1 to take the poll's exit.
    pub poll: Address,
    /// `(vm, op: IntegerOp as u64, a, b) -> value`: arithmetic on Integers of any size. Never collects or fails.
    pub integer_op: Address,
    /// `(vm, unit, exit_index, slots: *const u64, result, link) -> word`, which the unit then returns.
    /// `result` is what the call returned, for the exit of a call.
    pub exit: Address,
    /// `(vm) -> u64`: under stress, asked at every guard; 1 makes it fail.
    pub stress: Address,
}

/// What tells one unit from the others.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity {
    /// Handed back to [`Runtime::exit`].
    pub unit: Address,
    /// A word that is all ones until the unit is invalidated and 0 after, so that `result & valid` tests both at once.
    pub valid: Address,
}

/// Where an exit finds one value.
#[derive(Clone, PartialEq, Debug)]
pub enum Location {
    /// Never read again.
    Dead,
    Constant(u64),
    /// `slots[index]`, to be boxed according to `repr`. A `Bool` is stored as the word 0 or 1.
    Slot {
        index: u32,
        repr: Repr,
    },
    /// `slots[index]`, an unsigned 64-bit Integer.
    Unsigned {
        index: u32,
    },
    /// An index into [`ExitMap::objects`].
    Object(u32),
    /// Integer arithmetic that the code itself had no need to finish.
    Computed(IntegerOp, Box<[Location; 2]>),
    /// The second if the first is `true`, else the third.
    Select(Box<[Location; 3]>),
}

/// An object that was never allocated. Objects may refer to each other in cycles.
#[derive(Clone, PartialEq, Debug)]
pub enum VirtualObject {
    /// The header, then one word for each location.
    Cell {
        header: Header,
        words: Vec<Location>,
    },
    Array {
        elements: Vec<Location>,
    },
}

#[derive(Clone, PartialEq, Debug)]
pub struct FrameMap {
    pub frame: FrameId,
    pub pc: Pc,
    /// One for each of the frame state's values.
    pub values: Vec<Location>,
}

/// How to rebuild interpreter frames at one exit.
#[derive(Clone, PartialEq, Debug)]
pub struct ExitMap {
    pub cause: ExitCause,
    /// Outermost first.
    pub frames: Vec<FrameMap>,
    pub objects: Vec<VirtualObject>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ExitCause {
    /// A guard of the instruction at `pc` failed, or control reached code that was not compiled.
    Guard,
    /// A guard that a pass moved or added in front of the loop at `pc` failed.
    Hoisted,
    /// An interrupt, or the end of the stack.
    Poll,
    /// An Array or String was frozen or shared ([`crate::ir::Op::GuardFlagsClear`]).
    Flags,
    /// The call at `pc` raised, or returned to invalidated code.
    Call,
}
