//! Searching one String, perhaps many times, for a Regexp or for another String.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::match_data::MatchData;
use super::pattern::{self, Cache, Compiled, Flags, Pattern, Regexp};
use crate::builtins::prelude::*;
use crate::builtins::string;
use crate::regexp::{Direction, Interrupted, Scratch, Search, UNSET};

/// What the Regexps of one VM have in common. Each holds it, so that a match need not look it up.
pub struct Shared {
    scratch: Cell<Option<Box<Scratch>>>,
    pub cache: Cache,
    /// `Regexp.timeout`
    pub timeout: Cell<Option<Duration>>,
    /// `$;`
    pub field_separator: Cell<Value>,
    pub regexp_class: Cell<ClassId>,
    pub match_class: Cell<ClassId>,
}

impl Default for Shared {
    fn default() -> Self {
        let (regexp_class, match_class) = (ClassId::HIDDEN.into(), ClassId::HIDDEN.into());
        let (scratch, cache, timeout, field_separator) = Default::default();
        Shared { scratch, cache, timeout, field_separator, regexp_class, match_class }
    }
}

impl Trace for Shared {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.field_separator);
    }
}

impl Shared {
    pub fn of(heap: &Heap) -> Rc<Shared> {
        let shared = heap.state::<Shared>();
        if shared.regexp_class.get() == ClassId::HIDDEN {
            shared.regexp_class.set(heap.core_class(sym!("Regexp")).id);
            shared.match_class.set(heap.core_class(sym!("MatchData")).id);
        }
        shared
    }
}

/// An argument that is a Regexp, or a String to be found as it is.
#[derive(Clone, Copy)]
pub enum Needle {
    Regexp(Gc<Regexp>),
    Text(Str),
}

impl FromValue for Needle {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Needle> {
        if let Some(needle) = value.cast().map(Needle::Text).or_else(|| value.cast().map(Needle::Regexp)) {
            return Ok(needle);
        }
        vm.try_to_str(value)?.map(Needle::Text).ok_or_else(|| vm.wrong_type(value, "Regexp"))
    }
}

/// Like [`Needle`], but refusing other types as any String argument does.
#[derive(Clone, Copy)]
pub struct Sought(pub Needle);

impl FromValue for Sought {
    #[inline(always)]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Sought> {
        Ok(Sought(match value.cast() {
            Some(regexp) => Needle::Regexp(regexp),
            None => Needle::Text(Str::from_value(vm, value)?),
        }))
    }
}

#[inline]
pub fn require_valid(heap: &Heap, string: Str) -> Result<()> {
    if string.is_valid(heap) { Ok(()) } else { Err(string::invalid_bytes(string.encoding())) }
}

/// The ASCII character that `char` is, if it is just one.
#[inline]
pub fn ascii_of(char: &[u8], encoding: Encoding) -> Option<u8> {
    match *char {
        [byte @ ..0x80] => Some(byte),
        [_, _, ..] if !encoding.is_ascii_compatible() => {
            encoding.decode(char).filter(|&(code, len)| code < 0x80 && len == char.len()).map(|(code, _)| code as u8)
        }
        _ => None,
    }
}

/// The position after the character at `at`, or one past the end.
#[inline]
pub fn after_char(heap: &Heap, string: Str, at: usize) -> usize {
    match string.bytes(heap).get(at..) {
        Some(rest @ [_, ..]) if string.cached_code_range() != CodeRange::Ascii => at + string.encoding().char_len(rest),
        _ => at + 1,
    }
}

fn find_last(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        // `memmem` has no vectorised backward search, and a short needle bounds the cost of each false start.
        [first] => memchr::memrchr(first, haystack),
        [first, .., last] if needle.len() <= 16 => {
            let mut end = (haystack.len() + 1).checked_sub(needle.len())?;
            let (firsts, lasts) = (&haystack[..end], &haystack[needle.len() - 1..]);
            let is_at = |&at: &usize| haystack[at] == first && haystack[at..].starts_with(needle);
            for (firsts, lasts) in firsts.as_rchunks::<32>().1.iter().zip(lasts.as_rchunks::<32>().1).rev() {
                if (0..32).fold(false, |any, at| any | (firsts[at] == first) & (lasts[at] == last))
                    && let Some(found) = (end - 32..end).rfind(is_at)
                {
                    return Some(found);
                }
                end -= 32;
            }
            (0..end).rfind(is_at)
        }
        _ => memchr::memmem::rfind(haystack, needle),
    }
}

/// Where `needle` begins in `subject`, on a character boundary. Their encodings are compatible.
#[inline]
pub fn find_text(heap: &Heap, subject: Str, needle: Str, mut start: usize, direction: Direction) -> Option<usize> {
    let (haystack, wanted) = (subject.bytes(heap), needle.bytes(heap));
    match direction {
        _ if !needle.is_valid(heap) => None,
        Direction::Forward => string::find(heap, subject, wanted, start),
        Direction::Anchored => haystack.get(start..)?.starts_with(wanted).then_some(start),
        Direction::Backward => loop {
            let found = find_last(&haystack[..haystack.len().min(start + wanted.len())], wanted)?;
            if subject.encoding().is_char_boundary(haystack, found) {
                return Some(found);
            }
            start = found.checked_sub(1)?;
        },
    }
}

enum Finder<'a> {
    Text(Str),
    Regexp {
        regexp: Gc<Regexp>,
        pattern: &'a Pattern,
        /// Replaces the pattern's own program when the subject is in another charset.
        other: Option<Rc<Compiled>>,
        /// Borrowed from [`Shared`] until this is dropped.
        scratch: Option<Box<Scratch>>,
    },
}

pub struct Searcher<'a> {
    /// Offsets refer to this, which becomes a frozen copy before any Ruby code can run.
    pub subject: Str,
    finder: Finder<'a>,
    /// A Regexp takes the subject to begin after this many bytes.
    pub hidden: usize,
    /// The whole of the last match.
    pub found: Range<usize>,
}

impl Drop for Searcher<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Finder::Regexp { pattern, scratch, .. } = &mut self.finder {
            pattern.shared.scratch.set(scratch.take());
        }
    }
}

/// Checks that `pattern` can be matched against `subject`, and picks the program for it if that is not its own.
#[cold]
fn adapt(vm: &mut Vm, pattern: &Pattern, subject: Str) -> Result<Option<Rc<Compiled>>> {
    require_valid(vm, subject)?;
    let (ours, theirs) = (pattern.source.encoding(), subject.encoding());
    if ours != theirs {
        if pattern.flags.contains(Flags::FIXEDENCODING) || !theirs.is_ascii_compatible() {
            let (ours, theirs) = (ours.display_name(), theirs.display_name());
            let message = format!("incompatible encoding regexp match ({ours} regexp with {theirs} string)");
            return Err(Error::incompatible_encodings(message));
        } else if pattern.flags.contains(Flags::NOENCODING) && theirs != Encoding::BINARY {
            vm.warn(format!("historical binary regexp match /.../n against {} string", theirs.name()))?;
        }
    }
    let charset = pattern::charset_of(theirs).ok_or_else(|| pattern::unsupported(theirs))?;
    if charset == pattern.compiled.regex.charset() { Ok(None) } else { pattern.compiled_for(vm, charset).map(Some) }
}

impl<'a> Searcher<'a> {
    #[inline(always)]
    pub fn new(vm: &mut Vm, needle: &'a Needle, subject: Str) -> Result<Searcher<'a>> {
        match needle {
            Needle::Regexp(regexp) => Searcher::of_regexp(vm, regexp, subject),
            &Needle::Text(text) => {
                if !text.is_valid(vm) {
                    // CRuby makes a Regexp of it, for the sake of the error.
                    Regexp::compile(vm, super::describe::quote(vm, text), Flags::empty())?;
                }
                string::compatible_encoding(vm, subject, text)?;
                Ok(Searcher { subject, finder: Finder::Text(text), hidden: 0, found: 0..0 })
            }
        }
    }

    #[inline(always)]
    pub fn of_regexp(vm: &mut Vm, regexp: &'a Gc<Regexp>, subject: Str) -> Result<Searcher<'a>> {
        let pattern = regexp.get()?;
        let is_plain = match subject.code_range(vm) {
            CodeRange::Ascii => pattern.source == pattern.readable,
            CodeRange::Valid => subject.encoding() == Encoding::UTF_8 && pattern.takes_utf8,
            _ => false,
        };
        let other = if is_plain { None } else { adapt(vm, pattern, subject)? };
        let scratch = Some(pattern.shared.scratch.take().unwrap_or_default());
        Ok(Searcher {
            subject,
            finder: Finder::Regexp { regexp: *regexp, pattern, other, scratch },
            hidden: 0,
            found: 0..0,
        })
    }

    /// Makes later changes to the subject invisible to the search.
    #[inline]
    pub fn freeze_subject(&mut self, heap: &Heap) {
        self.subject = self.subject.frozen(heap);
    }

    #[inline(always)]
    pub fn find(&mut self, vm: &mut Vm, start: usize, direction: Direction) -> Result<bool> {
        let (pattern, other, scratch) = match &mut self.finder {
            &mut Finder::Text(text) => {
                let Some(at) = find_text(vm, self.subject, text, start, direction) else { return Ok(false) };
                self.found = at..at + text.len();
                return Ok(true);
            }
            Finder::Regexp { pattern, other, scratch, .. } => (*pattern, other, scratch.get_or_insert_default()),
        };
        let compiled = other.as_ref().unwrap_or(&pattern.compiled);
        let start = start - self.hidden;
        let ascii = self.subject.cached_code_range() == CodeRange::Ascii;
        let search = Search { text: &self.subject.bytes(vm)[self.hidden..], ascii, start, direction };
        let mut clock = Clock { pattern, deadline: None };
        let quick = if pattern.source == pattern.readable {
            // Ruby code cannot run while the subject is borrowed, so an interrupt abandons this attempt.
            let mut poll = || stop_if(clock.has_expired() || !vm.alarm.pending().is_empty());
            compiled.regex.search(search, scratch, &mut poll)
        } else {
            Err(Interrupted)
        };
        let found = match quick {
            Ok(found) => found,
            Err(Interrupted) => {
                self.subject = self.subject.frozen(vm);
                let visible = self.subject.substring(vm, self.hidden..self.subject.len());
                search_a_copy(vm, compiled, visible, (start, direction), scratch, clock)?
            }
        };
        if found {
            if self.hidden > 0 {
                scratch.offsets_mut().iter_mut().for_each(|offset| *offset = offset.saturating_add(self.hidden));
            }
            self.found = scratch.matched();
        }
        Ok(found)
    }

    /// Finds and sets `$~`.
    #[inline(always)]
    pub fn find_and_record(&mut self, vm: &mut Vm, start: usize, direction: Direction) -> Result<bool> {
        let found = self.find(vm, start, direction)?;
        if vm.wants_last_match() {
            let last = found.then(|| self.match_data(vm));
            vm.set_last_match(last);
        }
        Ok(found)
    }

    /// Where to go on after the match that was sought from `start`: a character further if that got nowhere.
    #[inline]
    pub fn resume_after(&self, heap: &Heap, start: usize) -> usize {
        let end = self.found.end;
        if self.found.is_empty() || end == start { after_char(heap, self.subject, end) } else { end }
    }

    pub fn pattern(&self) -> Option<&'a Pattern> {
        match self.finder {
            Finder::Regexp { pattern, .. } => Some(pattern),
            Finder::Text(_) => None,
        }
    }

    #[inline]
    pub fn group_count(&self) -> usize {
        self.pattern().map_or(1, |pattern| pattern.compiled.regex.group_count())
    }

    #[inline]
    pub fn group(&self, group: usize) -> Option<Range<usize>> {
        match &self.finder {
            Finder::Regexp { scratch, .. } => scratch.as_ref()?.group(group),
            Finder::Text(_) => (group == 0).then(|| self.found.clone()),
        }
    }

    #[inline]
    pub fn captured(&self, heap: &Heap, group: usize) -> Option<Str> {
        self.group(group).map(|range| self.subject.substring(heap, range))
    }

    pub fn match_data(&mut self, heap: &Heap) -> Gc<MatchData> {
        self.freeze_subject(heap);
        match &self.finder {
            Finder::Regexp { regexp, pattern, scratch, .. } => {
                let offsets = scratch.as_ref().map(|scratch| scratch.offsets()).unwrap_or_default();
                MatchData::new(heap, pattern.shared.match_class.get(), Needle::Regexp(*regexp), self.subject, offsets)
            }
            Finder::Text(text) => {
                let (class, needle) = (Shared::of(heap).match_class.get(), Needle::Text(text.frozen(heap)));
                MatchData::new(heap, class, needle, self.subject, &[self.found.start, self.found.end])
            }
        }
    }
}

fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// Times a search from its first poll, so that a short one never reads the clock.
struct Clock<'a> {
    pattern: &'a Pattern,
    deadline: Option<Instant>,
}

impl Clock<'_> {
    fn has_expired(&mut self) -> bool {
        let Some(timeout) = self.pattern.timeout.get().or(self.pattern.shared.timeout.get()) else { return false };
        let now = Instant::now();
        now >= *self.deadline.get_or_insert(now + timeout)
    }
}

/// Searches outside the heap, which lets other threads and signal handlers run, and UTF-16 or UTF-32 be converted.
#[cold]
fn search_a_copy(
    vm: &mut Vm,
    compiled: &Compiled,
    subject: Str,
    (start, direction): (usize, Direction),
    scratch: &mut Scratch,
    mut clock: Clock,
) -> Result<bool> {
    let readable = if subject.encoding().is_ascii_compatible() { subject } else { pattern::to_utf8(vm, subject)? };
    let translate = |heap: &Heap, offset: usize, from: Str, to: Str| match offset {
        _ if from == to || offset > from.len() => offset,
        _ => string::byte_offset(heap, to, string::char_offset(heap, from, offset)).unwrap_or(UNSET),
    };
    let text = readable.bytes(vm).to_vec();
    let search =
        Search { text: &text, ascii: readable.is_ascii(vm), start: translate(vm, start, subject, readable), direction };
    let mut failure = None;
    let outcome = compiled.regex.search(search, scratch, &mut || {
        failure = vm.poll().err();
        stop_if(failure.is_some() || clock.has_expired())
    });
    let timeout = || Error::new(sym!("Regexp::TimeoutError"), "regexp match timeout");
    let found = outcome.map_err(|Interrupted| failure.unwrap_or_else(timeout))? && start <= subject.len();
    if found {
        scratch.offsets_mut().iter_mut().for_each(|offset| *offset = translate(vm, *offset, readable, subject));
    }
    Ok(found)
}
