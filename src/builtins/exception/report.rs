//! `detailed_message`, `full_message`, and the report of an uncaught exception.

use super::is_exception;
use crate::builtins::prelude::*;
use std::io::IsTerminal;

const BOLD: &[u8] = b"\x1b[1m";
const UNDERLINE: &[u8] = b"\x1b[1;4m";
const RESET: &[u8] = b"\x1b[m";

/// How many callers a report shows, if `--backtrace-limit` has said.
pub fn backtrace_limit(heap: &Heap) -> Option<usize> {
    heap.ivar(heap.core_class(sym!("Thread::Backtrace")), sym!("limit"))?.as_fixnum()?.try_into().ok()
}

/// A negative limit is none.
pub fn set_backtrace_limit(heap: &Heap, limit: i64) {
    heap.set_ivar(heap.core_class(sym!("Thread::Backtrace")), sym!("limit"), heap.int(limit));
}

#[method(Thread::Backtrace, "limit", singleton, reads)]
fn limit(heap: &Heap, _: Value) -> i64 {
    backtrace_limit(heap).map_or(-1, |limit| limit as i64)
}

#[method(Exception, "to_tty?", singleton)]
fn to_tty(vm: &mut Vm, _: Value) -> Result<bool> {
    if !std::io::stderr().is_terminal() {
        return Ok(false);
    }
    let stream = vm.global(sym!("$stderr"))?;
    Ok(vm.object_class().own_constant(sym!("STDERR")).is_some_and(|constant| constant.get() == Some(stream)))
}

fn highlight_option(vm: &mut Vm, keywords: &Keywords) -> Result<Option<bool>> {
    match keywords.get(vm, sym!("highlight")).and_then(Value::non_nil) {
        None => Ok(None),
        Some(choice @ (Value::TRUE | Value::FALSE)) => Ok(Some(choice.is_truthy())),
        Some(other) => {
            Err(Error::argument(format!("expected true or false as highlight: {}", vm.inspect_text(other)?)))
        }
    }
}

/// The bytes between escape codes, if it is to be highlighted.
pub(super) fn styled(highlight: bool, style: &[u8], text: &[u8]) -> Vec<u8> {
    if highlight { [style, text, RESET].concat() } else { text.to_vec() }
}

fn bare_class_name(heap: &Heap, exception: Value, highlight: bool) -> Vec<u8> {
    let is_plain = heap.class_of(exception) == heap.core_class(sym!("RuntimeError"));
    let name = if is_plain { "unhandled exception".into() } else { heap.class_name(exception) };
    styled(highlight, UNDERLINE, name.as_bytes())
}

#[method(Exception, "detailed_message")]
fn detailed_message(vm: &mut Vm, this: Value, keywords: Keywords) -> Result<Str> {
    let highlight = highlight_option(vm, &keywords)?.unwrap_or(false);
    let message = vm.try_call(this, sym!("message"), &[])?.unwrap_or_default();
    let Some(message) = vm.try_to_str(message)?.filter(|message| !message.is_empty()) else {
        return Ok(vm.string(&bare_class_name(vm, this, highlight), Encoding::UTF_8));
    };
    let wants_advice = keywords.get(vm, sym!("did_you_mean")).is_none_or(Value::is_truthy);
    let advice = if wants_advice { super::suggestions::advice(vm, this)? } else { String::new() };
    let wants_snippet = keywords.get(vm, sym!("error_highlight")).is_none_or(Value::is_truthy);
    let snippet = wants_snippet.then(|| super::snippet::snippet(vm, this, message.bytes(vm))).flatten();
    let text = [message.bytes(vm), snippet.unwrap_or_default().as_bytes(), advice.as_bytes()].concat();
    let mut lines = text.split(|&byte| byte == b'\n');
    let mut first = lines.next().unwrap_or_default().to_vec();
    let class = vm.class_name(this);
    if !class.starts_with('#') {
        let resume = if highlight { BOLD } else { b"" };
        first.extend([b" (", &styled(highlight, UNDERLINE, class.as_bytes())[..], resume, b")"].concat());
    }
    let mut result = styled(highlight, BOLD, &first);
    for line in lines {
        result.push(b'\n');
        result.extend(styled(highlight && !line.is_empty(), BOLD, line));
    }
    let encoding = if message.is_ascii(vm) && !result.is_ascii() { Encoding::UTF_8 } else { message.encoding() };
    Ok(vm.string(&result, encoding))
}

struct Report {
    highlight: bool,
    innermost_last: bool,
    /// For `detailed_message`.
    keywords: Hash,
}

impl Report {
    fn write(&self, vm: &mut Vm, exception: Value) -> Result<Str> {
        let mut chain = ValueVec::from_slice(vm, &[exception]);
        while let Some(cause) = chain.last().and_then(|&last| vm.ivar(last, sym!("cause")))
            && is_exception(vm, cause)
            && !chain.contains(&cause)
        {
            chain.push(vm, cause);
        }
        let mut sections = Vec::new();
        for (index, &link) in chain.iter().enumerate() {
            if index == 0 || !vm.is_a(link, vm.core_class(sym!("SystemExit"))) {
                sections.push(self.section(vm, link)?);
            }
        }
        if self.innermost_last {
            sections.push([&styled(self.highlight, BOLD, b"Traceback")[..], b" (most recent call last):\n"].concat());
            sections.reverse();
        }
        let text = sections.concat();
        Ok(vm.string(&text, if str::from_utf8(&text).is_ok() { Encoding::UTF_8 } else { Encoding::BINARY }))
    }

    fn section(&self, vm: &mut Vm, exception: Value) -> Result<Vec<u8>> {
        let backtrace = unless_it_raises(vm, |vm| vm.call(exception, sym!("backtrace"), &[]))?;
        let lines = backtrace.and_then(Value::cast::<Array>).into_iter().flat_map(Array::iter);
        let lines: Vec<_> = lines.filter_map(|line| Some(line.cast::<Str>()?.bytes(vm).to_vec())).collect();
        let place = match lines.first() {
            Some(place) => place.clone(),
            None => current_place(vm)?,
        };
        let mut heading = [&place, &b": "[..], &self.message(vm, exception)?].concat();
        let callers = self.callers(vm, exception, &lines);
        if !heading.ends_with(b"\n") {
            heading.push(b'\n');
        }
        Ok(if self.innermost_last { [callers, heading] } else { [heading, callers] }.concat())
    }

    fn message(&self, vm: &mut Vm, exception: Value) -> Result<Vec<u8>> {
        let message = unless_it_raises(vm, |vm| {
            let arguments = Args { values: &[self.keywords.copy(vm).value()], keywords: true, block: None };
            let message = vm.call_with(exception, sym!("detailed_message"), arguments)?;
            Ok(vm.try_to_str(message)?.into())
        })?;
        Ok(match message.and_then(Value::cast::<Str>) {
            Some(message) if !message.is_empty() => message.bytes(vm).to_vec(),
            _ => styled(self.highlight, UNDERLINE, vm.class_name(exception).as_bytes()),
        })
    }

    fn callers(&self, heap: &Heap, exception: Value, lines: &[Vec<u8>]) -> Vec<u8> {
        const OVERFLOW_HEAD: usize = 8;
        const OVERFLOW_TAIL: usize = 4;
        let count = lines.len();
        let is_overflow = heap.class_of(exception) == heap.core_class(sym!("SystemStackError"));
        let skipped = match backtrace_limit(heap) {
            Some(limit) if count > limit + 2 => limit + 1..count,
            _ if is_overflow && count > OVERFLOW_HEAD + OVERFLOW_TAIL + 6 => OVERFLOW_HEAD + 1..count - OVERFLOW_TAIL,
            _ => 0..0,
        };
        let (mut text, width) = (Vec::new(), count.to_string().len());
        for step in 1..count {
            let index = if self.innermost_last { count - step } else { step };
            if step == skipped.start {
                text.extend(format!("\t ... {} levels...\n", skipped.len()).bytes());
            } else if !skipped.contains(&step) {
                let number = if self.innermost_last { format!("{index:width$}: ") } else { String::new() };
                text.extend([b"\t", number.as_bytes(), b"from ", &lines[index], b"\n"].concat());
            }
        }
        text
    }
}

/// A report must come out even if the exception's own methods are broken.
fn unless_it_raises(vm: &mut Vm, action: impl FnOnce(&mut Vm) -> Result<Value>) -> Result<Option<Value>> {
    match action(vm) {
        Ok(value) => Ok(Some(value)),
        Err(mut error) => vm.exception_of(&mut error).map(|_| None).ok_or(error),
    }
}

fn current_place(vm: &mut Vm) -> Result<Vec<u8>> {
    let place = match super::backtrace_lines(vm, &vm.backtrace(1, Some(1)).locations(vm)).iter().last() {
        Some(line) => line,
        None => vm.global(sym!("$0"))?,
    };
    Ok(vm.to_s(place)?.bytes(vm).to_vec())
}

#[method(Exception, "full_message")]
fn full_message(vm: &mut Vm, this: Value, keywords: Keywords) -> Result<Str> {
    let highlight = match highlight_option(vm, &keywords)? {
        Some(highlight) => highlight,
        None => to_tty(vm, this)? && std::env::var_os("NO_COLOR").is_none_or(|setting| setting.is_empty()),
    };
    let innermost_last = match keywords.get(vm, sym!("order")).and_then(Value::non_nil) {
        None => false,
        Some(order) if order == sym!("top").value() => false,
        Some(order) if order == sym!("bottom").value() => true,
        Some(other) => {
            return Err(Error::argument(format!("expected :top or :bottom as order: {}", vm.inspect_text(other)?)));
        }
    };
    let keywords = keywords.0.unwrap_or_else(|| vm.hash());
    keywords.set_symbol(vm, sym!("highlight"), highlight.into());
    Report { highlight, innermost_last, keywords }.write(vm, this)
}

/// What an uncaught exception prints.
pub fn full_report(vm: &mut Vm, exception: Value) -> Result<Str> {
    full_message(vm, exception, Keywords(None))
}

#[method(Exception, "__report", private)]
fn report(vm: &mut Vm, this: Value) -> Result<()> {
    let (text, stream) = (full_report(vm, this)?, vm.global(sym!("$stderr"))?);
    vm.call(stream, sym!("write"), &[text.value()]).map(drop)
}
