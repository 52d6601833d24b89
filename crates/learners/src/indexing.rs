//! Where a flat table keeps the row of each state.

use std::ops::Range;

use fearless_simd::prelude::*;
use mdp_core::Shape;

use crate::lanes::{Ints, high, low, scale};

/// The rows of a table, and after them a row for the end of an episode.
///
/// A terminating step leads to that row, whose values stay 0, so a target needs no branch.
#[derive(Debug, Clone)]
pub(crate) struct Indexing {
    /// Where each row begins, and the last one ends. It is empty if they have one width.
    firsts: Vec<u32>,
    width: usize,
    longest: usize,
    states: usize,
}

impl Indexing {
    /// An entry for each action. If every state that has actions has as many, all rows get that
    /// width, and a row is found without a look-up.
    pub fn by_pair(shape: &Shape) -> Self {
        let (states, longest) = (shape.states(), shape.max_actions().max(1));
        let counts = || (0..states).map(|state| shape.actions(state));
        let is_even = counts().all(|count| count == 0 || count == longest)
            && states * longest <= 4 * shape.pairs();
        if is_even {
            return Self::even(states, longest);
        }
        let firsts = (0..states).map(|state| shape.pairs_of(state).start);
        let firsts = firsts.chain([shape.pairs(), shape.pairs() + 1]).map(|first| first as u32);
        Self { firsts: firsts.collect(), width: 0, longest, states }
    }

    /// `width` entries for each state.
    pub fn even(states: usize, width: usize) -> Self {
        Self { firsts: Vec::new(), width, longest: width, states }
    }

    pub fn entries(&self) -> usize {
        self.rows().of(self.states).end
    }

    /// The length of the longest row.
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// A copy for a loop to keep in registers.
    #[inline(always)]
    pub fn rows(&self) -> Rows<'_> {
        Rows { firsts: &self.firsts, width: self.width, longest: self.longest, end: self.states }
    }
}

/// A borrowed [`Indexing`].
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rows<'a> {
    firsts: &'a [u32],
    /// The length of every row, or 0 if they differ.
    pub width: usize,
    pub longest: usize,
    /// The state that stands for the end of an episode.
    pub end: usize,
}

impl Rows<'_> {
    /// The same rows, whose `width` the compiler can then see.
    #[inline(always)]
    pub fn with_width(self, width: usize) -> Self {
        Self { width, ..self }
    }

    /// The state whose row follows a step to `next`.
    #[inline(always)]
    pub fn successor(&self, next: usize, terminated: bool) -> usize {
        std::hint::select_unpredictable(terminated, self.end, next)
    }

    /// The first entry of `state`. It cannot panic, so it costs nothing where it is not used.
    #[inline(always)]
    pub fn first(&self, state: usize) -> usize {
        match self.width {
            0 => self.firsts.get(state).map_or(0, |&first| first as usize),
            width => state * width,
        }
    }

    /// The entries of `state`.
    #[inline(always)]
    pub fn of(&self, state: usize) -> Range<usize> {
        // The compiler then sees that nothing overflows, and so how long the range is.
        let state = state as u32 as usize;
        match self.width {
            0 => self.firsts[state] as usize..self.firsts[state + 1] as usize,
            width => state * width..state * width + width,
        }
    }

    /// The same for each of `states`, as its first entry and its length.
    #[inline(always)]
    pub fn of_each<S: Simd>(&self, states: Ints<S>) -> (Ints<S>, Ints<S>) {
        let simd = states.simd;
        if self.width > 0 {
            return (scale(states, self.width), Ints::splat(simd, self.width as i64));
        }
        let both = Ints::from_fn(
            simd,
            #[inline(always)]
            |lane| {
                let ends =
                    self.firsts.get(states[lane] as u32 as usize..).and_then(<[u32]>::first_chunk);
                ends.map_or(0, |&[first, end]| i64::from(end) << 32 | i64::from(first))
            },
        );
        (low(both), high(both) - low(both))
    }
}
