//! Backward induction, for models in which no state can be returned to once it is left.

use mdp_core::{Mdp, bellman};

use crate::dp::linear::Equation;
use crate::dp::options::Progress;
use crate::dp::proof::Guess;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    Unseen,
    OnPath,
    Solved,
}

/// Solves each state after its successors, by a depth-first search. Gives up at the first cycle.
pub fn solve(mdp: &Mdp, progress: &Progress) -> Option<Guess> {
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
