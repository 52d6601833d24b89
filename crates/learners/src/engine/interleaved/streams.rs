//! A random stream for each interleaved run.

use fearless_simd::{Simd, u64x8};
use mdp_core::random::{Stream, xoshiro};

use super::per_run::{PerRun, groups, per_run};

/// The words that are drawn ahead at once, which keeps the generator's state in registers.
const BLOCK: usize = 16;

#[repr(C, align(64))]
pub struct Streams {
    /// The state before the block of words, and the state after it.
    before: [PerRun<u64>; 4],
    after: [PerRun<u64>; 4],
    block: [PerRun<u64>; BLOCK],
    /// The place of the latest word in the block.
    latest: usize,
    runs: usize,
}

impl Streams {
    pub fn new(runs: usize, stream: impl Fn(usize) -> Stream) -> Self {
        let state = [0, 1, 2, 3].map(|part| per_run(runs, |run| stream(run).state[part]));
        Self { before: state, after: state, block: Default::default(), latest: usize::MAX, runs }
    }

    /// The stream of `run`, as it stands after the latest word.
    pub fn of(&self, run: usize) -> Stream {
        let mut stream = Stream { state: self.before.each_ref().map(|part| part[run]) };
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
        for group in groups(simd, self.runs) {
            let [a, b, c, d] = &self.after;
            let mut state: [u64x8<S>; 4] = [group.get(a), group.get(b), group.get(c), group.get(d)];
            for (before, part) in self.before.iter_mut().zip(state) {
                group.set(before, part);
            }
            for words in &mut self.block {
                group.set(words, xoshiro(&mut state, std::ops::Add::add));
            }
            for (after, part) in self.after.iter_mut().zip(state) {
                group.set(after, part);
            }
        }
    }

    /// The latest word of each stream.
    #[inline(always)]
    pub fn words(&self) -> &PerRun<u64> {
        &self.block[self.latest % BLOCK]
    }
}
