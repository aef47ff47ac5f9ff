//! Symbol.

mod syntax;

pub use syntax::is_plain_key;

use crate::builtins::prelude::*;
use crate::builtins::string::{self, Mapping};
use std::cell::RefCell;
use std::cmp::Ordering;

crate::core_source!("symbol.rb");

#[allocator(Symbol)]
fn allocate(_: &Heap, _: Class) -> Result<Value> {
    Err(Error::type_error("allocator undefined for Symbol"))
}

#[method(Symbol, "all_symbols", singleton, leaf)]
fn all_symbols(heap: &Heap, _: Value) -> Array {
    heap.array_from(heap.symbols.all())
}

#[method(Symbol, "==" | "===", pure)]
fn equals(this: Value, other: Value) -> bool {
    this == other
}

#[method(Symbol, "to_sym" | "intern", pure)]
fn to_sym(this: Symbol) -> Symbol {
    this
}

#[method(Symbol, "to_s" | "id2name", allocates)]
fn to_s(heap: &Heap, this: Symbol) -> Str {
    let name = heap.symbol_string(this);
    name.cell().set_flag(Str::CHILLED | string::SYMBOL_NAME, true);
    name
}

/// The frozen Strings that `Symbol#name` has given.
#[derive(Default)]
struct Names(RefCell<foldhash::HashMap<Symbol, Str>>);

impl Trace for Names {
    fn trace(&self, tracer: &mut Tracer) {
        // A name that is still in use is found again among the interned Strings.
        if tracer.takes_census() {
            self.0.take();
        }
        self.0.borrow().values().for_each(|name| tracer.visit(name));
    }
}

#[method(Symbol, "name", allocates)]
fn name(heap: &Heap, this: Symbol) -> Str {
    *heap.state::<Names>().0.borrow_mut().entry(this).or_insert_with(|| heap.intern_string(heap.symbol_string(this)))
}

#[method(Symbol, "<=>", reads)]
fn compare(heap: &Heap, this: Symbol, other: Value) -> Option<Ordering> {
    let key = |symbol| (heap.symbols.bytes(symbol), heap.symbols.encoding(symbol).0);
    Some(key(this).cmp(&key(other.cast()?)))
}

#[method(Symbol, "casecmp", allocates)]
fn casecmp(heap: &Heap, this: Symbol, other: Value) -> Option<Ordering> {
    string::casecmp(heap, heap.symbol_string(this), heap.symbol_string(other.cast()?))
}

#[method(Symbol, "casecmp?", allocates)]
fn is_casecmp(heap: &Heap, this: Symbol, other: Value) -> Result<Option<bool>> {
    other
        .cast()
        .map_or(Ok(None), |other| string::equals_folded(heap, heap.symbol_string(this), heap.symbol_string(other)))
}

#[method(Symbol, "length" | "size", allocates)]
fn length(heap: &Heap, this: Symbol) -> usize {
    string::char_count(heap, heap.symbol_string(this))
}

#[method(Symbol, "empty?", reads)]
fn is_empty(heap: &Heap, this: Symbol) -> bool {
    heap.symbols.bytes(this).is_empty()
}

#[method(Symbol, "encoding", allocates)]
fn encoding(heap: &Heap, this: Symbol) -> Value {
    crate::builtins::encoding::value(heap, heap.symbols.encoding(this))
}

#[method(Symbol, "[]" | "slice")]
fn element(vm: &mut Vm, this: Symbol, index: Value, second: Opt<Value>) -> Result<Value> {
    string::element(vm, vm.symbol_string(this), index, second)
}

#[method(Symbol, "end_with?")]
fn ends_with(vm: &mut Vm, this: Symbol, suffixes: Rest) -> Result<bool> {
    string::ends_with_any(vm, vm.symbol_string(this), suffixes)
}

#[method(Symbol, "succ" | "next", allocates)]
fn succ(heap: &Heap, this: Symbol) -> Symbol {
    string::succ(heap, heap.symbol_string(this)).to_symbol(heap)
}

macro_rules! mappings {
    ($($mapping:ident: $name:literal $function:ident;)*) => {$(
        #[method(Symbol, $name)]
        fn $function(vm: &mut Vm, this: Symbol, options: Rest) -> Result<Symbol> {
            Ok(string::map_case(vm, vm.symbol_string(this), Mapping::$mapping, options.0)?.to_symbol(vm))
        }
    )*};
}

mappings! {
    Upper: "upcase" upcase;
    Lower: "downcase" downcase;
    Capital: "capitalize" capitalize;
    Swap: "swapcase" swapcase;
}
