//! Units of compiled code, and what the tier remembers about each [`Code`].

use super::Jit;
use super::analysis::Analysis;
use crate::heap::{Gc, Managed, Tracer, Value};
use crate::iseq::Label;
use crate::object::{Assumption, Dependent, Heap};
use crate::vm::{Code, CompiledSite};
use foldhash::HashSet;
use rutile_jit::abi::{Address, ExitMap};
use rutile_jit::ir::{FrameId, Pc};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

/// Where a unit starts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Entry {
    Call,
    /// At this header, in a frame that is running. The unit covers that loop alone.
    Loop(Label),
}

/// What the builder leaves for the unit's lifetime.
#[derive(Default)]
pub struct Blueprint {
    /// By `FrameId`.
    pub frames: Vec<Gc<Code>>,
    /// Boxed, because machine code holds their addresses.
    #[allow(clippy::vec_box)]
    pub sites: Vec<Box<CompiledSite>>,
    pub constants: Vec<Value>,
    pub shapes: Vec<crate::heap::ShapeId>,
    /// Exits that are how the instruction is meant to run, and no reason to compile again.
    pub planned_exits: HashSet<(FrameId, Pc)>,
    /// Calls whose failures were known when it was built.
    pub caught_calls: HashSet<(FrameId, Pc)>,
}

pub struct Installed {
    pub address: Address,
    pub exits: Vec<ExitMap>,
    /// Each with the index of its exit.
    pub guards: Vec<(rutile_jit::ir::Op, u32)>,
    pub exit_counts: Vec<Cell<u32>>,
}

pub struct Unit {
    pub code: Gc<Code>,
    pub entry: Entry,
    /// In the order in which units were built.
    pub serial: u32,
    /// How many units this entry has had before.
    pub version: u32,
    pub validity: Rc<Validity>,
    pub blueprint: OnceCell<Blueprint>,
    pub installed: OnceCell<Installed>,
    /// In IR instructions, as built.
    pub size: Cell<usize>,
    /// Exits, and runs without a profile, since it was installed.
    pub complaints: Cell<u32>,
    pub jit: Rc<Jit>,
}

impl Managed for Unit {
    const NAME: &'static str = "unit";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.code);
        if let Some(blueprint) = self.blueprint.get() {
            tracer.visit(&blueprint.frames);
            tracer.visit(&blueprint.constants);
            tracer.visit(&blueprint.shapes);
        }
    }
}

/// A unit is dead only when no frame is running it, since each has it in its link.
impl Drop for Unit {
    fn drop(&mut self) {
        if let (Some(installed), Some(memory)) = (self.installed.get(), &mut *self.jit.memory.borrow_mut()) {
            memory.free(installed.address);
            if memory.used() < self.jit.code_limit() / 2 {
                self.jit.is_full.set(false);
            }
        }
    }
}

/// The word that a unit tests after each call.
pub struct Validity {
    pub mask: Cell<u64>,
    /// Not traced: the unit owns this.
    pub unit: Cell<Option<Gc<Unit>>>,
}

impl Dependent for Validity {
    fn invalidate(&self, broken: Assumption) {
        let Some(unit) = self.unit.get().filter(|_| self.mask.replace(0) != 0) else { return };
        unit.jit.note_invalidation(unit, broken);
        let state = CodeState::of_unit(unit);
        if state.with_entry(unit.entry, |entry| entry.current.take_if(|current| *current == unit).is_some())
            && unit.entry == Entry::Call
        {
            unit.code.reset_entry();
            unit.code
                .call_limit
                .set(unit.code.calls.get().saturating_add(unit.jit.patience(unit.entry, unit.version + 1)));
        }
    }
}

impl Unit {
    pub fn is_valid(&self) -> bool {
        self.validity.mask.get() != 0
    }

    pub fn label(&self, heap: &Heap) -> String {
        match self.entry {
            Entry::Call => self.code.label(heap),
            Entry::Loop(_) => format!("loop in {}", self.code.label(heap)),
        }
    }

    /// Its label, and where the user's code has it or calls it.
    pub fn title(&self, heap: &Heap) -> String {
        let pc = if let Entry::Loop(header) = self.entry { header } else { Label(u32::MAX) };
        let at = |code, pc| super::names::position(heap, code, pc);
        match super::names::call_site(self.code) {
            _ if !self.code.is_core => format!("{} ({})", self.label(heap), at(self.code, pc)),
            Some((code, pc)) => format!("{} (for {}, {})", self.label(heap), code.label(heap), at(code, pc)),
            None => self.label(heap),
        }
    }
}

#[derive(Default)]
pub struct EntryState {
    pub current: Option<Gc<Unit>>,
    /// The unit that is being compiled.
    pub next: Option<Gc<Unit>>,
    pub is_queued: bool,
    pub versions: u32,
    /// It has been passed over once for a caller that would inline it.
    pub has_deferred: bool,
}

pub struct CodeState {
    pub analysis: Rc<Analysis>,
    entries: RefCell<Vec<(Entry, EntryState)>>,
    /// The serial of the latest unit that has inlined it.
    pub inlined_in: Cell<Option<u32>>,
    /// How many IR instructions it came to when it was last built, with what it inlined.
    pub cost: Cell<usize>,
}

impl Managed for CodeState {
    const NAME: &'static str = "tier state";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        self.entries.borrow().iter().for_each(|(_, entry)| tracer.visit(&(entry.current, entry.next)));
    }
}

impl CodeState {
    pub fn of(heap: &Heap, code: Gc<Code>) -> Gc<Self> {
        let state = code.tier_state.get().and_then(Value::cast).unwrap_or_else(|| {
            let (entries, inlined_in, cost) = Default::default();
            let state =
                Gc::hidden(heap, Self { analysis: Rc::new(Analysis::of(&code.iseq)), entries, inlined_in, cost });
            code.tier_state.set(Some(state.value()));
            code.write_barrier(heap);
            state
        });
        let names = heap.reflecting_names.borrow();
        let may_reflect = || !names.is_empty() && code.iseq.calls.iter().any(|call| names.contains(&call.name));
        state.analysis.all_are_live.update(|all| all || code.is_exposed.get() || may_reflect());
        state
    }

    pub fn of_unit(unit: Gc<Unit>) -> Gc<Self> {
        unit.code.tier_state.get().and_then(Value::cast).expect("code that has a unit has a state")
    }

    pub fn with_entry<R>(&self, entry: Entry, access: impl FnOnce(&mut EntryState) -> R) -> R {
        let mut entries = self.entries.borrow_mut();
        let index = entries.iter().position(|(known, _)| *known == entry).unwrap_or_else(|| {
            entries.push((entry, EntryState::default()));
            entries.len() - 1
        });
        access(&mut entries[index].1)
    }
}
