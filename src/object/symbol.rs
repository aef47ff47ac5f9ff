//! Interned names.
//!
//! A symbol's number is a hash of its name, so [`sym!`](crate::sym) is a constant that needs no table and no start-up
//! work. A name whose hash is taken gets a free number instead. A name that a program
//! makes is mortal: a census frees it once nothing refers to it. A name that the runtime has entered stays for good.

use super::Encoding;
use crate::heap::{Trace, Tracer};
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};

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
        while let Some((words, rest)) = name.split_first_chunk() {
            let words = u128::from_le_bytes(*words) ^ 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c834;
            let mixed = (words as u64 ^ hash as u64) as u128 * (words >> 64);
            (hash, name) = ((mixed >> 32 ^ mixed >> 64) as u32, rest);
        }
        while at < name.len() {
            hash = (hash ^ name[at] as u32).wrapping_mul(0x0100_0193);
            at += 1;
        }
        Self(hash)
    }
}

impl Trace for Symbol {
    #[inline(always)]
    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.value());
    }
}

struct Name {
    bytes: Cow<'static, [u8]>,
    encoding: Encoding,
    is_mortal: bool,
}

type OwnedName = (Box<[u8]>, Encoding);

pub struct Symbols {
    names: RefCell<HashMap<Symbol, Name>>,
    /// Names that did not get their hash as their number, by that hash.
    displaced: RefCell<HashMap<Symbol, HashMap<OwnedName, Symbol>>>,
    /// While a script is being compiled, the mortal names that it uses.
    recorded: RefCell<Option<Vec<Symbol>>>,
    /// How many mortal names the last census left, and how many there are.
    counts: Cell<(usize, usize)>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut names = HashMap::with_capacity_and_hasher(STATIC_SYMBOLS.len() + 1024, Default::default());
        for &(symbol, name) in STATIC_SYMBOLS {
            let entry = Name { bytes: name.as_bytes().into(), encoding: Encoding::US_ASCII, is_mortal: false };
            let earlier = names.insert(symbol, entry);
            debug_assert!(
                earlier.is_none_or(|earlier| *earlier.bytes == *name.as_bytes()),
                "{name} has another's hash"
            );
        }
        let (displaced, recorded, counts) = Default::default();
        Self { names: RefCell::new(names), displaced, recorded, counts }
    }
}

impl Symbols {
    pub fn intern(&self, name: &str) -> Symbol {
        self.intern_bytes(name.as_bytes(), Encoding::UTF_8)
    }

    /// The Symbol stays for good, unless this is inside [`Symbols::recording`].
    pub fn intern_bytes(&self, bytes: &[u8], encoding: Encoding) -> Symbol {
        let recorded = &mut *self.recorded.borrow_mut();
        let (symbol, is_mortal) = self.enter(bytes, encoding, recorded.is_some());
        if is_mortal && let Some(recorded) = recorded {
            recorded.push(symbol);
        }
        symbol
    }

    /// Whoever keeps the Symbol, other than as a value or on the stack, must trace it.
    #[inline]
    pub fn intern_mortal(&self, bytes: &[u8], encoding: Encoding) -> Symbol {
        self.enter(bytes, encoding, true).0
    }

    /// Also answers the mortal Symbols that `work` interns, for the caller to trace.
    pub fn recording<R>(&self, work: impl FnOnce() -> R) -> (R, Vec<Symbol>) {
        self.recorded.replace(Some(Vec::new()));
        let result = work();
        let mut recorded = self.recorded.take().unwrap_or_default();
        recorded.sort_unstable();
        recorded.dedup();
        recorded.shrink_to_fit();
        (result, recorded)
    }

    /// A name that is all ASCII is the same symbol in every encoding that extends ASCII. Also says whether it is mortal.
    fn enter(&self, bytes: &[u8], encoding: Encoding, may_die: bool) -> (Symbol, bool) {
        let encoding = if bytes.is_ascii() && encoding.is_ascii_compatible() { Encoding::US_ASCII } else { encoding };
        let (hashed, names) = (Symbol::hashed(bytes), &mut *self.names.borrow_mut());
        let (symbol, name) = match names.get_mut(&hashed) {
            Some(name) if *name.bytes == *bytes && name.encoding == encoding => (hashed, name),
            _ => {
                let symbol = self.number_for(hashed, bytes, encoding, names);
                let name = names.entry(symbol).or_insert_with(|| {
                    self.counts.update(|(left, now)| (left, now + usize::from(may_die)));
                    Name { bytes: bytes.to_vec().into(), encoding, is_mortal: may_die }
                });
                (symbol, name)
            }
        };
        name.is_mortal &= may_die;
        (symbol, name.is_mortal)
    }

    /// A name stays displaced even when the one that took its hash has been freed.
    fn number_for(&self, hashed: Symbol, bytes: &[u8], encoding: Encoding, names: &HashMap<Symbol, Name>) -> Symbol {
        let displaced = &mut *self.displaced.borrow_mut();
        if !names.contains_key(&hashed) && !displaced.contains_key(&hashed) {
            return hashed;
        }
        *displaced.entry(hashed).or_default().entry((bytes.into(), encoding)).or_insert_with(|| {
            let mut symbol = Symbol(std::hash::BuildHasher::hash_one(names.hasher(), bytes) as u32);
            while names.contains_key(&symbol) {
                symbol.0 = symbol.0.wrapping_add(1);
            }
            symbol
        })
    }

    /// Whether the mortal names have doubled since the last census, and by at least this many.
    pub(super) fn have_grown_by(&self, least: usize) -> bool {
        let (left, now) = self.counts.get();
        now - left > least.max(left)
    }

    pub(super) fn mortal_numbers(&self) -> HashSet<u32> {
        self.names.borrow().iter().filter_map(|(symbol, name)| name.is_mortal.then_some(symbol.0)).collect()
    }

    pub(super) fn free(&mut self, numbers: &HashSet<u32>) {
        let names = self.names.get_mut();
        names.retain(|symbol, _| !numbers.contains(&symbol.0));
        self.displaced.get_mut().retain(|_, rivals| {
            rivals.retain(|_, symbol| !numbers.contains(&symbol.0));
            !rivals.is_empty()
        });
        let left = names.values().filter(|name| name.is_mortal).count();
        self.counts.set((left, left));
    }

    #[inline]
    pub fn name(&self, symbol: Symbol) -> (&[u8], Encoding) {
        let name = &self.names.borrow()[&symbol];
        // SAFETY: the text does not move with its entry, and freeing it takes `&mut self`.
        (unsafe { &*std::ptr::from_ref(&*name.bytes) }, name.encoding)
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
    pub fn text(&self, symbol: Symbol) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(symbol))
    }

    pub fn all(&self) -> Vec<Symbol> {
        self.names.borrow().keys().copied().collect()
    }
}
