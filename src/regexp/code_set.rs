//! Sets of character codes.

/// Inclusive ranges, sorted, that neither touch nor overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CodeSet(Vec<(u32, u32)>);

impl FromIterator<(u32, u32)> for CodeSet {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(ranges: I) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().collect();
        ranges.sort();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1 + 1;
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        CodeSet(ranges)
    }
}

impl CodeSet {
    pub fn range(low: u32, high: u32) -> Self {
        CodeSet(vec![(low, high)])
    }

    /// The set whose ranges are the consecutive pairs of `bounds`.
    pub fn from_bounds(bounds: &[u8]) -> Self {
        bounds.as_chunks().0.iter().map(|&[first, last]| (u32::from(first), u32::from(last))).collect()
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn is_ascii(&self) -> bool {
        self.0.last().is_none_or(|&(_, high)| high < 0x80)
    }

    pub fn contains(&self, code: u32) -> bool {
        self.overlaps(code, code)
    }

    pub fn overlaps(&self, low: u32, high: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < low)).is_some_and(|range| range.0 <= high)
    }

    pub fn insert(&mut self, low: u32, high: u32) {
        let first = self.0.partition_point(|range| range.1 + 1 < low);
        let end = self.0.partition_point(|range| range.0 <= high + 1);
        if first == end {
            self.0.insert(first, (low, high));
        } else {
            self.0[first] = (low.min(self.0[first].0), high.max(self.0[end - 1].1));
            self.0.drain(first + 1..end);
        }
    }

    pub fn union(&self, other: &CodeSet) -> CodeSet {
        self.0.iter().chain(&other.0).copied().collect()
    }

    pub fn intersection(&self, other: &CodeSet) -> CodeSet {
        let mut ranges = Vec::new();
        for &(low, high) in &self.0 {
            let candidates = &other.0[other.0.partition_point(|range| range.1 < low)..];
            let met = candidates.iter().take_while(|range| range.0 <= high);
            ranges.extend(met.map(|range| (range.0.max(low), range.1.min(high))));
        }
        CodeSet(ranges)
    }

    /// The codes up to `max` that are not in the set.
    pub fn complement(&self, max: u32) -> CodeSet {
        let mut ranges = Vec::with_capacity(self.0.len() + 1);
        let mut next = 0;
        for &(low, high) in self.0.iter().take_while(|range| range.0 <= max) {
            if low > next {
                ranges.push((next, low - 1));
            }
            next = high + 1;
        }
        if next <= max {
            ranges.push((next, max));
        }
        CodeSet(ranges)
    }
}
