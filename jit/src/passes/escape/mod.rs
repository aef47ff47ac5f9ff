//! Partial escape analysis: an allocation stays virtual, its words in SSA values, until a path needs it to be real.
//!
//! The function is walked in reverse postorder with a [`Heap`] for each path. A loop is entered on the hope that
//! what is virtual there stays so. Where a back edge disappoints, the object is marked to escape in front of that
//! loop and the walk is tried again. Trials change nothing; a last, identical walk rewrites the function.

mod access;
mod heap;
mod liveness;
mod merge;

use super::Progress;
use super::fold::fold;
use super::states::{Operands, Renaming, StateRewriter};
use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Edge, Op, StateId, Terminator, ValueId};
use heap::{Heap, Object, Status, Word};
use liveness::Liveness;
use merge::LoopHeader;
use std::mem::take;
use std::rc::Rc;

const MAX_TRIALS: usize = 24;

pub fn run(unit: &mut Unit) -> Progress {
    let allocates = |value: &ValueId| matches!(unit[*value].op, Op::Allocate(_) | Op::NewArray);
    if !unit.blocks.iter().flat_map(|block| &block.insts).any(allocates) {
        return Progress::None;
    }
    let cfg = unit.split_critical_edges();
    let headers: Vec<_> = cfg.order().iter().copied().filter(|&block| cfg.is_loop_header(block)).collect();
    if headers.iter().any(|&header| unit.preheader(&cfg, header).is_none()) {
        return Progress::None;
    }
    let liveness = Liveness::new(unit, &cfg);
    let mut escapes = Vec::new();
    let is_settled = headers.is_empty()
        || (0..MAX_TRIALS).any(|_| {
            let known = escapes.len();
            Walk::new(unit, &cfg, &liveness, &mut escapes, None).run();
            escapes.len() == known
        });
    if is_settled {
        Walk::new(unit, &cfg, &liveness, &mut escapes, Some(StateRewriter::default())).run()
    } else {
        Progress::None
    }
}

struct Walk<'a, 'f> {
    unit: &'a mut Unit<'f>,
    cfg: &'a Cfg,
    liveness: &'a Liveness,
    /// Loop headers, each with an object that must be real there.
    escapes: &'a mut Vec<(BlockId, ValueId)>,
    /// Present in the walk that rewrites.
    states: Option<StateRewriter>,
    /// What stands for each removed value: another value, or the name of an object.
    aliases: Table<Option<ValueId>>,
    /// By block: what it has come to. Nothing while it has not been reached.
    outputs: Vec<Option<Output>>,
    loop_headers: Vec<Option<LoopHeader>>,
    progress: Progress,
    /// An object was made real for want of a constant that may yet be found.
    lacked_constant: bool,
}

#[derive(Default)]
struct Output {
    heap: Heap,
    body: Vec<ValueId>,
    /// The only successor, when the terminator tests a constant.
    taken: Option<BlockId>,
}

struct View<'a> {
    liveness: &'a Liveness,
    aliases: &'a Table<Option<ValueId>>,
    heap: &'a Heap,
}

impl Renaming for View<'_> {
    fn concerns(&self, value: ValueId) -> bool {
        self.liveness.is_candidate(value)
    }

    fn rename(&mut self, _: &mut Unit, value: ValueId) -> ValueId {
        self.heap.current(self.aliases[value].unwrap_or(value))
    }

    fn describe(&self, value: ValueId) -> Option<(Op, Operands)> {
        self.heap.describe(value)
    }
}

impl<'a, 'f> Walk<'a, 'f> {
    fn new(
        unit: &'a mut Unit<'f>,
        cfg: &'a Cfg,
        liveness: &'a Liveness,
        escapes: &'a mut Vec<(BlockId, ValueId)>,
        states: Option<StateRewriter>,
    ) -> Self {
        let outputs = unit.blocks.iter().map(|_| None).collect();
        let loop_headers = unit.blocks.iter().map(|_| None).collect();
        let aliases = Table::default();
        Self {
            unit,
            cfg,
            liveness,
            escapes,
            states,
            aliases,
            outputs,
            loop_headers,
            progress: Progress::None,
            lacked_constant: false,
        }
    }

    const fn rewrites(&self) -> bool {
        self.states.is_some()
    }

    fn run(mut self) -> Progress {
        for &block in self.cfg.order() {
            if let Some(heap) = self.enter(block) {
                self.block(block, Output { heap, ..Output::default() });
            }
        }
        if self.rewrites() {
            for (block, output) in self.unit.blocks.iter_mut().zip(self.outputs) {
                block.insts = output.map(|output| output.body).unwrap_or_default();
            }
            self.unit.cfg();
            self.unit.retain_params(|param| self.aliases[param].is_none());
            self.unit.apply_replacements();
        }
        if self.lacked_constant && self.progress == Progress::Some { Progress::Unfinished } else { self.progress }
    }

    fn block(&mut self, block: BlockId, mut output: Output) {
        self.note_heap_changed();
        let loop_entry = self.unit.loop_entry(block);
        for index in 0..self.unit[block].insts.len() {
            let value = self.unit[block].insts[index];
            if Some(value) == loop_entry
                && let Terminator::Jump(Edge { target: header, .. }) = self.unit[block].terminator
            {
                self.escape_before(header, &mut output);
            }
            self.inst(value, &mut output);
        }
        self.terminator(block, &mut output);
        if let Terminator::Jump(edge) = &self.unit[block].terminator
            && self.cfg.is_back_edge(block, edge.target)
        {
            self.close_loop(block, edge.target, &mut output);
        }
        self.outputs[block.index()] = Some(output);
    }

    /// A real value, or the name of a virtual object.
    fn current(&self, heap: &Heap, value: ValueId) -> ValueId {
        let value = self.aliases[value].unwrap_or(value);
        if self.liveness.is_candidate(value) { heap.current(value) } else { value }
    }

    fn materialise(&mut self, output: &mut Output, value: ValueId) -> ValueId {
        if !self.liveness.is_candidate(value) || !output.heap.knows(value) {
            return value;
        }
        self.note_heap_changed();
        output.heap.materialise(self.unit, value, &mut output.body)
    }

    fn alias(&mut self, heap: &Heap, value: ValueId, to: ValueId) {
        self.aliases[value] = Some(to);
        if self.rewrites() && heap.get(to).is_none() {
            self.unit.replace(value, to);
        }
    }

    fn inst(&mut self, value: ValueId, output: &mut Output) {
        let op = self.unit[value].op;
        let mut args: Operands = self.unit[value].args.iter().map(|&arg| self.current(&output.heap, arg)).collect();
        if matches!(op, Op::Allocate(_) | Op::NewArray) {
            let words = args.iter().map(|&value| Word { value, stored: None }).collect();
            return output.heap.insert(value, Status::Virtual(Rc::new(Object { op, words })));
        }
        if let Some(constant) = fold(self.unit, op, &args) {
            let constant = self.unit.constant(constant);
            return self.alias(&output.heap, value, constant);
        }
        if args.iter().any(|&arg| self.liveness.is_candidate(arg)) {
            if self.access(value, &args, output).is_some() {
                self.progress = self.progress.max(Progress::Some);
                return;
            }
            self.lacked_constant |=
                matches!(op, Op::LoadElement | Op::StoreElement { .. }) && output.heap.get(args[0]).is_some();
            args.iter_mut().for_each(|arg| *arg = self.materialise(output, *arg));
        }
        if self.rewrites() {
            self.unit[value].args = args.as_slice().into();
            self.unit[value].state = self.unit[value].state.map(|state| self.state(&output.heap, state));
        }
        output.body.push(value);
    }

    fn state(&mut self, heap: &Heap, state: StateId) -> StateId {
        let mut view = View { liveness: self.liveness, aliases: &self.aliases, heap };
        self.states.as_mut().map_or(state, |states| states.rewrite(self.unit, state, &mut view))
    }

    fn note_heap_changed(&mut self) {
        self.states.iter_mut().for_each(StateRewriter::invalidate);
    }

    /// The arguments of edges are seen to by the blocks that they lead to.
    fn terminator(&mut self, block: BlockId, output: &mut Output) {
        let mut terminator = take(&mut self.unit[block].terminator);
        let operand = terminator.operand().map(|operand| self.current(&output.heap, operand));
        let operand = operand.map(|operand| self.materialise(output, operand));
        let taken = match (&terminator, operand.map(|operand| self.unit[operand].op)) {
            (Terminator::Branch { then, otherwise, .. }, Some(Op::BoolConst(truth))) => {
                Some(if truth { then } else { otherwise })
            }
            (Terminator::Switch { cases, default, .. }, Some(Op::IntConst(key))) => {
                Some(cases.iter().find(|case| case.0 == key).map_or(default, |case| &case.1))
            }
            _ => None,
        };
        output.taken = taken.map(|edge| edge.target);
        if self.rewrites() {
            match (taken.cloned(), &mut terminator) {
                (Some(edge), _) => terminator = Terminator::Jump(edge),
                (_, Terminator::Return(value)) => *value = operand.unwrap_or(*value),
                (_, Terminator::Exit(state)) => *state = self.state(&output.heap, *state),
                _ => {}
            }
        }
        self.unit[block].terminator = terminator;
    }
}
