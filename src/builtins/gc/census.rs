//! Finding and counting the objects in the heap.

use crate::builtins::prelude::*;
use crate::heap::Cell;
use crate::object::{ClassData, Table};

/// Whether Ruby code may see this cell.
pub fn is_visible(heap: &Heap, value: Value) -> bool {
    value.class_id() != ClassId::HIDDEN && value != heap.class(ClassId::HIDDEN).value()
}

/// Nothing roots them, so they must be used before the next safepoint.
fn objects(heap: &Heap, cells: Vec<Cell>) -> impl Iterator<Item = Value> {
    cells.into_iter().map(Cell::value).filter(|&value| is_visible(heap, value))
}

#[primitive(leaf)]
fn objects_of(heap: &Heap, kind: Value) -> Result<Array> {
    let kind =
        kind.non_nil().map(|kind| kind.cast::<Class>().ok_or_else(|| Error::type_error("class or module required")));
    let kind = kind.transpose()?;
    let are_modules = kind.is_some_and(|kind| kind.inherits_from(heap.core_class(sym!("Module"))));
    let cells = if are_modules { heap.cells_like::<ClassData>() } else { heap.cells() };
    Ok(heap.array_from(objects(heap, cells).filter(|&object| kind.is_none_or(|kind| heap.is_a(object, kind)))))
}

pub fn type_name(heap: &Heap, cell: Cell) -> Symbol {
    match cell.value().unpack() {
        _ if cell.class_id() == ClassId::HIDDEN => sym!("T_IMEMO"),
        Unpacked::Class(class) if class.is_module() => sym!("T_MODULE"),
        Unpacked::Class(_) => sym!("T_CLASS"),
        Unpacked::Float(_) => sym!("T_FLOAT"),
        Unpacked::Bignum(_) => sym!("T_BIGNUM"),
        Unpacked::String(_) => sym!("T_STRING"),
        Unpacked::Array(_) => sym!("T_ARRAY"),
        Unpacked::Hash(_) => sym!("T_HASH"),
        Unpacked::Range(_) => sym!("T_STRUCT"),
        Unpacked::Object(_) if heap.is_a(cell.value(), heap.core_class(sym!("Struct"))) => sym!("T_STRUCT"),
        Unpacked::Object(_) => sym!("T_OBJECT"),
        _ => sym!("T_DATA"),
    }
}

/// Free memory is not divided into slots, so `FREE` is 0.
#[method(ObjectSpace, "count_objects", module_function)]
fn count_objects(vm: &mut Vm, _: Value, Opt(given): Opt<Value>) -> Result<Hash> {
    let result = given.map_or(Some(vm.hash()), Value::cast).ok_or_else(|| Error::type_error("non-hash given"))?;
    vm.check_frozen(result)?;
    let cells = vm.cells();
    let mut counts = Table::from_iter([(sym!("TOTAL"), cells.len() as i64), (sym!("FREE"), 0)]);
    cells.into_iter().for_each(|cell| *counts.entry(type_name(vm, cell)).or_default() += 1);
    for key in vm.array_from(result.iter().map(|(key, _)| key)).iter() {
        vm.hash_set(result, key, Value::fixnum(0))?;
    }
    counts.into_iter().try_for_each(|(name, count)| vm.hash_set(result, name, Value::fixnum(count)))?;
    Ok(result)
}

#[method(ObjectSpace, "_id2ref", module_function)]
fn object_with_id(vm: &mut Vm, _: Value, id: Value) -> Result<Value> {
    vm.warn_deprecated("ObjectSpace._id2ref is deprecated")?;
    let id = vm.to_int(id)?;
    let fixnum =
        id.as_i128().filter(|id| id & 1 == 1).and_then(|id| i64::try_from(id >> 1).ok()).and_then(Value::try_fixnum);
    let symbols = vm.symbols.all().into_iter().map(Symbol::value);
    let mut others = [Value::NIL, Value::TRUE, Value::FALSE].into_iter().chain(symbols);
    let immediate = fixnum.or_else(|| others.find(|&other| crate::builtins::kernel::object_id(vm, other) == id));
    match immediate.or_else(|| vm.object_with_id(id.as_fixnum()?)) {
        Some(object) => Ok(object),
        None => Err(Error::range(format!("{} is not id value", vm.inspect_text(id)?))),
    }
}
