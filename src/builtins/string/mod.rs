//! String, less the methods that take patterns.
//!
//! Most methods have three paths: bytes, for ASCII and single-byte text; UTF-8; and a character at a time for the rest.

mod append;
mod basics;
mod case;
mod chars;
mod crypt;
mod inspect;
mod justify;
mod normalize;
mod pieces;
mod scrub;
mod search;
mod selector;
mod slice;
mod succ;
mod translate;
mod translation;
mod trim;

pub use append::{char_string, low_byte, repeat_into};
pub use basics::{compare, to_symbol};
pub(super) use case::{Mapping, casecmp, equals_folded, map_case};
pub use chars::{byte_offset, char_at, char_count, char_offset};
pub(super) use inspect::is_printable;
pub use inspect::{dump, inspect, joinable};
pub use scrub::scrub_with;
pub(super) use search::ends_with_any;
pub use search::find;
pub(super) use slice::element;
pub(super) use succ::succ;

use crate::builtins::prelude::*;
use crate::heap::flag;

crate::core_source!("string.rb");

/// Every change to a String starts here.
#[inline(always)]
pub fn check_writable(vm: &mut Vm, string: Str) -> Result<()> {
    if !string.cell().has_flag(flag::FROZEN | Str::CHILLED) {
        return Ok(());
    }
    vm.check_frozen(string)?;
    thaw(vm, string.value())
}

/// Marks a chilled String as one that `Symbol#to_s` gave.
pub(super) const SYMBOL_NAME: u8 = flag::KIND_SPECIFIC[1];

/// A clone of a chilled String is chilled.
pub fn copy_chill(original: Value, clone: Value) {
    if let Some((original, clone)) = original.cast::<Str>().zip(clone.cast::<Str>()) {
        [Str::CHILLED, SYMBOL_NAME]
            .into_iter()
            .for_each(|flag| clone.cell().set_flag(flag, original.cell().has_flag(flag)));
    }
}

/// If the value is a chilled String, warns that it is being changed, and makes it an ordinary one.
#[cold]
pub fn thaw(vm: &mut Vm, value: Value) -> Result<()> {
    let Some(string) = value.cast::<Str>().filter(|string| string.cell().has_flag(Str::CHILLED)) else { return Ok(()) };
    string.cell().set_flag(Str::CHILLED, false);
    if !vm.deprecation_warnings {
        Ok(())
    } else if string.cell().has_flag(SYMBOL_NAME) {
        vm.warn_deprecated(format!("string returned by :{}.to_s will be frozen in the future", string.text(vm)))
    } else if let Some(place) = vm.ivar(string, sym!("created_at")).and_then(Value::cast::<Str>) {
        let origin = format!("{}: info: the string was created here", place.text(vm));
        vm.warn_deprecated(format!("literal string will be frozen in the future\n{origin}"))
    } else {
        vm.warn_deprecated(
            "literal string will be frozen in the future (run with --debug-frozen-string-literal for more information)",
        )
    }
}

/// Whether each byte is a character.
#[inline(always)]
pub fn is_bytewise(heap: &Heap, string: Str) -> bool {
    string.is_ascii(heap) || string.encoding().is_single_byte()
}

/// The encoding that two Strings have together.
#[inline(always)]
pub fn compatible_encoding(heap: &Heap, a: Str, b: Str) -> Result<Encoding> {
    a.joint_encoding(heap, b).ok_or_else(|| heap.incompatible_strings(a, b))
}

#[cold]
pub fn incompatible(a: Encoding, b: Encoding) -> Error {
    Error::incompatible_encodings(format!(
        "incompatible character encodings: {} and {}",
        a.display_name(),
        b.display_name()
    ))
}

#[cold]
pub fn invalid_bytes(encoding: Encoding) -> Error {
    Error::argument(format!("invalid byte sequence in {}", encoding.name()))
}

#[inline]
fn check_not_dummy(encoding: Encoding) -> Result<()> {
    if encoding.is_dummy() {
        return Err(Error::incompatible_encodings(format!(
            "incompatible encoding with this operation: {}",
            encoding.name()
        )));
    }
    Ok(())
}

/// Refuses a result that no String can hold, or that there is no memory for.
#[inline]
pub fn check_length(heap: &Heap, length: usize) -> Result<()> {
    heap.check_size(length, 1)
}

/// The code range of valid pieces in one encoding, joined.
#[inline]
fn joined_range(a: CodeRange, b: CodeRange) -> CodeRange {
    match (a, b) {
        (CodeRange::Ascii, CodeRange::Ascii) => CodeRange::Ascii,
        (CodeRange::Ascii | CodeRange::Valid, CodeRange::Ascii | CodeRange::Valid) => CodeRange::Valid,
        _ => CodeRange::Unknown,
    }
}

/// Runs a change that keeps ASCII text ASCII.
#[inline(always)]
fn keeping_ascii<R>(string: Str, change: impl FnOnce() -> R) -> R {
    let was_ascii = string.cached_code_range() == CodeRange::Ascii;
    let result = change();
    if was_ascii {
        string.set_code_range(CodeRange::Ascii);
    }
    result
}

/// Ends a `!` method: takes over `result`, or answers `None` if that has the same bytes.
#[inline]
fn adopt_if_changed(heap: &Heap, this: Str, result: Str) -> Option<Str> {
    (this.bytes(heap) != result.bytes(heap)).then(|| {
        this.take_from(heap, result);
        this
    })
}

/// Appends ASCII text to a String in any encoding.
pub(super) fn push_ascii(heap: &Heap, out: Str, text: &[u8]) {
    let encoding = out.encoding();
    if encoding.min_char_len() == 1 {
        return out.extend(heap, text);
    }
    text.iter().filter_map(|&byte| encoding.encode(byte.into())).for_each(|char| out.extend(heap, &char));
}
