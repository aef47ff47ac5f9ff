//! The objects that literals become, and other results that an instruction works out once.

use super::profile::Cached;
use super::{Code, Frame, LoadedScript, Result, Seen, Slot, Types, Vm};
use crate::heap::{ClassId, Gc, Value};
use crate::iseq::{CaseId, ChildId, Label, Literal, LiteralId};
use crate::object::{Hash, ValueVec};
use crate::sym;

impl Vm {
    #[inline(always)]
    pub(super) fn cached_literal(&mut self, frame: &Frame, slot: &Slot, id: LiteralId) -> Result<Value> {
        if let Some(value) = slot.value().get().value {
            return Ok(value);
        }
        // The script keeps it alive.
        self.literal(frame.code.script, id).inspect(|&value| slot.value().set(Cached { epoch: 0, value: Some(value) }))
    }

    /// The object of a literal, if making it runs no Ruby code.
    pub(crate) fn quiet_literal(&mut self, script: Gc<LoadedScript>, id: LiteralId) -> Option<Value> {
        fn is_quiet(literals: &[Literal], id: LiteralId) -> bool {
            match &literals[id.index()] {
                Literal::Built { .. } | Literal::Hash(_) => false,
                Literal::Array(elements) => elements.iter().all(|&element| is_quiet(literals, element)),
                _ => true,
            }
        }
        script.literals[id.index()]
            .get()
            .or_else(|| is_quiet(&script.script.literals, id).then(|| self.literal(script, id).ok())?)
    }

    #[inline(never)]
    pub(crate) fn literal(&mut self, script: Gc<LoadedScript>, id: LiteralId) -> Result<Value> {
        if let Some(value) = script.literals[id.index()].get() {
            return Ok(value);
        }
        let value = match &script.script.literals[id.index()] {
            Literal::Nil => Value::NIL,
            &Literal::Bool(truth) => truth.into(),
            Literal::Integer(number) => self.big_int(number),
            &Literal::Float(number) => self.float(number),
            Literal::Symbol(symbol) => symbol.value(),
            Literal::String(bytes, encoding) => {
                let string = self.string(bytes, *encoding);
                string.code_range(self);
                string.value().set_frozen();
                self.intern_string(string).value()
            }
            &Literal::Range { begin, end, exclusive } => {
                let ends = self.literals(script, &[begin, end])?;
                self.range(ends[0], ends[1], exclusive).value()
            }
            Literal::Array(elements) => self.literals(script, elements)?.into_array().value(),
            Literal::Hash(pairs) => {
                let flat: Vec<_> = pairs.iter().flat_map(|&(key, value)| [key, value]).collect();
                let flat = self.literals(script, &flat)?;
                super::operators::new_hash(self, &flat)?
            }
            Literal::ObjectClass => return Ok(self.object_class().value()),
            Literal::Built { primitive, arguments } => {
                let (builtin, arguments) = (self.primitive(*primitive)?, self.literals(script, arguments)?);
                self.call_builtin(builtin, Value::NIL, super::Args::new(&arguments))?
            }
        };
        value.set_frozen();
        script.literals[id.index()].set(Some(value));
        script.write_barrier(self);
        Ok(value)
    }

    fn literals(&mut self, script: Gc<LoadedScript>, ids: &[LiteralId]) -> Result<ValueVec> {
        let mut values = ValueVec::with_capacity(self, ids.len());
        for &id in ids {
            let value = self.literal(script, id)?;
            values.push(self, value);
        }
        Ok(values)
    }

    /// Whether a jump table gives what the `===` calls would.
    pub(crate) fn case_tables_hold(&self) -> bool {
        let is_comparison =
            |&(class, name): &(ClassId, _)| class <= ClassId::STRING && (name == sym!("===") || name == sym!("=="));
        !self.redefined.borrow().keys().any(is_comparison)
    }

    /// `opt_case_dispatch`: `None` sends the subject through the tests one by one.
    #[inline(never)]
    pub(crate) fn dispatch_case(
        &mut self,
        code: Gc<Code>,
        slot: &Slot,
        table: CaseId,
        subject: Value,
    ) -> Result<Option<Label>> {
        slot.note(Seen::operands(Types::of(subject), Types::empty()));
        let is_key = subject.is_immediate() && !subject.is_flonum() || subject.class_id() == ClassId::STRING;
        if !is_key || !self.case_tables_hold() {
            slot.note(Seen::OUT_OF_BOUNDS);
            return Ok(None);
        }
        let targets = self.case_targets(code, slot, table)?;
        let target = self.hash_get(targets, subject)?.and_then(Value::as_fixnum);
        Ok(Some(target.map_or(code.iseq.cases[table.index()].otherwise, |target| Label(target as u32))))
    }

    /// From each key to its label.
    pub(crate) fn case_targets(&mut self, code: Gc<Code>, slot: &Slot, table: CaseId) -> Result<Hash> {
        if let Some(targets) = slot.value().get().value.and_then(Value::cast) {
            return Ok(targets);
        }
        let targets = self.hash();
        for &(key, target) in code.iseq.cases[table.index()].cases.iter().rev() {
            let key = self.literal(code.script, key)?;
            self.hash_set(targets, key, Value::fixnum(target.0.into()))?;
        }
        slot.value().set(Cached { epoch: 0, value: Some(targets.value()) });
        code.write_barrier(self);
        Ok(targets)
    }

    pub(crate) fn once_result(&self, code: Gc<Code>, body: ChildId) -> Option<Value> {
        code.script.once.borrow().get(&code.iseq.children[body.index()].id).copied()
    }

    pub(super) fn run_once(&mut self, frame: &Frame, body: ChildId) -> Result<Value> {
        let code = frame.code;
        if let Some(value) = self.once_result(code, body) {
            return Ok(value);
        }
        let value = self.call_block(frame.close_over(self, code.block(self, body)), &[])?;
        code.script.write_barrier(self);
        Ok(*code.script.once.borrow_mut().entry(code.iseq.children[body.index()].id).or_insert(value))
    }
}
