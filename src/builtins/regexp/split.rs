//! `String#split`.

use std::ops::Range;

use super::search::{Needle, Searcher, Shared, after_char, ascii_of, find_text, require_valid};
use crate::builtins::prelude::*;
use crate::builtins::string;
use crate::regexp::Direction;

/// The fields found so far. Each way of splitting adds all but the last, and says where that begins.
struct Fields {
    subject: Str,
    list: Array,
    /// How many more separators may be taken.
    remaining: usize,
}

impl Fields {
    #[inline(always)]
    fn add(&mut self, heap: &Heap, range: Range<usize>) {
        self.list.push(heap, self.subject.substring(heap, range));
        self.remaining -= 1;
    }

    /// Runs of whitespace separate, and leading whitespace is dropped.
    fn by_whitespace(&mut self, heap: &Heap) -> usize {
        let (subject, bytes, encoding) = (self.subject, self.subject.bytes(heap), self.subject.encoding());
        let is_space = |byte: u8| matches!(byte, b' ' | b'\t'..=b'\r');
        let is_bytewise = encoding.is_ascii_compatible();
        // The first position from `at` where being whitespace is not as given.
        let skip = |mut at: usize, space: bool| {
            if is_bytewise {
                return bytes[at..]
                    .iter()
                    .position(|&byte| is_space(byte) != space)
                    .map_or(bytes.len(), |len| at + len);
            }
            while let Some(char) = bytes.get(at..after_char(heap, subject, at))
                && ascii_of(char, encoding).is_some_and(is_space) == space
            {
                at += char.len();
            }
            at
        };
        let mut start = skip(0, true);
        while self.remaining > 0 {
            let end = skip(if is_bytewise { past_graphic(bytes, start) } else { start }, false);
            if end == bytes.len() {
                break;
            }
            self.add(heap, start..end);
            start = skip(end, true);
        }
        start
    }

    fn by_character(&mut self, heap: &Heap) -> usize {
        let mut start = 0;
        while self.remaining > 0 && start < self.subject.len() {
            let end = after_char(heap, self.subject, start);
            self.add(heap, start..end);
            start = end;
        }
        start
    }

    fn by_text(&mut self, heap: &Heap, separator: Str) -> usize {
        let mut start = 0;
        if let &[byte] = separator.bytes(heap)
            && (self.subject.encoding() == Encoding::UTF_8 || self.subject.is_ascii(heap))
        {
            for end in memchr::memchr_iter(byte, self.subject.bytes(heap)).take(self.remaining) {
                self.add(heap, start..end);
                start = end + 1;
            }
            return start;
        }
        while self.remaining > 0
            && let Some(end) = find_text(heap, self.subject, separator, start, Direction::Forward)
        {
            self.add(heap, start..end);
            start = end + separator.len();
        }
        start
    }

    fn by_regexp(&mut self, vm: &mut Vm, mut searcher: Searcher) -> Result<usize> {
        let (mut start, mut from) = (0, 0);
        while self.remaining > 0 && from <= self.subject.len() && searcher.find(vm, from, Direction::Forward)? {
            self.subject = searcher.subject;
            let found = searcher.found.clone();
            if found.end == start {
                // An empty match separates only once it has a character behind it.
                from = searcher.resume_after(vm, from);
                continue;
            }
            self.add(vm, start..found.start.max(start));
            for group in (1..searcher.group_count()).filter_map(|group| searcher.captured(vm, group)) {
                self.list.push(vm, group);
            }
            (start, from) = (found.end, found.end);
        }
        self.subject = searcher.subject;
        Ok(start)
    }
}

/// Skips bytes above the space, eight at a time, which spares the mispredicted branch at the end of each word.
#[inline(always)]
fn past_graphic(bytes: &[u8], mut at: usize) -> usize {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    while let Some(chunk) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let low = word.wrapping_sub(EACH * 0x21) & !word & (EACH * 0x80);
        if low != 0 {
            return at + low.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at
}

fn default_separator(vm: &mut Vm) -> Result<Option<Needle>> {
    let Some(separator) = Shared::of(vm).field_separator.get().non_nil() else { return Ok(None) };
    vm.warn_deprecated("$; is set to non-nil value")?;
    vm.convert(separator)
}

fn fields(vm: &mut Vm, this: Str, separator: Value, limit: i64) -> Result<Array> {
    let list = vm.array_with_capacity(4);
    let remaining = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let mut fields = Fields { subject: this, list, remaining };
    let last_start = if limit == 1 {
        0
    } else {
        let separator = if separator.is_nil() { default_separator(vm)? } else { Some(vm.convert(separator)?) };
        require_valid(vm, this)?;
        match separator {
            None => fields.by_whitespace(vm),
            Some(Needle::Text(text)) => {
                require_valid(vm, text)?;
                string::compatible_encoding(vm, this, text)?;
                match text.bytes(vm) {
                    [] => fields.by_character(vm),
                    bytes if ascii_of(bytes, text.encoding()) == Some(b' ') => fields.by_whitespace(vm),
                    _ => fields.by_text(vm, text),
                }
            }
            Some(Needle::Regexp(regexp)) if regexp.get()?.source.is_empty() => fields.by_character(vm),
            Some(Needle::Regexp(regexp)) => {
                let searcher = Searcher::of_regexp(vm, &regexp, this)?;
                fields.by_regexp(vm, searcher)?
            }
        }
    };
    let subject = fields.subject;
    if !subject.is_empty() {
        list.push(vm, subject.substring(vm, last_start..subject.len()));
    }
    while limit == 0 && list.at(-1).cast().is_some_and(Str::is_empty) {
        list.pop();
    }
    Ok(list)
}

#[method(String, "split")]
fn split(
    vm: &mut Vm,
    this: Str,
    Opt(separator): Opt<Value>,
    Opt(limit): Opt<i64>,
    Block(block): Block,
) -> Result<Value> {
    let list = fields(vm, this, separator.unwrap_or_default(), super::narrow(limit.unwrap_or(0))?)?;
    let Some(block) = block else { return Ok(list.value()) };
    for field in list.iter() {
        vm.call_block(block, &[field])?;
    }
    Ok(this.value())
}
