//! Character encodings.

/// An index into the table of encodings, numbered as in CRuby.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(transparent)]
pub struct Encoding(pub u8);

impl Encoding {
    pub const BINARY: Self = Self(0);
    pub const UTF_8: Self = Self(1);
    pub const US_ASCII: Self = Self(2);

    pub const fn is_ascii_compatible(self) -> bool {
        self.0 <= Self::US_ASCII.0
    }

    /// The encoding with this name or alias, in any case.
    pub fn find(name: &[u8]) -> Option<Self> {
        [("BINARY", Self::BINARY), ("UTF-8", Self::UTF_8), ("US-ASCII", Self::US_ASCII)]
            .into_iter()
            .find_map(|(known, encoding)| name.eq_ignore_ascii_case(known.as_bytes()).then_some(encoding))
    }

    pub fn name(self) -> &'static str {
        ["BINARY", "UTF-8", "US-ASCII"][usize::from(self.0)]
    }

    pub fn is_valid(self, bytes: &[u8]) -> bool {
        match self {
            Self::UTF_8 => str::from_utf8(bytes).is_ok(),
            Self::US_ASCII => bytes.is_ascii(),
            _ => true,
        }
    }
}
