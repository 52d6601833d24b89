//! The values and the actions of every stage.

use mdp_core::{Policy, Shape, Unrolling};

/// The solution of a finite horizon at each of its stages, which are named by the steps left.
///
/// An action is numbered among those of its own [stage](mdp_core::Mdp::stage).
#[derive(Debug, Clone)]
pub struct Stages {
    /// By stage from the last, or just one if all stages have the same outcomes.
    pub(super) shapes: Vec<Shape>,
    pub(super) horizon: usize,
    pub(super) decisions: Decisions,
    /// By stage from the last, and then by state. Empty unless they were asked for.
    pub(super) values: Vec<f64>,
}

#[derive(Debug, Clone)]
pub(super) enum Decisions {
    /// The greedy `actions`, by stage from the last and then by state, but for a chance of `epsilon`.
    Greedy { actions: ActionList, epsilon: f64 },
    /// A policy for the model itself, or for the model with its deadline unrolled.
    Given(Policy),
}

/// A long list of actions, in a byte each where that is enough.
#[derive(Debug, Clone)]
pub(super) enum ActionList {
    Narrow(Vec<u8>),
    Wide(Vec<u32>),
}

impl ActionList {
    pub fn extend(&mut self, actions: &[u32]) {
        match self {
            Self::Narrow(list) => list.extend(actions.iter().map(|&action| action as u8)),
            Self::Wide(list) => list.extend(actions),
        }
    }

    fn get(&self, index: usize) -> usize {
        match self {
            Self::Narrow(list) => list[index].into(),
            Self::Wide(list) => list[index] as usize,
        }
    }
}

impl Stages {
    /// The number of stages.
    pub fn horizon(&self) -> usize {
        self.horizon
    }

    /// V with so many steps left, from 1, if [`stage_values`](crate::dp::Options::stage_values) was set.
    pub fn values(&self, steps_left: usize) -> Option<&[f64]> {
        self.values.chunks(self.states()).nth(steps_left - 1)
    }

    /// Whether the policy is a given one that is the same at every stage.
    pub fn is_stationary(&self) -> bool {
        matches!(&self.decisions, Decisions::Given(policy) if policy.shape().states() == self.states())
    }

    /// The greedy action, or the one that a given policy always takes, if there is one.
    pub fn action(&self, steps_left: usize, state: usize) -> Option<usize> {
        match &self.decisions {
            Decisions::Greedy { actions, .. } => (self.actions(steps_left, state) > 0)
                .then(|| actions.get((steps_left - 1) * self.states() + state)),
            Decisions::Given(policy) => policy.action(self.state_in(policy, steps_left, state)),
        }
    }

    /// π(`action` | `state`) with so many steps left.
    pub fn probability(&self, steps_left: usize, state: usize, action: usize) -> f64 {
        match &self.decisions {
            Decisions::Greedy { epsilon, .. } => {
                let is_greedy = self.action(steps_left, state) == Some(action);
                (1.0 - epsilon) * f64::from(is_greedy)
                    + epsilon / self.actions(steps_left, state) as f64
            }
            Decisions::Given(policy) => {
                policy.probability(self.state_in(policy, steps_left, state), action)
            }
        }
    }

    /// The actions that can be taken with so many steps left, with their probabilities.
    pub fn choices(
        &self,
        steps_left: usize,
        state: usize,
    ) -> impl Iterator<Item = (usize, f64)> + '_ {
        let actions = match (&self.decisions, self.action(steps_left, state)) {
            (Decisions::Greedy { epsilon: 0.0, .. }, Some(action)) => action..action + 1,
            _ => 0..self.actions(steps_left, state),
        };
        let chances =
            actions.map(move |action| (action, self.probability(steps_left, state, action)));
        chances.filter(|&(_, chance)| chance > 0.0)
    }

    fn states(&self) -> usize {
        self.shapes[0].states()
    }

    fn actions(&self, steps_left: usize, state: usize) -> usize {
        self.shapes.get(steps_left - 1).unwrap_or(&self.shapes[0]).actions(state)
    }

    /// The number that a given `policy` has for `state`. The policy may be for the unrolled model.
    fn state_in(&self, policy: &Policy, steps_left: usize, state: usize) -> usize {
        let unrolling = Unrolling { states: self.states(), horizon: self.horizon };
        let is_unrolled = policy.shape().states() > unrolling.states;
        if is_unrolled { unrolling.join(state, steps_left) } else { state }
    }
}
