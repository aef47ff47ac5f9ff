//! Stubs that call the runtime and preserve every register, for slow paths that rejoin.
//!
//! A stub takes no register, not even for an argument, so the hot path around it is allocated as if the call were not
//! there. Its argument and its result travel in the word at the caller's stack pointer. The registers that it saves
//! lie in its frame, where the collector finds them.

use super::{Code, Error, Workshop};
use crate::abi::{Address, Runtime};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::FunctionBuilder;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stub {
    /// `size class -> cell`
    Allocate,
    /// `cell`
    Remember,
    /// `array`
    GrowArray,
    /// `link -> whether to exit`
    Poll,
    /// `-> whether to fail`
    Stress,
}

impl Stub {
    pub const ALL: [Self; 5] = [Self::Allocate, Self::Remember, Self::GrowArray, Self::Poll, Self::Stress];

    /// The field of [`Runtime`] that it calls.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Allocate => "allocate",
            Self::Remember => "remember",
            Self::GrowArray => "grow_array",
            Self::Poll => "poll",
            Self::Stress => "stress",
        }
    }

    const fn helper(self, runtime: &Runtime) -> Address {
        match self {
            Self::Allocate => runtime.allocate,
            Self::Remember => runtime.remember,
            Self::GrowArray => runtime.grow_array,
            Self::Poll => runtime.poll,
            Self::Stress => runtime.stress,
        }
    }

    fn write(self, builder: &mut FunctionBuilder<'_>, runtime: &Runtime) {
        /// From a frame pointer to the caller's stack pointer, on both CPUs: the saved pointer and return address.
        const FRAME_RECORD: i32 = 16;

        let mut signature = Signature::new(builder.func.signature.call_conv);
        builder.func.signature.call_conv = CallConv::PreserveAll;
        let entry = builder.create_block();
        builder.switch_to_block(entry);

        let frame = builder.ins().get_frame_pointer(I64);
        let argument = builder.ins().load(I64, MemFlagsData::trusted(), frame, FRAME_RECORD);
        if self == Self::Poll {
            let current_link = builder.ins().iconst(I64, runtime.current_link.0 as i64);
            builder.ins().store(MemFlagsData::trusted(), argument, current_link, 0);
        }

        // The C convention lets a helper ignore the argument, and leave any word as its result.
        signature.params.extend([AbiParam::new(I64); 2]);
        signature.returns.push(AbiParam::new(I64));
        let signature = builder.import_signature(signature);
        let vm = builder.ins().iconst(I64, runtime.vm.0 as i64);
        let helper = builder.ins().iconst(I64, self.helper(runtime).0 as i64);
        let call = builder.ins().call_indirect(signature, helper, &[vm, argument]);
        let result = builder.inst_results(call)[0];
        builder.ins().store(MemFlagsData::trusted(), result, frame, FRAME_RECORD);
        builder.ins().return_(&[]);
    }
}

/// The stubs of one VM.
pub struct Stubs {
    pub runtime: Runtime,
    /// In the order of [`Stub::ALL`].
    pub code: Vec<Code>,
}

impl Stubs {
    pub(super) fn compile(workshop: &mut Workshop, isa: &dyn TargetIsa, runtime: &Runtime) -> Result<Self, Error> {
        let code = Stub::ALL.iter().map(|stub| {
            workshop.build(isa, |builder| stub.write(builder, runtime));
            workshop.generate(isa)
        });
        Ok(Self { runtime: runtime.clone(), code: code.collect::<Result<_, _>>()? })
    }

    pub fn serve(&self, runtime: &Runtime) -> bool {
        self.runtime == *runtime
    }
}
