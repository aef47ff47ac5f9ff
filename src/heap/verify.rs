//! The heap verifier, which `--gc-verify` runs after each collection.
//!
//! Whatever a surviving cell refers to must have survived too; otherwise a store has missed its barrier. Dead cells are
//! overwritten, so that a value that was not rooted faults when it is used, and is found here if it was stored.

use super::block::Block;
use super::space::State;
use super::trace::YoungFilter;
use super::{Cell, Kind, Liveness, Roots, Sequence, Space, Tracer};

/// As a header it is storage of no class, and as a value it points at no memory.
const POISON: u64 = 0xdead_dead_dead_0000 | (Kind::Storage as u64) << 8;

impl Space {
    /// Panics at the first fault. Nothing may have been allocated since the collection.
    pub fn verify(&self, roots: &dyn Roots) {
        let survivors = self.cells();
        let state = &*self.state.borrow();
        let mut tracer = Tracer::new(state, roots, false, YoungFilter::ALL);
        for cell in survivors {
            check_not_poisoned(cell);
            if matches!(cell.kind(), Kind::String | Kind::Array | Kind::Hash) {
                // SAFETY: cells of these kinds are sequences.
                let data = unsafe { (*cell.at::<Sequence<u8>>(0)).data } as usize;
                let is_embedded = (cell.address()..=self.extent_of(cell.address()).end).contains(&data);
                assert!(
                    is_embedded || state.is_marked_around(data),
                    "heap verifier: {:?} lost its storage",
                    cell.value()
                );
            }
            tracer.visit_contents::<false>(cell);
            let is_lost = |target: &Cell| !Liveness { state, full: false }.is_live(target.value());
            if let Some(target) = tracer.gray.drain(..).find(is_lost) {
                check_not_poisoned(target);
                let holder = super::managed::name_of(cell);
                panic!("heap verifier: a missed barrier: {holder} refers to {:?}, which is dead", target.value());
            }
        }
        let in_use = state.classes.iter().flat_map(|class| [&class.open, &class.full]).flatten();
        in_use.chain(&state.free_blocks).for_each(|&block| Block::fill_gaps(block, POISON));
    }
}

fn check_not_poisoned(cell: Cell) {
    // SAFETY: blocks stay mapped. A large cell that has just been freed is read in vain at worst, on the way to a panic.
    let header = unsafe { *cell.at::<u64>(0) };
    assert!(header != POISON, "heap verifier: a dangling reference to {:#x}", cell.address());
}

impl State {
    fn is_marked_around(&self, address: usize) -> bool {
        match self.block_at(address) {
            Some(block) => block.valid_cell(address, false).is_some(),
            None => self.large_at(address).is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::{ClassId, Collection, Header, Value};
    use super::*;

    struct Root(Cell);

    impl Roots for Root {
        fn trace(&self, tracer: &mut Tracer) {
            tracer.visit(&self.0.value());
        }

        fn class(&self, _: ClassId) -> Value {
            Value::NIL
        }

        fn side_ivars(&self, _: Cell) -> Option<Value> {
            None
        }

        fn prune(&self, _: &Liveness) {}
    }

    /// Stores a cell into an old one. It is new, or else it was not rooted during the collection before.
    fn store(is_stale: bool, has_barrier: bool) {
        let space = Space::default();
        let allocate = || space.allocate_words(Header::new(Kind::Slots, ClassId::HIDDEN), &[], 1);
        let (root, stale) = (Root(allocate()), allocate());
        let collect = || {
            // SAFETY: the faults planted here touch only memory that the space keeps mapped.
            unsafe { space.collect(Collection::Paced, &root) };
            space.verify(&root);
        };
        collect();
        // SAFETY: the cell has one word.
        unsafe { root.0.word(0).write(if is_stale { stale } else { allocate() }.value()) };
        if has_barrier {
            space.write_barrier(root.0);
        }
        collect();
    }

    #[test]
    fn a_sound_heap_passes() {
        store(false, true);
    }

    #[test]
    #[should_panic = "a missed barrier"]
    fn a_missed_barrier_is_found() {
        store(false, false);
    }

    #[test]
    #[should_panic = "a dangling reference"]
    fn a_dangling_reference_is_found() {
        store(true, true);
    }
}
