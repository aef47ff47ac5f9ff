//! The parser for Onigmo's Ruby syntax. Open groups wait on an explicit stack.

mod class;
mod escape;
mod group;
mod reference;
mod repeat;

use super::Options;
use super::ast::{Assertion, Ast, Node, NodeId, SetId};
use super::charset::Charset;
use super::code_set::CodeSet;
use super::error::{Result, Warning};
use super::unicode;
use group::{GroupKind, OpenGroup};
use reference::PendingCall;

/// What parsing learnt besides the tree.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub warnings: Vec<Warning>,
    /// A `\u` escape stands for a character beyond ASCII.
    pub unicode_escape: bool,
    /// A `\x`, octal or meta escape stands for a byte beyond ASCII.
    pub byte_escape: bool,
    /// The pattern has a `\p{...}`.
    pub property: bool,
}

/// Which classes reach beyond ASCII: the options `d`, `a` and `u`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Default,
    Ascii,
    Unicode,
}

#[derive(Clone, Copy)]
struct Mode {
    options: Options,
    reach: Reach,
    in_lookbehind: bool,
}

struct Parser<'a> {
    source: &'a [u8],
    at: usize,
    charset: Charset,
    mode: Mode,
    ast: Ast,
    notes: Notes,
    open: Vec<OpenGroup>,
    /// The finished alternatives of every open group, and after each group's the items of its current one.
    items: Vec<NodeId>,
    /// Where in `items` the current alternative begins.
    sequence_start: usize,
    /// Plain parentheses do not capture, because some group has a name.
    named_only: bool,
    /// The body of the last group that set options. A quantifier after that group is not merged with one inside it.
    last_with_options: Option<NodeId>,
    calls: Vec<PendingCall>,
    highest_numbered_reference: Option<u32>,
    /// The set that each letter stands for when case is ignored.
    letters: [Option<SetId>; 26],
}

pub fn parse(source: &[u8], options: Options, charset: Charset) -> Result<(Ast, Notes)> {
    let mut parser = Parser::new(source, options, charset, false);
    parser.pattern()?;
    let named: usize = parser.ast.names.iter().map(|name| name.groups.len()).sum();
    if named > 0 && named + 1 < parser.ast.groups.len() {
        parser = Parser::new(source, options, charset, true);
        parser.pattern()?;
    }
    parser.resolve_references()?;
    Ok((parser.ast, parser.notes))
}

impl<'a> Parser<'a> {
    fn new(source: &'a [u8], options: Options, charset: Charset, named_only: bool) -> Self {
        Parser {
            source,
            at: 0,
            charset,
            mode: Mode { options, reach: Reach::Default, in_lookbehind: false },
            ast: Ast { nodes: Vec::with_capacity(source.len() + 1), groups: vec![NodeId(0)], ..Ast::default() },
            notes: Notes::default(),
            open: Vec::new(),
            items: Vec::with_capacity(16),
            sequence_start: 0,
            named_only,
            last_with_options: None,
            calls: Vec::new(),
            highest_numbered_reference: None,
            letters: [None; 26],
        }
    }

    fn pattern(&mut self) -> Result<()> {
        while let Some(code) = self.next_char() {
            match u8::try_from(code).unwrap_or(u8::MAX) {
                b'(' => self.open_group()?,
                b')' => {
                    self.close_option_scopes()?;
                    self.close_group()?;
                }
                b'|' => self.end_alternative(),
                b'[' => self.bracket_class()?,
                b'\\' => self.escape()?,
                b'.' => self.any_char(),
                b'^' => self.push(Node::Assert(Assertion::LineStart)),
                b'$' => self.push(Node::Assert(Assertion::LineEnd)),
                symbol @ (b'?' | b'*' | b'+') => self.simple_quantifier(symbol)?,
                b'{' if self.interval()? => {}
                b' ' | b'\t' | b'\n' | b'\r' | b'\x0C' if self.mode.options.extended => {}
                b'#' if self.mode.options.extended => while self.next_char().is_some_and(|code| code != 0x0A) {},
                byte => {
                    if byte == b']' && self.at > 1 {
                        self.warn("regular expression has ']' without escape");
                    }
                    self.literal(code);
                }
            }
        }
        self.close_option_scopes()?;
        if !self.open.is_empty() {
            return Err("end pattern with unmatched parenthesis".into());
        }
        let branches = self.take_alternatives(0);
        self.ast.groups[0] = self.alternation(branches);
        Ok(())
    }

    fn close_option_scopes(&mut self) -> Result<()> {
        while self.open.last().is_some_and(|group| matches!(group.kind, GroupKind::OptionScope)) {
            self.close_group()?;
        }
        Ok(())
    }

    fn peek(&self) -> Option<u8> {
        self.source.get(self.at).copied()
    }

    fn next_byte(&mut self) -> Option<u8> {
        self.peek().inspect(|_| self.at += 1)
    }

    fn next_char(&mut self) -> Option<u32> {
        let (code, len) = self.charset.decode(self.source, self.at)?;
        self.at += len;
        Some(code)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    /// Reads up to `limit` digits, if there are any. The value saturates.
    fn number(&mut self, radix: u32, limit: usize) -> Option<u32> {
        let mut value = None::<u32>;
        for _ in 0..limit {
            let Some(digit) = self.peek().and_then(|byte| char::from(byte).to_digit(radix)) else { break };
            value = Some(value.unwrap_or(0).saturating_mul(radix).saturating_add(digit));
            self.at += 1;
        }
        value
    }

    fn warn(&mut self, message: impl Into<String>) {
        self.notes.warnings.push(Warning { message: message.into(), verbose_only: false });
    }

    /// Only the first warning of a kind is worth giving.
    fn warn_verbose(&mut self, message: &str) {
        if !self.notes.warnings.iter().any(|warning| warning.message == message) {
            self.notes.warnings.push(Warning { message: message.into(), verbose_only: true });
        }
    }

    fn push(&mut self, node: Node) {
        let node = self.ast.add(node);
        self.items.push(node);
    }

    fn set_node(&mut self, set: CodeSet) -> NodeId {
        let set = self.ast.add_set(set);
        self.ast.add(Node::Set(set))
    }

    fn push_set(&mut self, set: CodeSet) {
        let node = self.set_node(set);
        self.items.push(node);
    }

    fn any_char(&mut self) {
        let max = self.charset.max_code();
        let multiline = self.mode.options.multiline;
        self.push_set(if multiline { CodeSet::range(0, max) } else { CodeSet::range(0x0A, 0x0A).complement(max) });
    }

    /// Whether one character may equal several here. A look-behind needs a fixed width.
    fn folds_to_several(&self) -> bool {
        self.mode.options.ignore_case && self.charset == Charset::Utf8 && !self.mode.in_lookbehind
    }

    fn literal(&mut self, code: u32) {
        let node = self.char_node(code);
        let node = self.with_expansions(node, [code]);
        self.items.push(node);
    }

    fn char_node(&mut self, code: u32) -> NodeId {
        let ascii = u8::try_from(code).ok().filter(u8::is_ascii);
        if !self.mode.options.ignore_case || ascii.is_some_and(|byte| !byte.is_ascii_alphabetic()) {
            return self.ast.add(Node::Char(code));
        }
        let letter = ascii.map(|byte| usize::from(byte.to_ascii_lowercase() - b'a'));
        let known = letter.and_then(|letter| self.letters[letter]);
        let set = known.unwrap_or_else(|| self.ast.add_set(unicode::fold(&CodeSet::range(code, code), self.charset)));
        if let Some(letter) = letter {
            self.letters[letter] = Some(set);
        }
        self.ast.add(Node::Set(set))
    }

    /// `node`, or else the several characters that one of `codes` folds to.
    fn with_expansions(&mut self, node: NodeId, codes: impl IntoIterator<Item = u32>) -> NodeId {
        if !self.folds_to_several() {
            return node;
        }
        let mut branches = vec![node];
        for expansion in codes.into_iter().filter_map(unicode::expansion) {
            let chars = expansion.into_iter().map(|code| self.char_node(code)).collect();
            branches.push(self.ast.add(Node::Sequence(chars)));
        }
        self.alternation(branches)
    }

    /// Lets each pair of letters in `items` that has a ligature match it too.
    fn allow_ligatures(&mut self, items: &mut Vec<NodeId>) {
        let mut kept: Vec<NodeId> = Vec::with_capacity(items.len());
        for &item in items.iter() {
            let letter = |node: NodeId| match self.ast[node] {
                Node::Set(set) => self.letters.iter().position(|&known| known == Some(set)).map(|at| b'a' + at as u8),
                _ => None,
            };
            let pair = kept.last().and_then(|&last| Some((last, unicode::ligatures([letter(last)?, letter(item)?])?)));
            let Some((last, ligatures)) = pair else {
                kept.push(item);
                continue;
            };
            let letters = self.ast.add(Node::Sequence(vec![last, item]));
            let ligature = self.set_node(ligatures.iter().map(|&char| (char.into(), char.into())).collect());
            kept.pop();
            kept.push(self.ast.add(Node::Alternation(vec![letters, ligature])));
        }
        *items = kept;
    }

    /// Replaces the items of the current alternative by one node.
    fn end_alternative(&mut self) {
        if self.items.len() != self.sequence_start + 1 {
            let mut items = self.items.split_off(self.sequence_start);
            if self.folds_to_several() {
                self.allow_ligatures(&mut items);
            }
            self.push(Node::Sequence(items));
        }
        self.sequence_start = self.items.len();
    }

    fn take_alternatives(&mut self, first: usize) -> Vec<NodeId> {
        self.end_alternative();
        self.items.split_off(first)
    }

    fn alternation(&mut self, branches: Vec<NodeId>) -> NodeId {
        if let [only] = branches[..] { only } else { self.ast.add(Node::Alternation(branches)) }
    }
}
