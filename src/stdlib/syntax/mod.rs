//! Ripper and `RubyVM::AbstractSyntaxTree`: Prism's tokens and tree, in the shapes that CRuby's older parser gives them.
//!
//! The translations are ordinary Ruby, compiled when a program first asks for one.

use crate::builtins::prelude::*;
use crate::iseq::IseqKind;
use crate::object::{Constant, ConstantValue};
use crate::syntax::{self, Tree};

crate::core_library!("ripper", "ripper.rb");
crate::core_library!("rutile/abstract_syntax_tree", "abstract_syntax_tree.rb");
crate::core_library!("error_highlight", "error_highlight.rb");
crate::core_library!("rutile/source", "source.rb");

const PARTS: [(&str, &str); 8] = [
    ("node", include_str!("node.rb")),
    ("lexer", include_str!("lexer.rb")),
    ("filter", include_str!("filter.rb")),
    ("sexp", include_str!("sexp.rb")),
    ("sexp_literals", include_str!("sexp_literals.rb")),
    ("tree", include_str!("tree.rb")),
    ("tree_literals", include_str!("tree_literals.rb")),
    ("tree_node", include_str!("tree_node.rb")),
];

#[initializer(RubyVM)]
fn register_library(vm: &mut Vm, ruby_vm: Class) -> Result<()> {
    let feature = vm.ascii("rutile/abstract_syntax_tree").frozen(vm);
    vm.put_constant(ruby_vm, sym!("AbstractSyntaxTree"), Constant::new(ConstantValue::Autoload(feature)));
    Ok(())
}

#[primitive]
fn run_syntax_part(vm: &mut Vm, name: Str) -> Result<Value> {
    let part = PARTS.iter().find(|(known, _)| known.as_bytes() == name.bytes(vm));
    let (name, text) = part.ok_or_else(|| Error::argument("no such part"))?;
    vm.run_file(text.as_bytes(), format!("<internal:syntax/{name}>").as_bytes(), IseqKind::Top)
}

fn out_of_memory() -> Error {
    Error::new(sym!("NoMemoryError"), "failed to allocate memory")
}

/// `[[kind, start, end, state], ...]`
#[primitive(allocates)]
fn syntax_tokens(heap: &Heap, source: Str) -> Result<Array> {
    let tokens = syntax::with_deep_stack(|_| syntax::tokens(source.bytes(heap))).ok_or_else(out_of_memory)?;
    Ok(heap.array_from(tokens.into_iter().map(|token| {
        let [start, end] = [token.bytes.start, token.bytes.end].map(|offset| Value::fixnum(offset as i64));
        heap.array(&[heap.symbols.intern(token.kind).value(), start, end, Value::fixnum(token.state.into())])
    })))
}

#[primitive(allocates)]
fn syntax_tree_json(heap: &Heap, source: Str) -> Result<Str> {
    let json = syntax::view(source.bytes(heap), b"", |tree: &Tree| tree.to_json());
    Ok(heap.string(&json.map_err(|error| Error::new(sym!("SyntaxError"), error.message))?, Encoding::UTF_8))
}
