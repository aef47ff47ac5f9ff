//! Conditions, loops and `case`/`when`.

use super::Compiler;
use super::literals::{integer, is_static};
use super::unwinding::{Loop, Region};
use crate::iseq::{CallFlags, CaseId, CaseTable, Insn, Label, Literal, MatchKind};
use crate::sym;
use ruby_prism::{CaseNode, FlipFlopNode, Node, StatementsNode, WhenNode};

/// Whether `opt_case_dispatch` can hold it in its table.
fn is_dispatch_key(node: &Node<'_>) -> bool {
    match node {
        Node::NilNode { .. }
        | Node::TrueNode { .. }
        | Node::FalseNode { .. }
        | Node::SymbolNode { .. }
        | Node::StringNode { .. } => true,
        _ => node.as_integer_node().is_some_and(|node| {
            i64::try_from(integer(&node.value())).is_ok_and(|value| value.checked_mul(2).is_some())
        }),
    }
}

impl<'a> Compiler<'a> {
    /// Jumps to `target` if the truth of `node` is `when`, and otherwise goes on.
    pub(super) fn condition(&mut self, node: &Node<'a>, when: bool, target: Label) {
        self.expect(target);
        let offset = std::mem::replace(&mut self.offset, node.location().start());
        match node {
            _ if self.is_too_deep() => {}
            _ if let Some(and) = node.as_and_node() => self.both(&and.left(), false, &and.right(), when, target),
            _ if let Some(or) = node.as_or_node() => self.both(&or.left(), true, &or.right(), when, target),
            _ if let Some(inner) = sole_statement(node) => self.condition(&inner, when, target),
            _ if let Some(defined) = node.as_defined_node().map(|node| node.value())
                && matches!(defined, Node::YieldNode { .. } | Node::InstanceVariableReadNode { .. }) =>
            {
                let past = self.label();
                self.check_defined(&defined, if when { past } else { target });
                self.emit_if(when, Insn::Jump { target });
                self.place(past);
            }
            _ if is_static(node) => {
                if when != matches!(node, Node::NilNode { .. } | Node::FalseNode { .. }) {
                    self.jump(target);
                }
            }
            _ => {
                self.value(node);
                self.branch(when, target);
            }
        }
        self.offset = offset;
    }

    /// A condition that is settled when the truth of `left` is `decisive`, and by `right` otherwise.
    fn both(&mut self, left: &Node<'a>, decisive: bool, right: &Node<'a>, when: bool, target: Label) {
        let past = self.label();
        self.condition(left, decisive, if decisive == when { target } else { past });
        self.condition(right, when, target);
        self.place(past);
    }

    pub(super) fn short_circuit(&mut self, left: &Node<'a>, decisive: bool, right: &Node<'a>, used: bool) {
        let done = self.label();
        if used {
            self.value(left);
            self.emit(Insn::Dup);
            self.branch(decisive, done);
            self.emit(Insn::Pop);
        } else {
            self.condition(left, decisive, done);
        }
        self.expression(right, used);
        self.place(done);
    }

    /// Runs `body` if the truth of `predicate` is `when`.
    pub(super) fn conditional(
        &mut self,
        predicate: &Node<'a>,
        when: bool,
        body: Option<StatementsNode<'a>>,
        otherwise: Option<Node<'a>>,
        used: bool,
    ) {
        let (other, done) = (self.label(), self.label());
        self.line_event(predicate);
        self.condition(predicate, !when, other);
        self.statements(body, used);
        if used || otherwise.is_some() {
            self.jump(done);
        }
        self.place(other);
        self.optional(otherwise, used);
        self.place(done);
    }

    /// Runs `body` for as long as the truth of `predicate` is `when`.
    pub(super) fn repeat(
        &mut self,
        predicate: &Node<'a>,
        when: bool,
        body: Option<StatementsNode<'a>>,
        tests_last: bool,
        used: bool,
    ) {
        let depth = self.scope.depth;
        let [next, redo, finished, done] = std::array::from_fn(|_| self.label());
        // The statement's own line event is not for every turn.
        self.emit_if(!self.scope.pending_events.is_empty() && !self.options.is_core, Insn::Nop);
        let header = self.here();
        self.scope.regions.push(Region::Loop(Loop { next, redo, done, depth, used }));
        if !tests_last {
            self.condition(predicate, !when, finished);
        }
        self.place(redo);
        self.statements(body, false);
        self.place(next);
        if tests_last {
            self.condition(predicate, !when, finished);
        }
        self.scope.regions.pop();
        self.jump(header);
        self.place(finished);
        self.emit_if(used, Insn::PutNil);
        self.place(done);
    }

    pub(super) fn case(&mut self, node: &CaseNode<'a>, used: bool) {
        let clauses: Vec<(WhenNode, Label)> =
            node.conditions().iter().filter_map(|clause| Some((clause.as_when_node()?, self.label()))).collect();
        let (otherwise, done) = (self.label(), self.label());
        let subject = node.predicate();
        if let Some(subject) = &subject {
            self.value(subject);
            self.dispatch_table(&clauses, otherwise);
        }
        for (clause, body) in &clauses {
            for condition in &clause.conditions() {
                self.when(&condition, subject.is_some(), *body);
            }
        }
        self.place(otherwise);
        self.emit_if(subject.is_some(), Insn::Pop);
        self.optional(node.else_clause().map(|clause| clause.as_node()), used);
        for (clause, body) in clauses {
            self.jump(done);
            self.place(body);
            self.emit_if(subject.is_some(), Insn::Pop);
            self.statements(clause.statements(), used);
        }
        self.place(done);
    }

    fn dispatch_table(&mut self, clauses: &[(WhenNode<'a>, Label)], otherwise: Label) {
        let keys = || clauses.iter().flat_map(|(clause, body)| clause.conditions().iter().map(move |key| (key, *body)));
        if self.specializes() && keys().all(|(key, _)| is_dispatch_key(&key)) {
            let cases = keys().filter_map(|(key, body)| Some((self.static_id(&key)?, body))).collect();
            let table = CaseId(self.scope.iseq.cases.len() as u32);
            self.scope.iseq.cases.push(CaseTable { cases, otherwise });
            self.emit(Insn::Dup);
            self.emit(Insn::OptCaseDispatch { table });
        }
    }

    /// Jumps to `body` if one condition of a `when` holds. Any subject is on top of the stack, and stays there.
    fn when(&mut self, condition: &Node<'a>, has_subject: bool, body: Label) {
        self.offset = condition.location().start();
        if let Some(splat) = condition.as_splat_node() {
            self.emit(if has_subject { Insn::Dup } else { Insn::PutNil });
            self.splat_operand(&splat);
            self.emit(Insn::SplatArray { copy: false });
            self.emit(Insn::CheckMatch {
                kind: if has_subject { MatchKind::Case } else { MatchKind::Truthy },
                splat: true,
            });
        } else if has_subject {
            self.frozen_value(condition);
            self.emit(Insn::TopN { depth: 1 });
            self.send_with(sym!("==="), 1, CallFlags::FUNCTION);
        } else {
            return self.condition(condition, true, body);
        }
        self.branch(true, body);
    }

    pub(super) fn flip_flop(&mut self, node: &FlipFlopNode<'a>) {
        let state = self.hidden_home_variable();
        let [active, on, off, done] = std::array::from_fn(|_| self.label());
        self.get(state);
        self.branch(true, active);
        self.flip_flop_condition(node.left(), off);
        self.put(Literal::Bool(true));
        self.set(state);
        if node.is_exclude_end() {
            self.jump(on);
        }
        self.place(active);
        self.flip_flop_condition(node.right(), on);
        self.emit(Insn::PutNil);
        self.set(state);
        self.place(on);
        self.put(Literal::Bool(true));
        self.jump(done);
        self.place(off);
        self.put(Literal::Bool(false));
        self.place(done);
    }

    /// An Integer literal stands for a line number of the input.
    fn flip_flop_condition(&mut self, node: Option<Node<'a>>, if_false: Label) {
        match node {
            Some(line @ Node::IntegerNode { .. }) => {
                self.value(&line);
                self.emit(Insn::GetGlobal { name: sym!("$.") });
                self.send(sym!("=="), 1);
                self.branch(false, if_false);
            }
            Some(node) => self.condition(&node, false, if_false),
            None => self.jump(if_false),
        }
    }
}

/// What is inside parentheses that hold just one statement.
pub(super) fn sole_statement<'a>(node: &Node<'a>) -> Option<Node<'a>> {
    let body = node.as_parentheses_node()?.body()?;
    match body.as_statements_node().map(|statements| statements.body()) {
        Some(statements) => statements.first().filter(|_| statements.len() == 1),
        None => Some(body),
    }
}
