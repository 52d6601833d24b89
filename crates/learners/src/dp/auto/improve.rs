//! Greedy sweeps that skip the actions which cannot be best.

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::guess::Guess;
use crate::dp::numbers::{NOISE, chunk_length, largest_gap};

/// The best action and value if there were only one step.
pub fn myopic(mdp: &Mdp) -> Guess {
    let mut guess = Guess::zero(mdp);
    let states = guess.values.par_iter_mut().zip(&mut guess.actions).enumerate();
    states.with_min_len(chunk_length(mdp)).for_each(|(state, (value, action))| {
        let rewards = mdp.shape().pairs_of(state).map(|pair| mdp.mean_reward(pair)).zip(0..);
        (*value, *action) =
            rewards.reduce(|a, b| if b.0 > a.0 { b } else { a }).unwrap_or((0.0, 0));
    });
    guess
}

/// The order in which a sweep takes the states.
#[derive(Clone, Copy, PartialEq)]
pub enum Sweep {
    /// All at once from the old values, on every thread.
    Together,
    /// In place, from the first state.
    Forwards,
    /// In place, from the last state.
    Backwards,
}

/// π ← greedy(V) and V ← T\* V. Returns the largest change, and how many states switched action.
///
/// A state switches only for a gain of more than `margin`.
pub fn improve(mdp: &Mdp, guess: &mut Guess, sweep: Sweep, margin: f64) -> (f64, usize) {
    let old = guess.values.clone();
    let mut top = old.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let Guess { values, actions } = guess;
    let switched = if sweep == Sweep::Together {
        let states = values.par_iter_mut().zip(actions).enumerate().with_min_len(chunk_length(mdp));
        let update = |(state, (value, action)): (usize, (&mut f64, &mut u32))| {
            let before = *action;
            *value = choose(mdp, state, action, &old, top, margin);
            usize::from(*action != before)
        };
        states.map(update).sum()
    } else {
        let update = |step| {
            let state = if sweep == Sweep::Forwards { step } else { mdp.states() - 1 - step };
            let before = actions[state];
            values[state] = choose(mdp, state, &mut actions[state], values, top, margin);
            top = top.max(values[state]);
            usize::from(actions[state] != before)
        };
        (0..mdp.states()).map(update).sum()
    };
    (largest_gap(values, &old), switched)
}

/// Improves one state's `action`, and returns its backup. No value is above `top`.
#[inline]
fn choose(mdp: &Mdp, state: usize, action: &mut u32, values: &[f64], top: f64, margin: f64) -> f64 {
    let pairs = mdp.shape().pairs_of(state);
    if pairs.is_empty() {
        return 0.0;
    }
    let (first, current) = (pairs.start, pairs.start + *action as usize);
    let mut best = bellman::backup(mdp, current, values);
    let mut to_beat = best + margin + NOISE * best.abs();
    for pair in pairs {
        let hope = bellman::target(mdp.mean_reward(pair), mdp.gamma(), top);
        if pair != current && (hope > to_beat || (top < 0.0 && mdp.can_terminate(pair))) {
            let value = bellman::backup(mdp, pair, values);
            if value > to_beat {
                (best, to_beat, *action) = (value, value, (pair - first) as u32);
            }
        }
    }
    best
}
