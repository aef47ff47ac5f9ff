//! Quantifiers, and the rules that merge one applied to another.

use super::Parser;
use crate::regexp::ast::{Node, NodeId, Quantifier, UNBOUNDED};
use crate::regexp::error::Result;

const MAX_COUNT: u32 = 100_000;

const OPTIONAL: Quantifier = Quantifier { min: 0, max: 1, greedy: true };
const STAR: Quantifier = Quantifier { min: 0, max: UNBOUNDED, greedy: true };
const PLUS: Quantifier = Quantifier { min: 1, max: UNBOUNDED, greedy: true };

const fn lazy(quantifier: Quantifier) -> Quantifier {
    Quantifier { greedy: false, ..quantifier }
}

fn symbol(quantifier: Quantifier) -> Option<&'static str> {
    let symbols = match (quantifier.min, quantifier.max) {
        (0, 1) => ["??", "?"],
        (0, UNBOUNDED) => ["*?", "*"],
        (1, UNBOUNDED) => ["+?", "+"],
        _ => return None,
    };
    Some(symbols[usize::from(quantifier.greedy)])
}

impl Parser<'_> {
    pub(super) fn simple_quantifier(&mut self, symbol: u8) -> Result<()> {
        let quantifier = match symbol {
            b'?' => OPTIONAL,
            b'*' => STAR,
            _ => PLUS,
        };
        if self.eat(b'?') {
            return self.quantify(lazy(quantifier));
        }
        self.quantify(quantifier)?;
        if self.eat(b'+') {
            let repeat = self.take_target()?;
            self.push(Node::Atomic(repeat));
        }
        Ok(())
    }

    /// Reads `{min,max}` after its brace, or returns false if the brace is only a character.
    pub(super) fn interval(&mut self) -> Result<bool> {
        let start = self.at;
        let min = self.number(10, usize::MAX);
        let is_range = self.eat(b',');
        let max = if is_range { self.number(10, usize::MAX) } else { min };
        if min.max(max) > Some(MAX_COUNT) {
            return Err("too big number for repeat range".into());
        }
        if min.or(max).is_none() || !self.eat(b'}') {
            self.at = start;
            return Ok(false);
        }
        let (min, max) = (min.unwrap_or(0), max.unwrap_or(UNBOUNDED));
        if min > max {
            return Err("upper is smaller than lower in repeat range".into());
        }
        let greedy = !(is_range && self.eat(b'?'));
        self.quantify(Quantifier { min, max, greedy })?;
        Ok(true)
    }

    fn take_target(&mut self) -> Result<NodeId> {
        let has_item = self.items.len() > self.sequence_start;
        Ok(self.items.pop_if(|_| has_item).ok_or("target of repeat operator is not specified")?)
    }

    fn quantify(&mut self, outer: Quantifier) -> Result<()> {
        let target = self.take_target()?;
        let node = if (outer.min, outer.max) == (1, 1) {
            target
        } else {
            self.merge(target, outer).unwrap_or_else(|| self.ast.add(Node::Repeat(target, outer)))
        };
        self.items.push(node);
        Ok(())
    }

    fn merge(&mut self, target: NodeId, outer: Quantifier) -> Option<NodeId> {
        let Node::Repeat(body, inner) = self.ast[target] else { return None };
        if self.last_with_options == Some(target) {
            return None;
        }
        let (first, second) = (symbol(inner)?, symbol(outer)?);
        let (merged, body, spelling) = match (first, second) {
            ("?", "+?") | ("+", "??") | ("+?", "?" | "*" | "+") => return None,
            ("?", "*" | "+") | ("+", "?" | "*") => (STAR, body, "*"),
            ("?", "??") => (lazy(OPTIONAL), body, "??"),
            ("?", "*?") | ("??", "*" | "+" | "*?" | "+?") | ("+?", "??" | "*?") => (lazy(STAR), body, "*?"),
            ("*", "??" | "*?") | ("+", "*?") => (lazy(OPTIONAL), self.ast.add(Node::Repeat(body, PLUS)), "+ and ??"),
            _ => {
                self.warn(format!("regular expression has redundant nested repeat operator '{first}'"));
                return Some(target);
            }
        };
        self.warn(format!(
            "nested repeat operator '{first}' and '{second}' was replaced with '{spelling}' in regular expression"
        ));
        Some(self.ast.add(Node::Repeat(body, merged)))
    }
}
