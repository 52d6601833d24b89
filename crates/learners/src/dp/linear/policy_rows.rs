//! The rows of a policy, copied side by side so that a sweep streams through memory.

use mdp_core::graph::NONE;
use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::proof::chunk_length;

/// A row of this many outcomes streams well enough from where it is, and is not copied.
pub const STREAMING_ROW: usize = 48;

pub struct PolicyRows<'a> {
    pub mdp: &'a Mdp,
    pub rows: Vec<PolicyRow>,
    /// The states that a thread takes at once.
    pub chunk: usize,
    /// By chunk: the next states and the probabilities of its rows.
    copies: Vec<(Vec<u32>, Vec<f64>)>,
}

#[derive(Clone, Copy)]
pub struct PolicyRow {
    pair: u32,
    pub length: u32,
    pub reward: f64,
    /// 0 for a state that depends on no other. It is exact after one sweep, and takes no shift.
    pub exit_chance: f64,
}

impl PolicyRow {
    /// The room that it takes in the copy of its chunk.
    fn room(&self) -> usize {
        if (self.length as usize) < STREAMING_ROW { self.length as usize } else { 0 }
    }
}

impl<'a> PolicyRows<'a> {
    /// The rows of a policy that stops everywhere.
    pub fn new(mdp: &'a Mdp) -> Self {
        let stops = PolicyRow { pair: NONE, length: 0, reward: 0.0, exit_chance: 0.0 };
        let chunk = chunk_length(mdp) * mdp.shape().pairs().div_ceil(2 * mdp.states()).max(1);
        let room = chunk.min(mdp.states()) * mdp.max_outcomes().min(STREAMING_ROW);
        let copy = |_| (Vec::with_capacity(room), Vec::with_capacity(room));
        let copies = (0..mdp.states().div_ceil(chunk)).map(copy).collect();
        Self { mdp, rows: vec![stops; mdp.states()], chunk, copies }
    }

    /// Becomes the rows of `actions`. It copies only those that have changed, or must move to make room.
    pub fn follow(&mut self, actions: &[u32]) {
        let (mdp, chunk) = (self.mdp, self.chunk);
        let chunks = self.rows.par_chunks_mut(chunk).zip(&mut self.copies).enumerate();
        chunks.for_each(|(index, (rows, (next, probability)))| {
            let mut span = 0..0;
            for (row, state) in rows.iter_mut().zip(index * chunk..) {
                let Some(pair) = mdp.shape().chosen(state, actions[state]) else { continue };
                let old = *row;
                if pair != old.pair as usize {
                    let (length, reward) =
                        (mdp.continuing(pair).0.len() as u32, mdp.mean_reward(pair));
                    let exit_chance =
                        if length == 0 { 0.0 } else { bellman::exit_chance(mdp, pair) };
                    *row = PolicyRow { pair: pair as u32, length, reward, exit_chance };
                }
                span = span.end..span.end + row.room();
                if row.room() != old.room() {
                    next.truncate(span.start);
                    probability.truncate(span.start);
                }
                if span.end > next.len() {
                    next.extend_from_slice(mdp.continuing(pair).0);
                    probability.extend_from_slice(mdp.continuing(pair).1);
                } else if row.pair != old.pair && !span.is_empty() {
                    next[span.clone()].copy_from_slice(mdp.continuing(pair).0);
                    probability[span.clone()].copy_from_slice(mdp.continuing(pair).1);
                }
            }
        });
    }

    /// Makes each state pay its one of `rewards`, for as long as its action stays the same.
    pub fn pay(&mut self, rewards: &[f64]) {
        self.rows.iter_mut().zip(rewards).for_each(|(row, &reward)| row.reward = reward);
    }

    /// Sets each state's `output` to `combine`(its row, γ Σ p X(s′), X(s)), where X is the `input`.
    /// Returns the sum of `output` − `input`.
    #[inline]
    pub fn apply(
        &self,
        input: &[f64],
        output: &mut [f64],
        combine: impl Fn(&PolicyRow, f64, f64) -> f64 + Sync,
    ) -> f64 {
        let (mdp, chunk) = (self.mdp, self.chunk);
        let parts =
            (output.par_chunks_mut(chunk), self.rows.par_chunks(chunk), input.par_chunks(chunk));
        let sums =
            self.copies.par_iter().zip(parts).map(|((next, probability), (output, rows, own))| {
                let (gamma, mut span, mut sum) = (mdp.gamma(), 0..0, 0.0);
                for ((output, row), &own) in output.iter_mut().zip(rows).zip(own) {
                    span = span.end..span.end + row.room();
                    let expected = match row.length as usize {
                        STREAMING_ROW.. => bellman::expected_next(mdp, row.pair as usize, input),
                        _ => bellman::expected(
                            &next[span.clone()],
                            &probability[span.clone()],
                            input,
                        ),
                    };
                    *output = combine(row, gamma * expected, own);
                    sum += *output - own;
                }
                sum
            });
        sums.collect::<Vec<f64>>().iter().sum()
    }

    /// `output` ← T^π `values`. Returns the sum of the changes.
    pub fn back_up(&self, values: &[f64], output: &mut [f64]) -> f64 {
        self.apply(values, output, |row, future, _| row.reward + future)
    }
}

/// Whether a pair has so many outcomes, on average, that reading them is most of the work of a backup.
pub fn has_long_rows(mdp: &Mdp) -> bool {
    mdp.outcome_count() >= 5 * mdp.shape().pairs()
}
