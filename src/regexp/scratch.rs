//! The state of a match in progress: registers, call frames and the backtrack stack.

use std::ops::Range;

use super::ast::Group;
use super::memo::Memo;
use super::program::{Pc, Register, Subroutine};

/// The offset of a group that took no part in the match.
pub const UNSET: usize = usize::MAX;

/// A stack larger than this is not kept for the next search.
const KEPT_ENTRIES: usize = 1 << 16;

/// A choice to come back to, or something to undo on the way there.
#[derive(Clone, Copy)]
pub(super) enum Entry {
    Choice {
        pc: Pc,
        at: usize,
    },
    /// A run that ended at `at` may end anywhere back to `floor`; `pc` is what follows it.
    GiveBack {
        pc: Pc,
        at: usize,
        floor: usize,
    },
    /// The start of an atomic group or a positive look-around.
    Barrier {
        at: usize,
    },
    /// The start of a negative look-around, which holds if backtracking gets here.
    Negation {
        pc: Pc,
        at: usize,
    },
    /// Backtracking to here shows that this choice fails at this position.
    Memo {
        point: u32,
        at: usize,
    },
    Register {
        register: Register,
        old: usize,
    },
    Capture {
        group: Group,
        start: usize,
        end: usize,
    },
    Called {
        caller: usize,
    },
    Returned {
        callee: usize,
    },
}

/// Working memory for searches, reused so that a search allocates nothing. After a match it holds the captures.
#[derive(Default)]
pub struct Scratch {
    pub(super) registers: Vec<usize>,
    pub(super) stack: Vec<Entry>,
    /// Each frame is the return address, the caller's frame and the saved locals. Frames outlive their return,
    /// because backtracking can resume a finished call.
    frames: Vec<usize>,
    frame: usize,
    pub(super) memo: Memo,
    captures: usize,
}

impl Scratch {
    /// The start and end of each group of the last match, the whole match first; both are [`UNSET`] for a group
    /// that took no part.
    #[inline]
    pub fn offsets(&self) -> &[usize] {
        &self.registers[..self.captures]
    }

    /// For a caller that searched a converted copy of its text.
    pub fn offsets_mut(&mut self) -> &mut [usize] {
        &mut self.registers[..self.captures]
    }

    #[inline]
    pub fn group(&self, group: usize) -> Option<Range<usize>> {
        let &[start, end] = self.offsets().get(2 * group..)?.first_chunk()?;
        (end != UNSET).then_some(start..end)
    }

    /// The whole of the last match.
    #[inline]
    pub fn matched(&self) -> Range<usize> {
        self.registers[0]..self.registers[1]
    }

    #[inline(always)]
    pub(super) fn reset(&mut self, groups: usize, registers: u32) {
        if self.registers.len() < registers as usize {
            self.registers.resize(registers as usize, UNSET);
        }
        self.captures = 2 * groups;
        if groups > 1 {
            self.registers[2..self.captures].fill(UNSET);
        }
        self.stack.clear();
        self.frames.clear();
    }

    /// Gives back the memory of an unusually hard search.
    pub(super) fn trim(&mut self) {
        self.stack.clear();
        self.stack.shrink_to(KEPT_ENTRIES);
        self.frames.clear();
        self.frames.shrink_to(KEPT_ENTRIES);
        self.memo = Memo::default();
    }

    #[inline(always)]
    pub(super) fn store(&mut self, register: Register, value: usize) {
        let old = std::mem::replace(&mut self.registers[register as usize], value);
        self.stack.push(Entry::Register { register, old });
    }

    #[inline(always)]
    fn capture_mut(&mut self, group: Group) -> &mut [usize; 2] {
        &mut self.registers.as_chunks_mut().0[group as usize]
    }

    #[inline(always)]
    pub(super) fn capture(&mut self, group: Group, bounds: [usize; 2]) {
        let [start, end] = std::mem::replace(self.capture_mut(group), bounds);
        self.stack.push(Entry::Capture { group, start, end });
    }

    pub(super) fn call(&mut self, subroutine: &Subroutine, return_to: usize) {
        let caller = std::mem::replace(&mut self.frame, self.frames.len());
        self.stack.push(Entry::Called { caller });
        self.frames.extend([return_to, caller]);
        self.frames.extend(subroutine.locals.clone().map(|local| self.registers[local as usize]));
    }

    /// Leaves the current call and returns where to go on.
    pub(super) fn finish_call(&mut self, subroutine: &Subroutine) -> usize {
        let callee = self.frame;
        for (index, local) in subroutine.locals.clone().enumerate() {
            self.store(local, self.frames[callee + 2 + index]);
        }
        self.stack.push(Entry::Returned { callee });
        self.frame = self.frames[callee + 1];
        self.frames[callee]
    }

    #[inline(always)]
    pub(super) fn undo(&mut self, entry: Entry) {
        match entry {
            Entry::Register { register, old } => self.registers[register as usize] = old,
            Entry::Capture { group, start, end } => *self.capture_mut(group) = [start, end],
            Entry::Called { caller } => self.frames.truncate(std::mem::replace(&mut self.frame, caller)),
            Entry::Returned { callee } => self.frame = callee,
            _ => {}
        }
    }

    /// Drops the innermost barrier and the choices above it, and returns the position at which it was set.
    pub(super) fn commit(&mut self, end: usize) -> usize {
        let found = self.stack.iter().enumerate().rev().find_map(|(index, entry)| match *entry {
            Entry::Barrier { at } => Some((index, at)),
            _ => None,
        });
        let Some((barrier, start)) = found else { return end };
        let mut kept = barrier;
        for index in barrier + 1..self.stack.len() {
            match self.stack[index] {
                Entry::Memo { point, at } => self.memo.record_success(point, at, end),
                Entry::Choice { .. } | Entry::GiveBack { .. } => {}
                entry => {
                    self.stack[kept] = entry;
                    kept += 1;
                }
            }
        }
        self.stack.truncate(kept);
        start
    }

    /// Undoes everything since the innermost negative look-around began, and drops its way out.
    pub(super) fn reject(&mut self, end: usize) {
        while let Some(entry) = self.stack.pop() {
            match entry {
                Entry::Negation { .. } => break,
                Entry::Memo { point, at } => self.memo.record_success(point, at, end),
                _ => self.undo(entry),
            }
        }
    }

    /// What `group` last captured at the depth of calls that is `level` away from the present one.
    pub(super) fn group_at_level(&self, group: Group, level: i32) -> Option<Range<usize>> {
        let (mut captured, mut depth) = (self.group(group as usize), 0);
        for entry in self.stack.iter().rev() {
            match *entry {
                Entry::Called { .. } => depth -= 1,
                Entry::Returned { .. } => depth += 1,
                Entry::Capture { group: written, .. } if written == group && depth == level => return captured,
                Entry::Capture { group: written, start, end } if written == group => {
                    captured = (end != UNSET).then_some(start..end);
                }
                _ => {}
            }
        }
        None
    }

    /// Judges a turn of a loop that consumed nothing by the captures it overwrote, as Onigmo does.
    pub(super) fn empty_turn(&self, stack_height: usize, at: usize) -> EmptyTurn {
        let mut verdict = EmptyTurn::Exit;
        for entry in self.stack.get(stack_height..).unwrap_or_default() {
            match *entry {
                Entry::Capture { end: UNSET, .. } => return EmptyTurn::Continue,
                // A look-around can capture text in a turn that consumes none, and would do so for ever.
                Entry::Capture { group, .. } if self.group(group as usize).is_some_and(|new| !new.is_empty()) => {}
                Entry::Capture { start, end, .. } if start != end => return EmptyTurn::Continue,
                Entry::Capture { end, .. } if end != at => verdict = EmptyTurn::Fail,
                _ => {}
            }
        }
        verdict
    }
}

pub(super) enum EmptyTurn {
    Continue,
    Exit,
    Fail,
}
