//! The values of a given policy.

use mdp_core::{Mdp, Policy};

use super::auto::residual_for;
use crate::dp::linear::DenseChain;
use crate::dp::options::Progress;
use crate::dp::proof::{Weights, error_per_weight};

/// Solves for V^π in every state, from a first guess at the `values`, and aims at an error of `tolerance`.
/// Returns a proven bound on the error, which is infinite if a matrix cannot give the answer.
pub fn evaluate_by_matrix(
    mdp: &Mdp,
    policy: &Policy,
    values: &mut [f64],
    tolerance: f64,
    progress: &Progress,
) -> f64 {
    let steps =
        DenseChain::of(mdp, policy).solve(values, 0.5 * residual_for(mdp, tolerance), progress);
    progress.record(mdp.states(), 0.0);
    let weights = steps.as_deref().map_or(Weights::Ones, Weights::Given);
    let states: Vec<u32> = (0..mdp.states() as u32).collect();
    (error_per_weight(mdp, policy, &states, values, weights) * weights.heaviest())
        .min(f64::INFINITY)
}
