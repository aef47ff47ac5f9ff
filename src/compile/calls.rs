//! Method calls, `yield` and `super`, and their arguments.

use super::Compiler;
use super::literals::is_static;
use super::scope::Variable;
use crate::iseq::{
    ArrayMethod, CallFlags, CallId, CallInfo, CatchEntry, CatchKind, ChildId, DefinedKind, Insn, IseqKind, Label,
    Level, Literal, Local, Params,
};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{ArgumentsNode, CallNode, ForwardingSuperNode, Node, NodeList, SplatNode, SuperNode, YieldNode};
use smallvec::SmallVec;

pub(super) type Nodes<'a> = SmallVec<Node<'a>, 4>;

pub(super) fn argument_nodes(arguments: Option<ArgumentsNode<'_>>) -> Nodes<'_> {
    arguments.map_or_else(Nodes::new, |arguments| arguments.arguments().iter().collect())
}

pub(super) fn call_info(name: Symbol, argc: u16, flags: CallFlags) -> CallInfo {
    CallInfo { name, argc, flags, keywords: Box::default(), block: None }
}

/// Whether evaluating it cannot change an Array or a Hash that was evaluated before.
fn is_harmless(node: &Node<'_>) -> bool {
    match node {
        Node::LocalVariableReadNode { .. }
        | Node::InstanceVariableReadNode { .. }
        | Node::SelfNode { .. }
        | Node::StringNode { .. }
        | Node::BlockNode { .. }
        | Node::LambdaNode { .. } => true,
        _ if let Some(argument) = node.as_block_argument_node() => argument.expression().iter().all(is_harmless),
        _ if let Some(splat) = node.as_assoc_splat_node() => splat.value().iter().all(is_harmless),
        _ if let Some(pair) = node.as_assoc_node() => is_harmless(&pair.key()) && is_harmless(&pair.value()),
        _ if let Some(hash) = node.as_keyword_hash_node() => hash.elements().iter().all(|pair| is_harmless(&pair)),
        _ => is_static(node),
    }
}

fn is_self_or_kernel(node: &Node<'_>) -> bool {
    matches!(node.location().as_slice(), b"self" | b"Kernel" | b"::Kernel")
}

/// Where a call starts, for the `break` of its block.
#[derive(Clone, Copy)]
pub(super) struct CallStart {
    label: Label,
    depth: u32,
}

/// A literal block, and whether it can `break`.
#[derive(Clone, Copy)]
pub(super) struct BlockBody {
    pub id: ChildId,
    pub breaks: bool,
}

impl<'a> Compiler<'a> {
    fn call_site(&mut self, info: CallInfo) -> CallId {
        self.scope.iseq.calls.push(info);
        CallId(self.scope.iseq.calls.len() as u32 - 1)
    }

    pub(super) fn plain_call_site(&mut self, name: Symbol, argc: u16, flags: CallFlags) -> CallId {
        self.call_site(call_info(name, argc, flags))
    }

    pub(super) fn send(&mut self, name: Symbol, argc: u16) {
        self.send_with(name, argc, CallFlags::empty());
    }

    pub(super) fn send_with(&mut self, name: Symbol, argc: u16, flags: CallFlags) {
        self.emit_send(call_info(name, argc, flags));
    }

    /// Emits the most specific instruction for a call whose operands are on the stack.
    pub(super) fn emit_send(&mut self, info: CallInfo) {
        let has_block = info.block.is_some() || info.flags.contains(CallFlags::BLOCK_ARGUMENT);
        let (name, argc) = (self.symbols.bytes(info.name), info.is_positional().then_some(info.argc));
        let call = self.call_site(info);
        self.emit(match (argc, name) {
            _ if has_block || !self.specializes() => Insn::Send { call },
            (Some(0), b"length") => Insn::OptLength { call },
            (Some(0), b"size") => Insn::OptSize { call },
            (Some(0), b"empty?") => Insn::OptEmptyP { call },
            (Some(0), b"nil?") => Insn::OptNilP { call },
            (Some(0), b"!") => Insn::OptNot { call },
            (Some(1), b"+") => Insn::OptPlus { call },
            (Some(1), b"-") => Insn::OptMinus { call },
            (Some(1), b"*") => Insn::OptMult { call },
            (Some(1), b"/") => Insn::OptDiv { call },
            (Some(1), b"%") => Insn::OptMod { call },
            (Some(1), b"==") => Insn::OptEq { call },
            (Some(1), b"!=") => Insn::OptNeq { call },
            (Some(1), b"<") => Insn::OptLt { call },
            (Some(1), b"<=") => Insn::OptLe { call },
            (Some(1), b">") => Insn::OptGt { call },
            (Some(1), b">=") => Insn::OptGe { call },
            (Some(1), b"<<") => Insn::OptLtLt { call },
            (Some(1), b"&") => Insn::OptAnd { call },
            (Some(1), b"|") => Insn::OptOr { call },
            (Some(1), b"[]") => Insn::OptAref { call },
            (Some(2), b"[]=") => Insn::OptAset { call },
            _ => Insn::OptSendWithoutBlock { call },
        });
    }

    /// Notes a method name, in a call or a Symbol, through which code can reach its caller's frame.
    pub(super) fn note_name(&mut self, name: &[u8]) {
        match name {
            b"eval" if self.hints.defines_eval => {}
            b"binding" | b"eval" | b"local_variables" => self.traits().reflects = true,
            b"gets" | b"readline" => self.scope.reads_input = true,
            b"last_match" => self.traits().reads_last_match = true,
            b"block_given?" | b"iterator?" => self.traits().uses_block = true,
            _ => {}
        }
    }

    fn note_call(&mut self, node: &CallNode<'a>) {
        let first_argument = || node.arguments()?.arguments().first();
        match node.name().as_slice() {
            b"instance_eval" | b"class_eval" | b"module_eval" if node.block().is_none() => {
                self.traits().reflects = true
            }
            b"print" if node.arguments().is_none() => self.traits().reads_last_match = true,
            b"~" => self.scope.inverts = true,
            b"send" | b"__send__" | b"method"
                if let Some(name) = first_argument().and_then(|name| name.as_string_node()) =>
            {
                self.note_name(name.unescaped());
            }
            // Kernel's are private, so on another receiver these are other methods.
            b"binding" | b"eval" | b"local_variables"
                if node.receiver().is_some_and(|receiver| !is_self_or_kernel(&receiver)) => {}
            b"eval"
                if node.receiver().is_some()
                    || matches!(
                        first_argument(),
                        Some(Node::StringNode { .. } | Node::InterpolatedStringNode { .. })
                    ) =>
            {
                self.traits().reflects = true;
            }
            name => self.note_name(name),
        }
    }

    pub(super) fn call(&mut self, node: &CallNode<'a>, used: bool) {
        if node.is_attribute_write() {
            return self.attribute_assignment(node, used);
        }
        if !self.specializes() || self.special_call(node).is_none() {
            self.ordinary_call(node, CallFlags::empty());
        }
        self.pop_unless(used);
    }

    fn ordinary_call(&mut self, node: &CallNode<'a>, flags: CallFlags) {
        let start = node.block().map(|_| self.call_start());
        match node.receiver() {
            Some(receiver) => self.value(&receiver),
            None => self.emit(Insn::PutSelf),
        }
        self.call_on_receiver(node, flags, start);
    }

    /// The rest of a call whose receiver is on the stack.
    pub(super) fn call_on_receiver(&mut self, node: &CallNode<'a>, mut flags: CallFlags, start: Option<CallStart>) {
        self.note_call(node);
        if node.receiver().is_none() || node.is_ignore_visibility() {
            flags |= CallFlags::FUNCTION;
        }
        flags.set(CallFlags::VARIABLE, node.is_variable_call());
        let skip = node.is_safe_navigation().then(|| self.skip_if_nil());
        let (arguments, block) = (argument_nodes(node.arguments()), node.block());
        let forwards = matches!(arguments.last(), Some(Node::ForwardingArgumentsNode { .. }));
        let instantiates = node.name().as_slice() == b"new" && block.is_none() && !forwards && self.specializes();
        if instantiates {
            self.emit(Insn::PutNil);
            self.emit(Insn::Swap);
        }
        let mut info = call_info(self.symbol(&node.name()), 0, flags);
        let body = self.arguments(&mut info, &arguments, block);
        if let Some(message) = node.message_loc() {
            self.offset = message.start();
        }
        if instantiates {
            self.instantiate(info);
        } else {
            self.emit_send(info);
        }
        if let Some((start, body)) = start.zip(body) {
            self.catch_break(start, body);
        }
        if let Some(skip) = skip {
            self.place(skip);
        }
    }

    /// Jumps to the label, with the receiver still on the stack, if that is `nil`.
    pub(super) fn skip_if_nil(&mut self) -> Label {
        let target = self.label();
        self.emit(Insn::Dup);
        self.emit(Insn::BranchNil { target });
        target
    }

    fn instantiate(&mut self, new: CallInfo) {
        let (fallback, done) = (self.label(), self.label());
        self.emit(Insn::OptNew { fallback });
        let flags = new.flags.difference(CallFlags::VARIABLE) | CallFlags::FUNCTION;
        self.emit_send(CallInfo { name: sym!("initialize"), flags, ..new.clone() });
        self.jump(done);
        self.place(fallback);
        self.emit_send(new);
        self.emit(Insn::Swap);
        self.place(done);
        self.emit(Insn::Pop);
    }

    /// The calls that are not sent. Emits nothing, and gives `None`, for any other.
    fn special_call(&mut self, node: &CallNode<'a>) -> Option<()> {
        let name = node.name().as_slice();
        let is_bare = node.arguments().is_none() && node.block().is_none();
        match (node.receiver(), name) {
            (None, b"block_given?") if self.options.is_core && is_bare => {
                self.traits().uses_block = true;
                self.emit(Insn::PutNil);
                self.emit(Insn::Defined { kind: DefinedKind::Yield, name: sym!("") });
            }
            (Some(receiver @ Node::ConstantReadNode { .. }), _)
                if self.options.is_core && receiver.location().as_slice() == b"Primitive" =>
            {
                self.primitive_call(node);
            }
            (Some(string @ Node::StringNode { .. }), b"freeze" | b"-@") if is_bare => self.frozen_value(&string),
            (Some(array @ Node::ArrayNode { .. }), b"include?") if node.block().is_none() => {
                // The list is only searched, so one frozen copy serves every call.
                let list = self.frozen_list(&array.as_array_node()?.elements())?;
                self.put(list);
                self.call_on_receiver(node, CallFlags::empty(), None);
            }
            (Some(array @ Node::ArrayNode { .. }), b"max" | b"min") if is_bare => {
                let elements = array.as_array_node()?.elements();
                let is_plain = |node: Node| !matches!(node, Node::SplatNode { .. } | Node::KeywordHashNode { .. });
                if !(1..=16).contains(&elements.len()) || !elements.iter().all(is_plain) {
                    return None;
                }
                elements.iter().for_each(|element| self.value(&element));
                let method = if name == b"max" { ArrayMethod::Max } else { ArrayMethod::Min };
                self.emit(Insn::OptNewArraySend { method, count: elements.len() as u32 });
            }
            _ => return None,
        }
        Some(())
    }

    fn primitive_call(&mut self, node: &CallNode<'a>) {
        let arguments = argument_nodes(node.arguments());
        if let (b"call_private", [inner]) = (node.name().as_slice(), &arguments[..])
            && let Some(inner) = inner.as_call_node()
        {
            return self.ordinary_call(&inner, CallFlags::FUNCTION);
        }
        let is_spread = |node: &Node| matches!(node, Node::SplatNode { .. } | Node::ForwardingArgumentsNode { .. });
        if node.block().is_some() || arguments.iter().any(is_spread) {
            self.fail("a primitive takes plain arguments only");
        }
        arguments.iter().for_each(|argument| self.value(argument));
        let argc = self.narrow(arguments.len(), "arguments");
        self.primitive(self.symbol(&node.name()), argc);
    }

    pub(super) fn call_start(&mut self) -> CallStart {
        CallStart { label: self.here(), depth: self.scope.depth }
    }

    /// To be called right after the instruction that the block was given to.
    pub(super) fn catch_break(&mut self, start: CallStart, body: BlockBody) {
        if body.breaks {
            let (kind, end) = (CatchKind::Break(body.id), self.here());
            let entry = CatchEntry { kind, start: start.label, end, depth: start.depth, handler: end };
            self.scope.iseq.catch_table.push(entry);
        }
    }

    pub(super) fn value_or_anonymous(&mut self, node: Option<Node<'a>>, parameter: Symbol) {
        match node {
            Some(node) => self.value(&node),
            None => {
                let variable = self.variable(parameter);
                self.get(variable);
            }
        }
    }

    pub(super) fn splat_operand(&mut self, splat: &SplatNode<'a>) {
        self.value_or_anonymous(splat.expression(), sym!("*"));
    }

    /// Pushes the arguments and describes them in `info`.
    fn arguments(&mut self, info: &mut CallInfo, nodes: &[Node<'a>], block: Option<Node<'a>>) -> Option<BlockBody> {
        let depth = self.scope.depth;
        let is_block_harmless = block.iter().all(is_harmless);
        match nodes {
            [leading @ .., Node::ForwardingArgumentsNode { .. }] => {
                let has_splat = self.positional_arguments(leading, true);
                self.value_or_anonymous(None, sym!("*"));
                self.emit_if(has_splat, Insn::ConcatToArray);
                info.argc = self.narrow((self.scope.depth - depth) as usize, "arguments");
                info.flags |= CallFlags::SPLAT;
                if block.is_none() {
                    self.value_or_anonymous(None, sym!("&"));
                    info.flags |= CallFlags::BLOCK_ARGUMENT;
                }
                return self.block_argument(info, block);
            }
            [leading @ .., last] if let Some(keywords) = last.as_keyword_hash_node() => {
                let has_splat = self.positional_arguments(leading, !(is_block_harmless && is_harmless(last)));
                info.flags.set(CallFlags::SPLAT, has_splat);
                self.keyword_arguments(info, &keywords.elements(), is_block_harmless);
            }
            _ => info.flags.set(CallFlags::SPLAT, self.positional_arguments(nodes, !is_block_harmless)),
        }
        info.argc = self.narrow((self.scope.depth - depth) as usize, "arguments");
        self.block_argument(info, block)
    }

    /// Everything from the first splat on becomes one Array, a new one if `copy`. Says whether there is a splat.
    pub(super) fn positional_arguments(&mut self, nodes: &[Node<'a>], copy: bool) -> bool {
        let mut nodes = nodes.iter();
        let splat = loop {
            let Some(node) = nodes.next() else { return false };
            match node.as_splat_node() {
                Some(splat) => break splat,
                None => self.value(node),
            }
        };
        self.splat_operand(&splat);
        self.emit(Insn::SplatArray { copy: copy || nodes.len() > 0 });
        for node in nodes {
            if let Some(splat) = node.as_splat_node() {
                self.splat_operand(&splat);
                self.emit(Insn::ConcatToArray);
            } else {
                self.value(node);
                self.emit(Insn::PushToArray { count: 1 });
            }
        }
        true
    }

    fn keyword_arguments(&mut self, info: &mut CallInfo, elements: &NodeList<'a>, is_block_harmless: bool) {
        if !info.flags.contains(CallFlags::SPLAT)
            && let Some(names) = self.literal_keywords(elements)
        {
            elements.iter().filter_map(|pair| pair.as_assoc_node()).for_each(|pair| self.value(&pair.value()));
            info.keywords = names.into();
            return;
        }
        info.flags |= CallFlags::KEYWORD_SPLAT;
        match elements.first().and_then(|first| first.as_assoc_splat_node()) {
            Some(splat) if elements.len() == 1 && is_block_harmless => {
                self.value_or_anonymous(splat.value(), sym!("**"))
            }
            _ => self.hash(elements),
        }
    }

    /// The keys, if all are different Symbols.
    fn literal_keywords(&mut self, elements: &NodeList<'a>) -> Option<Vec<Symbol>> {
        let mut names = Vec::with_capacity(elements.len());
        for element in elements {
            let key = element.as_assoc_node()?.key().as_symbol_node()?.as_node();
            match self.static_literal(&key)? {
                Literal::Symbol(name) if !names.contains(&name) => names.push(name),
                _ => return None,
            }
        }
        Some(names)
    }

    fn block_argument(&mut self, info: &mut CallInfo, block: Option<Node<'a>>) -> Option<BlockBody> {
        let block = block?;
        if let Some(argument) = block.as_block_argument_node() {
            self.value_or_anonymous(argument.expression(), sym!("&"));
            info.flags |= CallFlags::BLOCK_ARGUMENT;
        }
        let body = self.block(&block.as_block_node()?);
        info.block = Some(body.id);
        Some(body)
    }

    /// The method around the current code, and how many scopes out it is.
    fn enclosing_method(&self) -> Option<(Symbol, &Params, Level)> {
        let (level, home) = self.visible_scopes().enumerate().last()?;
        (home.kind == IseqKind::Method).then_some((home.name, &home.params, Level(level as u16)))
    }

    pub(super) fn yield_call(&mut self, node: &YieldNode<'a>) {
        if self.enclosing_method().is_none() {
            self.fail("Invalid yield");
        }
        self.traits().uses_block = true;
        self.traits().yields = true;
        let mut info = call_info(sym!("yield"), 0, CallFlags::empty());
        self.arguments(&mut info, &argument_nodes(node.arguments()), None);
        let call = self.call_site(info);
        self.emit(Insn::InvokeBlock { call });
    }

    pub(super) fn super_call(&mut self, node: &SuperNode<'a>) {
        self.invoke_super(CallFlags::empty(), |this, info| {
            this.arguments(info, &argument_nodes(node.arguments()), node.block())
        });
    }

    pub(super) fn implicit_super_call(&mut self, node: &ForwardingSuperNode<'a>) {
        self.invoke_super(CallFlags::IMPLICIT_SUPER, |this, info| {
            if let Some((_, params, level)) = this.enclosing_method() {
                this.pass_parameters(info, &params.clone(), level);
            }
            this.block_argument(info, node.block().map(|block| block.as_node()))
        });
    }

    fn invoke_super(
        &mut self,
        flags: CallFlags,
        arguments: impl FnOnce(&mut Self, &mut CallInfo) -> Option<BlockBody>,
    ) {
        self.traits().uses_block = true;
        let start = self.call_start();
        let name = self.enclosing_method().map_or(sym!("super"), |(name, ..)| name);
        let mut info = call_info(name, 0, flags | CallFlags::FUNCTION);
        self.emit(Insn::PutSelf);
        let body = arguments(self, &mut info);
        let call = self.call_site(info);
        self.emit(Insn::InvokeSuper { call });
        if let Some(body) = body {
            self.catch_break(start, body);
        }
    }

    /// Pushes the current values of a method's parameters as arguments.
    fn pass_parameters(&mut self, info: &mut CallInfo, params: &Params, level: Level) {
        let depth = self.scope.depth;
        let variable = |index: usize| Variable { local: Local(index as u16), level };
        for index in 0..params.positional_size() {
            self.get(variable(index));
            if params.rest == Some(Local(index as u16)) {
                self.emit(Insn::SplatArray { copy: params.post > 0 });
                info.flags |= CallFlags::SPLAT;
            }
        }
        if params.rest.is_some() && params.post > 0 {
            self.emit(Insn::PushToArray { count: params.post.into() });
        }

        let keywords = params.keywords.iter().zip(params.positional_size()..);
        if params.rest.is_none() && params.keyword_rest.is_none() {
            keywords.for_each(|(_, index)| self.get(variable(index)));
            info.keywords = params.keywords.iter().map(|keyword| keyword.name).collect();
        } else if params.takes_keywords() {
            info.flags |= CallFlags::KEYWORD_SPLAT;
            let has_named = !params.keywords.is_empty();
            self.emit_if(has_named, Insn::NewHash { count: 0 });
            if let Some(local) = params.keyword_rest {
                self.get(Variable { local, level });
                if has_named {
                    self.primitive(sym!("merge_into_hash_literal"), 2);
                }
            }
            for (keyword, index) in keywords {
                self.put(Literal::Symbol(keyword.name));
                self.get(variable(index));
                self.primitive(sym!("add_to_hash_literal"), 3);
            }
        }
        info.argc = self.narrow((self.scope.depth - depth) as usize, "arguments");
    }
}
