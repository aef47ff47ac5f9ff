//! Deciding what to compile, and when.
//!
//! Compile time is the scarce thing, so each piece of hot code should be compiled once. What gets hot first is the
//! innermost block; but if its callers are warm too, the outermost of them is compiled instead and inlines it.

use super::Jit;
use super::unit::{CodeState, Entry, Unit};
use crate::heap::Gc;
use crate::vm::{Activation, Code, Frame, Slot, Vm};
use std::rc::Rc;

/// A caller is warm at this fraction of the threshold.
const WARM_DIVISOR: u32 = 16;
/// How far up to look, in bytecode instructions passed on the way.
const MAX_CLIMB: usize = 500;
/// How much IR may wait for the compiler.
const MAX_BACKLOG: usize = 400;
/// How often an entry that waits for the compiler looks again.
const RECHECK: u32 = 32;

impl Jit {
    /// How many more calls or turns an entry needs. It doubles with each version, which bounds recompilation.
    pub(super) fn patience(&self, entry: Entry, version: u32) -> u32 {
        let threshold =
            if entry == Entry::Call { self.settings.call_threshold.get() } else { self.settings.loop_threshold.get() };
        threshold.saturating_mul(1 << version.min(20))
    }

    pub(super) fn consider_call(self: &Rc<Self>, vm: &mut Vm, code: Gc<Code>) {
        let wait = self.consider(vm, code, Entry::Call, 0);
        code.call_limit.set(code.calls.get().saturating_add(wait));
    }

    /// The unit for the loop at whose header the frame stands, if there is one.
    pub(super) fn consider_loop(self: &Rc<Self>, vm: &mut Vm, frame: &Frame, jump: &Slot) -> Option<Gc<Unit>> {
        let (code, entry, counts) = (frame.code, Entry::Loop(frame.label()), jump.branch());
        let is_wanted =
            || code.tier_state.get().is_some() && CodeState::of(vm, code).with_entry(entry, |entry| entry.versions > 0);
        if counts.taken.get() < self.settings.loop_threshold.get() && !is_wanted() {
            counts.limit.set(self.settings.loop_threshold.get());
            return None;
        }
        let state = CodeState::of(vm, code);
        // Compiled code does not expect an environment that was made on demand.
        let can_enter = frame.env.is_none() || code.env_size > 0;
        let current = || state.with_entry(entry, |entry| entry.current).filter(|_| can_enter);
        let wait = if current().is_some() { 0 } else { self.consider(vm, code, entry, 1) };
        counts.limit.set(if current().is_some() { 0 } else { counts.taken.get().saturating_add(wait) });
        current()
    }

    /// There is no queue to go stale. While the compiler has enough to do, hot code is turned away and keeps asking, so
    /// the hottest is the likeliest to be next, and is built from its latest profile.
    pub(super) fn is_busy(&self) -> bool {
        self.queued.borrow().iter().map(|unit| unit.size.get()).sum::<usize>() > MAX_BACKLOG
    }

    /// Answers how long to wait before asking again. `own_frames` says whether the code's frame is on the chain yet.
    fn consider(self: &Rc<Self>, vm: &mut Vm, code: Gc<Code>, entry: Entry, own_frames: usize) -> u32 {
        let soon = (RECHECK * 32 / code.slots.len() as u32).clamp(RECHECK / 4, RECHECK * 4);
        if self.is_busy() {
            return soon;
        }
        let state = CodeState::of(vm, code);
        let (is_queued, versions, has_deferred) =
            state.with_entry(entry, |entry| (entry.is_queued, entry.versions, entry.has_deferred));
        let is_covered =
            state.inlined_in.get().is_some_and(|serial| self.queued.borrow().iter().any(|unit| unit.serial == serial));
        if is_queued {
            return soon;
        }
        if is_covered || state.inlined_in.take().is_some() && self.settings.call_threshold.get() > 1 {
            // Whether it is still hot once that unit runs has yet to be seen.
            return self.patience(entry, 0);
        }
        let chosen = if has_deferred || versions > 0 || self.settings.call_threshold.get() == 1 {
            (code, entry)
        } else {
            self.outermost(vm, code, entry, own_frames)
        };
        state.with_entry(entry, |state| state.has_deferred = true);
        self.compile(vm, chosen.0, chosen.1);
        if chosen == (code, entry) && !self.settings.sync { RECHECK } else { self.patience(entry, versions) }
    }

    fn outermost(&self, vm: &Vm, code: Gc<Code>, entry: Entry, own_frames: usize) -> (Gc<Code>, Entry) {
        let is_warm = |count: u32, entry| count >= (self.patience(entry, 0) / WARM_DIVISOR).max(2);
        let is_new = |code, entry| CodeState::of(vm, code).with_entry(entry, |entry| entry.versions == 0);
        let mut chosen = (code, entry);
        if entry != Entry::Call {
            if !is_warm(code.calls.get(), Entry::Call) || !is_new(code, Entry::Call) {
                return chosen;
            }
            chosen.1 = Entry::Call;
        }
        let mut size = code.slots.len();
        for activation in vm.activations().skip(own_frames) {
            let (Activation::Interpreted(_), Some((caller, pc))) = (activation, activation.position()) else { break };
            size += caller.slots.len();
            if size > MAX_CLIMB && caller.calls.get() > 1 || caller == chosen.0 || !super::build::may_inline(chosen.0) {
                break;
            }
            if is_warm(caller.calls.get(), Entry::Call) && is_new(caller, Entry::Call) {
                chosen = (caller, Entry::Call);
                continue;
            }
            let analysis = CodeState::of(vm, caller).analysis.clone();
            let running = analysis
                .innermost_loop_around(pc)
                .map(|found| (Entry::Loop(found.header), &caller.slots[found.end.index()]));
            if let Some((entry, jump)) =
                running.filter(|&(entry, jump)| is_warm(jump.branch().taken.get(), entry) && is_new(caller, entry))
            {
                // The loop now looks for its unit from its next turn on.
                jump.branch().limit.set(0);
                chosen = (caller, entry);
            }
            break;
        }
        chosen
    }
}
