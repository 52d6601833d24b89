//! A flat table that is read at random: its memory, and where it keeps the row of each state. A
//! place in such a table is called an entry.

use std::ops::{Deref, DerefMut, Range};

use memmap2::MmapMut;

use crate::Shape;

/// Rows are padded to one width unless that makes the table more than this many times as large.
const MAX_GROWTH: usize = 4;

/// A row for each state, and after them a row for the end of an episode.
///
/// In a table of values that last row stays 0, so a terminating step needs no branch.
#[derive(Debug, Clone)]
pub struct RowIndex {
    firsts: Vec<u32>,
    width: usize,
    states: usize,
}

impl RowIndex {
    /// An entry for each action. If the rows can be padded to one width, each is found without a
    /// look-up and read by a loop of known length. That width is 1 or even.
    pub fn by_pair(shape: &Shape) -> Self {
        let (states, longest) = (shape.states(), shape.max_actions());
        let width = if longest <= 1 { 1 } else { longest.next_multiple_of(2) };
        let width = if states * width <= MAX_GROWTH * shape.pairs() { width } else { 0 };
        if width > 0 && (0..states).all(|state| [0, width].contains(&shape.actions(state))) {
            return Self { firsts: Vec::new(), width, states };
        }
        let firsts = (0..states).map(|state| shape.pairs_of(state).start);
        let firsts = firsts.chain([shape.pairs(), shape.pairs() + 1]).map(|first| first as u32);
        Self { firsts: firsts.collect(), width, states }
    }

    /// One entry for each of so many `states`.
    pub fn by_state(states: usize) -> Self {
        Self { firsts: Vec::new(), width: 1, states }
    }

    /// The length of the table.
    pub fn entries(&self) -> usize {
        self.rows().padded(self.states).end
    }

    /// A copy for a loop to keep in registers.
    pub fn rows(&self) -> Rows<'_> {
        Rows { firsts: &self.firsts, width: self.width, end: self.states }
    }
}

/// A borrowed [`RowIndex`].
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// Where each row would begin with no padding. It is empty if every row is full.
    firsts: &'a [u32],
    /// The width of every row, or 0 if they are not padded.
    pub width: usize,
    /// The state that stands for the end of an episode.
    pub end: usize,
}

impl Rows<'_> {
    /// Whether every state that has actions has [`width`](Self::width) of them.
    pub fn are_full(&self) -> bool {
        self.firsts.is_empty()
    }

    /// The same rows, which are full and of this `width`, in a form that lets the compiler see so.
    pub fn as_full(self, width: usize) -> Self {
        Self { firsts: &[], width, ..self }
    }

    /// The first entry of `state`. It cannot panic, so it costs nothing where it is not used.
    #[inline(always)]
    pub fn first(&self, state: usize) -> usize {
        match self.width {
            0 => self.firsts.get(state).map_or(0, |&first| first as usize),
            width => state * width,
        }
    }

    /// The entries of the actions of `state`.
    #[inline(always)]
    pub fn of(&self, state: usize) -> Range<usize> {
        let row = self.padded(state);
        if self.are_full() { row } else { row.start..row.start + self.unpadded(state).len() }
    }

    /// The same, and any padding after them.
    #[inline(always)]
    pub fn padded(&self, state: usize) -> Range<usize> {
        // The compiler then sees that nothing overflows, and so how long the range is.
        let state = state as u32 as usize;
        match self.width {
            0 => self.unpadded(state),
            width => state * width..state * width + width,
        }
    }

    fn unpadded(&self, state: usize) -> Range<usize> {
        self.firsts[state] as usize..self.firsts[state + 1] as usize
    }
}

/// Numbers that start at 0, on huge pages where the system grants them.
///
/// Without huge pages, nearly every read of a large table also misses the address cache.
#[derive(Debug)]
pub struct Pages(MmapMut);

impl Pages {
    /// `length` zeros.
    pub fn zeroed(length: usize) -> Self {
        let bytes = length * size_of::<f64>();
        let map = MmapMut::map_anon(bytes).expect("there is memory for the table");
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage); // only a hint
        Self(map)
    }
}

impl Deref for Pages {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Pages {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
