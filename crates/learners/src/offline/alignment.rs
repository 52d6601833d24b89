//! Matches a log to a model by labels, so that what the log claims can be checked.

use mdp_core::{Mdp, PairTable, Policy};

use super::{Error, Fit, Log, TargetPolicy};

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
    pub fn new(log: &'a Log, mdp: &'a Mdp) -> Result<Self, Error> {
        let find = mdp.state_labels().finder(mdp.states());
        let states: Vec<_> = (0..log.shape.states()).map(|s| find(&log.state_label(s))).collect();
        let actions = log.pairs.iter().map(|pair| match states[pair.state as usize] {
            None => Err(mdp.unknown_state(&log.state_label(pair.state as usize))),
            Some(state) if mdp.is_terminal(state) => Ok(None),
            Some(state) => {
                mdp.find_action(state, &log.action_labels.get(pair.action as usize)).map(Some)
            }
        });
        let actions = actions.collect::<Result<_, _>>().map_err(Error::Mismatch)?;
        Ok(Self { log, mdp, states, actions })
    }

    /// The model's number for a state of the log.
    pub fn state(&self, logged: usize) -> Option<usize> {
        self.states[logged]
    }

    /// The fitted policy, in the model. It acts at random wherever the log has no data.
    pub fn policy_of(&self, fit: &Fit) -> Policy {
        self.policy(&TargetPolicy::fitted(self.log, fit))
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
        let shape = &self.log.shape;
        TargetPolicy::new(PairTable::from_fn(shape, |logged, action| {
            match self.states[logged].zip(self.actions[shape.pair(logged, action)]) {
                Some((state, action)) => policy.probability(state, action),
                None => 1.0 / shape.actions(logged) as f64,
            }
        }))
    }
}
