//! What instructions do to virtual objects.

use super::heap::{Object, Word};
use super::{Output, Walk};
use crate::ir::{Comparison, Field, Op, Region, Type, ValueId, Width};
use crate::layout::{ShapeId, WORD};
use crate::passes::fold::type_test;

/// An Array is pushed to no further while it is virtual.
const MAX_ELEMENTS: usize = 16;
/// Up to this length, an element at an unknown index is picked by selections.
const MAX_SELECTED: usize = 4;

impl Object {
    fn word_index(&self, field: Field) -> Option<usize> {
        let is_word = self.op != Op::NewArray && matches!(field.width, Width::Value(_));
        (field.offset as usize / WORD).checked_sub(1).filter(|&index| is_word && index < self.words.len())
    }

    fn header_field(&self, field: Field) -> Option<i64> {
        let is = |known: Field| field.with_stability(known.stability) == known;
        match self.op {
            Op::Allocate(header) if is(Field::SHAPE) => Some(header.shape.0.into()),
            Op::Allocate(header) if is(Field::CLASS) => Some(header.class.0.into()),
            Op::NewArray if is(Field::CLASS) => Type::ARRAY.class().map(|class| class.0.into()),
            Op::NewArray if is(Field::LENGTH) => Some(self.words.len() as i64),
            _ => is(Field::FLAGS).then(|| self.flags().into()),
        }
    }

    const fn flags(&self) -> u8 {
        if let Op::Allocate(header) = self.op { header.flags } else { 0 }
    }
}

impl Walk<'_, '_> {
    /// Does the work of an instruction, if that needs no real object.
    pub(super) fn access(&mut self, value: ValueId, args: &[ValueId], output: &mut Output) -> Option<()> {
        let op = self.unit[value].op;
        if !op.has_result() {
            return self.write(op, args, output);
        }
        let result = if op == Op::Same {
            args.iter().find_map(|&arg| output.heap.get(arg))?;
            self.unit.bool(args[0] == args[1])
        } else {
            self.read(value, args, output)?
        };
        self.alias(&output.heap, value, result);
        Some(())
    }

    fn read(&mut self, value: ValueId, args: &[ValueId], output: &mut Output) -> Option<ValueId> {
        let name = args[0];
        let object = output.heap.get(name)?;
        let ty = self.unit[name].ty;
        let word = match self.unit[value].op {
            Op::Guard(tested) | Op::Refine(tested) | Op::Assume(tested) => {
                return ty.is_subtype_of(tested).then_some(name);
            }
            Op::GuardShape(shape) => return (object.header_field(Field::SHAPE)? == i64::from(shape.0)).then_some(name),
            Op::GuardFlagsClear(flags) => return (object.flags() & flags == 0).then_some(name),
            Op::Is(tested) => return type_test(ty, tested).map(|truth| self.unit.bool(truth)),
            Op::Truthy => return Some(self.unit.bool(true)),
            Op::Load(field) if let Some(number) = object.header_field(field) => return Some(self.unit.int(number)),
            Op::Load(field) => object.words[object.word_index(field)?].value,
            Op::LoadElement => match self.element_index(object, args[1]) {
                Some(index) => object.words[index].value,
                None => return self.select_element(name, args[1], output),
            },
            _ => return None,
        };
        let word = output.heap.current(word);
        if output.heap.get(word).is_some() {
            return self.liveness.is_candidate(value).then_some(word);
        }
        Some(self.unit.typed(word, self.unit[value].ty, &mut output.body))
    }

    fn element_index(&self, array: &Object, index: ValueId) -> Option<usize> {
        let (Op::NewArray, Op::IntConst(index)) = (array.op, self.unit[index].op) else { return None };
        usize::try_from(index).ok().filter(|&index| index < array.words.len())
    }

    fn select_element(&mut self, name: ValueId, index: ValueId, output: &mut Output) -> Option<ValueId> {
        let Output { heap, body, .. } = output;
        let array = heap.get(name).filter(|array| array.op == Op::NewArray && array.words.len() <= MAX_SELECTED)?;
        if array.words.iter().any(|word| heap.get(word.value).is_some()) {
            return None;
        }
        let elements = array.words.iter().map(|word| heap.current(word.value));
        let (_, selected) = (0..).zip(elements).reduce(|(_, earlier), (position, element)| {
            let constant = self.unit.int(position);
            let is_here = *body.push_mut(self.unit.create(Op::IntCompare(Comparison::Equal), &[index, constant], None));
            (position, *body.push_mut(self.unit.create(Op::Select, &[is_here, element, earlier], None)))
        })?;
        Some(selected)
    }

    fn write(&mut self, op: Op, args: &[ValueId], output: &mut Output) -> Option<()> {
        let (&name, &value) = args.first().zip(args.last())?;
        let index = self.element_index(output.heap.get(name)?, *args.get(1)?);
        let object = output.heap.get_mut(name)?;
        let element = Word { value, stored: Some(Region::Storage) };
        match (op, object.op, self.unit[value].op) {
            (Op::Store { field: Field::SHAPE, .. }, Op::Allocate(header), Op::IntConst(shape)) => {
                object.op = Op::Allocate(header.with_shape(ShapeId(shape as u16)));
            }
            (Op::Store { field: Field::FLAGS, .. }, Op::Allocate(header), Op::IntConst(flags)) => {
                object.op = Op::Allocate(header.with_flags(flags as u8));
            }
            (Op::Store { field: Field::LENGTH, .. }, Op::NewArray, _) => object.words.truncate(index?),
            (Op::Store { field, .. }, ..) => {
                let index = object.word_index(field)?;
                object.words[index] = Word { value, stored: Some(field.region) };
            }
            (Op::StoreElement { .. }, ..) => object.words[index?] = element,
            (Op::Push { .. }, Op::NewArray, _) if object.words.len() < MAX_ELEMENTS => object.words.push(element),
            _ => return None,
        }
        self.note_heap_changed();
        Some(())
    }
}
