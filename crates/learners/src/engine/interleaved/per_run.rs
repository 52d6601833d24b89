//! A number for each interleaved run, and the loops over them.
//!
//! Plain arithmetic, which is the same for every run, is done for a group of runs in one vector.
//! Anything that reads a table is done for one run at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u64x8};
use mdp_core::random::{Stream, xoshiro};

/// The most runs that are interleaved.
pub const MAX_RUNS: usize = 32;
/// The runs in one vector.
pub const GROUP: usize = 8;

pub type PerRun<T> = [T; MAX_RUNS];

/// `value(run)` for each of so many `runs`. The spare places after them repeat the last.
pub fn per_run<T>(runs: usize, value: impl Fn(usize) -> T) -> PerRun<T> {
    std::array::from_fn(|run| value(run.min(runs - 1)))
}

/// The runs in one vector.
#[derive(Clone, Copy)]
pub struct Group<S> {
    simd: S,
    pub first: usize,
}

impl<S: Simd> Group<S> {
    pub fn get<V: SimdBase<S>>(self, numbers: &PerRun<V::Element>) -> V {
        V::from_slice(self.simd, &numbers[self.first..self.first + GROUP])
    }

    pub fn set<V: SimdBase<S>>(self, numbers: &mut PerRun<V::Element>, vector: V) {
        vector.store_slice(&mut numbers[self.first..self.first + GROUP]);
    }
}

/// The groups that cover so many `runs`.
pub fn groups<S: Simd>(simd: S, runs: usize) -> impl Iterator<Item = Group<S>> {
    firsts(runs).map(move |first| Group { simd, first })
}

fn firsts(runs: usize) -> impl Iterator<Item = usize> {
    // The remainder changes nothing, but shows the compiler that every run is in range.
    (0..runs.wrapping_sub(1) % MAX_RUNS / GROUP + 1).map(|group| group * GROUP)
}

/// Calls `work` on each of so many `runs`, and on the spare places that fill their last group.
/// The compiler unrolls each group.
#[inline(always)]
pub fn for_each_run(runs: usize, mut work: impl FnMut(usize)) {
    for first in firsts(runs) {
        for offset in 0..GROUP {
            work(first + offset);
        }
    }
}

/// The runs whose bits are set.
pub fn runs_in(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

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
