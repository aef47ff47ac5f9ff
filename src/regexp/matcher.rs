//! The backtracking interpreter.
//!
//! Work is paid for in fuel. Each time it runs out the host is polled, and a search that has done more work than a
//! linear one could is handed back to be redone with memoisation.

use super::ast::{Assertion, Backreference, UNBOUNDED};
use super::bytes::{ByteSet, symbol_at};
use super::charset::Charset;
use super::class::Wide;
use super::program::{Op, Pc, Program, Run};
use super::scratch::{EmptyTurn, Entry, Scratch, UNSET};
use super::{Poll, unicode};

/// The work between two polls, in choices made and bytes skipped.
pub const FUEL: usize = 1 << 15;

/// Why an attempt ended without an answer.
pub enum Halt {
    Interrupted,
    OverBudget,
}

pub struct Matcher<'a, 'p> {
    pub text: &'a [u8],
    /// Where `\G` holds.
    pub origin: usize,
    pub scratch: &'a mut Scratch,
    pub poll: Poll<'a, 'p>,
    pub fuel: isize,
    /// All the fuel handed out so far.
    pub granted: usize,
    /// The work after which memoising pays.
    pub budget: usize,
}

impl Matcher<'_, '_> {
    #[cold]
    #[inline(never)]
    fn refuel(&mut self, fuel: isize) -> Result<isize, Halt> {
        let spent = self.granted + fuel.unsigned_abs();
        self.granted = spent + FUEL;
        if spent > self.budget {
            return Err(Halt::OverBudget);
        }
        if (self.poll)().is_break() { Err(Halt::Interrupted) } else { Ok(FUEL as isize) }
    }

    /// Tries to match at `start` and, with `onward`, at each later candidate.
    pub fn run(&mut self, program: &Program, mut start: usize, onward: bool) -> Result<bool, Halt> {
        let (text, ops, firsts) = (self.text, &program.ops[..], &program.firsts[..]);
        let charset = || program.alphabet.charset();
        let (mut pc, mut at, mut fuel) = (0, start, self.fuel);
        self.scratch.registers[0] = start;

        macro_rules! pay {
            () => {
                fuel -= 1;
                if fuel < 0 {
                    fuel = self.refuel(fuel)?;
                }
            };
        }
        macro_rules! choose {
            ($prefer:expr, $other:expr) => {{
                let next = symbol_at(text, at);
                fuel -= 1;
                if firsts[$prefer as usize].contains(next) {
                    if firsts[$other as usize].contains(next) {
                        self.scratch.stack.push(Entry::Choice { pc: $other, at });
                    }
                    pc = $prefer as usize;
                } else {
                    pc = $other as usize;
                }
            }};
        }

        loop {
            // Runs forward; `break` means failure.
            loop {
                let op = &ops[pc];
                pc += 1;
                match *op {
                    Op::Match => {
                        let whole = &mut self.scratch.registers[..2];
                        // `\K` in a look-ahead can put the start beyond the end.
                        (whole[0], whole[1]) = (whole[0].min(at), at);
                        return Ok(true);
                    }
                    Op::Fail => break,
                    Op::Byte(byte) => {
                        if text.get(at) != Some(&byte) {
                            break;
                        }
                        at += 1;
                    }
                    Op::Literal(ref literal) => {
                        if !literal.is_at(text, at) {
                            break;
                        }
                        at += usize::from(literal.len);
                    }
                    Op::One(ref class) => {
                        let Some(next) = class.step(text, at) else { break };
                        at = next;
                    }
                    Op::Span { ref class, nonempty } => {
                        let end = class.skip(text, at);
                        if nonempty && end == at {
                            break;
                        }
                        fuel -= (end - at) as isize;
                        at = end;
                    }
                    Op::Run { ref run, possessive } => {
                        let Some((floor, end)) = extent(run, text, at) else { break };
                        fuel -= (end - at) as isize;
                        if possessive {
                            at = end;
                        } else {
                            let Some(end) = self.give_back(&firsts[pc], pc as Pc, end, floor) else { break };
                            at = end;
                        }
                    }
                    Op::Grapheme => {
                        if at == text.len() {
                            break;
                        }
                        at += unicode::grapheme_len(&text[at..]);
                    }
                    Op::Assert(assertion) => {
                        if !self.holds(assertion, at, program) {
                            break;
                        }
                    }
                    Op::Peek { ref class, behind, negated } => {
                        let from = if behind { charset().previous(text, at) } else { Some(at) };
                        if from.and_then(|from| class.step(text, from)).is_some() == negated {
                            break;
                        }
                    }
                    Op::Jump(target) => pc = target as usize,
                    Op::Split { prefer, other } => choose!(prefer, other),
                    Op::SkipSplit { prefer, other, ref skip } => {
                        let end = skip.skip(text, at);
                        fuel -= (end - at) as isize;
                        at = end;
                        choose!(prefer, other);
                    }
                    Op::Dispatch(ref table) => {
                        if let Some(table) = table {
                            pc = table[symbol_at(text, at)] as usize;
                        }
                    }
                    Op::Save(register) => self.scratch.registers[register as usize] = at,
                    Op::Store(register) => self.scratch.store(register, at),
                    Op::Open(group) => self.scratch.capture(group, [at, UNSET]),
                    Op::Close { group, start } => {
                        self.scratch.capture(group, [self.scratch.registers[start as usize], at]);
                    }
                    Op::Zero(counter) => self.scratch.store(counter, 0),
                    Op::Increment(counter) => {
                        pay!();
                        self.scratch.store(counter, self.scratch.registers[counter as usize] + 1);
                    }
                    Op::Bounds { counter, min, max, body, exit } => {
                        let turns = self.scratch.registers[counter as usize];
                        if turns < min as usize {
                            pc = body as usize;
                        } else if turns >= max as usize && max != UNBOUNDED {
                            pc = exit as usize;
                        }
                    }
                    Op::ExitIfEmpty { start, exit } => {
                        if self.scratch.registers[start as usize] == at {
                            pc = exit as usize;
                        }
                    }
                    Op::BeginTurn(start) => {
                        pay!();
                        self.scratch.store(start, at);
                        self.scratch.store(start + 1, self.scratch.stack.len());
                    }
                    Op::ExitIfUnchanged { start, exit } => {
                        if self.scratch.registers[start as usize] == at {
                            match self.scratch.empty_turn(self.scratch.registers[start as usize + 1], at) {
                                EmptyTurn::Continue => {}
                                EmptyTurn::Exit => pc = exit as usize,
                                EmptyTurn::Fail => break,
                            }
                        }
                    }
                    Op::Atomic | Op::Look { negated: false, .. } => self.scratch.stack.push(Entry::Barrier { at }),
                    Op::Look { after, .. } => self.scratch.stack.push(Entry::Negation { pc: after, at }),
                    Op::Commit { rewind } => {
                        pay!();
                        let began = self.scratch.commit(at);
                        if rewind {
                            at = began;
                        }
                    }
                    Op::Reject => {
                        self.scratch.reject(at);
                        break;
                    }
                    Op::Back(chars) => {
                        let Some(earlier) = (0..chars).try_fold(at, |at, _| charset().previous(text, at)) else {
                            break;
                        };
                        at = earlier;
                    }
                    Op::Backreference(ref reference) => {
                        // Most attempts fail at the first byte.
                        if let ([group], false, None) = (&reference.groups[..], reference.ignore_case, reference.level)
                            && let Some(captured) = self.scratch.group(*group as usize)
                            && !captured.is_empty()
                            && text.get(captured.start) != text.get(at)
                        {
                            break;
                        }
                        let Some(end) = self.backreference(reference, at, charset()) else { break };
                        fuel -= (end - at) as isize;
                        at = end;
                    }
                    Op::UnlessCaptured { ref groups, otherwise } => {
                        if groups.iter().all(|&group| self.scratch.group(group as usize).is_none()) {
                            pc = otherwise as usize;
                        }
                    }
                    Op::Call(group) => {
                        pay!();
                        let subroutine = &program.subroutines[group as usize];
                        self.scratch.call(subroutine, pc);
                        pc = subroutine.entry as usize;
                    }
                    Op::Return(group) => pc = self.scratch.finish_call(&program.subroutines[group as usize]),
                    Op::Absent(limit) => self.scratch.store(limit, UNSET),
                    Op::Forbid(limit) => {
                        let limit = &mut self.scratch.registers[limit as usize];
                        *limit = at.min(*limit);
                        break;
                    }
                    Op::Allowed(limit) => {
                        if at >= self.scratch.registers[limit as usize] {
                            break;
                        }
                    }
                    Op::Memo { point, exit } => {
                        if self.scratch.memo.has_failed(point, at) {
                            break;
                        }
                        match exit.and_then(|exit| Some((exit, self.scratch.memo.reached(point, at)?))) {
                            Some((exit, end)) => (pc, at) = (exit as usize, end),
                            None => self.scratch.stack.push(Entry::Memo { point, at }),
                        }
                    }
                }
            }

            pay!();
            (pc, at) = loop {
                match self.scratch.stack.pop() {
                    Some(Entry::Choice { pc, at } | Entry::Negation { pc, at }) => break (pc as usize, at),
                    Some(Entry::GiveBack { pc, at, floor }) => {
                        if let Some(end) = self.give_back(&firsts[pc as usize], pc, at - 1, floor) {
                            break (pc as usize, end);
                        }
                    }
                    Some(Entry::Memo { point, at }) => self.scratch.memo.record_failure(point, at),
                    Some(entry) => self.scratch.undo(entry),
                    None => {
                        let Some(next) = onward.then(|| program.prefilter.after(text, start)).flatten() else {
                            self.fuel = fuel;
                            return Ok(false);
                        };
                        start = next;
                        self.scratch.registers[0] = start;
                        break (0, start);
                    }
                }
            };
        }
    }

    /// Ends a run at the last position from `end` back to `floor` where `follow` can begin, leaving the rest to try.
    /// That is never inside a character, because nothing begins with a continuation byte.
    #[inline(always)]
    fn give_back(&mut self, follow: &ByteSet, pc: Pc, mut end: usize, floor: usize) -> Option<usize> {
        while !follow.contains(symbol_at(self.text, end)) {
            if end == floor {
                return None;
            }
            end -= 1;
        }
        if end > floor {
            self.scratch.stack.push(Entry::GiveBack { pc, at: end, floor });
        }
        Some(end)
    }

    #[inline(always)]
    fn holds(&self, assertion: Assertion, at: usize, program: &Program) -> bool {
        let text = self.text;
        match assertion {
            Assertion::LineStart => at == 0 || (at < text.len() && text[at - 1] == b'\n'),
            Assertion::LineEnd => text.get(at).is_none_or(|&byte| byte == b'\n'),
            Assertion::TextStart => at == 0,
            Assertion::TextEnd => at == text.len(),
            Assertion::LastLineEnd => matches!(text[at..], [] | [b'\n']),
            Assertion::SearchStart => at == self.origin,
            Assertion::WordBoundary { negated, ascii } => {
                is_word_boundary(text, at, program.alphabet.charset(), ascii) != negated
            }
        }
    }

    /// The position after a repeat, at `at`, of what one of the groups captured.
    fn backreference(&self, reference: &Backreference, at: usize, charset: Charset) -> Option<usize> {
        reference.groups.iter().rev().find_map(|&group| {
            let captured = self.text.get(match reference.level {
                Some(level) => self.scratch.group_at_level(group, level)?,
                None => self.scratch.group(group as usize)?,
            })?;
            if !reference.ignore_case {
                return self.text[at..].starts_with(captured).then_some(at + captured.len());
            }
            let (mut read, mut end) = (0, at);
            while let Some((expected, len)) = charset.decode(captured, read) {
                let found = charset.decode(self.text, end);
                end += found.filter(|&(code, _)| unicode::equal_ignoring_case(expected, code, charset))?.1;
                read += len;
            }
            Some(end)
        })
    }
}

/// The nearest and the furthest position at which a run from `at` can end.
#[inline(always)]
fn extent(run: &Run, text: &[u8], at: usize) -> Option<(usize, usize)> {
    let Run { ref class, min, max } = *run;
    let end = if max == UNBOUNDED && min <= 1 {
        class.skip(text, at)
    } else if matches!(class.wide, Wide::None) {
        class.bytes.skip(&text[..text.len().min(at + max as usize)], at)
    } else {
        return class.count(text, at, min, max);
    };
    let floor = at + min as usize;
    (end >= floor).then_some((floor, end))
}

#[inline]
fn is_word_boundary(text: &[u8], at: usize, charset: Charset, ascii: bool) -> bool {
    let is_word = |at: usize| match text.get(at) {
        None => false,
        Some(&byte) if byte.is_ascii() => byte.is_ascii_alphanumeric() || byte == b'_',
        Some(_) => !ascii && charset.decode(text, at).is_some_and(|(code, _)| unicode::is_word(code, charset)),
    };
    let before = match at.checked_sub(1) {
        Some(last) if !text[last].is_ascii() || charset.is_ambiguous() => charset.previous(text, at),
        last => last,
    };
    before.is_some_and(is_word) != is_word(at)
}
