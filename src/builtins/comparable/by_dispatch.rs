//! Plain versions of what the other core classes have fast functions for.

pub mod numeric {
    use crate::builtins::prelude::*;
    pub fn compare(a: Value, b: Value) -> Option<std::cmp::Ordering> {
        let float = |value: Value| value.as_float().or(value.as_ibig().map(|number| number.to_f64().value()));
        a.as_ibig().zip(b.as_ibig()).map(|(a, b)| a.cmp(&b)).or_else(|| float(a)?.partial_cmp(&float(b)?))
    }
    pub fn write_integer(out: &mut Vec<u8>, integer: Value, radix: u8) {
        out.extend(integer.as_ibig().unwrap_or_default().in_radix(radix.into()).to_string().bytes());
    }
}

pub mod string {
    use crate::builtins::prelude::*;
    pub fn compare(heap: &Heap, a: Str, b: Str) -> std::cmp::Ordering {
        a.bytes(heap).cmp(b.bytes(heap))
    }
}

pub mod symbol {
    use crate::builtins::prelude::*;
    pub fn is_plain_key(heap: &Heap, name: Symbol) -> bool {
        heap.symbols.bytes(name).iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }
}

pub mod random {
    use crate::builtins::prelude::*;
    pub fn below(vm: &mut Vm, random: Option<Value>, limit: u64) -> Result<u64> {
        let number = vm.call(random.unwrap_or(vm.main_object), sym!("rand"), &[Value::fixnum(limit as i64)])?;
        Ok(vm.convert::<i64>(number)? as u64 % limit)
    }
}
