//! Prioritized sweeping (Moore and Atkeson, 1993; Sutton and Barto, section 8.4): plan backward from
//! the states whose values have changed most.
//!
//! ```text
//! Q(s,a) ← Σ p̂ [r̂ + γ (1 − d) max Q(s′,·)]
//! ```
//!
//! The update is an expectation in the learned model, so it needs no step size.

use mdp_core::counts::Counts;

use crate::learner::{Agent, Experience, Method, Sample, SweepQueue};

pub struct PrioritizedSweeping {
    pub model: Counts,
    pub queue: SweepQueue,
    /// The most updates after each real one.
    pub planning: usize,
    pub updates: u64,
}

impl Method for PrioritizedSweeping {
    fn update(&mut self, agent: &mut Agent, step: &Experience) {
        let is_new = self.model.record(step.entry, step);
        if is_new && !step.terminated() {
            self.queue.predecessors[step.next].push((step.state as u32, step.entry as u32));
        }
        self.back_up(agent, step.state, step.entry);
        for _ in 0..self.planning {
            let Some((state, entry)) = self.queue.pop(agent) else { break };
            self.back_up(agent, state, entry);
            self.updates += 1;
        }
    }

    fn extra_updates(&self) -> u64 {
        self.updates
    }
}

impl PrioritizedSweeping {
    fn back_up(&mut self, agent: &mut Agent, state: usize, entry: usize) {
        let target =
            |outcome: &_| Sample::counted(entry, outcome, agent.end()).target(agent, agent.values);
        agent.values[entry] = self.model.mean(entry, target);
        self.queue.push(agent, state);
    }
}
