//! Backward induction, for models in which no state can be returned to once it is left.

use mdp_core::{Mdp, bellman};

use crate::dp::linear::Equation;
use crate::dp::options::Progress;
use crate::dp::proof::Guess;

/// Solves each state after its successors, if every move leads to a higher number, or every move to a lower.
pub fn solve(mdp: &Mdp, progress: &Progress) -> Option<Guess> {
    let guess =
        in_order(mdp, (0..mdp.states()).rev()).or_else(|| in_order(mdp, 0..mdp.states()))?;
    progress.record(mdp.states(), 0.0);
    Some(guess)
}

/// Gives up at the first move to a state that is still to come.
fn in_order(mdp: &Mdp, states: impl Iterator<Item = usize>) -> Option<Guess> {
    let (mut guess, mut is_solved) = (Guess::zero(mdp), vec![false; mdp.states()]);
    for state in states {
        let mut best = if mdp.is_terminal(state) { 0.0 } else { f64::NEG_INFINITY };
        is_solved[state] = true;
        for (pair, action) in mdp.shape().pairs_of(state).zip(0..) {
            let next = mdp.continuing(pair).0;
            next.iter().all(|&next| is_solved[next as usize]).then_some(())?;
            // The action is repeated until the state is left. The state's own value is still 0, so the
            // backup leaves the self-loop out.
            let mut value = bellman::backup(mdp, pair, &guess.values);
            if next.contains(&(state as u32)) {
                value /= Equation::of(mdp, pair).leaving(state);
            }
            if value > best {
                (best, guess.actions[state]) = (value, action);
            }
        }
        guess.values[state] = best;
    }
    Some(guess)
}
