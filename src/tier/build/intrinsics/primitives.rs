//! The primitives that the core library's loops are built from (`builtins::primitives`).

use super::super::Trust;
use super::super::emit::helper;
use super::super::instructions::{ANY_ARRAY, ANY_HASH, ANY_STRING};
use super::hash::{ENTRY_KEY, ENTRY_VALUE, HASH_SIZE};
use super::{Builder, Flow};
use crate::heap::{ClassId, Kind, Value, flag};
use crate::object::{Class, Hash, Range, Symbol};
use crate::sym;
use crate::vm::{Seen, Types};
use rutile_jit::ir::{Field, Op, Region, Type, ValueId, Width};

const ANY_RANGE: Type = Type::with_kind(Kind::Range);

impl Builder<'_> {
    pub(in super::super) fn primitive_intrinsic(
        &mut self,
        name: Symbol,
        arguments: &[ValueId],
        seen: Seen,
        general: &dyn Fn(&mut Self) -> Flow,
    ) -> Option<Flow> {
        let name = self.vm.symbols.text(name).into_owned();
        if let Some(condition) = self.primitive_predicate(&name, arguments) {
            return Some(Some(self.box_bool(condition)));
        }
        let Some((&first, rest)) = arguments.split_first() else {
            return (name == "undefined").then(|| Some(self.constant(Value::UNDEFINED)));
        };
        if self.trust() <= Trust::Wary {
            return None;
        }
        let class = self.constant_of(first).and_then(Value::cast::<Class>);
        Some(Some(match (&name[..], rest) {
            ("class_of", []) => match self.class_of(first) {
                Some(class) => self.constant(class.real()),
                None => self.call_vm(helper!(class_of, Allocates), &[first]),
            },
            ("allocate", []) => self.allocate(class?),
            ("freeze", []) => self.freeze(first)?,
            ("check_frozen", []) => {
                let object = self.guard(first, Type::OBJECT);
                self.checked(Op::GuardFlagsClear(flag::FROZEN), &[object]);
                self.nil()
            }
            ("to_int" | "to_index" | "to_long", []) if self.is_likely(first, seen.receiver(), Type::FIXNUM) => {
                self.guard(first, Type::FIXNUM)
            }
            ("to_double", []) if self.is_likely(first, seen.receiver(), Type::FLOAT) => self.guard(first, Type::FLOAT),
            ("to_operator", []) if self.is_likely(first, seen.receiver(), Type::SYMBOL) => {
                self.guard(first, Type::SYMBOL)
            }
            ("to_hash", []) if self.is_likely(first, seen.receiver(), ANY_HASH) => self.guard(first, ANY_HASH),
            ("try_to_ary", []) if self.is_likely(first, seen.receiver(), ANY_ARRAY) => self.guard(first, ANY_ARRAY),
            ("to_order", [_, _]) if self.is_likely(first, seen.receiver(), Type::FIXNUM) => {
                let answer = self.unbox_int(first);
                let order = self.sign(answer);
                self.box_int(order)
            }
            ("forwarding", []) => {
                self.code_of(first).filter(|code| code.iseq.params.ruby2_keywords.get()).map(|_| first)?
            }
            ("has_core_each", []) => {
                let kinds = [
                    (Types::ARRAY, Type::ARRAY),
                    (Types::HASH, Type::HASH),
                    (Types::OTHER, Type::instance(Kind::Range, ClassId::RANGE)),
                ];
                let (_, ty) = kinds.into_iter().find(|&(types, ty)| {
                    self.has_type(first, ty) || seen.receiver() == types && self.trust() == Trust::Full
                })?;
                let class = self.vm.class(ty.class()?);
                (self.is_stable(class) && self.relies_on(class.id, sym!("each"))).then(|| self.guard(first, ty))?;
                self.constant(true)
            }
            ("block_arity", []) => self.code_of(first).map(|code| self.constant(Value::fixnum(code.arity())))?,
            ("array_new", []) if self.fixnum_of(first).is_some_and(|capacity| capacity <= 1) => self.new_array(&[]),
            ("array_new", []) => {
                let capacity = self.unbox_int(first);
                self.call_vm(helper!(array_with_capacity, Allocates).giving(Type::ARRAY), &[capacity])
            }
            ("array_length" | "array_at" | "array_set" | "array_push", _) => {
                let array = self.guard(first, ANY_ARRAY);
                match *rest {
                    [index] if name == "array_at" => return Some(self.element(array, index, Seen::empty())),
                    [value] => return Some(self.append(array, value)),
                    [index, value] => return Some(self.set_element(array, index, value, Seen::empty(), general)),
                    _ => self.load_count(array, Field::LENGTH),
                }
            }
            ("range_begin" | "range_end" | "range_is_exclusive", []) => {
                let range = self.guard(first, ANY_RANGE);
                let index = if name == "range_begin" {
                    Range::BEGIN
                } else if name == "range_end" {
                    Range::END
                } else {
                    Range::EXCLUSIVE
                };
                if self.constant_of(range).and_then(Value::cast::<Range>).is_some_and(|range| !range.is_initialized()) {
                    return None;
                }
                let word = self.fixed_word(range, index, Type::ANY);
                if index != Range::EXCLUSIVE {
                    return Some(Some(word));
                }
                let is_exclusive = self.truthy(word);
                self.box_bool(is_exclusive)
            }
            ("string_bytesize", []) => {
                let string = self.guard(first, ANY_STRING);
                self.load_count(string, Field::LENGTH)
            }
            ("string_byte", &[index]) if seen.result() == Types::FIXNUM => {
                let string = self.guard(first, ANY_STRING);
                return Some(self.byte(string, index));
            }
            (name, _) if name.starts_with("hash_") => return self.hash_primitive(name, first, rest),
            _ => return None,
        }))
    }

    fn load_count(&mut self, object: ValueId, field: Field) -> ValueId {
        let count = self.load(object, field);
        self.box_int(count)
    }

    fn primitive_predicate(&mut self, name: &str, arguments: &[ValueId]) -> Option<ValueId> {
        let ty = match (name, arguments) {
            ("same", &[left, right]) => return Some(self.same(left, right)),
            ("is_a", &[value, class]) => return Some(self.is_a(value, self.constant_of(class)?.cast()?)),
            ("is_frozen", &[value]) => return self.is_frozen(value),
            ("is_lambda", &[closure]) => {
                return self.code_of(closure).map(|code| self.op(Op::BoolConst(code.is_lambda()), &[]));
            }
            ("is_undefined", [_]) => Type::UNDEFINED,
            ("is_fixnum", [_]) => Type::FIXNUM,
            ("is_integer", [_]) => Type::INTEGER,
            ("is_float", [_]) => Type::FLOAT,
            ("is_symbol", [_]) => Type::SYMBOL,
            ("is_string", [_]) => ANY_STRING,
            ("is_array", [_]) => ANY_ARRAY,
            ("is_hash", [_]) => ANY_HASH,
            ("is_range", [_]) => ANY_RANGE,
            _ => return None,
        };
        Some(self.is(arguments[0], ty))
    }

    fn hash_primitive(&mut self, name: &str, hash: ValueId, rest: &[ValueId]) -> Option<Flow> {
        const NAMES: [&str; 9] = ["size", "start", "limit", "enter", "leave", "key_at", "value_at", "lookup", "store"];
        let name = name.strip_prefix("hash_").filter(|name| NAMES.contains(name))?;
        let hash = self.guard(hash, ANY_HASH);
        Some(Some(match (name, rest) {
            ("size", []) => self.load_count(hash, HASH_SIZE),
            ("start", []) => self.load_count(hash, Field::new(Region::Storage, Hash::FIRST_OFFSET, Width::U32)),
            ("limit", []) => self.load_count(hash, Field::LENGTH),
            ("enter" | "leave", []) => {
                self.count_iteration(hash, if name == "enter" { 1 } else { -1 });
                self.nil()
            }
            ("key_at" | "value_at", &[position]) => {
                let position = self.unbox_int(position);
                let entry = self.entry_address(hash, position);
                self.load(entry, if name == "key_at" { ENTRY_KEY } else { ENTRY_VALUE })
            }
            ("lookup", &[key]) => self.hash_lookup(hash, key)?,
            ("store", &[key, value]) if self.trust() == Trust::Full => return self.hash_store(hash, key, value),
            _ => return None,
        }))
    }
}
