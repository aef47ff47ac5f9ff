//! What an exit needs: the values that a frame state reaches, and the map that the runtime rebuilds frames from.

use super::{Function, Op, StateId, ValueId};
use crate::abi::{ExitCause, ExitMap, FrameMap, Location, VirtualObject};
use crate::layout::tag;
use smallvec::SmallVec;

impl Function {
    /// A state and its parents, innermost first.
    pub fn state_chain(&self, state: StateId) -> impl Iterator<Item = StateId> {
        std::iter::successors(Some(state), |&state| self[state].parent)
    }

    /// Visits the values in blocks that an exit reads, through parents and virtual values. Some may come twice.
    pub fn visit_exit_values(&self, state: StateId, visit: impl FnMut(ValueId)) {
        let values = self.state_chain(state).flat_map(|state| self[state].values.iter().flatten().copied());
        self.visit_through_virtuals(values, visit);
    }

    /// Visits these values, but in place of a virtual one what it is made from.
    pub fn visit_through_virtuals(&self, values: impl Iterator<Item = ValueId>, mut visit: impl FnMut(ValueId)) {
        let mut virtuals = SmallVec::<ValueId, 16>::new();
        let mut reach = |value: ValueId, virtuals: &mut SmallVec<_, _>| {
            if !self[value].op.is_virtual() {
                visit(value);
            } else if !virtuals.contains(&value) {
                virtuals.push(value);
            }
        };
        values.for_each(|value| reach(value, &mut virtuals));
        let mut done = 0;
        while let Some(&value) = virtuals.get(done) {
            self[value].args.iter().for_each(|&value| reach(value, &mut virtuals));
            done += 1;
        }
    }

    /// The map of an exit, and the values that it must store, by slot.
    pub fn exit_map(&self, state: StateId, cause: ExitCause) -> (ExitMap, Vec<ValueId>) {
        let mut locator = Locator { function: self, slots: Vec::new(), objects: Vec::new() };
        let mut frames: Vec<_> = self
            .state_chain(state)
            .map(|state| {
                let state = &self[state];
                let values = state.values.iter().map(|value| value.map_or(Location::Dead, |v| locator.locate(v)));
                FrameMap { frame: state.frame, pc: state.pc, values: values.collect() }
            })
            .collect();
        frames.reverse();

        let mut objects = Vec::new();
        while let Some(&object) = locator.objects.get(objects.len()) {
            let words = self[object].args.iter().map(|&word| locator.locate(word)).collect();
            objects.push(match self[object].op {
                Op::VirtualCell(header) => VirtualObject::Cell { header, words },
                _ => VirtualObject::Array { elements: words },
            });
        }
        (ExitMap { cause, frames, objects }, locator.slots)
    }
}

struct Locator<'a> {
    function: &'a Function,
    slots: Vec<ValueId>,
    objects: Vec<ValueId>,
}

impl Locator<'_> {
    fn locate(&mut self, value: ValueId) -> Location {
        let inst = &self.function[value];
        match inst.op {
            Op::Const { bits, .. } => Location::Constant(bits),
            Op::IntConst(number) if tag::fits_fixnum(number) => Location::Constant(tag::fixnum(number)),
            Op::BoolConst(truth) => Location::Constant(tag::boolean(truth)),
            Op::VirtualCell(_) | Op::VirtualArray => Location::Object(intern(&mut self.objects, value)),
            Op::VirtualUnsigned => Location::Unsigned { index: intern(&mut self.slots, inst.args[0]) },
            Op::VirtualInteger(op) => {
                Location::Computed(op, Box::new([self.locate(inst.args[0]), self.locate(inst.args[1])]))
            }
            Op::VirtualSelect => Location::Select(Box::new([0, 1, 2].map(|index| self.locate(inst.args[index])))),
            _ => Location::Slot { index: intern(&mut self.slots, value), repr: inst.repr },
        }
    }
}

fn intern(list: &mut Vec<ValueId>, value: ValueId) -> u32 {
    let found = list.iter().position(|&other| other == value);
    found.unwrap_or_else(|| {
        list.push(value);
        list.len() - 1
    }) as u32
}
