//! Methods written for one class's own members, so that compiled code can inline them and allocate nothing else.
//!
//! They sit in a stand-in module just above the class, where a program's own methods and mixins override them and reach
//! them by `super`. Each takes only the usual arguments: the VM hands a call that does not fit to the general method.
//! Writing and compiling them costs as much as hundreds of general calls, so the module stays empty at first.

use super::{Family, Members};
use crate::builtins::module::{adopt_method, is_identifier, stand_in_module};
use crate::builtins::prelude::*;
use crate::object::{Body, Method, Visibility};
use crate::vm::CoreDefinition;
use std::cell::RefCell;
use std::fmt::Write;

/// Wider classes have only the general methods.
const MAX_MEMBERS: usize = 40;

/// How many instances a class has by the time it gets its shortcuts.
const INSTANCES_FIRST: u8 = 8;

const RESERVED_WORDS: &str = "alias and begin break case class def do else elsif end ensure false for if in module next nil \
    not or redo rescue retry return self super then true undef unless until when while yield";

struct Template {
    count: usize,
    /// The members' names, if a keyword parameter of each name could be read.
    keywords: Option<Vec<String>>,
}

impl Template {
    fn new(heap: &Heap, members: &Members) -> Self {
        let keyword = |&name: &Symbol| {
            let name = heap.symbols.text(name);
            let is_local = name.is_ascii() && is_identifier(name.as_bytes()) && name.starts_with(char::is_lowercase);
            (is_local && RESERVED_WORDS.split(' ').all(|word| word != name)).then(|| name.into_owned())
        };
        Self { count: members.count(), keywords: members.names.iter().map(keyword).collect() }
    }

    /// The pattern once for each member, with `%i` as its index and `%k` as its keyword.
    fn each(&self, pattern: &str, separator: &str) -> String {
        let keyword = |index: usize| self.keywords.as_ref().map_or("", |keywords| &keywords[index]);
        let mut text = String::with_capacity((pattern.len() + 16) * self.count);
        for index in 0..self.count {
            let mut pieces = pattern.split('%');
            text.extend([if index == 0 { "" } else { separator }, pieces.next().unwrap_or_default()]);
            for (mark, rest) in pieces.map(|piece| piece.split_at(1)) {
                _ = if mark == "k" { write!(text, "{}{rest}", keyword(index)) } else { write!(text, "{index}{rest}") };
            }
        }
        text
    }

    fn initialize(&self, family: Family, by_name: bool) -> Option<String> {
        let (parameters, assignments) = match (family, by_name) {
            (Family::Struct, false) => (self.each("_v%i = nil", ", ") + ", **nil", self.each("@m%i = _v%i", "; ")),
            _ if self.keywords.is_none() => return None,
            (Family::Struct, _) => (self.each("%k: nil", ", "), self.each("@m%i = %k", "; ")),
            (Family::Data, _) => (self.each("%k:", ", "), self.each("@m%i = %k", "; ") + "; Primitive.freeze(self)"),
        };
        Some(format!("def initialize({parameters}); {assignments}; nil; end"))
    }

    /// Settles by itself what identity can settle.
    fn equals(&self) -> String {
        let tests = self.each(
            "own = @m%i
             unless Primitive.same(own, other.__m%i)
               return false if Primitive.is_fixnum(own) && Primitive.is_fixnum(other.__m%i)
               return super
             end",
            "\n",
        );
        format!(
            "def ==(other)
               return false unless Primitive.same(Primitive.class_of(self), Primitive.class_of(other))
               {tests}
               true
             end"
        )
    }

    fn construction(&self, class: &str, block: &str) -> String {
        let keywords = self.each("%k: %k", ", ");
        format!(
            "_made = Primitive.allocate({class}); Primitive.call_private(_made.initialize({keywords}{block})); _made"
        )
    }

    fn with(&self) -> Option<String> {
        self.keywords.as_ref()?;
        let parameters = self.each("%k: Primitive.undefined", ", ");
        let none_given = self.each("Primitive.is_undefined(%k)", " && ");
        let defaults = self.each("%k = @m%i if Primitive.is_undefined(%k)", "\n");
        let construction = self.construction("Primitive.class_of(self)", "");
        Some(format!("def with({parameters})\n return self if {none_given}\n {defaults}\n {construction}\n end"))
    }

    fn data_new(&self) -> Option<String> {
        self.keywords.as_ref()?;
        let positional = self.each("_v%i = Primitive.undefined", ", ");
        let keywords = self.each("%k: Primitive.undefined", ", ");
        let is_missing = |separator| self.each("Primitive.is_undefined(%k)", separator);
        let (no_keywords, some_missing) = (is_missing(" && "), is_missing(" || "));
        let (last, naming) = (self.count - 1, self.each("%k = _v%i", "; "));
        let slots = self.each("_v%i", ", ") + ", " + &self.each("%k", ", ");
        let construction = self.construction("self", ", &_block");
        Some(format!(
            "def new({positional}, {keywords}, &_block)
               if !Primitive.is_undefined(_v{last}) && {no_keywords}
                 {naming}
               elsif !Primitive.is_undefined(_v0) || {some_missing}
                 return Primitive.data_new_partial(self, _block, {slots})
               end
               {construction}
             end"
        ))
    }
}

fn add_builtin(heap: &Heap, class: Class, name: Symbol, body: Body) {
    let visibility = if name == sym!("initialize") { Visibility::Private } else { Visibility::Public };
    heap.add_method(class, Method { is_builtin: true, ..Method::new(class, name, visibility, body) });
}

/// The text of every definition made so far. Like the symbols that it mentions, it is never freed.
#[derive(Default)]
struct Sources(RefCell<foldhash::HashSet<&'static str>>);

impl Trace for Sources {
    fn trace(&self, _: &mut Tracer) {}
}

/// Adds a method that is compiled when it is first called.
fn add_definition(heap: &Heap, module: Class, name: Symbol, source: String) {
    let sources = heap.state::<Sources>();
    let known = sources.0.borrow().get(&*source).copied();
    let text = known.unwrap_or_else(|| source.leak());
    sources.0.borrow_mut().insert(text);
    add_builtin(heap, module, name, Body::Core(CoreDefinition { text, scope: heap.object_class().id }));
}

/// Includes a new stand-in for `owner` in `class`.
fn layer(heap: &Heap, class: Class, owner: Class) -> Result<Class> {
    let module = stand_in_module(heap, owner);
    heap.include_module(class, module).and(Ok(module))
}

pub(super) fn install(vm: &mut Vm, class: Class, family: Family, members: Gc<Members>) -> Result<()> {
    let constructors = install_class_methods(vm, class, family)?;
    if (1..=MAX_MEMBERS).contains(&members.count()) {
        let module =
            layer(vm, class, vm.core_class(if family == Family::Struct { sym!("Struct") } else { sym!("Data") }))?;
        members.awaiting_shortcuts.set(Some(([class, module, constructors], INSTANCES_FIRST)));
        members.write_barrier(vm);
    }
    Ok(())
}

/// Called for each instance that a general method makes. A Struct that takes its members either way gets the shortcut
/// for the way in which it is being given them.
#[inline]
pub(super) fn count_instance(vm: &mut Vm, family: Family, members: &Members, by_name: bool) {
    match members.awaiting_shortcuts.take() {
        Some((classes, ..=1)) => fill(vm, classes, family, members, by_name),
        Some((classes, missing)) => members.awaiting_shortcuts.set(Some((classes, missing - 1))),
        None => {}
    }
}

#[cold]
fn fill(vm: &mut Vm, [class, module, constructors]: [Class; 3], family: Family, members: &Members, by_name: bool) {
    let (template, parent) = (Template::new(vm, members), class.superclass.get().unwrap_or(class));
    if family == Family::Data
        && let Some(source) = template.data_new()
    {
        add_definition(vm, constructors, sym!("new"), source);
        adopt_method(vm, constructors, sym!("new"), constructors, sym!("[]"));
    }
    let values = template.each("@m%i", ", ");
    let listing = if family == Family::Struct { sym!("to_a") } else { sym!("deconstruct") };
    let definitions = [
        (sym!("initialize"), template.initialize(family, members.keyword_init.unwrap_or(by_name))),
        (sym!("=="), Some(template.equals())),
        (listing, Some(format!("def {} = [{values}]", vm.symbols.text(listing)))),
        (sym!("with"), template.with().filter(|_| family == Family::Data)),
    ];
    for (index, &slot) in members.slots.iter().enumerate() {
        add_builtin(vm, module, vm.symbols.intern(&format!("__m{index}")), Body::Reader(slot));
    }
    for (name, source) in definitions {
        if let Some(source) = source.filter(|_| vm.is_builtin(parent, name)) {
            add_definition(vm, module, name, source);
        }
    }
    if family == Family::Struct && vm.is_builtin(parent, sym!("deconstruct")) && vm.is_builtin(parent, listing) {
        adopt_method(vm, module, listing, module, sym!("deconstruct"));
    }
}

/// Answers where a quicker `new` would go.
fn install_class_methods(vm: &mut Vm, class: Class, family: Family) -> Result<Class> {
    let singleton = vm.singleton_class(class.value())?;
    adopt_method(vm, singleton, sym!("__members"), singleton, sym!("members"));
    let mut constructors = singleton;
    if family == Family::Struct {
        adopt_method(vm, singleton, sym!("__inspect"), singleton, sym!("inspect"));
        adopt_method(vm, singleton, sym!("__keyword_init?"), singleton, sym!("keyword_init?"));
        if let Some(new) = vm.core_class(sym!("Class")).own_method(sym!("new")) {
            let body = vm.body(new)?;
            add_builtin(vm, singleton, sym!("new"), body);
        }
    } else {
        add_builtin(vm, singleton, sym!("define"), Body::Undefined);
        constructors = layer(vm, singleton, singleton)?;
        adopt_method(vm, singleton, sym!("__new"), constructors, sym!("new"));
    }
    adopt_method(vm, constructors, sym!("new"), constructors, sym!("[]"));
    if family == Family::Data { layer(vm, singleton, singleton) } else { Ok(singleton) }
}
