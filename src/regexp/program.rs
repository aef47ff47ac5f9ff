//! The instructions of the matcher.
//!
//! Registers hold positions and counts. The first are the captures, two for each group. An instruction that is
//! said to be *undone* logs the old value, so that backtracking past it restores it.

use std::ops::Range;
use std::rc::Rc;

use super::ast::{Assertion, Backreference, Group};
use super::bytes::{ByteSet, Scanner};
use super::class::{Alphabet, Class};
use super::prefilter::Prefilter;

/// The index of an instruction.
pub type Pc = u32;
pub type Register = u32;

/// Up to eight bytes, compared at once. The mask drops the bit in which two cases differ.
#[derive(Clone, Copy, Debug, Default)]
pub struct Literal {
    pub value: u64,
    pub mask: u64,
    pub len: u8,
}

impl Literal {
    pub fn byte_set(&self, index: u32) -> ByteSet {
        ByteSet::masked((self.value >> (index * 8)) as u8, (self.mask >> (index * 8)) as u8)
    }

    #[inline(always)]
    pub fn is_at(&self, text: &[u8], at: usize) -> bool {
        let rest = text.get(at..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(chunk) => u64::from_le_bytes(*chunk),
            None => match rest.get(..self.len.into()) {
                Some(bytes) => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
                None => return false,
            },
        };
        word & self.mask == self.value
    }
}

/// A greedy repetition of one class.
#[derive(Clone, Debug)]
pub struct Run {
    pub class: Rc<Class>,
    pub min: u32,
    pub max: u32,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub enum Op {
    Match,
    Fail,
    Byte(u8),
    Literal(Literal),
    One(Rc<Class>),
    /// `*` or `+` over a class, which never gives back.
    Span {
        nonempty: bool,
        class: Rc<Class>,
    },
    Run {
        possessive: bool,
        run: Run,
    },
    Grapheme,
    Assert(Assertion),
    /// A look-around whose body is one character.
    Peek {
        behind: bool,
        negated: bool,
        class: Rc<Class>,
    },
    Jump(Pc),
    /// Tries `prefer` and then `other`, leaving out either if it cannot begin with the next byte.
    Split {
        prefer: Pc,
        other: Pc,
    },
    /// The `Split` of a loop, after skipping the bytes that could only lead back to it.
    SkipSplit {
        prefer: Pc,
        other: Pc,
        skip: Rc<Scanner>,
    },
    /// Jumps to the first alternative that can begin with the next byte. Until optimised, goes on to the first.
    Dispatch(Option<Rc<[Pc; 257]>>),
    /// Puts the position in a register that every way to a match writes again.
    Save(Register),
    /// Puts the position in a register; undone.
    Store(Register),
    /// Begins a group here and marks it unfinished; undone.
    Open(Group),
    /// Captures from the position in `start` to here; undone.
    Close {
        group: Group,
        start: Register,
    },
    /// Clears a counter; undone.
    Zero(Register),
    /// Counts a turn; undone.
    Increment(Register),
    /// Goes to `body` below `min` turns, to `exit` at `max`, and otherwise on.
    Bounds {
        counter: Register,
        min: u32,
        max: u32,
        body: Pc,
        exit: Pc,
    },
    /// Leaves a loop whose turn, begun at the position in `start`, consumed nothing.
    ExitIfEmpty {
        start: Register,
        exit: Pc,
    },
    /// Notes the position and, in the next register, the height of the stack; undone.
    BeginTurn(Register),
    /// Like `ExitIfEmpty`, but a turn that changed a capture counts as progress.
    ExitIfUnchanged {
        start: Register,
        exit: Pc,
    },
    /// Begins an atomic group.
    Atomic,
    /// Begins a look-around that is followed by `after`.
    Look {
        behind: bool,
        negated: bool,
        after: Pc,
    },
    /// Ends an atomic group or a positive look-around, dropping the choices made inside it.
    Commit {
        rewind: bool,
    },
    /// Ends a negative look-around, whose body has matched.
    Reject,
    /// Moves back this many characters.
    Back(u32),
    Backreference(Rc<Backreference>),
    UnlessCaptured {
        otherwise: Pc,
        groups: Rc<Vec<Group>>,
    },
    /// Runs the subroutine of a group.
    Call(Group),
    Return(Group),
    /// Begins an absent group: its register will hold the earliest end of a forbidden match. Undone.
    Absent(Register),
    /// Records a forbidden match that ends here, and fails so as to find the others.
    Forbid(Register),
    /// Fails if a forbidden match has ended.
    Allowed(Register),
    /// Fails if what follows has failed here before. If it has reached `exit` from here, goes straight there.
    Memo {
        point: u32,
        exit: Option<Pc>,
    },
}

impl Op {
    pub fn for_each_target(&mut self, mut visit: impl FnMut(&mut Pc)) {
        match self {
            Op::Split { prefer: a, other: b } | Op::Bounds { body: a, exit: b, .. } => {
                visit(a);
                visit(b);
            }
            Op::Jump(target)
            | Op::ExitIfEmpty { exit: target, .. }
            | Op::ExitIfUnchanged { exit: target, .. }
            | Op::Look { after: target, .. }
            | Op::UnlessCaptured { otherwise: target, .. }
            | Op::Memo { exit: Some(target), .. } => visit(target),
            _ => {}
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Subroutine {
    pub entry: Pc,
    /// The registers of its loops and groups, which a recursive call must preserve.
    pub locals: Range<Register>,
}

#[derive(Debug)]
pub struct Program {
    pub alphabet: Alphabet,
    pub ops: Vec<Op>,
    /// For each instruction, what must come next for a match from there to get anywhere.
    pub firsts: Vec<ByteSet>,
    /// Indexed by group.
    pub subroutines: Vec<Subroutine>,
    pub registers: u32,
    pub memo_points: u32,
    pub prefilter: Prefilter,
}

impl Program {
    /// The nearest position before `at` where a match may begin.
    pub fn candidate_before(&self, text: &[u8], at: usize) -> Option<usize> {
        match self.alphabet.charset() {
            charset if charset.is_ambiguous() => charset.previous(text, at),
            _ => text[..at].iter().rposition(|&byte| self.firsts[0].contains(byte.into())),
        }
    }
}
