//! Decodes the machine code of either CPU into text, and finds what each instruction refers to.

use iced_x86::{Formatter, IntelFormatter, Mnemonic, OpKind};
use std::collections::BTreeSet;
use target_lexicon::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

pub struct Decoded {
    pub length: usize,
    /// For a `Label` or a `Stub`, it stops short of that last operand.
    pub text: String,
    pub refers_to: Reference,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reference {
    Nothing,
    Label(usize),
    /// A constant or a jump table.
    Data(usize),
    /// A jump through the table that follows.
    Table,
    Stub,
    /// A call through a register.
    Callee,
    /// It puts this in a register.
    Word(u64),
    /// It sets these bits of a register, and keeps the others.
    WordPart(u64),
}

/// The lines by offset, and the offsets that jumps lead to. Constants come after all code.
pub fn decode(cpu: Architecture, code: &[u8]) -> (Vec<(usize, Decoded)>, BTreeSet<usize>) {
    let decode = if cpu == Architecture::X86_64 { decode_x86_64 } else { decode_aarch64 };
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
        let mut line = line.unwrap_or_else(|| {
            let bytes = &code[offset..room.min(offset + 8)];
            let text = bytes.iter().fold(".byte".to_owned(), |text, byte| format!("{text} {byte:02x}"));
            Decoded { length: bytes.len(), text, refers_to: Reference::Nothing }
        });
        let next = offset + line.length;
        match line.refers_to {
            Reference::Label(target) => _ = targets.insert(target),
            Reference::Data(target) => _ = data.insert(target),
            Reference::Table => table = Some(next),
            Reference::WordPart(part) => {
                if let Some((_, Decoded { refers_to: start @ Reference::Word(_), .. })) = lines.last_mut()
                    && let Reference::Word(word) = std::mem::replace(start, Reference::Nothing)
                {
                    line.refers_to = Reference::Word(word | part);
                }
            }
            _ => {}
        }
        lines.push((offset, line));
        offset = next;
    }
    (lines, targets)
}

/// A word that leads out of the unit is no entry, but the code after the table.
fn table_entry(code: &[u8], offset: usize, start: usize) -> Option<Decoded> {
    let distance = i32::from_le_bytes(*code[offset..].first_chunk()?);
    let refers_to =
        Reference::Label(start.checked_add_signed(distance as isize).filter(|&target| target < code.len())?);
    Some(Decoded { length: 4, text: ".case ".to_owned(), refers_to })
}

fn decode_x86_64(code: &[u8], offset: usize) -> Option<Decoded> {
    let inst = iced_x86::Decoder::with_ip(64, &code[offset..], offset as u64, 0).decode();
    if inst.is_invalid() {
        return None;
    }
    let refers_to = match (inst.mnemonic(), inst.op0_kind()) {
        (Mnemonic::Call, OpKind::NearBranch64) => Reference::Stub,
        (Mnemonic::Call, _) => Reference::Callee,
        (Mnemonic::Jmp, OpKind::Register) => Reference::Table,
        (_, OpKind::NearBranch64) => Reference::Label(inst.near_branch64() as usize),
        (Mnemonic::Mov, _) if inst.op1_kind() == OpKind::Immediate64 => Reference::Word(inst.immediate64()),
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
    Some(Decoded { length: inst.len(), text, refers_to })
}

fn decode_aarch64(code: &[u8], offset: usize) -> Option<Decoded> {
    let inst = InstDecoder::default().decode(&mut U8Reader::new(&code[offset..])).ok()?;
    let target = inst.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => offset.checked_add_signed(distance as isize),
        _ => None,
    });
    let bits = if let Operand::ImmShift(bits, shift) = inst.operands[1] { u64::from(bits) << shift } else { 0 };
    let refers_to = match (inst.opcode, target) {
        (Opcode::MOVZ, _) => Reference::Word(bits),
        (Opcode::MOVK, _) => Reference::WordPart(bits),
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
    Some(Decoded { length: 4, text, refers_to })
}
