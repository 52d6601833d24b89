//! The search for the best long-run average reward.
//!
//! Most models have [one gain](common_gain) for all states, and the others are split into parts that do.
//! Then [`relative`] evaluates the policy closely, and [`bias`] raises its relative values.

mod bias;
mod evaluator;
mod relative;

use super::SearchRequest;
use super::iteration::{PolicyIteration, myopic};
use super::pipeline::optimize;
use crate::dp::error::{Result, SolveError};
use crate::dp::linear::FEW_STATES;
use crate::dp::options::Progress;
use crate::dp::proof::{
    Gains, Guess, InexactMdp, by_end_components, can_end, certify_gain, largest, rounding, shaped,
};
use bias::{best_on_the_way, improved};
use evaluator::{Connectivity, GainEvaluator};
use relative::earnings;

pub use evaluator::OwnGains;
pub use relative::Earnings;

/// The most rounds of policy iteration on the relative values.
const MAX_ROUNDS: usize = 50;

/// The best gains, and any policy that earns them. Also says whether plain policy iteration found them.
pub fn best_gains(model: &InexactMdp, request: SearchRequest) -> Result<(Gains, bool)> {
    let SearchRequest { first, tolerance, progress, name, .. } = request;
    let common = (!can_end(&model.mdp))
        .then(|| common_gain(model, first, Connectivity::Unknown, tolerance, progress));
    let is_tight =
        |gains: &Gains| gains.bound() <= tolerance.max(1e-12 * gains.by_state()[0].abs());
    let common = common.filter(is_tight);
    let is_common = common.is_some();
    let found = common.map(Ok).unwrap_or_else(|| {
        // The errors of the two steps add up.
        let step = SearchRequest::within(0.25 * tolerance, progress, name);
        let gain = |part: &InexactMdp| {
            common_gain(part, None, Connectivity::Communicating, step.tolerance, progress)
        };
        by_end_components(model, gain, |choice| Ok(optimize(choice, step)?.answer))
    });
    match found {
        _ if progress.is_cancelled() => Err(SolveError::Cancelled),
        Ok(gains) if !gains.bound().is_finite() => Err(SolveError::Unproven),
        found => Ok((found?, is_common)),
    }
}

/// Many policies may share the best gains, as all do that end the episode. This finds one that earns
/// the most on the way, and evaluates it.
pub fn best_gains_and_bias(
    model: &InexactMdp,
    request: SearchRequest,
) -> Result<(Gains, Earnings)> {
    let (mut best, has_common_gain) = best_gains(model, request)?;
    let (mdp, SearchRequest { tolerance, progress, .. }) = (&*model.mdp, request);
    let allowed = tolerance.max(if request.is_strict { best.bound() } else { 4.0 * best.bound() });
    // On a small model it costs little to know every digit, which tells more actions apart.
    let closely = if mdp.states() <= FEW_STATES { tolerance * f64::EPSILON } else { tolerance };
    let mut own = earnings(model, best.by_state(), best.guess(), closely, progress)?;

    // Policy iteration has raised the relative values of a unichain policy already.
    let mut takes_shortcut = !own.is_unichain || !has_common_gain;
    let rounds = if mdp.shape().max_actions() > 1 { MAX_ROUNDS } else { 0 };
    for _ in 0..rounds {
        let actions = match takes_shortcut {
            true => best_on_the_way(mdp, &best, &own, progress).ok(),
            false => improved(model, &best.guess().actions, &own, request),
        };
        let better = actions.filter(|new| *new != best.guess().actions).and_then(|actions| {
            let guess = Guess { values: own.long_run.values.rounded().0, actions };
            let earned = earnings(model, best.by_state(), &guess, closely, progress).ok()?;
            let gains = best.with_policy(guess.actions, &earned.long_run);
            (gains.bound() <= allowed).then_some((gains, earned))
        });
        match better {
            Some(better) => (best, own) = better,
            None if takes_shortcut => {}
            None => break,
        }
        takes_shortcut = false;
    }
    if progress.is_cancelled() { Err(SolveError::Cancelled) } else { Ok((best, own)) }
}

/// The most rounds that fail to halve the change.
const PATIENCE: usize = 200;
/// Each refinement gains many digits or none, so a few are enough.
const MAX_REFINEMENTS: usize = 4;

/// Policy iteration for a gain that all states share (Howard 1960), in a model that never ends.
/// If the states differ in gain, the bound is as wide as they differ.
fn common_gain(
    model: &InexactMdp,
    first: Option<&Guess>,
    connectivity: Connectivity,
    tolerance: f64,
    progress: &Progress,
) -> Gains {
    let iterate = |model: &InexactMdp, mut guess: Guess, connectivity| {
        let (mdp, change) = (&*model.mdp, largest(&guess.values));
        let evaluator = GainEvaluator::new(mdp, connectivity, progress);
        PolicyIteration::new(mdp, evaluator, 0.8 * tolerance, progress)
            .run(&mut guess, change, PATIENCE);
        certify_gain(model, guess)
    };
    let mut best =
        iterate(model, first.cloned().unwrap_or_else(|| myopic(&model.mdp)), connectivity);
    let size = largest(&best.guess().values) + best.by_state()[0].abs();
    if connectivity == Connectivity::Unknown
        && best.bound() > 32.0 * rounding(model.mdp.max_outcomes()) * size
    {
        return best;
    }
    // Shaping by h changes no gain, and takes the size of h out of the rounding error.
    for _ in 0..MAX_REFINEMENTS {
        let (bound, Guess { values, actions }) = (best.bound(), best.guess());
        let Some(Ok(remainder)) = (bound > tolerance).then(|| shaped(model, values)) else { break };
        let refined =
            iterate(&remainder, Guess::from_actions(actions.clone()), Connectivity::Communicating);
        if refined.bound() < bound {
            best = refined.added_to(values);
        }
        if best.bound() >= 0.5 * bound {
            break;
        }
    }
    best
}
