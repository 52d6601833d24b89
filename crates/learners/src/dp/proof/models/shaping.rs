//! Taking the known part out of a model, in twice the usual precision.
//!
//! If each pair pays its advantage under any V, the best policies stay the same, and the optimal
//! values become V\* − V (Ng, Harada and Russell 1999). When V is nearly right, those are small
//! numbers, with digits to spare.

use mdp_core::Outcome;
use rayon::prelude::*;

use super::inexact::InexactMdp;
use crate::dp::error::Result;
use crate::dp::proof::arithmetic::{Double, chunk_length};
use crate::dp::proof::residuals::{advantage, value_after};

/// The model whose optimal values are those of `model` less `values`.
pub fn shaped(model: &InexactMdp, values: &[f64]) -> Result<InexactMdp<'static>> {
    let mdp = &*model.mdp;
    let (rewards, reward_errors) = (0..mdp.states())
        .into_par_iter()
        .with_min_len(chunk_length(mdp))
        .flat_map_iter(|state| {
            let own = values[state];
            let change = move |outcome: Outcome| {
                let next = value_after(outcome, values);
                (Double::of(next).times(mdp.gamma()).plus(Double::of(-own)), next.abs() + own.abs())
            };
            let advantages =
                mdp.shape().pairs_of(state).map(move |pair| advantage(model, pair, change));
            advantages.map(|advantage| (advantage.value, advantage.error))
        })
        .unzip();
    Ok(InexactMdp { reward_errors, ..model.paying(rewards)? })
}
