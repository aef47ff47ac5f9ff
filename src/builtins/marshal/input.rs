//! Where marshalled bytes come from: a String, or an IO that must not be read past the end of the object.

use crate::builtins::prelude::*;

pub enum Input {
    String { data: Str, at: usize },
    Io(Value),
}

pub fn too_short() -> Error {
    Error::argument("marshal data too short")
}

impl Input {
    pub fn new(heap: &Heap, source: Value) -> Input {
        source.cast::<Str>().map_or(Input::Io(source), |data| Input::String { data: data.frozen(heap), at: 0 })
    }

    #[inline]
    pub fn byte(&mut self, vm: &mut Vm) -> Result<u8> {
        match self {
            Input::String { data, at } => data.byte(*at).inspect(|_| *at += 1).ok_or_else(too_short),
            Input::Io(io) => {
                let byte = vm.call(*io, sym!("getbyte"), &[])?;
                let byte: Option<i64> = vm.convert(byte)?;
                byte.map(|byte| byte as u8).ok_or_else(|| Error::new(sym!("EOFError"), "end of file reached"))
            }
        }
    }

    pub fn long(&mut self, vm: &mut Vm) -> Result<i64> {
        Ok(match i64::from(self.byte(vm)? as i8) {
            small @ 5.. => small - 5,
            small @ ..-4 => small + 5,
            len => {
                let mut bytes = if len < 0 { [0xFF; 8] } else { [0; 8] };
                for byte in &mut bytes[..len.unsigned_abs() as usize] {
                    *byte = self.byte(vm)?;
                }
                i64::from_le_bytes(bytes)
            }
        })
    }

    /// The number of records or bytes that follow.
    pub fn count(&mut self, vm: &mut Vm) -> Result<usize> {
        let count = usize::try_from(self.long(vm)?).map_err(|_| Error::argument("negative size in marshal data"))?;
        match self {
            Input::String { data, at } if count > data.len() - *at => Err(too_short()),
            _ => Ok(count),
        }
    }

    /// A new binary String.
    pub fn bytes(&mut self, vm: &mut Vm, len: usize) -> Result<Str> {
        let (source, start) = match self {
            Input::String { data, at } => (*data, std::mem::replace(at, *at + len)),
            Input::Io(_) if len == 0 => (vm.ascii(""), 0),
            Input::Io(io) => {
                let read = vm.call(*io, sym!("read"), &[Value::fixnum(len as i64)])?;
                (vm.convert::<Option<Str>>(read)?.ok_or_else(too_short)?, 0)
            }
        };
        Ok(vm.string(source.bytes(vm).get(start..start + len).ok_or_else(too_short)?, Encoding::BINARY))
    }

    pub fn string(&mut self, vm: &mut Vm) -> Result<Str> {
        let len = self.count(vm)?;
        self.bytes(vm, len)
    }
}
