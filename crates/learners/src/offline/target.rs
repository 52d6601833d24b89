//! A policy, as far as a log can see it.

use mdp_core::formats::{ANY, PolicyTable};
use mdp_core::{FileError, PairTable};

use super::Log;

/// π(a|s) for each logged pair. Whatever a state's sum lacks goes to actions that were never logged.
///
/// For a policy of a model, see [`Alignment::target`](super::Alignment::target).
#[derive(Debug, Clone, PartialEq)]
pub struct TargetPolicy(PairTable<f64>);

impl TargetPolicy {
    pub(super) fn new(probabilities: PairTable<f64>) -> Self {
        Self(probabilities)
    }

    /// Takes each logged action of a state equally often.
    pub fn uniform(log: &Log) -> Self {
        Self(PairTable::from_fn(log.shape(), |state, _| 1.0 / log.shape().actions(state) as f64))
    }

    /// Takes each action as often as the log does.
    pub fn behavior(log: &Log) -> Self {
        let mut table = PairTable::from_fn(log.shape(), |s, a| log.visits(s, a) as f64);
        for state in 0..log.shape().states() {
            let total: f64 = table.row(state).iter().sum();
            table.row_mut(state).iter_mut().for_each(|visits| *visits /= total);
        }
        Self(table)
    }

    /// Takes the logged action `actions[s]` in each state `s`, as a [`Fit`](super::Fit) gives them.
    /// Where there is none, it takes each logged action equally often.
    pub fn taking(log: &Log, actions: &[Option<usize>]) -> Self {
        Self(PairTable::from_fn(log.shape(), |state, action| match actions[state] {
            Some(taken) => f64::from(action == taken),
            None => 1.0 / log.shape().actions(state) as f64,
        }))
    }

    /// The policy in a file, which must cover every state that has data.
    pub fn from_table(log: &Log, policy: &PolicyTable) -> Result<Self, FileError> {
        let mut table = PairTable::filled(log.shape(), 0.0);
        let find_action = log.logged.action_labels.finder(log.logged.actions);
        for state in (0..log.shape().states()).filter(|&state| log.shape().actions(state) > 0) {
            let row = table.row_mut(state);
            for (label, p) in policy.choices(log.state_labels(), state)? {
                let share = p / row.len() as f64;
                let id = find_action(label);
                match (0..row.len()).find(|&action| Some(log.action_id(state, action)) == id) {
                    Some(action) => row[action] += p,
                    None if label == ANY => row.iter_mut().for_each(|entry| *entry += share),
                    None => {}
                }
            }
        }
        Ok(Self(table))
    }

    pub(super) fn probability(&self, state: usize, action: usize) -> f64 {
        self.0[(state, action)]
    }

    pub(super) fn by_pair(&self) -> &[f64] {
        self.0.entries()
    }

    /// The logged pairs that the policy takes in `state`, with their probabilities.
    pub(super) fn logged(&self, state: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.0
            .shape()
            .pairs_of(state)
            .zip(self.0.row(state).iter().copied())
            .filter(|&(_, p)| p > 0.0)
    }

    /// The chance that the policy takes an action in `state` that the log does not show there.
    pub(super) fn unlogged(&self, state: usize) -> f64 {
        const ROUNDING: f64 = 1e-9;
        let rest = 1.0 - self.0.row(state).iter().sum::<f64>();
        if rest > ROUNDING { rest } else { 0.0 }
    }
}
