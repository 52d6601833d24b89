//! Prioritized replay (Schaul et al., 2016): surprising steps are replayed more often.
//!
//! ```text
//! P(i)   ∝ (|δ_i| + floor)^priority
//! w_i    = (N P(i))^−β
//! Q(s,a) ← Q(s,a) + min(1, α w_i) δ_i
//! ```
//!
//! Replaying rare outcomes too often would shift the fixed point. The weight w undoes that as β
//! rises to 1.

use mdp_core::Transition;
use mdp_core::random::{Role, Seed, Stream};

use super::sum_tree::SumTree;
use super::{Replay, ReplayBuffer};
use crate::agent::{Agent, Controller};
use crate::rule::move_toward;
use crate::schedule::raise;
use crate::{Estimate, Learner, QLearning, Rule, Schedule};

/// Keeps a step that was no surprise from never being replayed.
const FLOOR: f64 = 0.01;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Priorities {
    pub exponent: f64,
    /// 1 − β, by step.
    pub bias: Schedule,
}

pub(crate) struct PrioritizedReplay {
    agent: Controller,
    buffer: ReplayBuffer,
    replays: u32,
    priorities: Priorities,
    tree: SumTree,
    stream: Stream,
}

impl PrioritizedReplay {
    pub fn new(agent: Controller, replay: Replay, priorities: Priorities, seed: Seed) -> Self {
        let (buffer, stream) = (ReplayBuffer::new(replay.capacity), seed.stream(Role::Planning));
        Self { agent, buffer, replays: replay.replays, priorities, tree: SumTree::new(), stream }
    }

    fn learn(&mut self, slot: usize, weight: f64) {
        let (agent, step) = (&mut self.agent, &self.buffer[slot]);
        let (entry, target) = (agent.entry(step), QLearning.target(&agent.view(step, &agent.q)));
        let surprise = (target - agent.q[entry]).abs() + FLOOR;
        let alpha = (agent.q.visit(entry) * weight).min(1.0);
        agent.q[entry] = move_toward(agent.q[entry], alpha, target);
        self.tree.set(slot, raise(surprise, self.priorities.exponent));
    }
}

impl Learner for PrioritizedReplay {
    fn observe(&mut self, step: &Transition) {
        let slot = self.buffer.push(*step);
        self.learn(slot, 1.0);
        let beta = 1.0 - self.priorities.bias.at(self.agent.q.steps());
        for _ in 0..self.replays {
            let slot = self.tree.sample(self.stream.word().second());
            let over_sampling = self.buffer.len() as f64 * self.tree.get(slot) / self.tree.total();
            self.learn(slot, raise(over_sampling, -beta));
        }
    }

    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }

    fn extra_updates(&self) -> u64 {
        self.agent.q.steps() as u64 * u64::from(self.replays)
    }
}
