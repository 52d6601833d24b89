//! Evaluating a policy: finding h under which r + P h − h is the same in every state.
//!
//! Sweeps of relative value iteration do that if the chain soon forgets where it began. Otherwise
//! the correction to h is solved for with a discount just below 1, which keeps the equations
//! regular even if the chain is periodic or has several recurrent classes.

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use super::gains::Extremes;
use crate::dp::linear::policy_rows::PolicyRows;
use crate::dp::linear::{Chain, LinearSolver};
use crate::dp::numbers::{NOISE, largest};
use crate::dp::options::Progress;

/// Sweeps are given up when this many in a row leave more than this share of the span.
const PATIENCE: usize = 8;
const MIN_FALL: f64 = 0.5;
/// With no more states than this, solving is as cheap as a few sweeps.
pub const FEW_STATES: usize = 100;
/// 1 − γ for a correction. It loses 9 digits, and is exact for chains that mix within 10⁹ steps.
const FIRST_LEAK: f64 = 1e-9;
const MIN_EXIT_CHANCE: f64 = 1e-19;

pub struct Evaluator<'a> {
    mdp: &'a Mdp,
    progress: &'a Progress,
    /// For sweeps, until they turn out slow.
    rows: Option<PolicyRows>,
    solver: LinearSolver<'a>,
    chain: Chain,
    exit_chance: f64,
    gain: f64,
}

impl<'a> Evaluator<'a> {
    pub fn new(mdp: &'a Mdp, progress: &'a Progress) -> Self {
        let rows = (mdp.states() > FEW_STATES).then(PolicyRows::default);
        Self {
            mdp,
            progress,
            rows,
            solver: LinearSolver::watching(progress),
            chain: Chain::new(),
            exit_chance: FIRST_LEAK,
            gain: 0.0,
        }
    }

    /// The gain of the last policy, roughly.
    pub fn gain(&self) -> f64 {
        self.gain
    }

    /// Makes corrections more exact for slow chains, unless they are at their limit.
    pub fn look_farther(&mut self) -> bool {
        self.exit_chance *= 1e-3;
        self.exit_chance >= MIN_EXIT_CHANCE
    }

    /// Sweeps h ← `rewards` + P h, less a constant, until the span of the change has a radius within
    /// `goal` of the first one's. Returns that span, or gives up for good if it shrinks too slowly.
    pub fn sweep(
        &mut self,
        actions: &[u32],
        rewards: &[f64],
        values: &mut Vec<f64>,
        goal: impl Fn(f64) -> f64,
    ) -> Option<Extremes> {
        let (mdp, rows) = (self.mdp, self.rows.as_mut()?);
        rows.pack(mdp, actions);
        let (mut swept, mut radii, mut gain) = (values.clone(), Vec::new(), 0.0);
        let noise = NOISE * (largest(values) + largest(rewards));
        while !self.progress.is_cancelled() {
            let (old, length) = (&values[..], rows.length);
            let parts = (
                swept.par_chunks_mut(length),
                old.par_chunks(length),
                rewards.par_chunks(length),
                &rows.chunks,
            );
            let spans = parts.into_par_iter().map(|(new, own, rewards, chunk)| {
                chunk.for_each_row(mdp, old, |index, _, next| {
                    new[index] = rewards[index] - gain + next
                });
                Extremes::of_all(new.iter().zip(own).map(|(new, own)| new - own + gain))
            });
            let span = spans.reduce(|| Extremes::EMPTY, Extremes::and);
            std::mem::swap(values, &mut swept);
            self.progress.record(values.len(), span.radius());
            radii.push(span.radius());
            if span.radius() <= goal(radii[0]).max(noise) {
                self.gain = span.middle();
                return Some(span);
            } else if radii
                .iter()
                .nth_back(PATIENCE)
                .is_some_and(|earlier| span.radius() >= MIN_FALL * earlier)
            {
                break;
            }
            gain = span.middle();
        }
        self.rows = None;
        None
    }

    /// `rewards` + P h − h
    pub fn changes(&self, actions: &[u32], rewards: &[f64], values: &[f64]) -> Vec<f64> {
        let change = |state: usize| {
            let pair = self.mdp.shape().pair(state, actions[state] as usize);
            rewards[state] + bellman::expected_next(self.mdp, pair, values) - values[state]
        };
        (0..values.len()).map(change).collect()
    }

    /// Adds to h what evens out these `changes`, to within `goal`, with 1 − γ at least `min_exit_chance`.
    pub fn correct(
        &mut self,
        actions: &[u32],
        changes: &[f64],
        values: &mut [f64],
        goal: f64,
        min_exit_chance: f64,
    ) {
        let (gain, exit_chance) = (median(changes), self.exit_chance.max(min_exit_chance));
        self.chain.clear();
        for (state, &action) in actions.iter().enumerate() {
            let (next, probability) =
                self.mdp.continuing(self.mdp.shape().pair(state, action as usize));
            self.chain
                .extend(next.iter().copied(), probability.iter().map(|p| (1.0 - exit_chance) * p));
            self.chain.end_row(changes[state] - gain, exit_chance);
        }
        let mut corrections = vec![0.0; values.len()];
        self.solver.solve(&self.chain, &mut corrections, 0.5 * goal);
        self.progress.record(values.len(), goal);
        let shared = median(&corrections);
        self.gain = gain + exit_chance * shared;
        values
            .iter_mut()
            .zip(corrections)
            .for_each(|(value, correction)| *value += correction - shared);
    }
}

fn median(numbers: &[f64]) -> f64 {
    *numbers.to_vec().select_nth_unstable_by(numbers.len() / 2, f64::total_cmp).1
}
