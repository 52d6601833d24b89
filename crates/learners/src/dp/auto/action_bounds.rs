//! Action elimination: a pair's row is not read while an upper bound on its Q is too low to win.
//!
//! Since Q was last worked out, it has risen by no more than γ times the greatest rise of any value.

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use super::improve::Greedy;
use crate::dp::guess::Guess;
use crate::dp::numbers::{chunk_length, higher};
use crate::dp::shortlist::Shortlist;

#[derive(Default)]
pub struct ActionBounds {
    /// By chunk of states, and then by pair: that Q, less the `rise` up to then.
    chunks: Vec<Vec<f64>>,
    /// V at the latest sweep.
    seen: Vec<f64>,
    rise: f64,
}

impl ActionBounds {
    /// Whether rows are so long that a bound on Q is cheaper to read than the row.
    pub fn pay(mdp: &Mdp) -> bool {
        mdp.outcome_count() >= 5 * mdp.shape().pairs()
    }

    /// Like [`Greedy::together`], but a state with no choice to make is left as it is.
    ///
    /// The present action's Q is taken to be `old` + `gain`, which is 0 but for the average reward.
    pub fn improve(&mut self, greedy: Greedy, gain: f64, old: &[f64], guess: &mut Guess) -> usize {
        let (mdp, length) = (greedy.mdp, chunk_length(greedy.mdp));
        self.follow(mdp, old);
        self.chunks.resize(mdp.states().div_ceil(length), Vec::new());
        let sweep = BoundedSweep { greedy, gain, old, rise: self.rise };
        let (values, actions) = (&mut guess.values, &mut guess.actions);
        (values.par_chunks_mut(length), actions.par_chunks_mut(length), &mut self.chunks)
            .into_par_iter()
            .enumerate()
            .map(|(chunk, (values, actions, bounds))| {
                sweep.improve(chunk * length, values, actions, bounds)
            })
            .sum()
    }

    fn follow(&mut self, mdp: &Mdp, values: &[f64]) {
        self.seen.resize(values.len(), 0.0);
        let rises = values.iter().zip(&self.seen).map(|(new, seen)| new - seen);
        let end = if mdp.is_episodic() { 0.0 } else { f64::NEG_INFINITY };
        self.rise += mdp.gamma() * rises.fold(end, higher);
        self.seen.copy_from_slice(values);
    }
}

#[derive(Clone, Copy)]
struct BoundedSweep<'a> {
    greedy: Greedy<'a>,
    gain: f64,
    old: &'a [f64],
    rise: f64,
}

impl BoundedSweep<'_> {
    /// Improves the chunk of states that begins at `first`. Returns how many switched.
    fn improve(
        self,
        first: usize,
        values: &mut [f64],
        actions: &mut [u32],
        bounds: &mut Vec<f64>,
    ) -> usize {
        let Self { greedy, gain, old, rise } = self;
        let (mdp, states) = (greedy.mdp, first..first + values.len());
        let pairs = mdp.shape().pairs_of_all(states.clone());
        if bounds.is_empty() {
            // At V = 0, Q is the reward.
            bounds.extend_from_slice(&mdp.mean_rewards()[pairs.clone()]);
        }
        let (mut list, mut backups, mut switched) = (Shortlist::default(), Vec::new(), 0);
        for batch in Shortlist::batches(states) {
            list.fill(mdp, batch, 2, |state, action, pair| {
                let (bound, to_beat) =
                    (bounds[pair - pairs.start] + rise, old[state] + gain + greedy.margin);
                (action == actions[state - first])
                    | ((greedy.at_most(mdp.mean_reward(pair)) > to_beat) & (bound > to_beat))
            });
            backups.extend(list.iter().map(|entry| bellman::backup(mdp, entry.pair(), old)));
            let mut backups = backups.drain(..);
            for rivals in list.chunk_by(|a, b| a.state == b.state) {
                let at = rivals[0].state as usize - first;
                let (mut own, mut best) = (0.0, (f64::NEG_INFINITY, 0));
                for (entry, q) in rivals.iter().zip(backups.by_ref()) {
                    bounds[entry.pair() - pairs.start] = q - rise;
                    own = if entry.action == actions[at] { q } else { own };
                    best = if q > best.0 { (q, entry.action) } else { best };
                }
                let gains = best.0 > greedy.to_beat(own);
                (values[at], actions[at]) = if gains { best } else { (own, actions[at]) };
                switched += usize::from(gains);
            }
        }
        switched
    }
}
