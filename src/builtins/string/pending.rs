//! Stand-ins for folders that are not built yet.

pub mod regexp {
    use crate::builtins::prelude::*;
    pub fn is_regexp(_: Value) -> bool {
        false
    }
    pub fn find_group(_: &mut Vm, _: Value, _: Str, _: Value) -> Result<Option<std::ops::Range<usize>>> {
        Err(Error::not_implemented("Regexp is not built yet"))
    }
}

pub mod numeric {
    use crate::builtins::prelude::*;
    pub fn to_integer(vm: &mut Vm, value: Value) -> Result<Value> {
        vm.to_int(value)
    }
    pub fn to_float(vm: &mut Vm, value: Value) -> Result<f64> {
        vm.convert(value)
    }
}
