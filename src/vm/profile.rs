//! Instructions as they run: each beside its inline cache and what it has seen, which is the JIT's profile.

use super::{Global, IvarCache, Target};
use crate::heap::{ClassId, Gc, Kind, Value};
use crate::iseq::Insn;
use crate::object::{Bignum, Handle, Position};
use crate::vm::builtin::Builtin;
use std::cell::{Cell, UnsafeCell};

bitflags::bitflags! {
    /// The kinds of value seen in one place.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Types: u8 {
        const FIXNUM = 1;
        const FLOAT = 2;
        const BIGNUM = 4;
        /// These three are direct instances only.
        const ARRAY = 8;
        const HASH = 16;
        const STRING = 32;
        const SYMBOL = 64;
        const OTHER = 128;
    }
}

impl Types {
    #[inline(always)]
    pub fn of(value: Value) -> Self {
        match value.class_id() {
            ClassId::INTEGER if value.is_fixnum() => Self::FIXNUM,
            ClassId::INTEGER => Self::BIGNUM,
            ClassId::FLOAT => Self::FLOAT,
            ClassId::ARRAY => Self::ARRAY,
            ClassId::HASH => Self::HASH,
            ClassId::STRING => Self::STRING,
            ClassId::SYMBOL => Self::SYMBOL,
            _ => Self::OTHER,
        }
    }
}

bitflags::bitflags! {
    /// What an instruction, or one target of a call, has met. The low three bytes are [`Types`].
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Seen: u32 {
        const NEGATIVE_INDEX = 1 << 24;
        const OUT_OF_BOUNDS = 1 << 25;
        /// An Integer operand outside `0...2**64`, beside a Bignum.
        const BEYOND_UNSIGNED = 1 << 26;
        /// Instance variables of a class or module.
        const CLASS_OWNER = 1 << 27;
        /// Instance variables of something that is neither that nor a plain object, or more shapes than are kept.
        const ODD_OWNER = 1 << 28;
        const PLAIN_OWNER = 1 << 29;
        /// An exception or a jump has come out of it.
        const UNWOUND = 1 << 30;
        /// A `break` or `return` that came out of it has ended in its own frame.
        const LANDED = 1 << 31;
        const _ = !0;
    }
}

impl Seen {
    #[inline(always)]
    pub const fn operands(receiver: Types, argument: Types) -> Self {
        Self::from_bits_retain(receiver.bits() as u32 | (argument.bits() as u32) << 8)
    }

    #[inline(always)]
    pub const fn returning(result: Types) -> Self {
        Self::from_bits_retain((result.bits() as u32) << 16)
    }

    /// A call of a built-in.
    #[inline(always)]
    pub fn call(receiver: Value, argument: Value, result: Value) -> Self {
        let seen = Self::operands(Types::of(receiver), Types::of(argument)) | Self::returning(Types::of(result));
        let is_beyond = |value: Value| match Bignum::cast(value) {
            Some(big) => big.is_negative() || big.words().len() > 1,
            None => value.as_fixnum().is_some_and(|small| small < 0),
        };
        let has_bignum = [receiver, argument].iter().any(|value| value.kind() == Some(Kind::Bignum));
        if has_bignum && (is_beyond(receiver) || is_beyond(argument)) { seen | Self::BEYOND_UNSIGNED } else { seen }
    }

    pub const fn receiver(self) -> Types {
        Types::from_bits_retain(self.bits() as u8)
    }

    /// The first argument.
    pub const fn argument(self) -> Types {
        Types::from_bits_retain((self.bits() >> 8) as u8)
    }

    pub const fn result(self) -> Types {
        Types::from_bits_retain((self.bits() >> 16) as u8)
    }

    /// The operators of a Hash keep, in place of a result, the position of the entry that they found.
    #[inline(always)]
    pub fn with_position(self, at: Position) -> Self {
        let (known, found) = (self.result().bits(), u8::try_from(at.0 + 1).unwrap_or(u8::MAX));
        self | Self::returning(Types::from_bits_retain(if known == 0 || known == found { found } else { u8::MAX }))
    }

    /// That position, if it has always been the same.
    pub fn position(self) -> Option<usize> {
        usize::from(Some(self.result().bits()).filter(|&known| known != u8::MAX)?).checked_sub(1)
    }
}

#[repr(C)]
pub struct BranchCounts {
    pub taken: Cell<u32>,
    pub not_taken: Cell<u32>,
    /// For a backward jump: when `taken` reaches this, the tier hears of it.
    pub limit: Cell<u32>,
}

/// Counts up to the greatest value, and stays there.
#[inline(always)]
pub(super) fn count(counter: &Cell<u32>) {
    if let Some(next) = counter.get().checked_add(1) {
        counter.set(next);
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct SendCache {
    /// The receiver's class id and the method epoch.
    pub key: u64,
    pub target: *const Target,
}

/// Valid while `epoch` is the constant epoch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cached<T> {
    pub epoch: u64,
    pub value: Option<T>,
}

/// All zero is the empty state of each.
#[repr(C)]
union Cache {
    words: [u64; 2],
    send: SendCache,
    ivar: IvarCache,
    value: Cached<Value>,
    global: Cached<Gc<Global>>,
    primitive: Option<&'static Builtin>,
}

#[repr(C)]
pub struct Slot {
    pub insn: Cell<Insn>,
    pub seen: Cell<Seen>,
    /// How often compiled code has been given up because of exits here.
    pub failures: Cell<u8>,
    /// The same for guards hoisted in front of the loop that starts here.
    pub hoisting_failures: Cell<u8>,
    /// For a call, how many arguments it has, kept here to spare a look at the ISeq.
    pub(super) argc: u16,
    cache: UnsafeCell<Cache>,
}

macro_rules! cache_views {
    ($($visibility:vis $field:ident: $ty:ty,)*) => {$(
        #[inline(always)]
        $visibility fn $field(&self) -> &Cell<$ty> {
            // SAFETY: an instruction uses one view all its life, and each starts out as zeroes.
            unsafe { &*(&raw const (*self.cache.get()).$field).cast() }
        }
    )*};
}

impl Slot {
    pub(super) fn new(insn: Insn, iseq: &crate::iseq::Iseq) -> Self {
        Self {
            argc: insn.call().map_or(0, |call| iseq.call(call).argc),
            insn: Cell::new(insn),
            seen: Cell::default(),
            failures: Cell::new(0),
            hoisting_failures: Cell::new(0),
            cache: UnsafeCell::new(Cache { words: [0; 2] }),
        }
    }

    cache_views! {
        pub(super) send: SendCache,
        pub(crate) ivar: IvarCache,
        pub(crate) value: Cached<Value>,
        pub(crate) global: Cached<Gc<Global>>,
        pub(super) primitive: Option<&'static Builtin>,
    }

    #[inline(always)]
    pub(crate) fn branch(&self) -> &BranchCounts {
        // SAFETY: as for the other views.
        unsafe { &*self.cache.get().cast() }
    }

    #[inline(always)]
    pub fn note(&self, seen: Seen) {
        self.seen.set(self.seen.get() | seen);
    }
}
