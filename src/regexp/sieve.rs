//! A lazily built deterministic automaton that rules a subject out at one table look-up for each byte.
//!
//! It follows every choice of a program at once. What it cannot follow exactly (look-arounds, atomic groups, which
//! characters beyond ASCII a class has) it lets through, so it may pass a subject that has no match, but never
//! rejects one that has.

use indexmap::IndexSet;

use super::ast::Assertion;
use super::bytes::END;
use super::charset::{Charset, is_continuation};
use super::class::Wide;
use super::program::{Op, Pc, Program};

/// Beyond this many states, whatever needs another is passed.
const MAX_STATES: usize = 512;

/// The index of a state, or one of the three outcomes.
type Edge = u16;
const UNKNOWN: Edge = Edge::MAX;
const PASSED: Edge = UNKNOWN - 1;
const REJECTED: Edge = UNKNOWN - 2;

/// What assertions need to know of the byte before.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
enum Before {
    Nothing,
    Newline,
    Word,
    NotWord,
    NotAscii,
}

impl Before {
    fn of(byte: u8) -> Before {
        match byte {
            b'\n' => Before::Newline,
            0x80.. => Before::NotAscii,
            _ if byte == b'_' || byte.is_ascii_alphanumeric() => Before::Word,
            _ => Before::NotWord,
        }
    }

    fn allows(self, assertion: Assertion, next: Before) -> bool {
        match assertion {
            Assertion::TextStart => self == Before::Nothing,
            Assertion::LineStart => matches!(self, Before::Nothing | Before::Newline),
            Assertion::WordBoundary { negated, .. } if self != Before::NotAscii && next != Before::NotAscii => {
                ((self == Before::Word) != (next == Before::Word)) != negated
            }
            // Those about the next byte are in the program's `firsts`.
            _ => true,
        }
    }
}

/// An instruction, and how many bytes it has consumed.
type Path = (Pc, u8);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
struct State {
    before: Before,
    paths: Box<[Path]>,
}

#[derive(Debug)]
pub struct Sieve {
    /// A match can begin only where the search does.
    is_anchored: bool,
    states: IndexSet<State, foldhash::fast::RandomState>,
    edges: Vec<[Edge; END + 1]>,
}

/// Where a scan stands between two pieces of a subject.
#[derive(Clone, Copy)]
pub struct Cursor(Edge);

impl Cursor {
    pub fn is_settled(self) -> bool {
        self.0 >= REJECTED
    }
}

impl Sieve {
    pub fn new(is_anchored: bool) -> Sieve {
        Sieve { is_anchored, states: IndexSet::default(), edges: Vec::new() }
    }

    pub fn start(&mut self, previous: Option<u8>) -> Cursor {
        let before = previous.map_or(Before::Nothing, Before::of);
        let is_start = |state: &State| state.before == before && *state.paths == [(0, 0)];
        let known = self.states.first().filter(|state| is_start(state)).map(|_| 0);
        Cursor(known.unwrap_or_else(|| self.intern(State { before, paths: [(0, 0)].into() })))
    }

    /// Reads on until the outcome is settled, and answers how many bytes that took. `program` is the memoising one,
    /// which has no runs, counters or calls.
    pub fn scan(&mut self, program: &Program, cursor: &mut Cursor, bytes: &[u8]) -> usize {
        let mut state = cursor.0;
        let mut rest = bytes.iter();
        while let Some(row) = self.edges.get(usize::from(state))
            && let Some(&byte) = rest.next()
        {
            // A branch that is well predicted spares waiting for each look-up before the next.
            let mut symbol = usize::from(byte);
            while row[symbol] == state
                && let Some(&byte) = rest.next()
            {
                symbol = byte.into();
            }
            state = self.follow(program, state, symbol);
        }
        cursor.0 = state;
        bytes.len() - rest.len()
    }

    /// Whether there may be a match, once the whole subject is scanned.
    pub fn passes(&mut self, program: &Program, cursor: Cursor) -> bool {
        PASSED == if cursor.is_settled() { cursor.0 } else { self.follow(program, cursor.0, END) }
    }

    #[inline(always)]
    fn follow(&mut self, program: &Program, state: Edge, symbol: usize) -> Edge {
        let state = usize::from(state);
        if self.edges[state][symbol] == UNKNOWN {
            self.edges[state][symbol] = self.work_out(program, state, symbol);
        }
        self.edges[state][symbol]
    }

    fn intern(&mut self, state: State) -> Edge {
        if self.states.len() == MAX_STATES {
            return self.states.get_index_of(&state).map_or(PASSED, |index| index as Edge);
        }
        let (index, _) = self.states.insert_full(state);
        self.edges.resize(self.states.len(), [UNKNOWN; END + 1]);
        index as Edge
    }

    #[cold]
    fn work_out(&mut self, program: &Program, state: usize, symbol: usize) -> Edge {
        let State { before, ref paths } = self.states[state];
        let byte = u8::try_from(symbol).ok();
        let ahead = byte.map_or(Before::Nothing, Before::of);
        let (mut pending, mut next) = (paths.to_vec(), Vec::new());
        let mut is_entered = vec![false; program.ops.len()];
        while let Some((pc, done)) = pending.pop() {
            let at = pc as usize;
            if done == 0 && (std::mem::replace(&mut is_entered[at], true) || !program.firsts[at].contains(symbol)) {
                continue;
            }
            match program.ops[at] {
                Op::Fail => {}
                Op::Byte(_) => next.push((pc + 1, 0)),
                Op::Literal(literal) if !literal.byte_set(done.into()).contains(symbol) => {}
                Op::Literal(literal) => next.push(if done + 1 == literal.len { (pc + 1, 0) } else { (pc, done + 1) }),
                Op::One(_) if done > 0 && byte.is_some_and(is_continuation) => next.push((pc, 1)),
                Op::One(_) if done > 0 => pending.push((pc + 1, 0)),
                Op::One(ref class) => {
                    let is_wide = ahead == Before::NotAscii && !matches!(class.wide, Wide::None);
                    next.push(if is_wide { (pc, 1) } else { (pc + 1, 0) });
                }
                Op::Assert(assertion) => pending.extend(before.allows(assertion, ahead).then_some((pc + 1, 0))),
                Op::Jump(target) | Op::Look { after: target, .. } => pending.push((target, 0)),
                Op::Split { prefer, other } | Op::SkipSplit { prefer, other, .. } => {
                    pending.extend([(prefer, 0), (other, 0)]);
                }
                Op::ExitIfEmpty { exit, .. } | Op::ExitIfUnchanged { exit, .. } => {
                    pending.extend([(pc + 1, 0), (exit, 0)]);
                }
                Op::Memo { .. }
                | Op::Peek { .. }
                | Op::Save(_)
                | Op::Store(_)
                | Op::Open(_)
                | Op::BeginTurn(_)
                | Op::Atomic
                | Op::Commit { .. } => pending.push((pc + 1, 0)),
                _ => return PASSED,
            }
        }
        if !self.is_anchored {
            next.push((0, 0));
        }
        if next.is_empty() || byte.is_none() {
            return REJECTED;
        }
        next.sort_unstable();
        next.dedup();
        self.intern(State { before: ahead, paths: next.into() })
    }
}

/// Whether every character is a byte, or a first byte and continuation bytes.
pub fn can_read(charset: Charset) -> bool {
    charset == Charset::Utf8 || charset.is_single_byte()
}
