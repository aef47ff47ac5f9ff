//! Everything that begins with a parenthesis.

use super::{Mode, Parser, Reach};
use crate::regexp::ast::{Group, Name, Node, NodeId};
use crate::regexp::error::Result;

const MAX_DEPTH: usize = 4095;
const MAX_GROUPS: usize = 32767;
const END_IN_GROUP: &str = "end pattern in group";
const UNDEFINED_OPTION: &str = "undefined group option";

pub enum GroupKind {
    Plain,
    /// `(?i:...)`, as interpolation writes a Regexp.
    WithOptions,
    /// What follows `(?i)`, up to the end of the enclosing group.
    OptionScope,
    Capture(Group),
    Atomic,
    Absent,
    Look {
        behind: bool,
        negated: bool,
    },
    Conditional(Vec<Group>),
}

pub struct OpenGroup {
    pub kind: GroupKind,
    outer_mode: Mode,
    outer_sequence_start: usize,
    first_item: usize,
}

impl Parser<'_> {
    pub(super) fn open_group(&mut self) -> Result<()> {
        let outer_mode = self.mode;
        let kind = if !self.eat(b'?') {
            if self.named_only { GroupKind::Plain } else { GroupKind::Capture(self.new_group()?) }
        } else {
            match self.next_byte().ok_or(END_IN_GROUP)? {
                b'#' => return self.comment(),
                b':' => GroupKind::Plain,
                b'>' => GroupKind::Atomic,
                b'~' => GroupKind::Absent,
                sign @ (b'=' | b'!') => GroupKind::Look { behind: false, negated: sign == b'!' },
                b'<' if self.peek().is_none() => return Err("end pattern with unmatched parenthesis".into()),
                b'<' if matches!(self.peek(), Some(b'=' | b'!')) => {
                    self.mode.in_lookbehind = true;
                    GroupKind::Look { behind: true, negated: self.next_byte() == Some(b'!') }
                }
                b'<' => self.named_group(b'>')?,
                b'\'' => self.named_group(b'\'')?,
                b'(' => GroupKind::Conditional(self.condition()?),
                b')' => return Err(UNDEFINED_OPTION.into()),
                _ => {
                    self.at -= 1;
                    self.options()?
                }
            }
        };
        if self.open.len() >= MAX_DEPTH {
            return Err("parse depth limit over".into());
        }
        let first_item = self.items.len();
        self.open.push(OpenGroup { kind, outer_mode, outer_sequence_start: self.sequence_start, first_item });
        self.sequence_start = first_item;
        Ok(())
    }

    pub(super) fn close_group(&mut self) -> Result<()> {
        let group = self.open.pop().ok_or("unmatched close parenthesis")?;
        let mut branches = self.take_alternatives(group.first_item);
        self.mode = group.outer_mode;
        self.sequence_start = group.outer_sequence_start;
        let node = match group.kind {
            GroupKind::Conditional(groups) => {
                if branches.len() == 1 {
                    branches.push(self.ast.add(Node::Sequence(Vec::new())));
                }
                let [then, otherwise] = branches[..] else { return Err("invalid conditional pattern".into()) };
                self.ast.add(Node::Conditional { groups, then, otherwise })
            }
            kind => {
                let body = self.alternation(branches);
                self.enclose(kind, body)
            }
        };
        self.items.push(node);
        Ok(())
    }

    fn enclose(&mut self, kind: GroupKind, body: NodeId) -> NodeId {
        match kind {
            GroupKind::Capture(group) => {
                let node = self.ast.add(Node::Capture(body, group));
                self.ast.groups[group as usize] = node;
                node
            }
            GroupKind::Atomic => self.ast.add(Node::Atomic(body)),
            GroupKind::Absent => self.ast.add(Node::Absent(body)),
            GroupKind::Look { behind, negated } => self.ast.add(Node::Look { body, behind, negated }),
            GroupKind::WithOptions | GroupKind::OptionScope => *self.last_with_options.insert(body),
            GroupKind::Plain | GroupKind::Conditional(_) => body,
        }
    }

    fn comment(&mut self) -> Result<()> {
        loop {
            if self.eat(b')') {
                return Ok(());
            }
            self.eat(b'\\');
            self.next_char().ok_or(END_IN_GROUP)?;
        }
    }

    fn new_group(&mut self) -> Result<Group> {
        if self.ast.groups.len() > MAX_GROUPS {
            return Err("too many capture groups are specified".into());
        }
        self.ast.groups.push(NodeId(0));
        Ok(self.ast.groups.len() as Group - 1)
    }

    fn named_group(&mut self, close: u8) -> Result<GroupKind> {
        let name = self.delimited_name(close)?;
        if name[0].is_ascii_digit() || name[0] == b'-' {
            return Err(super::reference::invalid_name(name));
        }
        let group = self.new_group()?;
        match self.ast.names.iter_mut().find(|known| *known.name == *name) {
            Some(known) => known.groups.push(group),
            None => self.ast.names.push(Name { name: name.into(), groups: vec![group] }),
        }
        Ok(GroupKind::Capture(group))
    }

    fn options(&mut self) -> Result<GroupKind> {
        let mut on = true;
        loop {
            match self.next_byte().ok_or(END_IN_GROUP)? {
                b':' => return Ok(GroupKind::WithOptions),
                b')' => return Ok(GroupKind::OptionScope),
                b'-' => on = false,
                b'i' => self.mode.options.ignore_case = on,
                b'm' => self.mode.options.multiline = on,
                b'x' => self.mode.options.extended = on,
                b'a' if on => self.mode.reach = Reach::Ascii,
                b'd' if on => self.mode.reach = Reach::Default,
                b'u' if on => self.mode.reach = Reach::Unicode,
                _ => return Err(UNDEFINED_OPTION.into()),
            }
        }
    }
}
