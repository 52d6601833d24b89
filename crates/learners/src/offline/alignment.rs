//! Matches a log to a model by labels, so that what the log claims can be checked.

use mdp_core::{Mdp, PairTable, Policy};

use super::{Fit, FitError, Log, TargetPolicy};

/// Where the states and the actions of a log are in a model.
#[derive(Debug, Clone)]
pub struct Alignment<'a> {
    log: &'a Log,
    mdp: &'a Mdp,
    states: Vec<Option<usize>>,
    /// By logged pair. A log may go on acting in a state that the model takes as terminal.
    actions: Vec<Option<usize>>,
}

impl<'a> Alignment<'a> {
    /// Fails if the log takes an action that the model does not have.
    pub fn new(log: &'a Log, mdp: &'a Mdp) -> Result<Self, FitError> {
        let find = mdp.state_labels().finder(mdp.states());
        let shape = log.shape();
        let states: Vec<_> = (0..shape.states()).map(|s| find(&log.state_label(s))).collect();
        let pairs = (0..shape.states()).flat_map(|s| (0..shape.actions(s)).map(move |a| (s, a)));
        let actions = pairs.map(|(logged, action)| match states[logged] {
            None => Err(mdp.unknown_state(&log.state_label(logged))),
            Some(state) if mdp.is_terminal(state) => Ok(None),
            Some(state) => mdp.find_action(state, &log.action_label(logged, action)).map(Some),
        });
        let actions = actions.collect::<Result<_, _>>().map_err(FitError::Mismatch)?;
        Ok(Self { log, mdp, states, actions })
    }

    /// The model's number for a state of the log.
    pub fn state(&self, logged: usize) -> Option<usize> {
        self.states[logged]
    }

    /// The mean of the model's `values` over the **log's** start, which every estimate is for.
    pub fn start_value(&self, values: &[f64]) -> f64 {
        let starts = self.log.start().into_iter().zip(&self.states).filter(|(p, _)| *p > 0.0);
        starts.map(|(p, state)| p * state.map_or(f64::NAN, |state| values[state])).sum()
    }

    /// The fitted policy, in the model. It acts at random wherever the log has no data.
    pub fn policy_of(&self, fit: &Fit) -> Policy {
        self.policy(&TargetPolicy::taking(self.log, &fit.actions))
    }

    /// A policy over the logged actions, in the model. It acts at random wherever it takes none.
    pub fn policy(&self, target: &TargetPolicy) -> Policy {
        let shape = self.mdp.shape();
        let mut table = PairTable::filled(shape, 0.0);
        for (logged, state) in self.states.iter().enumerate() {
            for (pair, p) in target.logged(logged) {
                if let Some(entry) = state.zip(self.actions[pair]) {
                    table[entry] += p;
                }
            }
        }
        for state in 0..shape.states() {
            let row = table.row_mut(state);
            let (total, uniform) = (row.iter().sum::<f64>(), 1.0 / row.len() as f64);
            row.iter_mut().for_each(|p| *p = if total > 0.0 { *p / total } else { uniform });
        }
        Policy::stochastic(self.mdp, table).expect("each row sums to 1")
    }

    /// A policy of the model, as one to estimate from the log.
    pub fn target(&self, policy: &Policy) -> TargetPolicy {
        let shape = self.log.shape();
        TargetPolicy::new(PairTable::from_fn(shape, |logged, action| {
            match self.states[logged].zip(self.actions[shape.pair(logged, action)]) {
                Some((state, action)) => policy.probability(state, action),
                None => 1.0 / shape.actions(logged) as f64,
            }
        }))
    }
}
