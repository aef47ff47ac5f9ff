//! Installs compiled units: cranelift-jit links them, in memory that comes from our own [`Arena`].

use super::arena::Arena;
use super::stubs::{Stub, Stubs};
use super::{Code, Compiled, Error, Target};
use crate::abi::Address;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{FuncId, Linkage, Module, ModuleError, ModuleRelocTarget, ModuleResult};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// As far as a direct call reaches on AArch64.
const MAX_LIMIT: usize = 128 << 20;

/// The code of one VM. It maps nothing until the first unit arrives, and its code must not run after it is dropped.
pub struct CodeMemory {
    limit: usize,
    linker: Option<Linker>,
}

impl CodeMemory {
    pub fn new(limit_bytes: usize) -> Result<Self, Error> {
        if limit_bytes == 0 {
            return Err(Error::Full);
        }
        Ok(Self { limit: limit_bytes.min(MAX_LIMIT), linker: None })
    }

    /// The unit's entry point. Only the thread that runs this memory's code may install.
    pub fn install(&mut self, compiled: &Compiled) -> Result<Address, Error> {
        let linker = match &mut self.linker {
            Some(linker) => linker,
            None => self.linker.insert(Linker::new(self.limit)?),
        };
        let stubs = linker.stubs(&compiled.stubs)?;
        let unit = linker.define(&compiled.name, &compiled.code, &stubs)?;
        Ok(Address(linker.module.get_finalized_function(unit).expose_provenance() as u64))
    }

    /// Gives back a unit that is on no stack and will not be called again.
    pub fn free(&mut self, entry: Address) {
        if let Some(linker) = &self.linker {
            linker.arena.lock().release(entry.0 as usize);
        }
    }

    /// In bytes.
    pub fn used(&self) -> usize {
        self.linker.as_ref().map_or(0, |linker| linker.arena.lock().used())
    }
}

struct Linker {
    module: JITModule,
    arena: SharedArena,
    stubs: Vec<(Arc<Stubs>, Vec<FuncId>)>,
    defined: u64,
}

impl Linker {
    fn new(limit: usize) -> Result<Self, Error> {
        let arena = SharedArena(Arc::new(Mutex::new(Arena::new(limit).map_err(Error::Memory)?)));
        let mut builder = JITBuilder::with_isa(Target::Host.isa()?, cranelift_module::default_libcall_names());
        builder.memory_provider(Box::new(arena.clone()));
        Ok(Self { module: JITModule::new(builder), arena, stubs: Vec::new(), defined: 0 })
    }

    /// Installs the stubs of a VM, unless they are there.
    fn stubs(&mut self, stubs: &Arc<Stubs>) -> Result<Vec<FuncId>, Error> {
        let known = self.stubs.iter().position(|(other, _)| other.serve(&stubs.runtime));
        let index = known.unwrap_or_else(|| {
            self.stubs.push((stubs.clone(), Vec::new()));
            self.stubs.len() - 1
        });
        for (stub, code) in Stub::ALL.iter().zip(&stubs.code).skip(self.stubs[index].1.len()) {
            let id = self.define(stub.name(), code, &[])?;
            self.stubs[index].1.push(id);
        }
        Ok(self.stubs[index].1.clone())
    }

    fn define(&mut self, name: &str, code: &Code, stubs: &[FuncId]) -> Result<FuncId, Error> {
        let mut relocations = code.relocations.clone();
        for relocation in &mut relocations {
            if let ModuleRelocTarget::User { index, .. } = relocation.name {
                relocation.name = stubs[index as usize].into();
            }
        }
        // `perf` shows this name. The number keeps it unique.
        self.defined += 1;
        let name = format!("{name} [{}]", self.defined);
        let signature = self.module.make_signature();
        let id = self.module.declare_function(&name, Linkage::Local, &signature)?;
        self.module.define_function_bytes(id, 1, &code.bytes, &relocations)?;
        self.module.finalize_definitions()?;
        Ok(id)
    }
}

impl From<ModuleError> for Error {
    fn from(error: ModuleError) -> Self {
        match error {
            ModuleError::Allocation { err } if err.kind() == io::ErrorKind::StorageFull => Self::Full,
            ModuleError::Allocation { err } => Self::Memory(err),
            other => Self::Codegen(other.to_string()),
        }
    }
}

/// The module takes its provider for good, and freeing needs the arena too.
#[derive(Clone)]
struct SharedArena(Arc<Mutex<Arena>>);

impl SharedArena {
    fn lock(&self) -> MutexGuard<'_, Arena> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl JITMemoryProvider for SharedArena {
    /// Only functions are ever defined, and the arena's own alignment is enough for them.
    fn allocate(&mut self, size: usize, _: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        self.lock().allocate(size)
    }

    /// Dropping the arena unmaps it.
    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        self.lock().seal().map_err(|err| ModuleError::Allocation { err })
    }
}
