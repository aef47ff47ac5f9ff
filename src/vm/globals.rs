//! Global variables, and the two that belong to a frame: `$~` and `$_`.

use super::profile::Cached;
use super::{Activation, Code, Env, Error, Result, Slot, Vm};
use crate::heap::{Gc, Managed, Tracer, Value};
use crate::iseq::Local;
use crate::object::{Array, Assumption, Symbol};
use crate::sym;
use std::cell::Cell;

pub type Getter = fn(&mut Vm) -> Result<Value>;
pub type Setter = fn(&mut Vm, Value) -> Result<()>;

/// One variable, under all its aliases.
#[derive(Default)]
pub struct Global {
    pub(crate) value: Cell<Value>,
    is_set: Cell<bool>,
    /// A special variable without a setter is read-only.
    accessors: Cell<Option<(Getter, Option<Setter>)>>,
    /// What `trace_var` calls on each assignment.
    tracers: Cell<Option<Array>>,
}

impl Managed for Global {
    const NAME: &'static str = "global variable";
    const HAS_BARRIER: bool = true;

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.value);
        tracer.visit(&self.tracers);
    }
}

impl Gc<Global> {
    /// Whether reading and writing it is just a load and a store.
    pub(crate) fn is_plain(self) -> bool {
        self.is_set.get() && self.accessors.get().is_none() && self.tracers.get().is_none()
    }

    #[inline]
    pub(super) fn read(self, vm: &mut Vm) -> Result<Value> {
        self.accessors.get().map_or(Ok(self.value.get()), |(get, _)| get(vm))
    }

    /// The same, with the warning that a program gets for reading one that was never set.
    #[inline]
    pub(super) fn read_in_code(self, vm: &mut Vm, name: Symbol) -> Result<Value> {
        if !self.is_set.get() && vm.verbose.is_truthy() {
            vm.warn(format!("global variable '{}' not initialized", vm.symbols.text(name)))?;
        }
        self.read(vm)
    }

    pub(super) fn write(self, vm: &mut Vm, name: Symbol, value: Value) -> Result<()> {
        match self.accessors.get() {
            Some((_, Some(set))) => set(vm, value)?,
            Some((_, None)) => {
                return Err(Error::name(
                    format!("{} is a read-only variable", vm.symbols.text(name)),
                    name,
                    Value::NIL,
                ));
            }
            None => {
                self.value.set(value);
                self.is_set.set(true);
                vm.write_barrier_for(self.cell(), value);
            }
        }
        let Some(tracers) = self.tracers.get() else { return Ok(()) };
        vm.guard_recursion(sym!("trace_var"), self, Value::NIL, |vm, is_recursive| {
            let mut newest_first =
                (0..tracers.len()).rev().filter(|_| !is_recursive).filter_map(|index| tracers.get(index));
            newest_first.try_for_each(|tracer| match tracer.is::<crate::object::Str>() {
                true => vm.call(vm.main_object, sym!("eval"), &[tracer]).map(drop),
                false => vm.call(tracer, sym!("call"), &[value]).map(drop),
            })
        })
    }
}

/// Which of a scope's two variables.
#[derive(Clone, Copy)]
enum Special {
    Match,
    Line,
}

/// Where a scope keeps them.
enum Home {
    Env(Env, Local),
    /// The block that a fiber or thread starts with does not share those of the method around it.
    Fiber,
}

impl Vm {
    pub(crate) fn global_entry(&mut self, name: Symbol) -> Gc<Global> {
        *self.globals.entry(name).or_insert_with(|| Gc::hidden(&self.heap, Global::default()))
    }

    #[inline(always)]
    pub(super) fn cached_global(&mut self, code: Gc<Code>, slot: &Slot, name: Symbol) -> Gc<Global> {
        match slot.global().get() {
            Cached { epoch, value: Some(global) } if epoch == self.constant_epoch.get() => global,
            _ => {
                let global = self.global_entry(name);
                slot.global().set(Cached { epoch: self.constant_epoch.get(), value: Some(global) });
                code.write_barrier(self);
                global
            }
        }
    }

    pub fn global(&mut self, name: Symbol) -> Result<Value> {
        self.globals.get(&name).copied().map_or(Ok(Value::NIL), |global| global.read(self))
    }

    pub fn set_global(&mut self, name: Symbol, value: impl Into<Value>) -> Result<()> {
        self.global_entry(name).write(self, name, value.into())
    }

    pub fn define_special_global(&mut self, name: Symbol, getter: Getter, setter: Option<Setter>) {
        let global = self.global_entry(name);
        global.accessors.set(Some((getter, setter)));
        global.is_set.set(true);
        self.global_changed(global);
    }

    pub fn alias_global(&mut self, alias: Symbol, original: Symbol) {
        let global = self.global_entry(original);
        self.globals.insert(alias, global);
        self.constant_epoch.set(self.constant_epoch.get() + 1);
        self.assumptions.break_one(Assumption::PlainGlobal(alias));
    }

    /// What `trace_var` has registered, oldest first.
    pub fn global_tracers(&mut self, name: Symbol) -> Option<Array> {
        self.global_entry(name).tracers.get()
    }

    pub fn set_global_tracers(&mut self, name: Symbol, tracers: Option<Array>) {
        let global = self.global_entry(name);
        global.tracers.set(tracers);
        global.write_barrier(self);
        self.global_changed(global);
    }

    fn global_changed(&self, global: Gc<Global>) {
        if self.tier.is_some() {
            let names = self.globals.iter().filter(|&(_, &known)| known == global);
            names.for_each(|(&name, _)| _ = self.assumptions.break_one(Assumption::PlainGlobal(name)));
        }
    }

    pub fn global_names(&self) -> Vec<Symbol> {
        self.globals.keys().copied().collect()
    }

    pub(super) fn is_global_defined(&mut self, name: Symbol) -> Result<bool> {
        if [sym!("$&"), sym!("$`"), sym!("$'"), sym!("$+")].contains(&name) {
            return Ok(!self.global(name)?.is_nil());
        }
        Ok(self.globals.get(&name).is_some_and(|global| global.is_set.get()))
    }

    fn special_home(&self, which: Special) -> Option<Home> {
        let activation = self.user_activation()?;
        let code = activation.position()?.0;
        let level = code.match_level?;
        // SAFETY: the frame is on the chain. Compiled code with a match level puts that environment in its link.
        let env = unsafe {
            match activation {
                Activation::Interpreted(frame) => (*frame).env_at(level)?,
                Activation::Compiled(.., link) => {
                    (*link.byte_add(rutile_jit::abi::link::SPARE).cast::<Value>()).cast()?
                }
                Activation::Native(_) | Activation::Entering(_) => return None,
            }
        };
        let root = self
            .scheduler
            .fiber()
            .body
            .get()
            .and_then(|body| body.env()?.outer(crate::iseq::Level(body.code().match_level?.0.checked_sub(1)?)));
        let owner = code.scopes().nth(level.index())?;
        Some(if root == Some(env) {
            Home::Fiber
        } else {
            Home::Env(env, Local((owner.local_count + which as usize) as u16))
        })
    }

    fn special(&self, which: Special) -> Value {
        match self.special_home(which) {
            // SAFETY: the environment of a scope that owns these variables has them after its locals.
            Some(Home::Env(env, local)) => unsafe { env.get(local) },
            Some(Home::Fiber) => self.scheduler.fiber().specials[which as usize].get(),
            None => Value::NIL,
        }
    }

    fn set_special(&self, which: Special, value: Value) {
        match self.special_home(which) {
            // SAFETY: as in `special`.
            Some(Home::Env(env, local)) => unsafe { env.set(self, local, value) },
            Some(Home::Fiber) => self.scheduler.fiber().specials[which as usize].set(value),
            None => {}
        }
    }

    /// Whether anything could read a `$~` or `$_` that is set now.
    #[inline]
    pub fn wants_last_match(&self) -> bool {
        self.caller_code().is_some_and(|code| code.match_level.is_some())
    }

    pub fn last_match(&self) -> Value {
        self.special(Special::Match)
    }

    pub fn set_last_match(&self, data: impl Into<Value>) {
        self.set_special(Special::Match, data.into());
    }

    pub fn last_line(&self) -> Value {
        self.special(Special::Line)
    }

    pub fn set_last_line(&self, line: impl Into<Value>) {
        self.set_special(Special::Line, line.into());
    }
}
