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
//! The model's [`Criterion`] decides the path:
//!
//! | Criterion | Path |
//! |---|---|
//! | finite horizon | `horizon`: backward induction |
//! | discounted | a search, one of `textbook` or the faster `auto`; then `proof`, which takes no search's word for anything |
//! | total | `total` sets aside the infinite values and merges the loops that break even; then as above |
//! | average | `average`: policy iteration, with bounds on the gain and on the relative values |
//!
//! A given policy, or ε-greedy exploration, is first turned by `inexact` into a model to maximise.

mod auto;
mod average;
mod convergence;
mod double;
mod error;
mod guess;
mod horizon;
mod inexact;
mod infinite;
mod linear;
mod numbers;
mod occupancy;
mod options;
mod pipeline;
pub(crate) mod policy_source;
mod precise;
mod proof;
mod quotient;
mod scorer;
mod shortlist;
mod solution;
mod stationary;
mod textbook;
mod tolerance;
mod total;

pub use convergence::{Iteration, watch};
pub use error::SolveError;
pub use horizon::Stages;
pub use options::{Options, Progress, SolveMethod};
pub use scorer::Scorer;
pub use solution::Solution;

use mdp_core::{Criterion, Mdp, Policy, graph};

use horizon::Induction;
use options::Question;
use solution::Detail;

/// V\* and a deterministic policy that earns it, by the model's [`Criterion`].
///
/// # Errors
/// If the tolerance cannot be met, or if γ = 1 and some state has no defined total reward.
pub fn solve(mdp: &Mdp, options: &Options) -> Result<Solution, SolveError> {
    answer(mdp, Question::Optimal, options)
}

/// V^π. With a finite horizon, `policy` may also be one for the [unrolled](Mdp::unrolled) model.
///
/// # Errors
/// As for [`solve`].
pub fn evaluate(mdp: &Mdp, policy: &Policy, options: &Options) -> Result<Solution, SolveError> {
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
pub fn solve_epsilon_greedy(
    mdp: &Mdp,
    epsilon: f64,
    options: &Options,
) -> Result<Solution, SolveError> {
    match epsilon {
        0.0 => solve(mdp, options),
        1.0 => evaluate(mdp, &Policy::uniform(mdp.shape()), options),
        0.0..1.0 => answer(mdp, Question::EpsilonGreedy(epsilon), options),
        _ => Err(SolveError::InvalidEpsilon(epsilon)),
    }
}

/// Where `policy` spends its time, from the start distribution. No bound is proven.
///
/// This is each state's expected number of visits, discounted by γ, which may be infinite at γ = 1.
/// With the average reward it is the long-run share of the time. A terminal state gets 0.
///
/// ```
/// use learners::dp;
/// use mdp_core::{MdpBuilder, Outcome, Policy};
///
/// let mut builder = MdpBuilder::new(0.5);
/// builder.state().action(0, [Outcome::to(1, 1.0, 0.0)]);
/// builder.state().action(0, [Outcome::to(1, 1.0, 1.0)]).start(vec![1.0, 0.0]);
/// let mdp = builder.build()?;
/// assert_eq!(dp::occupancy(&mdp, &Policy::uniform(mdp.shape()))?, [1.0, 1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn occupancy(mdp: &Mdp, policy: &Policy) -> Result<Vec<f64>, SolveError> {
    if policy.shape() != mdp.shape() {
        return Err(SolveError::ForeignPolicy);
    }
    occupancy::occupancy(mdp, |_, state, action| policy.probability(state, action))
}

fn answer(mdp: &Mdp, question: Question, options: &Options) -> Result<Solution, SolveError> {
    tolerance::validate(options)?;
    let solution = match mdp.criterion() {
        Criterion::FiniteHorizon { steps, .. } => {
            let Induction { first, second, first_policy: policy, stages } =
                pipeline::pooled(mdp, || horizon::induce(mdp, steps, question, options))?;
            let (backups, detail) =
                ((mdp.states() * steps) as u64, Detail::Horizon { second, stages });
            Solution { values: first.values, policy, error_bound: first.bound, backups, detail }
        }
        Criterion::Discounted { .. } | Criterion::Total | Criterion::Average => {
            stationary::solve(mdp, question, options)?
        }
    };
    tolerance::accept(solution.error_bound, options)?;
    Ok(solution)
}
