//! The edges of the graph, and the order of its blocks.

use super::{BlockId, Edge, Function, StateId, Terminator, ValueId};
use smallvec::SmallVec;

impl Edge {
    pub const fn to(target: BlockId) -> Self {
        Self { target, args: Vec::new() }
    }
}

impl Terminator {
    /// `then` comes before `otherwise`, and the cases before the default.
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = &Edge> {
        let (cases, first, last): (&[_], _, _) = match self {
            Self::Jump(edge) => (&[], None, Some(edge)),
            Self::Branch { then, otherwise, .. } => (&[], Some(then), Some(otherwise)),
            Self::Switch { cases, default, .. } => (cases, None, Some(default)),
            Self::Return(_) | Self::Exit(_) | Self::Unreachable => (&[], None, None),
        };
        cases.iter().map(|(_, edge)| edge).chain(first).chain(last)
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let (cases, first, last): (&mut [_], _, _) = match self {
            Self::Jump(edge) => (&mut [], None, Some(edge)),
            Self::Branch { then, otherwise, .. } => (&mut [], Some(then), Some(otherwise)),
            Self::Switch { cases, default, .. } => (cases, None, Some(default)),
            Self::Return(_) | Self::Exit(_) | Self::Unreachable => (&mut [], None, None),
        };
        cases.iter_mut().map(|(_, edge)| edge).chain(first).chain(last)
    }

    /// One for each edge, so a block may come twice.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        self.edges().map(|edge| edge.target)
    }

    /// The value that it tests or returns.
    pub const fn operand(&self) -> Option<ValueId> {
        match *self {
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(value) => Some(value),
            Self::Jump(_) | Self::Exit(_) | Self::Unreachable => None,
        }
    }

    pub const fn state(&self) -> Option<StateId> {
        if let Self::Exit(state) = *self { Some(state) } else { None }
    }

    /// Its operand and the arguments of its edges.
    pub fn values(&self) -> impl Iterator<Item = ValueId> {
        self.operand().into_iter().chain(self.edges().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_values(&mut self, mut map: impl FnMut(ValueId) -> ValueId) {
        if let Self::Branch { condition: value, .. } | Self::Switch { value, .. } | Self::Return(value) = self {
            *value = map(*value);
        }
        for argument in self.edges_mut().flat_map(|edge| &mut edge.args) {
            *argument = map(*argument);
        }
    }
}

/// The blocks that can be reached from the entry.
pub struct Cfg {
    order: Vec<BlockId>,
    positions: Vec<u32>,
    predecessors: Vec<SmallVec<[BlockId; 4]>>,
}

impl Cfg {
    const UNREACHED: u32 = u32::MAX;

    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut seen = vec![false; count];
        let mut order = Vec::with_capacity(count);
        let mut stack = vec![(Function::ENTRY, false)];
        while let Some((block, finished)) = stack.pop() {
            if finished {
                order.push(block);
            } else if !std::mem::replace(&mut seen[block.index()], true) {
                stack.push((block, true));
                stack.extend(function[block].terminator.successors().map(|successor| (successor, false)));
            }
        }
        order.reverse();

        let mut positions = vec![Self::UNREACHED; count];
        let mut predecessors = vec![SmallVec::new(); count];
        for (position, &block) in order.iter().enumerate() {
            positions[block.index()] = position as u32;
            for successor in function[block].terminator.successors() {
                predecessors[successor.index()].push(block);
            }
        }
        Self { order, positions, predecessors }
    }

    /// Reverse postorder: a block comes after all its predecessors but those on back edges.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A block's index in [`Self::order`].
    pub fn position(&self, block: BlockId) -> usize {
        self.positions[block.index()] as usize
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.positions[block.index()] != Self::UNREACHED
    }

    /// One for each edge from a reachable block, in reverse postorder.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        &self.predecessors[block.index()]
    }

    pub fn is_back_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.position(to) <= self.position(from)
    }

    pub fn is_loop_header(&self, block: BlockId) -> bool {
        self.predecessors(block).last().is_some_and(|&from| self.is_back_edge(from, block))
    }

    /// The edges into a block, with their sources, in the order of [`Self::predecessors`].
    pub fn incoming<'a>(&'a self, function: &'a Function, block: BlockId) -> impl Iterator<Item = (BlockId, &'a Edge)> {
        self.predecessors(block).chunk_by(|a, b| a == b).flat_map(move |run| {
            function[run[0]].terminator.edges().filter(move |edge| edge.target == block).map(|edge| (run[0], edge))
        })
    }
}
