//! Looking constants up, and setting them.

use super::profile::Cached;
use super::{Code, Cref, Error, Result, Slot, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::PathId;
use crate::object::{Class, Constant, ConstantValue, Symbol};
use crate::sym;

bitflags::bitflags! {
    /// Where a constant is looked for, beyond the module itself.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Lookup: u8 {
        const ANCESTORS = 1;
        /// `Object` and its ancestors count, also for a module.
        const OBJECT = 2;
        /// Private constants count.
        const PRIVATE = 4;
        /// `Scope::Name`
        const SCOPED = Self::ANCESTORS.bits();
        /// `const_get`
        const INHERITED = Self::ANCESTORS.bits() | Self::OBJECT.bits();
    }
}

/// The modules that a look-up searches, in order.
fn searched(vm: &Vm, scope: Class, lookup: Lookup) -> impl Iterator<Item = Class> + use<> {
    let object = vm.object_class();
    let inherits = lookup.contains(Lookup::ANCESTORS);
    let sees_object = lookup.contains(Lookup::OBJECT) || scope == object;
    let ancestors =
        scope.ancestors().filter(move |&ancestor| inherits && ancestor != scope && (sees_object || ancestor != object));
    let fallback = object.ancestors().take_while(move |_| inherits && sees_object && scope.is_module());
    [scope].into_iter().chain(ancestors).chain(fallback)
}

/// The modules that a bare name is looked for in, in order.
fn searched_lexically(vm: &Vm, cref: Gc<Cref>) -> impl Iterator<Item = Class> + use<> {
    let base = cref.constant_base();
    let attached = base.attached.get().and_then(Value::cast::<Class>);
    let enclosing = cref.lexical().filter(|cref| cref.parent.is_some()).map(|cref| cref.class);
    let singleton_ancestors =
        base.ancestors().take_while(move |&ancestor| attached.is_some() && ancestor != base.real());
    let inherited = attached.map(|attached| searched(vm, attached, Lookup::INHERITED)).into_iter().flatten();
    enclosing.chain(singleton_ancestors).chain(inherited).chain(searched(vm, base, Lookup::INHERITED))
}

/// A constant's value, if reading it neither loads nor warns.
fn quiet_value(constant: Constant) -> Option<Value> {
    match constant {
        Constant { value: ConstantValue::Set(value), is_deprecated: false, .. } => Some(value),
        _ => None,
    }
}

struct Found {
    owner: Class,
    constant: Constant,
    value: Value,
}

impl Vm {
    /// The first of these modules that has the constant, after any autoloading.
    fn search(&mut self, modules: impl Iterator<Item = Class>, name: Symbol) -> Result<Option<Found>> {
        for owner in modules {
            let mut constant = owner.own_constant(name);
            while constant.and_then(|constant| constant.loader).is_some_and(|loader| self.is_another_thread(loader)) {
                self.sleep(Some(std::time::Duration::from_millis(1)))?;
                constant = owner.own_constant(name);
            }
            if let Some(Constant { value: ConstantValue::Autoload(path), .. }) = constant {
                self.call(owner, sym!("__autoload"), &[name.value(), path.value()])?;
                constant = owner.own_constant(name);
            }
            if let Some(constant @ Constant { value: ConstantValue::Set(value), .. }) = constant {
                return Ok(Some(Found { owner, constant, value }));
            }
        }
        Ok(None)
    }

    /// Whether it is a living thread, and not this one.
    pub fn is_another_thread(&self, thread: Value) -> bool {
        thread != self.scheduler.thread().value() && self.scheduler.threads().iter().any(|live| live.value() == thread)
    }

    fn use_constant(&mut self, found: &Found, name: Symbol) -> Result<Value> {
        if found.constant.is_deprecated {
            self.warn_deprecated(format!(
                "constant {}::{} is deprecated",
                found.owner.describe(self),
                self.symbols.text(name)
            ))?;
        }
        Ok(found.value)
    }

    /// A private constant counts as missing unless the look-up allows those.
    pub fn find_constant(&mut self, scope: Class, name: Symbol, lookup: Lookup) -> Result<Option<Value>> {
        let found = self.search(searched(self, scope, lookup), name)?;
        let found = found.filter(|found| !found.constant.is_private || lookup.contains(Lookup::PRIVATE));
        found.map(|found| self.use_constant(&found, name)).transpose()
    }

    /// Falls back on `const_missing`.
    pub fn constant(&mut self, scope: Class, name: Symbol, lookup: Lookup) -> Result<Value> {
        let found = self.search(searched(self, scope, lookup), name)?;
        self.settle(found, scope, name, lookup.contains(Lookup::PRIVATE), &mut true)
    }

    fn settle(
        &mut self,
        found: Option<Found>,
        scope: Class,
        name: Symbol,
        sees_private: bool,
        is_stable: &mut bool,
    ) -> Result<Value> {
        match found {
            Some(found) if sees_private || !found.constant.is_private => {
                *is_stable &= !found.constant.is_deprecated && found.constant.loader.is_none();
                return self.use_constant(&found, name);
            }
            Some(found) if self.is_builtin(scope.value().class_id(), sym!("const_missing")) => {
                let message =
                    format!("private constant {}::{} referenced", found.owner.describe(self), self.symbols.text(name));
                return Err(Error::name(message, name, found.owner));
            }
            _ => *is_stable = false,
        }
        self.call(scope, sym!("const_missing"), &[name.value()])
    }

    /// What `Module#const_missing` raises.
    pub fn uninitialized_constant(&mut self, scope: Class, name: Symbol) -> Error {
        let prefix = if scope.real() == self.object_class() { String::new() } else { self.chosen_name(scope) + "::" };
        // These stay undefined, because libraries choose their single-threaded code by `defined?(Ractor)`.
        let note = match (prefix.as_str(), &*self.symbols.text(name)) {
            (_, "Ractor") => " (Rutile does not support Ractors; use Thread or fork)",
            ("Ruby::", "Box") => " (Rutile does not support Ruby::Box)",
            _ => "",
        };
        Error::name(format!("uninitialized constant {prefix}{}{note}", self.symbols.text(name)), name, scope)
    }

    /// The entry that a look-up would come to first. It loads nothing.
    pub fn constant_entry(&self, scope: Class, name: Symbol, lookup: Lookup) -> Option<(Class, Constant)> {
        searched(self, scope, lookup).find_map(|owner| Some((owner, owner.own_constant(name)?)))
    }

    /// Like `search`, but it loads nothing, and skips an autoload whose file is loaded or being loaded.
    fn first_defined(&mut self, modules: impl Iterator<Item = Class>, name: Symbol) -> Result<Option<Constant>> {
        for owner in modules {
            if let Some(constant) = owner.own_constant(name)
                && (constant.get().is_some()
                    || self.call(owner, sym!("__pending_autoload"), &[name.value()])?.is_truthy())
            {
                return Ok(Some(constant));
            }
        }
        Ok(None)
    }

    pub fn is_constant_defined(&mut self, scope: Class, name: Symbol, lookup: Lookup) -> Result<bool> {
        let constant = self.first_defined(searched(self, scope, lookup), name)?;
        Ok(constant.is_some_and(|constant| !constant.is_private || lookup.contains(Lookup::PRIVATE)))
    }

    pub(super) fn is_lexical_constant_defined(&mut self, cref: Gc<Cref>, name: Symbol) -> Result<bool> {
        Ok(self.first_defined(searched_lexically(self, cref), name)?.is_some())
    }

    /// `opt_getconstant_path`, which fills its cache.
    #[inline(never)]
    pub(super) fn constant_path(&mut self, code: Gc<Code>, slot: &Slot, path: PathId) -> Result<Value> {
        let path = &code.iseq.paths[path.index()];
        path.names.iter().for_each(|&name| self.watch_constant(name));
        let (epoch, mut is_stable) = (self.constant_epoch.get(), true);
        let mut value = path.absolute.then(|| self.object_class().value());
        for &name in &path.names {
            let (scope, found) = match value.map(|value| self.constant_scope(value)).transpose()? {
                Some(scope) => (scope, self.search(searched(self, scope, Lookup::SCOPED), name)?),
                None => (code.cref.constant_base(), self.search(searched_lexically(self, code.cref), name)?),
            };
            value = Some(self.settle(found, scope, name, value.is_none(), &mut is_stable)?);
        }
        if is_stable {
            slot.value().set(Cached { epoch, value });
            code.write_barrier(self);
        }
        Ok(value.into())
    }

    pub(crate) fn quiet_lexical_constant(&self, cref: Gc<Cref>, name: Symbol) -> Option<Constant> {
        searched_lexically(self, cref).find_map(|owner| owner.own_constant(name))
    }

    /// What that instruction would push, if finding out runs no Ruby code.
    pub(crate) fn quiet_constant_path(&self, code: Gc<Code>, path: PathId) -> Option<Value> {
        let path = &code.iseq.paths[path.index()];
        let start = path.absolute.then(|| self.object_class().value());
        let step = |scope: Option<Value>, &name| match scope {
            Some(scope) => self.quiet_scoped_constant(scope, name),
            None => {
                self.watch_constant(name);
                quiet_value(self.quiet_lexical_constant(code.cref, name)?)
            }
        };
        path.names.iter().try_fold(start, |scope, name| step(scope, name).map(Some))?
    }

    pub(crate) fn quiet_scoped_constant(&self, scope: Value, name: Symbol) -> Option<Value> {
        self.watch_constant(name);
        let (_, constant) = self.constant_entry(scope.cast()?, name, Lookup::SCOPED)?;
        quiet_value(constant).filter(|_| !constant.is_private)
    }

    /// `getconstant`, which remembers its last scope.
    pub(super) fn cached_scoped_constant(
        &mut self,
        code: Gc<Code>,
        slot: &Slot,
        scope: Value,
        name: Symbol,
    ) -> Result<Value> {
        let class = self.constant_scope(scope)?;
        let epoch = self.constant_epoch.get() << 32 | u64::from(class.id.0);
        let cached = slot.value().get();
        if let Some(value) = cached.value.filter(|_| cached.epoch == epoch) {
            return Ok(value);
        }
        let value = self.quiet_scoped_constant(scope, name);
        slot.value().set(Cached { epoch, value });
        code.write_barrier(self);
        value.map_or_else(|| self.constant(class, name, Lookup::SCOPED), Ok)
    }

    pub(super) fn constant_scope(&mut self, scope: Value) -> Result<Class> {
        match scope.cast() {
            Some(class) => Ok(class),
            None => Err(Error::type_error(format!("{} is not a class/module", self.inspect_text(scope)?))),
        }
    }

    /// `Scope::Name = value`, with its warning and its hook.
    pub fn set_constant(&mut self, scope: Class, name: Symbol, value: Value) -> Result<()> {
        self.store_constant(scope, name, value)?;
        self.try_call(scope, sym!("const_added"), &[name.value()]).map(drop)
    }

    pub(super) fn store_constant(&mut self, scope: Class, name: Symbol, value: Value) -> Result<()> {
        self.check_frozen(scope)?;
        let former = scope.own_constant(name);
        let blank = Constant::new(ConstantValue::Set(value));
        self.put_constant(
            scope,
            name,
            Constant { value: blank.value, location: self.caller_location(), ..former.unwrap_or(blank) },
        );
        if let Some(Constant { value: ConstantValue::Set(_), location, .. }) = former {
            let text = self.symbols.text(name).into_owned();
            let prefix = if scope == self.object_class() { String::new() } else { scope.describe(self) + "::" };
            self.warn(format!("already initialized constant {prefix}{text}"))?;
            if let Some(earlier) = location {
                let line = format!(
                    "{}:{}: warning: previous definition of {text} was here\n",
                    earlier.path.text(self),
                    earlier.line
                );
                self.emit_warning(&line, None)?;
            }
        }
        Ok(())
    }
}
