//! A policy, as far as a log can see it.

use mdp_core::formats::{ANY, PolicyTable};
use mdp_core::{FileError, PairTable};

use crate::offline::{Fit, Log};

/// π(a|s) for each logged pair. Whatever a state's sum lacks goes to actions that were never logged.
///
/// For a policy of a model, see [`Alignment::target`](crate::offline::Alignment::target).
#[derive(Debug, Clone, PartialEq)]
pub struct TargetPolicy(PairTable<f64>);

impl TargetPolicy {
    pub(in crate::offline) fn new(probabilities: PairTable<f64>) -> Self {
        Self(probabilities)
    }

    /// Takes each logged action of a state equally often.
    pub fn uniform(log: &Log) -> Self {
        Self(PairTable::from_fn(&log.shape, |state, _| 1.0 / log.shape.actions(state) as f64))
    }

    /// Takes each action as often as the log does.
    pub fn behaviour(log: &Log) -> Self {
        let mut table = PairTable::from_fn(&log.shape, |s, a| log.visits(s, a) as f64);
        for state in 0..log.shape.states() {
            let total: f64 = table.row(state).iter().sum();
            table.row_mut(state).iter_mut().for_each(|visits| *visits /= total);
        }
        Self(table)
    }

    /// The policy that was fitted to `log`.
    pub fn fitted(log: &Log, fit: &Fit) -> Self {
        Self(PairTable::from_fn(&log.shape, |s, action| f64::from(fit.actions[s] == Some(action))))
    }

    /// The policy in a file, which must cover every state that has data.
    pub fn from_table(log: &Log, policy: &PolicyTable) -> Result<Self, FileError> {
        let mut table = PairTable::filled(&log.shape, 0.0);
        let same = |a: &str, b: &str| {
            a == b || a.strip_suffix(".0") == Some(b) || b.strip_suffix(".0") == Some(a)
        };
        for state in (0..log.shape.states()).filter(|&state| log.shape.actions(state) > 0) {
            let row = table.row_mut(state);
            for (label, p) in policy.choices(&log.state_label(state))? {
                let share = p / row.len() as f64;
                match (0..row.len()).find(|&action| same(&log.action_label(state, action), label)) {
                    Some(action) => row[action] += p,
                    None if label == ANY => row.iter_mut().for_each(|entry| *entry += share),
                    None => {}
                }
            }
        }
        Ok(Self(table))
    }

    pub(super) fn by_pair(&self) -> &[f64] {
        self.0.entries()
    }

    /// The logged pairs that the policy takes in `state`, with their probabilities.
    pub(in crate::offline) fn logged(
        &self,
        state: usize,
    ) -> impl Iterator<Item = (usize, f64)> + '_ {
        self.0
            .shape()
            .pairs_of(state)
            .zip(self.0.row(state).iter().copied())
            .filter(|&(_, p)| p > 0.0)
    }

    /// The chance that the policy takes an action in `state` that the log does not show there.
    pub(in crate::offline) fn unlogged(&self, state: usize) -> f64 {
        const ROUNDING: f64 = 1e-9;
        let rest = 1.0 - self.0.row(state).iter().sum::<f64>();
        if rest > ROUNDING { rest } else { 0.0 }
    }
}
