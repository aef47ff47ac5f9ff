//! What the options mean for the running program: globals, constants, the load path and libraries.

use super::options::{Options, Verbosity, Word};
use super::script::{MainScript, as_path};
use crate::builtins::prelude::*;
use crate::builtins::program::{self, Program};
use crate::compile::Switches;
use std::os::unix::ffi::OsStrExt;

/// The methods that `-n` and `-p` add to Kernel.
const LINE_EDITING: &str = include_str!("line_editing.rb");

/// Text from the system, in the default external encoding.
fn external(vm: &Vm, word: &[u8]) -> Str {
    vm.string(word, crate::builtins::encoding::defaults(vm).0)
}

pub fn prepare(vm: &mut Vm, options: &Options, script: &[u8]) -> Result<()> {
    vm.frozen_string_literal = options.frozen_string_literal;
    vm.debugs_string_literals = options.debugs_string_literals;
    vm.state::<Program>().switches.set(options.switches);
    // Warnings are still off, so that these settings draw none.
    vm.verbose = Value::NIL;
    set_encodings(vm, options)?;
    set_separators(vm, options)?;
    set_warnings(vm, options)?;
    extend_load_path(vm, options)?;
    set_arguments(vm, options)?;
    // `__FILE__` is UTF-8 in every locale, and the two must be equal.
    vm.set_global(
        sym!("$0"),
        if script.is_ascii() { external(vm, script) } else { vm.string(script, Encoding::UTF_8) },
    )?;
    if options.switches.contains(Switches::LOOP) {
        vm.run_core(LINE_EDITING, vm.core_class(sym!("Kernel")))?;
    }
    let mut jit = crate::tier::Settings::default();
    // Reading the command line has checked them.
    options.jit_flags.iter().for_each(|(flag, value)| drop(jit.apply(flag, value.as_deref())));
    crate::tier::start(vm, jit)?;
    vm.collector.verifies = options.verifies_heap;
    vm.set_gc_stress(options.gc_stress.and_then(std::num::NonZeroU32::new));
    Ok(())
}

fn set_encodings(vm: &mut Vm, options: &Options) -> Result<()> {
    let settings = [
        (sym!("default_external="), &options.external_encoding),
        (sym!("default_internal="), &options.internal_encoding),
    ];
    for (setter, name) in settings {
        if let Some(name) = name {
            vm.call(vm.core_class(sym!("Encoding")), setter, &[external(vm, name).value()])?;
        }
    }
    Ok(())
}

fn set_separators(vm: &mut Vm, options: &Options) -> Result<()> {
    for (name, setting) in [(sym!("$/"), &options.record_separator), (sym!("$\\"), &options.output_separator)] {
        if let Some(separator) = setting {
            vm.set_global(name, separator.as_ref().map(|separator| external(vm, separator).frozen(vm)))?;
        }
    }
    if let Some(pattern) = &options.field_separator {
        let pattern = vm.call(vm.core_class(sym!("Regexp")), sym!("new"), &[external(vm, pattern).value()])?;
        vm.set_global(sym!("$;"), pattern)?;
    }
    options.in_place_suffix.iter().try_for_each(|suffix| vm.set_global(sym!("$-i"), external(vm, suffix)))
}

fn set_warnings(vm: &mut Vm, options: &Options) -> Result<()> {
    vm.verbose = match options.verbosity {
        Some(Verbosity::Silent) => Value::NIL,
        Some(Verbosity::Normal) | None => Value::FALSE,
        Some(Verbosity::Verbose) => Value::TRUE,
    };
    for &(category, is_on) in &options.warnings {
        vm.call(vm.core_class(sym!("Warning")), sym!("[]="), &[vm.symbols.intern(category).value(), is_on.into()])?;
    }
    if let Some(limit) = options.backtrace_limit {
        crate::builtins::exception::set_backtrace_limit(vm, limit);
    }
    if options.debug { vm.set_global(sym!("$DEBUG"), true) } else { Ok(()) }
}

fn extend_load_path(vm: &mut Vm, options: &Options) -> Result<()> {
    let directories = vm.array(&[]);
    for directory in &options.load_paths {
        let expanded = crate::builtins::load::expand(vm, as_path(directory))?;
        directories.push(vm, external(vm, expanded.as_os_str().as_bytes()));
    }
    let rubylib = std::env::var_os("RUBYLIB").unwrap_or_default();
    for directory in rubylib.as_bytes().split(|&byte| byte == b':').filter(|directory| !directory.is_empty()) {
        directories.push(vm, external(vm, directory));
    }
    crate::builtins::load::load_path(vm).splice(vm, 0..0, directories.as_slice(vm));
    Ok(())
}

fn set_arguments(vm: &mut Vm, options: &Options) -> Result<()> {
    let mut words = options.arguments.iter().peekable();
    let is_switch = |word: &&Word| options.parses_script_switches && word.len() > 1 && word[0] == b'-';
    while let Some(switch) = words.next_if(is_switch).filter(|switch| *switch != b"--") {
        set_switch_global(vm, &switch[1..])?;
    }
    let argv = program::arguments(vm);
    words.for_each(|word| argv.push(vm, external(vm, word)));
    Ok(())
}

/// With `-s`, `-name=value` sets `$name`.
fn set_switch_global(vm: &mut Vm, switch: &[u8]) -> Result<()> {
    let mut parts = switch.splitn(2, |&byte| byte == b'=');
    let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        return Err(Error::new(sym!("NameError"), format!("invalid name for global variable - -{name}")));
    }
    let value = parts.next().map_or(Value::TRUE, |value| external(vm, value).value());
    vm.set_global(vm.symbols.intern(&format!("${}", name.replace('-', "_"))), value)
}

pub fn require_libraries(vm: &mut Vm, options: &Options) -> Result<()> {
    if options.gems == Some(false) {
        vm.remove_constant(vm.object_class(), sym!("Gem"));
    }
    if options.did_you_mean == Some(false) {
        vm.remove_constant(vm.object_class(), sym!("DidYouMean"));
    }
    if options.error_highlight.or(options.gems) == Some(false) {
        crate::builtins::exception::disable_snippets(vm);
    }
    let features = [(options.gems, &b"rubygems"[..]), (options.did_you_mean, b"did_you_mean")];
    let features = features.into_iter().filter(|&(setting, _)| setting == Some(true)).map(|(_, name)| name);
    for library in features.chain(options.libraries.iter().map(Vec::as_slice)) {
        vm.call(vm.main_object, sym!("require"), &[external(vm, library).value()])?;
    }
    Ok(())
}

/// `DATA` reads what follows `__END__`, which is at this offset in the source.
pub fn define_data(vm: &mut Vm, main: &MainScript, offset: usize, encoding: Encoding) -> Result<()> {
    let data = if main.is_file && as_path(&main.path).is_file() {
        let file = vm.call(vm.core_class(sym!("File")), sym!("new"), &[external(vm, &main.path).value()])?;
        vm.call(file, sym!("seek"), &[Value::fixnum((main.skipped + offset) as i64)])?;
        vm.call(file, sym!("set_encoding"), &[vm.ascii(encoding.name()).value()])?
    } else {
        // A pipe cannot be read twice.
        vm.call(vm.main_object, sym!("require"), &[vm.ascii("stringio").value()])?;
        vm.call(vm.core_class(sym!("StringIO")), sym!("new"), &[vm.string(&main.source[offset..], encoding).value()])?
    };
    vm.define_constant(vm.object_class(), sym!("DATA"), data);
    Ok(())
}
