//! Natural loops and how they nest.

use super::{BlockId, Cfg, Function};
use std::ops::Index;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LoopId(pub u32);

impl LoopId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<BlockId>,
    pub is_innermost: bool,
}

pub struct Loops {
    loops: Vec<Loop>,
    innermost: Vec<Option<LoopId>>,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut loops: Vec<Loop> = Vec::new();
        let mut innermost: Vec<Option<LoopId>> = vec![None; function.blocks.len()];
        let mut pending = Vec::new();
        for &header in cfg.order().iter().rev().filter(|&&block| cfg.is_loop_header(block)) {
            let id = LoopId(loops.len() as u32);
            loops.push(Loop { header, parent: None, blocks: Vec::new(), is_innermost: true });
            innermost[header.index()] = Some(id);
            pending.extend(cfg.predecessors(header).iter().filter(|&&from| cfg.is_back_edge(from, header)));
            while let Some(block) = pending.pop() {
                let Some(mut found) = innermost[BlockId::index(block)] else {
                    innermost[block.index()] = Some(id);
                    pending.extend(cfg.predecessors(block));
                    continue;
                };
                while let Some(parent) = loops[found.index()].parent {
                    found = parent;
                }
                if found != id {
                    loops[found.index()].parent = Some(id);
                    loops[id.index()].is_innermost = false;
                    pending.extend(cfg.predecessors(loops[found.index()].header));
                }
            }
        }
        for &block in cfg.order() {
            let mut around = innermost[block.index()];
            while let Some(id) = around {
                loops[id.index()].blocks.push(block);
                around = loops[id.index()].parent;
            }
        }
        Self { loops, innermost }
    }

    /// Inner loops come before the loops around them.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        (0..self.loops.len() as u32).map(LoopId)
    }

    /// The innermost loop that holds the block.
    pub fn of(&self, block: BlockId) -> Option<LoopId> {
        self.innermost.get(block.index()).copied().flatten()
    }

    /// The loops that hold the block, from the inside out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.of(block), |&id| self[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.around(block).any(|around| around == id)
    }
}

impl Index<LoopId> for Loops {
    type Output = Loop;
    fn index(&self, id: LoopId) -> &Loop {
        &self.loops[id.index()]
    }
}
