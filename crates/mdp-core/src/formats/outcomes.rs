//! Takes labelled outcomes in any order, and hands them to the builder state by state.

use super::numbering::{LabelColumn, MISSING, Numbering, number_steps};
use super::table::Fault;
use crate::graph::Lists;
use crate::{Mdp, MdpBuilder, ModelError, Outcome, PairProblem};

/// Outcomes, column by column. A row that only says that its state exists has no action, and its
/// probability is NaN.
#[derive(Debug)]
pub struct OutcomeList {
    pub states: Numbering,
    pub actions: Numbering,
    pub state: Vec<u32>,
    pub action: Vec<u32>,
    pub next: Vec<u32>,
    pub probability: Vec<f64>,
    pub reward: Vec<f64>,
    pub terminated: Vec<bool>,
}

impl OutcomeList {
    /// `labels` and `state_columns` are as for [`number_steps`].
    pub fn new(
        labels: [Vec<LabelColumn>; 3],
        state_columns: &[&str],
        probability: Vec<f64>,
        reward: Vec<f64>,
        terminated: Vec<bool>,
    ) -> Result<Self, ModelError> {
        let ([mut states, actions], [state, action, mut next]) =
            number_steps(labels, state_columns)?;
        let mut end = None;
        for (next, &ends) in next.iter_mut().zip(&terminated) {
            if ends && *next == MISSING {
                *next = *end.get_or_insert_with(|| states.end());
            }
        }
        Ok(Self { states, actions, state, action, next, probability, reward, terminated })
    }

    /// The first row that lacks its state, the first that lacks its action, and the first that
    /// lacks its next state.
    pub fn missing_labels(&self) -> [Option<usize>; 3] {
        let in_outcomes = |numbers: &[u32]| {
            numbers.iter().zip(&self.probability).position(|(&n, p)| n == MISSING && !p.is_nan())
        };
        let state = self.state.iter().position(|&state| state == MISSING);
        [state, in_outcomes(&self.action), in_outcomes(&self.next)]
    }

    /// By state: whether it has a row, and is not merely led to.
    pub fn listed(&self) -> Vec<bool> {
        let mut listed = vec![false; self.states.count];
        self.state.iter().for_each(|&state| listed[state as usize] = true);
        listed
    }

    /// Whether the outcome in `row` can happen, and goes on in a state that passes the `test`.
    pub fn goes_on_in(&self, row: usize, test: impl Fn(usize) -> bool) -> bool {
        let goes_on = self.action[row] != MISSING && !self.terminated[row];
        goes_on && self.probability[row] != 0.0 && test(self.next[row] as usize)
    }

    /// The rows that go on in a state that is not `listed`.
    pub fn rows_to_nowhere(&self, listed: &[bool]) -> Vec<usize> {
        let rows = if listed.contains(&false) { 0..self.next.len() } else { 0..0 };
        rows.filter(|&row| self.goes_on_in(row, |next| !listed[next])).collect()
    }

    /// Adds the `chosen` rows to a builder that has no states yet, and builds the model. Numbered
    /// actions are put in order, and named ones keep the order that they have in each state.
    pub fn build(
        &self,
        mut builder: MdpBuilder,
        chosen: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Result<Mdp, Fault> {
        builder.reserve(self.states.count, self.states.count, chosen.len())?;
        let outcomes = chosen.clone().filter(|&row| self.action[row] != MISSING);
        let by_state =
            Lists::group(self.states.count, outcomes.map(|row| (self.state[row], row as u32)));
        let action = |&row: &u32| self.action[row as usize];
        let outcome = |&row: &u32| Outcome {
            probability: self.probability[row as usize],
            next: self.next[row as usize] as usize,
            reward: self.reward[row as usize],
            terminated: self.terminated[row as usize],
        };
        for state in 0..self.states.count {
            let mut rows = by_state.of(state).to_vec();
            rows.sort_by_key(action);
            let mut pairs: Vec<&[u32]> = rows.chunk_by(|a, b| action(a) == action(b)).collect();
            if !self.actions.numerical {
                pairs.sort_unstable_by_key(|rows| rows[0]);
            }
            builder.state();
            for rows in pairs {
                builder.action(action(&rows[0]) as usize, rows.iter().map(outcome));
            }
        }
        builder.labels(self.states.labels.clone(), self.actions.labels.clone());
        let fault = |error| Fault { row: self.row_at_fault(&error, chosen), problem: error.into() };
        builder.build().map_err(fault)
    }

    /// The first of the `chosen` rows that the builder's `error` is about.
    fn row_at_fault(
        &self,
        error: &ModelError,
        chosen: impl Iterator<Item = usize>,
    ) -> Option<usize> {
        let ModelError::Pair { state, action, problem } = error else { return None };
        let find = |set: &Numbering, label| Some(set.labels.finder(set.count)(label)? as u32);
        let pair = (find(&self.states, state)?, find(&self.actions, action)?);
        let mut rows = chosen.filter(|&row| (self.state[row], self.action[row]) == pair);
        rows.find(|&row| match *problem {
            PairProblem::Probability { probability, .. } => self.probability[row] == probability,
            PairProblem::Reward(reward) => self.reward[row] == reward,
            _ => true,
        })
    }
}
