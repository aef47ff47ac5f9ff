//! Writes the text form. Addresses of calls and polls are left out.

use super::names::{
    EFFECTS, FAILURES, FIELDS, INTEGER_OPS, KINDS, OPS, OTHER_TYPES, REGIONS, SCALAR_TYPES, SPECIAL_VALUES,
    STABILITIES, UNBOXED, WIDTHS,
};
use crate::ir::{BlockId, Cfg, Edge, Field, Function, Op, Region, Repr, StateId, Terminator, Type, ValueId, Width};
use crate::layout::Header;
use std::fmt::{Display, Formatter, Result, from_fn};
use std::mem::replace;

impl Display for ValueId {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "v{}", self.0)
    }
}

impl Display for BlockId {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "b{}", self.0)
    }
}

impl Display for StateId {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(out, "s{}", self.0)
    }
}

/// A name from a table that has them all.
fn known(name: Option<&'static str>) -> &'static str {
    name.unwrap_or("?")
}

/// The word with a space before it, or nothing.
fn optional(word: Option<impl Display>) -> String {
    word.map(|word| format!(" {word}")).unwrap_or_default()
}

fn list(items: impl Iterator<Item = impl Display>) -> Option<String> {
    items.map(|item| item.to_string()).reduce(|all, item| all + ", " + &item)
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if let Some(name) = OTHER_TYPES.name(*self) {
            return out.write_str(name);
        }
        let scalars = SCALAR_TYPES.0.iter().filter(|(_, ty)| self.overlaps(*ty));
        let mut members: Vec<_> = scalars.map(|(name, _)| name.to_string()).collect();
        let objects = self.intersection(Self::OBJECT);
        if objects != Self::NEVER {
            let class = self.class().map_or("_".into(), |class| class.0.to_string());
            let kind = self.kind().and_then(|kind| KINDS.name(kind));
            members.push(OTHER_TYPES.name(objects).map_or_else(|| format!("{}:{class}", known(kind)), String::from));
        }
        out.write_str(&members.join("|"))
    }
}

impl Display for Field {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if let Some(name) = FIELDS.name(*self) {
            return out.write_str(name);
        }
        match self.region {
            Region::Local(scope) => write!(out, "local{scope}+{}", self.offset)?,
            region => write!(out, "{}+{}", known(REGIONS.name(region)), self.offset)?,
        }
        match self.width {
            Width::Value(Type::ANY) => {}
            Width::Value(ty) => write!(out, " {ty}")?,
            width => write!(out, " {}", known(WIDTHS.name(width)))?,
        }
        out.write_str(&optional(STABILITIES.name(self.stability)))
    }
}

fn header(header: Header) -> String {
    let shape = (header.shape.0 != 0).then(|| format!("shape={}", header.shape.0));
    let flags = (header.flags != 0).then(|| format!("flags={}", header.flags));
    format!("{}:{}{}{}", known(KINDS.name(header.kind)), header.class.0, optional(shape), optional(flags))
}

fn constant(bits: u64, ty: Type) -> String {
    match SPECIAL_VALUES.name(bits) {
        Some(name) => format!("#{name}"),
        None if ty == Type::FIXNUM => format!("#{}", bits as i64 >> 1),
        None => format!("#{bits:#x}:{ty}"),
    }
}

fn result(repr: Repr, ty: Type) -> String {
    UNBOXED.name(repr).map_or_else(|| ty.to_string(), String::from)
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match *self {
            Self::Const { bits, ty } => out.write_str(&constant(bits, ty)),
            Self::IntConst(number) => write!(out, "{number}"),
            Self::FloatConst(bits) => write!(out, "{:?}", f64::from_bits(bits)),
            Self::BoolConst(truth) => write!(out, "{truth}"),
            Self::Guard(ty) => write!(out, "guard[{ty}]"),
            Self::Refine(ty) => write!(out, "refine[{ty}]"),
            Self::Assume(ty) => write!(out, "assume[{ty}]"),
            Self::Is(ty) => write!(out, "is[{ty}]"),
            Self::GuardSame { bits, ty } => write!(out, "guard_same[{}]", constant(bits, ty)),
            Self::GuardShape(shape) => write!(out, "guard_shape[{}]", shape.0),
            Self::GuardFlagsClear(flags) => write!(out, "guard_flags_clear[{flags}]"),
            Self::Integer(op) => write!(out, "integer[{}]", known(INTEGER_OPS.name(op))),
            Self::VirtualInteger(op) => write!(out, "virtual_integer[{}]", known(INTEGER_OPS.name(op))),
            Self::Allocate(cell) => write!(out, "allocate[{}]", header(cell)),
            Self::VirtualCell(cell) => write!(out, "virtual_cell[{}]", header(cell)),
            Self::Load(field) => write!(out, "load[{field}]"),
            Self::Store { field, barrier } => write!(out, "store[{field}{}]", optional(barrier.then_some("barrier"))),
            Self::Poll { .. } => out.write_str("poll"),
            Self::Call(call) => {
                let (effects, failure) = (known(EFFECTS.name(call.effects)), optional(FAILURES.name(call.failure)));
                write!(out, "call[{} {effects} {}{failure}]", call.name, result(call.repr, call.ty))
            }
            op => out.write_str(known(OPS.name(op))),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let (states, virtuals) = (vec![false; self.states.len()], vec![false; self.insts.len()]);
        let mut printer = Printer { function: self, out, states, virtuals };
        Cfg::new(self).order().iter().try_for_each(|&block| printer.block(block))
    }
}

impl Function {
    fn operand(&self, value: ValueId) -> impl Display {
        let op = self[value].op;
        from_fn(move |out| if op.is_constant() { op.fmt(out) } else { value.fmt(out) })
    }

    fn operands(&self, values: &[ValueId]) -> Option<String> {
        list(values.iter().map(|&value| self.operand(value)))
    }

    fn edge(&self, edge: &Edge) -> String {
        format!("{}{}", edge.target, parenthesised(self.operands(&edge.args)))
    }
}

fn parenthesised(items: Option<String>) -> String {
    items.map(|items| format!("({items})")).unwrap_or_default()
}

struct Printer<'a, 'b> {
    function: &'a Function,
    out: &'a mut Formatter<'b>,
    /// Which have been written.
    states: Vec<bool>,
    virtuals: Vec<bool>,
}

impl Printer<'_, '_> {
    fn block(&mut self, id: BlockId) -> Result {
        let function = self.function;
        let block = &function[id];
        let params = block.params.iter().map(|&v| format!("{v}: {}", result(function[v].repr, function[v].ty)));
        writeln!(self.out, "{id}{}{}:", parenthesised(list(params)), optional(block.cold.then_some("cold")))?;
        for &value in block.insts.iter().filter(|&&value| !function[value].op.is_constant()) {
            self.inst(value)?;
        }
        let line = match &block.terminator {
            Terminator::Jump(edge) => format!("jump {}", function.edge(edge)),
            Terminator::Branch { condition, then, otherwise } => {
                format!(
                    "branch {}, {}, {}",
                    function.operand(*condition),
                    function.edge(then),
                    function.edge(otherwise)
                )
            }
            Terminator::Switch { value, cases, default } => {
                let cases: Vec<_> =
                    cases.iter().map(|(key, edge)| format!("{key}: {}, ", function.edge(edge))).collect();
                format!("switch {}, {}{}", function.operand(*value), cases.concat(), function.edge(default))
            }
            Terminator::Return(value) => format!("return {}", function.operand(*value)),
            Terminator::Exit(state) => {
                self.state(*state)?;
                format!("exit @{state}")
            }
            Terminator::Unreachable => "unreachable".into(),
        };
        writeln!(self.out, "  {line}")
    }

    fn inst(&mut self, value: ValueId) -> Result {
        let inst = &self.function[value];
        inst.state.map_or(Ok(()), |state| self.state(state))?;
        let name = if inst.op.has_result() { format!("{value} = ") } else { String::new() };
        let state = optional(inst.state.map(|state| format!("@{state}")));
        writeln!(self.out, "  {name}{}{}{state}", inst.op, optional(self.function.operands(&inst.args)))
    }

    fn virtual_value(&mut self, value: ValueId) -> Result {
        let inst = &self.function[value];
        if !inst.op.is_virtual() || replace(&mut self.virtuals[value.index()], true) {
            return Ok(());
        }
        inst.args.iter().try_for_each(|&operand| self.virtual_value(operand))?;
        self.inst(value)
    }

    fn state(&mut self, id: StateId) -> Result {
        if replace(&mut self.states[id.index()], true) {
            return Ok(());
        }
        let function = self.function;
        let state = &function[id];
        state.parent.map_or(Ok(()), |parent| self.state(parent))?;
        state.values.iter().flatten().try_for_each(|&value| self.virtual_value(value))?;
        let values = state.values.iter().map(|value| value.map_or("_".into(), |v| function.operand(v).to_string()));
        let parent = optional(state.parent.map(|parent| format!("@{parent}")));
        writeln!(self.out, "  {id} = state[f{} pc{}]{}{parent}", state.frame.0, state.pc.0, optional(list(values)))
    }
}
