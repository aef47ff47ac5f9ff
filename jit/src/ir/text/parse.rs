//! Reads the text form. Values, states and blocks may have any names; calls and polls get the address 0.

use super::names::{
    EFFECTS, FAILURES, FIELDS, INTEGER_OPS, KINDS, OPS, OTHER_TYPES, REGIONS, SCALAR_TYPES, SPECIAL_VALUES,
    STABILITIES, UNBOXED, WIDTHS,
};
use crate::abi::Address;
use crate::ir::{
    BlockId, Call, CallTarget, Edge, Failure, Field, FrameId, FrameState, Function, Op, Pc, Region, Repr, StateId,
    Terminator, Type, ValueId, Width,
};
use crate::layout::{ClassId, Header, ShapeId, tag};
use std::collections::HashMap;
use std::str::FromStr;

impl FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parser = Parser {
            function: Self::new(String::new()),
            block: Self::ENTRY,
            values: HashMap::new(),
            blocks: HashMap::new(),
            states: HashMap::new(),
            constants: Vec::new(),
        };
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
            parser.line(line).ok_or_else(|| format!("cannot read `{line}`"))?;
        }
        parser.function[Self::ENTRY].insts.splice(0..0, parser.constants);
        Ok(parser.function)
    }
}

struct Parser<'a> {
    function: Function,
    block: BlockId,
    values: HashMap<&'a str, ValueId>,
    blocks: HashMap<&'a str, BlockId>,
    states: HashMap<&'a str, StateId>,
    constants: Vec<ValueId>,
}

/// Splits at the commas outside parentheses.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let mut nested = false;
    let separator = move |character| {
        nested = character == '(' || (nested && character != ')');
        character == ',' && !nested
    };
    list.split(separator).map(str::trim).filter(|item| !item.is_empty())
}

/// `name(inside)`, or the name alone.
fn applied(text: &str) -> (&str, &str) {
    text.trim_end_matches(')').split_once('(').unwrap_or((text, ""))
}

impl<'a> Parser<'a> {
    fn line(&mut self, line: &'a str) -> Option<()> {
        if let Some(label) = line.strip_suffix(':') {
            return self.label(label);
        }
        let (name, line) = line.split_once(" = ").map_or((None, line), |(name, rest)| (Some(name), rest));
        let (line, state) = match line.split_once(" @") {
            Some((line, state)) => (line, Some(*self.states.get(state)?)),
            None => (line, None),
        };
        let end = line.find(']').map(|at| at + 1).or_else(|| line.find(' ')).unwrap_or(line.len());
        let (head, operands) = line.split_at(end);
        let operands: Vec<_> = items(operands).collect();

        if let Some(place) = head.strip_prefix("state[f") {
            let (frame, pc) = place.trim_end_matches(']').split_once(" pc")?;
            let values = operands.iter().map(|&value| (value != "_").then(|| self.value(value))).collect();
            let (frame, pc) = (FrameId(frame.parse().ok()?), Pc(pc.parse().ok()?));
            self.states.insert(name?, self.function.add_state(FrameState { parent: state, frame, pc, values }));
        } else if let Some(op) = operation(head) {
            let args: Vec<_> = operands.iter().map(|operand| self.value(operand)).collect();
            let mut value = self.function.create(op, &args, state);
            if let Some(name) = name {
                value = self.define(name, value);
            }
            if !op.is_virtual() {
                self.function[self.block].insts.push(value);
            }
        } else {
            let block = self.block;
            self.function[block].terminator = self.terminator(head, &operands, state)?;
        }
        Some(())
    }

    fn label(&mut self, label: &'a str) -> Option<()> {
        let (name, params) = applied(label.trim_end_matches(" cold"));
        self.block = self.block_named(name);
        self.function[self.block].cold = label.ends_with(" cold");
        for param in items(params) {
            let (name, ty) = param.split_once(": ")?;
            let (repr, ty) = result(ty)?;
            self.values.insert(name, self.function.add_param(self.block, repr, ty));
        }
        Some(())
    }

    fn terminator(&mut self, head: &str, operands: &[&'a str], state: Option<StateId>) -> Option<Terminator> {
        Some(match (head, operands) {
            ("jump", [edge]) => Terminator::Jump(self.edge(edge)),
            ("branch", [condition, then, otherwise]) => Terminator::Branch {
                condition: self.value(condition),
                then: self.edge(then),
                otherwise: self.edge(otherwise),
            },
            ("switch", [value, cases @ .., default]) => {
                let cases = cases.iter().map(|case| {
                    let (key, edge) = case.split_once(": ")?;
                    Some((key.parse().ok()?, self.edge(edge)))
                });
                let cases = cases.collect::<Option<_>>()?;
                Terminator::Switch { value: self.value(value), cases, default: self.edge(default) }
            }
            ("return", [value]) => Terminator::Return(self.value(value)),
            ("exit", []) => Terminator::Exit(state?),
            ("unreachable", []) => Terminator::Unreachable,
            _ => return None,
        })
    }

    fn block_named(&mut self, name: &'a str) -> BlockId {
        let is_first = self.blocks.is_empty();
        *self.blocks.entry(name).or_insert_with(|| if is_first { Function::ENTRY } else { self.function.add_block() })
    }

    fn edge(&mut self, text: &'a str) -> Edge {
        let (name, args) = applied(text);
        Edge { target: self.block_named(name), args: items(args).map(|value| self.value(value)).collect() }
    }

    /// A name not yet defined gets a placeholder, because virtual values form cycles.
    fn value(&mut self, text: &'a str) -> ValueId {
        *self.values.entry(text).or_insert_with(|| {
            let constant = constant(text);
            let value = self.function.create(constant.unwrap_or(Op::Param), &[], None);
            self.constants.extend(constant.map(|_| value));
            value
        })
    }

    fn define(&mut self, name: &'a str, value: ValueId) -> ValueId {
        let named = *self.values.entry(name).or_insert(value);
        self.function.insts.swap(named.index(), value.index());
        named
    }
}

fn constant(text: &str) -> Option<Op> {
    let Some(boxed) = text.strip_prefix('#') else {
        let float = || text.parse().ok().map(|number: f64| Op::FloatConst(number.to_bits()));
        return text.parse().ok().map(Op::IntConst).or_else(float).or_else(|| text.parse().ok().map(Op::BoolConst));
    };
    if let Some(word) = boxed.strip_prefix("0x") {
        let (bits, name) = word.split_once(':')?;
        return Some(Op::Const { bits: u64::from_str_radix(bits, 16).ok()?, ty: ty(name)? });
    }
    let bits = SPECIAL_VALUES.item(boxed).or_else(|| boxed.parse().ok().map(tag::fixnum))?;
    Some(Op::Const { bits, ty: Type::of_immediate(bits)? })
}

fn ty(text: &str) -> Option<Type> {
    text.split('|').try_fold(Type::NEVER, |all, member| {
        let objects = || match member.split_once(':')? {
            (kind, "_") => Some(Type::with_kind(KINDS.item(kind)?)),
            (kind, class) => Some(Type::instance(KINDS.item(kind)?, ClassId(class.parse().ok()?))),
        };
        Some(all.union(SCALAR_TYPES.item(member).or_else(|| OTHER_TYPES.item(member)).or_else(objects)?))
    })
}

fn result(text: &str) -> Option<(Repr, Type)> {
    UNBOXED.item(text).map(|repr| (repr, Type::ANY)).or_else(|| Some((Repr::Value, ty(text)?)))
}

fn operation(text: &str) -> Option<Op> {
    if let Some(op) = OPS.item(text) {
        return Some(op);
    }
    let (name, inside) = text.trim_end_matches(']').split_once('[').unwrap_or((text, ""));
    let words: Vec<_> = inside.split_whitespace().collect();
    Some(match (name, words.as_slice()) {
        ("guard", [name]) => Op::Guard(ty(name)?),
        ("refine", [name]) => Op::Refine(ty(name)?),
        ("assume", [name]) => Op::Assume(ty(name)?),
        ("is", [name]) => Op::Is(ty(name)?),
        ("guard_same", [value]) => match constant(value)? {
            Op::Const { bits, ty } => Op::GuardSame { bits, ty },
            _ => return None,
        },
        ("guard_shape", [shape]) => Op::GuardShape(ShapeId(shape.parse().ok()?)),
        ("guard_flags_clear", [flags]) => Op::GuardFlagsClear(flags.parse().ok()?),
        ("integer", [name]) => Op::Integer(INTEGER_OPS.item(name)?),
        ("virtual_integer", [name]) => Op::VirtualInteger(INTEGER_OPS.item(name)?),
        ("allocate", [name, details @ ..]) => Op::Allocate(header(name, details)?),
        ("virtual_cell", [name, details @ ..]) => Op::VirtualCell(header(name, details)?),
        ("load", [place, details @ ..]) => Op::Load(field(place, details)?),
        ("store", [place, details @ .., "barrier"]) => Op::Store { field: field(place, details)?, barrier: true },
        ("store", [place, details @ ..]) => Op::Store { field: field(place, details)?, barrier: false },
        ("poll", []) => Op::Poll { site: Address(0) },
        ("call", [name, effects, returns, failure @ ..]) => {
            let (repr, ty) = result(returns)?;
            Op::Call(Call {
                target: CallTarget::Helper(Address(0)),
                name: String::leak(name.to_string()),
                buffered: None,
                site: None,
                effects: EFFECTS.item(effects)?,
                failure: failure.first().map_or(Some(Failure::Never), |name| FAILURES.item(name))?,
                repr,
                ty,
            })
        }
        _ => return None,
    })
}

fn header(name: &str, details: &[&str]) -> Option<Header> {
    let ty = ty(name)?;
    details.iter().try_fold(Header::new(ty.kind()?, ty.class()?), |header, detail| match detail.split_once('=')? {
        ("shape", shape) => Some(header.with_shape(ShapeId(shape.parse().ok()?))),
        ("flags", flags) => Some(header.with_flags(flags.parse().ok()?)),
        _ => None,
    })
}

fn field(place: &str, details: &[&str]) -> Option<Field> {
    let Some((region, offset)) = place.split_once('+') else { return FIELDS.item(place) };
    let region = REGIONS.item(region).or_else(|| Some(Region::Local(region.strip_prefix("local")?.parse().ok()?)))?;
    details.iter().try_fold(Field::new(region, offset.parse().ok()?, Width::Value(Type::ANY)), |field, detail| {
        let width = || Some(Field { width: WIDTHS.item(detail).or_else(|| ty(detail).map(Width::Value))?, ..field });
        STABILITIES.item(detail).map(|stability| field.with_stability(stability)).or_else(width)
    })
}
