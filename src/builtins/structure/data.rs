//! What Data has and Struct has not. These are the general forms; `shortcuts` has the quick ones.

use super::{Family, Members, Values, member_names, members_of};
use crate::builtins::prelude::*;

#[allocator(Data)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Err(Error::type_error(format!("allocator undefined for {}", class.describe(heap))))
}

#[method(Data, "define", singleton)]
fn define(vm: &mut Vm, parent: Class, Rest(values): Rest, Block(body): Block) -> Result<Class> {
    let names = member_names(vm, values)?;
    if let Some(&name) = names.iter().find(|&&name| vm.symbols.bytes(name).ends_with(b"=")) {
        return Err(Error::argument(format!("invalid data member: {}", vm.symbols.text(name))));
    }
    super::set_up(vm, vm.new_class(parent), Family::Data, names, None, body)
}

/// Passes positional arguments to `initialize` as keywords.
#[method(Data, "__new", singleton)]
fn new(vm: &mut Vm, class: Class, arguments: Args) -> Result<Value> {
    let instance = vm.allocate_instance(class)?;
    let members = members_of(vm, instance)?;
    if arguments.keywords {
        if arguments.values.len() > 1 {
            return Err(Error::arity(arguments.values.len(), 0, Some(0)));
        }
        vm.call_with(instance, sym!("initialize"), arguments)?;
        return Ok(instance);
    }
    if arguments.values.len() > members.count() {
        return Err(Error::arity(arguments.values.len(), 0, Some(members.count())));
    }
    let keywords = super::to_hash(vm, &members, arguments.values.iter().copied());
    call_initialize(vm, instance, keywords, arguments.block)
}

fn call_initialize(vm: &mut Vm, instance: Value, keywords: Hash, block: Option<Proc>) -> Result<Value> {
    let values = if keywords.is_empty() { &[][..] } else { &[keywords.value()] };
    vm.call_with(instance, sym!("initialize"), Args { values, keywords: !values.is_empty(), block })?;
    Ok(instance)
}

/// `new` with some members left out: a slot for each positional argument, then one for each keyword.
#[primitive]
fn data_new_partial(vm: &mut Vm, class: Class, block: Option<Proc>, Rest(slots): Rest) -> Result<Value> {
    let instance = vm.allocate_instance(class)?;
    let (members, keywords) = (members_of(vm, instance)?, vm.hash());
    let (positional, named) = slots.split_at(slots.len() / 2);
    let count = positional.iter().filter(|value| !value.is_undefined()).count();
    if count > 0 && named.iter().any(|value| !value.is_undefined()) {
        return Err(Error::arity(count + 1, 0, Some(0)));
    }
    let given = members.names.iter().zip(if count > 0 { positional } else { named });
    given.filter(|(_, value)| !value.is_undefined()).for_each(|(&name, &value)| keywords.set_symbol(vm, name, value));
    call_initialize(vm, instance, keywords, block)
}

/// The key as a Symbol or a String, and the member that it names.
fn position(vm: &mut Vm, members: &Members, mut key: Value) -> Result<(Value, Option<usize>)> {
    if !key.is_symbol() {
        key = vm.try_to_str(key)?.map_or(key, Str::value);
    }
    Ok((key, members.position(vm.convert(key)?)))
}

#[method(Data, "initialize", private)]
fn initialize(vm: &mut Vm, this: Value, Rest(arguments): Rest) -> Result<()> {
    vm.check_frozen(this)?;
    let members = members_of(vm, this)?;
    super::shortcuts::count_instance(vm, Family::Data, &members, true);
    let keywords = match arguments {
        [] => vm.hash(),
        [only] if let Some(keywords) = only.cast::<Hash>() => keywords,
        _ => return Err(Error::arity(arguments.len(), 0, Some(0))),
    };
    // The Hash keeps the values alive.
    let (mut values, unknown): (Values, _) = (smallvec::from_elem(Value::UNDEFINED, members.count()), vm.array(&[]));
    let keywords = keywords.copy(vm);
    for (key, value) in keywords.iter() {
        match position(vm, &members, key)? {
            (_, Some(index)) => values[index] = value,
            (key, None) => unknown.push(vm, key),
        }
    }
    std::hint::black_box(keywords);
    let missing = members.names.iter().zip(&values).filter(|(_, value)| value.is_undefined());
    let missing = vm.array_from(missing.map(|(&name, _)| name));
    if !missing.is_empty() && (unknown.is_empty() || keywords.len() < members.count()) {
        return Err(vm.keyword_error("missing", missing));
    }
    if !unknown.is_empty() {
        return Err(vm.keyword_error("unknown", unknown));
    }
    members.fill(vm, this, &values);
    vm.freeze(this);
    Ok(())
}

#[method(Data, "with")]
fn with(vm: &mut Vm, this: Value, Keywords(changes): Keywords) -> Result<Value> {
    let Some(changes) = changes.filter(|changes| !changes.is_empty()) else { return Ok(this) };
    let keywords = super::struct_to_h(vm, this)?;
    for (key, value) in changes.iter() {
        vm.hash_set(keywords, key, value)?;
    }
    call_initialize(vm, vm.allocate_instance(vm.class_of(this))?, keywords, None)
}

#[method(Data, "deconstruct_keys")]
fn deconstruct_keys(vm: &mut Vm, this: Value, keys: Value) -> Result<Hash> {
    super::deconstruct_keys(vm, this, keys, position)
}
