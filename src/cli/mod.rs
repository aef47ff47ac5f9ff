//! The `rutile` command: reads the options, prepares the VM as they ask, and runs the main program.

mod environment;
mod failure;
mod generate;
mod options;
mod repl;
mod script;

use crate::builtins::prelude::*;
use crate::iseq::{self, IseqKind};
use options::{Action, Options, Origin, Refusal};
use script::MainScript;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Runs the command line of this process, and answers its exit status.
pub fn main() -> i32 {
    if std::env::args_os().nth(1).is_some_and(|first| first == "--jit-tune") {
        let tuned = crate::tier::tune(&std::env::args_os().skip(2).collect::<Vec<_>>());
        return tuned.map(|verdict| print(&verdict)).inspect_err(|error| eprintln!("rutile: {error}")).is_err().into();
    }
    let prepared = read_options().and_then(|mut options| Ok((open_script(&mut options)?, options)));
    let (script, options) = match prepared {
        Ok((Some(script), options)) => (script, options),
        Ok((None, _)) => return 0,
        Err(Refusal { message, class }) => {
            eprintln!("rutile: {message} ({class})");
            return 1;
        }
    };
    let (status, vm) = Vm::run(|vm| {
        failure::report_failures(vm);
        let outcome = run(vm, &options, &script);
        vm.finish(outcome)
    });
    // The system takes the memory back faster than destructors would.
    std::mem::forget(vm);
    status
}

fn read_options() -> options::Result<Options> {
    let mut options = Options::default();
    let mut words = std::env::args_os().skip(1).map(OsStringExt::into_vec).collect();
    options.read(&mut words, Origin::CommandLine)?;
    options.arguments = words;
    for variable in ["RUTILEOPT", "RUBYOPT"] {
        if let Some(line) = std::env::var_os(variable).filter(|_| options.reads_rubyopt != Some(false)) {
            options.read_more(line.as_bytes(), Origin::Environment(variable))?;
        }
    }
    Ok(options)
}

/// Writes to standard output before the VM has anything buffered for it. A reader that has gone is no error.
fn print(text: &str) {
    let mut output = std::io::stdout();
    let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
}

/// `None` if the options ask only for some text, which has then been printed.
fn open_script(options: &mut Options) -> options::Result<Option<MainScript>> {
    let version = || format!("{}\n", crate::builtins::load::description());
    let text = match options.action {
        Action::Help => generate::HELP.into(),
        Action::Generate(document) => document.text(),
        Action::Version => version(),
        Action::Copyright => format!("{}\n", crate::builtins::load::COPYRIGHT),
        _ => String::new(),
    };
    if !text.is_empty() {
        print(&text);
        return Ok(None);
    }
    if options.prints_version {
        print(&version());
    }
    if options.needs_script && options.inline.is_none() && options.arguments.is_empty() {
        return Ok(None);
    }
    for directory in &options.directories {
        std::env::set_current_dir(script::as_path(directory)).map_err(|error| Refusal {
            message: format!("Can't chdir to {}: {}", options::text(directory), script::reason(&error)),
            class: "fatal",
        })?;
    }
    let script = MainScript::read(options)?;
    for name in options.external_encoding.iter().chain(&options.internal_encoding) {
        Encoding::find(name).ok_or_else(|| Refusal::new(format!("unknown encoding name - {}", options::text(name))))?;
    }
    options.complaints.iter().for_each(|complaint| eprintln!("rutile: warning: {complaint}"));
    Ok(Some(script))
}

fn run(vm: &mut Vm, options: &Options, main: &MainScript) -> Result<Value> {
    environment::prepare(vm, options, &main.path)?;
    if options.action == Action::Run {
        environment::require_libraries(vm, options)?;
    }
    if let Action::DumpTokens | Action::DumpTree = options.action {
        print(&dump_syntax(options.action, main)?);
        return Ok(Value::NIL);
    }
    let mut settings = vm.compile_options(IseqKind::Main, &main.path);
    settings.switches = options.switches;
    settings.encoding = options.source_encoding.unwrap_or(settings.encoding);
    let (script, data_offset) = vm.compile(&main.source, &settings)?;
    match options.action {
        Action::CheckSyntax => print("Syntax OK\n"),
        Action::DumpInstructions => print(&iseq::disassemble(&script.script, &script.script.root, &vm.symbols)),
        _ => {
            if main.is_file {
                vm.note_real_path(script);
            }
            if let Some(offset) = data_offset {
                environment::define_data(vm, main, offset, script.script.encoding)?;
            }
            let scope = vm.top_scope(script);
            crate::builtins::binding::set_top_level(vm, scope)?;
            return if main.is_interactive { repl::run(vm) } else { vm.run_in_scope(scope) };
        }
    }
    Ok(Value::NIL)
}

fn dump_syntax(action: Action, main: &MainScript) -> Result<String> {
    let text = crate::syntax::view(&main.source, &main.path, |tree| {
        if action == Action::DumpTree {
            return String::from_utf8_lossy_owned(tree.to_drawing());
        }
        let (lines, mut tokens) = (tree.lines(), crate::syntax::tokens(&main.source));
        tokens.retain(|token| token.kind != "EOF");
        tokens.sort_by_key(|token| token.bytes.start);
        let rows = tokens.into_iter().map(|token| {
            let (line, column) = lines.position(token.bytes.start as u32);
            let text = options::text(main.source.get(token.bytes).unwrap_or_default());
            format!("{:<8} {:<24} {text:?}\n", format!("{line}:{column}"), token.kind)
        });
        rows.collect()
    });
    text.map_err(|error| Error::new(sym!("SyntaxError"), error.message))
}
