//! A number for each interleaved run, and the loops over them.
//!
//! Plain arithmetic, which is the same for every run, is done for a group of runs in one vector.
//! Anything that reads a table is done for one run at a time.

use fearless_simd::prelude::*;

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
