//! The hottest methods and primitives of the core library, as IR.
//!
//! An intrinsic covers the common case of its method and exits, or declines by answering `None`, for the rest. It makes
//! every check before it changes anything, since an exit runs the whole call again.

mod collections;
mod extremes;
mod float;
mod hash;
mod integer;
mod object;
mod primitives;

pub use hash::HASH_SIZE;

use super::arguments::Arguments;
use super::calls::type_of;
use super::dispatch::Candidate;
use super::{Builder, Flow};
use crate::heap::{ClassId, Gc};
use crate::object::Method;
use crate::sym;
use crate::vm::{Seen, Types};
use rutile_jit::ir::{Comparison, Type, ValueId};

/// A call of a built-in method on a receiver whose class is known.
#[derive(Clone, Copy)]
struct Use<'a, 'b> {
    name: &'a str,
    this: ValueId,
    arguments: &'a [ValueId],
    seen: Seen,
    general: &'a dyn Fn(&mut Builder<'b>) -> Flow,
}

fn comparison_named(name: &str) -> Option<Comparison> {
    Some(match name {
        "==" | "===" | "zero?" => Comparison::Equal,
        "<" | "negative?" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        ">" | "positive?" => Comparison::Greater,
        ">=" => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

impl<'b> Builder<'b> {
    pub(super) fn intrinsic(
        &mut self,
        method: Gc<Method>,
        this: ValueId,
        candidate: &Candidate,
        arguments: &Arguments,
        general: &dyn Fn(&mut Self) -> Flow,
    ) -> Option<Flow> {
        let name = self.vm.symbols.text(method.name).into_owned();
        let call = Use { name: &name, this, arguments: &arguments.positional, seen: candidate.seen, general };
        if !arguments.keywords.is_empty() {
            return None;
        }
        if !self.has_type(arguments.block, Type::NIL) {
            return self.block_intrinsic(method, call, arguments.block);
        }
        // `!=` negates whatever `==` does.
        if name == "!=" && method.owner.superclass.get().is_none() && !method.owner.is_module() {
            let equal = self
                .vm
                .find_method(candidate.class, sym!("=="))
                .filter(|_| self.relies_on(candidate.class.id, sym!("==")))?;
            let answer = self.method_intrinsic(equal, candidate, Use { name: "==", general: &Self::exit, ..call })?;
            return Some(answer.map(|answer| {
                let is_equal = self.truthy(answer);
                let differs = self.not(is_equal);
                self.box_bool(differs)
            }));
        }
        self.method_intrinsic(method, candidate, call)
    }

    fn method_intrinsic(&mut self, method: Gc<Method>, candidate: &Candidate, call: Use<'_, 'b>) -> Option<Flow> {
        let owner = method.owner.attached.get().and_then(|attached| attached.cast()).unwrap_or(method.owner);
        let specific = match owner.id {
            _ if Some(owner) == self.vm.find_core_class(sym!("Math")) => self.math_intrinsic(call),
            _ if method.owner.is_singleton() => None,
            ClassId::ARRAY => self.array_intrinsic(call),
            ClassId::HASH => self.hash_intrinsic(call, candidate.class.id == ClassId::HASH),
            ClassId::STRING => self.string_intrinsic(call),
            _ if candidate.class.id == ClassId::INTEGER => self.integer_intrinsic(call),
            _ if candidate.class.id == ClassId::FLOAT => self.float_intrinsic(call),
            _ => None,
        };
        specific.or_else(|| self.object_intrinsic(method, candidate.class, call).map(Some))
    }

    /// What an operand is known to be, narrowed by what it has been seen to be.
    fn likely_type(&self, value: ValueId, seen: Types) -> Type {
        Some(self.ty(value).intersection(type_of(seen))).filter(|&ty| ty != Type::NEVER).unwrap_or(self.ty(value))
    }

    fn is_likely(&self, value: ValueId, seen: Types, ty: Type) -> bool {
        self.likely_type(value, seen).is_subtype_of(ty)
    }

    /// Builds one of two things, by whether a number is a fixnum or a Float.
    fn by_number_type(
        &mut self,
        value: ValueId,
        likely: Type,
        fixnum: impl FnOnce(&mut Self, ValueId) -> Flow,
        float: impl FnOnce(&mut Self, ValueId) -> Flow,
    ) -> Flow {
        let as_fixnum = |builder: &mut Self| {
            let value = if likely == Type::FIXNUM {
                builder.guard(value, Type::FIXNUM)
            } else {
                builder.refine(value, Type::FIXNUM)
            };
            fixnum(builder, value)
        };
        let as_float = |builder: &mut Self| {
            let value = builder.guard(value, Type::FLOAT);
            float(builder, value)
        };
        match likely {
            Type::FIXNUM => as_fixnum(self),
            Type::FLOAT => as_float(self),
            _ => {
                let is_fixnum = self.is(value, Type::FIXNUM);
                self.choose(is_fixnum, false, as_fixnum, as_float)
            }
        }
    }
}
