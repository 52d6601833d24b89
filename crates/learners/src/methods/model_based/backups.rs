//! Modified policy iteration, with Gauss-Seidel sweeps, on a model that is made for one plan.
//!
//! A run may plan after every episode, from values that are nearly right. Validating each model and
//! proving its solution, as [`dp`](crate::dp) does, would cost several times what these sweeps do.

use std::hint::select_unpredictable;
use std::ops::Range;

use mdp_core::Outcome;

/// Sweeps stop when the values are within about this share of their own size.
const ACCURACY: f64 = 1e-3;
/// The most sweeps that evaluate a policy before it is improved again.
const EVALUATION_SWEEPS: usize = 12;

/// The backups of the pairs of some states, in the order in which they are swept.
#[derive(Default)]
pub struct Backups {
    /// Each state, and where its backups lie.
    states: Vec<(usize, Range<usize>)>,
    backups: Vec<Backup>,
    /// (s′, weight)
    terms: Vec<(u32, f64)>,
    /// Each state, with its best backup in the latest improvement.
    greedy: Vec<(usize, Backup)>,
    /// The terms that have been added up, over all plans.
    pub work: usize,
}

/// The value of repeating an action until the state changes: `constant` + Σ weight · V(s′).
///
/// Solving for the self-loop like this spares the sweeps that would go round it.
#[derive(Clone, Copy)]
struct Backup {
    constant: f64,
    /// Where its terms lie.
    begin: u32,
    end: u32,
    /// γ p(s | s,a)
    stay: f64,
    /// What it last gave.
    value: f64,
}

/// One pair of the model, while a method describes it.
pub struct PairBuilder<'a> {
    /// The state that the pair belongs to.
    pub state: usize,
    gamma: f64,
    reward: f64,
    stay: f64,
    terms: &'a mut Vec<(u32, f64)>,
}

impl PairBuilder<'_> {
    /// Adds to the expected reward. Any probability that is not given away ends the episode.
    pub fn pay(&mut self, reward: f64) {
        self.reward += reward;
    }

    /// Adds a chance of going on in `next`.
    pub fn lead_to(&mut self, next: usize, probability: f64) {
        if next == self.state {
            self.stay += self.gamma * probability;
        } else {
            self.terms.push((next as u32, self.gamma * probability));
        }
    }

    /// Adds an outcome, with its reward.
    pub fn add(&mut self, outcome: Outcome) {
        self.pay(outcome.probability * outcome.reward);
        if !outcome.terminated {
            self.lead_to(outcome.next, outcome.probability);
        }
    }
}

impl Backups {
    pub fn clear(&mut self) {
        self.states.clear();
        self.backups.clear();
        self.terms.clear();
    }

    /// The work of one sweep.
    pub fn size(&self) -> usize {
        self.backups.len() + self.terms.len()
    }

    /// Adds `state`, and lets `describe` fill the row of each of these `pairs` of it.
    #[inline(always)]
    pub fn push(
        &mut self,
        state: usize,
        pairs: Range<usize>,
        gamma: f64,
        mut describe: impl FnMut(usize, &mut PairBuilder),
    ) {
        self.states.push((state, self.backups.len()..self.backups.len() + pairs.len()));
        for pair in pairs {
            let first = self.terms.len();
            let mut row =
                PairBuilder { state, gamma, reward: 0.0, stay: 0.0, terms: &mut self.terms };
            describe(pair, &mut row);
            let PairBuilder { reward: mut constant, stay, .. } = row;
            if stay > 0.0 {
                let repeats = 1.0 / (1.0 - stay);
                constant *= repeats;
                self.terms[first..].iter_mut().for_each(|(_, weight)| *weight *= repeats);
            }
            let (begin, end) = (first as u32, self.terms.len() as u32);
            self.backups.push(Backup { constant, begin, end, stay, value: 0.0 });
        }
    }

    /// Q ← one backup from `values`, for every pair.
    pub fn back_up(&mut self, values: &[f64]) {
        self.backups.iter_mut().for_each(|backup| backup.value = backup.apply(&self.terms, values));
    }

    /// V(s) ← max Q(s,·) in every state. Returns whether the values have settled.
    pub fn improve(&mut self, values: &mut [f64], limits: PlanLimits) -> bool {
        let mut has_moved = false;
        self.greedy.clear();
        for (state, backups) in &self.states {
            let (mut best, mut highest) = (backups.start, f64::NEG_INFINITY);
            for (place, backup) in backups.clone().zip(&mut self.backups[backups.clone()]) {
                backup.value = backup.apply(&self.terms, values);
                (best, highest) = select_unpredictable(
                    backup.value > highest,
                    (place, backup.value),
                    (best, highest),
                );
            }
            has_moved |= limits.set(&mut values[*state], highest);
            self.greedy.push((*state, self.backups[best]));
        }
        self.work += self.size();
        !has_moved
    }

    /// Sweeps over the greedy actions alone, which costs less and does nearly as much.
    pub fn evaluate(&mut self, values: &mut [f64], limits: PlanLimits) {
        let size: usize = self.greedy.iter().map(|(_, b)| 1 + (b.end - b.begin) as usize).sum();
        for _ in 0..EVALUATION_SWEEPS {
            let mut has_moved = false;
            for (state, backup) in &self.greedy {
                let value = backup.apply(&self.terms, values);
                has_moved |= limits.set(&mut values[*state], value);
            }
            self.work += size;
            if !has_moved {
                break;
            }
        }
    }

    /// Each state, with the latest Q of its pairs.
    pub fn action_values<'a>(
        &'a self,
        values: &'a [f64],
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = f64>)> {
        self.states.iter().map(move |(state, backups)| {
            let q = move |b: &Backup| (1.0 - b.stay) * b.value + b.stay * values[*state];
            (*state, self.backups[backups.clone()].iter().map(q))
        })
    }
}

impl Backup {
    fn apply(&self, terms: &[(u32, f64)], values: &[f64]) -> f64 {
        let mut sum = self.constant;
        for &(next, weight) in &terms[self.begin as usize..self.end as usize] {
            sum += weight * values[next as usize];
        }
        sum
    }
}

/// How high a value may be, and how little a settled one moves.
#[derive(Clone, Copy)]
pub struct PlanLimits {
    highest: f64,
    tolerance: f64,
    /// Smaller values are held to no finer an accuracy than one of this size.
    min_size: f64,
}

impl PlanLimits {
    pub fn new(gamma: f64, highest: f64, reward_range: f64) -> Self {
        Self { highest, tolerance: ACCURACY * (1.0 - gamma), min_size: ACCURACY * reward_range }
    }

    /// Returns whether `value` has moved.
    fn set(self, value: &mut f64, new: f64) -> bool {
        let new = if new < self.highest { new } else { self.highest };
        (new - std::mem::replace(value, new)).abs() > self.tolerance * (new.abs() + self.min_size)
    }
}
