//! How far values can be from the solution of a chain.
//!
//! Let e = r + P V − V be the residuals, and W any weights whose drop D = W − P W is positive. If
//! |e| ≤ u D in every state, then V is within u W of the solution. With a discount, W = 1 will do.
//! Otherwise W is like the number of steps left.

use mdp_core::bellman::expected;

use super::Chain;
use crate::dp::numbers::{largest, largest_of};

impl Chain {
    /// The least such u, or ∞. Rounding is counted: each sum over a row, and the row's own
    /// coefficients, err by at most `rounding` times the sizes of the terms.
    ///
    /// `reward_sizes` is Σ p |r| by state. States that are `exact` are left out; they must lead
    /// only to each other.
    pub fn error_per_weight(
        &self,
        values: &[f64],
        weights: Option<&[f64]>,
        reward_sizes: &[f64],
        rounding: f64,
        exact: impl Fn(usize) -> bool,
    ) -> f64 {
        let (size, heaviest) = (largest(values), weights.map_or(1.0, largest));
        let ratios = (0..self.states()).filter(|&state| !exact(state)).map(|state| {
            let (next, weight) = self.row(state);
            let residual = self.reward[state] + expected(next, weight, values) - values[state];
            let error = rounding * (reward_sizes[state] + 2.0 * size) + f64::MIN_POSITIVE;
            let drop = match weights {
                None => self.exit_chance[state] * (1.0 - rounding),
                Some(w) => w[state] - expected(next, weight, w) - 2.0 * rounding * heaviest,
            };
            if drop > 0.0 { (residual.abs() + error) / drop } else { f64::INFINITY }
        });
        let most = largest_of(ratios) * (1.0 + rounding);
        if most.is_nan() { f64::INFINITY } else { most }
    }

    /// The relative error of every value that elimination finds, if no two rewards differ in sign.
    ///
    /// Nothing is then subtracted, so rewriting a row changes each of its coefficients by a factor
    /// within 1 ± 2nε, and that changes no value by more than twice as much (O'Cinneide, 1993).
    /// This holds however long the episodes are.
    pub fn error_of_elimination(&self, rounding: f64) -> f64 {
        let states = self.states() as f64;
        2.0 * states * (2.0 * states * f64::EPSILON + 2.0 * rounding)
    }
}
