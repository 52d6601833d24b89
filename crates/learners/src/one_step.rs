//! Turns a one-step [`Rule`] into a learner.

use mdp_core::Transition;
use mdp_core::random::Seed;

use crate::agent::{Agent, AgentSettings, Controller};
use crate::{Aim, Algorithm, Control, Estimate, Learner, Rule, Target, Task};

/// The algorithm that applies a [`Rule`] once after each step.
#[derive(Debug, Clone, Copy)]
pub struct OneStep<R> {
    rule: R,
    control: Control,
}

impl<R: Rule> OneStep<R> {
    /// Learns by `rule`, with the step size and exploration of `control`.
    pub fn new(rule: R, control: Control) -> Self {
        Self { rule, control }
    }
}

impl<R: Rule> Algorithm for OneStep<R> {
    fn target(&self) -> Target {
        match R::AIM {
            Aim::OffPolicy => Target::Optimal,
            Aim::OnPolicy => self.control.on_policy_target(),
            Aim::Unknown => Target::Unknown,
        }
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new(OneStepLearner { rule: self.rule, agent: self.control.agent(task, seed) })
    }
}

struct OneStepLearner<R> {
    rule: R,
    agent: Controller,
}

impl<R: Rule> Learner for OneStepLearner<R> {
    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.agent.act(state)
    }

    #[inline(always)]
    fn observe(&mut self, step: &Transition) {
        self.agent.learn(self.rule, step);
    }

    fn estimate(&self) -> Estimate {
        self.agent.estimate()
    }
}
