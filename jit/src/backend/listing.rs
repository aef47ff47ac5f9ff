//! A unit's machine code as lines of text, with what each line is for. The runtime adds the names that only it knows.

use super::Note;
use super::disassemble::{Reference, decode};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use target_lexicon::Architecture;

#[derive(Clone, Debug)]
pub struct Line {
    /// Its bytes in the unit.
    pub extent: Range<usize>,
    /// What jumps call it: `.L3`, or `exit2` at the start of an exit.
    pub label: Option<String>,
    pub text: String,
    pub note: Note,
    /// Whether it calls `note.callee` through a register.
    pub is_indirect_call: bool,
    /// A whole word that it has just put in a register, or that it reads from the constants.
    pub constant: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Listing {
    pub lines: Vec<Line>,
}

impl Listing {
    /// `notes` are by the offset from which they hold.
    pub(super) fn new(cpu: Architecture, code: &[u8], notes: &BTreeMap<usize, Note>) -> Self {
        let (decoded, targets) = decode(cpu, code);
        let mut named = BTreeSet::new();
        let starts = notes.iter().filter_map(|(&offset, note)| Some((offset, note.exit?)));
        let exits: BTreeMap<_, _> = starts.filter(|&(_, exit)| named.insert(exit)).collect();
        let numbers: BTreeMap<_, _> =
            targets.into_iter().filter(|target| !exits.contains_key(target)).zip(0..).collect();
        let label = |offset| match exits.get(&offset) {
            Some(exit) => Some(format!("exit{exit}")),
            None => numbers.get(&offset).map(|number| format!(".L{number}")),
        };

        let lines = decoded.into_iter().map(|(offset, inst)| {
            let note = notes.range(..=offset).next_back().map(|(_, note)| *note).unwrap_or_default();
            let (text, constant) = match inst.refers_to {
                Reference::Label(target) => (inst.text + &label(target).unwrap_or_default(), None),
                Reference::Stub => (inst.text + note.callee, None),
                Reference::Word(word) => (inst.text, Some(word)),
                Reference::Data(at) => {
                    (inst.text, code.get(at..).and_then(<[u8]>::first_chunk).map(|&word| u64::from_le_bytes(word)))
                }
                _ => (inst.text, None),
            };
            let is_indirect_call = inst.refers_to == Reference::Callee;
            Line { extent: offset..offset + inst.length, label: label(offset), text, note, is_indirect_call, constant }
        });
        Self { lines: lines.collect() }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            line.label.iter().try_for_each(|label| writeln!(f, "{label}:"))?;
            let callee = if line.is_indirect_call { format!("  ; {}", line.note.callee) } else { String::new() };
            writeln!(f, "  {:04x}  {}{callee}", line.extent.start, line.text)?;
        }
        Ok(())
    }
}
