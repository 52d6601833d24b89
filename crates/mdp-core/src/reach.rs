//! Which states an episode can get to, and how soon.

use crate::graph::{Graph, NONE, distances};
use crate::{Mdp, Policy};

impl Mdp {
    /// For each state, the fewest steps after which an agent can be acting in it.
    ///
    /// A start state has 0. A terminal or unreachable state has `None`. With a policy, only the
    /// actions that it can take are followed.
    pub fn steps_to_act(&self, policy: Option<&Policy>) -> Vec<Option<u32>> {
        let starts = |&state: &usize| self.start[state] > 0.0 && !self.is_terminal(state);
        let steps = distances(self.states(), (0..self.states()).filter(starts), |state| {
            let is_taken = move |&(action, _): &(usize, usize)| {
                policy.is_none_or(|policy| policy.probability(state, action) > 0.0)
            };
            let pairs = self.shape.pairs_of(state).enumerate().filter(is_taken);
            pairs.flat_map(|(_, pair)| self.continuing(pair).0).map(|&next| next as usize)
        });
        steps.into_iter().map(|steps| (steps != NONE).then_some(steps)).collect()
    }

    /// For each state, whether some actions may lead to the end of the episode, or to an absorbing state.
    pub fn can_end(&self) -> Vec<bool> {
        let ends =
            |s| self.is_absorbing(s) || self.shape.pairs_of(s).any(|pair| self.can_terminate(pair));
        Graph::new(self).distances(ends, |_| true).into_iter().map(|steps| steps != NONE).collect()
    }

    /// The model's own time limit, or else 20 times the steps to its farthest state, and at least 100.
    pub fn default_time_limit(&self) -> u32 {
        self.time_limit.unwrap_or_else(|| {
            let farthest = self.steps_to_act(None).into_iter().flatten().max().unwrap_or(0);
            farthest.saturating_mul(20).max(100)
        })
    }
}
