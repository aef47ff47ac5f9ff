//! The objects that the unit has allocated, as they are at one point of one path.

use crate::ir::{Field, Op, Region, ValueId};
use crate::passes::states::Operands;
use crate::passes::unit::Unit;
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub struct Word {
    pub value: ValueId,
    /// The region of the store that wrote it, unless it is as it was allocated.
    pub stored: Option<Region>,
}

#[derive(Clone)]
pub struct Object {
    /// `Allocate`, with the header as it is now, or `NewArray`.
    pub op: Op,
    pub words: Vec<Word>,
}

#[derive(Clone)]
pub enum Status {
    Virtual(Rc<Object>),
    Real(ValueId),
}

/// An object is named by the instruction that first allocated it, which never appears in the output.
#[derive(Clone, Default)]
pub struct Heap {
    objects: Vec<(ValueId, Status)>,
}

impl Heap {
    pub fn insert(&mut self, name: ValueId, status: Status) {
        self.objects.push((name, status));
    }

    fn status(&self, name: ValueId) -> Option<&Status> {
        self.objects.iter().rev().find(|entry| entry.0 == name).map(|entry| &entry.1)
    }

    fn status_mut(&mut self, name: ValueId) -> Option<&mut Status> {
        self.objects.iter_mut().rev().find(|entry| entry.0 == name).map(|entry| &mut entry.1)
    }

    pub fn knows(&self, name: ValueId) -> bool {
        self.status(name).is_some()
    }

    /// The object, if the value names one that is virtual.
    pub fn get(&self, name: ValueId) -> Option<&Object> {
        if let Status::Virtual(object) = self.status(name)? { Some(object) } else { None }
    }

    pub fn get_mut(&mut self, name: ValueId) -> Option<&mut Object> {
        if let Status::Virtual(object) = self.status_mut(name)? { Some(Rc::make_mut(object)) } else { None }
    }

    /// Turns the name of an object that has been allocated into the allocation.
    pub fn current(&self, value: ValueId) -> ValueId {
        if let Some(&Status::Real(real)) = self.status(value) { real } else { value }
    }

    pub fn describe(&self, name: ValueId) -> Option<(Op, Operands)> {
        let object = self.get(name)?;
        let op = if let Op::Allocate(header) = object.op { Op::VirtualCell(header) } else { Op::VirtualArray };
        Some((op, object.words.iter().map(|word| word.value).collect()))
    }

    /// A real value for `value`. The allocations of all the virtual objects that it reaches go into `body`.
    pub fn materialise(&mut self, unit: &mut Unit, value: ValueId, body: &mut Vec<ValueId>) -> ValueId {
        if self.get(value).is_none() {
            return self.current(value);
        }
        let mut pending = vec![value];
        let mut postponed = Vec::new();
        while let Some(&name) = pending.last() {
            let Some(object) = self.get(name) else {
                pending.pop();
                continue;
            };
            // Every cycle has a word that was stored after its allocation, and so may be stored again.
            let closes_cycle = |word: &Word| word.stored.is_some() && self.reaches(word.value, name);
            if let Some(first) = object.words.iter().find(|word| self.get(word.value).is_some() && !closes_cycle(word))
            {
                pending.push(first.value);
                continue;
            }
            let mut args = Operands::new();
            for (index, word) in object.words.iter().enumerate() {
                if let Some(region) = word.stored.filter(|_| self.get(word.value).is_some()) {
                    postponed.push((name, index, region, word.value));
                    args.push(unit.nil());
                } else {
                    args.push(self.current(word.value));
                }
            }
            let real = *body.push_mut(unit.create(object.op, &args, None));
            self.status_mut(name).into_iter().for_each(|status| *status = Status::Real(real));
        }
        for (name, index, region, word) in postponed {
            let word = self.materialise(unit, word, body);
            let cell = self.current(name);
            body.push(if unit[cell].op == Op::NewArray {
                let index = unit.int(index as i64);
                unit.create(Op::StoreElement { barrier: false }, &[cell, index, word], None)
            } else {
                unit.create(Op::Store { field: Field::word(region, index), barrier: false }, &[cell, word], None)
            });
        }
        self.current(value)
    }

    fn reaches(&self, from: ValueId, to: ValueId) -> bool {
        let mut found = SmallVec::<ValueId, 8>::from([from]);
        let mut done = 0;
        while let Some(&name) = found.get(done) {
            for word in self.get(name).iter().flat_map(|object| &object.words) {
                if self.get(word.value).is_some() && !found.contains(&word.value) {
                    found.push(word.value);
                }
            }
            done += 1;
        }
        found.contains(&to)
    }
}
