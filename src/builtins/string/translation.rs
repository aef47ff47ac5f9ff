//! What the two arguments of `tr` make of each character. Programs repeat a few pairs, so the latest are kept.

use super::selector::Selector;
use crate::builtins::prelude::*;
use std::cell::RefCell;
use std::rc::Rc;

const KEPT: usize = 8;

pub(super) struct Translation {
    /// The arguments as they were given.
    sources: [(Box<[u8]>, Encoding); 2],
    from: Selector,
    to: Selector,
    /// For the code points below 256.
    low: [Option<u32>; 256],
    /// The same, cut to bytes, with the unselected ones standing for themselves.
    bytes: [u8; 256],
}

#[derive(Default)]
struct Latest(RefCell<Vec<Rc<Translation>>>);

impl Trace for Latest {
    fn trace(&self, _: &mut Tracer) {}
}

impl Translation {
    #[inline]
    pub fn of(heap: &Heap, from: Str, to: Str) -> Result<Rc<Self>> {
        let state = heap.state::<Latest>();
        let mut latest = state.0.borrow_mut();
        let is_given = |(bytes, encoding): &(Box<[u8]>, Encoding), text: Str| {
            **bytes == *text.bytes(heap) && *encoding == text.encoding()
        };
        if let Some(known) =
            latest.iter().find(|known| is_given(&known.sources[0], from) && is_given(&known.sources[1], to))
        {
            return Ok(known.clone());
        }
        let new = Rc::new(Self::new(heap, from, to)?);
        latest.truncate(KEPT - 1);
        latest.insert(0, new.clone());
        Ok(new)
    }

    #[inline(never)]
    fn new(heap: &Heap, from: Str, to: Str) -> Result<Self> {
        let sources = [from, to].map(|text| (text.bytes(heap).into(), text.encoding()));
        let (from, to) = (Selector::parse(heap, from, true)?, Selector::parse(heap, to, false)?);
        let mut new = Self { sources, from, to, low: [None; 256], bytes: std::array::from_fn(|byte| byte as u8) };
        let everything = [(0, 0xff)];
        let candidates = if new.from.is_negated { &everything[..] } else { &new.from.ranges };
        for code in candidates.iter().flat_map(|&(first, last)| first..=last.min(0xff)) {
            let target = new.search(code);
            (new.low[code as usize], new.bytes[code as usize]) = (target, target.unwrap_or(code) as u8);
        }
        Ok(new)
    }

    pub fn is_negated(&self) -> bool {
        self.from.is_negated
    }

    /// What a selected character becomes.
    #[inline]
    pub fn translate(&self, code: u32) -> Option<u32> {
        self.low.get(code as usize).copied().unwrap_or_else(|| self.search(code))
    }

    /// For selectors of single bytes.
    #[inline]
    pub fn translate_byte(&self, byte: u8) -> u8 {
        self.bytes[usize::from(byte)]
    }

    /// Where a character is named twice, the later counts. The last of `to` stands for all that it lacks.
    fn search(&self, code: u32) -> Option<u32> {
        let filler = self.to.ranges.last().map(|range| range.1);
        if self.from.is_negated {
            return filler.filter(|_| self.from.contains(code));
        }
        let index = self.from.ranges.iter().rposition(|&(first, last)| first <= code && code <= last)?;
        let size = |&(first, last): &(u32, u32)| u64::from(last - first) + 1;
        let mut place =
            self.from.ranges[..index].iter().map(size).sum::<u64>() + u64::from(code - self.from.ranges[index].0);
        for range in &self.to.ranges {
            if place < size(range) {
                return Some(range.0 + place as u32);
            }
            place -= size(range);
        }
        filler
    }
}
