//! Ancestors: `include`, `prepend`, and who descends from whom.

use super::{Assumption, Class, ClassData, Heap};
use crate::heap::{Gc, Value};
use crate::vm::{Error, Result};

impl Gc<ClassData> {
    /// Itself, then its superclasses.
    #[inline]
    pub fn superclasses(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |class| class.superclass.get())
    }

    /// In the order of method look-up.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        self.superclasses().flat_map(Self::own_ancestors)
    }

    /// The ancestors that come before its superclass.
    pub fn own_ancestors(self) -> impl Iterator<Item = Self> {
        (0..).map_while(move |index| self.segment.borrow().get(index).copied())
    }

    /// `self <= other`
    #[inline]
    pub fn inherits_from(self, other: Self) -> bool {
        if other.is_module() {
            self.superclasses().any(|class| class.segment.borrow().contains(&other))
        } else {
            self.superclasses().any(|class| class == other)
        }
    }

    /// Direct subclasses, singleton classes among them, oldest first; for a module, whatever mixes it in.
    pub fn direct_descendants(self, heap: &Heap) -> Vec<Self> {
        self.descendants.borrow().iter().map(|&id| heap.class(id)).collect()
    }

    /// Itself and everything that has it as an ancestor. Some may come twice.
    pub(super) fn for_each_heir(self, heap: &Heap, mut visit: impl FnMut(Self)) {
        let mut pending = smallvec::SmallVec::<Self, 8>::from([self]);
        while let Some(class) = pending.pop() {
            visit(class);
            // Whatever mixes in a module is listed by each of that module's ancestors as well.
            if class == self || !class.is_module() {
                pending.extend(class.descendants.borrow().iter().map(|&id| heap.class(id)));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mixin {
    Include,
    Prepend,
}

impl Heap {
    /// `value.is_a?(class)`
    #[inline]
    pub fn is_a(&self, value: Value, class: Class) -> bool {
        value.class_id() == class.id || self.dispatch_class(value).inherits_from(class)
    }

    /// Calls no hook.
    pub fn include_module(&self, class: Class, module: Class) -> Result<()> {
        self.mix_in(class, module, Mixin::Include)
    }

    /// Calls no hook.
    pub fn prepend_module(&self, class: Class, module: Class) -> Result<()> {
        self.mix_in(class, module, Mixin::Prepend)
    }

    fn mix_in(&self, class: Class, module: Class, mixin: Mixin) -> Result<()> {
        let modules = module.segment.borrow().clone();
        if modules.contains(&class) {
            let verb = if mixin == Mixin::Include { "include" } else { "prepend" };
            return Err(Error::argument(format!("cyclic {verb} detected")));
        }
        let stretch = class.segment.borrow().clone();
        let mut hosts = vec![class];
        if class.is_module() {
            hosts.extend(class.direct_descendants(self));
        }
        for host in hosts {
            self.insert_modules(host, class, &stretch, &modules, mixin);
        }
        class.for_each_heir(self, |heir| _ = self.assumptions.break_one(Assumption::Ancestors(heir.id)));
        if modules.iter().any(|module| !module.class_variables.borrow().is_empty()) {
            self.constant_epoch.update(|epoch| epoch + 1);
        }
        for module in modules {
            module.method_names().into_iter().for_each(|name| self.method_changed(class, name));
            module.constant_names().into_iter().for_each(|name| self.constant_changed(name));
        }
        Ok(())
    }

    /// Puts `modules` next to `class` in the segment of `host`, where `stretch` was the segment of `class` itself.
    fn insert_modules(&self, host: Class, class: Class, stretch: &[Class], modules: &[Class], mixin: Mixin) {
        let mut segment = host.segment.borrow().clone();
        let Some(mut origin) = segment.iter().rposition(|&known| known == class) else { return };
        let mut at = origin + 1;
        if mixin == Mixin::Prepend {
            at = origin - segment[..origin].iter().rev().take_while(|known| stretch.contains(known)).count();
        }
        let start = at;
        for &module in modules {
            let searched = if mixin == Mixin::Prepend { start..origin } else { 0..segment.len() };
            if let Some(found) = segment[searched.clone()].iter().position(|&known| known == module) {
                at = at.max(searched.start + found + 1);
                continue;
            }
            if mixin == Mixin::Include && host.superclass.get().is_some_and(|parent| parent.inherits_from(module)) {
                continue;
            }
            if !segment.contains(&module) {
                module.descendants.borrow_mut().push(host.id);
            }
            segment.insert(at, module);
            origin += usize::from(at <= origin);
            at += 1;
        }
        host.segment.replace(segment);
        host.write_barrier(self);
    }

    /// Gives `copy` the modules that `original` includes and prepends, for `Module#dup`.
    pub fn copy_mixins(&self, original: Class, copy: Class) {
        let segment =
            original.segment.borrow().iter().map(|&known| if known == original { copy } else { known }).collect();
        copy.segment.replace(segment);
        for module in copy.segment.borrow().iter().filter(|&&module| module != copy) {
            module.descendants.borrow_mut().push(copy.id);
            module.method_names().into_iter().for_each(|name| self.method_changed(copy, name));
        }
        copy.write_barrier(self);
    }
}
