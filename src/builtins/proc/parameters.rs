//! What a method or a Proc says of its parameters. The core library's Ruby says what CRuby's C would.

use crate::builtins::prelude::*;
use crate::iseq::{KeywordDefault, Local};
use crate::object::{Body, SourceLocation};
use crate::vm::{Code, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Required,
    Optional,
    Rest,
    RequiredKeyword,
    Keyword,
    KeywordRest,
    NoKeywords,
    Block,
}

/// Where a callable's parameters are described.
#[derive(Clone, Copy)]
pub enum Signature {
    Written {
        code: Gc<Code>,
        is_lambda: bool,
    },
    /// Only the arity is known.
    Opaque(i64),
}

impl Signature {
    pub fn of_code(code: Gc<Code>) -> Self {
        let params = &code.iseq.params;
        if matches!(code.role, Role::SymbolProc(_)) {
            Self::Opaque(-2)
        } else if !code.is_core {
            Self::Written { code, is_lambda: code.is_lambda() }
        } else if params.size() == params.required() {
            Self::Opaque(params.required() as i64)
        } else {
            Self::Opaque(-1)
        }
    }

    pub fn of_body(body: Body) -> Self {
        match body {
            Body::Code(code) => Self::of_code(code),
            Body::Native(builtin) => Self::Opaque(builtin.signature.arity()),
            Body::Reader(_) => Self::Opaque(0),
            Body::Writer(_) => Self::Opaque(1),
            Body::Core(_) | Body::Inherited | Body::Undefined => Self::Opaque(-1),
        }
    }

    /// The least and the most arguments that it takes, with keywords counting as one.
    pub fn bounds(self) -> (usize, Option<usize>) {
        match self {
            Self::Opaque(arity @ 0..) => (arity as usize, Some(arity as usize)),
            Self::Opaque(arity) => (!arity as usize, None),
            Self::Written { code, .. } => {
                let params = &code.iseq.params;
                let needs_keywords = params.keywords.iter().any(|keyword| keyword.default == KeywordDefault::Required);
                let most = params.required() + params.optional() + usize::from(params.takes_keywords());
                (params.required() + usize::from(needs_keywords), params.rest.is_none().then_some(most))
            }
        }
    }

    pub fn arity(self) -> i64 {
        match self {
            Self::Written { code, .. } => code.arity(),
            Self::Opaque(arity) => arity,
        }
    }

    pub fn parameters(self) -> Vec<(Kind, Option<Symbol>)> {
        let Self::Written { code, is_lambda } = self else {
            let (least, most) = self.bounds();
            let required = std::iter::repeat_n((Kind::Required, None), least);
            return required.chain(most.is_none().then_some((Kind::Rest, None))).collect();
        };
        let params = &code.iseq.params;
        let name = |index: usize| code.iseq.locals.get(index).copied().flatten();
        let named_or = |local: Local, mark| Some(name(local.index()).unwrap_or(mark));
        let optional = usize::from(params.lead)..usize::from(params.lead) + params.optional();
        let mut list: Vec<_> = (0..params.positional_size())
            .map(|index| match params.rest {
                Some(rest) if rest.index() == index && params.forwards => (Kind::Rest, Some(sym!("*"))),
                Some(rest) if rest.index() == index => (Kind::Rest, named_or(rest, sym!("*"))),
                _ if is_lambda && !optional.contains(&index) => (Kind::Required, name(index)),
                _ => (Kind::Optional, name(index)),
            })
            .collect();
        list.extend(params.keywords.iter().map(|keyword| {
            let is_required = keyword.default == KeywordDefault::Required;
            (if is_required { Kind::RequiredKeyword } else { Kind::Keyword }, Some(keyword.name))
        }));
        list.extend(params.keyword_rest.map(|rest| (Kind::KeywordRest, named_or(rest, sym!("**")))));
        list.extend(params.ruby2_keywords.get().then_some((Kind::KeywordRest, Some(sym!("**")))));
        list.extend(params.refuses_keywords.then_some((Kind::NoKeywords, None)));
        list.extend(
            params
                .block
                .map(|block| (Kind::Block, if params.forwards { Some(sym!("&")) } else { named_or(block, sym!("&")) })),
        );
        list
    }

    /// As `parameters` gives them.
    pub fn to_array(self, heap: &Heap) -> Array {
        heap.array_from(self.parameters().into_iter().map(|(kind, name)| {
            let kind = match kind {
                Kind::Required => sym!("req"),
                Kind::Optional => sym!("opt"),
                Kind::Rest => sym!("rest"),
                Kind::RequiredKeyword => sym!("keyreq"),
                Kind::Keyword => sym!("key"),
                Kind::KeywordRest => sym!("keyrest"),
                Kind::NoKeywords => sym!("nokey"),
                Kind::Block => sym!("block"),
            };
            heap.array_from(std::iter::once(kind).chain(name))
        }))
    }

    /// As `Method#inspect` shows them.
    pub fn describe(self, heap: &Heap) -> String {
        let describe = |(kind, name): (Kind, Option<Symbol>)| {
            let name = name.map(|name| heap.symbols.text(name));
            let bare = name.as_deref().unwrap_or_default().trim_start_matches(['*', '&']);
            match kind {
                Kind::Required => name.as_deref().unwrap_or("_").to_owned(),
                Kind::Optional => format!("{bare}=..."),
                Kind::Rest => format!("*{bare}"),
                Kind::RequiredKeyword => format!("{bare}:"),
                Kind::Keyword => format!("{bare}: ..."),
                Kind::KeywordRest => format!("**{bare}"),
                Kind::NoKeywords => "**nil".to_owned(),
                Kind::Block => format!("&{bare}"),
            }
        };
        let text = self.parameters().into_iter().map(describe).collect::<Vec<_>>().join(", ");
        text.strip_suffix("*, **, &").map_or_else(|| text.clone(), |leading| format!("{leading}..."))
    }

    /// The file and the line of its source, outside the core library.
    pub fn location(self) -> Option<SourceLocation> {
        let Self::Written { code, .. } = self else { return None };
        Some(SourceLocation { path: code.script.path, line: code.iseq.span.first_line })
    }
}

/// Makes it pass on the keywords that its rest parameter gets, or else answers why it cannot.
pub fn mark_ruby2_keywords(heap: &Heap, code: Gc<Code>, what: &str) -> Option<String> {
    let params = &code.iseq.params;
    if params.rest.is_none() || params.post > 0 || params.takes_keywords() {
        return Some(format!("{what} accepts keywords or post arguments or {what} does not accept argument splat"));
    }
    params.ruby2_keywords.set(true);
    heap.assumptions.break_one(crate::object::Assumption::Method(ClassId::HIDDEN, sym!("ruby2_keywords")));
    None
}
