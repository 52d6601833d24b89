//! The default search for a discounted or a total reward.
//!
//! | The model | Strategy |
//! |---|---|
//! | has no cycles | [one backup for each state](by_backward_induction), successors first |
//! | has a far-off goal | [Gauss-Seidel sweeps](GaussSeidel) outwards from the goal |
//! | anything else | [policy iteration](PolicyIteration), as rough as its progress allows |
//!
//! The last two make up for each other: sweeps carry news of a reward a long way at once, and exact
//! evaluation is not slowed by long episodes. So when one stalls, the other takes over.

use mdp_core::{Mdp, bellman};

use super::iteration::{
    Greedy, PolicyIteration, ROUGHEST, ValueEvaluator, has_many_actions, myopic,
};
use super::outwards::{BestFirst, GaussSeidel, is_well_connected};
use crate::dp::linear::{Equation, FEW_STATES};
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
    if let Some(guess) = by_backward_induction(mdp, progress) {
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

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    OnPath,
    Solved,
}

/// Backward induction, for models in which no state can be returned to once it is left.
/// Solves each state after its successors, by a depth-first search. Gives up at the first cycle.
pub fn by_backward_induction(mdp: &Mdp, progress: &Progress) -> Option<Guess> {
    let mut guess = Guess::zero(mdp);
    let mut marks = vec![Visit::Unseen; mdp.states()];
    // Each state on the path, with the pair and the outcome that are to be looked at next.
    let mut path = Vec::new();
    // Later states tend to have higher numbers, and then the path stays short.
    for root in (0..mdp.states()).rev() {
        if marks[root] == Visit::Unseen {
            path.push((root, mdp.shape().pairs_of(root), 0));
        }
        'path: while let Some((state, pairs, outcome)) = path.last_mut() {
            let state = *state;
            marks[state] = Visit::OnPath;
            while pairs.start < pairs.end {
                let rest = &mdp.continuing(pairs.start).0[*outcome..];
                let waits =
                    |&next: &u32| marks[next as usize] != Visit::Solved && next as usize != state;
                let Some(offset) = rest.iter().position(waits) else {
                    (pairs.start, *outcome) = (pairs.start + 1, 0);
                    continue;
                };
                let next = rest[offset] as usize;
                if marks[next] == Visit::OnPath {
                    return None;
                }
                *outcome += offset + 1;
                path.push((next, mdp.shape().pairs_of(next), 0));
                continue 'path;
            }
            settle(mdp, state, &mut guess);
            marks[state] = Visit::Solved;
            path.pop();
        }
    }
    progress.record(mdp.states(), 0.0);
    Some(guess)
}

/// Takes the action that is best if it is repeated until `state` is left.
fn settle(mdp: &Mdp, state: usize, guess: &mut Guess) {
    let mut best = if mdp.is_terminal(state) { 0.0 } else { f64::NEG_INFINITY };
    for (action, pair) in mdp.shape().pairs_of(state).enumerate() {
        // The state's own value is still 0, so the backup leaves the self-loop out.
        let mut value = bellman::backup(mdp, pair, &guess.values);
        if mdp.continuing(pair).0.contains(&(state as u32)) {
            value /= Equation::of(mdp, pair).leaving(state);
        }
        if value > best {
            (best, guess.actions[state]) = (value, action as u32);
        }
    }
    guess.values[state] = best;
}
