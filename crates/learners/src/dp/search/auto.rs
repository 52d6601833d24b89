//! The default search for a discounted or a total reward.
//!
//! | The model | Strategy |
//! |---|---|
//! | has no cycles | [one backup for each state](acyclic), successors first |
//! | has a far-off goal | [Gauss-Seidel sweeps](GaussSeidel) outwards from the goal |
//! | anything else | [policy iteration](PolicyIteration), as rough as its progress allows |
//!
//! The last two make up for each other: sweeps carry news of a reward a long way at once, and exact
//! evaluation is not slowed by long episodes. So when one stalls, the other takes over.

use mdp_core::Mdp;

use super::acyclic;
use super::iteration::{
    Greedy, PolicyIteration, ROUGHEST, ValueEvaluator, has_many_actions, myopic,
};
use super::outwards::{BestFirst, GaussSeidel, is_well_connected};
use crate::dp::linear::FEW_STATES;
use crate::dp::options::Progress;
use crate::dp::proof::{Guess, largest, largest_finite};

/// The slow rounds of policy iteration before sweeps take over: where there is a goal to sweep from,
/// where there is none, and the first time that sweeps have stalled.
const PATIENCE_WITH_GOAL: usize = 2;
const PATIENCE: usize = 24;
const PATIENCE_AFTER_SWEEPS: usize = 4;
/// The episode length that a search assumes at γ = 1. The proof finds out the real one.
const ASSUMED_STEPS: f64 = 1e6;

/// The Bellman residual at which the error is likely to be within `tolerance`.
pub fn residual_for(mdp: &Mdp, tolerance: f64) -> f64 {
    0.8 * tolerance * if mdp.gamma() < 1.0 { 1.0 - mdp.gamma() } else { 1.0 / ASSUMED_STEPS }
}

/// Looks for values whose Bellman residual is within `residual`, or is rounding alone.
pub fn search(mdp: &Mdp, first: Option<&Guess>, residual: f64, progress: &Progress) -> Guess {
    if let Some(guess) = acyclic::solve(mdp, progress) {
        return guess;
    }
    // Sweeps copy every row, which takes longer than policy iteration needs for few states or many actions.
    let has_goal = mdp.is_episodic() && mdp.states() > FEW_STATES && !has_many_actions(mdp);
    let mut known = first.map(|first| first.values.clone()).filter(|values| largest(values) > 0.0);
    if !has_goal || is_well_connected(mdp) {
        let mut guess = first.cloned().unwrap_or_else(|| myopic(mdp));
        let mut iteration =
            PolicyIteration::new(mdp, ValueEvaluator::new(mdp, progress), residual, progress);
        let (change, patience) =
            (largest(&guess.values), if has_goal { PATIENCE_WITH_GOAL } else { PATIENCE });
        let mixes_fast =
            !has_goal || iteration.evaluator.sweep(&mut guess, (ROUGHEST * change).max(residual));
        if mixes_fast && iteration.run(&mut guess, change, patience) {
            return guess;
        }
        known = if has_goal { known } else { Some(guess.values) };
    }
    let best_first = BestFirst::of(mdp);
    let start = known.unwrap_or_else(|| best_first.low_values(mdp));
    // Sweeps take turns with policy iteration, for as long as both stall.
    let mut sweeps = GaussSeidel::new(mdp, best_first.order_for_sweeps());
    let mut guess = Guess { values: start, actions: vec![0; mdp.states()] };
    let mut iteration =
        PolicyIteration::new(mdp, ValueEvaluator::by_components(mdp, progress), residual, progress);
    let mut patience = PATIENCE_AFTER_SWEEPS;
    while let Err(change) = sweeps.run(&mut guess, residual, progress) {
        break_ties(mdp, &mut guess, &best_first.worth, change);
        if iteration.run(&mut guess, change, patience) {
            break;
        }
        patience = patience.saturating_mul(4);
    }
    guess
}

/// In states that the goal's value has not reached yet, all actions tie, and each round of policy
/// iteration would correct the choice in only one more state. So differences below `change` are decided by
/// the `worth` of the likeliest paths to an exit.
fn break_ties(mdp: &Mdp, guess: &mut Guess, worth: &[f64], change: f64) {
    let share = change / largest_finite(worth);
    if share.is_finite() {
        let tilt = |(value, worth): (&f64, &f64)| {
            if worth.is_finite() { value + share * worth } else { *value }
        };
        let tilted: Vec<f64> = guess.values.iter().zip(worth).map(tilt).collect();
        let values = guess.values.clone();
        Greedy::new(mdp, &tilted).together(&tilted, guess);
        guess.values = values;
    }
}

/// Like [`search`], from a policy that is nearly the best.
pub fn polish(mdp: &Mdp, guess: &mut Guess, residual: f64, progress: &Progress) {
    let change = largest(&guess.values);
    let evaluator = ValueEvaluator::new(mdp, progress);
    PolicyIteration::new(mdp, evaluator, residual, progress).run(guess, change, usize::MAX);
}
