//! `Encoding::Converter`: a conversion that is fed piece by piece.

use super::conversion::{Conversion, Failure, Fault, flag, step_name};
use super::encode::{Named, Options, check_replacement};
use super::step::{self, Decorator, Step};
use crate::builtins::prelude::*;
use crate::builtins::string;
use std::cell::{RefCell, RefMut};

struct Stream {
    conversion: Conversion,
    /// Taken from the caller, and not yet converted.
    held_input: Vec<u8>,
    /// Converted, and not yet handed over.
    held_output: Vec<u8>,
    /// To report once the output before it has been handed over.
    held_failure: Option<Failure>,
    is_finished: bool,
    result: Symbol,
    failure: Option<Failure>,
}

struct Converter(RefCell<Option<Stream>>);

impl Managed for Converter {
    const NAME: &'static str = "econv";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

impl Converter {
    fn stream(&self) -> Result<RefMut<'_, Stream>> {
        RefMut::filter_map(self.0.borrow_mut(), Option::as_mut)
            .map_err(|_| Error::type_error("uninitialized encoding converter"))
    }
}

impl Stream {
    /// Answers how many bytes of `source` it took, and leaves the output in `held_output`.
    fn convert(&mut self, source: &[u8], limit: Option<usize>, is_last: bool) -> usize {
        if self.is_finished || self.held_failure.is_some() {
            return 0;
        }
        let joined = [&self.held_input, source].concat();
        let mut input = &joined[..];
        let mut result = self.conversion.convert(&mut input, &mut self.held_output, limit, is_last);
        let is_full = limit.is_some_and(|limit| self.held_output.len() > limit);
        if result.is_ok() && is_last && !is_full {
            self.is_finished = true;
            result = self.conversion.finish(&mut self.held_output);
        }
        let read = match &result {
            Err(failure) => failure.seen.len().min(input.len()),
            Ok(()) if is_full => 0,
            Ok(()) => input.len(),
        };
        let left = (input.len() - read).min(source.len());
        self.held_input = input[..input.len() - left].into();
        self.held_failure = result.err();
        source.len() - left
    }

    fn settle(&mut self) -> Symbol {
        self.failure = self.held_failure.take_if(|_| self.held_output.is_empty());
        self.result = match self.failure.as_ref().map(|failure| failure.fault) {
            Some(Fault::Invalid) => sym!("invalid_byte_sequence"),
            Some(Fault::Incomplete) => sym!("incomplete_input"),
            Some(Fault::Undefined) => sym!("undefined_conversion"),
            None if !self.held_output.is_empty() => sym!("destination_buffer_full"),
            None if self.is_finished => sym!("finished"),
            None => sym!("source_buffer_empty"),
        };
        self.result
    }
}

#[initializer(Encoding::Converter)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    for (name, value) in [
        (sym!("INVALID_MASK"), flag::INVALID_MASK),
        (sym!("INVALID_REPLACE"), flag::INVALID_REPLACE),
        (sym!("UNDEF_MASK"), flag::UNDEF_MASK),
        (sym!("UNDEF_REPLACE"), flag::UNDEF_REPLACE),
        (sym!("UNDEF_HEX_CHARREF"), flag::UNDEF_HEX_CHARREF),
        (sym!("PARTIAL_INPUT"), flag::PARTIAL_INPUT),
        (sym!("AFTER_OUTPUT"), flag::AFTER_OUTPUT),
        (sym!("UNIVERSAL_NEWLINE_DECORATOR"), Decorator::Universal.flag()),
        (sym!("LF_NEWLINE_DECORATOR"), Decorator::Lf.flag()),
        (sym!("CRLF_NEWLINE_DECORATOR"), Decorator::Crlf.flag()),
        (sym!("CR_NEWLINE_DECORATOR"), Decorator::Cr.flag()),
        (sym!("XML_TEXT_DECORATOR"), Decorator::XmlText.flag()),
        (sym!("XML_ATTR_CONTENT_DECORATOR"), Decorator::XmlContent.flag()),
        (sym!("XML_ATTR_QUOTE_DECORATOR"), Decorator::XmlQuote.flag()),
    ] {
        vm.define_constant(class, name, Value::fixnum(value));
    }
    Ok(())
}

#[allocator(Encoding::Converter)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Converter(RefCell::new(None))).value())
}

/// The steps that an Array like that of `convpath` lists.
fn read_path(vm: &mut Vm, path: Array) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for element in path.iter() {
        if let Some(pair) = vm.try_to_ary(element)? {
            if pair.len() != 2 {
                return Err(Error::argument("not a 2-element array"));
            }
            let (from, to): (Named, Named) = (vm.convert(pair.at(0))?, vm.convert(pair.at(1))?);
            let found = from.encoding.zip(to.encoding).and_then(|(from, to)| step::path(from, to));
            steps.extend(
                found.ok_or_else(|| {
                    Error::argument(format!("conversion from {} to {} not found", from.name, to.name))
                })?,
            );
        } else {
            let name = vm.convert::<Str>(element)?.text(vm);
            let found = Decorator::ALL.into_iter().find(|entry| entry.2 == name);
            steps.push(Step::decorating(found.ok_or_else(|| Error::argument(format!("decoration failed: {name}")))?.0));
        }
    }
    Ok(steps)
}

#[method(Encoding::Converter, "initialize", private)]
fn initialize(
    vm: &mut Vm,
    this: Gc<Converter>,
    from: Value,
    Opt(to): Opt<Value>,
    Opt(flags): Opt<Value>,
    keywords: Keywords,
) -> Result<()> {
    let conversion = match to {
        None => {
            let path = vm.try_to_ary(from)?.ok_or_else(|| Error::arity(1, 2, Some(3)))?;
            Conversion::new(read_path(vm, path)?, 0)
        }
        Some(to) => {
            let options = match flags.and_then(Value::non_nil) {
                Some(flags) => Options::from_flags(vm.convert(flags)?),
                None => Options::read(vm, &keywords)?,
            };
            let (from, to) = (vm.convert(from)?, vm.convert(to)?);
            Some(options.open(vm, &from, &to)?)
        }
    };
    *this.0.borrow_mut() = conversion.map(|conversion| Stream {
        conversion,
        held_input: Vec::new(),
        held_output: Vec::new(),
        held_failure: None,
        is_finished: false,
        result: sym!("source_buffer_empty"),
        failure: None,
    });
    Ok(())
}

#[method(Encoding::Converter, "asciicompat_encoding", singleton, leaf)]
fn asciicompat_encoding(heap: &Heap, _: Value, named: Named) -> Option<Value> {
    Some(super::value(heap, step::toward_utf8(named.encoding.filter(|encoding| !encoding.is_ascii_compatible())?)?))
}

#[method(Encoding::Converter, "source_encoding", leaf)]
fn source_encoding(heap: &Heap, this: Gc<Converter>) -> Result<Option<Value>> {
    Ok(this.stream()?.conversion.source().map(|encoding| super::value(heap, encoding)))
}

#[method(Encoding::Converter, "destination_encoding", leaf)]
fn destination_encoding(heap: &Heap, this: Gc<Converter>) -> Result<Option<Value>> {
    Ok(this.stream()?.conversion.destination().map(|encoding| super::value(heap, encoding)))
}

#[method(Encoding::Converter, "__flags", leaf)]
fn flags(this: Gc<Converter>) -> Result<i64> {
    Ok(this.stream()?.conversion.flags & (flag::INVALID_MASK | flag::UNDEF_MASK))
}

#[method(Encoding::Converter, "convpath", leaf)]
fn convpath(heap: &Heap, this: Gc<Converter>) -> Result<Array> {
    Ok(heap.array_from(this.stream()?.conversion.steps.iter().map(|step| match step.decorator() {
        Some(decorator) => heap.ascii(decorator.name()).value(),
        None => heap.array(&[super::value(heap, step.from), super::value(heap, step.to)]).value(),
    })))
}

#[method(Encoding::Converter, "replacement", leaf)]
fn replacement(heap: &Heap, this: Gc<Converter>) -> Result<Str> {
    let (text, encoding) = &this.stream()?.conversion.replacement;
    Ok(heap.string(text, *encoding))
}

#[method(Encoding::Converter, "replacement=", leaf)]
fn set_replacement(heap: &Heap, this: Gc<Converter>, text: Str) -> Result<Str> {
    check_replacement(heap, text)?;
    let conversion = &mut this.stream()?.conversion;
    conversion.replacement = conversion
        .prepare(text.bytes(heap), text.encoding())
        .ok_or_else(|| Error::new(sym!("Encoding::UndefinedConversionError"), "replacement character setup failed"))?;
    Ok(text)
}

#[method(Encoding::Converter, "primitive_convert")]
fn primitive_convert(vm: &mut Vm, this: Gc<Converter>, Rest(arguments): Rest, keywords: Keywords) -> Result<Symbol> {
    if !(2..=5).contains(&arguments.len()) {
        return Err(Error::arity(arguments.len(), 2, Some(5)));
    }
    let [source, destination, offset, limit, flags] =
        std::array::from_fn(|at| arguments.get(at).copied().unwrap_or_default());
    let (offset, limit): (Option<i64>, Option<i64>) = (vm.convert(offset)?, vm.convert(limit)?);
    let is_partial = match vm.convert::<Option<i64>>(flags)? {
        Some(flags) => flags & flag::PARTIAL_INPUT != 0,
        None => keywords.get(vm, sym!("partial_input")).is_some_and(Value::is_truthy),
    };
    let (destination, source): (Str, Option<Str>) = (vm.convert(destination)?, vm.convert(source)?);
    string::check_writable(vm, destination)?;
    let offset = offset
        .map_or(Ok(destination.len()), usize::try_from)
        .map_err(|_| Error::argument("negative output_byteoffset"))?;
    if offset > destination.len() {
        return Err(Error::argument("output_byteoffset too big"));
    }
    let limit = limit.map(usize::try_from).transpose().map_err(|_| Error::argument("negative output_bytesize"))?;
    let mut stream = this.stream()?;
    let taken = stream.convert(source.map_or(&[][..], |source| source.bytes(vm)), limit, !is_partial);
    if let Some(source) = source.filter(|source| !source.value().is_frozen()) {
        source.splice(vm, 0..taken, &[]);
    }
    let given = stream.held_output.len().min(limit.unwrap_or(usize::MAX));
    destination.truncate(offset);
    destination.extend(vm, stream.held_output.drain(..given).as_slice());
    destination.set_encoding(stream.conversion.destination().unwrap_or(destination.encoding()));
    Ok(stream.settle())
}

#[method(Encoding::Converter, "primitive_errinfo", leaf)]
fn primitive_errinfo(heap: &Heap, this: Gc<Converter>) -> Result<Array> {
    let stream = this.stream()?;
    let details = stream.failure.as_ref().map_or([Value::NIL; 4], |failure| {
        let (name, binary) =
            (|encoding| heap.ascii(&step_name(encoding)), |bytes| heap.string(bytes, Encoding::BINARY));
        [name(failure.from), name(failure.to), binary(&failure.bytes), binary(&failure.seen)].map(Str::value)
    });
    Ok(heap.array_from([stream.result.value()].into_iter().chain(details)))
}

#[method(Encoding::Converter, "last_error")]
fn last_error(vm: &mut Vm, this: Gc<Converter>) -> Result<Option<Value>> {
    let stream = this.stream()?;
    let error = stream.failure.as_ref().map(|failure| stream.conversion.error(vm, failure));
    drop(stream);
    Ok(error.and_then(|mut error| vm.exception_of(&mut error)))
}

#[method(Encoding::Converter, "insert_output")]
fn insert_output(vm: &mut Vm, this: Gc<Converter>, text: Str) -> Result<()> {
    let inserted = {
        let Stream { conversion, held_output, .. } = &mut *this.stream()?;
        conversion.insert(text.bytes(vm), text.encoding(), held_output).ok_or(conversion.destination())
    };
    // Converting it on its own raises the error that says what is wrong with it.
    inserted.or_else(|to| {
        super::transcode(vm, text, to.unwrap_or(text.encoding())).and(Err(Error::argument("too big string")))
    })
}

#[method(Encoding::Converter, "putback", leaf)]
fn putback(heap: &Heap, this: Gc<Converter>, Opt(most): Opt<Option<i64>>) -> Result<Str> {
    let mut stream = this.stream()?;
    let kept = stream.held_input.len().saturating_sub(most.flatten().map_or(usize::MAX, |most| most.max(0) as usize));
    let encoding = stream.conversion.source().unwrap_or(Encoding::BINARY);
    Ok(heap.string(stream.held_input.drain(kept..).as_slice(), encoding))
}
