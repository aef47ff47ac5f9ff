//! Comparing Arrays, and finding elements in them.

use crate::builtins::comparable::Orders;
use crate::builtins::prelude::*;
use crate::vm::mix_hash;

/// Decides `element == item` without a call for the classes whose `==` is known.
#[derive(Clone, Copy)]
struct Search {
    item: Value,
    /// Elements of this class are equal to the item only if they are the item, or a String with its bytes.
    known_class: Option<ClassId>,
}

impl Search {
    #[inline]
    fn new(heap: &Heap, item: Value) -> Self {
        let class = item.class_id();
        let is_known = item.is_fixnum() || item.is_symbol() || item.is_nil() || class == ClassId::STRING;
        Self { item, known_class: (is_known && !heap.is_redefined(class, sym!("=="))).then_some(class) }
    }

    /// For a search that is long enough to pay for looking up the `==` of a plain object.
    #[inline]
    fn within(heap: &Heap, item: Value, array: Array) -> Self {
        let is_identity = |class| {
            heap.find_method(class, sym!("==")).is_some_and(|method| {
                method.is_builtin && method.owner.superclass.get().is_none() && !method.owner.is_module()
            })
        };
        if array.len() > 2 && item.is::<Object>() && is_identity(heap.dispatch_class(item)) {
            return Self { item, known_class: Some(item.class_id()) };
        }
        Self::new(heap, item)
    }

    #[inline(always)]
    fn matches(self, vm: &mut Vm, element: Value) -> Result<bool> {
        if element == self.item {
            return Ok(true);
        } else if Some(element.class_id()) != self.known_class {
            return vm.equals(element, self.item);
        }
        Ok(element.cast::<Str>().zip(self.item.cast()).is_some_and(|(element, item)| element.equals(vm, item)))
    }
}

/// The first index from `start` on whose element is `==` to the item.
pub(super) fn position(vm: &mut Vm, array: Array, item: Value, mut start: usize) -> Result<Option<usize>> {
    let search = Search::within(vm, item, array);
    if item.is_fixnum() && search.known_class.is_some() {
        // Whole chunks of other fixnums are passed over with no branch inside.
        let is_other = |chunk: &&[Value; 8]| chunk.iter().fold(true, |all, &one| all & one.is_fixnum() & (one != item));
        let (chunks, _) = array.as_slice(vm).get(start..).unwrap_or_default().as_chunks();
        start += chunks.iter().take_while(is_other).count() * 8;
    }
    if let Some(number) = item.as_float().filter(|_| !vm.is_redefined(ClassId::FLOAT, sym!("=="))) {
        let is_other = |&&one: &&Value| one != item && one.as_float().is_some_and(|other| other != number);
        start += array.as_slice(vm).get(start..).unwrap_or_default().iter().take_while(is_other).count();
    }
    while let Some(element) = array.get(start) {
        if search.matches(vm, element)? {
            return Ok(Some(start));
        }
        start += 1;
    }
    Ok(None)
}

#[method(Array, "include?")]
fn includes(vm: &mut Vm, this: Array, item: Value) -> Result<bool> {
    Ok(position(vm, this, item, 0)?.is_some())
}

fn ignore_block(vm: &mut Vm, has_block: bool) -> Result<()> {
    if has_block { crate::builtins::enumerable::warn_unused_block(vm) } else { Ok(()) }
}

#[method(Array, "__index_of", private)]
fn index_of(vm: &mut Vm, this: Array, item: Value, has_block: bool) -> Result<Option<usize>> {
    ignore_block(vm, has_block)?;
    position(vm, this, item, 0)
}

#[method(Array, "__rindex_of", private)]
fn rindex_of(vm: &mut Vm, this: Array, item: Value, has_block: bool) -> Result<Option<usize>> {
    ignore_block(vm, has_block)?;
    let (search, mut end) = (Search::within(vm, item, this), this.len());
    while let Some(index) = end.min(this.len()).checked_sub(1) {
        if search.matches(vm, this.at(index as i64))? {
            return Ok(Some(index));
        }
        end = index;
    }
    Ok(None)
}

#[method(Array, "__count", private)]
fn count(vm: &mut Vm, this: Array, item: Value, has_block: bool) -> Result<usize> {
    if item.is_undefined() {
        return Ok(this.len());
    }
    ignore_block(vm, has_block)?;
    let search = Search::within(vm, item, this);
    this.iter().try_fold(0, |count, element| Ok(count + usize::from(search.matches(vm, element)?)))
}

/// As `Enumerable#__matches`.
#[method(Array, "__matches", private)]
fn matches(vm: &mut Vm, this: Array, pattern: Value, wanted: bool, enough: i64, has_block: bool) -> Result<i64> {
    ignore_block(vm, has_block && !this.is_empty())?;
    if pattern.is_undefined() {
        let elements = this.as_slice(vm);
        let is_void = |chunk: &&[Value; 8]| chunk.iter().fold(true, |all, one| all & (one.is_truthy() != wanted));
        let skipped = elements.as_chunks().0.iter().take_while(is_void).count() * 8;
        return Ok(
            elements[skipped..].iter().filter(|one| one.is_truthy() == wanted).take(enough as usize).count() as i64
        );
    }
    let mut count = 0;
    for element in this.iter() {
        count += i64::from(vm.case_equals(pattern, element)? == wanted);
        if count == enough {
            break;
        }
    }
    Ok(count)
}

/// How many leading elements are identical, counted in whole chunks.
#[inline]
fn identical_prefix(a: &[Value], b: &[Value]) -> usize {
    if std::ptr::eq(a, b) {
        return a.len();
    }
    let is_same =
        |(a, b): &(&[Value; 4], &[Value; 4])| (0..4).fold(0, |bits, at| bits | a[at].bits() ^ b[at].bits()) == 0;
    a.as_chunks().0.iter().zip(b.as_chunks().0).take_while(is_same).count() * 4
}

/// Whether two Arrays are of one length and `same` holds for each pair of elements. Only a pair that could lead back to
/// the Arrays pays for the guard against recursion.
#[inline(always)]
fn all_pairs(
    vm: &mut Vm,
    name: Symbol,
    (a, b): (Array, Array),
    same: impl Fn(&mut Vm, Value, Value) -> Result<bool>,
) -> Result<bool> {
    if a.len() != b.len() {
        return Ok(false);
    }
    let mut index = identical_prefix(a.as_slice(vm), b.as_slice(vm));
    while let Some((x, y)) = a.get(index).zip(b.get(index))
        && (x == y || x.is_immediate() || x.is::<Str>())
    {
        if x != y && !same(vm, x, y)? {
            return Ok(false);
        }
        index += 1;
    }
    if index >= a.len() {
        return Ok(a.len() == b.len());
    }
    vm.guard_recursion(name, a.value(), b.value(), |vm, is_recursive| {
        while !is_recursive && let Some((x, y)) = a.get(index).zip(b.get(index)) {
            if x != y && !same(vm, x, y)? {
                return Ok(false);
            }
            index += 1;
        }
        Ok(a.len() == b.len())
    })
}

#[method(Array, "==")]
fn equals(vm: &mut Vm, this: Array, other: Value) -> Result<bool> {
    match other.cast() {
        Some(other) => all_pairs(vm, sym!("=="), (this, other), |vm, x, y| vm.equals(x, y)),
        None => Ok(vm.responds_to(other, sym!("to_ary"), false)? && vm.equals(other, this.value())?),
    }
}

#[method(Array, "eql?")]
fn is_eql(vm: &mut Vm, this: Array, other: Value) -> Result<bool> {
    other.cast().map_or(Ok(false), |other| all_pairs(vm, sym!("eql?"), (this, other), |vm, x, y| vm.eql(x, y)))
}

#[primitive]
fn array_compare(vm: &mut Vm, this: Array, other: Value) -> Result<Value> {
    let Some(other) = vm.try_to_ary(other)? else { return Ok(Value::NIL) };
    let by_length = || Value::fixnum(this.len().cmp(&other.len()) as i64);
    let (orders, mut index) = (Orders::new(vm), 0);
    while let Some(order) = this.get(index).zip(other.get(index)).and_then(|(a, b)| orders.known(vm, a, b)) {
        if order.is_ne() {
            return Ok(Value::fixnum(order as i64));
        }
        index += 1;
    }
    if this == other || index == this.len().min(other.len()) {
        return Ok(by_length());
    }
    vm.guard_recursion(sym!("<=>"), this.value(), other.value(), |vm, is_recursive| {
        while !is_recursive && let Some((a, b)) = this.get(index).zip(other.get(index)) {
            let order = vm.call(a, sym!("<=>"), &[b])?;
            if order != Value::fixnum(0) {
                return Ok(order);
            }
            index += 1;
        }
        Ok(by_length())
    })
}

#[method(Array, "hash")]
fn hash(vm: &mut Vm, this: Array) -> Result<Value> {
    if let Some(code) = vm.quick_hash(this.value()) {
        return Ok(Value::from_hash(code));
    }
    crate::builtins::hash::hash_of_container(vm, this.value(), |vm| {
        this.iter().try_fold(this.len() as u64, |code, element| Ok(mix_hash(code, vm.hash_of(element)?)))
    })
}
