//! Policy evaluation by sweeps, for policies that soon forget where they began.
//!
//! A sweep shrinks the error that all states share by only γ, but evens out the rest as fast as the
//! chain mixes. So after each sweep, the constant that balances the residuals is added everywhere.

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::Progress;
use crate::dp::guess::Guess;
use crate::dp::numbers::{NOISE, chunk_length};

/// Sweeps are given up when two of them leave more than this share of the residual.
const SLOW: f64 = 0.65;

/// The rows of the current policy, copied side by side so that a sweep streams through memory.
#[derive(Default)]
pub struct Mixing {
    chunks: Vec<Chunk>,
    swept: Vec<f64>,
}

#[derive(Default)]
struct Chunk {
    actions: Vec<u32>,
    lengths: Vec<u32>,
    next: Vec<u32>,
    probability: Vec<f64>,
    reward: Vec<f64>,
    leak: Vec<f64>,
}

impl Mixing {
    /// Sweeps until the residual is within `goal`. Returns false if it falls too slowly.
    pub fn evaluate(
        &mut self,
        mdp: &Mdp,
        guess: &mut Guess,
        goal: f64,
        progress: &Progress,
    ) -> bool {
        let length = chunk_length(mdp) * mdp.shape().pairs().div_ceil(2 * mdp.states()).max(1);
        self.chunks.resize_with(mdp.states().div_ceil(length), Chunk::default);
        self.swept.resize(mdp.states(), 0.0);
        let Self { chunks, swept } = self;
        let parts = chunks.par_iter_mut().zip(guess.actions.par_chunks(length)).enumerate();
        parts.for_each(|(index, (chunk, actions))| chunk.pack(mdp, index * length, actions));
        let leak: f64 = chunks.iter().map(|chunk| chunk.leak.iter().sum::<f64>()).sum();

        let mut recent = [f64::INFINITY; 2];
        loop {
            let values = &guess.values;
            let parts =
                chunks.par_iter().zip(swept.par_chunks_mut(length)).zip(values.par_chunks(length));
            let sweep =
                |((chunk, new), old): ((&Chunk, _), _)| chunk.sweep(mdp.gamma(), values, old, new);
            let shift = parts.map(sweep).collect::<Vec<f64>>().iter().sum::<f64>() / leak;
            if !shift.is_finite() {
                return false;
            }
            let parts = chunks.par_iter().zip(swept.par_chunks(length));
            let (residual, size) = parts
                .zip(guess.values.par_chunks_mut(length))
                .map(|((chunk, swept), values)| chunk.shift(shift, swept, values))
                .reduce(|| (0.0, 0.0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            progress.record(mdp.states(), residual);
            if residual <= goal.max(0.5 * NOISE * size) {
                return true;
            }
            if residual > SLOW * recent[0] {
                return residual <= 4.0 * NOISE * size;
            }
            recent = [recent[1], residual];
        }
    }
}

impl Chunk {
    fn pack(&mut self, mdp: &Mdp, first: usize, actions: &[u32]) {
        if self.actions == actions {
            return;
        }
        actions.clone_into(&mut self.actions);
        self.lengths.clear();
        self.next.clear();
        for numbers in [&mut self.probability, &mut self.reward, &mut self.leak] {
            numbers.clear();
        }
        for (state, &action) in (first..).zip(actions) {
            let pair = mdp.shape().pairs_of(state).nth(action as usize);
            let (next, probability) = pair.map_or((&[][..], &[][..]), |pair| mdp.continuing(pair));
            self.lengths.push(next.len() as u32);
            self.next.extend_from_slice(next);
            self.probability.extend_from_slice(probability);
            self.reward.push(pair.map_or(0.0, |pair| mdp.mean_reward(pair)));
            // A state that depends on no other is exact after one sweep, and takes no shift.
            self.leak.push(
                pair.filter(|_| !next.is_empty()).map_or(0.0, |pair| bellman::leak(mdp, pair)),
            );
        }
    }

    /// `new` ← T^π `values`. Returns the sum of the changes from `old`.
    fn sweep(&self, gamma: f64, values: &[f64], old: &[f64], new: &mut [f64]) -> f64 {
        let (mut begin, mut total) = (0, 0.0);
        for (((new, old), &length), &reward) in
            new.iter_mut().zip(old).zip(&self.lengths).zip(&self.reward)
        {
            let row = begin..begin + length as usize;
            begin = row.end;
            let expected =
                bellman::expected(&self.next[row.clone()], &self.probability[row], values);
            *new = bellman::target(reward, gamma, expected);
            total += *new - old;
        }
        total
    }

    /// V ← T^π (V + `shift`). Returns the largest residual of V + `shift`, and the largest value.
    fn shift(&self, shift: f64, swept: &[f64], values: &mut [f64]) -> (f64, f64) {
        let (mut residual, mut size) = (0.0f64, 0.0f64);
        for (((value, swept), leak), &length) in
            values.iter_mut().zip(swept).zip(&self.leak).zip(&self.lengths)
        {
            residual = residual.max((swept - *value - leak * shift).abs());
            *value = if length == 0 { *swept } else { swept + (1.0 - leak) * shift };
            size = size.max(value.abs());
        }
        (residual, size)
    }
}
