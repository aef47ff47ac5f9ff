//! `String#encode`, and the options that it shares with `Encoding::Converter`.

use super::conversion::{Conversion, Fault, decorators, flag, not_found};
use super::step::{self, Decorator};
use crate::builtins::prelude::*;
use crate::builtins::string;

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub flags: i64,
    pub replacement: Option<Str>,
    fallback: Option<Value>,
}

impl Options {
    pub fn from_flags(flags: i64) -> Self {
        Self { flags, ..Self::default() }
    }

    pub fn read(vm: &mut Vm, keywords: &Keywords) -> Result<Self> {
        let option = |heap: &Heap, name| keywords.get(heap, name).and_then(Value::non_nil);
        let choice = |heap: &Heap, name, choices: &[(Symbol, i64)], complaint: &str, names_it: bool| {
            let Some(given) = option(heap, name) else { return Ok(0) };
            choices.iter().find(|choice| choice.0.value() == given).map(|choice| choice.1).ok_or_else(|| {
                let name = given.cast().filter(|_| names_it).map(|name| format!(": {}", heap.symbols.text(name)));
                Error::argument(format!("{complaint}{}", name.unwrap_or_default()))
            })
        };
        let escapes = [
            (sym!("text"), Decorator::XmlText.flag() | flag::UNDEF_HEX_CHARREF),
            (sym!("attr"), Decorator::XmlContent.flag() | Decorator::XmlQuote.flag() | flag::UNDEF_HEX_CHARREF),
        ];
        let newlines = [
            (sym!("universal"), sym!("universal_newline"), Decorator::Universal.flag()),
            (sym!("crlf"), sym!("crlf_newline"), Decorator::Crlf.flag()),
            (sym!("cr"), sym!("cr_newline"), Decorator::Cr.flag()),
            (sym!("lf"), sym!("lf_newline"), Decorator::Lf.flag()),
        ];
        let replace = sym!("replace");
        let mut flags = choice(
            vm,
            sym!("invalid"),
            &[(replace, flag::INVALID_REPLACE)],
            "unknown value for invalid byte sequence",
            false,
        )? | choice(
            vm,
            sym!("undef"),
            &[(replace, flag::UNDEF_REPLACE)],
            "unknown value for undefined character",
            false,
        )? | choice(vm, sym!("xml"), &escapes, "unexpected value for xml option", true)?;
        flags |= match choice(
            vm,
            sym!("newline"),
            &newlines.map(|entry| (entry.0, entry.2)),
            "unexpected value for newline option",
            true,
        )? {
            0 => newlines
                .iter()
                .filter(|entry| option(vm, entry.1).is_some_and(Value::is_truthy))
                .map(|entry| entry.2)
                .sum(),
            newline => newline,
        };
        let replacement = option(vm, replace).map(|text| vm.convert(text)).transpose()?;
        replacement.map_or(Ok(()), |text| check_replacement(vm, text))?;
        if replacement.is_some() && flags & flag::INVALID_REPLACE == 0 {
            flags |= flag::UNDEF_REPLACE;
        }
        Ok(Self { flags, replacement, fallback: option(vm, sym!("fallback")) })
    }

    /// Two empty names, or `None`s, make a conversion that only decorates.
    pub fn open(&self, heap: &Heap, from: &Named, to: &Named) -> Result<Conversion> {
        let steps = match (from.encoding, to.encoding) {
            (Some(from), Some(to)) => step::path(from, to),
            _ => (from.name.is_empty() && to.name.is_empty()).then(Vec::new),
        };
        let conversion = steps.and_then(|steps| Conversion::new(steps, self.flags)).and_then(|mut conversion| {
            if let Some(text) = self.replacement {
                conversion.replacement = conversion.prepare(text.bytes(heap), text.encoding())?;
            }
            Some(conversion)
        });
        conversion.ok_or_else(|| not_found(&from.name, &to.name, self.flags))
    }
}

pub(super) fn check_replacement(heap: &Heap, text: Str) -> Result<()> {
    if text.is_valid(heap) {
        return Ok(());
    }
    let dumped = string::dump(heap, text).text(heap);
    Err(Error::argument(format!("replacement string is broken: {dumped} as {}", text.encoding().name())))
}

/// An argument that names an encoding, which need not exist.
#[derive(Default)]
pub(super) struct Named {
    pub encoding: Option<Encoding>,
    pub name: std::borrow::Cow<'static, str>,
}

impl From<Encoding> for Named {
    fn from(encoding: Encoding) -> Self {
        Self { encoding: Some(encoding), name: encoding.name().into() }
    }
}

impl FromValue for Named {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if let Some(encoding) = super::from_object(value) {
            return Ok(encoding.into());
        }
        let name: Str = vm.convert(value)?;
        Ok(super::find(vm, name.bytes(vm))
            .map_or_else(|| Self { encoding: None, name: name.text(vm).into_owned().into() }, Self::from))
    }
}

/// A new String with the same characters in another encoding.
pub fn transcode(vm: &mut Vm, string: Str, to: Encoding) -> Result<Str> {
    convert(vm, string, string.encoding().into(), to.into(), Options::default())
}

fn convert(vm: &mut Vm, mut source: Str, mut from: Named, mut to: Named, options: Options) -> Result<Str> {
    let (encodings, result_encoding) = (from.encoding.zip(to.encoding), to.encoding.unwrap_or(source.encoding()));
    if decorators(options.flags).next().is_none() {
        let copy = source.copy(vm);
        match encodings {
            Some((from, to)) if from == to => {
                copy.set_encoding(to);
                let scrubs = options.flags & flag::INVALID_MASK != 0;
                return if scrubs { string::scrub_with(vm, copy, options.replacement, None) } else { Ok(copy) };
            }
            Some((from, to)) if from.is_ascii_compatible() && to.is_ascii_compatible() && source.is_ascii(vm) => {
                copy.set_encoding(to);
                return Ok(copy);
            }
            None if from.name.eq_ignore_ascii_case(&to.name) => return Ok(copy),
            _ => {}
        }
    } else if encodings.is_some_and(|(from, to)| !from.is_ascii_compatible() && !to.is_ascii_compatible()) {
        source = convert(vm, source, from, Encoding::UTF_8.into(), Options::default())?;
        from = Encoding::UTF_8.into();
    } else if from.name.eq_ignore_ascii_case(&to.name) {
        (from, to) = Default::default();
    }
    let mut conversion = options.open(vm, &from, &to)?;
    let source = if options.fallback.is_some() { source.copy(vm) } else { source };
    let (mut out, mut at) = (Vec::with_capacity(source.len() + 16), 0);
    loop {
        let mut input = &source.bytes(vm)[at..];
        let result = conversion.convert(&mut input, &mut out, None, true).and_then(|()| conversion.finish(&mut out));
        at = source.len() - input.len();
        let Err(failure) = result else { break };
        let answer = match options.fallback {
            Some(fallback) if failure.fault == Fault::Undefined => {
                let char = vm.string(&failure.bytes, failure.from).value();
                vm.try_call(fallback, sym!("[]"), &[char])?.and_then(Value::non_nil)
            }
            _ => None,
        };
        let text: Str = vm.convert(answer.ok_or_else(|| conversion.error(vm, &failure))?)?;
        conversion
            .insert(text.bytes(vm), text.encoding(), &mut out)
            .ok_or_else(|| Error::argument("too big fallback string"))?;
    }
    string::check_length(vm, out.len())?;
    Ok(vm.string(&out, result_encoding))
}

#[method(String, "encode")]
fn encode(vm: &mut Vm, this: Str, Opt(to): Opt<Named>, Opt(from): Opt<Named>, keywords: Keywords) -> Result<Str> {
    let mut options = if keywords.0.is_some() { Options::read(vm, &keywords)? } else { Options::default() };
    let to = to.unwrap_or_else(|| {
        let to = super::defaults(vm).1.unwrap_or(this.encoding());
        if to != this.encoding() {
            options.flags |= flag::INVALID_REPLACE | flag::UNDEF_REPLACE;
        }
        to.into()
    });
    let result = convert(vm, this, from.unwrap_or_else(|| this.encoding().into()), to, options)?;
    result.cell().set_class_id(vm.class_of(this).id);
    Ok(result)
}

#[method(String, "encode!")]
fn encode_in_place(vm: &mut Vm, this: Str, to: Opt<Named>, from: Opt<Named>, keywords: Keywords) -> Result<Str> {
    string::check_writable(vm, this)?;
    let result = encode(vm, this, to, from, keywords)?;
    this.take_from(vm, result);
    Ok(this)
}
