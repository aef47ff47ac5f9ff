//! Named character classes, case folding and grapheme clusters. All tables but the blocks are `regex-syntax`'s.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};
use unicode_segmentation::UnicodeSegmentation;

use super::charset::Charset;
use super::code_set::CodeSet;

/// A class that a POSIX bracket can name.
pub struct Posix {
    pub name: &'static str,
    /// The bounds of its ASCII ranges.
    ascii: &'static [u8],
    /// All its members, in the syntax of `regex-syntax`.
    unicode: &'static str,
}

pub const DIGIT: Posix = Posix { name: "digit", ascii: b"09", unicode: r"\p{Nd}" };
pub const SPACE: Posix = Posix { name: "space", ascii: b"\t\r  ", unicode: r"\s" };
pub const WORD: Posix = Posix { name: "word", ascii: b"09AZ__az", unicode: r"\w" };
pub const XDIGIT: Posix = Posix { name: "xdigit", ascii: b"09AFaf", unicode: "[0-9A-Fa-f]" };
const POSIX: [Posix; 14] = [
    Posix { name: "alnum", ascii: b"09AZaz", unicode: r"[\p{Alphabetic}\p{Nd}]" },
    Posix { name: "alpha", ascii: b"AZaz", unicode: r"\p{Alphabetic}" },
    Posix { name: "ascii", ascii: b"\0\x7F", unicode: r"[\x00-\x7F]" },
    Posix { name: "blank", ascii: b"\t\t  ", unicode: r"[\t\p{Zs}]" },
    Posix { name: "cntrl", ascii: b"\0\x1F\x7F\x7F", unicode: r"\p{Cc}" },
    Posix { name: "graph", ascii: b"!~", unicode: r"[^\s\p{Cc}\p{Cn}]" },
    Posix { name: "lower", ascii: b"az", unicode: r"\p{Lowercase}" },
    Posix { name: "print", ascii: b" ~", unicode: r"[^\p{Cc}\p{Cn}\p{Zl}\p{Zp}]" },
    Posix { name: "punct", ascii: b"!/:@[`{~", unicode: r"[\p{P}$+<=>^`|~]" },
    Posix { name: "upper", ascii: b"AZ", unicode: r"\p{Uppercase}" },
    DIGIT,
    SPACE,
    WORD,
    XDIGIT,
];

impl Posix {
    pub fn named(name: &[u8]) -> Option<&'static Posix> {
        POSIX.iter().find(|class| class.name.as_bytes() == name)
    }

    pub fn ascii(&self) -> CodeSet {
        CodeSet::from_bounds(self.ascii)
    }

    pub fn members(&self, charset: Charset) -> CodeSet {
        match (charset, self.name) {
            (Charset::Binary, _) => self.ascii(),
            (_, "word" | "graph" | "print") if charset.is_ambiguous() => {
                self.ascii().union(&CodeSet::range(0x100, charset.max_code()))
            }
            _ if charset.is_ambiguous() => self.ascii(),
            _ => from_unicode(table(self.unicode).unwrap_or_default(), charset),
        }
    }
}

fn table(expression: &str) -> Option<CodeSet> {
    match regex_syntax::parse(expression).ok()?.kind() {
        HirKind::Class(Class::Unicode(class)) => Some(from_class(class)),
        HirKind::Literal(literal) => Charset::Utf8.decode(&literal.0, 0).map(|(code, _)| CodeSet::range(code, code)),
        _ => None,
    }
}

fn from_class(class: &ClassUnicode) -> CodeSet {
    class.iter().map(|range| (range.start().into(), range.end().into())).collect()
}

fn from_unicode(set: CodeSet, charset: Charset) -> CodeSet {
    if charset == Charset::Utf8 {
        return set;
    }
    let members = charset.repertoire().filter(|&(_, char)| set.contains(char.into()));
    members.map(|(code, _)| (code, code)).collect::<CodeSet>().union(&set.intersection(&CodeSet::range(0, 0x7F)))
}

fn block(name: &str) -> Option<CodeSet> {
    let bounds = include_str!("blocks.txt").lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
    let (first, last) = bounds.split_once(' ')?;
    Some(CodeSet::range(u32::from_str_radix(first, 16).ok()?, u32::from_str_radix(last, 16).ok()?))
}

/// The members of `\p{name}`.
pub fn property(name: &[u8], charset: Charset) -> Option<CodeSet> {
    let significant = name.iter().filter(|byte| !b" -_".contains(byte));
    let name: String = significant.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    match (name.as_str(), charset) {
        ("punct", Charset::Utf8) => table(r"\p{P}"),
        ("xposixpunct", Charset::Utf8) => Some(Posix::named(b"punct")?.members(charset)),
        ("unknown" | "zzzz", Charset::Utf8) => table(r"[\p{Cn}\p{Co}]"),
        ("cs" | "surrogate", Charset::Utf8) => Some(CodeSet::default()),
        (_, Charset::Utf8) if let Some(block) = name.strip_prefix("in").and_then(block) => Some(block),
        _ if let Some(class) = Posix::named(name.as_bytes()) => Some(class.members(charset)),
        ("hiragana" | "katakana" | "han" | "latin" | "greek" | "cyrillic", Charset::EucJp | Charset::ShiftJis)
        | (_, Charset::Utf8)
            if name.chars().all(|char| char.is_ascii_alphanumeric() || "=.".contains(char)) =>
        {
            Some(from_unicode(table(&format!(r"\p{{{name}}}"))?, charset))
        }
        _ => None,
    }
}

/// Adds the other case of each ASCII letter.
pub fn fold_ascii(set: &CodeSet) -> CodeSet {
    let letters = set.intersection(&CodeSet::from_bounds(b"AZaz"));
    letters.ranges().iter().map(|&(low, high)| (low ^ 0x20, high ^ 0x20)).chain(set.ranges().iter().copied()).collect()
}

/// Adds every character that differs from a member only in case.
pub fn fold(set: &CodeSet, charset: Charset) -> CodeSet {
    const KELVIN: u32 = 0x212A;
    const LONG_S: u32 = 0x17F;
    if set.is_ascii() || charset == Charset::Binary {
        let mut folded = fold_ascii(set);
        for (letter, variant) in [(b'k', KELVIN), (b's', LONG_S)] {
            if charset == Charset::Utf8 && folded.contains(letter.into()) {
                folded.insert(variant, variant);
            }
        }
        return folded;
    }
    let mut class = if charset == Charset::Utf8 {
        // Nothing above this has a case, and folding visits each member.
        let cased = set.intersection(&[(0, 0x2DFF), (0xA640, 0xABFF), (0xFB00, 0x1_E9FF)].into_iter().collect());
        let range = |&(low, high)| Some(ClassUnicodeRange::new(char::from_u32(low)?, char::from_u32(high)?));
        ClassUnicode::new(cased.ranges().iter().filter_map(range))
    } else {
        let members = charset.repertoire().filter(|&(code, _)| set.contains(code));
        ClassUnicode::new(members.map(|(_, char)| ClassUnicodeRange::new(char, char)))
    };
    class.case_fold_simple();
    fold_ascii(set).union(&from_unicode(from_class(&class), charset))
}

/// Whether Rust's tables give this character a case that it lacks in Unicode 17, which Ruby 4.0 follows.
pub fn is_cased_later(char: char) -> bool {
    matches!(u32::from(char), 0x277 | 0x27c | 0xa7dd | 0xa7e2 | 0xab4b | 0xab4c | 0xab6c | 0xab6d | 0x1df40..=0x1df95)
}

/// The several characters that `code` equals when case is ignored, as `ß` equals `ss`.
pub fn expansion(code: u32) -> Option<Vec<u32>> {
    let char = char::from_u32(code).filter(|&char| !char.is_ascii() && !is_cased_later(char))?;
    let upper = char.to_lowercase().flat_map(char::to_uppercase);
    Some(upper.flat_map(char::to_lowercase).map(u32::from).collect::<Vec<_>>()).filter(|codes| codes.len() > 1)
}

/// The characters that stand for this pair of lower-case ASCII letters when case is ignored.
pub fn ligatures(pair: [u8; 2]) -> Option<&'static [char]> {
    match &pair {
        b"ss" => Some(&['ß', 'ẞ']),
        b"ff" => Some(&['ﬀ']),
        b"fi" => Some(&['ﬁ']),
        b"fl" => Some(&['ﬂ']),
        b"st" => Some(&['ﬅ', 'ﬆ']),
        _ => None,
    }
}

pub fn equal_ignoring_case(left: u32, right: u32, charset: Charset) -> bool {
    let cased = |code| charset.to_unicode(code).filter(|&char| !is_cased_later(char));
    let folded = |code| cased(code).map(|char| char.to_uppercase().flat_map(char::to_lowercase));
    left == right || folded(left).zip(folded(right)).is_some_and(|(left, right)| left.eq(right))
}

/// Whether `\b` takes a character beyond ASCII for part of a word.
pub fn is_word(code: u32, charset: Charset) -> bool {
    charset.is_ambiguous()
        || charset.to_unicode(code).is_some_and(|char| "²³¹¼½¾".contains(char) || regex_syntax::is_word_character(char))
}

/// The length of the grapheme cluster that begins `text`, which is UTF-8 and not empty.
pub fn grapheme_len(text: &[u8]) -> usize {
    let mut window = 32;
    loop {
        let valid = text[..window.min(text.len())].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let len = valid.graphemes(true).next().map_or(1, str::len);
        if len + 4 < window {
            return len;
        }
        window *= 2;
    }
}
