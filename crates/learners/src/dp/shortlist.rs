//! The pairs whose rows are worth reading.
//!
//! Deciding pair by pair would put an unpredictable branch before each wait for memory. So a batch
//! of states is screened first, without branches, and the rows that remain are then read together.

use std::hint::black_box;
use std::ops::{Deref, Range};

use mdp_core::{Mdp, bellman};

const BATCH_STATES: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct ShortlistedPair {
    pub state: u32,
    pub action: u32,
    pair: u32,
}

impl ShortlistedPair {
    pub fn pair(&self) -> usize {
        self.pair as usize
    }
}

#[derive(Default)]
pub struct Shortlist {
    entries: Vec<ShortlistedPair>,
    length: usize,
}

impl Shortlist {
    /// Whether rows are long enough to be worth screening, and too short for the processor to fetch
    /// ahead by itself. Among many actions, branches are easy to predict.
    pub fn suits(mdp: &Mdp) -> bool {
        let pairs = mdp.shape().pairs().max(1);
        (6..24).contains(&(mdp.outcome_count() / pairs)) && pairs < 24 * mdp.states()
    }

    pub fn batches(states: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let end = states.end;
        states.step_by(BATCH_STATES).map(move |first| first..end.min(first + BATCH_STATES))
    }

    /// Becomes the pairs of `states` for which `keep(state, action, pair)` holds, in order.
    /// A state that keeps fewer than `fewest` is left out.
    #[inline]
    pub fn fill(
        &mut self,
        mdp: &Mdp,
        states: Range<usize>,
        fewest: usize,
        keep: impl Fn(usize, u32, usize) -> bool,
    ) {
        let room = mdp.shape().pairs_of_all(states.clone()).len();
        self.entries.resize(room.max(self.entries.len()), ShortlistedPair::default());
        let mut length = 0;
        for state in states {
            let before = length;
            for (pair, action) in mdp.shape().pairs_of(state).zip(0..) {
                self.entries[length] =
                    ShortlistedPair { state: state as u32, action, pair: pair as u32 };
                length += usize::from(keep(state, action, pair));
            }
            length = std::hint::select_unpredictable(length - before < fewest, before, length);
        }
        self.length = length;
        if Self::suits(mdp) && 2 * length < room {
            warm_cache(mdp, self.iter().map(ShortlistedPair::pair));
        }
    }
}

impl Deref for Shortlist {
    type Target = [ShortlistedPair];

    fn deref(&self) -> &[ShortlistedPair] {
        &self.entries[..self.length]
    }
}

/// Calls `visit(pair, q)` for each of `pairs` whose Q is above `bar`, and takes a new bar from it.
///
/// `top` is the highest value that a step can lead to. A pair that would lose even there is not read.
#[inline(always)]
pub fn for_each_above(
    mdp: &Mdp,
    pairs: Range<usize>,
    values: &[f64],
    top: f64,
    mut bar: f64,
    mut visit: impl FnMut(usize, f64) -> f64,
) {
    let best_future = mdp.gamma() * top;
    let rewards = &mdp.mean_rewards()[pairs.clone()];
    let mut first = 0;
    // Each stretch of pairs that may pass the bar is read in one stream.
    while let Some(skipped) = rewards[first..].iter().position(|reward| reward + best_future > bar)
    {
        first += skipped;
        let length =
            rewards[first..].iter().take_while(|&reward| reward + best_future > bar).count();
        let stretch = pairs.start + first..pairs.start + first + length;
        bellman::for_each_backup(
            mdp,
            stretch,
            values,
            #[inline(always)]
            |pair, q| {
                if q > bar {
                    bar = visit(pair, q);
                }
            },
        );
        first += length;
    }
}

/// Reads both ends of each pair's row, in a loop so plain that all the waits for memory overlap.
#[inline]
pub fn warm_cache(mdp: &Mdp, pairs: impl Iterator<Item = usize>) {
    for pair in pairs {
        let (next, probability) = mdp.continuing(pair);
        if let Some(last) = next.len().checked_sub(1) {
            black_box((
                next[0] ^ next[last],
                probability[0] + probability[last] + mdp.mean_reward(pair),
            ));
        }
    }
}
