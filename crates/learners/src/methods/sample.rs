//! A remembered or simulated step, reduced to what Q-learning needs of it.

use std::hint::select_unpredictable;

use mdp_core::counts::OutcomeTally;

use super::q_learning::QLearning;
use crate::agent::{Agent, Experience};
use crate::lanes::prefetch;
use crate::rule::{Rule, Step};

#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct Sample {
    pub entry: u32,
    pub successor: u32,
    pub reward: f64,
}

impl Sample {
    #[inline(always)]
    pub fn of(step: &Experience) -> Self {
        Self { entry: step.entry as u32, successor: step.successor as u32, reward: step.reward }
    }

    /// A step from `entry` to one of its counted outcomes. `end` is the agent's.
    #[inline(always)]
    pub fn counted(entry: usize, outcome: &OutcomeTally, end: usize) -> Self {
        let successor = select_unpredictable(outcome.terminated, end as u32, outcome.next);
        Self { entry: entry as u32, successor, reward: outcome.mean_reward }
    }

    #[inline(always)]
    pub fn entry(self) -> usize {
        self.entry as usize
    }

    /// Starts to load what its update reads.
    #[inline(always)]
    pub fn prefetch(self, agent: &Agent) {
        if agent.is_large {
            agent.prefetch_row(self.successor as usize);
            prefetch(agent.values, self.entry(), 1);
        }
    }

    /// Q-learning's update.
    #[inline(always)]
    pub fn learn(self, agent: &mut Agent) {
        agent.learn(self.entry(), self.target(agent, agent.values));
    }

    /// Q-learning's target, with the values of s′ taken from `table`.
    #[inline(always)]
    pub fn target(self, agent: &Agent, table: &[f64]) -> f64 {
        let next = agent.lookahead(self.successor as usize, None, table);
        let (value, reward) = (agent.values[self.entry()], self.reward);
        // The values at the end of an episode are 0 already, so no mask is needed.
        QLearning.target(&Step { value, reward, gamma: agent.gamma, terminated: false, next })
    }
}
