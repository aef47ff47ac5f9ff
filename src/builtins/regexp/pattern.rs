//! A Regexp: its source, options and encoding, and how it comes by a compiled pattern.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use super::describe::{self, Style};
use super::search::Shared;
use crate::builtins::encoding;
use crate::builtins::prelude::*;
use crate::object::encoding::Form;
use crate::regexp::{self as engine, Charset, Notes, Options, Regex};

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub struct Flags: u8 {
        const IGNORECASE = 1;
        const EXTENDED = 2;
        const MULTILINE = 4;
        const FIXEDENCODING = 16;
        const NOENCODING = 32;
    }
}

impl Flags {
    /// In the order in which they print.
    pub const LETTERS: [(u8, Flags); 3] =
        [(b'm', Flags::MULTILINE), (b'i', Flags::IGNORECASE), (b'x', Flags::EXTENDED)];

    pub fn from_letter(letter: u8) -> Option<Flags> {
        Flags::LETTERS.iter().find(|known| known.0 == letter).map(|known| known.1)
    }

    pub fn options(self) -> Options {
        Options {
            ignore_case: self.contains(Flags::IGNORECASE),
            extended: self.contains(Flags::EXTENDED),
            multiline: self.contains(Flags::MULTILINE),
        }
    }
}

pub struct Compiled {
    pub regex: Regex,
    notes: Notes,
}

/// Recently compiled patterns, so that a Regexp built in a loop is parsed once.
#[derive(Default)]
pub struct Cache {
    known: RefCell<BySource>,
    /// About how many bytes they take.
    weight: std::cell::Cell<usize>,
}

type BySource = foldhash::HashMap<Box<[u8]>, (Options, Rc<Compiled>)>;

impl Cache {
    const MOST_WEIGHT: usize = 3 << 20;

    fn compile(
        &self,
        heap: &Heap,
        source: &[u8],
        options: Options,
        charset: Charset,
    ) -> std::result::Result<Rc<Compiled>, engine::Error> {
        let mut known = self.known.borrow_mut();
        if let Some((_, compiled)) =
            known.get(source).filter(|hit| hit.0 == options && hit.1.regex.charset() == charset)
        {
            return Ok(compiled.clone());
        }
        let (regex, notes) = Regex::new(source, options, charset)?;
        // Its tree and its program take about this much, for as long as a dead Regexp waits to be collected.
        let weight = 4096 + 256 * source.len();
        heap.charge_external(weight);
        let compiled = Rc::new(Compiled { regex, notes });
        if self.weight.get() > Cache::MOST_WEIGHT {
            known.clear();
            self.weight.set(0);
        }
        // One huge pattern must not push out its few companions on every turn of a loop.
        self.weight.update(|total| total + weight.min(Cache::MOST_WEIGHT / 16));
        known.insert(source.into(), (options, compiled.clone()));
        Ok(compiled)
    }
}

/// Empty until `initialize`.
#[derive(Default)]
pub struct Regexp(OnceCell<Pattern>);

#[derive(Clone)]
pub struct Pattern {
    /// Frozen, and in the Regexp's encoding.
    pub source: Str,
    /// The source, or its UTF-8 form if its encoding does not extend ASCII.
    pub readable: Str,
    pub flags: Flags,
    pub compiled: Rc<Compiled>,
    /// A UTF-8 subject needs no check, warning or other program.
    pub takes_utf8: bool,
    /// Compiled for the last subject that was in another charset.
    other: RefCell<Option<Rc<Compiled>>>,
    /// One for each of the engine's names.
    pub names: Box<[Symbol]>,
    pub timeout: Cell<Option<Duration>>,
    pub shared: Rc<Shared>,
}

impl Managed for Regexp {
    const NAME: &'static str = "Regexp";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        if let Some(pattern) = self.0.get() {
            tracer.visit(&(pattern.source, pattern.readable));
        }
    }
}

impl Regexp {
    #[inline]
    pub fn get(&self) -> Result<&Pattern> {
        self.0.get().ok_or_else(|| Error::type_error("uninitialized Regexp"))
    }

    pub fn compile(vm: &mut Vm, source: Str, flags: Flags) -> Result<Gc<Regexp>> {
        let pattern = Pattern::new(vm, source, flags)?;
        Ok(Gc::new(vm, pattern.shared.regexp_class.get(), Regexp(pattern.into())))
    }
}

/// How the engine reads text in `encoding`. For UTF-16 and UTF-32 that is after conversion.
pub fn charset_of(encoding: Encoding) -> Option<Charset> {
    let mapped = || encoding_rs::Encoding::for_label(encoding.name().as_bytes());
    Some(match encoding.form() {
        Form::Utf8 | Form::Utf16(_) | Form::Utf32(_) => Charset::Utf8,
        Form::Ascii => Charset::Binary,
        Form::SingleByte => mapped().map_or(Charset::Binary, Charset::SingleByte),
        Form::EucJp => Charset::EucJp,
        Form::ShiftJis => Charset::ShiftJis,
        Form::Big5 => Charset::DoubleByte(encoding_rs::BIG5),
        Form::Gbk | Form::EucPair | Form::Cp949 => Charset::DoubleByte(mapped().unwrap_or(encoding_rs::EUC_KR)),
        Form::Dummy | Form::Cesu8 | Form::EucTw | Form::Gb18030 | Form::EmacsMule => return None,
    })
}

pub fn unsupported(encoding: Encoding) -> Error {
    Error::not_implemented(format!("Regexp does not support text in {}", encoding.name()))
}

pub fn to_utf8(vm: &mut Vm, string: Str) -> Result<Str> {
    let utf8 = encoding::value(vm, Encoding::UTF_8);
    let converted = vm.call(string, sym!("encode"), &[utf8])?;
    vm.convert(converted)
}

fn regexp_error(message: impl Into<String>) -> Error {
    Error::new(sym!("RegexpError"), message)
}

const NOT_BINARY: &str = "/.../n has a non escaped non ASCII character in non ASCII-8BIT script";

impl Pattern {
    fn new(vm: &mut Vm, source: Str, mut flags: Flags) -> Result<Pattern> {
        let shared = Shared::of(vm);
        let source = source.copy(vm);
        let refuse = |heap: &Heap, reason: &str| {
            let shown = describe::literal(heap, source, flags - Flags::NOENCODING, Style::Message);
            regexp_error(format!("{reason}: {}", String::from_utf8_lossy(&shown)))
        };
        let is_ascii = source.is_ascii(vm);
        let mut encoding = source.encoding();
        if encoding.is_dummy() {
            return Err(refuse(vm, "can't make regexp with dummy encoding"));
        } else if flags.contains(Flags::NOENCODING) {
            if !is_ascii && encoding != Encoding::BINARY {
                return Err(refuse(vm, NOT_BINARY));
            }
            encoding = Encoding::BINARY;
        } else if !source.is_valid(vm) {
            return Err(refuse(vm, "invalid multibyte character"));
        }
        let readable = if encoding.is_ascii_compatible() { source } else { to_utf8(vm, source)? };
        let charset =
            charset_of(encoding).or(is_ascii.then_some(Charset::Binary)).ok_or_else(|| unsupported(encoding))?;

        let compile = |charset| shared.cache.compile(vm, readable.bytes(vm), flags.options(), charset);
        let compiled = match compile(charset) {
            Err(engine::Error::NeedsUtf8) if flags.intersects(Flags::FIXEDENCODING | Flags::NOENCODING) => {
                return Err(refuse(vm, "incompatible character encoding"));
            }
            Err(engine::Error::NeedsUtf8) if is_ascii => {
                encoding = Encoding::UTF_8;
                compile(Charset::Utf8)
            }
            outcome => outcome,
        };
        let compiled = compiled.map_err(|error| refuse(vm, &error.to_string()))?;
        let notes = &compiled.notes;
        for warning in &notes.warnings {
            let message = format!("{}: /{}/", warning.message, readable.text(vm));
            if warning.verbose_only { vm.warn_verbose(&message)? } else { vm.warn(&message)? }
        }
        if !is_ascii || notes.unicode_escape || notes.property || (notes.byte_escape && encoding != Encoding::US_ASCII)
        {
            flags |= Flags::FIXEDENCODING;
        }
        source.set_encoding(if flags.contains(Flags::FIXEDENCODING) { encoding } else { Encoding::US_ASCII });
        source.value().set_frozen();
        let names = compiled.regex.names().iter().map(|name| vm.symbols.intern_bytes(&name.name, readable.encoding()));
        let names = names.collect();
        vm.charge_external(64 * source.len());
        let takes_utf8 = encoding == Encoding::UTF_8;
        Ok(Pattern {
            source,
            readable,
            flags,
            compiled,
            takes_utf8,
            other: RefCell::default(),
            names,
            timeout: Cell::new(None),
            shared,
        })
    }

    /// This pattern, for subjects in a charset that is not its own.
    pub fn compiled_for(&self, heap: &Heap, charset: Charset) -> Result<Rc<Compiled>> {
        let mut other = self.other.borrow_mut();
        if let Some(compiled) = other.as_ref().filter(|compiled| compiled.regex.charset() == charset) {
            return Ok(compiled.clone());
        }
        let compiled = self.shared.cache.compile(heap, self.readable.bytes(heap), self.flags.options(), charset);
        let compiled = compiled.map_err(|error| regexp_error(format!("{error}: /{}/", self.readable.text(heap))))?;
        Ok(other.insert(compiled).clone())
    }

    /// Of the groups called `name`, a Symbol or String, the last that took part in a match, or else the last.
    #[inline]
    pub fn named_group(&self, heap: &Heap, name: Value, took_part: impl Fn(usize) -> bool) -> Result<usize> {
        let names = self.compiled.regex.names();
        let found = match name.cast::<Str>() {
            Some(name) => names.iter().position(|known| *known.name == *name.bytes(heap)),
            None => self.names.iter().position(|known| known.value() == name),
        };
        let groups = &names[found.ok_or_else(|| undefined_group(heap, name))?].groups;
        let mut groups = groups.iter().rev().map(|&group| group as usize);
        let last = groups.clone().next().unwrap_or(0);
        Ok(groups.find(|&group| took_part(group)).unwrap_or(last))
    }

    pub fn equals(&self, heap: &Heap, other: &Pattern) -> bool {
        self.flags - Flags::NOENCODING == other.flags - Flags::NOENCODING
            && self.source.encoding() == other.source.encoding()
            && self.source.bytes(heap) == other.source.bytes(heap)
    }

    pub fn hash(&self, heap: &Heap) -> u64 {
        std::hash::BuildHasher::hash_one(&heap.hasher, (self.source.bytes(heap), self.flags - Flags::NOENCODING))
    }
}

#[cold]
pub fn undefined_group(heap: &Heap, name: Value) -> Error {
    let name = name.cast().or_else(|| name.cast().map(|name| heap.symbol_string(name)));
    Error::index(format!("undefined group name reference: {}", name.map(|name| name.text(heap)).unwrap_or_default()))
}

#[initializer(Regexp)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    for (name, flag) in Flags::all().iter_names() {
        vm.define_constant(class, vm.symbols.intern(name), Value::fixnum(flag.bits().into()));
    }
    Ok(())
}

#[allocator(Regexp)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    Ok(Gc::new(heap, class, Regexp::default()).value())
}

#[primitive]
fn regexp_literal(vm: &mut Vm, source: Str, flags: i64) -> Result<Gc<Regexp>> {
    let source =
        if source.encoding() == Encoding::US_ASCII { vm.string(source.bytes(vm), Encoding::BINARY) } else { source };
    let regexp = Regexp::compile(vm, source, Flags::from_bits_truncate(flags as u8)).map_err(|mut error| {
        let exception = vm.is_error(&mut error, sym!("RegexpError")).then(|| vm.exception_of(&mut error)).flatten();
        match exception.and_then(|exception| vm.ivar(exception, sym!("message"))?.cast::<Str>()) {
            Some(message) => Error::new(sym!("SyntaxError"), message.text(vm)),
            None => error,
        }
    })?;
    regexp.value().set_frozen();
    Ok(regexp)
}

#[primitive]
fn regexp_interpolate(vm: &mut Vm, flags: i64, Rest(parts): Rest) -> Result<Gc<Regexp>> {
    let flags = Flags::from_bits_truncate(flags as u8);
    let source = vm.string_with_capacity(32, Encoding::US_ASCII);
    let mut fixed = None;
    for &part in parts {
        let part = vm.to_s(part)?;
        let encoding = part.encoding();
        if !part.is_ascii(vm) {
            if flags.contains(Flags::NOENCODING) && encoding != Encoding::BINARY {
                return Err(regexp_error(NOT_BINARY));
            } else if !part.is_valid(vm) {
                return Err(regexp_error("invalid multibyte character"));
            } else if let Some(earlier) = fixed.replace(encoding).filter(|&earlier| earlier != encoding) {
                let (first, second) = (earlier.name(), encoding.name());
                return Err(regexp_error(format!("encoding mismatch in dynamic regexp : {first} and {second}")));
            }
        }
        if source.encoding() == Encoding::US_ASCII {
            source.set_encoding(encoding);
        }
        source.extend(vm, part.bytes(vm));
    }
    source.set_encoding(fixed.unwrap_or(source.encoding()));
    let regexp = Regexp::compile(vm, source, flags)?;
    regexp.value().set_frozen();
    Ok(regexp)
}

/// What `Regexp.new` makes of its arguments.
fn pattern_from(vm: &mut Vm, source: Value, options: Option<Value>) -> Result<Pattern> {
    if let Some(original) = source.cast::<Gc<Regexp>>() {
        if options.is_some_and(|options| !options.is_nil()) {
            vm.warn("flags ignored")?;
        }
        return Ok(original.get()?.clone());
    }
    let options = options.unwrap_or_default();
    let flags = if let Some(bits) = options.as_fixnum() {
        Flags::from_bits_truncate(bits as u8)
    } else if let Some(letters) = vm.try_to_str(options)? {
        let flags: Option<Flags> = letters.bytes(vm).iter().map(|&letter| Flags::from_letter(letter)).collect();
        flags.ok_or_else(|| Error::argument(format!("unknown regexp option: {}", letters.text(vm))))?
    } else if options.is_truthy() {
        if options != Value::TRUE {
            let shown = vm.inspect_text(options)?;
            vm.warn_verbose(format!("expected true or false as ignorecase: {shown}"))?;
        }
        Flags::IGNORECASE
    } else {
        Flags::empty()
    };
    let source = vm.convert(source)?;
    Pattern::new(vm, source, flags)
}

fn timeout_from(vm: &mut Vm, seconds: Value) -> Result<Option<Duration>> {
    const LONGEST: Duration = Duration::from_nanos(u64::MAX);
    match vm.convert::<Option<f64>>(seconds)? {
        Some(number) if number <= 0.0 => {
            Err(Error::argument(format!("invalid timeout: {}", vm.to_s(seconds)?.text(vm))))
        }
        number => {
            Ok(number.map(|number| Duration::try_from_secs_f64(number).map_or(LONGEST, |time| time.min(LONGEST))))
        }
    }
}

fn install(heap: &Heap, this: Gc<Regexp>, pattern: Pattern) -> Result<Gc<Regexp>> {
    heap.check_frozen(this)?;
    this.0.set(pattern).map_err(|_| Error::type_error("already initialized regexp"))?;
    this.write_barrier(heap);
    Ok(this)
}

#[method(Regexp, "initialize", private)]
fn initialize(
    vm: &mut Vm,
    this: Gc<Regexp>,
    source: Value,
    Opt(options): Opt<Value>,
    keywords: Keywords,
) -> Result<Gc<Regexp>> {
    let [timeout] = keywords.only(vm, [sym!("timeout")])?;
    let timeout = timeout_from(vm, timeout.unwrap_or_default())?;
    let pattern = pattern_from(vm, source, options)?;
    pattern.timeout.set(timeout);
    install(vm, this, pattern)
}

#[method(Regexp, "initialize_copy", private)]
fn initialize_copy(heap: &Heap, this: Gc<Regexp>, original: Gc<Regexp>) -> Result<Gc<Regexp>> {
    if this == original { Ok(this) } else { install(heap, this, original.get()?.clone()) }
}

#[method(Regexp, "linear_time?", singleton)]
fn is_linear_time(vm: &mut Vm, _: Value, source: Value, Opt(options): Opt<Value>, keywords: Keywords) -> Result<bool> {
    keywords.only(vm, [sym!("timeout")])?;
    Ok(pattern_from(vm, source, options)?.compiled.regex.is_linear())
}

#[method(Regexp, "timeout", singleton)]
fn default_timeout(heap: &Heap, _: Value) -> Option<f64> {
    Shared::of(heap).timeout.get().map(|timeout| timeout.as_secs_f64())
}

#[method(Regexp, "timeout=", singleton)]
fn set_default_timeout(vm: &mut Vm, _: Value, seconds: Value) -> Result<Value> {
    Shared::of(vm).timeout.set(timeout_from(vm, seconds)?);
    Ok(seconds)
}

#[method(Regexp, "timeout")]
fn timeout(this: Gc<Regexp>) -> Result<Option<f64>> {
    Ok(this.get()?.timeout.get().map(|timeout| timeout.as_secs_f64()))
}

#[method(Regexp, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, object: Value) -> Result<Option<Gc<Regexp>>> {
    vm.try_convert(object, sym!("to_regexp"), "Regexp")
}

#[method(Regexp, "source")]
fn source(heap: &Heap, this: Gc<Regexp>) -> Result<Str> {
    Ok(this.get()?.source.copy(heap))
}

#[method(Regexp, "options")]
fn options(this: Gc<Regexp>) -> Result<u8> {
    Ok(this.get()?.flags.bits())
}

#[method(Regexp, "casefold?")]
fn is_casefold(this: Gc<Regexp>) -> Result<bool> {
    Ok(this.get()?.flags.contains(Flags::IGNORECASE))
}

#[method(Regexp, "fixed_encoding?")]
fn has_fixed_encoding(this: Gc<Regexp>) -> bool {
    this.0.get().is_some_and(|pattern| pattern.flags.contains(Flags::FIXEDENCODING))
}

#[method(Regexp, "encoding")]
fn regexp_encoding(heap: &Heap, this: Gc<Regexp>) -> Value {
    encoding::value(heap, this.0.get().map_or(Encoding::BINARY, |pattern| pattern.source.encoding()))
}

#[method(Regexp, "==" | "eql?")]
fn equals(heap: &Heap, this: Gc<Regexp>, other: Value) -> Result<bool> {
    match other.cast::<Gc<Regexp>>() {
        Some(other) => Ok(this == other || this.get()?.equals(heap, other.get()?)),
        None => Ok(false),
    }
}

#[method(Regexp, "hash")]
fn hash(heap: &Heap, this: Gc<Regexp>) -> Result<Value> {
    Ok(Value::from_hash(this.get()?.hash(heap)))
}

#[method(Regexp, "names")]
pub fn names(heap: &Heap, this: Gc<Regexp>) -> Result<Array> {
    let pattern = this.get()?;
    let names = pattern.compiled.regex.names().iter();
    Ok(heap.array_from(names.map(|name| heap.string(&name.name, pattern.readable.encoding()))))
}

#[method(Regexp, "named_captures")]
fn named_captures(vm: &mut Vm, this: Gc<Regexp>) -> Result<Hash> {
    let captures = vm.hash();
    for (key, name) in names(vm, this)?.iter().zip(this.get()?.compiled.regex.names()) {
        let groups = vm.array_from(name.groups.iter().map(|&group| Value::fixnum(group.into())));
        vm.hash_set(captures, key, groups.value())?;
    }
    Ok(captures)
}
