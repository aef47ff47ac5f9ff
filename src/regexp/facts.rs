//! What each node of a pattern can match, worked out from the leaves up, and the checks that need it.

use std::ops::Index;

use super::ast::{Assertion, Ast, Node, NodeId, UNBOUNDED};
use super::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fact {
    /// The fewest characters matched; `None` if the node recurses for ever.
    pub min: Option<u32>,
    /// The most characters matched; `None` if there is no limit.
    pub max: Option<u32>,
    /// About how many instructions the node takes with every counted repetition written out.
    pub size: u32,
    /// What holds where every match begins.
    pub begins_at: Option<Assertion>,
    /// Every match ends at `\z` or `\Z`.
    pub ends_text: bool,
    pub has_capture: bool,
    /// Holds something that Onigmo refuses in a look-behind.
    forward_only: bool,
}

impl Fact {
    pub fn may_be_empty(&self) -> bool {
        self.min == Some(0)
    }

    fn leaf(min: u32, max: Option<u32>) -> Fact {
        Fact { min: Some(min), max, size: 1, ..Fact::default() }
    }

    /// What is true of a node however it combines `self` and `other`.
    fn holding(self, other: Fact) -> Fact {
        Fact {
            size: self.size.saturating_add(other.size),
            has_capture: self.has_capture || other.has_capture,
            forward_only: self.forward_only || other.forward_only,
            ..Fact::default()
        }
    }

    fn then(self, next: Fact) -> Fact {
        Fact {
            min: self.min.zip(next.min).map(|(a, b)| a.saturating_add(b)),
            max: self.max.zip(next.max).and_then(|(a, b)| a.checked_add(b)),
            begins_at: self.begins_at.or(next.begins_at.filter(|_| self.max == Some(0))),
            ends_text: next.ends_text,
            ..self.holding(next)
        }
    }

    fn or(self, other: Fact) -> Fact {
        Fact {
            min: self.min.into_iter().chain(other.min).min(),
            max: self.max.zip(other.max).map(|(a, b)| a.max(b)),
            begins_at: self.begins_at.filter(|_| self.begins_at == other.begins_at),
            ends_text: self.ends_text && other.ends_text,
            ..self.holding(other)
        }
    }
}

#[derive(Debug)]
pub struct Facts {
    nodes: Vec<Fact>,
    /// Which groups are the target of a subexpression call; empty if none is.
    pub called: Vec<bool>,
    is_recursive: bool,
    /// A backreference or a condition looks at what was captured.
    pub reads_captures: bool,
    /// Whether a match from some instruction and position succeeds depends on nothing else.
    pub memoizable: bool,
    /// Memoising bounds the time of a search by the length of the subject.
    pub linear: bool,
}

impl Index<NodeId> for Facts {
    type Output = Fact;

    fn index(&self, id: NodeId) -> &Fact {
        &self.nodes[id.0 as usize]
    }
}

impl Facts {
    pub fn new(ast: &Ast) -> Result<Facts> {
        let nodes = vec![Fact::default(); ast.nodes.len()];
        let mut facts = Facts {
            nodes,
            called: Vec::new(),
            is_recursive: false,
            reads_captures: false,
            memoizable: true,
            linear: true,
        };
        for node in &ast.nodes {
            match *node {
                Node::Call(group) => {
                    facts.called.resize(ast.groups.len(), false);
                    facts.called[group as usize] = true;
                }
                Node::Backreference(_) | Node::Conditional { .. } => facts.reads_captures = true,
                Node::Absent(_) => facts.memoizable = false,
                _ => {}
            }
        }
        let has_calls = !facts.called.is_empty();
        facts.is_recursive = has_calls && has_cycle(ast, <[NodeId]>::len);
        // A call may come before its group, so lengths are refined until they settle.
        while facts.refine(ast) && has_calls {}
        facts.memoizable &= !facts.is_recursive && !facts.reads_captures;
        facts.linear = facts.memoizable;
        for node in &ast.nodes {
            if let Node::Atomic(body) | Node::Look { body, .. } = *node {
                facts.linear &= !facts[body].has_capture || facts[body].max.is_some();
            }
            if let Node::Look { body, behind: true, negated } = node {
                facts.check_lookbehind(ast.branches(body), *negated)?;
            }
        }
        if facts.is_recursive
            && (ast.groups.iter().any(|&group| facts[group].min.is_none()) || facts.is_left_recursive(ast))
        {
            return Err("never ending recursion".into());
        }
        Ok(facts)
    }

    fn refine(&mut self, ast: &Ast) -> bool {
        let mut changed = false;
        for (index, node) in ast.nodes.iter().enumerate() {
            let fact = self.derive(ast, node);
            changed = changed || self.nodes[index] != fact;
            self.nodes[index] = fact;
        }
        changed
    }

    fn derive(&self, ast: &Ast, node: &Node) -> Fact {
        let empty = Fact::leaf(0, Some(0));
        let anything = Fact { forward_only: true, ..Fact::leaf(0, None) };
        match *node {
            Node::Char(_) | Node::Set(_) => Fact::leaf(1, Some(1)),
            Node::Grapheme => Fact::leaf(1, None),
            Node::Keep => empty,
            Node::Assert(Assertion::TextEnd | Assertion::LastLineEnd) => {
                Fact { ends_text: true, forward_only: true, ..empty }
            }
            Node::Assert(start @ (Assertion::TextStart | Assertion::SearchStart | Assertion::LineStart)) => {
                Fact { begins_at: Some(start), ..empty }
            }
            Node::Assert(_) => empty,
            Node::Sequence(ref items) => items.iter().fold(empty, |fact, &item| fact.then(self[item])),
            Node::Alternation(ref branches) => branches.iter().map(|&id| self[id]).reduce(Fact::or).unwrap_or(empty),
            Node::Repeat(body, count) => {
                let body = self[body];
                let copies = if count.max == UNBOUNDED { count.min.max(1) } else { count.max };
                let max = match (body.max, count.max) {
                    (Some(0), _) | (_, 0) => Some(0),
                    (_, UNBOUNDED) => None,
                    (max, times) => max.and_then(|max| max.checked_mul(times)),
                };
                Fact {
                    min: if count.min == 0 { Some(0) } else { body.min.map(|min| min.saturating_mul(count.min)) },
                    max,
                    size: body.size.saturating_add(2).saturating_mul(copies),
                    begins_at: body.begins_at.filter(|_| count.min > 0),
                    ends_text: false,
                    ..body
                }
            }
            Node::Capture(body, _) => Fact { has_capture: true, size: self[body].size.saturating_add(2), ..self[body] },
            Node::Atomic(body) => Fact { forward_only: true, size: self[body].size.saturating_add(2), ..self[body] },
            Node::Absent(body) => Fact { min: Some(0), ..anything.holding(self[body]) },
            Node::Look { body, behind, .. } => Fact {
                min: self[body].min.map(|_| 0),
                // Left unknown while the body's is, which is how recursion through a look-behind gets refused.
                max: if behind { self[body].max.map(|_| 0) } else { Some(0) },
                ..Fact { forward_only: !behind, ..empty }.holding(self[body])
            },
            Node::Backreference(_) => anything,
            Node::Call(group) => {
                let Fact { min, max, forward_only, size, .. } = self[ast.groups[group as usize]];
                Fact {
                    min,
                    max,
                    forward_only,
                    has_capture: true,
                    size: if self.is_recursive { 1 } else { size },
                    ..Fact::default()
                }
            }
            Node::Conditional { then, otherwise, .. } => Fact { forward_only: true, ..self[then].or(self[otherwise]) },
        }
    }

    fn check_lookbehind(&self, branches: &[NodeId], negated: bool) -> Result<()> {
        let allowed = |fact: Fact| {
            fact.max.is_some() && fact.min == fact.max && !fact.forward_only && !(negated && fact.has_capture)
        };
        if branches.iter().all(|&id| allowed(self[id])) { Ok(()) } else { Err("invalid pattern in look-behind".into()) }
    }

    /// Whether some group can call itself without consuming a character.
    fn is_left_recursive(&self, ast: &Ast) -> bool {
        has_cycle(ast, |items| {
            items.iter().position(|&id| !self[id].may_be_empty()).map_or(items.len(), |last| last + 1)
        })
    }
}

/// Whether calls can lead from a node back to itself, going through the first `reached` items of each sequence.
fn has_cycle(ast: &Ast, reached: impl Fn(&[NodeId]) -> usize) -> bool {
    let mut grounded = vec![false; ast.nodes.len()];
    loop {
        let mut changed = false;
        for (index, node) in ast.nodes.iter().enumerate() {
            let is = |id: &NodeId| grounded[id.0 as usize];
            let now = match node {
                Node::Sequence(items) => items[..reached(items)].iter().all(is),
                Node::Alternation(branches) => branches.iter().all(is),
                Node::Repeat(body, count) => count.max == 0 || is(body),
                Node::Capture(body, _) | Node::Atomic(body) | Node::Absent(body) | Node::Look { body, .. } => is(body),
                Node::Conditional { then, otherwise, .. } => is(then) && is(otherwise),
                Node::Call(group) => is(&ast.groups[*group as usize]),
                _ => true,
            };
            changed |= std::mem::replace(&mut grounded[index], now) != now;
        }
        if !changed {
            return grounded.contains(&false);
        }
    }
}
