//! Why a call did not return.
//!
//! An [`Error`] starts as plain data, which a built-in can make without the VM. It becomes an exception object, with a
//! backtrace, when the built-in returns. From then on it is that object, or a [`Jump`], so holding it keeps it alive.

use super::Env;
use crate::heap::{Gc, Managed, Tracer, Value};
use crate::iseq::ChildId;
use crate::object::Symbol;
use crate::sym;
use std::num::NonZeroU64;

pub type Result<T> = std::result::Result<T, Error>;

/// One word: a heap value, or a tagged `Box<Description>`. The values in a description are not rooted.
pub struct Error(NonZeroU64);

pub(super) struct Description {
    pub class: Symbol,
    pub message: Message,
    pub details: Vec<(Symbol, Value)>,
}

pub(super) enum Message {
    Text(String),
    /// Needs `inspect`.
    Frozen(Value),
    Errno(i32, String),
}

/// Unwinding that is not an exception: `ensure` sees it and `rescue` does not.
pub struct Jump {
    pub target: JumpTarget,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub enum JumpTarget {
    /// The call with this block, in the frame of this environment.
    Break(Env, ChildId),
    /// The frame of this environment.
    Return(Env),
    /// The `catch` with this tag.
    Catch(Value),
    /// The root of the fiber: its thread, or the fiber itself, was killed.
    Kill,
    /// Compiled code reached a built-in that needs its caller's frame. The value holds the receiver, the block, whether
    /// there are keywords, and the arguments; the interpreter makes the call.
    Deferred(&'static super::builtin::Builtin),
}

impl Managed for Jump {
    const NAME: &'static str = "jump";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.value);
        match &self.target {
            JumpTarget::Break(env, _) | JumpTarget::Return(env) => tracer.visit(env),
            JumpTarget::Catch(tag) => tracer.visit(tag),
            JumpTarget::Kill | JumpTarget::Deferred(_) => {}
        }
    }
}

macro_rules! constructors {
    ($($name:ident => $class:literal,)*) => {$(
        #[doc = concat!("A `", $class, "`.")]
        #[cold]
        pub fn $name(message: impl Into<String>) -> Self {
            Self::new(sym!($class), message)
        }
    )*};
}

impl Error {
    const DESCRIBED: u64 = 1;

    /// An exception of the core class with this full path.
    #[cold]
    pub fn new(class: Symbol, message: impl Into<String>) -> Self {
        Self::described(class, Message::Text(message.into()))
    }

    constructors! {
        argument => "ArgumentError",
        type_error => "TypeError",
        range => "RangeError",
        index => "IndexError",
        runtime => "RuntimeError",
        not_implemented => "NotImplementedError",
        io => "IOError",
        thread => "ThreadError",
        fiber => "FiberError",
        incompatible_encodings => "Encoding::CompatibilityError",
    }

    #[cold]
    pub fn no_memory() -> Self {
        Self::new(sym!("NoMemoryError"), crate::heap::NO_MEMORY)
    }

    #[cold]
    pub fn zero_division() -> Self {
        Self::new(sym!("ZeroDivisionError"), "divided by 0")
    }

    #[cold]
    pub fn local_jump(message: &str, reason: Symbol, value: Value) -> Self {
        Self::new(sym!("LocalJumpError"), message).with(sym!("reason"), reason).with(sym!("exit_value"), value)
    }

    #[cold]
    pub fn no_block() -> Self {
        Self::local_jump("no block given (yield)", sym!("noreason"), Value::NIL)
    }

    #[cold]
    pub fn name(message: impl Into<String>, name: impl Into<Value>, receiver: impl Into<Value>) -> Self {
        Self::new(sym!("NameError"), message).with(sym!("name"), name).with(sym!("receiver"), receiver)
    }

    #[cold]
    pub fn frozen(object: impl Into<Value>) -> Self {
        let object = object.into();
        Self::described(sym!("FrozenError"), Message::Frozen(object)).with(sym!("receiver"), object)
    }

    /// The `Errno` class for this number, made by `SystemCallError.new`. A context that starts with `@ ` names a
    /// function, as in `@ rb_sysopen - path`.
    #[cold]
    pub fn errno(number: i32, context: impl Into<String>) -> Self {
        Self::described(sym!("SystemCallError"), Message::Errno(number, context.into()))
    }

    /// `most` is `None` where there is no limit.
    #[cold]
    pub fn arity(given: usize, least: usize, most: Option<usize>) -> Self {
        Self::argument(format!("wrong number of arguments (given {given}, expected {})", arity_text(least, most)))
    }

    /// Sets a hidden instance variable of the exception to come.
    #[must_use]
    pub fn with(mut self, name: Symbol, value: impl Into<Value>) -> Self {
        if let Some(description) = self.description() {
            description.details.push((name, value.into()));
        }
        self
    }

    fn described(class: Symbol, message: Message) -> Self {
        let description = Box::into_raw(Box::new(Description { class, message, details: Vec::new() }));
        Self(NonZeroU64::MIN | description as u64)
    }

    /// Unwinds with an exception object or a [`Jump`] as it is. `Vm::raise` is what `raise` does.
    pub fn unwinding(cell: crate::heap::Cell) -> Self {
        Self(NonZeroU64::new(cell.address() as u64).expect("no cell is at address 0"))
    }

    /// The exception object or the jump, once there is one.
    #[inline]
    pub fn as_value(&self) -> Option<Value> {
        // SAFETY: without the tag, the word came from a cell.
        (self.0.get() & Self::DESCRIBED == 0).then(|| unsafe { Value::from_bits(self.0.get()) })
    }

    pub fn as_jump(&self) -> Option<Gc<Jump>> {
        self.as_value()?.cast()
    }

    pub(super) fn description(&mut self) -> Option<&mut Description> {
        // SAFETY: with the tag, the word came from a box that this error owns.
        self.as_value().is_none().then(|| unsafe { &mut *((self.0.get() & !Self::DESCRIBED) as *mut Description) })
    }
}

pub(super) fn arity_text(least: usize, most: Option<usize>) -> String {
    match most {
        Some(most) if most == least => least.to_string(),
        Some(most) => format!("{least}..{most}"),
        None => format!("{least}+"),
    }
}

impl Drop for Error {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn free(description: *mut Description) {
            // SAFETY: the error that owned the box is being dropped.
            drop(unsafe { Box::from_raw(description) });
        }
        if let Some(description) = self.description() {
            free(description);
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        error.raw_os_error().map_or_else(|| Self::io(error.to_string()), |number| Self::errno(number, ""))
    }
}
