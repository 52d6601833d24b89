//! A random stream for each run.

use fearless_simd::prelude::*;
use mdp_core::random::{Stream, xoshiro};

use super::vector::{Group, Ints, Lanes};

pub(crate) struct Streams([Lanes<i64>; 4]);

impl Streams {
    pub fn new(runs: usize, stream: impl Fn(usize) -> Stream) -> Self {
        Self([0, 1, 2, 3].map(|part| Lanes::by_run(runs, |run| stream(run).state[part] as i64)))
    }

    /// The stream of `run`, as it now stands.
    pub fn of(&self, run: usize) -> Stream {
        Stream { state: self.0.each_ref().map(|part| part[run] as u64) }
    }

    /// The next word of each of the group's streams.
    #[inline(always)]
    pub fn words<S: Simd>(&mut self, g: Group<S>) -> Ints<S> {
        let mut state = [g.int(0).cast_unsigned(); 4];
        for (part, lanes) in state.iter_mut().zip(&self.0) {
            *part = g.ints(lanes).cast_unsigned();
        }
        let words = xoshiro(&mut state, std::ops::Add::add);
        for (part, lanes) in state.iter().zip(&mut self.0) {
            g.put(lanes, part.cast_signed());
        }
        words.cast_signed()
    }
}
