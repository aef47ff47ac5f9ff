//! Frames, and walking the chain of them.
//!
//! Each interpreted frame, each call of a built-in and each compiled unit that is making a call has a [`Link`] on the
//! native stack. A compiled link says which inlined frames stand at that call, and nothing about their values.

use super::builtin::Builtin;
use super::{Code, Cref, Env, Proc, Result, Slot, Vm};
use crate::heap::{Gc, Tracer, Value};
use crate::iseq::{Label, Level};
use crate::object::{Heap, SourceLocation};
use std::mem::offset_of;

#[repr(C)]
pub struct Link {
    pub(crate) parent: *const Link,
    /// 0 for a [`Frame`], or else a tagged address.
    what: usize,
}

const _: () = assert!(offset_of!(Link, parent) == rutile_jit::abi::link::PARENT);
const _: () = assert!(offset_of!(Link, what) == rutile_jit::abi::link::SITE);

/// One place where compiled code calls out.
pub struct CompiledSite {
    /// What keeps this description, and the machine code, alive.
    pub owner: Value,
    /// Innermost first.
    pub frames: Box<[(Gc<Code>, Label)]>,
    pub native: Option<&'static Builtin>,
}

impl Link {
    const TAG_MASK: usize = 3;
    const NATIVE: usize = 1;
    const COMPILED: usize = 2;
    const ENTERING: usize = 3;

    #[inline(always)]
    pub(crate) fn native(parent: *const Link, builtin: &'static Builtin) -> Self {
        Self { parent, what: std::ptr::from_ref(builtin) as usize | Self::NATIVE }
    }

    /// For an error in binding the arguments of `code`.
    pub(crate) fn entering(parent: *const Link, code: Gc<Code>) -> Self {
        Self { parent, what: code.cell().address() | Self::ENTERING }
    }

    /// What compiled code stores in its link.
    pub(crate) fn site_word(site: &CompiledSite) -> u64 {
        (std::ptr::from_ref(site) as usize | Self::COMPILED) as u64
    }

    fn site(&self) -> Option<&CompiledSite> {
        // SAFETY: the tag says what the address is, and the collector keeps a linked site's owner alive.
        (self.what & Self::TAG_MASK == Self::COMPILED).then(|| unsafe { &*((self.what & !Self::TAG_MASK) as *const _) })
    }

    /// # Safety
    /// `link` must be null or the innermost link of a fiber that is running or suspended.
    pub(crate) unsafe fn trace_chain(mut link: *const Link, tracer: &mut Tracer) {
        // SAFETY: each link outlives those that point at it.
        while let Some(current) = unsafe { link.as_ref() } {
            tracer.visit(&current.site().map(|site| site.owner));
            link = current.parent;
        }
    }
}

#[repr(C)]
pub struct Frame {
    pub(crate) link: Link,
    pub code: Gc<Code>,
    /// The instruction that is running. It is stored before anything that may look.
    pub(crate) pc: *const Slot,
    pub this: Value,
    /// The block that this very frame was given.
    pub(crate) block: Option<Proc>,
    /// The Proc that a block's frame runs.
    pub closure: Option<Proc>,
    pub(crate) outer: Option<Env>,
    pub(crate) env: Option<Env>,
    /// Laid out as in an environment, with a header two words before it, so that one write barrier serves both.
    pub(crate) locals: *mut Value,
    /// The bottom of the operand stack.
    pub(crate) stack: *mut Value,
}

impl Frame {
    #[inline(always)]
    pub(crate) fn new(parent: *const Link, code: Gc<Code>, receiver: Value, block: Option<Proc>) -> Self {
        let (this, closure) = match code.role {
            super::Role::Home => (receiver, None),
            super::Role::ClosureMethod(closure) => (receiver, Some(closure)),
            _ => {
                // SAFETY: code in any other role is called on its Proc.
                let closure = unsafe { Proc::from_value_unchecked(receiver) };
                (closure.this(), Some(closure))
            }
        };
        Self {
            link: Link { parent, what: 0 },
            pc: code.slots.as_ptr(),
            outer: closure.and_then(Proc::env),
            env: None,
            locals: std::ptr::null_mut(),
            stack: std::ptr::null_mut(),
            code,
            this,
            block,
            closure,
        }
    }

    pub fn label(&self) -> Label {
        self.code.label_of(self.pc)
    }

    /// What the first word of its environment holds.
    #[inline(always)]
    pub(crate) fn env_link(&self) -> Value {
        self.outer.map_or(self.block.into(), Env::value)
    }

    /// Moves its locals into an environment if they are not in one.
    pub fn ensure_env(&mut self, heap: &Heap) -> Env {
        self.env.unwrap_or_else(|| {
            let env = Env::new(heap, self.env_link(), Env::FIRST_LOCAL + self.code.local_count);
            // SAFETY: both have room for the code's locals.
            unsafe { env.locals().copy_from_nonoverlapping(self.locals, self.code.local_count) };
            (self.env, self.locals) = (Some(env), env.locals());
            env
        })
    }

    pub(crate) fn env_at(&self, level: Level) -> Option<Env> {
        match level.0.checked_sub(1) {
            Some(further) => self.outer?.outer(Level(further)),
            None => self.env,
        }
    }

    /// The block that `yield` calls.
    #[inline(always)]
    pub fn home_block(&self) -> Option<Proc> {
        match self.outer {
            // SAFETY: the home is that many scopes out.
            Some(outer) => unsafe { outer.outer_unchecked(self.code.home_level.index() - 1) }.link().cast(),
            None => self.block,
        }
    }

    #[inline(always)]
    pub(crate) fn definee(&self) -> Value {
        self.closure.map_or(Value::NIL, Proc::definee)
    }

    #[inline(always)]
    pub(crate) fn close_over(&self, heap: &Heap, block: Gc<Code>) -> Proc {
        Proc::new(heap, block, self.env, self.this, self.definee())
    }

    /// The scope that `def` defines in, which differs from the code's own in `class_eval` and `instance_eval`.
    pub fn definition_cref(&self, heap: &Heap) -> Result<Gc<Cref>> {
        Ok(match self.definee() {
            Value::TRUE => Cref::for_eval(heap, heap.singleton_class(self.this)?, self.code.cref),
            definee => definee.cast().unwrap_or(self.code.cref),
        })
    }
}

/// One frame as a backtrace has it.
#[derive(Clone, Copy)]
pub enum Activation {
    Interpreted(*mut Frame),
    /// With the link of its unit.
    Compiled(Gc<Code>, Label, *const Link),
    Native(&'static Builtin),
    Entering(Gc<Code>),
}

impl Activation {
    pub fn position(self) -> Option<(Gc<Code>, Label)> {
        match self {
            // SAFETY: an activation is used only while its frame is on the chain.
            Self::Interpreted(frame) => Some(unsafe { ((*frame).code, (*frame).label()) }),
            Self::Compiled(code, pc, _) => Some((code, pc)),
            Self::Entering(code) => Some((code, Label(u32::MAX))),
            Self::Native(_) => None,
        }
    }

    /// # Safety
    /// `link` must be null or the innermost link of a fiber that stays where it is while the result is used.
    pub unsafe fn walk(mut link: *const Link) -> impl Iterator<Item = Self> {
        let mut next_inlined = 0;
        std::iter::from_fn(move || {
            // SAFETY: each link outlives those that point at it, and its tag says what it holds.
            unsafe {
                let (current, address) = (link, link.as_ref()?.what & !Link::TAG_MASK);
                if let Some(site) = (*current).site() {
                    next_inlined += 1;
                    match (next_inlined - 1_usize).checked_sub(usize::from(site.native.is_some())) {
                        None => return site.native.map(Self::Native),
                        Some(index) => {
                            if index + 1 == site.frames.len() {
                                (link, next_inlined) = ((*current).parent, 0);
                            }
                            return Some(Self::Compiled(site.frames[index].0, site.frames[index].1, current));
                        }
                    }
                }
                link = (*current).parent;
                Some(match (*current).what & Link::TAG_MASK {
                    Link::NATIVE => Self::Native(&*(address as *const Builtin)),
                    Link::ENTERING => Self::Entering(Gc::from_cell(crate::heap::Cell::from_address(address))),
                    _ => Self::Interpreted(current.cast_mut().cast()),
                })
            }
        })
    }
}

impl Vm {
    /// Innermost first.
    pub fn activations(&self) -> impl Iterator<Item = Activation> {
        // SAFETY: these frames are our callers.
        unsafe { Activation::walk(self.link) }
    }

    /// The nearest frame outside the core library.
    #[inline]
    pub(crate) fn user_activation(&self) -> Option<Activation> {
        self.activations().find(|activation| activation.position().is_some_and(|(code, _)| !code.is_core))
    }

    pub fn caller_code(&self) -> Option<Gc<Code>> {
        Some(self.user_activation()?.position()?.0)
    }

    pub fn caller_location(&self) -> Option<SourceLocation> {
        let (code, pc) = self.user_activation()?.position()?;
        Some(SourceLocation { path: code.script.path, line: code.line_at(pc) })
    }

    /// The nearest frame outside the core library, for a built-in that declares `frame`. `None` if it is compiled,
    /// which it can be only when the built-in was reached through another.
    pub fn caller_frame<'a>(&self) -> Option<&'a mut Frame> {
        match self.user_activation()? {
            // SAFETY: the frame is our caller, so it outlasts the built-in, and it is not running meanwhile.
            Activation::Interpreted(frame) => Some(unsafe { &mut *frame }),
            _ => None,
        }
    }

    /// Whether the running built-in was called straight from compiled code that has kept all its locals for the call.
    pub(crate) fn is_called_from_reflecting_unit(&self) -> bool {
        let Some(Activation::Compiled(code, pc, _)) = self.activations().nth(1) else { return false };
        let name = code.iseq.insns[pc.index()].call().map(|call| code.iseq.call(call).name);
        !code.is_core && name.is_some_and(|name| self.reflecting_names.borrow().contains(&name))
    }

    /// The scope that the caller's `def` would define in.
    pub fn caller_cref(&self) -> Option<Gc<Cref>> {
        match self.caller_frame() {
            Some(frame) => frame.definition_cref(self).ok(),
            None => self.caller_code().map(|code| code.cref),
        }
    }
}
