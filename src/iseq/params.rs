//! The parameters of a method or block.

use super::{Label, LiteralId, Local};
use crate::object::Symbol;
use std::cell::Cell;

/// Parameters are the first locals, in this order: leading, optional, rest, trailing, keywords, the word of missing
/// keywords (if there are keywords), keyword rest, block.
#[derive(Clone, Default, Debug)]
pub struct Params {
    pub lead: u16,
    /// Where to start for each number of optional arguments given, from none to all. Empty without optional parameters.
    pub optional_entries: Vec<Label>,
    pub rest: Option<Local>,
    pub post: u16,
    /// Required ones first.
    pub keywords: Vec<Keyword>,
    pub keyword_rest: Option<Local>,
    /// `**nil`
    pub refuses_keywords: bool,
    pub block: Option<Local>,
    /// A block written `|a|`, which takes an Array whole.
    pub ambiguous: bool,
    /// A block whose one unnamed parameter is `it`.
    pub is_it: bool,
    /// A block written `|a,|`, which takes an Array apart.
    pub trailing_comma: bool,
    /// `...`: a rest and a block parameter, with `ruby2_keywords` set.
    pub forwards: bool,
    /// Keywords go into the rest parameter as a flagged Hash, which a splat passes on as keywords.
    pub ruby2_keywords: Cell<bool>,
}

#[derive(Clone, Copy, Debug)]
pub struct Keyword {
    pub name: Symbol,
    pub default: KeywordDefault,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum KeywordDefault {
    Required,
    /// A frozen literal.
    Literal(LiteralId),
    /// The body computes it, after a `checkkeyword` of this bit, which is below 62.
    Computed(u8),
}

impl Params {
    pub fn optional(&self) -> usize {
        self.optional_entries.len().saturating_sub(1)
    }

    pub fn required(&self) -> usize {
        usize::from(self.lead) + usize::from(self.post)
    }

    /// The most positional arguments that it takes, if there is a limit.
    pub fn most(&self) -> Option<usize> {
        self.rest.is_none().then(|| self.required() + self.optional())
    }

    /// How many of `count` positional arguments go to optional parameters, and how many beyond those. `None` if it is
    /// `strict`, as methods and lambdas are, and the count is wrong.
    #[inline]
    pub fn distribute(&self, count: usize, strict: bool) -> Option<(usize, usize)> {
        let spare = count.saturating_sub(self.required());
        let optional = spare.min(self.optional());
        let fits = count >= self.required() && (spare == optional || self.rest.is_some());
        (fits || !strict).then_some((optional, spare - optional))
    }

    /// How many locals hold positional parameters, which is also the index of the first keyword.
    pub fn positional_size(&self) -> usize {
        self.required() + self.optional() + usize::from(self.rest.is_some())
    }

    /// The local that has a bit set for each missing keyword with a computed default.
    pub fn missing_keywords(&self) -> Option<Local> {
        (!self.keywords.is_empty()).then(|| Local((self.positional_size() + self.keywords.len()) as u16))
    }

    pub fn takes_keywords(&self) -> bool {
        !self.keywords.is_empty() || self.keyword_rest.is_some()
    }

    /// How many locals are parameters, apart from the block.
    pub fn size(&self) -> usize {
        let keywords = self.keywords.len() + usize::from(!self.keywords.is_empty());
        self.positional_size() + keywords + usize::from(self.keyword_rest.is_some())
    }
}
