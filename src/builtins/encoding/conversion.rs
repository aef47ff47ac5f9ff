//! Running text through a chain of steps, and reporting what stops it.

use super::step::{self, Decorator, Outcome, Output, Step};
use crate::builtins::prelude::*;
use crate::builtins::string;

/// The flags of `Encoding::Converter`, besides those of the decorators.
pub(super) mod flag {
    pub const INVALID_MASK: i64 = 0xf;
    pub const INVALID_REPLACE: i64 = 0x2;
    pub const UNDEF_MASK: i64 = 0xf0;
    pub const UNDEF_REPLACE: i64 = 0x20;
    pub const UNDEF_HEX_CHARREF: i64 = 0x30;
    pub const PARTIAL_INPUT: i64 = 0x2_0000;
    pub const AFTER_OUTPUT: i64 = 0x4_0000;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Invalid,
    Incomplete,
    Undefined,
}

#[derive(Clone)]
pub(super) struct Failure {
    pub fault: Fault,
    /// The encodings of the step that failed.
    pub from: Encoding,
    pub to: Encoding,
    pub bytes: Vec<u8>,
    /// The bytes after those, which showed them to be invalid. They are still in the input.
    pub seen: Vec<u8>,
}

pub(super) struct Conversion {
    pub steps: Vec<Step>,
    pub flags: i64,
    /// With the encoding that it is in.
    pub replacement: (Vec<u8>, Encoding),
}

pub(super) fn decorators(flags: i64) -> impl Iterator<Item = Decorator> {
    Decorator::ALL.into_iter().filter(move |entry| flags & entry.1 != 0).map(|entry| entry.0)
}

#[cold]
pub(super) fn not_found(from: &str, to: &str, flags: i64) -> Error {
    let pair = (!from.is_empty() || !to.is_empty()).then(|| format!("{from} to {to}"));
    let names =
        decorators(flags).map(|decorator| decorator.name().trim_end_matches("_escape")).collect::<Vec<_>>().join(",");
    let parts: Vec<_> = pair.into_iter().chain((!names.is_empty()).then_some(names)).collect();
    Error::new(sym!("Encoding::ConverterNotFoundError"), format!("code converter not found ({})", parts.join(" with ")))
}

/// An encoding's name as the steps of a conversion give it.
pub(super) fn step_name(encoding: Encoding) -> String {
    let name = encoding.name();
    if name.starts_with("Windows-") && encoding.is_single_byte() || name.starts_with("mac") {
        name.to_uppercase()
    } else {
        name.into()
    }
}

/// Takes the valid UTF-8 that `input` starts with, as UTF-16.
fn widen(input: &mut &[u8], out: &mut Vec<u8>, bytes_of: impl Fn(u16) -> [u8; 2]) {
    let (valid, rest) = input.split_at(encoding_rs::Encoding::utf8_valid_up_to(input));
    let mut units = vec![0; valid.len() + 1];
    let length = encoding_rs::mem::convert_utf8_to_utf16(valid, &mut units);
    out.extend(units[..length].iter().flat_map(|&unit| bytes_of(unit)));
    *input = rest;
}

/// Takes the valid UTF-16 that `input` starts with, as UTF-8.
fn narrow(input: &mut &[u8], out: &mut Vec<u8>, unit_of: impl Fn([u8; 2]) -> u16) {
    for char in char::decode_utf16(input.as_chunks().0.iter().map(|&pair| unit_of(pair))).map_while(|char| char.ok()) {
        if char.is_ascii() {
            out.push(char as u8)
        } else {
            out.extend_from_slice(char.encode_utf8(&mut [0; 4]).as_bytes())
        }
        *input = &input[2 * char.len_utf16()..];
    }
}

impl Conversion {
    /// `None` if the decorators of `flags` contradict each other.
    pub fn new(mut steps: Vec<Step>, flags: i64) -> Option<Self> {
        if decorators(flags).filter(|decorator| decorator.name().ends_with("newline")).count() > 1 {
            return None;
        }
        // Decorators work on ASCII.
        let at = steps.len() - usize::from(steps.last().is_some_and(|last| !last.to.is_ascii_compatible()));
        steps.splice(at..at, decorators(flags).map(Step::decorating));
        let mut conversion = Self { steps, flags, replacement: (b"?".into(), Encoding::US_ASCII) };
        if conversion.insertion_point().is_some_and(|(_, encoding)| encoding == Encoding::UTF_8) {
            conversion.replacement = ("\u{fffd}".into(), Encoding::UTF_8);
        }
        Some(conversion)
    }

    fn recodings(&self) -> impl DoubleEndedIterator<Item = (usize, &Step)> {
        self.steps.iter().enumerate().filter(|(_, step)| step.decorator().is_none())
    }

    pub fn source(&self) -> Option<Encoding> {
        self.recodings().next().map(|(_, step)| step.from)
    }

    pub fn destination(&self) -> Option<Encoding> {
        self.recodings().next_back().map(|(_, step)| step.to)
    }

    /// The step that inserted text enters at, and the encoding that it must be in.
    fn insertion_point(&self) -> Option<(usize, Encoding)> {
        let (index, last) = self.recodings().next_back()?;
        let escapes = self.steps[index + 1..]
            .iter()
            .filter(|step| matches!(step.decorator(), Some(Decorator::XmlText | Decorator::XmlContent)));
        Some(if last.to.is_ascii_compatible() { (index + 1 + escapes.count(), last.to) } else { (index, last.from) })
    }

    /// Text in the encoding that insertions take, if it has all the characters.
    pub fn prepare(&self, text: &[u8], encoding: Encoding) -> Option<(Vec<u8>, Encoding)> {
        let wanted = self.insertion_point().map_or(encoding, |point| point.1);
        if wanted == encoding || text.is_ascii() && encoding.is_ascii_compatible() {
            return Some((text.into(), wanted));
        }
        let mut out = Vec::new();
        Self::new(step::path(encoding, wanted)?, 0)?.convert_all(text, &mut out).ok()?;
        Some((out, wanted))
    }

    /// Adds text of any encoding to the output.
    pub fn insert(&mut self, text: &[u8], encoding: Encoding, out: &mut Vec<u8>) -> Option<()> {
        let (text, _) = self.prepare(text, encoding)?;
        self.feed(self.insertion_point().map_or(self.steps.len(), |point| point.0), &text, out).ok()
    }

    /// Runs whole characters through the steps from `index` on.
    fn feed(&mut self, index: usize, mut input: &[u8], out: &mut Vec<u8>) -> std::result::Result<(), Failure> {
        if index == self.steps.len() {
            out.extend_from_slice(input);
            return Ok(());
        }
        while !input.is_empty() {
            self.feed_char(index, &mut input, out)?;
        }
        Ok(())
    }

    fn feed_char(&mut self, index: usize, input: &mut &[u8], out: &mut Vec<u8>) -> std::result::Result<(), Failure> {
        let (step, mut converted) = (&mut self.steps[index], Output::new());
        let (fault, bad, seen) = match step.convert(input, &mut converted) {
            Outcome::Took(length) => {
                *input = &input[length..];
                return self.feed(index + 1, &converted, out);
            }
            Outcome::Undefined(length) => (Fault::Undefined, length, 0),
            Outcome::Incomplete => (Fault::Incomplete, input.len(), 0),
            Outcome::Invalid { bad, seen } => (Fault::Invalid, bad, seen),
        };
        let (bytes, rest) = input.split_at(bad);
        *input = rest;
        Err(Failure { fault, from: step.from, to: step.to, bytes: bytes.into(), seen: rest[..seen].into() })
    }

    /// Takes characters for as long as they go straight through steps that keep no state.
    fn convert_simply(&self, input: &mut &[u8], out: &mut Vec<u8>) {
        if self.steps.iter().any(|step| step.decorator().is_some()) {
            let only_decorates = self.source().is_none();
            let is_plain = |&&byte: &&u8| {
                !matches!(byte, b'\n' | b'\r' | b'"' | b'&' | b'\'' | b'<' | b'>')
                    && (only_decorates || byte.is_ascii())
            };
            if self.steps.iter().all(Step::passes_plain_text) {
                out.extend_from_slice(input.split_off(..input.iter().take_while(is_plain).count()).unwrap_or_default());
            }
            return;
        }
        let (Some(first), Some(last)) = (self.steps.first(), self.steps.last()) else { return };
        let (Some((reader, _)), Some((_, writer)), ..=2) = (first.codecs(), last.codecs(), self.steps.len()) else {
            return;
        };
        match (first.from, last.to) {
            (Encoding::UTF_8, Encoding::UTF_16LE) => widen(input, out, u16::to_le_bytes),
            (Encoding::UTF_8, Encoding::UTF_16BE) => widen(input, out, u16::to_be_bytes),
            (Encoding::UTF_16LE, Encoding::UTF_8) => narrow(input, out, u16::from_le_bytes),
            (Encoding::UTF_16BE, Encoding::UTF_8) => narrow(input, out, u16::from_be_bytes),
            _ => {}
        }
        let copies_ascii = first.from.is_ascii_compatible() && last.to.is_ascii_compatible();
        loop {
            while copies_ascii && let [byte @ ..0x80, rest @ ..] = *input {
                if let Some((ascii, rest)) = input.split_first_chunk::<16>().filter(|(chunk, _)| chunk.is_ascii()) {
                    out.extend_from_slice(ascii);
                    *input = rest;
                } else {
                    out.push(*byte);
                    *input = rest;
                }
            }
            let before = input.len();
            if last.to == Encoding::UTF_8 {
                reader.take_known_pairs(input, out);
            }
            if input.len() < before {
                continue;
            }
            let crate::object::encoding::Scan::Char(length) = first.from.scan(input) else { return };
            let Some(char) = reader.decode(&input[..length]).and_then(|char| writer.encode(char)) else { return };
            char.iter().for_each(|&byte| out.push(byte));
            *input = &input[length..];
        }
    }

    /// Writes what the flags ask for in place of a failure, if they ask for anything.
    fn recover(&mut self, failure: &Failure, out: &mut Vec<u8>) -> Option<()> {
        let mask = if failure.fault == Fault::Undefined { flag::UNDEF_MASK } else { flag::INVALID_MASK };
        let (text, encoding) = match self.flags & mask {
            flag::INVALID_REPLACE | flag::UNDEF_REPLACE => self.replacement.clone(),
            flag::UNDEF_HEX_CHARREF => {
                let char = super::codec::Codec::of(failure.from)?.decode(&failure.bytes)?;
                (format!("&#x{:X};", u32::from(char)).into(), Encoding::US_ASCII)
            }
            _ => return None,
        };
        self.insert(&text, encoding, out)
    }

    /// Converts until the input ends or the output passes `limit`. Unless `is_last`, an unfinished character is left.
    pub fn convert(
        &mut self,
        input: &mut &[u8],
        out: &mut Vec<u8>,
        limit: Option<usize>,
        is_last: bool,
    ) -> std::result::Result<(), Failure> {
        if self.steps.is_empty() {
            out.extend_from_slice(std::mem::take(input));
        }
        loop {
            if limit.is_none() {
                self.convert_simply(input, out);
            }
            let before = *input;
            if input.is_empty() || limit.is_some_and(|limit| out.len() > limit) {
                return Ok(());
            }
            match self.feed_char(0, input, out) {
                Ok(()) => {}
                Err(failure) if failure.fault == Fault::Incomplete && !is_last => {
                    *input = before;
                    return Ok(());
                }
                Err(failure) => self.recover(&failure, out).ok_or(failure)?,
            }
        }
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) -> std::result::Result<(), Failure> {
        for index in 0..self.steps.len() {
            let mut last = Output::new();
            self.steps[index].finish(&mut last);
            self.feed(index + 1, &last, out).or_else(|failure| self.recover(&failure, out).ok_or(failure))?;
        }
        Ok(())
    }

    fn convert_all(&mut self, mut input: &[u8], out: &mut Vec<u8>) -> std::result::Result<(), Failure> {
        self.convert(&mut input, out, None, true)?;
        self.finish(out)
    }

    #[cold]
    pub fn error(&self, heap: &Heap, failure: &Failure) -> Error {
        let Failure { fault, from, to, bytes, seen } = failure;
        let binary = |bytes: &[u8]| heap.string(bytes, Encoding::BINARY);
        let dumped = |bytes: &[u8]| string::dump(heap, binary(bytes)).text(heap);
        let error = if *fault == Fault::Undefined {
            let code = from.decode(bytes).filter(|_| *from == Encoding::UTF_8);
            let char = code.map_or_else(|| dumped(bytes).into(), |(code, _)| format!("U+{code:04X}"));
            let is_direct =
                self.recodings().count() == 1 && [from, to].iter().all(|end| step_name(**end) == end.name());
            let message = if is_direct {
                format!("{char} from {} to {}", from.name(), to.name())
            } else {
                let stops: String = self.recodings().map(|(_, step)| format!(" to {}", step_name(step.to))).collect();
                format!(
                    "{char} to {} in conversion from {}{stops}",
                    step_name(*to),
                    self.source().unwrap_or(*from).name()
                )
            };
            Error::new(sym!("Encoding::UndefinedConversionError"), message)
                .with(sym!("error_char"), heap.string(bytes, *from))
        } else {
            let prefix = if *fault == Fault::Incomplete { "incomplete " } else { "" };
            let sequel = if seen.is_empty() { String::new() } else { format!(" followed by {}", dumped(seen)) };
            Error::new(
                sym!("Encoding::InvalidByteSequenceError"),
                format!("{prefix}{}{sequel} on {}", dumped(bytes), from.name()),
            )
            .with(sym!("error_bytes"), binary(bytes))
            .with(sym!("readagain_bytes"), (!seen.is_empty()).then(|| binary(seen)))
            .with(sym!("incomplete_input"), *fault == Fault::Incomplete)
        };
        error
            .with(sym!("source_encoding"), super::value(heap, *from))
            .with(sym!("destination_encoding"), super::value(heap, *to))
            .with(sym!("source_encoding_name"), heap.ascii(&step_name(*from)))
            .with(sym!("destination_encoding_name"), heap.ascii(&step_name(*to)))
    }
}
