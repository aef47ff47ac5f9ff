//! A unit's machine code, with the Ruby source and the instructions that it came from.

use super::names;
use super::unit::Unit;
use crate::heap::{Gc, Value};
use crate::iseq::{Label, describe_instruction};
use crate::vm::{Code, Link, Vm};
use foldhash::HashMap;
use rutile_jit::abi::{ExitCause, ExitMap};
use rutile_jit::ir::{FrameId, Pc};
use rutile_jit::{Line, Listing, Note};

/// Wide enough for most instructions of x86-64.
const BYTES_WIDTH: usize = 20;
const TEXT_WIDTH: usize = 38;

/// ANSI colours.
#[derive(Clone, Copy)]
enum Ink {
    Source = 33,
    Bytecode = 36,
    Check = 35,
    Label = 1,
    Faint = 2,
}

/// One line of a listing.
pub struct Row {
    /// The `path:line` in the user's code that it belongs to.
    pub place: Option<String>,
    pub text: String,
}

pub struct Dump<'a> {
    vm: &'a Vm,
    frames: &'a [Gc<Code>],
    exits: &'a [ExitMap],
    words: HashMap<u64, String>,
    /// By the address of the script.
    sources: HashMap<usize, Vec<String>>,
    has_colour: bool,
    place: Option<String>,
    rows: Vec<Row>,
}

/// The addresses and values that the unit's code holds.
fn known_words(vm: &Vm, unit: Gc<Unit>) -> HashMap<u64, String> {
    let runtime = super::helpers::runtime(vm);
    let fixed = [
        (runtime.vm.0, "the VM"),
        (runtime.stack_limit.0, "the stack limit"),
        (runtime.current_link.0, "the VM's innermost frame"),
        (runtime.float_zero.0, "0.0"),
        (unit.value().bits(), "this unit"),
        (unit.validity.mask.as_ptr() as u64, "whether this unit is valid"),
    ];
    let mut words = HashMap::default();
    for blueprint in unit.blueprint.get().iter() {
        words.extend(blueprint.sites.iter().map(|site| (Link::site_word(site), "this place, for backtraces".into())));
        words.extend(blueprint.constants.iter().map(|&constant| (constant.bits(), names::value(vm, constant))));
        let codes = blueprint.constants.iter().copied().filter_map(Value::cast::<Gc<Code>>);
        words.extend(codes.map(|code| (code.entry.as_ptr() as u64, code.label(vm))));
    }
    words.extend(fixed.map(|(word, name)| (word, name.into())));
    words
}

impl<'a> Dump<'a> {
    pub fn new(vm: &'a Vm, unit: &'a Gc<Unit>, exits: &'a [ExitMap], has_colour: bool) -> Self {
        let frames = unit.blueprint.get().map_or(&[][..], |blueprint| &blueprint.frames);
        let (words, sources) = (known_words(vm, *unit), HashMap::default());
        Self { vm, frames, exits, words, sources, has_colour, place: None, rows: Vec::new() }
    }

    /// `code` is what the listing was made from, or that code as it was installed.
    pub fn rows(mut self, listing: &Listing, code: &[u8]) -> Vec<Row> {
        let mut previous = Note::default();
        for line in &listing.lines {
            if line.note.place != previous.place {
                let place = line.note.place.map(|place| self.place(place));
                self.place = place.and_then(|(code, pc)| names::user_position(self.vm, code, pc));
            }
            if let Some(label) = &line.label {
                let exit = line.note.exit.filter(|_| label.starts_with("exit")).map(|exit| self.fallback(exit));
                let purpose = exit.map(|text| self.paint(Ink::Faint, &format!("  ; {text}"))).unwrap_or_default();
                self.push(self.paint(Ink::Label, &format!("{label}:")) + &purpose);
            }
            if line.note.exit.is_none() {
                self.introduce(previous, line.note);
            }
            self.write_instruction(line, code);
            previous = line.note;
        }
        self.rows
    }

    fn push(&mut self, text: String) {
        self.rows.push(Row { place: self.place.clone(), text });
    }

    fn paint(&self, ink: Ink, text: &str) -> String {
        // Names and source are the user's text, and must not steer the terminal.
        let text = text.replace(char::is_control, " ");
        if self.has_colour { format!("\x1b[{}m{text}\x1b[0m", ink as u8) } else { text }
    }

    fn comment(&mut self, ink: Ink, text: &str) {
        self.push(format!("  {}", self.paint(ink, format!("; {text}").trim_end())));
    }

    fn place(&self, (frame, pc): (FrameId, Pc)) -> (Gc<Code>, Label) {
        (self.frames[frame.0 as usize], Label(pc.0))
    }

    /// Says what is new about the code that follows.
    fn introduce(&mut self, previous: Note, note: Note) {
        let Some(place) = note.place else { return };
        let (code, pc) = self.place(place);
        let line_of = |place: (FrameId, Pc)| (place.0, self.place(place).0.line_at(Label(place.1.0)));
        if previous.place.map(line_of) != Some(line_of(place)) {
            let inlined = if place.0 == FrameId(0) { "" } else { "inlined " };
            let origin = match code.is_core {
                true => String::new(),
                false => format!(" {}: {}", names::position(self.vm, code, pc), self.source_line(code, pc)),
            };
            self.comment(Ink::Source, &format!("{inlined}{}{origin}", code.label(self.vm)));
        }
        if previous.place != note.place {
            let instruction = describe_instruction(&code.script.script, &code.iseq, &self.vm.symbols, pc);
            self.comment(Ink::Bytecode, &format!("  {instruction}"));
        }
        if let Some((check, exit)) = note.check.filter(|_| previous.check != note.check) {
            self.comment(Ink::Check, &format!("    unless {}, take exit{exit}", names::condition(self.vm, check)));
        }
    }

    fn source_line(&mut self, code: Gc<Code>, pc: Label) -> String {
        let lines = self
            .sources
            .entry(code.script.cell().address())
            .or_insert_with(|| names::source_lines(self.vm, code.script));
        usize::try_from(code.line_at(pc) - 1)
            .ok()
            .and_then(|index| lines.get(index))
            .map_or("", |line| line.trim())
            .into()
    }

    /// Where the interpreter goes on after an exit, innermost frame first.
    fn fallback(&self, exit: u32) -> String {
        let map = &self.exits[exit as usize];
        let frames = map.frames.iter().rev().map(|frame| self.place((frame.frame, frame.pc)));
        let shown = frames.map(|(code, pc)| match code.is_core {
            true => code.label(self.vm),
            false => format!("{} at {}", code.label(self.vm), names::position(self.vm, code, pc)),
        });
        let how = if map.cause == ExitCause::Call { "after the call in" } else { "in" };
        format!("interpret {how} {}", shown.collect::<Vec<_>>().join(", from "))
    }

    fn write_instruction(&mut self, line: &Line, code: &[u8]) {
        let name_of = |word: u64| self.words.get(&word).map(String::as_str);
        let name = match line.is_indirect_call {
            true => line.note.cell.and_then(|cell| name_of(cell.0)).or(Some(line.note.callee)),
            false => line.constant.and_then(name_of),
        };
        let bytes = code[line.extent.clone()].iter().fold(String::new(), |text, byte| format!("{text}{byte:02x}"));
        let prefix = self.paint(Ink::Faint, &format!("{:04x}  {bytes:BYTES_WIDTH$}", line.extent.start));
        self.push(match name.map(|name| self.paint(Ink::Faint, &format!("; {name}"))) {
            Some(name) => format!("  {prefix} {:TEXT_WIDTH$} {name}", line.text),
            None => format!("  {prefix} {}", line.text),
        });
    }
}
