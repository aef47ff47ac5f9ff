//! Pattern matching.
//!
//! A pattern tests a value that lies in a stack slot, and leaves the stack as it found it whether it matches or not.
//! Where a failure can only end in `NoMatchingPatternError`, the failing test raises it on the spot, so that a match
//! does no work for the message.

use super::Compiler;
use super::scope::Slot;
use crate::iseq::{CallFlags, Insn, Label, Literal};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{
    ArrayPatternNode, CaseMatchNode, FindPatternNode, HashPatternNode, MatchPredicateNode, MatchRequiredNode, Node,
};

#[derive(Clone, Copy)]
enum Failure {
    Jump(Label),
    /// Raises an error about the value in this slot.
    Raise(Slot),
}

#[derive(Clone, Copy)]
struct Subject {
    slot: Slot,
    /// Holds what `deconstruct` gave for an earlier pattern: an Array, `false`, or `nil` before the first.
    cache: Option<Slot>,
}

impl Subject {
    fn at(slot: Slot) -> Self {
        Self { slot, cache: None }
    }
}

/// How a value is turned into what a pattern can look inside.
struct Protocol {
    method: Symbol,
    /// The primitive that recognises the result.
    test: Symbol,
    complaint: &'static str,
}

const AS_ARRAY: Protocol =
    Protocol { method: sym!("deconstruct"), test: sym!("is_array"), complaint: "deconstruct must return Array" };
const AS_HASH: Protocol = Protocol {
    method: sym!("deconstruct_keys"),
    test: sym!("is_hash"),
    complaint: "deconstruct_keys must return Hash",
};

/// The value that a splat in a pattern is bound to.
fn splat_target<'a>(rest: Option<&Node<'a>>) -> Option<Node<'a>> {
    rest?.as_splat_node()?.expression()
}

impl<'a> Compiler<'a> {
    pub(super) fn case_in(&mut self, node: &CaseMatchNode<'a>, used: bool) {
        let clauses: Vec<_> = node.conditions().iter().filter_map(|clause| clause.as_in_node()).collect();
        let (depth, done, otherwise) = (self.scope.depth, self.label(), node.else_clause());
        self.optional(node.predicate(), true);
        let slot = self.top();
        self.emit(Insn::PutNil);
        let subject = Subject { slot, cache: Some(self.top()) };
        let is_sole = clauses.len() == 1 && otherwise.is_none();
        for clause in clauses {
            let next = self.label();
            self.expect(next);
            self.pattern(&clause.pattern(), subject, if is_sole { Failure::Raise(slot) } else { Failure::Jump(next) });
            self.cut_to(depth);
            self.statements(clause.statements(), used);
            self.jump(done);
            self.place(next);
        }
        if let Some(otherwise) = otherwise {
            self.cut_to(depth);
            self.statements(otherwise.statements(), used);
        } else {
            self.cut_to(depth + 1);
            self.put_text("");
            self.primitive(sym!("raise_pattern_mismatch"), 2);
            self.pop_unless(used);
        }
        self.place(done);
    }

    /// `value => pattern`
    pub(super) fn required_match(&mut self, node: &MatchRequiredNode<'a>, used: bool) {
        self.value(&node.value());
        self.pattern(&node.pattern(), Subject::at(self.top()), Failure::Raise(self.top()));
        self.emit(Insn::Pop);
        self.emit_if(used, Insn::PutNil);
    }

    /// `value in pattern`
    pub(super) fn match_predicate(&mut self, node: &MatchPredicateNode<'a>) {
        let (unmatched, done) = (self.label(), self.label());
        self.value(&node.value());
        self.expect(unmatched);
        self.pattern(&node.pattern(), Subject::at(self.top()), Failure::Jump(unmatched));
        self.emit(Insn::Pop);
        self.put(Literal::Bool(true));
        self.jump(done);
        self.place(unmatched);
        self.emit(Insn::Pop);
        self.put(Literal::Bool(false));
        self.place(done);
    }

    /// Pops a test's result, and fails if it is false. `message` has a `%p` for the value in each of the slots.
    fn require(&mut self, failure: Failure, message: &str, slots: &[Slot]) {
        match failure {
            Failure::Jump(target) => self.branch(false, target),
            Failure::Raise(whole) => self.raise_unless(|this| {
                this.fetch(whole);
                this.put_text(message);
                slots.iter().for_each(|&slot| this.fetch(slot));
                this.primitive(sym!("raise_pattern_mismatch"), 2 + slots.len() as u16);
            }),
        }
    }

    fn raise_unless(&mut self, raise: impl FnOnce(&mut Self)) {
        let passed = self.label();
        self.branch(true, passed);
        raise(self);
        self.emit(Insn::Pop);
        self.place(passed);
    }

    /// Runs `test` on the value on top of the stack, and pops that whether it fails or not.
    fn consume(&mut self, failure: Failure, test: impl FnOnce(&mut Self, Slot, Failure)) {
        let slot = self.top();
        let Failure::Jump(outer) = failure else {
            test(self, slot, failure);
            return self.emit(Insn::Pop);
        };
        let (failed, matched) = (self.label(), self.label());
        self.expect(failed);
        test(self, slot, Failure::Jump(failed));
        self.jump(matched);
        self.place(failed);
        self.emit(Insn::Pop);
        self.jump(outer);
        self.place(matched);
        self.emit(Insn::Pop);
    }

    /// Pops a value and matches it.
    fn match_top(&mut self, node: &Node<'a>, failure: Failure) {
        match node {
            _ if let Some(implicit) = node.as_implicit_node() => self.match_top(&implicit.value(), failure),
            Node::LocalVariableTargetNode { .. } => self.pop_into(node),
            _ => self.consume(failure, |this, slot, failure| this.pattern(node, Subject::at(slot), failure)),
        }
    }

    fn pattern(&mut self, node: &Node<'a>, subject: Subject, failure: Failure) {
        let offset = std::mem::replace(&mut self.offset, node.location().start());
        match node {
            _ if self.is_too_deep() => {}
            Node::LocalVariableTargetNode { .. } => {
                self.fetch(subject.slot);
                self.pop_into(node);
            }
            _ if let Some(array) = node.as_array_pattern_node() => self.array_pattern(&array, subject, failure),
            _ if let Some(hash) = node.as_hash_pattern_node() => self.hash_pattern(&hash, subject.slot, failure),
            _ if let Some(find) = node.as_find_pattern_node() => self.find_pattern(&find, subject, failure),
            _ if let Some(capture) = node.as_capture_pattern_node() => {
                self.pattern(&capture.value(), subject, failure);
                self.pattern(&capture.target().as_node(), subject, failure);
            }
            _ if let Some(alternation) = node.as_alternation_pattern_node() => {
                let (second, matched) = (self.label(), self.label());
                self.expect(second);
                self.pattern(&alternation.left(), subject, Failure::Jump(second));
                self.jump(matched);
                self.place(second);
                self.pattern(&alternation.right(), subject, failure);
                self.place(matched);
            }
            _ if let Some(guarded) = node.as_if_node() => {
                let pattern = guarded.statements().and_then(|statements| statements.body().first());
                self.guarded_pattern(pattern, &guarded.predicate(), true, subject, failure);
            }
            _ if let Some(guarded) = node.as_unless_node() => {
                let pattern = guarded.statements().and_then(|statements| statements.body().first());
                self.guarded_pattern(pattern, &guarded.predicate(), false, subject, failure);
            }
            _ if let Some(inner) = super::control::sole_statement(node) => self.pattern(&inner, subject, failure),
            _ if let Some(pin) = node.as_pinned_variable_node() => {
                self.value_pattern(&pin.variable(), subject.slot, failure)
            }
            _ if let Some(pin) = node.as_pinned_expression_node() => {
                self.value_pattern(&pin.expression(), subject.slot, failure);
            }
            _ => self.value_pattern(node, subject.slot, failure),
        }
        self.offset = offset;
    }

    fn guarded_pattern(
        &mut self,
        pattern: Option<Node<'a>>,
        guard: &Node<'a>,
        when: bool,
        subject: Subject,
        failure: Failure,
    ) {
        if let Some(pattern) = pattern {
            self.pattern(&pattern, subject, failure);
        }
        if let Failure::Jump(target) = failure {
            return self.condition(guard, !when, target);
        }
        let passed = self.label();
        self.condition(guard, when, passed);
        self.emit(Insn::PutNil);
        self.require(failure, "guard clause does not return true", &[]);
        self.place(passed);
    }

    fn value_pattern(&mut self, node: &Node<'a>, subject: Slot, failure: Failure) {
        self.frozen_value(node);
        let (pattern, explains) = (self.top(), matches!(failure, Failure::Raise(_)));
        self.emit_if(explains, Insn::Dup);
        self.fetch(subject);
        self.send_with(sym!("==="), 1, CallFlags::FUNCTION);
        self.require(failure, "%p === %p does not return true", &[pattern, subject]);
        self.emit_if(explains, Insn::Pop);
    }

    /// Pushes whether the subject can be taken apart. An Array or a Hash is not asked.
    fn responds_to(&mut self, subject: Slot, protocol: &Protocol) {
        let known = self.label();
        self.fetch(subject);
        self.primitive(protocol.test, 1);
        self.emit(Insn::Dup);
        self.branch(true, known);
        self.emit(Insn::Pop);
        self.fetch(subject);
        self.put(Literal::Symbol(protocol.method));
        self.send(sym!("respond_to?"), 1);
        self.place(known);
    }

    /// Calls the protocol's method, and checks the class of what it returns.
    fn take_apart(&mut self, protocol: &Protocol, argc: u16) {
        self.send(protocol.method, argc);
        self.emit(Insn::Dup);
        self.primitive(protocol.test, 1);
        self.raise_unless(|this| {
            this.put_text(protocol.complaint);
            this.primitive(sym!("raise_type_error"), 1);
        });
    }

    /// Checks the class, if one is named, and pushes the subject as an Array.
    fn deconstruct(&mut self, class: Option<Node<'a>>, subject: Subject, failure: Failure) {
        const MESSAGE: &str = "%p does not respond to #deconstruct";
        if let Some(class) = class {
            self.value_pattern(&class, subject.slot, failure);
        }
        let call = |this: &mut Self| {
            this.fetch(subject.slot);
            this.take_apart(&AS_ARRAY, 0);
        };
        let Some(cache) = subject.cache else {
            self.responds_to(subject.slot, &AS_ARRAY);
            self.require(failure, MESSAGE, &[subject.slot]);
            return call(self);
        };
        let [first, store, known] = std::array::from_fn(|_| self.label());
        self.fetch(cache);
        self.emit(Insn::BranchNil { target: first });
        self.jump(known);
        self.place(first);
        self.put(Literal::Bool(false));
        self.responds_to(subject.slot, &AS_ARRAY);
        self.branch(false, store);
        self.emit(Insn::Pop);
        call(self);
        self.place(store);
        self.copy_to(cache);
        self.emit(Insn::Pop);
        self.place(known);
        self.fetch(cache);
        self.require(failure, MESSAGE, &[subject.slot]);
        self.fetch(cache);
    }

    /// Pushes the length of an Array, less `fewer`.
    fn length(&mut self, array: Slot, fewer: usize) {
        self.fetch(array);
        self.send(sym!("length"), 0);
        if fewer > 0 {
            self.put_integer(fewer as i64);
            self.send(sym!("-"), 1);
        }
    }

    fn require_length(&mut self, array: Slot, count: usize, at_least: bool, failure: Failure) {
        self.length(array, 0);
        self.put_integer(count as i64);
        self.send(if at_least { sym!(">=") } else { sym!("==") }, 1);
        let message = format!("%p length mismatch (given %l, expected {count}{})", if at_least { "+" } else { "" });
        self.require(failure, &message, &[array, array]);
    }

    fn array_pattern(&mut self, node: &ArrayPatternNode<'a>, subject: Subject, failure: Failure) {
        self.deconstruct(node.constant(), subject, failure);
        self.consume(failure, |this, array, failure| {
            let (leading, rest, trailing) = (node.requireds(), node.rest(), node.posts());
            let count = leading.len() + trailing.len();
            this.require_length(array, count, rest.is_some(), failure);
            let element = |this: &mut Self, index: i64, pattern: Node<'a>| {
                this.fetch(array);
                this.put_integer(index);
                this.send(sym!("[]"), 1);
                this.match_top(&pattern, failure);
            };
            (0..).zip(&leading).for_each(|(index, pattern)| element(this, index, pattern));
            if let Some(target) = splat_target(rest.as_ref()) {
                this.fetch(array);
                this.put_integer(leading.len() as i64);
                this.length(array, count);
                this.send(sym!("[]"), 2);
                this.pop_into(&target);
            }
            (-(trailing.len() as i64)..).zip(&trailing).for_each(|(index, pattern)| element(this, index, pattern));
        });
    }

    fn find_pattern(&mut self, node: &FindPatternNode<'a>, subject: Subject, failure: Failure) {
        self.deconstruct(node.constant(), subject, failure);
        self.consume(failure, |this, array, failure| {
            this.require_length(array, node.requireds().len(), true, failure);
            this.emit(Insn::PutZero);
            this.consume(failure, |this, index, failure| this.search(node, array, index, failure));
        });
    }

    /// Tries the middle of a find pattern at each position, which it keeps in `index`, the top of the stack.
    fn search(&mut self, node: &FindPatternNode<'a>, array: Slot, index: Slot, failure: Failure) {
        let middle = node.requireds();
        let position = |this: &mut Self, offset: usize| {
            this.fetch(index);
            this.put_integer(offset as i64);
            this.send(sym!("+"), 1);
        };
        let (header, advance, found) = (self.here(), self.label(), self.label());
        self.expect(advance);
        self.fetch(index);
        self.length(array, middle.len());
        self.send(sym!("<="), 1);
        self.require(failure, "%p does not match to find pattern", &[array]);
        for (offset, pattern) in middle.iter().enumerate() {
            self.fetch(array);
            position(self, offset);
            self.send(sym!("[]"), 1);
            self.match_top(&pattern, Failure::Jump(advance));
        }
        self.jump(found);
        self.place(advance);
        self.emit(Insn::PutOne);
        self.send(sym!("+"), 1);
        self.jump(header);

        self.place(found);
        if let Some(before) = node.left().expression() {
            self.fetch(array);
            self.emit(Insn::PutZero);
            self.fetch(index);
            self.send(sym!("[]"), 2);
            self.pop_into(&before);
        }
        if let Some(after) = node.right().expression() {
            self.fetch(array);
            position(self, middle.len());
            self.length(array, 0);
            self.send(sym!("[]"), 2);
            self.pop_into(&after);
        }
    }

    fn hash_pattern(&mut self, node: &HashPatternNode<'a>, subject: Slot, failure: Failure) {
        if let Some(class) = node.constant() {
            self.value_pattern(&class, subject, failure);
        }
        let pairs = node.elements().iter().filter_map(|pair| pair.as_assoc_node());
        let pairs: Vec<_> = pairs.filter_map(|pair| Some((self.static_id(&pair.key())?, pair.value()))).collect();
        let rest = node.rest();
        let rest_target = rest.as_ref().and_then(|rest| rest.as_assoc_splat_node()?.value());
        let is_closed =
            matches!(rest, Some(Node::NoKeywordsParameterNode { .. })) || (pairs.is_empty() && rest.is_none());
        // Matched keys are removed from a copy, if what remains matters.
        let removes = rest_target.is_some() || (is_closed && !pairs.is_empty());

        self.responds_to(subject, &AS_HASH);
        self.require(failure, "%p does not respond to #deconstruct_keys", &[subject]);
        self.fetch(subject);
        let wants_all = pairs.is_empty() || removes;
        self.put(if wants_all { Literal::Nil } else { Literal::Array(pairs.iter().map(|(key, _)| *key).collect()) });
        self.take_apart(&AS_HASH, 1);
        if removes {
            self.send(sym!("dup"), 0);
        }
        self.consume(failure, |this, hash, failure| {
            for &(literal, ref pattern) in &pairs {
                let look_up = |this: &mut Self, method| {
                    this.fetch(hash);
                    this.emit(Insn::PutObject { literal });
                    this.send(method, 1);
                };
                look_up(this, sym!("key?"));
                match failure {
                    Failure::Jump(target) => this.branch(false, target),
                    Failure::Raise(whole) => this.raise_unless(|this| {
                        this.fetch(whole);
                        this.fetch(hash);
                        this.emit(Insn::PutObject { literal });
                        this.primitive(sym!("raise_pattern_key_missing"), 3);
                    }),
                }
                look_up(this, if removes { sym!("delete") } else { sym!("[]") });
                this.match_top(pattern, failure);
            }
            if let Some(target) = rest_target {
                this.fetch(hash);
                this.pop_into(&target);
            } else if is_closed {
                this.fetch(hash);
                this.send(sym!("empty?"), 0);
                this.require(
                    failure,
                    if pairs.is_empty() { "%p is not empty" } else { "rest of %p is not empty" },
                    &[hash],
                );
            }
        });
    }
}
