//! `rescue` and `ensure`, and the jumps that leave them.
//!
//! Handlers run in their own frame, with the previous `$!` and what was thrown on top of the stack. A jump out of a
//! protected range runs a copy of its `ensure` clause; the range's catch entry has a hole there.

use super::Compiler;
use super::calls::argument_nodes;
use super::scope::{Role, Slot};
use crate::iseq::{CatchEntry, CatchKind, Events, Insn, IseqKind, Label, MatchKind, ThrowKind};
use crate::sym;
use ruby_prism::{ArgumentsNode, BeginNode, EnsureNode, Node, RescueModifierNode, RescueNode};

#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub next: Label,
    pub redo: Label,
    pub done: Label,
    pub depth: u32,
    pub used: bool,
}

pub(super) struct Protected<'a> {
    /// Its `start` is where the latest piece of the range began.
    entry: CatchEntry,
    ensure: Option<EnsureNode<'a>>,
    /// Where `retry` goes, if this is the code of a `rescue` clause.
    retry: Option<Label>,
}

pub(super) enum Region<'a> {
    Loop(Loop),
    Protected(Protected<'a>),
}

impl<'a> Compiler<'a> {
    fn open(
        &mut self,
        kind: CatchKind,
        depth: u32,
        handler: Label,
        ensure: Option<EnsureNode<'a>>,
        retry: Option<Label>,
    ) {
        let start = self.here();
        let entry = CatchEntry { kind, start, end: start, depth, handler };
        self.scope.regions.push(Region::Protected(Protected { entry, ensure, retry }));
    }

    /// Ends the innermost region's range here.
    fn close(&mut self) -> Option<Region<'a>> {
        let region = self.scope.regions.pop()?;
        if let Region::Protected(protected) = &region {
            let end = self.here();
            self.scope.iseq.catch_table.push(CatchEntry { end, ..protected.entry });
        }
        Some(region)
    }

    /// Compiles `body` so that its exceptions go to the label that this returns.
    pub(super) fn guard(&mut self, body: impl FnOnce(&mut Self)) -> Label {
        let handler = self.label();
        self.open(CatchKind::Rescue, self.scope.depth, handler, None, None);
        body(self);
        self.close();
        handler
    }

    fn open_handler(&mut self, handler: Label, depth: u32, retry: Option<Label>) {
        self.place_with_depth(handler, depth + 2);
        self.open(CatchKind::RestoreError, depth, handler, None, retry);
    }

    pub(super) fn begin(&mut self, node: &BeginNode<'a>, used: bool) {
        let Some(ensure) = node.ensure_clause().filter(|ensure| ensure.statements().is_some()) else {
            return self.begin_rescue(node, used);
        };
        let (depth, handler, done) = (self.scope.depth, self.label(), self.label());
        self.open(CatchKind::Ensure, depth, handler, node.ensure_clause(), None);
        self.begin_rescue(node, used);
        self.close();
        self.ensure_body(&ensure);
        self.jump(done);

        self.open_handler(handler, depth, None);
        self.ensure_body(&ensure);
        self.emit(Insn::Throw { kind: ThrowKind::Rethrow });
        self.close();
        self.place(done);
    }

    fn ensure_body(&mut self, ensure: &EnsureNode<'a>) {
        self.scope.latest_line_event = None;
        self.statements(ensure.statements(), false);
    }

    fn begin_rescue(&mut self, node: &BeginNode<'a>, used: bool) {
        let Some(first) = node.rescue_clause() else { return self.statements(node.statements(), used) };
        let (depth, start, done) = (self.scope.depth, self.here(), self.label());
        let otherwise = node.else_clause();
        let handler = self.guard(|this| this.statements(node.statements(), used && otherwise.is_none()));
        if let Some(otherwise) = otherwise {
            self.statements(otherwise.statements(), used);
        }
        self.jump(done);

        self.open_handler(handler, depth, Some(start));
        let handled = self.label();
        for clause in std::iter::successors(Some(first), RescueNode::subsequent) {
            self.offset = clause.location().start();
            let unmatched = self.match_exception(clause.exceptions().iter());
            match clause.reference() {
                Some(target) => self.pop_into(&target),
                None => self.emit(Insn::Pop),
            }
            self.statements(clause.statements(), used);
            self.jump(handled);
            self.place(unmatched);
        }
        self.close_rescue(handled, used);
        self.place(done);
    }

    pub(super) fn rescue_modifier(&mut self, node: &RescueModifierNode<'a>, used: bool) {
        let (depth, start, handled, done) = (self.scope.depth, self.here(), self.label(), self.label());
        let handler = self.guard(|this| this.expression(&node.expression(), used));
        self.jump(done);

        self.open_handler(handler, depth, Some(start));
        let unmatched = self.match_exception(std::iter::empty());
        self.emit(Insn::Pop);
        self.expression(&node.rescue_expression(), used);
        self.jump(handled);
        self.place(unmatched);
        self.close_rescue(handled, used);
        self.place(done);
    }

    /// Goes on if the exception on the stack matches one of the classes, and else to the label that this returns.
    fn match_exception(&mut self, classes: impl Iterator<Item = Node<'a>>) -> Label {
        let (matched, unmatched) = (self.label(), self.label());
        let mut classes = classes.peekable();
        loop {
            self.emit(Insn::Dup);
            let class = classes.next();
            let splat = class.as_ref().and_then(Node::as_splat_node);
            match (&splat, class) {
                (Some(splat), _) => {
                    self.splat_operand(splat);
                    self.emit(Insn::SplatArray { copy: false });
                }
                (None, Some(class)) => self.value(&class),
                (None, None) => self.get_constant(true, vec![sym!("StandardError")]),
            }
            self.emit(Insn::CheckMatch { kind: MatchKind::Rescue, splat: splat.is_some() });
            if classes.peek().is_none() {
                break;
            }
            self.branch(true, matched);
        }
        self.branch(false, unmatched);
        self.place(matched);
        unmatched
    }

    /// Raises again what no clause matched. Those that did have jumped to `handled`.
    fn close_rescue(&mut self, handled: Label, used: bool) {
        self.emit(Insn::Throw { kind: ThrowKind::Rethrow });
        self.close();
        self.place(handled);
        self.emit_if(used, Insn::Swap);
        self.emit(Insn::RestoreError);
    }

    /// Leaves all regions but the outermost `kept`, and then has `exit` emit the jump.
    fn leave_regions(&mut self, kept: usize, exit: impl FnOnce(&mut Self)) {
        let mut left = Vec::new();
        while self.scope.regions.len() > kept
            && let Some(region) = self.close()
        {
            if let Region::Protected(Protected { entry, ensure, .. }) = &region {
                if let Some(ensure) = ensure {
                    self.ensure_body(ensure);
                } else if entry.kind == CatchKind::RestoreError {
                    self.fetch(Slot(entry.depth));
                    self.emit(Insn::RestoreError);
                }
            }
            left.push(region);
        }
        exit(self);
        while let Some(mut region) = left.pop() {
            if let Region::Protected(protected) = &mut region {
                protected.entry.start = self.here();
            }
            self.scope.regions.push(region);
        }
    }

    fn jump_out(&mut self, kept: usize, depth: u32, target: Label) {
        self.leave_regions(kept, |this| {
            this.cut_to(depth);
            this.jump(target);
        });
    }

    /// The innermost loop, and how many regions there are up to and including it.
    fn innermost_loop(&self) -> Option<(usize, Loop)> {
        self.scope.regions.iter().enumerate().rev().find_map(|(index, region)| match region {
            Region::Loop(inner) => Some((index + 1, *inner)),
            Region::Protected(_) => None,
        })
    }

    fn jump_value(&mut self, arguments: Option<ArgumentsNode<'a>>, used: bool) {
        let mut values = argument_nodes(arguments);
        if values.len() <= 1 {
            return self.optional(values.pop(), used);
        }
        self.list(values.into_iter());
        self.pop_unless(used);
    }

    /// Returns the value on top of the stack from the current ISeq.
    pub(super) fn leave(&mut self) {
        self.leave_regions(0, |this| {
            this.scope.pending_events |= match this.scope.iseq.kind {
                IseqKind::Method => Events::RETURN,
                IseqKind::Block => Events::BLOCK_RETURN,
                IseqKind::Class => Events::END,
                _ => Events::empty(),
            };
            this.emit(Insn::Leave);
        });
    }

    pub(super) fn return_statement(&mut self, arguments: Option<ArgumentsNode<'a>>) {
        if arguments.is_some() && matches!(self.scope.iseq.kind, IseqKind::Main | IseqKind::Top) {
            let (line, message) = (self.lines.line(self.offset), "argument of top-level return is ignored".into());
            self.warnings.push(super::Warning { line, message, verbose: false });
        }
        self.jump_value(arguments, true);
        self.return_value();
    }

    pub(super) fn return_value(&mut self) {
        if self.scope.iseq.kind == IseqKind::Class {
            self.scope.returns = true;
            self.put(crate::iseq::Literal::Bool(true));
            self.emit(Insn::NewArray { count: 2 });
            return self.leave();
        }
        let is_local = matches!(self.scope.iseq.kind, IseqKind::Method | IseqKind::Main | IseqKind::Top);
        if is_local || self.scope.role == Role::Lambda {
            self.leave();
        } else {
            self.emit(Insn::Throw { kind: ThrowKind::Return });
        }
    }

    pub(super) fn break_statement(&mut self, arguments: Option<ArgumentsNode<'a>>) {
        if let Some((kept, inner)) = self.innermost_loop() {
            self.jump_value(arguments, inner.used);
            return self.leave_regions(kept, |this| {
                if inner.used {
                    this.sink_to(inner.depth)
                } else {
                    this.cut_to(inner.depth)
                }
                this.jump(inner.done);
            });
        }
        self.require_block("break");
        self.jump_value(arguments, true);
        if self.scope.role == Role::Lambda {
            return self.leave();
        }
        self.scope.breaks = true;
        self.emit(Insn::Throw { kind: ThrowKind::Break });
    }

    pub(super) fn next_statement(&mut self, arguments: Option<ArgumentsNode<'a>>) {
        if let Some((kept, inner)) = self.innermost_loop() {
            self.jump_value(arguments, false);
            return self.jump_out(kept, inner.depth, inner.next);
        }
        self.require_block("next");
        self.jump_value(arguments, true);
        self.leave();
    }

    pub(super) fn redo_statement(&mut self) {
        match (self.innermost_loop(), self.scope.restart) {
            (Some((kept, inner)), _) => self.jump_out(kept, inner.depth, inner.redo),
            (None, Some(restart)) => self.jump_out(0, 0, restart),
            (None, None) => self.fail(&self.misplaced("redo")),
        }
    }

    pub(super) fn retry_statement(&mut self) {
        let rescue = self.scope.regions.iter().enumerate().rev().find_map(|(index, region)| match region {
            Region::Protected(protected) => Some((index, protected.entry.depth, protected.retry?)),
            Region::Loop(_) => None,
        });
        match rescue {
            Some((kept, depth, start)) => self.jump_out(kept, depth, start),
            None => self.fail("Invalid retry without rescue"),
        }
    }

    fn require_block(&mut self, keyword: &str) {
        if self.scope.iseq.kind != IseqKind::Block {
            self.fail(&self.misplaced(keyword));
        }
    }

    fn misplaced(&self, keyword: &str) -> String {
        match self.scope.iseq.kind {
            IseqKind::Eval => format!("Can't escape from eval with {keyword}"),
            _ => format!("Invalid {keyword}"),
        }
    }
}
