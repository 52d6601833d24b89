//! Scoring the many policies of a run, quickly.

use mdp_core::{Mdp, Policy, bellman};

use super::graph::NONE;
use super::linear::Chain;
use super::numbers::largest;
use super::problem::Problem;
use super::solver::optimise;
use super::total::net_reward;
use super::{Error, Options};

/// The error to aim for, relative to the rewards.
const TOLERANCE: f64 = 1e-10;

/// From this size, finding a chain's structure costs more than trying a few sweeps first.
const LARGE: usize = 20_000;

/// V^π of the start distribution, which may be ±∞ at γ = 1.
///
/// Only the states that `policy` can reach are solved, and no bound is proven. Pass the same `warm`,
/// at first empty, to each call of a run: it carries the last values over as a first guess.
pub fn evaluate_start(mdp: &Mdp, policy: &Policy, warm: &mut Vec<f64>) -> Result<f64, Error> {
    if policy.shape() != mdp.shape() {
        return Err(Error::ForeignPolicy);
    }
    warm.resize(mdp.states(), 0.0);
    let reached = reachable(mdp, policy);
    let (chain, scale) = chain_of(mdp, policy, &reached);
    let mut values: Vec<f64> = reached.iter().map(|&state| warm[state]).collect();
    let residual = TOLERANCE * scale * (1.0 - mdp.gamma());
    if chain.size() < LARGE || residual == 0.0 || !chain.settles(&mut values, residual) {
        chain.solve(&mut values, residual);
    }
    if largest(&values).is_nan() {
        values = with_loops_of_both_signs(mdp, policy, &reached)?;
    }
    reached.iter().zip(values).for_each(|(&state, value)| warm[state] = value);
    let value = mdp.start_value(warm);
    match reached.iter().find(|&&state| warm[state] == f64::INFINITY) {
        Some(&state) if value.is_nan() => {
            Err(Error::BothInfinities { state: mdp.state_label(state).into() })
        }
        _ => Ok(value),
    }
}

/// The states that `policy` can be in, in the model's order.
fn reachable(mdp: &Mdp, policy: &Policy) -> Vec<usize> {
    let mut seen: Vec<bool> = mdp.start().iter().map(|&chance| chance > 0.0).collect();
    let mut waiting: Vec<usize> = (0..mdp.states()).filter(|&state| seen[state]).collect();
    while let Some(state) = waiting.pop() {
        for (action, _) in policy.choices(state) {
            for next in
                mdp.continuing(mdp.shape().pair(state, action)).0.iter().map(|&next| next as usize)
            {
                if !std::mem::replace(&mut seen[next], true) {
                    waiting.push(next);
                }
            }
        }
    }
    (0..mdp.states()).filter(|&state| seen[state]).collect()
}

/// The equations of the `reached` states, and the size of their largest reward.
fn chain_of(mdp: &Mdp, policy: &Policy, reached: &[usize]) -> (Chain, f64) {
    let mut place = vec![NONE; mdp.states()];
    reached.iter().zip(0..).for_each(|(&state, index)| place[state] = index);
    let (mut chain, mut scale) = (Chain::with_capacity(reached.len(), 4 * reached.len()), 0.0f64);
    // In a dense model, actions that tie lead to much the same states.
    let merges = mdp.outcome_count() / mdp.shape().pairs().max(1) * 16 > mdp.states();
    let mut slots = vec![0; if merges { reached.len() } else { 0 }];
    for &state in reached {
        let (mut reward, mut size, mut leak) = (0.0, 0.0, f64::from(mdp.is_terminal(state)));
        for (action, chance) in policy.choices(state) {
            let pair = mdp.shape().pair(state, action);
            let (next, probability) = mdp.continuing(pair);
            for (&next, p) in next.iter().zip(probability) {
                let (next, weight) = (place[next as usize], mdp.gamma() * chance * p);
                if merges {
                    chain.merge(next, weight, &mut slots)
                } else {
                    chain.push(next, weight)
                }
            }
            let paid = chance * net_reward(mdp, pair);
            (reward, size) = (reward + paid, size + paid.abs());
            leak += chance * bellman::leak(mdp, pair);
        }
        // Rewards that cancel must leave 0, or a free loop would be worth an infinity.
        let cancels = reward.abs() <= mdp.shape().actions(state) as f64 * f64::EPSILON * size;
        chain.end_row(if cancels { 0.0 } else { reward }, leak);
        scale = scale.max(reward.abs());
    }
    (chain, scale)
}

/// The values of the `reached` states, by the full analysis of loops.
fn with_loops_of_both_signs(
    mdp: &Mdp,
    policy: &Policy,
    reached: &[usize],
) -> Result<Vec<f64>, Error> {
    let problem =
        Problem::following_in(mdp, policy, |state| reached.binary_search(&state).is_ok())?;
    let (answer, _) =
        optimise(&problem, &Options::default(), None, &|state| mdp.state_label(state).into())?;
    Ok(reached.iter().map(|&state| answer.guess.values[state]).collect())
}
