//! The default search, which is built for speed and trusted with nothing.
//!
//! | The model | Strategy |
//! |---|---|
//! | leaves nothing to chance | [shortest paths](paths) |
//! | has no cycles | [one backup for each state](acyclic), successors first |
//! | has a far-off goal | [Gauss-Seidel sweeps](gauss_seidel) outwards from the goal |
//! | anything else | [policy iteration](policy_iteration), as rough as its progress allows |
//!
//! The last two make up for each other: sweeps carry news of a reward a long way at once, and exact
//! evaluation is not slowed by long episodes. So when one stalls, the other takes over.

mod action_bounds;
mod acyclic;
mod block;
mod gauss_seidel;
mod improve;
mod jacobi;
mod order;
mod pace;
mod paths;
mod policy_iteration;

use mdp_core::Mdp;

use super::Progress;
use super::guess::Guess;
use super::numbers::{higher, largest};
pub(super) use action_bounds::ActionBounds;
use gauss_seidel::GaussSeidel;
pub(super) use improve::{Greedy, Scope, myopic};
use order::{BestFirst, is_well_connected};
pub(super) use policy_iteration::MANY_ACTIONS;
use policy_iteration::{FEW_STATES, PolicyIteration};

/// The slow rounds of policy iteration before sweeps take over: where there is a goal to sweep from,
/// where there is none, and the first time that sweeps have stalled.
const PATIENCE_WITH_GOAL: usize = 2;
const PATIENCE: usize = 24;
const PATIENCE_AFTER_SWEEPS: usize = 4;
/// The episode length that a search assumes at γ = 1. The proof finds out the real one.
const ASSUMED_STEPS: f64 = 1e6;

/// The Bellman residual at which the error is likely to be within `tolerance`.
pub(super) fn residual_for(mdp: &Mdp, tolerance: f64) -> f64 {
    0.5 * tolerance * if mdp.gamma() < 1.0 { 1.0 - mdp.gamma() } else { 1.0 / ASSUMED_STEPS }
}

/// Solves a model in which every step costs and the goal is in reach from everywhere, unless
/// [`search`] would do it better. At γ = 1, such a model needs no reduction.
pub(super) fn shortest_paths(mdp: &Mdp, residual: f64, progress: &Progress) -> Option<Guess> {
    let is_deterministic = mdp.max_outcomes() == 1;
    let suits = is_deterministic || (mdp.gamma() == 1.0 && has_goal(mdp));
    if !(suits && mdp.is_episodic() && paths::every_step_costs(mdp)) {
        return None;
    }
    let guess = if is_deterministic {
        progress.record(mdp.states(), 0.0);
        paths::with_actions(mdp, BestFirst::of(mdp).worth)?
    } else if let Some(guess) = acyclic::solve(mdp, progress) {
        guess
    } else if is_well_connected(mdp) {
        return None;
    } else {
        let best_first = Some(BestFirst::by_components(mdp)).filter(BestFirst::reaches_all)?;
        let start = best_first.low_values(mdp);
        alternate(mdp, best_first, start, residual, progress)
    };
    largest(&guess.values).is_finite().then_some(guess)
}

/// Looks for values whose Bellman residual is within `residual`, or is rounding alone.
pub(super) fn search(mdp: &Mdp, residual: f64, progress: &Progress) -> Guess {
    if let Some(guess) = acyclic::solve(mdp, progress) {
        return guess;
    }
    let (has_goal, mut values) = (has_goal(mdp), Vec::new());
    if !has_goal || is_well_connected(mdp) {
        let mut guess = improve::myopic(mdp);
        let mut iteration = PolicyIteration::new(mdp, residual, progress);
        let patience = if has_goal { PATIENCE_WITH_GOAL } else { PATIENCE };
        if (!has_goal || iteration.mixes_fast(&mut guess)) && iteration.run(&mut guess, patience) {
            return guess;
        }
        values = guess.values;
    }
    let best_first = BestFirst::by_components(mdp);
    let start = if has_goal { best_first.low_values(mdp) } else { values };
    alternate(mdp, best_first, start, residual, progress)
}

/// Whether there is a goal that may be worth sweeping from. Sweeps copy every row, which takes
/// longer than policy iteration needs for few states or many actions.
fn has_goal(mdp: &Mdp) -> bool {
    let (states, pairs) = (mdp.states(), mdp.shape().pairs());
    mdp.is_episodic() && states > FEW_STATES && pairs < MANY_ACTIONS * states
}

/// Sweeps from the values `start`, and takes turns with policy iteration if that stalls.
fn alternate(
    mdp: &Mdp,
    best_first: BestFirst,
    start: Vec<f64>,
    residual: f64,
    progress: &Progress,
) -> Guess {
    let mut guess = Guess { values: start, actions: vec![0; mdp.states()] };
    let BestFirst { order, worth: mut path_values, .. } = best_first;
    path_values.iter_mut().filter(|worth| !worth.is_finite()).for_each(|worth| *worth = 0.0);
    let mut sweeps = GaussSeidel::new(mdp, order);
    let mut iteration = PolicyIteration::new(mdp, residual, progress);
    let mut patience = PATIENCE_AFTER_SWEEPS;
    loop {
        let aim = residual * leeway(mdp, &guess.values);
        if !sweeps.run(&mut guess, aim, progress) {
            if iteration.take_over(&mut guess, sweeps.change(), &path_values, patience) {
                break;
            }
            patience = patience.saturating_mul(4);
        } else if aim <= 2.0 * residual * leeway(mdp, &guess.values) || progress.is_cancelled() {
            break;
        }
    }
    guess
}

/// By what factor [`ASSUMED_STEPS`] is too high. If every step costs, the `values` bound its number.
fn leeway(mdp: &Mdp, values: &[f64]) -> f64 {
    if mdp.gamma() < 1.0 {
        return 1.0;
    }
    let (mut min_cost, mut prize) = (f64::INFINITY, 0.0);
    for (pair, &reward) in mdp.mean_rewards().iter().enumerate() {
        if reward >= 0.0 && mdp.can_terminate(pair) {
            prize = higher(prize, reward);
        } else if -reward < min_cost {
            min_cost = -reward;
        }
    }
    let steps = 8.0 * (largest(values) + prize) / min_cost;
    if steps > 0.0 { (ASSUMED_STEPS / steps.max(1.0)).max(1.0) } else { 1.0 }
}

/// Like [`search`], from a policy that is nearly the best.
pub(super) fn polish(mdp: &Mdp, guess: &mut Guess, residual: f64, progress: &Progress) {
    PolicyIteration::new(mdp, residual, progress).run(guess, usize::MAX);
}
