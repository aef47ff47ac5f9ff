//! Finding the stretch of source text that an error is about.
//!
//! Instructions know only where they start, so the file is parsed again when an error is shown.

use ruby_prism::{CallNode, Location, Node, Visit};
use std::ops::Range;

/// What went wrong at a place.
#[derive(Clone, Copy)]
pub enum Fault<'a> {
    /// The call of this method.
    Name(&'a [u8]),
    /// What was passed to this method.
    Arguments(&'a [u8]),
    Constant(&'a [u8]),
    /// The method or block that starts here was called wrongly.
    Definition,
}

/// The line, and below it a row of marks. `None` if the text has no such thing there, or it spans lines.
pub fn underline(source: &[u8], line: i32, column: u32, fault: Fault) -> Option<[String; 2]> {
    let found = super::view(source, b"", |tree| {
        let line_start = *tree.lines().starts.get(usize::try_from(line - 1).ok()?)?;
        let mut search = Search { offset: line_start + column, fault, found: None };
        search.visit(&tree.program().as_node());
        search.found
    });
    let Range { start, end } = found.ok()??;
    let (before, rest) = source.split_at(start as usize);
    let before = before.rsplit(|&byte| byte == b'\n').next()?;
    let rest = rest.split(|&byte| byte == b'\n').next()?;
    let width = rest.get(..(end - start) as usize)?.len();
    // Other characters have no sure width on a terminal.
    let text = String::from_utf8([before, rest].concat()).ok().filter(|text| text.is_ascii())?;
    let indent: String = before.iter().map(|&byte| if byte == b'\t' { '\t' } else { ' ' }).collect();
    Some([text.trim_end_matches('\r').into(), indent + &"^".repeat(width)])
}

struct Search<'a> {
    offset: u32,
    fault: Fault<'a>,
    found: Option<Range<u32>>,
}

impl<'pr> Visit<'pr> for Search<'_> {
    fn visit_branch_node_enter(&mut self, node: Node<'pr>) {
        self.found = self.found.take().or_else(|| self.spot(&node));
    }

    fn visit_leaf_node_enter(&mut self, node: Node<'pr>) {
        self.visit_branch_node_enter(node);
    }
}

fn extent(location: Location) -> Range<u32> {
    location.start()..location.end()
}

/// A method's name, with the dot before it unless that ends the line above.
fn message(dot: Option<Location>, name: Location) -> Range<u32> {
    dot.filter(|dot| dot.start_line() == name.start_line()).map_or(name.start(), |dot| dot.start())..name.end()
}

impl Search<'_> {
    fn spot(&self, node: &Node) -> Option<Range<u32>> {
        let starts_here = node.location().start() == self.offset;
        match self.fault {
            Fault::Constant(name) => constant(node, name).filter(|_| starts_here),
            Fault::Definition => definition(node).filter(|_| starts_here),
            _ if let Some(call) = node.as_call_node() => self.call(&call),
            Fault::Name(name) | Fault::Arguments(name) => self.operator_assignment(node, name),
        }
    }

    fn call(&self, call: &CallNode) -> Option<Range<u32>> {
        let (own, text) = (call.name().as_slice(), call.message_loc()?);
        let is_named = |name| name == own || name == b"initialize" && own == b"new";
        if text.start() != self.offset && !(call.is_attribute_write() && call.location().start() == self.offset) {
            return None;
        }
        match self.fault {
            Fault::Arguments(name) if is_named(name) => Some(extent(call.arguments()?.location())),
            Fault::Name(name) if is_named(name) => {
                let name = message(call.call_operator_loc(), text);
                Some(name.start..call.equal_loc().map_or(name.end, |equals| equals.end()))
            }
            _ => None,
        }
    }

    /// `target += value` calls a reader, the operator and a writer.
    fn operator_assignment(&self, node: &Node, called: &[u8]) -> Option<Range<u32>> {
        let start = node.location().start();
        macro_rules! parts {
            ($write:expr, $anchor:expr, $target:expr, $first:expr) => {
                ($anchor, $target, $write.binary_operator_loc(), $first..$write.value().location().end())
            };
            ($write:expr) => {
                parts!($write, start, extent($write.name_loc()), $write.value().location().start())
            };
        }
        let (anchor, target, operator, arguments) = match node {
            _ if let Some(write) = node.as_local_variable_operator_write_node() => parts!(write),
            _ if let Some(write) = node.as_instance_variable_operator_write_node() => parts!(write),
            _ if let Some(write) = node.as_class_variable_operator_write_node() => parts!(write),
            _ if let Some(write) = node.as_global_variable_operator_write_node() => parts!(write),
            _ if let Some(write) = node.as_call_operator_write_node() => {
                let target = message(write.call_operator_loc(), write.message_loc()?);
                parts!(write, write.message_loc()?.start(), target, write.value().location().start())
            }
            _ => {
                let write = node.as_index_operator_write_node()?;
                parts!(write, start, write.opening_loc().start()..write.closing_loc().end(), write.opening_loc().end())
            }
        };
        (anchor == self.offset).then(|| match self.fault {
            Fault::Arguments(_) => arguments,
            _ if operator.chop().as_slice() == called => extent(operator.chop()),
            _ => target,
        })
    }
}

fn constant(node: &Node, name: &[u8]) -> Option<Range<u32>> {
    let (scope, own) = match node.as_constant_path_node() {
        Some(path) => (Some(path.delimiter_loc()), path.name_loc()),
        None => (None, node.as_constant_read_node()?.location()),
    };
    (own.as_slice() == name).then(|| message(scope, own))
}

fn definition(node: &Node) -> Option<Range<u32>> {
    Some(match node {
        _ if let Some(method) = node.as_def_node() => message(method.operator_loc(), method.name_loc()),
        _ if let Some(lambda) = node.as_lambda_node() => extent(lambda.operator_loc()),
        _ => extent(node.as_block_node()?.opening_loc()),
    })
}
