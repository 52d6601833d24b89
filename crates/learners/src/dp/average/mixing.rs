//! The same proof as [`poisson`](super::poisson), far more cheaply, for a chain that never ends and
//! soon forgets where it began. Sweeps solve its equations, and all its states have one gain.

use mdp_core::Outcome;

use super::evaluate::Evaluator;
use super::gains::{Extremes, Gains};
use super::residuals::{Bounded, LongRun, PolicyEquations};
use crate::dp::double::Double;
use crate::dp::inexact::InexactMdp;
use crate::dp::numbers::{largest, largest_of, rounding};
use crate::dp::options::Progress;

/// The length of the walk that looks for a reference state.
const WALK: usize = 20;

/// Evaluates the policy of `guess`, unless sweeps are slow or cannot prove the `tolerance`.
pub fn evaluate(
    model: &InexactMdp,
    guess: &Gains,
    tolerance: f64,
    progress: &Progress,
) -> Option<LongRun> {
    let (mdp, actions, states) = (&*model.mdp, &guess.actions[..], guess.actions.len());
    let mut evaluator = Evaluator::new(mdp, progress);
    // This gives the gain and the relative values of some rewards, and a bound on every residual e.
    let mut solve = |rewards: &[f64], residual: f64| {
        let mut values = vec![0.0; states];
        let gain = evaluator.sweep(actions, rewards, &mut values, |_| residual)?.middle();
        let changes = evaluator.changes(actions, rewards, &values);
        let relative = rounding(mdp.max_outcomes()) + model.probability_error;
        let noise = relative * (largest(rewards) + gain.abs() + 2.0 * largest(&values));
        Some((gain, values, largest_of(changes.iter().map(|change| change - gain)) + noise))
    };

    // If only the reference pays, the gain is its share of the time. Each step on the way there raises
    // the relative value by that share on average, so the span of the values bounds the steps.
    let mut rewards = vec![0.0; states];
    rewards[often_visited(model, actions)] = 1.0;
    let (share, values, error) = solve(&rewards, 0.01 / states as f64)?;
    let span = 2.0 * Extremes::of_all(values.into_iter()).radius();
    let max_steps = (share > error).then(|| span / (share - error) * (1.0 + rounding(0)))?;

    let (gains, values) =
        (Bounded::guess(&vec![guess.gains[0]; states]), Bounded::guess(&guess.values));
    let mut found = LongRun { gains, values, in_classes: (0..states).collect(), is_unichain: true };
    let reward = |_, outcome: Outcome| Double::of(outcome.reward);
    let (e, most_e) = PolicyEquations { model, actions }.value_residuals(&reward, &found);
    let (gain, values, error) = solve(&e, 0.1 * tolerance / max_steps)?;
    found.gains.add(|_| gain);
    found.values.add(|state| values[state]);
    found.gains.error = error + largest_of(e.iter().zip(most_e).map(|(e, most)| most - e.abs()));
    found.values.error = 2.0 * max_steps * found.gains.error;

    let (rounded, _) = found.values.rounded();
    let (mean, _, error) = solve(&rounded, 0.25 * tolerance)?;
    found.values.centre(|_| Double::of(mean), error);
    (found.values.error <= tolerance).then_some(found)
}

/// The state to which the likeliest steps lead. If the chain seldom visits it, the proof fails, and
/// [`poisson`](super::poisson) takes over.
fn often_visited(model: &InexactMdp, actions: &[u32]) -> usize {
    (0..WALK).fold(0, |state, _| {
        let outcomes = model.mdp.outcomes(model.mdp.shape().pair(state, actions[state] as usize));
        outcomes
            .max_by(|a, b| a.probability.total_cmp(&b.probability))
            .map_or(state, |outcome| outcome.next)
    })
}
