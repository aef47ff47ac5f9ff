//! From IR to running machine code.
//!
//! A [`Compiler`] lowers a function to CLIF and has Cranelift compile it, on any thread. The Ruby thread then puts
//! the result into its [`CodeMemory`].

mod arena;
mod disassemble;
mod listing;
mod lower;
mod memory;
mod stubs;
mod target;

pub use listing::{Line, Listing};
pub use memory::CodeMemory;
pub use target::Target;

use crate::abi::{Address, ExitMap, Identity, Runtime};
use crate::ir::{FrameId, Function, Op, Pc};
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, ModuleReloc};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, io};
use stubs::Stubs;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Every guard also asks [`Runtime::stress`] whether to fail.
    pub stress: bool,
    /// Fills in [`Compiled::clif`].
    pub dump_clif: bool,
    /// Fills in [`Compiled::asm`].
    pub dump_asm: bool,
}

#[derive(Debug)]
pub enum Error {
    /// The code memory is spent.
    Full,
    /// The system would not map or protect code memory.
    Memory(io::Error),
    /// Cranelift refused the CPU or the function.
    Codegen(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Full => f.write_str("code memory is full"),
            Self::Memory(error) => write!(f, "no code memory: {error}"),
            Self::Codegen(message) => write!(f, "code generation failed: {message}"),
        }
    }
}

impl std::error::Error for Error {}

/// What a stretch of machine code is for.
#[derive(Clone, Copy, Default, Debug)]
pub struct Note {
    /// The last bytecode instruction that had a frame state.
    pub place: Option<(FrameId, Pc)>,
    /// It tests what this operation needs, and otherwise takes this exit.
    pub check: Option<(Op, u32)>,
    /// It is part of this exit.
    pub exit: Option<u32>,
    /// What a call here calls, and for a unit the cell that holds its entry.
    pub callee: &'static str,
    pub cell: Option<Address>,
}

/// Machine code that is not yet at an address.
#[derive(Clone)]
pub struct Code {
    bytes: Vec<u8>,
    /// Calls to stubs, by their index.
    relocations: Vec<ModuleReloc>,
}

/// One unit, ready to install.
#[derive(Clone)]
pub struct Compiled {
    pub code: Code,
    /// By the index that [`Runtime::exit`] is given.
    pub exits: Vec<ExitMap>,
    /// Each guard, with the index of its exit.
    pub guards: Vec<(Op, u32)>,
    pub clif: Option<String>,
    pub asm: Option<Listing>,
    name: String,
    stubs: Arc<Stubs>,
}

impl Compiled {
    /// Before calls to stubs are linked.
    pub fn bytes(&self) -> &[u8] {
        &self.code.bytes
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.code.bytes.len()
    }
}

/// Compiles one function after another, and keeps Cranelift's buffers between them.
pub struct Compiler {
    target: Target,
    /// Made for the first function, since asking the CPU for its features is slow.
    isa: Option<OwnedTargetIsa>,
    stubs: Option<Arc<Stubs>>,
    workshop: Workshop,
}

impl Compiler {
    pub fn new(target: Target) -> Self {
        let workshop = Workshop { context: Context::new(), builder: FunctionBuilderContext::new() };
        Self { target, isa: None, stubs: None, workshop }
    }

    pub fn compile(
        &mut self,
        function: &Function,
        runtime: &Runtime,
        identity: Identity,
        options: &Options,
    ) -> Result<Compiled, Error> {
        let isa = match &self.isa {
            Some(isa) => &**isa,
            None => &**self.isa.insert(self.target.isa()?),
        };
        let stubs = match &self.stubs {
            Some(stubs) if stubs.serve(runtime) => stubs.clone(),
            _ => self.stubs.insert(Arc::new(Stubs::compile(&mut self.workshop, isa, runtime)?)).clone(),
        };

        let lowered = self.workshop.build(isa, |builder| lower::lower(builder, function, runtime, identity, options));
        let clif = options.dump_clif.then(|| self.workshop.context.func.display().to_string());
        let code = self.workshop.generate(isa)?;

        let lower::Lowered { exits, guards, notes } = lowered;
        let list = || Listing::new(isa.triple().architecture, &code.bytes, &self.workshop.place(&notes));
        let asm = options.dump_asm.then(list);
        Ok(Compiled { code, exits, guards, clif, asm, name: function.name.clone(), stubs })
    }
}

/// Cranelift's reusable state.
struct Workshop {
    context: Context,
    builder: FunctionBuilderContext,
}

impl Workshop {
    /// Starts a new CLIF function, which `write` fills in.
    fn build<T>(&mut self, isa: &dyn TargetIsa, write: impl FnOnce(&mut FunctionBuilder<'_>) -> T) -> T {
        self.context.clear();
        self.context.func.signature.call_conv = isa.default_call_conv();
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder);
        let result = write(&mut builder);
        builder.seal_all_blocks();
        builder.finalize(isa.frontend_config());
        result
    }

    fn generate(&mut self, isa: &dyn TargetIsa) -> Result<Code, Error> {
        let result = self.context.compile(isa, &mut ControlPlane::default());
        let buffer = &result.map_err(|error| Error::Codegen(format!("{:?}", error.inner)))?.buffer;
        let (bytes, relocations) = (buffer.data().to_vec(), buffer.relocs().to_vec());
        let convert = |relocation| ModuleReloc::from_mach_reloc(relocation, &self.context.func, FuncId::from_u32(0));
        Ok(Code { bytes, relocations: relocations.iter().map(convert).collect() })
    }

    /// The notes by the offset at which their code starts.
    fn place(&self, notes: &[Note]) -> BTreeMap<usize, Note> {
        let ranges = self.context.compiled_code().into_iter().flat_map(|code| code.buffer.get_srclocs_sorted());
        ranges
            .filter_map(|range| Some((range.start as usize, *notes.get(range.loc.as_abs().bits() as usize)?)))
            .collect()
    }
}
