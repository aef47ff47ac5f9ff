//! Class variables.

use super::profile::Cached;
use super::{Code, Cref, Error, Result, Slot, Vm};
use crate::heap::{Gc, Value};
use crate::object::{Class, Symbol};

impl Vm {
    /// The class whose variables code in this scope sees.
    pub(super) fn class_variable_base(&self, cref: Gc<Cref>) -> Result<Class> {
        let base = cref.lexical().find(|cref| !cref.class.is_singleton()).filter(|cref| cref.parent.is_some());
        base.map(|cref| cref.class).ok_or_else(|| Error::runtime("class variable access from toplevel"))
    }

    /// The modules whose class variables `class` shares, nearest first.
    pub fn class_variable_scopes(&self, class: Class) -> impl Iterator<Item = Class> + use<> {
        let attached = class.attached.get().and_then(Value::cast::<Class>);
        [class].into_iter().chain(attached.unwrap_or(class).ancestors().filter(move |&ancestor| ancestor != class))
    }

    /// The nearest and the farthest module that has the variable.
    pub fn class_variable_owner(&self, class: Class, name: Symbol) -> Option<(Class, Class)> {
        let mut owners =
            self.class_variable_scopes(class).filter(|scope| scope.class_variables.borrow().contains_key(&name));
        let nearest = owners.next()?;
        Some((nearest, owners.last().unwrap_or(nearest)))
    }

    fn sole_owner(&self, class: Class, name: Symbol) -> Result<Option<Class>> {
        match self.class_variable_owner(class, name) {
            Some((nearest, farthest)) if nearest != farthest => {
                let (name, nearest, farthest) =
                    (self.symbols.text(name), nearest.describe(self), farthest.describe(self));
                Err(Error::runtime(format!("class variable {name} of {nearest} is overtaken by {farthest}")))
            }
            owners => Ok(owners.map(|(owner, _)| owner)),
        }
    }

    /// The owner that an instruction found last. Its scope keeps that alive, and a new variable anywhere makes it stale.
    fn cached_owner(&self, slot: &Slot) -> Option<Class> {
        Some(slot.value().get()).filter(|cached| cached.epoch == self.constant_epoch.get())?.value?.cast()
    }

    fn cache_owner(&self, slot: &Slot, base: Class, name: Symbol) {
        let value = self.class_variable_owner(base, name).map(|(owner, _)| owner.value());
        slot.value().set(Cached { epoch: self.constant_epoch.get(), value });
    }

    pub(super) fn read_class_variable(&self, code: Gc<Code>, slot: &Slot, name: Symbol) -> Result<Value> {
        if let Some(value) =
            self.cached_owner(slot).and_then(|owner| owner.class_variables.borrow().get(&name).copied())
        {
            return Ok(value);
        }
        let base = self.class_variable_base(code.cref)?;
        self.class_variable(base, name).inspect(|_| self.cache_owner(slot, base, name))
    }

    pub(super) fn write_class_variable(&self, code: Gc<Code>, slot: &Slot, name: Symbol, value: Value) -> Result<()> {
        if let Some(owner) = self.cached_owner(slot).filter(|owner| !owner.value().is_frozen())
            && let Some(place) = owner.class_variables.borrow_mut().get_mut(&name)
        {
            *place = value;
            self.write_barrier_for(owner.cell(), value);
            return Ok(());
        }
        let base = self.class_variable_base(code.cref)?;
        self.set_class_variable(base, name, value).map(|()| self.cache_owner(slot, base, name))
    }

    pub fn class_variable(&self, class: Class, name: Symbol) -> Result<Value> {
        let value = self.sole_owner(class, name)?.and_then(|owner| owner.class_variables.borrow().get(&name).copied());
        let message =
            || format!("uninitialized class variable {} in {}", self.symbols.text(name), class.describe(self));
        value.ok_or_else(|| Error::name(message(), name, class))
    }

    pub fn set_class_variable(&self, class: Class, name: Symbol, value: Value) -> Result<()> {
        let owner = self.sole_owner(class, name)?.unwrap_or(class);
        self.check_frozen(owner)?;
        if owner.class_variables.borrow_mut().insert(name, value).is_none() {
            self.constant_epoch.update(|epoch| epoch + 1);
        }
        owner.write_barrier(self);
        Ok(())
    }
}
