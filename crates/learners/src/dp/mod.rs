//! Dynamic programming: the exact values of a known model, with a proven bound on their error.
//!
//! ```
//! use learners::dp;
//! use mdp_core::{MdpBuilder, Outcome};
//!
//! // Take 1 a step for ever, or 5 and stop.
//! let mut builder = MdpBuilder::new(0.9);
//! builder.state().action(0, [Outcome::to(0, 1.0, 1.0)]).action(1, [Outcome::ending_in(0, 1.0, 5.0)]);
//!
//! let solution = dp::solve(&builder.build()?, &dp::Options::default())?;
//! assert!((solution.values()[0] - 10.0).abs() < 1e-9);
//! assert!(solution.error_bound() < 1e-9);
//! assert_eq!(solution.policy().action(0), Some(0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The work is in three folders. `search` looks for an answer as fast as it can, with the solvers of
//! linear equations in `linear`. Then `proof` bounds its error, and takes no search's word for anything.

mod convergence;
mod error;
mod horizon;
pub(crate) mod linear;
mod options;
pub(crate) mod policy_source;
mod proof;
mod scorer;
mod search;
mod soft;
mod solution;
mod stationary;

use mdp_core::{Mdp, Policy};

use error::Result;
use options::Question;

pub use convergence::{Iteration, watch};
pub use error::SolveError;
pub use options::{Options, Progress, SolveMethod};
pub use scorer::start_value;
pub use solution::{Solution, Stages};

/// V\* and a deterministic policy that earns it, by the model's [`Criterion`](mdp_core::Criterion).
///
/// # Errors
/// If the tolerance cannot be met, or if γ = 1 and some state has no defined total reward.
pub fn solve(mdp: &Mdp, options: &Options) -> Result<Solution> {
    answer(mdp, Question::Optimal, options)
}

/// V^π. With a finite horizon, `policy` may also be one for the [unrolled](Mdp::unrolled) model.
///
/// # Errors
/// As for [`solve`].
pub fn evaluate(mdp: &Mdp, policy: &Policy, options: &Options) -> Result<Solution> {
    answer(mdp, Question::Given(policy), options)
}

/// The best policy that acts uniformly at random with probability `epsilon`, and its values.
///
/// ```text
/// V(s) = (1 − ε) max_a Q(s,a) + ε mean_a Q(s,a)
/// ```
///
/// This is where on-policy learners with a fixed ε converge.
///
/// # Errors
/// As for [`solve`].
pub fn solve_epsilon_greedy(mdp: &Mdp, epsilon: f64, options: &Options) -> Result<Solution> {
    match epsilon {
        0.0 => solve(mdp, options),
        1.0 => evaluate(mdp, &Policy::uniform(mdp.shape()), options),
        0.0..1.0 => answer(mdp, Question::EpsilonGreedy(epsilon), options),
        _ => Err(SolveError::InvalidEpsilon(epsilon)),
    }
}

/// The best values when each step also earns `temperature` times the entropy of the policy, and the
/// softmax policy that earns them.
///
/// ```text
/// V(s) = T ln Σ exp(Q(s,a) / T)        π(a|s) = exp((Q(s,a) − V(s)) / T)
/// ```
///
/// # Errors
/// As for [`solve`], under the average reward, and at γ = 1 unless the values are proven to be finite.
pub fn solve_soft(mdp: &Mdp, temperature: f64, options: &Options) -> Result<Solution> {
    if !(temperature > 0.0 && temperature.is_finite()) {
        return Err(SolveError::InvalidTemperature(temperature));
    }
    within_tolerance(options, || soft::solve(mdp, temperature, options))
}

fn answer(mdp: &Mdp, question: Question, options: &Options) -> Result<Solution> {
    let solve = || match mdp.criterion().horizon() {
        Some(steps) => horizon::solve(mdp, steps, question, options),
        None => stationary::solve(mdp, question, options),
    };
    // Inside the pool, the threads stay awake between sweeps.
    let is_large = mdp.outcome_count() > proof::OUTCOMES_IN_CHUNK;
    within_tolerance(options, || if is_large { rayon::scope(|_| solve()) } else { solve() })
}

/// Refuses a solution whose bound is infinite, or above a tolerance that was asked for.
fn within_tolerance(
    options: &Options,
    solve: impl FnOnce() -> Result<Solution>,
) -> Result<Solution> {
    if let Some(invalid) = options.tolerance.filter(|&asked| asked <= 0.0 || !asked.is_finite()) {
        return Err(SolveError::InvalidTolerance(invalid));
    }
    let solution = solve()?;
    match (options.tolerance, solution.error_bound) {
        (_, reached) if !reached.is_finite() => Err(SolveError::Unproven),
        (Some(tolerance), reached) if reached > tolerance => {
            Err(SolveError::Tolerance { tolerance, reached })
        }
        _ => Ok(solution),
    }
}
