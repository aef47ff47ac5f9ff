//! JSON, with the interface of the json gem. `json.rb` has the options that call Ruby code.

mod generate;
mod parse;

use crate::builtins::encoding;
use crate::builtins::prelude::*;

crate::core_library!("json", "json.rb");

const DEFAULT_MAX_NESTING: usize = 100;

#[initializer(JSON)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    vm.define_constant(module, sym!("VERSION"), vm.ascii("2.18.0").frozen(vm));
    vm.define_constant(module, sym!("JSON_LOADED"), true);
    for (name, number) in
        [(sym!("NaN"), f64::NAN), (sym!("Infinity"), f64::INFINITY), (sym!("MinusInfinity"), f64::NEG_INFINITY)]
    {
        vm.define_constant(module, name, vm.float(number));
    }
    Ok(())
}

#[initializer(JSON::Ext::Generator::GeneratorMethods::Native)]
fn extend_core_classes(vm: &mut Vm, native: Class) -> Result<()> {
    let json = vm.core_class(sym!("JSON"));
    vm.define_constant(json, sym!("State"), vm.core_class(generate::STATE_CLASS));
    vm.define_constant(json, sym!("Parser"), vm.core_class(sym!("JSON::Ext::Parser")));
    vm.include_module(vm.object_class(), vm.core_class(sym!("JSON::Ext::Generator::GeneratorMethods::Object")))?;
    [
        ClassId::NIL,
        ClassId::TRUE,
        ClassId::FALSE,
        ClassId::INTEGER,
        ClassId::FLOAT,
        ClassId::STRING,
        ClassId::ARRAY,
        ClassId::HASH,
    ]
    .into_iter()
    .try_for_each(|class| vm.include_module(vm.class(class), native))
}

/// 0, nil and false mean no limit.
fn nesting_limit(option: Option<Value>) -> usize {
    option.map_or(DEFAULT_MAX_NESTING, |limit| {
        limit.as_fixnum().filter(|&limit| limit > 0).map_or(usize::MAX, |limit| limit as usize)
    })
}

/// The text with UTF-8 bytes, which binary text is taken to have.
#[inline]
fn as_utf8(vm: &mut Vm, text: Str) -> Result<Str> {
    match text.encoding() {
        Encoding::UTF_8 | Encoding::US_ASCII | Encoding::BINARY => Ok(text),
        _ => encoding::transcode(vm, text, Encoding::UTF_8),
    }
}

/// The length of the leading bytes that stand for themselves in a JSON string, and whether they are all ASCII.
#[inline(always)]
fn plain_prefix(bytes: &[u8]) -> (usize, bool) {
    const ONES: u64 = 0x0101_0101_0101_0101;
    const HIGH: u64 = ONES << 7;
    let (mut length, mut seen) = (0, 0);
    while let Some(&word) = bytes[length..].first_chunk() {
        let word = u64::from_le_bytes(word);
        let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;
        let special = (below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1)) & HIGH;
        if special != 0 {
            return (
                length + special.trailing_zeros() as usize / 8,
                (seen | word & (special - 1) & !special) & HIGH == 0,
            );
        }
        (length, seen) = (length + 8, seen | word);
    }
    let tail = bytes[length..].iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count();
    (length + tail, seen & HIGH == 0 && bytes[length..][..tail].is_ascii())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn words_find_what_bytes_find(text in "[a-z #]{0,20}[é!]?[\"\\\\\n]?[é#\\]\"]{0,9}") {
            let length = text.find(['"', '\\', '\n']).unwrap_or(text.len());
            prop_assert_eq!(super::plain_prefix(text.as_bytes()), (length, text[..length].is_ascii()));
        }
    }
}
