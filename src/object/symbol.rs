//! Interned names.
//!
//! A symbol's number is a hash of its name, so [`sym!`](crate::sym) is a constant that needs no table and no start-up
//! work. A name whose hash is taken gets a free number instead. Symbols are never collected.

use super::Encoding;
use foldhash::HashMap;
use std::cell::RefCell;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
#[repr(transparent)]
pub struct Symbol(pub(crate) u32);

/// Every name that the runtime's own code mentions. They are entered first, so each gets its hash as its number.
#[linkme::distributed_slice]
pub static STATIC_SYMBOLS: [(Symbol, &'static str)];

/// The symbol with this ASCII name, as a constant.
#[macro_export]
macro_rules! sym {
    ($name:expr) => {{
        const SYMBOL: $crate::object::Symbol = $crate::object::Symbol::hashed($name.as_bytes());
        #[linkme::distributed_slice($crate::object::STATIC_SYMBOLS)]
        static ENTRY: ($crate::object::Symbol, &'static str) = (SYMBOL, $name);
        SYMBOL
    }};
}

impl Symbol {
    /// FNV-1a, which takes a long name mostly by words. Only for `sym!` and the declarations of built-in methods, which
    /// also enter the name.
    #[doc(hidden)]
    pub const fn hashed(mut name: &[u8]) -> Self {
        let (mut hash, mut at) = (0x811c_9dc5_u32, 0);
        while let Some((word, rest)) = name.split_first_chunk() {
            let mixed = (u64::from_le_bytes(*word) ^ hash as u64) as u128 * 0x9e37_79b9_7f4a_7c15;
            (hash, name) = ((mixed >> 32 ^ mixed >> 64) as u32, rest);
        }
        while at < name.len() {
            hash = (hash ^ name[at] as u32).wrapping_mul(0x0100_0193);
            at += 1;
        }
        Self(hash)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name {
    bytes: &'static [u8],
    encoding: Encoding,
}

type OwnedName = (Box<[u8]>, Encoding);

pub struct Symbols {
    names: RefCell<HashMap<Symbol, Name>>,
    /// Names that did not get their hash as their number.
    displaced: RefCell<HashMap<OwnedName, Symbol>>,
    text: bumpalo::Bump,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut names = HashMap::with_capacity_and_hasher(STATIC_SYMBOLS.len() + 1024, Default::default());
        for &(symbol, name) in STATIC_SYMBOLS {
            let earlier = names.insert(symbol, Name { bytes: name.as_bytes(), encoding: Encoding::US_ASCII });
            debug_assert!(earlier.is_none_or(|earlier| earlier.bytes == name.as_bytes()), "{name} has another's hash");
        }
        Self { names: RefCell::new(names), displaced: RefCell::default(), text: bumpalo::Bump::new() }
    }
}

impl Symbols {
    pub fn intern(&self, name: &str) -> Symbol {
        self.intern_bytes(name.as_bytes(), Encoding::UTF_8)
    }

    /// A name that is all ASCII is the same symbol in every encoding that extends ASCII.
    pub fn intern_bytes(&self, bytes: &[u8], encoding: Encoding) -> Symbol {
        let encoding = if bytes.is_ascii() && encoding.is_ascii_compatible() { Encoding::US_ASCII } else { encoding };
        let mut symbol = Symbol::hashed(bytes);
        let mut names = self.names.borrow_mut();
        if let Some(name) = names.get(&symbol) {
            if name.bytes == bytes && name.encoding == encoding {
                return symbol;
            }
            let mut displaced = self.displaced.borrow_mut();
            if let Some(&symbol) = displaced.get(&(bytes.into(), encoding)) {
                return symbol;
            }
            symbol = Symbol(std::hash::BuildHasher::hash_one(displaced.hasher(), bytes) as u32);
            while names.contains_key(&symbol) {
                symbol.0 = symbol.0.wrapping_add(1);
            }
            displaced.insert((bytes.into(), encoding), symbol);
        }
        // SAFETY: the arena never frees or moves its text, and `bytes` lends it out for no longer than `self` lives.
        let bytes = unsafe { &*std::ptr::from_ref(self.text.alloc_slice_copy(bytes)) };
        names.insert(symbol, Name { bytes, encoding });
        symbol
    }

    #[inline]
    pub fn name(&self, symbol: Symbol) -> (&[u8], Encoding) {
        let Name { bytes, encoding } = self.names.borrow()[&symbol];
        (bytes, encoding)
    }

    #[inline]
    pub fn bytes(&self, symbol: Symbol) -> &[u8] {
        self.name(symbol).0
    }

    #[inline]
    pub fn encoding(&self, symbol: Symbol) -> Encoding {
        self.name(symbol).1
    }

    /// The name, for messages.
    pub fn text(&self, symbol: Symbol) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    pub fn all(&self) -> Vec<Symbol> {
        self.names.borrow().keys().copied().collect()
    }
}
