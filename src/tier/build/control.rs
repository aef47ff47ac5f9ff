//! Control flow within a frame.

use super::emit::{edge, helper};
use super::{Builder, Trust, Values};
use crate::heap::Value;
use crate::iseq::{CaseId, Label, Local};
use crate::sym;
use crate::vm::{Seen, Types};
use rutile_jit::ir::{BlockId, Edge, Op, Repr, Speculation, Terminator, Type, ValueId};

/// A side of a branch that has less than this share of its runs is cold.
const COLD_DIVISOR: u64 = 50;

impl Builder<'_> {
    /// Builds everything that the frame's pending jumps lead to.
    pub(super) fn build_frame(&mut self) {
        while let Some((mut pc, arrivals)) = self.frame_mut().pending.pop_first() {
            self.merge(Some(pc), arrivals);
            loop {
                self.begin_instruction(pc);
                if self.frame().region.as_ref().is_some_and(|region| !region.contains(&pc)) {
                    self.planned_exit();
                    break;
                }
                if self.frame().analysis.loop_at(pc).is_some() {
                    self.open_loop(pc);
                }
                if self.instruction().is_none() {
                    break;
                }
                pc = Label(pc.0 + 1);
                if self.frame().pending.first_key_value().is_some_and(|(&next, _)| next <= pc) {
                    self.jump_forward(pc);
                    break;
                }
            }
        }
    }

    pub(super) fn begin_instruction(&mut self, pc: Label) {
        let frame = self.frame_mut();
        (frame.pc, frame.state_before) = (pc, None);
        frame.stack_before.clone_from(&frame.values.stack);
    }

    /// Ends the current block with a jump to code that comes later.
    pub(super) fn jump_forward(&mut self, target: Label) {
        let (block, frame) = (self.block, self.frame_mut());
        frame.pending.entry(target).or_default().push((block, frame.values.clone()));
    }

    /// Keeps the locals that are live at `pc`, or else all.
    pub(super) fn merge(&mut self, pc: Option<Label>, mut arrivals: Vec<(BlockId, Values)>) {
        if arrivals.len() == 1 {
            (self.block, self.frame_mut().values) = arrivals.remove(0);
            return;
        }
        let target = self.function.add_block();
        self.function[target].cold = arrivals.iter().all(|&(block, _)| self.function[block].cold);
        let mut edges = vec![edge(target); arrivals.len()];
        let mut unite = |builder: &mut Self, read: &dyn Fn(&Values) -> Option<ValueId>| {
            let inputs: Vec<_> = arrivals.iter().map(|(_, values)| read(values)).collect::<Option<_>>()?;
            let (first, ty) = (inputs[0], inputs.iter().fold(Type::NEVER, |ty, &input| ty.union(builder.ty(input))));
            if inputs.iter().all(|&input| input == first) {
                return Some(first);
            }
            // Paths that guarded one value differently still have that value, and what is known of how it was made.
            let origin = builder.origin(first);
            if inputs.iter().all(|&input| builder.origin(input) == origin) {
                return Some(builder.common_refinement(&inputs));
            }
            edges.iter_mut().zip(inputs).for_each(|(edge, input)| edge.args.push(input));
            Some(builder.function.add_param(target, Repr::Value, ty))
        };
        let (first, analysis) = (&arrivals[0].1, self.frame().analysis.clone());
        let this = unite(self, &|values| Some(values.this)).unwrap_or(first.this);
        let live = |index: usize| pc.is_none_or(|pc| analysis.is_live(pc, Local(index as u16)));
        let locals = (0..first.locals.len())
            .map(|index| live(index).then(|| unite(self, &|values| values.locals[index]))?)
            .collect();
        let stack = (0..first.stack.len())
            .filter_map(|index| unite(self, &|values| values.stack.get(index).copied()))
            .collect();
        for (&(block, _), edge) in arrivals.iter().zip(edges) {
            self.function[block].terminator = Terminator::Jump(edge);
        }
        (self.block, self.frame_mut().values) = (target, Values { this, locals, stack });
    }

    /// The last value on the way from their one origin that all of these were derived from.
    fn common_refinement(&self, values: &[ValueId]) -> ValueId {
        let origin = self.origin(values[0]);
        let lineage = |value: ValueId| {
            std::iter::successors(Some(value), move |&value| (value != origin).then(|| self.function[value].args[0]))
        };
        lineage(values[0])
            .find(|&shared| values.iter().all(|&value| lineage(value).any(|known| known == shared)))
            .unwrap_or(origin)
    }

    fn open_loop(&mut self, pc: Label) {
        let speculation = match self.slot().hoisting_failures.get() {
            0 => Speculation::Bold,
            1 => Speculation::Cautious,
            _ => Speculation::None,
        };
        let state = self.state_with(&self.frame().values.stack.clone());
        self.function.append(self.block, Op::LoopEntry { speculation }, &[], Some(state));
        let (header, analysis) = (self.new_block(false), self.frame().analysis.clone());
        let mut values = self.frame().values.clone();
        let (mut args, mut carried) = (Vec::new(), Vec::new());
        for (index, value) in values.locals.iter_mut().enumerate() {
            let local = Local(index as u16);
            if !analysis.is_live(pc, local) {
                *value = None;
            } else if let Some(value) =
                value.as_mut().filter(|_| analysis.loop_at(pc).is_some_and(|found| found.assigned.contains(local)))
            {
                args.push(std::mem::replace(value, self.function.add_param(header, Repr::Value, Type::ANY)));
                carried.push(index);
            }
        }
        args.extend(
            values
                .stack
                .iter_mut()
                .map(|value| std::mem::replace(value, self.function.add_param(header, Repr::Value, Type::ANY))),
        );
        self.end(Terminator::Jump(Edge { target: header, args }));
        (self.block, self.frame_mut().values) = (header, values);
        self.frame_mut().loops.insert(pc, (header, carried));
        self.begin_instruction(pc);
        self.poll();
        // Guards get a state of their own, so that their exits are told from the poll's.
        self.begin_instruction(pc);
    }

    pub(super) fn poll(&mut self) -> ValueId {
        let site = self.site_word(None);
        self.checked(Op::Poll { site }, &[])
    }

    pub(super) fn jump(&mut self, target: Label) {
        if target > self.frame().pc {
            return self.jump_forward(target);
        }
        let nil = self.nil();
        let frame = self.frame();
        let Some((header, carried)) = frame.loops.get(&target) else {
            // A loop that began before the unit did.
            self.planned_exit();
            return;
        };
        let locals = carried.iter().map(|&index| frame.values.locals[index].unwrap_or(nil));
        self.end(Terminator::Jump(Edge {
            target: *header,
            args: locals.chain(frame.values.stack.iter().copied()).collect(),
        }));
    }

    /// Jumps if the condition holds. Says whether control may also go on. `refine` tells each side what it has learnt.
    pub(super) fn branch(&mut self, condition: ValueId, target: Label, refine: impl Fn(&mut Self, bool)) -> Option<()> {
        let counts = self.slot().branch();
        let (taken, not_taken) = (u64::from(counts.taken.get()), u64::from(counts.not_taken.get()));
        let leaves_region = self.frame().region.as_ref().is_some_and(|region| !region.contains(&target));
        let outcome = match self.function[condition].op {
            Op::BoolConst(truth) => Some(truth),
            _ if (taken == 0) != (not_taken == 0) && self.trust() > Trust::Wary && !leaves_region => {
                self.check(condition, taken > 0);
                Some(taken > 0)
            }
            _ => None,
        };
        if let Some(is_taken) = outcome {
            refine(self, is_taken);
            return (!is_taken).then_some(()).or_else(|| {
                self.jump_forward(target);
                None
            });
        }
        // The way out of a loop is rare for each turn, but no rarer than the way in.
        let pc = self.frame().pc;
        let ends_loop = self.frame().analysis.innermost_loop_around(pc).is_some_and(|found| target > found.end);
        let is_rare = |count: u64| count * COLD_DIVISOR < taken + not_taken;
        let (then, otherwise) = self.fork(condition, is_rare(taken) && !ends_loop, is_rare(not_taken));
        let values = self.frame().values.clone();
        self.block = then;
        refine(self, true);
        self.jump_forward(target);
        (self.block, self.frame_mut().values) = (otherwise, values);
        refine(self, false);
        Some(())
    }

    /// `opt_case_dispatch`. Says whether control may go on to the tests.
    pub(super) fn case_dispatch(&mut self, table: CaseId) -> Option<()> {
        let (subject, code, slot) = (self.pop(), self.code(), self.slot());
        let classes = crate::tier::helpers::case_key_classes();
        if !classes
            .flat_map(|class| [(class, sym!("===")), (class, sym!("=="))])
            .all(|(class, name)| self.relies_on(class, name))
        {
            return Some(());
        }
        let Ok(targets) = self.vm.case_targets(code, slot, table) else { return Some(()) };
        let (seen, otherwise) = (slot.seen.get(), code.iseq.cases[table.index()].otherwise);
        let label_of = |target: Value| Label(target.as_fixnum().unwrap_or(0) as u32);
        let is_sure = self.trust() > Trust::Wary && !seen.contains(Seen::OUT_OF_BOUNDS) && !seen.receiver().is_empty();
        let entries = targets.iter().map(|(key, target)| (key, label_of(target)));
        let (value, cases, default): (_, Vec<_>, _) = if is_sure && seen.receiver() == Types::FIXNUM {
            (
                self.unbox_int(subject),
                entries.filter_map(|(key, label)| Some((key.as_fixnum()?, label))).collect(),
                otherwise,
            )
        } else if is_sure && !seen.receiver().contains(Types::STRING) {
            let subject = self.guard(subject, Type::IMMEDIATE);
            let immediates = entries.filter(|(key, _)| key.is_immediate());
            (
                self.op(Op::RawBits, &[subject]),
                immediates.map(|(key, label)| (key.bits() as i64, label)).collect(),
                otherwise,
            )
        } else {
            let mut labels: Vec<_> = entries.map(|(_, label)| label).chain([otherwise]).collect();
            labels.sort_unstable();
            labels.dedup();
            let operands = [self.constant(code), self.address_of(slot), subject];
            let label = self.call_vm(helper!(dispatch_case, Reads).unboxed(Repr::Int), &operands);
            (label, labels.into_iter().map(|label| (label.0.into(), label)).collect(), Label(self.frame().pc.0 + 1))
        };
        let (start, mut blocks) = (self.block, foldhash::HashMap::default());
        let mut edge_to = |builder: &mut Self, label| {
            edge(*blocks.entry(label).or_insert_with(|| {
                builder.block = builder.new_block(false);
                builder.jump_forward(label);
                std::mem::replace(&mut builder.block, start)
            }))
        };
        let cases = cases.into_iter().map(|(key, label)| (key, edge_to(self, label))).collect();
        let default = edge_to(self, default);
        self.end(Terminator::Switch { value, cases, default });
        None
    }
}
