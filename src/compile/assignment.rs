//! Assignment in all its forms: plain, with an operator, and multiple.

use super::Compiler;
use super::calls::argument_nodes;
use super::scope::{Slot, Variable};
use crate::iseq::{CallFlags, DefinedKind, Insn, Label};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{CallNode, ConstantId, MultiWriteNode, Node, NodeList};

/// Something that can be assigned, once its operands are on the stack.
#[derive(Clone, Copy)]
enum Place {
    Local(Variable),
    Instance(Symbol),
    Class(Symbol),
    Global(Symbol),
    Constant(Symbol),
    /// Its operand is the module.
    ScopedConstant(Symbol),
    /// An attribute or an index. Its operands are the receiver and `argc` arguments.
    Call {
        reader: Symbol,
        writer: Symbol,
        argc: u16,
        flags: CallFlags,
        is_safe: bool,
        offset: u32,
    },
}

impl Place {
    fn operands(self) -> u32 {
        match self {
            Self::ScopedConstant(_) => 1,
            Self::Call { argc, .. } => u32::from(argc) + 1,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy)]
enum Operator {
    Assign,
    /// `||=` keeps a value that is true, and `&&=` one that is false.
    KeepIf(bool),
    Binary(Symbol),
}

/// One of the things on the left of a multiple assignment.
enum Target {
    /// The slot is that of its first operand.
    Place(Place, Slot),
    Nested(Targets),
    Ignored,
}

struct Targets {
    all: Vec<Target>,
    /// Which of them takes the rest.
    rest: Option<usize>,
}

fn visibility(ignores_visibility: bool) -> CallFlags {
    if ignores_visibility { CallFlags::FUNCTION } else { CallFlags::empty() }
}

impl<'a> Compiler<'a> {
    /// Emits nothing, and gives `None`, if the node is not an assignment.
    pub(super) fn assignment(&mut self, node: &Node<'a>, used: bool) -> Option<()> {
        // Prism has a kind of node for each kind of place with each kind of operator, and they share no trait.
        macro_rules! forms {
            ($($($plain:ident)?, $or:ident, $and:ident, $binary:ident: |$this:ident, $node:ident| $place:expr;)*) => {$(
                $(if let Some($node) = node.$plain() {
                    return Some(self.assign(|$this| $place, Operator::Assign, &$node.value(), used));
                })?
                if let Some($node) = node.$or() {
                    return Some(self.assign(|$this| $place, Operator::KeepIf(true), &$node.value(), used));
                }
                if let Some($node) = node.$and() {
                    return Some(self.assign(|$this| $place, Operator::KeepIf(false), &$node.value(), used));
                }
                if let Some($node) = node.$binary() {
                    let operator = Operator::Binary(self.symbol(&$node.binary_operator()));
                    return Some(self.assign(|$this| $place, operator, &$node.value(), used));
                }
            )*};
        }
        forms! {
            as_local_variable_write_node, as_local_variable_or_write_node, as_local_variable_and_write_node,
            as_local_variable_operator_write_node: |this, node| this.local_place(&node.name());

            as_instance_variable_write_node, as_instance_variable_or_write_node, as_instance_variable_and_write_node,
            as_instance_variable_operator_write_node: |this, node| Place::Instance(this.instance_variable(&node.name()));

            as_class_variable_write_node, as_class_variable_or_write_node, as_class_variable_and_write_node,
            as_class_variable_operator_write_node: |this, node| Place::Class(this.symbol(&node.name()));

            as_global_variable_write_node, as_global_variable_or_write_node, as_global_variable_and_write_node,
            as_global_variable_operator_write_node: |this, node| Place::Global(this.global(&node.name()));

            as_constant_write_node, as_constant_or_write_node, as_constant_and_write_node,
            as_constant_operator_write_node: |this, node| Place::Constant(this.symbol(&node.name()));

            as_constant_path_write_node, as_constant_path_or_write_node, as_constant_path_and_write_node,
            as_constant_path_operator_write_node: |this, node| this.scoped_place(node.target().parent(), node.target().name());

            , as_call_or_write_node, as_call_and_write_node, as_call_operator_write_node: |this, node| {
                this.optional(node.receiver(), true);
                Place::Call {
                    reader: this.symbol(&node.read_name()),
                    writer: this.symbol(&node.write_name()),
                    argc: 0,
                    flags: visibility(node.is_ignore_visibility()),
                    is_safe: node.is_safe_navigation(),
                    offset: node.message_loc().map_or(this.offset, |message| message.start()),
                }
            };

            , as_index_or_write_node, as_index_and_write_node, as_index_operator_write_node: |this, node| {
                this.index_place(node.receiver(), &argument_nodes(node.arguments()), node.is_ignore_visibility())
            };
        }
        None
    }

    /// `receiver.name = value` and `receiver[index] = value`
    pub(super) fn attribute_assignment(&mut self, node: &CallNode<'a>, used: bool) {
        let arguments = argument_nodes(node.arguments());
        let Some((value, indexes)) = arguments.split_last() else { return self.fail("assignment without a value") };
        let place = |this: &mut Self| {
            if node.name().as_slice() == b"[]=" {
                return this.index_place(node.receiver(), indexes, node.is_ignore_visibility());
            }
            this.optional(node.receiver(), true);
            let offset = node.message_loc().map_or(this.offset, |message| message.start());
            let (writer, flags) = (this.symbol(&node.name()), visibility(node.is_ignore_visibility()));
            Place::Call { reader: writer, writer, argc: 0, flags, is_safe: node.is_safe_navigation(), offset }
        };
        self.assign(place, Operator::Assign, value, used);
    }

    fn local_place(&mut self, name: &ConstantId<'a>) -> Place {
        Place::Local(self.variable(self.symbol(name)))
    }

    fn scoped_place(&mut self, parent: Option<Node<'a>>, name: Option<ConstantId<'a>>) -> Place {
        self.constant_scope(parent);
        Place::ScopedConstant(name.map_or(sym!(""), |name| self.symbol(&name)))
    }

    fn index_place(&mut self, receiver: Option<Node<'a>>, indexes: &[Node<'a>], ignores_visibility: bool) -> Place {
        self.optional(receiver, true);
        let depth = self.scope.depth;
        let mut flags = visibility(ignores_visibility);
        flags.set(CallFlags::SPLAT, self.positional_arguments(indexes, true));
        let argc = self.narrow((self.scope.depth - depth) as usize + 1, "arguments").saturating_sub(1);
        Place::Call { reader: sym!("[]"), writer: sym!("[]="), argc, flags, is_safe: false, offset: self.offset }
    }

    /// `operands -> value`
    fn read(&mut self, place: Place) {
        match place {
            Place::Local(variable) => self.get(variable),
            Place::Instance(name) => self.emit(Insn::GetInstanceVariable { name }),
            Place::Class(name) => self.emit(Insn::GetClassVariable { name }),
            Place::Global(name) => self.emit(Insn::GetGlobal { name }),
            Place::Constant(name) => self.get_constant(false, vec![name]),
            Place::ScopedConstant(name) => self.emit(Insn::GetConstant { name }),
            Place::Call { reader, argc, flags, offset, .. } => {
                self.offset = offset;
                self.send_with(reader, argc, flags);
            }
        }
    }

    /// `operands, value ->`
    fn write(&mut self, place: Place) {
        match place {
            Place::Local(variable) => self.set(variable),
            Place::Instance(name) => self.emit(Insn::SetInstanceVariable { name }),
            Place::Class(name) => self.emit(Insn::SetClassVariable { name }),
            Place::Global(name) => self.emit(Insn::SetGlobal { name }),
            Place::Constant(name) => {
                self.emit(Insn::PutConstantBase);
                self.emit(Insn::SetConstant { name });
            }
            Place::ScopedConstant(name) => {
                self.emit(Insn::Swap);
                self.emit(Insn::SetConstant { name });
            }
            Place::Call { writer, argc, flags, offset, .. } => {
                self.offset = offset;
                let is_spread = flags.contains(CallFlags::SPLAT);
                self.emit_if(is_spread, Insn::PushToArray { count: 1 });
                self.send_with(writer, argc + u16::from(!is_spread), flags);
                self.emit(Insn::Pop);
            }
        }
    }

    /// `operands` pushes the operands of the place that it returns.
    fn assign(&mut self, operands: impl FnOnce(&mut Self) -> Place, operator: Operator, value: &Node<'a>, used: bool) {
        let place = operands(self);
        self.assign_to(place, operator, value, used);
    }

    fn assign_to(&mut self, place: Place, operator: Operator, value: &Node<'a>, used: bool) {
        let count = place.operands();
        let depth = self.scope.depth.saturating_sub(count);
        // Both shortcuts arrive with the operands on the stack, and above them the result if that is used.
        let mut shortcut = None;
        if matches!(place, Place::Call { is_safe: true, .. }) {
            let target = *shortcut.insert(self.label());
            self.duplicate(1);
            self.duplicate(used.into());
            self.emit(Insn::BranchNil { target });
            self.emit_if(used, Insn::Pop);
        }
        match operator {
            Operator::Assign => self.value(value),
            Operator::Binary(name) => {
                self.duplicate(count);
                self.read(place);
                self.value(value);
                self.send(name, 1);
            }
            Operator::KeepIf(truth) => {
                let (keep, replace) = (shortcut.unwrap_or_else(|| self.label()), self.label());
                shortcut = Some(keep);
                if truth {
                    self.branch_if_undefined(place, replace);
                }
                self.duplicate(count);
                self.read(place);
                self.duplicate(used.into());
                self.branch(truth, keep);
                self.emit_if(used, Insn::Pop);
                self.place(replace);
                self.value(value);
            }
        }
        if used {
            // The result stays below a copy of everything that the write takes.
            self.duplicate(count + 1);
        }
        self.write(place);
        if let Some(shortcut) = shortcut {
            if used || count == 0 {
                self.place(shortcut);
            } else {
                let done = self.label();
                self.jump(done);
                self.place(shortcut);
                self.cut_to(depth);
                self.place(done);
            }
        }
        if used {
            self.sink_to(depth);
        }
    }

    /// For the places where reading nothing is an error or a warning.
    fn branch_if_undefined(&mut self, place: Place, target: Label) {
        let (kind, name) = match place {
            Place::Class(name) => (DefinedKind::ClassVariable, name),
            Place::Global(name) => (DefinedKind::Global, name),
            Place::Constant(name) => (DefinedKind::Constant, name),
            Place::ScopedConstant(name) => (DefinedKind::ScopedConstant, name),
            _ => return,
        };
        self.emit(if place.operands() == 0 { Insn::PutNil } else { Insn::Dup });
        self.emit(Insn::Defined { kind, name });
        self.branch(false, target);
    }

    pub(super) fn multiple_assignment(&mut self, node: &MultiWriteNode<'a>, used: bool) {
        let depth = self.scope.depth;
        let targets = self.targets(&node.lefts(), node.rest(), &node.rights());
        let is_single = |value: Node| !matches!(value, Node::SplatNode { .. } | Node::KeywordHashNode { .. });
        match node.value().as_array_node().map(|array| array.elements()) {
            Some(values) if !used && targets.rest.is_none() && values.iter().all(is_single) => {
                self.assign_in_parallel(&targets.all, &values);
            }
            _ => {
                self.value(&node.value());
                self.duplicate(used.into());
                self.store_all(&targets);
            }
        }
        if used { self.sink_to(depth) } else { self.cut_to(depth) }
    }

    /// `a, b = x, y` without the Array.
    fn assign_in_parallel(&mut self, targets: &[Target], values: &NodeList<'a>) {
        for (index, value) in values.iter().enumerate() {
            self.expression(&value, index < targets.len());
        }
        (values.len()..targets.len()).for_each(|_| self.emit(Insn::PutNil));

        let local = |target: &Target| {
            if let Target::Place(Place::Local(variable), _) = target { Some(*variable) } else { None }
        };
        let is_new_local = |(index, target)| {
            local(target).is_some() && targets[..index].iter().all(|other| local(other) != local(target))
        };
        if targets.len() <= 16 && targets.iter().enumerate().all(is_new_local) {
            return targets.iter().rev().for_each(|target| self.store(target));
        }
        match targets.len() as u32 {
            0 | 1 => {}
            2 => self.emit(Insn::Swap),
            count => self.emit(Insn::OptReverse { count }),
        }
        targets.iter().for_each(|target| self.store(target));
    }

    /// Pops a value into the target of a `for`, a `rescue`, a pattern or a destructuring parameter.
    pub(super) fn pop_into(&mut self, node: &Node<'a>) {
        let value = self.top();
        let target = self.target(node);
        if self.top().0 > value.0 {
            self.fetch(value);
        }
        self.store(&target);
        self.cut_to(value.0);
    }

    fn targets(&mut self, lefts: &NodeList<'a>, rest: Option<Node<'a>>, rights: &NodeList<'a>) -> Targets {
        let rest = rest.filter(|rest| !matches!(rest, Node::ImplicitRestNode { .. }));
        let position = rest.is_some().then_some(lefts.len());
        let all = lefts.iter().chain(rest).chain(rights.iter()).map(|node| self.target(&node)).collect();
        Targets { all, rest: position }
    }

    /// Pushes a target's operands, which Ruby evaluates before the right-hand side.
    fn target(&mut self, node: &Node<'a>) -> Target {
        let slot = Slot(self.scope.depth);
        let place = match node {
            _ if self.is_too_deep() => return Target::Ignored,
            _ if let Some(local) = node.as_local_variable_target_node() => self.local_place(&local.name()),
            _ if let Some(parameter) = node.as_required_parameter_node() => self.local_place(&parameter.name()),
            _ if let Some(variable) = node.as_instance_variable_target_node() => {
                Place::Instance(self.instance_variable(&variable.name()))
            }
            _ if let Some(variable) = node.as_class_variable_target_node() => {
                Place::Class(self.symbol(&variable.name()))
            }
            _ if let Some(global) = node.as_global_variable_target_node() => Place::Global(self.global(&global.name())),
            _ if let Some(constant) = node.as_constant_target_node() => Place::Constant(self.symbol(&constant.name())),
            _ if let Some(path) = node.as_constant_path_target_node() => self.scoped_place(path.parent(), path.name()),
            _ if let Some(index) = node.as_index_target_node() => self.index_place(
                Some(index.receiver()),
                &argument_nodes(index.arguments()),
                index.is_ignore_visibility(),
            ),
            _ if let Some(call) = node.as_call_target_node() => {
                self.value(&call.receiver());
                let (writer, flags) = (self.symbol(&call.name()), visibility(call.is_ignore_visibility()));
                let (is_safe, offset) = (call.is_safe_navigation(), call.message_loc().start());
                Place::Call { reader: writer, writer, argc: 0, flags, is_safe, offset }
            }
            _ if let Some(nested) = node.as_multi_target_node() => {
                return Target::Nested(self.targets(&nested.lefts(), nested.rest(), &nested.rights()));
            }
            _ if let Some(inner) = node.as_splat_node().and_then(|splat| splat.expression()) => {
                return self.target(&inner);
            }
            _ => return Target::Ignored,
        };
        Target::Place(place, slot)
    }

    /// Pops a value into a target, whose operands stay where they are.
    fn store(&mut self, target: &Target) {
        match *target {
            Target::Ignored => self.emit(Insn::Pop),
            Target::Nested(ref targets) => self.store_all(targets),
            Target::Place(place, _) if place.operands() == 0 => self.write(place),
            Target::Place(place, Slot(first)) => {
                let (value, skip) = (self.top(), self.label());
                if matches!(place, Place::Call { is_safe: true, .. }) {
                    self.fetch(Slot(first));
                    self.emit(Insn::BranchNil { target: skip });
                }
                (first..first + place.operands()).for_each(|slot| self.fetch(Slot(slot)));
                self.fetch(value);
                self.write(place);
                self.place(skip);
                self.emit(Insn::Pop);
            }
        }
    }

    fn store_all(&mut self, targets: &Targets) {
        let count = targets.all.len();
        let (lead, post) = targets.rest.map_or((count, 0), |rest| (rest, count - rest - 1));
        let (lead, post) = (self.narrow(lead, "targets"), self.narrow(post, "targets"));
        // `a, * = list` needs no Array for the rest.
        let rest = targets.rest.is_some_and(|rest| post > 0 || !matches!(targets.all[rest], Target::Ignored));
        self.emit(Insn::ExpandArray { rest, lead, post });
        let stored = usize::from(lead) + usize::from(rest) + usize::from(post);
        targets.all.iter().take(stored).for_each(|target| self.store(target));
    }
}
