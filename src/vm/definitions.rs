//! Defining classes and methods, with Ruby's checks, warnings and hooks.

use super::code::Blueprint;
use super::{Args, Cref, DefaultVisibility, Error, Frame, Lookup, MethodContext, Proc, Result, Vm};
use crate::heap::{Gc, Value};
use crate::iseq::{ChildId, ClassKind, IseqKind};
use crate::object::{Body, Class, ClassRole, Method, Symbol, Visibility};
use crate::sym;

/// What has happened to a method, for the hooks.
#[derive(Clone, Copy)]
enum Change {
    Added,
    Removed,
    Undefined,
}

impl Vm {
    pub(super) fn run_class_body(
        &mut self,
        frame: &Frame,
        kind: ClassKind,
        body: ChildId,
        scope: Value,
        is_scoped: bool,
        superclass: Option<Value>,
    ) -> Result<Value> {
        let iseq = frame.code.iseq.children[body.index()].clone();
        let class = match kind {
            ClassKind::Singleton => self.exposed_singleton_class(scope)?,
            _ => {
                let scope = self.constant_scope(scope)?;
                self.open_class(kind, scope, iseq.name, is_scoped, superclass)?
            }
        };
        let cref = Cref::nested(self, class, frame.code.cref);
        let code = Blueprint::within(frame.code, iseq, frame.code.script, cref).build(self);
        self.invoke(code, class.value(), Args::new(&[]).into())
    }

    fn open_class(
        &mut self,
        kind: ClassKind,
        scope: Class,
        name: Symbol,
        is_scoped: bool,
        superclass: Option<Value>,
    ) -> Result<Class> {
        let superclass = superclass.map(|superclass| self.check_superclass(superclass)).transpose()?;
        let mut lookup = Lookup::empty();
        let Some(existing) = self.find_constant(scope, name, lookup | Lookup::PRIVATE)? else {
            let parent = superclass.unwrap_or_else(|| self.object_class());
            let class = if kind == ClassKind::Module { self.new_module() } else { self.new_class(parent) };
            self.set_constant(scope, name, class.value())?;
            if kind == ClassKind::Class {
                self.call(parent, sym!("inherited"), &[class.value()])?;
            }
            return Ok(class);
        };
        lookup.set(Lookup::PRIVATE, !is_scoped);
        if !self.is_constant_defined(scope, name, lookup)? {
            self.constant(scope, name, lookup)?;
        }
        let text = self.symbols.text(name);
        let Some(class) = existing.cast::<Class>().filter(|class| class.is_module() == (kind == ClassKind::Module))
        else {
            let earlier = self.constant_entry(scope, name, lookup).and_then(|(_, constant)| constant.location);
            let note = earlier
                .map(|at| format!("\n{}:{}: previous definition of {text} was here", at.path.text(self), at.line));
            let expected = if kind == ClassKind::Module { "module" } else { "class" };
            return Err(Error::type_error(format!("{text} is not a {expected}{}", note.unwrap_or_default())));
        };
        if superclass.is_some() && superclass != class.superclass.get() {
            return Err(Error::type_error(format!("superclass mismatch for class {text}")));
        }
        Ok(class)
    }

    pub fn check_superclass(&self, superclass: Value) -> Result<Class> {
        match superclass.cast::<Class>() {
            Some(class) if class.role == ClassRole::Singleton => {
                Err(Error::type_error("can't make subclass of singleton class"))
            }
            Some(class) if class.id == crate::object::Heap::CLASS_CLASS => {
                Err(Error::type_error("can't make subclass of Class"))
            }
            Some(class) if class.role == ClassRole::Class => Ok(class),
            _ => {
                let given = match superclass {
                    Value::NIL | Value::TRUE | Value::FALSE => self.describe_operand(superclass),
                    _ => format!("an instance of {}", self.class_name(superclass)),
                };
                Err(Error::type_error(format!("superclass must be an instance of Class (given {given})")))
            }
        }
    }

    /// `def name`, or `def object.name`.
    pub(super) fn run_def(&mut self, frame: &Frame, body: ChildId, object: Option<Value>) -> Result<()> {
        let iseq = frame.code.iseq.children[body.index()].clone();
        let name = iseq.name;
        let cref = if object.is_some() {
            frame.definee().cast().unwrap_or(frame.code.cref)
        } else {
            frame.definition_cref(self)?
        };
        let owner = object.map_or(Ok(cref.class), |object| self.singleton_class(object))?;
        // A method's body starts out public, whatever the class body around it had come to.
        let is_in_method = cref == frame.code.cref && frame.code.home().iseq.kind == IseqKind::Method;
        let default = if object.is_some() || is_in_method { DefaultVisibility::Public } else { cref.visibility.get() };
        let blueprint = Blueprint::within(frame.code, iseq, frame.code.script, cref);
        let code = Blueprint { method: Some(MethodContext::new(owner, name)), ..blueprint }.build(self);
        self.define_with_default(owner, name, Body::Code(code), default)
    }

    /// Defines a method as `def` does in a scope with this default visibility.
    pub fn define_with_default(
        &mut self,
        class: Class,
        name: Symbol,
        body: Body,
        default: DefaultVisibility,
    ) -> Result<()> {
        self.define_method(class, name, body, default.for_instances())?;
        if default == DefaultVisibility::ModuleFunction {
            let singleton = self.singleton_class(class.value())?;
            self.define_method(singleton, name, body, Visibility::Public)?;
        }
        Ok(())
    }

    /// Code that belongs to another method is copied, so that `super` in it goes on from this one.
    pub fn define_method(&mut self, class: Class, name: Symbol, mut body: Body, visibility: Visibility) -> Result<()> {
        if let Body::Code(code) = body
            && code.method.is_none_or(|method| method.owner != class || method.callee != name)
        {
            let original = code.method.map_or(name, |method| method.name);
            body = Body::Code(code.as_method(
                self,
                MethodContext { callee: name, ..MethodContext::new(class, original) },
                None,
            ));
        }
        let is_builtin = matches!(body, Body::Code(code) if code.is_core && code.parent.is_none());
        self.install_method(class, Method { is_builtin, ..Method::new(class, name, visibility, body) })
    }

    /// `define_method` with a block.
    pub fn define_closure_method(
        &mut self,
        class: Class,
        name: Symbol,
        closure: Proc,
        visibility: Visibility,
    ) -> Result<()> {
        let closure = match closure.code().role {
            // These take their receiver from their arguments, so a block has to stand between.
            super::Role::SymbolProc(_) => {
                let wrapper = self.call(closure, sym!("__as_method_body"), &[])?;
                self.convert(wrapper)?
            }
            _ => closure,
        };
        let code = closure.code().as_method(self, MethodContext::new(class, name), Some(closure));
        self.define_method(class, name, Body::Code(code), visibility)
    }

    /// Adds a method as it is, with the checks, warnings and hooks.
    pub fn install_method(&mut self, class: Class, mut method: Method) -> Result<()> {
        self.check_modifiable(class)?;
        let name = method.name;
        if method.is_always_private() && !class.is_singleton() {
            method.visibility = Visibility::Private;
        }
        let former =
            class.own_method(name).filter(|former| !matches!(former.body.get(), Body::Inherited | Body::Undefined));
        if let Some(former) = former.filter(|former| {
            // The built-in `pp` only loads the library that replaces it.
            let is_loader = former.is_builtin && name == sym!("pp");
            self.verbose.is_truthy()
                && !is_loader
                && !former.is_aliased.get()
                && former.name == former.original_name
                && name == method.original_name
        }) {
            let text = self.symbols.text(name).into_owned();
            self.warn(format!("method redefined; discarding old {text}"))?;
            if let Body::Code(code) = former.body.get()
                && !code.is_core
            {
                let (path, line) = (code.script.path.text(self), code.iseq.span.first_line);
                self.emit_warning(&format!("{path}:{line}: warning: previous definition of {text} was here\n"), None)?;
            }
        }
        self.add_method(class, method);
        self.announce(class, name, Change::Added)
    }

    /// Refuses to change the methods of a frozen class, or of a frozen object's singleton class.
    pub fn check_modifiable(&mut self, class: Class) -> Result<()> {
        let subject = class.attached.get().unwrap_or(class.value());
        if !class.value().is_frozen() && !subject.is_frozen() {
            return Ok(());
        }
        let kind = self.class_name(subject);
        let message = format!("can't modify frozen {kind}: {}", self.to_s(subject)?.text(self));
        Err(Error::new(sym!("FrozenError"), message).with(sym!("receiver"), subject))
    }

    fn announce(&mut self, class: Class, name: Symbol, change: Change) -> Result<()> {
        let (hook, singleton_hook) = match change {
            Change::Added => (sym!("method_added"), sym!("singleton_method_added")),
            Change::Removed => (sym!("method_removed"), sym!("singleton_method_removed")),
            Change::Undefined => (sym!("method_undefined"), sym!("singleton_method_undefined")),
        };
        match class.attached.get() {
            Some(object) => self.call(object, singleton_hook, &[name.value()]),
            None => self.call(class, hook, &[name.value()]),
        }
        .map(drop)
    }

    /// The method that `alias`, `undef` and `private` mean, which for a module may be `Object`'s.
    fn visible_method(&self, class: Class, name: Symbol, sees_object: bool) -> Result<Gc<Method>> {
        let fallback = || self.find_method(self.object_class(), name).filter(|_| sees_object && class.is_module());
        let refined = || self.find_method(self.refined_class(class)?, name);
        self.find_method(class, name)
            .or_else(refined)
            .or_else(fallback)
            .ok_or_else(|| self.undefined_method(class, name))
    }

    pub fn undefined_method(&self, class: Class, name: Symbol) -> Error {
        let shown = class.attached.get().and_then(Value::cast::<Class>).unwrap_or(class);
        let kind = if shown.is_module() { "module" } else { "class" };
        Error::name(
            format!("undefined method '{}' for {kind} '{}'", self.symbols.text(name), shown.describe(self)),
            name,
            class,
        )
    }

    pub fn alias_method(&mut self, class: Class, alias: Symbol, name: Symbol) -> Result<()> {
        self.check_modifiable(class)?;
        let original = self.visible_method(class, name, true)?;
        let body = match self.body(original)? {
            Body::Code(code) if let Some(method) = code.method => {
                Body::Code(code.as_method(self, MethodContext { callee: alias, ..method }, None))
            }
            body => body,
        };
        original.is_aliased.set(true);
        // An alias of a built-in is the program's own, so that it cannot pass for the built-in of its new name.
        let is_builtin = original.is_builtin && alias == original.original_name;
        let owner = if is_builtin { original.owner } else { class };
        self.install_method(class, Method { name: alias, owner, is_builtin, body: body.into(), ..(*original).clone() })
    }

    /// `undef`
    pub fn undefine_method(&mut self, class: Class, name: Symbol) -> Result<()> {
        self.check_modifiable(class)?;
        self.warn_if_vital(name, "undefining")?;
        self.visible_method(class, name, false)?;
        self.add_method(class, Method::new(class, name, Visibility::Public, Body::Undefined));
        self.announce(class, name, Change::Undefined)
    }

    /// `Module#remove_method`
    pub fn delete_method(&mut self, class: Class, name: Symbol) -> Result<()> {
        self.check_modifiable(class)?;
        self.warn_if_vital(name, "removing")?;
        if class.own_method(name).is_none_or(|method| matches!(method.body.get(), Body::Undefined)) {
            return Err(Error::name(
                format!("method '{}' not defined in {}", self.symbols.text(name), class.describe(self)),
                name,
                class,
            ));
        }
        self.remove_method(class, name);
        self.announce(class, name, Change::Removed)
    }

    fn warn_if_vital(&mut self, name: Symbol, action: &str) -> Result<()> {
        if ![sym!("object_id"), sym!("__id__"), sym!("__send__"), sym!("initialize")].contains(&name) {
            return Ok(());
        }
        self.warn(format!("{action} '{}' may cause serious problems", self.symbols.text(name)))
    }

    pub fn set_visibility(&mut self, class: Class, name: Symbol, visibility: Visibility) -> Result<()> {
        self.check_modifiable(class)?;
        if let Some(own) = class.own_method(name).filter(|own| !matches!(own.body.get(), Body::Undefined)) {
            if own.visibility != visibility {
                self.add_method(class, Method { visibility, is_builtin: false, ..(*own).clone() });
            }
        } else if self.visible_method(class, name, true)?.visibility != visibility {
            self.add_method(class, Method::new(class, name, visibility, Body::Inherited));
            self.announce(class, name, Change::Added)?;
        }
        Ok(())
    }
}
