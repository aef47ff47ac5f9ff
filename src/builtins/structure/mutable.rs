//! What Struct has and Data has not.

use super::{Family, Members, member_names, members_of};
use crate::builtins::module;
use crate::builtins::prelude::*;

#[allocator(Struct)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[method(Struct, "new", singleton)]
fn define(vm: &mut Vm, parent: Class, Rest(mut values): Rest, keywords: Keywords, Block(body): Block) -> Result<Class> {
    let [keyword_init] = keywords.only(vm, [sym!("keyword_init")])?;
    let constant = if values.first().is_some_and(|first| !first.is_symbol()) { values.split_off_first() } else { None };
    let names = member_names(vm, values)?;
    let class = vm.new_class(parent);
    if let Some(constant) = constant.and_then(|constant| constant.non_nil()) {
        let name = vm.convert::<Str>(constant)?.to_symbol(vm);
        if !module::is_constant_name(vm, name) {
            let message = format!("identifier {} needs to be constant", vm.symbols.text(name));
            return Err(Error::name(message, constant, parent));
        }
        if vm.remove_constant(parent, name).is_some() {
            vm.warn(format!("redefining constant {}::{}", parent.describe(vm), vm.symbols.text(name)))?;
        }
        vm.set_constant(parent, name, class.value())?;
    }
    let keyword_init = keyword_init.and_then(Value::non_nil).map(Value::is_truthy);
    super::set_up(vm, class, Family::Struct, names, keyword_init, body)
}

#[method(Struct, "__keyword_init?", singleton, reads)]
fn is_keyword_init(class: Class) -> Option<bool> {
    class.members.get()?.keyword_init
}

#[method(Struct, "__inspect", singleton, allocates)]
fn inspect_class(heap: &Heap, class: Class) -> String {
    class.describe(heap) + if is_keyword_init(class) == Some(true) { "(keyword_init: true)" } else { "" }
}

#[method(Struct, "initialize", private)]
fn initialize(vm: &mut Vm, this: Value, arguments: Args) -> Result<()> {
    vm.check_frozen(this)?;
    let (members, values) = (members_of(vm, this)?, arguments.values);
    super::shortcuts::count_instance(vm, Family::Struct, &members, arguments.keywords);
    let only_hash = if let [only] = values { only.cast::<Hash>() } else { None };
    let keywords = match members.keyword_init {
        Some(true) if !values.is_empty() => Some(only_hash.ok_or_else(|| Error::arity(values.len(), 0, Some(0)))?),
        None if arguments.keywords => only_hash,
        _ => None,
    };
    let Some(keywords) = keywords else {
        if values.len() > members.count() {
            return Err(Error::argument("struct size differs"));
        }
        members.fill(vm, this, values);
        return Ok(());
    };
    members.fill(vm, this, &[]);
    let mut unknown = Vec::new();
    for (key, value) in keywords.iter() {
        match position(vm, &members, key)? {
            Some(index) => members.set(vm, this, index, value),
            None => unknown.push(vm.to_s(key)?.text(vm).into_owned()),
        }
    }
    if unknown.is_empty() { Ok(()) } else { Err(Error::argument(format!("unknown keywords: {}", unknown.join(", ")))) }
}

/// The member that a name or an index means.
fn position(vm: &mut Vm, members: &Members, key: Value) -> Result<Option<usize>> {
    if key.is_symbol() || key.is::<Str>() {
        return Ok(members.position(vm.convert(key)?));
    }
    Ok(offset(members, vm.convert(key)?).ok())
}

fn offset(members: &Members, index: i64) -> Result<usize> {
    let size = members.count() as i64;
    if (-size..size).contains(&index) {
        return Ok(index.rem_euclid(size) as usize);
    }
    let fault = if index < 0 { "small" } else { "large" };
    Err(Error::index(format!("offset {index} too {fault} for struct(size:{size})")))
}

fn existing_position(vm: &mut Vm, this: Value, members: &Members, key: Value) -> Result<usize> {
    if !key.is_symbol() && !key.is::<Str>() {
        return offset(members, vm.convert(key)?);
    }
    let name = vm.convert(key)?;
    let missing = || Error::name(format!("no member '{}' in struct", vm.symbols.text(name)), key, this);
    members.position(name).ok_or_else(missing)
}

#[method(Struct, "[]")]
fn get(vm: &mut Vm, this: Value, key: Value) -> Result<Value> {
    let members = members_of(vm, this)?;
    let index = existing_position(vm, this, &members, key)?;
    Ok(members.get(vm, this, index))
}

#[method(Struct, "[]=")]
fn set(vm: &mut Vm, this: Value, key: Value, value: Value) -> Result<Value> {
    let members = members_of(vm, this)?;
    let index = existing_position(vm, this, &members, key)?;
    vm.check_frozen(this)?;
    members.set(vm, this, index, value);
    Ok(value)
}

#[method(Struct, "size" | "length", reads)]
fn size(heap: &Heap, this: Value) -> usize {
    heap.class_of(this).members.get().map_or(0, |members| members.count())
}

#[method(Struct, "dig")]
fn dig(vm: &mut Vm, this: Value, key: Value, Rest(keys): Rest) -> Result<Value> {
    let members = members_of(vm, this)?;
    let value: Value = position(vm, &members, key)?.map(|index| members.get(vm, this, index)).into();
    if keys.is_empty() || value.is_nil() {
        return Ok(value);
    }
    let found = vm.try_call(value, sym!("dig"), keys)?;
    found.ok_or_else(|| Error::type_error(format!("{} does not have #dig method", vm.class_name(value))))
}

#[method(Struct, "values_at")]
fn values_at(vm: &mut Vm, this: Value, Rest(keys): Rest) -> Result<Array> {
    let (members, result) = (members_of(vm, this)?, vm.array_with_capacity(keys.len()));
    for &key in keys {
        if !key.is::<Range>() {
            let index = offset(&members, vm.convert(key)?)?;
            result.push(vm, members.get(vm, this, index));
            continue;
        }
        let selected = vm.call(super::struct_values(vm, this)?, sym!("values_at"), &[key])?;
        let selected = vm.convert::<Array>(selected)?;
        result.extend(vm, selected.as_slice(vm));
    }
    Ok(result)
}

#[method(Struct, "deconstruct_keys")]
fn deconstruct_keys(vm: &mut Vm, this: Value, keys: Value) -> Result<Hash> {
    super::deconstruct_keys(vm, this, keys, |vm, members, key| Ok((key, position(vm, members, key)?)))
}
