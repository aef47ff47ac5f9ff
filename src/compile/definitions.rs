//! The constructs that have an ISeq of their own: methods, classes, blocks, lambdas, `for`, `END` and `/o`.

use super::Compiler;
use super::calls::{BlockBody, call_info};
use super::scope::{Role, Scope, Variable};
use crate::iseq::{CallFlags, CallInfo, CatchEntry, CatchKind, ClassKind, Events, Insn, IseqKind, Literal};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{
    BlockNode, ClassNode, ConstantList, DefNode, ForNode, LambdaNode, Location, ModuleNode, Node, PostExecutionNode,
    SingletonClassNode,
};

impl<'a> Compiler<'a> {
    /// Compiles the code of the current ISeq, after its prologue.
    fn body(&mut self, entry: Events, body: Option<Node<'a>>, location: &Location<'a>) {
        self.scope.entry_nop = Some(self.scope.iseq.insns.len());
        self.scope.pending_events |= entry;
        self.emit(Insn::Nop);
        let start = self.here();
        self.scope.restart = (self.scope.iseq.kind == IseqKind::Block).then_some(start);
        self.optional(body, true);
        if self.scope.returns {
            self.emit(Insn::PutNil);
            self.emit(Insn::NewArray { count: 2 });
        }
        let end = self.here();
        self.offset = location.end().saturating_sub(1);
        self.leave();
        if self.scope.breaks {
            self.scope.entry_nop = None;
            for (kind, handler) in [(CatchKind::Redo, start), (CatchKind::Next, end)] {
                self.scope.iseq.catch_table.push(CatchEntry { kind, start, end, depth: 0, handler });
            }
        }
    }

    pub(super) fn method_definition(&mut self, node: &DefNode<'a>, used: bool) {
        let (name, location) = (self.symbol(&node.name()), node.location());
        let receiver = node.receiver();
        if let Some(receiver) = &receiver {
            self.value(receiver);
        }
        let scope = Scope::new(IseqKind::Method, Role::Plain, self.symbols.text(name).into(), name);
        let body = self.child(scope, &location, |this| {
            this.parameters(node.parameters(), &node.locals());
            this.body(Events::CALL, node.body(), &location);
        });
        self.emit(if receiver.is_some() { Insn::DefineSingletonMethod { body } } else { Insn::DefineMethod { body } });
        if used {
            self.put(Literal::Symbol(name));
        }
    }

    pub(super) fn class_definition(&mut self, node: &ClassNode<'a>) {
        let (name, superclass) = (self.symbol(&node.name()), node.superclass());
        let scoped = self.class_scope(&node.constant_path());
        let has_superclass = superclass.is_some();
        self.optional(superclass, true);
        let label = format!("<class:{}>", self.symbols.text(name));
        let (body, _) = self.class_body(name, &label, &node.locals(), node.body(), &node.location());
        self.emit(Insn::DefineClass { kind: ClassKind::Class, scoped, has_superclass, body });
    }

    pub(super) fn module_definition(&mut self, node: &ModuleNode<'a>) {
        let name = self.symbol(&node.name());
        let scoped = self.class_scope(&node.constant_path());
        self.emit(Insn::PutNil);
        let label = format!("<module:{}>", self.symbols.text(name));
        let (body, _) = self.class_body(name, &label, &node.locals(), node.body(), &node.location());
        self.emit(Insn::DefineClass { kind: ClassKind::Module, scoped, has_superclass: false, body });
    }

    pub(super) fn singleton_class_definition(&mut self, node: &SingletonClassNode<'a>) {
        self.value(&node.expression());
        self.emit(Insn::PutNil);
        let (body, returns) =
            self.class_body(sym!("singletonclass"), "singleton class", &node.locals(), node.body(), &node.location());
        self.emit(Insn::DefineClass { kind: ClassKind::Singleton, scoped: false, has_superclass: false, body });
        if returns {
            let done = self.label();
            self.emit(Insn::ExpandArray { rest: false, lead: 2, post: 0 });
            self.emit(Insn::Swap);
            self.branch(false, done);
            self.return_value();
            self.place(done);
        }
    }

    /// Pushes the module that a class goes into, and says whether the source names it.
    fn class_scope(&mut self, path: &Node<'a>) -> bool {
        let path = path.as_constant_path_node();
        match &path {
            Some(path) => self.constant_scope(path.parent()),
            None => self.emit(Insn::PutConstantBase),
        }
        path.is_some()
    }

    /// Also says whether the body has a `return`.
    fn class_body(
        &mut self,
        name: Symbol,
        label: &str,
        locals: &ConstantList<'a>,
        body: Option<Node<'a>>,
        location: &Location<'a>,
    ) -> (crate::iseq::ChildId, bool) {
        let mut returns = false;
        let id = self.child(Scope::new(IseqKind::Class, Role::Plain, label.into(), name), location, |this| {
            this.declare_all(locals);
            this.body(Events::CLASS, body, location);
            // The event belongs to the line of the keyword.
            this.scope.entry_nop = None;
            returns = this.scope.returns;
        });
        (id, returns)
    }

    fn block_child(&mut self, role: Role, location: &Location<'a>, body: impl FnOnce(&mut Self)) -> BlockBody {
        let levels = 1 + self.visible_scopes().filter(|iseq| iseq.kind == IseqKind::Block).count();
        let home = self.visible_scopes().last().unwrap_or(&self.scope.iseq);
        let label = match levels {
            1 => format!("block in {}", home.label),
            _ => format!("block ({levels} levels) in {}", home.label),
        };
        let mut breaks = false;
        let id = self.child(Scope::new(IseqKind::Block, role, label.into(), home.name), location, |this| {
            body(this);
            breaks = this.scope.breaks;
        });
        BlockBody { id, breaks }
    }

    pub(super) fn block(&mut self, node: &BlockNode<'a>) -> BlockBody {
        let location = node.location();
        self.block_child(Role::Plain, &location, |this| {
            this.block_parameters(node.parameters(), &node.locals());
            this.body(Events::BLOCK_CALL, node.body(), &location);
        })
    }

    pub(super) fn lambda(&mut self, node: &LambdaNode<'a>) {
        let location = node.location();
        let body = self.block_child(Role::Lambda, &location, |this| {
            this.block_parameters(node.parameters(), &node.locals());
            this.body(Events::BLOCK_CALL, node.body(), &location);
        });
        self.emit(Insn::PutLambda { body: body.id });
    }

    pub(super) fn for_loop(&mut self, node: &ForNode<'a>) {
        let (start, location) = (self.call_start(), node.location());
        self.value(&node.collection());
        let body = self.block_child(Role::Transparent, &location, |this| {
            this.loop_variables(&node.index());
            this.body(Events::BLOCK_CALL, node.statements().map(|statements| statements.as_node()), &location);
            this.scope.entry_nop = None;
        });
        self.send_block(sym!("each"), body);
        self.catch_break(start, body);
    }

    /// One variable takes the first value that is yielded, and several take all, as in a multiple assignment.
    fn loop_variables(&mut self, index: &Node<'a>) {
        let local = self.add_local(None);
        if let Some(targets) = index.as_multi_target_node() {
            let count = targets.lefts().len();
            if count > 1 && targets.rest().is_none() {
                // A block with several parameters takes a lone Array apart by itself.
                self.scope.iseq.params.lead = self.narrow(count, "targets");
                let mut locals = vec![local];
                locals.resize_with(count, || self.add_local(None));
                for (local, target) in locals.into_iter().zip(&targets.lefts()) {
                    self.get(Variable::own(local));
                    self.pop_into(&target);
                }
                return;
            }
            self.scope.iseq.params.rest = Some(local);
            self.get(Variable::own(local));
            self.primitive(sym!("for_loop_values"), 1);
        } else {
            let params = &mut self.scope.iseq.params;
            (params.lead, params.ambiguous) = (1, true);
            self.get(Variable::own(local));
        }
        self.pop_into(index);
    }

    fn send_block(&mut self, name: Symbol, body: BlockBody) {
        self.emit_send(CallInfo { block: Some(body.id), ..call_info(name, 0, CallFlags::empty()) });
    }

    /// Pushes the value that `value` pushes, which is computed only the first time.
    pub(super) fn once(&mut self, location: &Location<'a>, value: impl FnOnce(&mut Self)) {
        let body = self.block_child(Role::Transparent, location, |this| {
            value(this);
            this.emit(Insn::Leave);
        });
        self.emit(Insn::Once { body: body.id });
    }

    pub(super) fn end_block(&mut self, node: &PostExecutionNode<'a>) {
        let location = node.location();
        self.once(&location, |this| {
            this.get_constant(true, vec![sym!("Kernel")]);
            let body = this.block_child(Role::Transparent, &location, |this| {
                this.body(Events::BLOCK_CALL, node.statements().map(|statements| statements.as_node()), &location);
            });
            this.send_block(sym!("at_exit"), body);
            this.emit(Insn::Pop);
            this.emit(Insn::PutNil);
        });
    }
}
