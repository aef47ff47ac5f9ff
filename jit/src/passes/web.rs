//! The parameters through which one variable goes round a loop.

use super::tables::Table;
use super::unit::Unit;
use crate::ir::{BlockId, Cfg, Op, ValueId};

pub struct Web {
    /// Each with its block and position. That of the header is first.
    pub params: Vec<(ValueId, BlockId, usize)>,
    /// What the loop assigns to the variable.
    pub sources: Vec<ValueId>,
}

impl Web {
    pub fn new(unit: &Unit, cfg: &Cfg, homes: &Table<BlockId>, header: BlockId, index: usize) -> Self {
        let mut web = Self { params: vec![(unit[header].params[index], header, index)], sources: Vec::new() };
        let mut done = 0;
        while let Some(&(_, block, index)) = web.params.get(done) {
            for input in unit.inputs(cfg, block, index).skip(usize::from(done == 0)) {
                let root = unit.root(input);
                if web.params.iter().any(|member| member.0 == root) {
                    continue;
                }
                let home = homes[root];
                let is_inner = unit[root].op == Op::Param && cfg.position(home) > cfg.position(header);
                let position = || unit[home].params.iter().position(|&param| param == root);
                match (is_inner && unit[input].ty == unit[root].ty).then(position).flatten() {
                    Some(index) => web.params.push((root, home, index)),
                    None => web.sources.push(input),
                }
            }
            done += 1;
        }
        web
    }
}
