//! Calls to helpers, other units and stubs, and the poll.

use super::test::Test;
use super::{Lowering, clif_type};
use crate::abi::{Address, ExitCause, link};
use crate::backend::stubs::Stub;
use crate::ir::{Call, CallTarget, Failure, ValueId};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    self as clif, AbiParam, ExtFuncData, ExternalName, InstBuilder, SigRef, Signature, UserExternalName, Value,
};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

impl Lowering<'_, '_> {
    pub(super) fn call(&mut self, id: ValueId, call: Call) -> Value {
        let declined = (call.failure == Failure::Declines).then(|| self.failure(id));
        if let Some(site) = call.site {
            self.store_site(site);
            if let CallTarget::Helper(_) = call.target {
                let (current, link) = (self.address(self.runtime.current_link), self.link_address());
                self.store(current, 0, link);
            }
        }
        let args = self.arguments(id, call);
        let callee = match call.target {
            CallTarget::Helper(helper) => self.address(helper),
            CallTarget::Entry(cell) => {
                let cell = self.address(cell);
                self.load(I64, cell, 0)
            }
        };
        self.note(|note| note.cell = if let CallTarget::Entry(cell) = call.target { Some(cell) } else { None });
        let result = self.call_address(call.name, callee, &args, clif_type(call.repr));
        self.note(|note| note.cell = None);

        if let Some(exit) = declined {
            self.leave_if(Test::Zero(result), exit);
        } else if call.failure != Failure::Never {
            let exit = self.call_exit(self.state_of(id), result);
            self.note_check(id, exit);
            let mut outcome = result;
            if call.failure != Failure::Raises {
                let valid = self.address(self.identity.valid);
                let valid = self.load(clif_type(call.repr), valid, 0);
                outcome = if call.failure == Failure::Caught { valid } else { self.ins().band(result, valid) };
            }
            self.leave_if(Test::Zero(outcome), exit);
        }
        result
    }

    fn arguments(&mut self, id: ValueId, call: Call) -> SmallVec<Value, 8> {
        let operands = &self.function[id].args;
        let (direct, buffered) = operands.split_at(operands.len() - call.buffered.map_or(0, usize::from));
        for (index, &operand) in buffered.iter().enumerate() {
            let value = self.get_widened(operand);
            self.store_scratch(index, value);
        }
        let mut args = SmallVec::new();
        if let CallTarget::Entry(_) = call.target {
            args.push(self.link_address());
        }
        args.extend(direct.iter().map(|&operand| self.get_widened(operand)));
        if call.buffered.is_some() {
            let scratch = self.scratch;
            args.push(self.ins().stack_addr(I64, scratch, 0));
        }
        args
    }

    fn store_site(&mut self, site: Address) {
        let site = self.address(site);
        self.store_in(self.link, link::SITE, site);
    }

    /// A call by the C convention.
    pub(super) fn call_address(
        &mut self,
        name: &'static str,
        callee: Value,
        args: &[Value],
        result: clif::Type,
    ) -> Value {
        let signature = self.signature(args, result);
        self.note(|note| note.callee = name);
        let call = self.ins().call_indirect(signature, callee, args);
        self.builder.inst_results(call)[0]
    }

    fn signature(&mut self, args: &[Value], result: clif::Type) -> SigRef {
        let function = &*self.builder.func;
        let params = || args.iter().map(|&arg| AbiParam::new(function.dfg.value_type(arg)));
        let fits =
            |known: &Signature| known.returns[0].value_type == result && known.params.iter().copied().eq(params());
        if let Some(&known) = self.signatures.iter().find(|&&known| fits(&function.dfg.signatures[known])) {
            return known;
        }
        let call_conv = function.signature.call_conv;
        let signature = Signature { params: params().collect(), returns: vec![AbiParam::new(result)], call_conv };
        let signature = self.builder.import_signature(signature);
        self.signatures.push(signature);
        signature
    }

    /// Gives the address of the word that the stub shares with its caller.
    ///
    /// That is the word at the stack pointer. It belongs to the area for stack arguments if the unit has one, and to
    /// the scratch slot otherwise, and neither is in use across a stub.
    pub(super) fn call_stub(&mut self, stub: Stub, argument: Option<Value>) -> Value {
        self.reserve_scratch(1);
        let shared = self.ins().get_stack_pointer(I64);
        if let Some(argument) = argument {
            self.store(shared, 0, argument);
        }
        let callee = *self.stubs[stub as usize].get_or_insert_with(|| {
            let name = self.builder.func.declare_imported_user_function(UserExternalName::new(0, stub as u32));
            let signature = self.builder.import_signature(Signature::new(CallConv::PreserveAll));
            let name = ExternalName::User(name);
            self.builder.import_function(ExtFuncData { name, signature, colocated: true, patchable: false })
        });
        self.note(|note| note.callee = stub.name());
        self.ins().call(callee, &[]);
        shared
    }

    pub(super) fn ask_stub(&mut self, stub: Stub, argument: Option<Value>) -> Value {
        let shared = self.call_stub(stub, argument);
        self.load(I64, shared, 0)
    }

    pub(super) fn poll(&mut self, id: ValueId, site: Address) {
        let exit = self.exit(self.state_of(id), ExitCause::Poll);
        self.note_check(id, exit);
        let (stack, limit) = (self.ins().get_stack_pointer(I64), self.address(self.runtime.stack_limit));
        let limit = self.load(I64, limit, 0);
        let (slow, on) = (self.new_block(true), self.new_block(false));
        self.branch(Test::Int(IntCC::UnsignedLessThan, stack, limit), slow, on);

        self.enter_block(slow);
        self.store_site(site);
        let link = self.link_address();
        let leaves = self.ask_stub(Stub::Poll, Some(link));
        self.branch(Test::NonZero(leaves), exit, on);
        self.enter_block(on);
    }
}
