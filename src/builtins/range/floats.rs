//! Stepping and searching through Floats.

use crate::builtins::prelude::*;

/// How many terms `first + index * stride` there are up to `last`, allowing for rounding: an Integer, or infinity.
#[primitive(allocates)]
fn float_step_count(heap: &Heap, first: f64, last: f64, stride: f64, exclusive: bool) -> Value {
    let count = step_count(first, last, stride, exclusive);
    if count.is_finite() { heap.int128(count as i128) } else { heap.float(count) }
}

fn step_count(first: f64, last: f64, stride: f64, exclusive: bool) -> f64 {
    if stride.is_infinite() {
        return f64::from(if stride > 0.0 { first <= last } else { first >= last });
    }
    let steps = (last - first) / stride;
    let slack = ((first.abs() + last.abs() + (last - first).abs()) / stride.abs() * f64::EPSILON).min(0.5);
    if steps.is_nan() || steps < 0.0 || exclusive && steps == 0.0 {
        return 0.0;
    }
    let sure = 1.0 + if exclusive { (steps - slack).floor().max(0.0) } else { (steps + slack).floor() };
    // Rounding can leave the next term inside the Range too.
    let next = sure * stride + first;
    let is_inside = if first < last { next < last } else { next > last && first > last };
    sure + f64::from(is_inside || !exclusive && next == last && first != last)
}

/// Numbers the Floats in ascending order, so that a search over them is a search over Integers.
#[primitive(pure)]
fn float_rank(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    if number < 0.0 { -magnitude } else { magnitude }
}

#[primitive(pure)]
fn float_of_rank(rank: i64) -> f64 {
    let magnitude = f64::from_bits(rank.unsigned_abs());
    if rank < 0 { -magnitude } else { magnitude }
}
