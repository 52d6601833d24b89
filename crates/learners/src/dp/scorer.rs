//! Scoring the many policies of a run, quickly.
//!
//! The equations of the states that a policy can reach are solved from the last policy's values,
//! and the error is then [bounded](Chain::error_per_weight) from their residuals. Whatever that
//! cannot prove goes the way of [`evaluate`](super::evaluate).

use std::cell::RefCell;

use mdp_core::{Criterion, Mdp, Policy};

use super::average::best_gains;
use super::inexact::InexactMdp;
use super::linear::{Chain, LinearSolver, PolicyChain, Solved};
use super::numbers::largest;
use super::pipeline::{SearchRequest, evaluate_within};
use super::tolerance::aim;
use super::{Options, Progress, SolveError};

/// The error to aim for, and the one that must be proven, relative to the [`scale`].
const AIM: f64 = 1e-10;
const TOLERANCE: f64 = 1e-8;
/// What the general solver must prove, relative to the values.
const LOOSEST: f64 = 1e-6;
/// From this size, finding a chain's structure costs more than trying to do without.
const LARGE: usize = 1000;
const TRIAL_PRODUCTS: usize = 300;

/// Finds the value of the start under one policy after another.
pub struct Scorer<'a> {
    mdp: &'a Mdp,
    memory: RefCell<(PolicyChain<'a>, LinearSolver<'a>)>,
}

impl<'a> Scorer<'a> {
    /// A scorer for policies on `mdp`.
    pub fn new(mdp: &'a Mdp) -> Self {
        Self { mdp, memory: RefCell::new((PolicyChain::new(mdp), LinearSolver::default())) }
    }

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
    pub fn start_value(&self, policy: &Policy, warm: &mut Vec<f64>) -> Result<f64, SolveError> {
        let mdp = self.mdp;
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
                let (chain, progress) = (InexactMdp::following(mdp, policy)?, Progress::default());
                let (tolerance, name) =
                    (aim(&chain.mdp, &Options::default()), |state| mdp.state_label(state).into());
                let found = best_gains(&chain, SearchRequest::within(tolerance, &progress, &name))?;
                return proven(&found.gains, found.bound);
            }
        }
        if policy.shape() != mdp.shape() {
            return Err(SolveError::ForeignPolicy);
        }
        let (followed, solver) = &mut *self.memory.borrow_mut();
        followed.follow(policy);
        warm.resize(mdp.states(), 0.0);
        let mut values: Vec<f64> = followed.states().map(|state| warm[state]).collect();
        let proven = if largest(&followed.reward_sizes) == 0.0 {
            values.fill(0.0);
            Some(0.0)
        } else if mdp.gamma() < 1.0 {
            discounted(followed, solver, &mut values)
        } else {
            undiscounted(followed, solver, &mut values)
        };
        if let Some(value) = proven {
            followed.states().zip(values).for_each(|(state, value)| warm[state] = value);
            return Ok(value);
        }

        *warm = evaluate_within(mdp, policy, |state| followed.contains(state))?;
        let value = mdp.start_value(warm);
        match followed.states().find(|&state| warm[state] == f64::INFINITY) {
            Some(state) if value.is_nan() => {
                Err(SolveError::BothInfinities { state: mdp.state_label(state).into() })
            }
            _ => Ok(value),
        }
    }
}

fn discounted(
    followed: &PolicyChain,
    solver: &mut LinearSolver,
    values: &mut [f64],
) -> Option<f64> {
    let PolicyChain { chain, reward_sizes, rounding, .. } = followed;
    // The scale comes from the first guess, so a second try may know better.
    (0..2).find_map(|_| {
        let error = AIM * scale(followed, values).min(largest(reward_sizes));
        let residual = error * (1.0 - followed.mdp.gamma());
        if chain.size() < LARGE || !solver.iterate(chain, values, residual, TRIAL_PRODUCTS) {
            solver.solve(chain, values, residual);
        }
        let error = chain.error_per_weight(values, None, reward_sizes, *rounding, |_| false);
        accept(followed, values, error)
    })
}

fn undiscounted(
    followed: &PolicyChain,
    solver: &mut LinearSolver,
    values: &mut [f64],
) -> Option<f64> {
    let PolicyChain { chain, reward_sizes, rounding, .. } = followed;
    let recurrent = chain.recurrent_states();
    // The start leads to each of these states, and what they pay is paid for ever.
    match Signs::of(followed, |state| recurrent[state]) {
        Signs { gains: false, losses: false } => {}
        Signs { gains: true, losses: false } => return Some(f64::INFINITY),
        Signs { gains: false, losses: true } => return Some(f64::NEG_INFINITY),
        Signs { gains: true, losses: true } => return None,
    }

    // If every step costs, each error is in proportion to the cost of its step.
    let least = chain.rewards().iter().fold(f64::INFINITY, |least, reward| reward.abs().min(least));
    let solved = solver.solve(chain, values, AIM * least);
    let Signs { gains, losses } = Signs::of(followed, |_| true);
    let share = chain.error_of_elimination(*rounding);
    if solved == Solved::Exactly && !(gains && losses) && share <= TOLERANCE {
        return accept(followed, values, share * followed.start_value(values).abs());
    }
    let prove = |weights: &[f64]| {
        let is_exact = |state: usize| recurrent[state];
        let u = chain.error_per_weight(values, Some(weights), reward_sizes, *rounding, is_exact);
        accept(followed, values, u * followed.start_value(weights))
    };
    // If every step costs, then |V| drops with each.
    prove(&values.iter().map(|value| value.abs()).collect::<Vec<_>>()).or_else(|| {
        let counting: Chain = chain.clone().with_rewards(|state| f64::from(!recurrent[state]));
        let mut steps = vec![0.0; chain.states()];
        solver.solve(&counting, &mut steps, 0.01);
        prove(&steps)
    })
}

/// The size of the answer. A huge penalty that is seldom paid must not excuse a large error.
fn scale(followed: &PolicyChain, values: &[f64]) -> f64 {
    followed.start_value(values).abs().max(largest(&followed.reward_sizes).min(1.0))
}

/// The value of the start, if its `error` is small enough.
fn accept(followed: &PolicyChain, values: &[f64], error: f64) -> Option<f64> {
    let is_proven = largest(values).is_finite() && error <= TOLERANCE * scale(followed, values);
    is_proven.then(|| followed.start_value(values))
}

/// Whether some outcome may pay more than 0, and whether some may pay less.
struct Signs {
    gains: bool,
    losses: bool,
}

impl Signs {
    fn of(followed: &PolicyChain, counts: impl Fn(usize) -> bool) -> Self {
        let rewards = followed.chain.rewards().iter().zip(&followed.reward_sizes).enumerate();
        let mut signs = Self { gains: false, losses: false };
        for (_, (&mean, &size)) in rewards.filter(|&(state, _)| counts(state)) {
            let cancels = mean.abs() < size * (1.0 - followed.rounding);
            signs.gains |= mean > 0.0 || cancels;
            signs.losses |= mean < 0.0 || cancels;
        }
        signs
    }
}
