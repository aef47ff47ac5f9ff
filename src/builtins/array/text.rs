//! `join` and `inspect`.

use crate::builtins::prelude::*;
use crate::builtins::{enumerable, numeric};

#[method(Array, "inspect" | "to_s")]
fn inspect(vm: &mut Vm, this: Array) -> Result<Str> {
    vm.guard_recursion(sym!("inspect"), this.value(), Value::NIL, |vm, is_recursive| {
        if is_recursive {
            return Ok(vm.ascii("[...]"));
        }
        let text = vm.ascii("[");
        for (index, element) in this.iter().enumerate() {
            let shown = enumerable::inspect(vm, element)?;
            if index == 0 {
                text.set_encoding(shown.encoding())
            } else {
                append_ascii(vm, text, ", ")
            }
            vm.append_string(text, shown)?;
        }
        append_ascii(vm, text, "]");
        Ok(text)
    })
}

/// Keeps the code range, so that appending to a long text never scans it again.
#[inline]
pub fn append_ascii(heap: &Heap, text: Str, ascii: impl AsRef<[u8]>) {
    let code_range = text.code_range(heap);
    text.extend(heap, ascii.as_ref());
    text.set_code_range(code_range);
}

#[method(Array, "join")]
fn join(vm: &mut Vm, this: Array, Opt(separator): Opt<Value>) -> Result<Str> {
    let mut separator = separator.unwrap_or_default();
    if separator.is_nil() {
        separator = vm.global(sym!("$,"))?;
        if !separator.is_nil() {
            vm.warn_deprecated("$, is set to non-nil value")?;
        }
    }
    let separator = if this.is_empty() { None } else { vm.convert(separator)? };
    join_with(vm, this, separator)
}

pub(super) fn join_with(vm: &mut Vm, array: Array, separator: Option<Str>) -> Result<Str> {
    if let Some(text) = join_alike(vm, array.as_slice(vm), separator) {
        return Ok(text);
    }
    let guess = |element: &Value| element.cast().map_or(4, Str::len) + separator.map_or(0, Str::len);
    let capacity = array.as_slice(vm).iter().map(guess).sum();
    vm.check_size(capacity, 1)?;
    let text = vm.string_with_capacity(capacity, Encoding::US_ASCII);
    Joiner { text, separator, is_started: false, digits: Vec::new() }.add_all(vm, array)?;
    Ok(text)
}

/// Joins Strings of one encoding, or none if they are not, in one copy each.
fn join_alike(heap: &Heap, elements: &[Value], separator: Option<Str>) -> Option<Str> {
    let encoding = elements.first()?.cast::<Str>()?.encoding();
    let separator = match separator {
        Some(separator) if separator.encoding() != encoding => return None,
        separator => separator.map_or(&[][..], |separator| separator.bytes(heap)),
    };
    let mut is_ascii = separator.is_ascii();
    let size = elements.iter().try_fold(separator.len() * (elements.len() - 1), |size, element| {
        let piece = element.cast::<Str>().filter(|piece| piece.encoding() == encoding)?;
        is_ascii &= piece.cached_code_range() == CodeRange::Ascii;
        Some(size + piece.len())
    })?;
    heap.check_size(size, 1).ok()?;
    let text = heap.string_with_capacity(size, encoding);
    for (index, piece) in elements.iter().filter_map(|element| element.cast::<Str>()).enumerate() {
        text.extend(heap, if index == 0 { &[] } else { separator });
        text.extend(heap, piece.bytes(heap));
    }
    text.set_code_range(if is_ascii { CodeRange::Ascii } else { CodeRange::Unknown });
    Some(text)
}

struct Joiner {
    text: Str,
    separator: Option<Str>,
    /// Whether the text has taken its encoding from the first piece.
    is_started: bool,
    digits: Vec<u8>,
}

impl Joiner {
    fn add_all(&mut self, vm: &mut Vm, array: Array) -> Result<()> {
        let writes_digits = !vm.is_redefined(ClassId::INTEGER, sym!("to_s"));
        for (index, element) in array.iter().enumerate() {
            if let (1.., Some(separator)) = (index, self.separator) {
                vm.append_string(self.text, separator)?;
            }
            if let Some(piece) = element.cast() {
                self.add(vm, piece)?;
            } else if element.is_fixnum() && writes_digits && self.text.encoding().is_ascii_compatible() {
                self.digits.clear();
                numeric::write_integer(&mut self.digits, element, 10);
                append_ascii(vm, self.text, &self.digits);
                self.is_started = true;
            } else {
                self.add_object(vm, array, element)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, heap: &Heap, piece: Str) -> Result<()> {
        if !std::mem::replace(&mut self.is_started, true) {
            self.text.set_encoding(piece.encoding());
        }
        heap.append_string(self.text, piece)
    }

    fn add_object(&mut self, vm: &mut Vm, outer: Array, element: Value) -> Result<()> {
        let may_convert = !element.is_immediate();
        if may_convert
            && !element.is::<Array>()
            && let Some(piece) = vm.try_to_str(element)?
        {
            return self.add(vm, piece);
        }
        let Some(inner) = (if may_convert { vm.try_to_ary(element)? } else { None }) else {
            let piece = vm.to_s(element)?;
            return self.add(vm, piece);
        };
        vm.guard_recursion(sym!("join"), element, Value::NIL, |vm, is_recursive| {
            if is_recursive || inner == outer {
                Err(Error::argument("recursive array join"))
            } else {
                self.add_all(vm, inner)
            }
        })
    }
}
