//! Filling a site's cache: finding the method for a class, and the route to it.

use super::{Route, Site, Target};
use crate::heap::Gc;
use crate::iseq::CallFlags;
use crate::object::{Body, Class, Method, Visibility};
use crate::sym;
use crate::vm::{Code, Missing, Result, Vm};

impl Site {
    /// `None` if the site has no room for another class.
    #[inline(always)]
    pub fn target(&self, vm: &mut Vm, class: crate::heap::ClassId) -> Result<Option<&Target>> {
        let key = u64::from(class.0) | vm.method_epoch.get();
        match self.targets().find(|target| target.key.get() == key) {
            Some(target) => Ok(Some(target)),
            None if self.is_full_of_others(class) => Ok(None),
            None => self.fill(vm, vm.class(class)),
        }
    }

    #[inline]
    fn is_full_of_others(&self, class: crate::heap::ClassId) -> bool {
        self.is_full.get() && self.targets().all(|target| target.key.get() as u32 != class.0)
    }

    #[inline(never)]
    fn fill(&self, vm: &mut Vm, class: Class) -> Result<Option<&Target>> {
        let target = if let Some(stale) = self.targets().find(|target| target.class == class) {
            stale
        } else if self.targets().count() == Self::MAX_TARGETS {
            self.is_megamorphic.set(true);
            self.is_full.set(true);
            return Ok(None);
        } else {
            let last = self.targets().last().map_or(&self.first, |last| &last.next);
            last.get_or_init(|| Box::new(Target::new(class)))
        };
        class.is_in_call_caches.set(true);
        self.resolve(vm, target, true)?;
        self.code.write_barrier(vm);
        Ok(Some(target))
    }

    /// Brings a target up to date. One that the site keeps may get a split copy of its method.
    pub(super) fn resolve(&self, vm: &mut Vm, target: &Target, is_kept: bool) -> Result<()> {
        let (method, missing) = self.look_up(vm, target.class)?;
        let route = match method {
            Some(_) if method == target.method.get() => target.route.get(),
            Some(method) => self.route_to(vm, method, is_kept)?,
            None => {
                let handler = vm.find_method(target.class, sym!("method_missing")).map(|method| method.body.get());
                Route::Missing(missing, if let Some(Body::Code(code)) = handler { Some(code) } else { None })
            }
        };
        if method != target.method.replace(method) {
            target.ivar.take();
        }
        let is_explicit = !self.info.flags.contains(CallFlags::FUNCTION) && !self.is_super;
        target.is_protected.set(is_explicit && method.is_some_and(|method| method.visibility == Visibility::Protected));
        target.route.set(route);
        target.key.set(u64::from(target.class.id.0) | vm.method_epoch.get());
        Ok(())
    }

    /// The method, or else why there is none.
    fn look_up(&self, vm: &mut Vm, class: Class) -> Result<(Option<Gc<Method>>, Missing)> {
        if self.is_super {
            return Ok((vm.super_method(self.code, class, self.info.flags)?, Missing::Super));
        }
        let method = self.code.find_method(vm, class, self.info.name);
        if method.is_some_and(|method| method.visibility == Visibility::Private)
            && !self.info.flags.contains(CallFlags::FUNCTION)
        {
            return Ok((None, Missing::Private));
        }
        Ok((method, if self.info.flags.contains(CallFlags::VARIABLE) { Missing::Variable } else { Missing::Undefined }))
    }

    fn route_to(&self, vm: &mut Vm, method: Gc<Method>, may_split: bool) -> Result<Route> {
        Ok(match vm.body(method)? {
            Body::Code(code) => {
                if self.info.block.is_some() && may_split && !code.iseq.traits.yields && !self.code.is_core {
                    vm.warn_of_unused_block(code)?;
                }
                if may_split && self.should_split(code) { Route::Shared(code) } else { self.route_to_code(code) }
            }
            Body::Native(builtin) => match (builtin.class, builtin.names[0]) {
                (class, name) if class == sym!("Proc") && name == sym!("call") => Route::ProcCall,
                (class, _) if class != sym!("Kernel") && class != sym!("BasicObject") => Route::Native(builtin),
                (_, name) if name == sym!("send") || name == sym!("__send__") => Route::Send { is_public: false },
                (_, name) if name == sym!("public_send") => Route::Send { is_public: true },
                (_, name) if name == sym!("instance_exec") => Route::InstanceExec,
                (_, name) if name == sym!("instance_eval") && self.info.argc == 0 => Route::InstanceEval,
                (_, name) if name == sym!("block_given?") => Route::BlockGiven,
                _ => Route::Native(builtin),
            },
            Body::Reader(name) => Route::Reader(name),
            Body::Writer(name) => Route::Writer(name),
            Body::Core(_) | Body::Inherited | Body::Undefined => Route::Missing(Missing::Undefined, None),
        })
    }

    pub(super) fn route_to_code(&self, code: Gc<Code>) -> Route {
        let is_exact = self.is_positional && code.exact_arity == usize::from(self.info.argc);
        if is_exact { Route::Exact(code) } else { Route::Code(code) }
    }
}
