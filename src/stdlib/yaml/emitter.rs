//! Psych::Emitter: each event goes to libyaml, and whatever that writes goes on to the IO.

use super::c_bytes;
use crate::builtins::encoding;
use crate::builtins::io::system::{Int, c_string};
use crate::builtins::prelude::*;
use libyaml_rs as y;
use std::cell::{Cell, RefCell};
use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

// SAFETY (every call into `y` below): the emitter is initialised, and neither it nor its output moves. An event copies the
// C strings that it is made from, and the emitter takes the event over.

struct Emitter {
    raw: RefCell<Box<y::yaml_emitter_t>>,
    output: Box<RefCell<Vec<u8>>>,
    io: Cell<Value>,
    indentation: Cell<i32>,
    line_width: Cell<i32>,
    is_canonical: Cell<bool>,
}

type This = Gc<Emitter>;

impl Managed for Emitter {
    const NAME: &'static str = "Psych/emitter";

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.io);
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        unsafe { y::yaml_emitter_delete(&mut **self.raw.get_mut()) };
    }
}

/// # Safety
/// `output` is that of an [`Emitter`], and `bytes` has `length` bytes.
unsafe fn collect_output(output: *mut c_void, bytes: *mut u8, length: u64) -> i32 {
    // SAFETY: as the caller promises.
    unsafe {
        (*output.cast::<RefCell<Vec<u8>>>()).borrow_mut().extend(std::slice::from_raw_parts(bytes, length as usize))
    };
    1
}

#[allocator(Psych::Emitter)]
fn allocate(heap: &Heap, class: Class) -> Result<Value> {
    const BUFFER_BYTES: usize = 48 * 1024;
    let (mut raw, output) = (Box::<y::yaml_emitter_t>::new_uninit(), Box::<RefCell<Vec<u8>>>::default());
    let raw = unsafe {
        _ = y::yaml_emitter_initialize(raw.as_mut_ptr());
        y::yaml_emitter_set_unicode(raw.as_mut_ptr(), true);
        y::yaml_emitter_set_indent(raw.as_mut_ptr(), 2);
        y::yaml_emitter_set_output(raw.as_mut_ptr(), collect_output, (&raw const *output).cast_mut().cast());
        raw.assume_init().into()
    };
    heap.charge_external(BUFFER_BYTES);
    let (indentation, line_width, is_canonical) = (2.into(), 0.into(), false.into());
    Ok(Gc::new(heap, class, Emitter { raw, output, io: Cell::default(), indentation, line_width, is_canonical })
        .value())
}

#[method(Psych::Emitter, "initialize")]
fn initialize(vm: &mut Vm, this: This, io: Value, Opt(options): Opt<Value>) -> Result<()> {
    this.io.set(io);
    let Some(options) = options else { return Ok(()) };
    for (getter, setter) in [
        (sym!("line_width"), sym!("line_width=")),
        (sym!("indentation"), sym!("indentation=")),
        (sym!("canonical"), sym!("canonical=")),
    ] {
        let setting = vm.call(options, getter, &[])?;
        vm.call(this, setter, &[setting])?;
    }
    Ok(())
}

#[method(Psych::Emitter, "indentation", leaf)]
fn indentation(this: This) -> i32 {
    this.indentation.get()
}

#[method(Psych::Emitter, "indentation=")]
fn set_indentation(this: This, Int(width): Int) {
    this.indentation.set(if (2..10).contains(&width) { width } else { 2 });
    unsafe { y::yaml_emitter_set_indent(&mut **this.raw.borrow_mut(), width) };
}

#[method(Psych::Emitter, "line_width", leaf)]
fn line_width(this: This) -> i32 {
    this.line_width.get()
}

#[method(Psych::Emitter, "line_width=")]
fn set_line_width(this: This, Int(width): Int) {
    this.line_width.set(width.max(-1));
    unsafe { y::yaml_emitter_set_width(&mut **this.raw.borrow_mut(), width) };
}

#[method(Psych::Emitter, "canonical", leaf)]
fn is_canonical(this: This) -> bool {
    this.is_canonical.get()
}

#[method(Psych::Emitter, "canonical=", leaf)]
fn set_canonical(this: This, setting: Value) {
    this.is_canonical.set(setting == Value::TRUE);
    unsafe { y::yaml_emitter_set_canonical(&mut **this.raw.borrow_mut(), setting == Value::TRUE) };
}

/// `make` fills the event in, and says whether it could.
fn emit(vm: &mut Vm, this: This, make: impl FnOnce(*mut y::yaml_event_t) -> bool) -> Result<This> {
    let mut event = MaybeUninit::uninit();
    if !make(event.as_mut_ptr()) {
        return Err(Error::runtime("invalid byte sequence in UTF-8"));
    }
    {
        let raw = &mut **this.raw.borrow_mut();
        // After an error the emitter's stacks no longer match its state.
        if raw.error != y::YAML_NO_ERROR || !unsafe { y::yaml_emitter_emit(raw, event.as_mut_ptr()) }.ok {
            return Err(Error::runtime(String::from_utf8_lossy(unsafe { c_bytes(raw.problem) }.unwrap_or_default())));
        }
    }
    let output = this.output.take();
    if !output.is_empty() {
        let text = vm.string(&output, Encoding::UTF_8).value();
        vm.call(this.io.get(), sym!("write"), &[text])?;
    }
    Ok(this)
}

/// A String, with UTF-8 bytes where it can be converted.
struct Text(Str);

impl FromValue for Text {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let text: Str = value.cast().ok_or_else(|| vm.wrong_type(value, "String"))?;
        let is_ready = text.encoding() == Encoding::UTF_8 || text.is_ascii(vm);
        Ok(Self(if is_ready { text } else { encoding::transcode(vm, text, Encoding::UTF_8).unwrap_or(text) }))
    }
}

/// An anchor, a tag or a part of a directive, if there is one.
struct Name(Option<CString>);

impl FromValue for Name {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        vm.convert::<Option<Text>>(value)?.map(|Text(text)| c_string(vm, text)).transpose().map(Self)
    }
}

impl Name {
    fn pointer(&self) -> *const u8 {
        self.0.as_ref().map_or(null(), |name| name.as_ptr().cast())
    }

    fn required(vm: &mut Vm, value: Value) -> Result<Self> {
        vm.convert::<Text>(value)?;
        vm.convert(value)
    }
}

/// A number that names none of the choices leaves the choice to libyaml.
fn choose<T: Copy>(choices: &[T], Int(number): Int) -> T {
    *choices.get(number as usize).unwrap_or(&choices[0])
}

#[method(Psych::Emitter, "start_stream")]
fn start_stream(vm: &mut Vm, this: This, encoding: Int) -> Result<This> {
    let encodings = [y::YAML_ANY_ENCODING, y::YAML_UTF8_ENCODING, y::YAML_UTF16LE_ENCODING, y::YAML_UTF16BE_ENCODING];
    emit(vm, this, |event| unsafe { y::yaml_stream_start_event_initialize(event, choose(&encodings, encoding)) }.ok)
}

#[method(Psych::Emitter, "end_stream")]
fn end_stream(vm: &mut Vm, this: This) -> Result<This> {
    emit(vm, this, |event| unsafe { y::yaml_stream_end_event_initialize(event) }.ok)
}

#[method(Psych::Emitter, "start_document")]
fn start_document(vm: &mut Vm, this: This, version: Array, tags: Option<Array>, is_implicit: bool) -> Result<This> {
    // SAFETY (both): zeroes are valid numbers and pointers.
    let (mut number, blank): (y::yaml_version_directive_t, y::yaml_tag_directive_t) = unsafe { std::mem::zeroed() };
    let has_version = !version.is_empty();
    if has_version {
        (Int(number.major), Int(number.minor)) = (vm.convert(version.at(0))?, vm.convert(version.at(1))?);
    }
    let (mut names, mut directives) = (Vec::new(), Vec::new());
    for pair in tags.into_iter().flat_map(Array::iter) {
        let pair: Array = vm.convert(pair)?;
        if pair.len() < 2 {
            return Err(Error::runtime("tag tuple must be of length 2"));
        }
        let (mut directive, parts) = (blank, [Name::required(vm, pair.at(0))?, Name::required(vm, pair.at(1))?]);
        (directive.handle, directive.prefix) = (parts[0].pointer().cast_mut(), parts[1].pointer().cast_mut());
        directives.push(directive);
        names.push(parts);
    }
    let (version, tags) = (if has_version { &raw mut number } else { null_mut() }, directives.as_mut_ptr_range());
    emit(vm, this, |event| {
        unsafe { y::yaml_document_start_event_initialize(event, version, tags.start, tags.end, is_implicit) }.ok
    })
}

#[method(Psych::Emitter, "end_document")]
fn end_document(vm: &mut Vm, this: This, is_implicit: bool) -> Result<This> {
    emit(vm, this, |event| unsafe { y::yaml_document_end_event_initialize(event, is_implicit) }.ok)
}

#[method(Psych::Emitter, "scalar")]
fn scalar(vm: &mut Vm, this: This, Rest(arguments): Rest) -> Result<This> {
    let &[value, anchor, tag, plain, quoted, style] = arguments else {
        return Err(Error::arity(arguments.len(), 6, Some(6)));
    };
    let styles = [
        y::YAML_ANY_SCALAR_STYLE,
        y::YAML_PLAIN_SCALAR_STYLE,
        y::YAML_SINGLE_QUOTED_SCALAR_STYLE,
        y::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
        y::YAML_LITERAL_SCALAR_STYLE,
        y::YAML_FOLDED_SCALAR_STYLE,
    ];
    let (Text(value), anchor, tag): (Text, Name, Name) = (vm.convert(value)?, vm.convert(anchor)?, vm.convert(tag)?);
    let (plain, quoted, style) = (plain.is_truthy(), quoted.is_truthy(), choose(&styles, vm.convert(style)?));
    let length = i32::try_from(value.len()).map_err(|_| Error::argument("a YAML scalar must be under 2 GB"))?;
    let (anchor_text, tag_text, bytes) = (anchor.pointer(), tag.pointer(), value.bytes(vm).as_ptr());
    emit(vm, this, |event| {
        unsafe { y::yaml_scalar_event_initialize(event, anchor_text, tag_text, bytes, length, plain, quoted, style) }.ok
    })
}

#[method(Psych::Emitter, "start_sequence")]
fn start_sequence(vm: &mut Vm, this: This, anchor: Name, tag: Name, is_implicit: bool, style: Int) -> Result<This> {
    let style = choose(&[y::YAML_ANY_SEQUENCE_STYLE, y::YAML_BLOCK_SEQUENCE_STYLE, y::YAML_FLOW_SEQUENCE_STYLE], style);
    emit(vm, this, |event| {
        unsafe { y::yaml_sequence_start_event_initialize(event, anchor.pointer(), tag.pointer(), is_implicit, style) }
            .ok
    })
}

#[method(Psych::Emitter, "end_sequence")]
fn end_sequence(vm: &mut Vm, this: This) -> Result<This> {
    emit(vm, this, |event| unsafe { y::yaml_sequence_end_event_initialize(event) }.ok)
}

#[method(Psych::Emitter, "start_mapping")]
fn start_mapping(vm: &mut Vm, this: This, anchor: Name, tag: Name, is_implicit: bool, style: Int) -> Result<This> {
    let style = choose(&[y::YAML_ANY_MAPPING_STYLE, y::YAML_BLOCK_MAPPING_STYLE, y::YAML_FLOW_MAPPING_STYLE], style);
    emit(vm, this, |event| {
        unsafe { y::yaml_mapping_start_event_initialize(event, anchor.pointer(), tag.pointer(), is_implicit, style) }.ok
    })
}

#[method(Psych::Emitter, "end_mapping")]
fn end_mapping(vm: &mut Vm, this: This) -> Result<This> {
    emit(vm, this, |event| unsafe { y::yaml_mapping_end_event_initialize(event) }.ok)
}

#[method(Psych::Emitter, "alias")]
fn alias(vm: &mut Vm, this: This, anchor: Value) -> Result<This> {
    let anchor = Name::required(vm, anchor)?;
    emit(vm, this, |event| unsafe { y::yaml_alias_event_initialize(event, anchor.pointer()) }.ok)
}
