//! Changing case, and comparing without it.

use super::{adopt_if_changed, check_not_dummy, check_writable};
use crate::builtins::prelude::*;
use crate::object::encoding::CodePage;
use crate::regexp::is_cased_later;
use std::cell::Cell;
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    Upper,
    Lower,
    Capital,
    Swap,
    Fold,
}

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Unicode,
    Ascii,
    Turkic,
}

#[cold]
fn read_options(vm: &mut Vm, mapping: Mapping, options: &[Value]) -> Result<(Mapping, Rules)> {
    let fail = |message: &str| Err(Error::argument(message));
    if options.len() > 2 {
        return fail("too many options");
    }
    let first: Symbol = options[0].cast().ok_or_else(|| vm.wrong_type(options[0], "Symbol"))?;
    let second = options.get(1).copied();
    let (turkic, lithuanian) = (sym!("turkic"), sym!("lithuanian"));
    if first == turkic || first == lithuanian {
        let partner = if first == turkic { lithuanian } else { turkic };
        if let Some(second) = second.filter(|&second| second != partner.value()) {
            return fail(&format!("invalid second option: {}", vm.to_s(second)?.text(vm)));
        }
        Ok((mapping, if first == turkic || second.is_some() { Rules::Turkic } else { Rules::Unicode }))
    } else if second.is_some() {
        fail("no option after :ascii expected")
    } else if first == sym!("ascii") {
        Ok((mapping, Rules::Ascii))
    } else if first != sym!("fold") {
        fail(&format!("invalid option: {}", vm.symbols.text(first)))
    } else if mapping == Mapping::Lower {
        Ok((Mapping::Fold, Rules::Unicode))
    } else {
        fail("option :fold only allowed for downcasing")
    }
}

#[inline(always)]
fn map_ascii(bytes: &mut [u8], mapping: Mapping) {
    match mapping {
        Mapping::Upper => bytes.make_ascii_uppercase(),
        Mapping::Lower | Mapping::Fold => bytes.make_ascii_lowercase(),
        Mapping::Swap => bytes.iter_mut().for_each(|byte| *byte ^= u8::from(byte.is_ascii_alphabetic()) << 5),
        Mapping::Capital => {
            bytes.make_ascii_lowercase();
            bytes.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
        }
    }
}

/// The single character that is the title case of those that have one apart from their upper case.
fn special_title(char: char) -> Option<char> {
    char::from_u32(match u32::from(char) {
        code @ 0x1c4..=0x1cc => code - (code - 0x1c4) % 3 + 1,
        0x1f1..=0x1f3 => 0x1f2,
        code @ 0x10d0..=0x10ff => code,
        code @ (0x1c90..=0x1cba | 0x1cbd..=0x1cbf) => code - 0xbc0,
        code @ 0x1f80..=0x1faf => code | 8,
        code @ (0x1fb3 | 0x1fbc | 0x1fc3 | 0x1fcc | 0x1ff3 | 0x1ffc) => code & !0xf | 0xc,
        _ => return None,
    })
}

/// Maps one character. `Capital` means title case here.
fn map_char(char: char, mapping: Mapping, rules: Rules, emit: &mut dyn FnMut(char)) {
    use Mapping::*;
    match (mapping, char) {
        _ if !char.is_ascii() && (rules == Rules::Ascii || is_cased_later(char)) => emit(char),
        (Upper | Capital | Swap, 'i') if rules == Rules::Turkic => emit('İ'),
        (Lower | Swap, 'I') if rules == Rules::Turkic => emit('ı'),
        (Lower | Swap, 'İ') if rules == Rules::Turkic => emit('i'),
        (Upper, _) | (Capital, 'ŉ') => char.to_uppercase().for_each(emit),
        (Lower, _) | (Fold, 'ı') => char.to_lowercase().for_each(emit),
        // Cherokee folds to its upper case.
        (Fold, '\u{13a0}'..='\u{13fd}' | '\u{ab70}'..='\u{abbf}') => char.to_uppercase().for_each(emit),
        (Fold, _) => char.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).for_each(emit),
        (Swap, 'ǅ') => "dŽ".chars().for_each(emit),
        (Swap, 'ǈ') => "lJ".chars().for_each(emit),
        (Swap, 'ǋ') => "nJ".chars().for_each(emit),
        (Swap, 'ǲ') => "dZ".chars().for_each(emit),
        (Swap, _) if char.is_uppercase() => char.to_lowercase().for_each(emit),
        (Swap, _) if special_title(char) == Some(char) && !char.is_lowercase() => {
            char.to_uppercase().take(1).flat_map(char::to_lowercase).chain(char.to_uppercase().skip(1)).for_each(emit);
        }
        (Swap, _) => char.to_uppercase().for_each(emit),
        (Capital, _) => match special_title(char) {
            Some(title) => emit(title),
            None => char.to_uppercase().enumerate().for_each(|(index, upper)| match upper {
                _ if index == 0 => emit(upper),
                'Ι' => emit('\u{345}'),
                _ => upper.to_lowercase().for_each(&mut *emit),
            }),
        },
    }
}

fn map_chars(heap: &Heap, this: Str, mut mapping: Mapping, rules: Rules) -> Result<Str> {
    let (mut rest, encoding) = (this.bytes(heap), this.encoding());
    check_not_dummy(encoding)?;
    let out = heap.string_with_capacity(rest.len(), encoding);
    let page = if encoding.is_single_byte() { CodePage::of(encoding) } else { None };
    let copies_ascii = rules != Rules::Turkic && encoding.is_ascii_compatible();
    while let Some(&first) = rest.first() {
        if first.is_ascii() && copies_ascii {
            let mut byte = [first];
            map_ascii(&mut byte, mapping);
            out.push(heap, byte[0]);
            rest = &rest[1..];
        } else {
            let (code, length) = encoding.decode(rest).ok_or_else(|| Error::argument("input string invalid"))?;
            let (start, char) = (out.len(), encoding.to_unicode(code));
            let mut is_mapped = char.is_some();
            if let Some(char) = char {
                map_char(char, mapping, rules, &mut |mapped| {
                    let code = match page {
                        Some(page) => page.encode(mapped).map(u32::from),
                        None => (encoding.is_unicode() || mapped.is_ascii()).then_some(mapped.into()),
                    };
                    match code.and_then(|code| encoding.encode(code)) {
                        Some(bytes) => out.extend(heap, &bytes),
                        None => is_mapped = false,
                    }
                });
            }
            if !is_mapped {
                out.truncate(start);
                out.extend(heap, &rest[..length]);
            }
            rest = &rest[length..];
        }
        if mapping == Mapping::Capital {
            mapping = Mapping::Lower;
        }
    }
    Ok(out)
}

/// Characters met lately, by code point and mapping, with the one of the same length that they map to, if there is one.
struct Recent([Cell<(u32, Option<char>)>; 512]);

impl Default for Recent {
    fn default() -> Self {
        Self([const { Cell::new((0, None)) }; _])
    }
}

impl Trace for Recent {
    fn trace(&self, _: &mut Tracer) {}
}

impl Recent {
    #[inline(always)]
    fn map(&self, char: char, mapping: Mapping) -> Option<char> {
        let key = u32::from(char) << 3 | mapping as u32;
        let slot = &self.0[(char as usize + mapping as usize * 100) % self.0.len()];
        if slot.get().0 != key {
            let (mut last, mut count) = (char, 0);
            map_char(char, mapping, Rules::Unicode, &mut |mapped| (last, count) = (mapped, count + 1));
            slot.set((key, (count == 1 && last.len_utf8() == char.len_utf8()).then_some(last)));
        }
        slot.get().1
    }
}

/// Maps a copy of UTF-8 in place, as far as characters keep their length. `None` if it is not valid.
fn map_utf8(heap: &Heap, this: Str, mapping: Mapping) -> Option<Str> {
    let (out, recent) = (heap.string(this.bytes(heap), Encoding::UTF_8), heap.state::<Recent>());
    // What replaces the start of the copy, up to the last character that has changed its length.
    let (mut head, mut replaced) = (Vec::new(), 0);
    out.edit(heap, |bytes| {
        map_ascii(bytes, mapping);
        let mut at = 0;
        while let Some(skipped) = bytes[at..].iter().position(|byte| !byte.is_ascii()) {
            at += skipped;
            let (code, length) = Encoding::UTF_8.decode(&bytes[at..])?;
            let mapping = if mapping == Mapping::Capital && at > 0 { Mapping::Lower } else { mapping };
            match char::from_u32(code)? {
                // Han, kana and the like have no case.
                '\u{2e00}'..'\u{a640}' => {}
                char if let Some(mapped) = recent.map(char, mapping) => _ = mapped.encode_utf8(&mut bytes[at..]),
                char => {
                    head.extend_from_slice(&bytes[replaced..at]);
                    let mut emit = |mapped: char| head.extend_from_slice(mapped.encode_utf8(&mut [0; 4]).as_bytes());
                    map_char(char, mapping, Rules::Unicode, &mut emit);
                    replaced = at + length;
                }
            }
            at += length;
        }
        Some(())
    })?;
    if replaced > 0 {
        out.splice(heap, 0..replaced, &head);
    } else {
        out.set_code_range(CodeRange::Valid);
    }
    Some(out)
}

#[inline(always)]
fn apply(heap: &Heap, this: Str, mapping: Mapping, rules: Rules) -> Result<Str> {
    let (encoding, code_range) = (this.encoding(), this.code_range(heap));
    let by_byte = match rules {
        Rules::Unicode => code_range == CodeRange::Ascii,
        Rules::Ascii => encoding.is_ascii_transparent(),
        Rules::Turkic => false,
    };
    if !by_byte && !matches!(encoding, Encoding::BINARY | Encoding::US_ASCII) {
        let mapped =
            (encoding == Encoding::UTF_8 && rules == Rules::Unicode).then(|| map_utf8(heap, this, mapping)).flatten();
        return mapped.map_or_else(|| map_chars(heap, this, mapping, rules), Ok);
    }
    let out = heap.string(this.bytes(heap), encoding);
    out.edit(heap, |bytes| map_ascii(bytes, mapping));
    out.set_code_range(code_range);
    Ok(out)
}

#[inline(always)]
pub fn map_case(vm: &mut Vm, this: Str, mapping: Mapping, options: &[Value]) -> Result<Str> {
    if options.is_empty() {
        return apply(vm, this, mapping, Rules::Unicode);
    }
    let (mapping, rules) = read_options(vm, mapping, options)?;
    apply(vm, this, mapping, rules)
}

macro_rules! mappings {
    ($($mapping:ident: $name:literal $copy:ident, $bang:literal $in_place:ident;)*) => {$(
        #[method(String, $name)]
        fn $copy(vm: &mut Vm, this: Str, options: Rest) -> Result<Str> {
            map_case(vm, this, Mapping::$mapping, options.0)
        }

        #[method(String, $bang)]
        fn $in_place(vm: &mut Vm, this: Str, options: Rest) -> Result<Option<Str>> {
            check_writable(vm, this)?;
            let mapped = $copy(vm, this, options)?;
            Ok(adopt_if_changed(vm, this, mapped))
        }
    )*};
}

mappings! {
    Upper: "upcase" upcase, "upcase!" upcase_in_place;
    Lower: "downcase" downcase, "downcase!" downcase_in_place;
    Capital: "capitalize" capitalize, "capitalize!" capitalize_in_place;
    Swap: "swapcase" swapcase, "swapcase!" swapcase_in_place;
}

/// Compares with ASCII letters in lower case. `None` if the encodings are incompatible.
pub fn casecmp(heap: &Heap, a: Str, b: Str) -> Option<Ordering> {
    a.joint_encoding(heap, b)?;
    if a.encoding().is_ascii_transparent() && b.encoding().is_ascii_transparent() {
        let is_same =
            |(a, b): &(&[u8; 16], &[u8; 16])| (0..16).fold(true, |all, at| all & a[at].eq_ignore_ascii_case(&b[at]));
        let same = a.bytes(heap).as_chunks().0.iter().zip(b.bytes(heap).as_chunks().0).take_while(is_same).count() * 16;
        let lowered = |string: Str| string.bytes(heap)[same..].iter().map(u8::to_ascii_lowercase);
        return Some(lowered(a).cmp(lowered(b)));
    }
    let lowered = |string: Str| map_chars(heap, string, Mapping::Lower, Rules::Ascii).unwrap_or(string).bytes(heap);
    Some(lowered(a).cmp(lowered(b)))
}

/// Compares after case folding. `None` if the encodings are incompatible.
pub fn equals_folded(heap: &Heap, a: Str, b: Str) -> Result<Option<bool>> {
    if a.is_ascii(heap) && b.is_ascii(heap) {
        return Ok(Some(a.bytes(heap).eq_ignore_ascii_case(b.bytes(heap))));
    }
    let fold = |string| apply(heap, string, Mapping::Fold, Rules::Unicode);
    a.joint_encoding(heap, b).map(|_| Ok(fold(a)?.equals(heap, fold(b)?))).transpose()
}

#[method(String, "casecmp")]
fn casecmp_method(vm: &mut Vm, this: Str, other: Value) -> Result<Option<Ordering>> {
    Ok(vm.try_to_str(other)?.and_then(|other| casecmp(vm, this, other)))
}

#[method(String, "casecmp?")]
fn is_casecmp(vm: &mut Vm, this: Str, other: Value) -> Result<Option<bool>> {
    vm.try_to_str(other)?.map_or(Ok(None), |other| equals_folded(vm, this, other))
}
