//! Among the policies with the best gains, one with the highest relative values, which are also
//! called its bias (Puterman 1994, chapter 10).

use std::borrow::Cow;
use std::cmp::Ordering;

use mdp_core::{Mdp, MdpBuilder, Outcome, bellman};
use rayon::prelude::*;

use super::gains::{Gains, OwnGains};
use super::residuals::LongRun;
use crate::dp::auto::{self, residual_for};
use crate::dp::error::SolveError;
use crate::dp::inexact::InexactMdp;
use crate::dp::linear::Chain;
use crate::dp::numbers::{chunk_length, highest_successor, largest, rounding};
use crate::dp::options::Progress;
use crate::dp::pipeline::SearchRequest;

/// One step of policy iteration from `actions`, which earn `own`, unless none is better.
///
/// An action is better if it leads to a higher gain, or to the same gain and has a higher Q.
pub fn improved(
    model: &InexactMdp,
    actions: &[u32],
    own: &LongRun,
    request: SearchRequest,
) -> Option<Vec<u32>> {
    let (mdp, gains) = (&*model.mdp, OwnGains::of(model, actions, own));
    let (values, error) = own.values.rounded();
    let far_below = 2.0 * error
        + gains.noise
        + 4.0 * rounding(mdp.max_outcomes()) * (largest(&values) + largest(&gains.gains));
    let top = highest_successor(mdp, &values);
    // Most actions are plainly worse. Many would be so even if they led straight to the best state.
    let is_worse = |state: usize, pair: usize| {
        let least = gains.gains[state] + values[state] - far_below;
        mdp.mean_reward(pair) + top < least || bellman::backup(mdp, pair, &values) < least
    };
    let compare = |state: usize, pair: usize| match gains.change(mdp, state, pair) {
        Ordering::Equal if is_worse(state, pair) => (Ordering::Equal, f64::NEG_INFINITY),
        Ordering::Equal => (Ordering::Equal, clear_advantage(mdp, own, &gains, state, pair)),
        change => (change, 0.0),
    };
    let mut better = actions.to_vec();
    let states = better.par_iter_mut().enumerate().with_min_len(chunk_length(mdp));
    let ties = states.flat_map_iter(|(state, action)| {
        let (taken, mut best, mut ties) = (*action, (Ordering::Equal, 0.0), Vec::new());
        for (pair, other) in
            mdp.shape().pairs_of(state).zip(0..).filter(|&(_, other)| other != taken)
        {
            match compare(state, pair) {
                (Ordering::Equal, 0.0) => ties.push((state, other)),
                merit if merit > best => (best, *action) = (merit, other),
                _ => {}
            }
        }
        ties
    });
    let ties: Vec<(usize, u32)> = ties.collect();
    if better != actions {
        return Some(better);
    }
    (!ties.is_empty()).then(|| among_ties(model, actions, &ties, &values, error, request))?
}

/// Q − h for `pair`, or 0 if that may be no more than the errors of h and of the model's numbers.
fn clear_advantage(mdp: &Mdp, own: &LongRun, gains: &OwnGains, state: usize, pair: usize) -> f64 {
    let (gain, relative) = (gains.gains[state], rounding(mdp.outcomes(pair).len()));
    let (mut advantage, mut noise) = (0.0, gains.noise);
    for outcome in mdp.outcomes(pair) {
        let rise = own.values.rise(state, outcome).0.rounded();
        let stays = outcome.next == state && !outcome.terminated;
        advantage += outcome.probability * (outcome.reward - gain + rise);
        noise += outcome.probability * relative * (outcome.reward.abs() + gain.abs() + rise.abs());
        noise += outcome.probability * if stays { 0.0 } else { 2.0 * own.values.error };
    }
    if advantage.abs() <= noise { 0.0 } else { advantage }
}

/// A policy of tied actions has the same h, less the long-run mean of h under it. So the best of them
/// has the best gain when each state pays −h.
fn among_ties(
    model: &InexactMdp,
    actions: &[u32],
    ties: &[(usize, u32)],
    values: &[f64],
    error: f64,
    request: SearchRequest,
) -> Option<Vec<u32>> {
    let is_kept =
        |state, action| actions[state] == action || ties.binary_search(&(state, action)).is_ok();
    let tied = model.restricted(is_kept).ok()?;
    let shape = tied.mdp.shape();
    let rewards = (0..values.len())
        .flat_map(|state| shape.pairs_of(state).map(move |_| -values[state]))
        .collect();
    let paid = InexactMdp { mdp: Cow::Owned(tied.mdp.into_owned().with_rewards(rewards)?), ..tied };
    let best = super::best_gains(&paid, request).ok()?;
    let is_better = best.gains.iter().any(|&gain| gain > best.bound + error);
    is_better.then(|| original_actions(&paid.mdp, &best.actions))
}

/// The numbers that the `actions` of a `derived` model have in the original.
fn original_actions(derived: &Mdp, actions: &[u32]) -> Vec<u32> {
    let original = |state| match derived.is_terminal(state) {
        true => 0,
        false => derived.action_id(state, actions[state] as usize) as u32,
    };
    (0..derived.states()).map(original).collect()
}

/// A policy with the most reward above the gain, among the actions that keep the gain: the second
/// optimality equation (Puterman 1994, section 9.1). It is only a first guess, which saves many rounds
/// of policy iteration where the way is long.
pub fn best_on_the_way(
    mdp: &Mdp,
    found: &Gains,
    progress: &Progress,
) -> Result<Vec<u32>, SolveError> {
    let Gains { gains, values, actions, bound, .. } = found;
    let recurrent = Chain::of(mdp, actions).recurrent_states();
    let noise = 2.0 * bound + rounding(mdp.max_outcomes()) * largest(gains);
    // A toll on each step makes every loop cost, so that this is a shortest-path problem.
    let toll = (2.0 * noise).max(1e-10 * largest(mdp.mean_rewards()).min(1.0).max(largest(values)));
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..mdp.states() {
        builder.state();
        if recurrent[state] {
            builder.action(actions[state] as usize, [Outcome::ending_in(0, 1.0, values[state])]);
        }
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            let (next, probability) = mdp.continuing(pair);
            let keeps_gain = bellman::expected(next, probability, gains) >= gains[state] - noise;
            if keeps_gain || action == actions[state] as usize {
                let reward = mdp.mean_reward(pair) - gains[state] - toll - f64::MIN_POSITIVE;
                builder.action(
                    action,
                    mdp.outcomes(pair).map(|outcome| Outcome { reward, ..outcome }),
                );
            }
        }
    }
    let paths = builder.build()?;
    let chosen = auto::search(&paths, residual_for(&paths, toll), progress).actions;
    Ok(original_actions(&paths, &chosen))
}
