//! Scoring the many policies of a run, quickly.
//!
//! The equations of the states that a policy can reach are solved from the last policy's values,
//! and the error is then [bounded](error_per_weight) from their residuals. Whatever that
//! cannot prove goes the way of [`evaluate`](super::evaluate).

use mdp_core::{Criterion, Mdp, Policy};

use super::error::{Result, SolveError};
use super::linear::{self, DenseChain, Equation, PolicyChain};
use super::options::{Options, Progress, default_tolerance};
use super::proof::{InexactMdp, Weights, error_per_weight, largest, largest_finite, largest_of};
use super::search::{SearchRequest, best_gains, evaluate_by_matrix, optimize, residual_for};

/// The error to aim for, and the one that must be proven, relative to the size of the answer.
const AIM: f64 = 1e-10;
const TOLERANCE: f64 = 1e-8;
/// What the general solver must prove, relative to the values.
const LOOSEST: f64 = 1e-6;

/// V^π of the start distribution, which may be ±∞ at γ = 1, or its gain if the criterion is
/// the average reward.
///
/// It is proven to one part in 10⁸ of itself, or to 10⁻⁸ (times the largest reward, if below 1).
/// Failing that, it is proven to one part in 10⁶ of the largest value. Pass the same `warm`, at
/// first empty, to each call of a run: it carries the last values over as a first guess.
///
/// # Errors
/// As for [`evaluate`](super::evaluate), in the states that `policy` can reach, and
/// [`SolveError::Unproven`] if so much cannot be proven.
pub fn start_value(mdp: &Mdp, policy: &Policy, warm: &mut Vec<f64>) -> Result<f64> {
    let progress = Progress::default();
    let name = |state| mdp.state_label(state).into();
    let request = |model: &Mdp| SearchRequest::within(default_tolerance(model), &progress, &name);
    let proven = |values: &[f64], bound: f64| {
        let size = largest(values).max(largest(mdp.mean_rewards()).min(1.0));
        let is_proven = size == 0.0 || bound <= LOOSEST * size;
        if is_proven { Ok(mdp.start_value(values)) } else { Err(SolveError::Unproven) }
    };
    match mdp.criterion() {
        Criterion::Discounted { .. } | Criterion::Total => {}
        Criterion::FiniteHorizon { .. } => {
            let solution = super::evaluate(mdp, policy, &Options::default())?;
            return proven(solution.values(), solution.error_bound());
        }
        Criterion::Average => {
            let chain = InexactMdp::following(mdp, policy, |_| true)?;
            let (found, _) = best_gains(&chain, request(&chain.mdp))?;
            return proven(found.by_state(), found.bound());
        }
    }
    if policy.shape() != mdp.shape() {
        return Err(SolveError::ForeignPolicy);
    }
    warm.resize(mdp.states(), 0.0);
    if DenseChain::is_dense(mdp) && mdp.gamma() < 1.0 {
        let tolerance = AIM * largest(mdp.mean_rewards()).min(1.0);
        let error = evaluate_by_matrix(mdp, policy, warm, tolerance, &progress);
        if error <= TOLERANCE * mdp.start_value(warm).abs() {
            return Ok(mdp.start_value(warm));
        }
    }
    let followed = PolicyChain::new(mdp, policy);
    if let Some(value) = by_chain(mdp, policy, &followed, warm) {
        return Ok(value);
    }
    let chain = InexactMdp::following(mdp, policy, |state| followed.contains(state))?;
    let request = request(&chain.mdp);
    let (guess, bound) = optimize(&chain, request)?.answer.into_parts();
    if bound > request.tolerance.max(LOOSEST * largest_finite(&guess.values)) {
        return Err(SolveError::Unproven);
    }
    *warm = guess.values;
    let value = mdp.start_value(warm);
    match warm.iter().position(|&value| value == f64::INFINITY) {
        Some(state) if value.is_nan() => {
            Err(SolveError::BothInfinities { state: mdp.state_label(state).into() })
        }
        _ => Ok(value),
    }
}

/// The value of the start from the `followed` equations, if its error is proven to be small enough.
fn by_chain(mdp: &Mdp, policy: &Policy, followed: &PolicyChain, warm: &mut [f64]) -> Option<f64> {
    let (chain, progress) = (&followed.chain, Progress::default());
    let (equation, mut steps) = (|row| chain.equation(row), None);
    // A huge penalty that is seldom paid must not excuse a large error.
    let unit = largest_of(chain.equations().map(|own| own.reward)).min(1.0);
    if mdp.gamma() == 1.0 && unit > 0.0 {
        // The start leads to each of these states, and what they pay is paid for ever.
        let (recurrent, mut endless) = (chain.recurrent_classes(), 0.0);
        for state in recurrent.members().map(|(row, _)| followed.states[row] as usize) {
            let pairs = policy.choices(state).map(|(action, _)| mdp.shape().pair(state, action));
            let paid = pairs.flat_map(|pair| mdp.outcomes(pair)).filter(|o| o.reward != 0.0);
            endless += paid.map(|outcome| outcome.reward * f64::INFINITY).sum::<f64>();
        }
        if endless != 0.0 {
            return Some(endless).filter(|total| !total.is_nan());
        }
        let step = |row| Equation { reward: f64::from(!recurrent.contains(row)), ..equation(row) };
        let mut counted = vec![0.0; chain.states()];
        linear::solve(step, &mut counted, 0.01, &progress);
        steps = Some(followed.by_state(&counted, f64::NAN));
    }
    let mut values = if unit == 0.0 { vec![0.0; chain.states()] } else { followed.by_row(warm) };
    linear::solve(equation, &mut values, residual_for(mdp, AIM * unit), &progress);
    followed.states.iter().zip(&values).for_each(|(&state, &v)| warm[state as usize] = v);

    let (values, steps) = (followed.by_state(&values, f64::NAN), steps.as_deref());
    let weights = steps.map_or(Weights::Ones, Weights::Given);
    let error = error_per_weight(mdp, policy, &followed.states, &values, weights)
        * steps.map_or(1.0, |steps| mdp.start_value(steps));
    let value = mdp.start_value(&values);
    (value.is_finite() && error <= TOLERANCE * value.abs().max(unit)).then_some(value)
}
