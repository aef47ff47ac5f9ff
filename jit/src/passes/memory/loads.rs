//! Load elimination: follows what is known of memory along every path, and removes the loads, shape guards, flag
//! guards, stores and barriers that this makes needless.
//!
//! Where paths disagree the value becomes a parameter. A field that a loop keeps changing is carried round it in
//! one, and loaded again only after the cold calls that may have changed it.

use super::{Location, Place, is_writer, writers};
use crate::ir::{
    BlockId, Cfg, Comparison, Dominators, Field, IntOp, Loop, Loops, Op, Region, Terminator, Type, ValueId, Width,
};
use crate::layout::WORD;
use crate::passes::tables::Table;
use crate::passes::unit::Unit;
use smallvec::SmallVec;
use std::mem::take;

/// The oldest facts make room beyond this.
const MAX_FACTS: usize = 96;

#[derive(Clone, Copy)]
struct Fact {
    at: Location,
    /// What a load would give. Flags and youth have none, and hold the root.
    value: ValueId,
    /// Whether `at.base` itself has been accessed in this way, on every path.
    is_loadable: bool,
    /// For a shape, the guard or allocation that proved it.
    proof: Option<ValueId>,
}

impl Fact {
    const fn new(at: Location, value: ValueId) -> Self {
        Self { at, value, is_loadable: true, proof: None }
    }

    /// The field to load again once this fact is lost. A shape is not worth it, as its guard would stay.
    fn reloadable_field(&self, unit: &Unit) -> Option<Field> {
        let Place::Field(field) = self.at.place else { return None };
        let untyped = if let Width::Value(_) = field.width { field.holding(Type::ANY) } else { field };
        (self.is_loadable && field.region != Region::Shape && self.at.is_anchored_field(unit)).then_some(untyped)
    }
}

#[derive(Clone, Default)]
struct Memory(Vec<Fact>);

impl Memory {
    fn find(&self, at: &Location) -> Option<&Fact> {
        self.0.iter().find(|fact| fact.at.is(at))
    }

    fn learn(&mut self, fact: Fact) {
        self.0.retain(|old| !old.at.is(&fact.at));
        if self.0.len() >= MAX_FACTS {
            self.0.remove(0);
        }
        self.0.push(fact);
    }
}

struct Forwarder<'a, 'f> {
    unit: &'a mut Unit<'f>,
    cfg: &'a Cfg,
    dominators: Dominators,
    homes: Table<BlockId>,
    /// At the end of each block.
    memories: Vec<Memory>,
    /// For each loop header, what its new parameters hold.
    carried: Vec<Vec<(Location, Field)>>,
    /// The words that are loaded from each allocation. Only a load tells their region.
    loaded_words: Table<Vec<Field>>,
}

/// Answers whether it removed a load or guard.
pub fn run(unit: &mut Unit) -> bool {
    let cfg = unit.split_critical_edges();
    let loops = Loops::new(unit, &cfg);
    let mut loaded_words = Table::<Vec<Field>>::default();
    for &value in cfg.order().iter().flat_map(|&block| &unit[block].insts) {
        if let Op::Load(field @ Field { width: Width::Value(_), .. }) = unit[value].op
            && matches!(unit.source(unit[value].args[0]).op, Op::Allocate(_))
        {
            loaded_words[unit.root(unit[value].args[0])].push(field);
        }
    }
    let mut forwarder = Forwarder {
        cfg: &cfg,
        dominators: Dominators::new(unit, &cfg),
        homes: unit.homes(&cfg),
        memories: vec![Memory::default(); unit.blocks.len()],
        carried: vec![Vec::new(); unit.blocks.len()],
        loaded_words,
        unit,
    };
    for &block in cfg.order() {
        let memory = match *cfg.predecessors(block) {
            [] => Memory::default(),
            [from] => forwarder.follow_edge(from, block),
            _ if let Some(id) = loops.of(block).filter(|&id| loops[id].header == block) => {
                forwarder.enter_loop(&loops[id])
            }
            _ => forwarder.merge(block),
        };
        forwarder.block(block, memory);
    }
    unit.apply_replacements()
}

impl Forwarder<'_, '_> {
    fn block(&mut self, block: BlockId, mut memory: Memory) {
        let mut body = Vec::with_capacity(self.unit[block].insts.len());
        for value in take(&mut self.unit[block].insts) {
            self.unit.resolve_operands(value);
            self.inst(value, &mut memory, &mut body);
        }
        body.iter().for_each(|&value| self.homes[value] = block);
        self.unit[block].insts = body;
        if let Terminator::Jump(edge) = &self.unit[block].terminator
            && self.cfg.is_back_edge(block, edge.target)
        {
            for &(at, field) in &self.carried[edge.target.index()] {
                let known = memory.find(&at).map(|fact| fact.value);
                let value = known.unwrap_or_else(|| self.unit.add_last(block, Op::Load(field), &[at.base]));
                self.unit.jump_args(block).push(value);
            }
        }
        self.memories[block.index()] = memory;
    }

    fn inst(&mut self, value: ValueId, memory: &mut Memory, body: &mut Vec<ValueId>) {
        let op = self.unit[value].op;
        if is_writer(op) {
            return self.write(value, memory, body);
        }
        if matches!(op, Op::Allocate(_) | Op::NewArray) {
            self.allocation(value, memory);
        } else if let Some(at) = Location::of(self.unit, value)
            && let Some(known) = self.read(value, at, memory, body)
        {
            return self.unit.replace(value, known);
        }
        body.push(value);
    }

    /// What can stand in for a load or guard, if anything.
    fn read(&mut self, value: ValueId, at: Location, memory: &mut Memory, body: &mut Vec<ValueId>) -> Option<ValueId> {
        let unit = &mut *self.unit;
        let known = memory.find(&at).copied();
        let fact = match unit[value].op {
            Op::GuardFlagsClear(flags) => {
                let covers = |place| matches!(place, Place::FlagsClear(clear) if flags & !clear == 0);
                if memory.0.iter().any(|fact| fact.at.root == at.root && covers(fact.at.place)) {
                    return Some(at.base);
                }
                Fact::new(at, at.root)
            }
            Op::GuardShape(shape) => {
                let shape = unit.int(shape.0.into());
                if let Some(known) = known.filter(|known| known.value == shape) {
                    let is_anchored = known.proof.is_some_and(|proof| unit.common_alias(at.base, proof) == Some(proof));
                    let anchor = Op::Refine(Type::OBJECT);
                    return Some(if is_anchored {
                        at.base
                    } else {
                        *body.push_mut(unit.create(anchor, &[at.base], None))
                    });
                }
                Fact { proof: Some(value), ..Fact::new(at, shape) }
            }
            _ if let Some(known) = known => return Some(unit.typed(known.value, unit[value].ty, body)),
            _ => Fact::new(at, value),
        };
        memory.learn(fact);
        None
    }

    fn write(&mut self, value: ValueId, memory: &mut Memory, body: &mut Vec<ValueId>) {
        let unit = &mut *self.unit;
        let args = unit[value].args.clone();
        let stored = Location::of(unit, value).zip(args.last().copied()).map(|(at, value)| Fact::new(at, value));
        if let Some(stored) = stored
            && memory.find(&stored.at).is_some_and(|known| unit.root(known.value) == unit.root(stored.value))
        {
            return;
        }
        let place_of_base = |unit: &Unit, place| memory.find(&Location::new(unit, args[0], place)).copied();
        let is_young = !args.is_empty() && place_of_base(unit, Place::Young).is_some();
        if let Op::Store { barrier, .. } | Op::StoreElement { barrier } | Op::Push { barrier } = &mut unit[value].op {
            *barrier &= !is_young;
        }
        let learned = match unit[value].op {
            Op::Push { .. } => place_of_base(unit, Place::Field(Field::LENGTH)).map(|length| {
                let one = unit.int(1);
                Fact { value: *body.push_mut(unit.create(Op::Int(IntOp::Add), &[length.value, one], None)), ..length }
            }),
            _ => stored,
        };
        memory.0.retain(|fact| !fact.at.is_changed_by(unit, value));
        learned.into_iter().for_each(|fact| memory.learn(fact));
        body.push(value);
    }

    fn allocation(&mut self, cell: ValueId, memory: &mut Memory) {
        let unit = &mut *self.unit;
        let mut learn = |place, value| {
            memory.learn(Fact { proof: Some(cell), ..Fact::new(Location { base: cell, root: cell, place }, value) });
        };
        let words = unit[cell].args.clone();
        learn(Place::Young, cell);
        if let Op::Allocate(header) = unit[cell].op {
            learn(Place::FlagsClear(!header.flags), cell);
            learn(Place::Field(Field::SHAPE), unit.int(header.shape.0.into()));
            learn(Place::Field(Field::CLASS), unit.int(header.class.0.into()));
            for &field in &self.loaded_words[cell] {
                let word = (field.offset as usize / WORD).checked_sub(1).and_then(|index| words.get(index));
                word.into_iter().for_each(|&word| learn(Place::Field(field), word));
            }
        } else {
            learn(Place::FlagsClear(u8::MAX), cell);
            learn(Place::Field(Field::LENGTH), unit.int(words.len() as i64));
            (0..4).zip(words).for_each(|(index, element)| learn(Place::Element(unit.int(index)), element));
        }
    }

    /// A test of a loaded number, such as a shape, tells its arm what the memory holds.
    fn follow_edge(&mut self, from: BlockId, block: BlockId) -> Memory {
        let unit = &mut *self.unit;
        let mut memory = self.memories[from.index()].clone();
        let equality = match &unit[from].terminator {
            Terminator::Switch { value, cases, .. } => {
                cases.iter().find(|case| case.1.target == block).map(|case| (*value, case.0))
            }
            Terminator::Branch { condition, then, .. }
                if then.target == block && unit[*condition].op == Op::IntCompare(Comparison::Equal) =>
            {
                unit.as_int(unit[*condition].args[1]).map(|key| (unit[*condition].args[0], key))
            }
            _ => None,
        };
        if let Some((tested, key)) = equality {
            let (tested, key) = (unit.resolve(tested), unit.int(key));
            memory.0.iter_mut().filter(|fact| fact.value == tested).for_each(|fact| fact.value = key);
        }
        memory
    }

    fn merge(&mut self, block: BlockId) -> Memory {
        let sources = self.cfg.predecessors(block);
        let model = sources.iter().copied().find(|&from| !self.unit[from].cold);
        let mut merged = Memory::default();
        for mut fact in self.memories[model.unwrap_or(sources[0]).index()].clone().0 {
            let found: SmallVec<_, 4> =
                sources.iter().map(|from| self.memories[from.index()].find(&fact.at).copied()).collect();
            for other in found.iter().flatten() {
                fact.is_loadable &= other.is_loadable && other.at.base == fact.at.base;
                fact.at.base = self.unit.common_alias(fact.at.base, other.at.base).unwrap_or(fact.at.root);
                fact.proof = fact.proof.filter(|_| other.proof == fact.proof);
            }
            let is_visible =
                self.homes[fact.at.base] != block && self.dominators.dominates(self.homes[fact.at.base], block);
            let reload = fact.reloadable_field(self.unit).filter(|_| model.is_some() && is_visible);
            if sources
                .iter()
                .zip(&found)
                .any(|(&from, found)| found.is_none() && !(reload.is_some() && self.unit[from].cold))
            {
                continue;
            }
            if found.iter().any(|other| other.is_none_or(|other| other.value != fact.value)) {
                fact.value = self.add_param(block, fact.value);
                for (&from, found) in sources.iter().zip(found) {
                    let loaded = || reload.map(|field| self.unit.add_last(from, Op::Load(field), &[fact.at.base]));
                    let argument = found.map(|found| found.value).or_else(loaded);
                    self.unit.jump_args(from).extend(argument);
                }
            }
            merged.0.push(fact);
        }
        merged
    }

    fn add_param(&mut self, block: BlockId, like: ValueId) -> ValueId {
        let repr = self.unit[like].repr;
        let param = self.unit.add_param(block, repr, Type::ANY);
        self.homes[param] = block;
        param
    }

    fn enter_loop(&mut self, the_loop: &Loop) -> Memory {
        let header = the_loop.header;
        let Some(preheader) = self.unit.preheader(self.cfg, header) else { return Memory::default() };
        let writers = writers(self.unit, the_loop);
        let entry = take(&mut self.memories[preheader.index()]);
        let is_changed = |unit: &Unit, at: &Location| writers.iter().any(|&(writer, _)| at.is_changed_by(unit, writer));
        let mut memory = Memory(entry.0.iter().copied().filter(|fact| !is_changed(self.unit, &fact.at)).collect());

        let hot_blocks = the_loop.blocks.iter().filter(|&&block| !self.unit[block].cold);
        let insts = hot_blocks.flat_map(|&block| &self.unit[block].insts);
        let loads: Vec<_> = insts.copied().filter(|&value| matches!(self.unit[value].op, Op::Load(_))).collect();
        for load in loads {
            let Some(at) = Location::of(self.unit, load).filter(|at| memory.find(at).is_none()) else { continue };
            let is_invariant = self.cfg.position(self.homes[at.base]) < self.cfg.position(header);
            let known = entry.find(&at).copied().filter(|known| known.is_loadable);
            let Some(mut fact) = known.or_else(|| is_invariant.then_some(Fact::new(at, load))) else { continue };
            let Some(field) = fact.reloadable_field(self.unit) else { continue };
            let is_followed = |&(writer, is_cold): &(ValueId, bool)| is_cold || self.leaves_known(writer, &at);
            if !is_changed(self.unit, &at) || !writers.iter().all(is_followed) {
                continue;
            }
            let first =
                if known.is_some() { fact.value } else { self.unit.add_last(preheader, Op::Load(field), &[at.base]) };
            self.unit.jump_args(preheader).push(first);
            fact.value = self.add_param(header, first);
            self.carried[header.index()].push((fact.at, field));
            memory.learn(fact);
        }
        memory
    }

    /// Whether the location is still known after the writer.
    fn leaves_known(&self, writer: ValueId, at: &Location) -> bool {
        let written = match self.unit[writer].op {
            Op::Push { .. } => Some(Location::new(self.unit, self.unit[writer].args[0], Place::Field(Field::LENGTH))),
            _ => Location::of(self.unit, writer),
        };
        !at.is_changed_by(self.unit, writer) || written.is_some_and(|written| written.is(at))
    }
}
