//! Procs and the environments that they close over.
//!
//! Every block is a Proc from the moment it is passed, and every Proc runs an ISeq. A Proc never changes:
//! `instance_exec` runs a copy.

use super::{Code, Cref};
use crate::heap::{ClassId, Gc, Header, Kind, Value};
use crate::iseq::{Level, Local};
use crate::object::{Class, Heap, handle};

handle!(Proc, Proc);

handle! {
    /// The locals of a frame. Its first word links to the enclosing environment or, in a method, holds the block.
    /// If its scope records matches, `$~` and `$_` follow the locals.
    Env, Env
}

/// Where `def` defines methods in a block that runs with another `self`.
#[derive(Clone, Copy)]
pub enum Definee {
    Singleton,
    Class(Class),
}

// SAFETY (whole block): a Proc has these four words, and the first is always a `Code`.
impl Proc {
    pub const HEADER: Header = Header::new(Kind::Proc, ClassId::PROC);
    pub const CODE: usize = 0;
    pub const ENV: usize = 1;
    pub const THIS: usize = 2;
    /// `nil` for the lexical class, `true` for the singleton class of `self`, or a [`Cref`].
    pub const DEFINEE: usize = 3;

    /// `env` must be an environment of the parent of `code`.
    #[inline(always)]
    pub(crate) fn new(heap: &Heap, code: Gc<Code>, env: Option<Env>, this: Value, definee: Value) -> Self {
        Self(heap.allocate_words(Self::HEADER, &[code.value(), env.into(), this, definee], 0))
    }

    #[inline(always)]
    pub fn code(self) -> Gc<Code> {
        unsafe { *self.0.word(Self::CODE).cast() }
    }

    #[inline(always)]
    pub fn env(self) -> Option<Env> {
        unsafe { *self.0.word(Self::ENV) }.non_nil().map(|env| unsafe { Env::from_value_unchecked(env) })
    }

    #[inline(always)]
    pub fn this(self) -> Value {
        unsafe { *self.0.word(Self::THIS) }
    }

    #[inline(always)]
    pub fn definee(self) -> Value {
        unsafe { *self.0.word(Self::DEFINEE) }
    }

    pub fn is_lambda(self) -> bool {
        self.code().is_lambda()
    }

    /// A new Proc for the same block, as an instance of `class`.
    pub fn copy(self, heap: &Heap, class: impl Into<ClassId>) -> Self {
        let copy = Self::new(heap, self.code(), self.env(), self.this(), self.definee());
        copy.0.set_class_id(class.into());
        copy
    }

    pub fn to_lambda(self, heap: &Heap) -> Self {
        if self.is_lambda() {
            self
        } else {
            Self::new(heap, self.code().as_lambda(heap), self.env(), self.this(), self.definee())
        }
    }

    #[inline]
    pub fn with_self(self, heap: &Heap, this: Value, definee: Definee) -> Self {
        // What `Method#to_proc` makes keeps its receiver.
        if self.code().iseq.kind == crate::iseq::IseqKind::Method {
            return self;
        }
        let definee = match definee {
            Definee::Singleton => Value::TRUE,
            Definee::Class(class) => Cref::for_eval(heap, class, self.code().cref).value(),
        };
        Self::new(heap, self.code(), self.env(), this, definee)
    }
}

impl Env {
    pub const HEADER: Header = Header::new(Kind::Env, ClassId::HIDDEN);
    pub const LINK: usize = 0;
    pub const FIRST_LOCAL: usize = 1;

    /// All its locals are `nil`.
    #[inline(always)]
    pub(crate) fn new(heap: &Heap, link: Value, words: usize) -> Self {
        Self(heap.allocate_words(Self::HEADER, &[link], words))
    }

    #[inline(always)]
    pub(crate) fn link(self) -> Value {
        // SAFETY: every environment has a link.
        unsafe { *self.0.word(Self::LINK) }
    }

    /// The environment `level` scopes out, if its code is nested that deep.
    #[inline(always)]
    pub fn outer(self, level: Level) -> Option<Self> {
        (0..level.0).try_fold(self, |env, _| env.link().cast())
    }

    /// # Safety
    /// Its code must be nested at least this deep.
    #[inline(always)]
    pub(crate) unsafe fn outer_unchecked(self, levels: usize) -> Self {
        // SAFETY: the link of a nested scope's environment is an environment.
        (0..levels).fold(self, |env, _| unsafe { Self::from_value_unchecked(env.link()) })
    }

    #[inline(always)]
    pub(crate) fn locals(self) -> *mut Value {
        self.0.word(Self::FIRST_LOCAL)
    }

    /// # Safety
    /// Its code must have this local.
    #[inline(always)]
    pub unsafe fn get(self, local: Local) -> Value {
        // SAFETY: as the caller promises.
        unsafe { *self.locals().add(local.index()) }
    }

    /// # Safety
    /// Its code must have this local.
    #[inline(always)]
    pub unsafe fn set(self, heap: &Heap, local: Local, value: Value) {
        // SAFETY: as the caller promises.
        unsafe { self.locals().add(local.index()).write(value) };
        heap.write_barrier(self.0);
    }
}
