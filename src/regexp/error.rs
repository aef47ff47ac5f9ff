//! What can be wrong with a pattern, in the words CRuby uses.

use std::borrow::Cow;
use std::fmt;

/// Why a pattern was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Syntax(Cow<'static, str>),
    /// The pattern has a `\u` escape beyond ASCII, so it can only be read as UTF-8.
    NeedsUtf8,
}

pub type Result<T> = std::result::Result<T, Error>;

impl From<&'static str> for Error {
    fn from(message: &'static str) -> Self {
        Error::Syntax(message.into())
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Error::Syntax(message.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Error::Syntax(message) => message,
            Error::NeedsUtf8 => "UTF-8 character in non UTF-8 regexp",
        })
    }
}

/// Something legal but suspect in a pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub message: String,
    /// Ruby shows it only under `-w`.
    pub verbose_only: bool,
}
