//! Character classes in brackets. Nested brackets wait on an explicit stack.

use super::escape::Escaped;
use super::{Parser, Reach};
use crate::regexp::code_set::CodeSet;
use crate::regexp::error::Result;
use crate::regexp::unicode::{self, Posix};

const UNTERMINATED: &str = "premature end of char-class";
const DUPLICATED: &str = "character class has duplicated range";
const BARE_HYPHEN: &str = "character class has '-' without escape";

/// What came last, which decides the meaning of a hyphen.
#[derive(Clone, Copy, Default)]
enum Last {
    #[default]
    Nothing,
    /// A character that is not in the set yet, since it may begin a range.
    Char(u32),
    CharAndHyphen(u32),
    Range,
    Class,
}

#[derive(Default)]
struct Brackets {
    negated: bool,
    /// The intersection of the operands before the last `&&`.
    left: Option<CodeSet>,
    /// Characters and ranges, which have yet to be folded.
    chars: CodeSet,
    classes: CodeSet,
    last: Last,
}

impl Parser<'_> {
    pub(super) fn bracket_class(&mut self) -> Result<()> {
        let mut outer = Vec::new();
        let mut current = self.open_brackets()?;
        loop {
            let code = self.next_char().ok_or(UNTERMINATED)?;
            match u8::try_from(code).unwrap_or(u8::MAX) {
                b']' => {
                    self.flush(&mut current);
                    let listed = self.listed_for_expansion(&current);
                    let mut set = self.end_operand(&mut current);
                    if current.negated {
                        set = set.complement(self.charset.max_code());
                    }
                    let Some(enclosing) = outer.pop() else {
                        let node = self.set_node(set);
                        let node = self.with_expansions(node, listed);
                        self.items.push(node);
                        return Ok(());
                    };
                    current = enclosing;
                    current.classes = current.classes.union(&set);
                }
                b'[' => match self.posix_bracket()? {
                    Some(set) => self.add_class(&mut current, set)?,
                    None => outer.push(std::mem::replace(&mut current, self.open_brackets()?)),
                },
                b'&' if self.eat(b'&') => {
                    self.flush(&mut current);
                    current.left = Some(self.end_operand(&mut current));
                }
                b'-' => self.hyphen(&mut current)?,
                b'\\' => match self.common_escape(true)? {
                    Escaped::Chars(codes) => {
                        codes.into_iter().try_for_each(|code| self.add_char(&mut current, code))?
                    }
                    Escaped::Set(set) => self.add_class(&mut current, set)?,
                },
                _ => self.add_char(&mut current, code)?,
            }
        }
    }

    fn open_brackets(&mut self) -> Result<Brackets> {
        let mut brackets = Brackets { negated: self.eat(b'^'), ..Brackets::default() };
        if self.eat(b']') {
            if !self.source[self.at..].contains(&b']') {
                return Err("empty char-class".into());
            }
            self.warn("character class has ']' without escape");
            brackets.last = Last::Char(b']'.into());
        }
        Ok(brackets)
    }

    /// Reads `:name:]` if that is what follows an opening bracket.
    fn posix_bracket(&mut self) -> Result<Option<CodeSet>> {
        let Some(rest) = self.source[self.at..].strip_prefix(b":") else { return Ok(None) };
        let len = rest.iter().take(21).position(|byte| b":]".contains(byte));
        let Some(len) = len.filter(|&len| rest[len..].starts_with(b":]")) else { return Ok(None) };
        let negated = rest[0] == b'^';
        let class = Posix::named(&rest[usize::from(negated)..len]).ok_or("invalid POSIX bracket type")?;
        self.at += len + 3;
        Ok(Some(self.posix_set(class, self.mode.reach == Reach::Ascii, negated)))
    }

    fn hyphen(&mut self, brackets: &mut Brackets) -> Result<()> {
        let is_last = self.peek() == Some(b']') || self.source[self.at..].starts_with(b"&&");
        match brackets.last {
            _ if is_last => {}
            Last::Char(low) => {
                brackets.last = Last::CharAndHyphen(low);
                return Ok(());
            }
            Last::Class if self.peek().is_some() => return Err("unmatched range specifier in char-class".into()),
            Last::Nothing if self.peek() != Some(b'-') => {}
            _ => self.warn(BARE_HYPHEN),
        }
        self.add_char(brackets, b'-'.into())
    }

    fn add_char(&mut self, brackets: &mut Brackets, code: u32) -> Result<()> {
        if let Last::CharAndHyphen(low) = brackets.last {
            if low > code {
                return Err("empty range in char class".into());
            }
            self.add_range(brackets, low, code);
            brackets.last = Last::Range;
        } else {
            self.flush(brackets);
            brackets.last = Last::Char(code);
        }
        Ok(())
    }

    fn add_class(&mut self, brackets: &mut Brackets, set: CodeSet) -> Result<()> {
        if let Last::CharAndHyphen(_) = brackets.last {
            return Err("char-class value at end of range".into());
        }
        self.flush(brackets);
        let overlaps = |known: &CodeSet| known.ranges().iter().any(|&(low, high)| set.overlaps(low, high));
        if overlaps(&brackets.chars) || overlaps(&brackets.classes) {
            self.warn_verbose(DUPLICATED);
        }
        brackets.classes = if brackets.classes.ranges().is_empty() { set } else { brackets.classes.union(&set) };
        brackets.last = Last::Class;
        Ok(())
    }

    fn add_range(&mut self, brackets: &mut Brackets, low: u32, high: u32) {
        if brackets.chars.overlaps(low, high) || brackets.classes.overlaps(low, high) {
            self.warn_verbose(DUPLICATED);
        }
        brackets.chars.insert(low, high);
    }

    /// Adds the character that was waiting to see whether it began a range.
    fn flush(&mut self, brackets: &mut Brackets) {
        if let Last::Char(code) | Last::CharAndHyphen(code) = std::mem::take(&mut brackets.last) {
            self.add_range(brackets, code, code);
        }
    }

    /// The characters named one by one, which may also match what they fold to.
    fn listed_for_expansion(&self, brackets: &Brackets) -> Vec<u32> {
        if !self.folds_to_several() || brackets.negated || brackets.left.is_some() {
            return Vec::new();
        }
        let short = brackets.chars.ranges().iter().filter(|&&(low, high)| high >= 0x80 && high - low < 0x100);
        short.flat_map(|&(low, high)| low..=high).collect()
    }

    fn end_operand(&mut self, brackets: &mut Brackets) -> CodeSet {
        let (mut set, classes) = (std::mem::take(&mut brackets.chars), std::mem::take(&mut brackets.classes));
        if self.mode.options.ignore_case {
            set = unicode::fold(&set, self.charset);
        }
        if !classes.ranges().is_empty() {
            set = set.union(&classes);
        }
        match brackets.left.take() {
            Some(left) => left.intersection(&set),
            None => set,
        }
    }
}
