//! `shuffle` and `sample`. A seeded generator gives the same results as on CRuby.

use crate::builtins::prelude::*;
use crate::builtins::random;

#[method(Array, "shuffle!")]
fn shuffle_in_place(vm: &mut Vm, this: Array, keywords: Keywords) -> Result<Array> {
    let [generator] = keywords.only(vm, [sym!("random")])?;
    let generator = random::Source::new(vm, generator)?;
    vm.check_frozen(this)?;
    let length = this.len();
    for last in (1..length).rev() {
        let chosen = generator.below(vm, last + 1)?;
        if this.len() != length {
            return Err(Error::runtime("modified during shuffle"));
        }
        this.edit(vm, |elements| elements.swap(last, chosen));
    }
    Ok(this)
}

#[method(Array, "shuffle")]
fn shuffle(vm: &mut Vm, this: Array, keywords: Keywords) -> Result<Array> {
    let copy = this.copy(vm);
    shuffle_in_place(vm, copy, keywords)
}

/// Up to this many are drawn by their place among the elements not yet drawn, and more by swapping.
const FEW: usize = 10;

#[method(Array, "sample")]
fn sample(vm: &mut Vm, this: Array, Opt(count): Opt<i64>, keywords: Keywords) -> Result<Value> {
    let [generator] = keywords.only(vm, [sym!("random")])?;
    let generator = random::Source::new(vm, generator)?;
    let length = this.len();
    let Some(count) = count else {
        return Ok(this.get(if length < 2 { 0 } else { generator.below(vm, length)? }).into());
    };
    let count = usize::try_from(count).map_err(|_| Error::argument("negative sample number"))?.min(length);
    if count > FEW.max(length / 32) {
        let result = this.copy(vm);
        for turn in 0..count {
            let place = generator.below(vm, length - turn)?;
            result.edit(vm, |elements| elements.swap(turn, turn + place));
        }
        result.truncate(count);
        return Ok(result.value());
    }
    let result = vm.array_with_capacity(count);
    let mut drawn = smallvec::SmallVec::<usize, FEW>::new();
    // Only the places that swaps have changed, so that the cost does not grow with the Array.
    let mut moved = foldhash::HashMap::default();
    for turn in 0..count {
        let place = generator.below(vm, length - turn)?;
        let index = if count <= FEW {
            let index = drawn.iter().fold(place, |index, &earlier| index + usize::from(index >= earlier));
            drawn.insert(index - place, index);
            index
        } else {
            let displaced = moved.get(&turn).copied().unwrap_or(turn);
            moved.insert(turn + place, displaced).unwrap_or(turn + place)
        };
        result.push(vm, this.get(index));
    }
    Ok(result.value())
}
