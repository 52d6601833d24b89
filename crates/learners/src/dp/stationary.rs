//! The criteria that have no deadline, and so a stationary policy.

use mdp_core::{Criterion, Mdp, PairTable, Policy};

use super::average::{self, AverageOptimum};
use super::error::SolveError;
use super::guess::Guess;
use super::inexact::InexactMdp;
use super::infinite::choose_by_gain;
use super::numbers::rounding;
use super::options::{Options, Progress, Question, SolveMethod};
use super::pipeline::{self, Optimum, SearchRequest, largest_finite};
use super::proof::Certified;
use super::solution::{Detail, Solution};
use super::tolerance::aim;

pub fn solve(mdp: &Mdp, question: Question, options: &Options) -> Result<Solution, SolveError> {
    // An ε-greedy agent has two states for each of the model's.
    let (model, sides) = match question {
        Question::Optimal => (InexactMdp::given(mdp), 1),
        Question::Given(policy) => (InexactMdp::following(mdp, policy)?, 1),
        Question::EpsilonGreedy(epsilon) => (InexactMdp::exploring(mdp, epsilon)?, 2),
    };
    let first_actions: Option<Vec<u32>> = match (&options.first_policy, question) {
        (Some(policy), Question::Optimal) if policy.shape() == mdp.shape() => {
            Some((0..mdp.states()).map(|state| policy.action(state).unwrap_or(0) as u32).collect())
        }
        (Some(_), Question::Optimal) => return Err(SolveError::ForeignPolicy),
        _ => None,
    };
    let own_progress = Progress::default();
    let progress = options.progress.as_deref().unwrap_or(&own_progress);
    let earlier_backups = progress.backups();
    let name = |state: usize| mdp.state_label(state / sides).into();
    let request = SearchRequest {
        method: options.method,
        first_actions: first_actions.as_deref(),
        // Folding two sides into one adds a little to the bound.
        tolerance: aim(&model.mdp, options) / sides as f64,
        is_strict: options.tolerance.is_some(),
        progress,
        name: &name,
    };
    let (Certified { guess: Guess { mut values, actions }, mut bound }, mut detail) =
        maximize(&model, mdp.criterion(), request)?;

    let policy = match question {
        Question::Optimal => Policy::deterministic(mdp, actions)?,
        Question::Given(policy) => policy.clone(),
        Question::EpsilonGreedy(epsilon) => {
            let widened = |bound: f64, sides: &[f64]| {
                bound * (1.0 + rounding(0)) + 2.0 * f64::EPSILON * largest_finite(sides)
            };
            let sides_values = std::mem::take(&mut values);
            values = fold(&sides_values, epsilon);
            bound = widened(
                bound,
                if let Detail::Average { gains, .. } = &detail { gains } else { &sides_values },
            );
            match &mut detail {
                Detail::Average { gains, own_gains, values_bound } => {
                    *values_bound = widened(*values_bound, &sides_values);
                    own_gains.noise = 2.0 * widened(0.5 * own_gains.noise, &own_gains.gains);
                    (*gains, own_gains.gains) =
                        (fold(gains, epsilon), fold(&own_gains.gains, epsilon));
                }
                Detail::Total { taken_as_even } => *taken_as_even /= sides,
                _ => {}
            }
            if let Some(state) = values.iter().position(|value| value.is_nan()) {
                return Err(SolveError::BothInfinities { state: name(sides * state) });
            }
            let probabilities = PairTable::from_fn(mdp.shape(), |state, action| {
                let is_greedy = f64::from(action == actions[sides * state] as usize);
                (1.0 - epsilon) * is_greedy + epsilon / mdp.shape().actions(state) as f64
            });
            Policy::stochastic(mdp, probabilities)?
        }
    };
    let backups = progress.backups() - earlier_backups;
    Ok(Solution { values, policy, error_bound: bound, backups, detail })
}

fn maximize(
    model: &InexactMdp,
    criterion: Criterion,
    request: SearchRequest,
) -> Result<(Certified, Detail), SolveError> {
    if !criterion.has_gain() {
        let Optimum { mut answer, taken_as_even } = pipeline::optimize(model, request)?;
        if criterion.may_be_infinite() {
            choose_by_gain(model, &mut answer.guess, request)?;
        }
        Ok((
            answer,
            taken_as_even.map_or(Detail::None, |taken_as_even| Detail::Total { taken_as_even }),
        ))
    } else if request.method == SolveMethod::Auto {
        let AverageOptimum { best, own_gains, values_bound } = average::optimize(model, request)?;
        let guess = Guess { values: best.values, actions: best.actions };
        let detail = Detail::Average { gains: best.gains, own_gains, values_bound };
        Ok((Certified { guess, bound: best.bound }, detail))
    } else {
        Err(SolveError::NeedsDiscount(request.method))
    }
}

/// (1 − ε) V(free to choose) + ε V(acting at random), for each state.
fn fold(sides: &[f64], epsilon: f64) -> Vec<f64> {
    let sides = sides.as_chunks::<2>().0.iter();
    sides.map(|[free, random]| (1.0 - epsilon) * free + epsilon * random).collect()
}
