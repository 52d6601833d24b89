//! Policy evaluation by Jacobi sweeps on every thread, for policies that soon forget where they began.
//!
//! A sweep evens out the residuals T^π V − V as fast as the chain mixes, but barely shrinks the part
//! that all states share. So that part is solved for after each sweep. With a discount it is a
//! constant to add to V. With the average reward it is the gain, and this is relative value iteration.

use std::cell::Cell;

use mdp_core::graph::NONE;
use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use super::krylov::{self, System};
use crate::dp::options::Progress;
use crate::dp::proof::{NOISE, chunk_length, higher};

/// Sweeps are given up when this many in a row leave more than this share of the residual.
const PATIENCE: usize = 6;
const MIN_FALL: f64 = 0.3;
/// The most products of the Krylov method for one policy.
const MAX_PRODUCTS: usize = 60;

pub struct Sweeps<'a> {
    pub policy: PolicyRows<'a>,
    swept: Vec<f64>,
    failures: usize,
    /// With the average reward: the mean of the latest residuals.
    gain: Option<Cell<f64>>,
}

impl<'a> Sweeps<'a> {
    /// For V = r + γ P V.
    pub fn for_values(mdp: &'a Mdp) -> Self {
        let (policy, swept) = (PolicyRows::new(mdp), vec![0.0; mdp.states()]);
        Self { policy, swept, failures: 0, gain: None }
    }

    /// For h = r − g + P h, in a model that never ends.
    pub fn for_gain(mdp: &'a Mdp) -> Self {
        Self { gain: Some(Cell::new(0.0)), ..Self::for_values(mdp) }
    }

    /// g, as of the last sweep.
    pub fn gain(&self) -> f64 {
        self.gain.as_ref().map_or(0.0, Cell::get)
    }

    /// Sweeps the policy until each residual is within `goal`. Returns false if they fall too slowly.
    pub fn solve(&mut self, values: &mut [f64], goal: f64, progress: &Progress) -> bool {
        let converged = self.iterate(values, goal, progress);
        self.failures += usize::from(!converged);
        converged
    }

    /// Whether to give up on sweeps. With long rows, other methods are costly to set up. So there a first
    /// failure is forgiven, since an early policy may be unlike the best.
    pub fn are_slow(&self) -> bool {
        self.failures > usize::from(has_long_rows(self.policy.mdp))
    }

    fn iterate(&mut self, values: &mut [f64], goal: f64, progress: &Progress) -> bool {
        let mdp = self.policy.mdp;
        // Beside such long rows, the vector operations of a Krylov method cost nothing.
        if mdp.outcome_count() >= STREAMING_ROW * mdp.shape().pairs()
            && (mdp.gamma() < 1.0 || self.gain.is_some())
        {
            let mut products = MAX_PRODUCTS;
            let done = krylov::solve(self, values, goal, &mut products, progress);
            progress.record((MAX_PRODUCTS - products) * mdp.states(), goal);
            return done;
        }
        let exit_chance: f64 = self.policy.rows.iter().map(|row| row.exit_chance).sum();
        let mut residuals = Vec::new();
        while !progress.is_cancelled() {
            let sum = self.policy.back_up(values, &mut self.swept);
            let (residual, size) = if let Some(gain) = &self.gain {
                let mean = sum / values.len() as f64;
                gain.set(mean);
                let (residual, size) = self.take_swept(values, |_| (mean, -mean));
                (residual, size + mean.abs())
            } else if let shift = sum / exit_chance
                && shift.is_finite()
            {
                let lift =
                    |row: &PolicyRow| if row.length == 0 { 0.0 } else { 1.0 - row.exit_chance };
                self.take_swept(values, |row| (row.exit_chance * shift, lift(row) * shift))
            } else {
                return false;
            };
            progress.record(mdp.states(), residual);
            let earlier = residuals.iter().nth_back(PATIENCE - 1);
            if residual <= goal.max(0.5 * NOISE * size) {
                return sum.is_finite();
            } else if earlier.is_some_and(|earlier| residual > MIN_FALL * earlier) {
                return residual <= 4.0 * NOISE * size;
            }
            residuals.push(residual);
        }
        true
    }

    /// `values` ← the swept ones. `shared` gives the part of a row's residual that has been solved for, and
    /// what that adds to its value. Returns the largest residual that is left, and the largest value.
    fn take_swept(
        &self,
        values: &mut [f64],
        shared: impl Fn(&PolicyRow) -> (f64, f64) + Sync,
    ) -> (f64, f64) {
        let PolicyRows { ref rows, chunk, .. } = self.policy;
        let parts = (rows.par_chunks(chunk), self.swept.par_chunks(chunk));
        let by_chunk = values.par_chunks_mut(chunk).zip(parts).map(|(values, (rows, swept))| {
            let (mut residual, mut size) = (0.0, 0.0);
            for ((value, swept), row) in values.iter_mut().zip(swept).zip(rows) {
                let (solved, added) = shared(row);
                residual = higher(residual, (swept - *value - solved).abs());
                *value = swept + added;
                size = higher(size, value.abs());
            }
            (residual, size)
        });
        by_chunk.reduce(|| (0.0, 0.0), |a, b| (a.0.max(b.0), a.1.max(b.1)))
    }
}

/// With the average reward, the mean is taken out of every vector, and with it the gain.
impl System for Sweeps<'_> {
    fn residuals(&self, values: &[f64], output: &mut [f64]) {
        self.policy.apply(values, output, |row, future, own| row.reward + (future - own));
        self.gain.iter().for_each(|gain| gain.set(take_mean(output)));
    }

    fn product(&self, input: &[f64], output: &mut [f64], _: &mut [f64]) {
        self.policy.apply(input, output, |_, future, own| own - future);
        if self.gain.is_some() {
            take_mean(output);
        }
    }

    fn exit_chances(&self) -> Vec<f64> {
        let rows = self.policy.rows.iter();
        rows.map(|row| if row.length == 0 { 1.0 } else { row.exit_chance }).collect()
    }
}

/// Subtracts the mean of `numbers` from each, and returns it.
fn take_mean(numbers: &mut [f64]) -> f64 {
    let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
    numbers.iter_mut().for_each(|number| *number -= mean);
    mean
}

/// A row of this many outcomes streams well enough from where it is, and is not copied.
pub const STREAMING_ROW: usize = 48;

/// The rows of a policy, copied side by side so that a sweep streams through memory.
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
