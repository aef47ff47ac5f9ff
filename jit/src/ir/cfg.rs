//! The edges of the graph, and the order of its blocks.

use super::{BlockId, Edge, Function, StateId, Terminator, ValueId};

impl Edge {
    pub const fn to(target: BlockId) -> Self {
        Self { target, args: Vec::new() }
    }
}

impl Terminator {
    /// `then` comes before `otherwise`, and the cases before the default.
    #[inline]
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        (0..).map_while(move |index| match (self, index) {
            (Self::Jump(edge) | Self::Branch { then: edge, .. }, 0) | (Self::Branch { otherwise: edge, .. }, 1) => {
                Some(edge)
            }
            (Self::Switch { cases, default, .. }, _) if index <= cases.len() => {
                Some(cases.get(index).map_or(default, |case| &case.1))
            }
            _ => None,
        })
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
    #[inline]
    pub fn successors(&self) -> impl Iterator<Item = BlockId> {
        self.edges().map(|edge| edge.target)
    }

    /// The value that it tests or returns.
    #[inline]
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

/// A list of blocks for each block.
struct Lists {
    /// Where each list starts, and where the last ends.
    starts: Vec<u32>,
    items: Vec<BlockId>,
}

impl Lists {
    fn of_successors(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut lists = Self { starts: Vec::with_capacity(count + 1), items: Vec::with_capacity(count * 2) };
        lists.starts.push(0);
        for block in &function.blocks {
            block.terminator.successors().for_each(|successor| lists.items.push(successor));
            lists.starts.push(lists.items.len() as u32);
        }
        lists
    }

    #[inline]
    fn get(&self, block: BlockId) -> &[BlockId] {
        &self.items[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// Turns round the edges that leave these blocks.
    fn reversed(&self, sources: &[BlockId]) -> Self {
        let mut starts = vec![0; self.starts.len()];
        sources.iter().flat_map(|&source| self.get(source)).for_each(|target| starts[target.index()] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut items = vec![Function::ENTRY; starts[starts.len() - 1] as usize];
        for &source in sources.iter().rev() {
            for target in self.get(source) {
                starts[target.index()] -= 1;
                items[starts[target.index()] as usize] = source;
            }
        }
        Self { starts, items }
    }
}

/// The blocks that can be reached from the entry.
pub struct Cfg {
    order: Vec<BlockId>,
    positions: Vec<u32>,
    successors: Lists,
    predecessors: Lists,
}

impl Cfg {
    const UNREACHED: u32 = u32::MAX;

    pub fn new(function: &Function) -> Self {
        let successors = Lists::of_successors(function);
        let mut positions = vec![Self::UNREACHED; function.blocks.len()];
        let mut order = Vec::with_capacity(positions.len());
        let mut stack = Vec::with_capacity(positions.len());
        stack.push((Function::ENTRY, successors.get(Function::ENTRY).iter()));
        positions[Function::ENTRY.index()] = 0;
        while let Some((block, rest)) = stack.last_mut() {
            if let Some(&next) = rest.rfind(|next| positions[next.index()] == Self::UNREACHED) {
                positions[next.index()] = 0;
                stack.push((next, successors.get(next).iter()));
            } else {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();
        (0..).zip(&order).for_each(|(position, block)| positions[block.index()] = position);
        Self { predecessors: successors.reversed(&order), order, positions, successors }
    }

    /// Whether the function still has the edges that this was made from.
    pub fn describes(&self, function: &Function) -> bool {
        let is_same =
            |&block: &BlockId| function[block].terminator.successors().eq(self.successors.get(block).iter().copied());
        function.blocks.len() == self.positions.len() && self.order.iter().all(is_same)
    }

    /// Reverse postorder: a block comes after all its predecessors but those on back edges.
    #[inline]
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A block's index in [`Self::order`].
    #[inline]
    pub fn position(&self, block: BlockId) -> usize {
        self.positions[block.index()] as usize
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.positions[block.index()] != Self::UNREACHED
    }

    /// One for each edge from a reachable block, in reverse postorder.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(block)
    }

    #[inline]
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
