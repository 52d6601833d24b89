//! The equations of one policy.

use mdp_core::{Mdp, bellman};

use crate::dp::graph::{Components, NONE};

/// V(s) = reward(s) + Σ weight V(s′), where the weights of a row and its exit chance sum to 1.
#[derive(Clone)]
pub struct Chain {
    pub(super) begin: Vec<u32>,
    pub(super) next: Vec<u32>,
    pub(super) weight: Vec<f64>,
    pub(super) reward: Vec<f64>,
    pub(super) exit_chance: Vec<f64>,
}

/// V(s) = `reward` + `discount` Σ weight V(s′)
pub struct Equation<'a> {
    pub reward: f64,
    pub exit_chance: f64,
    pub next: &'a [u32],
    pub weight: &'a [f64],
    pub discount: f64,
}

impl<'a> Equation<'a> {
    /// That of taking `action` in `state`, or of stopping if there is no such action.
    #[inline]
    pub fn of(mdp: &'a Mdp, state: usize, action: u32) -> Self {
        let discount = mdp.gamma();
        let Some(pair) = mdp.shape().pairs_of(state).nth(action as usize) else {
            return Self { reward: 0.0, exit_chance: 1.0, next: &[], weight: &[], discount };
        };
        let (next, weight) = mdp.continuing(pair);
        Self {
            reward: mdp.mean_reward(pair),
            exit_chance: bellman::exit_chance(mdp, pair),
            next,
            weight,
            discount,
        }
    }
}

impl Default for Chain {
    fn default() -> Self {
        Self::new()
    }
}

impl Chain {
    pub fn new() -> Self {
        Self::with_capacity(0, 0)
    }

    pub fn with_capacity(states: usize, entries: usize) -> Self {
        let mut begin = Vec::with_capacity(states + 1);
        begin.push(0);
        let (next, weight) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        let (reward, exit_chance) = (Vec::with_capacity(states), Vec::with_capacity(states));
        Self { begin, next, weight, reward, exit_chance }
    }

    /// The equations of the policy that takes `actions[s]` in each state, or stops if there is no such action.
    pub fn of(mdp: &Mdp, actions: &[u32]) -> Self {
        let row_length = mdp.outcome_count().div_ceil(mdp.shape().pairs().max(1));
        let mut chain = Self::with_capacity(mdp.states(), mdp.states() * row_length);
        for (state, &action) in actions.iter().enumerate() {
            let Equation { reward, exit_chance, next, weight, discount } =
                Equation::of(mdp, state, action);
            chain.extend(next.iter().copied(), weight.iter().map(|p| discount * p));
            chain.end_row(reward, exit_chance);
        }
        chain
    }

    /// Removes every row, and keeps the memory.
    pub fn clear(&mut self) {
        self.begin.truncate(1);
        self.next.clear();
        for numbers in [&mut self.weight, &mut self.reward, &mut self.exit_chance] {
            numbers.clear();
        }
    }

    /// Adds terms to the row that is being written.
    #[inline]
    pub fn extend(&mut self, next: impl Iterator<Item = u32>, weight: impl Iterator<Item = f64>) {
        self.next.extend(next);
        self.weight.extend(weight);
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
    pub fn end_row(&mut self, reward: f64, exit_chance: f64) {
        self.begin.push(self.next.len() as u32);
        self.reward.push(reward);
        self.exit_chance.push(exit_chance);
    }

    pub fn rewards(&self) -> &[f64] {
        &self.reward
    }

    /// The same transitions, with the reward `reward(state)`.
    pub fn with_rewards(mut self, reward: impl Fn(usize) -> f64) -> Self {
        self.reward = (0..self.states()).map(reward).collect();
        self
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

    #[inline]
    pub fn equation(&self, state: usize) -> Equation<'_> {
        let (next, weight) = self.row(state);
        Equation {
            reward: self.reward[state],
            exit_chance: self.exit_chance[state],
            next,
            weight,
            discount: 1.0,
        }
    }

    pub(super) fn components(&self) -> Components {
        let successors = |state| self.row(state).0.iter().copied();
        Components::find(self.states(), 0..self.states() as u32, successors)
    }

    /// By state: whether it is in a class that is never left.
    pub fn recurrent_states(&self) -> Vec<bool> {
        let mut recurrent = vec![false; self.states()];
        let mut seen = recurrent.clone();
        // A component comes after all that it leads to, so a step out of it is to a state seen.
        for members in self.components().iter() {
            let members = members.iter().map(|&state| state as usize);
            let stays = |state: usize| {
                self.exit_chance[state] == 0.0
                    && self.row(state).0.iter().all(|&n| !seen[n as usize])
            };
            let is_closed = members.clone().all(stays);
            members.for_each(|state| (seen[state], recurrent[state]) = (true, is_closed));
        }
        recurrent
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
        self.clear();
        for state in members.iter().map(|&state| state as usize) {
            let (mut reward, mut exit_chance, mut moving) =
                (whole.reward[state], whole.exit_chance[state], 0.0);
            let first = self.next.len();
            let (next, weight) = whole.row(state);
            for (next, &weight) in next.iter().map(|&next| next as usize).zip(weight) {
                if place[next] == NONE {
                    reward += weight * values[next];
                    exit_chance += weight;
                } else if next != state {
                    self.push(place[next], weight);
                    moving += weight;
                }
            }
            let scale = if exit_chance + moving > 0.0 { 1.0 / (exit_chance + moving) } else { 1.0 };
            self.weight[first..].iter_mut().for_each(|weight| *weight *= scale);
            self.end_row(reward * scale, exit_chance * scale);
        }
    }
}
