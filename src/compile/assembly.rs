//! Finishes an ISeq: resolves labels, shortens jumps, drops dead code and verifies the result.

use super::Compiler;
use super::scope::Scope;
use crate::iseq::{self, CatchKind, Events, Insn, Iseq, Label, Optimizations};
use std::rc::Rc;

impl<'a> Compiler<'a> {
    pub(super) fn assemble(&mut self, scope: Scope<'a>) -> Rc<Iseq> {
        let Scope { mut iseq, labels, entry_nop, reads_input, inverts, .. } = scope;
        if self.error.is_some() {
            return Rc::new(iseq);
        }
        let traits = &mut iseq.traits;
        traits.reads_last_match |= traits.reflects || reads_input && inverts;
        traits.uses_block |= traits.reflects;
        traits.has_env |= traits.reads_last_match;

        relabel(&mut iseq, |label| Label(labels[label.index()].position));
        if self.options.optimizations.contains(Optimizations::PEEPHOLE_OPTIMIZATION) {
            shorten_jumps(&mut iseq);
        }
        drop_dead_code(&mut iseq, entry_nop);
        match iseq::verify(&iseq) {
            Ok(max_stack) => iseq.max_stack = max_stack,
            Err(fault) => self.fail(&format!("compiler fault in {}: {fault}", iseq.label)),
        }
        Rc::new(iseq)
    }
}

fn relabel(iseq: &mut Iseq, new: impl Fn(Label) -> Label) {
    let update = |label: &mut Label| *label = new(*label);
    iseq.insns.iter_mut().filter_map(Insn::target_mut).for_each(update);
    iseq.params.optional_entries.iter_mut().for_each(update);
    for entry in &mut iseq.catch_table {
        [&mut entry.start, &mut entry.end, &mut entry.handler].into_iter().for_each(update);
    }
    for table in &mut iseq.cases {
        table.cases.iter_mut().map(|(_, label)| label).chain([&mut table.otherwise]).for_each(update);
    }
}

/// Sends forward jumps straight to where they end up. Going backwards, each target has already been shortened.
fn shorten_jumps(iseq: &mut Iseq) {
    for at in (0..iseq.insns.len()).rev() {
        let insn = iseq.insns[at];
        let Some(target) = insn.target().filter(|target| target.index() > at) else { continue };
        match (insn, iseq.insns[target.index()]) {
            (Insn::Jump { .. }, Insn::Leave) => {
                iseq.insns[at] = Insn::Leave;
                iseq.lines[at] = iseq.lines[target.index()];
            }
            (_, Insn::Jump { target: last }) if last > target && iseq.lines[target.index()].events.is_empty() => {
                *iseq.insns[at].target_mut().expect("it has a target") = last;
            }
            _ => {}
        }
    }
}

/// One forward pass finds everything reachable, since a loop is entered at its header and a handler follows its range.
fn drop_dead_code(iseq: &mut Iseq, entry_nop: Option<usize>) {
    let count = iseq.insns.len();
    // A loop that starts the body would fire the entry event on every turn.
    let entry_nop = entry_nop.filter(|&nop| !iseq.insns.contains(&Insn::Jump { target: Label(nop as u32 + 1) }));
    let mut is_target = vec![false; count + 1];
    for entry in &iseq.params.optional_entries {
        is_target[entry.index()] = true;
    }
    let mut handlers: Vec<_> = iseq.catch_table.iter().filter(|entry| entry.kind != CatchKind::RestoreError).collect();
    handlers.sort_by_key(|entry| std::cmp::Reverse(entry.handler));

    let mut moved: Vec<Label> = Vec::with_capacity(count + 1);
    let (mut kept, mut is_live, mut events) = (0, true, Events::empty());
    for at in 0..count {
        moved.push(Label(kept as u32));
        while let Some(entry) = handlers.pop_if(|entry| entry.handler.index() <= at) {
            is_live |= entry.end.index() <= at && moved[entry.start.index()] < moved[entry.end.index()];
        }
        is_live |= is_target[at];
        if !is_live {
            continue;
        }
        let (insn, mut line) = (iseq.insns[at], iseq.lines[at]);
        if entry_nop == Some(at) {
            events = line.events;
            continue;
        }
        if insn == (Insn::Jump { target: Label(at as u32 + 1) }) && (line.events | events).is_empty() {
            continue;
        }
        if let Some(target) = insn.target() {
            is_target[target.index()] = true;
        } else if let Insn::OptCaseDispatch { table } = insn {
            iseq.cases[table.index()].targets().for_each(|target| is_target[target.index()] = true);
        }
        line.events |= std::mem::take(&mut events);
        (iseq.insns[kept], iseq.lines[kept]) = (insn, line);
        kept += 1;
        is_live = insn.falls_through();
    }
    moved.push(Label(kept as u32));
    iseq.insns.truncate(kept);
    iseq.lines.truncate(kept);
    relabel(iseq, |label| moved[label.index()]);
    iseq.catch_table.retain(|entry| entry.start < entry.end);
}
