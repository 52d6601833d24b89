//! The equations of one policy.

use mdp_core::{Mdp, bellman};

use crate::dp::graph::NONE;
use crate::dp::numbers::largest;

/// V(s) = reward(s) + Σ weight V(s′), where the weights of a row and its leak sum to 1.
pub struct Chain {
    pub(super) begin: Vec<u32>,
    pub(super) next: Vec<u32>,
    pub(super) weight: Vec<f64>,
    pub(super) reward: Vec<f64>,
    pub(super) leak: Vec<f64>,
}

impl Chain {
    pub fn new() -> Self {
        Self::with_capacity(0, 0)
    }

    pub fn with_capacity(states: usize, entries: usize) -> Self {
        let mut begin = Vec::with_capacity(states + 1);
        begin.push(0);
        let (next, weight) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        let (reward, leak) = (Vec::with_capacity(states), Vec::with_capacity(states));
        Self { begin, next, weight, reward, leak }
    }

    /// The equations of the policy that takes `actions[s]` in each state, or stops if there is no such action.
    pub fn of(mdp: &Mdp, actions: &[u32]) -> Self {
        let row_length = mdp.outcome_count().div_ceil(mdp.shape().pairs().max(1));
        let mut chain = Self::with_capacity(mdp.states(), mdp.states() * row_length);
        for (state, &action) in actions.iter().enumerate() {
            let Some(pair) = mdp.shape().pairs_of(state).nth(action as usize) else {
                chain.end_row(0.0, 1.0);
                continue;
            };
            let (next, probability) = mdp.continuing(pair);
            next.iter().zip(probability).for_each(|(&next, p)| chain.push(next, mdp.gamma() * p));
            chain.end_row(mdp.mean_reward(pair), bellman::leak(mdp, pair));
        }
        chain
    }

    /// Adds a term to the row that is being written.
    #[inline]
    pub fn push(&mut self, next: u32, weight: f64) {
        self.next.push(next);
        self.weight.push(weight);
    }

    /// Like `push`, but adds to the row's term for `next` if it has one. `slots` has room for each
    /// state, and remembers where its latest term is.
    #[inline]
    pub fn merge(&mut self, next: u32, weight: f64, slots: &mut [u32]) {
        let slot = &mut slots[next as usize];
        if *slot > self.begin[self.states()] {
            self.weight[*slot as usize - 1] += weight;
        } else {
            self.push(next, weight);
            *slot = self.next.len() as u32;
        }
    }

    #[inline]
    pub fn end_row(&mut self, reward: f64, leak: f64) {
        self.begin.push(self.next.len() as u32);
        self.reward.push(reward);
        self.leak.push(leak);
    }

    /// Adds the row of `state` in `other`, with its successors renumbered by `place`.
    #[inline]
    pub fn copy_row(&mut self, other: &Self, state: usize, place: &[u32]) {
        let (next, weight) = other.row(state);
        self.next.extend(next.iter().map(|&next| place[next as usize]));
        self.weight.extend_from_slice(weight);
        self.end_row(other.reward[state], other.leak[state]);
    }

    pub fn largest_reward(&self) -> f64 {
        largest(&self.reward)
    }

    pub fn states(&self) -> usize {
        self.reward.len()
    }

    /// The work of one sweep.
    pub fn size(&self) -> usize {
        self.states() + self.next.len()
    }

    #[inline]
    pub fn row(&self, state: usize) -> (&[u32], &[f64]) {
        let span = self.begin[state] as usize..self.begin[state + 1] as usize;
        (&self.next[span.clone()], &self.weight[span])
    }

    /// Becomes the equations of `members` alone, renumbered by `place`, with self-loops solved.
    /// A step to any other state finishes, and pays that state's value.
    pub(super) fn restrict(
        &mut self,
        whole: &Self,
        members: &[u32],
        place: &[u32],
        values: &[f64],
    ) {
        self.begin.truncate(1);
        self.next.clear();
        for numbers in [&mut self.weight, &mut self.reward, &mut self.leak] {
            numbers.clear();
        }
        for state in members.iter().map(|&state| state as usize) {
            let (mut reward, mut leak, mut moving) = (whole.reward[state], whole.leak[state], 0.0);
            let first = self.next.len();
            let (next, weight) = whole.row(state);
            for (next, &weight) in next.iter().map(|&next| next as usize).zip(weight) {
                if place[next] == NONE {
                    reward += weight * values[next];
                    leak += weight;
                } else if next != state {
                    self.push(place[next], weight);
                    moving += weight;
                }
            }
            let scale = if leak + moving > 0.0 { 1.0 / (leak + moving) } else { 1.0 };
            self.weight[first..].iter_mut().for_each(|weight| *weight *= scale);
            self.end_row(reward * scale, leak * scale);
        }
    }
}
