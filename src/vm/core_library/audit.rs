//! Checking the whole core library at once, for the tests.

use super::CORE_SOURCES;
use crate::heap::{Gc, Value};
use crate::object::{Body, Method};
use crate::vm::Vm;
use crate::vm::builtin::Builtin;

impl Vm {
    /// What is wrong with the core library: methods that do not compile, primitives that do not exist, and Rust methods
    /// of classes that no file declares. Laziness would otherwise hide these until a program met them.
    fn audit_core_library(&mut self) -> Vec<String> {
        let mut faults = Vec::new();
        for library in CORE_SOURCES.iter().filter_map(|source| source.library) {
            faults.extend(self.load_core_library(library).err().map(|error| self.summarize(error)));
        }
        faults.extend(self.library.waiting.values().flatten().map(|builtin| format!("no class for {}", builtin.label)));
        let methods = self.array_from(
            self.cells().into_iter().map(crate::heap::Cell::value).filter(|value| value.is::<Gc<Method>>()),
        );
        for method in methods.iter().filter_map(Value::cast::<Gc<Method>>) {
            let label = format!("{}#{}", method.owner.describe(self), self.symbols.text(method.name));
            let mut pending = match self.body(method) {
                Ok(Body::Code(code)) => vec![code.iseq.clone()],
                Ok(_) => continue,
                Err(error) => {
                    faults.push(format!("{label}: {}", self.summarize(error)));
                    continue;
                }
            };
            while let Some(iseq) = pending.pop() {
                pending.extend(iseq.children.iter().cloned());
                for insn in &iseq.insns {
                    let crate::iseq::Insn::InvokeBuiltin { argc, name } = *insn else { continue };
                    let accepts = |builtin: &Builtin| {
                        (builtin.signature.least..=builtin.signature.most.unwrap_or(usize::MAX)).contains(&argc.into())
                    };
                    if !self.primitive(name).is_ok_and(accepts) {
                        faults
                            .push(format!("{label}: no primitive {} takes {argc} arguments", self.symbols.text(name)));
                    }
                }
            }
        }
        faults
    }
}

#[test]
fn every_method_compiles_and_finds_its_primitives() {
    let (faults, _vm) = Vm::run(Vm::audit_core_library);
    assert_eq!(faults, Vec::<String>::new());
}
