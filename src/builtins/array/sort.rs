//! Sorting by keys that compare without Ruby code: numbers, Strings, Symbols and Arrays of those.
//!
//! Each key gets a 64-bit rank that agrees with its order, so that most comparisons touch no object. Keys are checked
//! first to be totally ordered, which the standard library's sorts require. Equal keys keep their order.

use crate::builtins::comparable::Orders;
use crate::builtins::prelude::*;
use smallvec::SmallVec;
use std::cmp::Ordering;

const SIGN: u64 = 1 << 63;
/// Arrays within keys may nest this deep.
const MAX_DEPTH: usize = 4;

/// What all the keys, or all their elements at one index, have in common.
enum Column {
    Empty,
    Fixnums,
    Floats,
    /// Both, or bignums.
    Numbers,
    Strings,
    Symbols,
    Arrays(Vec<Column>),
}

impl Column {
    /// `None` if the key may be out of order with those before it.
    fn admit(&mut self, heap: &Heap, key: Value, depth: usize) -> Option<()> {
        let kind = match key.unpack() {
            Unpacked::Fixnum(_) => Self::Fixnums,
            Unpacked::Float(number) if !number.is_nan() => Self::Floats,
            Unpacked::Bignum(_) => Self::Numbers,
            Unpacked::String(string)
                if key.class_id() == ClassId::STRING && string.encoding().is_ascii_compatible() =>
            {
                Self::Strings
            }
            Unpacked::Symbol(_) => Self::Symbols,
            Unpacked::Array(array) if key.class_id() == ClassId::ARRAY && depth < MAX_DEPTH => {
                if matches!(self, Self::Empty) {
                    *self = Self::Arrays(Vec::new());
                }
                let Self::Arrays(columns) = self else { return None };
                columns.resize_with(columns.len().max(array.len()), || Self::Empty);
                let mut pairs = columns.iter_mut().zip(array.as_slice(heap));
                return pairs.try_for_each(|(column, &element)| column.admit(heap, element, depth + 1));
            }
            _ => return None,
        };
        match self {
            _ if std::mem::discriminant(self) == std::mem::discriminant(&kind) => {}
            Self::Empty => *self = kind,
            _ if self.is_numeric() && kind.is_numeric() => *self = Self::Numbers,
            _ => return None,
        }
        Some(())
    }

    fn is_numeric(&self) -> bool {
        matches!(self, Self::Fixnums | Self::Floats | Self::Numbers)
    }

    /// A lower rank means a lower key. Equal ranks say nothing, unless [`Column::has_exact_ranks`].
    #[inline]
    fn rank(&self, heap: &Heap, key: Value) -> u64 {
        if matches!(self, Self::Fixnums) { key.bits() ^ SIGN } else { self.rank_by_contents(heap, key) }
    }

    fn rank_by_contents(&self, heap: &Heap, key: Value) -> u64 {
        match (self, key.unpack()) {
            (_, Unpacked::Fixnum(number)) => float_rank(number as f64),
            (_, Unpacked::Float(number)) => float_rank(number),
            (_, Unpacked::Bignum(number)) => float_rank(number.to_ibig().to_f64().value()),
            (_, Unpacked::String(string)) => prefix_rank(string.bytes(heap)),
            (_, Unpacked::Symbol(symbol)) => prefix_rank(heap.symbols.bytes(symbol)),
            (Self::Arrays(columns), Unpacked::Array(array)) => {
                columns.first().zip(array.get(0)).map_or(0, |(column, first)| column.rank(heap, first))
            }
            _ => 0,
        }
    }

    fn has_exact_ranks(&self) -> bool {
        matches!(self, Self::Fixnums | Self::Floats)
    }
}

fn float_rank(number: f64) -> u64 {
    // Adding zero turns -0.0 into 0.0.
    let bits = (number + 0.0).to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

fn prefix_rank(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&prefix) => u64::from_be_bytes(prefix),
        None => bytes.iter().zip((0..8).rev()).fold(0, |rank, (&byte, place)| rank | u64::from(byte) << (8 * place)),
    }
}

/// The order of two keys that one column has admitted.
fn compare_keys(heap: &Heap, a: Value, b: Value) -> Ordering {
    if let Some((a, b)) = a.cast::<Array>().zip(b.cast::<Array>()) {
        let orders = a.as_slice(heap).iter().zip(b.as_slice(heap)).map(|(&a, &b)| compare_keys(heap, a, b));
        return orders.into_iter().find(|order| order.is_ne()).unwrap_or_else(|| a.len().cmp(&b.len()));
    }
    if let Some((a, b)) = a.cast::<Symbol>().zip(b.cast()) {
        return heap.symbols.bytes(a).cmp(heap.symbols.bytes(b));
    }
    Orders::BUILTIN.known(heap, a, b).unwrap_or(Ordering::Equal)
}

fn classify(heap: &Heap, keys: &[Value]) -> Option<Column> {
    let classes = [ClassId::INTEGER, ClassId::FLOAT, ClassId::STRING, ClassId::SYMBOL, ClassId::ARRAY];
    if !classes.into_iter().all(|class| !heap.is_redefined(class, sym!("<=>"))) {
        return None;
    } else if keys.iter().all(|key| key.is_fixnum()) {
        return Some(Column::Fixnums);
    }
    let mut column = Column::Empty;
    keys.iter().try_for_each(|&key| column.admit(heap, key, 0))?;
    Some(column)
}

/// A rank in the high half and an index in the low one.
type Entry = u128;

/// The least `count` entries, in order. Whenever a batch fills up, its lower part stays and sets the bar for the rest.
fn least_entries(
    mut entries: impl Iterator<Item = Entry>,
    count: usize,
    compare: impl Fn(&Entry, &Entry) -> Ordering + Copy,
) -> SmallVec<Entry, 32> {
    let batch = count * 2 + 32;
    let mut kept: SmallVec<_, _> = entries.by_ref().take(batch).collect();
    while kept.len() > count {
        let bar = *kept.select_nth_unstable_by(count, compare).1;
        kept.truncate(count);
        kept.extend(entries.by_ref().filter(|entry| compare(entry, &bar).is_lt()).take(batch - count));
    }
    kept.sort_unstable_by(compare);
    kept
}

fn sorted(heap: &Heap, elements: &[Value], keys: &[Value], column: &Column, count: usize, descending: bool) -> Array {
    let flip = if descending { u64::MAX } else { 0 };
    let entry = |(index, &key)| Entry::from(column.rank(heap, key) ^ flip) << 64 | Entry::from(index as u64 ^ flip);
    let index = |entry: &Entry| (*entry as u64 ^ flip) as usize;
    let entries = keys.iter().enumerate().map(entry);
    let by_key = |a: &Entry, b: &Entry| {
        let order = compare_keys(heap, keys[index(a)], keys[index(b)]);
        if descending { order.reverse() } else { order }
    };
    let entries = if count == keys.len() && count > 32 {
        // Stable sorts pass over equal ranks, and then over equal keys, together.
        let mut entries: SmallVec<_, _> = entries.collect();
        if descending {
            entries.reverse();
        }
        entries.sort_by_key(|entry| (entry >> 64) as u64);
        if !column.has_exact_ranks() {
            entries.chunk_by_mut(|a, b| a >> 64 == b >> 64).for_each(|ties| ties.sort_by(by_key));
        }
        entries
    } else if column.has_exact_ranks() {
        least_entries(entries, count, Entry::cmp)
    } else {
        least_entries(entries, count, |a, b| if a >> 64 == b >> 64 { by_key(a, b).then(a.cmp(b)) } else { a.cmp(b) })
    };
    heap.array_from(entries.iter().map(|entry| elements[index(entry)]))
}

/// `nil` if the elements need Ruby code to compare.
#[primitive(allocates)]
fn array_sort(heap: &Heap, array: Array) -> Option<Array> {
    let elements = array.as_slice(heap);
    Some(match classify(heap, elements)? {
        Column::Fixnums => {
            let sorted = array.copy(heap);
            sorted.edit(heap, |elements| elements.sort_unstable_by_key(|element| element.bits() as i64));
            sorted
        }
        column => sorted(heap, elements, elements, &column, elements.len(), false),
    })
}

/// The first `count` elements, or all, in the order of their keys. `nil` if the keys need Ruby code to compare.
#[primitive(allocates)]
fn array_sort_by(heap: &Heap, elements: Array, keys: Array, count: Option<i64>, descending: bool) -> Option<Array> {
    let keys = keys.as_slice(heap).get(..elements.len())?;
    let count = count.map_or(keys.len(), |count| keys.len().min(count as usize));
    Some(sorted(heap, elements.as_slice(heap), keys, &classify(heap, keys)?, count, descending))
}
