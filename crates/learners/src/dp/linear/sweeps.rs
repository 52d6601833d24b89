//! Plain sweeps, which are all that a discounted chain needs if it mixes fast.

use mdp_core::bellman::expected;

use super::Chain;
use crate::dp::numbers::{NOISE, largest, largest_gap};

/// Sweeps are given up when this many in a row fail to halve the residual.
const PATIENCE: usize = 4;

impl Chain {
    /// Sweeps `values` while that goes well. Returns whether they came within `residual`.
    pub fn settles(&self, values: &mut [f64], residual: f64) -> bool {
        let total_leak: f64 = self.leak.iter().sum();
        let (mut swept, mut changes) = (values.to_vec(), Vec::new());
        loop {
            let mut total = 0.0;
            for (state, new) in swept.iter_mut().enumerate() {
                let (next, weight) = self.row(state);
                *new = self.reward[state] + expected(next, weight, values);
                total += *new - values[state];
            }
            let change = largest_gap(&swept, values);
            // The error that all states share would shrink only by γ, so it is taken out at once.
            let shift = total / total_leak;
            for ((value, new), leak) in values.iter_mut().zip(&swept).zip(&self.leak) {
                *value = new + (1.0 - leak) * shift;
            }
            if change <= residual.max(NOISE * largest(values)) {
                return true;
            }
            if !change.is_finite()
                || changes
                    .iter()
                    .nth_back(PATIENCE - 1)
                    .is_some_and(|earlier| change > 0.5 * earlier)
            {
                return false;
            }
            changes.push(change);
        }
    }
}
