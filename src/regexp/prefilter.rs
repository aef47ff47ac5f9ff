//! Finds the positions where a match may begin, so that the matcher need not try the others.

use std::rc::Rc;

use memchr::memmem::Finder;
use smallvec::SmallVec;

use super::ast::{Assertion, UNBOUNDED};
use super::bytes::{ByteSet, END, Scanner};
use super::charset::{Charset, is_continuation};
use super::class::{Alphabet, Class, Wide, low_members};
use super::facts::{Fact, Facts};
use super::program::{Op, Pc, Run};
use super::unicode;

/// How many leading bytes of a match are worked out.
const DEPTH: usize = 8;

#[derive(Debug)]
enum Start {
    /// `\A`
    Text,
    /// `\G`
    Search,
    Line,
    Anywhere,
    Byte(u8),
    Prefix(Box<Finder<'static>>),
    /// At a byte that this scanner does not skip.
    Outside(Box<Scanner>),
    /// Where each of the next `len` bytes is possible at its offset. A set bit in the table rules an offset out.
    Window {
        impossible: Box<[u8; 256]>,
        len: usize,
    },
}

#[derive(Debug)]
pub struct Prefilter {
    start: Start,
    charset: Charset,
    /// A match lies within this many bytes of the end.
    tail: Option<usize>,
    /// Bytes that every match holds.
    required: Option<Box<Finder<'static>>>,
    leading_run: Option<Rc<Class>>,
}

impl Prefilter {
    pub fn new(
        ops: &[Op],
        first: ByteSet,
        alphabet: Alphabet,
        facts: &Facts,
        root: Fact,
        required: &[u8],
    ) -> Prefilter {
        let charset = alphabet.charset();
        let start = match root.begins_at {
            Some(Assertion::TextStart) => Start::Text,
            Some(Assertion::SearchStart) => Start::Search,
            _ if charset.is_ambiguous() => Start::Anywhere,
            begins_at => Start::choose(ops, first, begins_at == Some(Assertion::LineStart)),
        };
        let covered = match &start {
            Start::Text | Start::Search => usize::MAX,
            Start::Prefix(prefix) => prefix.needle().len() + DEPTH,
            Start::Byte(_) => 2,
            _ => 0,
        };
        let char_len = if charset.is_single_byte() { 1 } else { 4 };
        let tail = root.max.filter(|_| root.ends_text && !charset.is_ambiguous());
        Prefilter {
            start,
            charset,
            tail: tail.map(|max| max as usize * char_len + 1),
            required: (required.len() > covered).then(|| Box::new(Finder::new(required).into_owned())),
            leading_run: leading_run(ops, facts),
        }
    }

    /// The first candidate of a search from `at`.
    #[inline(always)]
    pub fn first(&self, text: &[u8], mut at: usize) -> Option<usize> {
        match self.start {
            Start::Text => return (at == 0).then_some(0),
            Start::Search => return Some(at),
            _ => {}
        }
        if let Some(tail) = self.tail
            && text.len() - at > tail
        {
            at = text.len() - tail;
            while self.charset == Charset::Utf8 && text.get(at).is_some_and(|&byte| is_continuation(byte)) {
                at += 1;
            }
        }
        if let Some(required) = &self.required {
            required.find(&text[at..])?;
        }
        self.find(text, at)
    }

    /// The next candidate, after the attempt at `failed`.
    #[inline(always)]
    pub fn after(&self, text: &[u8], failed: usize) -> Option<usize> {
        if matches!(self.start, Start::Text | Start::Search) {
            return None;
        }
        let failed = self.leading_run.as_ref().map_or(failed, |class| class.skip(text, failed));
        self.find(text, failed + self.charset.decode(text, failed)?.1)
    }

    #[inline(always)]
    fn find(&self, text: &[u8], at: usize) -> Option<usize> {
        match &self.start {
            Start::Text | Start::Search | Start::Anywhere => Some(at),
            Start::Line if at == 0 => Some(0),
            Start::Line => memchr::memchr(b'\n', &text[at - 1..]).map(|offset| at + offset),
            Start::Byte(byte) => memchr::memchr(*byte, &text[at..]).map(|offset| at + offset),
            Start::Prefix(prefix) => prefix.find(&text[at..]).map(|offset| at + offset),
            Start::Outside(others) => Some(others.skip(text, at)).filter(|&found| found < text.len()),
            Start::Window { impossible, len } => find_window(impossible, *len, &text[at..]).map(|offset| at + offset),
        }
    }
}

/// A class such that, after a failed attempt, no match begins within or just after the run of it that was there.
fn leading_run(ops: &[Op], facts: &Facts) -> Option<Rc<Class>> {
    let word = low_members(&unicode::WORD.ascii(), 0x7F);
    let mut ops = ops.iter().filter(|op| !matches!(op, Op::Save(_)));
    match (ops.next()?, ops.next()?) {
        // A later start could only end the run where this one has.
        (Op::Run { run: Run { class, max: UNBOUNDED, .. }, .. }, _) if facts.memoizable => Some(class.clone()),
        // There is no boundary inside a word.
        (
            Op::Assert(Assertion::WordBoundary { negated: false, .. }),
            Op::Run { run: Run { class, min: 1.., .. }, .. },
        ) if (class.first - word).is_empty() => Some(class.clone()),
        _ => None,
    }
}

/// The shift-or algorithm: bit `n` of the state is clear while the last `n + 1` bytes could begin a match.
fn find_window(impossible: &[u8; 256], len: usize, text: &[u8]) -> Option<usize> {
    let (mut state, complete) = (u32::MAX, 1 << (len - 1));
    let last = text.iter().position(|&byte| {
        state = state << 1 | u32::from(impossible[usize::from(byte)]);
        state & complete == 0
    })?;
    Some(last + 1 - len)
}

impl Start {
    fn choose(ops: &[Op], first: ByteSet, at_line_start: bool) -> Start {
        if first.contains(END) {
            return if at_line_start { Start::Line } else { Start::Anywhere };
        }
        let only = |set: &ByteSet| set.symbols().next().filter(|_| set.len() == 1).map(|byte| byte as u8);
        let window = leading_bytes(ops);
        let prefix: SmallVec<u8, DEPTH> = window.iter().map_while(only).collect();
        if prefix.len() > 1 {
            return Start::Prefix(Box::new(Finder::new(&prefix).into_owned()));
        }
        // A byte that is common in text makes a poor filter by itself.
        let is_common = first.contains(b' '.into()) || !(first & ByteSet::range(b'a', b'z')).is_empty();
        match only(&first) {
            Some(byte) if !(at_line_start && is_common) => return Start::Byte(byte),
            _ if at_line_start => return Start::Line,
            _ => {}
        }
        let others = Scanner::new(ByteSet::BYTES - first);
        let is_selective = window.len() > 2 || (window.len() == 2 && window[0] != window[1]);
        if !is_selective || (others.is_vectorized() && !is_common) {
            return Start::Outside(Box::new(others));
        }
        let mut impossible = Box::new([u8::MAX; 256]);
        for (offset, set) in window.iter().enumerate() {
            set.symbols().for_each(|byte| impossible[byte] &= !(1 << offset));
        }
        Start::Window { impossible, len: window.len() }
    }
}

/// The bytes possible at each offset of a match, as far as every match goes and the instructions are simple.
fn leading_bytes(ops: &[Op]) -> SmallVec<ByteSet, DEPTH> {
    /// An instruction, and how many bytes it has consumed.
    type State = (Pc, u32);
    let mut window = SmallVec::new();
    let (mut states, mut next): (Vec<State>, Vec<State>) = (vec![(0, 0)], Vec::new());
    let mut entered_at = vec![DEPTH; ops.len()];
    for offset in 0..DEPTH {
        let (mut bytes, mut lost_track) = (ByteSet::EMPTY, false);
        while let Some((pc, done)) = states.pop() {
            if done == 0 && std::mem::replace(&mut entered_at[pc as usize], offset) == offset {
                continue;
            }
            let (class, min, max) = match &ops[pc as usize] {
                Op::Literal(literal) => {
                    bytes = bytes | literal.byte_set(done);
                    next.push(if done + 1 == literal.len.into() { (pc + 1, 0) } else { (pc, done + 1) });
                    continue;
                }
                Op::One(class) => (class, 1, 1),
                Op::Run { run, .. } => (&run.class, run.min, run.max),
                op => {
                    match *op {
                        Op::Fail => {}
                        Op::Jump(target) | Op::Look { after: target, .. } => states.push((target, 0)),
                        Op::Split { prefer, other } => states.extend([(prefer, 0), (other, 0)]),
                        Op::Save(_) | Op::Open(_) | Op::Assert(_) | Op::Peek { .. } | Op::Dispatch(_) => {
                            states.push((pc + 1, 0));
                        }
                        _ => return window,
                    }
                    continue;
                }
            };
            if done >= min {
                states.push((pc + 1, 0));
            }
            if done < max {
                bytes = bytes | class.first;
                lost_track |= !matches!(class.wide, Wide::None);
                next.push((pc, done + 1));
            }
        }
        window.push(bytes);
        if lost_track {
            break;
        }
        std::mem::swap(&mut states, &mut next);
    }
    window
}
