//! Instruction sequences: what the compiler makes and both tiers run.
//!
//! An ISeq is plain immutable data with no pointer into the Ruby heap. Caches, counters and literal objects belong to
//! the VM's instances of it.

mod call;
mod disassemble;
mod forwarding;
mod insn;
mod literal;
mod params;
mod verify;

pub use call::{CallFlags, CallInfo};
pub use disassemble::{describe_instruction, disassemble};
pub use insn::{ArrayMethod, ClassKind, DefinedKind, Insn, MatchKind, ThrowKind};
pub use literal::Literal;
pub use params::{Keyword, KeywordDefault, Params};
pub use verify::{stack_depths, verify};

use crate::object::{Encoding, Symbol};
use std::rc::Rc;

macro_rules! indexes {
    ($($(#[$doc:meta])* $name:ident($ty:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
        pub struct $name(pub $ty);

        impl $name {
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indexes! {
    /// An index into [`Iseq::insns`].
    Label(u32);
    /// An index into [`Iseq::locals`].
    Local(u16);
    /// How many scopes out.
    Level(u16);
    /// An index into [`Iseq::calls`]. No two instructions share one.
    CallId(u32);
    /// An index into [`Iseq::children`].
    ChildId(u32);
    /// An index into [`Iseq::paths`].
    PathId(u32);
    /// An index into [`Iseq::cases`].
    CaseId(u32);
    /// An index into [`Script::literals`].
    LiteralId(u32);
    /// Tells apart the ISeqs of one [`Script`], counting from 0.
    IseqId(u32);
}

/// Everything compiled from one file or `eval` string.
#[derive(Debug)]
pub struct Script {
    pub root: Rc<Iseq>,
    pub literals: Vec<Literal>,
    pub iseq_count: usize,
    pub path: Box<[u8]>,
    pub encoding: Encoding,
    /// Part of the core library, which behaves as if it were written in Rust.
    pub is_core: bool,
    pub optimizations: Optimizations,
}

bitflags::bitflags! {
    /// What the compiler may do that changes no result, by the names of CRuby's compile options.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Optimizations: u8 {
        /// Shortens chains of jumps.
        const PEEPHOLE_OPTIMIZATION = 1;
        /// Gives operators, `new` and `case` instructions of their own.
        const SPECIALIZED_INSTRUCTION = 2;
        /// Folds the commonest operands into their instructions.
        const OPERANDS_UNIFICATION = 4;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IseqKind {
    /// The program that the command line names.
    Main,
    /// Any other file.
    Top,
    Method,
    /// Also the body of `->`, `for`, `END` and `once`.
    Block,
    Class,
    /// Nested in the scope of its Binding, as a block is.
    Eval,
}

#[derive(Debug)]
pub struct Iseq {
    pub id: IseqId,
    pub kind: IseqKind,
    /// The name that a method, class or module is defined under.
    pub name: Symbol,
    /// As a listing shows it: `area`, `block (2 levels) in area`, `<class:Shape>`, `<main>`.
    pub label: Rc<str>,
    pub span: Span,
    pub params: Params,
    /// Parameters first. Temporaries that have no name in Ruby are `None`.
    pub locals: Vec<Option<Symbol>>,
    /// The most values that the operand stack ever holds, a handler's included.
    pub max_stack: usize,
    pub insns: Vec<Insn>,
    /// One for each instruction.
    pub lines: Vec<Line>,
    /// Innermost first.
    pub catch_table: Vec<CatchEntry>,
    pub calls: Vec<CallInfo>,
    pub children: Vec<Rc<Iseq>>,
    pub paths: Vec<ConstantPath>,
    pub cases: Vec<CaseTable>,
    pub traits: Traits,
}

impl Iseq {
    pub fn call(&self, id: CallId) -> &CallInfo {
        &self.calls[id.index()]
    }

    /// Whether its locals live in a scope of their own, or it can also see those of another.
    pub fn is_nested(&self) -> bool {
        matches!(self.kind, IseqKind::Block | IseqKind::Eval)
    }
}

/// What the compiler found out about an ISeq and the blocks inside it.
#[derive(Clone, Copy, Default, Debug)]
pub struct Traits {
    /// Its locals live on the heap: it has a block, is a file or `eval`, or has one of the next two traits.
    pub has_env: bool,
    /// It mentions `binding`, `eval` or their like, so it may get a Binding.
    pub reflects: bool,
    /// It may read `$~` or `$_`. Matches are recorded only for scopes that have this.
    pub reads_last_match: bool,
    /// It may use the block given to it: by `yield`, `block_given?`, `super`, a `&` parameter, or because it reflects.
    pub uses_block: bool,
    /// Its `yield`s, or a `&` parameter, hand control to the block given to it.
    pub yields: bool,
}

/// Lines count from the script's first line, and columns from 0.
#[derive(Clone, Copy, Default, Debug)]
pub struct Span {
    pub first_line: i32,
    pub first_column: u32,
    pub last_line: i32,
    pub last_column: u32,
}

#[derive(Clone, Copy, Default, Debug)]
pub struct Line {
    pub number: i32,
    /// In bytes, up to the greatest that fits. A call stands at its method's name.
    pub column: u16,
    pub events: Events,
}

bitflags::bitflags! {
    /// What a TracePoint sees at an instruction.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
    pub struct Events: u8 {
        const LINE = 1;
        const CLASS = 2;
        const END = 4;
        const CALL = 8;
        const RETURN = 16;
        const BLOCK_CALL = 32;
        const BLOCK_RETURN = 64;
    }
}

/// What to do when unwinding reaches an instruction in `start..end`. `depth` counts operands, not locals.
#[derive(Clone, Copy, Debug)]
pub struct CatchEntry {
    pub kind: CatchKind,
    pub start: Label,
    pub end: Label,
    pub depth: u32,
    pub handler: Label,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CatchKind {
    /// For exceptions: cuts the stack to `depth`, pushes the previous `$!` and the exception, sets `$!` and jumps.
    Rescue,
    /// The same for everything that unwinds. What it pushes is only good for `throw 0`.
    Ensure,
    /// Covers the code of a handler: puts back the `$!` kept in the stack slot `depth`, and goes on to the next entry.
    RestoreError,
    /// For a `break` from this block: cuts the stack to `depth`, pushes the value and jumps.
    Break(ChildId),
    /// These two are listed as CRuby lists them. `redo` and `next` themselves are plain jumps.
    Redo,
    Next,
}

#[derive(Clone, Debug)]
pub struct ConstantPath {
    /// Starts with `::`.
    pub absolute: bool,
    pub names: Vec<Symbol>,
}

/// The `when` clauses of a `case` whose conditions are all fixnum, Symbol, String, `nil`, `true` or `false` literals.
#[derive(Clone, Debug)]
pub struct CaseTable {
    /// In source order; the first of equal keys counts.
    pub cases: Vec<(LiteralId, Label)>,
    pub otherwise: Label,
}

impl CaseTable {
    pub fn targets(&self) -> impl Iterator<Item = Label> {
        self.cases.iter().map(|&(_, target)| target).chain([self.otherwise])
    }
}
