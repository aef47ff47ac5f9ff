//! A function while it is being optimised, and the edits that all passes share.
//!
//! Between passes constants are unique and in no block, and no replacement is pending.

use super::tables::Table;
use crate::ir::{Block, BlockId, Cfg, Edge, Function, Inst, Op, Repr, Speculation, StateId, Terminator, Type, ValueId};
use crate::layout::tag;
use foldhash::HashMap;
use std::mem::{replace, take};
use std::ops::{Deref, DerefMut};
use std::rc::Rc;

pub struct Unit<'a> {
    function: &'a mut Function,
    constants: HashMap<Op, ValueId>,
    replacements: Table<Option<ValueId>>,
    has_replacements: bool,
    /// The latest, which may be out of date.
    cfg: Option<Rc<Cfg>>,
}

impl Deref for Unit<'_> {
    type Target = Function;
    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Unit<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'a> Unit<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        for block in &mut function.blocks {
            block.insts.retain(|value| !function.insts[value.index()].op.is_constant());
        }
        let mut unit = Self {
            function,
            constants: HashMap::default(),
            replacements: Table::default(),
            has_replacements: false,
            cfg: None,
        };
        unit.intern_constants();
        unit
    }

    fn intern_constants(&mut self) {
        self.constants.clear();
        for value in self.values() {
            let op = self[value].op;
            if op.is_constant() {
                let first = *self.constants.entry(op).or_insert(value);
                self.replace(value, first);
            }
        }
        self.apply_replacements();
    }

    /// Frees what passes have left behind, so that later ones sweep less.
    pub fn collect_garbage(&mut self) {
        self.compact();
        self.intern_constants();
    }

    /// Renumbers the function, and puts the constants that it uses into the entry block.
    pub fn finish(mut self) {
        self.compact();
        let constants: Vec<_> = self.values().filter(|&value| self[value].op.is_constant()).collect();
        self[Function::ENTRY].insts.splice(0..0, constants);
    }

    /// All that the arena holds, dead or alive.
    pub fn values(&self) -> impl Iterator<Item = ValueId> + use<> {
        (0..self.insts.len() as u32).map(ValueId)
    }

    /// Also empties the unreachable blocks, so that edits need not keep them consistent.
    pub fn cfg(&mut self) -> Rc<Cfg> {
        if let Some(cfg) = self.cfg.as_ref().filter(|cfg| cfg.describes(self)) {
            return cfg.clone();
        }
        let cfg = Cfg::new(self);
        for (index, block) in self.blocks.iter_mut().enumerate() {
            if !cfg.is_reachable(BlockId(index as u32)) {
                *block = Block::default();
            }
        }
        self.cfg.insert(Rc::new(cfg)).clone()
    }

    /// The block that defines each value. Constants count as defined in the entry block.
    pub fn homes(&self, cfg: &Cfg) -> Table<BlockId> {
        let mut homes = Table::filled(Function::ENTRY);
        for &block in cfg.order() {
            self[block].params.iter().chain(&self[block].insts).for_each(|&value| homes[value] = block);
        }
        homes
    }

    pub fn constant(&mut self, op: Op) -> ValueId {
        *self.constants.entry(op).or_insert_with(|| self.function.create(op, &[], None))
    }

    pub fn int(&mut self, number: i64) -> ValueId {
        self.constant(Op::IntConst(number))
    }

    pub fn float(&mut self, number: f64) -> ValueId {
        self.constant(Op::FloatConst(number.to_bits()))
    }

    pub fn bool(&mut self, truth: bool) -> ValueId {
        self.constant(Op::BoolConst(truth))
    }

    pub fn nil(&mut self) -> ValueId {
        self.constant(Op::Const { bits: tag::NIL, ty: Type::NIL })
    }

    pub fn as_int(&self, value: ValueId) -> Option<i64> {
        if let Op::IntConst(number) = self[self.root(value)].op { Some(number) } else { None }
    }

    pub fn as_bool(&self, value: ValueId) -> Option<bool> {
        if let Op::BoolConst(truth) = self[value].op { Some(truth) } else { None }
    }

    /// What a value is under all its guards and refinements. Values with one root are the same word.
    #[inline]
    pub fn root(&self, mut value: ValueId) -> ValueId {
        loop {
            value = self.resolve(value);
            if !self[value].op.passes_operand_on() {
                return value;
            }
            value = self[value].args[0];
        }
    }

    /// The instruction that computes a value's root.
    #[inline]
    pub fn source(&self, value: ValueId) -> &Inst {
        &self[self.root(value)]
    }

    /// The latest value that two aliases of one root both derive from.
    pub fn common_alias(&self, a: ValueId, b: ValueId) -> Option<ValueId> {
        let chain = |value| {
            std::iter::successors(Some(self.resolve(value)), |&value| {
                self[value].op.passes_operand_on().then(|| self.resolve(self[value].args[0]))
            })
        };
        if self.root(a) != self.root(b) {
            return None;
        }
        chain(a).find(|&above| chain(b).any(|other| other == above))
    }

    /// `value` with the type `ty`, which the caller knows it to have. Any new instruction goes into `insts`.
    pub fn typed(&mut self, value: ValueId, ty: Type, insts: &mut Vec<ValueId>) -> ValueId {
        if self[value].repr != Repr::Value || self[value].ty.is_subtype_of(ty) {
            return value;
        }
        *insts.push_mut(self.create(Op::Assume(ty), &[value], None))
    }

    /// Takes effect through [`Self::resolve`], and for good with [`Self::apply_replacements`].
    pub fn replace(&mut self, old: ValueId, new: ValueId) {
        if old != new {
            self.replacements[old] = Some(new);
            self.has_replacements = true;
        }
    }

    #[inline]
    pub fn resolve(&self, mut value: ValueId) -> ValueId {
        while let Some(new) = self.replacements[value] {
            value = new;
        }
        value
    }

    pub fn resolve_operands(&mut self, value: ValueId) {
        for index in 0..self[value].args.len() {
            self[value].args[index] = self.resolve(self[value].args[index]);
        }
    }

    /// Rewrites every use of a replaced value. Its definition is the caller's to remove.
    /// Answers whether there was any.
    pub fn apply_replacements(&mut self) -> bool {
        self.has_replacements.then(|| self.apply_replacements_with(Self::resolve)).is_some()
    }

    /// The same, but frame states and virtual values get what `for_exits` makes of each value.
    pub fn apply_replacements_with(&mut self, for_exits: impl Fn(&Self, ValueId) -> ValueId) {
        let forms: Vec<_> = self.values().map(|value| [self.resolve(value), for_exits(self, value)]).collect();
        (self.replacements, self.has_replacements) = (Table::default(), false);
        let Function { blocks, insts, states, .. } = &mut *self.function;
        for inst in insts {
            let form = usize::from(inst.op.is_virtual());
            inst.args.iter_mut().for_each(|value| *value = forms[value.index()][form]);
        }
        for state in states {
            state.values.iter_mut().for_each(|value| *value = value.map(|value| forms[value.index()][1]));
        }
        blocks.iter_mut().for_each(|block| block.terminator.map_values(|value| forms[value.index()][0]));
    }

    /// Drops the other parameters, with their arguments. Those of the entry block stay.
    pub fn retain_params(&mut self, keep: impl Fn(ValueId) -> bool) {
        if self.blocks[1..].iter().flat_map(|block| &block.params).all(|&param| keep(param)) {
            return;
        }
        for index in 0..self.blocks.len() {
            let mut terminator = take(&mut self.blocks[index].terminator);
            for edge in terminator.edges_mut() {
                let mut params = self[edge.target].params.iter();
                edge.args.retain(|_| params.next().is_some_and(|&param| keep(param)));
            }
            self.blocks[index].terminator = terminator;
        }
        self.blocks[1..].iter_mut().for_each(|block| block.params.retain(|&param| keep(param)));
    }

    /// Makes every edge that has arguments or leads to a merge a jump, so that code for one edge has a block to go in.
    pub fn split_critical_edges(&mut self) -> Rc<Cfg> {
        let cfg = self.cfg();
        for &block in cfg.order() {
            if matches!(self[block].terminator, Terminator::Jump(_)) {
                continue;
            }
            let mut terminator = take(&mut self[block].terminator);
            let is_critical = |edge: &&mut Edge| !edge.args.is_empty() || cfg.predecessors(edge.target).len() > 1;
            for edge in terminator.edges_mut().filter(is_critical) {
                let middle = self.add_block();
                self[middle].cold = self[block].cold || self[edge.target].cold;
                self[middle].terminator = Terminator::Jump(replace(edge, Edge::to(middle)));
            }
            self[block].terminator = terminator;
        }
        self.cfg()
    }

    /// The arguments of the jump that ends a block.
    pub fn jump_args(&mut self, block: BlockId) -> &mut Vec<ValueId> {
        match &mut self[block].terminator {
            Terminator::Jump(edge) => &mut edge.args,
            _ => unreachable!("critical edges have been split"),
        }
    }

    /// The `LoopEntry` that ends a block.
    pub fn loop_entry(&self, block: BlockId) -> Option<ValueId> {
        self[block].insts.last().copied().filter(|&last| matches!(self[last].op, Op::LoopEntry { .. }))
    }

    /// Which guards may be added at the end of a block, and their state.
    pub fn speculation(&self, block: BlockId) -> (Speculation, Option<StateId>) {
        match self.loop_entry(block).map(|entry| &self[entry]) {
            Some(&Inst { op: Op::LoopEntry { speculation }, state, .. }) => (speculation, state),
            _ => (Speculation::None, None),
        }
    }

    /// Puts an instruction at the end of a block, but before its `LoopEntry`.
    pub fn place_last(&mut self, block: BlockId, value: ValueId) -> ValueId {
        let at = self[block].insts.len() - usize::from(self.loop_entry(block).is_some());
        self[block].insts.insert(at, value);
        value
    }

    pub fn add_last(&mut self, block: BlockId, op: Op, args: &[ValueId]) -> ValueId {
        let value = self.create(op, args, None);
        self.place_last(block, value)
    }

    /// The only block that enters a loop from outside, if that ends in a jump.
    pub fn preheader(&self, cfg: &Cfg, header: BlockId) -> Option<BlockId> {
        let [first, second, ..] = *cfg.predecessors(header) else { return None };
        (cfg.is_back_edge(second, header) && matches!(self[first].terminator, Terminator::Jump(_))).then_some(first)
    }

    /// The arguments of one parameter, in the order of the block's predecessors.
    pub fn inputs<'b>(&'b self, cfg: &'b Cfg, block: BlockId, index: usize) -> impl Iterator<Item = ValueId> + 'b {
        cfg.incoming(self.function, block).map(move |(_, edge)| self.resolve(edge.args[index]))
    }
}
