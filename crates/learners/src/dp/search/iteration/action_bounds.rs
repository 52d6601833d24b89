//! Action elimination: a pair's row is not read while an upper bound on its Q is too low to win.
//!
//! Since Q was last worked out, it has risen by no more than γ times the greatest rise of any value.

use std::ops::Range;

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use super::improve::Greedy;
use crate::dp::proof::{Guess, chunk_length, highest_successor, state_chunks};
use crate::prefetch::{ROWS_AHEAD, prefetch_row};

#[derive(Default)]
pub struct ActionBounds {
    /// By chunk of states, and then by pair: that Q, less the `rise` up to then.
    chunks: Vec<Vec<f64>>,
    /// V at the latest sweep.
    seen: Vec<f64>,
    rise: f64,
}

impl ActionBounds {
    /// Like [`Greedy::together`], but a state with no choice to make is left as it is.
    ///
    /// The present action's Q is taken to be `old` plus the gain.
    pub fn improve(&mut self, greedy: Greedy, old: &[f64], guess: &mut Guess) -> usize {
        let (mdp, length) = (greedy.mdp, chunk_length(greedy.mdp));
        if self.seen.is_empty() {
            // At V = 0, Q is the reward.
            let rewards = |states| mdp.mean_rewards()[mdp.shape().pairs_of_all(states)].to_vec();
            (self.chunks, self.seen) =
                (state_chunks(mdp).map(rewards).collect(), vec![0.0; old.len()]);
        }
        let rises: Vec<f64> = old.iter().zip(&self.seen).map(|(new, seen)| new - seen).collect();
        self.rise += mdp.gamma() * highest_successor(mdp, &rises);
        self.seen.copy_from_slice(old);

        let (rise, charge) = (self.rise, greedy.gain + greedy.margin);
        let own = (guess.values.par_chunks_mut(length), guess.actions.par_chunks_mut(length));
        let chunks = (state_chunks(mdp), own, &mut self.chunks).into_par_iter();
        let switches = chunks.map(|(states, (values, actions), bounds)| {
            let (first, first_pair) = (states.start, mdp.shape().pairs_of(states.start).start);
            // Deciding pair by pair would put an unpredictable branch before each wait for memory. So the
            // states are screened first, and the rows that remain are then read together.
            let mut list = shortlist(mdp, states, |state, action, pair| {
                let bound = (bounds[pair - first_pair] + rise).min(greedy.at_most(pair));
                (action == actions[state - first]) | (bound > old[state] + charge)
            });
            for index in 0..list.len() {
                list.get(index + ROWS_AHEAD)
                    .inspect(|later| prefetch_row(mdp, later.pair as usize));
                let Listed { pair, q, .. } = &mut list[index];
                *q = bellman::backup(mdp, *pair as usize, old);
                bounds[*pair as usize - first_pair] = *q - rise;
            }
            let mut switched = 0;
            for rivals in list.chunk_by(|a, b| a.state == b.state) {
                let (at, mut own, mut best) =
                    (rivals[0].state as usize - first, rivals[0], rivals[0]);
                for &rival in rivals {
                    own = if rival.action == actions[at] { rival } else { own };
                    best = if rival.q > best.q { rival } else { best };
                }
                let chosen = if best.q > greedy.to_beat(own.q) { best } else { own };
                (values[at], actions[at]) = (chosen.q - greedy.gain, chosen.action);
                switched += usize::from(chosen.action != own.action);
            }
            switched
        });
        switches.sum()
    }
}

#[derive(Clone, Copy, Default)]
struct Listed {
    state: u32,
    action: u32,
    pair: u32,
    q: f64,
}

/// The pairs of `states` for which `keep(state, action, pair)` holds, found without branches.
/// A state that keeps only one has no choice to make, and is left out.
fn shortlist(
    mdp: &Mdp,
    states: Range<usize>,
    keep: impl Fn(usize, u32, usize) -> bool,
) -> Vec<Listed> {
    let mut list = vec![Listed::default(); mdp.shape().pairs_of_all(states.clone()).len()];
    let mut length = 0;
    for state in states {
        let before = length;
        for (pair, action) in mdp.shape().pairs_of(state).zip(0..) {
            list[length] = Listed { state: state as u32, action, pair: pair as u32, q: 0.0 };
            length += usize::from(keep(state, action, pair));
        }
        length = std::hint::select_unpredictable(length - before < 2, before, length);
    }
    list.truncate(length);
    list
}
