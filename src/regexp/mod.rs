//! The regular expression engine: Onigmo's Ruby syntax and semantics. It knows nothing of the VM.
//!
//! A pattern is parsed and checked at once, and compiled on first use for each kind of subject: one program for
//! text known to be ASCII, where every character is a byte, and one for the pattern's whole charset. Programs
//! backtrack, but look at the next byte before leaving a choice behind, so everyday patterns leave almost none.
//!
//! A search that does more than a linear amount of work starts again with a third program, which remembers the
//! outcome of each choice at each position. A pattern whose searches fail expensively gets a deterministic automaton
//! in front of it, which rules most such subjects out. Nothing here recurses on the native stack.

mod ast;
mod bytes;
mod charset;
mod class;
mod code_set;
mod emit;
mod error;
mod facts;
mod matcher;
mod memo;
mod optimize;
mod parse;
mod prefilter;
mod program;
mod scratch;
mod sieve;
#[cfg(test)]
mod tests;
mod unicode;

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::ControlFlow;

pub use ast::Name;
pub use charset::Charset;
pub use error::Error;
pub use parse::Notes;
pub use scratch::{Scratch, UNSET};
pub use unicode::is_cased_later;

use ast::{Assertion, Ast};
use class::Alphabet;
use facts::Facts;
use matcher::{FUEL, Halt, Matcher};
use memo::Memo;
use program::Program;
use sieve::Sieve;

/// The largest pattern, with its counted repetitions written out, that is compiled for memoising.
const MAX_MEMOIZED_SIZE: u32 = 1 << 20;
/// The largest that gets a sieve.
const MAX_SIEVED_SIZE: u32 = 1 << 11;
/// The wasted work that pays for building a sieve.
const SIEVE_COST: usize = 1 << 11;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub ignore_case: bool,
    pub extended: bool,
    /// `.` matches a newline too.
    pub multiline: bool,
}

/// Where a match may begin, relative to the start of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
    /// Only at the start.
    Anchored,
}

#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// In the pattern's charset. Malformed text is safe, but what matches in it is unspecified.
    pub text: &'a [u8],
    /// The text is known to be all ASCII, which selects a faster program.
    pub ascii: bool,
    /// A byte offset on a character boundary. `\G` holds here.
    pub start: usize,
    pub direction: Direction,
}

/// Called every so often during a long search, which it can end.
pub type Poll<'a, 'p> = &'a mut (dyn FnMut() -> ControlFlow<()> + 'p);

/// The poll ended the search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupted;

#[derive(Debug)]
pub struct Regex {
    ast: Ast,
    facts: Facts,
    charset: Charset,
    /// The work for each byte of a subject beyond which a search is memoised, if it can be.
    budget_per_byte: usize,
    ascii: OnceCell<Box<Program>>,
    full: OnceCell<Box<Program>>,
    memoizing: OnceCell<Box<Program>>,
    /// The work that failed searches have done beyond what a sieve would have, less what the sieve has used up since.
    waste: Cell<usize>,
    sieve: RefCell<Option<Box<Sieve>>>,
}

impl Regex {
    pub fn new(source: &[u8], options: Options, charset: Charset) -> Result<(Regex, Notes), Error> {
        let (ast, notes) = parse::parse(source, options, charset)?;
        let facts = Facts::new(&ast)?;
        let size = facts[ast.root()].size;
        let budget_per_byte =
            if facts.memoizable && size <= MAX_MEMOIZED_SIZE { size as usize + 8 } else { usize::MAX };
        let [ascii, full, memoizing] = Default::default();
        let (waste, sieve) = Default::default();
        Ok((Regex { ast, facts, charset, budget_per_byte, ascii, full, memoizing, waste, sieve }, notes))
    }

    pub fn charset(&self) -> Charset {
        self.charset
    }

    /// The number of groups, counting the whole match.
    pub fn group_count(&self) -> usize {
        self.ast.groups.len()
    }

    /// The names of groups, in order of first appearance.
    pub fn names(&self) -> &[Name] {
        &self.ast.names
    }

    /// Whether every search takes time linear in the length of the subject.
    pub fn is_linear(&self) -> bool {
        self.facts.linear && self.budget_per_byte != usize::MAX
    }

    /// Looks for a match. If there is one, `scratch` holds its captures.
    #[inline]
    pub fn search(&self, search: Search<'_>, scratch: &mut Scratch, poll: Poll<'_, '_>) -> Result<bool, Interrupted> {
        let program = if search.ascii {
            self.ascii.get_or_init(|| self.compile(Alphabet::Ascii, false))
        } else {
            self.full.get_or_init(|| self.compile(Alphabet::Full(self.charset), false))
        };
        let budget = self.budget_per_byte.saturating_mul(search.text.len() + 16);
        let budget = if budget < memo::MAX_CELLS { budget } else { usize::MAX };
        match self.attempt(program, search, scratch, poll, budget) {
            Ok(found) => Ok(found),
            Err(Halt::Interrupted) => Err(Interrupted),
            Err(Halt::OverBudget) => self.search_memoizing(search, scratch, poll),
        }
    }

    #[cold]
    fn compile(&self, alphabet: Alphabet, memoize: bool) -> Box<Program> {
        Box::new(emit::compile(&self.ast, &self.facts, alphabet, memoize))
    }

    fn memoizing(&self) -> &Program {
        self.memoizing.get_or_init(|| self.compile(Alphabet::Full(self.charset), true))
    }

    /// Whether a match may begin at `start` or after it.
    #[inline(never)]
    fn passes_sieve(&self, text: &[u8], start: usize, poll: Poll<'_, '_>) -> Result<bool, Halt> {
        let root = self.facts[self.ast.root()];
        if !(self.facts.memoizable && root.size <= MAX_SIEVED_SIZE && sieve::can_read(self.charset)) {
            self.waste.set(0);
            return Ok(true);
        }
        let is_anchored = matches!(root.begins_at, Some(Assertion::TextStart | Assertion::SearchStart));
        // The poll may run a search with this same pattern, so the sieve is taken out meanwhile.
        let mut sieve = self.sieve.take().unwrap_or_else(|| Box::new(Sieve::new(is_anchored)));
        let (program, mut cursor, mut scanned) = (self.memoizing(), sieve.start(text[..start].last().copied()), 0);
        for piece in text[start..].chunks(FUEL * 4) {
            if cursor.is_settled() {
                break;
            } else if scanned > 0 && poll().is_break() {
                return Err(Halt::Interrupted);
            }
            scanned += sieve.scan(program, &mut cursor, piece);
        }
        let passes = sieve.passes(program, cursor);
        self.sieve.replace(Some(sieve));
        // Rejections use up a little too, so that the sieve has to prove itself again now and then.
        self.waste.update(|waste| waste.saturating_sub(if passes { scanned + 16 } else { scanned / 64 + 1 }));
        Ok(passes)
    }

    #[cold]
    fn search_memoizing(
        &self,
        search: Search<'_>,
        scratch: &mut Scratch,
        poll: Poll<'_, '_>,
    ) -> Result<bool, Interrupted> {
        let program = self.memoizing();
        scratch.memo = Memo::new(program.memo_points, search.text.len());
        let outcome = self.attempt(program, search, scratch, poll, usize::MAX);
        scratch.trim();
        outcome.map_err(|_| Interrupted)
    }

    #[inline(always)]
    fn attempt(
        &self,
        program: &Program,
        search: Search<'_>,
        scratch: &mut Scratch,
        poll: Poll<'_, '_>,
        budget: usize,
    ) -> Result<bool, Halt> {
        let Search { text, start: origin, direction, .. } = search;
        let first = match direction {
            _ if origin > text.len() => None,
            Direction::Forward => program.prefilter.first(text, origin),
            Direction::Backward => Some(origin),
            Direction::Anchored => program.firsts[0].contains(bytes::symbol_at(text, origin)).then_some(origin),
        };
        let Some(mut start) = first else { return Ok(false) };
        if self.waste.get() > SIEVE_COST && direction == Direction::Forward && !self.passes_sieve(text, start, poll)? {
            return Ok(false);
        }
        scratch.reset(self.group_count(), program.registers);
        let granted = budget.min(FUEL);
        let mut matcher = Matcher { text, origin, scratch, poll, fuel: granted as isize, granted, budget };
        let outcome = loop {
            let outcome = matcher.run(program, start, direction == Direction::Forward);
            if direction == Direction::Backward
                && matches!(outcome, Ok(false))
                && let Some(previous) = program.candidate_before(text, start)
            {
                start = previous;
            } else {
                break outcome;
            }
        };
        if !matches!(outcome, Ok(true)) && direction == Direction::Forward {
            let spent = matcher.granted.saturating_add_signed(-matcher.fuel);
            self.waste.update(|waste| waste.saturating_add(spent.saturating_sub(2 * (text.len() - origin) + 8)));
        }
        if matcher.granted > FUEL {
            scratch.trim();
        }
        outcome
    }
}
