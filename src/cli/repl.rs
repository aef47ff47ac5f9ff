//! The prompt that `rutile` gives on a terminal when it has no script. `repl.rb` has the loop; this is the line editor.

use crate::builtins::prelude::*;
use crate::compile;
use crate::object::Symbols;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor};
use std::cell::RefCell;
use std::path::PathBuf;

crate::core_library!("rutile/repl", "repl.rb");

const HISTORY_LINES: usize = 1000;

/// What Tab inserts at the start of a line.
const INDENT: &str = "  ";

/// Runs until the input ends.
pub fn run(vm: &mut Vm) -> Result<Value> {
    vm.load_core_library("rutile/repl")?;
    let scope = vm.constant(vm.object_class(), sym!("TOPLEVEL_BINDING"), crate::vm::Lookup::SCOPED)?;
    vm.call(vm.main_object, sym!("__repl"), &[scope])
}

/// What the editor asks of the VM, which waits in `repl_read` meanwhile.
struct Assistant {
    vm: *mut Vm,
    scope: Value,
}

impl rustyline::Helper for Assistant {}
impl rustyline::highlight::Highlighter for Assistant {}

impl rustyline::hint::Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let compiled = compile::compile(context.input().as_bytes(), &compile::Options::default(), &Symbols::default());
        let goes_on = compiled.is_err_and(|error| error.is_incomplete);
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl rustyline::completion::Completer for Assistant {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        if line[..cursor].rsplit('\n').next().is_some_and(|start| start.trim().is_empty()) {
            return Ok((cursor, vec![INDENT.into()]));
        }
        // SAFETY: the editor runs only inside `repl_read`, which has lent it the VM.
        let vm = unsafe { &mut *self.vm };
        let before =
            line[..cursor].trim_end_matches(|letter: char| letter.is_alphanumeric() || "_?!@$".contains(letter));
        let arguments = [self.scope, vm.utf8(before).value(), vm.utf8(&line[before.len()..cursor]).value()];
        let names = vm.call(vm.main_object, sym!("__repl_completions"), &arguments).ok().and_then(Value::cast::<Array>);
        let names = names.into_iter().flat_map(Array::iter).filter_map(Value::cast::<Str>);
        Ok((before.len(), names.map(|name| name.text(vm).into_owned()).collect()))
    }
}

#[derive(Default)]
struct Session(RefCell<Option<Editor<Assistant, FileHistory>>>);

impl Trace for Session {
    fn trace(&self, _: &mut Tracer) {}
}

fn history_path() -> Option<PathBuf> {
    std::env::home_dir().map(|home| home.join(".rutile_history"))
}

fn open_editor() -> rustyline::Result<Editor<Assistant, FileHistory>> {
    let config = Config::builder().auto_add_history(true).completion_type(CompletionType::List);
    let mut editor = Editor::with_config(config.max_history_size(HISTORY_LINES)?.build())?;
    // There is no history the first time.
    history_path().inspect(|path| drop(editor.load_history(path)));
    Ok(editor)
}

/// A whole statement; an empty String after Ctrl-C, and `nil` at the end of the input.
#[primitive]
fn repl_read(vm: &mut Vm, scope: Value) -> Result<Option<String>> {
    let failure = |error: ReadlineError| Error::io(error.to_string());
    let session = vm.state::<Session>();
    let mut editor = session.0.take().map_or_else(open_editor, Ok).map_err(failure)?;
    crate::builtins::io::flush_all(vm);
    editor.set_helper(Some(Assistant { vm, scope }));
    let input = editor.readline(">> ");
    // A home that cannot be written to only costs the history.
    history_path().inspect(|path| drop(editor.append_history(path)));
    session.0.replace(Some(editor));
    match input {
        Ok(statement) => Ok(Some(statement)),
        Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
        Err(ReadlineError::Eof) => Ok(None),
        Err(error) => Err(failure(error)),
    }
}
