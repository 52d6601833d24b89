//! The path of every discounted or total reward: reduce, search, certify.

use mdp_core::graph::NONE;
use mdp_core::{Mdp, Policy};

use super::auto::{self, residual_for};
use super::outwards::shortest_paths;
use super::precise::{PreciseIteration, find_evidence};
use super::refine::{prove, refine};
use super::textbook::Textbook;
use super::{Namer, SearchRequest};
use crate::dp::error::{Result, SolveError};
use crate::dp::linear::DenseChain;
use crate::dp::options::{DEFAULT_TOLERANCE, Progress, SolveMethod};
use crate::dp::proof::{
    Certified, Guess, InexactMdp, Reduction, Weights, error_per_weight, largest,
};

/// V\* and a best policy, with a finite bound.
pub struct Optimum {
    pub answer: Certified,
    /// A state on a loop that was taken to break even.
    pub taken_as_even: Option<usize>,
}

/// Maximises the discounted reward of `model`, or at γ = 1 its total reward.
pub fn optimize(model: &InexactMdp, request: SearchRequest) -> Result<Optimum> {
    match reduce_and_solve(model, request) {
        _ if request.progress.is_cancelled() => Err(SolveError::Cancelled),
        Ok(optimum) if !optimum.answer.bound().is_finite() => Err(SolveError::Unproven),
        outcome => outcome,
    }
}

/// The finite part of an undiscounted model, unless it can be solved as it stands.
pub fn reduce<'a>(
    model: &'a InexactMdp,
    name: Namer,
    progress: &Progress,
) -> Result<Option<Reduction<'a>>> {
    let (mut iteration, stops) = (None, || vec![NONE; model.mdp.states()]);
    Reduction::of(model, name, |loops| {
        let iteration = iteration.get_or_insert_with(|| PreciseIteration::new(model, stops()));
        find_evidence(iteration, loops, progress)
    })
}

fn reduce_and_solve(model: &InexactMdp, request: SearchRequest) -> Result<Optimum> {
    let SearchRequest { progress, name, tolerance, .. } = request;
    let as_it_stands = |answer| Optimum { answer, taken_as_even: None };
    if request.method == SolveMethod::Auto
        && let Some(guess) = shortest_paths(&model.mdp, progress)
    {
        return Ok(as_it_stands(refine(model, guess, tolerance, progress)));
    }
    let Some(reduction) = reduce(model, name, progress)? else {
        return search_and_prove(model, request, tolerance).map(as_it_stands);
    };
    let first = request.first.map(|first| reduction.lower(first));
    let part = SearchRequest { first: first.as_ref(), ..request };
    let aim = if reduction.has_oscillating_loops() { 0.2 * tolerance } else { tolerance };
    let mut answer = reduction.lift(&search_and_prove(reduction.problem(), part, aim)?, name)?;
    if reduction.has_oscillating_loops() {
        // Merging such a loop has made its steps free. This counts what they really cost.
        let Guess { values, actions } = answer.guess();
        let chain = model
            .restricted(|state, action| values[state].is_finite() && actions[state] == action)?;
        answer =
            answer.covering(&optimize(&chain, SearchRequest::within(aim, progress, name))?.answer);
    }
    Ok(Optimum { answer, taken_as_even: reduction.taken_as_even() })
}

/// Solves a model that is discounted, or in which every policy that never finishes is worth −∞.
fn search_and_prove(model: &InexactMdp, request: SearchRequest, aim: f64) -> Result<Certified> {
    let (mdp, SearchRequest { method, first, progress, .. }) = (&*model.mdp, request);
    let residual = residual_for(mdp, aim);
    let (guess, outcome) = match method {
        SolveMethod::Auto => (auto::search(mdp, first, residual, progress), Ok(())),
        _ => Textbook::new(mdp, method, progress).search(first, residual),
    };
    if let Err(iterations) = outcome {
        let answer = prove(model, guess, aim, progress);
        let usual = DEFAULT_TOLERANCE * largest(&answer.guess().values);
        let allowed = request.tolerance.max(if request.is_strict { 0.0 } else { usual });
        let unsettled = SolveError::Unsettled { method, iterations, reached: answer.bound() };
        if answer.bound() <= allowed { Ok(answer) } else { Err(unsettled) }
    } else if progress.is_cancelled() {
        Err(SolveError::Cancelled)
    } else if largest(&guess.values).is_finite() {
        Ok(refine(model, guess, aim, progress))
    } else {
        Err(SolveError::Overflow)
    }
}

/// Solves for V^π in every state, from a first guess at the `values`, and aims at an error of `tolerance`.
/// Returns a proven bound on the error, which is infinite if a matrix cannot give the answer.
pub fn evaluate_by_matrix(
    mdp: &Mdp,
    policy: &Policy,
    values: &mut [f64],
    tolerance: f64,
    progress: &Progress,
) -> f64 {
    let steps =
        DenseChain::of(mdp, policy).solve(values, 0.5 * residual_for(mdp, tolerance), progress);
    progress.record(mdp.states(), 0.0);
    let weights = steps.as_deref().map_or(Weights::Ones, Weights::Given);
    let states: Vec<u32> = (0..mdp.states() as u32).collect();
    (error_per_weight(mdp, policy, &states, values, weights) * weights.heaviest())
        .min(f64::INFINITY)
}
