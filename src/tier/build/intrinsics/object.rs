//! What every object can do: identity, its class, being frozen.

use super::super::emit::helper;
use super::{Builder, Flow, Use};
use crate::heap::{ClassId, Gc, Kind, flag};
use crate::object::{Allocator, Assumption, Class, Heap, Method};
use crate::sym;
use crate::vm::Proc;
use rutile_jit::ir::{Comparison, Field, IntOp, Op, Repr, Type, ValueId};

impl<'b> Builder<'b> {
    pub(super) fn object_intrinsic(&mut self, method: Gc<Method>, class: Class, call: Use<'_, 'b>) -> Option<ValueId> {
        let (owner, this) = (method.owner, call.this);
        let is_kernel = owner == self.vm.core_class(sym!("Kernel"));
        let is_root = owner == self.vm.core_class(sym!("BasicObject"));
        let is_module = owner == self.vm.core_class(sym!("Module"));
        let is_unique = matches!(class.id, ClassId::NIL | ClassId::TRUE | ClassId::FALSE | ClassId::SYMBOL);
        let constant_class = |builder: &Self, value| builder.constant_of(value)?.cast::<Class>();
        let condition = match (call.name, call.arguments) {
            ("==" | "equal?", &[other]) if is_root || is_module || is_unique => self.same(this, other),
            ("===", &[other]) if is_unique && self.relies_on(class.id, sym!("==")) => self.same(this, other),
            ("===", &[other]) if is_module => self.is_a(other, constant_class(self, this)?),
            ("!", []) => {
                let truthy = self.truthy(this);
                self.not(truthy)
            }
            ("nil?", []) => self.is(this, Type::NIL),
            ("is_a?" | "kind_of?", &[other]) if is_kernel => {
                self.assume(Assumption::Ancestors(class.id));
                return constant_class(self, other).map(|other| self.constant(class.inherits_from(other)));
            }
            ("instance_of?", &[other]) if is_kernel => {
                return constant_class(self, other).map(|other| self.constant(class.real() == other));
            }
            ("respond_to?", &[name]) if is_kernel => {
                let name = self.constant_of(name)?.cast()?;
                let is_offered = self.vm.find_method(class, name).is_some_and(|method| {
                    method.visibility == crate::object::Visibility::Public && !method.is_unavailable
                });
                self.assume(Assumption::Method(class.id, name));
                return (is_offered || self.relies_on(class.id, sym!("respond_to_missing?")))
                    .then(|| self.constant(is_offered));
            }
            ("class", []) if is_kernel => return Some(self.constant(class.real())),
            ("itself", []) if is_kernel => return Some(this),
            ("frozen?", []) if is_kernel => self.is_frozen(this)?,
            ("freeze", []) if is_kernel => return self.freeze(this),
            ("allocate", []) if owner.id == Heap::CLASS_CLASS => {
                return constant_class(self, this).map(|class| self.allocate(class));
            }
            _ => return None,
        };
        Some(self.box_bool(condition))
    }

    /// `lambda` and `proc` with a literal block.
    pub(super) fn block_intrinsic(&mut self, method: Gc<Method>, call: Use<'_, 'b>, block: ValueId) -> Option<Flow> {
        let is_literal = self.slot().insn.get().call().is_some_and(|call| self.code().iseq.call(call).block.is_some());
        let code = self.code_of(block).filter(|_| {
            is_literal && call.arguments.is_empty() && method.owner == self.vm.core_class(sym!("Kernel"))
        })?;
        Some(Some(match call.name {
            "proc" => block,
            "lambda" => {
                let lambda = self.constant(code.as_lambda(self.vm));
                self.copy_proc(block, &[(Proc::CODE, lambda)])
            }
            _ => return None,
        }))
    }

    pub(in super::super) fn is_a(&mut self, value: ValueId, class: Class) -> ValueId {
        if let Some(known) = self.class_of(value) {
            self.assume(Assumption::Ancestors(known.id));
            return self.op(Op::BoolConst(known.inherits_from(class)), &[]);
        }
        let ty = match class.id {
            ClassId::NIL => Some(Type::NIL),
            ClassId::FALSE => Some(Type::FALSE),
            ClassId::TRUE => Some(Type::TRUE),
            ClassId::INTEGER => Some(Type::INTEGER),
            ClassId::FLOAT => Some(Type::FLOAT),
            ClassId::SYMBOL => Some(Type::SYMBOL),
            ClassId::STRING => Some(Type::with_kind(Kind::String)),
            ClassId::ARRAY => Some(Type::with_kind(Kind::Array)),
            ClassId::HASH => Some(Type::with_kind(Kind::Hash)),
            ClassId::RANGE => Some(Type::with_kind(Kind::Range)),
            ClassId::PROC => Some(Type::with_kind(Kind::Proc)),
            _ if class.is_module() || class.is_singleton() || !class.direct_descendants(self.vm).is_empty() => None,
            id => {
                self.assume(Assumption::NoSubclasses(id));
                class.instance_kind.get().map(|kind| Type::instance(kind, id))
            }
        };
        let class = self.constant(class);
        match ty {
            Some(ty) => self.is(value, ty),
            None => self.call_vm(helper!(is_a, Reads).unboxed(Repr::Bool), &[value, class]),
        }
    }

    pub(super) fn is_frozen(&mut self, value: ValueId) -> Option<ValueId> {
        if !self.ty(value).overlaps(Type::OBJECT) {
            return Some(self.op(Op::BoolConst(true), &[]));
        }
        let flags = self.has_type(value, Type::OBJECT).then(|| self.load(value, Field::FLAGS))?;
        let frozen = self.int_op(IntOp::And, flags, flag::FROZEN.into());
        Some(self.compare_int(frozen, Comparison::NotEqual, 0))
    }

    /// For a plain object that this unit has made, and whose flags are therefore known.
    pub(super) fn freeze(&mut self, value: ValueId) -> Option<ValueId> {
        let class = self
            .class_of(value)
            .filter(|class| !class.is_singleton() && matches!(class.allocator.get(), Allocator::Plain))?;
        (self.ty(value) == Type::instance(Kind::Object, class.id)).then(|| {
            let flags = self.load(value, Field::FLAGS);
            let frozen = self.int_op(IntOp::Or, flags, flag::FROZEN.into());
            self.store(value, Field::FLAGS, frozen);
            value
        })
    }
}
