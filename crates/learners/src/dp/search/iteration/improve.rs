//! Policy improvement: π ← greedy(V), reading as few rows as it can.

use std::ops::Range;

use mdp_core::{Mdp, bellman};
use rayon::prelude::*;

use crate::dp::proof::{
    Guess, NOISE, chunk_length, for_each_above, higher, highest, highest_successor, state_chunks,
};
use crate::prefetch::{ROWS_AHEAD, prefetch_row};

/// The best action and value if there were only one step.
pub fn myopic(mdp: &Mdp) -> Guess {
    let mut guess = Guess::zero(mdp);
    let states = guess.values.par_iter_mut().zip(&mut guess.actions).enumerate();
    states.with_min_len(chunk_length(mdp)).for_each(|(state, (value, action))| {
        let rewards = &mdp.mean_rewards()[mdp.shape().pairs_of(state)];
        let most = highest(rewards, |reward| reward);
        if let Some(first) = rewards.iter().position(|&reward| reward == most) {
            (*value, *action) = (most, first as u32);
        }
    });
    guess
}

/// The actions that a state chooses among.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    All,
    /// Those that a local search meets, from its present one.
    Nearby,
}

/// An action and its Q.
type ScoredAction = (u32, f64);

/// How a state chooses. Each method sets V(s) to the Q of its choice, less the gain, and returns the number of
/// states that switched action.
#[derive(Clone, Copy)]
pub struct Greedy<'a> {
    pub mdp: &'a Mdp,
    /// A state switches only for a gain of more than this.
    pub margin: f64,
    /// What each step is charged.
    pub gain: f64,
    /// The highest value that a step can lead to.
    pub top: f64,
    pub scope: Scope,
}

impl<'a> Greedy<'a> {
    pub fn new(mdp: &'a Mdp, values: &[f64]) -> Self {
        Self { mdp, margin: 0.0, gain: 0.0, top: highest_successor(mdp, values), scope: Scope::All }
    }

    /// Every state chooses at once, from the `old` values.
    pub fn together(self, old: &[f64], guess: &mut Guess) -> usize {
        let states = guess.values.par_iter_mut().zip(&mut guess.actions).enumerate();
        let improve = |(state, (value, action)): (usize, (&mut f64, &mut u32))| {
            let Some((chosen, q)) = self.choose(state, *action, old) else { return 0 };
            *value = q - self.gain;
            usize::from(std::mem::replace(action, chosen) != chosen)
        };
        states.with_min_len(chunk_length(self.mdp)).map(improve).sum()
    }

    /// The `states` choose one after another, and each sees the values of those before it.
    pub fn in_place(mut self, states: impl Iterator<Item = usize>, guess: &mut Guess) -> usize {
        let (Guess { values, actions }, mut switched) = (guess, 0);
        for state in states {
            let Some((chosen, q)) = self.choose(state, actions[state], values) else { continue };
            switched += usize::from(chosen != actions[state]);
            (actions[state], values[state]) = (chosen, q - self.gain);
            self.top = higher(self.top, values[state]);
        }
        switched
    }

    /// Q if `pair` led straight to the best state.
    pub fn at_most(&self, pair: usize) -> f64 {
        bellman::target(self.mdp.mean_reward(pair), self.mdp.gamma(), self.top)
    }

    /// What a rival must beat, if the present action is worth `own`.
    pub fn to_beat(self, own: f64) -> f64 {
        own + self.margin + NOISE * own.abs()
    }

    /// The choice of a state that is not terminal.
    #[inline(always)]
    fn choose(&self, state: usize, present: u32, values: &[f64]) -> Option<ScoredAction> {
        let (mdp, pairs) = (self.mdp, self.mdp.shape().pairs_of(state));
        let mut best = (present, bellman::backup(mdp, mdp.shape().chosen(state, present)?, values));
        if self.scope == Scope::Nearby {
            return Some(self.local_best(pairs, best, values));
        }
        for_each_above(mdp, pairs.clone(), values, self.top, self.to_beat(best.1), |pair, q| {
            best = ((pair - pairs.start) as u32, q);
            q
        });
        Some(best)
    }

    /// Where actions are many, they are mostly amounts, and Q has one peak or is highest at an end.
    /// So this tries both ends, and then climbs by steps that double and halve.
    fn local_best(
        &self,
        pairs: Range<usize>,
        mut best: ScoredAction,
        values: &[f64],
    ) -> ScoredAction {
        let mut to_beat = self.to_beat(best.1);
        let mut gains = |action: u32, best: &mut ScoredAction| {
            let pair = pairs.start + action as usize;
            if action == best.0 || self.at_most(pair) <= to_beat {
                return false;
            }
            let q = bellman::backup(self.mdp, pair, values);
            if q > to_beat {
                (*best, to_beat) = ((action, q), q);
            }
            best.0 == action
        };
        let last = pairs.len() as u32 - 1;
        gains(0, &mut best);
        gains(last, &mut best);
        let (mut step, mut growing) = (1u32, true);
        while step > 0 {
            let (up, down) = (best.0.saturating_add(step).min(last), best.0.saturating_sub(step));
            let moved = gains(up, &mut best) || gains(down, &mut best);
            growing &= moved;
            step = if growing { 2 * step.min(last) } else { step / 2 };
        }
        best
    }
}

/// Action elimination: a pair's row is not read while an upper bound on its Q is too low to win.
///
/// Since Q was last worked out, it has risen by no more than γ times the greatest rise of any value.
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
