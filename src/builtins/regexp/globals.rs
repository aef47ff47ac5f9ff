//! `$~`, the variables that are parts of it, and `$;`.

use super::match_data::{self, MatchData};
use super::search::Shared;
use crate::builtins::prelude::*;

fn part(vm: &mut Vm, of: fn(&Heap, Gc<MatchData>) -> Option<Str>) -> Result<Value> {
    Ok(vm.last_match().cast().and_then(|data| of(vm, data)).into())
}

fn set_last_match(vm: &mut Vm, value: Value) -> Result<()> {
    vm.convert::<Option<Gc<MatchData>>>(value)?;
    vm.set_last_match(value);
    Ok(())
}

fn set_field_separator(vm: &mut Vm, value: Value) -> Result<()> {
    let separator = if value.is_nil() || super::is_regexp(value) {
        value
    } else {
        let text = vm.try_to_str(value)?;
        text.ok_or_else(|| Error::type_error("value of $; must be String or Regexp"))?.value()
    };
    if !separator.is_nil() {
        vm.warn_deprecated("non-nil '$;' is deprecated")?;
    }
    Shared::of(vm).field_separator.set(separator);
    Ok(())
}

#[initializer(MatchData)]
fn define(vm: &mut Vm, _: Class) -> Result<()> {
    vm.define_special_global(sym!("$~"), |vm| Ok(vm.last_match()), Some(set_last_match));
    vm.define_special_global(sym!("$&"), |vm| part(vm, match_data::to_s), None);
    vm.define_special_global(sym!("$`"), |vm| part(vm, match_data::pre_match), None);
    vm.define_special_global(sym!("$'"), |vm| part(vm, match_data::post_match), None);
    vm.define_special_global(sym!("$+"), |vm| part(vm, |heap, data| data.last_captured(heap)), None);
    for name in [sym!("$;"), sym!("$-F")] {
        vm.define_special_global(name, |vm| Ok(Shared::of(vm).field_separator.get()), Some(set_field_separator));
    }
    Ok(())
}

#[method(Regexp, "last_match", singleton)]
fn last_match(vm: &mut Vm, _: Value, Opt(group): Opt<Value>) -> Result<Value> {
    let last = vm.last_match();
    let (Some(group), Some(data)) = (group, last.cast()) else { return Ok(last) };
    let group = match_data::name_or_number(vm, group)?;
    match_data::at(vm, data, group, Opt(None))
}
