//! A model of Ruby values and their heap, for the evaluator.

use dashu_int::IBig;
use rutile_jit::ir::Type;
use rutile_jit::layout::{ClassId, Header, Kind, tag};
use std::fmt::Write;

#[derive(Clone, PartialEq, Debug)]
pub enum Datum {
    /// `nil`, `true` or `false`.
    Special(u64),
    Integer(IBig),
    Float(f64),
    Cell(usize),
    Word(i64),
    Double(f64),
    Truth(bool),
}

pub const NIL: Datum = Datum::Special(tag::NIL);

impl Datum {
    pub fn integer(number: impl Into<IBig>) -> Self {
        Self::Integer(number.into())
    }

    /// As an exit would box it.
    pub fn boxed(self) -> Self {
        match self {
            Self::Word(number) => Self::integer(number),
            Self::Double(number) => Self::Float(number),
            Self::Truth(truth) => Self::Special(tag::boolean(truth)),
            boxed => boxed,
        }
    }

    pub fn fixnum(&self) -> Option<i64> {
        let Self::Integer(number) = self else { return None };
        i64::try_from(number).ok().filter(|&number| tag::fits_fixnum(number))
    }
}

#[derive(Clone)]
pub struct Cell {
    pub header: Header,
    pub words: Vec<Datum>,
    pub is_old: bool,
}

pub const ARRAY: Header = Header::new(Kind::Array, ClassId::ARRAY);

#[derive(Clone, Default)]
pub struct World {
    pub cells: Vec<Cell>,
    /// What the rest of the program can reach.
    pub roots: Vec<Datum>,
}

impl World {
    pub fn allocate(&mut self, header: Header, words: Vec<Datum>) -> Datum {
        self.cells.push(Cell { header, words, is_old: false });
        Datum::Cell(self.cells.len() - 1)
    }

    pub fn type_of(&self, datum: &Datum) -> Type {
        match *datum {
            Datum::Special(bits) => Type::of_immediate(bits).unwrap(),
            Datum::Integer(_) if datum.fixnum().is_some() => Type::FIXNUM,
            Datum::Integer(_) => Type::BIGNUM,
            Datum::Float(_) => Type::FLOAT,
            Datum::Cell(index) => Type::instance(self.cells[index].header.kind, self.cells[index].header.class),
            _ => panic!("{datum:?} is not a Ruby value"),
        }
    }

    /// The cells that the roots and `extra` lead to, in an order that does not depend on when they were allocated.
    pub fn reachable(&self, extra: &[Datum]) -> Vec<usize> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = self.roots.iter().chain(extra).collect();
        while let Some(datum) = pending.pop() {
            if let Datum::Cell(index) = *datum
                && !found.contains(&index)
            {
                found.push(index);
                pending.extend(&self.cells[index].words);
            }
        }
        found
    }

    /// Equal for two worlds exactly when a program that holds `extra` cannot tell them apart.
    pub fn picture(&self, extra: &[Datum]) -> String {
        let cells = self.reachable(extra);
        let mut picture = String::new();
        let mut draw = |header: u64, data: &[Datum]| {
            write!(picture, "\n{header:x}:").unwrap();
            for datum in data {
                match datum {
                    Datum::Cell(index) => write!(picture, " @{}", cells.iter().position(|cell| cell == index).unwrap()),
                    Datum::Integer(number) => write!(picture, " {number}"),
                    other => write!(picture, " {other:?}"),
                }
                .unwrap();
            }
        };
        draw(0, extra);
        draw(0, &self.roots);
        cells.iter().for_each(|&index| draw(self.cells[index].header.bits(), &self.cells[index].words));
        picture
    }
}
