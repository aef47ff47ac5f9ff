//! Constant tables. `vm::constants` has the rules of look-up.

use super::{Assumption, Class, ClassData, Heap, Str, Symbol};
use crate::heap::{Gc, Trace, Tracer, Value};

#[derive(Clone, Copy)]
pub struct SourceLocation {
    pub path: Str,
    pub line: i32,
}

#[derive(Clone, Copy)]
pub enum ConstantValue {
    Set(Value),
    /// The file to `require` on first use.
    Autoload(Str),
}

#[derive(Clone, Copy)]
pub struct Constant {
    pub value: ConstantValue,
    pub is_private: bool,
    pub is_deprecated: bool,
    pub location: Option<SourceLocation>,
    /// The thread that is autoloading it. Others wait, so that they never see a class that is half defined.
    pub loader: Option<Value>,
}

impl Constant {
    pub fn new(value: ConstantValue) -> Self {
        Self { value, is_private: false, is_deprecated: false, location: None, loader: None }
    }

    /// `None` for an autoload.
    pub fn get(&self) -> Option<Value> {
        match self.value {
            ConstantValue::Set(value) => Some(value),
            ConstantValue::Autoload(_) => None,
        }
    }
}

impl Trace for Constant {
    fn trace(&self, tracer: &mut Tracer) {
        match self.value {
            ConstantValue::Set(value) => tracer.visit(&value),
            ConstantValue::Autoload(path) => tracer.visit(&path),
        }
        tracer.visit(&(self.location.map(|location| location.path), self.loader));
    }
}

impl Gc<ClassData> {
    pub fn own_constant(self, name: Symbol) -> Option<Constant> {
        self.constants.borrow().get(&name).copied()
    }

    /// The names in this class's own table.
    pub fn constant_names(self) -> Vec<Symbol> {
        self.constants.borrow().keys().copied().collect()
    }
}

impl Heap {
    /// Adds or replaces an entry, with no check, warning or hook.
    pub fn put_constant(&self, class: Class, name: Symbol, constant: Constant) {
        class.constants.borrow_mut().insert(name, constant);
        class.write_barrier(self);
        self.constant_changed(name);
        if let ConstantValue::Set(value) = constant.value
            && let Some(module) = value.cast::<Class>()
        {
            self.name_after(module, class, name);
        }
    }

    pub fn define_constant(&self, class: Class, name: Symbol, value: impl Into<Value>) {
        self.put_constant(class, name, Constant::new(ConstantValue::Set(value.into())));
    }

    pub fn remove_constant(&self, class: Class, name: Symbol) -> Option<Constant> {
        let removed = class.constants.borrow_mut().shift_remove(&name)?;
        self.constant_changed(name);
        Some(removed)
    }

    /// Must precede caching what a look-up of this name found.
    pub fn watch_constant(&self, name: Symbol) {
        self.constants_cached.borrow_mut().insert(name);
    }

    pub(super) fn constant_changed(&self, name: Symbol) {
        if self.constants_cached.borrow_mut().remove(&name) {
            self.constant_epoch.set(self.constant_epoch.get() + 1);
            self.assumptions.break_one(Assumption::Constant(name));
        }
    }

    /// A module takes its name from the first constant that holds it, and again from the first that `Object` leads to.
    fn name_after(&self, module: Class, scope: Class, name: Symbol) {
        let permanent = scope.has_permanent_name.get();
        if module.has_permanent_name.get() || module.name.get().is_some() && !permanent {
            return;
        }
        let path = self.symbol_string(name);
        if scope != self.object_class() {
            let prefix = scope.describe(self) + "::";
            path.splice(self, 0..0, prefix.as_bytes());
            if !prefix.is_ascii() {
                path.set_encoding(super::Encoding::UTF_8);
            }
        }
        path.value().set_frozen();
        module.name.set(Some(path));
        module.has_permanent_name.set(permanent);
        module.write_barrier(self);
        for name in if permanent { module.constant_names() } else { Vec::new() } {
            if let Some(Constant { value: ConstantValue::Set(value), .. }) = module.own_constant(name)
                && let Some(inner) = value.cast()
            {
                self.name_after(inner, module, name);
            }
        }
    }
}
