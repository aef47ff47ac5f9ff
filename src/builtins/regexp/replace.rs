//! `sub`, `gsub` and their destructive forms.

use std::ops::Range;

use smallvec::SmallVec;

use super::matching::{check_unchanged, each_match};
use super::pattern::undefined_group;
use super::search::{Needle, Searcher, after_char, ascii_of};
use crate::builtins::prelude::*;
use crate::regexp::Direction;

/// A part of a replacement String.
enum Piece {
    Text(Range<usize>),
    Group(usize),
    /// The name is these bytes of the replacement.
    Named(Range<usize>),
    LastGroup,
    Before,
    After,
}

enum Replacement {
    Template(Str),
    Hash(Hash),
    Block(Proc),
}

impl Replacement {
    #[inline(always)]
    fn new(vm: &mut Vm, argument: Option<Value>, block: Option<Proc>) -> Result<Option<Replacement>> {
        let Some(argument) = argument else { return Ok(block.map(Replacement::Block)) };
        Ok(Some(if let Some(template) = argument.cast() {
            Replacement::Template(template)
        } else if let Some(hash) = vm.try_to_hash(argument)? {
            Replacement::Hash(hash)
        } else {
            Replacement::Template(vm.convert(argument)?)
        }))
    }
}

fn parse_template(heap: &Heap, template: Str, pieces: &mut SmallVec<Piece, 6>) -> Result<()> {
    let bytes = template.bytes(heap);
    // The ASCII character at a position, if it is one, and the next position.
    let read = |at: usize| {
        let next = after_char(heap, template, at);
        (bytes.get(at..next).and_then(|char| ascii_of(char, template.encoding())), next)
    };
    let (mut text_start, mut at) = (0, 0);
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        let backslash = if template.encoding() == Encoding::UTF_8 { at + offset } else { at };
        let (char, escape) = read(backslash);
        at = escape;
        if char != Some(b'\\') {
            continue;
        }
        let letter;
        (letter, at) = read(escape);
        let piece = match letter {
            Some(digit @ b'0'..=b'9') => Piece::Group((digit - b'0').into()),
            Some(b'&') => Piece::Group(0),
            Some(b'+') => Piece::LastGroup,
            Some(b'`') => Piece::Before,
            Some(b'\'') => Piece::After,
            Some(b'\\') => Piece::Text(escape..at),
            Some(b'k') if let (Some(b'<'), start) = read(at) => {
                let positions = std::iter::successors(Some(start), |&at| Some(read(at).1));
                let end = positions.take_while(|&at| at < bytes.len()).find(|&at| read(at).0 == Some(b'>'));
                let end = end.ok_or_else(|| Error::runtime("invalid group name reference format"))?;
                at = read(end).1;
                Piece::Named(start..end)
            }
            _ => continue,
        };
        pieces.extend([Piece::Text(text_start..backslash), piece]);
        text_start = at;
    }
    pieces.push(Piece::Text(text_start..bytes.len()));
    Ok(())
}

/// The result so far.
struct Output {
    /// Made at the first match.
    string: Option<Str>,
    is_ascii: bool,
    /// How much of the subject has been dealt with.
    consumed: usize,
    /// Parsed at the first match.
    pieces: SmallVec<Piece, 6>,
}

/// Appends part of `source`, and says whether that is known to be ASCII.
#[inline(always)]
fn append(heap: &Heap, out: Str, source: Str, range: Range<usize>) -> Result<bool> {
    let is_ascii = source.is_ascii(heap);
    heap.check_growth(out.capacity(), out.len() + range.len(), 1)?;
    if source.encoding() == out.encoding() || (is_ascii && out.encoding().is_ascii_compatible()) {
        out.extend(heap, source.bytes(heap).get(range).unwrap_or_default());
    } else if range.end <= source.len() {
        heap.append_string(out, source.substring(heap, range))?;
    }
    Ok(is_ascii)
}

impl Output {
    /// Appends what precedes the last match, and its replacement.
    #[inline(always)]
    fn replace(&mut self, vm: &mut Vm, this: Str, searcher: &mut Searcher, replacement: &Replacement) -> Result<()> {
        let found = searcher.found.clone();
        let computed = match *replacement {
            Replacement::Template(template) => return self.expand(vm, searcher, template),
            Replacement::Hash(hash) => {
                let key = searcher.subject.substring(vm, found).value();
                match vm.hash_find_quickly(hash, key).flatten() {
                    Some((_, text)) if text.is::<Str>() => text,
                    _ => {
                        searcher.freeze_subject(vm);
                        vm.hash_index(hash, key)?
                    }
                }
            }
            Replacement::Block(block) => {
                searcher.freeze_subject(vm);
                vm.call_block(block, &[searcher.subject.substring(vm, found).value()])?
            }
        };
        let text = vm.to_s(computed)?;
        check_unchanged(this, searcher.subject)?;
        let out = self.reach(vm, searcher)?;
        self.is_ascii &= append(vm, out, text, 0..text.len())?;
        Ok(())
    }

    /// Copies the subject up to the last match, and skips that.
    #[inline(always)]
    fn reach(&mut self, heap: &Heap, searcher: &Searcher) -> Result<Str> {
        let subject = searcher.subject;
        let room = subject.len() + subject.len() / 8 + 8;
        let out = *self
            .string
            .get_or_insert_with(|| heap.string_with_capacity(room.min(Str::MAX_LENGTH), subject.encoding()));
        self.is_ascii &= append(heap, out, subject, self.consumed..searcher.found.start.max(self.consumed))?;
        self.consumed = searcher.found.end;
        Ok(out)
    }

    #[inline(always)]
    fn expand(&mut self, heap: &Heap, searcher: &Searcher, template: Str) -> Result<()> {
        if self.pieces.is_empty() {
            parse_template(heap, template, &mut self.pieces)?;
        }
        let (out, subject) = (self.reach(heap, searcher)?, searcher.subject);
        for piece in &self.pieces {
            let range = match piece {
                Piece::Text(range) => {
                    self.is_ascii &= append(heap, out, template, range.clone())?;
                    continue;
                }
                // Numbers do not refer to named groups.
                Piece::Group(1..) if searcher.pattern().is_some_and(|pattern| !pattern.names.is_empty()) => None,
                Piece::Group(group) => searcher.group(*group),
                Piece::Named(name) => {
                    let name =
                        heap.string(template.bytes(heap).get(name.clone()).unwrap_or_default(), template.encoding());
                    let pattern = searcher.pattern().ok_or_else(|| undefined_group(heap, name.value()))?;
                    searcher.group(pattern.named_group(heap, name.value(), |group| searcher.group(group).is_some())?)
                }
                Piece::LastGroup => (1..searcher.group_count()).rev().find_map(|group| searcher.group(group)),
                Piece::Before => Some(0..searcher.found.start),
                Piece::After => Some(searcher.found.end..subject.len()),
            };
            append(heap, out, subject, range.unwrap_or_default())?;
        }
        Ok(())
    }
}

/// A new String with the first match or all of them replaced, or `None` if there is none.
fn substitute(vm: &mut Vm, this: Str, needle: Needle, replacement: &Replacement, all: bool) -> Result<Option<Str>> {
    let mut searcher = Searcher::new(vm, &needle, this)?;
    let mut output = Output { string: None, is_ascii: true, consumed: 0, pieces: SmallVec::new() };
    if all {
        let yields = match replacement {
            Replacement::Template(_) => false,
            Replacement::Hash(hash) => hash.default_proc().is_some(),
            Replacement::Block(_) => true,
        };
        each_match(vm, &mut searcher, yields, |vm, searcher| output.replace(vm, this, searcher, replacement))?;
    } else if searcher.find_and_record(vm, 0, Direction::Forward)? {
        output.replace(vm, this, &mut searcher, replacement)?;
    }
    let Some(out) = output.string else { return Ok(None) };
    if append(vm, out, searcher.subject, output.consumed..searcher.subject.len())? && output.is_ascii {
        out.set_code_range(CodeRange::Ascii);
    }
    Ok(Some(out))
}

fn substitute_in_place(vm: &mut Vm, this: Str, needle: Needle, replacement: &Replacement, all: bool) -> Result<Value> {
    crate::builtins::string::check_writable(vm, this)?;
    let Some(result) = substitute(vm, this, needle, replacement, all)? else { return Ok(Value::NIL) };
    crate::builtins::string::check_writable(vm, this)?;
    this.take_from(vm, result);
    Ok(this.value())
}

fn missing_replacement() -> Error {
    Error::arity(1, 2, Some(2))
}

#[method(String, "sub")]
fn sub(vm: &mut Vm, this: Str, needle: Needle, Opt(with): Opt<Value>, Block(block): Block) -> Result<Str> {
    let replacement = Replacement::new(vm, with, block)?.ok_or_else(missing_replacement)?;
    // A block is free to change the receiver of `sub`, as it is not that of `sub!`.
    let this = if with.is_none() { this.frozen(vm) } else { this };
    Ok(substitute(vm, this, needle, &replacement, false)?.unwrap_or_else(|| this.copy(vm)))
}

#[method(String, "sub!")]
fn sub_in_place(vm: &mut Vm, this: Str, needle: Needle, Opt(with): Opt<Value>, Block(block): Block) -> Result<Value> {
    let replacement = Replacement::new(vm, with, block)?.ok_or_else(missing_replacement)?;
    substitute_in_place(vm, this, needle, &replacement, false)
}

#[method(String, "gsub")]
fn gsub(vm: &mut Vm, this: Str, pattern: Value, Opt(with): Opt<Value>, Block(block): Block) -> Result<Value> {
    let Some(replacement) = Replacement::new(vm, with, block)? else {
        return vm.call(this, sym!("__matches"), &[sym!("gsub").value(), pattern]);
    };
    let needle = vm.convert(pattern)?;
    Ok(substitute(vm, this, needle, &replacement, true)?.unwrap_or_else(|| this.copy(vm)).value())
}

#[method(String, "gsub!")]
fn gsub_in_place(vm: &mut Vm, this: Str, pattern: Value, Opt(with): Opt<Value>, Block(block): Block) -> Result<Value> {
    let Some(replacement) = Replacement::new(vm, with, block)? else {
        crate::builtins::string::check_writable(vm, this)?;
        return vm.call(this, sym!("__matches"), &[sym!("gsub!").value(), pattern]);
    };
    let needle = vm.convert(pattern)?;
    substitute_in_place(vm, this, needle, &replacement, true)
}
