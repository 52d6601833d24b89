//! A random stream for each run.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use mdp_core::random::{Stream, xoshiro};

use super::vector::{Lanes, Span};

/// The words that are drawn ahead at once, which keeps the generator's state in registers.
const BLOCK: usize = 8;

/// Its arrays are boxed, so that those which every pass reads lie close together.
pub(super) struct Streams {
    state: Box<[Lanes<i64>; 4]>,
    block: Box<[Lanes<i64>; BLOCK]>,
    latest: usize,
    runs: usize,
}

impl Streams {
    pub fn new(runs: usize, stream: impl Fn(usize) -> Stream) -> Self {
        let streams: Vec<Stream> = (0..runs).map(stream).collect();
        let part = |part| Lanes::by_run(runs, |run| streams[run].state[part] as i64);
        Self {
            state: Box::new(std::array::from_fn(part)),
            block: Default::default(),
            latest: BLOCK - 1,
            runs,
        }
    }

    /// Moves on to the next word of each stream.
    #[inline(always)]
    pub fn draw(&mut self, level: Level) {
        self.latest = (self.latest + 1) % BLOCK;
        if self.latest == 0 {
            self.refill(level);
        }
    }

    /// The latest word of each stream.
    #[inline(always)]
    pub fn words(&self) -> &Lanes<i64> {
        &self.block[self.latest % BLOCK]
    }

    fn refill(&mut self, level: Level) {
        dispatch!(level, simd => for g in Span::of(simd, self.runs) {
            let [a, b, c, d] = &*self.state;
            let mut state = [
                g.ints(a).cast_unsigned(),
                g.ints(b).cast_unsigned(),
                g.ints(c).cast_unsigned(),
                g.ints(d).cast_unsigned(),
            ];
            for words in self.block.iter_mut() {
                g.put(words, xoshiro(&mut state, std::ops::Add::add).cast_signed());
            }
            for (lanes, part) in self.state.iter_mut().zip(state) {
                g.put(lanes, part.cast_signed());
            }
        });
    }
}
