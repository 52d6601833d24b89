//! From a model to its best gains, and to the best policy that earns them.

use super::bias::{best_on_the_way, improved};
use super::common_gain::common_gain;
use super::evaluator::Connectivity;
use super::relative::{Earnings, earnings};
use crate::dp::error::SolveError;
use crate::dp::linear::FEW_STATES;
use crate::dp::proof::{Gains, Guess, InexactMdp, by_end_components, can_end};
use crate::dp::search::pipeline::optimize;
use crate::dp::search::request::SearchRequest;

/// The most rounds of policy iteration on the relative values.
const MAX_ROUNDS: usize = 50;

/// The best gains, and any policy that earns them. Also says whether plain policy iteration found them.
pub fn best_gains(model: &InexactMdp, request: SearchRequest) -> Result<(Gains, bool), SolveError> {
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
) -> Result<(Gains, Earnings), SolveError> {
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
            let guess = Guess { values: own.long_run.values().rounded().0, actions };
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
