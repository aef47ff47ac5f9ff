//! Syntax tree to instruction sequences.
//!
//! One pass over Prism's tree. Each expression is compiled either for its value, which it leaves on the stack, or for
//! its effects alone. The graph of jumps is reducible, and every backward edge is a plain `jump` to a loop's header.

mod assembly;
mod assignment;
mod calls;
mod control;
mod defined;
mod definitions;
mod expression;
mod literals;
mod parameters;
mod patterns;
mod scope;
#[cfg(test)]
mod tests;
mod unwinding;

pub use crate::syntax::{SyntaxError, SyntaxErrorKind, Warning};

use crate::iseq::{Insn, Iseq, IseqKind, Literal, Optimizations, Script};
use crate::object::{Encoding, Symbol, Symbols};
use crate::syntax::{self, Lines, StackLimit, Tree};
use ruby_prism::{CommandLineFlag, ConstantId, ParseOptions, ProgramNode, ScopeForwardingFlag, StatementsNode};
use scope::{Role, Scope};
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Options {
    /// `Main`, `Top` or `Eval`.
    pub kind: IseqKind,
    pub path: Box<[u8]>,
    /// The number of the first line.
    pub line: i32,
    /// The source encoding, unless a magic comment names another.
    pub encoding: Encoding,
    pub is_core: bool,
    pub frozen_string_literal: Option<bool>,
    /// Has each frozen or chilled String literal remember where it was written.
    pub debugs_string_literals: bool,
    /// The scopes around an `eval`, innermost first. Its own locals are level 0, and `scopes[0]` is level 1.
    pub scopes: Vec<Rc<Iseq>>,
    /// Variables to declare besides those in the text.
    pub locals: Vec<Symbol>,
    /// The root's label, if not the usual one for its kind.
    pub label: Option<Rc<str>>,
    pub switches: Switches,
    pub optimizations: Optimizations,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            kind: IseqKind::Top,
            path: Box::default(),
            line: 1,
            encoding: Encoding::UTF_8,
            is_core: false,
            frozen_string_literal: None,
            debugs_string_literals: false,
            scopes: Vec::new(),
            locals: Vec::new(),
            label: None,
            switches: Switches::empty(),
            optimizations: Optimizations::all(),
        }
    }
}

bitflags::bitflags! {
    /// The command-line switches that change how the main program is read.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct Switches: u8 {
        /// `-e`
        const INLINE = 1;
        /// `-n` or `-p`
        const LOOP = 2;
        /// `-p`
        const PRINT = 4;
        /// `-a`
        const SPLIT = 8;
        /// `-l`
        const CHOMP = 16;
    }
}

#[derive(Debug)]
pub struct Compiled {
    pub script: Script,
    pub warnings: Vec<Warning>,
    /// Where the text after `__END__` starts.
    pub data_offset: Option<usize>,
}

pub fn compile(source: &[u8], options: &Options, symbols: &Symbols) -> Result<Compiled, SyntaxError> {
    let compiled = syntax::with_deep_stack(|stack_limit| {
        let parse_options = parse_options(options, symbols);
        let tree = Tree::parse(source, &options.path, &parse_options)?;
        let encoding = match tree.encoding_name() {
            b"UTF-8" => Encoding::UTF_8,
            name => Encoding::find(name).unwrap_or(options.encoding),
        };
        let program = tree.program();
        let mut compiler = Compiler {
            options,
            symbols,
            encoding,
            lines: tree.lines(),
            stack_limit,
            hints: if options.is_core { Hints::default() } else { Hints::of(source) },
            literals: Vec::new(),
            iseq_count: 1,
            scope: Scope::new(options.kind, Role::Plain, root_label(options), crate::sym!("")),
            outer: Vec::new(),
            offset: 0,
            warnings: Vec::new(),
            error: None,
        };
        let root = compiler.program(&program);
        if let Some(error) = compiler.error {
            return Err(error);
        }
        let Compiler { literals, iseq_count, mut warnings, .. } = compiler;
        let script = Script {
            root,
            literals,
            iseq_count,
            path: options.path.clone(),
            encoding,
            is_core: options.is_core,
            optimizations: options.optimizations,
        };
        if !options.is_core {
            warnings.splice(0..0, tree.warnings());
        }
        Ok(Compiled { script, warnings, data_offset: tree.data_offset() })
    });
    compiled.unwrap_or_else(|| Err(SyntaxError::at(&options.path, options.line, "not enough memory to compile")))
}

fn root_label(options: &Options) -> Rc<str> {
    match (&options.label, options.scopes.first()) {
        (Some(label), _) => label.clone(),
        (None, Some(parent)) => parent.label.clone(),
        (None, None) if options.kind == IseqKind::Top => "<top (required)>".into(),
        (None, None) => "<main>".into(),
    }
}

fn parse_options(options: &Options, symbols: &Symbols) -> ParseOptions {
    let switches = [
        (Switches::INLINE, CommandLineFlag::E),
        (Switches::LOOP, CommandLineFlag::N),
        (Switches::PRINT, CommandLineFlag::P),
        (Switches::SPLIT, CommandLineFlag::A),
        (Switches::CHOMP, CommandLineFlag::L),
    ];
    let switches = switches.into_iter().filter(|(switch, _)| options.switches.contains(*switch));
    let mut prism = ruby_prism::Options::default()
        .version(ruby_prism::Version::CRuby4_0)
        .filepath(&String::from_utf8_lossy(&options.path).replace('\0', ""))
        .line(options.line)
        .frozen_string_literal(options.frozen_string_literal)
        .command_line(switches.map(|(_, flag)| flag).collect());
    if options.encoding != Encoding::UTF_8 {
        prism = prism.encoding(options.encoding.name());
    }
    if options.kind == IseqKind::Eval {
        let enclosing = options.scopes.iter().rev().map(|iseq| parse_scope(iseq, symbols));
        prism = prism.scopes(enclosing.chain([ruby_prism::Scope::default()]).collect());
    }
    prism.build()
}

/// What the parser must know of a scope around an `eval`.
fn parse_scope(iseq: &Iseq, symbols: &Symbols) -> ruby_prism::Scope {
    let (mut locals, mut forwarding) = (Vec::new(), Vec::new());
    for &name in iseq.locals.iter().flatten() {
        match symbols.bytes(name) {
            b"*" if iseq.params.forwards => forwarding.push(ScopeForwardingFlag::All),
            b"*" => forwarding.push(ScopeForwardingFlag::Positionals),
            b"**" => forwarding.push(ScopeForwardingFlag::Keywords),
            b"&" => forwarding.push(ScopeForwardingFlag::Block),
            [b'_', b'1'..=b'9'] => {}
            name => locals.push(name.to_vec()),
        }
    }
    ruby_prism::Scope::default().locals(locals).forwarding(forwarding)
}

/// What a search of the whole text suggests, before its tree is walked.
#[derive(Default)]
struct Hints {
    /// After an `alias $new $old`, any global could be `$~`.
    aliases_globals: bool,
    /// Its calls of `eval` are likely to be of its own method, as in an interpreter. Should one reach Kernel's after
    /// all, the VM makes the environment then.
    defines_eval: bool,
}

impl Hints {
    fn of(source: &[u8]) -> Self {
        let after =
            |word: &'static str| memchr::memmem::find_iter(source, word).map(move |at| &source[at + word.len()..]);
        Self {
            aliases_globals: after("alias").any(|rest| rest.trim_ascii_start().starts_with(b"$")),
            defines_eval: after("def eval").chain(after("def self.eval")).any(|rest| matches!(rest, [b'(' | b' ', ..])),
        }
    }
}

struct Compiler<'a> {
    options: &'a Options,
    symbols: &'a Symbols,
    encoding: Encoding,
    lines: Lines<'a>,
    stack_limit: StackLimit,
    hints: Hints,
    literals: Vec<Literal>,
    iseq_count: usize,
    /// The ISeq being written, and those around it, outermost first.
    scope: Scope<'a>,
    outer: Vec<Scope<'a>>,
    /// The place in the source that new instructions are attributed to.
    offset: u32,
    warnings: Vec<Warning>,
    /// The first error. Compiling goes on after it, so that no other function has to fail.
    error: Option<SyntaxError>,
}

impl<'a> Compiler<'a> {
    fn program(&mut self, program: &ProgramNode<'a>) -> Rc<Iseq> {
        self.scope.iseq.span = self.span(&program.location());
        self.scope.iseq.traits.has_env = true;
        self.scope.iseq.locals.extend(self.options.locals.iter().copied().map(Some));
        self.declare_all(&program.locals());
        let statements = program.statements();
        if self.options.switches.contains(Switches::LOOP) {
            self.scope.iseq.traits.reads_last_match = true;
            // Prism has wrapped the program in `while gets`.
            if let Some(body) = statements.body().first().and_then(|first| first.as_while_node()?.statements()) {
                self.begin_blocks(&body);
            }
        }
        self.begin_blocks(&statements);
        self.statements(Some(statements), true);
        self.emit(Insn::Leave);
        if let [.., before, last] = &mut self.scope.iseq.lines[..] {
            last.number = before.number;
        }
        let placeholder = Scope::new(IseqKind::Top, Role::Plain, self.scope.iseq.label.clone(), self.scope.iseq.name);
        let root = std::mem::replace(&mut self.scope, placeholder);
        self.assemble(root)
    }

    /// `BEGIN` blocks run before everything else in their file.
    fn begin_blocks(&mut self, statements: &StatementsNode<'a>) {
        for statement in &statements.body() {
            if let Some(body) = statement.as_pre_execution_node().and_then(|block| block.statements()) {
                self.begin_blocks(&body);
                self.statements(Some(body), false);
            }
        }
    }

    fn specializes(&self) -> bool {
        self.options.optimizations.contains(Optimizations::SPECIALIZED_INSTRUCTION)
    }

    fn fail(&mut self, message: &str) {
        if self.error.is_none() {
            self.error = Some(SyntaxError::at(&self.options.path, self.lines.line(self.offset), message));
        }
    }

    /// Whether to stop descending, because the tree is deeper than the stack allows.
    fn is_too_deep(&mut self) -> bool {
        let is_reached = self.stack_limit.is_reached();
        if is_reached {
            self.fail("expression is nested too deeply");
        }
        is_reached
    }

    /// A count that must fit the 16 bits of an operand.
    fn narrow(&mut self, count: usize, what: &str) -> u16 {
        u16::try_from(count).unwrap_or_else(|_| {
            self.fail(&format!("too many {what} (the limit is {})", u16::MAX));
            0
        })
    }

    fn symbol(&self, name: &ConstantId<'a>) -> Symbol {
        self.symbols.intern_bytes(name.as_slice(), self.encoding)
    }
}
