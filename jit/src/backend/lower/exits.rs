//! Exits: cold code that stores the values of a frame state and calls the runtime.
//!
//! Neighbouring states hold mostly the same values, so exits share their stores. Each exit's values are sorted with
//! the commonest first and entered in a prefix tree. A node stores its value in the slot numbered by its depth and
//! goes on to its parent, and the root makes the call.

use super::Lowering;
use crate::abi::{ExitCause, ExitMap, Location, VirtualObject};
use crate::ir::{Op, StateId, ValueId};
use crate::layout::WORD;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use foldhash::HashMap;
use std::cmp::Reverse;

/// Words of the scratch slot.
const INDEX: usize = 0;
const RESULT: usize = 1;
const SLOTS: usize = 2;

#[derive(Default)]
pub struct Exits {
    list: Vec<Exit>,
    pub guards: Vec<(Op, u32)>,
    shared: HashMap<(StateId, ExitCause), Block>,
}

#[derive(Clone, Copy)]
struct Exit {
    block: Block,
    state: StateId,
    cause: ExitCause,
    result: Option<Value>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The value, its slot and the parent node; `None` at the root.
    store: Option<(ValueId, u32, usize)>,
    /// How many exits and nodes go on to this one.
    entries: u32,
    block: Option<Block>,
}

struct Tree {
    nodes: Vec<Node>,
    children: HashMap<(usize, ValueId), usize>,
}

impl Tree {
    const ROOT: usize = 0;

    /// The node at which an exit with these values starts.
    fn insert(&mut self, values: &[ValueId]) -> usize {
        let mut node = Self::ROOT;
        for (slot, &value) in values.iter().enumerate() {
            node = *self.children.entry((node, value)).or_insert_with(|| {
                self.nodes[node].entries += 1;
                self.nodes.push(Node { store: Some((value, slot as u32, node)), entries: 0, block: None });
                self.nodes.len() - 1
            });
        }
        self.nodes[node].entries += 1;
        node
    }
}

fn renumber_map(map: &mut ExitMap, slots: &[u32]) {
    let in_objects = map.objects.iter_mut().flat_map(|object| match object {
        VirtualObject::Cell { words, .. } | VirtualObject::Array { elements: words } => words,
    });
    let in_frames = map.frames.iter_mut().flat_map(|frame| &mut frame.values);
    in_frames.chain(in_objects).for_each(|location| renumber(location, slots));
}

fn renumber(location: &mut Location, slots: &[u32]) {
    match location {
        Location::Slot { index, .. } | Location::Unsigned { index } => *index = slots[*index as usize],
        Location::Computed(_, operands) => operands.iter_mut().for_each(|operand| renumber(operand, slots)),
        Location::Select(operands) => operands.iter_mut().for_each(|operand| renumber(operand, slots)),
        Location::Dead | Location::Constant(_) | Location::Object(_) => {}
    }
}

impl Lowering<'_, '_> {
    pub(super) fn state_of(&self, id: ValueId) -> StateId {
        self.function[id].state.expect("an instruction that exits has a frame state")
    }

    pub(super) fn exit(&mut self, state: StateId, cause: ExitCause) -> Block {
        if let Some(&block) = self.exits.shared.get(&(state, cause)) {
            return block;
        }
        let block = self.new_block(true);
        self.exits.list.push(Exit { block, state, cause, result: None });
        self.exits.shared.insert((state, cause), block);
        block
    }

    /// Records that an instruction's test leads to an exit, which is nearly always the latest.
    pub(super) fn note_check(&mut self, id: ValueId, exit: Block) {
        let index = self.exits.list.iter().rposition(|known| known.block == exit);
        let check = index.map(|index| (self.function[id].op, index as u32));
        self.exits.guards.extend(check);
        self.note(|note| note.check = check);
    }

    pub(super) fn guard_exit(&mut self, state: StateId) -> Block {
        self.exit(state, if self.facts.enters_loop(state) { ExitCause::Hoisted } else { ExitCause::Guard })
    }

    pub(super) fn call_exit(&mut self, state: StateId, result: Value) -> Block {
        let block = self.new_block(true);
        self.exits.list.push(Exit { block, state, cause: ExitCause::Call, result: Some(result) });
        block
    }

    pub(super) fn write_exits(&mut self) -> Vec<ExitMap> {
        let exits = std::mem::take(&mut self.exits.list);
        let (maps, mut tree, starts) = self.plan_exits(&exits);
        let mut pending = Vec::new();
        for (index, (exit, start)) in exits.iter().zip(starts).enumerate() {
            self.enter_block(exit.block);
            self.note_place(exit.state);
            self.note(|note| note.exit = Some(index as u32));
            let index = self.word(index as i64);
            self.store_scratch(INDEX, index);
            if let Some(result) = exit.result {
                let is_narrow = self.builder.func.dfg.value_type(result).bytes() < I64.bytes();
                let result = if is_narrow { self.ins().uextend(I64, result) } else { result };
                self.store_scratch(RESULT, result);
            }
            self.climb(&mut tree, start, false, &mut pending);
        }
        self.note(|note| (note.place, note.exit) = (None, None));
        while let Some((node, block)) = pending.pop() {
            self.enter_block(block);
            self.climb(&mut tree, node, true, &mut pending);
        }
        maps
    }

    /// The maps, the tree of stores, and the node at which each exit enters it.
    fn plan_exits(&self, exits: &[Exit]) -> (Vec<ExitMap>, Tree, Vec<usize>) {
        let mut plans: Vec<_> = exits.iter().map(|exit| self.function.exit_map(exit.state, exit.cause)).collect();
        let mut counts = vec![0u32; self.function.insts.len()];
        for value in plans.iter_mut().flat_map(|(_, values)| values) {
            *value = self.origin(*value);
            counts[value.index()] += 1;
        }
        let rank = |value: &ValueId| (Reverse(counts[value.index()]), *value);

        let root = Node { store: None, entries: 0, block: None };
        let mut tree = Tree { nodes: vec![root], children: HashMap::default() };
        let (mut sorted, mut slots) = (Vec::new(), Vec::new());
        let starts = plans.iter_mut().map(|(map, values)| {
            sorted.clone_from(values);
            sorted.sort_unstable_by_key(rank);
            sorted.dedup();
            slots.clear();
            slots.extend(values.iter().map(|value| sorted.partition_point(|other| rank(other) < rank(value)) as u32));
            renumber_map(map, &slots);
            tree.insert(&sorted)
        });
        let starts = starts.collect();
        (plans.into_iter().map(|(map, _)| map).collect(), tree, starts)
    }

    /// Writes stores from `node` upward, until a node that others enter too and that so needs a block of its own.
    fn climb(&mut self, tree: &mut Tree, mut node: usize, mut owns_node: bool, pending: &mut Vec<(usize, Block)>) {
        while std::mem::take(&mut owns_node) || tree.nodes[node].entries == 1 {
            let Some((value, slot, parent)) = tree.nodes[node].store else { return self.call_runtime_exit() };
            let value = self.get_widened(value);
            self.store_scratch(SLOTS + slot as usize, value);
            node = parent;
        }
        let block = *tree.nodes[node].block.get_or_insert_with(|| {
            let block = self.new_block(true);
            pending.push((node, block));
            block
        });
        self.jump(block, &[]);
    }

    fn call_runtime_exit(&mut self) {
        self.reserve_scratch(SLOTS + 1);
        let scratch = self.scratch;
        let args = [
            self.address(self.runtime.vm),
            self.address(self.identity.unit),
            self.ins().stack_load(I64, I64, scratch, (INDEX * WORD) as i32),
            self.ins().stack_addr(I64, scratch, (SLOTS * WORD) as i32),
            self.ins().stack_load(I64, I64, scratch, (RESULT * WORD) as i32),
            self.link_address(),
        ];
        let callee = self.address(self.runtime.exit);
        let result = self.call_address("exit", callee, &args, I64);
        self.ins().return_(&[result]);
    }
}
