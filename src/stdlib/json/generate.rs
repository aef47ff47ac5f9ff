//! The generator. Its settings are the hidden instance variables of a `JSON::State`.

use super::{as_utf8, nesting_limit, plain_prefix};
use crate::builtins::numeric;
use crate::builtins::prelude::*;

pub(super) const STATE_CLASS: Symbol = sym!("JSON::Ext::Generator::State");

struct Generator {
    out: Str,
    /// Made when a `to_json` first needs one.
    state: Option<Value>,
    /// Each is `None` if empty.
    indent: Option<Str>,
    space: Option<Str>,
    space_before: Option<Str>,
    object_break: Option<Str>,
    array_break: Option<Str>,
    depth: usize,
    max_nesting: usize,
    allows_nan: bool,
    is_ascii_only: bool,
    is_script_safe: bool,
    is_strict: bool,
    refuses_duplicate_keys: bool,
}

#[cold]
fn refuse<T>(object: impl Into<Value>, message: impl Into<String>) -> Result<T> {
    Err(Error::new(sym!("JSON::GeneratorError"), message).with(sym!("invalid_object"), object))
}

impl Generator {
    fn new(heap: &Heap, state: Option<Value>) -> Self {
        let setting = |name| heap.ivar(state?, name);
        let text = |name| setting(name)?.cast().filter(|text: &Str| !text.is_empty());
        let is_on = |name| setting(name).is_some_and(Value::is_truthy);
        Self {
            out: heap.string_with_capacity(96, Encoding::UTF_8),
            state,
            indent: text(sym!("indent")),
            space: text(sym!("space")),
            space_before: text(sym!("space_before")),
            object_break: text(sym!("object_nl")),
            array_break: text(sym!("array_nl")),
            depth: setting(sym!("depth"))
                .and_then(Value::as_fixnum)
                .map_or(0, |depth| depth.clamp(0, 1 << 20) as usize),
            max_nesting: nesting_limit(setting(sym!("max_nesting"))),
            allows_nan: is_on(sym!("allow_nan")),
            is_ascii_only: is_on(sym!("ascii_only")),
            is_script_safe: is_on(sym!("script_safe")),
            is_strict: is_on(sym!("strict")),
            refuses_duplicate_keys: setting(sym!("allow_duplicate_key")) == Some(Value::FALSE),
        }
    }

    #[inline(always)]
    fn write(&mut self, heap: &Heap, text: Option<Str>) {
        if let Some(text) = text {
            self.out.extend(heap, text.bytes(heap));
        }
    }

    #[inline(always)]
    fn line_break(&mut self, heap: &Heap, newline: Option<Str>) {
        self.write(heap, newline);
        if self.indent.is_some() {
            (0..self.depth).for_each(|_| self.write(heap, self.indent));
        }
    }

    fn escape(&self, heap: &Heap, char: char) {
        let letter = match char {
            '"' | '\\' | '/' => char as u8,
            '\x08' => b'b',
            '\x0c' => b'f',
            '\n' => b'n',
            '\r' => b'r',
            '\t' => b't',
            _ => {
                return char.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| {
                    self.out.extend(heap, b"\\u");
                    self.out
                        .extend(heap, &[12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit >> shift & 15)]));
                });
            }
        };
        self.out.extend(heap, &[b'\\', letter]);
    }

    /// `bytes` is valid UTF-8.
    #[inline(always)]
    fn quote(&self, heap: &Heap, mut bytes: &[u8]) {
        self.out.push(heap, b'"');
        if self.is_ascii_only || self.is_script_safe {
            self.write_cautiously(heap, std::mem::take(&mut bytes));
        }
        loop {
            let (plain, rest) = bytes.split_at(plain_prefix(bytes).0);
            self.out.extend(heap, plain);
            let [special, rest @ ..] = rest else { break };
            self.escape(heap, char::from(*special));
            bytes = rest;
        }
        self.out.push(heap, b'"');
    }

    fn write_cautiously(&self, heap: &Heap, bytes: &[u8]) {
        for char in String::from_utf8_lossy(bytes).chars() {
            match char {
                ..' ' | '"' | '\\' => self.escape(heap, char),
                '/' | '\u{2028}' | '\u{2029}' if self.is_script_safe => self.escape(heap, char),
                '\u{80}'.. if self.is_ascii_only => self.escape(heap, char),
                _ => self.out.extend(heap, char.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
    }

    #[inline(always)]
    fn string(&mut self, vm: &mut Vm, original: Str) -> Result<()> {
        let mut text = original;
        if !text.is_ascii(vm) {
            text = as_utf8(vm, text)?;
            if !(if text.encoding() == Encoding::UTF_8 {
                text.is_valid(vm)
            } else {
                Encoding::UTF_8.is_valid(text.bytes(vm))
            }) {
                return refuse(original, "source sequence is illegal/malformed utf-8");
            }
        }
        self.quote(vm, text.bytes(vm));
        Ok(())
    }

    #[inline]
    fn symbol(&mut self, vm: &mut Vm, symbol: Symbol) -> Result<()> {
        let name = vm.symbols.bytes(symbol);
        if !name.is_ascii() {
            return self.string(vm, vm.symbol_string(symbol));
        }
        self.quote(vm, name);
        Ok(())
    }

    fn float(&mut self, vm: &mut Vm, value: Value, number: f64) -> Result<()> {
        let magnitude = number.abs();
        if !number.is_finite() && !self.allows_nan {
            return self.substitute(vm, value, &numeric::float_to_s(number));
        } else if (1e-4..1e15).contains(&magnitude) || magnitude == 0.0 || !number.is_finite() {
            numeric::with_float_text(number, |text| self.out.extend(vm, text.as_bytes()));
        } else if (1e-9..1e-4).contains(&magnitude) {
            self.out.extend(vm, number.to_string().as_bytes());
        } else {
            self.out
                .extend(vm, format!("{number:e}").replace('e', if magnitude < 1.0 { "e" } else { "e+" }).as_bytes());
        }
        Ok(())
    }

    #[inline]
    fn descend(&mut self, vm: &mut Vm) -> Result<()> {
        if self.depth >= self.max_nesting {
            let message = format!(
                "nesting of {} is too deep. Did you try to serialize objects with circular references?",
                self.depth
            );
            return Err(Error::new(sym!("JSON::NestingError"), message));
        }
        self.depth += 1;
        crate::builtins::string::check_length(vm, self.out.len())?;
        vm.check_stack()
    }

    #[inline]
    fn ascend(&mut self, heap: &Heap, is_empty: bool, newline: Option<Str>, closer: u8) {
        self.depth -= 1;
        if !is_empty && newline.is_some() {
            self.line_break(heap, newline);
        }
        self.out.push(heap, closer);
    }

    fn array(&mut self, vm: &mut Vm, array: Array) -> Result<()> {
        self.descend(vm)?;
        self.out.push(vm, b'[');
        for (index, element) in array.iter().enumerate() {
            if index > 0 {
                self.out.push(vm, b',');
            }
            self.line_break(vm, self.array_break);
            self.value(vm, element)?;
        }
        self.ascend(vm, array.is_empty(), self.array_break, b']');
        Ok(())
    }

    fn object(&mut self, vm: &mut Vm, hash: Hash) -> Result<()> {
        if self.refuses_duplicate_keys {
            vm.call(vm.core_class(sym!("JSON")), sym!("__check_keys"), &[hash.value()])?;
        }
        self.descend(vm)?;
        self.out.push(vm, b'{');
        for (index, (key, value)) in hash.iter().enumerate() {
            if index > 0 {
                self.out.push(vm, b',');
            }
            self.line_break(vm, self.object_break);
            if let Some(symbol) = key.cast() {
                self.symbol(vm, symbol)?;
            } else {
                // An instance of a subclass may have its own `to_s` and `to_json`.
                let text = match key.cast() {
                    Some(_) if key.class_id() != ClassId::STRING => {
                        let text = vm.call(key, sym!("to_s"), &[])?;
                        vm.convert(text)?
                    }
                    text => text.map_or_else(|| vm.to_s(key), Ok)?,
                };
                self.value(vm, Str::value(text))?;
            }
            self.write(vm, self.space_before);
            self.out.push(vm, b':');
            self.write(vm, self.space);
            self.value(vm, value)?;
        }
        self.ascend(vm, hash.is_empty(), self.object_break, b'}');
        Ok(())
    }

    /// Writes a value by its built-in type, whatever its class.
    #[inline(always)]
    fn native(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        match value.unpack() {
            Unpacked::Nil => self.out.extend(vm, b"null"),
            Unpacked::Bool(true) => self.out.extend(vm, b"true"),
            Unpacked::Bool(false) => self.out.extend(vm, b"false"),
            Unpacked::Fixnum(number) => self.out.extend(vm, numeric::fixnum_text(&mut [0; 65], number, 10)),
            Unpacked::Bignum(number) => self.out.extend(vm, number.to_ibig().to_string().as_bytes()),
            Unpacked::Float(number) => self.float(vm, value, number)?,
            Unpacked::String(text) => self.string(vm, text)?,
            Unpacked::Symbol(symbol) => self.symbol(vm, symbol)?,
            Unpacked::Array(array) => self.array(vm, array)?,
            Unpacked::Hash(hash) => self.object(vm, hash)?,
            _ => self.foreign(vm, value)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        let is_plain = value.is_immediate()
            || matches!(
                value.class_id(),
                ClassId::STRING | ClassId::ARRAY | ClassId::HASH | ClassId::INTEGER | ClassId::FLOAT
            );
        if is_plain { self.native(vm, value) } else { self.foreign(vm, value) }
    }

    fn foreign(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        if self.is_strict && !vm.is_a(value, vm.core_class(sym!("JSON::Fragment"))) {
            return self.substitute(vm, value, &vm.class_name(value));
        }
        let state = match self.state {
            Some(state) => state,
            None => vm.call(vm.core_class(STATE_CLASS), sym!("new"), &[])?,
        };
        self.state = Some(state);
        let outer_depth = vm.ivar(state, sym!("depth"));
        vm.set_ivar(state, sym!("depth"), Value::fixnum(self.depth as i64));
        let json = vm.try_call(value, sym!("to_json"), &[state]);
        vm.set_ivar(state, sym!("depth"), outer_depth);
        match json? {
            Some(json) => {
                let json = json.cast().ok_or_else(|| vm.wrong_type(json, "String"))?;
                self.write(vm, Some(json));
                Ok(())
            }
            None => vm.to_s(value).and_then(|text| self.string(vm, text)),
        }
    }

    /// Writes what the `as_json` of a strict generator makes of a value that JSON does not have.
    #[cold]
    fn substitute(&mut self, vm: &mut Vm, value: Value, text: &str) -> Result<()> {
        let as_json = self.state.and_then(|state| vm.ivar(state, sym!("as_json"))?.cast()).filter(|_| self.is_strict);
        match as_json.map(|as_json| vm.call_block(as_json, &[value, Value::FALSE])).transpose()? {
            Some(other) if other != value => vm.check_stack().and_then(|()| self.value(vm, other)),
            _ => refuse(value, format!("{text} not allowed in JSON")),
        }
    }
}

/// With `natively`, an instance of a subclass is not asked for its `to_json`: this is that method.
#[primitive]
fn json_generate(vm: &mut Vm, value: Value, state: Value, natively: bool) -> Result<Str> {
    let mut generator = Generator::new(vm, state.non_nil());
    if natively { generator.native(vm, value) } else { generator.value(vm, value) }?;
    Ok(generator.out)
}
