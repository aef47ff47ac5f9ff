//! Reducing an Array to one value without a block.

use crate::builtins::comparable::Orders;
use crate::builtins::enumerable::{apply_operator, tally_one};
use crate::builtins::prelude::*;
use crate::builtins::{numeric, string};
use std::cmp::Ordering;

fn sum_fixnums(elements: &[Value]) -> Option<i128> {
    // The halves of up to 2^32 words add up without overflow, in a loop that has no branch.
    let (tags, low, high) = elements.iter().fold((1, 0_u64, 0_i64), |(tags, low, high), element| {
        (tags & element.bits(), low + (element.bits() & 0xffff_ffff), high + (element.bits() as i64 >> 32))
    });
    (tags == 1).then(|| ((i128::from(high) << 32) + i128::from(low) - elements.len() as i128) / 2)
}

#[inline(always)]
fn small_real(value: Value) -> Option<f64> {
    value.as_float().or_else(|| Some(value.as_fixnum()? as f64))
}

/// Compensated as `Enumerable#sum` is.
fn sum_floats(start: f64, elements: &[Value]) -> Option<f64> {
    let (high, low) = elements.iter().try_fold((start, 0.0), |(high, low), &element| {
        let term = small_real(element)?;
        let rounded = high + term;
        let part = rounded - high;
        Some((rounded, low + ((high - (rounded - part)) + (term - part))))
    })?;
    Some(if high.is_finite() { high + low } else { high })
}

#[method(Array, "__sum", private)]
fn sum(vm: &mut Vm, this: Array, start: Value) -> Result<Value> {
    let elements = this.as_slice(vm);
    let Some(first) = elements.first() else { return Ok(start) };
    let is_known = small_real(start).is_some() || numeric::is_rational(vm, start);
    if let Some(sum) = (is_known && first.is_fixnum()).then(|| sum_fixnums(elements)).flatten() {
        return match (start.as_fixnum(), start.as_float()) {
            (Some(start), _) => Ok(vm.int128(sum + i128::from(start))),
            (_, Some(start)) => Ok(vm.float(start + sum as f64)),
            _ => vm.call(start, sym!("+"), &[vm.int128(sum)]),
        };
    }
    // Up to the first Float, the sum is exact.
    let (exact, rest) =
        elements.split_at(elements.iter().take_while(|one| start.is_fixnum() && one.is_fixnum()).count());
    let float_start = start.as_float().or_else(|| Some((sum_fixnums(exact)? + i128::from(start.as_fixnum()?)) as f64));
    match float_start.and_then(|start| sum_floats(start, rest)) {
        Some(sum) => Ok(vm.float(sum)),
        None => vm.call(this, sym!("__sum_objects"), &[start]),
    }
}

#[primitive]
fn array_inject(vm: &mut Vm, array: Array, operator: Symbol, start: Value) -> Result<Value> {
    let mut elements = array.iter();
    let Some(mut memo) = start.defined().or_else(|| elements.next()) else { return Ok(Value::NIL) };
    let is_builtin = vm.is_builtin(ClassId::INTEGER, operator);
    if is_builtin
        && operator == sym!("+")
        && let Some((start, sum)) =
            start.defined().map_or(Some(0), Value::as_fixnum).zip(sum_fixnums(array.as_slice(vm)))
    {
        return Ok(vm.int128(sum + i128::from(start)));
    }
    for element in elements {
        let quick =
            memo.as_fixnum().zip(element.as_fixnum()).filter(|_| is_builtin).and_then(|(a, b)| match operator {
                _ if operator == sym!("+") => Some(a + b),
                _ if operator == sym!("*") => a.checked_mul(b),
                _ if operator == sym!("^") => Some(a ^ b),
                _ if operator == sym!("|") => Some(a | b),
                _ if operator == sym!("&") => Some(a & b),
                _ => None,
            });
        memo = match quick {
            Some(result) => vm.int(result),
            None => apply_operator(vm, memo, operator, element)?,
        };
    }
    Ok(memo)
}

/// `None` unless all are fixnums.
#[inline(always)]
fn extreme_fixnum(elements: &[Value], wanted: Ordering) -> Option<Value> {
    // Ranks have 63 bits and the best is the highest, so the sign of a difference compares them, in any vector unit.
    let rank = |element: Value| (element.bits() ^ if wanted.is_gt() { 1 << 63 } else { u64::MAX >> 1 }) >> 1;
    let mut best = *elements.first()?;
    let improve = |elements: &[Value], best: &mut Value| {
        elements.iter().try_for_each(|&element| {
            *best = if rank(element) > rank(*best) { element } else { *best };
            element.is_fixnum().then_some(())
        })
    };
    let (chunks, rest) = elements.as_chunks::<16>();
    for chunk in chunks {
        let doubts = chunk
            .iter()
            .fold(0, |doubts, &element| doubts | rank(best).wrapping_sub(rank(element)) | !element.bits() << 63);
        if doubts >> 63 == 1 {
            improve(chunk, &mut best)?;
        }
    }
    improve(rest, &mut best).map(|()| best)
}

/// Undefined for objects, whose `<=>` is quicker to call from Ruby.
#[inline(always)]
fn extreme(vm: &mut Vm, array: Array, wanted: Ordering) -> Result<Value> {
    let Some(mut best) = array.get(0) else { return Ok(Value::NIL) };
    if array.len() > 2
        && !best.is_immediate()
        && !best.is::<Str>()
        && numeric::compare(best, best).is_none()
        && best.as_float().is_none()
    {
        return Ok(Value::UNDEFINED);
    }
    let orders = Orders::new(vm);
    if orders.known(vm, best, best).is_some()
        && let Some(best) = extreme_fixnum(array.as_slice(vm), wanted)
    {
        return Ok(best);
    }
    let mut start = 1;
    if let Some(mut text) = best.cast::<Str>().filter(|_| orders.known(vm, best, best).is_some()) {
        for other in
            array.as_slice(vm)[1..].iter().map_while(|one| one.cast().filter(|_| one.class_id() == ClassId::STRING))
        {
            text = if string::compare(vm, other, text) == wanted { other } else { text };
            start += 1;
        }
        best = text.value();
    }
    for element in (start..).map_while(|index| array.get(index)) {
        let order = match orders.known(vm, element, best) {
            Some(order) => order,
            // Any Float beats NaN.
            None if element.as_float().is_some() && best.as_float().is_some_and(f64::is_nan) => wanted,
            None if element.as_float().is_some_and(f64::is_nan) && best.as_float().is_some() => continue,
            None => orders.compare(vm, best, element)?.reverse(),
        };
        if order == wanted {
            best = element;
        }
    }
    Ok(best)
}

#[primitive]
fn array_min(vm: &mut Vm, array: Array) -> Result<Value> {
    extreme(vm, array, Ordering::Less)
}

#[primitive]
fn array_max(vm: &mut Vm, array: Array) -> Result<Value> {
    extreme(vm, array, Ordering::Greater)
}

#[primitive]
fn array_tally(vm: &mut Vm, array: Array, counts: Hash) -> Result<Hash> {
    array.iter().try_for_each(|element| tally_one(vm, counts, element))?;
    Ok(counts)
}
