//! Backward induction, for a task with a deadline (Puterman 1994, section 4.5).
//!
//! ```text
//! V₀ = the terminal values,   Vₙ = T Vₙ₋₁   with n steps left
//! ```
//!
//! No iteration has to converge, so the only error is rounding, which is added up step by step.

mod stage;
mod stages;

pub use stages::Stages;

use mdp_core::{Mdp, ModelError, PairTable, Policy, Unrolling, bellman};
use rayon::prelude::*;

use super::error::SolveError;
use super::numbers::{chunk_length, largest, reward_size, rounding};
use super::options::{Options, Question};
use stages::{ActionList, Decisions};

/// The most states times steps. The actions and the values of so many take up to 1.2 GB.
const MAX_STAGE_STATES: usize = 100_000_000;

/// V at one stage, and a bound on its error.
#[derive(Debug, Clone)]
pub struct StageValues {
    pub values: Vec<f64>,
    pub bound: f64,
}

/// What backward induction finds.
pub struct Induction {
    pub first: StageValues,
    /// With one step fewer: what Q at the first step looks ahead to.
    pub second: StageValues,
    pub first_policy: Policy,
    pub stages: Stages,
}

pub fn induce(
    mdp: &Mdp,
    horizon: usize,
    question: Question,
    options: &Options,
) -> Result<Induction, SolveError> {
    let states = mdp.states();
    let mut stages = empty_stages(mdp, horizon, question, options.stage_values)?;
    let values = mdp.terminal_values().map_or_else(|| vec![0.0; states], <[f64]>::to_vec);
    let mut now = StageValues { values, bound: 0.0 };
    let (mut later, mut greedy) = (now.clone(), vec![0; states]);
    let mut stage = stage::StageSolver::new(mdp);
    let mut widest: f64 = 0.0;
    for steps_left in 1..=horizon {
        std::mem::swap(&mut now, &mut later);
        let mut error: f64 = 0.0;
        if let Decisions::Greedy { actions, .. } = &mut stages.decisions {
            error = stage.optimal(&later.values, &mut now.values, &mut greedy);
            actions.extend(&greedy);
        }
        if !matches!(question, Question::Optimal) {
            // The greedy action is within twice the error of the best.
            let chance = |state, action| stages.probability(steps_left, state, action);
            error = 2.0 * error + expectation(mdp, chance, &later.values, &mut now.values);
        }
        if !largest(&now.values).is_finite() {
            return Err(SolveError::Overflow);
        }
        now.bound = (mdp.gamma() * later.bound + error) * (1.0 + 2.0 * f64::EPSILON);
        widest = widest.max(now.bound);
        if options.stage_values {
            stages.values.extend(&now.values);
        }
        if let Some(progress) = &options.progress {
            progress.record(states, error);
            if progress.is_cancelled() {
                return Err(SolveError::Cancelled);
            }
        }
    }
    // One bound covers every stage.
    now.bound = widest;
    let first_policy = match question {
        Question::Optimal => Policy::deterministic(mdp, greedy)?,
        _ => {
            let chance = |state, action| stages.probability(horizon, state, action);
            Policy::stochastic(mdp, PairTable::from_fn(mdp.shape(), chance))?
        }
    };
    Ok(Induction { first: now, second: later, first_policy, stages })
}

/// Makes room for all that is to be kept, unless it is past the limit.
fn empty_stages(
    mdp: &Mdp,
    horizon: usize,
    question: Question,
    keep_values: bool,
) -> Result<Stages, SolveError> {
    let size = mdp.states().saturating_mul(horizon);
    if size > MAX_STAGE_STATES {
        return Err(
            ModelError::TooLarge { what: "states times steps", limit: MAX_STAGE_STATES }.into()
        );
    }
    let greedy = |epsilon| {
        let actions = match mdp.shape().max_actions() {
            ..=256 => ActionList::Narrow(room_for(size)?),
            _ => ActionList::Wide(room_for(size)?),
        };
        Ok::<_, SolveError>(Decisions::Greedy { actions, epsilon })
    };
    let decisions = match question {
        Question::Optimal => greedy(0.0)?,
        Question::EpsilonGreedy(epsilon) => greedy(epsilon)?,
        Question::Given(policy) if fits(mdp, horizon, policy) => Decisions::Given(policy.clone()),
        Question::Given(_) => return Err(SolveError::ForeignPolicy),
    };
    let values = room_for(if keep_values { size } else { 0 })?;
    Ok(Stages { shape: mdp.shape().clone(), horizon, decisions, values })
}

fn room_for<T>(entries: usize) -> Result<Vec<T>, SolveError> {
    let mut list = Vec::new();
    list.try_reserve_exact(entries).map_err(|_| SolveError::OutOfMemory { entries })?;
    Ok(list)
}

/// Whether `policy` is for `mdp`, or for the same model unrolled.
fn fits(mdp: &Mdp, horizon: usize, policy: &Policy) -> bool {
    let (own, given, unrolling) =
        (mdp.shape(), policy.shape(), Unrolling { states: mdp.states(), horizon });
    given == own || (given.states() == unrolling.all_states() && *given == unrolling.shape(own))
}

/// `values` ← T^π `later`, where `chance(state, action)` is π. Returns a bound on the rounding error.
fn expectation(
    mdp: &Mdp,
    chance: impl Fn(usize, usize) -> f64 + Sync,
    later: &[f64],
    values: &mut [f64],
) -> f64 {
    let size = largest(later);
    let states = values.par_iter_mut().enumerate().with_min_len(chunk_length(mdp));
    let errors = states.map(|(state, value)| {
        let (pairs, mut error) = (mdp.shape().pairs_of(state), f64::MIN_POSITIVE);
        *value = 0.0;
        for (action, pair) in pairs.clone().enumerate() {
            let chance = chance(state, action);
            if chance > 0.0 {
                *value += chance * bellman::backup(mdp, pair, later);
                let terms = mdp.outcomes(pair).len() + pairs.len();
                error += chance * rounding(terms) * (reward_size(mdp, pair) + size);
            }
        }
        error
    });
    errors.reduce(|| 0.0, f64::max)
}
