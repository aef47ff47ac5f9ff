//! Calling methods and Procs from Rust.

use super::builtin::{ArgumentCount, Builtin};
use super::code::Blueprint;
use super::{Code, Cref, Definee, Error, Given, Jump, JumpTarget, Link, LoadedScript, Proc, Result, Role, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::CallFlags;
use crate::object::{Body, Class, Method, Symbol, Visibility};
use crate::sym;

/// Everything that a call passes.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub values: &'a [Value],
    /// The last value is a Hash of keywords.
    pub keywords: bool,
    pub block: Option<Proc>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub fn new(values: &'a [Value]) -> Self {
        Self { values, keywords: false, block: None }
    }

    #[must_use]
    #[inline(always)]
    pub fn with_block(self, block: Option<Proc>) -> Self {
        Self { block, ..self }
    }
}

/// Why a call went to `method_missing`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Missing {
    Undefined,
    Variable,
    Private,
    Protected,
    Super,
}

impl Vm {
    /// Calls a method of any visibility.
    #[inline]
    pub fn call(&mut self, receiver: impl Into<Value>, name: Symbol, arguments: &[Value]) -> Result<Value> {
        self.send(receiver.into(), name, Args::new(arguments), false)
    }

    #[inline]
    pub fn call_with(&mut self, receiver: impl Into<Value>, name: Symbol, args: Args) -> Result<Value> {
        self.send(receiver.into(), name, args, false)
    }

    #[inline]
    pub fn call_public(&mut self, receiver: impl Into<Value>, name: Symbol, args: Args) -> Result<Value> {
        self.send(receiver.into(), name, args, true)
    }

    fn send(&mut self, receiver: Value, name: Symbol, args: Args, is_public: bool) -> Result<Value> {
        let missing = match self.find_method(receiver.class_id(), name) {
            Some(method) if !is_public || method.visibility == Visibility::Public => {
                return self.call_method(method, receiver, args);
            }
            Some(method) if method.visibility == Visibility::Private => Missing::Private,
            Some(_) => Missing::Protected,
            None => Missing::Undefined,
        };
        self.call_method_missing(receiver, name, missing, args.into())
    }

    /// The receiver must be an instance of the method's owner, unless that is a module.
    #[inline]
    pub fn call_method(&mut self, method: Gc<Method>, receiver: impl Into<Value>, args: Args) -> Result<Value> {
        self.call_method_given(method, receiver.into(), args.into())
    }

    pub(super) fn call_method_given(&mut self, method: Gc<Method>, receiver: Value, given: Given) -> Result<Value> {
        match self.body(method)? {
            Body::Code(code) => self.invoke(code, receiver, given),
            body => self.with_args(&[], given, |vm, args| match (body, args.values) {
                (Body::Native(builtin), _) => vm.check_stack().and_then(|()| vm.call_builtin(builtin, receiver, args)),
                (Body::Reader(name), []) => Ok(vm.ivar(receiver, name).unwrap_or_default()),
                (Body::Writer(name), &[value]) => {
                    vm.check_frozen(receiver).map(|()| vm.set_ivar(receiver, name, value)).and(Ok(value))
                }
                (Body::Reader(_), values) => Err(Error::arity(values.len(), 0, Some(0))),
                (Body::Writer(_), values) => Err(Error::arity(values.len(), 1, Some(1))),
                _ => vm.call_method_missing(receiver, method.name, Missing::Super, args.into()),
            }),
        }
    }

    #[inline(always)]
    pub(crate) fn call_builtin(&mut self, builtin: &'static Builtin, receiver: Value, args: Args) -> Result<Value> {
        let count = ArgumentCount::new(args.values.len(), args.keywords);
        let link = Link::native(self.link, builtin);
        // SAFETY: the count is that of the slice.
        let result =
            self.linked(&link, |vm| unsafe { (builtin.entry)(vm, receiver, args.block, count, args.values.as_ptr()) });
        self.take_over(result)
    }

    #[inline(always)]
    pub(crate) fn linked<R>(&mut self, link: &Link, body: impl FnOnce(&mut Self) -> R) -> R {
        self.link = link;
        let result = body(self);
        self.link = link.parent;
        result
    }

    /// Turns a result into the convention of built-ins and compiled code.
    #[inline(always)]
    pub fn hand_over(&mut self, result: Result<Value>) -> Option<Value> {
        #[cold]
        #[inline(never)]
        fn leave_pending(vm: &mut Vm, error: Error) {
            vm.pending = vm.materialize(error).as_value();
        }
        result.map_err(|error| leave_pending(self, error)).ok()
    }

    /// The reverse of [`Vm::hand_over`].
    #[inline(always)]
    pub(crate) fn take_over(&mut self, result: Option<Value>) -> Result<Value> {
        #[cold]
        #[inline(never)]
        fn take_pending(vm: &mut Vm) -> Error {
            Error::unwinding(vm.pending.take().and_then(Value::cell).expect("the sentinel comes with an error"))
        }
        result.ok_or_else(|| take_pending(self))
    }

    pub(super) fn call_method_missing(
        &mut self,
        receiver: Value,
        name: Symbol,
        missing: Missing,
        given: Given,
    ) -> Result<Value> {
        self.missing = missing;
        let handler = self.find_method(receiver.class_id(), sym!("method_missing"));
        self.with_args(&[name.value()], given, |vm, args| match handler {
            Some(handler) if !handler.is_builtin && name != sym!("method_missing") => {
                vm.call_method(handler, receiver, args)
            }
            _ => Err(vm.no_method_error(receiver, name, &args.values[1..])),
        })
    }

    /// Asks compiled code to leave, so that the interpreter can make this call with a frame of its own.
    #[cold]
    pub(crate) fn defer(&mut self, builtin: &'static Builtin, receiver: Value, given: Given) -> Error {
        let packed =
            self.with_args(&[receiver, given.block.into(), (!given.keywords.is_none()).into()], given, |vm, args| {
                Ok(vm.array(args.values).value())
            });
        packed.map_or_else(|error| error, |value| self.jump(JumpTarget::Deferred(builtin), value))
    }

    pub(crate) fn call_deferred(&mut self, builtin: &'static Builtin, jump: Gc<Jump>) -> Result<Value> {
        let packed: crate::object::Array = self.convert(jump.value)?;
        let packed = crate::object::ValueVec::from_slice(self, packed.as_slice(self));
        self.call_builtin(
            builtin,
            packed[0],
            Args { values: &packed[3..], keywords: packed[2].is_truthy(), block: packed[1].cast() },
        )
    }

    /// What `super` in `code` calls on an instance of `class`.
    pub(crate) fn super_method(
        &mut self,
        code: Gc<Code>,
        class: Class,
        flags: CallFlags,
    ) -> Result<Option<Gc<Method>>> {
        let method = code.method.ok_or_else(|| Error::runtime("super called outside of method"))?;
        if flags.contains(CallFlags::IMPLICIT_SUPER)
            && code.scopes().any(|code| matches!(code.role, Role::ClosureMethod(_)))
        {
            return Err(Error::runtime(
                "implicit argument passing of super from method defined by define_method() is not supported. \
                 Specify all arguments explicitly.",
            ));
        }
        let refined = code.refined_super_method(self, class, method.owner, method.name);
        if refined.is_some() || self.refined_class(method.owner).is_some() {
            return Ok(refined);
        }
        if class.inherits_from(method.owner) {
            return Ok(self.find_super_method(class, method.owner, method.occurrence.into(), method.name));
        }
        if method.owner.is_module() {
            // A module's method that was bound to a stranger.
            return Ok(self.find_method(class, method.name));
        }
        let (actual, expected) = (class.real().describe(self), method.owner.describe(self));
        Err(Error::type_error(format!(
            "self has wrong type to call super in this context: {actual} (expected {expected})"
        )))
    }

    /// `respond_to?`, as the object itself answers it.
    pub fn responds_to(&mut self, receiver: impl Into<Value>, name: Symbol, include_private: bool) -> Result<bool> {
        let receiver = receiver.into();
        match self.ask_respond_to(receiver, name, include_private)? {
            Some(answer) => Ok(answer),
            None => self.responds_by_default(receiver, name, include_private),
        }
    }

    /// `Kernel#respond_to?`
    pub fn responds_by_default(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<bool> {
        let method = self.find_method(receiver.class_id(), name);
        if let Some(method) = method.filter(|method| include_private || method.visibility == Visibility::Public) {
            return Ok(!method.is_unavailable);
        }
        Ok(self.ask_respond_to_missing(receiver, name, include_private)?.unwrap_or(false))
    }

    fn users_own(&self, receiver: Value, name: Symbol) -> Option<Gc<Method>> {
        self.find_method(receiver.class_id(), name).filter(|method| !method.is_builtin)
    }

    fn ask_respond_to(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<Option<bool>> {
        let Some(method) = self.users_own(receiver, sym!("respond_to?")) else { return Ok(None) };
        let takes_one = matches!(method.body.get(), Body::Code(code) if code.exact_arity == 1);
        let arguments = &[name.value(), Value::TRUE][..if include_private && !takes_one { 2 } else { 1 }];
        Ok(Some(self.call_method(method, receiver, Args::new(arguments))?.is_truthy()))
    }

    fn ask_respond_to_missing(&mut self, receiver: Value, name: Symbol, include_private: bool) -> Result<Option<bool>> {
        let Some(method) = self.users_own(receiver, sym!("respond_to_missing?")) else { return Ok(None) };
        Ok(Some(self.call_method(method, receiver, Args::new(&[name.value(), include_private.into()]))?.is_truthy()))
    }

    /// Calls a method if the receiver responds to it, as conversions do.
    pub fn try_call(&mut self, receiver: impl Into<Value>, name: Symbol, arguments: &[Value]) -> Result<Option<Value>> {
        let receiver = receiver.into();
        let responds = self.ask_respond_to(receiver, name, true)?;
        if responds == Some(false) {
            return Ok(None);
        }
        if let Some(method) = self.find_method(receiver.class_id(), name) {
            return self.call_method(method, receiver, Args::new(arguments)).map(Some);
        }
        let responds_missing = self.ask_respond_to_missing(receiver, name, true)?;
        if responds_missing == Some(false) || self.users_own(receiver, sym!("method_missing")).is_none() {
            return Ok(None);
        }
        match self.call(receiver, name, arguments) {
            Err(mut error) => {
                let is_refusal =
                    responds.or(responds_missing).is_none() && self.is_error(&mut error, sym!("NoMethodError"));
                if is_refusal { Ok(None) } else { Err(error) }
            }
            result => result.map(Some),
        }
    }

    /// `yield`
    #[inline]
    pub fn call_block(&mut self, block: Proc, arguments: &[Value]) -> Result<Value> {
        self.invoke_positional(block.code(), block.value(), arguments, None)
    }

    #[inline]
    pub fn call_proc(&mut self, closure: Proc, args: Args) -> Result<Value> {
        self.call_closure(closure, args.into())
    }

    pub fn call_proc_as(
        &mut self,
        closure: Proc,
        this: impl Into<Value>,
        definee: Definee,
        args: Args,
    ) -> Result<Value> {
        self.call_proc(closure.with_self(self, this.into(), definee), args)
    }

    #[inline]
    pub(super) fn call_closure(&mut self, closure: Proc, given: Given) -> Result<Value> {
        match closure.code().role {
            Role::SymbolProc(name) if given.block.is_some() => {
                self.call_symbol_proc(closure.code(), name, closure.value(), given)
            }
            _ => self.invoke(closure.code(), closure.value(), given),
        }
    }

    /// `Symbol#to_proc`
    pub fn symbol_proc(&mut self, name: Symbol) -> Proc {
        self.symbol_procs.get_mut().get(&name).copied().unwrap_or_else(|| {
            let closure = self.new_symbol_proc(name);
            self.symbol_procs.get_mut().insert(name, closure);
            closure
        })
    }

    pub(super) fn new_symbol_proc(&mut self, name: Symbol) -> Proc {
        let code = self.symbol_code(name, 0);
        Proc::new(self, code, None, Value::NIL, Value::NIL)
    }

    fn symbol_code(&mut self, name: Symbol, argc: u16) -> Gc<Code> {
        let script = LoadedScript::new(self, crate::iseq::Script::forwarding_to(name, argc), vec![name]);
        let cref = Cref::top(self);
        Blueprint { role: Role::SymbolProc(name), ..Blueprint::home(self, script.script.root.clone(), script, cref) }
            .build(self)
    }

    /// The code of a symbol's Proc for a receiver and one argument.
    pub(crate) fn binary_symbol_code(&mut self, unary: Gc<Code>, name: Symbol) -> Gc<Code> {
        unary.twin.get().unwrap_or_else(|| {
            let binary =
                Blueprint { refinements: unary.refinements.get(), ..self.symbol_code(name, 1).blueprint() }.build(self);
            unary.twin.set(Some(binary));
            unary.write_barrier(self);
            binary
        })
    }

    pub(super) fn call_symbol_proc(
        &mut self,
        code: Gc<Code>,
        name: Symbol,
        closure: Value,
        given: Given,
    ) -> Result<Value> {
        if given.positional.len() == 2 && given.keywords.is_none() && given.block.is_none() {
            let binary = self.binary_symbol_code(code, name);
            return self.invoke(binary, closure, given);
        }
        self.with_args(&[], given, |vm, args| match args.values {
            [] => Err(Error::argument("no receiver given")),
            [receiver, values @ ..] => {
                vm.call_public(*receiver, name, Args { values, keywords: args.keywords && !values.is_empty(), ..args })
            }
        })
    }
}
