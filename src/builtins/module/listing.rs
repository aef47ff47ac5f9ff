//! Which methods a module or an object has.

use crate::builtins::prelude::*;
use crate::object::{Body, Visibility};

const VISIBLE: &[Visibility] = &[Visibility::Public, Visibility::Protected];

/// The core library's own helpers.
fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b"__") && !name.ends_with(b"__")
}

/// The names whose first entry in these modules has one of these visibilities.
fn list(heap: &Heap, modules: impl IntoIterator<Item = Class>, wanted: &[Visibility]) -> Array {
    let tables: Vec<_> = modules.into_iter().map(Class::own_methods).collect();
    let most = tables.iter().map(Vec::len).sum();
    let mut seen = foldhash::HashSet::with_capacity_and_hasher(most, Default::default());
    let listed = tables.iter().flatten().filter(|method| {
        seen.insert(method.name)
            && wanted.contains(&method.visibility)
            && !matches!(method.body.get(), Body::Undefined)
            && !(method.is_builtin && is_hidden(heap.symbols.bytes(method.name)))
    });
    heap.array_of_about(most, listed.map(|method| method.name.value()))
}

fn instance_list(heap: &Heap, class: Class, inherited: Option<bool>, wanted: &[Visibility]) -> Array {
    if inherited == Some(false) {
        list(heap, [class], wanted)
    } else {
        list(heap, class.ancestors().chain(heap.refined_class(class).into_iter().flat_map(Class::ancestors)), wanted)
    }
}

/// Without `inherited`, it stops after the object's class.
fn object_list(heap: &Heap, object: Value, inherited: Option<bool>, wanted: &[Visibility]) -> Array {
    let (class, mut is_past) = (heap.class_of(object), false);
    let ancestors = heap.dispatch_class(object).ancestors();
    list(
        heap,
        ancestors
            .take_while(|&ancestor| !std::mem::replace(&mut is_past, ancestor == class && inherited == Some(false))),
        wanted,
    )
}

fn is_defined(heap: &Heap, class: Class, name: Symbol, inherited: Option<bool>, wanted: &[Visibility]) -> bool {
    let method = if inherited == Some(false) { class.own_method(name) } else { heap.find_method(class, name) };
    method.is_some_and(|method| {
        wanted.contains(&method.visibility) && !method.is_unavailable && !matches!(method.body.get(), Body::Undefined)
    })
}

macro_rules! by_visibility {
    ($($module:ident: $wanted:expr, $instance_list:literal, $test:literal $(, $object_list:literal)?;)*) => {$(
        mod $module {
            use super::*;

            #[method(Module, $instance_list, allocates)]
            fn instance_methods(heap: &Heap, this: Class, Opt(inherited): Opt<bool>) -> Array {
                instance_list(heap, this, inherited, $wanted)
            }

            #[method(Module, $test, leaf)]
            fn has_method(heap: &Heap, this: Class, name: Symbol, Opt(inherited): Opt<bool>) -> bool {
                is_defined(heap, this, name, inherited, $wanted)
            }

            $(
                #[method(Kernel, $object_list, allocates)]
                fn methods(heap: &Heap, this: Value, Opt(inherited): Opt<bool>) -> Array {
                    object_list(heap, this, inherited, $wanted)
                }
            )?
        }
    )*};
}

by_visibility! {
    visible: VISIBLE, "instance_methods", "method_defined?";
    public: &[Visibility::Public], "public_instance_methods", "public_method_defined?", "public_methods";
    protected: &[Visibility::Protected], "protected_instance_methods", "protected_method_defined?", "protected_methods";
    private: &[Visibility::Private], "private_instance_methods", "private_method_defined?", "private_methods";
}

#[method(Kernel, "methods", allocates)]
fn methods(heap: &Heap, this: Value, Opt(inherited): Opt<bool>) -> Array {
    if inherited == Some(false) {
        singleton_methods(heap, this, Opt(inherited))
    } else {
        object_list(heap, this, None, VISIBLE)
    }
}

#[method(Kernel, "singleton_methods", allocates)]
fn singleton_methods(heap: &Heap, this: Value, Opt(inherited): Opt<bool>) -> Array {
    if inherited == Some(false) {
        return list(heap, heap.existing_singleton_class(this), VISIBLE);
    }
    let singleton = heap.dispatch_class(this);
    let own_count = singleton.ancestors().count() - singleton.real().ancestors().count();
    list(heap, singleton.ancestors().take(own_count), VISIBLE)
}

#[method(Module, "undefined_instance_methods", allocates)]
fn undefined_instance_methods(heap: &Heap, this: Class) -> Array {
    let is_undefined =
        |&name: &Symbol| this.own_method(name).is_some_and(|entry| matches!(entry.body.get(), Body::Undefined));
    heap.array_from(this.method_names().into_iter().filter(is_undefined))
}
