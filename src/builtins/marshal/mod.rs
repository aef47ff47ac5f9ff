//! Marshal, in CRuby's format 4.8.

mod dump;
mod input;
mod load;

use crate::builtins::prelude::*;

crate::core_source!("marshal.rb");

const MAJOR_VERSION: u8 = 4;
const MINOR_VERSION: u8 = 8;

/// The byte that begins each kind of record.
mod tag {
    pub const NIL: u8 = b'0';
    pub const TRUE: u8 = b'T';
    pub const FALSE: u8 = b'F';
    pub const FIXNUM: u8 = b'i';
    pub const BIGNUM: u8 = b'l';
    pub const FLOAT: u8 = b'f';
    pub const SYMBOL: u8 = b':';
    pub const SYMBOL_LINK: u8 = b';';
    pub const LINK: u8 = b'@';
    pub const STRING: u8 = b'"';
    pub const REGEXP: u8 = b'/';
    pub const ARRAY: u8 = b'[';
    pub const HASH: u8 = b'{';
    pub const HASH_WITH_DEFAULT: u8 = b'}';
    pub const STRUCT: u8 = b'S';
    pub const OBJECT: u8 = b'o';
    pub const CLASS: u8 = b'c';
    pub const MODULE: u8 = b'm';
    pub const CLASS_OR_MODULE: u8 = b'M';
    /// Made by `_dump`.
    pub const USER_BYTES: u8 = b'u';
    /// Made by `marshal_dump`.
    pub const USER_OBJECT: u8 = b'U';
    /// Made by `_dump_data`.
    pub const DATA: u8 = b'd';
    /// The record that follows has instance variables after it.
    pub const WITH_IVARS: u8 = b'I';
    /// The record that follows is extended by a module.
    pub const EXTENDED: u8 = b'e';
    /// The String, Regexp, Array or Hash that follows is of a subclass.
    pub const SUBCLASS: u8 = b'C';
}

#[initializer(Marshal)]
fn constants(vm: &mut Vm, module: Class) -> Result<()> {
    vm.define_constant(module, sym!("MAJOR_VERSION"), Value::fixnum(MAJOR_VERSION.into()));
    vm.define_constant(module, sym!("MINOR_VERSION"), Value::fixnum(MINOR_VERSION.into()));
    Ok(())
}

/// Gives the result of a `_dump` an instance variable that has no `@`.
#[primitive]
fn marshal_annotate(heap: &Heap, data: Str, name: Symbol, value: Value) {
    heap.set_ivar(data, name, value);
}

#[primitive]
fn marshal_annotation(heap: &Heap, data: Str, name: Symbol) -> Option<Value> {
    heap.ivar(data, name)
}

fn is_visible_ivar(heap: &Heap, name: Symbol) -> bool {
    heap.symbols.bytes(name).starts_with(b"@")
}

fn is_instance_of(heap: &Heap, value: Value, class: Symbol) -> bool {
    heap.is_a(value, heap.core_class(class))
}
