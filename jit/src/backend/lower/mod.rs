//! Lowers the IR to CLIF, the same way for every CPU.
//!
//! Cranelift's mid-end is off, so what is written here is what gets selected, in this order. Constants, tagged
//! fixnums and comparisons take one instruction at most: they are made again at each use and hold no register.
//!
//! Every `brif` names the block that should fall through second. Cranelift orders blocks by a walk that puts the
//! first successor last, which also keeps exits out of the loops that its register allocator sees.

mod analysis;
mod boxing;
mod calls;
mod control;
mod division;
mod exits;
mod guards;
mod heap;
mod numbers;
mod test;
mod type_test;

use super::stubs::Stub;
use super::{Note, Options};
use crate::abi::{Address, ExitMap, Identity, Runtime, link};
use crate::ir::{BlockId, Cfg, Function, Loops, Op, Repr, StateId, ValueId};
use crate::layout::{WORD, tag};
use analysis::Facts;
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, Block, FuncRef, InstBuilder, MemFlagsData, SigRef, SourceLoc, StackSlot, StackSlotData,
    StackSlotKind, Value,
};
use cranelift_codegen::packed_option::ReservedValue;
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use exits::Exits;

pub struct Lowered {
    pub exits: Vec<ExitMap>,
    pub guards: Vec<(Op, u32)>,
    /// By source location; empty unless a listing is wanted.
    pub notes: Vec<Note>,
}

/// For every access: the IR's guards have made it valid.
const TRUSTED: MemFlagsData = MemFlagsData::trusted();

struct Lowering<'a, 'b> {
    builder: &'a mut FunctionBuilder<'b>,
    function: &'a Function,
    runtime: &'a Runtime,
    identity: Identity,
    options: &'a Options,
    loops: Loops,
    facts: Facts,
    /// `None` for what is made at each use.
    values: Vec<Option<Value>>,
    blocks: Vec<Option<Block>>,
    /// Whether the code being written is seldom run.
    cold: bool,
    /// The lowest slot of the frame. Stubs, buffered operands and exits take turns with it.
    scratch: StackSlot,
    link: StackSlot,
    /// The addresses of those two, for stores alone: each store folds its own into the instruction.
    slot_addresses: [Value; 2],
    stubs: [Option<FuncRef>; Stub::ALL.len()],
    signatures: Vec<SigRef>,
    exits: Exits,
    notes: Vec<Note>,
}

pub fn lower(
    builder: &mut FunctionBuilder<'_>,
    function: &Function,
    runtime: &Runtime,
    identity: Identity,
    options: &Options,
) -> Lowered {
    let cfg = Cfg::new(function);
    let mut slot = || builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3));
    let (scratch, link) = (slot(), slot());
    let mut lowering = Lowering {
        builder,
        function,
        runtime,
        identity,
        options,
        loops: Loops::new(function, &cfg),
        facts: Facts::new(function, &cfg),
        values: vec![None; function.insts.len()],
        blocks: vec![None; function.blocks.len()],
        cold: false,
        scratch,
        link,
        slot_addresses: [Value::reserved_value(); 2],
        stubs: Default::default(),
        signatures: Vec::new(),
        exits: Exits::default(),
        notes: Vec::new(),
    };
    lowering.enter();
    for &block in cfg.order() {
        lowering.lower_block(block);
    }
    let exits = lowering.write_exits();
    Lowered { exits, guards: lowering.exits.guards, notes: lowering.notes }
}

const fn clif_type(repr: Repr) -> clif::Type {
    match repr {
        Repr::Value | Repr::Int => I64,
        Repr::Float => F64,
        Repr::Bool => I8,
    }
}

impl<'b> Lowering<'_, 'b> {
    fn enter(&mut self) {
        let entry = self.builder.create_block();
        self.blocks[Function::ENTRY.index()] = Some(entry);
        self.builder.func.signature.returns.push(AbiParam::new(I64));
        for &param in &self.function[Function::ENTRY].params {
            let ty = clif_type(self.function[param].repr);
            self.builder.func.signature.params.push(AbiParam::new(ty));
            self.values[param.index()] = Some(self.builder.append_block_param(entry, ty));
        }
        self.builder.switch_to_block(entry);
        self.slot_addresses = [self.scratch, self.link].map(|slot| self.ins().stack_addr(I64, slot, 0));
        if self.facts.needs_link {
            self.builder.func.sized_stack_slots[self.link].size = link::SIZE as u32;
            if let Some(&caller) = self.builder.block_params(entry).first() {
                self.store_in(self.link, link::PARENT, caller);
            }
        }
    }

    fn lower_block(&mut self, id: BlockId) {
        if self.only_exits(id).is_some() {
            return;
        }
        if id != Function::ENTRY {
            let block = self.block(id);
            self.builder.switch_to_block(block);
            self.cold = self.is_cold(id);
        }
        let block = &self.function[id];
        for (index, &inst) in block.insts.iter().enumerate() {
            if self.facts.is_live(inst) && !self.facts.is_fused(inst) {
                if let Some(state) = self.function[inst].state {
                    self.note_place(state);
                }
                self.values[inst.index()] = self.lower_inst(inst, &block.insts[index + 1..], id);
            }
        }
        self.lower_terminator(id);
    }

    /// `rest` is what follows in the block. The result is `None` if there is none, or if each use makes it.
    fn lower_inst(&mut self, id: ValueId, rest: &[ValueId], block: BlockId) -> Option<Value> {
        let inst = &self.function[id];
        let args = &inst.args[..];
        Some(match inst.op {
            Op::Const { .. }
            | Op::IntConst(_)
            | Op::FloatConst(_)
            | Op::BoolConst(_)
            | Op::Param
            | Op::Link
            | Op::Refine(_)
            | Op::Assume(_)
            | Op::BoxInt
            | Op::Truthy
            | Op::Same
            | Op::Not
            | Op::IntCompare(_)
            | Op::FloatCompare(_)
            | Op::LoopEntry { .. }
            | Op::VirtualCell(_)
            | Op::VirtualArray
            | Op::VirtualSelect
            | Op::VirtualInteger(_)
            | Op::VirtualUnsigned => return None,

            Op::Guard(_)
            | Op::GuardSame { .. }
            | Op::GuardShape(_)
            | Op::GuardFlagsClear(_)
            | Op::GuardIndex
            | Op::GuardFixnumRange
            | Op::Check(_) => {
                self.guard(id, rest);
                return None;
            }
            Op::GuardUnsigned => self.guard_unsigned(id),
            Op::FloatToInt => self.float_to_int(id),
            Op::CheckedMul => self.checked_mul(id),

            Op::Is(ty) => return self.is(id, ty, rest, block),
            Op::Select => {
                let (test, a, b) = (self.test(args[0]), self.get(args[1]), self.get(args[2]));
                self.select(test, a, b)
            }

            Op::UnboxInt => {
                let fixnum = self.get(args[0]);
                self.untag(fixnum)
            }
            Op::BoxFloat => self.box_float(args[0]),
            Op::UnboxFloat => self.unbox_float(args[0]),
            Op::BoxBool => self.box_bool(args[0]),
            Op::BoxUnsigned => self.box_unsigned(args[0]),
            Op::LowBits => self.low_bits(args[0]),
            Op::NumberToFloat => self.number_to_float(args[0]),
            Op::IntToFloat => {
                let int = self.get(args[0]);
                self.ins().fcvt_from_sint(F64, int)
            }
            Op::RawBits => self.get(args[0]),

            Op::Int(op) => self.int(op, args[0], args[1]),
            Op::IntUnary(op) => self.int_unary(op, args[0]),
            Op::Integer(op) => self.integer(op, args[0], args[1]),
            Op::Float(op) => self.float(op, args[0], args[1]),
            Op::FloatUnary(op) => self.float_unary(op, args[0]),

            Op::Allocate(header) => self.allocate_cell(header, args),
            Op::NewArray => self.new_array(args),
            Op::Load(field) => self.load_field(field, args[0]),
            Op::LoadElement => self.load_element(args[0], args[1]),
            Op::LoadByte => self.load_byte(args[0], args[1]),
            Op::Store { field, barrier } => {
                self.store_field(field, args[0], args[1], barrier);
                return None;
            }
            Op::StoreElement { barrier } => {
                self.store_element(args[0], args[1], args[2], barrier);
                return None;
            }
            Op::Push { barrier } => {
                self.push(args[0], args[1], barrier);
                return None;
            }
            Op::StoreByte => {
                self.store_byte(args[0], args[1], args[2]);
                return None;
            }

            Op::Call(call) => self.call(id, call),
            Op::Poll { site } => {
                self.poll(id, site);
                return None;
            }
        })
    }

    /// The value, for a use at the current place.
    fn get(&mut self, id: ValueId) -> Value {
        let id = self.origin(id);
        if let Some(value) = self.values[id.index()] {
            return value;
        }
        if let Some(word) = self.constant(id) {
            return self.word(word);
        }
        let inst = &self.function[id];
        match inst.op {
            Op::FloatConst(bits) => self.ins().f64const(Ieee64::with_bits(bits)),
            Op::BoolConst(truth) => self.ins().iconst(I8, i64::from(truth)),
            Op::Link => self.link_address(),
            Op::BoxInt => {
                let int = self.get(inst.args[0]);
                self.tag(int)
            }
            _ => {
                let test = self.test(id);
                self.truth(test)
            }
        }
    }

    /// Looks through the guards that pass a value on.
    fn origin(&self, mut id: ValueId) -> ValueId {
        while self.function[id].op.passes_operand_on() && !matches!(self.function[id].op, Op::GuardSame { .. }) {
            id = self.function[id].args[0];
        }
        id
    }

    /// The word of a constant `Value` or `Int`.
    fn constant(&self, id: ValueId) -> Option<i64> {
        let inst = &self.function[self.origin(id)];
        match inst.op {
            Op::Const { bits, .. } | Op::GuardSame { bits, .. } => Some(bits as i64),
            Op::IntConst(number) => Some(number),
            Op::BoxInt => self.constant(inst.args[0]).map(|number| tag::fixnum(number) as i64),
            _ => None,
        }
    }

    fn ins(&mut self) -> FuncInstBuilder<'_, 'b> {
        self.builder.ins()
    }

    fn word(&mut self, word: i64) -> Value {
        self.ins().iconst(I64, word)
    }

    fn address(&mut self, address: Address) -> Value {
        self.word(address.0 as i64)
    }

    fn load(&mut self, ty: clif::Type, base: Value, offset: usize) -> Value {
        self.ins().load(ty, TRUSTED, base, offset as i32)
    }

    fn store(&mut self, base: Value, offset: usize, value: Value) {
        self.ins().store(TRUSTED, value, base, offset as i32);
    }

    fn store_word(&mut self, base: Value, offset: usize, word: u64) {
        let value = self.word(word as i64);
        self.store(base, offset, value);
    }

    fn store_in(&mut self, slot: StackSlot, offset: usize, value: Value) {
        self.store(self.slot_addresses[usize::from(slot == self.link)], offset, value);
    }

    /// Stores a value in a word of the scratch slot.
    fn store_scratch(&mut self, index: usize, value: Value) {
        self.reserve_scratch(index + 1);
        self.store_in(self.scratch, index * WORD, value);
    }

    fn reserve_scratch(&mut self, words: usize) {
        let size = &mut self.builder.func.sized_stack_slots[self.scratch].size;
        *size = (*size).max((words * WORD) as u32);
    }

    fn link_address(&mut self) -> Value {
        let link = self.link;
        self.ins().stack_addr(I64, link, 0)
    }

    /// The value as a whole register, the way that calls and exits want it.
    fn get_widened(&mut self, id: ValueId) -> Value {
        let value = self.get(id);
        if self.function[id].repr == Repr::Bool { self.ins().uextend(I64, value) } else { value }
    }

    /// Starts a stretch of code whose note differs from the last one as `change` says.
    fn note(&mut self, change: impl FnOnce(&mut Note)) {
        if self.options.dump_asm {
            let mut note = self.notes.last().copied().unwrap_or_default();
            change(&mut note);
            self.builder.set_srcloc(SourceLoc::new(self.notes.len() as u32));
            self.notes.push(note);
        }
    }

    fn note_place(&mut self, state: StateId) {
        let state = &self.function[state];
        self.note(|note| (note.place, note.check) = (Some((state.frame, state.pc)), None));
    }
}
