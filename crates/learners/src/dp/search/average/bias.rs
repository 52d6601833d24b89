//! Among the policies with the best gains, one with the highest relative values, which are also
//! called its bias (Puterman 1994, chapter 10).

use std::cmp::Ordering;
use std::ops::Range;

use mdp_core::graph::RecurrentClasses;
use mdp_core::{Mdp, MdpBuilder, Outcome, bellman};
use rayon::prelude::*;

use super::best_gains;
use super::evaluator::OwnGains;
use super::relative::Earnings;
use crate::dp::error::Result;
use crate::dp::options::Progress;
use crate::dp::proof::{Gains, InexactMdp, highest_successor, largest, rounding, state_chunks};
use crate::dp::search::SearchRequest;
use crate::dp::search::auto::{self, residual_for};

/// One step of policy iteration from `actions`, which earn `own`, unless none is better.
///
/// An action is better if it leads to a higher gain, or to the same gain and has a higher Q.
pub fn improved(
    model: &InexactMdp,
    actions: &[u32],
    own: &Earnings,
    request: SearchRequest,
) -> Option<Vec<u32>> {
    let (mdp, (values, error)) = (&*model.mdp, own.long_run.values.rounded());
    let rivals = find_rivals(mdp, actions, &own.gains, &values, error);
    let (mut better, mut ties) = (actions.to_vec(), Vec::new());
    for rivals in rivals.chunk_by(|a, b| a.0 == b.0) {
        let (state, mut best) = (rivals[0].0, (Ordering::Equal, 0.0));
        for &(_, action) in rivals {
            let pair = mdp.shape().pair(state, action as usize);
            let change = own.gains.change(mdp, state, pair);
            let advantage = change.is_eq().then(|| clear_advantage(mdp, own, state, pair));
            match (change, advantage.unwrap_or(0.0)) {
                (Ordering::Equal, 0.0) => ties.push((state, action)),
                merit if merit > best => (best, better[state]) = (merit, action),
                _ => {}
            }
        }
    }
    if better != actions {
        return Some(better);
    }
    (!ties.is_empty()).then(|| among_ties(model, actions, &ties, &values, error, request))?
}

/// The states and actions that are not plainly worse than the policy's, whose `values` have this `error`.
fn find_rivals(
    mdp: &Mdp,
    actions: &[u32],
    own: &OwnGains,
    values: &[f64],
    error: f64,
) -> Vec<(usize, u32)> {
    let size = largest(values) + largest(&own.gains);
    let far_below = 2.0 * (error + own.error) + 4.0 * rounding(mdp.max_outcomes()) * size;
    let top = highest_successor(mdp, values);
    let in_chunk = |states: Range<usize>| {
        let mut rivals = Vec::new();
        for state in states {
            let least = own.gains[state] + values[state] - far_below;
            for (pair, action) in mdp.shape().pairs_of(state).zip(0..) {
                let may_be_close = action != actions[state] && mdp.mean_reward(pair) + top >= least;
                let is_close = || may_be_close && bellman::backup(mdp, pair, values) >= least;
                let change = own.change(mdp, state, pair);
                if (change.is_gt() && action != actions[state]) || (change.is_eq() && is_close()) {
                    rivals.push((state, action));
                }
            }
        }
        rivals
    };
    state_chunks(mdp).flat_map_iter(in_chunk).collect()
}

/// Q − h for `pair`, or 0 if that may be no more than the errors of h and of the model's numbers.
fn clear_advantage(mdp: &Mdp, own: &Earnings, state: usize, pair: usize) -> f64 {
    let (gains, values) = (&own.gains, &own.long_run.values);
    let (gain, relative) = (gains.gains[state], rounding(mdp.outcomes(pair).len()));
    let (mut advantage, mut noise) = (0.0, 2.0 * gains.error);
    for outcome in mdp.outcomes(pair) {
        let rise = values.rise(state, outcome).0.rounded();
        let stays = outcome.next == state && !outcome.terminated;
        advantage += outcome.probability * (outcome.reward - gain + rise);
        noise += outcome.probability * relative * (outcome.reward.abs() + gain.abs() + rise.abs());
        noise += outcome.probability * if stays { 0.0 } else { 2.0 * values.error() };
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
    let best =
        best_gains(&tied.paying(rewards).ok()?, SearchRequest { first: None, ..request }).ok()?.0;
    let is_better = best.by_state().iter().any(|&gain| gain > best.bound() + error);
    is_better.then(|| original_actions(&tied.mdp, &best.guess().actions))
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
    best: &Gains,
    own: &Earnings,
    progress: &Progress,
) -> Result<Vec<u32>> {
    let (gains, actions, values) =
        (best.by_state(), &best.guess().actions, &own.long_run.values.rounded().0);
    let recurrent = RecurrentClasses::of_policy(mdp, actions);
    let noise = 2.0 * best.bound() + rounding(mdp.max_outcomes()) * largest(gains);
    // A toll on each step makes every loop cost, so that this is a shortest-path problem.
    let toll = (2.0 * noise).max(1e-10 * largest(mdp.mean_rewards()).min(1.0).max(largest(values)));
    let mut builder = MdpBuilder::new(1.0);
    for state in 0..mdp.states() {
        builder.state();
        if recurrent.contains(state) {
            builder.action(actions[state] as usize, [Outcome::ending_in(0, 1.0, values[state])]);
        }
        for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
            if own.gains.change(mdp, state, pair).is_ge() || action == actions[state] as usize {
                let reward = mdp.mean_reward(pair) - gains[state] - toll - f64::MIN_POSITIVE;
                let outcomes = mdp.outcomes(pair).map(|outcome| Outcome { reward, ..outcome });
                builder.action(action, outcomes);
            }
        }
    }
    let paths = builder.build()?;
    let chosen = auto::search(&paths, None, residual_for(&paths, toll), progress).actions;
    Ok(original_actions(&paths, &chosen))
}
