//! From IR to running machine code.
//!
//! A [`Compiler`] lowers a function to CLIF and has Cranelift compile it, on any thread. The Ruby thread then puts
//! the result into its [`CodeMemory`].

mod arena;
mod disassemble;
mod lower;
mod memory;
mod stubs;
mod target;

pub use memory::CodeMemory;
pub use target::Target;

use crate::abi::{ExitMap, Identity, Runtime};
use crate::ir::{FrameId, Function, Pc};
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, ModuleReloc};
use std::sync::Arc;
use std::{fmt, io};
use stubs::Stubs;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Every guard also asks [`Runtime::stress`] whether to fail.
    pub stress: bool,
    /// Fills in [`Compiled::clif`].
    pub dump_clif: bool,
    /// Fills in [`Compiled::asm`] and [`Compiled::positions`].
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

/// The code from `offset` up to the next position belongs to this bytecode instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Position {
    pub offset: u32,
    pub frame: FrameId,
    pub pc: Pc,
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
    pub clif: Option<String>,
    pub asm: Option<String>,
    pub positions: Vec<Position>,
    name: String,
    stubs: Arc<Stubs>,
}

impl Compiled {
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

        let (mut asm, mut positions) = (None, Vec::new());
        if options.dump_asm {
            let notes = self.workshop.place(&lowered.notes);
            positions = disassemble::positions(&notes);
            asm = Some(disassemble::listing(isa.triple().architecture, &code.bytes, &notes, &lowered.exits));
        }
        Ok(Compiled { code, exits: lowered.exits, clif, asm, positions, name: function.name.clone(), stubs })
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

    /// The offsets at which the code for each note starts, in order.
    fn place(&self, notes: &[lower::Note]) -> Vec<(u32, lower::Note)> {
        let ranges = self.context.compiled_code().into_iter().flat_map(|code| code.buffer.get_srclocs_sorted());
        ranges.filter_map(|range| Some((range.start, *notes.get(range.loc.bits() as usize)?))).collect()
    }
}
