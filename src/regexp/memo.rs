//! What the matcher remembers about each choice at each position, once a search has turned out to need it.

/// The most cells worth a table: 512 MB of bits.
pub const MAX_CELLS: usize = 1 << 32;

#[derive(Default)]
pub struct Memo {
    points: usize,
    positions: usize,
    failed: Vec<u64>,
    /// For a choice inside an atomic group or look-around: one more than the position where that group then ended.
    /// Rows are allocated on first use.
    reached: Vec<Vec<u32>>,
}

impl Memo {
    pub fn new(points: u32, text_len: usize) -> Memo {
        let (points, positions) = (points as usize, text_len + 1);
        Memo {
            points,
            positions,
            failed: vec![0; (points * positions).div_ceil(64)],
            reached: vec![Vec::new(); points],
        }
    }

    fn cell(&self, point: u32, at: usize) -> (usize, u64) {
        let cell = at * self.points + point as usize;
        (cell / 64, 1 << (cell % 64))
    }

    pub fn has_failed(&self, point: u32, at: usize) -> bool {
        let (word, bit) = self.cell(point, at);
        self.failed[word] & bit != 0
    }

    pub fn record_failure(&mut self, point: u32, at: usize) {
        let (word, bit) = self.cell(point, at);
        self.failed[word] |= bit;
    }

    pub fn reached(&self, point: u32, at: usize) -> Option<usize> {
        (*self.reached[point as usize].get(at)? as usize).checked_sub(1)
    }

    /// `end` fits, because a table has fewer than [`MAX_CELLS`] positions.
    pub fn record_success(&mut self, point: u32, at: usize, end: usize) {
        let row = &mut self.reached[point as usize];
        if row.is_empty() {
            *row = vec![0; self.positions];
        }
        row[at] = end as u32 + 1;
    }
}
