//! The equations of a policy that may be random, over the states that it can reach.

use mdp_core::{Mdp, Policy, bellman};

use super::Chain;
use crate::dp::graph::NONE;
use crate::dp::numbers::{reward_size, rounding};

/// With rows of this mean length, a step or two lead nearly everywhere.
const LONG: usize = 32;

/// One value serves many policies, to reuse its memory.
pub struct PolicyChain<'a> {
    pub mdp: &'a Mdp,
    pub chain: Chain,
    /// By row: Σ π p |r|, which the rounding of its reward is relative to.
    pub reward_sizes: Vec<f64>,
    /// The relative error of a sum over any row.
    pub rounding: f64,
    /// By row: its state. And by state: its row, or `NONE`.
    states: Vec<u32>,
    rows: Vec<u32>,
    starts: Vec<u32>,
    /// By pair: Σ p |r|, once it has been asked for.
    known_sizes: Vec<f64>,
    /// Room for one row: its pairs with their chances, and two ways to add up its terms.
    choices: Vec<(usize, f64)>,
    slots: Vec<u32>,
    dense: Vec<f64>,
}

impl<'a> PolicyChain<'a> {
    pub fn new(mdp: &'a Mdp) -> Self {
        Self {
            mdp,
            chain: Chain::new(),
            reward_sizes: Vec::new(),
            rounding: 0.0,
            states: Vec::new(),
            rows: vec![NONE; mdp.states()],
            starts: (0..mdp.states() as u32).filter(|&s| mdp.start()[s as usize] > 0.0).collect(),
            known_sizes: vec![
                f64::NAN;
                usize::from(mdp.has_random_rewards()) * mdp.shape().pairs()
            ],
            choices: Vec::new(),
            slots: vec![0; mdp.states()],
            dense: vec![0.0; mdp.states()],
        }
    }

    /// The state of each row.
    pub fn states(&self) -> impl Iterator<Item = usize> {
        self.states.iter().map(|&state| state as usize)
    }

    pub fn contains(&self, state: usize) -> bool {
        self.rows[state] != NONE
    }

    /// The mean of `values`, which are by row, under the start distribution.
    pub fn start_value(&self, values: &[f64]) -> f64 {
        let starts = self.starts.iter().map(|&state| state as usize);
        starts.fold(0.0, |sum, s| sum + self.mdp.start()[s] * values[self.rows[s] as usize])
    }

    /// Becomes the chain of `policy`.
    ///
    /// The rows are in the order of a breadth-first search from the start. Neighbours stay close,
    /// which elimination needs, and a sweep seldom waits for the value that it has just written.
    pub fn follow(&mut self, policy: &Policy) {
        let mdp = self.mdp;
        self.slots[..self.states.len()].fill(0);
        self.states.drain(..).for_each(|state| self.rows[state as usize] = NONE);
        self.chain.clear();
        self.reward_sizes.clear();
        // Long rows are fastest in the model's own order. A discount makes spare states harmless.
        let keeps_order = mdp.gamma() < 1.0 && mdp.outcome_count() >= LONG * mdp.shape().pairs();
        if keeps_order {
            self.states.extend(0..mdp.states() as u32);
        } else {
            self.states.extend(&self.starts);
        }
        self.states.iter().zip(0..).for_each(|(&state, row)| self.rows[state as usize] = row);

        let mut max_choices = 0;
        while let Some(&state) = self.states.get(self.chain.states()) {
            max_choices = self.add_row(policy, state as usize, keeps_order).max(max_choices);
        }
        self.rounding = rounding(max_choices * mdp.max_outcomes());
    }

    /// Adds the row of `state`. Returns the number of actions that `policy` may take there.
    #[inline]
    fn add_row(&mut self, policy: &Policy, state: usize, keeps_order: bool) -> usize {
        let Self { mdp, chain, states, rows, known_sizes, slots, choices, dense, .. } = self;
        let mut row_of = |next: u32| {
            let row = &mut rows[next as usize];
            if *row == NONE {
                *row = states.len() as u32;
                states.push(next);
            }
            *row
        };
        choices.clear();
        choices
            .extend(policy.choices(state).map(|(a, chance)| (mdp.shape().pair(state, a), chance)));
        let terms = |&(pair, chance): &(usize, f64)| {
            let ((next, probability), factor) = (mdp.continuing(pair), mdp.gamma() * chance);
            (next, probability.iter().map(move |p| factor * p))
        };
        match (&choices[..], keeps_order) {
            ([only], true) => chain.extend(terms(only).0.iter().copied(), terms(only).1),
            ([only], false) => {
                chain.extend(terms(only).0.iter().map(|&n| row_of(n)), terms(only).1)
            }
            // Actions that tie often lead to the same states.
            (_, true) if mdp.states() <= 8 * mdp.max_outcomes() => {
                for (next, weights) in choices.iter().map(terms) {
                    match bellman::consecutive(mdp, next) {
                        Some(span) => {
                            dense[span].iter_mut().zip(weights).for_each(|(d, w)| *d += w)
                        }
                        None => next.iter().zip(weights).for_each(|(&n, w)| dense[n as usize] += w),
                    }
                }
                let sums = (0..).zip(dense.iter_mut().map(std::mem::take));
                sums.filter(|sum| sum.1 > 0.0).for_each(|(next, weight)| chain.push(next, weight));
            }
            _ => {
                for (next, weights) in choices.iter().map(terms) {
                    next.iter().zip(weights).for_each(|(&n, w)| chain.merge(row_of(n), w, slots));
                }
            }
        }

        let (mut reward, mut size, mut exit_chance) = (0.0, 0.0, f64::from(choices.is_empty()));
        for &(pair, chance) in &*choices {
            if known_sizes.get(pair).is_some_and(|size| size.is_nan()) {
                known_sizes[pair] = reward_size(mdp, pair);
            }
            size += chance * known_sizes.get(pair).unwrap_or(&mdp.mean_reward(pair)).abs();
            reward += chance * mdp.mean_reward(pair);
            exit_chance += chance * bellman::exit_chance(mdp, pair);
        }
        chain.end_row(reward, exit_chance);
        self.reward_sizes.push(size);
        choices.len()
    }
}
