//! A random stream for each interleaved run.

use fearless_simd::{Simd, u64x8};
use mdp_core::random::{Stream, xoshiro};

use super::per_run::{PerRun, groups, per_run};

#[repr(C, align(64))]
pub struct Streams {
    state: [PerRun<u64>; 4],
    /// The latest word of each stream.
    pub words: PerRun<u64>,
    runs: usize,
}

impl Streams {
    pub fn new(runs: usize, stream: impl Fn(usize) -> Stream) -> Self {
        let state = [0, 1, 2, 3].map(|part| per_run(runs, |run| stream(run).state[part]));
        Self { state, words: PerRun::default(), runs }
    }

    /// The stream of `run`, as it stands after the latest word.
    pub fn of(&self, run: usize) -> Stream {
        Stream { state: self.state.each_ref().map(|part| part[run]) }
    }

    /// Moves on to the next word of each stream.
    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S) {
        for group in groups(simd, self.runs) {
            let [a, b, c, d] = &self.state;
            let mut state: [u64x8<S>; 4] = [group.get(a), group.get(b), group.get(c), group.get(d)];
            group.set(&mut self.words, xoshiro(&mut state, std::ops::Add::add));
            for (kept, part) in self.state.iter_mut().zip(state) {
                group.set(kept, part);
            }
        }
    }
}
