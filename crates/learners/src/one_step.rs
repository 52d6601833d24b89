//! The algorithms that make one update a step. Each runs alone, or with other seeds in lanes.

use mdp_core::random::Seed;
use mdp_core::{Simulator, Transition};

use crate::agent::{Agent, AgentSettings, Controller, Prediction};
use crate::algorithm::OneByOne;
use crate::double_q::DoubleQ;
use crate::lanes::{self, Controllers, DoubleControllers, Predictors};
use crate::td::Td0;
use crate::{Aim, Algorithm, Batch, Control, Estimate, Learner, Rule, Target, Task};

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

    fn batch_size(&self, world: &Simulator) -> usize {
        lanes::batch_size::<Controllers<R>>(&(self.rule, self.control), world)
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        lanes::batch::<Controllers<R>>(&(self.rule, self.control), world, seeds)
            .unwrap_or_else(|| Box::new(OneByOne::new(self, world, seeds)))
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

/// TD(0).
pub(crate) struct OneStepPrediction(pub Prediction);

impl Algorithm for OneStepPrediction {
    fn target(&self) -> Target {
        self.0.on_policy_target()
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new(Td0(self.0.agent(task, seed)))
    }

    fn batch_size(&self, world: &Simulator) -> usize {
        lanes::batch_size::<Predictors>(&self.0, world)
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        lanes::batch::<Predictors>(&self.0, world, seeds)
            .unwrap_or_else(|| Box::new(OneByOne::new(self, world, seeds)))
    }
}

/// Double Q-learning.
pub(crate) struct OneStepDouble(pub Control);

impl Algorithm for OneStepDouble {
    fn target(&self) -> Target {
        Target::Optimal
    }

    fn learner(&self, task: &Task, seed: Seed) -> Box<dyn Learner> {
        Box::new(DoubleQ::new(&self.0, task, seed))
    }

    fn batch_size(&self, world: &Simulator) -> usize {
        lanes::batch_size::<DoubleControllers>(&self.0, world)
    }

    fn batch<'a>(&self, world: &'a Simulator, seeds: &[Seed]) -> Box<dyn Batch + 'a> {
        lanes::batch::<DoubleControllers>(&self.0, world, seeds)
            .unwrap_or_else(|| Box::new(OneByOne::new(self, world, seeds)))
    }
}
