//! Listings of machine code for either CPU, with labels, the names of callees, and the bytecode that each part serves.

use super::Position;
use super::lower::Note;
use crate::abi::ExitMap;
use iced_x86::{Formatter, IntelFormatter, Mnemonic, OpKind};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use target_lexicon::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

/// One instruction. Where it names a place in the unit, its text stops short of that last operand.
struct Line {
    length: usize,
    text: String,
    refers_to: Reference,
}

#[derive(Clone, Copy, PartialEq)]
enum Reference {
    Nothing,
    Label(usize),
    /// A constant or a jump table. The text is whole.
    Data(usize),
    /// A jump through the table that follows. The text is whole.
    Table,
    Stub,
    /// A call through a register. The text is whole.
    Callee,
}

pub fn positions(notes: &[(u32, Note)]) -> Vec<Position> {
    let placed =
        notes.iter().filter_map(|&(offset, note)| note.place.map(|(frame, pc)| Position { offset, frame, pc }));
    let mut positions: Vec<_> = placed.collect();
    positions.dedup_by_key(|position| (position.frame, position.pc));
    positions
}

pub fn listing(cpu: Architecture, code: &[u8], notes: &[(u32, Note)], exits: &[ExitMap]) -> String {
    let decode = if cpu == Architecture::X86_64 { decode_x86_64 } else { decode_aarch64 };
    let notes: BTreeMap<_, _> = notes.iter().map(|&(offset, note)| (offset as usize, note)).collect();
    let (lines, targets) = decode_all(code, decode);

    let mut exit_starts = BTreeMap::new();
    let mut named = BTreeSet::new();
    for (&offset, note) in &notes {
        if let Some(exit) = note.exit.filter(|&exit| named.insert(exit)) {
            exit_starts.insert(offset, exit as usize);
        }
    }
    let label = |offset: usize| match exit_starts.get(&offset) {
        Some(exit) => format!("exit{exit}"),
        None => format!(".L{}", targets.range(..offset).count()),
    };

    let mut out = String::new();
    let mut shown = None;
    for (offset, Line { text, refers_to, .. }) in lines {
        let note = notes.range(..=offset).next_back().map(|(_, note)| *note).unwrap_or_default();
        if let Some(exit) = exit_starts.get(&offset).map(|&exit| &exits[exit]) {
            let frames: Vec<_> = exit.frames.iter().map(|map| format!("f{} pc{}", map.frame.0, map.pc.0)).collect();
            let _ = writeln!(out, "{}:  ; {:?} at {}", label(offset), exit.cause, frames.join(" > "));
        } else if targets.contains(&offset) {
            let _ = writeln!(out, "{}:", label(offset));
        }
        if let Some((frame, pc)) = note.place.filter(|_| note.exit.is_none() && note.place != shown) {
            let _ = writeln!(out, "        ; f{} pc{}", frame.0, pc.0);
            shown = note.place;
        }
        let _ = match refers_to {
            Reference::Label(target) => writeln!(out, "  {offset:04x}  {text}{}", label(target)),
            Reference::Stub => writeln!(out, "  {offset:04x}  {text}{}", note.callee),
            Reference::Callee => writeln!(out, "  {offset:04x}  {text}  ; {}", note.callee),
            Reference::Nothing | Reference::Data(_) | Reference::Table => writeln!(out, "  {offset:04x}  {text}"),
        };
    }
    out
}

type Decode = fn(&[u8], usize) -> Option<Line>;

/// The lines by offset, and the offsets that jumps lead to. Constants come after all code.
fn decode_all(code: &[u8], decode: Decode) -> (Vec<(usize, Line)>, BTreeSet<usize>) {
    let (mut lines, mut targets, mut data) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let (mut offset, mut table, mut in_constants) = (0, None, false);
    while offset < code.len() {
        let room = data.range(offset + 1..).next().map_or(code.len(), |&next: &usize| next.min(code.len()));
        table = table.filter(|&start| !targets.contains(&offset) && table_entry(code, offset, start).is_some());
        in_constants |= table.is_none() && data.contains(&offset);
        let line = match table {
            Some(start) => table_entry(code, offset, start),
            None if in_constants => None,
            None => decode(&code[..room], offset),
        };
        let line = line.unwrap_or_else(|| {
            let bytes = &code[offset..room.min(offset + 8)];
            let text = bytes.iter().fold(".byte".to_owned(), |text, byte| format!("{text} {byte:02x}"));
            Line { length: bytes.len(), text, refers_to: Reference::Nothing }
        });
        let next = offset + line.length;
        match line.refers_to {
            Reference::Label(target) => _ = targets.insert(target),
            Reference::Data(target) => _ = data.insert(target),
            Reference::Table => table = Some(next),
            _ => {}
        }
        lines.push((offset, line));
        offset = next;
    }
    (lines, targets)
}

/// A word that leads out of the unit is no entry, but the code after the table.
fn table_entry(code: &[u8], offset: usize, start: usize) -> Option<Line> {
    let distance = i32::from_le_bytes(*code[offset..].first_chunk()?);
    let refers_to =
        Reference::Label(start.checked_add_signed(distance as isize).filter(|&target| target < code.len())?);
    Some(Line { length: 4, text: ".case ".to_owned(), refers_to })
}

fn decode_x86_64(code: &[u8], offset: usize) -> Option<Line> {
    let inst = iced_x86::Decoder::with_ip(64, &code[offset..], offset as u64, 0).decode();
    if inst.is_invalid() {
        return None;
    }
    let refers_to = match (inst.mnemonic(), inst.op0_kind()) {
        (Mnemonic::Call, OpKind::NearBranch64) => Reference::Stub,
        (Mnemonic::Call, _) => Reference::Callee,
        (Mnemonic::Jmp, OpKind::Register) => Reference::Table,
        (_, OpKind::NearBranch64) => Reference::Label(inst.near_branch64() as usize),
        _ if inst.is_ip_rel_memory_operand() => Reference::Data(inst.ip_rel_memory_address() as usize),
        _ => Reference::Nothing,
    };
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_space_after_operand_separator(true);
    let mut text = String::new();
    if matches!(refers_to, Reference::Stub | Reference::Label(_)) {
        formatter.format_mnemonic(&inst, &mut text);
        text.push(' ');
    } else {
        formatter.format(&inst, &mut text);
    }
    Some(Line { length: inst.len(), text, refers_to })
}

fn decode_aarch64(code: &[u8], offset: usize) -> Option<Line> {
    let inst = InstDecoder::default().decode(&mut U8Reader::new(&code[offset..])).ok()?;
    let target = inst.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => offset.checked_add_signed(distance as isize),
        _ => None,
    });
    let refers_to = match (inst.opcode, target) {
        (Opcode::BL, _) => Reference::Stub,
        (Opcode::BR, _) => Reference::Table,
        (Opcode::BLR, _) => Reference::Callee,
        (Opcode::ADR | Opcode::LDR, Some(target)) => Reference::Data(target),
        (_, Some(target)) => Reference::Label(target),
        (_, None) => Reference::Nothing,
    };
    let mut text = inst.to_string();
    if matches!(refers_to, Reference::Stub | Reference::Label(_)) {
        text.truncate(text.rfind('$').unwrap_or(text.len()));
    }
    Some(Line { length: 4, text, refers_to })
}
