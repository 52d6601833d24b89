//! Observation is not state: a learner that cannot tell some states apart.

use std::sync::Arc;

use foldhash::HashMap;
use mdp_core::{ActionValues, Mdp, PairTable, Transition};

use super::{Algorithm, algorithm_from_fn};
use crate::learner::{Estimate, Learner, Target};

/// Why states cannot be given these observations.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum AliasingError {
    #[error("{given} observations were given; give one for each of the {states} states")]
    Length { given: usize, states: usize },
    #[error("states {0} and {1} have different actions, so they cannot look the same")]
    Actions(String, String),
    #[error("the policy acts differently in states {0} and {1}, so they cannot look the same")]
    Policy(String, String),
}

/// Shows the learners of `inner` an observation in place of the state. `observations` holds a number
/// for each state of `mdp`, and equal numbers look the same.
///
/// States with the same observation share their values. The estimate is reported for every true
/// state, so its policy is still scored exactly on the true model.
pub fn aliased(
    inner: Box<dyn Algorithm>,
    mdp: &Mdp,
    observations: &[usize],
) -> Result<Box<dyn Algorithm>, AliasingError> {
    if observations.len() != mdp.states() {
        return Err(AliasingError::Length { given: observations.len(), states: mdp.states() });
    }
    let mut first_with = HashMap::default();
    let seen_as = observations.iter().enumerate().map(|(state, observation)| {
        if mdp.is_terminal(state) { state } else { *first_with.entry(observation).or_insert(state) }
    });
    let seen_as: Arc<[usize]> = seen_as.collect();

    let actions = |state| (0..mdp.shape().actions(state)).map(move |a| mdp.action_id(state, a));
    let name = |state| mdp.state_label(state).into_owned();
    let target = inner.target();
    for (state, &twin) in seen_as.iter().enumerate() {
        if !actions(state).eq(actions(twin)) {
            return Err(AliasingError::Actions(name(twin), name(state)));
        }
        if let Target::PolicyValues(policy) = &target
            && !policy.choices(state).eq(policy.choices(twin))
        {
            return Err(AliasingError::Policy(name(twin), name(state)));
        }
    }

    // An aliased Q has no known fixed point. A V is still measured against the true one.
    let all_distinct = seen_as.iter().copied().eq(0..seen_as.len());
    let is_known = all_distinct || target.is_by_state() || matches!(target, Target::Own { .. });
    let target = if is_known { target } else { Target::Unknown };
    Ok(algorithm_from_fn(target, inner.criteria(), move |task, seed| AliasedLearner {
        inner: inner.learner(task, seed),
        seen_as: seen_as.clone(),
    }))
}

struct AliasedLearner {
    inner: Box<dyn Learner>,
    /// By state: the first state that looks the same, which stands for the observation.
    seen_as: Arc<[usize]>,
}

impl Learner for AliasedLearner {
    fn act(&mut self, state: usize) -> usize {
        self.inner.act(self.seen_as[state])
    }

    fn observe(&mut self, step: &Transition) {
        let (state, next) = (self.seen_as[step.state], self.seen_as[step.next]);
        self.inner.observe(&Transition { state, next, ..*step });
    }

    fn estimate(&self) -> Estimate {
        match self.inner.estimate() {
            Estimate::States(v) => Estimate::States(self.seen_as.iter().map(|&s| v[s]).collect()),
            Estimate::Actions(q) => {
                Estimate::Actions(ActionValues::from_fn(q.shape(), |s, a| q[(self.seen_as[s], a)]))
            }
        }
    }

    fn policy(&self) -> Option<PairTable<f64>> {
        let policy = self.inner.policy()?;
        Some(PairTable::from_fn(policy.shape(), |s, a| policy[(self.seen_as[s], a)]))
    }

    fn extra_updates(&self) -> u64 {
        self.inner.extra_updates()
    }

    fn gain(&self) -> Option<f64> {
        self.inner.gain()
    }

    fn has_failed(&self) -> bool {
        self.inner.has_failed()
    }
}
