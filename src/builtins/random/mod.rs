//! Random and `Kernel#rand`. The primitives take a Random, or nil for the default generator.

mod twister;

use crate::builtins::numeric::arithmetic::{self, with_magnitude};
use crate::builtins::prelude::*;
use std::cell::{Cell, RefCell};
use twister::{Twister, WORDS};

crate::core_source!("random.rb");

struct Generator {
    twister: RefCell<Twister>,
    seed: Cell<Value>,
}

impl Managed for Generator {
    const NAME: &'static str = "random";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.seed.get());
    }
}

/// An Integer's magnitude in 32-bit words, at least one.
fn half_words(integer: Value) -> Vec<u32> {
    let count = arithmetic::magnitude_bits(integer).div_ceil(32).max(1) as usize;
    with_magnitude(integer, |words| {
        words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]).take(count).collect()
    })
}

fn from_half_words(heap: &Heap, halves: &[u32]) -> Value {
    let join = |pair: &[u32]| pair.iter().rev().fold(0, |word, &half| word << 32 | u64::from(half));
    heap.integer_from_words(false, &halves.chunks(2).map(join).collect::<Vec<_>>())
}

fn new_generator(heap: &Heap, class: Class, seed: Value) -> Gc<Generator> {
    Gc::new(heap, class, Generator { twister: RefCell::new(Twister::new(&half_words(seed))), seed: Cell::new(seed) })
}

#[inline(always)]
fn generator(heap: &Heap, random: Value) -> Result<Gc<Generator>> {
    match random.cast().or_else(|| heap.default_random.get().cast()) {
        Some(generator) => Ok(generator),
        None => new_default_generator(heap),
    }
}

#[cold]
fn new_default_generator(heap: &Heap) -> Result<Gc<Generator>> {
    let generator = new_generator(heap, heap.core_class(sym!("Random")), random_new_seed(heap)?);
    heap.default_random.set(generator.value());
    Ok(generator)
}

/// Makes the default generator take a new seed, as a forked child needs.
pub fn forget_seed(heap: &Heap) {
    heap.default_random.set(Value::NIL);
}

/// The `random:` argument of `shuffle` or `sample`, looked up once for many draws.
#[derive(Clone, Copy)]
pub struct Source(std::result::Result<Gc<Generator>, Value>);

impl Source {
    pub fn new(heap: &Heap, random: Option<Value>) -> Result<Self> {
        match random {
            Some(random) if !random.is::<Gc<Generator>>() && random != heap.core_class(sym!("Random")).value() => {
                Ok(Self(Err(random)))
            }
            own => Ok(Self(Ok(generator(heap, own.into())?))),
        }
    }

    /// A number in `0...limit`.
    #[inline]
    pub fn below(self, vm: &mut Vm, limit: usize) -> Result<usize> {
        match self.0 {
            Ok(generator) => Ok(generator.twister.borrow_mut().up_to(limit.saturating_sub(1) as u64) as usize),
            Err(source) => Ok(ask_below(vm, source, limit as u64)? as usize),
        }
    }
}

fn ask_below(vm: &mut Vm, source: Value, limit: u64) -> Result<u64> {
    let drawn = vm.call_public(source, sym!("rand"), Args::new(&[vm.int128(limit.into())]))?;
    match vm.convert::<i64>(drawn)? {
        number if number < 0 => Err(Error::range(format!("random number too small {number}"))),
        number if number as u64 >= limit => Err(Error::range(format!("random number too big {number}"))),
        number => Ok(number as u64),
    }
}

#[allocator(Random)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(new_generator(heap, class, arithmetic::ZERO).value())
}

fn fill_from_system(mut bytes: &mut [u8]) -> Result<()> {
    while !bytes.is_empty() {
        // SAFETY: the pointer and the length are those of `bytes`.
        let count = unsafe { libc::getrandom(bytes.as_mut_ptr().cast(), bytes.len().min(256), 0) };
        let count = usize::try_from(count).map_err(|_| Error::runtime("failed to get urandom"))?;
        bytes = &mut bytes[count..];
    }
    Ok(())
}

fn filled_string(heap: &Heap, length: i64, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Str> {
    let length = usize::try_from(length).map_err(|_| Error::argument("negative string size (or size too big)"))?;
    heap.check_size(length, 1)?;
    let string = heap.string_with_capacity(length, Encoding::BINARY);
    string.resize(heap, length, 0);
    string.edit(heap, fill).map(|()| string)
}

#[method(Random, "urandom", singleton, leaf)]
fn urandom(heap: &Heap, _: Value, length: i64) -> Result<Str> {
    filled_string(heap, length, fill_from_system)
}

#[primitive(leaf)]
fn random_new_seed(heap: &Heap) -> Result<Value> {
    let mut bytes = [0; 16];
    fill_from_system(&mut bytes)?;
    let seed = u128::from_le_bytes(bytes);
    Ok(heap.integer_from_words(false, &[seed as u64, (seed >> 64) as u64]))
}

#[primitive(leaf)]
fn random_seed(heap: &Heap, random: Value) -> Result<Value> {
    Ok(generator(heap, random)?.seed.get())
}

#[primitive(leaf)]
fn random_reseed(heap: &Heap, random: Value, seed: Value) -> Result<()> {
    let generator = generator(heap, random)?;
    generator.twister.replace(Twister::new(&half_words(seed)));
    generator.seed.set(seed);
    generator.write_barrier(heap);
    Ok(())
}

#[primitive(leaf)]
fn random_fraction(heap: &Heap, random: Value, inclusive: bool) -> Result<f64> {
    Ok(generator(heap, random)?.twister.borrow_mut().fraction(inclusive))
}

/// In `0..most`, for a fixnum that is not negative.
#[primitive(leaf)]
fn random_fixnum(heap: &Heap, random: Value, most: i64) -> Result<usize> {
    Ok(generator(heap, random)?.twister.borrow_mut().up_to(most as u64) as usize)
}

/// In `0..most`, for a positive bignum.
#[primitive(leaf)]
fn random_bignum(heap: &Heap, random: Value, most: Value) -> Result<Value> {
    Ok(from_half_words(heap, &generator(heap, random)?.twister.borrow_mut().words_up_to(&half_words(most))))
}

#[primitive(leaf)]
fn random_bytes(heap: &Heap, random: Value, length: i64) -> Result<Str> {
    let generator = generator(heap, random)?;
    let mut twister = generator.twister.borrow_mut();
    filled_string(heap, length, |bytes| {
        bytes.chunks_mut(4).for_each(|chunk| chunk.copy_from_slice(&twister.word().to_le_bytes()[..chunk.len()]));
        Ok(())
    })
}

/// The words of the state as one Integer, one more than the number still unused, and the seed.
#[method(Random, "marshal_dump", private, allocates)]
fn marshal_dump(heap: &Heap, this: Gc<Generator>) -> Array {
    let twister = this.twister.borrow();
    let left = Value::fixnum((WORDS - twister.index + 1) as i64);
    heap.array(&[from_half_words(heap, &twister.state), left, this.seed.get()])
}

#[primitive(leaf)]
fn random_restore(heap: &Heap, this: Gc<Generator>, state: Value, left: i64, seed: Value) -> Result<()> {
    let left = usize::try_from(left).ok().filter(|left| (1..=WORDS).contains(left));
    let mut twister =
        Twister { state: [0; WORDS], index: WORDS + 1 - left.ok_or_else(|| Error::argument("wrong value"))? };
    twister.state.iter_mut().zip(half_words(state)).for_each(|(word, saved)| *word = saved);
    this.twister.replace(twister);
    this.seed.set(seed);
    this.write_barrier(heap);
    Ok(())
}
