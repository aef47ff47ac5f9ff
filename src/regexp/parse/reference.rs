//! References to groups: backreferences, subexpression calls and conditions.

use super::Parser;
use crate::regexp::ast::{Backreference, Group, Node, NodeId};
use crate::regexp::error::{Error, Result};

const INVALID_REFERENCE: &str = "invalid backref number/name";
const NUMBERED_AMONG_NAMED: &str = "numbered backref/call is not allowed. (use name)";

/// A call may name a group that comes later, so calls are resolved last.
pub struct PendingCall {
    node: NodeId,
    target: CallTarget,
}

enum CallTarget {
    Number(Group),
    Name(Box<[u8]>),
}

pub fn invalid_name(name: &[u8]) -> Error {
    format!("invalid group name <{}>", String::from_utf8_lossy(name)).into()
}

fn undefined_name(name: &[u8]) -> Error {
    format!("undefined name <{}> reference", String::from_utf8_lossy(name)).into()
}

fn integer(text: &[u8]) -> Option<i32> {
    str::from_utf8(text).ok()?.parse().ok()
}

impl<'a> Parser<'a> {
    /// Consumes `<` or `'` and returns the byte that closes it.
    pub(super) fn name_opener(&mut self) -> Option<u8> {
        if self.eat(b'<') { Some(b'>') } else { self.eat(b'\'').then_some(b'\'') }
    }

    /// Reads a name, which is never empty, and its closing delimiter.
    pub(super) fn delimited_name(&mut self, close: u8) -> Result<&'a [u8]> {
        let start = self.at;
        while self.peek().is_some_and(|byte| byte != close && (byte != b')' || self.at == start)) {
            self.next_char();
        }
        let name = &self.source[start..self.at];
        if name.is_empty() {
            Err("group name is empty".into())
        } else if self.eat(close) {
            Ok(name)
        } else {
            Err(invalid_name(&self.source[start..]))
        }
    }

    pub(super) fn groups_opened(&self) -> Group {
        self.ast.groups.len() as Group - 1
    }

    /// The group that a number refers to; a negative one counts back from here.
    fn numbered(&mut self, number: i32) -> Result<Group> {
        let group =
            if number < 0 { (self.groups_opened() + 1).checked_add_signed(number) } else { Some(number as u32) };
        let group = group.filter(|&group| group > 0).ok_or(INVALID_REFERENCE)?;
        self.highest_numbered_reference = self.highest_numbered_reference.max(Some(group));
        Ok(group)
    }

    /// Reads `name>`, `1>` or `-1>`, with an optional level such as `+0` before the delimiter.
    fn reference(&mut self, close: u8) -> Result<(Vec<Group>, Option<i32>)> {
        let start = self.at;
        let text = self.delimited_name(close)?;
        let invalid = || invalid_name(&self.source[start..self.at]);
        let (name, level) = match text[1..].iter().position(|byte| b"+-".contains(byte)) {
            Some(sign) => (&text[..=sign], Some(integer(&text[sign + 1..]).ok_or_else(invalid)?)),
            None => (text, None),
        };
        if name[0].is_ascii_digit() || name[0] == b'-' {
            let number = integer(name).filter(|&number| number != 0).ok_or_else(invalid)?;
            return Ok((vec![self.numbered(number)?], level));
        }
        let known = self.ast.names.iter().find(|known| *known.name == *name).ok_or_else(|| undefined_name(name))?;
        Ok((known.groups.clone(), level))
    }

    fn push_backreference(&mut self, groups: Vec<Group>, level: Option<i32>) {
        self.push(Node::Backreference(Backreference { groups, ignore_case: self.mode.options.ignore_case, level }));
    }

    pub(super) fn numbered_backreference(&mut self, number: u32) -> Result<()> {
        let group = self.numbered(number as i32)?;
        self.push_backreference(vec![group], None);
        Ok(())
    }

    pub(super) fn named_backreference(&mut self, close: u8) -> Result<()> {
        let (groups, level) = self.reference(close)?;
        self.push_backreference(groups, level);
        Ok(())
    }

    /// Reads what follows `(?(`, through its closing parenthesis.
    pub(super) fn condition(&mut self) -> Result<Vec<Group>> {
        let groups = if let Some(close) = self.name_opener() {
            self.reference(close)?.0
        } else {
            let number = self.number(10, 9).ok_or("invalid conditional pattern")?;
            vec![self.numbered(number as i32)?]
        };
        if self.eat(b')') { Ok(groups) } else { Err("undefined group option".into()) }
    }

    pub(super) fn call(&mut self, close: u8) -> Result<()> {
        let name = self.delimited_name(close)?;
        let target = match (name[0], integer(name)) {
            (b'+', Some(ahead @ 1..)) => CallTarget::Number(self.groups_opened() + ahead as u32),
            (b'-', Some(back)) => CallTarget::Number(self.numbered(back)?),
            (b'0'..=b'9', Some(number)) => CallTarget::Number(number as u32),
            (b'0'..=b'9' | b'-', None) => return Err(invalid_name(name)),
            _ => CallTarget::Name(name.into()),
        };
        let node = self.ast.add(Node::Call(0));
        self.items.push(node);
        self.calls.push(PendingCall { node, target });
        Ok(())
    }

    pub(super) fn resolve_references(&mut self) -> Result<()> {
        let has_names = !self.ast.names.is_empty();
        match self.highest_numbered_reference {
            Some(_) if has_names => return Err(NUMBERED_AMONG_NAMED.into()),
            Some(group) if group > self.groups_opened() => return Err(INVALID_REFERENCE.into()),
            _ => {}
        }
        for call in std::mem::take(&mut self.calls) {
            let group = match call.target {
                CallTarget::Number(1..) if has_names => return Err(NUMBERED_AMONG_NAMED.into()),
                CallTarget::Number(group) if group <= self.groups_opened() => group,
                CallTarget::Number(group) => return Err(format!("undefined group <{group}> reference").into()),
                CallTarget::Name(name) => {
                    let known = self.ast.names.iter().find(|known| known.name == name);
                    let [group] = known.ok_or_else(|| undefined_name(&name))?.groups[..] else {
                        let name = String::from_utf8_lossy(&name);
                        return Err(format!("multiplex definition name <{name}> call").into());
                    };
                    group
                }
            };
            self.ast.nodes[call.node.0 as usize] = Node::Call(group);
        }
        Ok(())
    }
}
