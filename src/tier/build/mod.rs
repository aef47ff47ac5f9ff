//! Bytecode and its profile to IR, inlining as it goes.
//!
//! The builder walks each ISeq once, in order, with the SSA value of every local and operand. It keeps everything boxed
//! and allocates every environment and Proc; the passes remove what turns out not to be needed. What the profile has
//! never seen becomes an exit, and an instruction that keeps exiting is built with less speculation each time.

mod arguments;
mod calls;
mod catching;
mod closures;
mod control;
mod dispatch;
mod emit;
mod frames;
mod instructions;
mod intrinsics;
mod jumps;
mod variables;

pub use catching::often_catches;
pub use frames::may_inline;

use super::analysis::Analysis;
use super::unit::{Blueprint, CodeState, Entry, Unit};
use crate::heap::Gc;
use crate::iseq::Label;
use crate::object::{Assumption, Dependent};
use crate::vm::{Code, Slot, Vm};
use foldhash::{HashMap, HashSet};
use rutile_jit::ir::{BlockId, FrameId, Function, StateId, ValueId};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Few units have more instructions than this.
const USUAL_SIZE: usize = 2048;

/// The result of something that may leave the unit instead: `None` says that control does not go on from here.
type Flow = Option<ValueId>;

/// The values of one frame at one point.
#[derive(Clone)]
struct Values {
    this: ValueId,
    /// `None` for a local that is dead, or that only the environment has because a block may assign it.
    locals: Vec<Option<ValueId>>,
    stack: Vec<ValueId>,
}

/// One activation: the unit's own, or one that is inlined.
struct Frame {
    id: FrameId,
    code: Gc<Code>,
    analysis: Rc<Analysis>,
    /// How often it runs for each entry of the unit, and how often the call that it is making does.
    weight: f32,
    call_weight: f32,
    /// `self`, or the Proc of a block.
    receiver: ValueId,
    block: ValueId,
    env: Option<ValueId>,
    /// The Proc that it runs, if it is nested in another scope.
    closure: Option<ValueId>,
    /// Its caller's state.
    parent: Option<StateId>,
    pc: Label,
    values: Values,
    /// The operand stack as the current instruction found it, and the frame state for that, once one is needed.
    stack_before: Vec<ValueId>,
    state_before: Option<StateId>,
    /// Jumps to code that has not been built yet.
    pending: BTreeMap<Label, Vec<(BlockId, Values)>>,
    /// The headers of open loops, and the locals that they have parameters for.
    loops: HashMap<Label, (BlockId, Vec<usize>)>,
    returns: Vec<(BlockId, ValueId)>,
    /// While an `ensure` is built for a jump: that jump, and the places where the handler throws it again.
    unwinding: Option<ValueId>,
    rethrows: Vec<(BlockId, Values)>,
    /// For a loop's unit, the instructions that it covers.
    region: Option<std::ops::RangeInclusive<Label>>,
}

/// How far an instruction may still be trusted to do what its profile says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trust {
    /// Nothing: no guard.
    None,
    /// It has failed with a fresh profile: keep a general path beside the likely ones.
    Wary,
    /// It has failed once, which may only mean that its profile has grown since.
    Revised,
    Full,
}

struct Builder<'a> {
    vm: &'a mut Vm,
    unit: Gc<Unit>,
    function: Function,
    blueprint: Blueprint,
    block: BlockId,
    /// Outermost first.
    frames: Vec<Frame>,
    constants: HashMap<u64, ValueId>,
    assumed: HashSet<Assumption>,
    /// The code has not run yet, so a missing profile says nothing.
    is_blind: bool,
    /// Whether the unit can come to run Ruby code that it has not inlined.
    makes_calls: bool,
    /// The operands of the latest `Hash#[]`.
    last_lookup: Option<[ValueId; 2]>,
}

/// `None` for code whose values do not fit the handoff.
pub(super) fn build(vm: &mut Vm, unit: Gc<Unit>) -> Option<Function> {
    if frames::is_traced(unit.code) {
        return None;
    }
    let mut function = Function::new(unit.title(vm));
    // Room that stays unused is never touched, while growing would copy through fresh pages.
    function.insts.reserve(USUAL_SIZE);
    function.states.reserve(USUAL_SIZE / 2);
    let is_blind = unit.entry == Entry::Call && unit.version == 0 && unit.code.calls.get() <= 1;
    let (blueprint, frames, constants, assumed) = Default::default();
    let mut builder = Builder {
        vm,
        unit,
        function,
        blueprint,
        block: Function::ENTRY,
        frames,
        constants,
        assumed,
        is_blind,
        makes_calls: false,
        last_lookup: None,
    };
    builder.assume(Assumption::NoTracing);
    builder.assume(Assumption::ReflectingNames);
    crate::syntax::with_deep_stack(|_| builder.build_root())??;
    let Builder { vm, function, blueprint, .. } = builder;
    if unit.entry == Entry::Call {
        CodeState::of(vm, unit.code).cost.set(function.insts.len());
    }
    unit.blueprint.set(blueprint).ok()?;
    unit.write_barrier(vm);
    Some(function)
}

impl Builder<'_> {
    fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    fn frame_mut(&mut self) -> &mut Frame {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn code(&self) -> Gc<Code> {
        self.frame().code
    }

    fn slot(&self) -> &'static Slot {
        // SAFETY: the unit keeps the code of each of its frames alive, and nothing collects while it is being built.
        unsafe { &*std::ptr::from_ref(&self.frame().code.slots[self.frame().pc.index()]) }
    }

    fn trust(&self) -> Trust {
        match self.slot().failures.get() {
            0 => Trust::Full,
            1 => Trust::Revised,
            2 => Trust::Wary,
            _ => Trust::None,
        }
    }

    fn assume(&mut self, assumption: Assumption) {
        if self.assumed.insert(assumption) {
            let validity: Rc<dyn Dependent> = self.unit.validity.clone();
            self.vm.assumptions.record(assumption, Rc::downgrade(&validity));
        }
    }

    fn push(&mut self, value: ValueId) {
        self.frame_mut().values.stack.push(value);
    }

    fn pop(&mut self) -> ValueId {
        self.frame_mut().values.stack.pop().expect("the verifier has checked the depth")
    }

    fn pop_many(&mut self, count: usize) -> Vec<ValueId> {
        let stack = &mut self.frame_mut().values.stack;
        stack.split_off(stack.len() - count)
    }
}
