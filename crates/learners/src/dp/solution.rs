//! A proven answer.

use mdp_core::{ActionValues, Mdp, Policy, bellman};

use super::numbers::{reward_size, rounding};

/// Values, a policy that earns them, and a proven bound on their error.
#[derive(Debug, Clone)]
pub struct Solution {
    pub(super) values: Vec<f64>,
    pub(super) policy: Policy,
    pub(super) error_bound: f64,
    pub(super) backups: u64,
}

impl Solution {
    /// V, by state. At γ = 1 a value may be ±∞.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The policy, whose own exact values are also within the error bound of [`Solution::values`].
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// No finite value is farther than this from the exact one. Rounding is counted.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// The work done: how many times the value of a state was updated.
    pub fn backups(&self) -> u64 {
        self.backups
    }

    /// Q, by one step of look-ahead. It is NaN for an action that risks both infinities.
    pub fn action_values(&self, mdp: &Mdp) -> ActionValues {
        bellman::action_values(mdp, &self.values)
    }

    /// The actions of `state` whose Q cannot be told from the highest, given the error bound.
    ///
    /// For a solution of [`solve`](super::solve), every optimal action is among them. At γ = 1 that
    /// includes steps round a free loop: each loses nothing, though taking them for ever may.
    pub fn best_actions(&self, mdp: &Mdp, state: usize) -> Vec<usize> {
        let range = |pair| {
            let q = bellman::backup(mdp, pair, &self.values);
            let (next, probability) = mdp.continuing(pair);
            let sizes =
                next.iter().zip(probability).map(|(&next, p)| p * self.values[next as usize].abs());
            let size = reward_size(mdp, pair) + sizes.sum::<f64>();
            let error = self.error_bound + rounding(mdp.outcomes(pair).len()) * size;
            if q.is_finite() { (q - error, q + error) } else { (q, q) }
        };
        let ranges: Vec<(f64, f64)> = mdp.shape().pairs_of(state).map(range).collect();
        let at_least = ranges.iter().map(|range| range.0).fold(f64::NEG_INFINITY, f64::max);
        (0..ranges.len()).filter(|&action| ranges[action].1 >= at_least).collect()
    }
}
