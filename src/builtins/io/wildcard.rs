//! Shell patterns, for `File.fnmatch` and `Dir.glob`.

use super::path::Path;
use crate::builtins::prelude::*;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    pub struct Flags: i64 {
        const NOESCAPE = 1;
        const PATHNAME = 2;
        const DOTMATCH = 4;
        const CASEFOLD = 8;
        const EXTGLOB = 16;
    }
}

#[derive(Clone, Copy)]
pub struct Matcher {
    pub flags: Flags,
    pub encoding: Encoding,
}

impl Matcher {
    /// Splits off the first character.
    fn character(self, text: &[u8]) -> Option<(u32, &[u8])> {
        let first = *text.first()?;
        let (code, length) =
            if first.is_ascii() { None } else { self.encoding.decode(text) }.unwrap_or((first.into(), 1));
        Some((code, &text[length..]))
    }

    /// As `character`, after any backslash that escapes it.
    fn literal(self, pattern: &[u8]) -> Option<(u32, &[u8])> {
        let is_escaped = pattern.len() > 1 && pattern[0] == b'\\' && !self.flags.contains(Flags::NOESCAPE);
        self.character(&pattern[usize::from(is_escaped)..])
    }

    fn is_between(self, code: u32, low: u32, high: u32) -> bool {
        let upper = |code| char::from_u32(code).and_then(|letter| letter.to_uppercase().next()).map_or(code, u32::from);
        let folds = self.flags.contains(Flags::CASEFOLD);
        code == low
            || code == high
            || (low..=high).contains(&code)
            || folds && (upper(low)..=upper(high)).contains(&upper(code))
    }

    /// The rest of the pattern, if its first element matches this character.
    fn step(self, pattern: &[u8], code: u32) -> Option<&[u8]> {
        let (mut rest, is_negated) = match pattern {
            [b'?', rest @ ..] => return Some(rest),
            [b'[', b'!' | b'^', rest @ ..] => (rest, true),
            [b'[', rest @ ..] => (rest, false),
            _ => {
                return self.literal(pattern).filter(|&(own, _)| self.is_between(code, own, own)).map(|(_, rest)| rest);
            }
        };
        let mut is_member = false;
        while *rest.first()? != b']' {
            let (low, high);
            (low, rest) = self.literal(rest)?;
            (high, rest) =
                if matches!(rest, [b'-', next, ..] if *next != b']') { self.literal(&rest[1..])? } else { (low, rest) };
            is_member |= self.is_between(code, low, high);
        }
        (is_member != is_negated).then(|| &rest[1..])
    }

    /// Matches a name in which a slash means nothing.
    pub fn matches_name(self, mut pattern: &[u8], mut name: &[u8]) -> bool {
        let names_dot = self.literal(pattern).is_some_and(|(code, _)| code == u32::from(b'.'));
        if name.starts_with(b".") && !names_dot && !self.flags.contains(Flags::DOTMATCH) {
            return false;
        }
        let mut after_star = None;
        loop {
            if let [b'*', rest @ ..] = pattern {
                (pattern, after_star) = (rest, Some((rest, name)));
                continue;
            }
            let Some((code, rest)) = self.character(name) else { return pattern.is_empty() };
            (pattern, name) = match (self.step(pattern, code), &mut after_star) {
                (Some(pattern), _) => (pattern, rest),
                (None, Some((pattern, resume))) => {
                    *resume = self.character(resume).map_or(&[], |(_, rest)| rest);
                    (*pattern, *resume)
                }
                (None, None) => return false,
            };
        }
    }

    fn matches_path(self, pattern: &[u8], path: &[u8]) -> bool {
        let [patterns, names] = [pattern, path].map(|text| text.split(|&byte| byte == b'/').collect::<Vec<_>>());
        let (mut at, mut name, mut after_stars) = (0, 0, None);
        while name < names.len() {
            if at + 1 < patterns.len() && patterns[at] == b"**" {
                (at, after_stars) = (at + 1, Some((at + 1, name)));
            } else if patterns.get(at).is_some_and(|pattern| self.matches_name(pattern, names[name])) {
                (at, name) = (at + 1, name + 1);
            } else if let Some((resume, skipped)) =
                after_stars.filter(|&(_, skipped)| self.matches_name(b"*", names[skipped]))
            {
                (at, name, after_stars) = (resume, skipped + 1, Some((resume, skipped + 1)));
            } else {
                return false;
            }
        }
        at == patterns.len()
    }

    /// The patterns that the alternatives in braces stand for, in order.
    pub fn expand_braces(self, pattern: &[u8]) -> Vec<Vec<u8>> {
        let (mut pending, mut expanded) = (vec![pattern.to_vec()], Vec::new());
        while let Some(pattern) = pending.pop() {
            let (mut depth, mut bounds, mut at) = (0, Vec::new(), 0);
            while at < pattern.len() && (depth > 0 || bounds.is_empty()) {
                if matches!((pattern[at], depth), (b'{', 0) | (b',' | b'}', 1)) {
                    bounds.push(at);
                }
                match pattern[at] {
                    b'\\' if !self.flags.contains(Flags::NOESCAPE) => at += 1,
                    b'{' => depth += 1,
                    b'}' if depth > 0 => depth -= 1,
                    _ => {}
                }
                at += 1;
            }
            match bounds[..] {
                [] => expanded.push(pattern),
                [open, .., close] if depth == 0 => {
                    let alternative = |ends: &[usize]| {
                        [&pattern[..open], &pattern[ends[0] + 1..ends[1]], &pattern[close + 1..]].concat()
                    };
                    pending.extend(bounds.windows(2).rev().map(alternative));
                }
                _ => {}
            }
        }
        expanded
    }
}

#[method(File, "fnmatch" | "fnmatch?", singleton)]
fn fnmatch(heap: &Heap, _: Value, pattern: Str, Path(path): Path, Opt(flags): Opt<i64>) -> bool {
    let Some(encoding) = pattern.joint_encoding(heap, path) else { return false };
    let matcher = Matcher { flags: Flags::from_bits_truncate(flags.unwrap_or(0)), encoding };
    let matches = |pattern: &[u8]| match matcher.flags.contains(Flags::PATHNAME) {
        true => matcher.matches_path(pattern, path.bytes(heap)),
        false => matcher.matches_name(pattern, path.bytes(heap)),
    };
    if matcher.flags.contains(Flags::EXTGLOB) {
        return matcher.expand_braces(pattern.bytes(heap)).iter().any(|pattern| matches(pattern));
    }
    matches(pattern.bytes(heap))
}
