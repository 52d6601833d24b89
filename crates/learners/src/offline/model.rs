//! The maximum-likelihood model of a log or of a part of it, and the values of a policy there.
//!
//! A pair's reward and its chance of going on come from all its steps. Its successors come from the
//! steps that show one. So the last row of an episode that was cut counts as a survivor.

use super::FitError;
use super::clusters::{Clusters, Fold};
use super::log::{Choices, Log, Place};
use super::moves::Sequel;
use crate::dp::Progress;
use crate::dp::linear::{self, Chain, expected_visits};

/// How closely a policy's equations are solved. Rewards are at most 2.
const RESIDUAL: f64 = 1e-13;

/// `top / bottom`, or 0 if `bottom` is.
pub fn ratio(top: f64, bottom: f64) -> f64 {
    if bottom == 0.0 { 0.0 } else { top / bottom }
}

#[derive(Clone)]
pub struct Values {
    pub by_state: Vec<f64>,
    /// By stage: what it is worth to leave the data.
    pub outside: Vec<f64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct PairSummary {
    pub visits: f64,
    /// The mean reward.
    pub reward: f64,
    /// The share of its steps that did not terminate.
    pub survival: f64,
    /// How many of those show a successor.
    pub shown: f64,
}

#[derive(Clone)]
pub struct Model<'a> {
    pub log: &'a Log,
    /// By move: how often it was made.
    pub counts: Vec<f64>,
    /// By move: Σ d and Σ d², where d is a step's reward less that of its move.
    pub deviations: Vec<[f64; 2]>,
    pub pairs: Vec<PairSummary>,
    /// By state of the first stage.
    pub visits: Vec<f64>,
}

impl<'a> Model<'a> {
    pub fn whole(log: &'a Log, clusters: &Clusters) -> Self {
        let moves = log.moves.next.len();
        let (counts, deviations) = (vec![0.0; moves], vec![[0.0; 2]; moves]);
        let empty = Self { log, counts, deviations, pairs: Vec::new(), visits: Vec::new() };
        empty.adding(clusters, &clusters.whole(), 1.0)
    }

    pub fn without(&self, clusters: &Clusters, fold: &Fold) -> Self {
        self.clone().adding(clusters, fold, -1.0)
    }

    fn adding(mut self, clusters: &Clusters, fold: &Fold, sign: f64) -> Self {
        let Log { moves, logged, shape, .. } = self.log;
        for &(cluster, copies) in fold {
            for step in clusters.all[cluster].steps() {
                let made = moves.of_step[step] as usize;
                let deviation = logged.steps[step].reward - moves.reward[made];
                self.counts[made] += sign * copies;
                if deviation != 0.0 {
                    self.deviations[made][0] += sign * copies * deviation;
                    self.deviations[made][1] += sign * copies * deviation * deviation;
                }
            }
        }
        self.pairs = (0..moves.action_ids.len()).map(|pair| self.summarize(pair)).collect();
        let visits = |state| self.pairs[shape.pairs_of(state)].iter().map(|pair| pair.visits).sum();
        self.visits = (0..logged.states).map(visits).collect();
        self
    }

    fn summarize(&self, pair: usize) -> PairSummary {
        let moves = &self.log.moves;
        let (mut by_sequel, mut paid) = ([0.0; 3], 0.0);
        for made in moves.of_pair(pair) {
            by_sequel[moves.sequel[made] as usize] += self.counts[made];
            paid += self.counts[made] * moves.reward[made] + self.deviations[made][0];
        }
        let [shown, ended, hidden] = by_sequel;
        let visits = shown + ended + hidden;
        let (reward, survival) = (ratio(paid, visits), ratio(shown + hidden, visits));
        PairSummary { visits, reward, survival, shown }
    }

    /// Σ (r − `expected`)² over the steps of a move.
    pub fn squared_errors(&self, made: usize, expected: f64) -> f64 {
        let ([sum, squares], gap) = (self.deviations[made], self.log.moves.reward[made] - expected);
        f64::max(squares + gap * (2.0 * sum + self.counts[made] * gap), 0.0)
    }

    /// The logger's chance of `pair`, which is one of those `at` a state.
    pub fn logger_chance(&self, at: &Place, pair: usize) -> f64 {
        ratio(self.pairs[pair].visits, self.visits[at.state])
    }

    pub fn logger(&self) -> impl Choices {
        |at: &Place, row: &mut [f64]| {
            at.with(row).for_each(|(pair, p)| *p = self.logger_chance(at, pair));
        }
    }

    /// By stage: the value of a state in which every step is like the average logged one.
    pub fn average_values(&self) -> Vec<f64> {
        let steps: f64 = self.visits.iter().sum();
        let mean = |of: fn(&PairSummary) -> f64| {
            self.pairs.iter().map(|pair| pair.visits * of(pair)).sum::<f64>() / steps
        };
        let (reward, going_on) =
            (mean(|pair| pair.reward), self.log.discount * mean(|pair| pair.survival));
        let Some(horizon) = self.log.horizon else { return vec![reward / (1.0 - going_on)] };
        let mut values = vec![0.0; horizon + 1];
        (0..horizon).rev().for_each(|stage| values[stage] = reward + going_on * values[stage + 1]);
        values
    }

    /// γ V(s′) for a move that shows its successor.
    fn next_value(&self, at: &Place, made: usize, values: &Values) -> f64 {
        let next = at.next_stage * self.log.logged.states + self.log.moves.next[made] as usize;
        self.log.discount * values.by_state[next]
    }

    /// The mean of γ V(s′), given that the episode goes on.
    pub fn onward(&self, at: &Place, pair: usize, values: &Values) -> f64 {
        let moves = self.log.moves.shown(pair).filter(|&made| self.counts[made] > 0.0);
        let total: f64 =
            moves.map(|made| self.counts[made] * self.next_value(at, made, values)).sum();
        match self.pairs[pair].shown {
            0.0 => self.log.discount * values.outside[at.next_stage],
            shown => total / shown,
        }
    }

    /// Q(s,a) = r + γ E[(1 − d) V(s′)]
    pub fn q(&self, at: &Place, pair: usize, values: &Values) -> f64 {
        self.pairs[pair].reward + self.pairs[pair].survival * self.onward(at, pair, values)
    }

    /// γ (1 − d) V(s′) for one move. A hidden successor counts as the mean, which is `onward`.
    pub fn sequel_value(&self, at: &Place, made: usize, onward: f64, values: &Values) -> f64 {
        match self.log.moves.sequel[made] {
            Sequel::Shown => self.next_value(at, made, values),
            Sequel::Ended => 0.0,
            Sequel::Hidden => onward,
        }
    }

    /// Each step's error r + γ (1 − d) V(s′) − Q(s,a), in the first stage.
    pub fn errors(&self, values: &Values) -> impl Fn(usize) -> f64 {
        let Log { logged, moves, .. } = self.log;
        let mut errors = Vec::with_capacity(self.counts.len());
        for at in self.log.places().take(self.visits.len()) {
            for pair in at.pairs.clone() {
                let (onward, q) = (self.onward(&at, pair, values), self.q(&at, pair, values));
                let error = |made| self.sequel_value(&at, made, onward, values) - q;
                errors.extend(moves.of_pair(pair).map(error));
            }
        }
        move |step| logged.steps[step].reward + errors[moves.of_step[step] as usize]
    }

    /// Replaces `row` by the policy's chances `at` a state.
    pub fn choices(&self, policy: &impl Choices, at: &Place, row: &mut Vec<f64>) {
        row.clear();
        row.resize(at.pairs.len(), 0.0);
        policy(at, row);
    }

    /// The chance of leaving the data by an action, and that of leaving it by a hidden successor.
    pub fn leaves(&self, at: &Place, row: &[f64]) -> [f64; 2] {
        let pairs = || row.iter().zip(&self.pairs[at.pairs.clone()]);
        let taken: f64 = pairs().filter(|(_, pair)| pair.visits > 0.0).map(|(p, _)| p).sum();
        let hidden =
            pairs().filter(|(_, pair)| pair.shown == 0.0).map(|(p, pair)| p * pair.survival);
        let is_lacking = at.goes_on && taken < 1.0 - f64::EPSILON * (4 + row.len()) as f64;
        [if is_lacking { 1.0 - taken } else { 0.0 }, self.log.discount * hidden.sum::<f64>()]
    }

    /// Calls `visit` with each successor, and the discounted chance of going there.
    fn successors(&self, at: &Place, row: &[f64], mut visit: impl FnMut(usize, f64)) {
        let (log, first) = (self.log, at.next_stage * self.log.logged.states);
        for (pair, chance) in at.with(row).filter(|(_, chance)| **chance > 0.0) {
            let PairSummary { survival, shown, .. } = self.pairs[pair];
            let each = log.discount * chance * ratio(survival, shown);
            for made in log.moves.shown(pair).filter(|&made| self.counts[made] > 0.0) {
                visit(first + log.moves.next[made] as usize, each * self.counts[made]);
            }
        }
    }

    /// The equations V = r + γ P V of a task with no horizon.
    fn chain(&self, policy: &impl Choices, reward: impl Fn(&Place, &[f64]) -> f64) -> Chain {
        let mut chain = Chain::default();
        let (mut row, mut slots) = (Vec::new(), vec![0; self.visits.len()]);
        for at in self.log.places() {
            self.choices(policy, &at, &mut row);
            let mut exit_chance = 1.0;
            self.successors(&at, &row, |next, weight| {
                chain.merge(next, weight, &mut slots);
                exit_chance -= weight;
            });
            chain.end_row(reward(&at, &row), exit_chance.max(1.0 - self.log.discount));
        }
        chain
    }

    /// V^π. `guess` has a first guess, and the values outside.
    pub fn values(&self, policy: &impl Choices, guess: &Values) -> Values {
        self.penalised_values(policy, |_, _| 0.0, guess.clone())
    }

    /// The same, if each pair is charged `penalty`.
    pub fn penalised_values(
        &self,
        policy: &impl Choices,
        penalty: impl Fn(&Place, usize) -> f64,
        mut values: Values,
    ) -> Values {
        let Values { by_state, outside } = &mut values;
        let reward = |at: &Place, row: &[f64]| {
            let paid =
                |(pair, chance): (usize, _)| chance * (self.pairs[pair].reward - penalty(at, pair));
            let leaves = self.leaves(at, row).into_iter().zip([at.stage, at.next_stage]);
            let beyond = leaves
                .filter(|&(chance, _)| chance > 0.0)
                .map(|(chance, stage)| chance * outside[stage]);
            at.with(row).map(paid).chain(beyond).sum::<f64>()
        };
        by_state.resize(self.log.shape.states(), 0.0);
        if self.log.horizon.is_none() {
            let chain = self.chain(policy, reward);
            linear::solve(|state| chain.equation(state), by_state, RESIDUAL, &Progress::default());
            return values;
        }
        let mut row = Vec::new();
        for at in self.log.places().rev() {
            self.choices(policy, &at, &mut row);
            let mut value = reward(&at, &row);
            self.successors(&at, &row, |next, weight| value += weight * by_state[next]);
            by_state[at.index] = value;
        }
        values
    }

    /// The expected discounted visits to each state.
    pub fn occupancy(&self, policy: &impl Choices) -> Result<Vec<f64>, FitError> {
        let (mut visits, mut row) = (self.log.start(), Vec::new());
        if self.log.horizon.is_none() {
            return Ok(expected_visits(&self.chain(policy, |_, _| 0.0), &visits)?);
        }
        visits.resize(self.log.shape.states(), 0.0);
        for at in self.log.places() {
            let here = visits[at.index];
            self.choices(policy, &at, &mut row);
            self.successors(&at, &row, |next, weight| visits[next] += here * weight);
        }
        Ok(visits)
    }

    /// The expected discounted total of `term`, which gets a state and the policy's chances there.
    pub fn expectation(
        &self,
        policy: &impl Choices,
        occupancy: &[f64],
        term: impl Fn(&Place, &[f64]) -> f64,
    ) -> f64 {
        let mut row = Vec::new();
        let part = |at: Place| {
            self.choices(policy, &at, &mut row);
            occupancy[at.index] * term(&at, &row)
        };
        self.log.places().filter(|at| at.goes_on).map(part).sum()
    }
}
