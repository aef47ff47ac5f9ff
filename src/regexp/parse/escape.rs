//! Everything that begins with a backslash.

use smallvec::SmallVec;

use super::{Parser, Reach};
use crate::regexp::ast::{Assertion, Node};
use crate::regexp::charset::Charset;
use crate::regexp::code_set::CodeSet;
use crate::regexp::error::{Error, Result};
use crate::regexp::unicode::{self, Posix};

const TOO_SHORT: &str = "too short escape sequence";
const MAX_BACKREFERENCE: u32 = 1000;

/// What an escape stands for, of the kinds that are also allowed inside brackets.
pub enum Escaped {
    /// `\u{...}` may list several.
    Chars(SmallVec<u32, 2>),
    Set(CodeSet),
}

impl Parser<'_> {
    pub(super) fn escape(&mut self) -> Result<()> {
        let start = self.at;
        let boundary = |negated| Assertion::WordBoundary { negated, ascii: self.mode.reach == Reach::Ascii };
        let (boundary, non_boundary) = (boundary(false), boundary(true));
        match self.next_byte().ok_or(TOO_SHORT)? {
            b'A' => self.push(Node::Assert(Assertion::TextStart)),
            b'z' => self.push(Node::Assert(Assertion::TextEnd)),
            b'Z' => self.push(Node::Assert(Assertion::LastLineEnd)),
            b'G' => self.push(Node::Assert(Assertion::SearchStart)),
            b'b' => self.push(Node::Assert(boundary)),
            b'B' => self.push(Node::Assert(non_boundary)),
            b'K' => self.push(Node::Keep),
            b'X' if self.charset == Charset::Utf8 => self.push(Node::Grapheme),
            b'X' => self.crlf_or(CodeSet::range(0, self.charset.max_code())),
            b'R' if self.charset == Charset::Utf8 => {
                self.crlf_or([(0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)].into_iter().collect());
            }
            b'R' => self.crlf_or(CodeSet::range(0x0A, 0x0D)),
            b'k' if let Some(close) = self.name_opener() => self.named_backreference(close)?,
            b'g' if let Some(close) = self.name_opener() => self.call(close)?,
            b'1'..=b'9' if let Some(number) = self.backreference_number(start) => {
                self.numbered_backreference(number)?
            }
            _ => {
                self.at = start;
                match self.common_escape(false)? {
                    Escaped::Chars(codes) => codes.into_iter().for_each(|code| self.literal(code)),
                    Escaped::Set(set) => self.push_set(set),
                }
            }
        }
        Ok(())
    }

    fn backreference_number(&mut self, start: usize) -> Option<u32> {
        self.at = start;
        self.number(10, usize::MAX).filter(|&number| number <= self.groups_opened().clamp(9, MAX_BACKREFERENCE))
    }

    fn crlf_or(&mut self, single: CodeSet) {
        let pair = vec![self.ast.add(Node::Char(0x0D)), self.ast.add(Node::Char(0x0A))];
        let branches = vec![self.ast.add(Node::Sequence(pair)), self.set_node(single)];
        let either = self.alternation(branches);
        self.push(Node::Atomic(either));
    }

    /// Reads the escape after a backslash.
    pub(super) fn common_escape(&mut self, in_brackets: bool) -> Result<Escaped> {
        let start = self.at;
        let letter = self.next_byte().ok_or(TOO_SHORT)?;
        let shorthand = match letter.to_ascii_lowercase() {
            b'd' => Some(&unicode::DIGIT),
            b'h' => Some(&unicode::XDIGIT),
            b's' => Some(&unicode::SPACE),
            b'w' => Some(&unicode::WORD),
            _ => None,
        };
        if let Some(class) = shorthand {
            let ascii = self.mode.reach != Reach::Unicode;
            return Ok(Escaped::Set(self.posix_set(class, ascii, letter.is_ascii_uppercase())));
        }
        let code = match letter {
            b'p' | b'P' if self.eat(b'{') => return self.property(letter == b'P', in_brackets).map(Escaped::Set),
            b'p' | b'P' => {
                self.warn(format!("invalid Unicode Property \\{}", char::from(letter)));
                letter.into()
            }
            b'u' => return self.unicode_escape().map(Escaped::Chars),
            b'b' => 0x08,
            b'0'..=b'7' | b'x' | b'c' | b'C' | b'M' | b'n' | b't' | b'r' | b'f' | b'v' | b'a' | b'e' => {
                self.at = start;
                self.escaped_char()?
            }
            _ => {
                if letter.is_ascii_alphabetic() && (in_brackets || !b"kg".contains(&letter)) {
                    self.warn_verbose(&format!("Unknown escape \\{} is ignored", char::from(letter)));
                }
                self.at = start;
                self.next_char().ok_or(TOO_SHORT)?
            }
        };
        Ok(Escaped::Chars([code].into()))
    }

    pub(super) fn posix_set(&self, class: &Posix, ascii: bool, negated: bool) -> CodeSet {
        let mut set = if ascii { class.ascii() } else { class.members(self.charset) };
        if self.mode.options.ignore_case && matches!(class.name, "upper" | "lower") {
            set = if ascii { unicode::fold_ascii(&set) } else { unicode::fold(&set, self.charset) };
        }
        if negated { set.complement(self.charset.max_code()) } else { set }
    }

    fn property(&mut self, negated: bool, in_brackets: bool) -> Result<CodeSet> {
        self.notes.property = true;
        let negated = negated ^ self.eat(b'^');
        let rest = &self.source[self.at..];
        let end = rest.iter().position(|byte| b"}(){|".contains(byte));
        let name = &rest[..end.unwrap_or(rest.len().saturating_sub(1))];
        let set = end.filter(|&end| rest[end] == b'}').and_then(|_| unicode::property(name, self.charset));
        let set =
            set.ok_or_else(|| format!("invalid character property name {{{}}}", String::from_utf8_lossy(name)))?;
        self.at += name.len() + 1;
        let fold = |set: CodeSet| if self.mode.options.ignore_case { unicode::fold(&set, self.charset) } else { set };
        // Brackets fold what they hold, so there the negation comes first.
        Ok(match (negated, in_brackets) {
            (false, _) => fold(set),
            (true, false) => fold(set).complement(self.charset.max_code()),
            (true, true) => fold(set.complement(self.charset.max_code())),
        })
    }

    fn unicode_escape(&mut self) -> Result<SmallVec<u32, 2>> {
        let mut codes = SmallVec::new();
        if self.eat(b'{') {
            loop {
                while self.peek().is_some_and(|byte| byte.is_ascii_whitespace() || byte == 0x0B) {
                    self.at += 1;
                }
                let start = self.at;
                let Some(code) = self.number(16, usize::MAX) else { break };
                codes.push(if self.at - start > 6 { u32::MAX } else { code });
            }
            if codes.is_empty() || !self.eat(b'}') {
                return Err("invalid Unicode list".into());
            }
        } else {
            let start = self.at;
            self.peek().ok_or(TOO_SHORT)?;
            codes.push(self.number(16, 4).filter(|_| self.at == start + 4).ok_or("invalid Unicode escape")?);
        }
        for &code in &codes {
            self.notes.unicode_escape |= !char::from_u32(code).ok_or("invalid Unicode range")?.is_ascii();
        }
        if self.notes.unicode_escape && self.charset != Charset::Utf8 { Err(Error::NeedsUtf8) } else { Ok(codes) }
    }

    /// Reads as many escaped bytes as make one character.
    fn escaped_char(&mut self) -> Result<u32> {
        let lead = self.escaped_byte()?;
        if lead.is_ascii() {
            return Ok(lead.into());
        }
        self.notes.byte_escape = true;
        let mut bytes: SmallVec<u8, 4> = [lead].into();
        let len = if self.charset == Charset::Utf8 && !(0xC2..=0xF4).contains(&lead) {
            1
        } else {
            self.charset.char_len(lead)
        };
        while bytes.len() < len {
            if !self.eat(b'\\') {
                return Err("too short escaped multibyte character".into());
            }
            bytes.push(self.escaped_byte()?);
        }
        let valid = match self.charset {
            Charset::Utf8 => str::from_utf8(&bytes).is_ok(),
            Charset::EucJp => len > 1 && bytes[1..].iter().all(|byte| (0xA1..=0xFE).contains(byte)),
            _ => bytes[1..].iter().all(|&byte| byte >= 0x40),
        };
        Ok(self.charset.decode(&bytes, 0).filter(|_| valid).ok_or("invalid multibyte escape")?.0)
    }

    fn escaped_byte(&mut self) -> Result<u8> {
        let (mut meta, mut control) = (false, false);
        let byte = loop {
            let (seen, kind) = match self.next_byte().ok_or(TOO_SHORT)? {
                b'\\' => break b'\\',
                b'n' => break b'\n',
                b't' => break b'\t',
                b'r' => break b'\r',
                b'f' => break 0x0C,
                b'v' => break 0x0B,
                b'a' => break 0x07,
                b'e' => break 0x1B,
                b'x' => break self.number(16, 2).ok_or("invalid hex escape")? as u8,
                b'0'..=b'7' => {
                    self.at -= 1;
                    break self.number(8, 3).and_then(|code| u8::try_from(code).ok()).ok_or("invalid escape code")?;
                }
                b'M' if self.eat(b'-') => (&mut meta, "meta"),
                b'M' => return Err("too short meta escape".into()),
                b'C' if !self.eat(b'-') => return Err("too short control escape".into()),
                b'C' | b'c' => (&mut control, "control"),
                _ => return Err("unexpected escape sequence".into()),
            };
            if std::mem::replace(seen, true) {
                return Err(format!("duplicate {} prefix escape", if kind == "meta" { kind } else { "ctrl" }).into());
            }
            match self.next_byte().filter(u8::is_ascii).ok_or_else(|| format!("too short {kind} escape"))? {
                b'\\' => {}
                byte => break byte,
            }
        };
        let byte = match (control, byte) {
            (true, b'?') => 0x7F,
            (true, _) => byte & 0x1F,
            (false, _) => byte,
        };
        Ok(byte | u8::from(meta) << 7)
    }
}
