//! Backward induction, for a task with a deadline.
//!
//! ```text
//! V₀ = 0,   Vₙ = T* Vₙ₋₁   with n steps left
//! ```
//!
//! This solves [`Mdp::with_horizon`] without building it. No iteration has to converge, so the only
//! error is rounding, which is added up step by step.

use mdp_core::{ActionValues, MAX_OUTCOMES, Mdp, ModelError, Policy, bellman};
use rayon::prelude::*;

use super::numbers::{chunk_length, largest, reward_size, rounding};
use super::problem::Problem;
use super::solver::{accept, checked_tolerance};
use super::{Error, Options, Solution};

/// The exact answer to a task with a deadline. What is best depends on the steps that are left.
#[derive(Debug, Clone)]
pub struct Plan {
    first: Solution,
    second: Solution,
    /// By step from the last, and then by state. Empty if a given policy was followed.
    actions: Vec<u32>,
}

impl Plan {
    /// The values and the policy at the first step.
    pub fn first_step(&self) -> &Solution {
        &self.first
    }

    /// Q at the first step. It looks ahead to the values with one step fewer.
    pub fn action_values(&self, mdp: &Mdp) -> ActionValues {
        self.second.action_values(mdp)
    }

    /// The actions of `state` at the first step whose Q cannot be told from the highest.
    pub fn best_actions(&self, mdp: &Mdp, state: usize) -> Vec<usize> {
        self.second.best_actions(mdp, state)
    }

    /// The policy for each step, from the first. None comes from [`evaluate_horizon`].
    pub fn policies<'a>(
        &'a self,
        mdp: &'a Mdp,
    ) -> impl ExactSizeIterator<Item = Policy> + Clone + 'a {
        self.actions
            .rchunks(mdp.states())
            .map(|actions| super::deterministic(mdp, actions.to_vec()))
    }
}

/// The best values and policies when the task ends after `horizon` steps.
///
/// ```
/// use learners::dp;
/// use mdp_core::{MdpBuilder, Outcome};
///
/// // Work for 1 a step, or sell up for 5: with a deadline, selling is left to the last step.
/// let mut builder = MdpBuilder::new(1.0);
/// builder.state().action(0, [Outcome::to(0, 1.0, 1.0)]).action(1, [Outcome::ending_in(0, 1.0, 5.0)]);
/// let mdp = builder.build()?;
///
/// let plan = dp::solve_horizon(&mdp, 3, &dp::Options::default())?;
/// assert_eq!(plan.first_step().values(), [7.0]);
/// assert_eq!(plan.policies(&mdp).flat_map(|policy| policy.action(0)).collect::<Vec<_>>(), [0, 0, 1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve_horizon(mdp: &Mdp, horizon: usize, options: &Options) -> Result<Plan, Error> {
    induce(mdp, horizon, None, options)
}

/// The values of following `policy` when the task ends after `horizon` steps.
pub fn evaluate_horizon(
    mdp: &Mdp,
    policy: &Policy,
    horizon: usize,
    options: &Options,
) -> Result<Plan, Error> {
    induce(&Problem::following(mdp, policy)?.mdp, horizon, Some(policy), options)
}

/// `mdp` is the model of following the `given` policy, if there is one.
fn induce(
    mdp: &Mdp,
    horizon: usize,
    given: Option<&Policy>,
    options: &Options,
) -> Result<Plan, Error> {
    checked_tolerance(options)?;
    let states = mdp.states();
    if horizon == 0 {
        return Err(ModelError::NoSteps("horizon").into());
    }
    if states.saturating_mul(horizon) > MAX_OUTCOMES {
        return Err(ModelError::TooLarge { what: "states times steps", limit: MAX_OUTCOMES }.into());
    }
    let (mut values, mut later) = (vec![0.0; states], vec![0.0; states]);
    let (mut bound, mut later_bound) = (0.0, 0.0);
    let (mut chosen, mut actions) = (vec![0; states], Vec::new());
    for _ in 0..horizon {
        std::mem::swap(&mut values, &mut later);
        let error = step(mdp, &later, &mut values, &mut chosen);
        (bound, later_bound) = ((mdp.gamma() * bound + error) * (1.0 + 2.0 * f64::EPSILON), bound);
        if given.is_none() {
            actions.extend(&chosen);
        }
        options.progress.iter().for_each(|progress| progress.record(states, error));
    }
    if !largest(&values).is_finite() {
        return Err(Error::Overflow);
    }
    accept(bound, options, || f64::INFINITY)?;
    let policy = given.cloned().unwrap_or_else(|| super::deterministic(mdp, chosen));
    let backups = (states * horizon) as u64;
    let second =
        Solution { values: later, policy: policy.clone(), error_bound: later_bound, backups };
    Ok(Plan { first: Solution { values, policy, error_bound: bound, backups }, second, actions })
}

/// `values` ← T\* `later`. Returns a bound on the rounding error.
fn step(mdp: &Mdp, later: &[f64], values: &mut [f64], actions: &mut [u32]) -> f64 {
    let size = largest(later);
    let states = values.par_iter_mut().zip(actions).enumerate().with_min_len(chunk_length(mdp));
    let errors = states.map(|(state, (value, action))| {
        // An action that loses by more than its own rounding error adds none to the maximum.
        let (mut best, mut at_most, mut own_error) = (f64::NEG_INFINITY, f64::NEG_INFINITY, 0.0);
        for (pair, index) in mdp.shape().pairs_of(state).zip(0..) {
            let q = bellman::backup(mdp, pair, later);
            let error = rounding(mdp.outcomes(pair).len()) * (reward_size(mdp, pair) + size);
            at_most = at_most.max(q + error);
            if q > best {
                (best, own_error, *action) = (q, error, index);
            }
        }
        *value = if mdp.is_terminal(state) { 0.0 } else { best };
        own_error.max(at_most - *value)
    });
    errors.reduce(|| f64::MIN_POSITIVE, f64::max)
}
