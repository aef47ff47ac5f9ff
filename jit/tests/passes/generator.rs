//! Random programs, written as naively as the bytecode translator writes them.
//!
//! Each variable mostly holds one sort of value, so that a run gets far before a guard fails.

use crate::world::{ARRAY, Datum, NIL, World};
use rutile_jit::abi::Address;
use rutile_jit::ir::{
    BlockId, Call, CallTarget, Comparison, Edge, Effects, Failure, Field, FloatOp, FrameId, FrameState, Function,
    IntOp, IntUnary, IntegerOp, Op, Pc, Region, Repr, Speculation, Stability, StateId, Terminator, Type, ValueId,
};
use rutile_jit::layout::{ClassId, Header, Kind, ShapeId, flag, tag};

/// Holds an Integer, a number, and an object or `nil`.
const OBJECT: Header = Header::new(Kind::Object, ClassId(20)).with_shape(ShapeId(1));
const OBJECT_TYPE: Type = Type::instance(Kind::Object, ClassId(20));
const ENV: Header = Header::new(Kind::Env, ClassId::HIDDEN);
const PROC: Header = Header::new(Kind::Proc, ClassId::PROC);

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Integer,
    Number,
    Wide,
    Object,
    Array,
    Anything,
}

const VARIABLES: [Sort; 12] = {
    use Sort::{Anything, Array, Integer, Number, Object, Wide};
    [Integer, Integer, Integer, Number, Number, Wide, Wide, Object, Object, Array, Array, Anything]
};

pub struct Random(pub u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn integer(&mut self) -> i64 {
        match self.below(24) {
            0 => self.pick(&[tag::FIXNUM_MAX, tag::FIXNUM_MIN, tag::FIXNUM_MAX - 2, 1 << 31, 1 << 32, -(1 << 40)]),
            1..4 => -(self.below(4) as i64),
            _ => self.below(5) as i64,
        }
    }

    /// Its roots are the arguments: one for each variable, then an environment that holds them too.
    pub fn world(&mut self) -> World {
        let mut world = World::default();
        let number = |random: &mut Self| Datum::integer(random.integer());
        let first = world.allocate(OBJECT, vec![number(self), Datum::Float(0.5), NIL]);
        let second = world.allocate(OBJECT, vec![number(self), number(self), first.clone()]);
        let arrays = [0; 2].map(|_| world.allocate(ARRAY, (0..2 + self.below(4)).map(|_| number(self)).collect()));
        let objects = [first, second];
        for sort in VARIABLES {
            world.roots.push(match (sort, self.below(2)) {
                (Sort::Number, 0) => Datum::Float(1.5),
                (Sort::Wide, 0) => Datum::integer(u64::MAX - self.below(9) as u64),
                (Sort::Object, index) => objects[index].clone(),
                (Sort::Array, index) => arrays[index].clone(),
                (Sort::Anything, 0) => NIL,
                _ => number(self),
            });
        }
        let env = world.allocate(ENV, [&world.roots[..], &[NIL]].concat());
        world.roots.push(env);
        world.cells.iter_mut().for_each(|cell| cell.is_old = true);
        world
    }
}

pub fn program(random: &mut Random) -> Function {
    let mut function = Function::new("random".into());
    let mut variables: Vec<_> =
        (0..=VARIABLES.len()).map(|_| function.add_param(Function::ENTRY, Repr::Value, Type::ANY)).collect();
    let outer_env = variables.pop();
    // A few sorts at a time make statements meet more often.
    let mut favoured = [0; 3].map(|_| random.below(VARIABLES.len())).to_vec();
    favoured.push(random.below(VARIABLES.len()));
    let mut writer = Writer {
        function,
        random,
        block: Function::ENTRY,
        variables,
        env: None,
        parent: None,
        loops: Vec::new(),
        favoured,
        budget: 14,
    };
    writer.start(outer_env);
    writer.statements(0);
    let sort = writer.random.pick(&VARIABLES);
    let result = writer.read(sort);
    writer.function[writer.block].terminator = Terminator::Return(result);
    writer.function
}

struct Writer<'a> {
    function: Function,
    random: &'a mut Random,
    block: BlockId,
    /// Those of [`VARIABLES`], unless they are in `env`, and then the counters of the open loops.
    variables: Vec<ValueId>,
    env: Option<ValueId>,
    parent: Option<StateId>,
    /// Where `next` and `break` go.
    loops: Vec<[BlockId; 2]>,
    favoured: Vec<usize>,
    budget: usize,
}

impl Writer<'_> {
    fn start(&mut self, outer_env: Option<ValueId>) {
        for (index, sort) in VARIABLES.into_iter().enumerate() {
            if self.random.one_in(2) {
                self.variables[index] = self.expression(sort, 0);
            }
        }
        self.env = match self.random.below(4) {
            0 => outer_env.map(|env| self.emit(Op::Guard(Type::with_kind(Kind::Env)), &[env])),
            1 => {
                let words =
                    [&self.variables[..], &[self.function.append(self.block, boxed(tag::NIL), &[], None)]].concat();
                let env = self.emit(Op::Allocate(ENV), &words);
                let block = self.emit(Op::Allocate(PROC), &[env]);
                self.store(local(VARIABLES.len()), env, block);
                let field = Field::word(Region::Slot, 0).with_stability(Stability::Immutable);
                Some(self.emit(Op::Load(field.holding(Type::with_kind(Kind::Env))), &[block]))
            }
            _ => None,
        };
        if self.env.is_some() {
            self.variables = vec![self.fixnum(0); VARIABLES.len()];
        }
        let values = vec![self.env, self.random.one_in(3).then(|| self.variables[7])];
        self.parent = Some(self.function.add_state(FrameState { parent: None, frame: FrameId(0), pc: Pc(0), values }));
    }

    fn state(&mut self) -> StateId {
        let is_dead = |index| index < VARIABLES.len() && !self.favoured.contains(&index);
        let values =
            self.variables.iter().enumerate().map(|(index, &value)| (!is_dead(index)).then_some(value)).collect();
        let pc = Pc(self.function.states.len() as u32);
        self.function.add_state(FrameState { parent: self.parent, frame: FrameId(1), pc, values })
    }

    fn emit(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let state = op.has_state().then(|| self.state());
        self.function.append(self.block, op, args, state)
    }

    fn word(&mut self, number: i64) -> ValueId {
        self.emit(Op::IntConst(number), &[])
    }

    fn fixnum(&mut self, number: i64) -> ValueId {
        self.emit(boxed(tag::fixnum(number)), &[])
    }

    fn chain(&mut self, value: ValueId, ops: &[Op]) -> ValueId {
        ops.iter().fold(value, |value, &op| self.emit(op, &[value]))
    }

    fn store(&mut self, field: Field, base: ValueId, value: ValueId) {
        self.emit(Op::Store { field, barrier: true }, &[base, value]);
    }

    fn variable(&mut self, sort: Sort) -> usize {
        let all = (0..VARIABLES.len()).chain(self.favoured.repeat(4));
        let fitting: Vec<_> = all.filter(|&index| VARIABLES[index] == sort).collect();
        self.random.pick(&fitting)
    }

    fn read(&mut self, sort: Sort) -> ValueId {
        if sort == Sort::Integer && !self.loops.is_empty() && self.random.one_in(2) {
            return self.random.pick(&self.variables[VARIABLES.len()..]);
        }
        let index = self.variable(sort);
        self.env.map(|env| self.emit(Op::Load(local(index)), &[env])).unwrap_or(self.variables[index])
    }

    fn block_with_params(&mut self, extra: usize) -> BlockId {
        let block = self.function.add_block();
        (0..self.variables.len() + extra).for_each(|_| _ = self.function.add_param(block, Repr::Value, Type::ANY));
        block
    }

    fn jump(&mut self, target: BlockId, extra: &[ValueId]) {
        let args = [&self.variables[..self.function[target].params.len() - extra.len()], extra].concat();
        self.function[self.block].terminator = Terminator::Jump(Edge { target, args });
    }

    fn resume(&mut self, block: BlockId) {
        self.block = block;
        self.variables = self.function[block].params.clone();
    }

    fn branch(&mut self, condition: ValueId) -> [BlockId; 2] {
        let arms = [0; 2].map(|_| self.function.add_block());
        self.function[arms[1]].cold = self.random.one_in(4);
        let [then, otherwise] = arms.map(Edge::to);
        self.function[self.block].terminator = if self.random.one_in(8) {
            let operands = [condition, self.word(3), self.word(4)];
            Terminator::Switch { value: self.emit(Op::Select, &operands), cases: vec![(3, then)], default: otherwise }
        } else {
            Terminator::Branch { condition, then, otherwise }
        };
        arms
    }

    /// Writes both arms of a branch, and answers what they give.
    fn choose(&mut self, condition: ValueId, mut arm: impl FnMut(&mut Self, bool) -> ValueId) -> ValueId {
        let (merge, variables) = (self.block_with_params(1), self.variables.clone());
        for (block, truth) in self.branch(condition).into_iter().zip([true, false]) {
            (self.block, self.variables) = (block, variables.clone());
            let result = arm(self, truth);
            self.jump(merge, &[result]);
        }
        self.resume(merge);
        self.variables.pop().unwrap()
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..1 + self.random.below(if depth == 0 { 8 } else { 4 }) {
            self.budget = self.budget.saturating_sub(1);
            match self.random.below(16) {
                0..3 if depth < 3 && self.budget > 0 => self.repeat(depth),
                3..6 if depth < 4 && self.budget > 0 => {
                    let condition = self.condition();
                    self.choose(condition, |writer, is_then| {
                        if is_then || writer.random.one_in(2) {
                            writer.statements(depth + 1);
                        }
                        writer.fixnum(0)
                    });
                }
                6 => self.leave_early(),
                7..10 => self.effect(),
                _ => {
                    let index = self.random.pick(&self.favoured);
                    let value = self.expression(VARIABLES[index], 2);
                    match self.env {
                        Some(env) => self.store(local(index), env, value),
                        None => self.variables[index] = value,
                    }
                }
            }
        }
    }

    fn leave_early(&mut self) {
        let condition = self.condition();
        let [leaves, stays] = self.branch(condition);
        self.block = leaves;
        match self.loops.last() {
            Some(targets) => {
                let target = self.random.pick(targets);
                self.jump(target, &[]);
            }
            None => self.function[leaves].terminator = Terminator::Exit(self.state()),
        }
        self.block = stays;
    }

    /// A loop of a few turns, which counts up to a limit or down from it.
    fn repeat(&mut self, depth: usize) {
        let (step, over_array) = (self.random.pick(&[1, 1, -1]), self.random.one_in(2));
        let array = over_array.then(|| self.array());
        let count = self.operand(1);
        let (zero, most) = (self.word(0), self.word(3));
        let count = self.emit(Op::Int(IntOp::Min), &[count, most]);
        let limit = |writer: &mut Self| array.map_or(count, |array| writer.emit(Op::Load(Field::LENGTH), &[array]));
        let start = if step > 0 { zero } else { limit(self) };
        let start = self.emit(Op::BoxInt, &[start]);
        let after = self.block_with_params(0);
        self.variables.push(start);
        let (header, latch) = (self.block_with_params(0), self.block_with_params(0));
        let speculation =
            self.random.pick(&[Speculation::None, Speculation::Cautious, Speculation::Bold, Speculation::Bold]);
        self.emit(Op::LoopEntry { speculation }, &[]);
        self.jump(header, &[]);

        self.resume(header);
        self.emit(Op::Poll { site: Address(0) }, &[]);
        let counter = self.counter();
        let sides = if step > 0 { [counter, limit(self)] } else { [zero, counter] };
        let longest = self.word(6);
        for sides in [sides, [counter, longest]] {
            let goes_on = self.emit(Op::IntCompare(Comparison::Less), &sides);
            let [body, done] = self.branch(goes_on);
            self.block = done;
            self.jump(after, &[]);
            self.block = body;
        }
        if let Some(array) = array.filter(|_| self.random.one_in(2)) {
            let offset = self.word(step.min(0));
            let index = self.emit(Op::Int(IntOp::Add), &[counter, offset]);
            let index = self.guard_index(array, index);
            self.variables[0] = self.emit(Op::LoadElement, &[array, index]);
        }
        self.loops.push([latch, after]);
        self.statements(depth + 1);
        self.loops.pop();
        self.jump(latch, &[]);

        self.resume(latch);
        let operands = [self.counter(), self.word(step)];
        let next = self.emit(Op::Int(IntOp::Add), &operands);
        *self.variables.last_mut().unwrap() = self.chain(next, &[Op::GuardFixnumRange, Op::BoxInt]);
        self.jump(header, &[]);
        self.resume(after);
    }

    fn counter(&mut self) -> ValueId {
        self.chain(*self.variables.last().unwrap(), &[Op::Guard(Type::FIXNUM), Op::UnboxInt])
    }

    fn effect(&mut self) {
        match self.random.below(14) {
            12 => {
                let (object, array) = (self.object(), self.array());
                self.emit(Op::Push { barrier: true }, &[array, object]);
                self.store(Field::word(Region::Slot, 2), object, array);
            }
            13 if self.random.one_in(3) => {
                let guards = [(Sort::Object, 16, OBJECT_TYPE), (Sort::Integer, tag::fixnum(1), Type::FIXNUM)];
                let (sort, bits, ty) = self.random.pick(&guards);
                let value = self.expression(sort, 1);
                self.emit(Op::GuardSame { bits, ty }, &[value]);
            }
            0..4 => {
                let slot = self.random.below(3);
                let value = self.expression([Sort::Integer, Sort::Number, Sort::Object][slot], 1);
                let object = self.object();
                let object = self.emit(Op::GuardFlagsClear(flag::FROZEN), &[object]);
                self.store(Field::word(Region::Slot, slot), object, value);
            }
            4 => {
                let (value, array) = (self.expression(Sort::Integer, 1), self.array());
                self.emit(Op::Push { barrier: true }, &[array, value]);
            }
            5 | 6 => {
                let (value, array) = (self.expression(Sort::Integer, 1), self.array());
                let index = self.index(array);
                self.emit(Op::StoreElement { barrier: true }, &[array, index, value]);
            }
            7 if self.random.one_in(2) => {
                let array = self.array();
                let operands = [self.emit(Op::Load(Field::LENGTH), &[array]), self.word(1)];
                let last = self.emit(Op::Int(IntOp::Sub), &operands);
                let last = self.guard_index(array, last);
                self.store(Field::LENGTH, array, last);
            }
            7 => {
                let (field, number) = self.random.pick(&[(Field::SHAPE, 2), (Field::FLAGS, flag::FROZEN.into())]);
                let (object, number) = (self.object(), self.word(number));
                self.store(field, object, number);
            }
            _ => _ = self.call(),
        }
    }

    fn call(&mut self) -> ValueId {
        let effects = self.random.pick(&[Effects::Reads, Effects::Leaf, Effects::Any]);
        let sort = self.random.pick(&VARIABLES);
        let operand = self.env.filter(|_| self.random.one_in(3)).unwrap_or_else(|| self.read(sort));
        let failure = if effects == Effects::Any { Failure::Raises } else { Failure::Never };
        let target = CallTarget::Helper(Address(0));
        let call = Call {
            target,
            name: "other",
            buffered: None,
            site: None,
            effects,
            failure,
            repr: Repr::Value,
            ty: Type::ANY,
        };
        self.emit(Op::Call(call), &[operand])
    }
}

fn boxed(bits: u64) -> Op {
    Op::Const { bits, ty: Type::of_immediate(bits).unwrap() }
}

const fn local(index: usize) -> Field {
    Field::word(Region::Local(0), index)
}

/// Expressions.
impl Writer<'_> {
    fn condition(&mut self) -> ValueId {
        let value = self.truth(2);
        self.emit(Op::Truthy, &[value])
    }

    fn truth(&mut self, depth: usize) -> ValueId {
        use Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let comparison = self.random.pick(&[Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual]);
        let (op, operands) = match self.random.below(9) {
            0 | 1 if depth > 0 => {
                let (left, is_and) = (self.truth(depth - 1), self.random.one_in(2));
                let condition = self.emit(Op::Truthy, &[left]);
                return self
                    .choose(condition, |writer, truth| if truth == is_and { writer.truth(depth - 1) } else { left });
            }
            2 => return self.read(Sort::Anything),
            3 => (Op::Same, [self.expression(Sort::Object, 1), self.read(Sort::Object)]),
            4 => (Op::Same, [self.expression(Sort::Anything, 1), self.fixnum(1)]),
            5 => (Op::FloatCompare(comparison), [self.float(0), self.float(0)]),
            _ => (Op::IntCompare(comparison), [self.operand(1), self.operand(0)]),
        };
        let truth = self.emit(op, &operands);
        self.emit(Op::BoxBool, &[truth])
    }

    fn expression(&mut self, sort: Sort, depth: usize) -> ValueId {
        match (self.random.below(10), sort) {
            (0..3, _) => self.read(sort),
            (3, _) if depth > 0 => {
                let condition = self.condition();
                if self.random.one_in(2) {
                    return self.choose(condition, |writer, _| writer.expression(sort, depth - 1));
                }
                let operands = [condition, self.expression(sort, 0), self.expression(sort, 0)];
                self.emit(Op::Select, &operands)
            }
            (_, Sort::Integer) => self.integer(depth),
            (_, Sort::Number) => self.number(depth),
            (_, Sort::Wide) => self.wide(depth * 2),
            (4 | 5, Sort::Object) if depth > 0 => {
                let (object, link) = (self.read(sort), self.slot(2));
                let is_object = self.emit(Op::Is(OBJECT_TYPE), &[link]);
                self.choose(
                    is_object,
                    |writer, is| if is { writer.emit(Op::Refine(OBJECT_TYPE), &[link]) } else { object },
                )
            }
            (_, Sort::Object) => self.new_object(depth),
            (_, Sort::Array) => {
                let elements: Vec<_> =
                    (0..2 + self.random.below(2)).map(|_| self.expression(Sort::Integer, 0)).collect();
                self.emit(Op::NewArray, &elements)
            }
            (4, Sort::Anything) => self.emit(boxed(tag::NIL), &[]),
            (5, Sort::Anything) if depth > 0 => self.truth(0),
            (_, Sort::Anything) => {
                let sort = self.random.pick(&[Sort::Integer, Sort::Number, Sort::Object, Sort::Array]);
                self.expression(sort, depth)
            }
        }
    }

    fn new_object(&mut self, depth: usize) -> ValueId {
        let nil = self.emit(boxed(tag::NIL), &[]);
        let link = if self.random.one_in(3) { self.read(Sort::Object) } else { nil };
        let object = self.emit(Op::Allocate(OBJECT.with_shape(ShapeId(0))), &[nil, nil, link]);
        let guarded = self.chain(object, &[Op::GuardShape(ShapeId(0)), Op::GuardFlagsClear(flag::FROZEN)]);
        for (slot, sort) in [Sort::Integer, Sort::Number].into_iter().enumerate() {
            let value = self.expression(sort, depth.min(1));
            self.store(Field::word(Region::Slot, slot), guarded, value);
        }
        let shape = self.word(1);
        self.store(Field::SHAPE, guarded, shape);
        object
    }

    fn unshaped_object(&mut self) -> ValueId {
        let is_constant = self.random.one_in(8);
        let value =
            if is_constant { self.emit(Op::Const { bits: 16, ty: OBJECT_TYPE }, &[]) } else { self.read(Sort::Object) };
        self.emit(Op::Guard(OBJECT_TYPE), &[value])
    }

    fn object(&mut self) -> ValueId {
        let object = self.unshaped_object();
        self.emit(Op::GuardShape(OBJECT.shape), &[object])
    }

    fn slot(&mut self, slot: usize) -> ValueId {
        let load = Op::Load(Field::word(Region::Slot, slot));
        if !self.random.one_in(4) {
            let object = self.object();
            return self.emit(load, &[object]);
        }
        let object = self.unshaped_object();
        let operands = [self.emit(Op::Load(Field::SHAPE), &[object]), self.word(1)];
        let has_shape = self.emit(Op::IntCompare(Comparison::Equal), &operands);
        self.choose(has_shape, |writer, has| {
            if has { writer.chain(object, &[Op::Refine(Type::OBJECT), load]) } else { writer.fixnum(2) }
        })
    }

    fn array(&mut self) -> ValueId {
        let value = self.read(Sort::Array);
        self.emit(Op::Guard(Type::ARRAY), &[value])
    }

    fn guard_index(&mut self, array: ValueId, index: ValueId) -> ValueId {
        let length = self.emit(Op::Load(Field::LENGTH), &[array]);
        self.emit(Op::GuardIndex, &[index, length])
    }

    fn index(&mut self, array: ValueId) -> ValueId {
        let operands = [self.operand(1), self.word(1)];
        let index = if self.random.one_in(3) { operands[0] } else { self.emit(Op::Int(IntOp::And), &operands) };
        self.guard_index(array, index)
    }

    fn operand(&mut self, depth: usize) -> ValueId {
        let value = self.expression(Sort::Integer, depth);
        self.chain(value, &[Op::Guard(Type::FIXNUM), Op::UnboxInt])
    }

    fn integer(&mut self, depth: usize) -> ValueId {
        use IntOp::{Add, And, FloorDiv, FloorMod, Max, Min, Or, Shr, Sub, Xor};
        let word = match self.random.below(if depth == 0 { 4 } else { 14 }) {
            0 | 1 => {
                let number = self.random.integer();
                return self.fixnum(number);
            }
            2 => return self.slot(0),
            3 => {
                let array = self.array();
                self.emit(Op::Load(Field::LENGTH), &[array])
            }
            4 | 5 => {
                let array = self.array();
                let index = self.index(array);
                return self.emit(Op::LoadElement, &[array, index]);
            }
            6 => {
                let operands = [self.operand(depth - 1), self.operand(0)];
                self.emit(Op::CheckedMul, &operands)
            }
            7 if self.random.one_in(2) => {
                let operand = self.operand(depth - 1);
                self.emit(Op::IntUnary(IntUnary::Abs), &[operand])
            }
            _ => {
                let op = self.random.pick(&[Add, Add, Add, Sub, Sub, FloorDiv, FloorMod, And, Or, Xor, Shr, Min, Max]);
                let operands = [self.operand(depth - 1), self.operand(depth - 1)];
                if matches!(op, FloorDiv | FloorMod) {
                    let zero = self.word(0);
                    let is_zero = self.emit(Op::IntCompare(Comparison::Equal), &[operands[1], zero]);
                    self.emit(Op::Check(false), &[is_zero]);
                }
                self.emit(Op::Int(op), &operands)
            }
        };
        self.chain(word, &[Op::GuardFixnumRange, Op::BoxInt])
    }

    fn float(&mut self, depth: usize) -> ValueId {
        let value = self.expression(Sort::Number, depth);
        let is_strict = self.random.one_in(10);
        let ops = [[Op::Guard(Type::FIXNUM_OR_FLOAT), Op::NumberToFloat], [Op::Guard(Type::FLOAT), Op::UnboxFloat]];
        self.chain(value, &ops[usize::from(is_strict)])
    }

    fn number(&mut self, depth: usize) -> ValueId {
        let float = match self.random.below(if depth == 0 { 3 } else { 10 }) {
            0 => return self.fixnum(0),
            1 => return self.slot(1),
            2 => {
                let number: f64 = self.random.pick(&[0.0, -0.0, 1.0, 2.0, 0.1]);
                self.emit(Op::FloatConst(number.to_bits()), &[])
            }
            _ => {
                let op = self.random.pick(&[FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div]);
                let operands = [self.float(depth - 1), self.float(0)];
                self.emit(Op::Float(op), &operands)
            }
        };
        self.emit(Op::BoxFloat, &[float])
    }

    fn wide_constant(&mut self) -> ValueId {
        let word =
            self.random.pick(&[-1, -1, 0xffff_ffff, 0x9e37_79b9_7f4a_7c15_u64 as i64, 1 << 62, i64::MIN, 1_000_003]);
        let word = self.word(word);
        self.emit(Op::BoxUnsigned, &[word])
    }

    fn wide(&mut self, depth: usize) -> ValueId {
        use IntegerOp::{Add, And, Mod, Mul, Or, Shl, Shr, Sub, Xor};
        if depth == 0 || self.random.one_in(5) {
            let (sort, ops): (_, &[_]) = match self.random.below(6) {
                0 => return self.wide_constant(),
                1 | 2 => (Sort::Integer, &[Op::Guard(Type::FIXNUM)]),
                3 => (Sort::Wide, &[Op::Guard(Type::INTEGER), Op::GuardUnsigned, Op::BoxUnsigned]),
                _ => (Sort::Wide, &[Op::Guard(Type::INTEGER)]),
            };
            let value = self.read(sort);
            return self.chain(value, ops);
        }
        // The outermost operation keeps the result small, however often a loop applies it.
        let op = self.random.pick(if depth == 4 { &[And, And, Mod] } else { &[Add, Sub, Mul, And, Or, Xor, Shl, Shr] });
        let left = self.wide(depth - 1);
        let right = match op {
            Shl | Shr => {
                let operands = [self.operand(0), self.word(64)];
                let (count, constant) =
                    (self.emit(Op::Int(IntOp::And), &operands), self.random.pick(&[0, 1, 27, 63, 64]));
                if self.random.one_in(3) { self.emit(Op::BoxInt, &[count]) } else { self.fixnum(constant) }
            }
            Mod if self.random.one_in(2) => {
                let modulus = self.random.pick(&[-7, 8, 1_000_000_007]);
                self.fixnum(modulus)
            }
            _ if depth == 4 => self.wide_constant(),
            _ => self.wide(depth / 2),
        };
        let result = self.emit(Op::Integer(op), &[left, right]);
        if self.random.one_in(12) { self.emit(Op::Guard(Type::FIXNUM), &[result]) } else { result }
    }
}
