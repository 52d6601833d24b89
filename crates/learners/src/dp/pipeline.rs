//! The path of every discounted or total reward: reduce, search, certify.

use mdp_core::{Mdp, Policy};

use super::auto::{self, residual_for};
use super::error::SolveError;
use super::guess::Guess;
use super::inexact::InexactMdp;
use super::numbers::{largest, largest_of};
use super::options::{Options, Progress, SolveMethod};
use super::proof::{Certified, prove, refine};
use super::textbook;
use super::tolerance::{DEFAULT_TOLERANCE, aim};
use super::total::Reduction;

/// From this many outcomes, a solve is worth moving to the thread pool.
const MANY_OUTCOMES: usize = 100_000;

/// Gives the label of a state, for an error.
pub type Namer<'a> = &'a (dyn Fn(usize) -> String + Sync);

/// What is asked of a search.
#[derive(Clone, Copy)]
pub struct SearchRequest<'a> {
    pub method: SolveMethod,
    /// Where policy iteration starts.
    pub first_actions: Option<&'a [u32]>,
    /// The error bound to aim for.
    pub tolerance: f64,
    /// Whether the user chose `tolerance`.
    pub is_strict: bool,
    pub progress: &'a Progress,
    pub name: Namer<'a>,
}

impl<'a> SearchRequest<'a> {
    /// For the default method, as closely as `tolerance` if that can be proven.
    pub fn within(tolerance: f64, progress: &'a Progress, name: Namer<'a>) -> Self {
        Self {
            method: SolveMethod::Auto,
            first_actions: None,
            tolerance,
            is_strict: false,
            progress,
            name,
        }
    }
}

/// V\* and a best policy, with a finite bound.
pub struct Optimum {
    pub answer: Certified,
    /// A state on a loop that was taken to break even.
    pub taken_as_even: Option<usize>,
}

/// Runs `work` on the thread pool if `mdp` is large. There the threads stay awake between sweeps.
pub fn pooled<T: Send>(mdp: &Mdp, work: impl FnOnce() -> T + Send) -> T {
    if mdp.outcome_count() >= MANY_OUTCOMES { rayon::scope(|_| work()) } else { work() }
}

/// Maximises the discounted reward of `model`, or at γ = 1 its total reward.
pub fn optimize(model: &InexactMdp, request: SearchRequest) -> Result<Optimum, SolveError> {
    let optimum = pooled(&model.mdp, || reduce_and_solve(model, request));
    match optimum {
        _ if request.progress.is_cancelled() => Err(SolveError::Cancelled),
        Ok(optimum) if !optimum.answer.bound.is_finite() => Err(SolveError::Unproven),
        outcome => outcome,
    }
}

/// V^π, proven to six digits or more, in `kept` states that `policy` never leaves.
pub fn evaluate_within(
    mdp: &Mdp,
    policy: &Policy,
    kept: impl Fn(usize) -> bool,
) -> Result<Vec<f64>, SolveError> {
    let chain = InexactMdp::following_in(mdp, policy, kept)?;
    let (tolerance, progress) = (aim(&chain.mdp, &Options::default()), Progress::default());
    let name = |state| mdp.state_label(state).into();
    let Certified { guess, bound } =
        optimize(&chain, SearchRequest::within(tolerance, &progress, &name))?.answer;
    if bound > tolerance.max(1e-6 * largest_finite(&guess.values)) {
        return Err(SolveError::Unproven);
    }
    Ok(guess.values)
}

pub fn largest_finite(values: &[f64]) -> f64 {
    largest_of(values.iter().copied().filter(|value| value.is_finite()))
}

fn reduce_and_solve(model: &InexactMdp, request: SearchRequest) -> Result<Optimum, SolveError> {
    let (mdp, SearchRequest { progress, name, tolerance, .. }) = (&*model.mdp, request);
    if request.method == SolveMethod::Auto
        && let Some(guess) = auto::shortest_paths(mdp, residual_for(mdp, tolerance), progress)
    {
        let answer = refine(model, guess, tolerance, progress);
        return Ok(Optimum { answer, taken_as_even: None });
    }
    let Some(reduction) = Reduction::watched(model, name, progress)? else {
        let answer = search_and_prove(model, request, tolerance)?;
        return Ok(Optimum { answer, taken_as_even: None });
    };
    let first_actions = request.first_actions.map(|actions| reduction.lower(actions));
    let part = SearchRequest { first_actions: first_actions.as_deref(), ..request };
    let aim = if reduction.has_oscillating_loops() { 0.2 * tolerance } else { tolerance };
    let mut answer = reduction.lift(&search_and_prove(reduction.problem(), part, aim)?, name)?;
    if reduction.has_oscillating_loops() {
        answer.bound = answer.bound.max(shortfall(
            model,
            &answer.guess,
            SearchRequest::within(aim, progress, name),
        )?);
    }
    Ok(Optimum { answer, taken_as_even: reduction.taken_as_even() })
}

/// A bound on how far the finite values of `guess` are from those of its own policy.
///
/// Merging an oscillating loop makes its steps free. This counts what they really cost.
fn shortfall(model: &InexactMdp, guess: &Guess, request: SearchRequest) -> Result<f64, SolveError> {
    let is_taken =
        |state: usize, action| guess.values[state].is_finite() && guess.actions[state] == action;
    let earned = optimize(&model.restricted(is_taken)?, request)?.answer;
    let finite =
        guess.values.iter().zip(&earned.guess.values).filter(|(value, _)| value.is_finite());
    Ok((largest_of(finite.map(|(claimed, earned)| claimed - earned)).next_up() + earned.bound)
        .next_up())
}

/// Solves a model that is discounted, or in which every policy that never finishes is worth −∞.
fn search_and_prove(
    model: &InexactMdp,
    request: SearchRequest,
    aim: f64,
) -> Result<Certified, SolveError> {
    let (mdp, SearchRequest { method, progress, .. }) = (&*model.mdp, request);
    let residual = residual_for(mdp, aim);
    let guess = if method == SolveMethod::Auto {
        auto::search(mdp, residual, progress)
    } else {
        let mut guess = request
            .first_actions
            .map_or_else(|| Guess::zero(mdp), |first| Guess::from_actions(first.to_vec()));
        if let Err(iterations) = textbook::search(mdp, method, &mut guess, residual, progress) {
            let answer = prove(model, guess, aim, progress);
            let usual = if request.is_strict {
                0.0
            } else {
                DEFAULT_TOLERANCE * largest(&answer.guess.values)
            };
            let unsettled = SolveError::Unsettled { method, iterations, reached: answer.bound };
            return if answer.bound <= request.tolerance.max(usual) {
                Ok(answer)
            } else {
                Err(unsettled)
            };
        }
        guess
    };
    if progress.is_cancelled() {
        Err(SolveError::Cancelled)
    } else if largest(&guess.values).is_finite() {
        Ok(refine(model, guess, aim, progress))
    } else {
        Err(SolveError::Overflow)
    }
}
