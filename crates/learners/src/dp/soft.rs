//! Entropy-regularised values, by soft policy iteration. That is Newton's method for V = T V,
//! where T is the soft Bellman operator and τ is the temperature:
//!
//! ```text
//! π = softmax(Q / τ)        V ← V + (I − γ P^π)⁻¹ (T V − V)
//! ```

use mdp_core::{Criterion, Mdp, PairTable, Policy, Unrolling, bellman};

use super::error::{Result, SolveError};
use super::options::{Options, SolveMethod};
use super::proof::{StageValues, largest, soft_bound, soft_rounding};
use super::solution::{Decisions, Detail, Solution, Stages};

/// It takes about ten iterations, unless the values are infinite.
const MAX_ITERATIONS: usize = 200;

pub fn solve(mdp: &Mdp, temperature: f64, options: &Options) -> Result<Solution> {
    if options.method != SolveMethod::Auto || options.first_policy.is_some() {
        return Err(SolveError::NotForTemperature("`method=` or `first_policy=`"));
    }
    // Only the progress is passed on, since each step is solved as closely as it can be.
    let options = Options { progress: options.progress.clone(), ..Options::default() };
    match mdp.criterion() {
        Criterion::Discounted { .. } => iterate(mdp, temperature, &options),
        Criterion::Total => iterate(mdp, temperature, &options).map_err(|error| match error {
            SolveError::Cancelled => error,
            _ => SolveError::SoftTotal,
        }),
        Criterion::FiniteHorizon { steps, .. } => {
            let unrolled = iterate(&mdp.clone().unrolled()?, temperature, &options)?;
            by_stage(mdp, Unrolling { states: mdp.states(), horizon: steps }, unrolled)
        }
        Criterion::Average => Err(SolveError::NotForTemperature("`average=true`")),
    }
}

fn iterate(mdp: &Mdp, temperature: f64, options: &Options) -> Result<Solution> {
    // The values only rise from those with no entropy.
    let Solution { mut values, mut backups, .. } = super::solve(mdp, options)?;
    (0..mdp.states()).filter(|&state| mdp.is_terminal(state)).for_each(|state| values[state] = 0.0);
    for _ in 0..MAX_ITERATIONS {
        let q = bellman::action_values(mdp, &values);
        let residual = |state| bellman::soft_max(q.row(state), temperature) - values[state];
        let residuals: Vec<f64> = (0..mdp.states()).map(residual).collect();
        let policy = Policy::softmax(&q, temperature);
        // What the policy earns if each state pays its own entry.
        let total_of = |by_state: &[f64]| {
            let rewards = PairTable::from_fn(mdp.shape(), |state, _| by_state[state]);
            let paying = mdp.clone().with_rewards(rewards.entries().to_vec());
            super::evaluate(&paying.ok_or(SolveError::Overflow)?, &policy, options)
        };
        if largest(&residuals) <= soft_rounding(mdp, temperature, largest(&values)) {
            let steps = total_of(&vec![1.0; mdp.states()])?.values;
            let error_bound = soft_bound(mdp, temperature, &policy, &values, &steps);
            let solution = Solution { values, policy, error_bound, backups, detail: Detail::None };
            return if error_bound.is_finite() { Ok(solution) } else { Err(SolveError::Unproven) };
        }
        let change = total_of(&residuals)?;
        values.iter_mut().zip(change.values()).for_each(|(value, change)| *value += change);
        backups += change.backups + mdp.states() as u64;
    }
    Err(SolveError::Unproven)
}

/// The solution of `mdp`, from that of the same model `unrolled`.
fn by_stage(mdp: &Mdp, unrolling: Unrolling, unrolled: Solution) -> Result<Solution> {
    let Unrolling { states, horizon } = unrolling;
    let stage = |steps_left| match mdp.terminal_values() {
        Some(values) if steps_left == 0 => values.to_vec(),
        _ => unrolled.values[unrolling.join(0, steps_left)..][..states].to_vec(),
    };
    let first = |state, action| unrolled.policy.probability(state, action);
    let stages = Stages {
        shapes: mdp.stages().map(|stage| stage.shape().clone()).collect(),
        horizon,
        decisions: Decisions::Given(unrolled.policy.clone()),
        values: (1..=horizon).flat_map(stage).collect(),
    };
    let second = StageValues { values: stage(horizon - 1), bound: unrolled.error_bound };
    Ok(Solution {
        values: stage(horizon),
        policy: Policy::stochastic(mdp, PairTable::from_fn(mdp.shape(), first))?,
        detail: Detail::Horizon { second, stages },
        ..unrolled
    })
}
