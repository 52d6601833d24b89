//! Which states an episode can get to, and how soon.

use crate::{Mdp, Policy};

impl Mdp {
    /// For each state, the fewest steps after which an agent can be acting in it.
    ///
    /// A start state has 0. A terminal or unreachable state has `None`. With a policy, only the
    /// actions that it can take are followed.
    pub fn steps_to_act(&self, policy: Option<&Policy>) -> Vec<Option<u32>> {
        let starts = |&state: &usize| self.start[state] > 0.0 && !self.is_terminal(state);
        let mut queue: Vec<usize> = (0..self.states()).filter(starts).collect();
        let mut steps = vec![None; self.states()];
        queue.iter().for_each(|&state| steps[state] = Some(0));
        let mut visited = 0;
        while let Some(&state) = queue.get(visited) {
            visited += 1;
            for (action, pair) in self.shape.pairs_of(state).enumerate() {
                if policy.is_some_and(|policy| policy.probability(state, action) == 0.0) {
                    continue;
                }
                for next in self.continuing(pair).0.iter().map(|&next| next as usize) {
                    if steps[next].is_none() {
                        steps[next] = steps[state].map(|steps: u32| steps + 1);
                        queue.push(next);
                    }
                }
            }
        }
        steps
    }

    /// The model's own time limit, or else 20 times the steps to its farthest state, and at least 100.
    pub fn default_time_limit(&self) -> u32 {
        self.time_limit.unwrap_or_else(|| {
            let farthest = self.steps_to_act(None).into_iter().flatten().max().unwrap_or(0);
            farthest.saturating_mul(20).max(100)
        })
    }
}
