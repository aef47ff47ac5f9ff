//! The syntax tree of a pattern.
//!
//! Nodes sit in one vector, children before their parents. A pass from the leaves up is therefore a plain loop, and
//! no depth of nesting can exhaust the native stack.

use std::ops::Index;

use super::code_set::CodeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetId(pub u32);

/// The number of a capture group; zero is the whole match.
pub type Group = u32;

/// The `max` of a repetition that has none.
pub const UNBOUNDED: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    LineStart,
    LineEnd,
    TextStart,
    TextEnd,
    /// `\Z`: the end, or before a newline that ends the text.
    LastLineEnd,
    /// `\G`
    SearchStart,
    WordBoundary {
        negated: bool,
        ascii: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quantifier {
    pub min: u32,
    pub max: u32,
    pub greedy: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backreference {
    /// Every group of the name, in the order written.
    pub groups: Vec<Group>,
    pub ignore_case: bool,
    /// The depth of subexpression calls, relative to here, at which the group was captured.
    pub level: Option<i32>,
}

#[derive(Clone, Debug)]
pub enum Node {
    Char(u32),
    Set(SetId),
    Grapheme,
    Assert(Assertion),
    /// `\K`
    Keep,
    Sequence(Vec<NodeId>),
    Alternation(Vec<NodeId>),
    Repeat(NodeId, Quantifier),
    Capture(NodeId, Group),
    Atomic(NodeId),
    Absent(NodeId),
    Look {
        body: NodeId,
        behind: bool,
        negated: bool,
    },
    Backreference(Backreference),
    Call(Group),
    Conditional {
        groups: Vec<Group>,
        then: NodeId,
        otherwise: NodeId,
    },
}

/// A group name and the groups that bear it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub name: Box<[u8]>,
    pub groups: Vec<Group>,
}

#[derive(Debug, Default)]
pub struct Ast {
    pub nodes: Vec<Node>,
    pub sets: Vec<CodeSet>,
    /// The node of each group; the first is the root.
    pub groups: Vec<NodeId>,
    pub names: Vec<Name>,
}

impl Ast {
    pub fn root(&self) -> NodeId {
        self.groups[0]
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn add_set(&mut self, set: CodeSet) -> SetId {
        self.sets.push(set);
        SetId(self.sets.len() as u32 - 1)
    }

    /// The alternatives of `node`, which may be just itself.
    pub fn branches<'a>(&'a self, node: &'a NodeId) -> &'a [NodeId] {
        match &self[*node] {
            Node::Alternation(branches) => branches,
            _ => std::slice::from_ref(node),
        }
    }
}

impl Index<NodeId> for Ast {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Index<SetId> for Ast {
    type Output = CodeSet;

    fn index(&self, id: SetId) -> &CodeSet {
        &self.sets[id.0 as usize]
    }
}
