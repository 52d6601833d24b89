//! The agent that follows a given policy, and holds V.

use std::sync::Arc;

use mdp_core::random::{Role, Seed, Stream};
use mdp_core::{Policy, Transition};

use super::{Agent, AgentSettings, Table, TableSettings};
use crate::{Estimate, Target, Task};

/// The settings that every prediction learner has.
#[derive(Debug, Clone)]
pub(crate) struct Prediction {
    pub table: TableSettings,
    pub policy: Arc<Policy>,
}

impl AgentSettings for Prediction {
    type Agent = Predictor;

    fn agent(&self, task: &Task, seed: Seed) -> Predictor {
        let mut table = Table::new(task.shape.states(), self.table, task.gamma);
        // A terminal state is never updated, so it must start at its true value.
        for state in (0..task.shape.states()).filter(|&state| task.shape.actions(state) == 0) {
            table[state] = 0.0;
        }
        let (policy, stream) = (self.policy.clone(), seed.stream(Role::Agent));
        Predictor { table, gamma: task.gamma, policy, stream }
    }

    fn on_policy_target(&self) -> Target {
        Target::PolicyValues(self.policy.clone())
    }
}

pub(crate) struct Predictor {
    pub table: Table,
    pub gamma: f64,
    policy: Arc<Policy>,
    stream: Stream,
}

impl Agent for Predictor {
    #[inline(always)]
    fn act(&mut self, state: usize) -> usize {
        self.table.tick();
        self.policy.sample(state, self.stream.word().second())
    }

    fn entry(&self, step: &Transition) -> usize {
        step.state
    }

    fn state_value(&self, state: usize) -> f64 {
        self.table[state]
    }

    fn next_value(&mut self, step: &Transition) -> f64 {
        if step.terminated() { 0.0 } else { self.table[step.next] }
    }

    fn gamma(&self) -> f64 {
        self.gamma
    }

    fn table(&mut self) -> &mut Table {
        &mut self.table
    }

    fn estimate(&self) -> Estimate {
        Estimate::States(self.table.to_vec())
    }
}
