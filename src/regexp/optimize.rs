//! Works out which bytes each instruction can begin with, and uses that to take choices out of a program.

use std::rc::Rc;

use super::ast::{Assertion, UNBOUNDED};
use super::bytes::{ByteSet, END, Scanner};
use super::charset::Charset;
use super::class::{Alphabet, Wide};
use super::program::{Literal, Op, Pc, Run, Subroutine};

/// For each instruction, a set such that a match from there fails, without effect, if the next byte is not in it.
pub fn firsts(ops: &[Op], subroutines: &[Subroutine], alphabet: Alphabet) -> Vec<ByteSet> {
    let anything = alphabet.boundaries();
    let mut firsts = vec![ByteSet::EMPTY; ops.len()];
    loop {
        let (mut changed, mut looked_back) = (false, false);
        for (pc, op) in ops.iter().enumerate().rev() {
            let next = firsts.get(pc + 1).copied().unwrap_or_default();
            let mut at = |target: Pc| {
                looked_back |= target as usize <= pc;
                firsts[target as usize]
            };
            let first = match *op {
                Op::Fail => ByteSet::EMPTY,
                Op::Byte(byte) => ByteSet::masked(byte, 0xFF),
                Op::Literal(literal) => literal.byte_set(0),
                Op::Span { ref class, nonempty: false } | Op::Run { run: Run { ref class, min: 0, .. }, .. } => {
                    class.first | next
                }
                Op::One(ref class) | Op::Span { ref class, .. } | Op::Run { run: Run { ref class, .. }, .. } => {
                    class.first
                }
                Op::Assert(Assertion::TextEnd) => next & ByteSet::AT_END,
                Op::Assert(Assertion::LineEnd | Assertion::LastLineEnd) => next & ByteSet::LINE_END,
                Op::Peek { ref class, behind: false, negated: false } => next & class.first,
                Op::Peek { ref class, behind: false, negated: true } => next - (class.first & ByteSet::ASCII),
                Op::Jump(target) => at(target),
                Op::Split { prefer, other } | Op::SkipSplit { prefer, other, .. } => at(prefer) | at(other),
                Op::ExitIfEmpty { exit: target, .. }
                | Op::ExitIfUnchanged { exit: target, .. }
                | Op::UnlessCaptured { otherwise: target, .. } => next | at(target),
                Op::Look { behind: false, negated: false, after } => next & at(after),
                Op::Look { after, .. } => at(after),
                Op::Call(group) => at(subroutines[group as usize].entry),
                // Reaching the end of a group that commits is an effect, whatever comes after it.
                Op::Commit { .. } | Op::Reject | Op::Forbid(_) => anything,
                Op::Match | Op::Return(_) | Op::Back(_) | Op::Backreference(_) | Op::Grapheme => anything,
                Op::Assert(_)
                | Op::Peek { .. }
                | Op::Dispatch(_)
                | Op::Save(_)
                | Op::Store(_)
                | Op::Open(_)
                | Op::Close { .. }
                | Op::Zero(_)
                | Op::Increment(_)
                | Op::Bounds { .. }
                | Op::BeginTurn(_)
                | Op::Atomic
                | Op::Absent(_)
                | Op::Allowed(_)
                | Op::Memo { .. } => next,
            };
            changed |= !(first - std::mem::replace(&mut firsts[pc], first)).is_empty();
        }
        if !(changed && looked_back) {
            return firsts;
        }
    }
}

pub fn rewrite(ops: &mut [Op], firsts: &[ByteSet], alphabet: Alphabet) {
    make_possessive(ops, firsts);
    let mut heads_loop = vec![false; ops.len()];
    for (pc, op) in ops.iter().enumerate() {
        if let Op::Jump(target) = *op {
            heads_loop[target as usize] |= (target as usize) < pc;
        }
    }
    for pc in 0..ops.len() {
        match ops[pc] {
            Op::Dispatch(None) => ops[pc] = Op::Dispatch(Some(jump_table(ops, firsts, pc as Pc + 1))),
            Op::Split { prefer, other } if heads_loop[pc] && !alphabet.charset().is_ambiguous() => {
                let skip = looping_bytes(ops, firsts, pc as Pc, alphabet);
                if !skip.is_empty() {
                    ops[pc] = Op::SkipSplit { prefer, other, skip: Rc::new(Scanner::new(skip)) };
                }
            }
            _ => {}
        }
    }
    for pc in 0..ops.len() {
        match ops[pc] {
            Op::Literal(Literal { value, mask: 0xFF, len: 1 }) => ops[pc] = Op::Byte(value as u8),
            Op::Run { run: Run { ref class, min: min @ ..2, max: UNBOUNDED }, possessive: true } => {
                ops[pc] = Op::Span { class: class.clone(), nonempty: min == 1 };
            }
            Op::Jump(target) => {
                let target = past_jumps(ops, target);
                ops[pc] = match &ops[target as usize] {
                    op @ (Op::Split { .. } | Op::SkipSplit { .. } | Op::Match) => op.clone(),
                    _ => Op::Jump(target),
                };
            }
            _ => {}
        }
    }
}

fn past_jumps(ops: &[Op], mut pc: Pc) -> Pc {
    while let Op::Jump(target) = ops[pc as usize] {
        pc = target;
    }
    pc
}

/// A run need not give back if what follows cannot begin with one of its members, or cannot fail.
fn make_possessive(ops: &mut [Op], firsts: &[ByteSet]) {
    let mut never_fails = vec![false; ops.len() + 1];
    for (pc, op) in ops.iter_mut().enumerate().rev() {
        never_fails[pc] = match op {
            Op::Match | Op::Commit { .. } | Op::Reject => true,
            Op::Save(_) | Op::Store(_) | Op::Open(_) | Op::Dispatch(_) => never_fails[pc + 1],
            Op::Jump(target) => never_fails[*target as usize],
            Op::Split { prefer, other } => never_fails[*prefer as usize] || never_fails[*other as usize],
            Op::Run { run, possessive } => {
                *possessive |= never_fails[pc + 1] || (run.class.first & firsts[pc + 1]).is_empty();
                run.min == 0 && never_fails[pc + 1]
            }
            _ => false,
        };
    }
}

/// Where to enter the chain of splits at `pc` for each next byte.
fn jump_table(ops: &[Op], firsts: &[ByteSet], mut pc: Pc) -> Rc<[Pc; END + 1]> {
    let fail = ops.len() as Pc - 1;
    let mut table = [fail; END + 1];
    let mut taken = ByteSet::EMPTY;
    let mut assign = |symbols: ByteSet, target: Pc| {
        if !(symbols - taken).is_empty() {
            (symbols - taken).symbols().for_each(|symbol| table[symbol] = target);
            taken = taken | symbols;
        }
    };
    while let Op::Split { prefer, other } = ops[pc as usize]
        && prefer == pc + 1
    {
        assign(firsts[prefer as usize] - firsts[other as usize], prefer);
        assign(firsts[prefer as usize], pc);
        pc = other;
    }
    assign(firsts[pc as usize], pc);
    Rc::new(table)
}

/// The bytes on which the split at `head` has no choice but to consume a character and come back to itself.
fn looping_bytes(ops: &[Op], firsts: &[ByteSet], head: Pc, alphabet: Alphabet) -> ByteSet {
    const SEARCH_LIMIT: usize = 16;
    let mut looping = ByteSet::EMPTY;
    let mut paths: smallvec::SmallVec<(Pc, ByteSet), 4> = [(head, ByteSet::BYTES)].into();
    for _ in 0..SEARCH_LIMIT {
        let Some((pc, bytes)) = paths.pop() else { break };
        let returns = || past_jumps(ops, pc + 1) == head;
        match &ops[pc as usize] {
            &Op::Split { prefer, other } => {
                paths.push((other, bytes - firsts[prefer as usize]));
                paths.push((prefer, bytes - firsts[other as usize]));
            }
            Op::Dispatch(_) => paths.push((pc + 1, bytes)),
            Op::Literal(literal @ Literal { len: 1, .. }) if returns() => {
                looping = looping | (bytes & literal.byte_set(0) & ByteSet::ASCII);
            }
            Op::One(class) if returns() => {
                let whole = if matches!(class.wide, Wide::Some(_)) { ByteSet::ASCII } else { ByteSet::BYTES };
                looping = looping | (bytes & class.first & whole);
            }
            _ => {}
        }
    }
    if alphabet.charset() != Charset::Utf8 {
        looping
    } else if (ByteSet::HIGH - ByteSet::CONTINUATIONS - looping).is_empty() {
        looping | ByteSet::HIGH
    } else {
        looping & ByteSet::ASCII
    }
}
