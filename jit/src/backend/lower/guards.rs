//! Guards: tests that leave for the interpreter when they fail.

use super::control::Fork;
use super::test::Test;
use super::type_test::Question;
use super::{Lowering, TRUSTED};
use crate::abi::ExitCause;
use crate::backend::stubs::Stub;
use crate::ir::{IntOp, Op, Type, ValueId};
use crate::layout::{FLOAT_VALUE, Header, tag};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I32};
use cranelift_codegen::ir::{Block, InstBuilder, Value};

/// How far ahead a Float guard looks for the unboxing of its result.
const UNBOX_WINDOW: usize = 8;

impl Lowering<'_, '_> {
    /// Starts a guard: gives the block to go to when it fails.
    pub(super) fn failure(&mut self, id: ValueId) -> Block {
        let state = self.state_of(id);
        let exit = match self.function[id].op {
            Op::GuardFlagsClear(_) if !self.facts.enters_loop(state) => self.exit(state, ExitCause::Flags),
            _ => self.guard_exit(state),
        };
        self.note_check(id, exit);
        if self.options.stress {
            let fails = self.ask_stub(Stub::Stress, None);
            self.leave_if(Test::NonZero(fails), exit);
        }
        exit
    }

    pub(super) fn guard(&mut self, id: ValueId, rest: &[ValueId]) {
        let inst = &self.function[id];
        let (exit, operand) = (self.failure(id), inst.args[0]);
        let holds = match inst.op {
            Op::Guard(ty) => return self.guard_type(id, ty, rest, exit),
            Op::Check(expected) => {
                let on = self.new_block(false);
                let (yes, no) = if expected { (on, exit) } else { (exit, on) };
                self.fork_on(operand, Fork { yes, no, expected });
                return self.enter_block(on);
            }
            Op::GuardSame { bits, .. } => Test::Int(IntCC::Equal, self.get(operand), self.word(bits as i64)),
            Op::GuardShape(shape) => {
                let object = self.get(operand);
                let actual = self.ins().uload16(I32, TRUSTED, object, Header::SHAPE as i32);
                self.compare(IntCC::Equal, actual, i64::from(shape.0))
            }
            Op::GuardFlagsClear(flags) => {
                let object = self.get(operand);
                !self.has_flag(object, flags)
            }
            Op::GuardIndex => Test::Int(IntCC::UnsignedLessThan, self.get(operand), self.get(inst.args[1])),
            _ => self.fits_fixnum(operand),
        };
        self.leave_if(!holds, exit);
    }

    fn guard_type(&mut self, id: ValueId, ty: Type, rest: &[ValueId], exit: Block) {
        let operand = self.function[id].args[0];
        let mut question = Question::new(self.function[operand].ty, ty);
        let value = self.get(operand);

        if let Some(unbox) = self.unboxing_ahead(id, rest) {
            self.values[unbox.index()] = Some(self.guard_and_unbox_float(value, question, exit));
            return self.facts.fuse(unbox);
        }
        if let Some(&next) = rest.iter().find(|&&next| !self.function[next].op.is_constant())
            && let Op::GuardShape(shape) = self.function[next].op
            && self.function[next].args[0] == id
            && self.function[self.state_of(next)] == self.function[self.state_of(id)]
            && let Some(both) = question.with_shape(shape)
        {
            question = both;
            self.facts.fuse(next);
        }
        self.require(value, question, exit);
    }

    fn require(&mut self, value: Value, question: Question, exit: Block) {
        let on = self.new_block(false);
        self.ask(value, question, Fork { yes: on, no: exit, expected: true });
        self.enter_block(on);
    }

    /// An `UnboxFloat` of the guard's result that can be done at once. A call on the way would spill it.
    fn unboxing_ahead(&self, guard: ValueId, rest: &[ValueId]) -> Option<ValueId> {
        if self.function[guard].ty != Type::FLOAT {
            return None;
        }
        let near = rest.iter().take(UNBOX_WINDOW).take_while(|&&next| !matches!(self.function[next].op, Op::Call(_)));
        near.copied().find(|&next| {
            self.function[next].op == Op::UnboxFloat && self.function[next].args[0] == guard && self.facts.is_live(next)
        })
    }

    fn guard_and_unbox_float(&mut self, value: Value, question: Question, exit: Block) -> Value {
        let is_flonum = self.is_flonum(value);
        self.mostly(
            is_flonum,
            |this| this.decode_flonum(value),
            |this| {
                this.require(value, question.without_flonums(), exit);
                this.load(F64, value, FLOAT_VALUE)
            },
        )
    }

    /// A step by a constant from inside the range can leave it on one side only, which takes one compare.
    fn fits_fixnum(&mut self, id: ValueId) -> Test {
        let (inst, int) = (&self.function[id], self.get(id));
        if let Op::Int(op @ (IntOp::Add | IntOp::Sub)) = inst.op
            && let Some(step) = self.constant(inst.args[1])
            && inst.args.iter().all(|&arg| self.facts.is_narrow(self.function, arg))
        {
            return if (step >= 0) == (op == IntOp::Add) {
                self.compare(IntCC::SignedLessThanOrEqual, int, tag::FIXNUM_MAX)
            } else {
                self.compare(IntCC::SignedGreaterThanOrEqual, int, tag::FIXNUM_MIN)
            };
        }
        self.top_bits_agree(int)
    }

    /// Whether a word is in the fixnum range.
    pub(super) fn top_bits_agree(&mut self, int: Value) -> Test {
        let doubled = self.ins().iadd(int, int);
        let difference = self.ins().bxor(doubled, int);
        !self.is_negative(difference)
    }
}
