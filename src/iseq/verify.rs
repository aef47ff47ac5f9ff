//! The verifier. Both tiers trust what it proves: no stack underflow, one depth wherever paths join, no way to run off
//! the end, and operands that index their tables.

use super::{CatchKind, Insn, Iseq, Label};

/// Checks an ISeq, and returns the most operands that its stack ever holds.
pub fn verify(iseq: &Iseq) -> Result<usize, String> {
    for (at, &insn) in iseq.insns.iter().enumerate() {
        if !has_valid_operands(iseq, insn) {
            return Err(format!("{} at {at} has a bad operand", insn.name()));
        }
    }
    trace(iseq).map(|flow| flow.deepest as usize)
}

/// How many operands are on the stack before each instruction of a verified ISeq; `None` where nothing leads.
pub fn stack_depths(iseq: &Iseq) -> Vec<Option<u32>> {
    trace(iseq).expect("the compiler verifies every ISeq").depths
}

fn has_valid_operands(iseq: &Iseq, insn: Insn) -> bool {
    match insn {
        Insn::GetLocal0 { local } | Insn::SetLocal0 { local } => local.index() < iseq.locals.len(),
        Insn::GetLocal1 { .. } | Insn::SetLocal1 { .. } | Insn::GetLocal { .. } | Insn::SetLocal { .. } => {
            iseq.is_nested()
        }
        Insn::OptGetConstantPath { path } => path.index() < iseq.paths.len(),
        Insn::OptCaseDispatch { table } => table.index() < iseq.cases.len(),
        Insn::CheckKeyword { .. } => !iseq.params.keywords.is_empty(),
        _ => {
            insn.call().is_none_or(|call| call.index() < iseq.calls.len())
                && insn.body().is_none_or(|body| body.index() < iseq.children.len())
        }
    }
}

struct Flow {
    depths: Vec<Option<u32>>,
    deepest: u32,
    unvisited: Vec<(usize, u32)>,
}

impl Flow {
    /// Records an edge, and says whether it is the first to reach its target.
    fn arrive(&mut self, at: usize, depth: u32) -> Result<bool, String> {
        self.deepest = self.deepest.max(depth);
        match self.depths.get_mut(at).ok_or_else(|| format!("control reaches {at}, past the end"))?.replace(depth) {
            Some(known) if known != depth => Err(format!("{at} is reached with depths {known} and {depth}")),
            known => Ok(known.is_none()),
        }
    }

    fn enqueue(&mut self, target: Label, depth: u32) -> Result<(), String> {
        if self.arrive(target.index(), depth)? {
            self.unvisited.push((target.index(), depth));
        }
        Ok(())
    }
}

fn trace(iseq: &Iseq) -> Result<Flow, String> {
    let mut flow = Flow { depths: vec![None; iseq.insns.len()], deepest: 0, unvisited: Vec::new() };
    for &entry in [Label(0)].iter().chain(&iseq.params.optional_entries) {
        flow.enqueue(entry, 0)?;
    }
    for entry in &iseq.catch_table {
        let pushed = match entry.kind {
            CatchKind::Rescue | CatchKind::Ensure => 2,
            CatchKind::Break(_) | CatchKind::Next => 1,
            CatchKind::Redo => 0,
            CatchKind::RestoreError => continue,
        };
        flow.enqueue(entry.handler, entry.depth + pushed)?;
    }
    while let Some((mut at, mut depth)) = flow.unvisited.pop() {
        loop {
            let insn = iseq.insns[at];
            let effect = insn.stack_effect(iseq);
            let kept = depth.checked_sub(effect.pops as u32);
            depth = kept.ok_or_else(|| format!("{} at {at} underflows the stack", insn.name()))? + effect.pushes as u32;
            if let Some(target) = insn.target() {
                flow.enqueue(target, depth)?;
            } else if let Insn::OptCaseDispatch { table } = insn {
                iseq.cases[table.index()].targets().try_for_each(|target| flow.enqueue(target, depth))?;
            }
            at += 1;
            if !insn.falls_through() || !flow.arrive(at, depth)? {
                break;
            }
        }
    }
    Ok(flow)
}
