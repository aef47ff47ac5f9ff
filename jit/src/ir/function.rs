//! The graph: blocks, instructions and frame states, in arenas.

use super::{Op, Repr, Type};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

macro_rules! arena_ids {
    ($($id:ident => $arena:ident: $item:ty;)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $id(pub u32);

        impl $id {
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Function {
            type Output = $item;
            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$arena[id.index()]
            }
        }

        impl IndexMut<$id> for Function {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$arena[id.index()]
            }
        }
    )*};
}

arena_ids! {
    ValueId => insts: Inst;
    BlockId => blocks: Block;
    StateId => states: FrameState;
}

/// The runtime's name for one method or block activation in a unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FrameId(pub u32);

/// The index of a bytecode instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Pc(pub u32);

/// What the interpreter needs to go on in one frame. An inlined frame has its caller's state as parent.
#[derive(Clone, PartialEq, Debug)]
pub struct FrameState {
    pub parent: Option<StateId>,
    pub frame: FrameId,
    pub pc: Pc,
    /// In any representation; `None` where the value is dead.
    pub values: Vec<Option<ValueId>>,
}

/// An instruction, which is also the value that it defines.
#[derive(Clone, PartialEq, Debug)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<ValueId, 4>,
    pub state: Option<StateId>,
    pub repr: Repr,
    /// Meaningful for `Repr::Value` only.
    pub ty: Type,
}

#[derive(Clone, PartialEq, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub args: Vec<ValueId>,
}

#[derive(Clone, PartialEq, Debug, Default)]
pub enum Terminator {
    Jump(Edge),
    Branch {
        condition: ValueId,
        then: Edge,
        otherwise: Edge,
    },
    /// On an `Int`. No two cases have one number.
    Switch {
        value: ValueId,
        cases: Vec<(i64, Edge)>,
        default: Edge,
    },
    Return(ValueId),
    /// Leaves for the interpreter.
    Exit(StateId),
    #[default]
    Unreachable,
}

#[derive(Clone, PartialEq, Debug, Default)]
pub struct Block {
    pub params: Vec<ValueId>,
    pub insts: Vec<ValueId>,
    pub terminator: Terminator,
    /// Seldom runs: laid out apart, and no reason to hoist anything.
    pub cold: bool,
}

/// One unit of compilation. Its graph is reducible, and may have unreachable blocks and critical edges.
#[derive(Clone, PartialEq, Debug)]
pub struct Function {
    pub name: String,
    pub blocks: Vec<Block>,
    pub insts: Vec<Inst>,
    pub states: Vec<FrameState>,
}

impl Function {
    pub const ENTRY: BlockId = BlockId(0);

    pub fn new(name: String) -> Self {
        Self { name, blocks: vec![Block::default()], insts: Vec::new(), states: Vec::new() }
    }

    pub fn add_block(&mut self) -> BlockId {
        self.blocks.push(Block::default());
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn add_state(&mut self, state: FrameState) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    /// `ty` must hold for every argument that the parameter receives.
    pub fn add_param(&mut self, block: BlockId, repr: Repr, ty: Type) -> ValueId {
        let param = self.add_inst(Inst { op: Op::Param, args: SmallVec::new(), state: None, repr, ty });
        self[block].params.push(param);
        param
    }

    pub(crate) fn add_inst(&mut self, inst: Inst) -> ValueId {
        self.insts.push(inst);
        ValueId(self.insts.len() as u32 - 1)
    }

    /// Makes an instruction that is in no block yet.
    pub fn create(&mut self, op: Op, args: &[ValueId], state: Option<StateId>) -> ValueId {
        let (repr, ty) = self.result_of(op, args);
        self.add_inst(Inst { op, args: args.into(), state, repr, ty })
    }

    pub fn append(&mut self, block: BlockId, op: Op, args: &[ValueId], state: Option<StateId>) -> ValueId {
        let value = self.create(op, args, state);
        self[block].insts.push(value);
        value
    }

    /// The representation and type of an operation's result. One without a result counts as a `Value` of no type.
    pub fn result_of(&self, op: Op, args: &[ValueId]) -> (Repr, Type) {
        use super::Width;
        let value = |ty| (Repr::Value, ty);
        match op {
            Op::Const { ty, .. } | Op::GuardSame { ty, .. } => value(ty),
            Op::Guard(ty) | Op::Refine(ty) | Op::Assume(ty) => value(self[args[0]].ty.intersection(ty)),
            Op::GuardShape(_) | Op::GuardFlagsClear(_) => value(self[args[0]].ty),
            Op::Select => (self[args[1]].repr, self[args[1]].ty.union(self[args[2]].ty)),
            Op::BoxInt => value(Type::FIXNUM),
            Op::BoxFloat => value(Type::FLOAT),
            Op::BoxBool => value(Type::BOOLEAN),
            Op::BoxUnsigned | Op::Integer(_) | Op::VirtualUnsigned | Op::VirtualInteger(_) => value(Type::INTEGER),
            Op::Allocate(header) | Op::VirtualCell(header) => value(Type::instance(header.kind, header.class)),
            Op::NewArray | Op::VirtualArray => value(Type::ARRAY),
            Op::Load(super::Field { width: Width::Value(ty), .. }) => value(ty),
            Op::Param | Op::LoadElement | Op::VirtualSelect => value(Type::ANY),
            Op::Call(call) => (call.repr, call.ty),
            Op::IntConst(_)
            | Op::Link
            | Op::GuardIndex
            | Op::GuardFixnumRange
            | Op::GuardUnsigned
            | Op::UnboxInt
            | Op::LowBits
            | Op::FloatToInt
            | Op::RawBits
            | Op::Int(_)
            | Op::IntUnary(_)
            | Op::CheckedMul
            | Op::Load(_)
            | Op::LoadByte => (Repr::Int, Type::ANY),
            Op::FloatConst(_)
            | Op::UnboxFloat
            | Op::NumberToFloat
            | Op::IntToFloat
            | Op::Float(_)
            | Op::FloatUnary(_) => (Repr::Float, Type::ANY),
            Op::BoolConst(_)
            | Op::Is(_)
            | Op::Truthy
            | Op::Same
            | Op::Not
            | Op::IntCompare(_)
            | Op::FloatCompare(_) => (Repr::Bool, Type::ANY),
            Op::Check(_)
            | Op::Store { .. }
            | Op::StoreElement { .. }
            | Op::Push { .. }
            | Op::StoreByte
            | Op::Poll { .. }
            | Op::LoopEntry { .. } => value(Type::NEVER),
        }
    }
}
