//! Tests of a value's type, which ask only what its known type leaves open.
//!
//! The values that are still possible form a set of [`Members`]. Each [`Probe`] is one comparison that splits the
//! set, and a test is a chain of probes that each settle one side.

use super::Lowering;
use super::control::Fork;
use super::test::Test;
use crate::ir::{BlockId, Op, Terminator, Type, ValueId};
use crate::layout::{ClassId, Header, Kind, ShapeId, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

type Members = u16;

const NIL: Members = 1;
const FALSE: Members = 1 << 1;
const TRUE: Members = 1 << 2;
const UNDEFINED: Members = 1 << 3;
const FIXNUM: Members = 1 << 4;
const SYMBOL: Members = 1 << 5;
const FLONUM: Members = 1 << 6;
const HEAP_FLOAT: Members = 1 << 7;
const BIGNUM: Members = 1 << 8;
const WANTED_OBJECT: Members = 1 << 9;
const OTHER_OBJECT: Members = 1 << 10;
const POINTERS: Members = HEAP_FLOAT | BIGNUM | WANTED_OBJECT | OTHER_OBJECT;

fn members(ty: Type, objects: Members) -> Members {
    let parts = [
        (Type::NIL, NIL),
        (Type::FALSE, FALSE),
        (Type::TRUE, TRUE),
        (Type::UNDEFINED, UNDEFINED),
        (Type::FIXNUM, FIXNUM),
        (Type::SYMBOL, SYMBOL),
        (Type::FLOAT, FLONUM | HEAP_FLOAT),
        (Type::BIGNUM, BIGNUM),
        (Type::OBJECT, objects),
    ];
    parts.iter().filter(|(part, _)| ty.overlaps(*part)).fold(0, |all, (_, members)| all | members)
}

#[derive(Clone, Copy, PartialEq)]
enum Probe {
    Fixnum,
    Word(u64),
    Pointer,
    FixnumOrFlonum,
    Flonum,
    Symbol,
    Falsy,
    Boolean,
    Kind(Kind),
    HeapNumber,
    /// The class or kind that the question names, and its shape if it has one.
    WantedObject,
}

/// The cheapest first, with the members for which each holds.
const WORD_PROBES: [(Probe, Members); 11] = [
    (Probe::Fixnum, FIXNUM),
    (Probe::Word(tag::NIL), NIL),
    (Probe::Word(tag::FALSE), FALSE),
    (Probe::Word(tag::TRUE), TRUE),
    (Probe::Word(tag::UNDEFINED), UNDEFINED),
    (Probe::Pointer, POINTERS),
    (Probe::FixnumOrFlonum, FIXNUM | FLONUM),
    (Probe::Flonum, FLONUM),
    (Probe::Symbol, SYMBOL),
    (Probe::Falsy, NIL | FALSE),
    (Probe::Boolean, FALSE | TRUE),
];

/// These read the header, so they serve only once the value is known to be a pointer.
const HEADER_PROBES: [(Probe, Members); 4] = [
    (Probe::Kind(Kind::Float), HEAP_FLOAT),
    (Probe::Kind(Kind::Bignum), BIGNUM),
    (Probe::HeapNumber, HEAP_FLOAT | BIGNUM),
    (Probe::WantedObject, WANTED_OBJECT),
];

/// Whether a value has a type, part way to the answer.
#[derive(Clone, Copy)]
pub struct Question {
    yes: Members,
    no: Members,
    wanted: Type,
    shape: Option<ShapeId>,
}

/// When `probe` gives `outcome`, the answer is `answer`.
struct Step {
    probe: Probe,
    outcome: bool,
    answer: bool,
}

impl Question {
    pub fn new(known: Type, wanted: Type) -> Self {
        let yes = members(known.intersection(wanted), WANTED_OBJECT);
        Self { yes, no: members(known.without(wanted), OTHER_OBJECT), wanted, shape: None }
    }

    /// The same question with the shape in the compare of the class, if there is such a compare.
    pub fn with_shape(self, shape: ShapeId) -> Option<Self> {
        let compares_class = self.yes == WANTED_OBJECT && self.no & OTHER_OBJECT != 0 && self.class().is_some();
        compares_class.then_some(Self { shape: Some(shape), ..self })
    }

    /// For a value that has turned out not to be a flonum.
    pub const fn without_flonums(self) -> Self {
        Self { yes: self.yes & !FLONUM, no: self.no & !FLONUM, ..self }
    }

    /// The class, if it alone proves the kind.
    fn class(self) -> Option<ClassId> {
        self.wanted.class().filter(|&class| class != ClassId::HIDDEN)
    }

    const fn answer(self) -> Option<bool> {
        match (self.yes, self.no) {
            (_, 0) => Some(true),
            (0, _) => Some(false),
            _ => None,
        }
    }

    /// One probe that gives the answer without reading memory.
    fn word_probe(self) -> Option<Step> {
        let mut rest = self;
        let step = rest.step();
        (rest.answer().is_some() && WORD_PROBES.iter().any(|&(probe, _)| probe == step.probe)).then_some(step)
    }

    /// Picks the next probe, and leaves what is open if that does not settle the question.
    fn step(&mut self) -> Step {
        let open = self.yes | self.no;
        let probes = if open & !POINTERS == 0 { &HEADER_PROBES[..] } else { &WORD_PROBES[..] };
        let steps = probes.iter().flat_map(|&(probe, holds)| {
            [(true, open & holds), (false, open & !holds)].map(|(outcome, settled)| (probe, outcome, settled))
        });
        let decisive =
            steps.filter(|&(_, _, settled)| settled != 0 && (settled & self.no == 0 || settled & self.yes == 0));
        let merit = |&(probe, outcome, settled): &(Probe, bool, Members)| {
            let is_last = settled == self.yes || settled == self.no;
            let clears_immediates = probe == Probe::Pointer && !outcome;
            std::cmp::Reverse((
                is_last,
                clears_immediates && !is_last,
                if is_last { 0 } else { (settled & self.yes).count_ones() },
            ))
        };
        let Some((probe, outcome, settled)) = decisive.min_by_key(merit) else {
            unreachable!("every member has a probe that singles it out")
        };
        let answer = settled & self.yes != 0;
        (self.yes, self.no) = (self.yes & !settled, self.no & !settled);
        Step { probe, outcome, answer }
    }
}

impl Lowering<'_, '_> {
    /// Ends the current block with a chain of probes.
    pub(super) fn ask(&mut self, value: Value, mut question: Question, fork: Fork) {
        if let Some(answer) = question.answer() {
            return self.jump(fork.side(answer), &[]);
        }
        loop {
            let step = question.step();
            let settles = self.probe(value, step.probe, question).equals(step.outcome);
            if question.answer().is_some() {
                return self.fork(settles.equals(step.answer), fork);
            }
            // Floats and Integers on the heap are rare.
            let is_rare = step.answer && fork.expected && question.yes & !(HEAP_FLOAT | BIGNUM) == 0;
            let rest = self.new_block(is_rare);
            self.fork(settles, Fork { yes: fork.side(step.answer), no: rest, expected: step.answer == fork.expected });
            self.enter_block(rest);
        }
    }

    /// An `Is` needs no value if one probe at each use will do, or if a branch or check takes it at once.
    pub(super) fn is(&mut self, id: ValueId, ty: Type, rest: &[ValueId], block: BlockId) -> Option<Value> {
        let operand = self.function[id].args[0];
        let question = Question::new(self.function[operand].ty, ty);
        if question.answer().is_some() || question.word_probe().is_some() || self.only_steers(id, rest, block) {
            return None;
        }
        let (value, join) = (self.get(operand), self.new_join(I8));
        let fork = Fork { yes: self.new_block(false), no: self.new_block(false), expected: true };
        self.ask(value, question, fork);
        for answer in [true, false] {
            self.enter_block(fork.side(answer));
            let truth = self.ins().iconst(I8, i64::from(answer));
            self.jump(join, &[truth]);
        }
        Some(self.enter_join(join))
    }

    /// Whether a `Bool` goes only to a check or the branch of its block, with no write on the way.
    fn only_steers(&self, mut condition: ValueId, rest: &[ValueId], block: BlockId) -> bool {
        for &next in rest.iter().filter(|&&next| self.facts.is_live(next)) {
            let inst = &self.function[next];
            match inst.op {
                _ if !self.facts.has_one_use(condition) => return false,
                Op::Not if inst.args[0] == condition => condition = next,
                Op::Check(_) if inst.args[0] == condition => return true,
                op if op.is_removable() => {}
                _ => return false,
            }
        }
        self.facts.has_one_use(condition)
            && matches!(self.function[block].terminator, Terminator::Branch { condition: used, .. } if used == condition)
    }

    /// For a type that takes one probe at most.
    pub(super) fn single_type_test(&mut self, operand: ValueId, ty: Type) -> Test {
        let mut question = Question::new(self.function[operand].ty, ty);
        if let Some(answer) = question.answer() {
            return self.known(answer);
        }
        let (value, step) = (self.get(operand), question.step());
        self.probe(value, step.probe, question).equals(step.outcome == step.answer)
    }

    pub(super) fn truthy(&mut self, operand: ValueId) -> Test {
        let inst = &self.function[operand];
        if inst.op == Op::BoxBool { self.test(inst.args[0]) } else { !self.single_type_test(operand, Type::FALSY) }
    }

    fn probe(&mut self, value: Value, probe: Probe, question: Question) -> Test {
        let (part, expected) = match probe {
            Probe::Fixnum => return self.any_bit(value, 1),
            Probe::Pointer => return !self.any_bit(value, tag::IMMEDIATE_MASK),
            Probe::FixnumOrFlonum => return self.any_bit(value, tag::FLONUM_MASK),
            Probe::Flonum => return self.is_flonum(value),
            Probe::Boolean => {
                let distance = self.ins().iadd_imm_s(value, -(tag::FALSE as i64));
                return !self.any_bit(distance, !(tag::TRUE - tag::FALSE));
            }
            Probe::HeapNumber => {
                const _: () = assert!(Kind::Bignum as u8 == Kind::Float as u8 + 1);
                let kind = self.ins().uload8(I32, super::TRUSTED, value, Header::KIND as i32);
                let distance = self.ins().iadd_imm_s(kind, -(Kind::Float as i64));
                return self.compare(IntCC::UnsignedLessThan, distance, 2);
            }
            Probe::Word(word) => (value, word),
            Probe::Symbol => (self.ins().ireduce(I8, value), tag::SYMBOL),
            Probe::Falsy => (self.ins().bor_imm_u(value, tag::FALSY_BIT as i64), tag::FALSE),
            Probe::Kind(kind) => (self.load(I8, value, Header::KIND), kind as u64),
            Probe::WantedObject => match (question.class(), question.shape, question.wanted.kind()) {
                (Some(class), Some(shape), _) => {
                    let (header, shift) = (self.load(I64, value, 0), Header::SHAPE as i64 * 8);
                    let expected = Header::new(Kind::Object, class).with_shape(shape).bits() >> shift;
                    (self.ins().ushr_imm_u(header, shift), expected)
                }
                (Some(class), None, _) => (self.load(I32, value, Header::CLASS), u64::from(class.0)),
                (None, _, Some(kind)) => return self.probe(value, Probe::Kind(kind), question),
                (None, _, None) => return !self.probe(value, Probe::HeapNumber, question),
            },
        };
        self.compare(IntCC::Equal, part, expected as i64)
    }
}
