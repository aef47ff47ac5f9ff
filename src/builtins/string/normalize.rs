//! Unicode normalisation.

use super::{check_writable, invalid_bytes};
use crate::builtins::encoding::transcode;
use crate::builtins::prelude::*;
use unicode_normalization::UnicodeNormalization;

type Normalizer = fn(&str) -> String;

#[method(String, "unicode_normalize")]
fn normalize(vm: &mut Vm, this: Str, Opt(form): Opt<Value>) -> Result<Str> {
    let encoding = this.encoding();
    if encoding == Encoding::US_ASCII {
        return Ok(this.copy(vm));
    }
    if !encoding.is_unicode() && encoding != const { Encoding::named("GB18030") } {
        return Err(Error::incompatible_encodings(format!(
            "Unicode Normalization not appropriate for {}",
            encoding.name()
        )));
    }
    let form = form.unwrap_or(sym!("nfc").value());
    let forms: [(Symbol, Normalizer); 4] = [
        (sym!("nfc"), |text| text.nfc().collect()),
        (sym!("nfd"), |text| text.nfd().collect()),
        (sym!("nfkc"), |text| text.nfkc().collect()),
        (sym!("nfkd"), |text| text.nfkd().collect()),
    ];
    let Some((_, convert)) = forms.into_iter().find(|(name, _)| name.value() == form) else {
        return Err(Error::argument(format!("Invalid normalization form {}.", vm.to_s(form)?.text(vm))));
    };
    if this.is_ascii(vm) {
        return Ok(this.copy(vm));
    }
    let text = transcode(vm, this, Encoding::UTF_8)?;
    let normal = vm.utf8(&convert(str::from_utf8(text.bytes(vm)).map_err(|_| invalid_bytes(encoding))?));
    transcode(vm, normal, encoding)
}

#[method(String, "unicode_normalize!")]
fn normalize_in_place(vm: &mut Vm, this: Str, form: Opt<Value>) -> Result<Str> {
    let normal = normalize(vm, this, form)?;
    check_writable(vm, this)?;
    this.take_from(vm, normal);
    Ok(this)
}

#[method(String, "unicode_normalized?")]
fn is_normalized(vm: &mut Vm, this: Str, form: Opt<Value>) -> Result<bool> {
    Ok(normalize(vm, this, form)?.equals(vm, this))
}
