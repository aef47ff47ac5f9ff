//! What the bytecode of an ISeq says before it runs: its loops, which locals are live, and who assigns them.

use crate::iseq::{CatchKind, Insn, Iseq, Label, Level, Local};
use crate::sym;

#[derive(Clone, PartialEq, Eq)]
pub struct LocalSet(smallvec::SmallVec<u64, 1>);

impl LocalSet {
    fn new(count: usize) -> Self {
        Self(smallvec::from_elem(0, count.div_ceil(64)))
    }

    pub fn contains(&self, local: Local) -> bool {
        self.0[local.index() / 64] >> (local.0 % 64) & 1 == 1
    }

    fn set(&mut self, local: Local, present: bool) {
        let (word, bit) = (&mut self.0[local.index() / 64], 1 << (local.0 % 64));
        *word = if present { *word | bit } else { *word & !bit };
    }

    fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }
}

pub struct Loop {
    pub header: Label,
    /// Its last backward jump.
    pub end: Label,
    pub assigned: LocalSet,
}

pub struct Analysis {
    /// By header.
    pub loops: Vec<Loop>,
    /// Before each instruction. What a block reads is always live.
    live: Vec<LocalSet>,
    /// Set once a Binding has been taken where none was foreseen.
    pub all_are_live: std::cell::Cell<bool>,
    assigned_by_blocks: LocalSet,
    assigned: LocalSet,
}

/// The local that an instruction reads or writes, how far out it is, and whether it writes.
pub fn local_access(insn: Insn) -> Option<(Local, Level, bool)> {
    Some(match insn {
        Insn::GetLocal0 { local } => (local, Level(0), false),
        Insn::GetLocal1 { local } => (local, Level(1), false),
        Insn::GetLocal { local, level } => (local, level, false),
        Insn::SetLocal0 { local } => (local, Level(0), true),
        Insn::SetLocal1 { local } => (local, Level(1), true),
        Insn::SetLocal { local, level } => (local, level, true),
        _ => return None,
    })
}

impl Analysis {
    pub fn of(iseq: &Iseq) -> Self {
        let none = LocalSet::new(iseq.locals.len());
        let (mut read_by_blocks, mut assigned_by_blocks) = (none.clone(), none.clone());
        let mut blocks: Vec<_> = iseq.children.iter().map(|child| (child, Level(1))).collect();
        while let Some((block, depth)) = blocks.pop() {
            if !block.is_nested() {
                continue;
            }
            for (local, _, writes) in
                block.insns.iter().filter_map(|&insn| local_access(insn)).filter(|access| access.1 == depth)
            {
                if writes { &mut assigned_by_blocks } else { &mut read_by_blocks }.set(local, true);
            }
            blocks.extend(block.children.iter().map(|child| (child, Level(depth.0 + 1))));
        }
        let assigned_in = |insns: &[Insn]| {
            let mut assigned = none.clone();
            let writes = insns
                .iter()
                .filter_map(|&insn| local_access(insn))
                .filter(|&(_, level, writes)| writes && level == Level(0));
            writes.for_each(|(local, ..)| assigned.set(local, true));
            assigned
        };
        let mut ends = std::collections::BTreeMap::new();
        for (index, insn) in iseq.insns.iter().enumerate() {
            ends.extend(
                insn.target().filter(|target| target.index() <= index).map(|header| (header, Label(index as u32))),
            );
        }
        let loops = ends.into_iter().map(|(header, end)| Loop {
            header,
            end,
            assigned: assigned_in(&iseq.insns[header.index()..end.index()]),
        });
        Self {
            loops: loops.collect(),
            live: liveness(iseq, &read_by_blocks),
            all_are_live: (iseq.traits.reflects || iseq.calls.iter().any(|call| may_reflect(call.name))).into(),
            assigned: assigned_in(&iseq.insns),
            assigned_by_blocks,
        }
    }

    pub fn loop_at(&self, header: Label) -> Option<&Loop> {
        self.loops.binary_search_by_key(&header, |found| found.header).ok().map(|index| &self.loops[index])
    }

    pub fn innermost_loop_around(&self, pc: Label) -> Option<&Loop> {
        self.loops.iter().rfind(|found| (found.header..=found.end).contains(&pc))
    }

    pub fn is_live(&self, pc: Label, local: Local) -> bool {
        self.all_are_live.get() || self.live[pc.index()].contains(local)
    }

    pub fn is_assigned_by_blocks(&self, local: Local) -> bool {
        self.assigned_by_blocks.contains(local)
    }

    /// Whether it keeps the value that it has on entry.
    pub fn is_never_assigned(&self, local: Local) -> bool {
        !self.assigned.contains(local) && !self.is_assigned_by_blocks(local)
    }
}

/// Whether a call of this name may turn out to be one of `binding` or `eval`.
fn may_reflect(name: crate::object::Symbol) -> bool {
    [sym!("send"), sym!("__send__"), sym!("public_send"), sym!("eval")].contains(&name)
}

fn liveness(iseq: &Iseq, always: &LocalSet) -> Vec<LocalSet> {
    let mut live = vec![always.clone(); iseq.insns.len()];
    let has_handler = |kind| matches!(kind, CatchKind::Rescue | CatchKind::Ensure | CatchKind::Break(_));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (index, &insn) in iseq.insns.iter().enumerate().rev() {
            let mut now = if insn.falls_through() { live.get(index + 1).unwrap_or(always) } else { always }.clone();
            insn.target().inspect(|target| now.add_all(&live[target.index()]));
            match (insn, local_access(insn)) {
                (_, Some((local, Level(0), writes))) => now.set(local, !writes || always.contains(local)),
                (Insn::CheckKeyword { .. }, _) => now.set(iseq.params.missing_keywords().unwrap_or_default(), true),
                (Insn::OptCaseDispatch { table }, _) => {
                    iseq.cases[table.index()].targets().for_each(|target| now.add_all(&live[target.index()]))
                }
                _ => {}
            }
            let covering =
                iseq.catch_table.iter().filter(|entry| (entry.start.index()..entry.end.index()).contains(&index));
            covering
                .filter(|entry| has_handler(entry.kind))
                .for_each(|entry| now.add_all(&live[entry.handler.index()]));
            has_changed |= now != live[index];
            live[index] = now;
        }
    }
    live
}
