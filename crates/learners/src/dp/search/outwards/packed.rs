//! Sparse rows, laid out for a sweep to stream through.
//!
//! Short rows are padded to one width, so that a sweep has no branch to mispredict. Long ones keep
//! their own lengths.

use std::ops::Range;

use mdp_core::bellman::expected;

/// The width of rows that are not padded.
pub const RAGGED: usize = 0;
const MAX_WIDTH: usize = 8;

pub struct PackedRows {
    pub width: usize,
    /// By row, and one more, if they are ragged.
    begin: Vec<u32>,
    /// The states that the rows read, with repeats.
    pub next: Vec<u32>,
    weight: Vec<f64>,
}

impl PackedRows {
    /// Room for so many `rows`, of at most `longest` terms.
    pub fn new(rows: usize, longest: usize) -> Self {
        let width = if longest <= MAX_WIDTH { longest.max(1) } else { RAGGED };
        let (next, weight) = (vec![0; rows * width], vec![0.0; rows * width]);
        Self { width, begin: vec![0], next, weight }
    }

    /// Writes a row of (state, weight) terms. Padding reads the state `own`, with weight 0.
    /// Ragged rows must be written in order.
    #[inline(always)]
    pub fn set(&mut self, row: usize, own: u32, mut terms: impl Iterator<Item = (u32, f64)>) {
        for index in row * self.width..(row + 1) * self.width {
            (self.next[index], self.weight[index]) = terms.next().unwrap_or((own, 0.0));
        }
        if self.width == RAGGED {
            for (next, weight) in terms {
                self.next.push(next);
                self.weight.push(weight);
            }
            self.begin.push(self.next.len() as u32);
        }
    }

    /// Makes `row` a copy of the row `source` of `other`, unless they are ragged.
    #[inline(always)]
    pub fn copy_row<const WIDTH: usize>(&mut self, row: usize, other: &Self, source: usize) {
        let (to, from) = (row * WIDTH..(row + 1) * WIDTH, source * WIDTH..(source + 1) * WIDTH);
        self.next[to.clone()].copy_from_slice(&other.next[from.clone()]);
        self.weight[to].copy_from_slice(&other.weight[from]);
    }

    fn span(&self, row: usize) -> Range<usize> {
        match self.width {
            RAGGED => self.begin[row] as usize..self.begin[row + 1] as usize,
            width => row * width..(row + 1) * width,
        }
    }

    /// The terms of `row`, with its padding.
    pub fn terms(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        self.span(row).map(|index| (self.next[index] as usize, self.weight[index]))
    }

    /// `start` + Σ weight × value, over `row`. `WIDTH` must be the rows' own.
    ///
    /// The first term is added last, so it can be the one whose value has only just been written.
    #[inline(always)]
    pub fn add_to<const WIDTH: usize>(&self, start: f64, row: usize, values: &[f64]) -> f64 {
        if WIDTH == RAGGED {
            return start
                + expected(&self.next[self.span(row)], &self.weight[self.span(row)], values);
        }
        let next = &self.next.as_chunks::<WIDTH>().0[row];
        let weight = &self.weight.as_chunks::<WIDTH>().0[row];
        (0..WIDTH).rev().fold(start, |sum, i| sum + weight[i] * values[next[i] as usize])
    }
}
