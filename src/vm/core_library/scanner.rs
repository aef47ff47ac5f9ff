//! Finding the classes and statements of a core file by its indentation.

use crate::object::Symbol;
use crate::sym;
use crate::vm::Vm;

/// One `class`, `module` or `class << self` of a file.
pub struct Section {
    pub path: Symbol,
    pub kind: SectionKind,
    pub statements: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SectionKind {
    Class(Option<Symbol>),
    Module,
    Singleton,
}

/// Splits the next statement off: a line, and those after it that are indented deeper or that close it.
fn next_statement(text: &mut &'static str, indent: usize) -> &'static str {
    let bytes = text.as_bytes();
    let mut end = bytes.len();
    let mut last_content = 0;
    for newline in memchr::memchr_iter(b'\n', bytes) {
        if newline > 0 && bytes[newline - 1] != b'\n' {
            last_content = newline;
        }
        let line = &bytes[newline + 1..];
        let depth = line.iter().take(indent + 1).take_while(|&&byte| byte == b' ').count();
        let closes = |word: &&[u8]| {
            line[depth..].starts_with(word) && !line.get(depth + word.len()).is_some_and(u8::is_ascii_alphabetic)
        };
        let closers: [&[u8]; 7] = [b"end", b"rescue", b"else", b"ensure", b")", b"]", b"}"];
        if !(depth > indent || line.first() == Some(&b'\n') || depth == indent && closers.iter().any(closes)) {
            end = newline + 1;
            break;
        }
    }
    let statement = &text[..if end == bytes.len() { end } else { last_content }];
    *text = &text[end..];
    statement.trim()
}

impl Vm {
    pub(super) fn scan(&self, mut text: &'static str, sections: &mut Vec<Section>) {
        let object = sym!("Object");
        sections.push(Section { path: object, kind: SectionKind::Class(None), statements: Vec::new() });
        let mut open = vec![sections.len() - 1];
        while !text.is_empty() {
            let (whole_line, rest) = text.split_once('\n').unwrap_or((text, ""));
            let (line, current) = (whole_line.trim_start(), open[open.len() - 1]);
            let header = line
                .strip_prefix("class ")
                .map(|header| (header, false))
                .or(line.strip_prefix("module ").map(|header| (header, true)));
            if let Some((header, is_module)) = header {
                let (header, is_closed) = header.strip_suffix("; end").map_or((header, false), |header| (header, true));
                let (name, superclass) =
                    header.split_once(" < ").map_or((header, None), |(name, superclass)| (name, Some(superclass)));
                let outer = sections[current].path;
                let (path, kind) = match name {
                    "<< self" => (outer, SectionKind::Singleton),
                    _ => (
                        self.symbols.intern(&if open.len() == 1 {
                            name.into()
                        } else {
                            format!("{}::{name}", self.symbols.text(outer))
                        }),
                        if is_module {
                            SectionKind::Module
                        } else {
                            SectionKind::Class(superclass.map(|name| self.symbols.intern(name.trim_start_matches(':'))))
                        },
                    ),
                };
                sections.push(Section { path, kind, statements: Vec::new() });
                open.extend((!is_closed).then_some(sections.len() - 1));
            } else if line == "end" && open.len() > 1 {
                open.pop();
            } else if !line.is_empty() && !line.starts_with('#') {
                sections[current].statements.push(next_statement(&mut text, whole_line.len() - line.len()));
                continue;
            }
            text = rest;
        }
    }
}
