//! Array, less `pack`.

mod access;
mod combinations;
mod edit;
mod equality;
mod folds;
mod random;
mod reshape;
mod sets;
mod sort;
mod text;

pub use access::dig_into;
pub use text::append_ascii;

use crate::builtins::prelude::*;

crate::core_source!("iterators.rb");
crate::core_source!("ordering.rb");
crate::core_source!(
    "filters.rb"
        as rutile_macros::specialize!(
            "../enumerable/filters.rb",
            "walk.rb",
            Array,
            "select! keep_if reject! delete_if"
        )
);
crate::core_source!("combinations.rb");
crate::core_source!(
    "walk.rb"
        as rutile_macros::specialize!(
            "../enumerable/loops.rb",
            "walk.rb",
            Array,
            "map select reject uniq take_while drop_while find find_index=index count any? all? none? one? __count_up_to sum __extreme",
            "each_with_index each_with_object flat_map filter_map partition group_by inject min_by max_by sort_by"
        )
);

/// The largest size that CRuby tries to find memory for.
const LARGEST_SIZE: i64 = i64::MAX / 8;

/// A size for an Array. `too_big` is the error for one that no machine could hold.
fn checked_size(heap: &Heap, size: i128, too_big: impl FnOnce() -> Error) -> Result<usize> {
    if size > LARGEST_SIZE.into() {
        return Err(too_big());
    }
    heap.check_size(size as usize, size_of::<Value>())?;
    Ok(size as usize)
}

/// A count of elements to take.
pub fn non_negative(count: i64) -> Result<usize> {
    usize::try_from(count).map_err(|_| Error::argument("negative array size"))
}

#[allocator(Array)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(of_class(heap.array_with_capacity(0), class).value())
}

fn of_class(array: Array, class: Class) -> Array {
    array.cell().set_class_id(class.id);
    array
}

#[method(Array, "[]", singleton, allocates)]
fn of(heap: &Heap, class: Class, Rest(elements): Rest) -> Array {
    of_class(heap.array(elements), class)
}

#[method(Array, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Array>> {
    vm.try_to_ary(value)
}

/// Empties the Array for `initialize`, and answers how many elements it is to get. Given an Array, it copies that.
fn prepare(vm: &mut Vm, array: Array, size: Value, filler: Value) -> Result<usize> {
    vm.check_frozen(array)?;
    if filler.is_undefined()
        && !size.is_fixnum()
        && !size.is_undefined()
        && let Some(original) = vm.try_to_ary(size)?
    {
        return edit::replace(vm, array, original).map(|_| 0);
    }
    let size = non_negative(if size.is_undefined() { 0 } else { vm.convert(size)? })?;
    let size = checked_size(vm, size as i128, || Error::argument("array size too big"))?;
    array.truncate(0);
    array.reserve(vm, size);
    Ok(size)
}

#[primitive]
fn array_initialize(vm: &mut Vm, array: Array, size: Value, filler: Value) -> Result<Array> {
    if let size @ 1.. = prepare(vm, array, size, filler)? {
        array.resize(vm, size, filler.defined().unwrap_or_default());
    }
    Ok(array)
}

/// For `initialize` with a block.
#[primitive]
fn array_prepare(vm: &mut Vm, array: Array, size: Value, filler: Value) -> Result<usize> {
    if size.is_undefined() {
        vm.warn_verbose("given block not used")?;
    } else if !filler.is_undefined() {
        vm.warn("block supersedes default value argument")?;
    }
    prepare(vm, array, size, filler)
}

#[method(Array, "to_a", allocates)]
fn to_a(heap: &Heap, this: Array) -> Array {
    if heap.class_of(this).id == ClassId::ARRAY { this } else { this.copy(heap) }
}

#[method(Array, "to_ary" | "deconstruct", reads)]
fn to_ary(this: Array) -> Array {
    this
}

#[method(Array, "freeze", leaf)]
fn freeze(heap: &Heap, this: Array) -> Array {
    heap.freeze(this.value());
    this
}

#[primitive(allocates)]
fn array_copy(heap: &Heap, array: Array) -> Array {
    array.copy(heap)
}
