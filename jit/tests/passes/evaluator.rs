//! Runs the IR on a model heap. It panics at whatever would be unsafe or untrue in compiled code.

use crate::world::{ARRAY, Datum, World};
use Datum::{Double, Special, Truth, Word};
use dashu_int::IBig;
use rutile_jit::abi::{ExitCause, Location, VirtualObject};
use rutile_jit::ir::{
    Call, Comparison, Effects, Field, FloatOp, Function, IntOp, IntUnary, IntegerOp, Op, Region, Repr, StateId,
    Terminator, Type, ValueId,
};
use rutile_jit::layout::{Kind, ShapeId, tag};

#[derive(PartialEq, Debug)]
pub struct Run {
    /// What the interpreter would have been handed at each place that can exit.
    pub checkpoints: Vec<String>,
    /// What was returned, or handed over at an exit.
    pub outcome: String,
    pub left_by_hoisted_guard: bool,
    /// The optimised code may go on, with a number that the original has no way to hold.
    pub overflowed: bool,
}

pub fn evaluate(function: &Function, world: World) -> Run {
    let mut args = world.roots.clone();
    let mut machine = Machine { function, world, values: vec![None; function.insts.len()] };
    let mut checkpoints = Vec::new();
    let mut block = &function[Function::ENTRY];
    loop {
        block.params.iter().zip(args).for_each(|(&param, datum)| machine.define(param, datum));
        for &value in &block.insts {
            let inst = &function[value];
            checkpoints.extend(inst.state.map(|state| machine.picture(state)));
            let args: Vec<_> = inst.args.iter().map(|&arg| machine.get(arg)).collect();
            match machine.execute(inst.op, &args) {
                Some(datum) if inst.op.has_result() => machine.define(value, datum),
                Some(_) => {}
                None => {
                    let is_its_entry = |other: &ValueId| {
                        matches!(function[*other].op, Op::LoopEntry { .. }) && function[*other].state == inst.state
                    };
                    let outcome = checkpoints.pop().unwrap();
                    return Run {
                        checkpoints,
                        outcome,
                        left_by_hoisted_guard: block.insts.iter().any(is_its_entry),
                        overflowed: inst.op == Op::GuardFixnumRange,
                    };
                }
            }
        }
        let operand = block.terminator.operand().map(|operand| machine.get(operand));
        let edge = match &block.terminator {
            Terminator::Jump(edge) => edge,
            Terminator::Branch { then, .. } if operand == Some(Truth(true)) => then,
            Terminator::Branch { otherwise, .. } => otherwise,
            Terminator::Switch { cases, default, .. } => {
                cases.iter().find(|case| operand == Some(Word(case.0))).map_or(default, |case| &case.1)
            }
            end => {
                let outcome = match end.state() {
                    Some(state) => machine.picture(state),
                    None => machine.world.picture(&[operand.unwrap()]),
                };
                return Run { checkpoints, outcome, left_by_hoisted_guard: false, overflowed: false };
            }
        };
        args = edge.args.iter().map(|&arg| machine.get(arg)).collect();
        block = &function[edge.target];
    }
}

struct Machine<'a> {
    function: &'a Function,
    world: World,
    values: Vec<Option<Datum>>,
}

fn constant(bits: u64) -> Datum {
    match Type::of_immediate(bits) {
        Some(Type::FIXNUM) => Datum::integer(bits as i64 >> 1),
        Some(Type::FLOAT) => Datum::Float(tag::flonum_value(bits)),
        Some(_) => Special(bits),
        None => Datum::Cell(bits as usize / 16 - 1),
    }
}

impl Machine<'_> {
    fn get(&self, value: ValueId) -> Datum {
        match self.function[value].op {
            Op::Const { bits, .. } => constant(bits),
            Op::IntConst(number) => Word(number),
            Op::FloatConst(bits) => Double(f64::from_bits(bits)),
            Op::BoolConst(truth) => Truth(truth),
            _ => self.values[value.index()].clone().unwrap(),
        }
    }

    fn define(&mut self, value: ValueId, datum: Datum) {
        let inst = &self.function[value];
        if inst.repr == Repr::Value && !inst.op.is_constant() {
            assert!(self.world.type_of(&datum).is_subtype_of(inst.ty), "{value} is {datum:?}, not {}", inst.ty);
        }
        self.values[value.index()] = Some(datum);
    }

    /// Rebuilds the frames as the runtime does.
    fn picture(&mut self, state: StateId) -> String {
        let (map, slots) = self.function.exit_map(state, ExitCause::Guard);
        let first = self.world.cells.len();
        for object in &map.objects {
            let (header, words) = match object {
                VirtualObject::Cell { header, words } => (*header, words),
                VirtualObject::Array { elements } => (ARRAY, elements),
            };
            let words = words.iter().map(|word| self.locate(word, &slots, first)).collect();
            self.world.allocate(header, words);
        }
        let values: Vec<_> =
            map.frames.iter().flat_map(|frame| &frame.values).map(|at| self.locate(at, &slots, first)).collect();
        let places: Vec<_> = map.frames.iter().map(|frame| frame.pc.0).collect();
        let picture = format!("{places:?}{}", self.world.picture(&values));
        self.world.cells.truncate(first);
        picture
    }

    fn locate(&self, location: &Location, slots: &[ValueId], first_object: usize) -> Datum {
        let locate = |location| self.locate(location, slots, first_object);
        match location {
            Location::Dead => Special(tag::UNDEFINED),
            Location::Constant(bits) => constant(*bits),
            Location::Slot { index, .. } => self.get(slots[*index as usize]).boxed(),
            Location::Unsigned { index } => calculate(Op::BoxUnsigned, &[self.get(slots[*index as usize])]).unwrap(),
            Location::Object(index) => Datum::Cell(first_object + *index as usize),
            Location::Computed(op, operands) => calculate(Op::Integer(*op), &operands.each_ref().map(locate)).unwrap(),
            Location::Select(parts) => locate(&parts[if locate(&parts[0]) == Special(tag::TRUE) { 1 } else { 2 }]),
        }
    }

    /// `None` is an exit.
    fn execute(&mut self, op: Op, args: &[Datum]) -> Option<Datum> {
        let has_type = |ty| self.world.type_of(&args[0]).is_subtype_of(ty);
        Some(match (op, args) {
            (Op::Guard(ty), [value]) => has_type(ty).then(|| value.clone())?,
            (Op::Refine(_) | Op::Assume(_), [value, ..]) => value.clone(),
            (Op::Is(ty), _) => Truth(has_type(ty)),
            (Op::Truthy, _) => Truth(!has_type(Type::FALSY)),
            (Op::Allocate(header), _) => self.world.allocate(header, args.into()),
            (Op::NewArray, _) => self.world.allocate(ARRAY, args.into()),
            (Op::Call(call), _) => self.call(call, args),
            (Op::Poll { .. }, _) => self.collect(),
            (Op::GuardShape(_) | Op::GuardFlagsClear(_) | Op::Load(_) | Op::LoadElement, _)
            | (Op::Store { .. } | Op::StoreElement { .. } | Op::Push { .. }, _) => self.access(op, args)?,
            _ if op.is_constant() || matches!(op, Op::LoopEntry { .. }) => Truth(true),
            _ => calculate(op, args)?,
        })
    }

    fn access(&mut self, op: Op, args: &[Datum]) -> Option<Datum> {
        let Datum::Cell(index) = args[0] else { panic!("{op} of {args:?}") };
        let cell = &mut self.world.cells[index];
        let is_array = cell.header.kind == Kind::Array;
        let word = |field: Field| field.offset as usize / 8 - 1;
        if let Op::Store { barrier, .. } | Op::StoreElement { barrier } | Op::Push { barrier } = op {
            let is_pointer = matches!(args.last(), Some(Datum::Cell(_) | Datum::Float(_)));
            assert!(barrier || !cell.is_old || !is_pointer, "{op} lacks its barrier");
        }
        match (op, &args[1..]) {
            (Op::GuardShape(shape), _) => (cell.header.shape == shape).then_some(())?,
            (Op::GuardFlagsClear(flags), _) => (cell.header.flags & flags == 0).then_some(())?,
            (Op::Load(Field::SHAPE), _) => return Some(Word(cell.header.shape.0.into())),
            (Op::Load(Field::FLAGS), _) => return Some(Word(cell.header.flags.into())),
            (Op::Load(Field::LENGTH), _) if is_array => return Some(Word(cell.words.len() as i64)),
            (Op::Load(field), _) if !is_array => return Some(cell.words[word(field)].clone()),
            (Op::LoadElement, &[Word(index)]) if is_array => return Some(cell.words[index as usize].clone()),
            (Op::Store { field: Field::SHAPE, .. }, &[Word(shape)]) => cell.header.shape = ShapeId(shape as u16),
            (Op::Store { field: Field::FLAGS, .. }, &[Word(flags)]) => cell.header.flags = flags as u8,
            (Op::Store { field: Field::LENGTH, .. }, &[Word(length)]) => cell.words.truncate(length as usize),
            (Op::Store { field, .. }, [value]) if field.region != Region::Storage => {
                cell.words[word(field)] = value.clone()
            }
            (Op::StoreElement { .. }, [Word(index), value]) if is_array => cell.words[*index as usize] = value.clone(),
            (Op::Push { .. }, [value]) if is_array => cell.words.push(value.clone()),
            _ => panic!("{op} of {args:?}"),
        }
        Some(args[0].clone())
    }

    fn collect(&mut self) -> Datum {
        self.world.cells.iter_mut().for_each(|cell| cell.is_old = true);
        Truth(true)
    }

    /// Keeps its operands, and changes all that its effects allow.
    fn call(&mut self, call: Call, args: &[Datum]) -> Datum {
        if let (&[Word(a), Word(b), Word(c), Word(modulus)], "mul_add_mod") = (args, call.name) {
            return Word(floor_mod(IBig::from(a) * b + c, modulus.into()).try_into().unwrap());
        }
        if call.effects >= Effects::Leaf {
            self.world.roots.extend_from_slice(args);
            for index in self.world.reachable(&[]) {
                let cell = &mut self.world.cells[index];
                if cell.header.kind != Kind::Env || call.effects == Effects::Any {
                    let first = cell.words.first_mut().filter(|word| word.fixnum().is_some());
                    first.into_iter().for_each(|word| *word = Datum::integer(word.fixnum().unwrap() % 7 + 1));
                }
                match cell.header.kind {
                    Kind::Array if cell.words.len() == 3 => cell.words.truncate(2),
                    Kind::Object if cell.words[0].fixnum() == Some(7) => cell.header.shape = ShapeId(2),
                    _ => {}
                }
            }
        }
        if call.effects == Effects::Any {
            self.collect();
        }
        Datum::integer(self.world.picture(args).len() % 5)
    }
}

fn floor_mod(a: IBig, b: IBig) -> IBig {
    (a % &b + &b) % b
}

fn compare<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> Datum {
    Truth(match comparison {
        Comparison::Equal => a == b,
        Comparison::NotEqual => a != b,
        Comparison::Less => a < b,
        Comparison::LessOrEqual => a <= b,
        Comparison::Greater => a > b,
        Comparison::GreaterOrEqual => a >= b,
    })
}

fn calculate(op: Op, args: &[Datum]) -> Option<Datum> {
    let in_range = |number| tag::fits_fixnum(number).then_some(Word(number));
    Some(match (op, args) {
        (Op::GuardSame { bits, .. }, [value]) => Some(constant(bits)).filter(|constant| constant == value)?,
        (Op::GuardIndex, &[Word(index), Word(length)]) => (0..length).contains(&index).then_some(Word(index))?,
        (Op::GuardFixnumRange, &[Word(number)]) => in_range(number)?,
        (Op::GuardUnsigned, [Datum::Integer(number)]) => Word(u64::try_from(number).ok()? as i64),
        (Op::Check(wanted), &[Truth(truth)]) => (wanted == truth).then_some(Truth(true))?,
        (Op::Same, [a, b]) => Truth(a == b),
        (Op::Not, &[Truth(truth)]) => Truth(!truth),
        (Op::Select, [Truth(truth), a, b]) => if *truth { a } else { b }.clone(),
        (Op::BoxInt, &[Word(number)]) => Datum::integer(number << 1 >> 1),
        (Op::BoxFloat | Op::BoxBool, [raw]) => raw.clone().boxed(),
        (Op::BoxUnsigned, &[Word(number)]) => Datum::integer(number as u64),
        (Op::UnboxInt, [fixnum]) => Word(fixnum.fixnum().unwrap()),
        (Op::UnboxFloat | Op::NumberToFloat, &[Datum::Float(number)]) => Double(number),
        (Op::NumberToFloat, [fixnum]) => Double(fixnum.fixnum().unwrap() as f64),
        (Op::LowBits, [Datum::Integer(number)]) => Word(u64::try_from(number & IBig::from(u64::MAX)).unwrap() as i64),
        (Op::IntToFloat, &[Word(number)]) => Double(number as f64),
        (Op::Int(op), &[Word(a), Word(b)]) => Word(machine_arithmetic(op, a, b)),
        (Op::IntUnary(IntUnary::Abs), &[Word(number)]) => Word(number.wrapping_abs()),
        (Op::CheckedMul, &[Word(a), Word(b)]) => in_range(a.checked_mul(b)?)?,
        (Op::IntCompare(comparison), &[Word(a), Word(b)]) => compare(comparison, a, b),
        (Op::FloatCompare(comparison), &[Double(a), Double(b)]) => compare(comparison, a, b),
        (Op::Integer(op), [Datum::Integer(a), Datum::Integer(b)]) => Datum::Integer(match op {
            IntegerOp::Add => a + b,
            IntegerOp::Sub => a - b,
            IntegerOp::Mul => a * b,
            IntegerOp::And => a & b,
            IntegerOp::Or => a | b,
            IntegerOp::Xor => a ^ b,
            IntegerOp::Shl => a << usize::try_from(b).unwrap(),
            IntegerOp::Shr => a >> usize::try_from(b).unwrap(),
            IntegerOp::Mod => floor_mod(a.clone(), b.clone()),
        }),
        (Op::Float(op), &[Double(a), Double(b)]) => Double(match op {
            FloatOp::Add => a + b,
            FloatOp::Sub => a - b,
            FloatOp::Mul => a * b,
            FloatOp::Div => a / b,
        }),
        _ => panic!("{op} of {args:?}"),
    })
}

fn machine_arithmetic(op: IntOp, a: i64, b: i64) -> i64 {
    match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::FloorDiv => (a - machine_arithmetic(IntOp::FloorMod, a, b)) / b,
        IntOp::FloorMod => floor_mod(a.into(), b.into()).try_into().unwrap(),
        IntOp::UnsignedDiv => (a as u64 / b as u64) as i64,
        IntOp::UnsignedMod => (a as u64 % b as u64) as i64,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a << (b & 63),
        IntOp::Shr => a >> (b & 63),
        IntOp::UnsignedShr => (a as u64 >> (b & 63)) as i64,
        IntOp::Min => a.min(b),
        IntOp::Max => a.max(b),
    }
}
