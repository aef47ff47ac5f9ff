//! Literals: numbers, strings, symbols, regexps, ranges, arrays and hashes.

use super::Compiler;
use crate::iseq::{CallFlags, Insn, Literal, LiteralId};
use crate::object::Encoding;
use crate::sym;
use dashu_int::{IBig, UBig};
use ruby_prism::{Node, NodeList, StringNode};

/// Longer lists are built in pieces of this size, which bounds the operand stack.
const CHUNK: u32 = 256;

/// Prism's flags on all four kinds of regexp node.
mod regexp_flag {
    pub const IGNORE_CASE: u16 = 1 << 2;
    pub const EXTENDED: u16 = 1 << 3;
    pub const MULTILINE: u16 = 1 << 4;
    pub const ONCE: u16 = 1 << 5;
    pub const EUC_JP: u16 = 1 << 6;
    pub const BINARY: u16 = 1 << 7;
    pub const WINDOWS_31J: u16 = 1 << 8;
    pub const UTF_8: u16 = 1 << 9;
}

/// Regexp's integer options, and the encoding that a letter fixes.
fn regexp_options(flags: u16) -> (Literal, Option<Encoding>) {
    use regexp_flag::*;
    let options = [(IGNORE_CASE, 1), (EXTENDED, 2), (MULTILINE, 4), (EUC_JP | WINDOWS_31J | UTF_8, 16), (BINARY, 32)];
    let options: u8 = options.iter().filter(|(flag, _)| flags & flag != 0).map(|(_, option)| option).sum();
    let encodings = [(EUC_JP, "EUC-JP"), (WINDOWS_31J, "Windows-31J"), (UTF_8, "UTF-8")];
    let encoding = encodings.iter().find(|(flag, _)| flags & flag != 0);
    (Literal::Integer(options.into()), encoding.and_then(|(_, name)| Encoding::find(name.as_bytes())))
}

pub(super) fn integer(value: &ruby_prism::Integer<'_>) -> IBig {
    let (is_negative, digits) = value.to_u32_digits();
    let magnitude = match digits {
        [digit] => UBig::from(*digit),
        _ => UBig::from_le_bytes(&digits.iter().flat_map(|digit| digit.to_le_bytes()).collect::<Vec<_>>()),
    };
    if is_negative { -IBig::from(magnitude) } else { magnitude.into() }
}

/// Whether a node always has the same frozen value.
pub(super) fn is_static(node: &Node<'_>) -> bool {
    match node {
        Node::NilNode { .. }
        | Node::TrueNode { .. }
        | Node::FalseNode { .. }
        | Node::IntegerNode { .. }
        | Node::FloatNode { .. }
        | Node::RationalNode { .. }
        | Node::ImaginaryNode { .. }
        | Node::SymbolNode { .. }
        | Node::RegularExpressionNode { .. }
        | Node::SourceLineNode { .. }
        | Node::SourceEncodingNode { .. } => true,
        Node::StringNode { .. } => node.as_string_node().is_some_and(|string| string.is_frozen()),
        _ => node.as_range_node().is_some_and(|range| {
            let is_plain = |end: &Node| matches!(end, Node::IntegerNode { .. } | Node::NilNode { .. });
            range.left().iter().chain(&range.right()).all(is_plain)
        }),
    }
}

/// A Hash freezes its String keys anyway.
fn is_static_key(node: &Node<'_>) -> bool {
    is_static(node) || matches!(node, Node::StringNode { .. })
}

/// A piece of a string with interpolation.
enum Piece<'a> {
    Text(Vec<u8>, Encoding),
    Code(Option<Node<'a>>),
}

impl<'a> Compiler<'a> {
    pub(super) fn literal(&mut self, literal: Literal) -> LiteralId {
        self.literals.push(literal);
        LiteralId(self.literals.len() as u32 - 1)
    }

    /// Pushes a frozen literal.
    pub(super) fn put(&mut self, literal: Literal) {
        let unifies = self.options.optimizations.contains(crate::iseq::Optimizations::OPERANDS_UNIFICATION);
        let insn = match &literal {
            Literal::Nil => Insn::PutNil,
            Literal::Integer(value) if unifies && value.is_zero() => Insn::PutZero,
            Literal::Integer(value) if unifies && value.is_one() => Insn::PutOne,
            _ => Insn::PutObject { literal: self.literal(literal) },
        };
        self.emit(insn);
    }

    pub(super) fn put_integer(&mut self, value: i64) {
        self.put(Literal::Integer(value.into()));
    }

    pub(super) fn put_text(&mut self, text: &str) {
        self.put(Literal::String(text.as_bytes().into(), Encoding::US_ASCII));
    }

    /// Pushes the value of a node, and for a String literal the frozen one.
    pub(super) fn frozen_value(&mut self, node: &Node<'a>) {
        match node.as_string_node() {
            Some(string) => self.put(self.string(&string)),
            None => self.value(node),
        }
    }

    /// The value of a node that [`is_static`], or of any plain String.
    pub(super) fn static_literal(&mut self, node: &Node<'a>) -> Option<Literal> {
        Some(match node {
            Node::NilNode { .. } => Literal::Nil,
            Node::TrueNode { .. } => Literal::Bool(true),
            Node::FalseNode { .. } => Literal::Bool(false),
            Node::IntegerNode { .. } => Literal::Integer(integer(&node.as_integer_node()?.value())),
            Node::FloatNode { .. } => Literal::Float(node.as_float_node()?.value()),
            Node::StringNode { .. } => self.string(&node.as_string_node()?),
            Node::SymbolNode { .. } => {
                let symbol = node.as_symbol_node()?;
                self.note_name(symbol.unescaped());
                let encoding = self.text_encoding(symbol.is_forced_utf8_encoding(), symbol.is_forced_binary_encoding());
                Literal::Symbol(self.symbols.intern_bytes(symbol.unescaped(), encoding))
            }
            Node::RationalNode { .. } => {
                let rational = node.as_rational_node()?;
                let parts = [rational.numerator(), rational.denominator()];
                let arguments = parts.iter().map(|part| self.literal(Literal::Integer(integer(part)))).collect();
                Literal::Built { primitive: sym!("rational_literal"), arguments }
            }
            Node::ImaginaryNode { .. } => {
                let arguments = [self.static_id(&node.as_imaginary_node()?.numeric())?].into();
                Literal::Built { primitive: sym!("complex_literal"), arguments }
            }
            Node::RegularExpressionNode { .. } => {
                let regexp = node.as_regular_expression_node()?;
                self.regexp(regexp.unescaped(), regexp.flags())
            }
            Node::SourceLineNode { .. } => Literal::Integer(self.lines.line(node.location().start()).into()),
            Node::SourceEncodingNode { .. } => {
                let arguments = [self.literal(Literal::String(Box::default(), self.encoding))].into();
                Literal::Built { primitive: sym!("source_encoding_literal"), arguments }
            }
            Node::RangeNode { .. } if is_static(node) => {
                let range = node.as_range_node()?;
                let [begin, end] = [range.left(), range.right()].map(|end| match end {
                    Some(end) => self.static_id(&end),
                    None => Some(self.literal(Literal::Nil)),
                });
                Literal::Range { begin: begin?, end: end?, exclusive: range.is_exclude_end() }
            }
            _ => return None,
        })
    }

    pub(super) fn static_id(&mut self, node: &Node<'a>) -> Option<LiteralId> {
        self.static_literal(node).map(|literal| self.literal(literal))
    }

    pub(super) fn literal_expression(&mut self, node: &Node<'a>) -> Option<()> {
        match node {
            Node::StringNode { .. } => {
                let string = node.as_string_node()?;
                self.put_string(self.string(&string), string.is_frozen(), string.is_mutable());
            }
            Node::SourceFileNode { .. } => {
                let file = node.as_source_file_node()?;
                let path = Literal::String(self.options.path.clone(), Encoding::UTF_8);
                self.put_string(path, file.is_frozen(), file.is_mutable());
            }
            Node::InterpolatedStringNode { .. } => {
                let string = node.as_interpolated_string_node()?;
                let pieces = self.pieces(&string.parts());
                if let [Piece::Text(text, encoding)] = &pieces[..] {
                    let text = Literal::String(text[..].into(), *encoding);
                    self.put_string(text, string.is_frozen(), string.is_mutable());
                } else {
                    self.concatenate(pieces);
                }
            }
            Node::InterpolatedSymbolNode { .. } => {
                self.concatenate(self.pieces(&node.as_interpolated_symbol_node()?.parts()));
                self.primitive(sym!("interpolated_symbol"), 1);
            }
            Node::XStringNode { .. } => {
                let text = node.as_x_string_node()?;
                let encoding = self.text_encoding(text.is_forced_utf8_encoding(), text.is_forced_binary_encoding());
                self.emit(Insn::PutSelf);
                self.put(Literal::String(text.unescaped().into(), encoding));
                self.send_with(sym!("`"), 1, CallFlags::FUNCTION);
            }
            Node::InterpolatedXStringNode { .. } => {
                self.emit(Insn::PutSelf);
                self.concatenate(self.pieces(&node.as_interpolated_x_string_node()?.parts()));
                self.send_with(sym!("`"), 1, CallFlags::FUNCTION);
            }
            Node::InterpolatedRegularExpressionNode { .. } => {
                let regexp = node.as_interpolated_regular_expression_node()?;
                self.interpolated_regexp(node, &regexp.parts(), regexp.flags());
            }
            Node::MatchLastLineNode { .. } => {
                let regexp = node.as_match_last_line_node()?;
                let regexp = self.regexp(regexp.unescaped(), regexp.flags());
                self.put(regexp);
                self.match_last_line();
            }
            Node::InterpolatedMatchLastLineNode { .. } => {
                let regexp = node.as_interpolated_match_last_line_node()?;
                self.interpolated_regexp(node, &regexp.parts(), regexp.flags());
                self.match_last_line();
            }
            Node::RangeNode { .. } if !is_static(node) => {
                let range = node.as_range_node()?;
                self.optional(range.left(), true);
                self.optional(range.right(), true);
                self.emit(Insn::NewRange { exclusive: range.is_exclude_end() });
            }
            Node::ArrayNode { .. } => self.array(&node.as_array_node()?.elements()),
            Node::SplatNode { .. } => self.list(std::iter::once(node.as_splat_node()?.as_node())),
            Node::HashNode { .. } => self.hash(&node.as_hash_node()?.elements()),
            Node::KeywordHashNode { .. } => self.hash(&node.as_keyword_hash_node()?.elements()),
            _ => {
                let literal = self.static_literal(node)?;
                self.put(literal);
            }
        }
        Some(())
    }

    fn text_encoding(&self, is_forced_utf8: bool, is_forced_binary: bool) -> Encoding {
        match (is_forced_utf8, is_forced_binary) {
            (true, _) => Encoding::UTF_8,
            (_, true) => Encoding::BINARY,
            _ => self.encoding,
        }
    }

    fn string_encoding(&self, node: &StringNode<'a>) -> Encoding {
        self.text_encoding(node.is_forced_utf8_encoding(), node.is_forced_binary_encoding())
    }

    fn string(&self, node: &StringNode<'a>) -> Literal {
        Literal::String(node.unescaped().into(), self.string_encoding(node))
    }

    fn put_string(&mut self, string: Literal, is_frozen: bool, is_mutable: bool) {
        let literal = self.literal(string);
        if self.options.debugs_string_literals && !is_mutable {
            self.emit(Insn::PutChilledString { literal });
            let place = format!("{}:{}", String::from_utf8_lossy(&self.options.path), self.lines.line(self.offset));
            self.put(Literal::String(place.into_bytes().into(), Encoding::UTF_8));
            self.put(Literal::Bool(is_frozen));
            return self.primitive(sym!("note_string_origin"), 3);
        }
        self.emit(if is_frozen {
            Insn::PutObject { literal }
        } else if is_mutable || self.options.is_core {
            Insn::PutString { literal }
        } else {
            Insn::PutChilledString { literal }
        });
    }

    /// Flattens the parts, and joins neighbouring text.
    fn pieces(&self, parts: &NodeList<'a>) -> Vec<Piece<'a>> {
        let mut pieces = Vec::with_capacity(parts.len());
        self.add_pieces(parts, &mut pieces);
        pieces
    }

    fn add_pieces(&self, parts: &NodeList<'a>, pieces: &mut Vec<Piece<'a>>) {
        for part in parts {
            if let Some(string) = part.as_string_node() {
                let encoding = self.string_encoding(&string);
                match pieces.last_mut() {
                    Some(Piece::Text(text, earlier)) if *earlier == encoding => text.extend(string.unescaped()),
                    _ => pieces.push(Piece::Text(string.unescaped().to_vec(), encoding)),
                }
            } else if let Some(nested) = part.as_interpolated_string_node() {
                self.add_pieces(&nested.parts(), pieces);
            } else if let Some(embedded) = part.as_embedded_statements_node() {
                pieces.push(Piece::Code(embedded.statements().map(|statements| statements.as_node())));
            } else {
                let variable = part.as_embedded_variable_node().map(|embedded| embedded.variable());
                pieces.push(Piece::Code(variable.or(Some(part))));
            }
        }
    }

    /// Pushes a String for each piece, and says how many. The first is always text, which gives the encoding.
    fn push_pieces(&mut self, pieces: Vec<Piece<'a>>, fixed: Option<Encoding>) -> u32 {
        let depth = self.scope.depth;
        if !matches!(pieces.first(), Some(Piece::Text(..))) {
            self.put(Literal::String(Box::default(), fixed.unwrap_or(self.encoding)));
        }
        for piece in pieces {
            match piece {
                Piece::Text(text, encoding) => self.put(Literal::String(text.into(), fixed.unwrap_or(encoding))),
                Piece::Code(code) => {
                    self.optional(code, true);
                    let call = self.plain_call_site(sym!("to_s"), 0, CallFlags::FUNCTION);
                    self.emit(Insn::ObjToString { call });
                }
            }
        }
        self.scope.depth - depth
    }

    fn concatenate(&mut self, pieces: Vec<Piece<'a>>) {
        let count = self.push_pieces(pieces, None);
        self.emit(Insn::ConcatStrings { count });
    }

    fn regexp(&mut self, source: &[u8], flags: u16) -> Literal {
        let (options, fixed) = regexp_options(flags);
        let source = Literal::String(source.into(), fixed.unwrap_or(self.encoding));
        Literal::Built {
            primitive: sym!("regexp_literal"),
            arguments: [self.literal(source), self.literal(options)].into(),
        }
    }

    fn interpolated_regexp(&mut self, node: &Node<'a>, parts: &NodeList<'a>, flags: u16) {
        let build = |this: &mut Self| {
            let (options, fixed) = regexp_options(flags);
            this.put(options);
            let count = this.push_pieces(this.pieces(parts), fixed);
            let argc = this.narrow(count as usize + 1, "parts in a regexp");
            this.primitive(sym!("regexp_interpolate"), argc);
        };
        if flags & regexp_flag::ONCE == 0 { build(self) } else { self.once(&node.location(), build) }
    }

    fn match_last_line(&mut self) {
        self.traits().reads_last_match = true;
        self.emit(Insn::GetGlobal { name: sym!("$_") });
        self.send(sym!("=~"), 1);
    }

    pub(super) fn array(&mut self, elements: &NodeList<'a>) {
        let is_constant = !elements.is_empty() && elements.iter().all(|element| is_static(&element));
        let Some(list) = is_constant.then(|| self.frozen_list(elements)).flatten() else {
            return self.list(elements.iter());
        };
        let literal = self.literal(list);
        self.emit(Insn::DupArray { literal });
    }

    /// An Array literal, if each element is static or a plain String.
    pub(super) fn frozen_list(&mut self, elements: &NodeList<'a>) -> Option<Literal> {
        elements.iter().map(|element| self.static_id(&element)).collect::<Option<_>>().map(Literal::Array)
    }

    /// Pushes a new Array of the elements, some of which may be splats.
    pub(super) fn list(&mut self, elements: impl Iterator<Item = Node<'a>>) {
        let (mut is_started, mut count) = (false, 0);
        for element in elements {
            if let Some(splat) = element.as_splat_node() {
                if count > 0 {
                    self.gather(&mut is_started, &mut count);
                }
                self.splat_operand(&splat);
                self.emit(if is_started { Insn::ConcatToArray } else { Insn::SplatArray { copy: true } });
                is_started = true;
            } else if let Some(keywords) = element.as_keyword_hash_node().filter(|hash| only_splats(&hash.elements())) {
                // `[**empty]` has no element.
                self.gather(&mut is_started, &mut count);
                self.hash(&keywords.elements());
                self.primitive(sym!("push_keywords_to_array"), 2);
            } else {
                self.value(&element);
                count += 1;
                if count == CHUNK {
                    self.gather(&mut is_started, &mut count);
                }
            }
        }
        self.gather(&mut is_started, &mut count);
    }

    /// Moves `count` loose values into the Array below them, or into a new one.
    fn gather(&mut self, is_started: &mut bool, count: &mut u32) {
        let count = std::mem::take(count);
        if !std::mem::replace(is_started, true) {
            self.emit(Insn::NewArray { count });
        } else if count > 0 {
            self.emit(Insn::PushToArray { count });
        }
    }

    pub(super) fn hash(&mut self, elements: &NodeList<'a>) {
        let is_static_pair = |node: Node| {
            node.as_assoc_node().is_some_and(|pair| is_static_key(&pair.key()) && is_static(&pair.value()))
        };
        if !elements.is_empty() && elements.iter().all(is_static_pair) {
            let pairs = elements.iter().filter_map(|node| node.as_assoc_node());
            let pairs = pairs.filter_map(|pair| Some((self.static_id(&pair.key())?, self.static_id(&pair.value())?)));
            let hash = Literal::Hash(pairs.collect());
            let literal = self.literal(hash);
            return self.emit(Insn::DupHash { literal });
        }
        let (mut is_started, mut count) = (false, 0);
        for element in elements {
            if let Some(pair) = element.as_assoc_node() {
                self.frozen_value(&pair.key());
                self.value(&pair.value());
                count += 2;
                if count == CHUNK {
                    self.gather_pairs(&mut is_started, &mut count);
                }
            } else if let Some(splat) = element.as_assoc_splat_node() {
                self.gather_pairs(&mut is_started, &mut count);
                self.value_or_anonymous(splat.value(), sym!("**"));
                self.primitive(sym!("merge_into_hash_literal"), 2);
            }
        }
        self.gather_pairs(&mut is_started, &mut count);
    }

    fn gather_pairs(&mut self, is_started: &mut bool, count: &mut u32) {
        let count = std::mem::take(count);
        if !std::mem::replace(is_started, true) {
            self.emit(Insn::NewHash { count });
        } else if count > 0 {
            self.primitive(sym!("add_to_hash_literal"), count as u16 + 1);
        }
    }
}

fn only_splats(elements: &NodeList<'_>) -> bool {
    elements.iter().all(|element| matches!(element, Node::AssocSplatNode { .. }))
}
