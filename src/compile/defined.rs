//! `defined?`

use super::Compiler;
use super::calls::argument_nodes;
use super::control::sole_statement;
use crate::iseq::{CallFlags, DefinedKind, Insn, Label};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{CallNode, Node};

/// Looks through parentheses and a plain `begin` around one statement. `None` if there is nothing inside.
fn unwrap<'a>(node: &Node<'a>) -> Option<Option<Node<'a>>> {
    if let Some(begin) = node.as_begin_node() {
        if begin.rescue_clause().is_some() || begin.ensure_clause().is_some() {
            return None;
        }
        let Some(statements) = begin.statements().map(|statements| statements.body()) else { return Some(None) };
        return (statements.len() == 1).then(|| statements.first());
    }
    if node.as_parentheses_node().is_some_and(|parentheses| parentheses.body().is_none()) {
        return Some(None);
    }
    sole_statement(node).or_else(|| Some(node.as_implicit_node()?.value())).map(Some)
}

/// A call with a literal block counts as a mere expression.
fn as_plain_call<'a>(node: &Node<'a>) -> Option<CallNode<'a>> {
    let call = node.as_call_node().or_else(|| Some(node.as_match_write_node()?.call()))?;
    (!matches!(call.block(), Some(Node::BlockNode { .. }))).then_some(call)
}

fn is_assignment(node: &Node<'_>) -> bool {
    macro_rules! is_any {
        ($($kind:ident)*) => { matches!(node, $(Node::$kind { .. })|*) };
    }
    is_any! {
        LocalVariableWriteNode LocalVariableAndWriteNode LocalVariableOrWriteNode LocalVariableOperatorWriteNode
        InstanceVariableWriteNode InstanceVariableAndWriteNode InstanceVariableOrWriteNode
        InstanceVariableOperatorWriteNode
        ClassVariableWriteNode ClassVariableAndWriteNode ClassVariableOrWriteNode ClassVariableOperatorWriteNode
        GlobalVariableWriteNode GlobalVariableAndWriteNode GlobalVariableOrWriteNode GlobalVariableOperatorWriteNode
        ConstantWriteNode ConstantAndWriteNode ConstantOrWriteNode ConstantOperatorWriteNode
        ConstantPathWriteNode ConstantPathAndWriteNode ConstantPathOrWriteNode ConstantPathOperatorWriteNode
        CallAndWriteNode CallOrWriteNode CallOperatorWriteNode
        IndexAndWriteNode IndexOrWriteNode IndexOperatorWriteNode
        MultiWriteNode
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn defined(&mut self, node: &Node<'a>) {
        let (depth, undefined, done) = (self.scope.depth, self.label(), self.label());
        let first_insn = self.scope.iseq.insns.len();
        let mut description = "";
        self.expect(undefined);
        let handler = self.guard(|this| description = this.check_defined(node, undefined));
        // One test of a variable or of the block cannot raise. Anything longer evaluates a receiver or a scope.
        let evaluates = self.scope.iseq.insns.len() - first_insn > 3;
        if !evaluates {
            self.scope.iseq.catch_table.pop();
        }
        self.put_text(description);
        self.jump(done);
        if evaluates {
            self.place_with_depth(handler, depth + 2);
            self.emit(Insn::Pop);
            self.emit(Insn::RestoreError);
        }
        self.place(undefined);
        self.emit(Insn::PutNil);
        self.place(done);
    }

    /// Jumps to `undefined` unless the node is defined, and says what it is.
    pub(super) fn check_defined(&mut self, node: &Node<'a>, undefined: Label) -> &'static str {
        match node {
            _ if self.is_too_deep() => "expression",
            _ if let Some(inner) = unwrap(node) => inner.map_or("nil", |inner| self.check_defined(&inner, undefined)),
            Node::NilNode { .. } => "nil",
            Node::SelfNode { .. } => "self",
            Node::TrueNode { .. } => "true",
            Node::FalseNode { .. } => "false",
            Node::LocalVariableReadNode { .. } | Node::ItLocalVariableReadNode { .. } => "local-variable",
            _ if let Some(variable) = node.as_instance_variable_read_node() => {
                self.check(DefinedKind::InstanceVariable, self.instance_variable(&variable.name()), undefined);
                "instance-variable"
            }
            _ if let Some(variable) = node.as_class_variable_read_node() => {
                self.check(DefinedKind::ClassVariable, self.symbol(&variable.name()), undefined);
                "class variable"
            }
            _ if let Some(global) = node.as_global_variable_read_node() => {
                let name = self.global(&global.name());
                self.check(DefinedKind::Global, name, undefined);
                "global-variable"
            }
            Node::BackReferenceReadNode { .. } | Node::NumberedReferenceReadNode { .. } => {
                self.value(node);
                self.emit(Insn::BranchNil { target: undefined });
                "global-variable"
            }
            _ if let Some(constant) = node.as_constant_read_node() => {
                self.check(DefinedKind::Constant, self.symbol(&constant.name()), undefined);
                "constant"
            }
            _ if let Some(path) = node.as_constant_path_node() => {
                match path.parent() {
                    Some(parent) => self.defined_value(&parent, undefined),
                    None => self.constant_scope(None),
                }
                let name = path.name().map_or(sym!(""), |name| self.symbol(&name));
                self.emit(Insn::Defined { kind: DefinedKind::ScopedConstant, name });
                self.branch(false, undefined);
                "constant"
            }
            Node::YieldNode { .. } => {
                self.traits().uses_block = true;
                self.check(DefinedKind::Yield, sym!(""), undefined);
                "yield"
            }
            Node::SuperNode { .. } | Node::ForwardingSuperNode { .. } => {
                self.check(DefinedKind::Super, sym!(""), undefined);
                "super"
            }
            _ if let Some(call) = as_plain_call(node) => {
                let test = self.defined_receiver(&call, undefined);
                self.emit(test);
                self.branch(false, undefined);
                "method"
            }
            _ if is_assignment(node) => "assignment",
            _ => {
                self.check_elements(node, undefined);
                "expression"
            }
        }
    }

    fn check(&mut self, kind: DefinedKind, name: Symbol, undefined: Label) {
        self.emit(Insn::PutNil);
        self.emit(Insn::Defined { kind, name });
        self.branch(false, undefined);
    }

    /// A collection is defined if everything in it is.
    fn check_elements(&mut self, node: &Node<'a>, undefined: Label) {
        let elements: Vec<Node> = match node {
            _ if let Some(array) = node.as_array_node() => array.elements().iter().collect(),
            _ if let Some(hash) = node.as_hash_node() => hash.elements().iter().collect(),
            _ if let Some(hash) = node.as_keyword_hash_node() => hash.elements().iter().collect(),
            _ if let Some(pair) = node.as_assoc_node() => vec![pair.key(), pair.value()],
            _ if let Some(splat) = node.as_assoc_splat_node() => splat.value().into_iter().collect(),
            _ if let Some(splat) = node.as_splat_node() => splat.expression().into_iter().collect(),
            _ => return,
        };
        for element in elements {
            self.check_defined(&element, undefined);
        }
    }

    /// Checks a call's arguments and pushes its receiver. Gives the instruction that tests for the method.
    fn defined_receiver(&mut self, call: &CallNode<'a>, undefined: Label) -> Insn {
        for argument in argument_nodes(call.arguments()) {
            self.check_defined(&argument, undefined);
        }
        let name = self.symbol(&call.name());
        if let Some(receiver) = call.receiver() {
            self.defined_value(&receiver, undefined);
            return Insn::Defined { kind: DefinedKind::Method, name };
        }
        self.emit(Insn::PutSelf);
        Insn::Defined { kind: DefinedKind::Function, name }
    }

    /// Pushes the value of a node if it is defined. Each call in a chain is made once.
    fn defined_value(&mut self, node: &Node<'a>, undefined: Label) {
        match node.as_call_node().filter(|call| call.block().is_none() && !call.is_attribute_write()) {
            Some(call) if !self.is_too_deep() => {
                let (test, found) = (self.defined_receiver(&call, undefined), self.label());
                self.emit(Insn::Dup);
                self.emit(test);
                self.branch(true, found);
                self.emit(Insn::Pop);
                self.jump(undefined);
                self.place(found);
                self.call_on_receiver(&call, CallFlags::empty(), None);
            }
            _ => {
                self.check_defined(node, undefined);
                self.value(node);
            }
        }
    }
}
