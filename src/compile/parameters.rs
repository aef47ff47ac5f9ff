//! Parameters: their locals, and the prologue that computes defaults and takes nested ones apart.
//!
//! Anonymous parameters are the locals `*`, `**` and `&`.

use super::Compiler;
use super::literals::is_static;
use super::scope::Variable;
use crate::iseq::{Insn, Keyword, KeywordDefault, Local};
use crate::object::Symbol;
use crate::sym;
use ruby_prism::{ConstantId, ConstantList, Node, NodeList, ParametersNode};

/// The bits of the word of missing keywords.
const MOST_COMPUTED_KEYWORDS: usize = 62;

/// What is left to do on entry, once the caller has placed the arguments.
#[derive(Default)]
struct Prologue<'a> {
    optionals: Vec<(Local, Node<'a>)>,
    keywords: Vec<(Local, Node<'a>)>,
    nested: Vec<(Local, Node<'a>)>,
}

impl<'a> Compiler<'a> {
    pub(super) fn block_parameters(&mut self, node: Option<Node<'a>>, locals: &ConstantList<'a>) {
        let mut explicit = None;
        match node {
            Some(Node::ItParametersNode { .. }) => {
                self.add_local(None);
                (self.scope.iseq.params.lead, self.scope.iseq.params.is_it) = (1, true);
            }
            Some(node) if let Some(numbered) = node.as_numbered_parameters_node() => {
                for number in 1..=numbered.maximum() {
                    self.add_local(Some(self.symbols.intern(&format!("_{number}"))));
                }
                self.scope.iseq.params.lead = numbered.maximum().into();
            }
            _ => explicit = node.and_then(|node| node.as_block_parameters_node()?.parameters()),
        }
        self.parameters(explicit, locals);
        let params = &mut self.scope.iseq.params;
        params.ambiguous = params.lead == 1 && params.size() == 1 && !params.trailing_comma;
    }

    pub(super) fn parameters(&mut self, node: Option<ParametersNode<'a>>, locals: &ConstantList<'a>) {
        let mut prologue = Prologue::default();
        if let Some(node) = node {
            self.declare_parameters(&node, &mut prologue);
        }
        self.declare_all(locals);

        let has_optionals = !prologue.optionals.is_empty();
        for (local, default) in prologue.optionals {
            self.optional_entry();
            self.offset = default.location().start();
            self.value(&default);
            self.set(Variable::own(local));
        }
        if has_optionals {
            self.optional_entry();
        }
        for (bit, (local, default)) in prologue.keywords.into_iter().enumerate() {
            let given = self.label();
            self.emit(Insn::CheckKeyword { bit: bit as u8 });
            self.branch(true, given);
            self.value(&default);
            self.set(Variable::own(local));
            self.place(given);
        }
        for (local, targets) in prologue.nested {
            self.get(Variable::own(local));
            self.pop_into(&targets);
        }
    }

    fn optional_entry(&mut self) {
        let entry = self.here();
        self.scope.iseq.params.optional_entries.push(entry);
    }

    fn add_parameter(&mut self, name: Option<ConstantId<'a>>, anonymous: Symbol) -> Local {
        self.add_local(Some(name.map_or(anonymous, |name| self.symbol(&name))))
    }

    fn declare_parameters(&mut self, node: &ParametersNode<'a>, prologue: &mut Prologue<'a>) {
        self.scope.iseq.params.lead = self.declare_required(&node.requireds(), prologue);
        for optional in node.optionals().iter().filter_map(|node| node.as_optional_parameter_node()) {
            prologue.optionals.push((self.add_local(Some(self.symbol(&optional.name()))), optional.value()));
        }
        let keyword_rest = node.keyword_rest();
        let forwards = matches!(keyword_rest, Some(Node::ForwardingParameterNode { .. }));
        match node.rest().map(|rest| rest.as_rest_parameter_node()) {
            Some(Some(rest)) => self.scope.iseq.params.rest = Some(self.add_parameter(rest.name(), sym!("*"))),
            Some(None) => self.scope.iseq.params.trailing_comma = true,
            None if forwards => self.scope.iseq.params.rest = Some(self.add_parameter(None, sym!("*"))),
            None => {}
        }
        self.scope.iseq.params.post = self.declare_required(&node.posts(), prologue);
        self.declare_keywords(&node.keywords(), prologue);

        self.scope.iseq.params.refuses_keywords = matches!(keyword_rest, Some(Node::NoKeywordsParameterNode { .. }));
        if let Some(rest) = keyword_rest.and_then(|rest| rest.as_keyword_rest_parameter_node()) {
            self.scope.iseq.params.keyword_rest = Some(self.add_parameter(rest.name(), sym!("**")));
        }
        let block = node.block().and_then(|block| block.as_block_parameter_node());
        if forwards || block.is_some() {
            self.scope.iseq.params.block = Some(self.add_parameter(block.and_then(|block| block.name()), sym!("&")));
        }
        self.scope.iseq.params.forwards = forwards;
        self.scope.iseq.params.ruby2_keywords.set(forwards);
    }

    fn declare_required(&mut self, nodes: &NodeList<'a>, prologue: &mut Prologue<'a>) -> u16 {
        for node in nodes {
            let name = node.as_required_parameter_node().map(|parameter| self.symbol(&parameter.name()));
            let local = self.add_local(name);
            if name.is_none() {
                prologue.nested.push((local, node));
            }
        }
        self.narrow(nodes.len(), "parameters")
    }

    fn declare_keywords(&mut self, nodes: &NodeList<'a>, prologue: &mut Prologue<'a>) {
        for required in nodes.iter().filter_map(|node| node.as_required_keyword_parameter_node()) {
            let name = self.symbol(&required.name());
            self.add_local(Some(name));
            self.scope.iseq.params.keywords.push(Keyword { name, default: KeywordDefault::Required });
        }
        for optional in nodes.iter().filter_map(|node| node.as_optional_keyword_parameter_node()) {
            let (name, value) = (self.symbol(&optional.name()), optional.value());
            let local = self.add_local(Some(name));
            let default = if is_static(&value)
                && let Some(literal) = self.static_id(&value)
            {
                KeywordDefault::Literal(literal)
            } else {
                if prologue.keywords.len() == MOST_COMPUTED_KEYWORDS {
                    self.fail(&format!(
                        "too many keywords with computed defaults (the limit is {MOST_COMPUTED_KEYWORDS})"
                    ));
                }
                prologue.keywords.push((local, value));
                KeywordDefault::Computed((prologue.keywords.len() - 1) as u8)
            };
            self.scope.iseq.params.keywords.push(Keyword { name, default });
        }
        if !nodes.is_empty() {
            self.add_local(None);
        }
    }
}
