//! The Encoding class, the default encodings, and conversion between encodings.

mod codec;
mod conversion;
mod converter;
mod encode;
mod step;

pub use encode::transcode;

use crate::builtins::prelude::*;
use crate::builtins::regexp;
use std::cell::{Cell, OnceCell};

crate::core_source!("encoding.rb");

struct EncodingObject(Encoding);

impl Managed for EncodingObject {
    const NAME: &'static str = "encoding";
    const HAS_BARRIER: bool = true;

    fn trace(&self, _: &mut Tracer) {}
}

struct State {
    charmap: Option<String>,
    objects: OnceCell<Array>,
    locale: Encoding,
    external: Cell<Encoding>,
    internal: Cell<Option<Encoding>>,
}

impl Default for State {
    fn default() -> Self {
        let charmap = locale_charmap();
        let locale = charmap.as_ref().and_then(|name| Encoding::find(name.as_bytes())).unwrap_or(Encoding::US_ASCII);
        Self { charmap, objects: OnceCell::new(), locale, external: Cell::new(locale), internal: Cell::new(None) }
    }
}

impl Trace for State {
    fn trace(&self, tracer: &mut Tracer) {
        self.objects.get().inspect(|objects| tracer.visit(*objects));
    }
}

/// The character set of the locale that the environment names, if the system has that locale.
fn locale_charmap() -> Option<String> {
    // SAFETY: the locale is checked, and its text is copied before it is freed.
    unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, c"".as_ptr(), std::ptr::null_mut());
        if locale.is_null() {
            return None;
        }
        let name = std::ffi::CStr::from_ptr(libc::nl_langinfo_l(libc::CODESET, locale)).to_string_lossy().into_owned();
        libc::freelocale(locale);
        Some(name)
    }
}

fn objects(heap: &Heap) -> Array {
    *heap.state::<State>().objects.get_or_init(|| {
        let class = heap.core_class(sym!("Encoding"));
        let objects = heap.array_from(Encoding::all().map(|encoding| Gc::new(heap, class, EncodingObject(encoding))));
        objects.iter().for_each(Value::set_frozen);
        objects
    })
}

/// The Ruby object for an encoding.
pub fn value(heap: &Heap, encoding: Encoding) -> Value {
    objects(heap).at(encoding.0.into())
}

/// The encoding that a value is, without conversion.
pub fn from_object(value: Value) -> Option<Encoding> {
    value.cast::<Gc<EncodingObject>>().map(|object| object.0)
}

/// The default external and internal encodings.
pub fn defaults(heap: &Heap) -> (Encoding, Option<Encoding>) {
    let state = heap.state::<State>();
    (state.external.get(), state.internal.get())
}

/// The encoding of what `inspect` gives.
pub fn for_inspect(heap: &Heap) -> Encoding {
    let (external, internal) = defaults(heap);
    Some(internal.unwrap_or(external)).filter(|encoding| encoding.is_ascii_compatible()).unwrap_or(Encoding::US_ASCII)
}

#[inline]
pub fn check_ascii_compatible(encoding: Encoding) -> Result<()> {
    if encoding.is_ascii_compatible() {
        return Ok(());
    }
    Err(Error::incompatible_encodings(format!("ASCII incompatible encoding: {}", encoding.name())))
}

/// The names that follow the settings.
fn special_names(heap: &Heap) -> [(&'static str, Option<Encoding>); 4] {
    let state = heap.state::<State>();
    let external = Some(state.external.get());
    [
        ("locale", Some(state.locale)),
        ("external", external),
        ("filesystem", external),
        ("internal", state.internal.get()),
    ]
}

/// The encoding with this name, which may be one such as `"external"`.
pub fn find(heap: &Heap, name: &[u8]) -> Option<Encoding> {
    Encoding::find(name)
        .or_else(|| special_names(heap).into_iter().find(|special| name.eq_ignore_ascii_case(special.0.as_bytes()))?.1)
}

fn find_or_raise(heap: &Heap, name: Str) -> Result<Option<Encoding>> {
    let bytes = name.bytes(heap);
    match find(heap, bytes) {
        _ if !name.encoding().is_ascii_compatible() => Err(Error::argument("invalid encoding name (non ASCII)")),
        Some(encoding) => Ok(Some(encoding)),
        None if bytes.eq_ignore_ascii_case(b"internal") => Ok(None),
        None if bytes.contains(&0) => Err(Error::argument("invalid encoding name (NUL byte)")),
        None => Err(Error::argument(format!("unknown encoding name - {}", name.text(heap)))),
    }
}

impl FromValue for Encoding {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        if let Some(encoding) = from_object(value) {
            return Ok(encoding);
        }
        let name = vm.convert(value)?;
        Ok(find_or_raise(vm, name)?.unwrap_or(Self::BINARY))
    }
}

#[initializer(Encoding)]
fn constants(vm: &mut Vm, class: Class) -> Result<()> {
    vm.define_constant(class, sym!("UNICODE_VERSION"), vm.ascii("17.0.0").frozen(vm).value());
    let mut constant = String::new();
    for (encoding, object) in Encoding::all().zip(objects(vm).iter()) {
        for name in encoding.names().iter().filter(|name| name.as_bytes()[0].is_ascii_alphabetic()) {
            constant.clear();
            constant.extend(name.chars().map(|char| if char.is_ascii_alphanumeric() { char } else { '_' }));
            constant[..1].make_ascii_uppercase();
            vm.define_constant(class, vm.symbols.intern(&constant), object);
            if constant.bytes().any(|byte| byte.is_ascii_lowercase()) {
                constant.make_ascii_uppercase();
                vm.define_constant(class, vm.symbols.intern(&constant), object);
            }
        }
    }
    Ok(())
}

#[allocator(Encoding)]
fn allocate(_: &Heap, _: Class) -> Result<Value> {
    Err(Error::type_error("allocator undefined for Encoding"))
}

fn frozen_name(heap: &Heap, name: &str) -> Str {
    heap.intern_string(heap.ascii(name))
}

#[method(Encoding, "name" | "to_s", allocates)]
fn name(heap: &Heap, this: Encoding) -> Str {
    frozen_name(heap, this.name())
}

#[primitive(allocates)]
fn encoding_fixed_names(heap: &Heap, encoding: Encoding) -> Array {
    heap.array_from(encoding.names().iter().map(|name| frozen_name(heap, name)))
}

#[method(Encoding, "names", allocates)]
fn names(heap: &Heap, this: Encoding) -> Array {
    let names = encoding_fixed_names(heap, this);
    for (name, _) in special_names(heap).into_iter().filter(|special| special.1 == Some(this)) {
        names.push(heap, frozen_name(heap, name));
    }
    names
}

#[method(Encoding, "inspect", allocates)]
fn inspect(heap: &Heap, this: Encoding) -> Str {
    heap.ascii(&format!("#<Encoding:{}{}>", this.display_name(), if this.is_dummy() { " (dummy)" } else { "" }))
}

#[method(Encoding, "dummy?", reads)]
fn is_dummy(this: Encoding) -> bool {
    this.is_dummy()
}

#[method(Encoding, "ascii_compatible?", reads)]
fn is_ascii_compatible(this: Encoding) -> bool {
    this.is_ascii_compatible()
}

#[method(Encoding, "list", singleton, allocates)]
fn list(heap: &Heap, _: Value) -> Array {
    objects(heap).copy(heap)
}

#[method(Encoding, "find", singleton)]
fn find_method(vm: &mut Vm, _: Value, name: Value) -> Result<Option<Value>> {
    if from_object(name).is_some() {
        return Ok(Some(name));
    }
    let name = vm.convert(name)?;
    Ok(find_or_raise(vm, name)?.map(|encoding| value(vm, encoding)))
}

#[method(Encoding, "locale_charmap", singleton, allocates)]
fn charmap(heap: &Heap, _: Value) -> Str {
    heap.string(heap.state::<State>().charmap.as_deref().unwrap_or("ANSI_X3.4-1968").as_bytes(), Encoding::US_ASCII)
}

#[method(Encoding, "default_external", singleton, leaf)]
fn default_external(heap: &Heap, _: Value) -> Value {
    value(heap, defaults(heap).0)
}

#[method(Encoding, "default_internal", singleton, leaf)]
fn default_internal(heap: &Heap, _: Value) -> Option<Value> {
    defaults(heap).1.map(|encoding| value(heap, encoding))
}

#[method(Encoding, "default_external=", singleton)]
fn set_default_external(vm: &mut Vm, _: Value, given: Value) -> Result<Value> {
    vm.warn_verbose("setting Encoding.default_external")?;
    let encoding =
        vm.convert::<Option<Encoding>>(given)?.ok_or_else(|| Error::argument("default external can not be nil"))?;
    vm.state::<State>().external.set(encoding);
    Ok(given)
}

#[method(Encoding, "default_internal=", singleton)]
fn set_default_internal(vm: &mut Vm, _: Value, given: Value) -> Result<Value> {
    vm.warn_verbose("setting Encoding.default_internal")?;
    let encoding = vm.convert(given)?;
    vm.state::<State>().internal.set(encoding);
    Ok(given)
}

/// The encoding of any object that has one.
fn of(vm: &mut Vm, object: Value) -> Result<Option<Encoding>> {
    Ok(match object.unpack() {
        Unpacked::String(string) => Some(string.encoding()),
        Unpacked::Symbol(symbol) => Some(vm.symbols.encoding(symbol)),
        _ if regexp::is_regexp(object) => from_object(vm.call(object, sym!("encoding"), &[])?),
        _ if vm.find_core_class(sym!("IO")).is_some_and(|io| vm.is_a(object, io)) => {
            let internal = from_object(vm.call(object, sym!("internal_encoding"), &[])?);
            internal.or(from_object(vm.call(object, sym!("external_encoding"), &[])?))
        }
        _ => from_object(object),
    })
}

#[method(Encoding, "compatible?", singleton)]
fn compatible(vm: &mut Vm, _: Value, first: Value, second: Value) -> Result<Option<Value>> {
    let (Some(a), Some(b)) = (of(vm, first)?, of(vm, second)?) else { return Ok(None) };
    let joint = match (first.cast::<Str>(), second.cast::<Str>()) {
        (Some(first), Some(second)) => first.joint_encoding(vm, second),
        (_, second) if a == b || second.is_some_and(Str::is_empty) => Some(a),
        _ if !a.is_ascii_compatible() || !b.is_ascii_compatible() => None,
        (_, None) if b == Encoding::US_ASCII => Some(a),
        (None, _) if a == Encoding::US_ASCII => Some(b),
        (Some(string), None) | (None, Some(string)) => string.is_ascii(vm).then_some(b),
        (None, None) => None,
    };
    Ok(joint.map(|encoding| value(vm, encoding)))
}
