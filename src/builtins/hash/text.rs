//! `Hash#inspect`.

use crate::builtins::array::append_ascii;
use crate::builtins::prelude::*;
use crate::builtins::{enumerable, symbol};

#[method(Hash, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Hash) -> Result<Str> {
    vm.guard_recursion(sym!("inspect"), this.value(), Value::NIL, |vm, is_recursive| {
        if is_recursive {
            return Ok(vm.ascii("{...}"));
        }
        let text = vm.ascii("{");
        for (index, (key, value)) in this.iter().enumerate() {
            let (shown, separator) = match key.cast() {
                Some(name) if symbol::is_plain_key(vm, name) => (vm.symbol_string(name), ": "),
                Some(name) => {
                    let name = vm.symbol_string(name);
                    (vm.inspect(name.value())?, ": ")
                }
                None => (enumerable::inspect(vm, key)?, " => "),
            };
            if index == 0 {
                text.set_encoding(shown.encoding())
            } else {
                append_ascii(vm, text, ", ")
            }
            vm.append_string(text, shown)?;
            append_ascii(vm, text, separator);
            let shown = enumerable::inspect(vm, value)?;
            vm.append_string(text, shown)?;
        }
        append_ascii(vm, text, "}");
        Ok(text)
    })
}
