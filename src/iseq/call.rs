//! What a call site says about its call.

use super::ChildId;
use crate::object::Symbol;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct CallFlags: u8 {
        /// The last positional argument is an Array to spread. The callee never keeps or changes that Array.
        const SPLAT = 1;
        /// A `&value` lies on top of the arguments.
        const BLOCK_ARGUMENT = 2;
        /// The receiver is `self`, written or not, so private methods may be called.
        const FUNCTION = 4;
        /// A bare name, which could have been a variable.
        const VARIABLE = 8;
        /// The last argument is a Hash of keywords, or `nil`. The callee never keeps or changes that Hash.
        const KEYWORD_SPLAT = 16;
        /// `super` without an argument list.
        const IMPLICIT_SUPER = 32;
    }
}

/// Arguments lie on the stack as: positional ones, the splat, then either literal keywords' values or the keyword splat.
#[derive(Clone, Debug)]
pub struct CallInfo {
    pub name: Symbol,
    /// All of those, but not the block argument.
    pub argc: u16,
    pub flags: CallFlags,
    /// The names of literal keywords, without repeats. Empty if there is a splat of either kind.
    pub keywords: Box<[Symbol]>,
    /// A literal block.
    pub block: Option<ChildId>,
}

impl CallInfo {
    /// How many stack slots the call takes, apart from its receiver.
    pub fn operands(&self) -> usize {
        usize::from(self.argc) + usize::from(self.flags.contains(CallFlags::BLOCK_ARGUMENT))
    }

    /// Whether all arguments are plain positional ones.
    pub fn is_positional(&self) -> bool {
        self.keywords.is_empty() && !self.flags.intersects(CallFlags::SPLAT | CallFlags::KEYWORD_SPLAT)
    }
}
