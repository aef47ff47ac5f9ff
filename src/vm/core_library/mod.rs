//! Loading the core library without parsing it.
//!
//! Its Ruby files keep to a strict layout, so a scan of their lines finds each class and where each `def` starts and
//! ends. A method is compiled from its own text on its first call, and start-up does not grow with the library.

#[cfg(test)]
mod audit;
mod scanner;

use super::builtin::{ALLOCATORS, BUILTINS, Builtin, INITIALIZERS, Place};
use super::code::Blueprint;
use super::{Cref, Error, MethodContext, Result, Vm};
use crate::compile::Options;
use crate::heap::{ClassId, Gc};
use crate::object::{Allocator, Body, Class, Constant, Method, Symbol, Visibility};
use crate::sym;
use foldhash::{HashMap, HashSet};
use scanner::{Section, SectionKind};

pub struct CoreSource {
    /// The feature that `require` loads it as, unless it is loaded at start-up.
    pub library: Option<&'static str>,
    pub name: &'static str,
    pub text: &'static str,
}

#[linkme::distributed_slice]
pub static CORE_SOURCES: [CoreSource];

/// Adds the Ruby file beside this module to the core library, or `as` it, text that is made from it.
#[macro_export]
macro_rules! core_source {
    ($file:literal) => {
        $crate::core_source!(None, $file);
    };
    ($file:literal as $text:expr) => {
        $crate::core_source!(None, $file, $text);
    };
    ($library:expr, $file:literal) => {
        $crate::core_source!($library, $file, include_str!($file));
    };
    ($library:expr, $file:literal, $text:expr) => {
        const _: () = {
            #[linkme::distributed_slice($crate::vm::CORE_SOURCES)]
            static SOURCE: $crate::vm::CoreSource =
                $crate::vm::CoreSource { library: $library, name: concat!(module_path!(), "/", $file), text: $text };
        };
    };
}

/// Adds the Ruby file beside this module to a library that `require` finds inside the binary.
#[macro_export]
macro_rules! core_library {
    ($name:literal, $file:literal) => {
        $crate::core_source!(Some($name), $file);
    };
}

/// The text of a `def` that has not been compiled.
#[derive(Clone, Copy)]
pub struct CoreDefinition {
    pub text: &'static str,
    /// The class that it is written in.
    pub scope: ClassId,
}

#[derive(Default)]
pub(super) struct Registry {
    /// By the path of a class that has not been declared yet.
    waiting: HashMap<Symbol, Vec<&'static Builtin>>,
    primitives: HashMap<Symbol, &'static Builtin>,
    declared: HashSet<Symbol>,
    libraries: HashSet<&'static str>,
}

impl Vm {
    pub(super) fn load_core(&mut self) -> Result<()> {
        for builtin in BUILTINS {
            match builtin.place {
                Place::Primitive => _ = self.library.primitives.insert(builtin.names[0], builtin),
                _ => self.library.waiting.entry(builtin.class).or_default().push(builtin),
            }
        }
        self.load_sources(None)?;
        self.watch_operators();
        Ok(())
    }

    /// Says whether there is such a library inside the binary. Loading one twice does nothing.
    pub fn load_core_library(&mut self, name: &str) -> Result<bool> {
        let Some(name) = CORE_SOURCES.iter().find_map(|source| source.library.filter(|&library| library == name))
        else {
            return Ok(false);
        };
        if self.library.libraries.insert(name) {
            self.load_sources(Some(name))?;
        }
        Ok(true)
    }

    fn load_sources(&mut self, library: Option<&str>) -> Result<()> {
        let mut sources: Vec<_> = CORE_SOURCES.iter().filter(|source| source.library == library).collect();
        sources.sort_unstable_by_key(|source| source.name);
        let mut sections = Vec::new();
        sources.iter().for_each(|source| self.scan(source.text, &mut sections));
        let mut kinds = HashMap::default();
        for section in sections.iter().filter(|section| section.kind != SectionKind::Singleton) {
            let kind = kinds.entry(section.path).or_insert(section.kind);
            if *kind == SectionKind::Class(None) {
                *kind = section.kind;
            }
        }
        let mut fresh = Vec::new();
        for section in &sections {
            self.declare(section.path, &kinds, &mut fresh)?;
        }
        // Definitions first, then what refers to them, then what runs.
        let (mut directives, mut statements) = (Vec::new(), Vec::new());
        for section in &sections {
            self.define_section(section, &mut directives)?;
        }
        directives
            .sort_by_key(|(_, directive)| !directive.starts_with("include ") && !directive.starts_with("extend "));
        for (class, directive) in directives {
            if !self.apply_directive(class, directive)? {
                statements.push((class, directive));
            }
        }
        for (path, initialize) in
            fresh.iter().flat_map(|&path| INITIALIZERS.iter().filter(move |(class, _)| *class == path))
        {
            initialize(self, self.core_class(*path))?;
        }
        statements.into_iter().try_for_each(|(class, statement)| match statement.strip_prefix("private_constant ") {
            Some(names) => {
                for name in self.names(names) {
                    class
                        .own_constant(name)
                        .inspect(|&constant| self.put_constant(class, name, Constant { is_private: true, ..constant }));
                }
                Ok(())
            }
            None => self.run_core(statement, class).map(drop),
        })
    }

    /// Makes a class unless it exists, after those that it needs, and gives it its Rust methods.
    fn declare(
        &mut self,
        path: Symbol,
        kinds: &HashMap<Symbol, SectionKind>,
        fresh: &mut Vec<Symbol>,
    ) -> Result<Class> {
        if self.library.declared.contains(&path) {
            return Ok(self.core_class(path));
        }
        let class = match self.find_core_class(path) {
            Some(class) => class,
            None => self.create_core_class(path, kinds, fresh)?,
        };
        self.library.declared.insert(path);
        fresh.push(path);
        if let Some(&(_, allocate)) = ALLOCATORS.iter().find(|(class, _)| *class == path) {
            class.allocator.set(Allocator::Custom(allocate));
        } else if let Some(superclass) = class.superclass.get() {
            class.allocator.set(superclass.allocator.get());
        }
        for builtin in self.library.waiting.remove(&path).unwrap_or_default() {
            for &name in builtin.names {
                let method = Method {
                    original_name: builtin.names[0],
                    ..Method::new(class, name, Visibility::Public, Body::Native(builtin))
                };
                self.place_method(class, method, builtin.place)?;
            }
        }
        Ok(class)
    }

    fn create_core_class(
        &mut self,
        path: Symbol,
        kinds: &HashMap<Symbol, SectionKind>,
        fresh: &mut Vec<Symbol>,
    ) -> Result<Class> {
        let text = self.symbols.text(path).into_owned();
        let (scope, name) = match text.rsplit_once("::") {
            Some((scope, name)) => (self.declare(self.symbols.intern(scope), kinds, fresh)?, self.symbols.intern(name)),
            None => (self.object_class(), path),
        };
        // A program may have opened the class before it required the library.
        let existing = scope.own_constant(name).and_then(|constant| match constant.value {
            crate::object::ConstantValue::Set(value) => value.cast(),
            crate::object::ConstantValue::Autoload(_) => None,
        });
        let class = match (existing, kinds.get(&path)) {
            (Some(class), _) => class,
            (None, Some(SectionKind::Class(superclass))) => {
                let superclass = self.declare(superclass.unwrap_or(sym!("Object")), kinds, fresh)?;
                self.new_class(superclass)
            }
            (None, Some(_)) => self.new_module(),
            (None, None) => return Err(Error::runtime(format!("the core library declares no {text}"))),
        };
        self.register_core_class(path, class);
        self.define_constant(scope, name, class);
        Ok(class)
    }

    fn place_method(&self, class: Class, method: Method, place: Place) -> Result<()> {
        let method = Method { is_builtin: true, ..method };
        if matches!(place, Place::Singleton | Place::ModuleFunction) {
            let owner = self.singleton_class(class.value())?;
            self.add_method(owner, Method { owner, ..method.clone() });
        }
        let visibility = match place {
            Place::Singleton | Place::Primitive => return Ok(()),
            Place::Private | Place::ModuleFunction => Visibility::Private,
            Place::Protected => Visibility::Protected,
            Place::Public if method.is_always_private() => Visibility::Private,
            Place::Public => Visibility::Public,
        };
        self.add_method(class, Method { visibility, ..method });
        Ok(())
    }

    fn define_section(&mut self, section: &Section, later: &mut Vec<(Class, &'static str)>) -> Result<()> {
        let scope = self.core_class(section.path);
        let class = if section.kind == SectionKind::Singleton { self.singleton_class(scope.value())? } else { scope };
        let place_named = |word| match word {
            "public" => Some(Place::Public),
            "private" => Some(Place::Private),
            "protected" => Some(Place::Protected),
            "module_function" => Some(Place::ModuleFunction),
            _ => None,
        };
        let mut default = Place::Public;
        for &statement in &section.statements {
            let (word, rest) = statement.split_once(' ').unwrap_or((statement, ""));
            let (place, text) = match (word, place_named(word)) {
                (_, Some(place)) if rest.is_empty() => {
                    default = place;
                    continue;
                }
                (_, Some(place)) if rest.starts_with("def ") => (place, rest),
                ("def", _) if rest.starts_with("self.") => (Place::Singleton, statement),
                ("def", _) => (default, statement),
                ("shortcut" | "unavailable", _) if rest.starts_with("def self.") => (Place::Singleton, rest),
                ("shortcut" | "unavailable", _) => (default, rest),
                ("attr_reader" | "attr_writer" | "attr_accessor", _) => {
                    for name in self.names(rest) {
                        if word != "attr_writer" {
                            self.place_method(
                                class,
                                Method::new(class, name, Visibility::Public, Body::Reader(name)),
                                default,
                            )?;
                        }
                        if word != "attr_reader" {
                            let writer = self.symbols.intern(&format!("{}=", self.symbols.text(name)));
                            self.place_method(
                                class,
                                Method::new(class, writer, Visibility::Public, Body::Writer(name)),
                                default,
                            )?;
                        }
                    }
                    continue;
                }
                _ => {
                    later.push((class, statement));
                    continue;
                }
            };
            let header = text["def ".len()..].trim_start_matches("self.");
            let name = header.split(['(', ' ', '\n', ';']).next().unwrap_or(header);
            let name = self.symbols.intern(if name == "!@" || name == "~@" { &name[..1] } else { name });
            let body = Body::Core(CoreDefinition { text, scope: scope.id });
            let method = Method {
                is_shortcut: word == "shortcut",
                is_unavailable: word == "unavailable",
                ..Method::new(class, name, Visibility::Public, body)
            };
            self.place_method(class, method, place)?;
        }
        Ok(())
    }

    fn names(&self, list: &str) -> Vec<Symbol> {
        let names = list.split([',', ' ', '\n']).filter(|name| !name.is_empty());
        names.map(|name| self.symbols.intern(name.trim_start_matches(':').trim_matches('"'))).collect()
    }

    /// Says whether the statement was one that needs no compiling.
    fn apply_directive(&mut self, class: Class, statement: &str) -> Result<bool> {
        let (word, rest) = statement.split_once(' ').unwrap_or((statement, ""));
        let missing = || Error::runtime(format!("nothing for `{statement}` to refer to"));
        match (word, &self.names(if matches!(word, "include" | "extend" | "alias" | "undef") { rest } else { "" })[..])
        {
            ("include", &[path]) => self.include_module(class, self.find_core_class(path).ok_or_else(missing)?)?,
            ("extend", &[path]) => {
                let module = if rest == "self" { class } else { self.find_core_class(path).ok_or_else(missing)? };
                self.include_module(self.singleton_class(class.value())?, module)?;
            }
            ("alias", &[alias, name]) => {
                let original = class.ancestors().find_map(|ancestor| ancestor.own_method(name)).ok_or_else(missing)?;
                self.add_method(class, Method { name: alias, owner: class, ..(*original).clone() });
            }
            ("undef", names) => {
                for &name in names {
                    self.add_method(
                        class,
                        Method { is_builtin: true, ..Method::new(class, name, Visibility::Public, Body::Undefined) },
                    );
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The lexical scope of core code in `class`: the classes on its path.
    pub(super) fn core_cref(&self, class: Class) -> Gc<Cref> {
        let path = class.name.get().map(|name| name.text(self)).unwrap_or_default();
        let outer =
            path.match_indices("::").filter_map(|(end, _)| self.find_core_class(self.symbols.intern(&path[..end])));
        outer.chain([class]).fold(Cref::top(self), |parent, class| Cref::nested(self, class, parent))
    }

    /// A method's body, with any core Ruby compiled.
    #[inline]
    pub fn body(&mut self, method: Gc<Method>) -> Result<Body> {
        match method.body.get() {
            Body::Core(definition) => self.compile_definition(method, definition),
            body => Ok(body),
        }
    }

    #[cold]
    fn compile_definition(&mut self, method: Gc<Method>, definition: CoreDefinition) -> Result<Body> {
        let options = Options { is_core: true, path: (*b"<internal>").into(), ..Options::default() };
        let (script, _) = self.compile(definition.text.as_bytes(), &options)?;
        let iseq = script.script.root.children.last().ok_or_else(|| Error::runtime("not a definition"))?.clone();
        let context = MethodContext { callee: method.name, ..MethodContext::new(method.owner, method.original_name) };
        let cref = self.core_cref(self.class(definition.scope));
        let body =
            Body::Code(Blueprint { method: Some(context), ..Blueprint::home(self, iseq, script, cref) }.build(self));
        method.body.set(body);
        method.write_barrier(self);
        Ok(body)
    }

    pub(crate) fn primitive(&self, name: Symbol) -> Result<&'static Builtin> {
        let builtin = self.library.primitives.get(&name).copied();
        builtin.ok_or_else(|| Error::not_implemented(format!("there is no primitive {}", self.symbols.text(name))))
    }
}
