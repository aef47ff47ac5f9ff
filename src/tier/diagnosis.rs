//! Why a program is slow: the places where compiled code was left or thrown away, and the calls that it cannot predict.

use super::names;
use crate::heap::{Gc, Value};
use crate::iseq::{Insn, Label};
use crate::object::Heap;
use crate::vm::{Code, Types};
use indexmap::IndexMap;
use rutile_jit::ir::Op;

/// A call that has met more classes than this is worth a mention.
const FEW_CLASSES: usize = 4;

/// Findings of one sort: how often each thing happened at each place.
#[derive(Clone, Default, Debug)]
pub struct Tally(IndexMap<(String, String), u64, foldhash::fast::RandomState>);

impl Tally {
    /// Gives the finding's index, for [`Tally::repeat`].
    pub fn add(&mut self, place: String, what: String, count: u64) -> usize {
        let entry = self.0.entry((place, what));
        let index = entry.index();
        *entry.or_default() += count;
        index
    }

    /// For a finding that is made again with a newer count.
    pub fn update(&mut self, place: String, what: String, count: u64) {
        self.0.insert((place, what), count);
    }

    pub fn repeat(&mut self, index: usize) {
        self.0[index] += 1;
    }

    /// The commonest first: count, place, and what happened.
    pub fn ranked(&self) -> Vec<(u64, &str, &str)> {
        let mut all: Vec<_> = self.0.iter().map(|((place, what), &count)| (count, &**place, &**what)).collect();
        all.sort_by_key(|finding| std::cmp::Reverse(finding.0));
        all
    }
}

/// One list of a report.
pub struct Findings<'a> {
    pub name: &'static str,
    /// What its counts are of.
    pub unit: &'static str,
    pub tally: &'a Tally,
}

impl Findings<'_> {
    pub fn heading(&self) -> String {
        self.name.replace('_', " ")
    }
}

/// The place in the user's code for a chain of frames, innermost first.
pub fn place_of(heap: &Heap, mut frames: impl Iterator<Item = (Gc<Code>, Label)>) -> String {
    let Some(innermost) = frames.next() else { return String::new() };
    let callers = names::call_site(innermost.0);
    match [innermost].into_iter().chain(frames).chain(callers).find(|(code, _)| !code.is_core) {
        Some((code, pc)) => format!("{} in {}", names::position(heap, code, pc), innermost.0.label(heap)),
        None => innermost.0.label(heap),
    }
}

/// Why an exit was taken, from the guards that lead to it and the stack that the instruction found.
pub fn exit_reason(heap: &Heap, code: Gc<Code>, pc: Label, checks: &[Op], stack: &[Value]) -> String {
    let (operation, insn) = (names::operation(heap, code, pc), code.iseq.insns[pc.index()]);
    let operands = &stack[stack.len().saturating_sub(insn.stack_effect(&code.iseq).pops)..];
    let types = checks.iter().filter_map(|check| if let Op::Guard(ty) = check { Some(*ty) } else { None });
    let expected = distinct(types.flat_map(|ty| names::members(heap, ty)));
    let is_send = matches!(insn, Insn::Send { .. } | Insn::OptSendWithoutBlock { .. } | Insn::InvokeSuper { .. });
    let met: Vec<_> = operands.iter().map(|&operand| names::class_of(heap, operand)).collect();
    // The arguments of a method are to blame only when nothing else can be.
    let only_types = checks.iter().all(|check| matches!(check, Op::Guard(_)));
    let blames_arguments = !is_send || only_types && met.first().is_some_and(|receiver| expected.contains(receiver));
    let suspects = met.iter().take(if blames_arguments { met.len() } else { 1 });
    let strangers = distinct(suspects.filter(|class| !expected.contains(class)).cloned());
    let conditions = distinct(
        checks.iter().filter(|check| !matches!(check, Op::Check(_))).map(|&check| names::condition(heap, check)),
    );
    match insn {
        _ if !expected.is_empty() && !strangers.is_empty() => {
            format!("{operation} expected {}, got {}", expected.join(" or "), strangers.join(" and "))
        }
        // A call that became several instructions shares one exit among their guards.
        _ if is_send && conditions.len() > 1 => {
            format!("{operation} was not compiled for these operands: {}", met.join(", "))
        }
        _ if !conditions.is_empty() => format!("{operation} counted on it that {}", conditions.join(" and ")),
        Insn::InvokeBlock { .. } => "`yield` had not met this block before".into(),
        _ if insn.call().is_some() => format!("{operation} had not met {} before", strangers.join(" and ")),
        _ => "went a way that it had not gone before".into(),
    }
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    names.collect::<indexmap::IndexSet<_, foldhash::fast::RandomState>>().into_iter().collect()
}

pub fn codes(heap: &Heap) -> impl Iterator<Item = Gc<Code>> {
    heap.cells().into_iter().filter_map(|cell| cell.value().cast())
}

/// The arithmetic in hot code that has met more than one kind of number on a side, by how often that code was entered.
pub fn mixed_numbers(heap: &Heap) -> Tally {
    const NUMBERS: [(Types, &str); 3] =
        [(Types::FIXNUM, "Integer"), (Types::BIGNUM, "big Integer"), (Types::FLOAT, "Float")];
    let mut tally = Tally::default();
    for code in codes(heap).filter(|code| code.tier_state.get().is_some()) {
        for ((pc, insn), slot) in (0..).map(Label).zip(&code.iseq.insns).zip(&code.slots) {
            let name = insn.call().map(|call| heap.symbols.bytes(code.iseq.call(call).name));
            if !matches!(name, Some(b"+" | b"-" | b"*" | b"/" | b"%" | b"<" | b"<=" | b">" | b">=")) {
                continue;
            }
            for (types, side) in [(slot.seen.get().receiver(), "left"), (slot.seen.get().argument(), "right")] {
                let met: Vec<_> =
                    NUMBERS.iter().filter(|number| types.contains(number.0)).map(|number| number.1).collect();
                if met.len() > 1 {
                    let what =
                        format!("{} has met {} on its {side}", names::operation(heap, code, pc), met.join(" and "));
                    tally.add(place_of(heap, [(code, pc)].into_iter()), what, code.calls.get().into());
                }
            }
        }
    }
    tally
}

/// The calls in warm code that have met too many classes or blocks, by how often that code was entered or looped.
pub fn megamorphic_sites(heap: &Heap, warm: u64) -> Tally {
    let mut tally = Tally::default();
    for code in codes(heap) {
        for (pc, insn) in (0..).map(Label).zip(&code.iseq.insns) {
            let Some(site) = insn.call().and_then(|call| code.existing_site(call)) else { continue };
            let count =
                site.targets().map(|target| u64::from(target.hits.get())).sum::<u64>().max(code.calls.get().into());
            let has_many_classes = site.targets().count() > FEW_CLASSES;
            if (has_many_classes || site.is_megamorphic.get()) && count >= warm {
                let mut classes = site.targets().map(|target| target.class.describe(heap));
                let examples = distinct(classes.by_ref().take(FEW_CLASSES)).join(", ");
                let more = format!("{}{}", if site.is_megamorphic.get() { "over " } else { "" }, classes.count());
                let met = if has_many_classes {
                    format!("{examples} and {more} more classes")
                } else {
                    "many blocks or names".into()
                };
                let what = format!("{} has met {met}", names::operation(heap, code, pc));
                tally.add(place_of(heap, [(code, pc)].into_iter()), what, count);
            }
        }
    }
    tally
}
