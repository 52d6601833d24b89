//! Gauss-Seidel sweeps, which are all that a discounted chain needs if it mixes fast.

use mdp_core::bellman::expected;

use super::Chain;
use crate::dp::numbers::{NOISE, largest, largest_of};

/// Sweeps are given up when this many in a row fail to cut the change to a tenth.
const PATIENCE: usize = 6;

impl Chain {
    /// Sweeps `values` while that goes well. Returns whether they came within `residual`.
    pub fn settles(&self, values: &mut [f64], residual: f64) -> bool {
        // Of an error that all states share, one sweep removes only this part.
        let mut removed = vec![0.0; values.len()];
        self.sweep(&self.leak, &mut removed);
        let all_removed: f64 = removed.iter().sum();
        let mut changes = Vec::new();
        loop {
            let (total, change) = self.sweep(&self.reward, values);
            if change <= residual.max(NOISE * largest(values)) {
                return true;
            }
            let earlier = changes.iter().nth_back(PATIENCE - 1);
            if !change.is_finite() || earlier.is_some_and(|earlier| change > 0.1 * earlier) {
                return false;
            }
            changes.push(change);
            // So the rest of it is taken out at once.
            let shared = total / all_removed;
            for (value, removed) in values.iter_mut().zip(&removed) {
                *value += (1.0 - removed) * shared;
            }
        }
    }

    /// Backs up each state in place. Returns the sum of the changes, and the largest one's size.
    fn sweep(&self, rewards: &[f64], values: &mut [f64]) -> (f64, f64) {
        let mut total = 0.0;
        let largest = largest_of(rewards.iter().enumerate().map(|(state, reward)| {
            let (next, weight) = self.row(state);
            let new = reward + expected(next, weight, values);
            let change = new - std::mem::replace(&mut values[state], new);
            total += change;
            change
        }));
        (total, largest)
    }
}
