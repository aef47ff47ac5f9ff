//! Compiling and running source text: files, and `eval` in a scope.

use super::code::Blueprint;
use super::{Args, Code, Cref, Env, Error, Frame, LoadedScript, Proc, Result, Role, Vm};
use crate::compile::{self, Options, SyntaxErrorKind};
use crate::heap::{Gc, Trace, Tracer, Value};
use crate::iseq::IseqKind;
use crate::object::{Assumption, Class, Encoding, Heap, Str};
use crate::sym;

/// A place that code can be evaluated in: what a Binding holds.
#[derive(Clone, Copy)]
pub struct Scope {
    pub code: Gc<Code>,
    /// An environment of that code.
    pub env: Env,
    pub this: Value,
    /// As a Proc has it.
    pub definee: Value,
    pub cref: Gc<Cref>,
}

impl Trace for Scope {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&[self.code.value(), self.env.value(), self.this, self.definee, self.cref.value()][..]);
    }
}

impl Scope {
    pub fn of_frame(heap: &Heap, frame: &mut Frame) -> Self {
        let (code, env) = (frame.code, frame.ensure_env(heap));
        Self { code, env, this: frame.this, definee: frame.definee(), cref: code.cref }.exposed(heap)
    }

    /// The scope that a block was written in. A symbol's Proc has none.
    pub fn of_proc(heap: &Heap, closure: Proc) -> Option<Self> {
        let code = closure.code().parent?;
        Some(
            Self { code, env: closure.env()?, this: closure.this(), definee: closure.definee(), cref: code.cref }
                .exposed(heap),
        )
    }

    /// Compiled code keeps locals that no block assigns in registers across calls, which a Binding can now get round.
    pub fn exposed(self, heap: &Heap) -> Self {
        for code in self.code.scopes().filter(|code| !code.iseq.traits.reflects) {
            code.is_exposed.set(true);
            if !code.script.binding_taken.replace(true) {
                heap.assumptions.break_one(Assumption::NoBinding(code.script.cell().address()));
            }
        }
        self
    }
}

impl Vm {
    /// Compiles source text, and prints the warnings about it.
    pub fn compile(&mut self, source: &[u8], options: &Options) -> Result<(Gc<LoadedScript>, Option<usize>)> {
        let (compiled, names) = self.symbols.recording(|| compile::compile(source, options, &self.symbols));
        let compiled = compiled.map_err(|error| match error.kind {
            SyntaxErrorKind::Syntax => Error::new(sym!("SyntaxError"), error.message)
                .with(sym!("path"), self.string(&options.path, Encoding::UTF_8)),
            SyntaxErrorKind::Argument => Error::argument(error.message),
            SyntaxErrorKind::Load => Error::new(sym!("LoadError"), error.message),
        })?;
        let script = LoadedScript::new(self, compiled.script, names);
        for warning in &compiled.warnings {
            if !warning.verbose || self.verbose.is_truthy() {
                let path = String::from_utf8_lossy(&options.path);
                self.emit_warning(&format!("{path}:{}: warning: {}\n", warning.line, warning.message), None)?;
            }
        }
        if options.kind == IseqKind::Main && matches!(&*options.path, b"-" | b"-e") {
            script.unsaved_source.get_or_init(|| source.into());
        }
        Ok((script, compiled.data_offset))
    }

    pub fn compile_options(&self, kind: IseqKind, path: &[u8]) -> Options {
        Options {
            kind,
            path: path.into(),
            frozen_string_literal: self.frozen_string_literal,
            debugs_string_literals: self.debugs_string_literals,
            ..Options::default()
        }
    }

    /// Runs a file's text at the top level.
    pub fn run_file(&mut self, source: &[u8], path: &[u8], kind: IseqKind) -> Result<Value> {
        let (script, _) = self.compile(source, &self.compile_options(kind, path))?;
        self.report_event(super::TraceEvents::SCRIPT_COMPILED, Value::NIL)?;
        self.note_real_path(script);
        self.run_script(script, self.main_object, Cref::top(self))
    }

    pub fn note_real_path(&self, script: Gc<LoadedScript>) {
        use std::os::unix::ffi::OsStrExt;
        let real_path = std::fs::canonicalize(std::ffi::OsStr::from_bytes(&script.script.path)).ok();
        script
            .real_path
            .set(real_path.map(|path| self.string(path.as_os_str().as_bytes(), Encoding::UTF_8).frozen(self)));
        script.write_barrier(self);
    }

    pub fn run_script(&mut self, script: Gc<LoadedScript>, this: Value, cref: Gc<Cref>) -> Result<Value> {
        let code = Blueprint::home(self, script.script.root.clone(), script, cref).build(self);
        self.invoke(code, this, Args::new(&[]).into())
    }

    /// Makes the scope of a script without running it. [`Vm::run_in_scope`] then runs it there.
    pub fn top_scope(&mut self, script: Gc<LoadedScript>) -> Scope {
        let cref = Cref::top(self);
        let code = Blueprint::home(self, script.script.root.clone(), script, cref).build(self);
        Scope {
            code,
            env: Env::new(self, Value::NIL, code.env_size),
            this: self.main_object,
            definee: Value::NIL,
            cref,
        }
    }

    /// Runs the code of a scope that [`Vm::top_scope`] or [`Vm::eval_scope`] has made, in its environment.
    pub fn run_in_scope(&mut self, scope: Scope) -> Result<Value> {
        let receiver = match scope.code.parent {
            Some(_) => Proc::new(self, scope.code, scope.env.link().cast(), scope.this, scope.definee).value(),
            None => scope.this,
        };
        self.check_stack()?;
        self.with_frame(scope.code, receiver, None, Some(scope.env), |vm, frame| {
            vm.resume_frame(frame, super::Resume::At(0))
        })
    }

    /// Compiles text inside a scope. The new scope has the variables that the text introduces.
    pub fn eval_scope(&mut self, outer: Scope, source: Str, path: &[u8], line: i32) -> Result<Scope> {
        if !source.encoding().is_ascii_compatible() {
            return Err(Error::argument("ASCII incompatible encoding"));
        }
        let options = Options { line, encoding: source.encoding(), ..self.compile_options(IseqKind::Eval, path) };
        let text = source.bytes(self).to_vec();
        let scope = self.nested_scope(outer, &text, options)?;
        self.report_event(super::TraceEvents::SCRIPT_COMPILED, source.value()).map(|()| scope)
    }

    /// A scope that adds one variable to another.
    pub fn scope_with_local(&mut self, outer: Scope, name: crate::object::Symbol) -> Result<Scope> {
        self.nested_scope(outer, b"", Options { locals: vec![name], ..self.compile_options(IseqKind::Eval, b"(eval)") })
    }

    fn nested_scope(&mut self, mut outer: Scope, source: &[u8], mut options: Options) -> Result<Scope> {
        // A bare `private` in the text must not outlast it.
        let copy = |cref: Gc<Cref>| Gc::hidden(self, (*cref).clone());
        outer.cref = copy(outer.cref);
        outer.definee = outer.definee.cast().map_or(outer.definee, |cref| copy(cref).value());
        options.scopes = outer.code.scopes().map(|code| code.iseq.clone()).collect();
        if options.scopes.len() >= usize::from(u16::MAX / 2) {
            return Err(Error::new(sym!("SystemStackError"), "scopes are nested too deeply"));
        }
        let (script, _) = self.compile(source, &options)?;
        let blueprint = Blueprint::within(outer.code, script.script.root.clone(), script, outer.cref);
        let code = Blueprint { role: Role::Block, parent: Some(outer.code), method: outer.code.method, ..blueprint }
            .build(self);
        Ok(Scope { code, env: Env::new(self, outer.env.value(), code.env_size), ..outer })
    }

    /// `class_eval` and `instance_eval` with a String: the caller's variables, and `class` as the innermost scope.
    pub fn eval_in_class(&mut self, source: Str, class: Class, this: Value, path: &[u8], line: i32) -> Result<Value> {
        let outer = self.caller_scope()?;
        // An Integer or a Symbol has no singleton class for `def` to go into.
        let definee = if this.cell().is_none() { Value::TRUE } else { Value::NIL };
        let outer = Scope { this, definee, cref: Cref::nested(self, class, outer.cref), ..outer };
        let scope = self.eval_scope(outer, source, path, line)?;
        self.run_in_scope(scope)
    }

    /// For a built-in that declares `frame`.
    pub fn caller_scope(&mut self) -> Result<Scope> {
        if let Some(frame) = self.caller_frame() {
            return Ok(Scope::of_frame(self, frame));
        }
        if self.caller_code().is_some() {
            return Err(Error::runtime(
                "cannot reach the variables of a compiled frame through another built-in method",
            ));
        }
        self.empty_scope()
    }

    /// A top level with no variables.
    pub fn empty_scope(&mut self) -> Result<Scope> {
        let (script, _) = self.compile(b"", &self.compile_options(IseqKind::Top, b"(eval)"))?;
        Ok(self.top_scope(script))
    }

    /// Runs Ruby in the style of the core library as the body of `class`.
    pub fn run_core(&mut self, source: impl AsRef<[u8]>, class: Class) -> Result<Value> {
        let (script, _) = self.compile(
            source.as_ref(),
            &Options { is_core: true, path: (*b"<internal>").into(), ..Options::default() },
        )?;
        let cref = self.core_cref(class);
        self.run_script(script, class.value(), cref)
    }
}
