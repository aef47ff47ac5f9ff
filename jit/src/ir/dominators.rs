//! The dominator tree. The graph is reducible, so one sweep in reverse postorder finds it.

use super::{BlockId, Cfg, Function};
use std::ops::Range;

/// Answers for reachable blocks only.
pub struct Dominators {
    parents: Vec<BlockId>,
    /// The part of `preorder` that each block dominates.
    spans: Vec<Range<u32>>,
    preorder: Vec<BlockId>,
}

impl Dominators {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut parents = vec![Function::ENTRY; function.blocks.len()];
        let inner = &cfg.order()[1..];
        for &block in inner {
            let forward = cfg.predecessors(block).iter().copied().filter(|&from| !cfg.is_back_edge(from, block));
            let common = forward.reduce(|mut a, mut b| {
                while a != b {
                    let later = if cfg.position(a) > cfg.position(b) { &mut a } else { &mut b };
                    *later = parents[later.index()];
                }
                a
            });
            parents[block.index()] = common.unwrap_or(Function::ENTRY);
        }

        let mut sizes = vec![1; parents.len()];
        for &block in inner.iter().rev() {
            sizes[parents[block.index()].index()] += sizes[block.index()];
        }
        let mut spans = vec![0..0; parents.len()];
        let mut preorder = vec![Function::ENTRY; cfg.order().len()];
        spans[0] = 0..1;
        for &block in inner {
            let parent = &mut spans[parents[block.index()].index()];
            let start = parent.end;
            parent.end += sizes[block.index()];
            spans[block.index()] = start..start + 1;
            preorder[start as usize] = block;
        }
        Self { parents, spans, preorder }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        (block != Function::ENTRY).then(|| self.parents[block.index()])
    }

    /// A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        self.spans[above.index()].contains(&self.spans[below.index()].start)
    }

    /// A walk of the tree in which each block also follows all its predecessors but those on back edges.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }
}
