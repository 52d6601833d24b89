//! The default search, which is built for speed and trusted with nothing.
//!
//! | The model | Strategy |
//! |---|---|
//! | leaves nothing to chance | [shortest paths](paths) |
//! | has no cycles | [one backup for each state](acyclic), successors first |
//! | has a far-off goal | [sweeps outwards from the goal](ordered), over a packed copy |
//! | anything else | [policy iteration](rounds), with evaluation by sweeps while those converge fast |
//!
//! The last two make up for each other: sweeps carry news of a reward a long way at once, and exact
//! evaluation is not slowed by long episodes. So when one stalls, the other takes over.

mod acyclic;
mod improve;
mod mixing;
mod order;
mod ordered;
mod paths;
mod rounds;

use mdp_core::Mdp;

use super::Progress;
use super::guess::Guess;
use ordered::Ordered;
pub(super) use paths::solve as shortest_paths;
use rounds::Rounds;

/// The rounds of policy iteration that come first. Sweeps are no faster in a well-connected model,
/// so it gets three times as many.
const FIRST_ROUNDS: usize = 16;
/// The rounds of policy iteration between two turns of sweeping, at first.
const LATER_ROUNDS: usize = 3;
/// The episode length that a search assumes at γ = 1. The proof finds out the real one.
const ASSUMED_STEPS: f64 = 1e6;

/// The Bellman residual at which the error is likely to be within `tolerance`.
pub(super) fn residual_for(mdp: &Mdp, tolerance: f64) -> f64 {
    0.5 * tolerance * if mdp.gamma() < 1.0 { 1.0 - mdp.gamma() } else { 1.0 / ASSUMED_STEPS }
}

/// Looks for values whose Bellman residual is within `residual`, or is rounding alone.
pub(super) fn search(mdp: &Mdp, residual: f64, progress: &Progress) -> Guess {
    if let Some(guess) = acyclic::solve(mdp) {
        progress.record(mdp.states(), 0.0);
        return guess;
    }
    let mut guess = improve::myopic(mdp);
    let mut rounds = Rounds::new(mdp, residual, progress);
    let first_rounds = FIRST_ROUNDS * if rounds.well_connected { 3 } else { 1 };
    if !rounds.well_connected && mdp.is_episodic() {
        guess.values = vec![ordered::pessimistic_value(mdp, &guess.values); mdp.states()];
    } else if rounds.run(&mut guess, first_rounds) {
        return guess;
    }
    let ordered = Ordered::new(mdp);
    for turn in 0.. {
        if ordered.run(&mut guess, residual, progress)
            || rounds.run(&mut guess, LATER_ROUNDS + turn)
        {
            break;
        }
    }
    guess
}

/// Like [`search`], from a policy that is nearly the best.
pub(super) fn polish(mdp: &Mdp, guess: &mut Guess, residual: f64, progress: &Progress) {
    Rounds::new(mdp, residual, progress).run(guess, usize::MAX);
}
