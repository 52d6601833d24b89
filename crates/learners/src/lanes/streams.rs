//! A random stream for each run.

use fearless_simd::prelude::*;
use mdp_core::random::{Stream, xoshiro};

use super::vector::{Lanes, groups};

/// The words that are drawn ahead at once, which keeps the generator's state in registers.
const BLOCK: usize = 8;

pub(crate) struct Streams {
    /// The state before the block of words, and the state after it.
    before: [Lanes<i64>; 4],
    after: [Lanes<i64>; 4],
    block: [Lanes<i64>; BLOCK],
    /// The place of the latest word in the block.
    latest: usize,
    runs: usize,
}

impl Streams {
    pub fn new(runs: usize, stream: impl Fn(usize) -> Stream) -> Self {
        let state =
            [0, 1, 2, 3].map(|part| Lanes::by_run(runs, |run| stream(run).state[part] as i64));
        Self { before: state, after: state, block: Default::default(), latest: usize::MAX, runs }
    }

    /// The stream of `run`, as it stands after the latest word.
    pub fn of(&self, run: usize) -> Stream {
        let mut stream = Stream { state: self.before.each_ref().map(|part| part[run] as u64) };
        (0..self.latest.wrapping_add(1)).for_each(|_| _ = stream.word());
        stream
    }

    /// Moves on to the next word of each stream.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S) {
        self.latest = self.latest.wrapping_add(1) % BLOCK;
        if self.latest > 0 {
            return;
        }
        for g in groups(simd, self.runs) {
            let mut state = [g.int(0).cast_unsigned(); 4];
            for ((part, after), before) in state.iter_mut().zip(&self.after).zip(&mut self.before) {
                *part = g.ints(after).cast_unsigned();
                g.put(before, part.cast_signed());
            }
            for words in &mut self.block {
                g.put(words, xoshiro(&mut state, std::ops::Add::add).cast_signed());
            }
            for (part, after) in state.iter().zip(&mut self.after) {
                g.put(after, part.cast_signed());
            }
        }
    }

    /// The latest word of each stream.
    #[inline(always)]
    pub fn words(&self) -> &Lanes<i64> {
        &self.block[self.latest % BLOCK]
    }
}
