//! The time limit and the budget that suit a model, where an experiment gives none.

use learners::StepSize;
use mdp_core::{Mdp, Starts, effective_horizon};

use super::exact::Exact;
use crate::Unit;

const STEPS_PER_PAIR: f64 = 1e4;
const STEPS_PER_HORIZON: f64 = 2e4;
/// A small model with a long horizon gets no more steps than this.
const MAX_FOR_HORIZON: f64 = 5e6;
const MIN_STEPS: f64 = 1e5;
/// The same, where outcomes are random and must be averaged.
const MIN_IF_RANDOM: f64 = 1e6;
/// The most steps, on a model whose steps cost no more than a grid's.
const MAX_STEPS: f64 = 1e7;

pub fn time_limit(mdp: &Mdp, starts: Starts, unit: Unit) -> u32 {
    let is_endless = mdp.criterion().has_gain() && unit == Unit::Steps;
    mdp.time_limit().unwrap_or_else(|| match starts {
        // Only a new episode explores, so episodes are short, but long enough to cross the model
        // and to see all that the discount lets count.
        Starts::Exploring => {
            let farthest = mdp.steps_to_act(None).into_iter().flatten().max().unwrap_or(0);
            let foresight = (5.0 * effective_horizon(mdp.gamma())).round().min(100.0);
            farthest.saturating_mul(2).max(foresight as u32)
        }
        Starts::Model if is_endless => u32::MAX,
        Starts::Model => mdp.default_time_limit(),
    })
}

/// Enough steps for control to visit every pair often, and for prediction to see many whole episodes
/// of its `horizon`. It is the same for all learners, since no run may depend on its neighbours.
pub fn steps(mdp: &Mdp, optimal: &Exact, horizon: Option<f64>) -> u64 {
    let for_control =
        STEPS_PER_PAIR * optimal.pairs().count() as f64 * (1.0 + noise(mdp, optimal) / 20.0);
    let for_prediction = (STEPS_PER_HORIZON * horizon.unwrap_or(0.0)).min(MAX_FOR_HORIZON);
    let fewest = if mdp.outcome_count() > mdp.shape().pairs() { MIN_IF_RANDOM } else { MIN_STEPS };
    let steps = for_control.max(for_prediction).min(MAX_STEPS / step_cost(mdp)).max(fewest);
    let unit = 10u64.pow((steps as u64).ilog10());
    (steps / unit as f64).round() as u64 * unit
}

/// About how many steps on a grid take as long as one on `mdp`. A step looks at every action of a
/// state, and long rows of outcomes do not stay in the cache.
fn step_cost(mdp: &Mdp) -> f64 {
    let pairs = mdp.shape().pairs().max(1) as f64;
    (pairs / mdp.states() as f64 / 8.0).max(mdp.outcome_count() as f64 / pairs / 100.0).max(1.0)
}

/// h · Var[r + γ V\*(s′)] / Q\*², over all pairs. With α = h/(h−1+n), the relative error that
/// sampling leaves after n visits is about the root of this over 2n.
fn noise(mdp: &Mdp, optimal: &Exact) -> f64 {
    let (size, gain) = (optimal.size_of_q(), optimal.gain.unwrap_or(0.0));
    let variance = |pair: usize| {
        let squares = mdp.outcomes(pair).map(|outcome| {
            let later =
                if outcome.terminated { 0.0 } else { mdp.gamma() * optimal.v[outcome.next] };
            let surprise = (outcome.reward - gain + later - optimal.q.entries()[pair]) / size;
            outcome.probability * surprise * surprise
        });
        squares.sum::<f64>()
    };
    let mean = optimal.pairs().map(variance).sum::<f64>() / optimal.pairs().count() as f64;
    if mean.is_finite() { mean * StepSize::auto_horizon(mdp.gamma()) } else { 0.0 }
}
