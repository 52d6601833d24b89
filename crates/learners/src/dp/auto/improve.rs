//! Greedy sweeps that skip the actions which cannot be best.

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::guess::Guess;
use crate::dp::numbers::{NOISE, chunk_length, largest_gap};
use crate::dp::shortlist::Shortlist;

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

/// π ← greedy(V), where V is nearly V^π, and V ← T\* V in the states that have a choice to make.
/// Returns the largest change, and how many states switched action.
///
/// A state switches only for a gain of more than `margin`.
pub fn improve(
    mdp: &Mdp,
    guess: &mut Guess,
    ceilings: &mut Ceilings,
    sweep: Sweep,
    margin: f64,
) -> (f64, usize) {
    let old = guess.values.clone();
    ceilings.follow(mdp, &old);
    let Ceilings { chunks, rise, top, .. } = ceilings;
    let round = Round { mdp, old: &old, rise: *rise, top: *top, margin };
    let switched = match sweep {
        Sweep::Together => {
            let length = chunk_length(mdp);
            chunks.resize(mdp.states().div_ceil(length), Vec::new());
            (guess.values.par_chunks_mut(length), guess.actions.par_chunks_mut(length), chunks)
                .into_par_iter()
                .enumerate()
                .map(|(chunk, (values, actions, own))| {
                    round.together(chunk * length, values, actions, own)
                })
                .sum()
        }
        Sweep::Forwards => round.in_place(guess, 0..mdp.states()),
        Sweep::Backwards => round.in_place(guess, (0..mdp.states()).rev()),
    };
    (largest_gap(&guess.values, &old), switched)
}

/// A bound on each Q, from when it was last worked out: since then, it has risen by no more than
/// γ times the greatest rise of any value.
pub struct Ceilings {
    /// By chunk of states, and then by pair: that Q, less the `rise` up to then.
    chunks: Vec<Vec<f64>>,
    /// V at the latest sweep, and its highest value.
    seen: Vec<f64>,
    top: f64,
    rise: f64,
    /// 0 if episodes can end, since the end is one more state with that value, and otherwise −∞.
    end: f64,
}

impl Ceilings {
    pub fn new(mdp: &Mdp) -> Self {
        let end = if mdp.is_episodic() { 0.0 } else { f64::NEG_INFINITY };
        Self { chunks: Vec::new(), seen: Vec::new(), top: 0.0, rise: 0.0, end }
    }

    fn follow(&mut self, mdp: &Mdp, values: &[f64]) {
        self.seen.resize(values.len(), 0.0);
        let rises = values.iter().zip(&self.seen).map(|(new, seen)| new - seen);
        self.rise += mdp.gamma() * rises.fold(self.end, f64::max);
        self.top = values.iter().copied().fold(self.end, f64::max);
        self.seen.copy_from_slice(values);
    }
}

#[derive(Clone, Copy)]
struct Round<'a> {
    mdp: &'a Mdp,
    old: &'a [f64],
    rise: f64,
    top: f64,
    margin: f64,
}

impl Round<'_> {
    /// Q if `pair` led straight to the best state.
    #[inline]
    fn hope(&self, pair: usize) -> f64 {
        bellman::target(self.mdp.mean_reward(pair), self.mdp.gamma(), self.top)
    }

    #[inline]
    fn to_beat(self, own: f64) -> f64 {
        own + self.margin + NOISE * own.abs()
    }

    /// Improves the chunk of states that begins at `first`. Returns how many switched.
    fn together(
        self,
        first: usize,
        values: &mut [f64],
        actions: &mut [u32],
        ceilings: &mut Vec<f64>,
    ) -> usize {
        let (mdp, states) = (self.mdp, first..first + values.len());
        let pairs = mdp.shape().pairs_of_all(states.clone());
        if ceilings.is_empty() {
            // At V = 0, Q is the reward.
            ceilings.extend(pairs.clone().map(|pair| mdp.mean_reward(pair)));
        }
        let (mut list, mut backups, mut switched) = (Shortlist::default(), Vec::new(), 0);
        for batch in Shortlist::batches(states) {
            list.fill(mdp, batch, 2, |state, action, pair| {
                let (ceiling, to_beat) =
                    (ceilings[pair - pairs.start] + self.rise, self.old[state] + self.margin);
                (action == actions[state - first])
                    | ((self.hope(pair) > to_beat) & (ceiling > to_beat))
            });
            backups.extend(list.iter().map(|entry| bellman::backup(mdp, entry.pair(), self.old)));
            let mut backups = backups.drain(..);
            for rivals in list.chunk_by(|a, b| a.state == b.state) {
                let at = rivals[0].state as usize - first;
                let (mut own, mut best) = (0.0, (f64::NEG_INFINITY, 0));
                for (entry, q) in rivals.iter().zip(backups.by_ref()) {
                    ceilings[entry.pair() - pairs.start] = q - self.rise;
                    own = if entry.action == actions[at] { q } else { own };
                    best = if q > best.0 { (q, entry.action) } else { best };
                }
                let gains = best.0 > self.to_beat(own);
                (values[at], actions[at]) = if gains { best } else { (own, actions[at]) };
                switched += usize::from(gains);
            }
        }
        switched
    }

    /// Improves `states` one after another. Returns how many switched.
    fn in_place(
        mut self,
        Guess { values, actions }: &mut Guess,
        states: impl Iterator<Item = usize>,
    ) -> usize {
        let (mdp, mut switched) = (self.mdp, 0);
        for state in states.filter(|&state| !mdp.is_terminal(state)) {
            let before = actions[state];
            let mut best = bellman::backup(mdp, mdp.shape().pair(state, before as usize), values);
            let mut to_beat = self.to_beat(best);
            for (pair, action) in mdp.shape().pairs_of(state).zip(0..) {
                if action != before && self.hope(pair) > to_beat {
                    let q = bellman::backup(mdp, pair, values);
                    if q > to_beat {
                        (best, to_beat, actions[state]) = (q, q, action);
                    }
                }
            }
            (values[state], self.top) = (best, self.top.max(best));
            switched += usize::from(actions[state] != before);
        }
        switched
    }
}
