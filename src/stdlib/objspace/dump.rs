//! `ObjectSpace.dump` and `.dump_all`: a line of JSON for each cell, with CRuby's names for what both have.

use super::allocations::Origin;
use crate::builtins::gc;
use crate::builtins::prelude::*;
use crate::heap::Cell;
use crate::json_text::quoted;

fn address(value: Value) -> String {
    format!("\"{:#x}\"", value.bits())
}

fn describe(vm: &mut Vm, cell: Cell) -> String {
    let object = cell.value();
    let kind = vm.symbols.text(gc::type_name(vm, cell));
    let mut members = vec![("address", address(object)), ("type", quoted(kind.trim_start_matches("T_")))];
    let is_visible = gc::is_visible(vm, object);
    if is_visible {
        members.push(("class", address(vm.class_of(object).value())));
        members.extend(object.is_frozen().then(|| ("frozen", "true".into())));
    }
    match is_visible.then(|| object.unpack()) {
        Some(Unpacked::String(string)) => {
            members.push(("bytesize", string.bytes(vm).len().to_string()));
            members.extend(str::from_utf8(string.bytes(vm)).ok().map(|text| ("value", quoted(text))));
            members.push(("encoding", quoted(string.encoding().name())));
        }
        Some(Unpacked::Array(array)) => members.push(("length", array.len().to_string())),
        Some(Unpacked::Hash(hash)) => members.push(("size", hash.len().to_string())),
        Some(Unpacked::Class(class)) => members.extend(class.name.get().map(|name| ("name", quoted(&name.text(vm))))),
        _ => {}
    }
    let own_class = vm.class(cell.class_id()).value();
    let references: Vec<_> = vm.references(cell).into_iter().filter(|&other| other != own_class).map(address).collect();
    members.extend((!references.is_empty()).then(|| ("references", format!("[{}]", references.join(", ")))));
    if let Some(origin) = Origin::of(vm, object) {
        members.extend([("file", quoted(&origin.location.path.text(vm))), ("line", origin.location.line.to_string())]);
        members.extend(origin.method().map(|name| ("method", quoted(name))));
        members.push(("generation", origin.generation.to_string()));
    }
    members.push(("memsize", super::memory_size(vm, object).to_string()));
    let members: Vec<_> = members.into_iter().map(|(name, value)| format!("\"{name}\":{value}")).collect();
    format!("{{{}}}\n", members.join(", "))
}

#[primitive]
fn dump_object(vm: &mut Vm, object: Value) -> Result<String> {
    Ok(match (object.cell(), object.unpack()) {
        (Some(cell), _) => describe(vm, cell),
        (_, Unpacked::Nil) => "null".into(),
        (_, Unpacked::Symbol(name)) => format!("{{\"type\":\"SYMBOL\", \"value\":{}}}", quoted(&vm.symbols.text(name))),
        _ => vm.inspect_text(object)?,
    })
}

/// With a generation, only what the allocation log has from then on. Storage counts in the size of its owner.
#[primitive]
fn dump_heap(vm: &mut Vm, since: Option<i64>) -> String {
    let mut cells = vm.cells();
    let is_recent =
        |cell: &Cell, since| Origin::of(vm, cell.value()).is_some_and(|origin| origin.generation as i64 >= since);
    cells.retain(|cell| cell.kind() != Kind::Storage && since.is_none_or(|since| is_recent(cell, since)));
    cells.into_iter().map(|cell| describe(vm, cell)).collect()
}
