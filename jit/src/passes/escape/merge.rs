//! Joins the heaps of several paths.
//!
//! Whatever is live after the join has one value on each path: a column. Virtual objects in one column become one
//! virtual object if they have the same form and stand in no other column, so that no identity is lost or split.
//! Any other virtual object is allocated at the end of its path.

use super::heap::{Heap, Object, Status, Word};
use super::{Output, Walk};
use crate::ir::{BlockId, Function, Repr, Type, ValueId};
use smallvec::SmallVec;
use std::rc::Rc;

type Column = SmallVec<ValueId, 4>;

/// What back edges must agree with.
pub struct LoopHeader {
    heap: Heap,
    /// How many parameters the block had.
    params: usize,
    /// The object and word that each further parameter holds.
    words: Vec<(ValueId, usize)>,
}

#[derive(Default)]
struct Matching {
    /// The columns that become one virtual object, which keeps the name that it has on the first path.
    objects: Vec<Column>,
    conflicts: Vec<Column>,
}

impl Matching {
    fn new(heaps: &[&Heap], roots: &[Column]) -> Self {
        let mut matching = Self::default();
        roots.iter().for_each(|column| matching.add(heaps, column.clone()));
        let mut done = 0;
        while let Some(column) = matching.objects.get(done) {
            let objects = objects(heaps, column);
            (0..objects[0].words.len()).for_each(|index| matching.add(heaps, words(&objects, index)));
            done += 1;
        }
        matching
    }

    fn add(&mut self, heaps: &[&Heap], column: Column) {
        let objects = objects(heaps, &column);
        if objects.is_empty() || self.objects.contains(&column) {
            return;
        }
        let is_uniform = objects.len() == column.len()
            && objects.iter().all(|object| object.op == objects[0].op && object.words.len() == objects[0].words.len());
        let is_shared = self.objects.iter().any(|other| other.iter().zip(&column).any(|(a, b)| a == b));
        if is_uniform && !is_shared { self.objects.push(column) } else { self.conflicts.push(column) }
    }
}

/// The virtual objects of a column.
fn objects<'a>(heaps: &[&'a Heap], column: &Column) -> SmallVec<&'a Object, 4> {
    heaps.iter().zip(column).filter_map(|(heap, &name)| heap.get(name)).collect()
}

fn words(objects: &[&Object], index: usize) -> Column {
    objects.iter().map(|object| object.words[index].value).collect()
}

impl Walk<'_, '_> {
    /// The heap at the start of a block, unless no path reaches it.
    pub(super) fn enter(&mut self, block: BlockId) -> Option<Heap> {
        let leads_here = |from: &BlockId| {
            self.outputs[from.index()].as_ref().is_some_and(|output| output.taken.is_none_or(|taken| taken == block))
        };
        let sources: SmallVec<_, 4> = self.cfg.predecessors(block).iter().copied().filter(leads_here).collect();
        let Some(&first) = sources.first() else { return (block == Function::ENTRY).then(Heap::default) };
        if self.cfg.predecessors(block).len() == 1 {
            let heap = self.outputs[first.index()].as_ref()?.heap.clone();
            for index in 0..self.unit[block].params.len() {
                let argument = self.current(&heap, self.argument(first, block, index));
                self.alias(&heap, self.unit[block].params[index], argument);
            }
            return Some(heap);
        }
        let mut outputs: Vec<_> = sources.iter().filter_map(|from| self.outputs[from.index()].take()).collect();
        self.escape_before(block, &mut outputs[0]);
        let heap = self.merge(block, &sources, &mut outputs);
        sources.iter().zip(outputs).for_each(|(from, output)| self.outputs[from.index()] = Some(output));
        Some(heap)
    }

    pub(super) fn escape_before(&mut self, header: BlockId, output: &mut Output) {
        for index in 0..self.escapes.len() {
            if self.escapes[index].0 == header {
                self.materialise(output, self.escapes[index].1);
            }
        }
    }

    /// An argument as an alias names it: the object in it may have become real since.
    fn argument(&self, from: BlockId, to: BlockId, index: usize) -> ValueId {
        let edge = self.unit[from].terminator.edges().find(|edge| edge.target == to);
        let argument = edge.map_or(self.unit[to].params[index], |edge| edge.args[index]);
        self.aliases[argument].unwrap_or(argument)
    }

    /// The objects that values from above the block name.
    fn live_objects(&self, block: BlockId, heap: &Heap) -> Vec<ValueId> {
        let names = self.liveness.live_into(block).map(|value| self.aliases[value].unwrap_or(value));
        let mut names: Vec<_> = names.filter(|&name| heap.knows(name)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn merge(&mut self, block: BlockId, sources: &[BlockId], outputs: &mut [Output]) -> Heap {
        let params = self.unit[block].params.len();
        let live = self.live_objects(block, &outputs[0].heap);
        let arguments =
            (0..params).map(|index| sources.iter().map(|&from| self.argument(from, block, index)).collect());
        let roots: Vec<Column> =
            arguments.chain(live.iter().map(|&name| smallvec::from_elem(name, sources.len()))).collect();
        let matching = loop {
            let matching = Matching::new(&outputs.iter().map(|output| &output.heap).collect::<Vec<_>>(), &roots);
            if matching.conflicts.is_empty() {
                break matching;
            }
            for column in matching.conflicts {
                outputs.iter_mut().zip(column).for_each(|(output, name)| _ = self.materialise(output, name));
            }
        };

        let heaps: Vec<_> = outputs.iter().map(|output| &output.heap).collect();
        let is_virtual = |column: &Column| heaps[0].get(column[0]).is_some();
        let real =
            |column: &Column| heaps.iter().zip(column).map(|(heap, &value)| heap.current(value)).collect::<Column>();
        for (index, column) in roots[..params].iter().enumerate() {
            if is_virtual(column) {
                self.aliases[self.unit[block].params[index]] = Some(column[0]);
            } else if self.rewrites() {
                sources.iter().zip(real(column)).for_each(|(&from, value)| self.unit.jump_args(from)[index] = value);
            }
        }
        let mut merged = Heap::default();
        for column in roots[params..].iter().filter(|column| !is_virtual(column)) {
            merged.insert(column[0], Status::Real(self.joined(block, sources, &real(column))));
        }
        let is_loop = self.cfg.is_loop_header(block);
        let mut carried = Vec::new();
        for names in &matching.objects {
            let objects = objects(&heaps, names);
            let words = (0..objects[0].words.len()).map(|index| {
                let column = words(&objects, index);
                let value = if is_virtual(&column) {
                    column[0]
                } else if is_loop {
                    carried.push((names[0], index));
                    self.add_param(block, sources, &real(&column))
                } else {
                    self.joined(block, sources, &real(&column))
                };
                Word { value, stored: objects.iter().find_map(|object| object.words[index].stored) }
            });
            merged.insert(names[0], Status::Virtual(Rc::new(Object { op: objects[0].op, words: words.collect() })));
        }
        if is_loop {
            self.loop_headers[block.index()] = Some(LoopHeader { heap: merged.clone(), params, words: carried });
        }
        merged
    }

    fn joined(&mut self, block: BlockId, sources: &[BlockId], column: &Column) -> ValueId {
        if column.iter().all(|&value| value == column[0]) { column[0] } else { self.add_param(block, sources, column) }
    }

    fn add_param(&mut self, block: BlockId, sources: &[BlockId], column: &Column) -> ValueId {
        let param = self.unit.add_param(block, Repr::Value, Type::ANY);
        if self.rewrites() {
            sources.iter().zip(column).for_each(|(&from, &value)| self.unit.jump_args(from).push(value));
        } else {
            self.unit[block].params.pop();
        }
        param
    }

    /// Brings a back edge into line with its header, or notes what must be real there.
    pub(super) fn close_loop(&mut self, latch: BlockId, block: BlockId, output: &mut Output) {
        let Some(header) = self.loop_headers[block.index()].take() else { return };
        let arguments = self.unit[block].params[..header.params].iter().enumerate();
        let arguments = arguments
            .map(|(index, &param)| [self.aliases[param].unwrap_or(param), self.argument(latch, block, index)].into());
        let live = self.live_objects(block, &header.heap).into_iter().map(|name| smallvec::from_elem(name, 2));
        let roots: Vec<Column> = arguments.chain(live).collect();
        let matching = loop {
            let matching = Matching::new(&[&header.heap, &output.heap], &roots);
            let escaping =
                matching.conflicts.iter().map(|column| column[0]).filter(|&name| header.heap.get(name).is_some());
            let known = self.escapes.len();
            self.escapes.extend(escaping.map(|name| (block, name)));
            if matching.conflicts.is_empty() || self.escapes.len() > known {
                break matching;
            }
            matching.conflicts.iter().for_each(|column| _ = self.materialise(output, column[1]));
        };
        if self.rewrites() {
            let args = self.unit.jump_args(latch);
            args.iter_mut().zip(&roots).for_each(|(argument, column)| *argument = output.heap.current(column[1]));
            for &(name, index) in &header.words {
                let partner = matching.objects.iter().find(|column| column[0] == name);
                let word =
                    partner.and_then(|column| output.heap.get(column[1])).map(|object| object.words[index].value);
                args.extend(word.map(|word| output.heap.current(word)));
            }
        }
        self.loop_headers[block.index()] = Some(header);
    }
}
