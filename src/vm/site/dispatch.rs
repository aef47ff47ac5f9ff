//! Making a call through a site, from either tier.

use super::{BlockArguments, Route, Site, Target};
use crate::heap::{Gc, Value};
use crate::iseq::CallFlags;
use crate::object::{Body, Method, Visibility};
use crate::sym;
use crate::vm::profile::count;
use crate::vm::{Error, Given, IvarCache, Missing, Proc, Result, Seen, Vm};

impl Site {
    /// Makes the call. `operands` are those after the receiver, without a block argument.
    #[inline]
    pub fn call(
        &self,
        vm: &mut Vm,
        caller: Caller,
        receiver: Value,
        operands: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        if self.is_full.get()
            && let Some(method) = self.unrestricted_method(vm, receiver)
        {
            return match method.body.get() {
                Body::Code(code) if self.is_positional => vm.invoke_positional(code, receiver, operands, block),
                _ => vm.with_given(self, operands, block, |vm, given| vm.call_method_given(method, receiver, given)),
            };
        }
        match self.positional_target(vm, receiver) {
            Some(target) => target.call_positional(vm, || self, caller, receiver, operands, block),
            None => self.call_generally(vm, caller, receiver, operands, block),
        }
    }

    #[inline(never)]
    fn call_generally(
        &self,
        vm: &mut Vm,
        caller: Caller,
        receiver: Value,
        operands: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        vm.with_given(self, operands, block, |vm, given| self.dispatch(vm, caller, receiver, given))
    }

    /// The usual case of a site that has met too many classes to search them: a method that asks nothing of its caller.
    #[inline]
    fn unrestricted_method(&self, vm: &Vm, receiver: Value) -> Option<Gc<Method>> {
        let method = vm.find_method(receiver.class_id(), self.info.name)?;
        let is_allowed = method.visibility == Visibility::Public || self.info.flags.contains(CallFlags::FUNCTION);
        let uses_frame = matches!(method.body.get(), Body::Native(builtin) if builtin.uses_frame);
        (is_allowed && !uses_frame && !self.is_super && self.code.refinements.get().is_none()).then_some(method)
    }

    /// A target that is up to date, and that [`Target::call_positional`] may be used with.
    #[inline(always)]
    pub(in crate::vm) fn positional_target(&self, vm: &Vm, receiver: Value) -> Option<&Target> {
        let key = u64::from(receiver.class_id().0) | vm.method_epoch.get();
        let target = self.targets().find(|target| target.key.get() == key)?;
        (self.is_positional && !target.is_protected.get() && target.hits.get() > 0).then_some(target)
    }

    fn dispatch(&self, vm: &mut Vm, caller: Caller, receiver: Value, given: Given) -> Result<Value> {
        let passing;
        // Searching a full site takes longer than asking the class.
        let kept = if self.is_full.get() { None } else { self.target(vm, receiver.class_id())? };
        let target = match kept {
            Some(target) => target,
            None => {
                passing = Target::new(vm.dispatch_class(receiver));
                self.resolve(vm, &passing, false)?;
                &passing
            }
        };
        count(&target.hits);
        target.class.instance_kind.set(receiver.kind());
        if target.is_protected.get()
            && (caller.this == Value::UNDEFINED
                || !target.method.get().is_some_and(|method| vm.is_a(caller.this, method.owner)))
        {
            return vm.call_method_missing(receiver, self.info.name, Missing::Protected, given);
        }
        match (target.route.get(), given.positional, given.keywords.is_none()) {
            (Route::Exact(code) | Route::Code(code), ..) => vm.invoke(code, receiver, given),
            (Route::Shared(code), ..) => {
                let code = self.split_when_due(vm, target, code, receiver, given.positional);
                vm.invoke(code, receiver, given)
            }
            (Route::Native(builtin), ..) if builtin.uses_frame && caller.is_compiled => {
                Err(vm.defer(builtin, receiver, given))
            }
            (Route::Native(builtin), arguments, _) => {
                let result = vm.with_args(&[], given, |vm, args| vm.call_builtin(builtin, receiver, args))?;
                target.note(Seen::call(receiver, arguments.first().copied().unwrap_or_default(), result));
                Ok(result)
            }
            (Route::Reader(name), [], true) => Ok(IvarCache::get(&target.ivar, &target.seen, vm, receiver, name)),
            (Route::Writer(name), &[value], true) => {
                IvarCache::set(&target.ivar, &target.seen, vm, receiver, name, value).map(|()| value)
            }
            (Route::Send { is_public }, [name, positional @ ..], _)
                if let Some(symbol) =
                    name.cast().or_else(|| Some(name.cast::<crate::object::Str>()?.to_symbol(vm)))
                    && let Some(site) = self.named(symbol, is_public) =>
            {
                target.note(Seen::call(receiver, *name, Value::NIL));
                // `public_send` calls no protected method, whoever the caller is.
                site.dispatch(vm, Caller { this: Value::UNDEFINED, ..caller }, receiver, Given { positional, ..given })
            }
            (Route::ProcCall, ..) if let Some(closure) = receiver.cast::<Proc>() => {
                self.note_block(vm, closure.code());
                vm.call_closure(closure, given)
            }
            (route @ (Route::InstanceExec | Route::InstanceEval), positional, _) if let Some(block) = given.block => {
                let positional =
                    if matches!(route, Route::InstanceEval) { std::slice::from_ref(&receiver) } else { positional };
                self.note_block(vm, block.code());
                vm.call_closure(
                    block.with_self(vm, receiver, crate::vm::Definee::Singleton),
                    Given { block: None, positional, ..given },
                )
            }
            (Route::BlockGiven | Route::InstanceEval, ..)
                if caller.is_compiled
                    && let Some(Body::Native(builtin)) = target.body() =>
            {
                Err(vm.defer(builtin, receiver, given))
            }
            (Route::Missing(missing, _), ..) => {
                let name = self.code.method.filter(|_| self.is_super).map_or(self.info.name, |method| method.name);
                vm.call_method_missing(receiver, name, missing, given)
            }
            _ => match target.method.get() {
                Some(method) => vm.call_method_given(method, receiver, given),
                None => Err(Error::runtime("call of a method that is not there")),
            },
        }
    }

    /// The block that `&value` stands for.
    #[inline]
    pub fn block_argument(&self, vm: &mut Vm, value: Value) -> Result<Option<Proc>> {
        let is_cached =
            |closure: &Proc| matches!(closure.code().role, crate::vm::Role::SymbolProc(name) if name.value() == value);
        let (kind, block) = if value.is_nil() {
            (BlockArguments::NIL, None)
        } else if let Some(closure) = value.cast() {
            (BlockArguments::PROC, Some(closure))
        } else if let Some(name) =
            value.cast().filter(|_| !vm.is_redefined(crate::heap::ClassId::SYMBOL, sym!("to_proc")))
            && self.symbol_proc().is_none_or(|closure| is_cached(&closure))
        {
            if self.symbol_proc().is_none() {
                let closure = vm.new_symbol_proc(name);
                self.extras()
                    .symbol_proc
                    .set(Some(self.code.refinements.get().map_or(closure, |active| closure.refined(vm, active))));
                self.code.write_barrier(vm);
            }
            (BlockArguments::SYMBOL, self.symbol_proc())
        } else {
            let value = vm.refined_to_proc(self.code, value)?;
            (BlockArguments::OTHER, Some(vm.to_proc(value)?))
        };
        self.block_arguments.set(self.block_arguments.get() | kind);
        Ok(block)
    }

    /// `yield`
    #[inline(always)]
    pub fn call_block(&self, vm: &mut Vm, block: Option<Proc>, operands: &[Value]) -> Result<Value> {
        let block = block.ok_or_else(Error::no_block)?;
        self.note_block(vm, block.code());
        if self.is_positional {
            return vm.invoke_positional(block.code(), block.value(), operands, None);
        }
        self.call_block_generally(vm, block, operands)
    }

    #[inline(never)]
    fn call_block_generally(&self, vm: &mut Vm, block: Proc, operands: &[Value]) -> Result<Value> {
        vm.with_given(self, operands, None, |vm, given| vm.invoke(block.code(), block.value(), given))
    }
}

/// What a call needs to know of the frame that makes it.
#[derive(Clone, Copy)]
pub struct Caller {
    pub this: Value,
    pub is_compiled: bool,
}

impl Target {
    /// The quick routes, for a site whose arguments are all plain.
    #[inline(always)]
    pub(in crate::vm) fn call_positional<'a>(
        &self,
        vm: &mut Vm,
        site: impl Fn() -> &'a Site,
        caller: Caller,
        receiver: Value,
        arguments: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        // By reference, so that each arm loads just what it needs.
        // SAFETY: an arm copies that before it does anything that could change the route.
        match *unsafe { &*self.route.as_ptr() } {
            Route::Exact(code) => {
                count(&self.hits);
                // SAFETY: the route says that the arguments are the parameters.
                unsafe { vm.enter(code, receiver, block, arguments.as_ptr(), 0) }
            }
            Route::Reader(name) if arguments.is_empty() => {
                count(&self.hits);
                Ok(IvarCache::get(&self.ivar, &self.seen, vm, receiver, name))
            }
            Route::Native(builtin) if !(caller.is_compiled && builtin.uses_frame) => {
                count(&self.hits);
                let result = vm.call_builtin(builtin, receiver, crate::vm::Args::new(arguments).with_block(block))?;
                self.note(Seen::call(receiver, arguments.first().copied().unwrap_or_default(), result));
                Ok(result)
            }
            _ => self.call_less_quickly(vm, site(), caller, receiver, arguments, block),
        }
    }

    #[inline(never)]
    fn call_less_quickly(
        &self,
        vm: &mut Vm,
        site: &Site,
        caller: Caller,
        receiver: Value,
        arguments: &[Value],
        block: Option<Proc>,
    ) -> Result<Value> {
        match (self.route.get(), receiver.cast::<Proc>()) {
            (Route::Code(code), _) => {
                count(&self.hits);
                vm.invoke_positional(code, receiver, arguments, block)
            }
            (Route::ProcCall, Some(closure)) if block.is_none() => {
                count(&self.hits);
                site.call_block(vm, Some(closure), arguments)
            }
            (Route::Send { is_public }, _)
                if let [name, rest @ ..] = arguments
                    && let Some(named) = name.cast().and_then(|name| site.named(name, is_public)) =>
            {
                count(&self.hits);
                self.note(Seen::operands(crate::vm::Types::empty(), crate::vm::Types::SYMBOL));
                named.call(vm, Caller { this: Value::UNDEFINED, ..caller }, receiver, rest, block)
            }
            _ => site.dispatch(
                vm,
                caller,
                receiver,
                Given { positional: arguments, keywords: crate::vm::GivenKeywords::None, block },
            ),
        }
    }

    #[inline]
    pub(in crate::vm) fn body(&self) -> Option<Body> {
        self.method.get().map(|method| method.body.get())
    }

    #[inline(always)]
    pub(in crate::vm) fn note(&self, seen: Seen) {
        self.seen.set(self.seen.get() | seen);
    }
}
