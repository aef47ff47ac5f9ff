//! The dispatch on the kind of node, and the expressions that need only a few instructions.

use super::Compiler;
use crate::iseq::{ConstantPath, Events, Insn, Literal, PathId};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{ConstantId, ConstantPathNode, MatchWriteNode, Node, StatementsNode};

/// The globals that are views of `$~` or `$_`, with the names that the English library gives them.
const FRAME_GLOBALS: &[&str] = &[
    "$~",
    "$_",
    "$&",
    "$`",
    "$'",
    "$+",
    "$LAST_MATCH_INFO",
    "$LAST_READ_LINE",
    "$MATCH",
    "$PREMATCH",
    "$POSTMATCH",
    "$LAST_PAREN_MATCH",
];

impl<'a> Compiler<'a> {
    pub(super) fn value(&mut self, node: &Node<'a>) {
        self.expression(node, true);
    }

    /// Leaves the value on the stack if it is `used`. A missing node is `nil`.
    pub(super) fn optional(&mut self, node: Option<Node<'a>>, used: bool) {
        match node {
            Some(node) => self.expression(&node, used),
            None => self.emit_if(used, Insn::PutNil),
        }
    }

    pub(super) fn statements(&mut self, statements: Option<StatementsNode<'a>>, used: bool) {
        let Some(body) = statements.map(|statements| statements.body()).filter(|body| !body.is_empty()) else {
            return self.emit_if(used, Insn::PutNil);
        };
        for (index, statement) in body.iter().enumerate() {
            if !matches!(statement, Node::BeginNode { .. }) {
                self.line_event(&statement);
            }
            self.expression(&statement, used && index + 1 == body.len());
        }
    }

    pub(super) fn line_event(&mut self, node: &Node<'a>) {
        let line = Some(self.lines.line(node.location().start()));
        if std::mem::replace(&mut self.scope.latest_line_event, line) != line {
            self.scope.pending_events |= Events::LINE;
        }
    }

    pub(super) fn expression(&mut self, node: &Node<'a>, used: bool) {
        let offset = std::mem::replace(&mut self.offset, node.location().start());
        let depth = self.scope.depth;
        if !self.is_too_deep() && self.dispatch(node, used).is_none() {
            self.fail("this syntax cannot be compiled here");
        }
        // What follows a jump is dead, but is still compiled as if the jump had had a value.
        self.scope.depth = depth + u32::from(used);
        self.offset = offset;
    }

    fn dispatch(&mut self, node: &Node<'a>, used: bool) -> Option<()> {
        match node {
            Node::StatementsNode { .. } => self.statements(node.as_statements_node(), used),
            Node::ParenthesesNode { .. } => self.optional(node.as_parentheses_node()?.body(), used),
            Node::ElseNode { .. } => self.statements(node.as_else_node()?.statements(), used),
            Node::ImplicitNode { .. } => self.expression(&node.as_implicit_node()?.value(), used),
            Node::ShareableConstantNode { .. } => self.expression(&node.as_shareable_constant_node()?.write(), used),
            Node::NilNode { .. } | Node::PreExecutionNode { .. } => self.emit_if(used, Insn::PutNil),
            Node::SelfNode { .. } => self.emit_if(used, Insn::PutSelf),

            Node::IfNode { .. } => {
                let node = node.as_if_node()?;
                self.conditional(&node.predicate(), true, node.statements(), node.subsequent(), used);
            }
            Node::UnlessNode { .. } => {
                let node = node.as_unless_node()?;
                let otherwise = node.else_clause().map(|clause| clause.as_node());
                self.conditional(&node.predicate(), false, node.statements(), otherwise, used);
            }
            Node::AndNode { .. } => {
                let node = node.as_and_node()?;
                self.short_circuit(&node.left(), false, &node.right(), used);
            }
            Node::OrNode { .. } => {
                let node = node.as_or_node()?;
                self.short_circuit(&node.left(), true, &node.right(), used);
            }
            Node::WhileNode { .. } => {
                let node = node.as_while_node()?;
                self.repeat(&node.predicate(), true, node.statements(), node.is_begin_modifier(), used);
            }
            Node::UntilNode { .. } => {
                let node = node.as_until_node()?;
                self.repeat(&node.predicate(), false, node.statements(), node.is_begin_modifier(), used);
            }
            Node::CaseNode { .. } => self.case(&node.as_case_node()?, used),
            Node::CaseMatchNode { .. } => self.case_in(&node.as_case_match_node()?, used),
            Node::MatchRequiredNode { .. } => self.required_match(&node.as_match_required_node()?, used),
            Node::BeginNode { .. } => self.begin(&node.as_begin_node()?, used),
            Node::RescueModifierNode { .. } => self.rescue_modifier(&node.as_rescue_modifier_node()?, used),
            Node::ReturnNode { .. } => self.return_statement(node.as_return_node()?.arguments()),
            Node::BreakNode { .. } => self.break_statement(node.as_break_node()?.arguments()),
            Node::NextNode { .. } => self.next_statement(node.as_next_node()?.arguments()),
            Node::RedoNode { .. } => self.redo_statement(),
            Node::RetryNode { .. } => self.retry_statement(),

            Node::CallNode { .. } => self.call(&node.as_call_node()?, used),
            Node::DefNode { .. } => self.method_definition(&node.as_def_node()?, used),
            Node::MultiWriteNode { .. } => self.multiple_assignment(&node.as_multi_write_node()?, used),

            Node::TrueNode { .. }
            | Node::FalseNode { .. }
            | Node::IntegerNode { .. }
            | Node::FloatNode { .. }
            | Node::SymbolNode { .. }
            | Node::StringNode { .. }
            | Node::RegularExpressionNode { .. }
            | Node::DefinedNode { .. }
            | Node::LocalVariableReadNode { .. }
            | Node::InstanceVariableReadNode { .. }
                if !used => {}
            _ if self.assignment(node, used).is_some() => {}
            _ => {
                self.operand(node)?;
                self.pop_unless(used);
            }
        }
        Some(())
    }

    /// The expressions that always push a value.
    fn operand(&mut self, node: &Node<'a>) -> Option<()> {
        match node {
            Node::LocalVariableReadNode { .. } => {
                let variable = self.variable(self.symbol(&node.as_local_variable_read_node()?.name()));
                self.get(variable);
            }
            Node::ItLocalVariableReadNode { .. } => self.get(self.implicit_parameter()),
            Node::InstanceVariableReadNode { .. } => {
                let name = self.instance_variable(&node.as_instance_variable_read_node()?.name());
                self.emit(Insn::GetInstanceVariable { name });
            }
            Node::ClassVariableReadNode { .. } => {
                self.emit(Insn::GetClassVariable { name: self.symbol(&node.as_class_variable_read_node()?.name()) });
            }
            Node::GlobalVariableReadNode { .. } => self.get_global(&node.as_global_variable_read_node()?.name()),
            Node::BackReferenceReadNode { .. } => self.get_global(&node.as_back_reference_read_node()?.name()),
            Node::NumberedReferenceReadNode { .. } => {
                self.traits().reads_last_match = true;
                // Prism gives 0 for a number that is too large.
                let group = node.as_numbered_reference_read_node()?.number();
                self.emit(if group == 0 { Insn::PutNil } else { Insn::GetSpecial { group } });
            }
            Node::ConstantReadNode { .. } => {
                self.get_constant(false, vec![self.symbol(&node.as_constant_read_node()?.name())]);
            }
            Node::ConstantPathNode { .. } => self.constant_path(&node.as_constant_path_node()?)?,

            Node::YieldNode { .. } => self.yield_call(&node.as_yield_node()?),
            Node::SuperNode { .. } => self.super_call(&node.as_super_node()?),
            Node::ForwardingSuperNode { .. } => self.implicit_super_call(&node.as_forwarding_super_node()?),
            Node::ForNode { .. } => self.for_loop(&node.as_for_node()?),
            Node::LambdaNode { .. } => self.lambda(&node.as_lambda_node()?),
            Node::ClassNode { .. } => self.class_definition(&node.as_class_node()?),
            Node::ModuleNode { .. } => self.module_definition(&node.as_module_node()?),
            Node::SingletonClassNode { .. } => self.singleton_class_definition(&node.as_singleton_class_node()?),
            Node::PostExecutionNode { .. } => self.end_block(&node.as_post_execution_node()?),
            Node::AliasMethodNode { .. } => {
                let node = node.as_alias_method_node()?;
                self.value(&node.new_name());
                self.value(&node.old_name());
                self.primitive(sym!("alias_statement"), 2);
            }
            Node::AliasGlobalVariableNode { .. } => {
                let node = node.as_alias_global_variable_node()?;
                for name in [node.new_name(), node.old_name()] {
                    self.put(Literal::Symbol(self.symbols.intern_bytes(name.location().as_slice(), self.encoding)));
                }
                self.primitive(sym!("alias_global_statement"), 2);
            }
            Node::UndefNode { .. } => {
                for (index, name) in node.as_undef_node()?.names().iter().enumerate() {
                    self.emit_if(index > 0, Insn::Pop);
                    self.value(&name);
                    self.primitive(sym!("undef_statement"), 1);
                }
            }

            Node::DefinedNode { .. } => self.defined(&node.as_defined_node()?.value()),
            Node::MatchPredicateNode { .. } => self.match_predicate(&node.as_match_predicate_node()?),
            Node::MatchWriteNode { .. } => self.named_captures(&node.as_match_write_node()?)?,
            Node::FlipFlopNode { .. } => self.flip_flop(&node.as_flip_flop_node()?),
            _ => self.literal_expression(node)?,
        }
        Some(())
    }

    pub(super) fn instance_variable(&self, name: &ConstantId<'a>) -> Symbol {
        let hidden = usize::from(self.options.is_core);
        self.symbols.intern_bytes(&name.as_slice()[hidden..], self.encoding)
    }

    pub(super) fn global(&mut self, name: &ConstantId<'a>) -> Symbol {
        if self.hints.aliases_globals || FRAME_GLOBALS.iter().any(|global| global.as_bytes() == name.as_slice()) {
            self.traits().reads_last_match = true;
        }
        self.symbol(name)
    }

    fn get_global(&mut self, name: &ConstantId<'a>) {
        let name = self.global(name);
        self.emit(Insn::GetGlobal { name });
    }

    pub(super) fn get_constant(&mut self, absolute: bool, names: Vec<Symbol>) {
        let path = PathId(self.scope.iseq.paths.len() as u32);
        self.scope.iseq.paths.push(ConstantPath { absolute, names });
        self.emit(Insn::OptGetConstantPath { path });
    }

    fn constant_path(&mut self, node: &ConstantPathNode<'a>) -> Option<()> {
        let mut names = vec![self.symbol(&node.name()?)];
        let mut parent = node.parent();
        while let Some(path) = parent.as_ref().and_then(Node::as_constant_path_node) {
            names.push(self.symbol(&path.name()?));
            parent = path.parent();
        }
        names.reverse();
        match parent {
            None => self.get_constant(true, names),
            Some(first @ Node::ConstantReadNode { .. }) => {
                names.insert(0, self.symbol(&first.as_constant_read_node()?.name()));
                self.get_constant(false, names);
            }
            Some(scope) => {
                self.value(&scope);
                names.into_iter().for_each(|name| self.emit(Insn::GetConstant { name }));
            }
        }
        Some(())
    }

    /// Pushes the module on the left of a `::`.
    pub(super) fn constant_scope(&mut self, parent: Option<Node<'a>>) {
        match parent {
            Some(parent) => self.value(&parent),
            None => self.put(Literal::ObjectClass),
        }
    }

    /// `/(?<name>.)/ =~ text` assigns a variable for each named group.
    fn named_captures(&mut self, node: &MatchWriteNode<'a>) -> Option<()> {
        self.traits().reads_last_match = true;
        self.call(&node.call(), true);
        for target in &node.targets() {
            let name = self.symbol(&target.as_local_variable_target_node()?.name());
            let unmatched = self.label();
            self.emit(Insn::GetGlobal { name: sym!("$~") });
            self.emit(Insn::Dup);
            self.emit(Insn::BranchNil { target: unmatched });
            self.put(Literal::Symbol(name));
            self.send(sym!("[]"), 1);
            self.place(unmatched);
            let variable = self.variable(name);
            self.set(variable);
        }
        Some(())
    }
}
