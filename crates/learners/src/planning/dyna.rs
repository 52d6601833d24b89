//! Dyna-Q (Sutton and Barto, section 8.2): Q-learning on each real step, and then on steps that the
//! learned model makes up for pairs chosen at random.

use mdp_core::Transition;
use mdp_core::random::{Role, Seed, Stream};

use super::experience::Experience;
use crate::agent::{Agent, Controller};
use crate::{Estimate, Learner, QLearning};

pub(crate) struct DynaQ {
    agent: Controller,
    model: Experience,
    planning: u32,
    stream: Stream,
}

impl Learner for DynaQ {
    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.agent.learn(QLearning, step);
        self.model.record(self.agent.entry(step), step);
        for _ in 0..self.planning {
            let word = self.stream.word();
            let pair = self.model.tried[word.first().below(self.model.tried.len())];
            self.agent.learn(QLearning, self.model.sample(pair, word.second()));
        }
    }

    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }

    fn extra_updates(&self) -> u64 {
        self.agent.q.steps() as u64 * u64::from(self.planning)
    }
}

impl DynaQ {
    /// Makes `planning` simulated updates after each real one.
    pub fn new(agent: Controller, planning: u32, seed: Seed) -> Self {
        let model = Experience::new(agent.q.len());
        Self { agent, model, planning, stream: seed.stream(Role::Planning) }
    }
}
