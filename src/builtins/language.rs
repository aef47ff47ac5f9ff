//! The primitives that the compiler calls for the rarer parts of the language.

use crate::builtins::prelude::*;
use crate::vm::Activation;

/// The class that `alias` and `undef` change in the running code.
fn definee(vm: &Vm) -> Result<Class> {
    match vm.activations().next() {
        // SAFETY: a primitive has no link, so this is the frame that is running it.
        Some(Activation::Interpreted(frame)) => Ok(unsafe { &*frame }.definition_cref(vm)?.class),
        _ => Err(Error::runtime("alias and undef need an interpreted frame")),
    }
}

#[primitive(frame)]
fn alias_statement(vm: &mut Vm, alias: Symbol, name: Symbol) -> Result<()> {
    vm.alias_method(definee(vm)?, alias, name)
}

#[primitive(frame)]
fn undef_statement(vm: &mut Vm, name: Symbol) -> Result<()> {
    vm.undefine_method(definee(vm)?, name)
}

#[primitive]
fn alias_global_statement(vm: &mut Vm, alias: Symbol, name: Symbol) {
    vm.alias_global(alias, name);
}

#[primitive]
fn interpolated_symbol(vm: &mut Vm, name: Str) -> Result<Symbol> {
    if name.is_valid(vm) {
        return Ok(name.to_symbol(vm));
    }
    let message = format!("invalid symbol in encoding {} :{}", name.encoding().name(), vm.inspect_text(name)?);
    Err(Error::new(sym!("EncodingError"), message))
}

/// For `--debug-frozen-string-literal`, whose messages name the place.
#[primitive(leaf)]
fn note_string_origin(heap: &Heap, string: Str, place: Str, is_frozen: bool) -> Str {
    heap.set_ivar(string, sym!("created_at"), place);
    if is_frozen {
        string.value().set_frozen();
    }
    string
}

/// `__ENCODING__`, given a String in it.
#[primitive(allocates)]
fn source_encoding_literal(heap: &Heap, sample: Str) -> Value {
    crate::builtins::encoding::value(heap, sample.encoding())
}

/// `{ ..., **other }`, where nobody else has the Hash yet.
#[primitive]
fn merge_into_hash_literal(vm: &mut Vm, hash: Hash, other: Option<Hash>) -> Result<Hash> {
    match other {
        Some(other) if hash.is_empty() && !other.compares_by_identity() => hash.replace(vm, other),
        Some(other) => other.iter().try_for_each(|(key, value)| vm.hash_set(hash, key, value))?,
        None => {}
    }
    Ok(hash)
}

#[primitive]
fn add_to_hash_literal(vm: &mut Vm, hash: Hash, Rest(pairs): Rest) -> Result<Hash> {
    pairs.as_chunks().0.iter().try_for_each(|&[key, value]| vm.hash_set(hash, key, value))?;
    Ok(hash)
}

/// `[..., **keywords]`
#[primitive(leaf)]
fn push_keywords_to_array(heap: &Heap, array: Array, keywords: Hash) -> Array {
    if !keywords.is_empty() {
        array.push(heap, keywords);
    }
    array
}

/// What a `for` with a splat among its variables takes apart: a lone value that is like an Array, or else all values.
#[primitive]
fn for_loop_values(vm: &mut Vm, values: Array) -> Result<Array> {
    if values.len() == 1 { Ok(vm.try_to_ary(values.at(0))?.unwrap_or(values)) } else { Ok(values) }
}

#[primitive]
fn raise_type_error(vm: &mut Vm, message: Str) -> Result<Value> {
    Err(Error::type_error(message.text(vm)))
}

/// In the reason, each `%p` inspects the next detail and each `%l` gives its length.
#[primitive]
fn raise_pattern_mismatch(vm: &mut Vm, subject: Value, reason: Str, Rest(details): Rest) -> Result<Value> {
    let reason = reason.text(vm).into_owned();
    if reason.is_empty() {
        // Where several patterns have failed, the subject itself is the message, and nil means none.
        let message = if subject.is_nil() { sym!("NoMatchingPatternError").value() } else { subject };
        return Err(Error::new(sym!("NoMatchingPatternError"), vm.to_s(message)?.text(vm).into_owned()));
    }
    let mut pieces = reason.split('%');
    let mut message = format!("{}: {}", vm.inspect_text(subject)?, pieces.next().unwrap_or_default());
    for (piece, &detail) in pieces.zip(details) {
        match detail.cast::<Array>() {
            Some(array) if piece.starts_with('l') => message += &array.len().to_string(),
            _ => message += &vm.inspect_text(detail)?,
        }
        message += piece.get(1..).unwrap_or_default();
    }
    Err(Error::new(sym!("NoMatchingPatternError"), message))
}

#[primitive]
fn raise_pattern_key_missing(vm: &mut Vm, subject: Value, hash: Value, key: Value) -> Result<Value> {
    let message = format!("{}: key not found: {}", vm.inspect_text(subject)?, vm.inspect_text(key)?);
    Err(Error::new(sym!("NoMatchingPatternKeyError"), message).with(sym!("key"), key).with(sym!("matchee"), hash))
}
