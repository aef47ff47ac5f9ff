//! Parsing, by Prism, and its diagnostics in the form that CRuby prints.

mod diagnostics;
mod spot;
mod views;

pub use diagnostics::{SyntaxError, SyntaxErrorKind, Warning};
pub use spot::{Fault, underline};
pub use views::tokens;

use ruby_prism::{Node, ParseOptions, ParseResult, ProgramNode};
use ruby_prism_sys::pm_parser_t;
use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn pm_parser_encoding_name(parser: *const pm_parser_t) -> *const c_char;
}

/// A program that parsed without errors.
pub struct Tree<'a> {
    result: ParseResult<'a>,
    parser: *const pm_parser_t,
    root: *const ruby_prism_sys::pm_node_t,
}

impl<'a> Tree<'a> {
    pub fn parse(source: &'a [u8], path: &[u8], options: &'a ParseOptions) -> Result<Self, SyntaxError> {
        // Prism's offsets have 32 bits.
        if u32::try_from(source.len()).is_err() {
            return Err(SyntaxError::at(path, 1, "source is larger than 4 GB"));
        }
        let result = ruby_prism::parse_with_options(source, options);
        let Node::ProgramNode { parser, pointer, .. } = result.node() else {
            unreachable!("Prism always returns a program")
        };
        let tree = Self { result, parser, root: pointer.cast() };
        tree.error(path).map_or(Ok(tree), Err)
    }

    pub fn program(&self) -> ProgramNode<'_> {
        self.result.node().as_program_node().expect("checked by `parse`")
    }

    /// The name of the source encoding, after any magic comment.
    pub fn encoding_name(&self) -> &[u8] {
        // SAFETY: `result` keeps the parser alive, and the name is a static C string.
        unsafe { CStr::from_ptr(pm_parser_encoding_name(self.parser)) }.to_bytes()
    }

    /// Where the text after `__END__` starts.
    pub fn data_offset(&self) -> Option<usize> {
        let data = self.result.data_loc()?;
        let marker = memchr::memchr(b'\n', data.as_slice()).map_or(data.as_slice().len(), |newline| newline + 1);
        Some(data.start() as usize + marker)
    }

    pub fn lines(&self) -> Lines<'a> {
        // SAFETY: `result` keeps the parser alive.
        let first = unsafe { ruby_prism_sys::pm_parser_start_line(self.parser) };
        Lines { starts: self.result.line_offsets(), first, latest: Cell::new(0) }
    }
}

/// Turns byte offsets into line numbers.
pub struct Lines<'a> {
    starts: &'a [u32],
    first: i32,
    /// Most questions are about the same line as the one before.
    latest: Cell<usize>,
}

impl Lines<'_> {
    pub fn line(&self, offset: u32) -> i32 {
        self.position(offset).0
    }

    /// The line and the column.
    pub fn position(&self, offset: u32) -> (i32, u32) {
        let mut index = self.latest.get();
        if offset < self.starts[index] || self.starts.get(index + 1).is_some_and(|&next| offset >= next) {
            index = self.starts.partition_point(|&start| start <= offset).saturating_sub(1);
            self.latest.set(index);
        }
        (self.first.wrapping_add(index as i32), offset.saturating_sub(self.starts[index]))
    }
}

/// Enough for Prism at its own limit of nesting.
const STACK_SIZE: usize = 16 << 20;
const STACK_PER_BYTE: usize = 256;
const STACK_MARGIN: usize = 256 << 10;

/// Tells a recursive walk of a tree when to give up.
#[derive(Clone, Copy)]
pub struct StackLimit(usize);

impl StackLimit {
    pub fn is_reached(self) -> bool {
        stack_address() < self.0
    }
}

#[inline(always)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

/// Runs `work` on a stack of its own, since the caller may be a fiber with little left. `None` if memory is short.
pub fn with_deep_stack<T>(work: impl FnOnce(StackLimit) -> T) -> Option<T> {
    thread_local! {
        static SPARE: RefCell<Option<corosensei::stack::DefaultStack>> = const { RefCell::new(None) };
    }
    let mut stack = SPARE.take().or_else(|| corosensei::stack::DefaultStack::new(STACK_SIZE).ok())?;
    let result = corosensei::on_stack(&mut stack, || work(StackLimit(stack_address() - (STACK_SIZE - STACK_MARGIN))));
    SPARE.set(Some(stack));
    Some(result)
}

/// Parses a whole program, and shows its tree to one of Prism's printers. Those recurse without a limit of their own.
pub fn view<T>(source: &[u8], path: &[u8], show: impl FnOnce(&Tree) -> T) -> Result<T, SyntaxError> {
    let options = ruby_prism::Options::default()
        .version(ruby_prism::Version::CRuby4_0)
        .filepath(&String::from_utf8_lossy(path).replace('\0', ""))
        .partial_script(true)
        .build();
    // No tree is deeper than its text is long, and only the pages that are touched cost anything.
    let stack = corosensei::stack::DefaultStack::new(STACK_SIZE + source.len().saturating_mul(STACK_PER_BYTE));
    let stack = stack.map_err(|_| SyntaxError::at(path, 1, "not enough memory to show the tree"))?;
    corosensei::on_stack(stack, || Tree::parse(source, path, &options).map(|tree| show(&tree)))
}
