//! The CPUs that code is generated for, and Cranelift's settings.

use super::Error;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use target_lexicon::triple;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// This machine, with all its features. Only this code may be installed.
    Host,
    X86_64,
    Aarch64,
}

const SETTINGS: [(&str, &str); 5] = [
    // This turns off only Cranelift's mid-end: instruction selection and the backtracking allocator stay. Our passes
    // have done its work already, and lowering counts on it that no load is merged or moved.
    ("opt_level", "none"),
    ("regalloc_algorithm", "backtracking"),
    ("preserve_frame_pointers", "true"),
    ("unwind_info", "false"),
    ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
];

impl Target {
    pub(super) fn isa(self) -> Result<OwnedTargetIsa, Error> {
        let mut flags = settings::builder();
        for (name, value) in SETTINGS {
            flags.set(name, value).map_err(refusal)?;
        }
        let cpu = match self {
            Self::Host => cranelift_native::builder().map_err(refusal)?,
            Self::X86_64 => {
                let mut cpu = isa::lookup(triple!("x86_64-unknown-linux-gnu")).map_err(refusal)?;
                cpu.enable("x86-64-v3").map_err(refusal)?;
                cpu
            }
            Self::Aarch64 => isa::lookup(triple!("aarch64-unknown-linux-gnu")).map_err(refusal)?,
        };
        cpu.finish(settings::Flags::new(flags)).map_err(refusal)
    }
}

fn refusal(error: impl ToString) -> Error {
    Error::Codegen(error.to_string())
}
