//! The Bellman equations, as operators on V and on Q.
//!
//! ```text
//!              Q(s,a) = Σ p [r + γ (1 − d) V(s′)]
//! expectation  V(s)   = Σ π(a|s) Q(s,a)
//! optimality   V(s)   = max_a Q(s,a)
//! ```
//!
//! V^π and Q^π are fixed points of the expectation operators, and V\* and Q\* of the optimality ones.

use crate::{ActionValues, Mdp, Policy};

/// r + γ V′, the right-hand side of every Bellman equation. V′ is 0 after termination.
///
/// Dynamic programming takes its expectation, TD samples it, and replay resamples it.
#[inline(always)]
pub fn target(reward: f64, gamma: f64, next_value: f64) -> f64 {
    reward + gamma * next_value
}

/// Σ p [r + γ (1 − d) V(s′)] over the outcomes of one pair.
#[inline]
pub fn backup(mdp: &Mdp, pair: usize, values: &[f64]) -> f64 {
    let (next, probability) = mdp.continuing(pair);
    let terms = next.iter().zip(probability).map(|(&next, p)| p * values[next as usize]);
    target(mdp.mean_reward(pair), mdp.gamma(), terms.sum())
}

/// Q from V, by one step of look-ahead.
pub fn action_values(mdp: &Mdp, values: &[f64]) -> ActionValues {
    let entries = (0..mdp.shape().pairs()).map(|pair| backup(mdp, pair, values)).collect();
    ActionValues::from_entries(mdp.shape(), entries)
}

/// Σ π(a|s) Q(s,a) in one state.
#[inline]
fn mean_under(policy: &Policy, state: usize, q: impl Fn(usize) -> f64) -> f64 {
    policy.choices(state).fold(0.0, |sum, (action, p)| sum + p * q(action))
}

/// (T^π V)(s) = Σ π(a|s) Σ p [r + γ (1 − d) V(s′)]
pub fn expectation_v(mdp: &Mdp, policy: &Policy, values: &[f64]) -> Vec<f64> {
    let q = |state, action| backup(mdp, mdp.shape().pair(state, action), values);
    (0..mdp.states()).map(|state| mean_under(policy, state, |action| q(state, action))).collect()
}

/// (T\* V)(s) = max_a Σ p [r + γ (1 − d) V(s′)]
pub fn optimality_v(mdp: &Mdp, values: &[f64]) -> Vec<f64> {
    let backups = |state| mdp.shape().pairs_of(state).map(|pair| backup(mdp, pair, values));
    (0..mdp.states()).map(|state| backups(state).reduce(f64::max).unwrap_or(0.0)).collect()
}

/// (T^π Q)(s,a) = Σ p [r + γ (1 − d) Σ π(a′|s′) Q(s′,a′)]
pub fn expectation_q(mdp: &Mdp, policy: &Policy, q: &ActionValues) -> ActionValues {
    let value = |state| mean_under(policy, state, |action| q[(state, action)]);
    action_values(mdp, &(0..mdp.states()).map(value).collect::<Vec<_>>())
}

/// (T\* Q)(s,a) = Σ p [r + γ (1 − d) max_a′ Q(s′,a′)]
pub fn optimality_q(mdp: &Mdp, q: &ActionValues) -> ActionValues {
    action_values(mdp, &q.state_values())
}
