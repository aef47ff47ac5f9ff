//! The `strscan` library.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use smallvec::SmallVec;

use super::pattern::{Regexp, undefined_group};
use super::search::{Needle, Searcher, Sought, after_char};
use crate::builtins::prelude::*;
use crate::builtins::{numeric, string};
use crate::regexp::Direction;

crate::core_library!("strscan", "scanner.rb");

#[derive(Clone, Default)]
struct Scanner {
    /// It may change at any time, so every offset is checked against it.
    string: Cell<Option<Str>>,
    position: Cell<usize>,
    /// Where the last match was tried.
    previous: Cell<usize>,
    /// The groups of the last match; none if it failed.
    groups: RefCell<SmallVec<Option<Range<usize>>, 4>>,
    /// What was last tried, if that was a Regexp.
    regexp: Cell<Option<Gc<Regexp>>>,
    /// `\A` is the start of the String and look-behinds see all of it, wherever the position is.
    has_fixed_anchor: Cell<bool>,
}

impl Managed for Scanner {
    const NAME: &'static str = "StringScanner";

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.string);
        tracer.visit(&self.regexp);
    }
}

impl Scanner {
    #[inline]
    fn string(&self) -> Result<Str> {
        self.string.get().ok_or_else(|| Error::argument("uninitialized StringScanner object"))
    }

    #[inline]
    fn slice(&self, heap: &Heap, range: Range<usize>) -> Option<Str> {
        let string = self.string.get().filter(|string| range.start <= string.len())?;
        Some(string.substring(heap, range.start..range.end.clamp(range.start, string.len())))
    }

    fn rest<'a>(&self, heap: &'a Heap) -> Result<&'a [u8]> {
        Ok(self.string()?.bytes(heap).get(self.position.get()..).unwrap_or_default())
    }

    #[inline]
    fn group(&self, group: usize) -> Option<Range<usize>> {
        self.groups.borrow().get(group)?.clone()
    }

    #[inline]
    fn forget_match(&self) {
        self.groups.borrow_mut().clear();
    }

    /// Matches the next `len` bytes, if that is any.
    #[inline]
    fn take(&self, len: usize) -> Option<Range<usize>> {
        self.forget_match();
        let start = self.position.get();
        (len > 0).then(|| {
            self.regexp.set(None);
            self.previous.set(start);
            self.position.set(start + len);
            self.groups.borrow_mut().push(Some(start..start + len));
            start..start + len
        })
    }

    /// The bytes from the position to the end of a match.
    #[inline(always)]
    fn look(&self, vm: &mut Vm, needle: Needle, direction: Direction) -> Result<Option<Range<usize>>> {
        let (string, start) = (self.string()?, self.position.get());
        self.forget_match();
        if start > string.len() {
            return Ok(None);
        }
        let mut searcher = Searcher::new(vm, &needle, string)?;
        if let Needle::Regexp(regexp) = needle {
            self.regexp.set(Some(regexp));
            searcher.hidden = if self.has_fixed_anchor.get() { 0 } else { start };
        } else {
            self.regexp.set(None);
        }
        if !searcher.find(vm, start, direction)? {
            return Ok(None);
        }
        let mut groups = self.groups.borrow_mut();
        groups.clear();
        (0..searcher.group_count()).for_each(|group| groups.push(searcher.group(group)));
        self.previous.set(start);
        Ok(Some(start..searcher.found.end))
    }

    #[inline(always)]
    fn advance(&self, vm: &mut Vm, needle: Needle, direction: Direction) -> Result<Option<Range<usize>>> {
        Ok(self.look(vm, needle, direction)?.inspect(|passed| self.position.set(passed.end)))
    }
}

#[allocator(StringScanner)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Scanner::default()).value())
}

#[method(StringScanner, "initialize", private)]
fn initialize(heap: &Heap, this: Gc<Scanner>, string: Str, Opt(options): Opt<Value>) -> Gc<Scanner> {
    let fixed = options.and_then(|options| options.cast::<Hash>()?.get_symbol(heap, sym!("fixed_anchor")));
    this.has_fixed_anchor.set(fixed.is_some_and(Value::is_truthy));
    this.string.set(Some(string));
    this
}

#[method(StringScanner, "initialize_copy", private)]
fn initialize_copy(this: Gc<Scanner>, original: Gc<Scanner>) -> Gc<Scanner> {
    let Scanner { string, position, previous, groups, regexp, has_fixed_anchor } = (*original).clone();
    this.string.swap(&string);
    this.position.swap(&position);
    this.previous.swap(&previous);
    this.groups.swap(&groups);
    this.regexp.swap(&regexp);
    this.has_fixed_anchor.swap(&has_fixed_anchor);
    this
}

/// Declares a pair of methods that differ in whether they answer the text or its length.
macro_rules! matchers {
    ($($text:ident $text_name:literal, $length:ident $length_name:literal => $step:ident $direction:ident;)*) => {$(
        #[method(StringScanner, $text_name)]
        fn $text(vm: &mut Vm, this: Gc<Scanner>, Sought(needle): Sought) -> Result<Option<Str>> {
            Ok(this.$step(vm, needle, Direction::$direction)?.and_then(|passed| this.slice(vm, passed)))
        }

        #[method(StringScanner, $length_name)]
        fn $length(vm: &mut Vm, this: Gc<Scanner>, Sought(needle): Sought) -> Result<Option<usize>> {
            Ok(this.$step(vm, needle, Direction::$direction)?.map(|passed| passed.len()))
        }
    )*};
}

matchers! {
    scan "scan", skip "skip" => advance Anchored;
    check "check", matches "match?" => look Anchored;
    scan_until "scan_until", skip_until "skip_until" => advance Forward;
    check_until "check_until", exists "exist?" => look Forward;
}

#[method(StringScanner, "getch", leaf)]
fn next_char(heap: &Heap, this: Gc<Scanner>) -> Result<Option<Str>> {
    let (string, at) = (this.string()?, this.position.get());
    let len = if at < string.len() { after_char(heap, string, at) - at } else { 0 };
    Ok(this.take(len).and_then(|taken| this.slice(heap, taken)))
}

#[method(StringScanner, "get_byte", leaf)]
fn next_byte(heap: &Heap, this: Gc<Scanner>) -> Result<Option<Str>> {
    Ok(this.take(this.rest(heap)?.len().min(1)).and_then(|taken| this.slice(heap, taken)))
}

#[method(StringScanner, "scan_byte", leaf)]
fn scan_byte(this: Gc<Scanner>) -> Result<Option<u8>> {
    let byte = peek_byte(this)?;
    this.take(byte.is_some().into());
    Ok(byte)
}

#[method(StringScanner, "peek_byte", leaf)]
fn peek_byte(this: Gc<Scanner>) -> Result<Option<u8>> {
    Ok(this.string()?.byte(this.position.get()))
}

#[method(StringScanner, "peek", leaf)]
fn peek(heap: &Heap, this: Gc<Scanner>, len: i64) -> Result<Str> {
    let len = usize::try_from(len).map_err(|_| Error::argument("negative string size (or size too big)"))?;
    let rest = this.rest(heap)?;
    Ok(heap.string(&rest[..len.min(rest.len())], this.string()?.encoding()))
}

#[primitive]
fn scanner_integer(heap: &Heap, this: Gc<Scanner>, is_hexadecimal: bool) -> Result<Option<Value>> {
    let (rest, encoding) = (this.rest(heap)?, this.string()?.encoding());
    if !encoding.is_ascii_compatible() {
        return Err(Error::incompatible_encodings(format!("ASCII incompatible encoding: {}", encoding.name())));
    }
    let radix = if is_hexadecimal { 16 } else { 10 };
    let digits = |from: usize| rest[from..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let mut start = usize::from(matches!(rest, [b'+' | b'-', ..]));
    if is_hexadecimal && rest[start..].starts_with(b"0x") && digits(start + 2) > 0 {
        start += 2;
    }
    let len = Some(digits(start)).filter(|&count| count > 0).map_or(0, |count| start + count);
    Ok(this.take(len).and_then(|_| numeric::parse_integer(heap, &rest[..len], radix, false)))
}

#[method(StringScanner, "string", leaf)]
fn scanned_string(this: Gc<Scanner>) -> Result<Str> {
    this.string()
}

#[method(StringScanner, "string=", leaf)]
fn set_string(this: Gc<Scanner>, string: Str) -> Str {
    this.string.set(Some(string));
    reset(this);
    string
}

#[method(StringScanner, "concat" | "<<", leaf)]
fn concat(heap: &Heap, this: Gc<Scanner>, more: Str) -> Result<Gc<Scanner>> {
    heap.check_frozen(this.string()?)?;
    heap.append_string(this.string()?, more)?;
    Ok(this)
}

#[method(StringScanner, "pos" | "pointer", reads)]
fn position(this: Gc<Scanner>) -> usize {
    this.position.get()
}

#[method(StringScanner, "charpos", leaf)]
fn char_position(heap: &Heap, this: Gc<Scanner>) -> Result<usize> {
    let string = this.string()?;
    Ok(string::char_offset(heap, string, this.position.get().min(string.len())))
}

#[method(StringScanner, "pos=" | "pointer=", leaf)]
fn set_position(this: Gc<Scanner>, position: i64) -> Result<usize> {
    let len = this.string()?.len();
    let position = if position < 0 { len.checked_add_signed(position as isize) } else { Some(position as usize) };
    this.position.set(position.filter(|&at| at <= len).ok_or_else(|| Error::range("index out of range"))?);
    Ok(this.position.get())
}

#[method(StringScanner, "reset", leaf)]
fn reset(this: Gc<Scanner>) -> Gc<Scanner> {
    this.position.set(0);
    this.forget_match();
    this
}

#[method(StringScanner, "terminate", leaf)]
fn terminate(this: Gc<Scanner>) -> Result<Gc<Scanner>> {
    reset(this).position.set(this.string()?.len());
    Ok(this)
}

#[method(StringScanner, "unscan", leaf)]
fn unscan(this: Gc<Scanner>) -> Result<Gc<Scanner>> {
    if !has_matched(this) {
        return Err(Error::new(sym!("StringScanner::Error"), "unscan failed: previous match record not exist"));
    }
    reset(this).position.set(this.previous.get());
    Ok(this)
}

#[method(StringScanner, "beginning_of_line?" | "bol?", leaf)]
fn is_at_line_start(this: Gc<Scanner>) -> Result<Option<bool>> {
    let Some(before) = this.position.get().checked_sub(1) else { return Ok(Some(true)) };
    Ok(this.string()?.byte(before).map(|byte| byte == b'\n'))
}

#[method(StringScanner, "eos?", leaf)]
fn is_at_end(this: Gc<Scanner>) -> Result<bool> {
    Ok(this.position.get() >= this.string()?.len())
}

#[method(StringScanner, "rest", leaf)]
fn rest(heap: &Heap, this: Gc<Scanner>) -> Result<Str> {
    let string = this.string()?;
    Ok(string.substring(heap, this.position.get().min(string.len())..string.len()))
}

#[method(StringScanner, "rest_size", leaf)]
fn rest_size(heap: &Heap, this: Gc<Scanner>) -> Result<usize> {
    Ok(this.rest(heap)?.len())
}

#[method(StringScanner, "fixed_anchor?", reads)]
fn has_fixed_anchor(this: Gc<Scanner>) -> bool {
    this.has_fixed_anchor.get()
}

#[method(StringScanner, "matched?", reads)]
fn has_matched(this: Gc<Scanner>) -> bool {
    this.group(0).is_some()
}

#[method(StringScanner, "matched", allocates)]
fn matched(heap: &Heap, this: Gc<Scanner>) -> Option<Str> {
    this.slice(heap, this.group(0)?)
}

#[method(StringScanner, "matched_size", reads)]
fn matched_size(this: Gc<Scanner>) -> Option<usize> {
    Some(this.group(0)?.len())
}

#[method(StringScanner, "pre_match", allocates)]
fn pre_match(heap: &Heap, this: Gc<Scanner>) -> Option<Str> {
    this.slice(heap, 0..this.group(0)?.start)
}

#[method(StringScanner, "post_match", allocates)]
fn post_match(heap: &Heap, this: Gc<Scanner>) -> Option<Str> {
    this.slice(heap, this.group(0)?.end..usize::MAX)
}

#[method(StringScanner, "size", reads)]
fn size(this: Gc<Scanner>) -> Option<usize> {
    has_matched(this).then(|| this.groups.borrow().len())
}

#[method(StringScanner, "[]")]
fn captured(vm: &mut Vm, this: Gc<Scanner>, group: Value) -> Result<Option<Str>> {
    let Some(size) = size(this) else { return Ok(None) };
    let number = if group.is_symbol() || group.is::<Str>() {
        let regexp = this.regexp.get().ok_or_else(|| undefined_group(vm, group))?;
        Some(regexp.get()?.named_group(vm, group, |group| this.group(group).is_some())?)
    } else {
        let index: i64 = vm.convert(group)?;
        if index < 0 { size.checked_add_signed(index as isize) } else { Some(index as usize) }
    };
    Ok(number.and_then(|number| this.slice(vm, this.group(number)?)))
}

#[primitive]
fn scanner_regexp(this: Gc<Scanner>) -> Option<Gc<Regexp>> {
    this.regexp.get()
}
